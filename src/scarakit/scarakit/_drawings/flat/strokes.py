"""Curves in the plane. A point is a complex number x + iy, with y up.

Multiplying by exp(i angle) turns a point about zero, and (conj(a) b).imag is the cross product of a
and b. A segment is one line, circular arc or cubic Bezier curve, whose parameter runs from 0 to 1.
A stroke is a list of segments that the pen draws without lifting.
"""

from __future__ import annotations

import cmath
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scarakit._drawings.sketch import BEZIER, CIRCLE, LINE
from scarakit._geometry import Array

Points: TypeAlias = NDArray[np.complex128]
Area: TypeAlias = Any  # a geometry of shapely's

# A Bezier curve over this angle leaves its ellipse by under 4e-7 of the radius.
_BEZIER_ANGLE = math.pi / 6
# Chords stand in for curves only in areas. These keep within 1e-4 of a curve's size.
_CHORD_ANGLE, _CHORDS_OF_A_BEZIER = 0.025, 48
_ROUNDING = 1e-9  # the share of a shape's size within which it counts as round, or as straight
_SPARE_PIECE = 1e-6  # of a piece; keeps rounding from adding one to a whole number of them


class Segment(NamedTuple):
    """A LINE; a BEZIER with control points a and b; or a CIRCLE about a, by the angle b."""

    kind: int
    start: complex
    end: complex
    a: complex = 0j
    b: complex = 0j

    def at(self, t: Any) -> Any:
        """The point, or the points, at a share t of its parameter."""
        if self.kind == CIRCLE:
            return self.a + (self.start - self.a) * np.exp(1j * self.b * t)
        if self.kind == BEZIER:
            return self._blossom(t, t, t)
        return self.start + (self.end - self.start) * t

    def part(self, low: float, high: float) -> Segment:
        """The exact piece between two shares."""
        start = complex(self.at(low)) if low > 0 else self.start
        end = complex(self.at(high)) if high < 1 else self.end
        if self.kind == BEZIER:
            controls = self._blossom(low, low, high), self._blossom(low, high, high)
            return Segment(BEZIER, start, end, *controls)
        return Segment(self.kind, start, end, self.a, self.b * (high - low))

    def backwards(self) -> Segment:
        """The same segment, from its end to its start."""
        a, b = (self.b, self.a) if self.kind == BEZIER else (self.a, -self.b)
        return Segment(self.kind, self.end, self.start, a, b)

    def _blossom(self, t: Any, u: Any, v: Any) -> Any:
        """De Casteljau's construction, with a separate share for each of its three rounds.

        (t, t, t) gives the point at t. The piece from t to u has the control points (t, t, u) and
        (t, u, u).
        """
        points = [self.start, self.a, self.b, self.end]
        for share in (t, u, v):
            points = [p + (q - p) * share for p, q in itertools.pairwise(points)]
        return points[0]


Stroke: TypeAlias = list[Segment]  # joined end to start; a dot is one line of no length


@dataclass(eq=False, slots=True)
class Figure:
    """One element of a file. A colour is "#rrggbb", or empty where there is none."""

    strokes: list[Stroke]
    place: str
    layers: tuple[str, ...] = ()  # every name by which it can be chosen
    color: str = "#000000"
    fill: str = ""
    even_odd: bool = False  # the rule for what is inside; else by the winding number
    outlined: bool = True
    area: Area | None = None  # what is filled, where a clip has made that differ from the strokes


@dataclass(eq=False)
class Drawing:
    """Figures in metres, in the order of the file. One that is not `sized` is read as in mm."""

    figures: list[Figure]
    sized: bool
    gap: float  # ends this close are apart only by the file's rounding
    layers: list[str] = field(default_factory=list)  # as a user would name them
    notes: list[str] = field(default_factory=list)


def polyline(points: list[complex]) -> Stroke:
    """Straight lines through the points."""
    return [Segment(LINE, a, b) for a, b in itertools.pairwise(points)]


def backwards(stroke: Stroke) -> Stroke:
    """The same curve from its other end."""
    return [segment.backwards() for segment in reversed(stroke)]


def elliptic(
    center: complex, u: complex, v: complex, first: float, sweep: float
) -> Iterator[Segment]:
    """The segments of the ellipse P(t) = center + u cos(t) + v sin(t), from t = first.

    An affine map keeps this form. Where u and v are perpendicular and equally long, it is one exact
    circular arc. Otherwise it is cut into Bezier curves, each over an angle h, whose control points
    lie (4/3) tan(h / 4) P'(t) from their ends.
    """

    def point(t: float) -> complex:
        """The point P(t)."""
        return center + u * math.cos(t) + v * math.sin(t)

    if min(abs(v - 1j * u), abs(v + 1j * u)) < _ROUNDING * abs(u):
        angle = sweep if (u.conjugate() * v).imag > 0 else -sweep
        start = point(first)
        yield Segment(
            CIRCLE, start, center + (start - center) * cmath.rect(1, angle), center, angle
        )
        return
    count = math.ceil(abs(sweep) / _BEZIER_ANGLE - _SPARE_PIECE) or 1
    handle = 4 / 3 * math.tan(sweep / count / 4)
    for piece in range(count):
        t0, t1 = (first + sweep * (piece + i) / count for i in (0, 1))
        a, b = (handle * (point(t + math.pi / 2) - center) for t in (t0, t1))
        yield Segment(BEZIER, point(t0), point(t1), point(t0) + a, point(t1) - b)


def flattened(stroke: Stroke) -> tuple[Points, Array]:
    """Points along a stroke, and for each its parameter: the segment's index plus the share."""
    points, parameters = [stroke[0].start], [0.0]
    for index, segment in enumerate(stroke):
        if segment.kind != LINE:
            count = math.ceil(abs(segment.b) / _CHORD_ANGLE) if segment.kind == CIRCLE else 0
            shares = np.linspace(0, 1, (count or _CHORDS_OF_A_BEZIER) + 1)[1:-1]
            points += segment.at(shares).tolist()
            parameters += (index + shares).tolist()
        points.append(segment.end)
        parameters.append(index + 1.0)
    return np.array(points, complex), np.array(parameters)


def part_of(stroke: Stroke, low: float, high: float) -> Stroke:
    """The exact piece between two of the parameters that `flattened` gives."""
    first = min(int(low), len(stroke) - 1)
    return [
        stroke[index].part(max(low - index, 0.0), min(high - index, 1.0))
        for index in range(first, max(math.ceil(high), first + 1))
    ]


def bounds(strokes: list[Stroke]) -> tuple[float, float, float, float]:
    """The strokes' bounding box: the least x and y, and then the greatest."""
    points = np.concatenate([flattened(stroke)[0] for stroke in strokes])
    return points.real.min(), points.imag.min(), points.real.max(), points.imag.max()


def has_area(strokes: list[Stroke]) -> bool:
    """Whether some stroke leaves a straight line."""
    for stroke in strokes:
        points = flattened(stroke)[0]
        spokes = points - points[0]
        longest = spokes[np.abs(spokes).argmax()]
        if np.abs((spokes * longest.conjugate()).imag).max() > _ROUNDING * abs(longest) ** 2:
            return True
    return False


def dashed(stroke: Stroke, pattern: list[float], offset: float, most: int) -> list[Stroke] | None:
    """The dashes, for lengths that are drawn and left out in turn; None if more than `most`."""
    points, parameters = flattened(stroke)
    along = np.append(0.0, np.cumsum(np.abs(np.diff(points))))
    marks = np.cumsum([0.0, *pattern * 2])
    repeats = along[-1] / marks[-1] + 2
    if repeats * len(pattern) > most:
        return None
    ends = np.add.outer(marks[-1] * np.arange(int(repeats)) - offset % marks[-1], marks[:-1])
    dashes = ends.reshape(-1, 2)
    dashes = dashes[(dashes[:, 0] < along[-1]) & ((dashes[:, 1] > 0) | (dashes[:, 0] == 0))]
    return [part_of(stroke, *pair) for pair in np.interp(dashes, along, parameters).tolist()]
