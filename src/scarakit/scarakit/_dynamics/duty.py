"""What a whole motion asks of each axis: its peak and RMS torque."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scarakit._dynamics.body import ANALYTIC_POTENTIAL, EULER_LAGRANGE, DynamicBody
from scarakit._errors import InputError
from scarakit._geometry import Array, Vector

MAX_TORQUES = 50_000_000  # instants times axes, in one survey

_TORQUES_AT_ONCE = 300_000
_FEWEST_STEPS = 8  # between two corners
_USUAL_STEPS = 4000  # in a whole motion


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
    """The analytic-potential method takes the weight alone, so its kinetic part is zero."""
    potential = body.gravity_torques(q, gravity=gravity, method=method)
    kinetic = np.zeros_like(potential)
    if method == EULER_LAGRANGE:
        kinetic = body.inverse_dynamics(q, velocity, acceleration, gravity=(0, 0, 0))
    return Torques(potential, kinetic, potential + kinetic)


class Axis(NamedTuple):
    actuator: int  # from 1
    name: str
    unit: str
    limit: float


class Duty(NamedTuple):
    """For each axis. `left_out` is the most by which the analytic-potential method falls short."""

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
    longest_step: float = np.inf  # that misses no peak
    kinks: Vector = ()  # other times at which a torque may have a sharp peak

    @property
    def duration(self) -> float:
        return float(self.corners[-1])

    def batches(self, times: Array) -> Iterator[slice]:
        """Parts of `times` whose torques fit in memory."""
        step = max(1, _TORQUES_AT_ONCE // len(self.axes))
        return (slice(first, first + step) for first in range(0, len(times), step))

    def instants(self) -> Array:
        """Close times over the whole motion, with one on each side of every corner."""
        if not self.duration:
            return np.zeros(1)
        spans = np.diff(self.corners)
        step = min(self.duration / _USUAL_STEPS, self.longest_step)
        counts = np.maximum(np.ceil(spans / step), _FEWEST_STEPS) + 1
        if counts.sum() * len(self.axes) > MAX_TORQUES:
            raise InputError(
                f"the motion needs more than the limit of {MAX_TORQUES:,} torques; split it up"
            )
        ends = np.maximum(self.corners[1:] * (1 - 1e-11), self.corners[:-1])
        pieces = map(np.linspace, self.corners[:-1], ends, counts.astype(int))
        return np.unique(np.concatenate([*pieces, self.corners[-1:], self.kinks]))

    def survey(self, progress: Callable[[float], None]) -> Duty:
        """`progress` is called with the share that is done."""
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
            figures[figures < 1e-13 * peak.max()] = 0.0  # all that rounding leaves of a zero
        return Duty(peak, np.where(peak > 0, peak_time, 0.0), rms, left_out)
