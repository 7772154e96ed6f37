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
    """The joints that it tells are counted steps, and no measurement."""

    def __init__(self, controller: BoardController):
        super().__init__(controller.settings, controller.signals)
        self._controller = controller
        self._jog: BoardJog | None = None

    def look(self) -> dict[str, Any]:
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
        if self._controller.at_rest or not only_at_rest:
            self._controller.cancel()

    def home(self, at: Vector | None) -> None:
        self._controller.home(at)

    def jog(self, velocity: list[float], frame: str) -> None:
        controller = self._controller
        controller.jog([0.0] * len(self._arm.joint_names), "joints")  # each is a new wish
        controller.jog(velocity, frame)
        running = controller.running
        self._jog = running if isinstance(running, BoardJog) and running.request else None

    def keep_jogging(self) -> tuple[int, str] | None:
        if self._jog and self._jog.outcome is None:
            self._jog.heard = time.monotonic()
        elif self._jog and self._jog.outcome and self._jog.outcome.code != Code.OK:
            return self._jog.outcome
        return None

    def let_go(self) -> None:
        if self._jog:
            self._jog.request = None

    def set(self, name: str, value: Any, at_speed: float | None) -> None:
        check_setting(SetOutput(name, value, at_speed=at_speed), self._signals.wiring)
        self._controller.pins.check(name, float(value), at_speed)
        if at_speed:
            raise InputError("on a board, 'at_speed' belongs in a program, or between queued moves")
        if self._controller.state == "waiting":
            self._controller.start()  # which says why not
        super().set(name, value, at_speed)

    def input(self, name: str) -> bool | float | None:
        self._check_input(name)
        return super().input(name)

    def holds(self, condition: Condition) -> bool | None:
        self._check_input(checked_condition(condition, self._signals.wiring).input)
        return super().holds(condition)

    def row(self) -> list[Any] | None:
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
