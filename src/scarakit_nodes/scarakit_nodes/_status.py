"""Publishes a controller's status and its load."""

from __future__ import annotations

import math

from scarakit_msgs import msg

from scarakit._for_nodes import Load
from scarakit_nodes._conversions import set_stamp, to_load
from scarakit_nodes._node import LATCHED, LOAD_TOPIC, BaseNode

_PERIOD = 0.1  # s between two statuses; a change is sent at once


class StatusPublisher:
    """Publishes the status on `topic`, and the load. Both topics are latched."""

    def __init__(self, node: BaseNode, topic: str):
        self._status = node.create_publisher(msg.ControllerStatus, topic, LATCHED)
        self._loads = node.create_publisher(msg.Load, LOAD_TOPIC, LATCHED)
        self._load: Load | None = None
        self._words: tuple[str, str, bool] | None = None
        self._sent_at = -math.inf

    def send_load(self, load: Load) -> None:
        """Publish the load if it has changed."""
        if load != self._load:
            self._load = load
            self._loads.publish(to_load(load))

    def send(self, now: float, words: tuple[str, str, bool], scale: float, error: float) -> bool:
        """Publish the status if it is due, and return whether it was.

        `words` are the state, the message and the tool output. `error` is the following error in m.
        """
        if words == self._words and 0 <= now - self._sent_at < _PERIOD:
            return False
        self._words, self._sent_at = words, now
        status = msg.ControllerStatus(state=words[0], message=words[1], tool=words[2])
        status.speed_scale, status.following_error = scale, error
        set_stamp(status.stamp, now)
        self._status.publish(status)
        return True
