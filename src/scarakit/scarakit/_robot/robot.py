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
from scarakit._simulation.mock import MockDrive


class Robot(Commands):
    """An arm that moves through a `Drive` or a `Board`, without ROS.

    With no drive it moves a `MockDrive` in simulated time, which passes only while a call waits. On
    real motors, a thread runs the control cycles. Use it in a `with` block, or `close` it.

    Points are in the base frame, and units are m, rad and s. A move is planned and checked in full
    when it is asked for, and the call returns a `MoveResult` once the arm has arrived. With
    `wait=False` the move is queued behind those before it, and the call returns a `MoveHandle`.

    A request that fails raises `RequestFailed`, whose `code` is a `Code`. For a move that the arm
    cannot make, the error is also an `Unreachable`; for a malformed one, an `InputError`. Ctrl-C in
    any call brakes the arm first.

    Args:
        arm: The arm, or something that has one, such as a `Scara` or a `Cell`.
        drive: What moves the joints. None makes a `MockDrive`.
        rate: Control cycles per second.
        **settings: The controller's settings, which docs/drives.md lists.

    Attributes:
        drive: The drive or the board in use.
        settings: The controller's settings. Its `speed_scale`, `max_jog_speed` and
            `max_jog_turn_speed` may be changed at any time.

    Raises:
        InputError: A setting is malformed, or the drive lacks a method that is needed.

    Example:
        >>> with scarakit.Robot(scarakit.Scara.load()) as robot:
        ...     result = robot.line([0.33, 0.0, 0.15], speed=0.25)
        ...     print(round(robot.pose().x, 2), robot.state)
        0.33 holding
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
        super().__init__(self._port)
        if not self._port.simulated:
            atexit.register(self.close)

    def __enter__(self) -> Robot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Brake the arm, end the control loop, and close any open logs.

        This also happens at the end of a `with` block, and when the Python program ends. A closed
        robot refuses all motion.
        """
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
