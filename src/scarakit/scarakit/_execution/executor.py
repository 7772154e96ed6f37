"""The queue. Each task is checked in full, laid onto the track part by part, and followed.

    add -> unchecked -> (check) -> unlaid -> (lay, block by block) -> on the track -> outcome

`step` moves all of that on, and never waits: planning is `Work`, and the controller is behind a
`Link`. So the same executor serves `Robot`, `simulate` and the path generator.

To lay a part is to plan it and add it to the track; the package's docstring has the other terms.
While a track is being played, the longer track is an *offer*, which the controller turns down if
its clock has come too near the change. The executor tries with a blend, then with a stop between
the parts, and at last lets the arm arrive and begins a new stage.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from scarakit._control.outcome import Code, Outcome, code_of
from scarakit._control.stages import ARRIVED, Passage
from scarakit._errors import ScarakitError
from scarakit._execution.jobs import Job, Order
from scarakit._execution.link import Link, Report
from scarakit._execution.parts import Part
from scarakit._execution.status import Bookmark
from scarakit._execution.tasks import Task
from scarakit._execution.ways import Way, joined
from scarakit._execution.work import Work
from scarakit._motion.branches import Standing

# s of the track between two updates of the progress; a new move makes one too
_PROGRESS_EVERY = 0.04
_BLENDED_TRIES, _TRIES = 2, 3  # to join a part on, before it waits for the arm to arrive
_REMEMBERED_RUNS = 8  # ended runs whose bookmarks are kept, for a client that resumes one
_BEFORE_START = -1e-9  # s; just before the track's start, for an arm that has not begun it


class Executor:
    """Checks, plans and runs a queue of tasks, on the controller behind `link`.

    It is not safe for two threads. With `wake`, threads do the planning, and call that when they
    are done. `changed` is called with each task whose status has changed.
    """

    def __init__(
        self,
        link: Link,
        wake: Callable[[], None] | None = None,
        changed: Callable[[Task], None] = lambda _: None,
    ):
        self._link, self._wake, self.changed = link, wake, changed
        self.queue: deque[Task] = deque()  # all that have not ended; the first may be running
        self._unchecked: deque[Task] = deque()
        self._unlaid: deque[Task] = deque()
        self._numbers = itertools.count(1)
        self._bookmarks: dict[int, Bookmark] = {}  # of the runs that have ended last
        self._rest: Standing  # where all that has been laid leaves the arm
        self._checking: Work[Job] | None = None
        self._forget_the_stage()

    def _forget_the_stage(self) -> None:
        self._way: Way | None = None
        self._coming: deque[Part] = deque()  # the way's parts that the arm has not passed
        self._offer: Way | None = None  # a longer way, which the controller has yet to take
        self._laying: Work[Way | None] | None = None
        self._tries = 0
        self._reached, self._due = -1.0, -math.inf  # s on the track: the arm, and the next progress
        self._passed = False  # the stage has ended, and the arm waits for the next
        self._closing = False  # the controller has been told that no stage follows the passed one
        self._ending: Outcome | None = None  # of a cancel, until the arm has braked

    @property
    def busy(self) -> bool:
        """Whether there is a task, or the arm has yet to be let go."""
        return bool(self.queue or self._way)

    @property
    def part(self) -> Part | None:
        """The part that is running, if any."""
        return self._coming[0] if self._coming else None

    def add(self, order: Order, now: float, after: Task | None = None) -> Task:
        """Queue a task. It is refused if the one that it was to come `after` has failed."""
        if (where := order.resumption) and where.bookmark:
            # A client that was killed has not heard how far its run still went.
            mark = self._bookmarks.get(order.run, where.bookmark)
            order = order._replace(resumption=where._replace(bookmark=mark))
        task = Task(next(self._numbers), order, now, self._link)
        self.queue.append(task)
        mark_now = order.resumption and order.resumption.bookmark
        if after and after.status.outcome and after.status.outcome.code != Code.OK:
            self._finish(task, behind(after.status.outcome))
        elif mark_now and mark_now.finished:
            task.status.bookmark = mark_now
            self._finish(task, Outcome(Code.OK, "that run had already finished"))
        else:
            self._unchecked.append(task)
        return task

    def cancel(self, outcome: Outcome) -> None:
        """End every task with this outcome, once the arm has braked."""
        if self._way is None:
            self._fail(outcome, begun=False)
        elif self._ending is None:
            self._ending = outcome
            self._link.cancel(outcome.message)

    def step(self, now: float) -> None:
        """Take in the controller's news, and check and lay all that can be without waiting.

        Call it often while the executor is `busy`: in each cycle, or whenever there is news.
        """
        advanced = self.busy
        while advanced:
            if self._way:
                self._listen(self._link.poll())
            advanced = self._ending is None and (self._lay() or self._check(now))
        if self._way:
            more = bool(self._unlaid or self._unchecked) and not self._closing
            self._closing = self._passed and not more
            self._link.expect(more=more)

    def _check(self, now: float) -> bool:
        """Begin or finish the check of the next task, and return whether one was finished."""
        if not self._unchecked:
            return False
        task = self._unchecked[0]
        try:
            if self._checking is None:
                starts = self._starts(task)
                self._checking = Work(partial(task.check, self._link.arm, starts), self._wake)
            if not self._checking.done:
                return False
            task.take(self._checking.result())
        except ScarakitError as error:
            early = self._checking is None and abs(now - task.requested) < self._link.patience
            if early and code_of(error) == Code.NOT_READY:
                return False
            self._refuse(task, Outcome(code_of(error), str(error)))
        else:
            self._unlaid.append(task)
            task.status.accepted = task is not self.queue[0]  # the first is, once it has begun
            self.changed(task)
        self._checking = None
        self._unchecked.popleft()
        return True

    def _starts(self, task: Task) -> list[Standing]:
        """Where the arm may stand when this task begins."""
        if self._unlaid and (job := self._unlaid[-1].job):
            return job.ends
        if self._way is None:
            arm, q = self._link.standing()
            self._rest = Standing(np.array(q), arm._setup.load)
        return [self._rest]

    def _refuse(self, task: Task, outcome: Outcome) -> None:
        """End a task that has failed its check. The tasks before it go on."""
        if before := self.queue.index(task):
            rest = "the one before it goes on" if before == 1 else f"the {before} before it go on"
            text = f"{outcome.message}; it was to be number {before + 1} in the queue, and {rest}"
            outcome = outcome._replace(message=text)
        self._finish(task, outcome)

    def _lay(self) -> bool:
        """Plan the next part and give it to the controller. Returns whether that got further."""
        if not self._unlaid or self._offer or self._closing:
            return False
        task, way = self._unlaid[0], None if self._passed else self._way
        if self._laying is None and not self._begin_laying(task, way):
            return False
        assert self._laying
        if not self._laying.done:
            return False
        work, self._laying = self._laying, None
        try:
            found = work.result()
        except ScarakitError as error:
            self.cancel(Outcome(code_of(error), str(error)))
            return True
        if found is None:
            self._tries = _TRIES
        elif way:
            self._offer = found
            self._link.revise(found.track, found.keep)
        else:
            self._link.begin(found.track, task.requested, follows=self._passed)
            self._forget_the_stage()
            self._take(found)
        return True

    def _begin_laying(self, task: Task, way: Way | None) -> bool:
        """Start to plan a task's next part. Returns False if it must wait for the stage's end."""
        earliest = 0
        if way:
            point = self._link.earliest()
            if way.track.gate or self._tries >= _TRIES or point is None:
                return False
            earliest = point
        task.start_at(self._rest)
        assert task.job and task.next
        reached, blend = self._reached, self._tries < _BLENDED_TRIES

        def lay() -> Way | None:
            part = task.next_part()
            return joined(way, part, reached, earliest, blend=blend) if way else Way.of(part)

        quick = way is None and bool(task.job.opening or task.job.is_planned(task.next))
        self._laying = Work(lay, None if quick else self._wake)
        return True

    def _take(self, way: Way) -> None:
        """Record that the controller has taken this way, with the next part at its end."""
        first = self._coming[0].number if self._coming else way.parts[-1].number
        self._way, self._tries, self._rest = way, 0, way.parts[-1].end
        self._coming = deque(part for part in way.parts if part.number >= first)
        self._due = -math.inf
        if self._unlaid[0].laid(way.parts[-1]):
            self._unlaid.popleft()

    def _listen(self, report: Report) -> None:
        """Act on a report: the answer to an offer, the progress, a passage, and the outcome."""
        if self._offer and (report.revised is not None or report.outcome):
            offer, self._offer, self._tries = self._offer, None, self._tries + 1
            if report.revised:
                self._take(offer)
        if report.begun and self._coming:
            self._follow(report)
        if report.passage and not (self._passed or self._offer):
            self._pass(report.passage)
        if report.outcome is None:
            return
        outcome = self._ending or report.outcome
        if report.outcome.code not in (Code.OK, Code.CANCELED):
            outcome = report.outcome
        self._forget_the_stage()
        if outcome.code == Code.OK:
            self._finish_laid(spare=0)
        else:
            self._fail(outcome, begun=True)

    def _follow(self, report: Report) -> None:
        """Finish the tasks that the arm has passed, and update the status of the running one."""
        coming, reached = self._coming, report.reached
        self._reached = reached
        while len(coming) > 1 and coming[0].ends <= reached:
            coming.popleft()
            self._due = -math.inf
            while self.queue[0].number != coming[0].task:
                self._finish(self.queue[0], ARRIVED)
        task = self.queue[0]
        status = task.status
        status.max_error = max(status.max_error, report.peak_error)
        if reached >= self._due or report.state != status.progress.state or report.outcome:
            status.accepted = True
            self._due = min(
                task.follow(coming[0], report), max(reached, _BEFORE_START) + _PROGRESS_EVERY
            )
            self._due = 0.0 if reached < 0 else self._due
            self.changed(task)

    def _pass(self, passage: Passage) -> None:
        """Choose what comes next, as the arm stands at the end of a stage."""
        assert self._way
        part = self._way.parts[-1]
        self._passed, self._tries, self._laying = True, 0, None
        self._coming.clear()
        if branch := part.block.branch:
            if branch.move:
                self._rest = self._rest._replace(q=np.array(passage.stands))
            self.changed(task := self._unlaid[0])
            if task.passed(part, passage, self._rest):
                self._unlaid.popleft()
        self._finish_laid(spare=1)  # the last ends with the motion, when the arm is free again

    def _finish_laid(self, spare: int) -> None:
        """Finish the tasks that are laid in full, but leave at least `spare` in the queue."""
        waiting = len(self._unlaid) + len(self._unchecked)
        while len(self.queue) > max(waiting, spare):
            self._finish(self.queue[0], ARRIVED)

    def _fail(self, outcome: Outcome, *, begun: bool) -> None:
        """The first task has failed, and so the others cannot begin."""
        self._checking = self._laying = None
        self._unchecked.clear()
        self._unlaid.clear()
        for number, task in enumerate(list(self.queue)):
            self._finish(task, behind(outcome) if number else outcome, begun=begun and not number)

    def _finish(self, task: Task, outcome: Outcome, *, begun: bool = False) -> None:
        self.queue.remove(task)
        task.end(outcome, begun=begun)
        if task.order.run and task.status.bookmark:
            self._bookmarks.pop(task.order.run, None)
            self._bookmarks[task.order.run] = task.status.bookmark
            for run in list(self._bookmarks)[:-_REMEMBERED_RUNS]:
                del self._bookmarks[run]
        self.changed(task)


def behind(failure: Outcome) -> Outcome:
    """Return the outcome of a task that was queued behind one that has failed."""
    code, message = failure
    if code in (Code.CANCELED, Code.STOPPED):
        return Outcome(code, f"{code.name.lower()} before it began")
    return Outcome(code, f"not begun, as the move before it failed: {message}")
