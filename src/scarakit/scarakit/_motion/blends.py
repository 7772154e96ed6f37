"""Rounds the corners of a stroke, and finds those at which the tool must stop.

A *stroke* is a chain of curves with sharp corners (see `curves`). The direction jumps at a corner,
so no finite acceleration can pass it at any speed. A *blend* replaces the last stretch of one curve
and the first of the next by a quintic, whose six coefficients match the position, direction and
curvature at both ends. So the acceleration is continuous too.

A blend's *reach* is how far from the corner it begins, and its *trim* is the same in the curve's
parameter u. A move's `blend` states the reach. Its `tolerance` states how far the path may leave
the corner, and the reach is then shrunk until that holds.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scarakit._geometry import Array, Indices, Mask, norms
from scarakit._motion.curves import NO_LENGTH, Course, Stroke, distances, weighted

SHARPEST_BLEND = math.radians(170)  # a sharper corner is a reversal: the tool stops
GENTLEST_STOP = 0.02  # rad; a gentler corner is passed, within the path's tolerance
_MOST_TRIMMED_TURN = 0.4  # rad of a curve that one blend may replace, so that it keeps its shape
_FIRST_U, _LAST_U = 0.01, 0.99  # keep the search for a nearest point inside the blend

# A quintic's coefficients from the value, slope and second derivative at u = 0, then at u = 1.
QUINTIC = np.array(
    [
        [1, 0, 0, 0, 0, 0],
        [0, 1, 0, 0, 0, 0],
        [0, 0, 0.5, 0, 0, 0],
        [-10, -6, -1.5, 10, -4, 0.5],
        [15, 8, 1.5, -15, 7, -1],
        [-6, -3, -0.5, 6, -3, 0.5],
    ]
)
_STRAIGHT = 1e-7  # rad; two lines that meet at less need no blend
_BLEND_TURN = 0.3  # rad added to each half of a blend's turning, so that the fit gives it knots
_SHORTEST_SPAN = NO_LENGTH / 100  # m; less of a curve between two blends is dropped
# A share of u, over which a bent curve's direction is measured; less if it turns much.
_DIRECTION_STEP = 1e-5
_CORNER_SPEED = 2.5  # times cbrt(jerk reach^2 / angle) is roughly the speed that a blend allows
# The sharpest corner that a tolerance rounds below the set speed.
_SHARPEST_CREEPING = np.radians(45)
_SHARPEST_AT_SPEED = np.radians(135)  # the same, where the set speed can be kept
_WITHIN = 0.999  # the share of a tolerance that is aimed at, so that rounding does not pass it
_MOST_LOPSIDED = 2  # the ratio of a blend's two reaches
_SHRINKINGS = 12  # tries to bring a blend within its tolerance
_SHRINK = 0.7  # the factor on its reach in each; nearer to 1 wastes less room, in more tries
_WIDER = 1.001  # the factor above the stated blend from which a reach is due to the tolerance
_TOUCHING = 1 - 1e-9  # the share of a curve that two blends take when they meet, but for rounding
_PROJECTIONS = 2  # Newton's steps towards the blend's point that is nearest to a given one
_BETWEEN_LOOKS = 1.1  # the factor on a measured distance, for the places between those measured
_LOOKS = (0.25, 0.5)  # the shares of a trim at which that distance is measured
_TRIM_ROUNDS = 8  # of the iteration that finds the trim of a bent curve
_TRIM_DAMPING = 0.7  # the power of each correction; below 1, as distance may grow faster than u
_DIFFERENCE_SHARES = (1.0, 0.99, 1.01)  # of a trim: the places of the central differences there
_SMALL = 1e-9  # keeps a quotient finite where an angle is 0
_TINY = 1e-300  # keeps a quotient finite where a length is 0


class _Blends(NamedTuple):
    after: Indices  # the curve that each one follows
    polynomial: Array
    reach: Array  # about half of its length
    trims: tuple[Array, Array]  # how much u it takes from the curves before and after


def round_corners(stroke: Stroke, jerk: float) -> Course:
    """Replace a stroke's corners by blends where its moves allow, and mark the stops.

    Each blend is a quintic that matches the direction and curvature of both its neighbours. `jerk`
    is roughly the most that the tool can take, in m/s^3.
    """
    count = len(stroke.length)
    if count == 1:  # there is no corner
        spans = np.array([0]), np.zeros(1), np.ones(1), np.append(0.0, stroke.length)
        return Course(
            stroke.curves, *spans, stroke.turning, stroke.move, stroke.speeds, np.ones(2, bool)
        )
    angles, gaps = _corners(stroke)
    wanted = (stroke.blend[:-1] > 0) | _pays_to_cut(stroke, angles, jerk)
    bent = (angles > _STRAIGHT) | (stroke.turning[:-1] + stroke.turning[1:] > 0)
    turning_tool = (gaps > NO_LENGTH) & ((stroke.blend + stroke.tolerance)[:-1] > 0)
    after = np.flatnonzero(wanted & bent & (angles < SHARPEST_BLEND) | turning_tool)
    stops = angles > GENTLEST_STOP
    stops[after] = False

    # Three slots for each curve: what is left of it, and the two halves of the blend after it.
    curve = np.repeat(np.arange(count), 3).reshape(-1, 3)
    source = curve + np.array([0, 0, 1])  # the curve whose move and speeds a slot has
    first, last = np.tile([0.0, 0.0, 0.5], (count, 1)), np.tile([1.0, 0.5, 1.0], (count, 1))
    length, turning = np.zeros((count, 3)), np.zeros((count, 3))
    curves = stroke.curves
    if len(after):
        blends = _blends(stroke, after, angles[after])
        curves = curves.with_polynomials(
            blends.polynomial, curves.tangent[after] & curves.tangent[after + 1]
        )
        curve[after, 1:] = count + np.arange(len(after))[:, None]
        last[after, 0], first[after + 1, 0] = 1 - blends.trims[0], blends.trims[1]
        length[after, 1:] = blends.reach[:, None]
        # A blend's curvature rises and falls within it, however little it turns.
        turning[after, 1:] = _BLEND_TURN + angles[after, None] / 2
    share = last[:, 0] - first[:, 0]
    length[:, 0], turning[:, 0] = stroke.length * share, stroke.turning * share
    stop_before = np.zeros((count, 3), bool)
    stop_before[:, 0] = np.append(True, stops)
    kept = (length > _SHORTEST_SPAN) | stop_before
    return Course(
        curves,
        curve[kept],
        first[kept],
        last[kept],
        np.append(0.0, np.cumsum(length[kept])),
        turning[kept],
        stroke.move[source[kept]],
        stroke.speeds[:, source[kept]],
        np.append(stop_before[kept], True),
    )


def _corners(stroke: Stroke) -> tuple[Array, Array]:
    """The angle between each curve and the next, and the gap that a tangent yaw leaves there."""
    before = np.arange(len(stroke.length) - 1)
    step = np.where(stroke.turning > 0, _DIRECTION_STEP / np.maximum(stroke.turning, 1), 0.5)
    poses = stroke.curves.poses
    end, start = poses(before, np.ones(len(before))), poses(before + 1, np.zeros(len(before)))
    arriving = _unit(weighted(end - poses(before, 1 - step[:-1])))
    leaving = _unit(weighted(poses(before + 1, step[1:]) - start))
    angles = 2 * np.arctan2(norms(leaving - arriving), norms(leaving + arriving))
    return angles, distances(start - end)


def _pays_to_cut(stroke: Stroke, angles: Array, jerk: float) -> Mask:
    """Which corners are worth rounding within their tolerance.

    A tolerance allows a blend, but to creep round a tight one takes longer than to stop.
    """
    tolerance = stroke.tolerance[:-1]
    reach = _reach_within(tolerance, angles)
    with np.errstate(invalid="ignore"):
        creeping = (
            _CORNER_SPEED * np.cbrt(jerk * reach**2 / np.maximum(angles, _SMALL))
            < stroke.speeds[0, :-1]
        )
    return (tolerance > 0) & (angles < np.where(creeping, _SHARPEST_CREEPING, _SHARPEST_AT_SPEED))


def _reach_within(tolerance: Array, angles: Array) -> Array:
    """The reach at which a blend just keeps the tolerance.

    Between two lines, a blend passes its corner at 3/8 reach sin(angle / 2).
    """
    return _WITHIN * tolerance / np.maximum(0.375 * np.sin(angles / 2), _SMALL)


def _inner(a: Array, b: Array) -> Array:
    """The dot product of each pair of rows, with angles counted as lengths."""
    products: Array = (weighted(a) * weighted(b)).sum(axis=1, keepdims=True)
    return products


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(norms(vectors), _TINY)[:, None]


def _blends(stroke: Stroke, after: Indices, angles: Array) -> _Blends:
    """The blends after these curves, each as wide as its move and its neighbours allow."""
    sides = _Side(stroke, after, 1.0), _Side(stroke, after + 1, 0.0)
    blend, tolerance = stroke.blend[after], stroke.tolerance[after]
    rooms = np.array([side.room for side in sides])
    rooms = np.minimum(rooms, _MOST_LOPSIDED * rooms[::-1])  # a lopsided blend would bulge
    wish = np.minimum(np.maximum(blend, _reach_within(tolerance, angles)), rooms.max(axis=0))
    for _ in range(_SHRINKINGS):
        reach = np.minimum(wish, rooms)
        length = reach.sum(axis=0)
        trims = sides[0].trim(reach[0]), sides[1].trim(reach[1])
        ends = np.concatenate(
            [side.derivatives(trim, length) for side, trim in zip(sides, trims, strict=True)]
        )
        _carry_curvature(
            ends,
            length,
            (np.diff(after) == 1)
            & (trims[1][:-1] + trims[0][1:] > _TOUCHING)
            & (stroke.turning[after[1:]] == 0),
        )
        polynomial = np.tensordot(QUINTIC, ends, 1)
        limited = wish > blend * _WIDER
        too_wide = (
            limited & (_cut(polynomial, sides, trims) > tolerance) if limited.any() else limited
        )
        if not too_wide.any():
            break
        wish = np.where(too_wide, np.maximum(_SHRINK * wish, blend), wish)
    return _Blends(after, polynomial, length / 2, trims)


def _cut(polynomial: Array, sides: tuple[_Side, _Side], trims: tuple[Array, Array]) -> Array:
    """How far each blend strays from the corner, and from the curves that it replaces."""

    def beside(share: float, point: Array) -> Array:
        """The distance of a point from the blend, near this share of it."""
        u = np.full((len(point), 1), share)
        for _ in range(_PROJECTIONS):
            offset = (point - sum(term * u**n for n, term in enumerate(polynomial)))[:, :3]
            slope = sum(n * polynomial[n, :, :3] * u ** (n - 1) for n in range(1, 6))
            step = (offset * slope).sum(axis=1) / np.maximum(norms(np.asarray(slope)) ** 2, _TINY)
            u = np.clip(u + step[:, None], _FIRST_U, _LAST_U)
        return norms(offset - slope * step[:, None])

    cuts = [beside(0.5, sides[0].corner)]
    for share in _LOOKS:
        cuts += [_BETWEEN_LOOKS * beside(0.5 - share / 2, sides[0].at(trims[0] * share))]
        cuts += [_BETWEEN_LOOKS * beside(0.5 + share / 2, sides[1].at(trims[1] * share))]
    return np.max(cuts, axis=0)  # type: ignore[no-any-return]


def _carry_curvature(ends: Array, length: Array, touching: Mask) -> None:
    """Where two blends meet in the middle of a short line and bend the same way, keep bending.

    A curve that was drawn as many short lines then has a steady curvature again, not one that
    falls to zero on every line, and the tool can keep its speed within the jerk limits.
    """
    first = np.flatnonzero(touching)
    bends = (ends[4] - ends[1]) / length[:, None] ** 2
    before, after = bends[first], bends[first + 1]
    sizes = distances(before), distances(after)
    agreement = np.maximum(_inner(before, after)[:, 0], 0)
    shared = (before + after) * (2 * agreement / np.maximum((sizes[0] + sizes[1]) ** 2, _TINY))[
        :, None
    ]
    heading = ends[4, first] / length[first, None]
    shared -= heading * _inner(shared, heading)
    ends[5, first] = shared * length[first, None] ** 2
    ends[2, first + 1] = shared * length[first + 1, None] ** 2


class _Side:
    """The curves on one side of the corners, at their end u = `end`."""

    def __init__(self, stroke: Stroke, curves: Indices, end: float):
        self._stroke, self._curves, self._end = stroke, curves, end
        self._most = np.minimum(
            0.5, _MOST_TRIMMED_TURN / np.maximum(stroke.turning[curves], _SMALL)
        )
        self.corner = self.at(np.zeros(len(curves)))
        self.room = distances(self.at(self._most) - self.corner)

    def at(self, trim: Array) -> Array:
        """The poses that lie this much u from the corner."""
        return self._stroke.curves.poses(self._curves, 1 - trim if self._end else trim)

    def trim(self, reach: Array) -> Array:
        """How much u lies within `reach` of the corner."""
        trim: Array = self._most * reach / self.room
        for _ in range(_TRIM_ROUNDS if self._stroke.turning[self._curves].any() else 0):
            away = np.maximum(distances(self.at(trim) - self.corner), _TINY)
            trim = np.minimum(trim * (reach / away) ** _TRIM_DAMPING, self._most)
        return trim

    def derivatives(self, trim: Array, length: Array) -> Array:
        """The pose there, and its two derivatives along a path that has this length from 0 to 1."""
        pose, nearer, farther = (self.at(trim * share) for share in _DIFFERENCE_SHARES)
        slope = (nearer - farther if self._end else farther - nearer) / 2
        bend = nearer + farther - 2 * pose
        step = distances(slope)[:, None]
        bend -= slope * _inner(bend, slope) / step**2
        scale = length[:, None] / step
        return np.stack([pose, slope * scale, bend * scale**2])
