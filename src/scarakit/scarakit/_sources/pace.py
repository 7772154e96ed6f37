"""The speed scale: how fast the reference's clock runs, and how gently that may change.

With the clock at a rate r, a joint's speed is v r, its acceleration a r^2 + v r', and its jerk
j r^3 + 3 a r r' + v r'', where v, a and j are the reference's. So any steady rate up to 1 keeps
the limits, and a change of rate may use what the largest v, a and j ahead leave of them.

The rate's slope is r' (1/s) and its bend is r'' (1/s^2). With spare_a and spare_j what is left of a
joint's limits, each of the three terms gets a share of them:

    v r' <= _FOR_SLOPE spare_a
    3 a r r' <= _FOR_COUPLING spare_j
    v r'' <= _FOR_BEND spare_j
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._limits.limits import LIVE_RESERVE
from scarakit._limits.stepping import approach
from scarakit._sources.reference import Reference

# Shares of the spare acceleration and jerk. The rest is for the feedback, and for the room to
# shrink while the rate rises.
_FOR_SLOPE, _FOR_COUPLING, _FOR_BEND = 0.6, 0.35, 0.45
# 1/s and 1/s^2: no change of rate takes less than about 40 ms, even where the arm stands.
_STEEPEST, _SHARPEST = 25.0, 2500.0
_SAME_RATE = 1e-12  # a rate this near the wanted one differs by rounding, and is set to it


class Pace:
    """The clock's `rate`, from 0 to 1, and its `slope` r' in 1/s."""

    def __init__(self, reference: Reference, period: float, rate: float):
        self._reference, self._period = reference, period
        self._limits: list[list[float]] = []
        self.rate, self.slope = rate, 0.0

    def step(self, wanted: float, time: float) -> None:
        """Take the rate one cycle towards `wanted`. `time` is the reference's."""
        if self.rate == wanted and not self.slope:
            return
        limits = self._reference.load_at(time)[1]
        columns = limits.joints.acceleration, limits.safe.acceleration, limits.joints.jerk
        self._limits = np.transpose(columns).tolist()
        period, gap = self._period, wanted - self.rate
        steepest, bend = self._room(self.rate)
        # A change must be able to end where there is the least room: at the full rate.
        landing = approach(abs(gap), self._room(1.0)[1] * period * period) / period
        goal = math.copysign(min(steepest, landing), gap)
        self.slope += min(max(goal - self.slope, -bend * period), bend * period)
        self.rate += self.slope * period
        if abs(self.rate - wanted) < _SAME_RATE:
            self.rate = wanted
        elif not 0 <= self.rate <= 1:
            self.rate, self.slope = min(max(self.rate, 0.0), 1.0), 0.0

    def _room(self, rate: float) -> tuple[float, float]:
        """The largest r' and r'' that every joint allows at this rate."""
        slope, bend = _STEEPEST, _SHARPEST
        peaks = self._reference.peaks().T.tolist()
        for (speed, a, j), (most_a, safe_a, most_j) in zip(peaks, self._limits, strict=True):
            if not speed:
                continue
            # A reference without a reserve is treated as having one; the safety filter has the
            # last word.
            spare_a = most_a - min(a, (1 - LIVE_RESERVE) * most_a) * rate**2
            if safe_a < most_a:  # a torque or a motor may be at its planned limit
                spare_a = min(spare_a, safe_a * (1 - (1 - LIVE_RESERVE) * rate**2))
            spare_j = most_j - (min(j, (1 - LIVE_RESERVE) * most_j) * rate**3 if rate else 0.0)
            slope = min(slope, _FOR_SLOPE * spare_a / speed)
            if a * rate:
                slope = min(slope, _FOR_COUPLING * spare_j / (3 * a * rate))
            bend = min(bend, _FOR_BEND * spare_j / speed)
        return slope, bend
