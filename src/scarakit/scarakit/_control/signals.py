"""The outputs and the inputs, as the controller knows them."""

from __future__ import annotations

from collections.abc import Iterable

from scarakit._arm.wiring import TOOL, Wiring, as_level
from scarakit._errors import InputError
from scarakit._motion.cues import Switch
from scarakit._motion.logic import Condition


class Signals:
    """The cell's outputs and inputs. `outputs` and `inputs` have the values that are known.

    An output that holds is unknown until it is set: a gripper may have a part from before.
    """

    def __init__(self, wiring: Wiring, tool_on_stop: str):
        self.wiring = wiring
        self.on_stop = {name: output.on_stop for name, output in wiring.outputs.items()}
        self.on_stop[TOOL] = None if tool_on_stop == "hold" else 0.0
        self._resting = {name: value for name, value in self.on_stop.items() if value is not None}
        self.outputs = dict(self._resting)
        self.inputs: dict[str, float] = {}
        self.follows_speed = False  # whether any output does
        self._wanted: dict[str, Switch] = {}
        self.paused = False
        self._watched: Condition | None = None
        self.seen = False  # whether the watched condition has held, however briefly

    def run(self, switches: Iterable[Switch], speed: float = 0.0, *, paused: bool = False) -> None:
        """Apply these switches, at this speed of the tool (m/s).

        An output that follows the speed is its value x speed / at_speed, within its range, or 0.
        While `paused`, the outputs are as after a stop, and they come back afterwards.
        """
        if not (switches or self.follows_speed or paused != self.paused):
            return
        self._wanted.update((switch.name, switch) for switch in switches)
        self.paused, self.follows_speed = paused, False
        for name, (_, _, value, at_speed) in self._wanted.items():
            if at_speed:
                output, self.follows_speed = self.wiring.outputs[name], True
                value *= speed / at_speed
                value = value and min(max(value, output.lowest), output.highest)
            self.outputs[name] = value
        if paused:
            self.outputs.update(self._resting)

    def stop(self) -> None:
        """Give each output its `on_stop` value. One that holds, but followed the speed, gets 0."""
        self.outputs.update({name: 0.0 for name, each in self._wanted.items() if each.at_speed})
        self.outputs.update(self._resting)
        self._wanted, self.follows_speed, self.paused = {}, False, False

    def hear(self, name: str, value: object) -> None:
        """Take an input's new value, or None if it is unknown. Raises InputError for a bad one."""
        analog, level = self.wiring.input(name).analog, as_level(value)
        if level is None:
            self.inputs.pop(name, None)
            if value is not None:
                raise InputError(f"the input {name} must be a flag or a number, got {value!r:.40}")
            return
        self.inputs[name] = level if analog else float(bool(level))
        if self._watched and self._watched.input == name and self._watched.holds(level):
            self.seen = True

    def watch(self, condition: Condition) -> None:
        """Set `seen` by the input as it is, and by each value from now on."""
        reading = self.inputs.get(condition.input)
        self._watched, self.seen = condition, reading is not None and condition.holds(reading)
