"""The arc through three points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import numpy as np

from scarakit._errors import InputError
from scarakit._geometry import show
from scarakit._motion.checks import checked_point
from scarakit._motion.moves import PathMove
from scarakit._motion.shapes.shape import ZERO, Shape, helix, straight

if TYPE_CHECKING:
    from scarakit._motion.shapes.pen import Pen

_SAME_POINT = 1e-7  # m; three points this near each other, or a line, give no circle


@dataclass(frozen=True, slots=True)
class Arc(PathMove):
    """Move along the circle through the tool, ``via`` and ``to``.

    An arc that ends at its start stays put.
    ``Move`` describes the keywords for speed, blending and yaw.

    Args:
        via: A point on the way: (x, y, z), in m in the base frame.
        to: The end: (x, y, z[, yaw]), in m and rad.
        relative: Whether both count from where the move starts.
    """

    via: Sequence[float]
    to: Sequence[float]
    _: KW_ONLY
    relative: bool = False

    def _shapes(self, pen: Pen) -> Sequence[Shape]:
        via = pen.target(self, checked_point(self.via, "via", 3), relative=self.relative)
        return [_arc(pen.pose, via, pen.target(self, self.to, relative=self.relative))]


def _arc(start: Sequence[float], via: Sequence[float], end: Sequence[float]) -> Shape:
    """The arc from `start` through `via` to `end`, about that triangle's circumcentre.

    With a and b the vectors from `start` to `via` and to `end`::

        n = a x b,   start - centre = n x (|a|^2 b - |b|^2 a) / (2 |n|^2)
    """
    to_via, to_end = np.subtract(via, start)[:3], np.subtract(end, start)[:3]
    chord = math.hypot(*to_end)
    if chord < _SAME_POINT:
        return straight(start, (*start[:3], end[3]))
    normal = np.cross(to_via, to_end)
    area = math.hypot(*normal)
    if area < _SAME_POINT * chord:
        if _SAME_POINT < to_via @ to_end / chord < chord - _SAME_POINT:
            return straight(start, end)
        raise InputError(
            f"no circle passes through {show(start[:3])}, {show(via[:3])} and {show(end[:3])}"
        )
    radius = np.cross(normal, (to_via @ to_via) * to_end - (to_end @ to_end) * to_via) / (
        2 * area**2
    )
    # The arc is twice the angle by which the chords turn at `via`.
    angle = 2 * math.atan2(area, to_via @ (to_end - to_via))
    quarter = np.cross(normal / area, radius)
    return helix(start, radius.tolist(), quarter.tolist(), angle, (*ZERO, end[3] - start[3]))
