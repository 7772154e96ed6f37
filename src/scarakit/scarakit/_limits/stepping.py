"""The limits as a controller meets them: one cycle at a time.

Everything here is per cycle. A joint's `velocity` is its step in one cycle, its `acceleration` the
change of that step from one cycle to the next, and its jerk the change of that. These are the
finite differences of the commands, so a limit that holds here holds exactly for the drive.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from scarakit._limits.constraints import Rates

# Rounding errors in a difference of positions must not carry a command over its limit.
_WITHIN_ROUNDING = 1 - 1e-5
# A jerk of twice the acceleration limit never binds; four times keeps it so at any share of both.
_UNLIMITED_JERK = 4.0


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
    """How far forward a joint still goes after this cycle, if it then brakes as hard as it may."""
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
