"""Subscriptions that are read when their messages are needed, not when they arrive.

Waking rclpy's executor costs far more than taking a message. A node that reads its inbox once in a
cycle, or once for a request, costs nothing in between, and no flood can keep it from its timer.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from scarakit import Arm, InputError
from scarakit._for_nodes import JointStates
from scarakit_nodes._conversions import seconds
from scarakit_nodes._distro import sequence_number

if TYPE_CHECKING:
    from scarakit_nodes._graph.rivals import Rivals
    from scarakit_nodes._node import BaseNode

JOINT_STATES_KEPT = 128  # messages that may wait, as several publishers may each give some joints


def best_effort(depth: int) -> Any:
    """Return a QoS that keeps `depth` messages, and hears reliable publishers too."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class _Unattended(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: Any) -> bool:
        """Say no, so that the executor leaves the messages where they are."""
        return False


class Inbox:
    """A subscription without a callback. Its messages wait until they are taken."""

    def __init__(self, node: Any, kind: Any, topic: str, qos: Any):
        self._node, self._kind, self._depth = node, kind, qos.depth
        self._group = _Unattended()
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group
        )
        self.topic: str = self._subscription.topic_name

    def close(self) -> None:
        """End the subscription."""
        self._node.destroy_subscription(self._subscription)

    def take(self, *, raw: bool = False) -> Iterator[Any]:
        """Yield the messages that have arrived, the oldest first; with `raw`, as bytes."""
        take = self._subscription.handle.take_message
        for _ in range(self._depth):
            found = take(self._kind, raw)
            if found is None:
                return
            yield found[0]

    def take_with_info(self) -> Iterator[tuple[bytes, Any]]:
        """Yield the messages as bytes, each with what the middleware knows of it."""
        take = self._subscription.handle.take_message
        for _ in range(self._depth):
            found = take(self._kind, True)
            if found is None:
                return
            yield found


class JointReader:
    """Keeps an arm's joint states from `joint_states` messages."""

    def __init__(self, node: BaseNode, arm: Arm, *, keep_stamps: bool = False):
        """With `keep_stamps`, a stamp from the future stays, for the controller to judge."""
        self._node, self._keep_stamps, self._now = node, keep_stamps, -math.inf
        self.states = JointStates(arm.joint_names)

    def take(self, message: Any, now: float) -> bool:
        """Take a message, and return whether it had news of our joints."""
        if now < self._now:  # the clock has jumped back
            self.states.clear()
        self._now, stamp = now, seconds(message.header.stamp) or now
        stamp = stamp if self._keep_stamps else min(stamp, now)
        try:
            return self.states.update(message.name, message.position, message.velocity, stamp)
        except InputError as error:
            self._node.complain("joint_states", f"refused: {error}")
            return False


class JointInbox(JointReader):
    """Reads `joint_states` on demand."""

    def __init__(self, node: BaseNode, arm: Arm, *, keep_stamps: bool = False):
        super().__init__(node, arm, keep_stamps=keep_stamps)
        self._inbox = Inbox(node, JointState, "joint_states", best_effort(JOINT_STATES_KEPT))
        self._names, self.topic = set(arm.joint_names), self._inbox.topic
        self.rivals: Rivals | None = None  # hears of every message, while it is suspicious

    def refresh(self) -> None:
        """Update `states`. Only the newest messages that cover every joint are decoded."""
        if self.rivals and self.rivals.suspicious:
            for raw, info in self._inbox.take_with_info():
                message = deserialize_message(raw, JointState)
                self.take(message, self._node.now())
                if message.position and math.isfinite(sum(message.position[:1])):
                    self.rivals.note(message.name, message.position, sequence_number(info))
            return
        needed, missing = [], self._names
        for raw in reversed(list(self._inbox.take(raw=True))):
            message = deserialize_message(raw, JointState)
            needed.append(message)
            missing = missing.difference(message.name)
            if not missing:
                break
        for message in reversed(needed):
            self.take(message, self._node.now())

    def positions(self) -> list[float] | None:
        """Return where the arm was last seen; None until every joint has been."""
        self.refresh()
        measurement = self.states.reading()
        return list(measurement.positions) if measurement else None
