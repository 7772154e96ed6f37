"""A jog as a reference: a lead point ramps towards the wanted velocity, and the arm follows it.

The lead point keeps the limits of speed and acceleration. The reference is its moving average,
which keeps the jerk limit too. The lead point takes a step only if it could still brake afterwards
along a straight line in joint space that is valid all the way. So whatever is asked next, there
is a stop that stays inside.

The lead point is a set of joint values. Whenever the playback needs another point:

1. The `Governor` turns the request into joint rates, slowed for whatever is ahead. With no request,
   the wanted rates are 0.
2. The lead's velocity goes towards those as far as the acceleration allows. All joints go the same
   share of the way, so that the direction holds.
3. If that step and a stop after it are not valid, bisection finds the fastest step that is, between
   it and slowing down. Failing that, the lead takes the stop that was found safe before.
4. The lead moves, and the mean of its last positions becomes the reference's next point.

A twist is the tool's linear and angular velocity, six numbers in m/s and rad/s.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from functools import cache
from operator import add, sub, truediv
from typing import TYPE_CHECKING

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._limits.validity import Validity, get_ready
from scarakit._sources.jog_speed import Governor, JogCaps, JogRequest
from scarakit._sources.reference import Reference

if TYPE_CHECKING:
    from scarakit._collision.checker import Checker

_SPACING = 0.01  # s between the lead point's steps; less responds sooner, but takes more checks
_SHARE = 0.6  # of the acceleration limits; a jog is for people, and should not startle them
_LONGEST_AVERAGE = 0.1  # s; where the jerk limit needs more, the acceleration is lowered instead
_SPLINE_POINTS = 4  # that shape the reference at any one time
_HALVINGS = 4  # in the search for the fastest step that is safe; each costs a check
_REMEMBERED = 300  # points; more than a forecast and its brake
_BEND = 1e-4  # m by which the reference may cut a bend of its points, at 6 m/s^2
_ROUNDING = 1e-9  # m; any more would add up, step by step, within the clearance
# The state before a point: velocity, leads, turn speeds, steps at rest, and validity.
_Moment = tuple[list[float], deque[list[float]], deque[float], int, Validity]
_BLOCKED = "the tool is at the side of its box"
_WHOLE = 1e-9  # of a step; rounding must not make the average one step longer
_NO_RATE = 1e-9  # rad/s or m/s; a smaller rate is rounding, and must not move a joint
# Of a step's acceleration, the most that keeping the tool's line may take. The rest is for changing
# speed.
_STEERING = 1 / 2


class JogSource:
    """The maker of a jog's reference, one point at a time.

    Set `request` at any time; None lets go. `drift` is how far the commands are from the reference
    (rad or m), and `message` says what holds the jog back.
    """

    def __init__(self, arm: Arm, start: list[float], caps: Callable[[], JogCaps]):
        self._arm, self.caps = arm, caps
        self.reference = Reference(arm, start, _SPACING)
        limits = self.reference.load_at(0.0)[1]
        if limits.torque:
            limits.torque.check_weight(np.array([start]))
        rates = limits.safe
        # An average over T turns a reversal of the acceleration a into a jerk of 2 a / T.
        jerk = (1 - LIVE_RESERVE) * rates.jerk
        acceleration = np.minimum(
            _SHARE * limits.joints.acceleration, (1 - LIVE_RESERVE) * rates.acceleration
        )
        acceleration = np.minimum(acceleration, jerk * _LONGEST_AVERAGE / 2)
        length = max(math.ceil((2 * acceleration / jerk).max() / _SPACING - _WHOLE), 1)
        self._most_change: list[float] = (acceleration * _SPACING).tolist()
        self._top: list[float] = ((1 - LIVE_RESERVE / 2) * rates.speed).tolist()
        self._governor = Governor(arm, rates, acceleration.tolist(), _SPACING)
        self._validity = Validity(arm, start)
        self._outside = not self._validity.contains(start)
        self._rest = self._velocity = self.drift = [0.0] * len(start)
        self._leads = deque([start] * length, maxlen=length)
        self._turn_speeds = deque([0.0], maxlen=length + _SPLINE_POINTS)
        self._steps_at_rest = length + _SPLINE_POINTS
        self._earlier: deque[_Moment] = deque(maxlen=_REMEMBERED)  # before each of the last points
        self._cartesian = False  # whether the last request was a twist
        self.request: JogRequest | None = None
        self.message = self._met_obstacle = ""
        self.reference.add_point(start)
        self.reference.supply_by(self._supply)

    @property
    def run_out(self) -> bool:
        """Whether it has been let go, and the reference has come to rest."""
        return not self.request and self._steps_at_rest >= len(self._leads) + _SPLINE_POINTS

    def take_obstacles(self, arm: Arm) -> None:
        """Keep clear of this arm's obstacles, from the next point on."""
        self._arm, self._outside = arm, True  # which has its validity made anew
        self._governor.take_obstacles(arm)

    def rewind(self, time: float) -> None:
        """Take back the points that the curve does not need up to `time`, to make them anew."""
        spare = min(
            self.reference.count - 3 - max(math.floor(time / _SPACING), -1), len(self._earlier)
        )
        if spare > 0:
            for _ in range(spare):
                earlier = self._earlier.pop()
            self._velocity, self._leads, self._turn_speeds, self._steps_at_rest, self._validity = (
                earlier
            )
            self._outside = True  # which has it looked at again
            self.reference.drop_points(spare)

    def _supply(self) -> None:
        """Move the lead point one step, and add its moving average to the reference."""
        leads = self._leads
        self._earlier.append(
            (
                self._velocity,
                leads.copy(),
                self._turn_speeds.copy(),
                self._steps_at_rest,
                self._validity,
            )
        )
        self._velocity = velocity = self._next_velocity(list(map(add, leads[-1], self.drift)))
        lead = _ahead(leads[-1], velocity, _SPACING)
        leads.append(lead)
        self._turn_speeds.append(self._arm._turn(velocity))
        self._steps_at_rest = 0 if any(velocity) else self._steps_at_rest + 1
        # As offsets from the lead point, so that a joint that stands is exactly where it stands.
        columns = zip(lead, zip(*leads, strict=True), strict=True)
        count = len(leads)
        self.reference.add_point([q + sum([x - q for x in xs]) / count for q, xs in columns])

    def _next_velocity(self, q: list[float]) -> list[float]:
        """The lead's velocity for its step from `q`: as near the wanted one as is safe."""
        velocity, wanted, self.message = self._velocity, self._rest, ""
        middle = _ahead(q, velocity, _SPACING / 2)
        if request := self.request:
            wanted = self._governor.rates(request, middle, self.caps())
            self.message, self._cartesian = self._governor.message, request.frame != "joints"
        if not (any(wanted) or any(velocity)):
            return self._rest
        if self._outside or not self._validity.keeps_bounds(q, q):
            self._validity = Validity(self._arm, q)  # what it has come back in is not given away
            self._outside = not self._validity.contains(q)
        self._met_obstacle = ""
        steady = self._steady(q, middle)
        fast = self._ramped(steady, wanted)
        if self._is_safe(q, fast):
            return fast
        slow = self._ramped(steady, self._rest)
        if not self._met_obstacle and self._is_safe(q, slow):  # obstacles take too long to ask
            for _ in range(_HALVINGS):
                between = [(a + b) / 2 for a, b in zip(slow, fast, strict=True)]
                slow, fast = (between, fast) if self._is_safe(q, between) else (slow, between)
        else:
            slow = self._ramped(velocity, self._rest)  # the stop that was found safe before
        if request and not self.message:
            self.message = self._met_obstacle or ("" if self._arm.box is None else _BLOCKED)
        return slow

    def _steady(self, q: list[float], middle: list[float]) -> list[float]:
        """The joint rates that keep the tool's last velocity, so that its line stays straight."""
        arm, velocity = self._arm, self._velocity
        if not (self._cartesian and any(velocity)):
            return velocity
        twist = arm._twist(_ahead(q, velocity, -_SPACING / 2), velocity)
        rates = [w if abs(w) > _NO_RATE else 0.0 for w in arm._jog(middle, twist).rates]
        too_fast = max(map(abs, map(truediv, rates, self._top))) > 1
        return velocity if too_fast or self._excess(rates) > _STEERING else rates

    def _ramped(self, steady: list[float], wanted: list[float]) -> list[float]:
        """As far from `steady` towards `wanted` as every joint's acceleration allows."""
        share = 1.0
        for last, w, goal, most in zip(
            self._velocity, steady, wanted, self._most_change, strict=True
        ):
            if abs(goal - last) > most:
                share = min(share, (last + math.copysign(most, goal - last) - w) / (goal - w))
        if share == 1:
            return wanted
        return [w + share * (goal - w) for w, goal in zip(steady, wanted, strict=True)]

    def _excess(self, velocity: list[float], start: list[float] | None = None) -> float:
        """How many steps it takes to get to this velocity from the present one, or from `start`."""
        changes = map(sub, velocity, start or self._velocity)
        return float(max(map(abs, map(truediv, changes, self._most_change))))

    def _is_safe(self, q: list[float], velocity: list[float]) -> bool:
        """Whether a step at this velocity, and a straight stop after it, are valid."""
        if not any(velocity):
            return True
        after = _ahead(q, velocity, _SPACING)
        end = _ahead(after, velocity, self._excess(velocity, self._rest) * _SPACING / 2)
        # An average cuts a bend: in joint space, by at most (its travel)^2 / 16.
        speed = max(self._arm._turn(velocity), *self._turn_speeds)
        rounding = (speed * (len(self._leads) + 1) * _SPACING) ** 2 / 16
        validity = self._validity
        if not (validity.keeps_bounds(q, after) and validity.keeps_bounds(after, end, rounding)):
            return False
        return validity.checker is None or self._is_clear(validity.checker, velocity)

    def _is_clear(self, checker: Checker, velocity: list[float]) -> bool:
        """Whether that step and stop are clear of obstacles, along the averaged reference."""
        given = np.array([*self._leads, velocity, self.drift])
        rows = _stopping_rows()(given, _SPACING, self._excess(velocity, self._rest))
        if hit := checker.first_clear(rows[None], _ROUNDING, checker.wanted + _BEND)[1]:
            self._met_obstacle = f"{hit.link} is at its clearance from {hit.other}"
        return hit is None


@cache
def _stopping_rows() -> Callable[[Array, float, float], Array]:
    """The compiled kernel, imported late so that only a cell with obstacles loads the compiler."""
    from scarakit._sources.jog_stop import stopping_rows

    return stopping_rows


def get_ready_to_jog(arm: Arm) -> None:
    """Load and compile all that checks this arm's obstacles, so that no control cycle has to."""
    get_ready(arm)
    if not arm._scene.is_empty:
        _stopping_rows()(np.zeros((3, 1)), _SPACING, 1.0)


def _ahead(q: list[float], velocity: list[float], seconds: float) -> list[float]:
    return [x + w * seconds for x, w in zip(q, velocity, strict=True)]
