"""The geometry of paths: many curves in (x, y, z, yaw), evaluated together.

Path moves become `Curves`. With the moves' speeds and blends those are a `Stroke`, whose corners
are sharp. `blends` rounds them, which gives a `Course`: the geometry that `fitting` follows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, Mask, norms, wrap

# Where a length is needed, turning the tool counts like moving a point this far (m) from its axis.
YAW_RADIUS = 0.01
_METRIC = np.array([1.0, 1.0, 1.0, *[YAW_RADIUS] * 3])  # the last two are for `Tilts`
NO_LENGTH = 1e-8  # m; a move that is shorter than this stays where it is
_INSIDE = 1e-9  # of u, by which a heading is taken inside a curve's ends
_INSET = 1e-6  # of an interval, so that an end on a mark counts for the span inside


def weighted(differences: Array) -> Array:
    """Differences of poses, with their angles as lengths."""
    lengths: Array = differences * _METRIC[: differences.shape[-1]]
    return lengths


def distances(differences: Array) -> Array:
    """The length of each difference of poses."""
    return norms(weighted(differences))


@dataclass(frozen=True, eq=False)
class Curves:
    """Many curves of one form, each with a parameter u from 0 to 1.

        pose(u) = polynomial(u) + radius (cos(angle u) - 1) + quarter sin(angle u)

    This one form holds lines, arcs, helices, splines and blends. Where `tangent` is true, the
    polynomial's yaw only counts the whole turns, and the yaw is the curve's heading in `plane`.
    """

    polynomial: Array  # (powers, curves, 4)
    radius: Array  # (curves, 3)
    quarter: Array  # (curves, 3): the radius a quarter turn later
    angle: Array
    tangent: Mask
    plane: Array

    def poses(self, curves: Indices, u: Array) -> Array:
        """The pose of each of these curves at its u: rows of x, y, z, yaw, and any tilts."""
        poses: Array = self.polynomial[-1].take(curves, axis=0)
        for term in self.polynomial[-2::-1]:
            poses *= u[:, None]
            poses += term.take(curves, axis=0)
        turned = self.angle[curves] * u
        if turned.any():
            # cos - 1 in a form that keeps its digits on an arc of a large radius
            poses[:, :3] -= self.radius[curves] * (2 * np.sin(turned / 2) ** 2)[:, None]
            poses[:, :3] += self.quarter[curves] * np.sin(turned)[:, None]
        rows = np.flatnonzero(self.tangent[curves])
        if len(rows):
            poses[rows, 3] += wrap(self.headings(curves[rows], u[rows]) - poses[rows, 3])
        return poses

    def headings(self, curves: Indices, u: Array) -> Array:
        """The direction of each of these curves at its u, as an angle in `plane`, in rad."""
        u = np.clip(u, _INSIDE, 1 - _INSIDE)[:, None]  # a Bezier curve may stand still at an end
        angle = self.angle[curves, None]
        slopes = self.quarter[curves] * np.cos(angle * u) - self.radius[curves] * np.sin(angle * u)
        slopes *= angle
        for power, term in enumerate(self.polynomial[1:], 1):
            slopes += power * term[curves, :3] * u ** (power - 1)
        flat = slopes @ self.plane
        return np.arctan2(flat[:, 1], flat[:, 0])

    def with_polynomials(self, polynomial: Array, tangent: Mask) -> Curves:
        """These curves, followed by more of a higher degree that have no circular part."""
        old, new = len(self.angle), len(tangent)
        joined = np.zeros((len(polynomial), old + new, polynomial.shape[2]))
        joined[: len(self.polynomial), :old] = self.polynomial
        joined[:, old:] = polynomial
        flat = np.zeros((new, 3))
        return Curves(
            joined,
            np.concatenate([self.radius, flat]),
            np.concatenate([self.quarter, flat]),
            np.concatenate([self.angle, flat[:, 0]]),
            np.concatenate([self.tangent, tangent]),
            self.plane,
        )


@dataclass(frozen=True, eq=False)
class Stroke:
    """Consecutive moves along shapes, as curves with sharp corners. One entry for each curve."""

    curves: Curves
    length: Array  # roughly
    turning: Array  # roughly how far its direction turns
    move: Indices
    speeds: Array  # (2, curves): of the tool's travel, and of its turning
    blend: Array
    tolerance: Array


@dataclass(frozen=True, eq=False)
class Course:
    """A stroke with its corners rounded: spans of curves, end to end. One entry for each span."""

    curves: Curves
    curve: Indices
    first: Array  # the span's first u
    last: Array
    marks: Array  # roughly the distance to each span's start, and to the end
    turning: Array
    move: Indices
    speeds: Array  # (2, spans): of the tool's travel, and of its turning
    stop: Mask  # whether the tool stops at each mark

    def span_at(self, places: Array) -> Indices:
        """The index of the span that holds each place, on the scale of `marks`."""
        return self.marks[1:-1].searchsorted(places, side="right")

    def speeds_between(self, places: Array) -> Array:
        """The lower of the speeds at the two ends of each interval, as (2, intervals)."""
        if len(self.move) == 1:
            return self.speeds.repeat(len(places) - 1, axis=1)
        inset = _INSET * np.diff(places)
        first = self.speeds[:, self.span_at(places[:-1] + inset)]
        return np.minimum(first, self.speeds[:, self.span_at(places[1:] - inset)], out=first)

    def poses(self, places: Array) -> Array:
        """The tool's poses at these places, which are on the scale of `marks`."""
        spans = self.span_at(places)
        start, first = self.marks[spans], self.first[spans]
        share = (places - start) / (self.marks[spans + 1] - start)
        return self.curves.poses(self.curve[spans], first + share * (self.last[spans] - first))
