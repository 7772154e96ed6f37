"""The shortest stop along a reference, within every joint's acceleration and jerk, and its torque.

Braking each joint by itself would leave the path, which is the only place known to be clear. So the
brake has one unknown in each cycle: the advance, by how many seconds the reference's clock moves
on. The joints' steps follow from it, as reference(time + advance) - last position.

The limits leave every joint a window for its next step. With v its last step, a the last change of
that, and A and J the limits of acceleration and jerk per cycle:

    v + max(a - J, -A) <= step <= v + min(a + J, A)

Torques, and motors that drive several joints, add windows on weighted sums of the steps. The brake
takes the least advance that keeps all windows, and eases off in time to reach rest without a jolt.
That last part, in which the deceleration falls to 0, is the landing.

On a bend, this can lead to a dead end, where no advance fits every window. So the brake is worked
out ahead of the arm, and at a dead end it retreats and tries again: first easing off sooner, and
then braking less for a few cycles. In the worst case it goes back to its start, and follows the
plan for a while, which is known to keep the limits.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul, sub
from typing import NamedTuple

from scarakit._limits.stepping import SharedWindows, StepLimits, Window, approach
from scarakit._sources.reference import Reference

_SHARE = 0.995  # of the limits that the brake aims for; the rest covers its own rounding
# Shares of the jerk limit that it counts on for easing off, in turn, as the path may still bend.
_LANDINGS = (0.85, 0.6, 0.4)
_EASING = 0.5  # of its braking that a point gives up at each retreat, so that two leave none
_STEPS_PER_CYCLE = 16  # worked out ahead, which bounds the time that a cycle takes
_NEWTON_STEPS = 8  # at most for one point, which bounds its time; the guess is already near
_CONVERGED = 0.004  # of a window's half-width; less than the margin that `_SHARE` leaves
_SLOWEST_SLOPE = 1e-14  # m/s; below it the reference has no direction
_SHARED_WORK = 2  # points' worth of work that one with shared windows counts for, being slower
# A gentler landing must begin sooner, so only the first third of the points is kept for it.
_KEPT_DIVISOR = 3
_RETREATS_PER_POINT = 3  # retreats from one dead end, after which they ease one more point
_MOST_SHRINKING = 8  # the most that a Newton step divides the advance by, so that it stays above 0


class Point(NamedTuple):
    """The state of the reference after one cycle. The derivatives are per cycle, not per second."""

    time: float  # on the reference's clock
    advance: float  # of that clock in this cycle
    position: list[float]
    velocity: list[float]
    acceleration: list[float]

    def then(self, time: float, position: list[float]) -> Point:
        """Return the point one cycle later, with its derivatives as finite differences."""
        before, _, last_position, last_velocity, _ = self
        velocity = [*map(sub, position, last_position)]
        change = [*map(sub, velocity, last_velocity)]
        return tuple.__new__(Point, (time, time - before, position, velocity, change))  # quicker

    @property
    def still(self) -> bool:
        """Whether the arm is at rest, with no acceleration left."""
        return not any(self.velocity) and not any(self.acceleration)


class Brake:
    """One stop along a reference, from the point `start`.

    Call `step` once in each cycle, until the point that it returns is still.
    """

    def __init__(
        self,
        reference: Reference,
        limits: Sequence[StepLimits],
        shared: SharedWindows,
        levers: Sequence[float],
        start: Point,
        period: float,
    ):
        self._reference, self._limits, self._levers = reference, limits, levers
        self._shared = shared
        self._windows: list[Window] = []  # for the point that is being worked out
        self._longest = max(period, start.advance)  # s of advance; never faster than the plan
        self._points = [start]  # those that are done, and those ahead
        self._done = 0  # the index of the present one
        self._eased: dict[int, float] = {}  # for a point, how far from the hardest brake to none
        self._dead_end, self._retreat = 0, 0
        self._landings = list(_LANDINGS)  # the first is in use

    def step(self) -> Point:
        """Return the next point, after working out a bounded number of those ahead."""
        work = 0
        while work < _STEPS_PER_CYCLE and not self._points[-1].still:
            self._extend()
            work += _SHARED_WORK if self._windows else 1
        while len(self._points) <= self._done + 1:  # a retreat has left nothing ahead
            self._points.append(
                self._after(self._points[-1], self._eased.get(len(self._points), 0.0))[0]
            )
        self._done += 1
        return self._points[self._done]

    def _extend(self) -> None:
        """Work out one more point, or go back from a dead end."""
        number = len(self._points)
        point, fits = self._after(self._points[-1], self._eased.get(number, 0.0))
        if not fits and len(self._landings) > 1 and number > self._done + 1:
            del self._landings[0], self._points[max(self._done, number // _KEPT_DIVISOR) + 1 :]
            return
        if not fits:
            if number > self._dead_end + self._retreat:
                self._retreat = 0  # a new dead end, not the last one again
            self._dead_end = max(self._dead_end, number)
            earlier = [n for n in range(self._done + 1, number) if self._eased.get(n, 0.0) < 1]
            if earlier:
                self._retreat += 1
                eased = earlier[-1 - self._retreat // _RETREATS_PER_POINT :]
                self._eased |= {n: self._eased.get(n, 0.0) + _EASING for n in eased}
                del self._points[eased[0] :]
                return
        self._points.append(point)

    def _after(self, last: Point, eased: float) -> tuple[Point, bool]:
        """The point after `last`, and whether it is within the limits.

        Newton's method finds the clock's advance: around a guess, the joints' steps are nearly
        linear in it, so that each joint's window is an interval of the advance.

        Speeds along the path are norms of the joints' steps times their levers. `eased` goes from
        0, for the hardest braking, to 1, for an unchanged advance.
        """
        reference, levers = self._reference, self._levers
        coming = [v + a / 2 for v, a in zip(last.velocity, last.acceleration, strict=False)]
        self._windows = self._shared.at(last.position, coming)
        if self._within(last, [0.0] * len(levers), _SHARE):
            return last.then(last.time, last.position), True
        speed = math.hypot(*map(mul, last.velocity, levers))
        longest = min(self._longest, max(reference.available - last.time, 0.0))
        if reference.supply:
            longest = self._longest
        advance = min(self._guess(last, speed, eased), longest)
        for _ in range(_NEWTON_STEPS):
            time = last.time + advance
            position, slope = reference.at(time), reference.slope(time)
            steps = list(map(sub, position, last.position))
            steepness = math.hypot(*map(mul, slope, levers))
            if steepness < _SLOWEST_SLOPE:
                break
            least, most, unit, jerk = self._interval(last, steps, slope)
            # The lowest speed from which the jerk limit still allows a landing, and the change of
            # the advance that gives it.
            slowest = speed - approach(speed, self._landings[0] * jerk * steepness)
            wanted = (slowest - math.hypot(*map(mul, steps, levers))) / steepness
            if eased:
                hard, none = (min(max(x, least), most) for x in (wanted, last.advance - advance))
                wanted = hard + eased * (none - hard)
            change = min(max(wanted, least), most) if least <= most else (least + most) / 2
            better = min(max(advance + change, advance / _MOST_SHRINKING), longest)
            if abs(better - advance) < _CONVERGED * unit:
                break
            advance = better
        return last.then(time, position), self._within(last, steps, 1.0)

    def _guess(self, last: Point, speed: float, eased: float) -> float:
        """An advance that is near the right one: that of an unchanged acceleration."""
        if eased == 1 or not speed:
            return last.advance
        following = [
            (v + a) * lever
            for v, a, lever in zip(last.velocity, last.acceleration, self._levers, strict=False)
        ]
        return last.advance * min(math.hypot(*following) / speed, 1.0)

    def _interval(
        self, last: Point, steps: list[float], slope: list[float]
    ) -> tuple[float, float, float, float]:
        """The least and the greatest change of the advance that keep every joint in its window.

        Also the half-width of the narrowest window, and the path's jerk limit, in the same unit.
        """
        least, most, unit, path_jerk = -math.inf, math.inf, math.inf, math.inf
        joints = zip(last.velocity, last.acceleration, steps, slope, self._limits, strict=False)
        for velocity, acceleration, step, gain, (_, most_change, jerk) in joints:
            if not gain:
                continue
            most_change, jerk = _SHARE * most_change, _SHARE * jerk
            low, high = acceleration - jerk, acceleration + jerk
            low = (velocity - step + (low if low > -most_change else -most_change)) / gain
            high = (velocity - step + (high if high < most_change else most_change)) / gain
            if gain < 0:
                low, high, gain = high, low, -gain
            least, most = (low if low > least else least), (high if high < most else most)
            if jerk < path_jerk * gain:
                path_jerk = jerk / gain
            if most_change < unit * gain:
                unit = most_change / gain
        for factors, low, high in self._windows:
            if abs(gain := sum(map(mul, factors, slope))) > _SLOWEST_SLOPE:
                now = sum(map(mul, factors, map(sub, steps, last.velocity)))
                margin = (1 - _SHARE) * (high - low) / 2
                low, high = sorted(((low + margin - now) / gain, (high - margin - now) / gain))
                least, most, unit = max(least, low), min(most, high), min(unit, (high - low) / 2)
        return least, most, min(unit, path_jerk), path_jerk

    def _within(self, last: Point, steps: list[float], share: float) -> bool:
        """Whether these steps keep the limits. A step to rest must also be able to stay there."""
        resting = not any(steps)
        joints = zip(last.velocity, last.acceleration, steps, self._limits, strict=False)
        for velocity, acceleration, step, (_, most_change, jerk) in joints:
            change = abs(step - velocity)
            if change > share * most_change or abs(step - velocity - acceleration) > share * jerk:
                return False
            if resting and change > share * jerk:
                return False
        return all(
            low <= sum(map(mul, factors, map(sub, steps, last.velocity))) <= high
            for factors, low, high in self._windows
        )
