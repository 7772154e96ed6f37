"""One cycle of a robot on a board."""

from __future__ import annotations

import time
from collections.abc import Callable

from scarakit._board.controller import BoardController
from scarakit._execution.executor import Executor

_SHUTDOWN_TIME = 5.0  # s that the board has at the end, to stand and to switch its outputs
_CYCLE = 0.002  # s between two polls of the board during that time


class BoardRig:
    """A board's controller and an executor, which are stepped together as in a drive's `Rig`."""

    drive_error = None

    def __init__(self, controller: BoardController, executor: Executor):
        self._controller, self._executor = controller, executor
        self.after_cycle: Callable[[], None] | None = None

    def cycle(self, now: float) -> None:
        """Talk to the board, and move the queue on."""
        self._controller.step(now)
        self._executor.step(now)
        if self.after_cycle:
            self.after_cycle()

    def halt(self, now: float) -> None:
        """Stop the board and let go of its port, as there will be no more cycles."""
        controller, deadline = self._controller, time.monotonic() + _SHUTDOWN_TIME
        try:
            controller.stop("the robot's control loop has ended")
            controller.step(time.monotonic())
            while not controller.settled and controller.state != "waiting":
                if time.monotonic() > deadline:
                    break
                time.sleep(_CYCLE)
                controller.step(time.monotonic())
        finally:
            controller.close()
