"""An SVG document's elements: their names, their references, and the limits on their number."""

from __future__ import annotations

from collections import Counter
from itertools import islice
from xml.etree.ElementTree import Element

from scarakit._drawings.sketch import too_many
from scarakit._drawings.svg.shapes import SHAPES, TOKEN, tag_of
from scarakit._errors import InputError
from scarakit._files.text import MAX_FILE_BYTES, MAX_NESTING

# These bound time and memory, so each counts every use of an element, a clip or a mask.
MAX_ELEMENTS = 200_000
MAX_TOKENS = 1_000_000  # commands and numbers in outlines
CONTAINERS = ("svg", "g", "a", "switch", "use")

_LINK = "{http://www.w3.org/1999/xlink}href"
_INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"


class Document:
    """A parsed SVG file, with its elements by id and their parents. `source` is its name."""

    def __init__(self, root: Element, source: str):
        self.root, self.source = root, source
        self.by_id = {each.get("id"): each for each in reversed(list(root.iter()))}
        self.parents = {child: parent for parent in root.iter() for child in parent}
        self._numbers: dict[Element, int] = {}
        seen: Counter[str] = Counter()
        for element in root.iter():
            seen[element.tag] += 1
            self._numbers[element] = seen[element.tag]
        self._sizes: dict[Element, tuple[int, int, int, int]] = {}
        self._spent = 0, 0, 0

    def place(self, element: Element) -> str:
        """How messages name an element."""
        name = element.get("id")
        return f"{tag_of(element)} {repr(name[:40]) if name else self._numbers[element]}"

    def names(self, group: Element) -> tuple[list[str], bool]:
        """A group's names, the one that its author gave first; and whether it is a layer."""
        names = (group.get(key) for key in (f"{_INKSCAPE}label", "data-name", "id"))
        is_layer = group.get(f"{_INKSCAPE}groupmode") == "layer" or self.parents[group] is self.root
        return [name for name in names if name], is_layer

    def children(self, element: Element) -> list[Element]:
        """The elements that are drawn with this one: its children, or the target of a <use>."""
        tag = tag_of(element)
        if tag == "use":
            link = element.get("href", element.get(_LINK, "")).strip()
            target = self.by_id.get(link[1:]) if link.startswith("#") else None
            return [] if target is None else [target]
        usable = [each for each in element if _applies(each)]
        if tag == "switch":
            drawn = (*SHAPES, *CONTAINERS, "text", "image")
            return [each for each in usable if tag_of(each) in drawn][:1]
        return usable if tag in (*CONTAINERS, "symbol") else []

    def spend(self, element: Element, depth: int) -> None:
        """Count all that an element expands to against the limits, before it is expanded."""
        more = self._measure(element, depth)
        self._spent = self._checked(*(a + b for a, b in zip(self._spent, more, strict=False)))

    def _measure(self, element: Element, depth: int) -> tuple[int, int, int, int]:
        """The elements, tokens, characters and levels that this expands to."""
        if depth + self._sizes.get(element, (0, 0, 0, 0))[3] > MAX_NESTING:
            raise InputError(
                f"{self.source}, {self.place(element)}: a <use>, clip or mask refers to itself, or "
                f"nests deeper than the limit of {MAX_NESTING} levels"
            )
        if element not in self._sizes:
            data = element.get("d") or element.get("points") or ""
            tokens = sum(1 for _ in islice(TOKEN.finditer(data), MAX_TOKENS + 1))
            characters = 0 if tag_of(element) == "image" else sum(map(len, element.attrib.values()))
            size, levels = self._checked(1, tokens, characters), 0
            for child in self.children(element):
                more = self._measure(child, depth + 1)
                size = self._checked(*(a + b for a, b in zip(size, more, strict=False)))
                levels = max(levels, more[3] + 1)
            self._sizes[element] = *size, levels
        return self._sizes[element]

    def _checked(self, elements: int, tokens: int, characters: int) -> tuple[int, int, int]:
        for size, limit, what in (
            (elements, MAX_ELEMENTS, "elements"),
            (tokens, MAX_TOKENS, "commands and numbers in its outlines"),
            (characters, MAX_FILE_BYTES, "characters"),
        ):
            if size > limit:
                raise too_many(self.source, f"{what}, with every <use> counted", limit)
        return elements, tokens, characters


def _applies(element: Element) -> bool:
    """Whether an element's conditions hold, for a browser in English with no extensions."""
    languages = element.get("systemLanguage", "en").replace(",", " ").split()
    english = any(language.partition("-")[0].lower() == "en" for language in languages)
    return english and not element.get("requiredExtensions")
