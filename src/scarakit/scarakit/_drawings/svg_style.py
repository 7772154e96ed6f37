"""As much of CSS as decides whether an SVG element is seen, and where."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

_INHERITED = ("fill", "stroke", "visibility", "stroke-dasharray", "marker-start", "marker-end")
_OWN = ("display", "opacity", "transform", "transform-origin", "clip-path", "mask")
_PROPERTIES = _INHERITED + _OWN
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"\*|[\w-]+|[\w-]*[.#][\w-]+")


class Styles:
    """The rules of a document's <style> elements that select by tag, class or id."""

    def __init__(self, sheets: list[str]):
        self._rules: dict[str, dict[str, tuple[int, str]]] = {}
        self.unread = False  # whether a rule that matters has another kind of selector
        for order, rule in enumerate(_COMMENT.sub("", "\n".join(sheets)).split("}")):
            selectors, _, body = rule.partition("{")
            self.unread |= "{" in body and selectors.lstrip().startswith("@media")
            if "{" in body or not (values := _declarations(body)):
                continue
            for selector in map(str.strip, selectors.rpartition(";")[2].split(",")):
                if _SIMPLE_SELECTOR.fullmatch(selector):
                    ordered = {name: (order, value) for name, value in values.items()}
                    self._rules.setdefault(selector, {}).update(ordered)
                else:
                    self.unread = True

    def of(self, element: Element, tag: str, parent: dict[str, str]) -> dict[str, str]:
        """An element's properties, given its parent's."""
        own = {name: element.attrib[name].strip() for name in _PROPERTIES if name in element.attrib}
        if self._rules:
            classes = [f".{name}" for name in element.get("class", "").split()]
            name = f"#{element.get('id')}"
            for rank in (["*"], [tag], classes, [tag + c for c in classes], [name], [tag + name]):
                found = [item for key in rank for item in self._rules.get(key, {}).items()]
                own |= {key: value for key, (_, value) in sorted(found, key=lambda item: item[1])}
        own |= _declarations(element.get("style", ""))
        style = {name: parent[name] for name in _INHERITED if name in parent}
        return style | {name: value for name, value in own.items() if value != "inherit"}


def _declarations(text: str) -> dict[str, str]:
    pairs = (declaration.lower().partition(":") for declaration in text.split(";"))
    return {
        name.strip(): value.replace("!important", "").strip()
        for name, _, value in pairs
        if name.strip() in _PROPERTIES
    }
