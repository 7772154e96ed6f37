"""The register of the moves along shapes.

The YAML reader, its schema and the messages to the nodes take their kinds from this table.
"""

from __future__ import annotations

from typing import NamedTuple

from scarakit._motion.moves import PathMove
from scarakit._motion.shapes.arc import Arc
from scarakit._motion.shapes.bezier import Bezier
from scarakit._motion.shapes.circle import Circle
from scarakit._motion.shapes.line import Line
from scarakit._motion.shapes.spline import Spline


class Kind(NamedTuple):
    """A move's class, and its keys in a program besides those of every shape.

    A key is a field of the class. One that the reader does not know is a number of at least 0.
    """

    move: type[PathMove]
    keys: tuple[str, ...] = ()  # none for a kind that programs cannot write
    required: tuple[str, ...] = ()


# By the word that a program uses for each.
KINDS = {
    "line": Kind(Line, ("to", "by")),
    "arc": Kind(Arc, ("via", "to", "by"), ("via",)),
    "circle": Kind(Circle, ("center", "turns", "clockwise"), ("center",)),
    "helix": Kind(Circle, ("rise", "center", "turns", "clockwise"), ("center", "rise")),
    "spline": Kind(Spline, ("through",), ("through",)),
    "bezier": Kind(Bezier),
}
