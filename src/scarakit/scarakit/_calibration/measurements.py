"""Reads what was measured: the tool's places, or distances between marks, with the joints there."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._drawings.placement import UNITS
from scarakit._drawings.sketch import MAX_NUMBER, listed
from scarakit._drawings.table import SEPARATORS, decimal_mark, number_in, rows_of
from scarakit._drawings.waypoint_columns import meaning_of, top_rows, unit_of
from scarakit._errors import InputError
from scarakit._files.text import PathLike, read_text
from scarakit._geometry import Array, norms

DISTANCE, ENDS = "distance", ("from", "to")
MOST_ROWS = 2000  # far more than anyone measures by hand; it bounds the time of a fit
_BEYOND = {"rad": 0.5, "m": 0.05}  # by which a reading may pass its joint's range
_USUAL = {"rad": "deg", "m": "mm"}
_RECORDED = 1.5e-6  # m, within which a number is the model's prediction, but for rounding
_SAME_SIZE = 1.25  # the factor within which numbers without a unit must fit the arm
_NO_MOTION = 1e-9  # m per unit of a joint; less is only rounding in the Jacobian
_LONGEST_NAME = 200  # characters of a header's cell that are read, so that a huge one costs no time
_WORDS = re.compile(r"[^\W_]+|\xb0")


@dataclass(frozen=True, eq=False)
class Measurements:
    """A set of n measured places of the tool, or of n distances between two of its places.

    `joints` is (n, ends, joints), with one end for a place and two for a distance. `values` is (n,
    3) for places, with NaN where there is no z, or (n, 1) for distances; in m.
    """

    names: list[str]
    joints: Array
    values: Array
    notes: list[str]

    @property
    def are_distances(self) -> bool:
        """Whether the measurements are distances, and not places."""
        return len(self.joints[0]) == len(ENDS)

    def predicted(self, points: Array) -> Array:
        """Return what would be measured if the tool were at these points, (n, ends, 3)."""
        return norms(points[:, 1] - points[:, 0])[:, None] if self.are_distances else points[:, 0]


class Header(NamedTuple):
    """The header of a file of measurements.

    `columns` has each name's position, and its unit in SI if the file states one.
    """

    separator: str
    cells: list[str]
    last_line: int
    columns: dict[str, tuple[int, float | None]]


def read_measurements(path: PathLike, arm: Arm, units: str | None = None) -> Measurements:
    """Read a CSV file of measurements, and convert them to m and rad.

    `units` is that of lengths, for a file that states none. Raises InputError with the line.
    """
    text, source, notes = read_text(path), str(path), list[str]()
    header = find_header(text, source, arm)
    ends = [f"{end} " for end in ENDS] if DISTANCE in header.columns else [""]
    measured = [DISTANCE] if DISTANCE in header.columns else ["x", "y", "z"]
    rows = _rows(text, source, header, measured, notes)
    cells = (
        (line, cell)
        for line, row in rows
        for name, cell in row.items()
        if name not in ENDS and cell
    )
    mark = decimal_mark(cells, source, header.separator, notes)

    def column(name: str, default: float | None = None) -> Array:
        stated = header.columns.get(name, (0, None))[1] or 1.0
        found = [
            _number(source, line, name, row.get(name, ""), mark, default) for line, row in rows
        ]
        return np.array([default if value is None else value * stated for value in found], float)

    needed = _joints_that_matter(arm, with_height="z" in header.columns)
    if absent := [end + j for end in ends for j in needed if end + j not in header.columns]:
        raise InputError(f"{source}, line {header.last_line}: no column is named {listed(absent)}")
    defaults = {
        j: None if j in needed else float(q) for j, q in zip(arm.joint_names, arm.home, strict=True)
    }
    joints = np.array([[column(end + j, defaults[j]) for j in arm.joint_names] for end in ends])
    joints = joints.transpose(2, 0, 1)
    _check_ranges(arm, joints, [line for line, _ in rows], source)
    values = np.transpose([column(name, np.nan if name == "z" else None) for name in measured])
    names = [
        f"line {line}" + f" ({row['from'][:20]} to {row['to'][:20]})"
        if row.keys() >= {*ENDS}
        else f"line {line}"
        for line, row in rows
    ]
    found = Measurements(names, joints, values, notes)
    stated = [header.columns.get(name, (0, None))[1] for name in measured]
    unit = min(filter(None, stated), default=None) or (units and UNITS[units])
    unit = unit or _unit_that_fits(found, arm, source)
    values[:, [each is None for each in stated]] *= unit
    if any(stated) and any(
        n in header.columns and not u for n, u in zip(measured, stated, strict=True)
    ):
        notes.append("a coordinate without a unit takes that of the others")
    if not found.are_distances:
        _leave_out_recorded(found, arm)
    return found


def find_header(text: str, source: str, arm: Arm) -> Header:
    """Find the first row that names x and y, or a distance. The row below it may have units."""
    for separator in SEPARATORS:
        rows = top_rows(text, source, separator)
        for index, (line, cells) in enumerate(rows):
            meanings = [_meaning(cell, arm) for cell in cells]
            names = {name for name, _ in meanings}
            if not ({"x", "y"} <= names or (DISTANCE in names and len(names) > 2)):
                continue
            below_line, below = rows[index + 1] if index + 1 < len(rows) else (line, [])
            under = [" ".join(_WORDS.findall(cell.lower())) for cell in below] + [""] * len(cells)
            pairs = list(zip(meanings, under, strict=False))
            has_units = any(name in ("x", DISTANCE) and unit_of("x", u) for (name, _), u in pairs)
            columns: dict[str, tuple[int, float | None]] = {}
            for position, ((name, unit), beneath) in enumerate(pairs):
                if name in columns:
                    raise InputError(f"{source}, line {line}: two columns are named {name}")
                if name:
                    unit = unit or beneath * (has_units and name not in ENDS)
                    columns[name] = position, _unit(name, unit, arm, f"{source}, line {line}")
            return Header(separator, cells, below_line if has_units else line, columns)
    raise InputError(
        f"{source} has no header that names the columns {', '.join(arm.joint_names)}, x and y"
    )


def _meaning(cell: str, arm: Arm) -> tuple[str, str]:
    """The column that a header's cell names, if any, and its unit's words."""
    words = _WORDS.findall(cell[:_LONGEST_NAME].lower())
    joints = [f"{end}{joint}" for end in ("", "from ", "to ") for joint in arm.joint_names]
    for name in sorted([*joints, DISTANCE, *ENDS], key=len, reverse=True):
        name_words = _WORDS.findall(name.lower())
        rest = " ".join(words[len(name_words) :]).removeprefix("in ")
        is_unit = unit_of("x", rest) or unit_of("yaw", rest) or cell.endswith((")", "]"))
        if words[: len(name_words)] == name_words and (not rest or (is_unit and name not in ENDS)):
            return name, rest
    name, unit = meaning_of(cell)
    return (name, unit) if name in ("x", "y", "z") else ("", "")


def _unit(name: str, words: str, arm: Arm, place: str) -> float | None:
    joint = name.removeprefix("from ").removeprefix("to ")
    turns = joint in arm.joint_names and arm._units[arm.joint_names.index(joint)] == "rad"
    unit = unit_of("yaw" if turns else "x", words)
    if words and unit is None:
        valid = "rad, deg" if turns else ", ".join(UNITS)
        raise InputError(f"{place}: {words[:30]!r} is no unit of {name} ({valid})")
    return unit


def _rows(
    text: str, source: str, header: Header, measured: list[str], notes: list[str]
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line and its cells by name. One that has not been measured yet is left out."""
    rows, blank = [], []
    for line, cells in rows_of(text, source, header.separator):
        is_comment = cells[0].startswith("#") and not cells[0][1:2].isupper()
        if line <= header.last_line or cells == header.cells or is_comment:
            continue
        if len(cells) > len(header.cells):
            hint = "; is a decimal comma splitting a number?" * (header.separator == ",")
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells, for {len(header.cells)} columns{hint}"
            )
        row = {name: "".join(cells[at : at + 1]) for name, (at, _) in header.columns.items()}
        if any(row.get(name) for name in measured):
            rows.append((line, row))
        else:
            blank.append(str(line))
    if not 0 < len(rows) <= MOST_ROWS:
        raise InputError(f"{source} must have from 1 to {MOST_ROWS} measured rows, not {len(rows)}")
    notes += [f"not measured, and left out: line {listed(blank)}"] * bool(blank)
    return rows


def _number(
    source: str, line: int, name: str, cell: str, mark: str, default: float | None
) -> float | None:
    if not cell and default is not None:
        return None
    number = number_in(cell, mark)
    if number is None or abs(number) > MAX_NUMBER:
        got = repr(cell[:40]) if cell else "empty"
        raise InputError(f"{source}, line {line}: {name} must be a number, not {got}")
    return number


def _joints_that_matter(arm: Arm, *, with_height: bool) -> list[str]:
    """Those that move what was measured. A slide does not, if no height was."""
    motion = np.abs(arm.jacobian(arm.home)[: 3 if with_height else 2]).max(axis=0)
    return [name for name, size in zip(arm.joint_names, motion, strict=True) if size > _NO_MOTION]


def _check_ranges(arm: Arm, joints: Array, lines: list[int], source: str) -> None:
    excess = np.maximum(arm.lower - joints, joints - arm.upper)
    for row, end, joint in np.argwhere(excess > [_BEYOND[unit] for unit in arm._units])[
        :1
    ].tolist():
        name, unit = arm.joint_names[joint], arm._units[joint]
        raise InputError(
            f"{source}, line {lines[row]}: {name} cannot be {joints[row, end, joint]:g} {unit}; "
            f"if that is another unit, name the column '{name} ({_USUAL[unit]})'"
        )


def _leave_out_recorded(found: Measurements, arm: Arm) -> None:
    """Drop the heights, and note the places, that are just what the model predicts.

    `jog` records the model's x, y and z, which would pass for perfect measurements.
    """
    values = found.values
    same = np.abs(values - arm.forward_many(found.joints[:, 0])[:, :3]) < _RECORDED
    if same[:, 2].all():
        values[:, 2] = np.nan
        found.notes.append("each z is just what the cell predicts, and is taken as not measured")
    if rows := [name for name, axes in zip(found.names, same, strict=True) if axes[:2].all()]:
        found.notes.append(
            f"x and y are just what the cell predicts, as if not measured, in {listed(rows)}"
        )


def _unit_that_fits(found: Measurements, arm: Arm, source: str) -> float:
    """Return the size in m of the unit in which the measurements fit the arm.

    The arm itself is a ruler, and good enough to tell a millimetre from an inch.
    """
    points = arm.forward_many(found.joints.reshape(-1, len(arm.joint_names)))[:, :3]
    expected, given = found.predicted(points.reshape(len(found.names), -1, 3)), found.values
    if not found.are_distances:
        expected, given = (each[:, :2] - each[:, :2].mean(axis=0) for each in (expected, given))
    for name in ("mm", "cm", "m", "in"):
        size, wanted = UNITS[name] * np.linalg.norm(given), np.linalg.norm(expected)
        if wanted / _SAME_SIZE < size < wanted * _SAME_SIZE:
            found.notes.append(f"the file states no unit of length; by the arm's size it is {name}")
            return UNITS[name]
    raise InputError(
        f"{source} does not say its units (in a header such as 'x (mm)'); give --units"
    )
