"""A move of one of our own clients runs only while that client shows that it is still waiting.

The generator sends its own time, and the client sends that back. So an answer that was held up,
in a stalled process or behind a cut link, is seen to be old, and no two clocks need agree.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scarakit_msgs.msg import Lease

from scarakit_nodes._inbox import Inbox, best_effort

_CALLS, _ANSWERS = "_motion/lease_calls", "_motion/lease_answers"
_LOOK_EVERY = 0.004  # s


class Lessor:
    """The generator's end, for one goal at a time."""

    def __init__(self, node: Any):
        self._calls = node.create_publisher(Lease, _CALLS, best_effort(1))
        self._answers = Inbox(node, Lease, _ANSWERS, best_effort(16))
        self._goal, self._proven_at = 0, -math.inf

    def age(self, goal: int) -> float:
        """Call again, and return the seconds since this goal's client was known to be waiting."""
        if goal != self._goal:
            self._goal, self._proven_at = goal, -math.inf
        for answer in self._answers.take():
            if answer.goal == goal:
                self._proven_at = max(self._proven_at, answer.time)
        self._calls.publish(Lease(goal=goal, time=time.monotonic()))
        return time.monotonic() - self._proven_at


class Lessee:
    """The client's end. A thread answers, so that a slow feedback function costs no move."""

    def __init__(self, node: Any):
        self._calls = Inbox(node, Lease, _CALLS, best_effort(4))
        self._answers = node.create_publisher(Lease, _ANSWERS, best_effort(1))

    @contextmanager
    def holding(self, goal: int) -> Iterator[None]:
        """Answer for this goal until the block ends."""
        ended = threading.Event()

        def answer() -> None:
            while not ended.wait(_LOOK_EVERY):
                for call in self._calls.take():
                    if call.goal == goal:
                        self._answers.publish(call)

        thread = threading.Thread(target=answer, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
