"""A <text> element in the single-stroke font."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from scarakit._drawings.flat.lettering import Lettering
from scarakit._drawings.flat.strokes import Stroke
from scarakit._drawings.svg.outlines import Frame
from scarakit._drawings.svg.shapes import Size, measure, tag_of
from scarakit._drawings.svg.style import Style, Styles

USUAL_SIZE = 16.0  # px, a browser's default
_CAPITAL = 0.7  # of the font's size, as in most fonts
_SIZE = re.compile(r"(?<![\w.])[0-9.]+(?:px|pt|pc|mm|cm|in|em|%)")
_ANCHORS = {"middle": 0.5, "end": 1.0}


@dataclass
class _Chunk:
    """Pieces of text that are aligned as one, each with its place (x + iy), height and style."""

    anchor: float
    pieces: list[tuple[str, complex, float, Style]] = field(default_factory=list)


def with_font_size(style: Style, parent: Style) -> Style:
    """The style with its font's size as a plain number, which its children inherit."""
    outer = parent.get("font-size", str(USUAL_SIZE))
    given = style.get("font-size", outer)
    if given == outer and (in_font := _SIZE.search(style.get("font", ""))):
        given = in_font[0]
    if given != outer and (_SIZE.fullmatch(given) or re.fullmatch(r"[0-9]*\.?[0-9]+", given)):
        try:
            return style | {
                "font-size": repr(measure(given, "font-size", float(outer), float(outer)))
            }
        except ValueError:
            pass
    return style if given == outer else style | {"font-size": outer}


class Typesetter:
    """Follows the position through a <text> and its <tspan>s."""

    def __init__(self, styles: Styles, lettering: Lettering, size: Size):
        self._styles, self._lettering, self._size = styles, lettering, size
        self._chunks: list[_Chunk] = []
        self._at, self._spaced = 0j, True

    def strokes(
        self, text: Element, style: Style, frame: Frame
    ) -> Iterator[tuple[list[Stroke], Style]]:
        """The strokes of each piece, with its style."""
        self._enter(text, style)
        for chunk in (chunk for chunk in self._chunks if chunk.pieces):
            last, at, height, _ = chunk.pieces[-1]
            width = (at - chunk.pieces[0][1]).real + height * self._lettering.width(last.rstrip())
            for words, at, height, piece_style in chunk.pieces:
                start = frame.at(at.real - chunk.anchor * width, at.imag)
                frame.at(at.real + height * len(words), at.imag - height)  # within the limits
                yield (
                    self._lettering.write(words, start, height * frame.x, -height * frame.y),
                    piece_style,
                )

    def _enter(self, element: Element, style: Style) -> None:
        size = float(style.get("font-size", USUAL_SIZE))

        def first(name: str, axis: int, default: float) -> float:
            """The first length in an attribute, which may list one for each letter."""
            words = element.get(name, "").replace(",", " ").split()
            return measure(words[0], name, self._size[axis], size) if words else default

        if "x" in element.attrib or "y" in element.attrib or not self._chunks:
            self._chunks.append(_Chunk(_ANCHORS.get(style.get("text-anchor", ""), 0.0)))
        self._at = complex(first("x", 0, self._at.real), first("y", 1, self._at.imag))
        self._at += complex(first("dx", 0, 0.0), first("dy", 1, 0.0))
        self._add(element.text, size, style)
        for child in element:
            if tag_of(child) in ("tspan", "a"):
                child_style = with_font_size(self._styles.of(child, tag_of(child), style), style)
                if child_style.get("display") != "none":
                    self._enter(child, child_style)
            self._add(child.tail, size, style)

    def _add(self, text: str | None, size: float, style: Style) -> None:
        words = re.sub(r"[ \t\n]+", " ", text or "")
        if words := words.lstrip(" ") if self._spaced else words:
            self._chunks[-1].pieces.append((words, self._at, _CAPITAL * size, style))
            self._at += _CAPITAL * size * self._lettering.width(words)
            self._spaced = words.endswith(" ")
