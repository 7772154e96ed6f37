"""Times many runs at once, at a cost that is small and linear in their length.

Two passes give the fastest timing without jerk limits, a sliding average bounds its jerk, and a
check of the result tightens the bounds wherever a limit is still passed.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.audit import Excess, audit
from scarakit._motion.passes import BLOCK, Grid, fastest
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows
from scarakit._motion.shaping import impulses, shaped
from scarakit._motion.smoothing import lowest_over, smooth, widen

_ROUNDS = 6
# A run that holds no set speed is slowed as a whole, if that takes no more than this factor.
# Another round would win some of it back on a long run, and next to nothing on a short one.
_SLOW_LONG, _SLOW_SHORT = 1.02, 1.07
_SHORT = 400  # pieces
_STEADY_JERK = 0.8  # the share of the jerk limit that a path's own shape may take


class Averager:
    """`top` is, for each piece, the highest speed along the path that the constraints allow."""

    def __init__(self, rows: PathRows, stop: Mask, ceiling: Array):
        spline, self._resonance = rows.spline, rows.limits.resonance
        self._rows, self._spline, self._stop, self._ceiling = rows, spline, stop, ceiling
        self._shaping = impulses(self._resonance)[0][-1] if self._resonance else 0.0  # s
        self._stops = np.flatnonzero(stop)
        self._run = np.cumsum(stop[:-1], dtype=np.int32) - 1
        self._joints, self._limits = rows.moving, rows.bounds
        self._smoothed = bool(np.isfinite(self._limits[2]).any())
        self.top = np.empty(spline.count)
        self._push = np.empty(spline.count)
        self._windows = np.full(len(self._stops) - 1, 1e-3)

    def run(self) -> Piecewise:
        """The distance against the time."""
        self._set_bounds()
        holding = np.maximum.reduceat(self.top / self._ceiling, self._stops[:-1]) >= 1
        enough = np.where(
            holding, 1.0, np.where(np.diff(self._stops) > _SHORT, _SLOW_LONG, _SLOW_SHORT)
        )
        if self._resonance:  # to slow a shaped run would tune it to another frequency
            enough = np.minimum(enough, _SLOW_LONG)
        for round_ in range(_ROUNDS):
            timing, stop = fastest(self._grid())
            firsts = np.flatnonzero(stop[:-1])
            if self._smoothed:
                timing, firsts = smooth(timing, stop, self._windows)
            if self._resonance:
                self.unshaped = timing
                timing, firsts = shaped(timing, firsts, self._resonance)
            excess = audit(self._rows, self._stops, timing, firsts, self._ceiling)
            slowing = np.ones(len(firsts))
            np.maximum.at(slowing, self._run[excess.piece], excess.slowing)
            if (slowing <= enough).all() or round_ == _ROUNDS - 1:
                break
            self._tighten(
                excess.only((slowing > enough)[self._run[excess.piece]]), both=round_ >= 2
            )
        return _slowed(timing, firsts, slowing)

    def _set_bounds(self) -> None:
        """Each piece's top speed and acceleration along the path, and each run's window."""
        jerks, lengths = np.empty(self._spline.count), np.diff(self._spline.breaks[self._stops])
        for first in range(0, self._spline.count, BLOCK):
            own = slice(first, first + BLOCK)
            part = self._spline.part(first, first + BLOCK)
            c1, c2, c3 = part.coefficients[1:, self._joints]
            width = np.diff(part.breaks)
            middle = c1 + width * (c2 + 0.75 * width * c3)
            end = c1 + width * (2 * c2 + 3 * width * c3)
            slope = np.maximum(np.maximum(np.abs(c1), np.abs(middle)), np.abs(end))
            bend = 2 * np.maximum(np.abs(c2), np.abs(c2 + 3 * width * c3))
            speed, push, jerk = (self._limits / slope).min(axis=1)
            by_bend = np.sqrt((self._limits[1] / bend).min(axis=0))
            if self._rows.limits.torque:
                pieces = np.arange(first, first + part.count)
                ends = np.stack([part.breaks[:-1], part.breaks[1:]])
                a, b = np.abs(self._rows.torque_shares(ends, pieces))
                push = np.minimum(push, 1 / a.max(axis=(0, 1)))
                by_bend = np.minimum(by_bend, b.max(axis=(0, 1)) ** -0.5)
            by_twist = np.cbrt(_STEADY_JERK * (self._limits[2] / np.abs(6 * c3)).min(axis=0))
            self.top[own] = top = np.minimum(speed, np.minimum(by_bend, by_twist))
            self._push[own], jerks[own] = push, jerk
            # Long enough to go from full acceleration to full braking; shorter for a run that is
            # too slow or too short to need full acceleration.
            by_speed = np.sqrt(2 * np.minimum(top, self._ceiling[own]) / jerk)
            by_length = np.cbrt(2 * lengths[self._run[own]] / jerk)
            wishes = np.minimum(2 * push / jerk, np.minimum(by_speed, by_length))
            np.maximum.at(self._windows, self._run[own], wishes)
        if self._smoothed:
            self._push = np.minimum(2 * self._push, self._windows[self._run] * jerks / 2)
            self._share_push()
        else:
            self._push *= 4  # braking against the path's own bend can exceed a joint's share

    def _share_push(self) -> None:
        """The average carries a push round a corner, where a weaker joint may have to give it."""
        if self._push.max() > 4 * self._push.min():
            radii = self._within_window(np.minimum(self.top, self._ceiling), slice(None))
            self._push = np.minimum(
                self._push, 2 * widen(self._spline.breaks, self._push, radii, self._stops)
            )

    def _grid(self) -> Grid:
        """The spline's pieces, halved wherever a slow neighbour would slow all of a long one."""
        knots, piece, stops = self._spline.breaks, np.arange(self._spline.count), self._stops
        wanted = cap = np.minimum(self.top, self._ceiling)
        while self._smoothed or self._resonance:
            radii = (self._windows[self._run[piece]] + self._shaping) * wanted / 2
            cap = widen(knots, wanted, radii, stops)
            coarse = np.flatnonzero((cap < 0.8 * wanted) & (np.diff(knots) * wanted > cap * radii))
            if not len(coarse):
                break
            del radii, cap
            knots = np.insert(knots, coarse + 1, (knots[coarse] + knots[coarse + 1]) / 2)
            piece, wanted = (np.insert(part, coarse, part[coarse]) for part in (piece, wanted))
            stops = stops + np.searchsorted(coarse, stops)
        stop = np.zeros(len(knots), bool)
        stop[stops] = True
        cruising = cap > 0.99 * self._ceiling[piece]
        bounds = cap * cap, self._push, cruising
        return Grid(self._rows, knots, piece, stop, *bounds)

    def _tighten(self, excess: Excess, *, both: bool) -> None:
        """Slow down where the path's shape is the cause, and push less where the timing is."""
        piece, run = excess.piece, self._run[excess.piece]
        top = np.minimum(self.top[piece], self._ceiling[piece])
        slower = excess.by_shape | (both & (excess.speed > 0.7 * top))
        speed = np.clip(excess.speed / (1.02 * excess.slowing), 0.3 * top, top / 1.02)
        np.minimum.at(self.top, piece[slower], speed[slower])

        own = ~excess.by_shape | both
        radius = self._within_window(excess.speed, piece)
        low = np.maximum(self._spline.piece_at(excess.place - radius), self._stops[run])
        high = np.minimum(self._spline.piece_at(excess.place + radius) + 1, self._stops[run + 1])
        factor = np.maximum(1 / (1.02 * excess.share**1.5), 0.5)
        self._push *= np.minimum(lowest_over(len(self._push), low[own], high[own], factor[own]), 1)

    def _within_window(self, speed: Array, piece: Indices | slice) -> Array:
        """How far along the path the average reaches, to either side."""
        window = self._windows[self._run[piece]] + self._shaping
        reach: Array = (speed + self._push[piece] * window / 4) * window / 2
        return reach


def _slowed(timing: Piecewise, firsts: Indices, slowing: Array) -> Piecewise:
    if (slowing == 1).all():
        return timing
    factors = np.repeat(slowing, np.diff(firsts, append=timing.count))
    for power in (1, 2, 3):
        timing.coefficients[power] /= factors**power
    return Piecewise(
        np.append(0.0, np.cumsum(np.diff(timing.breaks) * factors)), timing.coefficients
    )
