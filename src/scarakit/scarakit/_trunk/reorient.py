"""Plans the spins that take an actuator from one attitude to another.

An actuator spins about one of its tube's axes at a time (`spins.py` has the terms). Any change of
attitude, R_goal R_start^T, is three turns about fixed axes: a roll, a pitch and a yaw. Each of the
six orders of x, y and z gives such a way. Of those that stay within the tilt limit, the one with
the least sum of angles is taken.

If none does, the actuator straightens, twists, and tilts again. That takes five spins, and never
tilts further than the start or the goal.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scarakit._geometry import Array, rotation_about, rotation_from_quaternion, rpy_from_rotation
from scarakit._trunk.spins import AXES, Spin, greatest_tilt

_NEGLIGIBLE = 1e-9  # rad; an angle this small is left by rounding, and is not worth a spin


def spins_between(start: Array, goal: Array, max_tilt: float) -> list[Spin]:
    """The shortest three spins that stay within the tilt, or else five by way of straight.

    `start` and `goal` are quaternions, and `max_tilt` is in rad. Spins by no angle are left out.
    The spins have no durations until `timed` gives them some.
    """
    first, last = rotation_from_quaternion(start), rotation_from_quaternion(goal)
    ways = sorted(map(_tidy, _three_spins(last @ first.T)), key=_cost)
    allowed = max(max_tilt, greatest_tilt(start, []), greatest_tilt(goal, [])) + _NEGLIGIBLE
    within = (way for way in ways if greatest_tilt(start, way) <= allowed)
    return next(within, _tidy(_through_straight(first, last)))


def timed(spins: list[Spin], duration: float, profile: str) -> tuple[Spin, ...]:
    """Share out the duration (s) so that every spin has the same peak acceleration.

    For one profile, that peak is proportional to angle / time^2. So each spin's time is made
    proportional to the square root of its angle.
    """
    whole = sum(math.sqrt(abs(spin.angle)) for spin in spins)
    return tuple(
        replace(spin, duration=duration * math.sqrt(abs(spin.angle)) / whole, profile=profile)
        for spin in spins
    )


def _three_spins(change: Array) -> Iterator[list[Spin]]:
    """Roll, pitch and yaw, for each order of the axes.

    Reordering the matrix's rows and columns renames the axes. An odd permutation makes the frame
    left-handed, which reverses the angles.
    """
    for order in itertools.permutations(range(3)):
        handedness = round(np.linalg.det(np.eye(3)[list(order)]))
        angles = rpy_from_rotation(change[np.ix_(order, order)])
        yield [Spin(AXES[i], handedness * angle) for i, angle in zip(order, angles, strict=True)]


def _through_straight(first: Array, last: Array) -> list[Spin]:
    """Five spins that undo the first rotation's heading and tilt, and build up the last's.

    Spins about z keep the tilt; the first about x only lessens it, and the second builds it.
    """
    (twist0, tilt0, heading0), (twist1, tilt1, heading1) = _zxz(first), _zxz(last)
    angles = (-heading0, -tilt0, math.remainder(twist1 - twist0, math.tau), tilt1, heading1)
    return [Spin(axis, angle) for axis, angle in zip("zxzxz", angles, strict=True)]


def _zxz(rotation: Array) -> tuple[float, float, float]:
    """The angles of Rz(heading) Rx(tilt) Rz(twist), from the right."""
    heading = math.remainder(math.atan2(rotation[0, 2], -rotation[1, 2]), math.pi)
    rest = rotation_about((0, 0, 1), -heading) @ rotation
    return math.atan2(-rest[0, 1], rest[0, 0]), math.atan2(-rest[1, 2], rest[2, 2]), heading


def _tidy(spins: list[Spin]) -> list[Spin]:
    return [spin for spin in spins if abs(spin.angle) > _NEGLIGIBLE]


def _cost(spins: list[Spin]) -> float:
    return sum(abs(spin.angle) for spin in spins)
