"""As much of CSS as decides whether an SVG element is seen, where, and in which colour."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree.ElementTree import Element

from scarakit._drawings.sketch import too_many
from scarakit._errors import require

Style: TypeAlias = dict[str, str]
MAX_MATCHES = 5_000_000  # complex selectors times elements; it bounds the time to match them

_INHERITED = frozenset[str]().union(
    ("fill", "fill-opacity", "fill-rule", "clip-rule", "color", "visibility"),
    ("stroke", "stroke-opacity", "stroke-width", "stroke-dasharray", "stroke-dashoffset"),
    ("marker-start", "marker-end", "font-size", "text-anchor"),
)
_PROPERTIES = _INHERITED.union(
    ("display", "opacity", "overflow", "font", "clip-path", "mask", "mask-type"),
    ("transform", "transform-origin", "transform-box"),
)
# As attributes these are geometry, which is read. Set by a style, they are only reported.
UNREAD = frozenset(("scale", "rotate", "translate", "d", "r", "rx", "ry", "cx", "cy"))
_DECLARED = _PROPERTIES | UNREAD | {"background", "background-color"}
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"\*|[\w-]+|[\w-]*[.#][\w-]+")
_ON_SCREEN = re.compile(r"@media\s+(?:only\s+)?(?:screen|all)\s*")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*(?:\([^()]*\))?))?\)")
_Weight: TypeAlias = tuple[bool, tuple[int, int, int], int]  # !important, specificity, order
_INLINE = (1_000_000, 0, 0)  # the specificity of a style attribute
_LONGEST_VARIABLE = 200  # characters; variables that hold each other could grow without end


class Styles:
    """A document's style sheets. Only a selector beyond a tag, class or id needs cssselect2."""

    def __init__(self, root: Element, sheets: list[str], source: str):
        self._rules: dict[str | Element, dict[str, tuple[_Weight, str]]] = defaultdict(dict)
        complex_rules = []
        for order, (selectors, body) in enumerate(_rules_in(_COMMENT.sub("", "\n".join(sheets)))):
            values = list(_declarations(body))
            for selector in re.split(r",(?![^(\[]{0,99}[)\]])", selectors) if values else ():
                if _SIMPLE_SELECTOR.fullmatch(selector := selector.strip()):
                    counts = selector.count("#"), selector.count("."), int(selector[0] not in "*.#")
                    self._add(selector, counts, order, values)
                else:
                    complex_rules.append((selector, order, values))
        if complex_rules:
            self._match(root, complex_rules, source)

    def of(self, element: Element, tag: str, parent: Style) -> Style:
        """An element's properties, given its parent's.

        This is CSS's cascade. What is inherited yields to an attribute, and that to a rule. Among
        rules, !important counts first, then the selector's specificity, and then the order.
        """
        declared = {
            name: _plain(text) for name, text in element.attrib.items() if name in _PROPERTIES
        }
        found = [
            ((must, _INLINE, 0), n, v) for n, v, must in _declarations(element.get("style", ""))
        ]
        if self._rules:
            names = [f".{name}" for name in element.get("class", "").split()]
            names.append(f"#{element.get('id')}")
            keys: list[str | Element] = ["*", tag, *names, *(tag + name for name in names), element]
            for key in keys:
                found += [(w, n, v) for n, (w, v) in self._rules.get(key, {}).items()]
        declared |= {name: value for _, name, value in sorted(found, key=lambda each: each[0])}
        style = {n: v for n, v in parent.items() if n in _INHERITED or n.startswith("--")}
        style |= {name: value for name, value in declared.items() if value not in ("inherit", "")}
        for name, value in declared.items():
            if "var(" in value:
                style[name] = _VARIABLE.sub(
                    lambda m: style.get(m[1], m[2] or "")[:_LONGEST_VARIABLE], value
                ).strip()
        return style

    def _add(
        self,
        key: str | Element,
        specificity: tuple[int, int, int],
        order: int,
        values: list[tuple[str, str, bool]],
    ) -> None:
        rules = self._rules[key]
        for name, value, must in values:
            if name not in rules or rules[name][0] <= (must, specificity, order):
                rules[name] = (must, specificity, order), value

    def _match(
        self, root: Element, rules: list[tuple[str, int, list[tuple[str, str, bool]]]], source: str
    ) -> None:
        css = require("cssselect2", f"the style sheet of {source}", "drawings")
        if len(rules) * sum(1 for _ in root.iter()) > MAX_MATCHES:
            raise too_many(source, "pairs of an element and a complex selector", MAX_MATCHES)
        matcher = css.Matcher()
        for selector, order, values in rules:
            try:
                compiled = css.compile_selector_list(selector)
            except (css.SelectorError, RecursionError, SyntaxError):
                continue  # as a browser does
            for each in compiled:
                matcher.add_selector(each, (order, values))
        for wrapper in css.ElementWrapper.from_xml_root(root).iter_subtree():
            for specificity, _, pseudo, (order, values) in matcher.match(wrapper):
                if pseudo is None:
                    self._add(wrapper.etree_element, specificity, order, values)


def _rules_in(sheet: str) -> Iterator[tuple[str, str]]:
    """Selectors and declarations, of the rules that hold on any screen."""
    heads: list[str] = []
    unmet = 0  # of the blocks around
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", sheet):
        if brace == "{":
            unmet += bool(heads) and not _ON_SCREEN.fullmatch(heads[-1])
            heads.append(text.rpartition(";")[2].strip())
        elif brace and heads:
            if not (head := heads.pop()).startswith("@") and not unmet:
                yield head, text
            unmet -= bool(heads) and not _ON_SCREEN.fullmatch(heads[-1])


def _declarations(text: str) -> Iterator[tuple[str, str, bool]]:
    """Names and values, and whether each is !important."""
    for declaration in _COMMENT.sub("", text).split(";") if text else ():
        name, _, value = declaration.partition(":")
        if (name := name.strip().lower()) in _DECLARED or name.startswith("--"):
            value, important, _ = value.partition("!")
            yield name, _plain(value), bool(important)


def _plain(value: str) -> str:
    """A value in lower case, unless it names an element."""
    return value.strip() if "url(" in value else value.strip().lower()
