"""Finds where a timed path passes a limit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.passes import BLOCK
from scarakit._motion.piecewise import Piecewise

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
    path: Piecewise,
    stops: Indices,
    joints: Indices,
    timing: Piecewise,
    firsts: Indices,
    limits: Array,
    ceiling: Array,
) -> Excess:
    """Look at the ends and the middle of every span in which both splines are one polynomial.

    Each run starts at one of the path's `stops` and one of the timing's `firsts`. `limits` are the
    speed, acceleration and jerk of the `joints` that move, as (3, joints, 1).
    """
    found = []
    for first in range(0, timing.count, BLOCK):
        part = timing.part(first, first + BLOCK)
        places = np.append(timing.coefficients[0, first : first + BLOCK + 1], path.end)
        crossed = np.searchsorted(path.breaks, places[[0, part.count]])
        knots = path.breaks[crossed[0] : crossed[1]]
        # Finely enough to tell the shortest piece of the path within the longest of the timing.
        ratio = np.diff(part.coefficients[0]).max(initial=1e-9) / np.diff(knots).min(initial=1.0)
        crossings = part.place_of(knots, halvings=int(np.clip(np.log2(ratio) + 5, 5, 30)))
        times = np.sort(np.concatenate([part.breaks, crossings]), kind="stable")
        spans = np.flatnonzero(np.diff(times) > 1e-7)
        middles = (times[spans] + times[spans + 1]) / 2
        own = part.piece_at(middles)
        motion = part(np.stack([times[spans], middles, times[spans + 1]]), 4, own)
        # Rounding may put the first instants of a run on the run before.
        run = np.searchsorted(firsts, first + own, side="right")
        piece = np.clip(path.piece_at(motion[0][1]), stops[run - 1], stops[run] - 1)
        found.append(_excess(path, joints, piece, motion, limits, ceiling[piece]))
    return Excess._make(np.concatenate(column) for column in zip(*found, strict=True))


def _excess(
    path: Piecewise,
    joints: Indices,
    piece: Indices,
    motion: list[Array],
    limits: Array,
    ceiling: Array,
) -> Excess:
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
    shares[0] = np.maximum(shares[0], speed / ceiling)
    over = np.flatnonzero(shares.max(axis=0) > _ACCEPTED)
    shares = shares[:, over]
    by_shape = (np.abs(steady[..., over]).max(axis=2) / limits).max(axis=1) > 0.5 * shares
    by_shape[0] = True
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
    first, middle, last = np.moveaxis(values, 2, 0)
    slope, bend = (last - first) / 2, first + last - 2 * middle
    turning = np.abs(slope) < np.abs(bend)
    vertex = middle - np.divide(slope * slope, 2 * bend, out=np.zeros_like(bend), where=turning)
    peaks: Array = np.maximum(np.maximum(np.abs(first), np.abs(last)), np.abs(vertex))
    return peaks
