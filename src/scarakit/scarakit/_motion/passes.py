"""The fastest timing within speed and acceleration limits: a forward and a backward pass.

This is the classic time-optimal timing of a path (Bobrow, Dubowsky and Gibson, 1985; Shin and
McKay, 1985), on a grid. `timing` defines the terms.

The unknown is x, the square of the speed along the path, at each knot of the grid. Between two
knots that are h apart, the acceleration along the path is constant, u = (x1 - x0) / 2h, and a
joint's is q' u + q'' x. That is linear in x0 and x1, which is why x is used and not the speed.

1. Start with x as high as the speed limits allow (its *cap*), and 0 at the stops.
2. Forwards, lower each x to what full acceleration from the knot before can reach.
3. Backwards, lower each x to that from which full braking can reach the knot after.
4. Turn x(s) into s(t): an interval takes the time 2h / (sqrt(x0) + sqrt(x1)).

The result's acceleration jumps at the knots, so its jerk is unbounded until `smoothing` has
averaged it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows

BLOCK = 4096  # intervals at a time, which bounds the memory of a long path
_TINY = 1e-300  # keeps a coefficient above 0
_LEAST_DIVISOR = 1e-200  # keeps a quotient finite where a row does not move
# Shares of an interval's x, at which the tightest row is chosen; three rows keep the loop quick.
_TRIAL_SHARES = np.array([0.0, 0.4, 1.0])
# An interval may get a peak if full acceleration across it adds this share of its x,
_LEAST_GAIN = 0.4
_MOST_GAIN_USED = 0.6  # and if its ends differ by less than this share of that gain.
_AT_CAP = 0.996  # the share of the cap from which x counts as on it; 0.2% in speed
_LEAST_ACCELERATION = 1e-12  # m/s^2; keeps a ramp's length finite
_SHORTEST_RAMP = 1e-6  # of an interval; a knot that is nearer to another is left out
_REAL_RISE = 1.01  # the factor on x from which a ramp is kept, however short it is
# The share of an interval's time that a peak must save, if it reaches the set speed,
_SAVING_TO_CRUISE = 0.001
_SAVING = 0.1  # and if it does not.


@dataclass(frozen=True, eq=False)
class Grid:
    """Intervals along a spline, with their bounds."""

    rows: PathRows
    knots: Array
    piece: Indices  # the spline's, for each interval
    stop: Mask  # at each knot
    cap: Array  # on x; never more than a steady speed allows, so u = 0 is always possible
    max_acceleration: Array  # a bound on |u|, for each piece of the spline
    cruising: Mask  # where the cap is the speed that was asked for

    def derivatives(self, intervals: slice | Indices) -> tuple[Array, Array]:
        """q' and q'' at both ends of these intervals, (2, rows, n), in units of the limits.

        A row's acceleration is q' s'' + q'' s'^2, for the speed s' along the path. A torque has the
        same form, a s'' + b s'^2, and so is a row too, with a for q' and b for q''.
        """
        piece, rows = self.piece[intervals], self.rows
        c1, c2, c3 = rows.spline.coefficients[1:, :, piece][:, rows.moving] / rows.bounds[1]
        ends = np.stack([self.knots[:-1][intervals], self.knots[1:][intervals]])
        offsets = (ends - rows.spline.breaks[piece])[:, None]
        half_bend = c2 + 3 * c3 * offsets
        slopes, bends = c1 + (c2 + half_bend) * offsets, 2 * half_bend
        if rows.limits.torque:
            a, b = (each.swapaxes(0, 1) for each in rows.torque_shares(ends, piece))
            return np.concatenate([slopes, a], axis=1), np.concatenate([bends, b], axis=1)
        return slopes, bends


def fastest(grid: Grid) -> tuple[Piecewise, Mask]:
    """The fastest distance against time on this grid, and which of its breaks are stops."""
    # A knot takes the lower cap of its two intervals.
    x = np.where(grid.stop, 0.0, np.minimum(np.append(grid.cap, 0), np.append(0, grid.cap)))
    blocks = [slice(first, first + BLOCK) for first in range(0, len(grid.cap), BLOCK)]
    for block in blocks:
        on_start, on_end = _constraints(grid, block)
        _sweep(x[block.start : block.stop + 1], on_start, on_end)
    for block in reversed(blocks):
        if block is not blocks[-1]:
            on_start, on_end = _constraints(grid, block)
        _sweep(x[block.start : block.stop + 1][::-1], on_end[:, ::-1], on_start[:, ::-1])
    return _in_time(grid, x)


def _constraints(grid: Grid, intervals: slice) -> tuple[Array, Array]:
    """The acceleration limits as rows (p, q) that mean |p x0 - q x1| <= 1, each (rows, intervals).

    In units of its limit, a joint's acceleration is q' (x1 - x0) / 2h + q'' x. That gives one row
    at the interval's start, where x is x0, and one at its end. The last row bounds u itself.
    """
    slopes, bends = grid.derivatives(intervals)
    double = 2 * np.diff(grid.knots[intervals.start : intervals.stop + 1])
    slopes /= double
    acceleration = 1 / (double * grid.max_acceleration[grid.piece[intervals]])[None]
    p = np.concatenate([slopes[0] - bends[0], slopes[1], acceleration])
    q = np.concatenate([slopes[0], slopes[1] + bends[1], acceleration])
    # Where p and q differ in sign, the caps already keep the row.
    binding = p * q > 0
    return np.abs(p) * binding, np.maximum(np.abs(q) * binding, _TINY)


def _sweep(x: Array, on_start: Array, on_end: Array) -> None:
    """One pass: lower each x, in place, to what the one before allows.

    A row (p, q) allows x1 <= 1 / q + (p / q) x0, an offset plus a gain times x0. The backward pass
    is the same on reversed arrays. Only stretches that speed up cost a loop.
    """
    on_end = np.maximum(on_end, _LEAST_DIVISOR)
    offsets, gains = 1 / on_end, on_start / on_end
    starts = np.flatnonzero((offsets + gains * x[:-1]).min(axis=0) < x[1:]).tolist()
    if not starts:
        return
    # The rows that bind at rest, at the cap and between; the check of the result covers the others.
    ceiling = np.maximum(x[:-1], x[1:])
    rows = (offsets + gains * (ceiling * _TRIAL_SHARES[:, None, None])).argmin(axis=1)
    columns = np.arange(len(ceiling))
    a0, a1, a2 = offsets[rows, columns].tolist()
    b0, b1, b2 = gains[rows, columns].tolist()
    values = x.tolist()
    k, count = -1, len(ceiling)
    for start in starts:
        if start < k:
            continue
        k, value = start, values[start]
        while k < count:
            value = min(a0[k] + b0[k] * value, a1[k] + b1[k] * value, a2[k] + b2[k] * value)
            k += 1
            if value >= values[k]:
                break
            values[k] = value
    x[:] = values


def _in_time(grid: Grid, x: Array) -> tuple[Piecewise, Mask]:
    """Turn x at the knots into s(t), with one parabola for each interval, and mark its stops."""
    places, stop = grid.knots, grid.stop
    widths = np.diff(places)
    # Only an interval that is below its cap, and long enough to gain speed in, can save time.
    gain = 2 * widths * grid.max_acceleration[grid.piece]
    roomy = (gain > _LEAST_GAIN * np.maximum(x[:-1], x[1:])) & (
        np.abs(np.diff(x)) < _MOST_GAIN_USED * gain
    )
    slack = np.flatnonzero(
        (np.minimum(x[:-1], x[1:]) < _AT_CAP * grid.cap) & (roomy | grid.cruising)
    )
    found = [_peaks(grid, x, widths, slack[i : i + BLOCK]) for i in range(0, len(slack), BLOCK)]
    if found:
        after, extra_places, extra_x = (np.concatenate(part) for part in zip(*found, strict=True))
        places, x = np.insert(places, after, extra_places), np.insert(x, after, extra_x)
        stop = np.insert(stop, after, False)
    # A stretch at a steady speed needs no inner knots.
    changing = np.ones(len(x), bool)
    changing[1:-1] = (x[1:-1] != x[:-2]) | (x[1:-1] != x[2:])
    places, x, stop = places[changing], x[changing], stop[changing]
    widths = np.diff(places)
    speeds = np.sqrt(x)
    durations = 2 * widths / (speeds[:-1] + speeds[1:])
    coefficients = np.zeros((4, len(widths)))
    coefficients[:3] = places[:-1], speeds[:-1], np.diff(speeds) / (2 * durations)
    return Piecewise(np.append(0.0, np.cumsum(durations)), coefficients), stop


def _peaks(grid: Grid, x: Array, widths: Array, intervals: Indices) -> tuple[Indices, Array, Array]:
    """Knots that let an interval speed up, cruise and slow down, so a coarse grid loses no time.

    Returns the knots that they go before, their places and their x.

    With the accelerations `up` and `down`, the rising line x0 + 2 up d and the falling one x1 + 2
    down (h - d) meet at x = (2 h up down + down x0 + up x1) / (up + down), unless the cap cuts that
    off.
    """
    x0, x1, width, cap = x[intervals], x[intervals + 1], widths[intervals], grid.cap[intervals]
    slopes, bends = grid.derivatives(intervals)
    sizes = np.maximum(np.abs(slopes), _LEAST_DIVISOR)
    # Where this is positive, the bend uses up some of the limit while the arm speeds up.
    hindrance = np.sign(slopes) * bends
    acceleration = np.minimum(
        grid.max_acceleration[grid.piece[intervals]], 1 / sizes.max(axis=(0, 1))
    )
    highest = np.minimum(cap, np.maximum(x0, x1) + 2 * width * acceleration)
    up, down = (
        np.clip(
            ((1 - np.maximum(sign * hindrance, 0) * highest) / sizes).min(axis=(0, 1)),
            _LEAST_ACCELERATION,
            acceleration,
        )
        for sign in (1, -1)
    )
    peak = np.minimum(highest, (2 * width * up * down + down * x0 + up * x1) / (up + down))
    rising, falling = (peak - x0) / (2 * up), (peak - x1) / (2 * down)
    # At a crawl the ramps would be too short to tell from the knots, so they are made gentler.
    least = _SHORTEST_RAMP * width
    rising, falling = (
        np.where(peak > _REAL_RISE * end, np.maximum(ramp, 2 * least), ramp)
        for ramp, end in ((rising, x0), (falling, x1))
    )
    v0, v1, top = np.sqrt(x0), np.sqrt(x1), np.sqrt(peak)
    time = 2 * rising / (v0 + top) + (width - rising - falling) / top + 2 * falling / (v1 + top)
    saving = 1 - time * (v0 + v1) / (2 * width)
    # A small saving is not worth a jolt, except to reach the speed that was asked for.
    worth = saving > np.where(grid.cruising[intervals] & (peak == cap), _SAVING_TO_CRUISE, _SAVING)
    worth &= (rising >= 0) & (falling >= 0)
    used = (
        np.column_stack([rising > least, (falling > least) & (width - rising - falling > least)])
        & worth[:, None]
    )
    places = np.column_stack([grid.knots[intervals] + rising, grid.knots[intervals + 1] - falling])
    used &= (places > grid.knots[intervals, None]) & (places < grid.knots[intervals + 1, None])
    rows = np.nonzero(used)[0]
    return intervals[rows] + 1, places[used], peak[rows]
