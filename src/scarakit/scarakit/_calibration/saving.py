"""Writes a calibration into a cell file, and keeps the rest of that file as it is."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scarakit._arm.equipment import NO_TOOL
from scarakit._cell.calibration import Calibration
from scarakit._cell.cell import parse_cell, stated_options
from scarakit._cell.editing import write_like
from scarakit._cell.options import PATH, ROBOT
from scarakit._errors import InputError
from scarakit._files.editing import with_value
from scarakit._files.text import PathLike, read_text
from scarakit._files.yaml import parse_yaml

_SECTION = "calibration"
_DECIMALS = 7  # of a metre or a radian; far below what anyone measures


def save_calibration(
    out: PathLike, source: PathLike | None, options: Mapping[str, Any], calibration: Calibration
) -> None:
    """Write to `out` the cell `source`, with these robot options and this calibration.

    Raises InputError if `out` exists, and is neither `source` nor an earlier result for it.
    """
    name, folder = str(out), Path(out).parent
    text = "version: 1\n" if source is None else read_text(source)
    stated = {} if source is None else stated_options(source)
    moved = source is not None and not Path(source).parent.samefile(folder)
    paths = {key: value for key, value in stated.items() if ROBOT[key].kind == PATH and moved}
    for key, value in {**paths, **options}.items():
        if key in ROBOT:  # the tool and the payload in use are no part of the robot
            value = os.path.relpath(value, folder) if ROBOT[key].kind == PATH else value
            text = with_value(text, name, ["robot", key], json.dumps(value, ensure_ascii=False))
    if os.path.lexists(out) and not (source is not None and Path(out).samefile(source)):
        _check_replaceable(out, text)
    text = _without_calibration(text, name)
    for keys, value in _entries(calibration):
        text = with_value(text, name, [_SECTION, *keys], value)
    parse_cell(text, f"{out} as it would be", folder, {})
    write_like(out, text, source)


def _check_replaceable(out: PathLike, text: str) -> None:
    """Raise InputError unless `out` is empty, or differs from `text` only in its calibration."""
    try:
        present = _without_calibration(read_text(out), str(out))
    except InputError:
        present = None
    if present is None or present.strip() not in ("", _without_calibration(text, str(out)).strip()):
        raise InputError(
            f"{out} exists, and would be lost; to calibrate that cell, give it as --cell too"
        )


def _without_calibration(text: str, source: str) -> str:
    sections = parse_yaml(text, source, may_be_empty=True).value
    has_one = isinstance(sections, dict) and _SECTION in sections
    return with_value(text, source, [_SECTION], None) if has_one else text


def _entries(calibration: Calibration) -> Iterator[tuple[list[str], str]]:
    """The keys and the value of each correction that is not zero."""
    numbers = [(["a1"], calibration.a1), (["a2"], calibration.a2)]
    numbers += [(["zeros", joint], zero) for joint, zero in calibration.zeros.items()]
    yield from ((keys, _text(number)) for keys, number in numbers if number)
    shifts = [(["base"], calibration.base)]
    shifts += [(["tools", tool or NO_TOOL], shift) for tool, shift in calibration.tools.items()]
    yield from ((keys, f"[{', '.join(map(_text, shift))}]") for keys, shift in shifts if any(shift))


def _text(number: float) -> str:
    return f"{round(number, _DECIMALS) + 0.0:.{_DECIMALS}f}" if number else "0"
