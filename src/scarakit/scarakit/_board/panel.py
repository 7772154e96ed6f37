"""The requests of a `Robot` or a `Client`, answered by a board's controller."""

from __future__ import annotations

import time
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._board.controller import NOT_HOMED, BoardController
from scarakit._board.jog import BoardJog
from scarakit._board.lines import no_pin_for
from scarakit._control.outcome import Code
from scarakit._errors import InputError
from scarakit._execution.panel import Panel
from scarakit._geometry import Vector
from scarakit._motion.cues import check_setting
from scarakit._motion.logic import Condition, checked_condition
from scarakit._motion.moves import SetOutput


class BoardPanel(Panel):
    """The `Panel` of a board. The joint values that it gives are counted steps, not measured."""

    def __init__(self, controller: BoardController):
        super().__init__(controller.settings, controller.signals)
        self._controller = controller
        self._jog: BoardJog | None = None

    def look(self) -> dict[str, Any]:
        """Return the state, and the joints and pose once the arm is homed."""
        controller, joints = self._controller, self._controller.joints
        return {
            "state": controller.state,
            "message": controller.message,
            "time": controller.now,
            "at_rest": controller.at_rest,
            "homed": controller.homed,
            "units": controller.arm._units,
            "settled": controller.settled,
            "joints": joints,
            "pose": controller.arm.forward(joints) if joints else None,
            "silence": ""
            if joints
            else f"the arm is not homed; {controller.message}".replace(f"; {NOT_HOMED}", ""),
            "speed_scale": controller.settings.speed_scale,
        }

    def cancel(self, *, only_at_rest: bool = False) -> None:
        """Cancel the motion. With `only_at_rest`, an arm that moves is left alone."""
        if self._controller.at_rest or not only_at_rest:
            self._controller.cancel()

    def home(self, at: Vector | None) -> None:
        """Begin to home by the switches, or declare the joints' values."""
        self._controller.home(at)

    def jog(self, velocity: list[float], frame: str) -> None:
        """Begin or change a jog. Zeros go first, which lift the ban after an aborted jog."""
        controller = self._controller
        controller.jog([0.0] * len(self._arm.joint_names), "joints")  # each is a new wish
        controller.jog(velocity, frame)
        running = controller.running
        self._jog = running if isinstance(running, BoardJog) and running.request else None

    def keep_jogging(self) -> tuple[int, str] | None:
        """Renew the jog, or return how it has failed."""
        if self._jog and self._jog.outcome is None:
            self._jog.heard = time.monotonic()
        elif self._jog and self._jog.outcome and self._jog.outcome.code != Code.OK:
            return self._jog.outcome
        return None

    def let_go(self) -> None:
        """Let the jog run out."""
        if self._jog:
            self._jog.request = None

    def set(self, name: str, value: Any, at_speed: float | None) -> None:
        """Give an output this value now. Raises for a setting that the board cannot make."""
        check_setting(SetOutput(name, value, at_speed=at_speed), self._signals.wiring)
        self._controller.pins.check(name, float(value), at_speed)
        if at_speed:
            raise InputError("on a board, 'at_speed' belongs in a program, or between queued moves")
        if self._controller.state == "waiting":
            self._controller.start()  # which says why not
        super().set(name, value, at_speed)

    def input(self, name: str) -> bool | float | None:
        """Return an input's value. Raises InputError unless it is on the probe pin."""
        self._check_input(name)
        return super().input(name)

    def holds(self, condition: Condition) -> bool | None:
        """Return whether a condition is true. Its input must be on the probe pin."""
        self._check_input(checked_condition(condition, self._signals.wiring).input)
        return super().holds(condition)

    def row(self) -> list[Any] | None:
        """Return this cycle's values for a log. The counted joints stand for the commands too."""
        controller, signals, joints = self._controller, self._signals, self._controller.joints
        if not joints:
            return None
        return [
            *(controller.now, *joints, *joints, *controller.arm.forward(joints), None),
            *map(signals.outputs.get, signals.wiring.outputs),
            *map(signals.inputs.get, signals.wiring.inputs),
            *(controller.state, controller.message),
        ]

    @property
    def _arm(self) -> Arm:
        return self._controller.arm

    @property
    def _stopped(self) -> bool:
        return self._controller.stopped

    def _check_input(self, name: str) -> None:
        board = self._controller.arm._setup.equipment.board
        self._signals.wiring.input(name)
        if board and name != board.probe:
            raise InputError(no_pin_for(name))
