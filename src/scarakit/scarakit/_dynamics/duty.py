"""What a whole motion asks of each axis: its peak and RMS torque."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scarakit._dynamics.body import ANALYTIC_POTENTIAL, EULER_LAGRANGE, DynamicBody
from scarakit._errors import InputError
from scarakit._geometry import Array, Vector

MAX_TORQUES = 50_000_000  # instants times axes; bounds the time that one survey takes

_TORQUES_AT_ONCE = 300_000  # bounds the memory of one batch
_FEWEST_STEPS = 8  # between two corners, so that a short piece is sampled too
_USUAL_STEPS = 4000  # in a whole motion, unless `longest_step` asks for more
_JUST_BEFORE = 1e-11  # of a corner's time; a sample this much earlier has the torque before a jump
_ROUNDING = 1e-13  # of the largest peak; a smaller figure is what rounding leaves of a zero


class Torques(NamedTuple):
    """What holds the weight, what the motion adds (with any friction), and their sum."""

    potential: Array
    kinetic: Array
    total: Array


def split_torques(
    body: DynamicBody,
    q: Array,
    velocity: Array,
    acceleration: Array,
    method: str = EULER_LAGRANGE,
    gravity: Vector | None = None,
) -> Torques:
    """Split the torques of a motion into g(q) and the rest, each shaped like `velocity`.

    The analytic-potential method takes the weight alone, so its kinetic part is zero.
    """
    potential = body.gravity_torques(q, gravity=gravity, method=method)
    kinetic = np.zeros_like(potential)
    if method == EULER_LAGRANGE:
        kinetic = body.inverse_dynamics(q, velocity, acceleration, gravity=(0, 0, 0))
    return Torques(potential, kinetic, potential + kinetic)


class Axis(NamedTuple):
    """One axis of an actuator, as a report of torques names it."""

    actuator: int  # from 1
    name: str
    unit: str  # "N m" or "N"
    limit: float  # the most that it may bear, in that unit


class Duty(NamedTuple):
    """The figures of a motion, each of shape (axes,), in N m or N; `peak_time` is in s.

    `left_out` is the most by which the analytic-potential method differs from the whole torque.
    """

    peak: Array
    peak_time: Array
    rms: Array
    left_out: Array


@dataclass(frozen=True, eq=False)
class Demand:
    """A motion's torques as a function of time."""

    axes: list[Axis]
    corners: Array  # the start, the end, and every time between at which a torque may jump
    torques: Callable[[Array, str], Torques]  # times and a method, to tables of (times, axes)
    longest_step: float = np.inf  # s between two samples, short enough to miss no peak
    kinks: Vector = ()  # other times at which a torque may have a sharp peak

    @property
    def duration(self) -> float:
        """The time that the motion takes, in s."""
        return float(self.corners[-1])

    def batches(self, times: Array) -> Iterator[slice]:
        """Return parts of `times` whose torques fit in memory."""
        step = max(1, _TORQUES_AT_ONCE // len(self.axes))
        return (slice(first, first + step) for first in range(0, len(times), step))

    def instants(self) -> Array:
        """Return close times over the whole motion, with one on each side of every corner."""
        if not self.duration:
            return np.zeros(1)
        spans = np.diff(self.corners)
        step = min(self.duration / _USUAL_STEPS, self.longest_step)
        counts = np.maximum(np.ceil(spans / step), _FEWEST_STEPS) + 1
        if counts.sum() * len(self.axes) > MAX_TORQUES:
            raise InputError(
                f"the motion needs more than the limit of {MAX_TORQUES:,} torques; split it up"
            )
        ends = np.maximum(self.corners[1:] * (1 - _JUST_BEFORE), self.corners[:-1])
        pieces = map(np.linspace, self.corners[:-1], ends, counts.astype(int))
        return np.unique(np.concatenate([*pieces, self.corners[-1:], self.kinks]))

    def survey(self, progress: Callable[[float], None]) -> Duty:
        """Find each axis's peak and RMS torque. `progress` is called with the share that is done.

        The RMS is sqrt(integral of torque^2 dt / duration), by the trapezoidal rule.
        """
        times = self.instants()
        weights = np.gradient(np.pad(times, 1, "edge"))[1:-1] if self.duration else np.ones(1)
        peak, peak_time, squares, left_out = np.zeros((4, len(self.axes)))
        for rows in self.batches(times):
            total = self.torques(times[rows], EULER_LAGRANGE).total
            weight = self.torques(times[rows], ANALYTIC_POTENTIAL).total
            size = np.abs(total)
            peak_time = np.where(size.max(0) > peak, times[rows][size.argmax(0)], peak_time)
            peak = np.maximum(peak, size.max(0))
            squares += weights[rows] @ total**2
            left_out = np.maximum(left_out, np.abs(total - weight).max(0))
            progress(rows.stop / len(times))
        rms = np.sqrt(squares / weights.sum())
        for figures in (peak, rms, left_out):
            figures[figures < _ROUNDING * peak.max()] = 0.0
        return Duty(peak, np.where(peak > 0, peak_time, 0.0), rms, left_out)
