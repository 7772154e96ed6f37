"""G-code as CAM, slicer, laser and plotter programs write it."""

from __future__ import annotations

from scarakit._board.export import TITLE
from scarakit._drawings.gcode.detection import reading_of
from scarakit._drawings.gcode.dialects import SPINDLE
from scarakit._drawings.gcode.guesses import settle_tool
from scarakit._drawings.gcode.machine import Machine
from scarakit._drawings.gcode.modes import Modes
from scarakit._drawings.gcode.survey import UNIT_OF, Survey
from scarakit._drawings.gcode.tool import ToolState
from scarakit._drawings.gcode.track import Track
from scarakit._drawings.gcode.words import BadLine, Block, parse_block
from scarakit._drawings.placement import UNITS, Placement
from scarakit._drawings.sketch import Sketch, given_unit, lines_of, listed, too_many, unused_units
from scarakit._errors import InputError
from scarakit._motion.moves import MAX_MOVES

_TITLE_WITHIN = 4  # lengths of its title, within which a file that we exported has that title


def read_gcode(
    text: str, source: str, placement: Placement, tolerance: float, can_lift: bool
) -> Sketch:
    """Read G-code as a sketch. `tolerance` (m), of corners, holds until the file sets another.

    An InputError gives the line of a fault. Unreachable is for a file that cuts at several heights,
    on an arm that cannot lift.
    """
    if text.count("\n") > MAX_MOVES:
        raise too_many(source, "lines")
    if TITLE in text[: _TITLE_WITHIN * len(TITLE)]:
        raise InputError(
            f"{source} holds the positions of a board's motors, and is for a G-code sender; give "
            "the program or the drawing that it was made from"
        )
    survey = Survey(text)
    reading = reading_of(survey, placement.dialect, source)
    reprap = reading.dialect.reprap
    unit = UNITS[placement.units] if placement.units else survey.unit
    unit = unit or (UNITS["mm"] if reprap else None)  # which is how a printer starts
    modes = Modes(unit or UNITS["mm"], tolerance, tolerance)
    spindle = reading.switch in ("", SPINDLE) and reading.pen_down is None
    track = Track(source, any_feed_cuts=spindle)
    tool = ToolState(reading, survey.has_power)
    machine = Machine(reading, modes, tool, track, sized=unit is not None)
    early = False  # whether a length comes before any G20 or G21
    for number, line in enumerate(lines_of(text), 1):
        track.place = f"line {number}"
        if machine.ended:
            if _holds_code(line):
                track.note("end", f"this and what follows come after the end ({machine.ended})")
                break
            continue
        try:
            if block := parse_block(line, reprap=reprap):
                if not (modes.stated_units or early):
                    early = _has_early_length(block)
                    if early and survey.unit and not placement.units:
                        track.note("units", "this comes before G20 or G21, and takes the first")
                if line.lstrip()[0] == "/":
                    machine.ignored.setdefault("/ (its line is run)", track.place)
                machine.run(block)
        except BadLine as error:
            raise InputError(f"{source}, line {number}: {error}") from None

    sketch = track.finish(placement.lift)
    if unit is None:
        given_unit(placement, source, "it has no G20 or G21")
    sketch.sized = unit is not None
    sketch.notes.insert(0, reading.note)
    if modes.stated_units and not early:
        sketch.notes += unused_units(placement, modes.stated_units)
    if ignored := [f"{word} ({place})" for word, place in machine.ignored.items()]:
        sketch.notes.append(f"ignored: {listed(ignored)}")
    settle_tool(sketch, source, reading, can_lift)
    return sketch


def _has_early_length(block: Block) -> bool:
    lengths = not block.printer_m and bool(block.words.keys() & "XYZF")
    return lengths and UNIT_OF.keys().isdisjoint(block.g)


def _holds_code(line: str) -> bool:
    try:
        block = parse_block(line, reprap=False)
    except BadLine:
        return True
    return block is not None and block.command != "%"
