"""Turns the text of a drawing, in any format, into a program for an arm.

1. The format's reader makes a `Sketch`: rows of lines and curves in the file's frame.
2. Where a file only switches its tool off between strokes, `lifted` may raise it there.
3. `choose_spot` decides where the sketch goes, at what scale, and with which elbow.
4. Each row becomes a move in the base frame.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._drawings.dxf.reader import read_dxf
from scarakit._drawings.flat.lettering import read_plain_text
from scarakit._drawings.flat.tracing import trace
from scarakit._drawings.gcode.reader import read_gcode
from scarakit._drawings.lifting import lifted
from scarakit._drawings.placement import (
    DEFAULT_LIFT,
    DEFAULT_TEXT_HEIGHT,
    DEFAULT_TOLERANCE,
    Placement,
)
from scarakit._drawings.placing import choose_spot
from scarakit._drawings.reach import Reach, Spot
from scarakit._drawings.sketch import (
    ARC,
    BEZIER,
    CIRCLE,
    RAISED,
    SAME_POINT,
    WAIT,
    Sketch,
    too_many,
)
from scarakit._drawings.svg.reader import read_svg
from scarakit._drawings.waypoints import read_waypoints
from scarakit._errors import InputError, Unreachable, unknown_name
from scarakit._files.text import clean_text
from scarakit._geometry import TURN, Array, norms
from scarakit._motion.moves import DEFAULT_SPEED, MAX_MOVES, Go, Move, Program, Tool, Wait
from scarakit._motion.shapes.arc import Arc
from scarakit._motion.shapes.bezier import Bezier
from scarakit._motion.shapes.circle import Circle
from scarakit._motion.shapes.line import Line

SUFFIXES = {
    **dict.fromkeys((".gcode", ".gco", ".gc", ".g", ".nc", ".ngc", ".tap", ".cnc"), "gcode"),
    ".svg": "svg",
    ".csv": "csv",
    ".tsv": "csv",
    ".dxf": "dxf",
    ".txt": "text",
}
_FLAT = ("svg", "dxf", "text")  # the formats that have no heights and no travel of their own
# G-code, a YAML program, SVG and rows of numbers are often saved as .txt too.
_CODE = re.compile(
    r"(?im)G0?[0-3] ?[XYZ] ?[-+.0-9]|^moves:|<svg"
    r"|^[-+.0-9]{1,20}[,;\t ] ?[-+.0-9]{1,20}(?:[,;\t]|$)"
)
# The options that only some formats have. Leaving one out in silence would draw another picture.
_FORMAT_OPTIONS = {
    "dialect": ("gcode",),
    **dict.fromkeys(("layers", "colors", "hatch"), ("svg", "dxf")),
    **dict.fromkeys(("join", "reorder", "text"), _FLAT),
    "text_height": ("text",),
}


def drawing_program(
    text: str, format: str, source: str, arm: Arm, placement: Placement, speed: float | None
) -> Program:
    """Read a drawing, place it within the arm's reach, and return its moves.

    Raises InputError for a faulty file or option, and Unreachable if no place is found for it.

    `speed` is the ceiling for the moves whose file sets none; `source` names it in messages.
    """
    if speed is not None and not speed > 0:
        raise InputError(f"the speed must be above 0, not {speed}")
    reach = Reach(arm)
    sketch = _read(clean_text(text, source), format, source, placement, reach)
    lift = _lift(sketch, format, placement, reach.can_lift)
    if lift and format not in _FLAT:
        sketch = lifted(sketch, source)
    if not arm.has_yaw and not np.isnan(sketch.yaw).all():
        sketch.yaw[:] = np.nan
        sketch.notes.append("yaw is not used, as this arm has no wrist")
    if placement.tolerance is None and (sketch.tolerance == DEFAULT_TOLERANCE).any():
        sketch.notes.append(
            f"corners may be cut by {DEFAULT_TOLERANCE * 1000:g} mm; --tolerance changes that"
        )
    spot = choose_spot(sketch, format, source, reach, placement, lift)
    moves = list(_moves(sketch, spot, arm.plane, lift))
    if len(moves) > MAX_MOVES:
        raise too_many(source, "moves")
    return Program(moves, speed=speed or DEFAULT_SPEED, notes=tuple(sketch.notes))


def _read(text: str, format: str, source: str, placement: Placement, reach: Reach) -> Sketch:
    """Check that the options suit the format, and run that format's reader."""
    if format not in SUFFIXES.values():
        raise InputError(unknown_name("format", format, sorted(set(SUFFIXES.values()))))
    for name, formats in _FORMAT_OPTIONS.items():
        if format not in formats and getattr(placement, name) != getattr(Placement, name):
            option = name.removesuffix("s").replace("_", "-")
            raise InputError(f"--{option} is for {', '.join(formats)}, and {source} is {format}")
    if not text.strip():
        raise InputError(f"{source} is empty")
    tolerance = DEFAULT_TOLERANCE if placement.tolerance is None else placement.tolerance
    if format == "gcode":
        return read_gcode(text, source, placement, tolerance, reach.can_lift)
    if format == "csv":
        return read_waypoints(text, source, placement, tolerance)
    if format == "text":
        if not placement.text and (code := _CODE.search(text)):
            raise InputError(
                f"{source} holds {code[0].strip()[:40]!r}, so it may be a program or a table; give "
                "its --format, or --text to have its letters written"
            )
        drawing = read_plain_text(text, source, placement.text_height or DEFAULT_TEXT_HEIGHT)
    else:
        drawing = (read_svg if format == "svg" else read_dxf)(text, source, placement)
    scale = placement.scale
    if placement.fit and (placement.hatch or placement.join is not None or placement.reorder):
        # These are measured on the paper, so the size is found first, from the outlines alone.
        outlines = replace(drawing, figures=[replace(f, outlined=True) for f in drawing.figures])
        plain = replace(placement, hatch=None, join=None, reorder=False)
        sketch = trace(outlines, source, plain, tolerance, 1.0)
        lift = _lift(sketch, format, placement, reach.can_lift)
        scale = choose_spot(sketch, format, source, reach, placement, lift).scale
    return trace(drawing, source, placement, tolerance, scale)


def _lift(sketch: Sketch, format: str, placement: Placement, can_lift: bool) -> float:
    """How far (m) the tool is raised between strokes. Adds to the sketch's notes."""
    if format not in _FLAT and (sketch.has_heights or placement.lift is None):
        if placement.lift is not None and format == "csv":
            sketch.notes.append("--lift is not used, as the file has heights of its own")
        elif can_lift and format == "gcode" and not sketch.has_heights:
            sketch.notes.append("the file has no Z, so the tool stays level; --lift raises a pen")
        return 0.0
    if placement.lift and not can_lift:
        raise Unreachable("this arm cannot change its height, so it cannot --lift")
    if placement.lift is not None:
        return placement.lift
    if not can_lift:
        sketch.notes.append(
            "this arm cannot lift, so between strokes its tool is only switched off"
        )
        return 0.0
    sketch.notes.append(
        f"the tool lifts by {DEFAULT_LIFT * 1000:g} mm between strokes; --lift changes that"
    )
    return DEFAULT_LIFT


def _moves(sketch: Sketch, spot: Spot, plane: Array, lift: float) -> Iterator[Move]:
    """The moves for a placed sketch. Rows that neither move, turn nor wait are left out."""

    def placed(in_file: Array) -> Array:
        """Take points from the file's frame to the base's."""
        points: Array = (spot.zero + spot.scale * in_file) @ plane.T
        return points

    ends = placed(sketch.to) + np.outer(lift * (sketch.kind == RAISED), plane[:, 2])
    first, second = placed(sketch.shape[:, :3]), placed(sketch.shape[:, 3:])
    steps = np.diff(ends, axis=0, prepend=ends[:1])
    yaws = sketch.yaw
    turning = ~np.isnan(yaws) & (yaws != np.append(yaws[0], yaws[:-1]))
    acts = (
        (norms(steps) >= SAME_POINT) | turning | np.isin(sketch.kind, (CIRCLE, ARC, BEZIER, WAIT))
    )

    tool, place = False, sketch.places[0]
    yield Tool(False, place=place)
    yield Go(_pose(ends[0], yaws[0]), elbow=spot.elbow, place=place)
    for row in np.flatnonzero(acts).tolist():
        kind, place = sketch.kind[row], sketch.places[row]
        if sketch.tool[row] != tool:
            tool = not tool
            yield Tool(tool, place=place)
        speed, tolerance = float(sketch.speed[row]), float(sketch.tolerance[row])
        manner: dict[str, Any] = {
            "speed": None if math.isnan(speed) else speed,
            "tolerance": tolerance,
            "place": place,
        }
        if kind == WAIT:
            yield Wait(float(sketch.shape[row, 0]), place=place)
        elif kind == CIRCLE:
            angle, rise = float(sketch.shape[row, 2]), float(steps[row] @ plane[:, 2])
            center = _pose(placed(np.append(sketch.shape[row, :2], sketch.to[row - 1, 2])))
            yield Circle(center, turns=abs(angle) / TURN, clockwise=angle < 0, rise=rise, **manner)
        elif kind == ARC:
            yield Arc(_pose(first[row]), _pose(ends[row]), **manner)
        elif kind == BEZIER:
            yield Bezier(_pose(first[row]), _pose(second[row]), _pose(ends[row]), **manner)
        else:
            yield Line(
                _pose(ends[row], yaws[row]), blend=lift / 2 if kind == RAISED else 0.0, **manner
            )
    if tool:
        yield Tool(False, place=place)


def _pose(point: Array, yaw: float = math.nan) -> tuple[float, ...]:
    return tuple(point.tolist()) if math.isnan(yaw) else (*point.tolist(), float(yaw))
