"""Finds where a timed path passes a limit."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scarakit._geometry import Array, Indices, Mask, steps
from scarakit._motion.passes import BLOCK
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows

_ACCEPTED = 1.002  # the share of a limit that passes
_ROOTS = 1 / np.arange(1, 4)[:, None]


class Excess(NamedTuple):
    """One entry for each place where a limit is passed."""

    piece: Indices  # of the path
    place: Array
    speed: Array  # along the path
    share: Array  # of the limit that is passed most
    slowing: Array  # the factor on the time that would bring it within all limits
    by_shape: Mask  # whether a steady speed there would cause most of it

    def only(self, chosen: Mask) -> Excess:
        return Excess._make(column[chosen] for column in self)


def audit(
    rows: PathRows, stops: Indices, timing: Piecewise, firsts: Indices, ceiling: Array
) -> Excess:
    """Look at the ends and the middle of every span in which both splines are one polynomial.

    Each run starts at one of the path's `stops` and one of the timing's `firsts`.
    """
    path = rows.spline
    found = []
    for first in range(0, timing.count, BLOCK):
        part = timing.part(first, first + BLOCK)
        places = np.append(timing.coefficients[0, first : first + BLOCK + 1], path.end)
        crossed = np.searchsorted(path.breaks, places[[0, part.count]])
        knots = path.breaks[crossed[0] : crossed[1]]
        # Finely enough to tell the shortest piece of the path within the longest of the timing.
        ratio = steps(part.coefficients[0]).max(initial=1e-9) / steps(knots).min(initial=1.0)
        crossings = part.place_of(knots, halvings=int(min(max(math.log2(ratio + 1) + 5, 5), 30)))
        times = np.sort(np.concatenate([part.breaks, crossings]), kind="stable")
        spans = np.flatnonzero(steps(times) > 1e-7)
        middles = (times[spans] + times[spans + 1]) / 2
        own = part.piece_at(middles)
        motion = part(np.array([times[spans], middles, times[spans + 1]]), 4, own)
        # Rounding may put the first instants of a run on the run before.
        run = np.searchsorted(firsts, first + own, side="right")
        piece = np.minimum(np.maximum(path.piece_at(motion[0][1]), stops[run - 1]), stops[run] - 1)
        found.append(_excess(rows, piece, motion, ceiling[piece]))
    return (
        found[0] if len(found) == 1 else Excess._make(map(np.concatenate, zip(*found, strict=True)))
    )


def _excess(rows: PathRows, piece: Indices, motion: list[Array], ceiling: Array) -> Excess:
    path, joints, limits = rows.spline, rows.moving, rows.bounds
    place, v, a, j = motion  # each (3, spans)
    c1, c2, c3 = path.coefficients[1:, :, piece][:, joints, None]
    start = path.breaks[piece]
    offset = np.minimum(np.maximum(place, start), path.breaks[piece + 1]) - start
    twist = 6 * c3
    bend = 2 * c2 + twist * offset
    slope = c1 + (c2 + bend / 2) * offset
    steady = np.array([slope * v, bend * (v * v), twist * (v * v * v)])
    rates = steady.copy()
    rates[1] += slope * a
    rates[2] += bend * (3 * v * a) + slope * j

    shares, speed = (_peaks(rates) / limits).max(axis=1), v.max(axis=0)
    carefree = shares[0].max() < rows.limits.carefree_share and shares[1].max() < _ACCEPTED
    shares[0] = np.maximum(shares[0], speed / ceiling)
    steady_torque = np.zeros((1, 1, len(piece)))
    if rows.limits.torque and not carefree:
        by_push, by_speed, up, down = rows.torques(start + offset, piece)
        by_speed *= v * v
        torque = by_push * a + by_speed
        room = np.where(torque > 0, up, down)
        shares[1] = np.maximum(shares[1], _peaks((torque / room)[None])[0].max(axis=0))
        steady_torque = by_speed / room
    over = np.flatnonzero(shares.max(axis=0) > _ACCEPTED)
    if not len(over):
        return Excess._make([over, *np.zeros((4, 0)), over > 0])
    shares = shares[:, over]
    by_shape = (np.abs(steady[..., over]).max(axis=2) / limits).max(axis=1) > 0.5 * shares
    by_shape[0] = True
    by_shape[1] |= np.abs(steady_torque[..., over]).max(axis=(0, 1)) > 0.5 * shares[1]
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
    """The greatest size in each span, by the parabola through its three samples (axis 2)."""
    first, middle, last = values[:, :, 0], values[:, :, 1], values[:, :, 2]
    slope, bend = (last - first) / 2, first + last - 2 * middle + 1e-200
    vertex = middle - slope * slope / (2 * bend) * (np.abs(slope) < np.abs(bend))
    peaks: Array = np.maximum(np.maximum(np.abs(first), np.abs(last)), np.abs(vertex))
    return peaks
