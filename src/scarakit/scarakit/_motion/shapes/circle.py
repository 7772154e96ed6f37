"""Circles and helices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from scarakit._errors import InputError
from scarakit._geometry import TURN
from scarakit._motion.checks import checked_number, checked_point
from scarakit._motion.curves import NO_LENGTH
from scarakit._motion.moves import PathMove
from scarakit._motion.shapes.shape import Shape, helix

if TYPE_CHECKING:
    from scarakit._motion.shapes.pen import Pen

MAX_TURNS = 10_000  # of one circle; it bounds the memory that a mistyped number takes


@dataclass(frozen=True, slots=True)
class Circle(PathMove):
    """Move round an upright axis, starting where the tool is. With ``rise``, that is a helix.

    ``Move`` describes the keywords for speed, blending and yaw.

    Args:
        center: A point on the axis, or (x, y) in the arm's plane, in m.
        turns: How often it goes round; it may be a fraction.
        clockwise: The sense, as seen from above.
        rise: How far it climbs in all, in m.
        axis: The direction that stands for "up", where the circle is not level.
        relative: Whether ``center`` counts from where the move starts.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> circle = scarakit.Circle([0.28, 0.0], speed=0.2)
        >>> round(scarakit.plan(arm, [circle], start=arm.inverse([0.33, 0.0, 0.1])).length, 3)
        0.314
    """

    center: Sequence[float]
    _: KW_ONLY
    turns: float = 1.0
    clockwise: bool = False
    rise: float = 0.0
    axis: Sequence[float] | None = None
    relative: bool = False

    def _shapes(self, pen: Pen) -> Sequence[Shape]:
        here, (ux, uy, uz) = pen.pose, pen.up
        if self.axis is not None:
            if not (size := math.hypot(*(axis := checked_point(self.axis, "the axis", 3)))):
                raise InputError("a circle's axis has no length")
            ux, uy, uz = (part / size for part in axis)
        center = checked_point(self.center, "the center", 2, 3)
        if len(center) == 2:
            center = (pen.arm.plane[:, :2] @ center).tolist()
        x, y, z = (-c if self.relative else h - c for h, c in zip(here, center, strict=False))
        # The radius is what is left of that vector without its part along the axis u.
        above = x * ux + y * uy + z * uz
        x, y, z = x - above * ux, y - above * uy, z - above * uz
        if math.hypot(x, y, z) < NO_LENGTH:
            raise InputError("a circle starts where the tool is, and the tool is on its center")
        angle = TURN * checked_number(self.turns, "turns", 0, MAX_TURNS)
        sense = -1.0 if self.clockwise else 1.0
        # A quarter turn later, the radius is u x radius.
        quarter = sense * (uy * z - uz * y), sense * (uz * x - ux * z), sense * (ux * y - uy * x)
        rise = checked_number(self.rise, "rise")
        return [helix(here, (x, y, z), quarter, angle, (rise * ux, rise * uy, rise * uz, 0.0))]
