"""The strokes of each kind of DXF entity."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from scarakit._drawings.flat.lettering import LINE_PITCH, Lettering
from scarakit._drawings.flat.strokes import Segment, Stroke, elliptic, polyline
from scarakit._drawings.sketch import BEZIER, LINE
from scarakit._errors import require
from scarakit._geometry import TURN

# Cubics for each span of a spline that is no cubic itself. They keep within 1e-6 of its size.
_PIECES_OF_A_SPAN = 12
_MOST_DEGREE = 11  # of a spline; AutoCAD has the same limit
# no unit; a smaller bulge is taken for a line, as its centre would be too far away
_STRAIGHT = 1e-9
_FRAME_POINT = 16  # the flag of a polyline's vertex that only shapes a spline
_SAME_ANGLE = 1e-9  # rad; ends that are closer differ only by rounding
_SAME_KNOT = 1e-12  # the share of the knots' range below which a span is empty but for rounding


class Projection(NamedTuple):
    """From an entity's coordinates to the paper. It gathers the `heights` that it drops."""

    matrix: Any
    unit: float
    heights: set[float]

    def point(self, point: Any) -> complex:
        """A point on the paper, as x + iy in metres. Its z is added to `heights`."""
        x, y, z = self.matrix.transform(point)
        self.heights.add(z)
        return complex(x, y) * self.unit

    def vector(self, vector: Any) -> complex:
        """A direction on the paper, as x + iy in metres: turned and scaled, but not shifted."""
        x, y, _ = self.matrix.transform_direction(vector)
        return complex(x, y) * self.unit

    def of_plane(self, entity: Any) -> Projection:
        """The projection for coordinates in the entity's plane, which mirrored entities have."""
        plane = entity.ocs()
        return self._replace(matrix=plane.matrix * self.matrix) if plane.transform else self


def strokes_of(entity: Any, view: Projection) -> list[Stroke] | None:
    """An entity's strokes on the paper; None for a kind of entity that is not drawn."""
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "LINE":
        return [polyline([view.point(dxf.start), view.point(dxf.end)])]
    if kind in ("CIRCLE", "ARC"):
        first, last = (dxf.start_angle, dxf.end_angle) if kind == "ARC" else (0, 360)
        angles = math.radians(first), _sweep(math.radians(last - first)) if last != first else 0.0
        return [list(_arc(view.of_plane(entity), dxf.center, abs(dxf.radius), *angles))]
    if kind == "ELLIPSE":
        axes = view.vector(dxf.major_axis), view.vector(entity.minor_axis)
        sweep = _sweep(dxf.end_param - dxf.start_param)
        return [list(elliptic(view.point(dxf.center), *axes, dxf.start_param, sweep))]
    if kind == "LWPOLYLINE":
        corners = [(complex(x, y), bulge) for x, y, bulge in entity.get_points("xyb")]
        return [list(_bulged(view.of_plane(entity), corners, dxf.elevation, entity.closed))]
    if kind == "POLYLINE" and (entity.is_2d_polyline or entity.is_3d_polyline):
        vertices = [each.dxf for each in entity.vertices if not each.dxf.flags & _FRAME_POINT]
        corners = [(complex(v.location.x, v.location.y), v.bulge) for v in vertices]
        if entity.is_3d_polyline:
            points = [view.point(vertex.location) for vertex in vertices]
            return [polyline(points + points[:1] * entity.is_closed)]
        return [list(_bulged(view.of_plane(entity), corners, dxf.elevation[2], entity.is_closed))]
    if kind in ("SPLINE", "HELIX"):
        return [list(_spline(entity.construction_tool(), view))]
    if kind in ("SOLID", "TRACE"):
        return [polyline([view.point(point) for point in entity.wcs_vertices(close=True)])]
    if kind == "HATCH":
        paths = require("ezdxf.path", "reading DXF").from_hatch(entity)
        return [list(_path(part, view)) for path in paths for part in path.sub_paths()]
    return None


def text_strokes(entity: Any, view: Projection, lettering: Lettering) -> list[Stroke]:
    """The strokes of a TEXT, ATTRIB or MTEXT, at its height, angle and alignment."""
    dxf = entity.dxf
    if entity.dxftype() == "MTEXT":
        lines, height = entity.plain_text(split=True), dxf.char_height
        view = view._replace(matrix=entity.ucs().matrix * view.matrix)
        row, column = divmod(dxf.attachment_point - 1, 3)
        start, along, up = view.point((0, 0)), view.vector((height, 0)), view.vector((0, height))
        start += up * (row / 2 * (1 + LINE_PITCH * (len(lines) - 1)) - 1)
    else:
        view, lines, height = view.of_plane(entity), [entity.plain_text()], dxf.height
        turn = cmath.rect(height, math.radians(dxf.rotation))
        along = view.vector((turn.real, turn.imag)) * dxf.width
        up = view.vector((-turn.imag, turn.real))
        along, up = (
            v * (-1 if dxf.text_generation_flag & f else 1) for v, f in ((along, 2), (up, 4))
        )
        aligned = (dxf.halign in (1, 2, 4) or dxf.valign) and dxf.hasattr("align_point")
        column = {1: 1, 2: 2, 4: 1}.get(dxf.halign, 0)
        drop = 0.5 if dxf.halign == 4 else {2: 0.5, 3: 1.0}.get(dxf.valign, 0.0)
        start = view.point(dxf.align_point if aligned else dxf.insert) - drop * up
    strokes = []
    for number, line in enumerate(lines):
        left = start - up * LINE_PITCH * number - along * lettering.width(line) * column / 2
        strokes += lettering.write(line, left, along, up)
    return strokes


def _sweep(angle: float) -> float:
    """An angle as an anticlockwise sweep, which is a full turn where the ends coincide."""
    return TURN if min(angle % TURN, -angle % TURN) < _SAME_ANGLE else angle % TURN


def _arc(
    view: Projection, center: Any, radius: float, first: float, sweep: float
) -> Iterator[Segment]:
    if radius and sweep:
        axes = view.vector((radius, 0)), view.vector((0, radius))
        yield from elliptic(view.point(center), *axes, first, sweep)


def _bulged(
    view: Projection, corners: list[tuple[complex, float]], z: float, closed: bool
) -> Iterator[Segment]:
    """The lines and arcs of a polyline, from its corners and their bulges.

    A bulge is tan(angle / 4), for the angle of the arc from the corner a to the next, b. That arc's
    centre is (a + b) / 2 + i (b - a) (1 / bulge - bulge) / 4.
    """
    for (a, bulge), (b, _) in pairwise(corners + corners[:1] * closed):
        if abs(bulge) < _STRAIGHT or a == b:
            yield Segment(LINE, view.point((a.real, a.imag, z)), view.point((b.real, b.imag, z)))
        else:
            center = (a + b) / 2 + 1j * (b - a) * (1 / bulge - bulge) / 4
            angles = cmath.phase(a - center), 4 * math.atan(bulge)
            yield from _arc(view, (center.real, center.imag, z), abs(a - center), *angles)


def _spline(curve: Any, view: Projection) -> Iterator[Segment]:
    """The cubic through four points of each piece, which is exact for a plain cubic spline.

    The Bezier curve that passes p, q, r and s at t = 0, 1/3, 2/3 and 1 has the control points (-5 p
    + 18 q - 9 r + 2 s) / 6 and (2 p - 9 q + 18 r - 5 s) / 6.
    """
    if curve.degree > _MOST_DEGREE:
        raise ValueError(f"its degree is above the limit of {_MOST_DEGREE}")
    knots = curve.knots()
    count = _PIECES_OF_A_SPAN if curve.degree > 3 or len(set(curve.weights())) > 1 else 1
    for low, high in pairwise(knots[curve.degree : len(knots) - curve.degree]):
        if high - low > _SAME_KNOT * (knots[-1] - knots[0]):
            shares = (low + (high - low) * i / (3 * count) for i in range(3 * count + 1))
            points = [view.point(curve.point(min(t, high))) for t in shares]
            for p, q, r, s in (points[3 * i : 3 * i + 4] for i in range(count)):
                a, b = (-5 * p + 18 * q - 9 * r + 2 * s) / 6, (2 * p - 9 * q + 18 * r - 5 * s) / 6
                yield Segment(BEZIER, p, s, a, b) if curve.degree > 1 else Segment(LINE, p, s)


def _path(path: Any, view: Projection) -> Iterator[Segment]:
    """The segments of one of ezdxf's paths. A quadratic curve is written as the same cubic."""
    at = view.point(path.start)
    for command in path:
        end, *controls = (view.point(point) for point in command)
        if len(controls) == 1:
            controls = [(at + 2 * controls[0]) / 3, (end + 2 * controls[0]) / 3]
        yield Segment(BEZIER if controls else LINE, at, end, *controls)
        at = end
