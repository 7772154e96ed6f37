"""An arm on a drive, with calls that move, jog, stop and wait."""

from __future__ import annotations

import atexit
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm, HasArm
from scarakit._control.controller import Controller
from scarakit._control.drive import Drive, checked_drive
from scarakit._control.outcome import Code, MoveResult, Outcome, RequestFailed, code_of, failure
from scarakit._control.settings import Settings
from scarakit._control.states import State
from scarakit._drawings.placement import Placement
from scarakit._errors import InputError, Unreachable
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Pose, Vector
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._motion.checks import checked_number, checked_speed
from scarakit._motion.moves import Move, Program
from scarakit._motion.planner import plan
from scarakit._motion.trajectory import Trajectory
from scarakit._programs.load import is_text, load_program, parse_program
from scarakit._robot.executor import Executor, Task
from scarakit._robot.loops import SimulatedLoop, WallClockLoop
from scarakit._robot.moving import Moving
from scarakit._simulation.mock import MockDrive

_PATIENCE = 2.0  # s that a request waits for the first reading, or for a late arm to stand
_LONGEST_PAUSE = 60.0  # s of simulated time that a wait allows for someone to resume
_ENDING = (State.BRAKING, State.STOPPING)


class MoveHandle:
    """A move that a `Robot` has taken: queued, running or done."""

    def __init__(self, robot: Robot, task: Task):
        self._robot, self._task = robot, task
        self.duration = task.trajectory.duration  # s, as planned

    @property
    def done(self) -> bool:
        """Whether it has arrived, or has failed and the arm has braked."""
        return self._task.outcome is not None

    @property
    def message(self) -> str:
        """How it ended, with the plan's notes; empty until then."""
        outcome, trajectory, motion = self._task.outcome, self._task.trajectory, self._task.motion
        if outcome is None:
            return ""
        return trajectory._report(
            outcome.message, outcome.code == Code.OK, motion.elapsed if motion else 0.0
        )

    @property
    def max_error(self) -> float:
        """The largest following error so far, in metres."""
        return self._task.motion.max_error if self._task.motion else 0.0

    def wait(self) -> MoveResult:
        """Until the measured arm has arrived. Else raises RequestFailed, once it has braked."""
        self._robot._wait_for(lambda: self.done)
        assert self._task.outcome
        if self._task.outcome.code != Code.OK:
            self._task.reported = True
            raise self._robot._error(Outcome(self._task.outcome.code, self.message))
        return MoveResult(self.message, self.duration, self.max_error)


class Robot(Moving[MoveHandle]):
    """Moves an arm through any `Drive`, without ROS. Without one, on the mock in simulated time.

    The keywords are the settings of docs/drives.md. A move is planned and checked in full when it
    is asked for. With `wait=False` it is queued behind those before it, and the call returns.
    A request that fails raises RequestFailed. Ctrl-C in a waiting call brakes the arm first.
    """

    def __init__(
        self,
        arm: Arm | HasArm,
        drive: Drive | None = None,
        rate: float = Settings.rate,
        **settings: Any,
    ):
        given = None if drive is None else checked_drive(drive).interface
        interface = given or settings.get("command_interface", Settings.command_interface)
        self._controller = Controller(arm, interface, rate=rate, **settings)
        self.settings = self._controller.settings
        self.drive: Drive = MockDrive(arm, interface, rate=rate) if drive is None else drive
        self._executor = Executor(self._controller, self.drive)
        self._closed = False
        self._ends = 0  # counts stops and cancels, which also end a move that is being planned
        self._last_end = Outcome(Code.CANCELED, "canceled")
        kind = SimulatedLoop if getattr(self.drive, "simulated", False) else WallClockLoop
        self._loop: SimulatedLoop | WallClockLoop = kind(self._executor, rate)
        if not self._loop.simulated:
            atexit.register(self.close)

    def __enter__(self) -> Robot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Brake, and let go of the drive. It also happens when the program ends."""
        if not self._closed:
            self.stop()
            self._closed = True
            atexit.unregister(self.close)
            try:
                with suppress(RequestFailed):  # the loop has ended already
                    self._stand()
            finally:
                self._loop.close()

    @property
    def arm(self) -> Arm:
        """The arm, with the tool and the payload that it has now."""
        return self._controller.arm

    @property
    def time(self) -> float:
        """Seconds, on the clock that the drive is given."""
        return self._loop.now()

    @property
    def state(self) -> str:
        """One of waiting, holding, moving, paused, jogging, braking and stopped."""
        return self._controller.state

    @property
    def message(self) -> str:
        """Why the arm is not doing what was last asked of it; empty if it is."""
        with self._loop.lock:
            return self._controller.message

    @property
    def speed_scale(self) -> float:
        """Slows all motion, from 0.001 to 1. It may be changed during a move."""
        return self.settings.speed_scale

    @speed_scale.setter
    def speed_scale(self, scale: float) -> None:
        self.settings.speed_scale = scale

    def joint_values(self) -> Array:
        """The latest reading of the joints."""
        sensor = self._controller._sensor
        self._be_patient(lambda: bool(sensor.positions))
        if not sensor.positions:
            raise self._error(Outcome(Code.NOT_READY, sensor.silence))
        return np.array(sensor.positions)

    def pose(self) -> Pose:
        """Where the tool is, by the latest reading."""
        return self.arm.forward(self.joint_values())

    def run(
        self,
        program: Program | Iterable[Move] | Trajectory | PathLike,
        *,
        wait: bool = True,
        speed: float | None = None,
        format: str | None = None,
        placement: Placement | None = None,
    ) -> MoveHandle:
        """Run a Program, a list of moves, a program's or drawing's file or text, or a plan.

        `speed` is the ceiling for moves that set none. It starts from where the arm is, or will be.
        """
        try:
            with self._braking_if_interrupted():
                task = self._queue(self._program(program, speed, format, placement))
        except (InputError, Unreachable) as error:
            raise failure(code_of(error), str(error)) from None
        handle = MoveHandle(self, task)
        if wait:
            handle.wait()
        return handle

    def jog(self, velocity: Vector, seconds: float, frame: str = "base") -> None:
        """Move at (x, y, z[, yaw]) in m/s and rad/s, or at the joints' rates, for this long.

        `frame` is "base", "tool", "joints", or a frame or a tool of the cell, by its name.
        The arm then brakes, unless another jog follows at once. At a limit it stops by itself, and
        `message` says why.
        """
        controller = self._controller
        seconds = checked_number(seconds, "a jog's seconds", 0, math.inf)
        if controller._state is not State.JOGGING:
            self._get_ready()
        with self._loop.lock:
            self._check_open()
            controller.jog([0.0] * len(self.arm.joint_names), "joints")  # each call is a new wish
            controller.jog(velocity, frame)
            motion = controller._running if controller._state is State.JOGGING else None
            time_is_up = self._timer(seconds)

        def over() -> bool:
            if motion and motion._ending:
                return controller.at_rest and (motion._ending.code != Code.OK or time_is_up())
            controller._keep_jogging()
            return time_is_up()

        try:
            self._wait_for(over)
        finally:
            with self._loop.lock:
                controller._let_go()
        if motion and motion._ending and motion._ending.code != Code.OK:
            raise self._error(motion._ending)

    def sleep(self, seconds: float) -> None:
        """Let this much time pass, while what is queued runs. A move's failure is not raised."""
        self._wait_for(self._timer(checked_number(seconds, "a sleep", 0, math.inf)), paused=True)

    def wait(self) -> None:
        """Until all that is queued is done, and the arm stands. Raises for a move that failed."""
        executor = self._executor
        self._wait_for(lambda: not executor.queue and self._controller.at_rest)
        if (task := executor.failed) and not task.reported:
            MoveHandle(self, task).wait()

    def stop(self) -> None:
        """Begin to brake, drop what is queued, and refuse all motion until `reset`."""
        self._end(self._controller.stop, Outcome(Code.STOPPED, "stopped"))

    def cancel(self) -> None:
        """Begin to brake, and drop what is queued."""
        self._end(self._controller.cancel, Outcome(Code.CANCELED, "canceled"))

    def reset(self) -> None:
        """Wait for the arm to stand after a stop, and allow motion again."""
        controller = self._controller
        self._check_open()
        self._wait_for(lambda: controller._state is not State.STOPPING)
        with self._loop.lock:
            controller.reset()

    def pause(self) -> None:
        """Begin to brake along the running move's path, and wait there for `resume`."""
        with self._loop.lock:
            self._controller.pause()

    def resume(self) -> None:
        """Go on with a paused move."""
        with self._loop.lock:
            self._controller.resume()

    def trust_readings(self) -> None:
        """Vouch for readings that have jumped: the next request starts from them."""
        with self._loop.lock:
            self._controller.trust_readings()

    def _program(
        self, given: Any, speed: float | None, format: str | None, placement: Placement | None
    ) -> Program | Trajectory:
        options: dict[str, Any] = {"placement": placement, "speed": speed}
        if isinstance(given, str | os.PathLike):
            if not is_text(given):
                return load_program(given, self.arm, format=format, **options)
            return parse_program(str(given), self.arm, format=format or "yaml", **options)
        if format or placement or (speed is not None and isinstance(given, Trajectory)):
            raise InputError(
                "format and placement are for a file or text, and a plan has its speed"
            )
        if isinstance(given, Trajectory):
            return given
        if not isinstance(given, Program | Iterable):
            raise InputError(f"run takes a program, moves, a file or text, got {given!r:.60}")
        program = given if isinstance(given, Program) else Program(list(given))
        return program if speed is None else replace(program, speed=checked_speed(speed))

    def _queue(self, program: Program | Trajectory) -> Task:
        """The planning is done without the lock, while the arm may move."""
        controller, executor = self._controller, self._executor
        self._get_ready()
        with self._loop.lock:
            self._check_open()
            ends, last = self._ends, executor.queue[-1] if executor.queue else None
            start = last.trajectory._end if last else controller.start()
            arm = self.arm._carrying(last.trajectory._arms[-1]._setup.load) if last else self.arm
        if not isinstance(program, Trajectory):
            program = plan(arm, program, start=start, reserve=LIVE_RESERVE)
        with self._loop.lock:
            if ends != self._ends:
                raise RequestFailed(
                    self._last_end.code, f"{self._last_end.message} before it began"
                )
            if last and last.outcome and last.outcome.code != Code.OK:
                last.reported = True
                reason = f"not begun, as the move before it failed: {last.outcome.message}"
                raise RequestFailed(last.outcome.code, reason)
            return executor.add(program)

    def _get_ready(self) -> None:
        """Let a jog or a brake run out, and a late arm catch up, unless a move is under way."""
        controller, queue = self._controller, self._executor.queue
        self._wait_for(
            lambda: controller.at_rest or bool(queue and controller._state not in _ENDING)
        )
        if not queue:
            self._be_patient(lambda: controller._sensor.settled)

    def _be_patient(self, ready: Callable[[], bool]) -> None:
        time_is_up = self._timer(_PATIENCE)
        self._wait_for(lambda: ready() or time_is_up() or self._closed)

    def _timer(self, seconds: float) -> Callable[[], bool]:
        end = self.time + seconds - 0.5 / self.settings.rate * self._loop.simulated
        return lambda: self.time >= end

    def _wait_for(self, done: Callable[[], bool], *, paused: bool = False) -> None:
        """Raises if a simulated pause is never resumed, unless it may stay `paused`."""
        moved_at = self.time

        def over() -> bool:
            nonlocal moved_at
            if self._controller._state is not State.PAUSED:
                moved_at = self.time
            endless = self._loop.simulated and not paused and self.time - moved_at > _LONGEST_PAUSE
            return done() or endless

        with self._braking_if_interrupted():
            self._loop.until(over)
        if self.time - moved_at > _LONGEST_PAUSE and self._loop.simulated and not done():
            raise RequestFailed(Code.NOT_READY, "the move is paused, and nothing resumes it")

    @contextmanager
    def _braking_if_interrupted(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            self.cancel()
            self._stand()
            raise

    def _stand(self) -> None:
        """Wait for the brake, and for one more cycle, in which the tool output is passed on."""
        self._loop.until(lambda: self._controller.at_rest)
        self._loop.until(self._timer(1.5 / self.settings.rate))

    def _end(self, request: Callable[[str], None], outcome: Outcome) -> None:
        with self._loop.lock:
            request(outcome.message)
            self._ends, self._last_end = self._ends + 1, outcome
            self._executor.drop_waiting(Outcome(outcome.code, f"{outcome.message} before it began"))

    def _check_open(self) -> None:
        if self._closed:
            raise RequestFailed(Code.STOPPED, "the robot is closed")

    def _error(self, outcome: Outcome) -> RequestFailed:
        error = failure(*outcome)
        if outcome.code in (Code.LOST, Code.NOT_READY):
            error.__cause__ = self._executor.drive_error
        return error
