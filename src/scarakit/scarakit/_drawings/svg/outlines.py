"""Path data as strokes on the paper."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from typing import Any

from scarakit._drawings.flat.strokes import Segment, Stroke, elliptic
from scarakit._drawings.sketch import BEZIER, CIRCLE, LINE, MAX_NUMBER
from scarakit._drawings.svg import shapes
from scarakit._drawings.svg.shapes import BadElement, Matrix


class Frame:
    """The affine map from an element's coordinates to the paper, where y points up.

    A px is `unit` metres long. The point (u, v) goes to zero + u x + v y, all complex numbers.
    `zoom` is the mean scale: the square root of the factor on areas.
    """

    def __init__(self, to_page: Matrix, unit: float):
        m, self._most = to_page, MAX_NUMBER * unit
        self.x, self.y, self.zero = (
            complex(across, -down) * unit for across, down in ((m.a, m.b), (m.c, m.d), (m.e, m.f))
        )
        self.zoom = math.sqrt(abs((self.x.conjugate() * self.y).imag))

    def at(self, x: float, y: float) -> complex:
        """An element's point on the paper. Raises BadElement if it is absurdly far away."""
        point = self.zero + self.x * x + self.y * y
        if not (abs(point.real) < self._most and abs(point.imag) < self._most):
            raise BadElement(f"it reaches beyond the limit of {MAX_NUMBER:g} px")
        return point

    def to_element(self, points: Any) -> Any:
        """Points of the paper, back in the element's coordinates, as x + iy."""
        offsets, area = points - self.zero, (self.x.conjugate() * self.y).imag
        return (
            (offsets.conjugate() * self.y).imag + 1j * (self.x.conjugate() * offsets).imag
        ) / area

    def strokes(self, data: str) -> list[Stroke]:
        """The strokes of SVG path data, one for each subpath."""
        library, strokes = shapes.library(), []
        stroke: Stroke = []
        for segment in shapes.segments(data):
            if isinstance(segment, library.Move):
                stroke = []
                continue
            if not stroke:
                strokes.append(stroke)
            start, end = self._point(segment.start), self._point(segment.end)
            if isinstance(segment, library.CubicBezier):
                controls = self._point(segment.control1), self._point(segment.control2)
                stroke.append(Segment(BEZIER, start, end, *controls))
            elif isinstance(segment, library.QuadraticBezier):
                a, b = ((each + 2 * self._point(segment.control)) / 3 for each in (start, end))
                stroke.append(Segment(BEZIER, start, end, a, b))
            elif isinstance(segment, library.Arc) and segment.sweep:
                stroke += self._arc(segment, start, end)
            else:
                stroke.append(Segment(LINE, start, end))
        return strokes

    def _point(self, point: Any) -> complex:
        if point is None or point.x is None or point.y is None:
            raise BadElement("a command in its outline lacks a number")
        return self.at(point.x, point.y)

    def _arc(self, arc: Any, start: complex, end: complex) -> Iterator[Segment]:
        """An elliptical arc's segments. Its first angle is found before the map skews its axes."""
        local_u, local_v, local_start = (
            complex(point.x - arc.center.x, point.y - arc.center.y)
            for point in (arc.prx, arc.pry, arc.start)
        )
        sweep, center = float(arc.sweep), self._point(arc.center)
        if not (local_u and local_v and math.isfinite(sweep)):
            yield Segment(LINE, start, end)
            return
        u, v = self._point(arc.prx) - center, self._point(arc.pry) - center
        first = math.atan2((local_start / local_v).real, (local_start / local_u).real)
        *pieces, last = elliptic(center, u, v, first, sweep)
        if last.kind == CIRCLE:
            # svgelements takes the angle from its cosine, which loses half the digits.
            turned = cmath.rect(1, last.b.real) * (start - center)
            angle = last.b + cmath.phase((end - center) * turned.conjugate())
            last = last._replace(start=start, b=angle)
        yield from (*pieces, last._replace(end=end))
