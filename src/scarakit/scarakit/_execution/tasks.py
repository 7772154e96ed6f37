"""One task of the executor: its check, and its way through its program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._control.stages import Passage
from scarakit._execution.jobs import Job, Order
from scarakit._execution.link import Link, Report
from scarakit._execution.parts import Part
from scarakit._execution.resuming import resumed_job
from scarakit._execution.status import Bookmark, Contact, Progress, Status
from scarakit._motion.branches import Standing

_LEAST_DURATION = 1e-9  # s; keeps the progress finite for a program that takes no time


def job_of(
    order: Order,
    arm: Arm,
    starts: Sequence[Standing],
    reserve: float,
    progress: Callable[[float], None],
    task: int = 0,
) -> Job:
    """Read the order's program and plan all of it, or raise."""
    arm = arm._carrying(starts[0].load)
    here = Bookmark(order.run, 0, starts[0].q.tolist(), starts[0].load, {})
    program, make = (
        order.program(arm, here.q),
        partial(Job, arm, reserve=reserve, progress=progress),
    )
    if order.resumption:
        return resumed_job(arm, program, order.resumption, here, task, make)
    return make(program, starts)


class Task:
    """One request in the executor's queue, from its check to its outcome.

    `next` is the start of the block that is to be planned next; None before the first is laid.
    """

    def __init__(self, number: int, order: Order, requested: float, link: Link):
        self._link = link
        self.number, self.order, self.requested = number, order, requested
        self.status = Status()
        self.job: Job | None = None  # once it has been checked
        self.next: Bookmark | None = None
        self._tries: dict[int, int] = {}  # that have failed, of each retry
        self._seconds = 0.0  # of its motion so far

    def check(self, arm: Arm, starts: Sequence[Standing]) -> Job:
        """Plan the whole program, and return the job. It is slow, and may run in another thread."""
        job = job_of(self.order, arm, starts, self._link.reserve, self._planning, self.number)
        self._link.check(job.listing.steps)
        return job

    def take(self, job: Job) -> None:
        """Keep the job of a check that has passed, and put its duration in the status."""
        self.job, self.status.duration = job, job.duration
        self.status.progress = Progress("planning", 1.0)
        if job.opening:
            approach = job.opening[0]
            self.status.bookmark = approach.bookmark
            self.status.duration += approach.plan.duration - approach.seconds

    def start_at(self, rest: Standing) -> None:
        """Start from `rest`, where the tasks before leave the arm, unless this one has begun."""
        self.next = self.next or Bookmark(self.order.run, 0, rest.q.tolist(), rest.load, {})

    def next_part(self) -> Part:
        """Return the next part to lay. It may be slow and may raise, and may run in a thread.

        A retry's gate fails the run only in the last try.
        """
        assert self.job and self.next
        part = self.job.opening[0] if self.job.opening else self.job.part(self.number, self.next)
        branch = part.block.branch
        if branch and self._tries.get(part.block.after, 0) + 1 < branch.times:
            return replace(part, track=part.track._replace(gate=branch.gate._replace(failure="")))
        return part

    def laid(self, part: Part) -> bool:
        """Record that this part is on the track, and return whether nothing is left to lay."""
        assert self.job
        del self.job.opening[:1]
        if part.approach or part.block.branch:
            return False
        return self._go_on(part, part.block.after, part.end)

    def passed(self, part: Part, passage: Passage, rest: Standing) -> bool:
        """Take the branch that the part's gate chose, and return whether nothing is left to lay."""
        assert self.job and part.block.branch
        branch, step = part.block.branch, part.block.after
        self._tries[step] = self._tries.pop(step, 0) + 1
        if passage.met or not branch.times:
            del self._tries[step]
        if branch.move:
            joints, arm = passage.contact, self.job.arm._carrying(rest.load)
            self.status.contact = Contact(arm.forward(joints), tuple(joints)) if joints else None
        over = self._go_on(part, branch.if_met if passage.met else branch.if_not, rest)
        if not over:
            self.status.bookmark = self.next
        return over

    def follow(self, part: Part, report: Report) -> float:
        """Bring the status up to date. Returns the time on the track at which its place changes."""
        status = self.status
        mark, self._seconds, coming = part.at(report.reached)
        if report.reached >= 0 or not status.bookmark:
            status.bookmark = mark
        assert self.job
        done, whole = self._seconds, max(self.job.duration, _LEAST_DURATION)
        left = max(whole - done, 0.0)
        status.progress = Progress(report.state, 1 - left / whole, left, report.error, mark.place)
        status.time = report.time
        return coming

    def end(self, outcome: Outcome, *, begun: bool) -> None:
        """Set the outcome, and add to its message the plan's notes or the place of the failure."""
        status, place = self.status, self.status.progress.place
        if outcome.code == Code.OK and self.job:
            outcome = outcome._replace(message="; ".join([outcome.message, *self.job.notes]))
            status.progress = status.progress._replace(progress=1.0, remaining=0.0)
            status.bookmark = status.bookmark and status.bookmark._replace(finished=True)
        elif begun and place and (self._seconds or (self.job and self.job.listing.has_logic)):
            where = f"{outcome.message}, at {self._seconds:.2f} s in {place}"
            outcome = outcome._replace(message=where)
        status.outcome, self.job = outcome, None

    def _go_on(self, part: Part, step: int, rest: Standing) -> bool:
        """Make this step the next, and return whether the program is over instead."""
        assert self.job
        if step >= len(self.job.listing.steps):
            return True
        place = self.status.progress.place
        self.next = Bookmark(
            self.order.run, step, rest.q.tolist(), rest.load, part.outputs, place=place
        )
        return False

    def _planning(self, share: float) -> None:
        """Report the share that has been planned. Raises to end the planning of an ended task."""
        if self.status.outcome:
            raise RequestFailed(*self.status.outcome)  # no one waits for the plan any more
        if self.job is None:
            self.status.progress = Progress("planning", share)
