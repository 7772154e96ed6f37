"""A task's program, checked in all its branches, and the plans of its blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._execution.parts import Part
from scarakit._execution.status import Bookmark
from scarakit._motion.branches import Branches, Planner, Standing, end_of
from scarakit._motion.listing import Listing
from scarakit._motion.moves import Program
from scarakit._motion.planner import checked_program, plan_block
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.plans import check_plan
from scarakit._sources.track import Track


class Resumption(NamedTuple):
    """Where a run is to go on: at a bookmark, or else at a line, a slot, or both."""

    bookmark: Bookmark | None = None
    line: int | None = None
    slot: int | None = None
    height: float | None = None  # m by which the approach rises; None for the program's highest


class Order(NamedTuple):
    """A request to the executor. Its function `program` may be slow, and may raise."""

    program: Callable[[Arm, list[float]], Program | Trajectory]  # for the arm and its joints
    run: int = 0  # names a run that may be resumed
    resumption: Resumption | None = None


class Job:
    """A program that has been planned in all its branches, before any of it runs.

    The constructor is slow, and raises for a program that cannot run from one of the `starts`.
    `first` is the step to begin at, and `progress` is called with the share that has been planned.
    """

    def __init__(
        self,
        arm: Arm,
        given: Program | Trajectory,
        starts: Sequence[Standing],
        first: int = 0,
        *,
        reserve: float,
        progress: Callable[[float], None],
    ):
        self.reserve = reserve
        self.arm, self._given = arm, given if isinstance(given, Trajectory) else None
        self._plan: Planner
        if isinstance(given, Trajectory):
            check_plan(arm, given)
            self.listing, self._plan = Listing(given.program, arm._wiring), lambda *_: given
        else:
            self.listing = listing = Listing(checked_program(given), arm._wiring)
            self._plan = partial(
                plan_block, reserve=reserve, progress=progress, whole=not listing.has_logic
            )
        self.branches = Branches(arm, self.listing, starts, self._plan, first)
        self.ends = [visit.start for visit in self.branches.ends]
        self.duration, self.notes = self.branches.ends[0].seconds, self.branches.notes
        self.opening: list[Part] = []  # where it is resumed, the parts that come first

    def part(self, task: int, bookmark: Bookmark) -> Part:
        """Return the block at this bookmark, with its plan.

        Unless it `is_planned`, this is slow, and may raise.
        """
        step, start = bookmark.step, standing_at(bookmark)
        block = self.listing.block(step)
        plan = self.branches.planned(step, start)
        plan = plan or self._plan(self.arm._carrying(start.load), block.program, start.q)
        track = Track.of(plan, block.branch.gate if block.branch else None)
        times = np.append(np.minimum(plan.start_times, plan.duration), plan.duration)
        visits = self.branches.visits.get(step)
        elsewhere = not start.same_as(Standing(plan._start, plan.arm._setup.load))
        return Part(
            *(task, block, plan, track, times, end_of(plan), bookmark),
            seconds=visits[0].seconds if visits else self.duration,
            apart=bool(block.branch and block.branch.move) or bool(self._given and elsewhere),
            reserve=self.reserve,
            planned=self._given is None,
        )

    def is_planned(self, bookmark: Bookmark) -> bool:
        """Whether the check has already planned that block from there."""
        return bool(self.branches.planned(bookmark.step, standing_at(bookmark)))


def standing_at(bookmark: Bookmark) -> Standing:
    """Return the joint values and the load at the start of a bookmark's block."""
    return Standing(np.array(bookmark.q), bookmark.load)
