"""Pause, resume, cancel and the speed override: all change how fast the reference's clock runs.

With the clock at a rate r, a joint's speed is v r, its acceleration a r^2 + v r', and its jerk
j r^3 + 3 a r r' + v r''. The rate changes as fast as the largest v, a and j just ahead leave room
for, so the arm stays on the path and within its limits.
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._control.reference import Reference

_STEP = 0.004  # s between the samples that look ahead
_AHEAD = _STEP * np.arange(-2, 40)
_LEAST_ROOM = 0.1  # of a limit, for a trajectory that was not planned with a reserve
_HIGHEST = 1.03  # a rise may overshoot into the reserve, rather than end with a jolt
_QUICKEST = 25.0  # 1/s


class Pace:
    def __init__(self, arm: Arm, reference: Reference, rate: float):
        self._arm, self._reference = arm, reference
        self.rate = rate
        self._change = 0.0

    def step(self, time: float, wanted: float, period: float) -> None:
        """Take the rate towards `wanted`, for the period that starts at `time` on the reference."""
        if self.rate == wanted and not self._change:
            return
        # There is no hurry to speed up, and less room at the end of it than at the start.
        rising = self._change > 0 or (self._change == 0 and wanted > self.rate)
        most_change, most_bend = self._room(time, 1.0 if rising else self.rate)
        gap, notch = abs(wanted - self.rate), (0.25 if rising else 0.6) * most_bend * period
        # The fastest change that can still end, in whole periods, exactly at the wanted rate.
        landing = math.sqrt(notch * notch / 4 + 2 * notch * gap / period) - notch / 2
        goal = math.copysign(min(most_change, landing, gap / period), wanted - self.rate)
        if self._change < 0:
            goal = min(goal, 0.0)  # a braking ends before the next start begins
        self._change += min(max(goal - self._change, -most_bend * period), most_bend * period)
        self.rate = min(max(self.rate + self._change * period, 0.0), _HIGHEST)
        if abs(self.rate - wanted) < 1e-9:
            self.rate = wanted
        if self.rate in (0.0, _HIGHEST, wanted):
            self._change = (
                0.0 if abs(self._change) <= notch or self.rate != wanted else self._change
            )

    def _room(self, time: float, rate: float) -> tuple[float, float]:
        """The largest r' and r'' that every joint allows."""
        arm, reference = self._arm, self._reference
        times = time + _AHEAD
        if reference.available < reference.duration:
            times = times[: max(4, np.searchsorted(times, reference.available))]
        values = reference.over(times)
        v, a, j = (np.abs(np.diff(values, n)).max(axis=1) / _STEP**n + 1e-9 for n in (1, 2, 3))
        push = np.maximum(arm.max_acceleration - a * rate**2, _LEAST_ROOM * arm.max_acceleration)
        jerk = np.maximum(arm.max_jerk - j * rate**3, _LEAST_ROOM * arm.max_jerk)
        coupling = 3 * a * max(rate, 1e-3)
        change = min(_QUICKEST, (0.8 * push / v).min(), (0.45 * jerk / coupling).min())
        left = np.maximum(0.9 * jerk - coupling * abs(self._change), 0.2 * jerk)
        return float(change), min(float((left / v).min()), _QUICKEST / _STEP)
