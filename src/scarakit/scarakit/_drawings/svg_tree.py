"""The visible outlines of an SVG document, each with the transform that puts it on the page.

svgelements' own walk would draw the insides of symbols, masks and markers, and expands <use>
without a limit, so the tree is walked here.
"""

from __future__ import annotations

from collections import Counter
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scarakit._drawings import svg_shapes as shapes
from scarakit._drawings.sketch import too_many
from scarakit._drawings.svg_shapes import BadElement, Matrix, Size
from scarakit._drawings.svg_style import Styles
from scarakit._errors import InputError
from scarakit._files.text import MAX_FILE_BYTES, MAX_NESTING, parse_number

# Each counts every use of an element.
MAX_ELEMENTS = 200_000
MAX_TOKENS = 1_000_000  # commands and numbers in outlines

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_LINK = "{http://www.w3.org/1999/xlink}href"
_CONTAINERS = ("svg", "g", "a", "switch", "use")
_SKIPPED = {"text": "text", "flowRoot": "text", "foreignObject": "text", "image": "image"}
_NOT_APPLIED = {
    "clip-path": "clipping",
    "mask": "masks",
    "stroke-dasharray": "dashes",
    "marker-start": "markers",
    "marker-end": "markers",
}


class Outline(NamedTuple):
    data: str
    to_page: Matrix
    place: str


class _Context(NamedTuple):
    to_page: Matrix
    size: Size  # what percentages are of
    style: dict[str, str]
    depth: int


def tag_of(element: Element) -> str:
    return element.tag.removeprefix(_NAMESPACE)


def outlines(root: Element, source: str, page: Size) -> tuple[list[Outline], list[str]]:
    """The outlines in the order of the file, and notes on what is left out."""
    walk = _Walk(root, source)
    walk.visit(root, _Context(shapes.library().Matrix(), page, {}, 0), page)
    return walk.outlines, walk.notes()


class _Walk:
    def __init__(self, root: Element, source: str):
        self.outlines: list[Outline] = []
        self._source = source
        self._by_id = {each.get("id"): each for each in reversed(list(root.iter()))}
        self._styles = Styles([each.text or "" for each in root.iter() if tag_of(each) == "style"])
        self._numbers: dict[Element, int] = {}
        seen: Counter[str] = Counter()
        for element in root.iter():
            seen[element.tag] += 1
            self._numbers[element] = seen[element.tag]
        self._sizes: dict[Element, tuple[int, int, int, int]] = {}
        self._skipped: Counter[str] = Counter()
        self._not_applied: set[str] = set()
        self._measure(root, 0)

    def notes(self) -> list[str]:
        notes = []
        if self._skipped:
            counts = [f"{n} {what} element{'s' * (n > 1)}" for what, n in self._skipped.items()]
            hint = "; convert text to paths to draw it" if "text" in self._skipped else ""
            notes.append(f"skipped: {', '.join(counts)}{hint}")
        if self._styles.unread:
            self._not_applied.add("style rules that select by more than a tag, class or id")
        if self._not_applied:
            notes.append(
                f"whole outlines are drawn, without {', '.join(sorted(self._not_applied))}"
            )
        return notes

    def visit(self, element: Element, parent: _Context, window: Size | None = None) -> None:
        """`window` is the size that the page or a <use> gives to an <svg> or a <symbol>."""
        tag = tag_of(element)
        if tag in _SKIPPED:
            self._skipped[_SKIPPED[tag]] += 1
        elif tag in shapes.SHAPES or tag in _CONTAINERS or (tag == "symbol" and window):
            style = self._styles.of(element, tag, parent.style)
            if style.get("display") == "none" or parse_number(style.get("opacity", "1")) == 0:
                self._skipped["hidden"] += 1
                return
            try:
                self._draw(element, tag, self._enter(parent, style), window)
            except BadElement as error:
                raise InputError(f"{self._source}, {self._place(element)}: {error}") from None

    def _enter(self, parent: _Context, style: dict[str, str]) -> _Context:
        to_page = parent.to_page
        if "transform" in style:
            if style.get("transform-origin", "").replace("px", "").strip("0 "):
                raise BadElement("transform-origin is not supported; save it as plain SVG")
            to_page = shapes.transform(style["transform"]) * to_page
        for name, what in _NOT_APPLIED.items():
            if style.get(name, "none") != "none":
                self._not_applied.add(what)
        return _Context(to_page, parent.size, style, parent.depth + 1)

    def _draw(self, element: Element, tag: str, here: _Context, window: Size | None) -> None:
        if tag in shapes.SHAPES:
            self._add(element, tag, here)
            return
        if tag in ("svg", "symbol", "use") and here.depth > 1:
            x = shapes.length(element, "x", here.size[0])
            y = shapes.length(element, "y", here.size[1])
            here = here._replace(to_page=shapes.library().Matrix.translate(x, y) * here.to_page)
        if tag in ("svg", "symbol"):
            inner, size = shapes.viewport(element, window or _window(element, here.size, here.size))
            here = here._replace(to_page=inner * here.to_page, size=size)
        children = self._children(element)
        if tag == "use" and not children:
            self._skipped["linked"] += 1
        for child in children:
            framed = tag == "use" and tag_of(child) in ("svg", "symbol")
            own = _window(child, here.size, here.size) if framed else None
            self.visit(child, here, own and _window(element, here.size, own))

    def _add(self, element: Element, tag: str, here: _Context) -> None:
        stroked = here.style.get("stroke", "none") != "none"
        filled = here.style.get("fill") != "none"
        if here.style.get("visibility") in ("hidden", "collapse") or not (stroked or filled):
            self._skipped["hidden"] += 1
        elif (data := shapes.path_data(element, tag, here.size)).strip():
            self.outlines.append(Outline(data, here.to_page, self._place(element)))
            if filled and tag != "line":
                self._not_applied.add("fills")

    def _children(self, element: Element) -> list[Element]:
        tag = tag_of(element)
        if tag == "use":
            link = element.get("href", element.get(_LINK, "")).strip()
            target = self._by_id.get(link[1:]) if link.startswith("#") else None
            return [] if target is None else [target]
        if tag == "switch":
            drawn = (*shapes.SHAPES, *_CONTAINERS, "text", "image")
            usable = (each for each in element if not each.get("requiredExtensions"))
            return [each for each in usable if tag_of(each) in drawn][:1]
        return list(element) if tag in (*_CONTAINERS, "symbol") else []

    def _measure(self, element: Element, depth: int) -> tuple[int, int, int, int]:
        """The elements, tokens, characters and levels that this expands to, within the limits."""
        if depth + self._sizes.get(element, (0, 0, 0, 0))[3] > MAX_NESTING:
            raise InputError(
                f"{self._source}, {self._place(element)}: <use> refers to itself, or nests deeper "
                f"than the limit of {MAX_NESTING} levels"
            )
        if element not in self._sizes:
            data = element.get("d") or element.get("points") or ""
            tokens = sum(1 for _ in islice(shapes.TOKEN.finditer(data), MAX_TOKENS + 1))
            count, characters, levels = 1, sum(map(len, element.attrib.values())), 0
            self._check_size(count, tokens, characters)
            for child in self._children(element):
                more = self._measure(child, depth + 1)
                count, tokens, characters = count + more[0], tokens + more[1], characters + more[2]
                levels = max(levels, more[3] + 1)
                self._check_size(count, tokens, characters)
            self._sizes[element] = count, tokens, characters, levels
        return self._sizes[element]

    def _check_size(self, elements: int, tokens: int, characters: int) -> None:
        for size, limit, what in (
            (elements, MAX_ELEMENTS, "elements"),
            (tokens, MAX_TOKENS, "commands and numbers in its outlines"),
            (characters, MAX_FILE_BYTES, "characters"),
        ):
            if size > limit:
                raise too_many(self._source, f"{what}, with every <use> counted", limit)

    def _place(self, element: Element) -> str:
        name = element.get("id")
        return f"{tag_of(element)} {repr(name[:40]) if name else self._numbers[element]}"


def _window(element: Element, whole: Size, default: Size) -> Size:
    width = shapes.length(element, "width", whole[0], default[0])
    return width, shapes.length(element, "height", whole[1], default[1])
