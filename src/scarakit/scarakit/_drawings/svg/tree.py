"""The walk of an SVG document, which gathers what a browser would paint.

svgelements' own walk would draw the insides of symbols, masks and markers, and expands <use>
without a limit, so the tree is walked here.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from scarakit._drawings.flat.colors import WHITE, parse_color
from scarakit._drawings.flat.lettering import Lettering
from scarakit._drawings.flat.strokes import Figure, Stroke, dashed, has_area
from scarakit._drawings.svg import shapes
from scarakit._drawings.svg.clipping import Box, Clipper
from scarakit._drawings.svg.context import BOX, Context, Painted
from scarakit._drawings.svg.document import CONTAINERS, MAX_ELEMENTS, Document
from scarakit._drawings.svg.outlines import Frame
from scarakit._drawings.svg.paint import opacity, paint
from scarakit._drawings.svg.shapes import BadElement, Size, tag_of
from scarakit._drawings.svg.style import UNREAD, Style, Styles
from scarakit._drawings.svg.text import USUAL_SIZE, Typesetter, with_font_size
from scarakit._errors import InputError

_SKIPPED = {"text": "text", "flowRoot": "text", "foreignObject": "text", "image": "image"}
_BARE = ("clipPath", BOX)  # the roles in which only geometry counts


class Walk:
    """Visits a document's elements, and counts those that it skips.

    `unit` is the length of a px, in m. Without `lettering`, text is skipped.
    """

    def __init__(self, document: Document, unit: float, lettering: Lettering | None):
        self.skipped: Counter[str] = Counter()
        self.not_applied: set[str] = set()
        self.dark_page = False  # whether the page has a background on which white shows
        self.layers: dict[str, None] = {}
        self._document, self._unit, self._lettering = document, unit, lettering
        sheets = [each.text or "" for each in document.root.iter() if tag_of(each) == "style"]
        self._styles = Styles(document.root, sheets, document.source)
        self._clipper = Clipper(document, self._styles, unit, self.visit, self.not_applied)
        self._dashes_left = MAX_ELEMENTS

    def visit(self, element: Element, outer: Context, window: Size | None = None) -> list[Painted]:
        """What an element and its children paint, after their transforms, clips and masks.

        `window` is the size that the page or a <use> gives to an <svg> or a <symbol>.
        """
        tag = tag_of(element)
        written = tag == "text" and self._lettering is not None and outer.role in ("", BOX)
        if tag in _SKIPPED and not written:
            if outer.role in ("clipPath", "mask"):
                raise Clipper.Unknown
            self.skipped[_SKIPPED[tag]] += not outer.role
        elif written or tag in (*shapes.SHAPES, *CONTAINERS) or (tag == "symbol" and window):
            style = with_font_size(self._styles.of(element, tag, outer.style), outer.style)
            share = 1.0 if outer.role in _BARE else opacity(style, "opacity")
            if style.get("display") == "none" or share == 0:
                self.skipped["hidden"] += not outer.role
                return []
            self.not_applied |= {f"{name} in CSS" for name in UNREAD & style.keys()}
            self.dark_page |= not outer.depth and _is_dark(style)
            here = outer._replace(style=style, depth=outer.depth + 1, opacity=outer.opacity * share)
            try:
                here = self._transformed(element, here, window)
                found = self._draw(element, here, window)
                if here.role == BOX:
                    return self._clipper.boxed(found, here)
                return self._clipper.applied(found, here, lambda: self._box(element, here, window))
            except BadElement as error:
                place = f"{self._document.source}, {self._document.place(element)}"
                raise InputError(f"{place}: {error}") from None
        return []

    def _box(self, element: Element, here: Context, window: Size | None) -> Box | None:
        """The box of its geometry, whether that is painted and clipped or not."""
        self._document.spend(element, here.depth)
        return self._clipper.box(self._draw(element, here._replace(role=BOX), window), here)

    def _transformed(self, element: Element, here: Context, window: Size | None) -> Context:
        style, matrix = here.style, shapes.library().Matrix
        if "transform" in style:
            local = shapes.transform(style["transform"])
            box = (0.0, 0.0, *here.size)
            if style.get("transform-box") in ("fill-box", "stroke-box"):
                box = self._box(element, here, window) or box
            x, y = shapes.origin(style.get("transform-origin", "0 0"), box)
            local = matrix.translate(-x, -y) * local * matrix.translate(x, y) if x or y else local
            here = here._replace(to_page=local * here.to_page)
        if tag_of(element) in ("svg", "symbol", "use") and here.depth > 1:
            x, y = (shapes.length(element, name, here.size[i]) for i, name in enumerate("xy"))
            here = here._replace(to_page=matrix.translate(x, y) * here.to_page)
        return here

    def _draw(self, element: Element, here: Context, window: Size | None) -> list[Painted]:
        tag = tag_of(element)
        if tag in shapes.SHAPES or tag == "text":
            return list(self._paint(element, tag, here))
        inner = here
        if tag in ("svg", "symbol"):
            window = window or _window(element, here.size, here.size)
            matrix, size = shapes.viewport(element, window)
            inner = here._replace(to_page=matrix * here.to_page, size=size)
        elif tag == "g":
            names, is_layer = self._document.names(element)
            inner = here._replace(layers=(*here.layers, *names))
        children, found = self._document.children(element), []
        self.skipped["linked"] += tag == "use" and not (children or here.role)
        for child in children:
            framed = tag == "use" and tag_of(child) in ("svg", "symbol")
            child_size = _window(child, inner.size, inner.size) if framed else None
            found += self.visit(
                child, inner, child_size and _window(element, inner.size, child_size)
            )
        if tag == "g" and found and is_layer and not here.role:
            self.layers |= dict.fromkeys(names[:1])
        overflows = here.role == BOX or here.style.get("overflow") in ("visible", "auto")
        if window and here.depth > 1 and not overflows:
            return self._clipper.within(found, here, window)
        return found

    def _paint(self, element: Element, tag: str, here: Context) -> Iterator[Painted]:
        frame = Frame(here.to_page, self._unit)
        if tag == "text" and self._lettering:
            typesetter = Typesetter(self._styles, self._lettering, here.size)
            for strokes, style in typesetter.strokes(element, here.style, frame):
                if strokes and (
                    made := self._painted(strokes, element, here._replace(style=style))
                ):
                    made.figure.color, made.figure.fill = made.figure.fill or made.figure.color, ""
                    yield made
            return
        data = shapes.path_data(element, tag, here.size).strip()
        if data and (made := self._painted([], element, here)):
            made.figure.strokes = strokes = frame.strokes(data)
            if made.figure.color and "stroke-dasharray" in here.style and not here.role:
                self._dash(made.figure, element, here, frame.zoom)
            if made.figure.strokes:
                yield made

    def _painted(self, strokes: list[Stroke], element: Element, here: Context) -> Painted | None:
        """The strokes with their style's colours; None if they would not be seen."""
        style, by_id = here.style, self._document.by_id
        (color, line), (fill, area) = (paint(style, part, by_id) for part in ("stroke", "fill"))
        rule = style.get("clip-rule" if here.role == "clipPath" else "fill-rule")
        zoom = Frame(here.to_page, self._unit).zoom
        seen = (color or fill or here.role in _BARE) and zoom != 0
        if not seen or (style.get("visibility") in ("hidden", "collapse") and here.role != BOX):
            self.skipped["hidden"] += not here.role
            return None
        if any(style.get(name, "none") != "none" for name in ("marker-start", "marker-end")):
            self.not_applied.add("markers")
        if here.role in _BARE:
            color, fill = "", "#000000"
        place = self._document.place(element)
        figure = Figure(strokes, place, here.layers, color, fill, rule == "evenodd")
        width = _sizes(style.get("stroke-width", "1"), here)[:1] if here.role and color else []
        shares = line * here.opacity, area * here.opacity
        return Painted(figure, *shares, zoom * sum(width), "stroke" in style)

    def _dash(self, figure: Figure, element: Element, here: Context, zoom: float) -> None:
        """Cut a figure's strokes into the dashes of its style.

        The edge of a coloured fill shows between the dashes, so that outline stays whole.
        """
        if figure.fill in ("", WHITE) or not has_area(figure.strokes):
            if "pathLength" in element.attrib:
                self.not_applied.add("pathLength")
            elif (dashes := self._dashed(figure.strokes, here, zoom)) is not figure.strokes:
                figure.strokes, figure.fill = dashes, ""

    def _dashed(self, strokes: list[Stroke], here: Context, zoom: float) -> list[Stroke]:
        pattern = [zoom * size for size in _sizes(here.style.get("stroke-dasharray", ""), here)]
        if not pattern or min(pattern) < 0 or not any((pattern * 2)[1::2]):
            return strokes
        offset = zoom * sum(_sizes(here.style.get("stroke-dashoffset", ""), here)[:1])
        found = []
        for stroke in strokes:
            if (dashes := dashed(stroke, pattern, offset, self._dashes_left)) is None:
                raise BadElement(f"the file has more than the limit of {MAX_ELEMENTS:,} dashes")
            self._dashes_left -= len(dashes)
            found += dashes
        return found


def _is_dark(style: Style) -> bool:
    color, opacity = parse_color(style.get("background-color", style.get("background", ""))) or (
        WHITE,
        0,
    )
    return color != WHITE and opacity > 0


def _sizes(text: str, here: Context) -> list[float]:
    """A list of lengths in a style. A browser ignores one that it cannot read."""
    whole, font = math.hypot(*here.size) / math.sqrt(2), here.style.get("font-size", USUAL_SIZE)
    try:
        return [shapes.measure(w, "", whole, float(font)) for w in text.replace(",", " ").split()]
    except BadElement:
        return []


def _window(element: Element, whole: Size, default: Size) -> Size:
    width = shapes.length(element, "width", whole[0], default[0])
    return width, shapes.length(element, "height", whole[1], default[1])
