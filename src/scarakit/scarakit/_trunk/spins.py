"""A spherical actuator's motion: spins, one after another, about the axes of its tube.

The actuator is a tube that grips a ball. The attitude is the ball's orientation as the tube sees
it. A spin is a turn about the tube's x, y or z axis, and multiplies the attitude from the left,
whichever link the tube is on. The tilt is the angle between the z axes of the two links; the
actuator is straight where the attitude is the identity.

A spin's profile says how its angle grows with time. It has one or three phases, in each of which
the angle is a polynomial. A corner is a time at which one phase gives way to the next.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, rotation_from_quaternion

AXES = ("x", "y", "z")
PROFILES = ("triangle", "trapezoid", "smooth")

_IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
# A time that is before a corner by this share of itself is at the corner, in spite of rounding:
# 0.3 s is where 0.1 s and 0.2 s end.
_EARLY = 1e-12


@dataclass(frozen=True)
class Spin:
    """A turn from rest to rest about one axis of the tube. A wait is a spin by no angle."""

    axis: str
    angle: float  # rad
    duration: float = 0.0  # s
    profile: str = "triangle"
    ramp: float = 0.25  # the share of its duration for which a trapezoid's speed rises


class Schedule:
    """One actuator's attitude as a function of time.

    It stands at the quaternion `start` before 0, and where the last spin leaves it after
    `duration`.
    """

    def __init__(self, start: Array, spins: Sequence[Spin]):
        self._axes = np.eye(3)[[AXES.index(spin.axis) for spin in spins] + [0]]
        self._attitudes = attitudes_along(start, spins)
        # A row for each phase: its spin's index, its start, its spin's duration, and the six
        # coefficients of a quintic. The last row is the rest after the motion.
        phases, elapsed = [], 0.0
        for index, spin in enumerate(spins):
            for begin, shape in _phases(spin):
                polynomial = spin.angle * np.pad(shape, (0, 6 - len(shape)))
                begins = elapsed + begin * spin.duration
                phases.append((index, begins, spin.duration, *polynomial))
            elapsed += spin.duration
        phases.append((len(spins), elapsed, 1.0, *np.zeros(6)))
        self._phases = np.array(phases)
        self.duration = elapsed
        self.corners = self._phases[:, 1]  # where the acceleration may jump

    def at(self, times: Array) -> tuple[Array, Array, Array]:
        """The attitudes (n, 4), angular velocities and accelerations (n, 3) at n times.

        The attitudes are quaternions. The rates are in the tube's axes, in rad/s and rad/s^2. At a
        corner, the acceleration is that of the phase which starts there.
        """
        started = times >= 0
        times = np.clip(times, 0.0, self.duration)
        phases = self._phases[np.searchsorted(self.corners, times * (1 + _EARLY), "right") - 1]
        index, duration = phases[:, 0].astype(int), phases[:, 2]
        share = np.maximum(times - phases[:, 1], 0.0) / duration
        angle, slope, half_curvature = np.zeros((3, len(times)))
        for coefficient in phases[:, :2:-1].T:  # Horner's rule, with two derivatives
            half_curvature = half_curvature * share + slope
            slope = slope * share + angle
            angle = angle * share + coefficient
        axes = self._axes[index]
        return (
            _spun(self._attitudes[index], axes, angle[:, None]),
            axes * (slope / duration)[:, None],
            axes * (started * 2 * half_curvature / duration**2)[:, None],
        )


def attitudes_along(start: Array | None, spins: Iterable[Spin]) -> Array:
    """The quaternion before each spin, and after the last. Without `start`, from straight."""
    attitudes = [_IDENTITY if start is None else start]
    for spin in spins:
        axis = np.eye(3)[AXES.index(spin.axis)]
        attitudes.append(_spun(attitudes[-1], axis, np.array([spin.angle])))
    return np.array(attitudes)


def greatest_tilt(start: Array, spins: Sequence[Spin]) -> float:
    """The largest angle between the two links' z axes, at any instant of these spins."""
    directions = [rotation_from_quaternion(q)[:, 2] for q in attitudes_along(start, spins)]
    tilt = max(math.atan2(math.hypot(x, y), z) for x, y, z in directions)
    for spin, (x, y, z) in zip(spins, directions, strict=False):
        if spin.axis != "z":
            # The direction runs on a circle, and may pass that circle's lowest point on its way.
            along, across = (x, y) if spin.axis == "x" else (y, -x)
            to_lowest = math.copysign(1.0, spin.angle) * math.atan2(-across, -z)
            if to_lowest % math.tau <= abs(spin.angle):
                tilt = max(tilt, math.atan2(abs(along), -math.hypot(across, z)))
    return tilt


def _spun(attitude: Array, axis: Array, angle: Array) -> Array:
    """The attitude after a spin: a product of quaternions, for one attitude or rows of them.

    With the spin (s, c) = (axis sin(angle / 2), cos(angle / 2)) and the attitude (v, w):

        (s, c) (v, w) = (c v + w s + s x v, c w - s . v)
    """
    vector, scalar = attitude[..., :3], attitude[..., 3:]
    sine, cosine = axis * np.sin(angle / 2), np.cos(angle / 2)
    inner = (sine * vector).sum(axis=-1, keepdims=True)
    return np.concatenate(
        [cosine * vector + scalar * sine + np.cross(sine, vector), cosine * scalar - inner], axis=-1
    )


def _phases(spin: Spin) -> list[tuple[float, tuple[float, ...]]]:
    """Each phase's start, and the coefficients of its angle in the time u since then.

    Times and angles are shares of the whole spin's, and the constant term comes first. The smooth
    profile is 10 u^3 - 15 u^4 + 6 u^5. A trapezoid's speed rises for the time `ramp`, holds and
    falls again; the area under it must be 1, so its top is 1 / (1 - ramp). A triangle is the
    trapezoid whose ramps meet.
    """
    if spin.profile == "smooth":  # the quintic of least jerk
        return [(0.0, (0, 0, 0, 10, -15, 6))]
    ramp = 0.5 if spin.profile == "triangle" else spin.ramp
    speed = 1 / (1 - ramp)
    gained = speed * ramp / 2
    return [
        (0.0, (0, 0, speed / ramp / 2)),
        (ramp, (gained, speed)),
        (1 - ramp, (1 - gained, speed, -speed / ramp / 2)),
    ]
