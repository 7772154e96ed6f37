"""The calls that `Robot` and the ROS `Client` share. The two differ only in their `Port`."""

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
from scarakit._robot.queue import Port, Queue
from scarakit._robot.requests import Request, request_of
from scarakit._robot.runs import Run, Runs

Feedback = Callable[[Progress], None]


class Commands(Moves):
    """The calls that run programs, set outputs, read inputs, jog, stop and wait.

    A request that fails raises `RequestFailed`. Ctrl-C in any call brakes the arm first.
    """

    def __init__(self, port: Port):
        self._queue = Queue(port)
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
        """Run a program, from where the arm is, or will be after the moves that are queued.

        A run that is resumed, or that starts at a `line` or a `slot`, begins with an approach. That
        goes back along the path if the arm still stands on it. Otherwise it goes up, across and
        down.

        Args:
            program: A `Program`, a list of moves, the file or the text of a program or a drawing,
                or a planned `Trajectory`.
            wait: Whether to wait for the arm to arrive. If false, the run is queued.
            speed: The ceiling on the tool's speed, in m/s, for moves that set none.
            format: The format of a file or text. By default a file's name decides, and text is
                YAML.
            placement: Where a drawing is to lie.
            feedback: A function that is called with each new `Progress`, while a call waits for
                this run.
            resume: True goes on where the program's last run stopped. False starts afresh, even if
                `progress_file` holds an unfinished run.
            line: The line of the program's file at which to start, from 1.
            slot: The slot of a pallet at which to start, from 1.
            approach_height: How far the approach rises, in m. By default it goes as high as the
                program does.
            progress_file: A file that keeps the run's place across a restart.

        Returns:
            A `MoveResult`, or a `MoveHandle` if `wait` is false.

        Raises:
            RequestFailed: The program was refused, or the run was aborted.

        Example:
            >>> robot = scarakit.Robot(scarakit.Scara.load())
            >>> moves = [scarakit.Go([0.33, 0.0, 0.15]), scarakit.Circle([0.27, 0.0])]
            >>> robot.run(moves, speed=0.25).done
            True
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
        """Give an output a value at this place in the queue, or at once if the queue is empty.

        The arm does not stop for it. A setting that comes too late for its place happens at once.

        Args:
            name: An output of the cell. "tool" is always there.
            value: True or false; a number for an analog output.
            distance: Metres along the path after the last move's end; negative is before.
            time: Seconds after the last move's end; negative is before.
            at_speed: A speed in m/s. With it, an analog output is in proportion to the tool's
                speed, and has `value` at this one.

        Raises:
            RequestFailed: The name or the value does not fit the cell, `distance` is positive with
                no move queued, or a stop or a failed move forbids the setting.
        """
        self._queue.set(SetOutput(name, value, distance=distance, time=time, at_speed=at_speed))

    def output(self, name: str) -> bool | float:
        """Return an output's present value: a bool, or a float if the output is analog.

        Raises:
            RequestFailed: The cell has no such output.
        """
        value: bool | float = self._queue.ask("output", name=name)
        return value

    def input(self, name: str) -> bool | float:
        """Return an input's present value, without waiting for what is queued.

        The value is a bool, or a float if the input is analog.

        Raises:
            RequestFailed: The cell has no such input, or no value has come for it.
        """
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
        """Wait until the queue is done, and then until an input meets a condition.

        Args:
            name: An input's name; or a whole `Condition`, in place of `value`, `above` and `below`.
            value: The value that a digital input must have.
            timeout: The longest wait for the input, in s.
            above: The number that an analog input must be above.
            below: The number that an analog input must be below.
            required: Whether it is an error if the time runs out.

        Returns:
            True; or False if the time ran out and the input is not `required`.

        Raises:
            RequestFailed: The time ran out (`Code.TIMEOUT`), the condition does not fit the input,
                the input has no value, a queued move failed, or a stop or a cancel came.
            InputError: The timeout is negative, or no number.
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
        """Move at a given velocity for a given time.

        The arm then brakes, unless another jog follows at once. At a limit it stops by itself, and
        `message` says why.

        Args:
            velocity: The tool's (x, y, z[, yaw]) in m/s and rad/s; or, in the frame "joints", each
                joint's rate in rad/s or m/s.
            seconds: How long to move.
            frame: "base", "tool", "joints", or the name of a frame or a tool of the cell.

        Raises:
            RequestFailed: The jog was refused or aborted.
            InputError: The time is negative, or no number.
        """
        self._queue.jog(velocity, frame, checked_number(seconds, "a jog's seconds", 0, math.inf))

    def home(self, at: Vector | None = None) -> None:
        """Home an arm on a `Board`, so that it is known where its joints are.

        An arm with encoders needs no homing, and there this does nothing.

        Args:
            at: The joint values at which the arm stands, in rad or m. None homes by the switches.

        Raises:
            RequestFailed: The values are malformed, or the arm could not be homed.
        """
        self._queue.home(at)

    def add_obstacle(self, name: str, **keys: Any) -> None:
        """Add an obstacle for the arm to keep clear of, or replace the one of that name.

        A running or queued move that it blocks brakes, and fails.

        Args:
            name: The obstacle's name.
            **keys: Its keys as in a cell file, such as `box=[...], at=[...]`, in m and rad.

        Raises:
            RequestFailed: The obstacle is malformed, or cannot be checked.
        """
        with self._queue.guard():
            self._queue.port.set_obstacle(str(name), text_of(keys))

    def move_obstacle(self, name: str, at: Vector, **keys: Any) -> None:
        """Move an obstacle so that its centre is `at` (x, y, z), in m.

        The keywords `yaw` or `rpy` turn it, in rad, and `frame` names the frame that these are in.
        The errors are those of `add_obstacle`.
        """
        self.add_obstacle(name, at=at, **keys)

    def remove_obstacle(self, name: str) -> None:
        """Remove the obstacle of this name.

        Raises:
            RequestFailed: There is no such obstacle.
        """
        with self._queue.guard():
            self._queue.port.set_obstacle(str(name), "")

    def sleep(self, seconds: float) -> None:
        """Let this many seconds pass, while what is queued runs. A move's failure is not raised.

        Raises:
            InputError: The time is negative, or no number.
        """
        self._queue.sleep(checked_number(seconds, "a sleep", 0, math.inf))

    def wait(self) -> None:
        """Wait until all that is queued is done, and the arm stands still.

        Raises:
            RequestFailed: A queued move has failed.
        """
        self._queue.wait(at_rest=True)

    def stop(self) -> None:
        """Begin to brake, drop what is queued, and refuse all motion until `reset`.

        This returns at once. It is not a safety-rated stop.
        """
        self._queue.end(Outcome(Code.STOPPED, "stopped"))

    def cancel(self) -> None:
        """Begin to brake, and drop what is queued. Unlike `stop`, this needs no `reset`."""
        self._queue.end(Outcome(Code.CANCELED, "canceled"))

    def reset(self) -> None:
        """Wait for the arm to stand after a stop, and allow motion again."""
        self._queue.recover("reset")

    def trust_readings(self) -> None:
        """Declare that joint readings which have jumped are true.

        After such a jump the controller refuses to move, as an encoder may have failed. After this
        call, the next request starts from those readings.
        """
        self._queue.recover("trust_readings")

    def pause(self) -> None:
        """Begin to brake along the running move's path, and wait there for `resume`."""
        self._queue.port.trigger("pause")

    def resume(self) -> None:
        """Go on with a paused move."""
        self._queue.port.trigger("resume")

    def log(self, file: PathLike) -> Log:
        """Start to write a row to a CSV file for each control cycle.

        Returns:
            A `Log`, which writes until it is closed: `with robot.log("run.csv"): ...`.

        Raises:
            InputError: The file cannot be written, or holds something other than a log.
        """
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"a log needs a file's name, got {file!r:.40}")
        return self._queue.port.open_log(file)

    def joint_values(self) -> Array:
        """Return the latest measured joint values, in rad or m, in the order of the joints.

        Raises:
            RequestFailed: There is no reading yet (`Code.NOT_READY`).
        """
        return np.array(self._queue.reading()["joints"])

    def pose(self) -> Pose:
        """Return the tool's pose in the base frame, from the latest measured joint values.

        Raises:
            RequestFailed: There is no reading yet (`Code.NOT_READY`).
        """
        return Pose(*self._queue.reading()["pose"])

    @property
    def time(self) -> float:
        """The time in seconds, on the clock that `sleep` goes by. Simulated time starts at 0."""
        return self._queue.port.now()

    @property
    def state(self) -> str:
        """The controller's state, as one word.

        It is "waiting", "holding", "moving", "paused", "jogging", "braking", "stopped", "unhomed"
        or "homing".
        """
        return str(self._queue.ask("look")["state"])

    @property
    def obstacles(self) -> dict[str, dict[str, Any]]:
        """The obstacles by name, each with the keys of a cell file, in the base frame."""
        return dict(self._queue.ask("obstacles"))

    @property
    def homed(self) -> bool:
        """Whether it is known where the arm is. If not, it moves only by slow joint jogs."""
        return bool(self._queue.ask("look")["homed"])

    @property
    def message(self) -> str:
        """The reason why the arm is not doing what was last asked of it; empty if it is."""
        return str(self._queue.ask("look")["message"])

    @property
    def progress(self) -> Progress:
        """The `Progress` of the current or last `run`. After a stop, it says where that was."""
        return run.status.progress if (run := self._runs.current) and run.status else Progress()

    @property
    def speed_scale(self) -> float:
        """The factor that slows all motion, from 0.001 to 1. It may be set during a move."""
        return float(self._queue.ask("look")["speed_scale"])

    @speed_scale.setter
    def speed_scale(self, scale: float) -> None:
        self._queue.ask("scale", speed_scale=scale)

    def _feeding(self, feedback: Feedback) -> Feedback:
        """Return the callback as it is. A subclass may wrap it."""
        return feedback

    def _move(self, move: Move, *, wait: bool) -> MoveHandle | MoveResult:
        with self._queue.guard():
            handle = self._queue.add(Request(Program([move])))
            return handle.wait() if wait else handle
