"""The clock that moves along a reference. Pauses, stops and the speed scale only act on it.

The reference q(t) is a function of the motion's time t. In each cycle t grows by rate x period, and
the joints' step is the difference of q. A rate of 1 plays the motion as it was planned, and a lower
one plays the same path more slowly. `Pace` changes the rate gently, and `Brake` takes over for a
stop. This rate has no unit, and is not the controller's `rate` in Hz.
"""

from __future__ import annotations

from scarakit._arm.arm import Arm
from scarakit._limits.stepping import SharedWindows, step_limits
from scarakit._sources.brake import Brake, Point
from scarakit._sources.pace import Pace
from scarakit._sources.reference import Reference

PaceState = tuple[float, float] | None  # the clock's rate and its slope; None in and after a brake


class Playback:
    """The clock of one reference, whose `point` stays on the path and within the limits."""

    def __init__(self, arm: Arm, reference: Reference, period: float, *, leads: bool = False):
        self.reference, self._period = reference, period
        self.limits = step_limits(reference.load_at(reference.begins)[1].joints, period)
        self._levers = arm._error_levers
        rest = [0.0] * len(self._levers)
        self.point = Point(
            reference.begins,
            0.0,
            reference.at(reference.begins) if reference.begins else reference.start,
            rest,
            rest,
        )
        self._leads = leads  # it runs ahead of the arm, so the reference must keep what it passes
        self._pace: Pace | None = None
        self._brake: Brake | None = None

    @property
    def braking(self) -> bool:
        """Whether a brake is under way, which has been worked out along the reference as it is."""
        return self._brake is not None and not self.point.still

    @property
    def pace_state(self) -> PaceState:
        """The clock's rate and slope, which with `point` are all that `resume_from` needs."""
        return None if self._pace is None else (self._pace.rate, self._pace.slope)

    def resume_from(self, point: Point, state: PaceState) -> None:
        """Go back to an earlier point, which is not in the middle of a brake."""
        self.point, self._brake, self._pace = point, None, None
        if state:
            self._pace = Pace(self.reference, self._period, state[0])
            self._pace.slope = state[1]

    def rewind(self) -> None:
        """Drop what was worked out ahead, as the reference has changed. Only a forecast has any."""

    def step(self, rate: float) -> Point:
        """Return the next point, with the clock's rate going towards `rate`. 0 brakes at once.

        A brake that has begun is finished before the clock speeds up again.
        """
        point = self.point
        if self._brake and point.still:
            self._brake = None
        if not rate and not self._brake:
            self._pace = None
            if point.still:
                return point
            reference, period = self.reference, self._period
            shared = SharedWindows(reference.load_at(point.time)[1], period)
            self._brake = Brake(reference, self.limits, shared, self._levers, point, period)
        if self._brake:
            self.point = self._brake.step()
            return self.point
        if self._pace is None:  # at its start the reference itself is at rest, so any rate will do
            self._pace = Pace(
                self.reference,
                self._period,
                rate if point.time == self.reference.begins else 0.0,
            )
        self._pace.step(rate, point.time)
        reference = self.reference
        time = self._later(point.time, self._pace.rate)
        if time > reference.end:
            time = reference.end
        self.point = point.then(time, reference.at(time))
        if not self._leads:
            reference.move_to(time)
        return self.point

    def _later(self, time: float, rate: float) -> float:
        """The clock one cycle on. A program's wait takes its own time, whatever the rate."""
        left = self._period
        for start, end in self.reference.waits:
            if start > time + rate * left:
                break
            if time < start:
                time, left = start, left - (start - time) / rate
            if time + left < end:
                return time + left
            time, left = max(time, end), left - max(end - time, 0.0)
        return time + rate * left
