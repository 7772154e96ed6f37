"""The safety filter: the last word on every command, whatever the source and the feedback ask.

A source keeps the limits by itself, and then passes unchanged. The filter's work is to let the
feedback have only what the source leaves. It works in steps, as `_limits/stepping.py` describes: a
velocity is a travel per cycle, an acceleration its change per cycle, and a jerk the change of that.

Each joint is filtered by itself, in each cycle:

1. The correction is capped, and may change only gently. It is added to the source's step.
2. If the sum is far from every limit, it passes. This is the usual case.
3. Otherwise the step is clamped so that the speed can level off at its limit, and then into the
   window that acceleration and jerk allow. With v and a the last step and its change, and a_max and
   j_max the limits: v + max(a - j_max, -a_max) <= step <= v + min(a + j_max, a_max).
4. If the joint could not stop before an end of its range after that step, bisection finds the
   nearest step after which it can. As every cycle leaves room for a stop, the next one has a safe
   step too.

Each end of a range is guarded by itself. The hardest brake before one end swings back by up to
about acceleration^3 / jerk^2, so the filter alone cannot hold a range that is shorter than that.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

from scarakit._limits.stepping import StepLimits, approach, overrun

# The share of the limits with which a correction plans to level off. More corrects sooner, but
# leaves less to the source.
_FEEDBACK_JERK = 0.3
_HALVINGS = 24  # of the interval in which the largest safe step lies, to 6e-8 of its width
_ROUNDING = 1e-14  # rad or m; some tens of times the rounding error of a position near 1
_SNAP = 4 * _ROUNDING  # rad or m; a position that is over an end by less is put on that end


class SafetyFilter:
    """The filter of all joints for one motion, which starts at rest.

    `position` is the command: the start plus the sum of the steps that it has let through.
    """

    def __init__(
        self,
        limits: Sequence[StepLimits],
        lower: Sequence[float],
        upper: Sequence[float],
        position: Sequence[float],
        feedback: Sequence[tuple[float, float]] | None = None,
    ):
        """`feedback` is the most speed and acceleration that a correction may add."""
        feedback = feedback or [(math.inf, _FEEDBACK_JERK * each.acceleration) for each in limits]
        rows = zip(limits, lower, upper, position, feedback, strict=True)
        self._joints = [_Joint(*row) for row in rows]
        self.position = list(position)

    def __copy__(self) -> SafetyFilter:
        twin = SafetyFilter([], [], [], [])
        twin._joints, twin.position = list(map(copy.copy, self._joints)), self.position
        return twin

    @property
    def still(self) -> bool:
        """Whether the commands are at rest, with no acceleration left."""
        return not any(joint.velocity or joint.acceleration for joint in self._joints)

    def step(self, steps: Sequence[float], corrections: Sequence[float]) -> list[float]:
        """Return the steps nearest to the source's plus the feedback's that keep the limits."""
        joints = self._joints
        allowed = list(map(_Joint.step, joints, steps, corrections))
        self.position = [joint.position for joint in joints]
        return allowed

    def shift(self, distances: Sequence[float]) -> None:
        """Move `position` by what a velocity drive has gone beyond the sum of its steps."""
        for joint, distance in zip(self._joints, distances, strict=True):
            joint.position += distance
        self.position = [joint.position for joint in self._joints]


class _Joint:
    """The filter of one joint. `velocity` is its last step, and `acceleration` the change of it."""

    def __init__(
        self,
        limits: StepLimits,
        lower: float,
        upper: float,
        position: float,
        feedback: tuple[float, float],
    ):
        self._most_correction, self._most_change = feedback
        self._limits, self._lower, self._upper, self.position = limits, lower, upper, position
        speed, acceleration, jerk = limits
        # A bound on a stop from full speed: the braking, the ramps of acceleration, and rounding.
        self._longest_stop = speed / acceleration + 2 * acceleration / jerk + 2  # cycles
        self._gentle = _FEEDBACK_JERK * jerk
        self.velocity = self.acceleration = 0.0
        self._correction = 0.0  # by how much the last step differed from the source's

    def step(self, planned: float, correction: float) -> float:
        """Filter the source's `planned` step plus the correction, and move on by the result."""
        most_speed, most_acceleration, jerk = self._limits
        if abs(correction) > self._most_correction:
            correction = math.copysign(self._most_correction, correction)
        gap = correction - self._correction
        if abs(gap) > self._gentle or abs(gap) > self._most_change:
            change = min(approach(abs(gap), self._gentle), self._most_change)
            correction = self._correction + math.copysign(change, gap)
        step, position = planned + correction, self.position
        acceleration = step - self.velocity
        # The quick way: far from every limit, even if the acceleration had to be taken back now.
        # Taking back an acceleration a at the jerk J adds a^2 / (2 J) to the speed.
        top = abs(step) + acceleration * acceleration / (2 * jerk)
        reach = top * self._longest_stop
        if (
            top <= most_speed
            and abs(acceleration) <= most_acceleration
            and abs(acceleration - self.acceleration) <= jerk
            and self._lower + reach <= position <= self._upper - reach
        ):
            self.position = position + step
        else:
            step = self._limited(step)
            self.position = self._after(step)
        self.acceleration, self.velocity = step - self.velocity, step
        self._correction = step - planned
        return step

    def _limited(self, step: float) -> float:
        """The nearest step from which every limit can still be kept."""
        most_speed, most_acceleration, jerk = self._limits
        velocity, position = self.velocity, self.position
        # Outside its range, a joint has no speed to go farther out.
        fastest_up = 0.0 if position > self._upper else most_speed
        fastest_down = 0.0 if position < self._lower else most_speed
        step = min(step, velocity + _towards(fastest_up - velocity, jerk))
        step = max(step, velocity + _towards(-fastest_down - velocity, jerk))
        least = velocity + max(self.acceleration - jerk, -most_acceleration)
        most = velocity + min(self.acceleration + jerk, most_acceleration)
        step = min(max(step, least), most)
        if position <= self._upper:
            step = self._short_of(self._upper - position, 1, step, least)
        if position >= self._lower:
            step = self._short_of(position - self._lower, -1, step, most)
        return step

    def _short_of(self, room: float, way: int, step: float, hardest: float) -> float:
        """Return `step`, or one nearer to `hardest`, after which the joint can stop within `room`.

        `way` is 1 for the upper end and -1 for the lower. `hardest` is the step that brakes most.
        """

        def fits(step: float) -> bool:
            rest = overrun(way * step, way * (step - self.velocity), self._limits)
            return way * step + rest <= room + _ROUNDING

        if fits(step):
            return step
        safe = 0.0 if min(step, hardest) <= 0 <= max(step, hardest) and fits(0.0) else hardest
        if not safe and room < _ROUNDING:
            return 0.0
        for _ in range(_HALVINGS):
            middle = (safe + step) / 2
            safe, step = (middle, step) if fits(middle) else (safe, middle)
        return safe

    def _after(self, step: float) -> float:
        """The next position, which rounding must not carry over an end."""
        position = self.position + step
        inside = min(max(position, self._lower), self._upper)
        return inside if abs(position - inside) < _SNAP else position


def _towards(gap: float, jerk: float) -> float:
    """The acceleration now with which the velocity levels off after changing by `gap`."""
    return math.copysign(approach(abs(gap), jerk), gap)
