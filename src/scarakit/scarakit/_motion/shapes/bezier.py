"""The cubic Bezier curve, of which drawings are made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scarakit._motion.checks import checked_point
from scarakit._motion.moves import PathMove
from scarakit._motion.shapes.shape import Shape, cubic

if TYPE_CHECKING:
    from scarakit._motion.shapes.pen import Pen

# Expanding Bernstein's form: times the four points, these give the terms in u, u^2 and u^3.
_POWER_BASIS = np.array([[-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]])


@dataclass(frozen=True, slots=True)
class Bezier(PathMove):
    """Move along a cubic Bezier curve that starts at the tool.

    With P0 the start, P1 and P2 the control points, P3 the end, and u from 0 to 1::

        p(u) = (1 - u)^3 P0 + 3 (1 - u)^2 u P1 + 3 (1 - u) u^2 P2 + u^3 P3

    ``Move`` describes the keywords for speed, blending and yaw.

    Args:
        first: The control point towards which it sets out: (x, y, z), in m in the base frame.
        second: The control point from which it arrives.
        to: The end: (x, y, z[, yaw]), in m and rad.
    """

    first: Sequence[float]
    second: Sequence[float]
    to: Sequence[float]

    def _shapes(self, pen: Pen) -> Sequence[Shape]:
        controls = [checked_point(p, "a control point", 3) for p in (self.first, self.second)]
        start, end, terms = pen.pose, pen.target(self, self.to), np.zeros((3, 4))
        terms[:, :3] = _POWER_BASIS @ np.array([start[:3], *controls, end[:3]])
        terms[0, 3] = end[3] - start[3]
        return [cubic(terms, end)]
