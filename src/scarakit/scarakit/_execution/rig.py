"""One cycle of a robot: read the drive, step the controller, write, and move the queue on."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from scarakit._arm.wiring import TOOL
from scarakit._control.controller import Controller
from scarakit._control.drive import Drive
from scarakit._control.outcome import Code
from scarakit._execution.executor import Executor


class Rig:
    """A drive, a controller and an executor, which are stepped together.

    It is not safe for two threads; `Robot` holds a lock.
    """

    def __init__(self, drive: Drive, controller: Controller, executor: Executor):
        self._drive, self._controller, self._executor = drive, controller, executor
        self.drive_error: Exception | None = None  # the last that the drive has raised
        self.after_cycle: Callable[[], None] | None = None
        self._missed = False  # whether the last write has failed
        self._carry = getattr(drive, "_carry", None)  # the mock is told what the arm carries
        self._read_inputs: Any = controller.arm._wiring.inputs and getattr(
            drive, "read_inputs", None
        )
        # What the drive has been told. A tool that is off on a stop is taken to start so.
        self._told = {name: 0.0 for name in controller._signals.outputs if name == TOOL}

    def cycle(self, now: float) -> None:
        """Run one control cycle at the time `now`, in s.

        An error of the drive is a fault like any other: the arm brakes, as far as it can.
        """
        controller, drive, reading = self._controller, self._drive, None
        try:
            reading = drive.read(now)
        except Exception as error:
            self._drive_failed("read", error)
        if self._read_inputs:
            self._hear_inputs(now)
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
        self.switch_outputs(now)
        if self._carry:
            self._carry(controller._load)
        self._executor.step(now)
        if self.after_cycle:
            self.after_cycle()

    def halt(self, now: float) -> None:
        """Stop a velocity drive and pass on the outputs, as there will be no more cycles."""
        self._controller.stop("the robot's control loop has ended")
        command = self._controller._halt()
        with contextlib.suppress(Exception):
            if command is not None and self._drive.interface == "velocity":
                self._drive.write(command, now)
        self.switch_outputs(now)

    def switch_outputs(self, now: float) -> None:
        """Tell the drive of each output that has changed."""
        wanted = self._controller._signals.outputs
        if wanted == self._told:
            return
        for name, value in self._controller.outputs.items():
            if value == self._told.get(name):
                continue
            method, words = ("set_tool", ()) if name == TOOL else ("set_output", (name,))
            try:
                if switch := getattr(self._drive, method, None):
                    switch(*words, value, now)
                self._told[name] = float(value)
            except Exception as error:
                self._drive_failed(method, error)

    def _hear_inputs(self, now: float) -> None:
        signals = self._controller._signals
        try:
            for name, value in (self._read_inputs(now) or {}).items():
                signals.hear(name, value)
        except Exception as error:
            signals.inputs.clear()
            self._drive_failed("read_inputs", error)

    def _drive_failed(self, method: str, error: Exception) -> None:
        self.drive_error = error
        self._controller._fault(Code.LOST, f"the drive's {method} raised {error!r}")
