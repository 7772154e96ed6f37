"""The mock's inputs, as the cell scripts them."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence

from scarakit._arm.arm import Arm
from scarakit._arm.wiring import Script


class ScriptedInput:
    """One input that follows its script: the tool's height, an output, or a timetable.

    Its failures are the same in every run.
    """

    def __init__(self, name: str, script: Script):
        self._script, self._chance = script, random.Random(name)
        self._began: float | None = None
        self._output, self._attempts = 0.0, 0  # of the output that it follows
        self._value = self._coming = script.value
        self._due, self._failed = 0.0, False

    def read(self, now: float, arm: Arm, q: Sequence[float], outputs: Mapping[str, float]) -> float:
        """Return the input's value at this time (s), with the arm at these joint values."""
        script = self._script
        self._began = now if self._began is None else self._began
        if script.below is not None:
            return float(arm.forward(q).z < script.below)
        if script.follows:
            self._follow(float(outputs.get(script.follows, 0.0)), now)
            return self._value
        past = [value for time, value in script.at if time <= now - self._began]
        return past[-1] if past else script.value

    def _follow(self, output: float, now: float) -> None:
        """Copy the output after the script's delay, unless this attempt is one that fails."""
        if output != self._output:
            if not (output and self._output):  # it has switched on or off
                self._due, self._failed = now + self._script.delay, bool(output) and self._fails()
            self._output, self._coming = output, 0.0 if self._failed else output
        if now >= self._due:
            self._value = self._coming

    def _fails(self) -> bool:
        self._attempts, fails = self._attempts + 1, self._script.fails
        return (
            self._attempts in fails if isinstance(fails, tuple) else self._chance.random() < fails
        )
