"""Proves that there is no way, by cells of the joints' space (Zhang, Kim and Manocha, 2008).

A cell is *blocked* if a pair is so much too near at its centre that no pose in the cell can mend
that. Any way leads through cells that are not blocked, each beside the last. So if those that can
be reached from one end do not include the other, there is none.

A *pair* is two shapes that must keep apart. The cells are flooded breadth first from both ends, and
judged only when the flood comes to them. If the two floods meet, nothing is proved, and a finer
grid is tried.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from scarakit._collision import kernels
from scarakit._geometry import Array, Indices, Mask
from scarakit._motion.routes.space import Space

_CELLS = 3e4, 2e5, 1e6  # in each grid, in turn; a finer one proves more, and takes longer
_MOST_JOINTS = 3  # with more, the cells would be too many or too large
_LEEWAY = 2e-4  # m by which a pair must be too near, as the check of a way allows a little itself
_UNSEEN, _BLOCKED, _REACHED = 0, -1, 1  # and from 1 on, the number of steps from the end
_UNMOVED = 1e-9  # m/rad below which the wrist does not move a pair
_LEAST_SPAN = 1e-9  # rad or m; keeps a cell's width above 0
_LEAST_LEVER = 1e-3  # m for a unit of a joint; keeps the grid's volume above 0


class Verdict(NamedTuple):
    """The outcome of a search for a proof.

    `blockers` close the way, if there is a proof. Else `hints` may be poses along a way.
    """

    blockers: list[str]
    hints: Array | None = None


def look_for_proof(space: Space) -> Verdict:
    """Try to prove that no way leads from the space's start to its goal.

    Only shapes that are known exactly count, and none that a wrist moves.
    """
    checker, wrist = space.checker, space.arm._wrist
    joints = [joint for joint in range(len(space.start)) if joint != wrist]
    rates = checker.rates[checker.pairs[:, kernels.MOTION]]
    usable = checker.pairs[:, kernels.EXACT] > 0
    usable &= wrist is None or rates[:, 0, wrist] < _UNMOVED
    # What starts within the clearance may pass there on its way out.
    usable &= (
        checker.distances(space.start[None], checker.clearance)[0] >= checker.clearance - _LEEWAY
    )
    endless = np.isinf(space.arm.upper - space.arm.lower)[joints].any()
    if len(joints) > _MOST_JOINTS or endless or not usable.any():
        return Verdict([])
    verdict = Verdict([])
    for cells in _CELLS:
        if (verdict := _Grid(space, joints, np.flatnonzero(usable), cells).flood()).blockers:
            break
    return verdict


class _Grid:
    """A grid of cells over the joints' ranges.

    Its cells have numbers. A border of blocked ones keeps each one's neighbours inside.
    """

    def __init__(self, space: Space, joints: list[int], pairs: Indices, cells: float):
        self._space, self._joints, self._pairs, checker = space, joints, pairs, space.checker
        span = np.maximum((space.upper - space.lower)[joints], _LEAST_SPAN)
        # Each joint's range in m, so that a cell is about a cube.
        ways = span * np.maximum(checker.levers[joints], _LEAST_LEVER)
        counts = (
            np.ceil(ways * (cells / ways.prod()) ** (1 / len(joints)))
            .astype(int)
            .clip(1, int(cells**0.5))
        )
        self._width, self._shape = span / counts, tuple(counts + 2)
        self._marks = np.pad(np.zeros(counts, np.int32), 1, constant_values=_BLOCKED).ravel()
        strides = np.cumprod([1, *self._shape[:0:-1]])
        self._neighbours = np.concatenate([strides, -strides])
        self._reach = np.ascontiguousarray(checker.rates[:, :, joints] @ (self._width / 2))
        self._blocking = np.zeros((2, len(pairs)), np.int64)

    def flood(self) -> Verdict:
        """Spread through the cells that are not blocked, until the ends meet or one is shut in.

        It goes from both ends in turn, as either may be shut in. The goal's marks count down.
        """
        fronts = [np.array([self._cell_of(q)]) for q in (self._space.start, self._space.goal)]
        if fronts[0][0] == fronts[1][0]:
            return Verdict([])
        marks, steps = self._marks, [_REACHED, _BLOCKED - 1]
        marks[fronts[0]], marks[fronts[1]] = steps
        while True:
            side = int(len(fronts[1]) < len(fronts[0]))
            around = np.unique(fronts[side][:, None] + self._neighbours)
            if len(met := around[marks[around] > 0 if side else marks[around] < _BLOCKED]):
                return Verdict([], self._centers(self._way_through(int(met[0]))))
            fresh = around[marks[around] == _UNSEEN]
            blocked = self._blocked(fresh, side)
            steps[side] += -1 if side else 1
            marks[fresh], fronts[side] = np.where(blocked, _BLOCKED, steps[side]), fresh[~blocked]
            if not len(fronts[side]):
                return Verdict(self._names(side))

    def _cell_of(self, q: Array) -> int:
        place = ((q - self._space.lower)[self._joints] / self._width).astype(int)
        return int(
            np.ravel_multi_index(tuple(1 + place.clip(0, np.array(self._shape) - 3)), self._shape)
        )

    def _centers(self, cells: Indices) -> Array:
        centers = np.tile(self._space.start, (len(cells), 1))
        places = np.transpose(np.unravel_index(cells, self._shape)) - 0.5
        centers[:, self._joints] = self._space.lower[self._joints] + places * self._width
        return centers

    def _blocked(self, cells: Indices, side: int) -> Mask:
        """Which of these cells are blocked. It also counts the pairs that block this side."""
        checker = self._space.checker
        model = (*checker.model[:3], checker.pairs[self._pairs])
        found = kernels.blocking_pairs(
            *model, self._reach, self._centers(cells), checker.clearance - _LEEWAY
        )
        self._blocking[side] += np.bincount(found[found >= 0], minlength=len(self._pairs))
        blocked: Mask = found >= 0
        return blocked

    def _way_through(self, cell: int) -> Indices:
        """The cells from this one back to each end, always by the neighbour reached first."""
        cells = [cell]
        for sense, last in ((1, _REACHED), (-1, 1 - _BLOCKED)):
            here = cell
            while sense * self._marks[here] != last:
                around = here + self._neighbours
                counts = sense * self._marks[around]
                cells.append(here := int(around[np.where(counts >= last, counts, np.inf).argmin()]))
        return np.array(cells)

    def _names(self, side: int) -> list[str]:
        """What has shut this side in, beginning with whatever blocked the most cells."""
        checker, counts = self._space.checker, self._blocking[side]
        pairs = checker.pairs[self._pairs[np.argsort(-counts)[: np.count_nonzero(counts)]]]
        return [*dict.fromkeys(checker.pieces[other].names[0] for other in pairs[:, kernels.OTHER])]
