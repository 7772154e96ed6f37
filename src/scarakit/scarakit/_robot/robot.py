"""An arm on a drive, with calls that move, jog, stop and wait."""

from __future__ import annotations

import atexit
from contextlib import suppress
from typing import Any

from scarakit._arm.arm import Arm, HasArm
from scarakit._arm.wiring import TOOL
from scarakit._board.board import Board
from scarakit._board.controller import BoardController
from scarakit._control.controller import Controller
from scarakit._control.drive import Drive, checked_drive
from scarakit._control.outcome import RequestFailed
from scarakit._control.settings import Settings
from scarakit._errors import InputError
from scarakit._robot.commands import Commands
from scarakit._robot.port import LocalPort
from scarakit._robot.queue import Queue
from scarakit._simulation.mock import MockDrive


class Robot(Commands):
    """Moves an arm through a `Drive` or a `Board`, without ROS; else on the mock in simulated time.

    The keywords are the settings of docs/drives.md. A move is planned and checked in full when it
    is asked for. With `wait=False` it is queued behind those before it, and the call returns.
    A request that fails raises RequestFailed. Ctrl-C in any call brakes the arm first.
    """

    def __init__(
        self,
        arm: Arm | HasArm,
        drive: Drive | Board | None = None,
        rate: float = Settings.rate,
        **settings: Any,
    ):
        self._controller: Controller | BoardController
        self.drive: Drive | Board
        if isinstance(drive, Board):
            self._controller, self.drive = BoardController(arm, drive, rate=rate, **settings), drive
        else:
            given = None if drive is None else checked_drive(drive).interface
            interface = given or settings.get("command_interface", Settings.command_interface)
            self._controller = Controller(arm, interface, rate=rate, **settings)
            self.drive = MockDrive(arm, interface, rate=rate) if drive is None else drive
            named = self._controller.arm._wiring.outputs.keys() - {TOOL}
            if named and not hasattr(self.drive, "set_output"):
                names = ", ".join(sorted(named))
                raise InputError(f"the drive needs a method set_output, for {names}")
        self.settings = self._controller.settings
        self._port = LocalPort(self._controller, self.drive)
        super().__init__(Queue(self._port))
        if not self._port.simulated:
            atexit.register(self.close)

    def __enter__(self) -> Robot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Brake, and let go of the drive. It also happens when the program ends."""
        if self._port.closed:
            return
        atexit.unregister(self.close)
        try:
            self.stop()
            with suppress(RequestFailed):  # the loop has ended already
                self._queue.brake()
        finally:
            self._port.close()

    @property
    def arm(self) -> Arm:
        """The arm, with the tool and the payload that it has now."""
        return self._controller.arm
