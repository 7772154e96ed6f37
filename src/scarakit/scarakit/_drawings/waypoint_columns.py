"""Which columns of a CSV file hold what, and in which units."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from scarakit._drawings.placement import UNITS, unit_named
from scarakit._drawings.sketch import listed
from scarakit._drawings.table import SEPARATORS, OpenQuote, number_in, rows_of
from scarakit._errors import InputError

MAX_TITLE_ROWS = 100  # above the header; it bounds the search, which is made for each separator

_NAMES = {
    **{name: name for name in ("x", "y", "z", "yaw", "speed", "tool", "wait")},
    "velocity": "speed",
    "dwell": "wait",
    "pen": "tool",
}
_FILLERS = ("pos", "position", "coord", "coordinate", "tcp", "in")
_OTHER_UNITS = {
    "yaw": {"rad": 1.0, "radians": 1.0}
    | dict.fromkeys(("deg", "degree", "degrees", "\xb0"), math.pi / 180),
    "wait": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3},
    "speed": {
        f"{length} {time}": metres / seconds
        for length, metres in UNITS.items()
        for time, seconds in (("s", 1), ("sec", 1), ("min", 60))
    },
}
_EXAMPLES = {"yaw": "rad, deg", "wait": "s, ms", "speed": "mm/s, m/s, mm/min, in/min, ..."}
_WORD = re.compile(r"[^\W_]+|\xb0")
_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]$")
_LONGEST_NAME = 100  # characters of a header's cell that are read, which bounds the work
_UNIT_LENGTH = 0.01  # how far from 1 a direction's length may be, when saved with few digits


class Column(NamedTuple):
    """A column's position in a row, from 0, and its unit if the file states one."""

    position: int
    unit: float | None = None  # in SI


class Layout(NamedTuple):
    """How a CSV file is laid out: its separator, its columns by name, and where its data begin."""

    separator: str
    columns: dict[str, Column]
    header: list[str]  # empty cells where the file has none
    first_line: int  # of the data
    notes: list[str]


def find_layout(text: str, source: str) -> Layout:
    """Try each separator for a header with x and y, and then for rows of bare numbers.

    Raises InputError if there is neither, or if the columns are in doubt.
    """
    tops = {each: top_rows(text, source, each) for each in SEPARATORS}
    for separator, rows in tops.items():
        for index, (line, cells) in enumerate(rows):
            named = {meaning_of(cell)[0] for cell in cells}
            # Split at spaces, a title such as "x y table" would pass for a header.
            if {"x", "y"} <= named and (separator != " " or _numbers_follow(rows[index + 1 :])):
                below = rows[index + 1] if index + 1 < len(rows) else (line, [])
                return _named(separator, (line, cells), below, source)
    for separator, rows in tops.items():
        first = next((i for i, (_, cells) in enumerate(rows) if _all_numbers(cells)), None)
        if first is not None:
            titles = [row for row in rows[:first] if not row[1][0].startswith("#")]
            if titles and len(titles[-1][1]) == len(rows[first][1]):
                line, cells = titles[-1]
                names = listed([repr(cell[:30]) for cell in cells])
                raise InputError(f"{source}, line {line}: no columns are named x and y, in {names}")
            return _unnamed(separator, rows[first:], source)
    raise InputError(f"{source} has no header that names the columns x and y")


def top_rows(text: str, source: str, separator: str) -> list[tuple[int, list[str]]]:
    """The first rows with their line numbers, as far as this separator can read them."""
    rows: list[tuple[int, list[str]]] = []
    with suppress(OpenQuote):  # it may be the wrong separator
        for row in islice(rows_of(text, source, separator), MAX_TITLE_ROWS + 1):
            rows.append(row)
    return rows


def _value(cell: str) -> float | None:
    number = number_in(cell, ".")
    return number_in(cell, ",") if number is None else number


def _all_numbers(cells: list[str]) -> bool:
    return len(cells) > 1 and all(_value(cell) is not None for cell in cells)


def _numbers_follow(rows: list[tuple[int, list[str]]]) -> bool:
    return any(sum(_value(cell) is not None for cell in cells) > 1 for _, cells in rows[:1])


def meaning_of(cell: str) -> tuple[str, str]:
    """The column that a header's cell names, if any, and its unit's words."""
    *words, last = _WORD.findall(cell[:_LONGEST_NAME].lower()) or [""]
    words = [word for word in words if word not in _FILLERS]
    words += [last] if last == "in" or last not in _FILLERS else []
    if len(words) > 1 and words[0] == "tool" and words[1] in ("x", "y", "z"):
        del words[0]
    name, unit = _NAMES.get(words[0] if words else "", ""), " ".join(words[1:])
    if (
        "in" in _WORD.findall(cell[:_LONGEST_NAME].lower())[-2:-1]
        and name == "speed"
        and " " not in unit
    ):
        unit = f"in {unit}"
    if (
        unit
        and name != "tool"
        and unit_of(name, unit) is None
        and not _BRACKETED.search(cell[:_LONGEST_NAME])
    ):
        return "", ""  # such as x_error
    if name == "tool" and unit and not _BRACKETED.search(cell[:_LONGEST_NAME]):
        return (name, "") if unit in ("on", "down") else ("", "")
    return name, "" if name == "tool" else unit


def unit_of(name: str, words: str) -> float | None:
    """The factor that takes the column `name` to SI; None if `words` are no unit of it."""
    if name in _OTHER_UNITS:
        return _OTHER_UNITS[name].get(words)
    return UNITS.get(unit_named(words) or "")


def _named(
    separator: str, header: tuple[int, list[str]], below: tuple[int, list[str]], source: str
) -> Layout:
    """The layout of a file with a header. The row `below` that may hold the units."""
    line, cells = header
    if cells[0] == "#" and separator == " ":
        cells = cells[1:]
    meanings = [meaning_of(cell) for cell in cells]
    under = [" ".join(_WORD.findall(cell.lower())) for cell in below[1]] + [""] * len(cells)
    units_row = any(n == "x" and unit_of(n, u) for (n, _), u in zip(meanings, under, strict=False))
    columns: dict[str, Column] = {}
    for position, (name, unit) in enumerate(meanings):
        unit = unit or (under[position] if units_row and name != "tool" else "")
        if name in columns:
            raise InputError(f"{source}, line {line}: two columns are named {name}")
        if name and unit and unit_of(name, unit) is None:
            valid = _EXAMPLES.get(name, ", ".join(UNITS))
            raise InputError(f"{source}, line {line}: {unit[:30]!r} is no unit of {name} ({valid})")
        if name:
            columns[name] = Column(position, unit_of(name, unit))
    others = [repr(c[:30]) for c, (name, _) in zip(cells, meanings, strict=True) if c and not name]
    notes = [f"ignored columns: {listed(others)}"] if others else []
    return Layout(separator, columns, cells, (below[0] if units_row else line) + 1, notes)


def _unnamed(separator: str, rows: list[tuple[int, list[str]]], source: str) -> Layout:
    """The layout of a file of bare numbers.

    Without a header, only the layouts that leave no doubt are read.
    """
    line, width = rows[0][0], len(rows[0][1])
    table = [[_value(c) or 0.0 for c in cells] for _, cells in rows if len(cells) == width]
    counted = width > 2 and len(table) > 1 and table[0][0] in (0, 1)
    counted = counted and all(row[0] == table[0][0] + index for index, row in enumerate(table))
    directed = width - counted == 6 and all(
        abs(math.hypot(*row[-3:]) - 1) < _UNIT_LENGTH for row in table
    )
    if not directed and (counted or width > 3):
        first = ", of which the first may count the rows" if counted else ""
        raise InputError(
            f"{source}, line {line}: {width} columns without names{first}; "
            "add a header that names x, y and, if there is one, z"
        )
    names = ["x", "y", "z"][:width]
    told = ["a row number"] * counted + names + ["a tool direction, which is ignored"] * directed
    columns = {name: Column(position) for position, name in enumerate(names, counted)}
    note = f"line {line}: there is no header, so the columns are taken as {', '.join(told)}"
    return Layout(separator, columns, [""] * width, line, [note])
