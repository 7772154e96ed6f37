"""Finds where a timed path passes a limit.

The timing methods hold the limits only on a grid, so this checks the motion q(s(t)) itself. Time is
cut wherever s(t) or q(s) changes its polynomial. In each such *span* the motion is smooth, so the
joints' speed, acceleration, jerk and torque are computed at its ends and its middle, by the chain
rule (see `timing`), and a parabola through the three gives the peak.

A peak is stated as a *share* of its limit. For each span with a share above 1, the result tells how
much slower the run would have to be, and whether the path's shape or the change of speed is the
main cause. From that the caller knows which bound to tighten.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scarakit._geometry import Array, Indices, Mask, steps
from scarakit._motion.passes import BLOCK
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows

# The share of a limit that passes; a timing lies on its limits, so 1 would not do.
_ACCEPTED = 1.002
# Speed, acceleration and jerk fall with the 1st, 2nd and 3rd power of a slowing.
_ROOTS = 1 / np.arange(1, 4)[:, None]
_LEAST_TRAVEL = 1e-9  # m; stands in for the longest piece of a timing that has only one
_SPARE_HALVINGS = 5  # of the bisection, which finds a knot to about 1/32 of the shortest piece
_MOST_HALVINGS = 30  # a billionth of a piece; more would only take time
_SHORTEST_SPAN = 1e-7  # s; a shorter span is one break, found twice
_MOSTLY = 0.5  # the part of a rate that a steady speed must cause for the shape to be blamed
_TINY = 1e-200  # keeps a divisor from 0 where three samples lie on a line


class Excess(NamedTuple):
    """The places at which a limit is passed, as arrays with one entry for each."""

    piece: Indices  # of the path
    place: Array
    speed: Array  # along the path
    share: Array  # of the limit that is passed most
    slowing: Array  # the factor on the time that would bring it within all limits
    by_shape: Mask  # whether a steady speed there would cause most of it

    def only(self, chosen: Mask) -> Excess:
        """The entries at which `chosen` is true."""
        return Excess._make(column[chosen] for column in self)


def audit(
    rows: PathRows, stops: Indices, timing: Piecewise, firsts: Indices, ceiling: Array
) -> Excess:
    """Find every span in which the timed path passes a limit or its ceiling.

    It looks at the ends and the middle of every span in which both splines are one polynomial. Each
    run starts at one of the path's `stops` and one of the timing's `firsts`, which are indices of
    pieces.
    """
    path = rows.spline
    found = []
    for first in range(0, timing.count, BLOCK):
        part = timing.part(first, first + BLOCK)
        places = np.append(timing.coefficients[0, first : first + BLOCK + 1], path.end)
        crossed = np.searchsorted(path.breaks, places[[0, part.count]])
        knots = path.breaks[crossed[0] : crossed[1]]
        # Finely enough to tell the shortest piece of the path within the longest of the timing.
        ratio = steps(part.coefficients[0]).max(initial=_LEAST_TRAVEL) / steps(knots).min(
            initial=1.0
        )
        crossings = part.place_of(
            knots,
            halvings=int(
                min(max(math.log2(ratio + 1) + _SPARE_HALVINGS, _SPARE_HALVINGS), _MOST_HALVINGS)
            ),
        )
        times = np.sort(np.concatenate([part.breaks, crossings]), kind="stable")
        spans = np.flatnonzero(steps(times) > _SHORTEST_SPAN)
        middles = (times[spans] + times[spans + 1]) / 2
        timing_piece = part.piece_at(middles)
        motion = part(np.array([times[spans], middles, times[spans + 1]]), 4, timing_piece)
        # Rounding may put the first instants of a run on the run before.
        run = np.searchsorted(firsts, first + timing_piece, side="right")
        piece = np.minimum(np.maximum(path.piece_at(motion[0][1]), stops[run - 1]), stops[run] - 1)
        found.append(_excess(rows, piece, motion, ceiling[piece]))
    return (
        found[0] if len(found) == 1 else Excess._make(map(np.concatenate, zip(*found, strict=True)))
    )


def _excess(rows: PathRows, piece: Indices, motion: list[Array], ceiling: Array) -> Excess:
    """Judge spans from `motion`: s and its three derivatives by time, at three instants of each."""
    path, joints, limits = rows.spline, rows.moving, rows.bounds
    place, v, a, j = motion  # each (3, spans)
    c1, c2, c3 = path.coefficients[1:, :, piece][:, joints, None]
    start = path.breaks[piece]
    offset = np.minimum(np.maximum(place, start), path.breaks[piece + 1]) - start
    twist = 6 * c3
    bend = 2 * c2 + twist * offset
    slope = c1 + (c2 + bend / 2) * offset
    # The speed, acceleration and jerk at a steady v; then the terms of a changing v are added.
    steady = np.array([slope * v, bend * (v * v), twist * (v * v * v)])
    rates = steady.copy()
    rates[1] += slope * a
    rates[2] += bend * (3 * v * a) + slope * j

    shares, speed = (_peaks(rates) / limits).max(axis=1), v.max(axis=0)
    # The torques are costly, and cannot bind at low speeds within the acceleration limits.
    carefree = shares[0].max() < rows.limits.carefree_share and shares[1].max() < _ACCEPTED
    shares[0] = np.maximum(shares[0], speed / ceiling)
    steady_torque = np.zeros((1, 1, len(piece)))
    if rows.limits.torque and not carefree:
        by_acceleration, by_speed, up, down = rows.torques(start + offset, piece)
        by_speed *= v * v
        torque = by_acceleration * a + by_speed
        room = np.where(torque > 0, up, down)
        shares[1] = np.maximum(shares[1], _peaks((torque / room)[None])[0].max(axis=0))
        steady_torque = by_speed / room
    over = np.flatnonzero(shares.max(axis=0) > _ACCEPTED)
    if not len(over):
        return Excess._make([over, *np.zeros((4, 0)), over > 0])
    shares = shares[:, over]
    by_shape = (np.abs(steady[..., over]).max(axis=2) / limits).max(axis=1) > _MOSTLY * shares
    by_shape[0] = True
    by_shape[1] |= np.abs(steady_torque[..., over]).max(axis=(0, 1)) > _MOSTLY * shares[1]
    by_shape &= shares > _ACCEPTED
    slowing = (shares**_ROOTS).max(axis=0)
    return Excess(
        piece[over],
        place[1, over],
        speed[over],
        shares.max(axis=0),
        slowing,
        by_shape.sum(axis=0) > 0,
    )


def _peaks(values: Array) -> Array:
    """The greatest size in each span, by the parabola through its three samples (axis 2).

    With the samples at -1, 0 and 1, the parabola is middle + slope u + bend u^2 / 2. Its vertex, at
    u = -slope / bend, counts only if it lies within the span.
    """
    first, middle, last = values[:, :, 0], values[:, :, 1], values[:, :, 2]
    slope, bend = (last - first) / 2, first + last - 2 * middle + _TINY
    vertex = middle - slope * slope / (2 * bend) * (np.abs(slope) < np.abs(bend))
    peaks: Array = np.maximum(np.maximum(np.abs(first), np.abs(last)), np.abs(vertex))
    return peaks
