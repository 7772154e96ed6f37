"""Clip paths, masks, and the windows of nested pictures."""

from __future__ import annotations

import math
from collections.abc import Callable
from xml.etree.ElementTree import Element

import numpy as np

from scarakit._drawings.flat.areas import Clip, area_of, band_along, shapely
from scarakit._drawings.flat.colors import luminance
from scarakit._drawings.flat.strokes import Area, flattened, polyline
from scarakit._drawings.svg import shapes
from scarakit._drawings.svg.context import Context, Painted
from scarakit._drawings.svg.document import Document
from scarakit._drawings.svg.outlines import Frame
from scarakit._drawings.svg.paint import linked
from scarakit._drawings.svg.shapes import Size, tag_of
from scarakit._drawings.svg.style import Style, Styles
from scarakit._drawings.svg.text import with_font_size

Box = tuple[float, float, float, float]  # x, y, width and height
_Measure = Callable[[], Box | None]  # an element's bounding box, which is seldom needed

_FAINTEST = 0.05  # the share that a mask must let through, for a line to count as seen
_ROUNDING = 1e-6  # the share of a window's size by which its contents may pass it unclipped
_PROPERTIES = {"clip-path": "clipPath", "mask": "mask"}
_MOST_CACHED = 100  # clips; few will do, as a clip is mostly shared by neighbours


class Clipper:
    """Cuts painted figures to their clips, masks and windows.

    `visit` walks an element. What cannot be applied is named in `not_applied`.
    """

    class Unknown(Exception):
        """A clip or mask is made of text or an image, whose shape we do not know."""

    def __init__(
        self,
        document: Document,
        styles: Styles,
        unit: float,
        visit: Callable[[Element, Context], list[Painted]],
        not_applied: set[str],
    ):
        self._document, self._styles, self._unit = document, styles, unit
        self._visit, self._not_applied = visit, not_applied
        self._clips: dict[tuple[object, ...], Clip | None] = {}

    def applied(self, found: list[Painted], here: Context, box: _Measure) -> list[Painted]:
        """What the clip and the mask of an element's style leave of it."""
        for name, tag in _PROPERTIES.items():
            value = here.style.get(name, "none")
            element = linked(value, self._document.by_id) if found else None
            if element is not None and tag_of(element) == tag:
                if clip := self._clip(element, here, box):
                    found = [each for each in found if clip.cut(each.figure)]
                if tag == "clipPath":  # which may be clipped itself
                    self._document.spend(element, here.depth)
                    inner = here._replace(style=self._style(element), depth=here.depth + 1)
                    found = self.applied(found, inner, box)
            elif found and value != "none" and not value.startswith("url("):
                self._not_applied.add("CSS shapes as clips")
        return found

    def within(self, found: list[Painted], here: Context, window: Size) -> list[Painted]:
        """What lies in the window of a nested <svg> or a <symbol>."""
        if math.isnan(sum(window)) or not (box := self.box(found, here)):
            return found
        x, y, width, height = box
        if min(x, y, window[0] - x - width, window[1] - y - height) > -_ROUNDING * max(window):
            return found
        clip = Clip(self._rectangle((0, 0, *window), here))
        return [each for each in found if clip.cut(each.figure)]

    def box(self, found: list[Painted], here: Context) -> Box | None:
        """The bounding box, in the element's own coordinates."""
        frame = Frame(here.to_page, self._unit)
        points = [flattened(stroke)[0] for each in found for stroke in each.figure.strokes]
        if not points or not frame.zoom:
            return None
        local = frame.to_element(np.concatenate(points))
        return local.real.min(), local.imag.min(), np.ptp(local.real), np.ptp(local.imag)

    def boxed(self, found: list[Painted], here: Context) -> list[Painted]:
        """Reduce the figures to their bounding box, which a browser takes into the parent's."""
        if box := self.box(found, here):
            found[0].figure.strokes = [polyline(self._corners(box, here))]
        return found[:1]

    def _clip(self, element: Element, here: Context, measure: _Measure) -> Clip | None:
        """The clip for a <clipPath> or a <mask> as it is used here; None if it is unknown."""
        role = tag_of(element)
        units = element.get("clipPathUnits" if role == "clipPath" else "maskContentUnits")
        has_region = role == "mask" and element.get("maskUnits") != "userSpaceOnUse"
        by_box = units == "objectBoundingBox"
        box = measure() if by_box or (has_region and "width" in element.attrib) else None
        m = here.to_page
        key = element, box, here.size, m.a, m.b, m.c, m.d, m.e, m.f
        if key not in self._clips:
            if len(self._clips) > _MOST_CACHED:
                self._clips.clear()
            try:
                self._clips[key] = Clip(self._area(element, here, box, by_box))
            except Clipper.Unknown:
                self._not_applied.add("clips and masks that are made of text or images")
                self._clips[key] = None
        return self._clips[key]

    def _area(self, element: Element, here: Context, box: Box | None, by_box: bool) -> Area:
        """The area of the paper that a <clipPath> or a <mask> lets through."""
        role, style, matrix = tag_of(element), self._style(element), shapes.library().Matrix
        to_page = here.to_page
        if by_box and box:
            to_page = matrix(box[2], 0, 0, box[3], box[0], box[1]) * to_page
        if role == "clipPath":
            to_page = shapes.transform(style.get("transform", "none")) * to_page
        inner = Context(to_page, (1, 1) if by_box else here.size, style, here.depth + 1, role=role)
        parts = []
        for child in element:
            self._document.spend(child, inner.depth)
            parts += self._visit(child, inner)
        if role == "clipPath":
            return shapely().union_all([area_of(part.figure) for part in parts])
        area = _let_through(parts, style.get("mask-type") == "alpha")
        if region := self._region(element, here, box):
            area = area.intersection(self._rectangle(region, here))
        return area

    def _region(self, mask: Element, here: Context, box: Box | None) -> Box | None:
        """The rectangle beyond which a mask hides all, where it states one."""
        in_user_units = mask.get("maskUnits") == "userSpaceOnUse"
        if "width" not in mask.attrib or not (in_user_units or box):
            return None
        whole = here.size if in_user_units else (1.0, 1.0)
        defaults = {"x": -0.1, "y": -0.1, "width": 1.2, "height": 1.2}  # the SVG standard's
        x, y, width, height = (
            shapes.length(mask, name, whole[i % 2], share * whole[i % 2])
            for i, (name, share) in enumerate(defaults.items())
        )
        if box and not in_user_units:
            return box[0] + x * box[2], box[1] + y * box[3], width * box[2], height * box[3]
        return None if math.isnan(x + y + width + height) else (x, y, width, height)

    def _corners(self, box: Box, here: Context) -> list[complex]:
        frame, (x, y, width, height) = Frame(here.to_page, self._unit), box
        shares = (0, 0), (1, 0), (1, 1), (0, 1)
        return [frame.at(x + u * width, y + v * height) for u, v in shares]

    def _rectangle(self, box: Box, here: Context) -> Area:
        corners = [(corner.real, corner.imag) for corner in self._corners(box, here)]
        return shapely().Polygon(corners).buffer(0)

    def _style(self, element: Element) -> Style:
        """A clip's style, which it inherits from where it stands, not from where it is used."""
        parent = self._document.parents.get(element)
        outer = {} if parent is None else self._style(parent)
        return with_font_size(self._styles.of(element, tag_of(element), outer), outer)


def _let_through(parts: list[Painted], by_alpha: bool) -> Area:
    """The area that a mask shows: light paint adds to it, and dark paint over that takes away."""
    lib = shapely()
    runs: list[tuple[bool, list[Area]]] = []
    for figure, stroke_opacity, fill_opacity, width, _ in parts:
        for color, share, filled in (
            (figure.fill, fill_opacity, 1),
            (figure.color, stroke_opacity, 0),
        ):
            light = bool(color) and share * (1.0 if by_alpha else luminance(color)) >= _FAINTEST
            if light or (color and share > 1 - _FAINTEST):
                if not runs or runs[-1][0] != light:
                    runs.append((light, []))
                runs[-1][1].append(area_of(figure) if filled else band_along(figure.strokes, width))
    area = lib.Polygon()
    for light, areas in runs:
        area = (area.union if light else area.difference)(lib.union_all(areas))
    return area
