"""Finds the place at which a run is to go on: a bookmark's, or that of a line or a slot."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable
from scarakit._execution.approach import approach_to
from scarakit._execution.jobs import Job, Resumption, standing_at
from scarakit._execution.status import Bookmark, Settings
from scarakit._motion.branches import Standing, Visit
from scarakit._motion.cues import settings_in
from scarakit._motion.moves import (
    Circle,
    JointMove,
    Jump,
    Move,
    Program,
    Travel,
    Wait,
    lines_of,
    place_of,
    slot_of,
)
from scarakit._motion.trajectory import Trajectory


def resumed_job(
    arm: Arm,
    program: Program | Trajectory,
    where: Resumption,
    here: Bookmark,
    task: int,
    progress: Callable[[float], None],
) -> Job:
    """A job whose opening leads from `here`, where the arm stands, into the program."""
    if isinstance(program, Trajectory):
        raise InputError("a plan cannot be resumed; give its program")
    if mark := where.bookmark:
        if len(mark.q) != len(here.q):
            raise InputError("that run was on an arm with other joints")
        job = Job(arm, program, [standing_at(mark)], progress, mark.step)
    else:
        try:
            job = Job(arm, program, [standing_at(here)], progress)
        except Unreachable:  # its first moves are not going to be made from here
            start = arm.home if program.start is None else np.array(program.start, float)
            job = Job(arm, program, [Standing(start, here.load)], progress)
        mark = _bookmark(job, _step_at(job.listing.steps, where.line, where.slot), here.run)
    part = job.part(task, mark._replace(move=0, share=0.0))
    moves, times = part.block.program.moves, part.times
    if mark.move >= max(len(moves), 1):
        raise InputError("that run was of another program")
    # A wait is made again in full, and so is a probe.
    again = not moves or part.apart or (isinstance(moves[mark.move], Wait) and mark.share < 1)
    time = float(np.interp(mark.move + mark.share * (not again), np.arange(len(times)), times))
    job.opening = approach_to(job, part, time, standing_at(here).q, where)
    return job


def _step_at(steps: Sequence[Move], line: int | None, slot: int | None) -> int:
    """The first step for this slot that stands at this line, or at the next one that has any."""
    found = [
        n for n, step in enumerate(steps) if step.place and slot in (None, slot_of(step.place))
    ]
    if not found:
        raise InputError(f"the program has no slot {slot}" if slot else "the program has no lines")
    if line is None:
        first, last = found[0], found[-1]
        if any(step.place and slot_of(step.place) != slot for step in steps[first:last]):
            raise InputError(f"the program comes to a slot {slot} twice; give the line too")
        return first
    later = [each for n in found for each in lines_of(steps[n].place) if each >= line]
    if not later:
        raise InputError(f"no move{f' of slot {slot}' * bool(slot)} is at or after line {line}")
    line = min(later)
    found = [n for n in found if line in lines_of(steps[n].place)]
    # What follows the line in a place is the way that leads to it: the calls, and the rounds.
    ways = [*dict.fromkeys(steps[n].place.partition(f"line {line}")[2] for n in found)]
    if len(ways) > 1:
        raise InputError(
            f"the program comes to line {line} more than once ({ways[0][2:]}; {ways[1][2:]}); "
            "give the slot too, or the line of the call"
        )
    return found[0]


def _bookmark(job: Job, step: int, run: int) -> Bookmark:
    """Before this step, with the outputs that the program has set on its way there."""
    visits = [*job.branches.ends[0].way(), *(v for vs in job.branches.visits.values() for v in vs)]
    visit = next(v for v in visits if v.trajectory and v.block and _has(v, step))
    assert visit.block
    moves, steps = visit.block.program.moves, visit.block.steps
    index, share = (steps.index(step), 0.0) if step in steps else (max(len(moves) - 1, 0), 1.0)
    probes = visit.block.branch and visit.block.branch.move
    if (
        not (share or probes)
        and isinstance(moves[index], JointMove | Jump)
        and _absolute(moves[index])
    ):
        share = 1.0  # its way does not matter, so the approach takes its place
    if not _is_known(visit, moves[: index + int(share)]):
        raise Unreachable(
            f"{place_of(job.listing.steps, step).rpartition(' (')[0]} counts from where the arm "
            "was before, which is not known; resume at a move to a stated point"
        )
    outputs: Settings = {}
    for earlier in visit.way()[:-1]:
        own = settings_in(earlier.block.program.moves if earlier.block else ())
        outputs |= {s.name: (float(s.value), s.at_speed or 0.0) for _, s in own}
    q, load = visit.start
    return Bookmark(run, visit.step, q.tolist(), load, outputs, index, share)


def _has(visit: Visit, step: int) -> bool:
    block = visit.block
    return bool(block and (step in block.steps or (block.branch and block.after == step)))


def _is_known(visit: Visit | None, moves: Sequence[Move]) -> bool:
    """Whether a move to a stated point comes before here, with no probe or `if` in between."""
    while visit and not any(map(_absolute, moves)):
        visit = visit.before
        if not (visit and visit.block):
            return False
        branch, moves = visit.block.branch, visit.block.program.moves
        if branch and branch.move:
            return False
    return True


def _absolute(move: Move) -> bool:
    return isinstance(move, Travel) and not getattr(move, "relative", isinstance(move, Circle))
