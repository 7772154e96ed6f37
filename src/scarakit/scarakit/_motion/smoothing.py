"""Bounds the jerk by averaging the distance along the path over a sliding window of time.

With s(t) from `passes` and a window T, the new timing is

    S(t) = (1 / T) * integral of s from t - T to t

so its derivatives are differences across the window:

    speed           (s(t) - s(t - T)) / T
    acceleration    (v(t) - v(t - T)) / T
    jerk            (a(t) - a(t - T)) / T

A jump of the acceleration thus becomes a ramp that lasts T, and a trapezoid of speed becomes an
S-curve. An average never exceeds what it averages, so the speed and the acceleration along the path
grow no larger. Each run takes T longer. As s is made of parabolas, S is made of cubics.

Only the timing is averaged, so the tool stays on the path. A slow place must be slow for a whole
window before the averaging, or the average would pass it too fast: `widen` sees to that.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.piecewise import Piecewise

_BLOCK = 16384  # pieces at a time, which bounds the memory of a long path
_SAME_TIME = 1e-9  # s; breaks that are nearer differ only by rounding, and are merged
_BEFORE_MERGED = 2e-9  # s before a run's start, from which its merged break is looked for


def smooth(timing: Piecewise, stop: Mask, windows: Array) -> tuple[Piecewise, Indices]:
    """Average each run between two stops over its window, in s.

    `stop` has an entry for each break of `timing`, and `windows` one for each run. Returns the new
    timing, and the index of each run's first piece in it.
    """
    timing = Piecewise(timing.breaks, timing.coefficients[:3])  # it has no cubic terms
    stops = np.flatnonzero(stop)
    runs = np.cumsum(stop[:-1]) - 1
    begins, ends = timing.breaks[stops[:-1]], timing.breaks[stops[1:]]
    delays = np.append(0.0, np.cumsum(windows))  # each run takes one window longer
    # The average changes its polynomial when a break enters the window, and when it leaves.
    entering, leaving = timing.breaks[:-1] + delays[runs], timing.breaks[1:] + delays[runs + 1]
    breaks = np.concatenate([entering, leaving, ends + delays[:-1], begins + delays[1:]])
    del entering, leaving, runs
    breaks.sort(kind="stable")
    breaks = breaks[np.append(True, np.diff(breaks) > _SAME_TIME)]
    firsts = np.searchsorted(breaks, begins + delays[:-1] - _BEFORE_MERGED)

    coefficients = np.empty((4, len(breaks) - 1))
    for first in range(0, len(breaks) - 1, _BLOCK):
        block_breaks = breaks[first : first + _BLOCK + 1]
        half = np.diff(block_breaks) / 2
        run = np.searchsorted(firsts, np.arange(first, first + len(half)), side="right") - 1
        window, middle = windows[run], block_breaks[:-1] + half - delays[run]
        both = np.stack([middle, middle - window])
        inside = np.minimum(np.maximum(both, begins[run]), ends[run])
        place, speed, acceleration = timing(inside, 3)
        # Before its start and after its end, a run stands still.
        moving = inside == both
        speed, acceleration = speed * moving, acceleration * moving
        # The average's derivatives are differences across the window, here at the piece's middle.
        v, a, j = ((part[0] - part[1]) / window for part in (place, speed, acceleration))
        coefficients[1:, first : first + _BLOCK] = (
            v - half * (a - half * j / 2),
            (a - half * j) / 2,
            j / 6,
        )

    # The distance is the sum of the pieces, scaled so that each run ends exactly at its stop.
    widths = np.diff(breaks)
    steps = ((coefficients[3] * widths + coefficients[2]) * widths + coefficients[1]) * widths
    marks = np.append(timing.coefficients[0], timing(timing.breaks[-1:])[0])[stops]
    scale = np.repeat(
        np.diff(marks) / np.add.reduceat(steps, firsts), np.diff(firsts, append=len(steps))
    )
    coefficients[1:] *= scale
    coefficients[0] = marks[0] + np.append(0.0, np.cumsum(steps * scale)[:-1])
    return Piecewise(breaks, coefficients), firsts


def widen(knots: Array, values: Array, radii: Array, stops: Indices) -> Array:
    """Spread each interval's value over its radius to both sides, keeping the lowest everywhere.

    Nothing spreads across the knots that `stops` lists.
    """
    lowest = values.copy()
    for first in range(0, len(values), _BLOCK):
        block = np.arange(first, min(first + _BLOCK, len(values)))
        run = np.searchsorted(stops, block, side="right")
        low = np.maximum(
            np.searchsorted(knots, knots[block] - radii[block], side="right") - 1, stops[run - 1]
        )
        high = np.minimum(np.searchsorted(knots, knots[block + 1] + radii[block]), stops[run])
        start = low.min()
        touched = lowest[start : high.max()]
        np.minimum(
            touched,
            lowest_over(len(touched), low - start, high - start, values[block]),
            out=touched,
        )
    return lowest


def lowest_over(count: int, low: Indices, high: Indices, values: Array) -> Array:
    """For each index below `count`, the lowest of the values whose range [low, high) holds it.

    Each range is two overlapping blocks of a power of two, and blocks hand down to their halves.

    That is a sparse table in reverse: it costs one array operation for each power of two, however
    many ranges there are.
    """
    lowest = np.full(count, np.inf)
    levels = np.frexp(np.maximum(high - low, 1))[1] - 1
    for level in range(int(levels.max(initial=0)), -1, -1):
        size = 1 << level
        lowest[size:] = np.minimum(lowest[size:], lowest[:-size])
        ranges = np.flatnonzero(levels == level)
        np.minimum.at(lowest, low[ranges], values[ranges])
        np.minimum.at(lowest, np.maximum(high[ranges] - size, low[ranges]), values[ranges])
    return lowest
