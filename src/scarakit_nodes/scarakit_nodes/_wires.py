"""The cell's outputs and inputs as topics: std_msgs/Bool, or Float64 for an analog one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool, Float64

from scarakit._for_nodes import Signal, topic_of
from scarakit_nodes._inbox import Inbox, best_effort
from scarakit_nodes._node import LATCHED, BaseNode

_REPEAT = 0.1  # s after which a value is sent again, for a watchdog
_LOOK_EVERY = 0.1  # s between two looks at a topic's publishers
_KEPT = 32  # values that may wait, so that a short pulse is seen
# The subscription for a topic whose publishers are all latched.
_LATCHED = QoSProfile(depth=_KEPT, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Transmitter:
    """Publishes values, latched: at once on a change, and ten times a second."""

    def __init__(self, node: BaseNode, kinds: Mapping[str, Signal]):
        self._kinds, self._sent, self._sent_at = kinds, dict[str, float](), -math.inf
        self._publishers = {
            name: node.create_publisher(
                Float64 if kind.analog else Bool, topic_of(name, kind), LATCHED
            )
            for name, kind in kinds.items()
        }

    def send(self, values: dict[str, float], now: float) -> None:
        """Publish those of the values that are due. A signal that is left out is not sent."""
        if not 0 <= now - self._sent_at < _REPEAT:
            self._sent, self._sent_at = {}, now
        if values == self._sent:
            return
        for name, value in values.items():
            if value != self._sent.get(name):
                analog = self._kinds[name].analog
                message = Float64(data=float(value)) if analog else Bool(data=bool(value))
                self._publishers[name].publish(message)
        self._sent = dict(values)


class Listener:
    """Hears one value from any publisher. One that is latched is known at once."""

    def __init__(self, node: BaseNode, name: str, kind: Signal):
        self.name, self._node, self._type = name, node, Float64 if kind.analog else Bool
        self._inbox = Inbox(node, self._type, topic_of(name, kind), best_effort(_KEPT))
        self._latched, self._publishers, self._looked_at = False, 0, -math.inf

    def take(self, now: float) -> Iterator[float | None]:
        """Yield the values that have come, the oldest first.

        None stands for a value that is not finite, and for the loss of the last publisher.
        """
        for message in self._inbox.take():
            yield float(message.data) if math.isfinite(message.data) else None
        if not 0 <= now - self._looked_at < _LOOK_EVERY:
            before, self._looked_at = self._publishers, now
            self._publishers = self._node.count_publishers(self._inbox.topic)
            if self._publishers and self._publishers != before:
                self._match()
            elif before and not self._publishers:
                yield None

    def _match(self) -> None:
        """Subscribe as latched only if all publishers are, as that kind hears no other."""
        topic, wanted = self._inbox.topic, (_LATCHED.reliability, _LATCHED.durability)
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(topic)]
        latched = all((each.reliability, each.durability) == wanted for each in offers)
        if latched != self._latched:
            self._inbox.close()
            quality = _LATCHED if latched else best_effort(_KEPT)
            self._inbox, self._latched = Inbox(self._node, self._type, topic, quality), latched
