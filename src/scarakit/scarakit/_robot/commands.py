"""The calls that `Robot` and the stack's `Client` share. They differ only in a few primitives."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from scarakit._cell.scene import text_of
from scarakit._control.outcome import Code, Outcome, RequestFailed, failure
from scarakit._control.stages import FIRST_VALUE, silent
from scarakit._drawings.placement import Placement
from scarakit._errors import InputError
from scarakit._execution.jobs import Resumption
from scarakit._execution.log import Log
from scarakit._execution.status import Progress
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Pose, Vector
from scarakit._motion.checks import checked_number
from scarakit._motion.listing import timed_out
from scarakit._motion.logic import DEFAULT_TIMEOUT, Condition
from scarakit._motion.moves import Move, Program, SetOutput
from scarakit._motion.trajectory import Trajectory
from scarakit._robot.handles import MoveHandle, MoveResult
from scarakit._robot.moves import Moves
from scarakit._robot.queue import Queue
from scarakit._robot.requests import Request, request_of
from scarakit._robot.runs import Run, Runs

Feedback = Callable[[Progress], None]


class Commands(Moves):
    """A request that fails raises RequestFailed. Ctrl-C in any call brakes the arm first."""

    def __init__(self, queue: Queue):
        self._queue = queue
        self._runs = Runs()

    def run(
        self,
        program: Program | Iterable[Move] | Trajectory | PathLike,
        *,
        wait: bool = True,
        speed: float | None = None,
        format: str | None = None,
        placement: Placement | None = None,
        feedback: Feedback | None = None,
        resume: bool | None = None,
        line: int | None = None,
        slot: int | None = None,
        approach_height: float | None = None,
        progress_file: PathLike | None = None,
    ) -> MoveHandle | MoveResult:
        """Run a Program, a list of moves, a program's or drawing's file or text, or a plan.

        `speed` is the ceiling for moves that set none. It starts from where the arm is, or will be.
        `feedback` is called with each new `Progress` while a call waits for it.

        With `resume`, it goes on where its last run stopped; `progress_file` keeps that place
        across a restart. With `line` or `slot`, it starts there. The approach goes back along the
        path if the arm still stands on it. Otherwise it rises by `approach_height`, or else as
        high as the program goes.
        """
        queue = self._queue
        with queue.guard():
            where = Resumption(None, line, slot, approach_height)
            if resume or line or slot:
                queue.settle()
            elif progress_file is not None:
                queue.wait(at_rest=False)
            request = request_of(program, speed, format, placement)
            run = Run(request, self._runs.current, resume=resume, where=where, file=progress_file)
            handle = queue.add(run.request, feedback=feedback and self._feeding(feedback), run=run)
            self._runs.add(run)
            return handle.wait() if wait else handle

    def set(
        self,
        name: str,
        value: bool | float,
        *,
        distance: float = 0.0,
        time: float = 0.0,
        at_speed: float | None = None,
    ) -> None:
        """Give an output this value at this place in the queue; at once if that is empty.

        The keywords are those of `SetOutput`. What is too late for its place happens at once.
        """
        self._queue.set(SetOutput(name, value, distance=distance, time=time, at_speed=at_speed))

    def output(self, name: str) -> bool | float:
        """An output's value now."""
        value: bool | float = self._queue.ask("output", name=name)
        return value

    def input(self, name: str) -> bool | float:
        """An input's value now, whatever is queued."""
        queue = self._queue
        value: bool | float | None = queue.first(
            partial(queue.ask, "input", name=name), FIRST_VALUE
        )
        if value is None:
            raise failure(*silent(name))
        return value

    def wait_for(
        self,
        name: Condition | str,
        value: bool = True,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        above: float | None = None,
        below: float | None = None,
        required: bool = True,
    ) -> bool:
        """Wait for the queue, and then for an input to have this value, or to be above or below.

        Returns True. After `timeout` s it raises RequestFailed with the code TIMEOUT, or returns
        False if the input is not `required`.
        """
        queue, timeout = self._queue, checked_number(timeout, "a timeout", 0, math.inf)
        wanted = (
            name
            if isinstance(name, Condition)
            else Condition(name, value, above=above, below=below)
        )

        if not (met := queue.wait_for(wanted, timeout)) and required:
            raise RequestFailed(Code.TIMEOUT, timed_out(wanted, timeout))
        return met

    def jog(self, velocity: Vector, seconds: float, frame: str = "base") -> None:
        """Move at (x, y, z[, yaw]) in m/s and rad/s, or at the joints' rates, for this long.

        `frame` is "base", "tool", "joints", or a frame or a tool of the cell, by its name.
        The arm then brakes, unless another jog follows at once. At a limit it stops by itself, and
        `message` says why.
        """
        self._queue.jog(velocity, frame, checked_number(seconds, "a jog's seconds", 0, math.inf))

    def home(self, at: Vector | None = None) -> None:
        """Home an arm on a `Board` by its switches, or declare that its joints stand `at` these.

        An arm with encoders needs neither, and there it does nothing.
        """
        self._queue.home(at)

    def add_obstacle(self, name: str, **keys: Any) -> None:
        """Keep clear of it from now on. The keys are a cell file's: `box=[...], at=[...]`.

        It replaces one of that name. A running or queued move that it blocks brakes, and fails.
        """
        with self._queue.guard():
            self._queue.port.set_obstacle(str(name), text_of(keys))

    def move_obstacle(self, name: str, at: Vector, **keys: Any) -> None:
        """Put its centre there. `yaw`, `rpy` and `frame` may say more."""
        self.add_obstacle(name, at=at, **keys)

    def remove_obstacle(self, name: str) -> None:
        """Forget it."""
        with self._queue.guard():
            self._queue.port.set_obstacle(str(name), "")

    def sleep(self, seconds: float) -> None:
        """Let this much time pass, while what is queued runs. A move's failure is not raised."""
        self._queue.sleep(checked_number(seconds, "a sleep", 0, math.inf))

    def wait(self) -> None:
        """Until all that is queued is done, and the arm stands. Raises for a move that failed."""
        self._queue.wait(at_rest=True)

    def stop(self) -> None:
        """Begin to brake, drop what is queued, and refuse all motion until `reset`."""
        self._queue.end(Outcome(Code.STOPPED, "stopped"))

    def cancel(self) -> None:
        """Begin to brake, and drop what is queued."""
        self._queue.end(Outcome(Code.CANCELED, "canceled"))

    def reset(self) -> None:
        """Wait for the arm to stand after a stop, and allow motion again."""
        self._queue.recover("reset")

    def trust_readings(self) -> None:
        """Vouch for readings that have jumped: the next request starts from them."""
        self._queue.recover("trust_readings")

    def pause(self) -> None:
        """Begin to brake along the running move's path, and wait there for `resume`."""
        self._queue.port.trigger("pause")

    def resume(self) -> None:
        """Go on with a paused move."""
        self._queue.port.trigger("resume")

    def log(self, file: PathLike) -> Log:
        """Write each control cycle to a CSV, until the log is closed: `with robot.log(file):`."""
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"a log needs a file's name, got {file!r:.40}")
        return self._queue.port.open_log(file)

    def joint_values(self) -> Array:
        """The latest reading of the joints."""
        return np.array(self._queue.reading()["joints"])

    def pose(self) -> Pose:
        """Where the tool is, by the latest reading."""
        return Pose(*self._queue.reading()["pose"])

    @property
    def time(self) -> float:
        """Seconds, on the clock that `sleep` goes by."""
        return self._queue.port.now()

    @property
    def state(self) -> str:
        """Waiting, holding, moving, paused, jogging, braking, stopped, unhomed or homing."""
        return str(self._queue.ask("look")["state"])

    @property
    def obstacles(self) -> dict[str, dict[str, Any]]:
        """Each by its name, with the keys of a cell file, in the base frame."""
        return dict(self._queue.ask("obstacles"))

    @property
    def homed(self) -> bool:
        """Whether it is known where the arm is. If not, it moves only by slow joint jogs."""
        return bool(self._queue.ask("look")["homed"])

    @property
    def message(self) -> str:
        """Why the arm is not doing what was last asked of it; empty if it is."""
        return str(self._queue.ask("look")["message"])

    @property
    def progress(self) -> Progress:
        """That of the running `run`, or of the last: after a stop, where that stopped."""
        return run.status.progress if (run := self._runs.current) and run.status else Progress()

    @property
    def speed_scale(self) -> float:
        """Slows all motion, from 0.001 to 1. It may be changed during a move."""
        return float(self._queue.ask("look")["speed_scale"])

    @speed_scale.setter
    def speed_scale(self, scale: float) -> None:
        self._queue.ask("scale", speed_scale=scale)

    def _feeding(self, feedback: Feedback) -> Feedback:
        return feedback

    def _move(self, move: Move, *, wait: bool) -> MoveHandle | MoveResult:
        with self._queue.guard():
            handle = self._queue.add(Request(Program([move])))
            return handle.wait() if wait else handle
