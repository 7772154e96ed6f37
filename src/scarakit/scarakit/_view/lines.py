"""Lines in the scene, and a path that is drawn as time goes on."""

from __future__ import annotations

import math

import numpy as np
import viser

from scarakit._geometry import Array, Mask
from scarakit._view.stage import Stage

Color = tuple[int, int, int]

INK: Color = (232, 89, 12)
MISS: Color = (224, 49, 49)
PENCIL: Color = (165, 172, 182)
REACH: Color = (47, 158, 110)
TAUGHT: Color = (174, 62, 201)

# A trace is cut into pieces. Short ones are quick to send again, but each is a node of the scene.
_MOST_PIECES, _LEAST_STEPS_IN_PIECE = 40, 500
_DOT_SIZE = 1 / 60  # as a share of the reach


def segments(points: Array) -> Array:
    """A row of points (n, 3) as its steps (n - 1, 2, 3)."""
    return np.stack([points[:-1], points[1:]], axis=1)


class Lines:
    """Segments (n, 2, 3) of one colour, `width` pixels wide."""

    def __init__(self, stage: Stage, parent: str, color: Color, width: float):
        self._stage, self._name = stage, stage.name(parent)
        self._color, self._width = color, width
        self._handle: viser.LineSegmentsHandle | None = None

    def draw(self, steps: Array) -> None:
        """Draw these segments (n, 2, 3) in place of the last ones."""
        if self._handle is not None:
            self._stage.update(self._handle, visible=len(steps) > 0)
            if len(steps):
                self._handle.points = steps.astype(np.float32)
        elif len(steps):
            self._handle = self._stage.scene.add_line_segments(
                self._name, steps, self._color, thickness=self._width, thickness_units="screen"
            )


class Dots:
    """Points (n, 3) that are being taught, for an arm of this `reach`."""

    def __init__(self, stage: Stage, parent: str, reach: float):
        self._stage, self._name, self._size = stage, stage.name(parent), reach * _DOT_SIZE
        self._drawn = np.zeros((0, 3))

    def draw(self, points: Array) -> None:
        """Draw these points (n, 3) in place of the last ones."""
        if not np.array_equal(points, self._drawn):
            self._drawn = points
            self._stage.scene.add_point_cloud(
                self._name,
                points,
                TAUGHT,
                point_size=self._size,
                point_shape="circle",
                precision="float32",
            )


class Trace:
    """A path that is drawn all the way in grey, and in colour as far as the tool has come.

    Only the steps that are `inked`, where the tool is on, get the colour. The coloured line is in
    pieces, so that a frame sends only the piece that grows.
    """

    def __init__(self, stage: Stage, parent: str, times: Array, points: Array, inked: Mask):
        steps = segments(points)
        Lines(stage, parent, PENCIL, 1.0).draw(steps)
        self._steps, self._ends = steps[inked], times[1:][inked]
        self._size = max(math.ceil(len(self._steps) / _MOST_PIECES), _LEAST_STEPS_IN_PIECE)
        count = math.ceil(len(self._steps) / self._size)
        self._pieces = [Lines(stage, parent, INK, 2.5) for _ in range(count)]
        self._drawn = [0] * count

    def show(self, time: float) -> None:
        """Colour the path up to this time, in s."""
        done = int(np.searchsorted(self._ends, time, side="right"))
        for index, piece in enumerate(self._pieces):
            first = index * self._size
            count = min(max(done - first, 0), self._size)
            if count != self._drawn[index]:
                piece.draw(self._steps[first : first + count])
                self._drawn[index] = count
