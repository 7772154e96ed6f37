"""One cycle of a robot on a board."""

from __future__ import annotations

import time
from collections.abc import Callable

from scarakit._board.controller import BoardController
from scarakit._execution.executor import Executor

_LAST_WORDS = 5.0  # s that the board has at the end, to stand and to switch its outputs
_CYCLE = 0.002  # s, during those


class BoardRig:
    """What `Rig` is for a drive."""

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
        """There will be no more cycles: stop the board, and let go of its port."""
        controller, deadline = self._controller, time.monotonic() + _LAST_WORDS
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
