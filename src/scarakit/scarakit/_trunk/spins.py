"""A spherical actuator's motion: spins, one after another, about the axes of its tube.

The attitude is the ball's orientation as the tube sees it. A spin multiplies it from the left,
whichever link the tube is on.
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
# A time this close before a corner is at the corner: 0.3 s is where 0.1 s and 0.2 s end.
_EARLY = 1e-12


@dataclass(frozen=True)
class Spin:
    """A turn from rest to rest about one axis of the tube. A wait is a spin by no angle."""

    axis: str
    angle: float
    duration: float = 0.0
    profile: str = "triangle"
    ramp: float = 0.25  # the share of its duration for which a trapezoid's speed rises


class Schedule:
    """Spins in time. It stands at `start` before 0, and where the last spin leaves it after."""

    def __init__(self, start: Array, spins: Sequence[Spin]):
        self._axes = np.eye(3)[[AXES.index(spin.axis) for spin in spins] + [0]]
        self._attitudes = attitudes_along(start, spins)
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
        """Attitudes as quaternions, and angular velocities and accelerations in the tube's axes.

        At a corner, the acceleration is that of the phase which starts there.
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
    vector, scalar = attitude[..., :3], attitude[..., 3:]
    sine, cosine = axis * np.sin(angle / 2), np.cos(angle / 2)
    inner = (sine * vector).sum(axis=-1, keepdims=True)
    return np.concatenate(
        [cosine * vector + scalar * sine + np.cross(sine, vector), cosine * scalar - inner], axis=-1
    )


def _phases(spin: Spin) -> list[tuple[float, tuple[float, ...]]]:
    """Each phase's start, and the angle as a polynomial in the time since: all as shares of 1."""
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
