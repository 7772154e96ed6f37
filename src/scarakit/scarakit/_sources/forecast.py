"""A playback that knows its future, for hardware that is sent a trajectory ahead of time."""

from __future__ import annotations

from collections import deque

from scarakit._arm.arm import Arm
from scarakit._sources.brake import Point
from scarakit._sources.playback import PaceState, Playback
from scarakit._sources.reference import Reference


class Forecast(Playback):
    """A playback whose steps are worked out in advance by a second playback, the head.

    `future` gives what will happen if no request comes and then nobody speaks again: the motion
    goes on for a while, and brakes. A request rewinds the head to the present.
    """

    def __init__(self, arm: Arm, reference: Reference, period: float):
        super().__init__(arm, reference, period)
        self._head = Playback(arm, reference, period, leads=True)
        self._ahead: deque[tuple[Point, PaceState]] = deque()
        self._tail: list[Point] = []
        self._state: PaceState = None  # of the present point; None in a brake
        self._rate: float | None = None
        self._outdated = False
        self.changed = True  # whether the last `future` no longer holds
        self.lapsed = False  # whether the hardware has had to use a future's brake

    @property
    def braking(self) -> bool:
        """Whether the present point is in the middle of a brake."""
        return self._state is None and not self.point.still

    @property
    def cycles_ahead(self) -> int:
        """The number of cycles for which the last `future` goes on before it brakes."""
        return len(self._ahead)

    def step(self, rate: float) -> Point:
        """Return the next point. The future is made anew if the rate or the reference changed."""
        if rate != self._rate or self._outdated:
            self._forget()
            self._rate, self._outdated = rate, False
        if not self._ahead:
            self._extend()
            self.changed = True
        return self._next()

    def replay(self) -> Point:
        """Return the point of a missed cycle, in which the hardware followed the last `future`."""
        if not self._ahead:
            self._ahead += [(point, None) for point in self._tail or [self.point]]
            self._head.resume_from(*self._ahead[-1])
            self.lapsed, self._tail = self.lapsed or bool(self._tail), []
        return self._next()

    def rewind(self) -> None:
        """Have the next step drop the future. Until then `replay` needs the hardware's old one."""
        self._outdated = True

    def _forget(self) -> None:
        """Forget the future, but for the rest of a brake that has begun."""
        kept = [(self.point, self._state)]
        while kept[-1][1] is None and not kept[-1][0].still:
            if not self._ahead:
                self._extend()
            kept.append(self._ahead.popleft())
        self._ahead, self.changed = deque(kept[1:]), True
        self._head.resume_from(*kept[-1])

    def future(self, cycles: int) -> list[Point]:
        """The next points: so many cycles at the present rate, and then a brake to rest."""
        while len(self._ahead) < cycles or (self._ahead[-1][1] is None and self._head.braking):
            self._extend()
        last, self._tail = self._ahead[-1], []
        while not self._head.point.still:
            self._tail.append(self._head.step(0.0))
        self._head.resume_from(*last)
        self.changed = False
        return [point for point, _ in self._ahead] + self._tail

    def _next(self) -> Point:
        self.point, self._state = self._ahead.popleft()
        self.reference.move_to(self.point.time)
        return self.point

    def _extend(self) -> None:
        self._ahead.append((self._head.step(self._rate or 0.0), self._head.pace_state))
