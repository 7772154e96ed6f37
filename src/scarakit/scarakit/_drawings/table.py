"""CSV as spreadsheets save it: any separator, title rows, decimal commas, grouped digits."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from scarakit._drawings.sketch import MAX_LINE, lines_of
from scarakit._errors import InputError
from scarakit._files.text import parse_number

SEPARATORS = (";", "\t", "|", ",", " ")

_END = "\ud800"
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9][0-9]{{0,2}}(?:[{group} '\u2019\xa0\u202f][0-9]{{3}})+(?:[{mark}][0-9]*)?"
    )
    for mark, group in (".,", ",.")
}
_NOT_NUMERIC = {mark: re.compile(rf"[^0-9+\-{mark}]") for mark in ".,"}
_SPACED_UNIT = re.compile(r" (?=[(\[])")


class OpenQuote(InputError):
    """A quoted cell runs to the end of the file, or beyond the length that a cell may have."""


def rows_of(text: str, source: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty, without empty cells at its end."""
    lines: Iterator[str] = map(partial(_within_limit, source), lines_of(text))
    if separator == " ":
        lines = (_SPACED_UNIT.sub("", " ".join(line.split())) for line in lines)
    # No text has this character, so it ends up in a cell only if a quote is left open.
    ended = chain((line + "\n" for line in lines), [_END])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise csv.Error("a quote is not closed")
            done = reader.line_num
            cells = [cell.strip().strip("\ufeff\u200b") for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise OpenQuote(f"{source}, line {done + 1}: not valid CSV: {error}") from error


def _within_limit(source: str, line: str) -> str:
    """Return the line, or raise InputError if it is too long."""
    if len(line) > MAX_LINE:
        raise InputError(f"{source} has a line longer than the limit of {MAX_LINE:,} characters")
    return line


def number_in(cell: str, mark: str) -> float | None:
    """A cell's value where `mark` is the decimal mark, or None."""
    cell = cell.replace("\u2212", "-").removeprefix("'")
    if mark == "." and (number := parse_number(cell)) is not None:
        return number
    if _GROUPED[mark].fullmatch(cell):
        cell = _NOT_NUMERIC[mark].sub("", cell)
    elif mark == "," and "." in cell:
        return None
    return parse_number(cell.replace(mark, "."))


def decimal_mark(
    cells: Iterable[tuple[int, str]], source: str, separator: str, notes: list[str]
) -> str:
    """The file's decimal mark, "." or ",", judged from (line number, cell) pairs.

    It is the mark of the first cell that can be read in one way only. Failing that, a cell such as
    1,234 is in doubt: its mark is taken as decimal, but a comma raises InputError unless semicolons
    separate the cells.
    """
    doubt: tuple[int, str] | None = None
    for line, cell in cells:
        point, comma = number_in(cell, "."), number_in(cell, ",")
        if (point is None) != (comma is None):
            return "," if point is None else "."
        if point != comma:
            doubt = doubt or (line, cell)
    if doubt is None:
        return "."
    line, cell = doubt
    mark = "," if "," in cell else "."
    if mark == "," and separator != ";":
        raise InputError(
            f"{source}, line {line}: the comma in {cell!r} may mark decimals or thousands; "
            "save the numbers with a decimal point and without grouping"
        )
    if separator == ";":
        notes.append(f"line {line}: the {mark!r} in {cell!r} is taken as a decimal mark")
    return mark
