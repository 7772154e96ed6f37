"""Rounds the corners of a stroke, and finds those at which the tool must stop."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scarakit._geometry import Array, Indices, Mask, norms
from scarakit._motion.curves import NO_LENGTH, Course, Stroke, distances, weighted

SHARPEST_BLEND = math.radians(170)  # a sharper corner is a reversal: the tool stops
GENTLEST_STOP = 0.02  # rad; a gentler corner is passed, within the path's tolerance
_MOST_TRIMMED_TURN = 0.4  # rad of a curve that one blend may replace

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


class _Blends(NamedTuple):
    after: Indices  # the curve that each one follows
    polynomial: Array
    reach: Array  # about half of its length
    trims: tuple[Array, Array]  # how much u it takes from the curves before and after


def round_corners(stroke: Stroke, jerk: float) -> Course:
    """Each blend is a quintic that matches the direction and curvature of both its neighbours.

    `jerk` is roughly the most that the tool can take.
    """
    count = len(stroke.length)
    if count == 1:  # there is no corner
        spans = np.array([0]), np.zeros(1), np.ones(1), np.append(0.0, stroke.length)
        return Course(
            stroke.curves, *spans, stroke.turning, stroke.move, stroke.speeds, np.ones(2, bool)
        )
    angles, gaps = _corners(stroke)
    wanted = (stroke.blend[:-1] > 0) | _pays_to_cut(stroke, angles, jerk)
    bent = (angles > 1e-7) | (stroke.turning[:-1] + stroke.turning[1:] > 0)
    turning_tool = (gaps > NO_LENGTH) & ((stroke.blend + stroke.tolerance)[:-1] > 0)
    after = np.flatnonzero(wanted & bent & (angles < SHARPEST_BLEND) | turning_tool)
    stops = angles > GENTLEST_STOP
    stops[after] = False

    # Three slots for each curve: what is left of it, and the two halves of the blend after it.
    curve = np.repeat(np.arange(count), 3).reshape(-1, 3)
    owner = curve + np.array([0, 0, 1])  # the curve whose move and speeds a slot has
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
        turning[after, 1:] = 0.3 + angles[after, None] / 2
    share = last[:, 0] - first[:, 0]
    length[:, 0], turning[:, 0] = stroke.length * share, stroke.turning * share
    stop_before = np.zeros((count, 3), bool)
    stop_before[:, 0] = np.append(True, stops)
    kept = (length > NO_LENGTH / 100) | stop_before
    return Course(
        curves,
        curve[kept],
        first[kept],
        last[kept],
        np.append(0.0, np.cumsum(length[kept])),
        turning[kept],
        stroke.move[owner[kept]],
        stroke.speeds[:, owner[kept]],
        np.append(stop_before[kept], True),
    )


def _corners(stroke: Stroke) -> tuple[Array, Array]:
    """The angle between each curve and the next, and the gap that a tangent yaw leaves there."""
    before = np.arange(len(stroke.length) - 1)
    step = np.where(stroke.turning > 0, 1e-5 / np.maximum(stroke.turning, 1), 0.5)
    poses = stroke.curves.poses
    end, start = poses(before, np.ones(len(before))), poses(before + 1, np.zeros(len(before)))
    arriving = _unit(weighted(end - poses(before, 1 - step[:-1])))
    leaving = _unit(weighted(poses(before + 1, step[1:]) - start))
    angles = 2 * np.arctan2(norms(leaving - arriving), norms(leaving + arriving))
    return angles, distances(start - end)


def _pays_to_cut(stroke: Stroke, angles: Array, jerk: float) -> Mask:
    """A tolerance allows a blend, but to creep round a tight one takes longer than to stop."""
    tolerance = stroke.tolerance[:-1]
    reach = _reach_within(tolerance, angles)
    with np.errstate(invalid="ignore"):
        creeping = 2.5 * np.cbrt(jerk * reach**2 / np.maximum(angles, 1e-9)) < stroke.speeds[0, :-1]
    return (tolerance > 0) & (angles < np.where(creeping, np.radians(45), np.radians(135)))


def _reach_within(tolerance: Array, angles: Array) -> Array:
    """Between two lines, a blend passes its corner at 3/8 reach sin(angle / 2)."""
    return 0.999 * tolerance / np.maximum(0.375 * np.sin(angles / 2), 1e-9)


def _inner(a: Array, b: Array) -> Array:
    products: Array = (weighted(a) * weighted(b)).sum(axis=1, keepdims=True)
    return products


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(norms(vectors), 1e-300)[:, None]


def _blends(stroke: Stroke, after: Indices, angles: Array) -> _Blends:
    sides = _Side(stroke, after, 1.0), _Side(stroke, after + 1, 0.0)
    blend, tolerance = stroke.blend[after], stroke.tolerance[after]
    rooms = np.array([side.room for side in sides])
    rooms = np.minimum(rooms, 2 * rooms[::-1])  # a lopsided blend would bulge
    wish = np.minimum(np.maximum(blend, _reach_within(tolerance, angles)), rooms.max(axis=0))
    for _ in range(12):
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
            & (trims[1][:-1] + trims[0][1:] > 1 - 1e-9)
            & (stroke.turning[after[1:]] == 0),
        )
        polynomial = np.tensordot(QUINTIC, ends, 1)
        limited = wish > blend * 1.001
        too_wide = (
            limited & (_cut(polynomial, sides, trims) > tolerance) if limited.any() else limited
        )
        if not too_wide.any():
            break
        wish = np.where(too_wide, np.maximum(0.7 * wish, blend), wish)
    return _Blends(after, polynomial, length / 2, trims)


def _cut(polynomial: Array, sides: tuple[_Side, _Side], trims: tuple[Array, Array]) -> Array:
    """How far each blend strays from the corner, and from the curves that it replaces."""

    def beside(share: float, point: Array) -> Array:
        """The distance of a point from the blend, near this share of it."""
        u = np.full((len(point), 1), share)
        for _ in range(2):
            offset = (point - sum(term * u**n for n, term in enumerate(polynomial)))[:, :3]
            slope = sum(n * polynomial[n, :, :3] * u ** (n - 1) for n in range(1, 6))
            step = (offset * slope).sum(axis=1) / np.maximum(norms(np.asarray(slope)) ** 2, 1e-300)
            u = np.clip(u + step[:, None], 0.01, 0.99)
        return norms(offset - slope * step[:, None])

    cuts = [beside(0.5, sides[0].corner)]
    for share in (0.25, 0.5):
        cuts += [1.1 * beside(0.5 - share / 2, sides[0].at(trims[0] * share))]
        cuts += [1.1 * beside(0.5 + share / 2, sides[1].at(trims[1] * share))]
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
    shared = (before + after) * (2 * agreement / np.maximum((sizes[0] + sizes[1]) ** 2, 1e-300))[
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
        self._most = np.minimum(0.5, _MOST_TRIMMED_TURN / np.maximum(stroke.turning[curves], 1e-9))
        self.corner = self.at(np.zeros(len(curves)))
        self.room = distances(self.at(self._most) - self.corner)

    def at(self, trim: Array) -> Array:
        return self._stroke.curves.poses(self._curves, 1 - trim if self._end else trim)

    def trim(self, reach: Array) -> Array:
        """How much u lies within `reach` of the corner."""
        trim: Array = self._most * reach / self.room
        for _ in range(8 if self._stroke.turning[self._curves].any() else 0):
            away = np.maximum(distances(self.at(trim) - self.corner), 1e-300)
            trim = np.minimum(trim * (reach / away) ** 0.7, self._most)
        return trim

    def derivatives(self, trim: Array, length: Array) -> Array:
        """The pose there, and its two derivatives along a path that has this length from 0 to 1."""
        pose, nearer, farther = (self.at(trim * share) for share in (1.0, 0.99, 1.01))
        slope = (nearer - farther if self._end else farther - nearer) / 2
        bend = nearer + farther - 2 * pose
        step = distances(slope)[:, None]
        bend -= slope * _inner(bend, slope) / step**2
        scale = length[:, None] / step
        return np.stack([pose, slope * scale, bend * scale**2])
