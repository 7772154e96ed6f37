"""Where a drawing goes, how large it is, and how it is traced."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

from scarakit._drawings.gcode.dialects import DIALECTS
from scarakit._errors import InputError, unknown_name
from scarakit._geometry import as_vector

UNITS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "in": 0.0254, "pt": 0.0254 / 72, "px": 0.0254 / 96}
DEFAULT_LIFT = 0.005
DEFAULT_TOLERANCE = 2e-5
DEFAULT_JOIN = 5e-5  # m; less than any pen is wide
DEFAULT_TEXT_HEIGHT = 0.01
DEFAULT_HATCH_ANGLE = math.pi / 4

_SPELLINGS = {"inch": "in", "inches": "in"} | {
    prefix + word: symbol
    for prefix, symbol in (("milli", "mm"), ("centi", "cm"), ("", "m"))
    for word in ("metre", "metres", "meter", "meters")
}


def unit_named(word: str) -> str | None:
    """The key in UNITS of a unit as people write it."""
    word = word.strip().lower()
    return word if word in UNITS else _SPELLINGS.get(word)


@dataclass(frozen=True, kw_only=True)
class Placement:
    """How a G-code, SVG, DXF, CSV or text file becomes moves. Lengths are in metres.

    `origin` is where the file's zero lies, in the base frame. `units` ("mm", "cm", "m", "in", "pt"
    or "px") is for a file that states none. `scale` resizes the drawing about its zero; `fit` makes
    it as large as the arm can reach. The tool rises by `lift` between strokes, and may cut corners
    by `tolerance`. `dialect` is that of G-code, which is otherwise detected.

    The rest is for SVG, DXF and text. Only the `layers` and `colors` that are given are drawn.
    `hatch` fills shapes with lines that far apart, at `hatch_angle` (rad) from x. `join` makes one
    of strokes whose ends are that close, and `reorder` shortens the travel between strokes. With
    `text`, a drawing's text is written. `text_height` is that of a text file's capitals.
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
