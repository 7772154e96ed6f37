"""What an element's style paints: the colours of its stroke and its fill, if they can be seen."""

from __future__ import annotations

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from scarakit._drawings.flat.colors import BLACK, parse_color
from scarakit._drawings.svg.style import Style
from scarakit._files.text import parse_number

_LINK = re.compile(r"url\(\s*['\"]?#([^'\")]*)['\"]?\s*\)\s*(.*)")
_GREY = "#808080"  # stands for a gradient or a pattern


def linked(value: str, by_id: Mapping[str | None, Element]) -> Element | None:
    """The element that a value such as "url(#name)" names."""
    match = _LINK.fullmatch(value)
    return by_id.get(match[1].strip()) if match else None


def opacity(style: Style, name: str) -> float:
    """The opacity called `name`, from 0 to 1. What cannot be read is 1, as in a browser."""
    text = style.get(name, "1")
    number = parse_number(text.removesuffix("%"))
    return 1.0 if number is None else min(max(number / (100 if "%" in text else 1), 0.0), 1.0)


def paint(style: Style, part: str, by_id: Mapping[str | None, Element]) -> tuple[str, float]:
    """The colour and the opacity of the "stroke" or the "fill"; no colour if none is seen."""
    value, share = style.get(part, "black" if part == "fill" else "none"), 1.0
    if link := _LINK.fullmatch(value):
        value = _GREY if linked(value, by_id) is not None else link[2].lower() or "none"
    if value == "currentcolor":
        value = style.get("color", "black")
    color, share = parse_color(value.partition("icc-color")[0]) or (BLACK, 1.0)
    share *= opacity(style, f"{part}-opacity")
    width = re.match(r"[-+.0-9e]*[0-9]", style.get("stroke-width", "1"))
    thin = part == "stroke" and width is not None and parse_number(width[0]) == 0
    return ("", 0.0) if value == "none" or share <= 0 or thin else (color, share)
