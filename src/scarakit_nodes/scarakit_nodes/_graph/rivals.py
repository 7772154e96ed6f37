"""Whether two publishers give the same joint, such as a forgotten mock beside the real arm.

A message does not say who sent it. But each publisher numbers its messages, so where two send the
same joints, the numbers keep going back. Where there are no numbers, the positions do.
"""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scarakit_nodes._graph import Finding, full_name, listed

_MEMORY = 2.5  # s that a message is remembered, so that a publisher at 1 Hz counts too
_APART = 0.02  # rad or m, by which two publishers must differ for their positions to show it
_LISTENING = 0.3  # s after a further publisher has appeared, before all counts as well
_MOTION_FACTOR = 4  # a jump must also exceed so many times the change over two messages


@dataclass
class _Stream:
    """The messages that name one set of joints."""

    number: int | None
    places: tuple[float, float]  # the sums of the positions in the last two
    first: float
    last: float
    went_back: tuple[float, float] = (-math.inf, -math.inf)  # the last two times; a restart is one


class Rivals:
    """Watches a topic of joint states.

    `note` every message while `suspicious`, and call `poll` several times a second.
    """

    def __init__(self, node: Any, topic: str, joints: Sequence[str]):
        self._node, self._topic, self._joints = node, topic, set(joints)
        self._streams: dict[frozenset[str], _Stream] = {}
        self._publishers, self._grew_at = 0, -math.inf

    @property
    def suspicious(self) -> bool:
        """Whether the topic has more than one publisher."""
        return self._publishers > 1

    def note(self, names: Sequence[str], positions: Sequence[float], number: int | None) -> None:
        """Take a message's joints and positions, and its number among its publisher's."""
        now, place = time.monotonic(), sum(positions)
        stream = self._streams.get(key := frozenset(names))
        if stream is None:
            self._streams[key] = _Stream(number, (place, place), now, now)
            return
        older, old = stream.places
        if number is None or stream.number is None:
            back = abs(place - old) > _APART + _MOTION_FACTOR * abs(place - older)
        else:
            back = number <= stream.number
        if back:
            stream.went_back = stream.went_back[1], now
        stream.number, stream.places, stream.last = number, (old, place), now

    def poll(self) -> Finding | None:
        """Return a finding if two publishers give one of our joints, or a new one may do so."""
        now, publishers = time.monotonic(), self._node.count_publishers(self._topic)
        self._grew_at = now if publishers > self._publishers else self._grew_at
        self._publishers = publishers
        self._streams = {k: v for k, v in self._streams.items() if now - v.last < _MEMORY}
        if not self.suspicious:
            self._streams.clear()
            return None
        if shared := self._shared(now):
            names = [full_name(end) for end in self._node.get_publishers_info_by_topic(self._topic)]
            who = listed(names) if len(names) == 2 else f"two of {listed(names or ['?'])}"
            return Finding(
                f"two publishers give {listed(list(shared))} on {self._topic}: {who}; end one of "
                "them, or give it another namespace"
            )
        if now - self._grew_at < _LISTENING:
            return Finding(f"listening to a further publisher on {self._topic}", certain=False)
        return None

    def _shared(self, now: float) -> set[str]:
        shared: set[str] = set()
        for names, stream in self._streams.items():
            if now - stream.went_back[0] < _MEMORY:
                shared |= names
        for (names, a), (others, b) in itertools.combinations(self._streams.items(), 2):
            if a.last > b.first and b.last > a.first:
                shared |= names & others
        return shared & self._joints
