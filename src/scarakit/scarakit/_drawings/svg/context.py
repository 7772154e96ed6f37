"""What passes down an SVG's tree, and what comes back up."""

from __future__ import annotations

from typing import NamedTuple

from scarakit._drawings.flat.strokes import Figure
from scarakit._drawings.svg.shapes import Matrix, Size
from scarakit._drawings.svg.style import Style

BOX = "box"  # the role of what is walked only to find its bounding box


class Context(NamedTuple):
    """What an element takes from those around it."""

    to_page: Matrix
    size: Size  # what percentages are of
    style: Style
    depth: int = 0
    opacity: float = 1.0
    layers: tuple[str, ...] = ()
    role: str = ""  # "clipPath" or "mask", inside one of those; or BOX


class Painted(NamedTuple):
    """A figure, and how strongly it is painted."""

    figure: Figure
    stroke_opacity: float
    fill_opacity: float
    stroke_width: float  # known only inside a mask
    states_stroke: bool  # whether its style says anything of a stroke
