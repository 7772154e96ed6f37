"""Times a path: close to the fastest within every joint's speed, acceleration and jerk limits.

Two passes give the fastest timing without jerk limits, a sliding average bounds its jerk, and a
check of the result tightens the bounds wherever a limit is still passed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.limits import Rates
from scarakit._motion.passes import BLOCK, Grid, fastest
from scarakit._motion.piecewise import Piecewise, subdivide
from scarakit._motion.smoothing import lowest_over, smooth, widen

_ACCEPTED = 1.002  # the share of a limit that passes the check
_ROUNDS = 6
_SLOW_WHOLE = 1.03  # a run that holds no set speed is slowed as a whole if this is enough
_STEADY_JERK = 0.8  # the share of the jerk limit that a path's own shape may take


@dataclass(frozen=True, eq=False)
class Timed:
    first: int  # the spline's pieces that this part covers
    last: int
    timing: Piecewise
    top: Array  # for each piece, the highest speed along the path that the joints allow


def time_path(spline: Piecewise, stop: Mask, ceiling: Array, rates: Rates) -> Iterator[Timed]:
    """`ceiling` bounds each piece's speed along the path. A long path is timed in parts."""
    stops = np.flatnonzero(stop)
    cuts = stops[np.append(np.diff(stops[:-1] // BLOCK, prepend=-1) > 0, True)].tolist()
    for first, last in zip(cuts, cuts[1:], strict=False):
        timer = _Timer(spline.part(first, last), stop[first : last + 1], ceiling[first:last], rates)
        with np.errstate(divide="ignore", over="ignore"):
            timing = timer.run()
        yield Timed(first, last, timing, timer.top)


class _Timer:
    def __init__(self, spline: Piecewise, stop: Mask, ceiling: Array, rates: Rates):
        self._spline, self._stop, self._ceiling = spline, stop, ceiling
        self._stops = np.flatnonzero(stop)
        self._run = np.cumsum(stop[:-1]) - 1
        slopes = spline.coefficients[1]
        self._joints = np.flatnonzero(np.maximum(slopes.max(axis=1), -slopes.min(axis=1)) > 1e-9)
        self._limits = np.array([rates.speed, rates.acceleration, rates.jerk])[
            :, self._joints, None
        ]
        self._smoothed = bool(np.isfinite(self._limits[2]).any())
        self.top = np.empty(spline.count)
        self._push = np.empty(spline.count)
        self._windows = np.zeros(len(self._stops) - 1)

    def run(self) -> Piecewise:
        self._set_bounds()
        holding = np.maximum.reduceat(self.top / self._ceiling, self._stops[:-1]) >= 1
        enough = np.where(holding, 1.0, _SLOW_WHOLE)
        for round_ in range(_ROUNDS):
            timing, stop = fastest(self._grid())
            firsts = np.flatnonzero(stop[:-1])
            if self._smoothed:
                timing, firsts = smooth(timing, stop, self._windows)
            excesses = [found for found in self._check(timing) if len(found.piece)]
            slowing = np.ones(len(firsts))
            for excess in excesses:
                np.maximum.at(slowing, self._run[excess.piece], excess.slowing)
            if (slowing <= enough).all() or round_ == _ROUNDS - 1:
                break
            del timing
            self._tighten(excesses, slowing > enough, both=round_ >= 2)
        return _slowed(timing, firsts, slowing)

    def _set_bounds(self) -> None:
        """Each piece's top speed and acceleration along the path, and each run's window."""
        jerk = np.empty(self._spline.count)
        for first in range(0, self._spline.count, BLOCK):
            own = slice(first, first + BLOCK)
            part = self._spline.part(first, first + BLOCK)
            c1, c2, c3 = part.coefficients[1:, self._joints]
            width = np.diff(part.breaks)
            middle = c1 + width * (c2 + 0.75 * width * c3)
            end = c1 + width * (2 * c2 + 3 * width * c3)
            slope = np.maximum(np.maximum(np.abs(c1), np.abs(middle)), np.abs(end))
            bend = 2 * np.maximum(np.abs(c2), np.abs(c2 + 3 * width * c3))
            speed, self._push[own], jerk[own] = (self._limits / slope).min(axis=1)
            by_bend = np.sqrt((self._limits[1] / bend).min(axis=0))
            by_twist = np.cbrt(_STEADY_JERK * (self._limits[2] / np.abs(6 * c3)).min(axis=0))
            self.top[own] = np.minimum(speed, np.minimum(by_bend, by_twist))
        if self._smoothed:
            # Long enough to go from full acceleration to full braking; shorter for a run that is
            # too slow or too short to need full acceleration.
            lengths = np.diff(self._spline.breaks[self._stops])[self._run]
            by_speed = np.sqrt(2 * np.minimum(self.top, self._ceiling) / jerk)
            wishes = np.minimum(
                np.minimum(2 * self._push / jerk, by_speed), np.cbrt(2 * lengths / jerk)
            )
            self._windows = np.maximum(np.maximum.reduceat(wishes, self._stops[:-1]), 1e-3)
            self._push = np.minimum(2 * self._push, self._windows[self._run] * jerk / 2)
        else:
            self._push *= 4  # braking against the path's own bend can exceed a joint's share

    def _grid(self) -> Grid:
        """The spline's pieces, halved wherever a slow neighbour would slow all of a long one."""
        knots, piece, stop = self._spline.breaks, np.arange(self._spline.count), self._stop
        wanted = cap = np.minimum(self.top, self._ceiling)
        while self._smoothed:
            stops, run = np.flatnonzero(stop), self._run[piece]
            half_window = self._windows[run] / 2
            cap = widen(knots, wanted, wanted * half_window, stops[run], stops[run + 1])
            coarse = (cap < 0.8 * wanted) & (np.diff(knots) > cap * half_window)
            if not coarse.any():
                break
            counts = np.clip(np.diff(knots) / (4 * cap * half_window), 2, 4).astype(np.intp)
            knots, owners = subdivide(knots, np.where(coarse, counts, 1))
            piece, wanted = piece[owners], wanted[owners]
            stop = np.append(stop[owners] & (np.diff(owners, prepend=-1) > 0), True)
        cruising = cap > 0.99 * self._ceiling[piece]
        bounds = cap * cap, self._push[piece], cruising
        return Grid(self._spline, self._joints, self._limits[1], knots, piece, stop, *bounds)

    def _check(self, timing: Piecewise) -> Iterator[_Excess]:
        """Look at the ends and the middle of every span in which both splines are one polynomial."""
        spline = self._spline
        for first in range(0, timing.count, BLOCK):
            part = timing.part(first, first + BLOCK)
            crossed = np.searchsorted(spline.breaks, part(part.breaks[[0, -1]])[0])
            crossings = part.place_of(spline.breaks[crossed[0] : crossed[1]], halvings=10)
            times = np.sort(np.concatenate([part.breaks, crossings]), kind="stable")
            spans = np.flatnonzero(np.diff(times) > 1e-7)
            middles = (times[spans] + times[spans + 1]) / 2
            points = np.stack([times[spans], middles, times[spans + 1]])
            place, v, a, j = part(points, 4, part.piece_at(middles))
            piece = spline.piece_at(place[1])
            c1, c2, c3 = spline.coefficients[1:, :, piece][:, self._joints, None]
            offset = (
                np.clip(place, spline.breaks[piece], spline.breaks[piece + 1])
                - spline.breaks[piece]
            )
            bend = 2 * c2 + 6 * c3 * offset
            slope = c1 + (c2 + bend / 2) * offset
            steady = bend * (v * v), 6 * c3 * (v * v * v)
            rates = slope * v, steady[0] + slope * a, steady[1] + bend * (3 * v * a) + slope * j
            shares = np.array(
                [
                    (np.abs(r).max(axis=1) / top).max(axis=0)
                    for r, top in zip(rates, self._limits, strict=True)
                ]
            )
            shares[0] = np.maximum(shares[0], v.max(axis=0) / self._ceiling[piece])
            over = np.flatnonzero(shares.max(axis=0) > _ACCEPTED)
            shares = shares[:, over]
            own = [
                (np.abs(r[..., over]).max(axis=1) / top).max(axis=0)
                for r, top in zip(steady, self._limits[1:], strict=True)
            ]
            by_shape = (shares > _ACCEPTED) & (np.array([shares[0], *own]) > 0.5 * shares)
            yield _Excess(
                piece[over], place[1, over], v[:, over].max(axis=0), shares, by_shape.any(axis=0)
            )

    def _tighten(self, excesses: list[_Excess], runs: Mask, *, both: bool) -> None:
        """Slow down where the path's shape is the cause, and push less where the timing is."""
        for excess in excesses:
            run = self._run[excess.piece]
            slower = (excess.by_shape | both) & runs[run]
            speed = np.minimum(excess.speed, self.top[excess.piece]) / (1.02 * excess.slowing)
            floor = 0.5 * np.minimum(self.top, self._ceiling)[excess.piece] if both else 0.0
            np.minimum.at(self.top, excess.piece[slower], np.maximum(speed, floor)[slower])
        place, piece, speed, share, by_shape = (
            np.concatenate(parts)
            for parts in zip(
                *((e.place, e.piece, e.speed, e.shares.max(axis=0), e.by_shape) for e in excesses),
                strict=True,
            )
        )
        run = self._run[piece]
        own = (~by_shape | both) & runs[run]
        window = self._windows[run]
        radius = (speed + self._push[piece] * window / 4) * window / 2
        low = np.maximum(self._spline.piece_at(place - radius), self._stops[run])
        high = np.minimum(self._spline.piece_at(place + radius) + 1, self._stops[run + 1])
        factor = 1 / (1.02 * share**1.5)
        self._push *= np.minimum(lowest_over(len(self._push), low[own], high[own], factor[own]), 1)


@dataclass(frozen=True, eq=False)
class _Excess:
    """Places where a limit is passed."""

    piece: Indices
    place: Array
    speed: Array
    shares: Array  # (3, n): of the speed, acceleration and jerk limits
    by_shape: Mask  # whether a steady speed there would cause most of it

    @property
    def slowing(self) -> Array:
        """The factor on the time that brings each within its limits."""
        factors: Array = (self.shares ** (1 / np.arange(1, 4))[:, None]).max(axis=0)
        return factors


def _slowed(timing: Piecewise, firsts: Indices, slowing: Array) -> Piecewise:
    if (slowing == 1).all():
        return timing
    factors = np.repeat(slowing, np.diff(firsts, append=timing.count))
    for power in (1, 2, 3):
        timing.coefficients[power] /= factors**power
    return Piecewise(
        np.append(0.0, np.cumsum(np.diff(timing.breaks) * factors)), timing.coefficients
    )
