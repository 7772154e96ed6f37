"""Any program or drawing, from a file or from text."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._drawings.drawing import SUFFIXES, drawing_program
from scarakit._drawings.dxf.reader import BINARY_MARK, text_of_binary
from scarakit._drawings.placement import Placement
from scarakit._errors import InputError, unknown_name
from scarakit._files.text import MAX_FILE_BYTES, PathLike, clean_text, read_text
from scarakit._motion.checks import checked_speed
from scarakit._motion.moves import Program
from scarakit._programs.script import script_program

_FORMATS_BY_SUFFIX = {".yaml": "yaml", ".yml": "yaml", ".json": "yaml", **SUFFIXES}
FORMATS = tuple(dict.fromkeys(_FORMATS_BY_SUFFIX.values()))


def format_of(path: PathLike) -> str:
    """Return the format that a file's suffix stands for. Raises InputError for an unknown one."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS_BY_SUFFIX:
        raise InputError(
            f"{path}: {unknown_name('suffix', suffix, _FORMATS_BY_SUFFIX)}; or give --format"
        )
    return _FORMATS_BY_SUFFIX[suffix]


def is_text(program: PathLike) -> bool:
    """Whether a string is a program itself, by marks that paths seldom have."""
    marked = isinstance(program, str) and any(m in program for m in ("\n", "{", "<", "moves:"))
    return bool(marked) and not os.path.isfile(program)


def program_text(path: PathLike) -> str:
    """The text of a program's file. A binary DXF becomes the text of the same drawing."""
    try:
        return read_text(path)
    except InputError:
        if not (os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES):
            raise
        with contextlib.suppress(OSError):
            if (data := Path(path).read_bytes()).startswith(BINARY_MARK):
                return text_of_binary(data, str(path))
        raise


def load_program(
    path: PathLike,
    arm: Arm | HasArm,
    *,
    format: str | None = None,
    placement: Placement | None = None,
    speed: float | None = None,
) -> Program:
    """Read a YAML program or a drawing (G-code, SVG, DXF, CSV or text) from a file.

    Args:
        path: The file.
        arm: The arm or the cell that the program is for. Names of frames, tools, outputs and inputs
            are looked up in it, and a drawing is placed within its reach.
        format: "yaml", "gcode", "svg", "dxf", "csv" or "text". By default the suffix says which.
        placement: Where a drawing lies and how large it is. A YAML program takes none.
        speed: The ceiling on the tool's speed for moves that set none, in m/s; `math.inf` for the
            fastest. It overrides the default that a YAML program states.

    Returns:
        The `Program`, ready for `plan`. Its `notes` say what was assumed in reading it.

    Raises:
        InputError: The file cannot be read or is malformed, or an argument is invalid.
        Unreachable: No place within the arm's reach is found for a drawing.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> program = scarakit.load_program("config/programs/line_and_circle.yaml", arm)
        >>> [type(move).__name__ for move in program.moves[-3:]]
        ['Tool', 'Circle', 'Tool']
    """
    text = program_text(path)
    kind = format or format_of(path)
    return parse_program(text, arm, format=kind, placement=placement, speed=speed, source=str(path))


def parse_program(
    text: str,
    arm: Arm | HasArm,
    *,
    format: str = "yaml",
    placement: Placement | None = None,
    speed: float | None = None,
    source: str = "the program",
) -> Program:
    """Read a YAML program or a drawing from text.

    Args:
        text: What its file would hold.
        arm: The arm or the cell that the program is for.
        format: "yaml", "gcode", "svg", "dxf", "csv" or "text".
        placement: Where a drawing lies and how large it is. A YAML program takes none.
        speed: The ceiling on the tool's speed for moves that set none, in m/s, as for
            `load_program`.
        source: The name by which error messages refer to the text.

    Returns:
        The `Program`, ready for `plan`.

    Raises:
        InputError: The text is malformed, or an argument is invalid.
        Unreachable: No place within the arm's reach is found for a drawing.

    Example:
        >>> text = "moves: [{go: [0.3, 0.1, 0.1]}, {line: [0.3, -0.1, 0.1]}]"
        >>> program = scarakit.parse_program(text, scarakit.Scara.load(), speed=0.2)
        >>> [type(move).__name__ for move in program.moves], program.speed
        (['Go', 'Line'], 0.2)
    """
    if format not in FORMATS:
        raise InputError(unknown_name("format", format, FORMATS))
    text, arm = clean_text(text, source), checked_arm(arm)
    speed = None if speed is None else checked_speed(speed)
    if format != "yaml":
        return drawing_program(text, format, source, arm, placement or Placement(), speed)
    if placement not in (None, Placement()):
        raise InputError(
            f"{source}: only drawings are placed by options; a YAML program has 'frame'"
        )
    return script_program(text, source, arm, speed)
