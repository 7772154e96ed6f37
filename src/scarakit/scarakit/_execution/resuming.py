"""Finds the place at which a run is to go on: a bookmark's, or that of a line or a slot.

A bookmark holds the joints, the load and the outputs at its block's start. For a line or a slot
these have to be worked out from the program, and the start is refused if they depend on an input.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable
from scarakit._execution.approach import approach_to
from scarakit._execution.jobs import Job, Resumption, standing_at
from scarakit._execution.status import Bookmark
from scarakit._motion.branches import Standing, Visit
from scarakit._motion.cues import settings_in
from scarakit._motion.listing import Branch, Listing
from scarakit._motion.moves import (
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
from scarakit._motion.shapes.circle import Circle
from scarakit._motion.trajectory import Trajectory

_PLACE = ""  # among the names of outputs, stands for the arm's place
_OFF = 0.0, 0.0  # the setting of an output that a way has not set


def resumed_job(
    arm: Arm,
    program: Program | Trajectory,
    where: Resumption,
    here: Bookmark,
    task: int,
    job_of: Callable[..., Job],
) -> Job:
    """Return a job whose opening leads from `here`, where the arm stands, into the program."""
    if isinstance(program, Trajectory):
        raise InputError("a plan cannot be resumed; give its program")
    if mark := where.bookmark:
        if len(mark.q) != len(here.q):
            raise InputError("that run was on an arm with other joints")
        job = job_of(program, [standing_at(mark)], mark.step)
    else:
        try:
            job = job_of(program, [standing_at(here)])
        except Unreachable:  # its first moves are not going to be made from here
            start = arm.home if program.start is None else np.array(program.start, float)
            job = job_of(program, [Standing(start, here.load)])
        mark = _bookmark(job, _step_at(job.listing.steps, where.line, where.slot), here.run)
    part = job.part(task, mark._replace(move=0, share=0.0))
    moves, times = part.block.program.moves, part.times
    if mark.move >= max(len(moves), 1):
        raise InputError("that run was of another program")
    # A probe is made again in full, and a wait from its last switch on.
    again = not moves or part.apart or (isinstance(moves[mark.move], Wait) and mark.share < 1)
    time = float(np.interp(mark.move + mark.share * (not again), np.arange(len(times)), times))
    stopped = np.interp(mark.move + mark.share, np.arange(len(times)), times)
    time = max([time, *(cue.time for cue in part.plan._cues if cue.time <= stopped)])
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
    known = _known_before(job.listing, step)
    name = place_of(job.listing.steps, step).rpartition(" (")[0]
    if known.pop(_PLACE, None) is None and not (share and step in steps):
        raise Unreachable(
            f"{name} starts from a place that is not known, as it depends on an input or on where "
            "the arm stood; start at a go or a jump to a stated point"
        )
    for output in (output for output, value in known.items() if value is None):
        raise Unreachable(f"at {name}, {output} depends on an input; start before that is read")
    q, load = visit.start
    return Bookmark(run, visit.step, q.tolist(), load, known, index, share)


def _has(visit: Visit, step: int) -> bool:
    block = visit.block
    return bool(block and (step in block.steps or (block.branch and block.after == step)))


def _known_before(listing: Listing, target: int) -> dict[str, Any]:
    """Return each output's setting before a step, and the move that has placed the arm there.

    This is a forward data-flow analysis. What is known is carried along each branch of the program,
    and where two branches meet, a value on which they differ becomes None.
    """
    arriving: dict[int, dict[str, Any]] = {0: {}}
    for number, step in enumerate(listing.steps[:target]):
        if (known := arriving.pop(number, None)) is None:
            continue
        for _, setting in settings_in([step]):
            known[setting.name] = float(setting.value), setting.at_speed or 0.0
        if isinstance(step, Travel):
            known[_PLACE] = number if _absolute(step) or known.get(_PLACE) is not None else None
        elif isinstance(step, Branch) and step.move:
            known[_PLACE] = None
        for after in (after for after in listing.after(number) if after > number):
            other = arriving.get(after, known)
            arriving[after] = {
                name: mine if (mine := known.get(name, _OFF)) == other.get(name, _OFF) else None
                for name in known.keys() | other.keys()
            }
    return arriving.get(target, {})


def _absolute(move: Move) -> bool:
    """Return whether a move's end is the same wherever the arm starts."""
    return isinstance(move, Travel) and not getattr(move, "relative", isinstance(move, Circle))
