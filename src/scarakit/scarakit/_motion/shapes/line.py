"""The straight move."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from scarakit._motion.moves import PathMove
from scarakit._motion.shapes.shape import Shape, straight

if TYPE_CHECKING:
    from scarakit._motion.shapes.pen import Pen


@dataclass(frozen=True, slots=True)
class Line(PathMove):
    """Move the tool along a straight line.

    ``Move`` describes the keywords for speed, blending and yaw.

    Args:
        to: The end: (x, y, z[, yaw]), in m and rad in the base frame.
        relative: Whether ``to`` counts from where the move starts.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> moves = [scarakit.Go([0.3, 0, 0.1]), scarakit.Line([0, 0.1, 0], relative=True)]
        >>> path = scarakit.plan(arm, moves)
        >>> round(arm.forward(path.sample([path.duration]).positions[0]).y, 6)
        0.1
    """

    to: Sequence[float]
    _: KW_ONLY
    relative: bool = False

    def _shapes(self, pen: Pen) -> Sequence[Shape]:
        return [straight(pen.pose, pen.target(self, self.to, relative=self.relative))]
