"""Reads the log of a run, as it was written or as a spreadsheet has saved it."""

from __future__ import annotations

import math
from array import array
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._drawings.table import rows_of
from scarakit._errors import InputError
from scarakit._execution.log import COMMAND, INPUT, OUTPUT, POSITION, WORDS
from scarakit._files.text import PathLike, parse_number, read_text
from scarakit._geometry import Array

_SEPARATORS = ",;\t"
_FLAGS = {"true": 1.0, "false": 0.0}
_LARGEST = 2**30  # bytes; about six hours at 250 Hz
_HEADER_LINES = 9  # lines searched one by one for the header, so that the whole file is not split


class Logged(NamedTuple):
    """The contents of a log, with one row for each of its n distinct times, in s from the first.

    The joints' arrays are (n, joints), in rad or m. Where a joint had no command yet, `commanded`
    has its reading.
    """

    times: Array
    commanded: Array
    measured: Array
    signals: dict[str, Array]  # the outputs and inputs, by their columns' names
    captions: list[tuple[float, str]]  # the state, the place and the last event, as they change


def read_log(path: PathLike, arm: Arm) -> Logged:
    """Read a log of this arm from a CSV file.

    Raises InputError, with the line, for a log that is malformed or of another arm.
    """
    text = read_text(path, _LARGEST)
    first = next((line for line in text.split("\n", _HEADER_LINES) if POSITION in line), "")
    separator = max(_SEPARATORS, key=first.count)
    rows = rows_of(text[text.index(first) :], str(path), separator)
    header = [name.removeprefix("'") for name in next(rows, (0, []))[1]]
    joints = [name + part for part in (COMMAND, POSITION) for name in arm.joint_names]
    signals = [name for name in header if name.startswith((OUTPUT, INPUT))]
    if missing := [name for name in ("t", *joints, *WORDS) if name not in header]:
        raise InputError(f"{path} has no column {missing[0]}; give the cell that it was logged on")
    columns, words = ([*map(header.index, each)] for each in (("t", *joints, *signals), WORDS))
    numbers, captions, event = array("d"), list[tuple[float, str]](), ""
    for line, cells in rows:
        if len(cells) <= words[0]:  # as the last row is, where the writer was killed
            continue
        cells += [""] * (len(header) - len(cells))
        numbers.extend(_number(cells[each], f"{path}, line {line}") for each in columns)
        state, place, news = (cells[each].removeprefix("'") for each in words)
        event = news or event
        caption = "\n".join(filter(None, (f"{state} {place}".strip(), event)))
        if not captions or caption != captions[-1][1]:
            captions.append((numbers[-len(columns)], caption))
    table = np.frombuffer(numbers).reshape(-1, len(columns))
    times, (commanded, measured) = table[:, 0], np.hsplit(table[:, 1 : 1 + len(joints)], 2)
    if len(table) < 2 or np.isnan(measured).any() or not (np.diff(times) >= 0).all():
        raise InputError(f"{path} needs two or more rows, with rising times and every position")
    distinct = np.append(True, np.diff(times) > 0)
    return Logged(
        times[distinct] - times[0],
        np.where(np.isnan(commanded), measured, commanded)[distinct],
        measured[distinct],
        dict(zip(signals, np.nan_to_num(table[distinct, 1 + len(joints) :]).T, strict=True)),
        [(time - times[0], caption) for time, caption in captions],
    )


def _number(cell: str, where: str) -> float:
    """Parse a cell, which may have a decimal comma or be true or false. An empty one is NaN."""
    number = _FLAGS.get(cell.lower(), parse_number(cell.replace(",", "."))) if cell else math.nan
    if number is None:
        raise InputError(f"{where}: expected a number, got {cell!r:.40}")
    return number
