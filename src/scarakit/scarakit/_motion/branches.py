"""Plans every block of a program beforehand, from each place at which the arm may reach it.

A block that fails from all of them is refused. One that fails only from some depends on what came
before, and is left to the check that the run makes from the arm's actual state.

A *block* is a stretch of moves that ends where an input is read (see `listing`). The search is
depth first. The *assumed way* is the one on which every condition is met at once, and is the one
whose cycle time is reported.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import Load
from scarakit._errors import Unreachable
from scarakit._geometry import Array
from scarakit._motion.listing import Block, Branch, Listing
from scarakit._motion.moves import Joints, Move, Program, Wait
from scarakit._motion.trajectory import Trajectory

Planner = Callable[[Arm, Program, Array], Trajectory]  # from these joint values

_MOST_STATES = 4  # from which one block is tried; relative moves in branches make ever more
_SAME_PLACE = 1e-8  # rad or m; joint values that are nearer differ only by rounding


class Standing(NamedTuple):
    """Where the arm stands, and what it carries."""

    q: Array
    load: Load

    def same_as(self, other: Standing) -> bool:
        """Whether a plan from one is a plan from the other."""
        return self.load == other.load and np.abs(self.q - other.q).max() < _SAME_PLACE


def end_of(trajectory: Trajectory) -> Standing:
    """Where a plan leaves the arm."""
    return Standing(np.array(trajectory._end), trajectory._arms[-1]._setup.load)


@dataclass(eq=False)
class Visit:
    """One way of coming to a step, and the plan of the block that starts there."""

    step: int
    start: Standing
    before: Visit | None = None
    assumed: str = ""  # of the input that was read last
    seconds: float = 0.0  # of motion so far
    block: Block | None = None
    trajectory: Trajectory | None = None

    def way(self) -> list[Visit]:
        """The visits from the program's start up to this one."""
        visits = [self]
        while before := visits[-1].before:
            visits.append(before)
        return visits[::-1]


class Branches:
    """The plans of all of a program's blocks. Raises Unreachable if one can never be run.

    `ends` are the visits of the program's end. The first is that of the assumed way.
    """

    def __init__(
        self, arm: Arm, listing: Listing, starts: Sequence[Standing], plan: Planner, first: int = 0
    ):
        self._arm, self._listing, self._plan = arm, listing, plan
        self.visits: dict[int, list[Visit]] = {}
        self.ends: list[Visit] = []
        self._refusals: dict[int, Unreachable] = {}
        waiting = [Visit(first, start) for start in starts[::-1]]
        while waiting:
            waiting += reversed(list(self._visit(waiting.pop())))
        for step, refusal in sorted(self._refusals.items()):
            if not any(visit.trajectory for visit in self.visits[step]):
                raise refusal

    @property
    def notes(self) -> list[str]:
        """The notes of the assumed way's plans, each kind once, and what may still be refused."""
        kinds: dict[str, str] = {}
        for visit in self.ends[0].way():
            for note in visit.trajectory.notes if visit.trajectory else ():
                kinds.setdefault(re.sub(r"[-\d.]+", "", note) if visit.before else note, note)
        return [*dict.fromkeys(kinds.values()), *self.doubts]

    @property
    def doubts(self) -> list[str]:
        """The first refusal that depends on an input, if there is one."""
        refusals = [refusal for _, refusal in sorted(self._refusals.items())]
        return [f"for some inputs, the run will stop before {each}" for each in refusals[:1]]

    def planned(self, step: int, start: Standing) -> Trajectory | None:
        """The block's plan from there, if it has been made."""
        visits = self.visits.get(step, ())
        return next((each.trajectory for each in visits if each.start.same_as(start)), None)

    def assumed_program(self) -> Program:
        """The assumed way as plain moves, with a note that says what it assumes."""
        moves: list[Move] = []
        way = self.ends[0].way()
        for visit, after in itertools.pairwise(way):
            assert visit.block and visit.trajectory
            block_moves, branch = visit.block.program.moves, visit.block.branch
            if not after.start.same_as(end_of(visit.trajectory)):
                block_moves = [Joints(after.start.q.tolist(), place=block_moves[0].place)]
            moves += [*block_moves, Wait(0.0, place=branch.place if branch else "")]
        assumed = dict.fromkeys(visit.assumed for visit in way if visit.assumed)
        notes = [f"the cycle time assumes that {'; that '.join(assumed)}"] * bool(assumed)
        program = self._listing.program
        return replace(program, moves=moves[:-1], notes=[*program.notes, *notes, *self.doubts])

    def _visit(self, visit: Visit) -> Iterator[Visit]:
        """Plan a visit's block, and give the visits that may follow, the assumed one first."""
        over = visit.before is not None and visit.step >= len(self._listing.steps)
        known = self.ends if over else self.visits.setdefault(visit.step, [])
        if len(known) >= _MOST_STATES or any(each.start.same_as(visit.start) for each in known):
            return
        known.append(visit)
        if over:
            return
        visit.block = block = self._listing.block(visit.step)
        try:
            arm = self._arm._carrying(visit.start.load)
            visit.trajectory = plan = self._plan(arm, block.program, visit.start.q)
        except Unreachable as refusal:
            self._refusals.setdefault(visit.step, refusal)
            return
        end, branch = end_of(plan), block.branch
        after = Visit(block.after, end, visit, "", visit.seconds + plan.duration)
        if branch is None:
            yield after
        elif branch.move:
            for share, where in ((1.0, "at its end"), (0.5, "halfway"), (0.0, "at its start")):
                stands = end._replace(q=plan.sample([share * plan.duration]).positions[0])
                assumed = f"the probe until {branch.gate.condition} stops {where}"
                yield replace(after, step=branch.if_met, start=stands, assumed=assumed)
        else:
            yield replace(after, step=branch.if_met, assumed=_assumption(branch))
            otherwise = f"it is not so that {branch.gate.condition}"
            yield replace(after, step=branch.if_not, assumed=otherwise)


def _assumption(branch: Branch) -> str:
    """In words, what the assumed way takes for granted at this branch."""
    if branch.times:
        return f"{branch.gate.condition} at once, in the first try"
    waits = branch.if_met == branch.if_not
    return f"{branch.gate.condition} {'without a wait' if waits else 'at each if'}"
