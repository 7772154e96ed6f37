"""CSV waypoints, joined by straight lines."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from scarakit._drawings.placement import UNITS, Placement
from scarakit._drawings.sketch import (
    LINE,
    MAX_NUMBER,
    NO_SHAPE,
    WAIT,
    Sketch,
    Steps,
    given_unit,
    too_many,
    unused_units,
)
from scarakit._drawings.table import decimal_mark, number_in, rows_of
from scarakit._drawings.waypoint_columns import Layout, find_layout
from scarakit._errors import InputError
from scarakit._geometry import TURN
from scarakit._motion.moves import MAX_MOVES

_STATES = {
    **dict.fromkeys(("true", "on", "yes", "down"), 1.0),
    **dict.fromkeys(("false", "off", "no", "up"), 0.0),
}
_YAW_ROUNDING = 0.01  # rad by which a full turn may be rounded up, and still pass for radians


def read_waypoints(text: str, source: str, placement: Placement, tolerance: float) -> Sketch:
    """Read a CSV file as a sketch whose corners may be cut by `tolerance` (m).

    An InputError gives the line of a faulty cell.
    """
    if text.count("\n") > MAX_MOVES:
        raise too_many(source, "lines")
    layout = find_layout(text, source)
    notes = list(layout.notes)
    cells = ((line, cell) for line, row in _data(text, source, layout) for cell in row.values())
    mark = decimal_mark(cells, source, layout.separator, notes)
    units, sized = _units(layout, source, placement, notes)

    steps, tool = Steps(source), "tool" not in layout.columns
    for line, row in _data(text, source, layout):
        place = f"line {line}"
        try:
            values = {name: _value(name, cell, mark) * units[name] for name, cell in row.items()}
        except InputError as error:
            raise InputError(f"{source}, {place}: {error}") from None
        to = values["x"], values["y"], values.get("z", 0.0)
        tool = bool(values.get("tool", tool))
        speed, yaw = values.get("speed", math.nan), values.get("yaw", math.nan)
        if speed == 0 and steps:
            raise InputError(f"{source}, {place}: the speed must be above 0")
        steps.add(LINE, to, place, tool, speed or math.nan, tolerance, yaw=yaw)
        if values.get("wait"):
            steps.add(WAIT, to, place, tool, shape=(values["wait"], *NO_SHAPE[1:]))
    if not steps:
        raise InputError(f"{source} has no waypoints below its header")
    sketch = steps.sketch()
    sketch.sized, sketch.has_heights, sketch.notes = sized, "z" in layout.columns, notes
    if "yaw" in layout.columns and layout.columns["yaw"].unit is None:
        _check_radians(sketch, source)
    if "tool" not in layout.columns:
        notes.append("there is no tool column, so the tool is on from the first point to the last")
    return sketch


def _data(text: str, source: str, layout: Layout) -> Iterator[tuple[int, dict[str, str]]]:
    """Each waypoint's cells by name. An empty one is left out, unless it is a coordinate."""
    for line, cells in rows_of(text, source, layout.separator):
        if line < layout.first_line or cells == layout.header:
            continue
        row = {
            n: cells[c.position] if c.position < len(cells) else ""
            for n, c in layout.columns.items()
        }
        if cells[0].startswith("#") and not _is_row(cells[0], row["y"]):
            continue
        if len(cells) > len(layout.header):
            hint = "; is a decimal comma splitting a number?" if layout.separator == "," else ""
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells, for {len(layout.header)} columns{hint}"
            )
        yield line, {name: cell for name, cell in row.items() if cell or name in ("x", "y", "z")}


def _is_row(first: str, y: str) -> bool:
    """Whether a line that starts with # is a spreadsheet's error or a label, and no comment."""
    error = first[1:2].isupper() and first.isupper() and " " not in first
    return bool(y) and (error or first[1:].isdigit() or first.startswith("###"))


def _value(name: str, cell: str, mark: str) -> float:
    number = number_in(cell, mark)
    if name == "tool":
        if (state := _STATES.get(cell.lower(), number)) not in (0, 1) or state is None:
            raise InputError(f"the tool must be 1 or 0, on or off, not {cell[:40]!r}")
        return state
    if number is None:
        other = "." if mark == "," else ","
        mixed = number_in(cell, other) is not None
        hint = f"; the file's other numbers have {mark!r} as their decimal mark" if mixed else ""
        raise InputError(
            f"{name} must be a number, not {repr(cell[:40]) if cell else 'empty'}{hint}"
        )
    if abs(number) > MAX_NUMBER:
        raise InputError(f"{name} is beyond the limit of {MAX_NUMBER:g}")
    if number < 0 and name in ("speed", "wait"):
        raise InputError(f"the {name} must not be below 0")
    return number


def _units(
    layout: Layout, source: str, placement: Placement, notes: list[str]
) -> tuple[dict[str, float], bool]:
    """What takes each column to SI, and whether the lengths' unit is known."""
    axes = [layout.columns[name].unit for name in "xyz" if name in layout.columns]
    stated = {unit for unit in axes if unit}
    if len(stated) > 1 and None in axes:
        raise InputError(f"{source}: x, y and z have different units, and one has none")
    if stated:
        unit: float | None = min(stated)
        notes += unused_units(placement, stated)
        if None in axes:
            notes.append("a coordinate without a unit takes that of the others")
    else:
        unit = given_unit(placement, source, "in a header such as 'x (mm)'")
    defaults = dict.fromkeys("xyz", unit or UNITS["mm"]) | {"speed": unit or math.nan}
    if "speed" in layout.columns and layout.columns["speed"].unit is None:
        taken = "is taken as that of x, per second" if unit else "is unknown, so it is not used"
        notes.append(f"the speed's unit {taken}; a header such as 'speed (mm/s)' states it")
    units = {name: each.unit or defaults.get(name, 1.0) for name, each in layout.columns.items()}
    return units, unit is not None


def _check_radians(sketch: Sketch, source: str) -> None:
    """Refuse yaws without a unit if one is beyond a full turn, as they may be in degrees."""
    if (large := np.abs(sketch.yaw) > TURN + _YAW_ROUNDING).any():
        raise InputError(
            f"{source}, {sketch.places[large.argmax()]}: a yaw of {sketch.yaw[large.argmax()]:g} "
            "may be in degrees; name the column 'yaw (deg)' or 'yaw (rad)'"
        )
    sketch.notes.append("yaw is taken as radians; name the column 'yaw (deg)' for degrees")
