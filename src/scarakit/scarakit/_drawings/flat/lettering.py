"""Text in a single-stroke font: Hershey's Simplex Roman."""

from __future__ import annotations

import unicodedata
from functools import cache
from typing import Any

from scarakit._drawings.flat.strokes import Drawing, Figure, Stroke, polyline
from scarakit._drawings.sketch import SAME_POINT, listed, too_many
from scarakit._errors import InputError, require

MAX_CHARACTERS = 50_000  # in one file; it bounds time and memory, as each takes many moves
LINE_PITCH = 1.6  # from one line's base to the next, in heights of a capital
_BASE_LINE, _CAPITAL = 9, 21  # in the font's own units, whose y points down
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212\xd7", "''\"\"---x")
_TAB = 4  # characters from one tab stop to the next, as in many editors


@cache
def _glyphs() -> dict[str, Any]:
    font = require("HersheyFonts", "writing text", "drawings", "Hershey-Fonts").HersheyFonts()
    font.load_default_font("futural")
    return dict(font.all_glyphs)


class Lettering:
    """Writes the text of one file, and keeps track of what it could not."""

    def __init__(self, source: str):
        self._source, self._count = source, 0
        self._changed: dict[str, None] = {}

    def width(self, text: str) -> float:
        """The width of a line of text, in heights of a capital."""
        return float(sum(_glyphs()[letter].char_width for letter in self._plain(text)) / _CAPITAL)

    def write(self, text: str, start: complex, along: complex, up: complex) -> list[Stroke]:
        """The strokes of one line of text, on the base line from `start`.

        `along` and `up` are the text's directions, and are each a capital's height long.
        """
        self._count += len(text)
        if self._count > MAX_CHARACTERS:
            raise too_many(self._source, "characters of text", MAX_CHARACTERS)
        strokes = []
        along, up = along / _CAPITAL, up / _CAPITAL
        for glyph in map(_glyphs().__getitem__, self._plain(text)):
            zero = start - glyph.left_offset * along + _BASE_LINE * up
            strokes += [polyline([zero + x * along - y * up for x, y in s]) for s in glyph.strokes]
            start += glyph.char_width * along
        return [stroke for stroke in strokes if stroke]

    def notes(self) -> list[str]:
        """A note for the user on the characters that the font lacks, if there were any."""
        if not self._changed:
            return []
        letters = listed([repr(letter) for letter in self._changed])
        return [f"the font has only ASCII, so these lose their accent or become '?': {letters}"]

    def _plain(self, text: str) -> str:
        """The text in ASCII: accents are dropped, and what has no plain form becomes "?"."""
        letters = []
        for letter in text.translate(_PLAIN):
            if not " " <= letter <= "~" and not letter.isspace():
                self._changed[letter] = None
            parts = unicodedata.normalize("NFKD", " " if letter.isspace() else letter)
            letters += [
                c if " " <= c <= "~" else "?" for c in parts if not unicodedata.combining(c)
            ]
        return "".join(letters)


def read_plain_text(text: str, source: str, height: float) -> Drawing:
    """The lines of a text file. The zero is at the top left of the first capital."""
    lettering, figures = Lettering(source), []
    for row, line in enumerate(text.expandtabs(_TAB).split("\n")):
        start = -1j * height * (1 + row * LINE_PITCH)
        if strokes := lettering.write(line, start, height, 1j * height):
            figures.append(Figure(strokes, f"line {row + 1}"))
    if not figures:
        raise InputError(f"{source} has no text to write")
    return Drawing(figures, True, SAME_POINT, notes=lettering.notes())
