"""The one check of where an arm may be: within its joints' ranges, with its tool in the box."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._geometry import Array, Vector

# m or rad by which an interpolated path may pass a bound. Far below any encoder's resolution.
OVERSHOOT = 2e-7
# m at the tool by which a measured arm may stand outside a bound and still count as being on it.
NOISE = 5e-4
_MARGIN = 1e-5  # m that a line keeps from the box


class Validity:
    """The valid positions of an arm that starts at `start`.

    An arm that starts outside a bound may only move back in: the bound is where the arm is.
    """

    def __init__(self, arm: Arm, start: Vector):
        self._arm = arm
        self.lower: Array = np.minimum(arm.lower, start)
        self.upper: Array = np.maximum(arm.upper, start)
        self.box: Array | None = None  # (2, 3): the lowest and the highest corner
        self._start = np.array(start, float)
        self._start_point = np.zeros(3)
        if arm.box is not None:
            self._start_point = point = np.array(arm.forward(start)[:3])
            self.box = np.array([np.minimum(arm.box[0], point), np.maximum(arm.box[1], point)])
        self._start_excess = self._excess(self._start[None], self._start_point[None])[0]

    @property
    def violation(self) -> str:
        """Which bound the start is outside of by more than `NOISE`; empty if none."""
        for column in (self._start_excess > self._noise).nonzero()[0]:
            return self._describe(int(column), self._start, self._start_point)
        return ""

    def check(self, qs: Array, poses: Array | None = None, tolerance: float = OVERSHOOT) -> None:
        """Raise OffPath at the first of these successive rows that passes a bound.

        `poses` are the tool's, if the caller has them. The message says how far the path would go.
        """
        if poses is None and self.box is not None:
            poses = self._arm.forward_many(qs)
        points = np.zeros((len(qs), 0)) if poses is None else poses[:, :3]
        excess = self._excess(qs, points)
        if excess.max() <= tolerance:
            return
        # What a far-out arm has come back in is not given away again.
        nearest = np.minimum(np.minimum.accumulate(excess), self._start_excess)
        allowed = np.where(self._start_excess > self._noise, nearest, self._start_excess)
        beyond = excess - np.maximum(allowed, 0.0)
        for row, column in np.argwhere(beyond > tolerance)[:1].tolist():
            worst = row + int(np.argmax(np.diff(beyond[row:, column], append=-np.inf) < 0))
            raise OffPath(row, self._describe(column, qs[worst], points[worst]))

    def allows_line(
        self, start: Sequence[float], end: Sequence[float], rounding: float = 0.0
    ) -> bool:
        """Whether the straight line in joint space between two positions is valid all along.

        The tool's path is then an arc. It strays from its chord by at most curvature x turn^2 / 8,
        where turn is the sum of the turning joints' travels. `rounding` (rad^2) keeps further room
        of curvature x rounding, for a path that will be smoothed.
        """
        ranges = zip(self.lower.tolist(), start, end, self.upper.tolist(), strict=True)
        if not all(low <= a <= high and low <= b <= high for low, a, b, high in ranges):
            return False
        if self.box is None:
            return True
        arm = self._arm
        turn = arm._turn([b - a for a, b in zip(start, end, strict=True)])
        axes = zip(arm.forward(start), arm.forward(end), arm._curvature, strict=False)
        for (first, last, curvature), (lowest, highest) in zip(axes, self._walls, strict=True):
            bulge = curvature * turn * turn / 8
            for rooms in ((first - lowest, last - lowest), (highest - first, highest - last)):
                if _least_room(*rooms, bulge) < curvature * rounding:
                    return False
        return True

    def contains(self, q: Sequence[float]) -> bool:
        """Whether these joint values are within the arm's own bounds, wherever it started."""
        point = np.zeros((1, 3)) if self.box is None else np.array([self._arm.forward(q)[:3]])
        return bool(self._excess(np.array([q]), point).max() <= 0)

    def leeway(
        self, lowest: Sequence[float], highest: Sequence[float]
    ) -> tuple[list[float], list[float]]:
        """How far each joint may be below and above a path, for the tool to stay in the box.

        The path's tool keeps between the corners `lowest` and `highest`. The room on each axis is
        shared among the joints that can move the tool along it.
        """
        assert self.box is not None
        below, above = self.box[0] - lowest, self.box[1] - highest  # the least and the most offset
        gains, steady = self._arm._axis_gains
        below, above = (
            room[:, None] / (gains != 0).sum(axis=1)[:, None].clip(1) for room in (below, above)
        )
        either_way = np.minimum(-below, above).clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = np.where(
                steady, [below / gains, above / gains], [-either_way / gains, either_way / gains]
            )
        least = np.where(gains != 0, ends.min(axis=0), -np.inf).max(axis=0)
        most = np.where(gains != 0, ends.max(axis=0), np.inf).min(axis=0)
        return np.minimum(least, most).tolist(), most.tolist()

    @cached_property
    def _walls(self) -> list[list[float]]:
        """For each axis, the lowest and the highest value of a line.

        It keeps a margin, but leaves room for rounding errors around a start that is on a wall.
        """
        assert self.box is not None
        margins = np.minimum(np.abs(self.box - self._start_point) / 2 - OVERSHOOT, _MARGIN)
        walls: list[list[float]] = (self.box + margins * [[1], [-1]]).T.tolist()
        return walls

    @property
    def _noise(self) -> Array:
        return np.append(NOISE / self._arm._levers, [] if self.box is None else [NOISE] * 3)

    def _excess(self, qs: Array, points: Array) -> Array:
        """(n, joints [+ 3]): by how much each row is outside each bound; negative inside."""
        arm = self._arm
        excess: Array = np.maximum(arm.lower - qs, qs - arm.upper)
        if arm.box is None:
            return excess
        return np.hstack([excess, np.maximum(arm.box[0] - points, points - arm.box[1])])

    def _describe(self, column: int, q: Array, point: Array) -> str:
        if column < len(q):
            return self._arm._limit_passed(column, q[column])
        axis = column - len(q)
        assert self._arm.box is not None
        lowest, highest = self._arm.box[:, axis]
        return (
            f"the tool would leave its box: {'xyz'[axis]} would be {point[axis]:.7g} m, "
            f"and the box goes from {lowest:g} to {highest:g}"
        )


def _least_room(first: float, last: float, bulge: float) -> float:
    """The least of first (1 - s) + last s - 4 bulge s (1 - s), for s from 0 to 1."""
    if abs(last - first) >= 4 * bulge:
        return min(first, last)
    return (first + last) / 2 - bulge - math.pow(last - first, 2) / (16 * bulge)
