"""Colours as CSS writes them, read by svgelements."""

from __future__ import annotations

import re
from functools import lru_cache

from scarakit._errors import require

BLACK, WHITE = "#000000", "#ffffff"
_WRITTEN_OUT = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|(?:rgb|hsl)a?\(.*\)")
_CACHED = 1024  # colours that are remembered; most files repeat a few of them very often


@lru_cache(maxsize=_CACHED)
def parse_color(text: str) -> tuple[str, float] | None:
    """The colour as "#rrggbb", and its opacity; None for text that is no colour."""
    text = text.strip().lower()
    if text == "transparent":
        return BLACK, 0.0
    if "(" in text and "," not in text:  # as in "rgb(0 0 0 / 50%)"
        text = ",".join(text.replace("/", " ").split()).replace("(,", "(").replace(",)", ")")
    opacity = 1.0
    try:
        if text.count(",") == 3:
            text, _, last = text.removesuffix(")").rpartition(",")
            text, last = text.replace("a(", "(") + ")", last.strip()
            opacity = float(last.removesuffix("%")) / (100 if last.endswith("%") else 1)
        color = require("svgelements", "reading a colour").Color(text)
        code = f"#{color.red:02x}{color.green:02x}{color.blue:02x}"
    except (ArithmeticError, TypeError, ValueError):
        return None
    # The library takes an unknown name for black, and a word such as "bad" for digits.
    digits = re.fullmatch("[0-9a-f]+", text)
    known = _WRITTEN_OUT.fullmatch(text) or text == "black" or (code != BLACK and not digits)
    return (code, opacity * color.alpha / 255) if known else None


def luminance(color: str) -> float:
    """A colour's lightness, from 0 for black to 1 for white, weighted as for a CSS mask."""
    red, green, blue = bytes.fromhex(color[1:])
    return (0.2125 * red + 0.7154 * green + 0.0721 * blue) / 255
