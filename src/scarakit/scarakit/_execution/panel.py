"""All that a `Robot` or a `Client` asks of the controller itself, and not of the queue.

Arguments and answers are plain data, so that they can cross the network.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._control.controller import Controller
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, RequestFailed
from scarakit._control.settings import Settings
from scarakit._control.signals import Signals
from scarakit._control.states import State
from scarakit._errors import InputError
from scarakit._geometry import Vector
from scarakit._motion.cues import Switch, check_setting
from scarakit._motion.logic import Condition, checked_condition
from scarakit._motion.moves import SetOutput

_STOPPED = (State.STOPPING, State.STOPPED)


class Panel(ABC):
    """The requests that a controller answers, one for each public method.

    scarakit's `Controller` and a board each have a subclass.
    """

    def __init__(self, settings: Settings, signals: Signals):
        self._settings, self._signals = settings, signals

    @abstractmethod
    def look(self) -> dict[str, Any]:
        """Return the controller's state and its latest reading, as a dictionary."""

    @abstractmethod
    def cancel(self, *, only_at_rest: bool = False) -> None:
        """Brake, and give the outputs their `on_stop` values."""

    @abstractmethod
    def home(self, at: Vector | None) -> None:
        """Begin to home by the switches, or declare the joints' values."""

    @abstractmethod
    def jog(self, velocity: list[float], frame: str) -> None:
        """Begin a jog, or change the running one."""

    @abstractmethod
    def keep_jogging(self) -> tuple[int, str] | None:
        """Renew the jog before it times out. Returns its code and message if it has failed."""

    @abstractmethod
    def let_go(self) -> None:
        """Let the jog run out."""

    @abstractmethod
    def row(self) -> list[Any] | None:
        """Return this cycle's values for a log; None before the first reading."""

    def obstacles(self) -> dict[str, Any]:
        """Return each obstacle's keys, as in a cell file, by its name."""
        return {name: deepcopy(dict(o.keys)) for name, o in self._arm._scene.obstacles.items()}

    @property
    @abstractmethod
    def _arm(self) -> Arm:
        """The arm, with its present load and obstacles."""

    @property
    @abstractmethod
    def _stopped(self) -> bool:
        """Whether motion is refused until a reset."""

    def scale(self, speed_scale: float) -> None:
        """Set the factor that slows all motion."""
        self._settings.speed_scale = speed_scale

    def set(self, name: str, value: Any, at_speed: float | None) -> None:
        """Give an output this value now."""
        signals = self._signals
        check_setting(SetOutput(name, value, at_speed=at_speed), signals.wiring)
        if self._stopped and signals.on_stop[name] not in (None, value):
            raise RequestFailed(Code.STOPPED, f"{name} stays as it is until the arm is reset")
        signals.run([Switch(0.0, name, float(value), at_speed or 0.0)], paused=signals.paused)

    def output(self, name: str) -> bool | float:
        """Return an output's value: a float if it is analog, else a bool."""
        signals = self._signals
        value = signals.outputs.get(name, 0.0) if isinstance(name, str) else 0.0
        return value if signals.wiring.output(name).analog else bool(value)

    def input(self, name: str) -> bool | float | None:
        """Return an input's value; None while it has none."""
        signals = self._signals
        analog, value = signals.wiring.input(name).analog, signals.inputs.get(name)
        return value if analog or value is None else bool(value)

    def holds(self, condition: Condition) -> bool | None:
        """Return whether a condition is true; None while its input has no value."""
        signals = self._signals
        reading = signals.inputs.get(checked_condition(condition, signals.wiring).input)
        return None if reading is None else condition.holds(reading)

    def columns(self) -> list[list[str]]:
        """Return the names of the joints, the outputs and the inputs, in the order of a `row`."""
        wiring = self._signals.wiring
        return [[*self._arm.joint_names], [*wiring.outputs], [*wiring.inputs]]

    def _answer(self, request: str, arguments: dict[str, Any]) -> Any:
        if request.startswith("_") or not hasattr(self, request):
            raise InputError(f"the controller knows no request {request!r:.40}")
        return getattr(self, request)(**arguments)


class ControllerPanel(Panel):
    """The `Panel` of scarakit's `Controller`."""

    def __init__(self, controller: Controller):
        super().__init__(controller.settings, controller._signals)
        self._controller = controller
        self._jog: Motion | None = None

    def look(self) -> dict[str, Any]:
        """Return the state, and the measured joints and pose."""
        controller, sensor = self._controller, self._controller._sensor
        return {
            "state": controller.state,
            "message": controller.message,
            "time": controller._cycles.now,
            "at_rest": controller.at_rest,
            "homed": True,
            "units": controller.arm._units,
            "settled": sensor.settled,
            "joints": list(sensor.positions),
            "pose": controller.arm.forward(sensor.positions) if sensor.positions else None,
            "silence": "" if sensor.positions else sensor.silence,
            "speed_scale": controller.settings.speed_scale,
        }

    def cancel(self, *, only_at_rest: bool = False) -> None:
        """Cancel the motion. With `only_at_rest`, an arm that moves is left alone."""
        if self._controller.at_rest or not only_at_rest:
            self._controller.cancel()

    def jog(self, velocity: list[float], frame: str) -> None:
        """Begin or change a jog. Zeros go first, which lift the ban after an aborted jog."""
        controller = self._controller
        controller.jog([0.0] * len(controller.arm.joint_names), "joints")  # each is a new wish
        controller.jog(velocity, frame)
        self._jog = controller._running if controller._state is State.JOGGING else None

    def keep_jogging(self) -> tuple[int, str] | None:
        """Renew the jog, or return how it has failed."""
        if self._jog is None or self._jog._ending is None:
            self._controller._keep_jogging()
        elif self._jog._ending.code != Code.OK:
            return self._jog._ending
        return None

    def let_go(self) -> None:
        """Let the jog run out."""
        self._controller._let_go()

    def row(self) -> list[Any] | None:
        """Return this cycle's values, in the order of a log's columns, and the message."""
        controller, signals = self._controller, self._controller._signals
        measured, motion = controller._sensor.positions, controller._running
        if not measured:
            return None
        commanded: list[Any] = controller._output.safety.position or [None] * len(measured)
        return [
            *(controller._cycles.now, *commanded, *measured, *controller.arm.forward(measured)),
            motion.error if motion else 0.0,
            *map(signals.outputs.get, signals.wiring.outputs),
            *map(signals.inputs.get, signals.wiring.inputs),
            *(controller.state, controller.message),
        ]

    def home(self, at: Vector | None) -> None:
        """Only check `at`, as an arm with encoders knows where it is."""
        if at is not None:
            self._controller.arm._joint_values(at, "the pose")

    @property
    def _arm(self) -> Arm:
        return self._controller.arm

    @property
    def _stopped(self) -> bool:
        return self._controller._state in _STOPPED
