"""The fastest timing within speed and acceleration limits: a forward and a backward pass.

The unknown is x, the square of the speed along the path, at each knot of a grid. Between two knots
the acceleration along the path is u = (x1 - x0) / 2h, and a joint's is q' u + q'' x.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows

BLOCK = 4096  # intervals at a time, which bounds the memory of a long path


@dataclass(frozen=True, eq=False)
class Grid:
    """Intervals along a spline, with their bounds."""

    rows: PathRows
    knots: Array
    piece: Indices  # the spline's, for each interval
    stop: Mask  # at each knot
    cap: Array  # on x; never more than a steady speed allows, so u = 0 is always possible
    push: Array  # a bound on |u|, for each piece of the spline
    cruising: Mask  # where the cap is the speed that was asked for

    def derivatives(self, own: slice | Indices) -> tuple[Array, Array]:
        """q' and q'' at both ends of these intervals, (2, rows, n), in units of the limits.

        A torque is such a row too, with its a and b in their places.
        """
        piece, rows = self.piece[own], self.rows
        c1, c2, c3 = rows.spline.coefficients[1:, :, piece][:, rows.moving] / rows.bounds[1]
        ends = np.stack([self.knots[:-1][own], self.knots[1:][own]])
        offsets = (ends - rows.spline.breaks[piece])[:, None]
        half_bend = c2 + 3 * c3 * offsets
        slopes, bends = c1 + (c2 + half_bend) * offsets, 2 * half_bend
        if rows.limits.torque:
            a, b = (each.swapaxes(0, 1) for each in rows.torque_shares(ends, piece))
            return np.concatenate([slopes, a], axis=1), np.concatenate([bends, b], axis=1)
        return slopes, bends


def fastest(grid: Grid) -> tuple[Piecewise, Mask]:
    """The distance against time, and which of its breaks are stops."""
    x = np.where(grid.stop, 0.0, np.minimum(np.append(grid.cap, 0), np.append(0, grid.cap)))
    blocks = [slice(first, first + BLOCK) for first in range(0, len(grid.cap), BLOCK)]
    for own in blocks:
        on_start, on_end = _constraints(grid, own)
        _sweep(x[own.start : own.stop + 1], on_start, on_end)
    for own in reversed(blocks):
        if own is not blocks[-1]:
            on_start, on_end = _constraints(grid, own)
        _sweep(x[own.start : own.stop + 1][::-1], on_end[:, ::-1], on_start[:, ::-1])
    return _in_time(grid, x)


def _constraints(grid: Grid, own: slice) -> tuple[Array, Array]:
    """Rows (p, q) that mean |p x0 - q x1| <= 1, for each interval."""
    slopes, bends = grid.derivatives(own)
    double = 2 * np.diff(grid.knots[own.start : own.stop + 1])
    slopes /= double
    push = 1 / (double * grid.push[grid.piece[own]])[None]
    p = np.concatenate([slopes[0] - bends[0], slopes[1], push])
    q = np.concatenate([slopes[0], slopes[1] + bends[1], push])
    # Where p and q differ in sign, the caps already keep the row.
    binding = p * q > 0
    return np.abs(p) * binding, np.maximum(np.abs(q) * binding, 1e-300)


def _sweep(x: Array, on_start: Array, on_end: Array) -> None:
    """Lower each x to what the one before allows. Only stretches that speed up cost a loop."""
    on_end = np.maximum(on_end, 1e-200)
    offsets, gains = 1 / on_end, on_start / on_end
    starts = np.flatnonzero((offsets + gains * x[:-1]).min(axis=0) < x[1:]).tolist()
    if not starts:
        return
    # The rows that bind at rest, at the cap and between; the check of the result covers the others.
    ceiling = np.maximum(x[:-1], x[1:])
    rows = (offsets + gains * (ceiling * np.array([0.0, 0.4, 1.0])[:, None, None])).argmin(axis=1)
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
    places, stop = grid.knots, grid.stop
    widths = np.diff(places)
    # Only an interval that is below its cap, and long enough to gain speed in, can save time.
    gain = 2 * widths * grid.push[grid.piece]
    roomy = (gain > 0.4 * np.maximum(x[:-1], x[1:])) & (np.abs(np.diff(x)) < 0.6 * gain)
    slack = np.flatnonzero((np.minimum(x[:-1], x[1:]) < 0.996 * grid.cap) & (roomy | grid.cruising))
    found = [_peaks(grid, x, widths, slack[i : i + BLOCK]) for i in range(0, len(slack), BLOCK)]
    if found:
        after, extra_places, extra_x = (np.concatenate(part) for part in zip(*found, strict=True))
        places, x = np.insert(places, after, extra_places), np.insert(x, after, extra_x)
        stop = np.insert(stop, after, False)
    changing = np.ones(len(x), bool)
    changing[1:-1] = (x[1:-1] != x[:-2]) | (x[1:-1] != x[2:])
    places, x, stop = places[changing], x[changing], stop[changing]
    widths = np.diff(places)
    speeds = np.sqrt(x)
    durations = 2 * widths / (speeds[:-1] + speeds[1:])
    coefficients = np.zeros((4, len(widths)))
    coefficients[:3] = places[:-1], speeds[:-1], np.diff(speeds) / (2 * durations)
    return Piecewise(np.append(0.0, np.cumsum(durations)), coefficients), stop


def _peaks(grid: Grid, x: Array, widths: Array, own: Indices) -> tuple[Indices, Array, Array]:
    """Knots that let an interval speed up, cruise and slow down, so a coarse grid loses no time.

    Returns the knots that they go before, their places and their x.
    """
    x0, x1, width, cap = x[own], x[own + 1], widths[own], grid.cap[own]
    slopes, bends = grid.derivatives(own)
    sizes = np.maximum(np.abs(slopes), 1e-200)
    helping = np.sign(slopes) * bends
    push = np.minimum(grid.push[grid.piece[own]], 1 / sizes.max(axis=(0, 1)))
    highest = np.minimum(cap, np.maximum(x0, x1) + 2 * width * push)
    up, down = (
        np.clip(
            ((1 - np.maximum(sign * helping, 0) * highest) / sizes).min(axis=(0, 1)), 1e-12, push
        )
        for sign in (1, -1)
    )
    peak = np.minimum(highest, (2 * width * up * down + down * x0 + up * x1) / (up + down))
    rising, falling = (peak - x0) / (2 * up), (peak - x1) / (2 * down)
    # At a crawl the ramps would be too short to tell from the knots, so they are made gentler.
    least = 1e-6 * width
    rising, falling = (
        np.where(peak > 1.01 * end, np.maximum(ramp, 2 * least), ramp)
        for ramp, end in ((rising, x0), (falling, x1))
    )
    v0, v1, top = np.sqrt(x0), np.sqrt(x1), np.sqrt(peak)
    time = 2 * rising / (v0 + top) + (width - rising - falling) / top + 2 * falling / (v1 + top)
    saving = 1 - time * (v0 + v1) / (2 * width)
    # A small saving is not worth a jolt, except to reach the speed that was asked for.
    worth = saving > np.where(grid.cruising[own] & (peak == cap), 0.001, 0.1)
    worth &= (rising >= 0) & (falling >= 0)
    used = (
        np.column_stack([rising > least, (falling > least) & (width - rising - falling > least)])
        & worth[:, None]
    )
    places = np.column_stack([grid.knots[own] + rising, grid.knots[own + 1] - falling])
    used &= (places > grid.knots[own, None]) & (places < grid.knots[own + 1, None])
    rows = np.nonzero(used)[0]
    return own[rows] + 1, places[used], peak[rows]
