"""SVG as strokes. The zero is the page's top left corner, and y points up the page."""

from __future__ import annotations

import cmath
import math
from typing import Any
from xml.etree.ElementTree import Element

from scarakit._drawings import svg_shapes as shapes
from scarakit._drawings.placement import UNITS, Placement
from scarakit._drawings.sketch import (
    BEZIER,
    CIRCLE,
    LINE,
    MAX_NUMBER,
    RAISED,
    WAIT,
    Sketch,
    Steps,
    given_unit,
    too_many,
    unused_units,
)
from scarakit._drawings.svg_shapes import BadElement, Size
from scarakit._drawings.svg_tree import MAX_ELEMENTS, Outline, outlines, tag_of
from scarakit._errors import InputError
from scarakit._files.xml import parse_xml

# A Bezier curve over this angle leaves its ellipse by under 4e-7 of the radius.
_BEZIER_ANGLE = math.pi / 6
_SAME = 1e-7  # px
_MEETING = 1e-5  # of the page; ends this close are apart only by the file's rounding


def read_svg(text: str, source: str, placement: Placement, tolerance: float) -> Sketch:
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise too_many(source, "elements", MAX_ELEMENTS)
    root = parse_xml(text, source)
    if tag_of(root) != "svg":
        raise InputError(f"{source} is not SVG: its outermost element is {tag_of(root)[:60]!r}")
    try:
        page, stated = _page(root)
    except BadElement as error:
        raise InputError(f"{source}, svg: {error}") from None
    found, notes = outlines(root, source, page)
    if not found:
        raise InputError("; ".join([f"{source} has no shape to draw", *notes]))
    if stated:
        unit: float | None = UNITS["px"]
        notes += unused_units(placement, stated)
    else:
        unit = given_unit(placement, source, "its width and height are not in mm, cm, in or pt")

    gap = max(_SAME, _MEETING * min(page))
    pen = _Pen(Steps(source), unit or UNITS["mm"], tolerance, gap)
    for outline in found:
        try:
            pen.trace(outline)
        except BadElement as error:
            raise InputError(f"{source}, {outline.place}: {error}") from None
    sketch = pen.finish(source)
    sketch.sized, sketch.has_heights, sketch.notes = unit is not None, False, notes
    x, y = sketch.to[:, 0] / pen.unit / page[0], -sketch.to[:, 1] / pen.unit / page[1]
    if (outside := (abs(x - 0.5) > 0.51) | (abs(y - 0.5) > 0.51)).any():
        notes.append(f"{sketch.places[outside.argmax()]} lies outside the page, and is drawn too")
    return sketch


def _page(root: Element) -> tuple[Size, set[float]]:
    """The page's size in px, NaN where it has none, and the physical units that it is given in."""
    size, stated = [math.nan, math.nan], set()
    for index, name in enumerate(("width", "height")):
        given = shapes.split_length(root, name)
        if given and given[1] not in ("%", "em"):
            size[index] = shapes.length(root, name, math.nan)
            if not 1e-9 < size[index] < MAX_NUMBER:
                raise BadElement(f"its {name} must be above 0, and below {MAX_NUMBER:g} px")
            stated |= {shapes.PHYSICAL[given[1]]} if given[1] in shapes.PHYSICAL else set()
    width, height = size
    if box := shapes.view_box(root):
        if math.isnan(width):
            width = box[2] if math.isnan(height) else height * box[2] / box[3]
        if math.isnan(height):
            height = width * box[3] / box[2]
    return (width, height), stated


class _Pen:
    """Turns segments into steps. Points are complex numbers, in px with y up."""

    def __init__(self, steps: Steps, unit: float, tolerance: float, gap: float):
        self.unit = unit
        self._gap = gap
        self._steps = steps
        self._tolerance = tolerance
        self._at: complex | None = None
        self._drew = False  # since the pen came down
        self._place = ""
        self._axes = (1 + 0j, 1j, 0j)

    def trace(self, outline: Outline) -> None:
        matrix = outline.to_page
        x_axis, y_axis = complex(matrix.a, -matrix.b), complex(matrix.c, -matrix.d)
        self._axes = x_axis, y_axis, complex(matrix.e, -matrix.f)
        library = shapes.library()
        for segment in shapes.segments(outline.data):
            if isinstance(segment, library.Move):
                continue
            start, end = self._point(segment.start), self._point(segment.end)
            self._reach(start, outline.place)
            if isinstance(segment, library.CubicBezier):
                self._curve(self._point(segment.control1), self._point(segment.control2), end)
            elif isinstance(segment, library.QuadraticBezier):
                control = self._point(segment.control)
                self._curve((start + 2 * control) / 3, (end + 2 * control) / 3, end)
            elif isinstance(segment, library.Arc) and segment.sweep:
                self._arc(segment, start, end)
            elif abs(end - (self._at or 0j)) > _SAME:
                self._draw(LINE, end)

    def finish(self, source: str) -> Sketch:
        if self._at is None:
            raise InputError(f"{source} has no shape to draw")
        self._lift(self._at)
        sketch = self._steps.sketch()
        sketch.tolerance[:-1][sketch.kind[1:] == RAISED] = 0.0  # a stroke is drawn to its very end
        return sketch

    def _point(self, point: Any) -> complex:
        x_axis, y_axis, zero = self._axes
        if point is None or point.x is None or point.y is None:
            raise BadElement("a command in its outline lacks a number")
        return _checked(zero + x_axis * point.x + y_axis * point.y)

    def _to(self, point: complex) -> tuple[float, float, float]:
        return point.real * self.unit, point.imag * self.unit, 0.0

    def _reach(self, start: complex, place: str) -> None:
        if self._at is None or abs(start - self._at) > self._gap:
            if self._at is not None:
                self._lift(self._at)
            self._steps.add(RAISED, self._to(start), place)
            self._steps.add(LINE, self._to(start), place)
            self._at, self._drew = start, False
        self._place = place

    def _lift(self, at: complex) -> None:
        if not self._drew:
            self._steps.add(WAIT, self._to(at), self._place, True)  # a dot
        self._steps.add(RAISED, self._to(at), self._place)

    def _draw(self, kind: int, end: complex, shape: tuple[float, ...] = (0.0,) * 4) -> None:
        self._steps.add(kind, self._to(end), self._place, True, math.nan, self._tolerance, shape)
        self._at, self._drew = end, True

    def _curve(self, first: complex, second: complex, end: complex) -> None:
        if any(abs(point - end) > _SAME for point in (self._at or 0j, first, second)):
            self._draw(BEZIER, end, self._to(_checked(first))[:2] + self._to(_checked(second))[:2])

    def _arc(self, arc: Any, start: complex, end: complex) -> None:
        """It is center + u cos(t) + v sin(t), under any transform."""
        own_u, own_v, own_start = (
            complex(point.x - arc.center.x, point.y - arc.center.y)
            for point in (arc.prx, arc.pry, arc.start)
        )
        if abs(start - (self._at or 0j)) > _SAME:
            self._draw(LINE, start)  # a circle takes its radius from where the tool is
        sweep, center = float(arc.sweep), self._point(arc.center)
        u, v = self._point(arc.prx) - center, self._point(arc.pry) - center
        if not (own_u and own_v and math.isfinite(sweep)):
            self._draw(LINE, end)
        elif min(abs(v - 1j * u), abs(v + 1j * u)) < 1e-9 * abs(u):
            turned = sweep if (u.conjugate() * v).imag > 0 else -sweep
            # svgelements takes the angle from its cosine, which loses half the digits.
            turned += cmath.phase(
                (end - center) * (cmath.rect(1, turned) * (start - center)).conjugate()
            )
            self._draw(CIRCLE, end, (*self._to(center)[:2], turned, 0.0))
        else:
            t = math.atan2((own_start / own_v).real, (own_start / own_u).real)
            count = math.ceil(abs(sweep) / _BEZIER_ANGLE - 1e-6) or 1
            handle = 4 / 3 * math.tan(sweep / count / 4)
            for piece in range(1, count + 1):
                first = start + handle * (v * math.cos(t) - u * math.sin(t))
                t += sweep / count
                start = end if piece == count else center + u * math.cos(t) + v * math.sin(t)
                self._curve(first, start - handle * (v * math.cos(t) - u * math.sin(t)), start)


def _checked(point: complex) -> complex:
    if not (abs(point.real) < MAX_NUMBER and abs(point.imag) < MAX_NUMBER):
        raise BadElement(f"it reaches beyond the limit of {MAX_NUMBER:g} px")
    return point
