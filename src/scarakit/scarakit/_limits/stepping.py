"""The limits as a controller meets them: one cycle at a time.

Everything here is per cycle. A joint's `velocity` is its step in one cycle, its `acceleration` the
change of that step from one cycle to the next, and its jerk the change of that. These are the
finite differences of the commands, so a limit that holds here holds exactly for the drive.
"""

from __future__ import annotations

import math
from operator import ge
from typing import NamedTuple

import numpy as np

from scarakit._limits.limits import LIVE_RESERVE, Limits, Rates

# Rounding errors in a difference of positions must not carry a command over its limit.
_WITHIN_ROUNDING = 1 - 1e-5
# A jerk of twice the acceleration limit never binds; four times keeps it so at any share of both.
_UNLIMITED_JERK = 4.0
_FEEDBACK_ACCELERATION = 0.3  # the share of the limit with which a correction may grow


class StepLimits(NamedTuple):
    """One joint's limits, in rad or m per cycle, per cycle squared, and per cycle cubed."""

    speed: float
    acceleration: float
    jerk: float


def step_limits(rates: Rates, period: float) -> list[StepLimits]:
    """Each joint's limits for cycles of `period` seconds. All are finite."""
    found = []
    columns = (values.tolist() for values in (rates.speed, rates.acceleration, rates.jerk))
    for speed, acceleration, jerk in zip(*columns, strict=True):
        change = acceleration * period**2
        limits = speed * period, change, min(jerk * period**3, _UNLIMITED_JERK * change)
        found.append(StepLimits(*[limit * _WITHIN_ROUNDING for limit in limits]))
    return found


def feedback_limits(limits: Limits, period: float) -> list[tuple[float, float]]:
    """The most speed and acceleration, per cycle, that the feedback may add to each joint's.

    The safety filter knows only the joints. So where a motor drives several, the feedback is kept
    within the reserve that plans leave of that motor.
    """
    safe = limits.safe
    shares = (LIVE_RESERVE,) * 2 if limits.coupled else (math.inf, _FEEDBACK_ACCELERATION)
    columns = shares[0] * safe.speed * period, shares[1] * safe.acceleration * period**2
    return list(zip(*(column.tolist() for column in columns), strict=True))


class Window(NamedTuple):
    """A bound on one weighted sum of the joints' accelerations, per cycle.

    least <= the sum of factors x the change of each joint's step <= most
    """

    factors: list[float]
    least: float
    most: float


class SharedWindows:
    """The limits on acceleration that concern several joints at once: motors', and torques."""

    def __init__(self, limits: Limits, period: float):
        joints, self._period, self._torque = limits.matrix.shape[1], period, limits.torque
        motors = zip(
            limits.matrix[joints:].tolist(), limits.bounds[1, joints:].tolist(), strict=True
        )
        self._motors = [Window(row, -most * period**2, most * period**2) for row, most in motors]
        self._carefree = (limits.carefree * period).tolist()
        # The states whose torques are gravity's, those without acceleration, and M's columns.
        self._moving = np.eye(joints + 2)[:, 1:2]
        self._unit_accelerations = np.eye(joints + 2)[:, 2:]

    def at(self, position: list[float], velocity: list[float]) -> list[Window]:
        """The windows that hold in this state. `velocity` is per cycle.

        A torque is M(q) q'' + C(q, q') q' + g(q). So its window's factors are a row of M, and its
        bounds are what gravity and the velocity's term leave of the limit.
        """
        if self._torque is None or (
            self._carefree[0] and all(map(ge, self._carefree, map(abs, velocity)))
        ):
            return self._motors
        poses, rates = np.array([position]), self._moving * velocity
        found = self._torque.dynamics(poses, rates / self._period, self._unit_accelerations)
        (up, down), by_speed = self._torque.rooms(found[0]), found[1] - found[0]
        columns = (found[2:] - found[0]).T / self._period**2, -down - by_speed, up - by_speed
        return self._motors + list(map(Window, *(column.tolist() for column in columns)))


def approach(gap: float, jerk: float) -> float:
    """The largest change of a quantity now, from which it can level off within `gap`.

    The changes that follow shrink by `jerk` in each cycle: x, x - jerk, x - 2 jerk, ... until they
    are zero. This is the x for which they add up to `gap`, the discrete form of sqrt(2 jerk gap).
    A negative gap is returned as it is: that much must be taken back.
    """
    if gap <= jerk:
        return gap
    later = math.floor((math.sqrt(1 + 8 * gap / jerk) - 1) / 2)  # cycles after this one
    return gap / (later + 1) + jerk * later / 2


def overrun(velocity: float, acceleration: float, limits: StepLimits) -> float:
    """How far forward a joint still goes after this cycle, if it then brakes as hard as it may.

    All is per cycle, and the distance is in rad or m. It is the sum of the velocities to come, for
    as long as they are positive.
    """
    _, most, jerk = limits
    # First the acceleration falls: k cycles on, the velocity is v + k a - jerk k (k + 1) / 2.
    slope = acceleration - jerk / 2
    discriminant = slope * slope + 2 * jerk * velocity
    if discriminant <= 0:
        return 0.0
    forward = math.floor((slope + math.sqrt(discriminant)) / jerk)  # the last cycle with v >= 0
    if forward < 0:
        return 0.0
    falling = max(math.floor((acceleration + most) / jerk), 0)
    k = min(forward, falling)
    distance = k * velocity + k * (k + 1) * (acceleration / 2 - jerk * (k + 2) / 6)
    # Then it stays at its limit, and the velocity falls in equal steps.
    velocity += k * acceleration - jerk * k * (k + 1) / 2
    if k == falling and velocity > 0:
        k = math.floor(velocity / most)
        distance += k * velocity - most * k * (k + 1) / 2
    return max(distance, 0.0)
