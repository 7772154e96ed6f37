"""Text and tables in the panel. They are written as HTML, with every name and value escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

import viser

_STYLE = (
    "padding: 0.1em 0.75em 0.6em; font-size: 0.8em; overflow-wrap: anywhere; "
    "white-space: pre-wrap; font-variant-numeric: tabular-nums"
)


def digits(value: float, places: int = 4) -> str:
    """Write a number with so many decimals. Adding 0.0 turns -0.0 into 0.0."""
    return f"{round(float(value), places) + 0.0:.{places}f}"


class Readout:
    """A place in the panel that shows a text or a table, and is sent only when it changes."""

    def __init__(self, gui: viser.GuiApi, order: float | None = None):
        self._handle = gui.add_html("", order=order)

    def say(self, text: str, *, bad: bool = False) -> None:
        """Show a text, in red if it is `bad`."""
        self._show(escape(text), "; color: #c92a2a" if bad else "", "alert" if bad else "status")

    def table(self, rows: Iterable[tuple[str, str]], colors: Sequence[str] = ()) -> None:
        """Show rows of names and values. With `colors`, they are a chart's legend."""
        lines = []
        for index, (name, value) in enumerate(rows):
            key = f'<b style="color: {colors[index]}">&#9632;</b> ' if colors else ""
            lines.append(
                f'<div style="display: flex; justify-content: space-between; gap: 1em">'
                f"<span>{key}{escape(name)}</span> <span>{escape(value)}</span></div>"
            )
        self._show("".join(lines), "; max-height: 16em; overflow-y: auto", "group")

    def _show(self, html: str, style: str, role: str) -> None:
        content = html and f'<div role="{role}" style="{_STYLE}{style}">{html}</div>'
        if content != self._handle.content:
            self._handle.content = content
