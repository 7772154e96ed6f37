"""Where a drawing goes, how large it is, and how it is traced."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

from scarakit._drawings.gcode.dialects import DIALECTS
from scarakit._errors import InputError, unknown_name
from scarakit._geometry import as_vector

# Metres in each unit. An inch has 72 points, and 96 pixels as CSS counts them.
UNITS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "in": 0.0254, "pt": 0.0254 / 72, "px": 0.0254 / 96}
DEFAULT_LIFT = 0.005  # m; a higher lift clears a more uneven surface, and takes longer
DEFAULT_TOLERANCE = 2e-5  # m; too little to see, yet the tool need not stop at every corner
DEFAULT_JOIN = 5e-5  # m; less than any pen is wide
DEFAULT_TEXT_HEIGHT = 0.01  # m, of a capital: about the size of large handwriting
DEFAULT_HATCH_ANGLE = math.pi / 4  # rad from x; diagonal, as is usual in technical drawings

_SPELLINGS = {"inch": "in", "inches": "in"} | {
    prefix + word: symbol
    for prefix, symbol in (("milli", "mm"), ("centi", "cm"), ("", "m"))
    for word in ("metre", "metres", "meter", "meters")
}


def unit_named(word: str) -> str | None:
    """The key in UNITS of a unit as people write it, or None if it is no unit of length."""
    word = word.strip().lower()
    return word if word in UNITS else _SPELLINGS.get(word)


@dataclass(frozen=True, kw_only=True)
class Placement:
    """The options by which a G-code, SVG, DXF, CSV or text file becomes moves.

    Give one to `load_program` or `parse_program`. All arguments are keywords. Those from `layers`
    on are for SVG, DXF and text, and their lengths are on the paper, whatever the scale.

    Attributes:
        origin: Where the file's zero lies, as (x, y, z) in the base frame, in m. With None, a place
            is chosen, and the program's notes say which.
        units: "mm", "cm", "m", "in", "pt" or "px", for a file that states none.
        scale: The factor by which the drawing is resized, about its zero.
        fit: Whether to make the drawing as large as the arm can reach, in place of a `scale`.
        lift: How far the tool rises between strokes, in m. By default it is 0.005, but flat G-code
            and CSV stay level.
        tolerance: How far the tool may cut a corner, in m; 0.00002 by default. With 0, it stops at
            every corner.
        dialect: The dialect of G-code, such as "grbl", which is otherwise detected.
        layers: The only layers of an SVG or DXF file to draw; all, if it is empty.
        colors: The only colours of an SVG or DXF file to draw; all, if it is empty.
        hatch: The spacing of the lines that fill the shapes of an SVG or DXF file, in m. With None,
            they are not filled.
        hatch_angle: The direction of those lines, in rad from x.
        join: Strokes whose ends are within this distance, in m, are made one.
        reorder: Whether to order and reverse the strokes, to shorten the travel between them.
        text: Whether to write a drawing's text, or a text file that looks like a program.
        text_height: The height of a text file's capitals, in m; 0.01 by default.

    Raises:
        InputError: If a unit or a dialect is unknown, a number is out of range, or both `fit` and
            `scale` are given.

    Example:
        >>> scarakit.Placement(origin=(0.22, 0.03, 0.10), units="inches", scale=0.5).units
        'in'
    """

    origin: Sequence[float] | None = None
    units: str | None = None
    scale: float = 1.0
    fit: bool = False
    lift: float | None = None
    tolerance: float | None = None
    dialect: str | None = None
    layers: Sequence[str] = ()
    colors: Sequence[str] = ()
    hatch: float | None = None
    hatch_angle: float = DEFAULT_HATCH_ANGLE
    join: float | None = None
    reorder: bool = False
    text: bool = False
    text_height: float | None = None

    def __post_init__(self) -> None:
        if self.origin is not None:
            origin = as_vector(self.origin, "the origin (x, y, z)", 3)
            object.__setattr__(self, "origin", tuple(origin.tolist()))
        if self.units is not None:
            if (units := unit_named(str(self.units))) is None:
                raise InputError(unknown_name("unit", str(self.units), UNITS))
            object.__setattr__(self, "units", units)
        if not _is_size(self.scale) or self.scale == 0:
            raise InputError(f"the scale must be a number above 0, not {self.scale!r:.60}")
        if self.fit and self.scale != 1:
            raise InputError("--fit chooses the scale; give --fit or --scale, not both")
        for name, length in (
            ("lift", self.lift),
            ("tolerance", self.tolerance),
            ("join", self.join),
        ):
            if length is not None and not _is_size(length):
                raise InputError(f"the {name} must be 0 or more metres, not {length!r:.60}")
        for name, length in (("hatch's spacing", self.hatch), ("text's height", self.text_height)):
            if length is not None and not (_is_size(length) and length > 0):
                raise InputError(f"the {name} must be above 0 metres, not {length!r:.60}")
        as_vector([self.hatch_angle], "the hatch's angle", 1)
        if self.dialect is not None:
            object.__setattr__(self, "dialect", str(self.dialect).lower())
            if self.dialect not in DIALECTS:
                raise InputError(unknown_name("dialect", self.dialect, DIALECTS))
        for name in ("layers", "colors"):
            given = getattr(self, name) or ()
            several = isinstance(given, Iterable) and not isinstance(given, str)
            object.__setattr__(self, name, tuple(map(str, given if several else [given])))


def _is_size(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf
