"""The caller's side of the queue: what it has asked for, what has failed, and how it waits.

The executor runs the moves; a `Queue` keeps a handle to each. Its main rule is that a failure must
not go unnoticed. If a queued move fails and nobody waits for it, the next move raises, unless the
caller has *dismissed* the failure: by a stop or a cancel, or by homing or resuming a run.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, Protocol

from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of, failure
from scarakit._control.stages import FIRST_VALUE, silent
from scarakit._errors import InputError, ScarakitError, Unreachable
from scarakit._execution.executor import behind
from scarakit._execution.log import Log
from scarakit._execution.status import Progress, Status
from scarakit._files.text import PathLike
from scarakit._geometry import Vector
from scarakit._motion.checks import checked_number
from scarakit._motion.logic import Condition
from scarakit._motion.moves import Program, SetOutput
from scarakit._robot.handles import MoveHandle
from scarakit._robot.requests import Request
from scarakit._robot.runs import Run

LONGEST = 256  # moves; a call waits for room, so that an endless script holds no more than these
_PATIENCE = 2.0  # s that a request waits for a late arm to stand
_RUNNING_OUT = ("jogging", "braking", "homing")  # states in which the arm moves with no task


class Port(Protocol):
    """The few operations in which a robot in this process differs from one on a ROS stack."""

    shared: bool  # whether others may move the arm too

    @property
    def patience(self) -> float:
        """The seconds that the first reading may take."""

    @property
    def cause(self) -> Exception | None:
        """The drive's last error."""

    def now(self) -> float:
        """Return the time, in s."""

    def timer(self, seconds: float) -> Callable[[], bool]:
        """Return a function that says whether this many seconds have passed."""

    def until(self, done: Callable[[], bool], *, asks: bool = False, timed: bool = False) -> None:
        """Let time pass until `done()` is true.

        `asks` says that `done` calls `ask`, and `timed` that it is sure to come true.
        """

    def ask(self, request: str, arguments: dict[str, Any]) -> Any:
        """Call the `Panel` method of this name, and return its answer."""

    def trigger(self, name: str) -> None:
        """Call the controller's stop, reset, pause, resume or trust_readings."""

    def submit(self, request: Request, *, behind: bool) -> Status:
        """Give the executor a task. One that is `behind` the last task fails if that has."""

    def drop(self, outcome: Outcome) -> None:
        """End the tasks that were submitted here."""

    def set_obstacle(self, name: str, text: str) -> None:
        """Set an obstacle from its YAML, and return once the controller keeps clear of it.

        An empty text removes it.
        """

    def open_log(self, file: PathLike) -> Log:
        """Start a log of each control cycle in this file."""

    def signals_held(self) -> AbstractContextManager[Callable[[], bool]]:
        """Return a context in which an interruption, such as Ctrl-C, may be put off to its end.

        The context yields a function that says whether there has been one.
        """


class Queue:
    """One caller's moves that have not ended, and the waits for them.

    Each method may raise RequestFailed.
    """

    def __init__(self, port: Port):
        self.port, self._lock = port, threading.RLock()
        self._open: deque[tuple[MoveHandle, Run | None]] = deque()
        self._failed: MoveHandle | None = None  # the first whose failure has not been raised
        self._dismissed = False  # whether the caller has ended or dealt with what has failed
        self._ends, self._last_end = 0, Outcome(Code.CANCELED, "canceled")  # stops and cancels
        self._ending = False  # the caller has stopped or canceled, and the queue has yet to end
        self._may_be_moving = False  # after a jog, a stop or homing, the arm may still run out
        self._jogs = False  # the caller is in a jog
        self._guarded = threading.local()  # has `interrupted` while that thread is in a guard
        self.has_set = False  # whether the caller has set an output

    @property
    def idle(self) -> bool:
        """Whether all that the caller has asked for has ended.

        Reading this also forgets the moves that have ended, and notes the first failure.
        """
        with self._lock:
            while self._open and self._open[0][0].done:
                handle, run = self._open.popleft()
                known = self._failed and (self._ending or not self._dismissed)
                if handle._failed and handle._status.accepted and not known:
                    self._failed, self._dismissed = handle, self._ending
                if run:
                    run.close()
            self._ending = self._ending and bool(self._open)
            return not self._open

    def add(
        self,
        request: Request,
        *,
        feedback: Callable[[Progress], None] | None = None,
        run: Run | None = None,
    ) -> MoveHandle:
        """Submit a request, and return once it has been checked and is under way or queued."""
        self._get_ready(to_jog=False)
        self._until(lambda: self.idle or len(self._open) < LONGEST)
        self._check_failure()
        self._failed = None
        status = self.port.submit(request, behind=bool(self._open))
        handle = MoveHandle(status, partial(self._wait_for, _Feeder(feedback)))
        if run:
            run.keep(status)
        self._open.append((handle, run))
        self._feed_until(lambda: status.accepted or handle.done, _Feeder(feedback), status)
        if status.outcome and handle._failed and not status.accepted:
            if self.idle and not self._dismissed:  # what failed before it has now been told
                self._failed = None
            raise self.error(status.outcome)
        return handle

    def set(self, setting: SetOutput) -> None:
        """Set an output at its place in the queue, or at once if nothing is queued."""
        with self.guard():
            later = checked_number(setting.time, "a time") > 0
            further = checked_number(setting.distance, "a distance") > 0
            self._until(lambda: self.idle or not self._ending)
            queued = later or not self.idle
            self._check_failure()
            self.has_set = True
            if queued or (setting.time and setting.distance):
                self.add(Request(Program([setting])))
            elif further:
                raise InputError(
                    "the arm has already stopped, so there is no distance to count; queue the "
                    "moves before and after this setting, by wait=False"
                )
            else:
                self.ask("set", name=setting.name, value=setting.value, at_speed=setting.at_speed)

    def wait_for(self, condition: Condition, timeout: float) -> bool:
        """Wait for the queue, and return whether the condition then holds within `timeout` s.

        A stop or a cancel raises.
        """
        holds, ends = partial(self.ask, "holds", condition=condition), self._ends
        holds()  # a malformed one is refused at once
        self.wait(at_rest=False)
        was_stopped = self.ask("look")["state"] == "stopped"

        def met() -> bool | None:
            if self._ends != ends:
                raise RequestFailed(*self._last_end)
            if self.port.shared and not was_stopped and self.ask("look")["state"] == "stopped":
                raise RequestFailed(Code.STOPPED, "stopped")
            return holds() or None

        if self.first(met, timeout):
            return True
        if (last := self.first(holds, FIRST_VALUE)) is None:
            raise failure(*silent(condition.input))
        return bool(last)

    def jog(self, velocity: Vector, frame: str, seconds: float) -> None:
        """Jog until the time is up. If the jog fails, raise once the arm has braked."""
        with self.guard():
            self._get_ready(to_jog=True)
            self.ask("jog", velocity=velocity, frame=frame)
            try:
                self._jogs = True
                ending = self.first(lambda: self.ask("keep_jogging"), seconds)
            finally:
                self._jogs = False
                self.ask("let_go")
            if ending:
                self._come_to_rest()
                raise self.error(Outcome(*ending))

    def home(self, at: Vector | None) -> None:
        """Wait for the queue, home the arm, and return once it is homed."""
        with self.guard():
            self.settle()
            self._may_be_moving = True
            self._get_ready(to_jog=False)
            self.ask("home", at=at)
            try:
                self._jogs = True  # so that Ctrl-C ends it, as it would a jog of ours
                self._come_to_rest()
            finally:
                self._jogs = False
            if not (look := self.ask("look"))["homed"]:
                raise self.error(Outcome(Code.NOT_READY, look["message"]))
            self._failed = None

    def ask(self, request: str, **arguments: Any) -> Any:
        """Call the `Panel` method of this name, and return its answer."""
        with self.guard():
            return self.port.ask(request, arguments)

    def first(self, find: Callable[[], Any], seconds: float) -> Any:
        """Call `find` for at most this long, and return its first answer that is not None."""
        time_is_up, found = self.port.timer(seconds), None

        def done() -> bool:
            nonlocal found
            found = find()
            return found is not None or time_is_up()

        self._until(done, asks=True, timed=True)
        return found

    def reading(self) -> dict[str, Any]:
        """Return the answer of `Panel.look`, once that has joint values."""
        look = self.first(
            lambda: answer if (answer := self.ask("look"))["joints"] else None, self.port.patience
        )
        if look is None:
            raise self.error(Outcome(Code.NOT_READY, self.ask("look")["silence"]))
        return dict(look)

    def sleep(self, seconds: float) -> None:
        """Let this many seconds pass."""
        self._until(self.port.timer(seconds), timed=True)

    def wait(self, *, at_rest: bool) -> None:
        """Wait for all that is queued, and raise the first failure that has not been raised.

        With `at_rest`, also let a jog or a brake run out, and raise even a dismissed failure.
        """
        self._until(lambda: self.idle)
        if at_rest:
            self._come_to_rest()
        if self._failed and (at_rest or not self._dismissed):
            self._failed.wait()

    def settle(self) -> None:
        """Wait for all that is queued, and dismiss any failure, as the caller is to recover."""
        self._until(lambda: self.idle)
        self._dismissed = True

    def _come_to_rest(self) -> None:
        """Let a jog or a brake run out."""
        self._until(lambda: self.ask("look")["state"] not in _RUNNING_OUT, asks=True)

    def _get_ready(self, *, to_jog: bool) -> None:
        """Let the arm come to rest, and a late one catch up, unless a move is under way."""
        self._until(lambda: self.idle or not self._ending)
        careful, self._may_be_moving = self._may_be_moving or to_jog or not self.port.shared, to_jog
        if to_jog and self.idle:  # to jog clear is to have seen what went wrong
            self._failed = None
        if careful and self.idle and not (to_jog and self.ask("look")["state"] == "jogging"):
            self._come_to_rest()
            self.first(lambda: self.ask("look")["settled"] or None, _PATIENCE)

    def end(self, outcome: Outcome, *, spare_others: bool = False) -> None:
        """Begin to brake, and drop what is queued.

        `spare_others` leaves alone a motion that another client has asked for.
        """
        self._dismissed, self._ending = True, bool(self._open)
        self._ends, self._last_end = self._ends + 1, outcome
        jogged, self._may_be_moving = self._jogs, True
        try:
            if outcome.code == Code.STOPPED:
                self.port.trigger("stop")
            elif not spare_others or jogged or (self.has_set and not self._open):
                self.ask("cancel", only_at_rest=spare_others and not jogged)
        finally:
            self.port.drop(outcome)

    def recover(self, request: str) -> None:
        """Wait for a brake to end, and call the controller's reset or trust_readings."""
        if self._may_be_moving or not self.port.shared:
            self._until(lambda: self.ask("look")["state"] != "braking", asks=True)
        self.port.trigger(request)
        self._until(lambda: self.idle or not self._ending)
        self._failed = None

    def brake(self) -> None:
        """Cancel this caller's motion, and wait for standstill."""
        jogged = self._jogs
        self.end(Outcome(Code.CANCELED, "canceled"), spare_others=self.port.shared)
        self.port.until(lambda: self.idle, timed=True)
        if jogged or not self.port.shared:
            self.port.until(
                lambda: self.ask("look")["state"] not in _RUNNING_OUT, asks=True, timed=True
            )

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Brake on Ctrl-C, and on any error that is not a refusal. A refusal gets its code."""
        if hasattr(self._guarded, "interrupted"):
            yield
            return
        with self.port.signals_held() as self._guarded.interrupted:
            try:
                yield
            except (InputError, Unreachable) as error:
                if isinstance(error, RequestFailed):
                    raise
                raise failure(code_of(error), str(error)) from None
            except ScarakitError:
                raise
            except BaseException:
                self.brake()
                raise
            finally:
                del self._guarded.interrupted

    def error(self, outcome: Outcome) -> RequestFailed:
        """Make the exception for an outcome, with the drive's error as its cause if it may be."""
        error = failure(*outcome)
        if outcome.code in (Code.LOST, Code.NOT_READY):
            error.__cause__ = self.port.cause
        return error

    def _check_failure(self) -> None:
        """Raise an unnoticed failure, so that a script does not go on as if the arm had arrived."""
        _ = self.idle
        if self._failed and not self._dismissed:
            outcome, self._failed = self._failed._status.outcome, None
            assert outcome
            raise self.error(behind(outcome))

    def _wait_for(self, feed: _Feeder, handle: MoveHandle) -> None:
        self._feed_until(lambda: handle.done, feed, handle._status)
        idle, outcome = self.idle, handle._status.outcome
        if outcome and handle._failed:
            self._failed = None if idle or handle is self._failed else self._failed
            raise self.error(outcome)

    def _feed_until(self, done: Callable[[], bool], feed: _Feeder, status: Status) -> None:
        """Wait until `done()` is true, and give each new progress to the user's callback."""
        with self.guard():
            while not done():
                self._until(lambda: done() or feed.due(status))
                feed(status)

    def _until(self, done: Callable[[], bool], *, asks: bool = False, timed: bool = False) -> None:
        """Let time pass until `done()` is true. On an interruption, brake and raise."""
        with self.guard():
            interrupted = self._guarded.interrupted
            self.port.until(lambda: done() or interrupted(), asks=asks, timed=timed)
            if interrupted():
                self.brake()
                raise RequestFailed(Code.CANCELED, "canceled")


class _Feeder:
    """Calls a user's function with each new progress, in the user's own thread."""

    def __init__(self, feedback: Callable[[Progress], None] | None):
        self._feedback, self._last = feedback, Progress()

    def due(self, status: Status) -> bool:
        """Return whether there is a progress that the user's function has not seen."""
        return bool(self._feedback) and status.progress is not self._last

    def __call__(self, status: Status) -> None:
        if self._feedback and self.due(status):
            self._last = status.progress
            self._feedback(self._last)
