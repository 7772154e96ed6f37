"""The smooth curve through given points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import numpy as np

from scarakit._errors import InputError
from scarakit._geometry import Array
from scarakit._motion.curves import NO_LENGTH, distances
from scarakit._motion.moves import PathMove
from scarakit._motion.piecewise import Piecewise, spline_slopes
from scarakit._motion.shapes.shape import Shape, cubic, straight

if TYPE_CHECKING:
    from scarakit._motion.shapes.pen import Pen

# A knot's influence dies away within this many others, so a closed spline wraps that far round.
_WRAPPED_KNOTS = 32


@dataclass(frozen=True, slots=True)
class Spline(PathMove):
    """Move along a smooth curve, from the tool through these points.

    ``Move`` describes the keywords for speed, blending and yaw.

    Args:
        through: The points, each (x, y, z[, yaw]), in m and rad in the base frame.
        relative: Whether each counts from where the move starts.
    """

    through: Sequence[Sequence[float]]
    _: KW_ONLY
    relative: bool = False

    def _shapes(self, pen: Pen) -> Sequence[Shape]:
        points = [pen.pose]
        for point in self.through:
            if pen.tilt is not None:
                raise InputError("only a spline's last point may have a roll and a pitch")
            points.append(pen.target(self, point, points[-1], relative=self.relative))
        return _spline(np.array(points))


def _spline(points: Array) -> list[Shape]:
    """The pieces of a cubic spline through the poses `points`, (n, 4).

    Its parameter is the chord length. It ends in parabolas, or is periodic if it closes.
    """
    points = points[np.append(True, distances(np.diff(points, axis=0)) >= NO_LENGTH)]
    count = len(points) - 1
    if count < 2:
        return [straight(points[0].tolist(), points[-1].tolist())]
    steps = np.diff(points, axis=0)
    closed = count > 2 and distances(points[-1] - points[0]) < NO_LENGTH
    margin = _WRAPPED_KNOTS if closed else 0
    steps = steps[np.arange(-margin, count + margin) % count]
    widths = distances(steps)
    chords = steps.T / widths
    # Second divided differences, which give the slopes of the parabolas at the two ends.
    bends = np.diff(chords) / (widths[:-1] + widths[1:])
    cut = np.zeros(len(widths) + 1, bool)
    cut[[0, -1]] = True
    ends = chords - bends[:, :1] * widths, chords + bends[:, -1:] * widths
    inner = slice(margin, margin + count)
    leaving, arriving = (
        s[:, inner] * widths[inner] for s in spline_slopes(widths, chords, cut, *ends)
    )
    terms = Piecewise.hermite(np.arange(count + 1.0), points.T, leaving, arriving).coefficients
    return [cubic(terms[1:, :, i], points[i + 1].tolist()) for i in range(count)]
