"""Times many runs at once, at a cost that is small and linear in their length.

`timing` defines the terms. The method is:

1. For each piece, find the top speed and a bound on the acceleration along the path. For each
   run, choose a window of time, T.
2. Find the fastest timing without jerk limits, by two passes (`passes`).
3. Average s(t) over the sliding window (`smoothing`). An acceleration within +-a then changes by
   at most 2a in the time T, so T = 2a / j keeps the jerk along the path within j.
4. If the arm has a resonance, shape the timing (`shaping`).
5. Check the result (`audit`), since the average ignores the path's bends. Where a limit is still
   passed, tighten the bounds there and go back to 2.
6. Slow each run as a whole by whatever excess is left.

A run that holds a set speed is slowed as a whole only when the rounds are used up, as it would then
miss that speed everywhere.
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

_ROUNDS = 6  # at most; more would leave less to slow as a whole, and take longer to plan
# A run that holds no set speed is slowed as a whole, if that takes no more than this factor.
# Another round would win some of it back on a long run, and next to nothing on a short one.
_SLOW_LONG, _SLOW_SHORT = 1.02, 1.07
_SHORT = 400  # pieces, up to which a run counts as short
# The share of the jerk limit that a path's shape may take at a steady speed; the rest is for
# changes of speed.
_STEADY_JERK = 0.8
_SHORTEST_WINDOW = 1e-3  # s; the average divides by its window
_LOWER_BOTH_FROM = 2  # the round from which an excess lowers both speed and acceleration
# The factor by which the acceleration along the path may pass what the joints allow on a straight.
# The passes hold each joint's limit themselves, so this bound can be loose.
_HEADROOM = 2
_HEADROOM_WITHOUT_JERK = 4  # the same, where there is no jerk limit
_UNEVEN = 4  # the ratio of the pieces' accelerations above which the low ones are spread
_ABOVE_NEIGHBOUR = 2  # the factor by which a piece's acceleration may then pass a nearby one's
_SPLIT_BELOW = 0.8  # the share of its speed below which a neighbour's cap has an interval halved
_CRUISING = 0.99  # the share of the set speed that counts as holding it
_NEAR_TOP = 0.7  # the share of the top speed above which a lower top can help an excess
_MARGIN = 1.02  # the factor by which a round tightens more than it must, so that few are needed
_LEAST_SPEED_KEPT = 0.3  # the share of a top speed that one round leaves, at least
_LEAST_ACCELERATION_KEPT = 0.5  # the same, of an acceleration
# The acceleration falls by this power of the excess. It is above 1, as the path's shape causes a
# part of the excess, and that part does not fall with it.
_EXCESS_POWER = 1.5


class Averager:
    """The timing of a path's runs by passes and a sliding average; call `run` for the result.

    After that, `top` is, for each piece, the highest speed along the path that the constraints
    allow. With a resonance, `unshaped` is the timing before its input shaping.
    """

    def __init__(self, rows: PathRows, stop: Mask, ceiling: Array):
        spline, self._resonance = rows.spline, rows.limits.resonance
        self._rows, self._spline, self._stop, self._ceiling = rows, spline, stop, ceiling
        self._shaping = impulses(self._resonance)[0][-1] if self._resonance else 0.0  # s
        self._stops = np.flatnonzero(stop)
        self._run = np.cumsum(stop[:-1], dtype=np.int32) - 1
        self._joints, self._limits = rows.moving, rows.bounds
        self._smoothed = bool(np.isfinite(self._limits[2]).any())
        self.top = np.empty(spline.count)
        self._max_acceleration = np.empty(spline.count)
        self._windows = np.full(len(self._stops) - 1, _SHORTEST_WINDOW)

    def run(self) -> Piecewise:
        """Time all the runs, and return the distance against the time."""
        self._set_bounds()
        # A run holds its set speed if the joints allow that on any of its pieces.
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
                excess.only((slowing > enough)[self._run[excess.piece]]),
                both=round_ >= _LOWER_BOTH_FROM,
            )
        return _slowed(timing, firsts, slowing)

    def _set_bounds(self) -> None:
        """Find each piece's top speed and acceleration along the path, and each run's window.

        At a steady speed v, a joint has the speed q' v, the acceleration q'' v^2 and the jerk q'''
        v^3. Each limit so gives a highest v, and the top speed is the least of those. The
        acceleration and the jerk along the path are bounded by the joint's limit over |q'|.
        """
        jerks, lengths = np.empty(self._spline.count), np.diff(self._spline.breaks[self._stops])
        for first in range(0, self._spline.count, BLOCK):
            block = slice(first, first + BLOCK)
            part = self._spline.part(first, first + BLOCK)
            c1, c2, c3 = part.coefficients[1:, self._joints]
            width = np.diff(part.breaks)
            middle = c1 + width * (c2 + 0.75 * width * c3)
            end = c1 + width * (2 * c2 + 3 * width * c3)
            slope = np.maximum(np.maximum(np.abs(c1), np.abs(middle)), np.abs(end))
            bend = 2 * np.maximum(np.abs(c2), np.abs(c2 + 3 * width * c3))
            speed, acceleration, jerk = (self._limits / slope).min(axis=1)
            by_bend = np.sqrt((self._limits[1] / bend).min(axis=0))
            if self._rows.limits.torque:
                pieces = np.arange(first, first + part.count)
                ends = np.stack([part.breaks[:-1], part.breaks[1:]])
                a, b = np.abs(self._rows.torque_shares(ends, pieces))
                acceleration = np.minimum(acceleration, 1 / a.max(axis=(0, 1)))
                by_bend = np.minimum(by_bend, b.max(axis=(0, 1)) ** -0.5)
            by_twist = np.cbrt(_STEADY_JERK * (self._limits[2] / np.abs(6 * c3)).min(axis=0))
            self.top[block] = top = np.minimum(speed, np.minimum(by_bend, by_twist))
            self._max_acceleration[block], jerks[block] = acceleration, jerk
            # Long enough to go from full acceleration to full braking; shorter for a run that is
            # too slow or too short to need full acceleration.
            by_speed = np.sqrt(2 * np.minimum(top, self._ceiling[block]) / jerk)
            by_length = np.cbrt(2 * lengths[self._run[block]] / jerk)
            wishes = np.minimum(2 * acceleration / jerk, np.minimum(by_speed, by_length))
            np.maximum.at(self._windows, self._run[block], wishes)
        if self._smoothed:
            self._max_acceleration = np.minimum(
                _HEADROOM * self._max_acceleration, self._windows[self._run] * jerks / 2
            )
            self._spread_acceleration()
        else:
            # Braking against the path's bend can exceed a joint's share.
            self._max_acceleration *= _HEADROOM_WITHOUT_JERK

    def _spread_acceleration(self) -> None:
        """Lower the acceleration's bound near pieces where it is much lower.

        The average carries an acceleration round a corner, where a weaker joint may have to give
        it.
        """
        if self._max_acceleration.max() > _UNEVEN * self._max_acceleration.min():
            radii = self._within_window(np.minimum(self.top, self._ceiling), slice(None))
            self._max_acceleration = np.minimum(
                self._max_acceleration,
                _ABOVE_NEIGHBOUR
                * widen(self._spline.breaks, self._max_acceleration, radii, self._stops),
            )

    def _grid(self) -> Grid:
        """The grid for the passes, on which each slow place is widened by the average's reach.

        Its intervals are the spline's pieces, halved wherever a slow neighbour would slow all of a
        long one.
        """
        knots, piece, stops = self._spline.breaks, np.arange(self._spline.count), self._stops
        wanted = cap = np.minimum(self.top, self._ceiling)
        while self._smoothed or self._resonance:
            radii = (self._windows[self._run[piece]] + self._shaping) * wanted / 2
            cap = widen(knots, wanted, radii, stops)
            coarse = np.flatnonzero(
                (cap < _SPLIT_BELOW * wanted) & (np.diff(knots) * wanted > cap * radii)
            )
            if not len(coarse):
                break
            del radii, cap
            knots = np.insert(knots, coarse + 1, (knots[coarse] + knots[coarse + 1]) / 2)
            piece, wanted = (np.insert(part, coarse, part[coarse]) for part in (piece, wanted))
            stops = stops + np.searchsorted(coarse, stops)
        stop = np.zeros(len(knots), bool)
        stop[stops] = True
        cruising = cap > _CRUISING * self._ceiling[piece]
        bounds = cap * cap, self._max_acceleration, cruising
        return Grid(self._rows, knots, piece, stop, *bounds)

    def _tighten(self, excess: Excess, *, both: bool) -> None:
        """Slow down where the path's shape causes an excess, and accelerate less elsewhere.

        The acceleration is lowered as far around the place as the average reaches. With `both`, it
        is lowered at every excess, and so is the speed wherever that is near its top.
        """
        piece, run = excess.piece, self._run[excess.piece]
        top = np.minimum(self.top[piece], self._ceiling[piece])
        slower = excess.by_shape | (both & (excess.speed > _NEAR_TOP * top))
        speed = np.clip(
            excess.speed / (_MARGIN * excess.slowing), _LEAST_SPEED_KEPT * top, top / _MARGIN
        )
        np.minimum.at(self.top, piece[slower], speed[slower])

        gentler = ~excess.by_shape | both
        radius = self._within_window(excess.speed, piece)
        low = np.maximum(self._spline.piece_at(excess.place - radius), self._stops[run])
        high = np.minimum(self._spline.piece_at(excess.place + radius) + 1, self._stops[run + 1])
        factor = np.maximum(1 / (_MARGIN * excess.share**_EXCESS_POWER), _LEAST_ACCELERATION_KEPT)
        self._max_acceleration *= np.minimum(
            lowest_over(len(self._max_acceleration), low[gentler], high[gentler], factor[gentler]),
            1,
        )

    def _within_window(self, speed: Array, piece: Indices | slice) -> Array:
        """How far along the path the average reaches, to either side.

        That is the distance v t + a t^2 / 2 in half a window, t = T / 2.
        """
        window = self._windows[self._run[piece]] + self._shaping
        reach: Array = (speed + self._max_acceleration[piece] * window / 4) * window / 2
        return reach


def _slowed(timing: Piecewise, firsts: Indices, slowing: Array) -> Piecewise:
    """Stretch each run's time by its factor in `slowing`. This overwrites `timing`."""
    if (slowing == 1).all():
        return timing
    factors = np.repeat(slowing, np.diff(firsts, append=timing.count))
    for power in (1, 2, 3):
        timing.coefficients[power] /= factors**power
    return Piecewise(
        np.append(0.0, np.cumsum(np.diff(timing.breaks) * factors)), timing.coefficients
    )
