"""Which of our nodes are running, and whether one runs twice.

DDS lists a node that was killed for many seconds more, so a restarted one would look like two.
Each node therefore says a few times a second that it is there, with a number of its own.
"""

from __future__ import annotations

import itertools
import secrets
import time
from typing import Any, NamedTuple

from std_msgs.msg import String

from scarakit_nodes._graph import Finding, listed
from scarakit_nodes._inbox import Inbox, best_effort

_TOPIC = "_motion/presence"  # each message is a role, a node's name and its random number
PERIOD = 0.25  # s between two announcements
_GONE = 3 * PERIOD  # s of silence after which a node has gone, so one lost message is not enough
_RANDOM_BYTES = 8  # that tell two runs of one node apart
_KEPT = 64  # announcements that may wait


class Announcer:
    """Call `announce` once in each `PERIOD`. `role` is the node's default name."""

    def __init__(self, node: Any, role: str):
        self._publisher = node.create_publisher(String, _TOPIC, best_effort(1))
        self._words = f"{role} {node.get_fully_qualified_name()} {secrets.token_hex(_RANDOM_BYTES)}"

    def announce(self) -> None:
        """Say that this node is running."""
        self._publisher.publish(String(data=self._words))


class _Instance(NamedTuple):
    role: str
    name: str
    first: int  # the places of its first and its last message among all
    last: int
    heard_at: float


class Presence:
    """Hears the announcements. Call `poll` at least once in each `PERIOD`."""

    def __init__(self, node: Any):
        self._node, self._inbox = node, Inbox(node, String, _TOPIC, best_effort(_KEPT))
        self._instances: dict[str, _Instance] = {}
        self._places = itertools.count()
        self._publishers, self._grew_at = 0, 0.0

    @property
    def names(self) -> dict[str, str]:
        """The running nodes' full names, by role."""
        return {instance.role: instance.name for instance in self._instances.values()}

    def poll(self) -> Finding | None:
        """Update `names`, and return a finding if a node runs twice, or may do so."""
        now = time.monotonic()
        for message in self._inbox.take():
            role, name = f"{message.data} ? ?".split()[:2]
            place, known = next(self._places), self._instances.get(message.data)
            first = known.first if known else place
            self._instances[message.data] = _Instance(role, name, first, place, now)
        self._instances = {k: v for k, v in self._instances.items() if now - v.heard_at < _GONE}
        publishers = self._node.count_publishers(self._inbox.topic)
        self._grew_at = now if publishers > self._publishers else self._grew_at
        self._publishers = publishers
        twins = [
            (a, b)
            for a, b in itertools.combinations(self._instances.values(), 2)
            if a.name == b.name or a.role == b.role == "velocity_controller"
        ]
        for a, b in twins:
            if a.last > b.first and b.last > a.first:  # neither is the other's restart
                return Finding(
                    f"{a.role} runs twice, as {listed([a.name, b.name])}; end one of them"
                )
        if twins or (publishers > len(self._instances) and now - self._grew_at < _GONE):
            return Finding("waiting to hear from a node that has just started", certain=False)
        return None
