"""One cycle of a robot: read the drive, start the next queued move, step the controller, write."""

from __future__ import annotations

import contextlib
from collections import deque
from dataclasses import dataclass

from scarakit._control.controller import Controller
from scarakit._control.drive import Drive
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome, code_of
from scarakit._errors import ScarakitError
from scarakit._motion.trajectory import Trajectory
from scarakit._simulation.mock import MockDrive


@dataclass(eq=False)
class Task:
    """A planned move, from the queue to its outcome."""

    trajectory: Trajectory
    motion: Motion | None = None  # once it has begun
    outcome: Outcome | None = None
    reported: bool = False  # whether a wait has raised its failure


class Executor:
    """Not safe for two threads; `Robot` holds a lock."""

    def __init__(self, controller: Controller, drive: Drive):
        self.controller, self._drive = controller, drive
        self.queue: deque[Task] = deque()  # the first may be running
        self.failed: Task | None = None  # the first that has failed since the last wait
        self.drive_error: Exception | None = None  # the last that the drive has raised
        self._tool = self._missed = False

    def add(self, trajectory: Trajectory) -> Task:
        """Queue a move, and begin it if it is the first. A refusal is raised."""
        task = Task(trajectory, None if self.queue else self.controller.follow(trajectory))
        self.queue.append(task)
        return task

    def drop_waiting(self, outcome: Outcome) -> None:
        """End the moves that have not begun."""
        while self.queue and self.queue[-1].motion is None:
            self.queue.pop().outcome = outcome

    def cycle(self, now: float) -> None:
        """An error of the drive is a fault like any other: the arm brakes, as far as it can."""
        controller, drive, reading = self.controller, self._drive, None
        try:
            reading = drive.read(now)
        except Exception as error:
            self._drive_failed("read", error)
        command = controller.step(reading, now)
        try:
            if command is not None:
                drive.write(command, now)
            self._missed = False
        except Exception as error:
            self._drive_failed("write", error)
            if self._missed:  # a drive bridges one lost command, but would have to leap after two
                controller._lose_drive(f"the drive's write raised {error!r}")
            self._missed = True
        if controller.tool != self._tool:
            self._switch_tool(now)
        if isinstance(drive, MockDrive):
            drive._carry(controller._load)
        if self.queue:
            self._advance_queue()

    def halt(self, now: float) -> None:
        """There will be no more cycles: stop a velocity drive, and pass on the tool output."""
        self.controller.stop("the robot's control loop has ended")
        command = self.controller._halt()
        with contextlib.suppress(Exception):
            if command is not None and self._drive.interface == "velocity":
                self._drive.write(command, now)
        if self.controller.tool != self._tool:
            self._switch_tool(now)

    def _switch_tool(self, now: float) -> None:
        try:
            if switch := getattr(self._drive, "set_tool", None):
                switch(self.controller.tool, now)
            self._tool = self.controller.tool
        except Exception as error:
            self._drive_failed("set_tool", error)

    def _advance_queue(self) -> None:
        task = self.queue[0]
        if task.motion is None:
            try:
                task.motion = self.controller.follow(task.trajectory)
            except ScarakitError as error:
                task.outcome = Outcome(code_of(error), str(error))
        else:
            task.outcome = task.motion.outcome
        if task.outcome is None:
            return
        self.queue.popleft()
        if task.outcome.code != Code.OK:
            self.failed = self.failed if self.failed and not self.failed.reported else task
            reason = f"not begun, as the move before it failed: {task.outcome.message}"
            self.drop_waiting(Outcome(task.outcome.code, reason))
        elif self.queue:
            self._advance_queue()

    def _drive_failed(self, method: str, error: Exception) -> None:
        self.drive_error = error
        self.controller._fault(Code.LOST, f"the drive's {method} raised {error!r}")
