"""Tables and pictures as HTML, for a notebook. All that is written into them stays text."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from scarakit._errors import MissingDependency, require

_PIXELS_PER_INCH = 90  # more gives a sharper picture, and a larger notebook


def table(caption: str, head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """A table, with its numbers to four digits."""
    lines = [_row("th", head), *(_row("td", row) for row in rows)]
    return f"<p>{escape(caption)}</p><table>{''.join(lines)}</table>"


def picture(draw: Callable[[Any], object], size: tuple[float, float]) -> str:
    """What `draw` puts on a figure of this size in inches; nothing without matplotlib."""
    try:
        figure = require("matplotlib.figure", "a plot").Figure(size, layout="constrained")
    except MissingDependency:
        return ""
    draw(figure)
    figure.savefig(data := io.BytesIO(), format="png", dpi=_PIXELS_PER_INCH)
    encoded = base64.b64encode(data.getvalue()).decode()
    return f'<img alt="a plot" src="data:image/png;base64,{encoded}">'


def _row(tag: str, cells: Iterable[object]) -> str:
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"
