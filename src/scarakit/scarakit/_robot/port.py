"""The `Port` of a robot whose drive, controller and executor are all in this process."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

from scarakit._board.board import Board
from scarakit._board.controller import BoardController
from scarakit._board.link import BoardLink
from scarakit._board.panel import BoardPanel
from scarakit._board.rig import BoardRig
from scarakit._control.controller import Controller
from scarakit._control.drive import Drive
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._execution.executor import Executor
from scarakit._execution.link import DirectLink
from scarakit._execution.log import Log
from scarakit._execution.panel import ControllerPanel, Panel
from scarakit._execution.rig import Rig
from scarakit._execution.status import Status
from scarakit._execution.tasks import Task
from scarakit._files.text import PathLike
from scarakit._robot.loops import SimulatedLoop, WallClockLoop
from scarakit._robot.obstacles import ObstacleChange
from scarakit._robot.requests import Request

_NOTICE = 0.012  # s of the wall clock in which a thread makes a simple revision
_LONGEST_PAUSE = 60.0  # s of simulated time that a wait allows for someone to resume
_MOVING = ("jog", "set", "reset", "home")  # what a closed robot refuses, besides moves


class LocalPort:
    """A `Port` that calls the controller directly, under the control loop's lock.

    In simulated time, planning takes no time. On the wall clock, threads do it.
    """

    shared, patience = False, 2.0

    def __init__(self, controller: Controller | BoardController, drive: Drive | Board):
        self.simulated, self.closed = bool(getattr(drive, "simulated", False)), False
        self._controller, wake = controller, None if self.simulated else self._step
        self._panel: Panel
        self._rig: Rig | BoardRig
        if isinstance(controller, BoardController):
            self._panel = BoardPanel(controller)
            self._executor = Executor(BoardLink(controller), wake, self._changed)
            self._rig = BoardRig(controller, self._executor)
        else:
            self._panel = ControllerPanel(controller)
            link = DirectLink(controller, 0.0 if self.simulated else _NOTICE)
            self._executor = Executor(link, wake, self._changed)
            self._rig = Rig(cast(Drive, drive), controller, self._executor)
        self._last: Task | None = None  # the latest task that was not refused
        self._newest: Task | None = None
        self._logs: list[Log] = []
        self._changing = threading.Lock()  # held while the obstacles change
        kind = SimulatedLoop if self.simulated else WallClockLoop
        self._loop: SimulatedLoop | WallClockLoop = kind(self._rig, controller.settings.rate)

    @property
    def cause(self) -> Exception | None:
        """The last error that the drive raised."""
        return self._rig.drive_error

    def now(self) -> float:
        """Return the loop's time, in s."""
        return self._loop.now()

    def timer(self, seconds: float) -> Callable[[], bool]:
        """Return a function that says whether this long has passed.

        Simulated time is rounded to the nearest cycle, hence the half period.
        """
        end = self.now() + seconds - 0.5 / self._controller.settings.rate * self.simulated
        return lambda: self.now() >= end

    def until(self, done: Callable[[], bool], *, asks: bool = False, timed: bool = False) -> None:
        """Let time pass until `done()` is true. Raises if a simulated pause is never resumed."""
        moved_at = self.now()

        def over() -> bool:
            nonlocal moved_at
            if done():
                return True
            if self._controller.state != "paused":
                moved_at = self.now()
            elif self.now() - moved_at > _LONGEST_PAUSE:
                raise RequestFailed(Code.NOT_READY, "the move is paused, and nothing resumes it")
            return False

        self._loop.until(over if self.simulated and not timed else done)

    def ask(self, request: str, arguments: dict[str, Any]) -> Any:
        """Call the `Panel` method of this name, and return its answer."""
        with self._loop.lock:
            self._check_open(request)
            answer = self._panel._answer(request, arguments)
            self._pass_on()
            return answer

    def trigger(self, name: str) -> None:
        """Call the controller's method of this name, such as stop or pause."""
        with self._loop.lock:
            self._check_open(name)
            getattr(self._controller, name)()
            self._pass_on()

    def submit(self, request: Request, *, behind: bool) -> Status:
        """Give the executor a task, and return its status, which the executor keeps up to date."""
        with self._loop.lock:
            self._check_open(_MOVING[0])
            if self._newest and (self._newest.status.accepted or not self._newest.status.outcome):
                self._last = self._newest
            after = self._last if behind else None
            self._newest = task = self._executor.add(request.order(), self.now(), after)
            self._step()
        return task.status

    def drop(self, outcome: Outcome) -> None:
        """End every task with this outcome, once the arm has braked."""
        with self._loop.lock:
            self._executor.cancel(outcome)

    def set_obstacle(self, name: str, text: str) -> None:
        """Add, replace or remove an obstacle. The control loop runs on during the slow step."""
        with self._changing:
            with self._loop.lock:
                change = ObstacleChange(self._controller, name, text, may_wait=self.simulated)
            prepared = False
            try:
                change.prepare()
                prepared = True
            finally:
                with self._loop.lock:
                    change.finish(prepared=prepared)

    def open_log(self, file: PathLike) -> Log:
        """Open a log, and give it a row now and after each cycle."""

        def closed() -> None:
            with self._loop.lock:
                self._logs.remove(log)
                self._rig.after_cycle = self._log_row if self._logs else None

        log = Log(file, self._panel.columns(), closed)
        with self._loop.lock:
            log._add(self._panel.row())
            self._logs.append(log)
            self._rig.after_cycle = self._log_row
        return log

    def signals_held(self) -> AbstractContextManager[Callable[[], bool]]:
        """Put off no interruption: here Ctrl-C simply raises KeyboardInterrupt."""
        return nullcontext(bool)

    def close(self) -> None:
        """End the loop, and the logs."""
        self.closed = True
        self._loop.close()
        for log in self._logs.copy():
            log.close()

    def _pass_on(self) -> None:
        """Switch the drive's outputs at once in simulated time, where no cycle may follow."""
        if self.simulated and isinstance(self._rig, Rig):
            self._rig.switch_outputs(self.now())

    def _step(self) -> None:
        with self._loop.lock:
            self._executor.step(self.now())
            self._loop.look()

    def _changed(self, task: Task) -> None:
        for log in self._logs:
            log._hear(task.status)

    def _log_row(self) -> None:
        row = self._panel.row()
        for log in self._logs:
            log._add(row)

    def _check_open(self, request: str) -> None:
        if self.closed and request in _MOVING:
            raise RequestFailed(Code.STOPPED, "the robot is closed")
