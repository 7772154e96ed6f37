"""The one check of where an arm may be: in its ranges, in the box, and clear of obstacles.

The *box* is the optional region, aligned with the base's axes, in which the tool must stay. A *way*
is a sequence of rows of joint values, with straight lines between them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from scarakit._arm.arm import Arm, OffPath, Solution
from scarakit._geometry import Array, Vector

if TYPE_CHECKING:
    from scarakit._collision.checker import Checker, Hit

# m or rad by which an interpolated path may pass a bound. Far below any encoder's resolution.
OVERSHOOT = 2e-7
# m at the tool by which a measured arm may stand outside a bound and still count as being on it.
NOISE = 5e-4
_READY = "collision checks are ready"
_MARGIN = 1e-5  # m that a line keeps from the box, so that rounding cannot take it out
# m by which a way may come nearer to an obstacle than it should, at its rows. A plan has the ripple
# of its fit. A second look at a way that has passed is laxer, so that it never gives a second
# answer.
PLANNED, SECOND_LOOK = 2e-6, 1e-4


class Collision(OffPath):
    """The error for a way that comes too near to an obstacle, or to the arm itself.

    `arm` has the load that it had, and `hit` says where.
    """

    def __init__(self, arm: Arm, hit: Hit):
        super().__init__(math.ceil(hit.place), str(hit))
        self.arm, self.hit = arm, hit


def collision_in(error: BaseException | None) -> Collision | None:
    """The `Collision` among this error and its causes, or None."""
    while error is not None and not isinstance(error, Collision):
        error = error.__cause__
    return error


def checker_in(arm: Arm) -> Checker | None:
    """The arm's collision checker; None in an empty cell, which thereby loads nothing."""
    if arm._scene.is_empty:
        return None
    from scarakit._collision.checker import checker_of

    return checker_of(arm)


def get_ready(arm: Arm) -> list[str]:
    """Load and compile the checks for each tool and part, so that no control cycle has to.

    Returns what had to be assumed. Raises for a shape that cannot be checked.
    """
    if (checker := checker_in(arm)) is None:
        return []
    load = arm._setup.load
    for tool, part in itertools.product(["", *arm._setup.equipment.tools], ["", *arm._scene.parts]):
        if each := checker_in(arm._carrying(load._replace(tool=tool, part=part))):
            each.get_ready(arm.home)
    arm._derived[_READY] = True
    return checker.notes


def is_ready(arm: Arm) -> bool:
    """Whether `get_ready` has had anything to check for this arm."""
    return _READY in arm._derived


def clear_of_obstacles(arm: Arm, solutions: list[Solution]) -> list[Solution]:
    """The solutions that keep the clearance. Raises Collision, for the first, if none does."""
    if (checker := checker_in(arm)) is None:
        return solutions
    nearest = [checker.nearest(solution.q) for solution in solutions]
    clear = [
        s
        for s, (gap, _) in zip(solutions, nearest, strict=True)
        if gap >= checker.clearance - PLANNED
    ]
    if not clear and (hit := nearest[0][1]):
        raise Collision(arm, hit)
    return clear


class Validity:
    """The valid positions of an arm that starts at `start`.

    An arm that starts outside a bound may only move back in: the bound is where the arm is. `check`
    looks at samples, which does for smooth bounds. Obstacles may be thin, and so have `check_way`.
    """

    def __init__(self, arm: Arm, start: Vector):
        self._arm, self.checker = arm, checker_in(arm)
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

    def check_way(self, rows: Array, slack: float = PLANNED) -> None:
        """Raise Collision where the straight lines between these rows first come too near.

        What is within the clearance at the first row may only draw away.
        """
        if self.checker and (hit := self.checker.first_hit(rows, slack)):
            raise Collision(self._arm, hit)

    def allows_line(self, start: Sequence[float], end: Sequence[float]) -> bool:
        """Whether the straight line in joint space between two positions is valid all along."""
        if not self.keeps_bounds(start, end):
            return False
        return not (self.checker and self.checker.first_hit(np.array([start, end]), PLANNED))

    def keeps_bounds(
        self, start: Sequence[float], end: Sequence[float], rounding: float = 0.0
    ) -> bool:
        """Whether a straight line in joint space keeps within the ranges and the box.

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
        """Whether these joint values are in the ranges and the box, wherever the arm started."""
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
        """`NOISE` in the units of each bound: the joints', and then the box's three axes."""
        return np.append(NOISE / self._arm._levers, [] if self.box is None else [NOISE] * 3)

    def _excess(self, qs: Array, points: Array) -> Array:
        """By how much each row is outside each bound, (n, joints [+ 3]); negative inside."""
        arm = self._arm
        excess: Array = np.maximum(arm.lower - qs, qs - arm.upper)
        if arm.box is None:
            return excess
        return np.hstack([excess, np.maximum(arm.box[0] - points, points - arm.box[1])])

    def _describe(self, column: int, q: Array, point: Array) -> str:
        """In words, how the bound in this column of `_excess` is passed."""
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
