"""A cell's named outputs and inputs. A digital one has the values 0 and 1."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scarakit._errors import InputError, unknown_name

TOOL = "tool"  # the output that every arm has


class Output(NamedTuple):
    """Something that a program switches or sets, such as a gripper or a valve.

    `on_stop` is the value that a stop gives it; None holds the one that it has. An analog one
    takes 0, and the values from `lowest` to `highest`.
    """

    analog: bool = False
    on_stop: float | None = 0.0
    lowest: float = -math.inf
    highest: float = math.inf


class Script(NamedTuple):
    """What the mock reports for an input."""

    value: float = 0.0  # at the start
    at: tuple[tuple[float, float], ...] = ()  # s since the start, and the value from then on
    follows: str = ""  # an output, whose value it takes
    delay: float = 0.0  # s after which it does
    fails: float | tuple[int, ...] = 0.0  # the chance that it does not, or the attempts
    below: float | None = None  # m; it is on while the tool's z is lower


class Input(NamedTuple):
    """A switch or a sensor."""

    analog: bool = False
    script: Script | None = None


@dataclass(frozen=True, eq=False)
class Wiring:
    """The outputs and inputs by their names."""

    outputs: Mapping[str, Output] = field(default_factory=lambda: {TOOL: Output()})
    inputs: Mapping[str, Input] = field(default_factory=dict)

    def output(self, name: str) -> Output:
        """Return the output of this name, or raise InputError."""
        if not (isinstance(name, str) and name in self.outputs):
            hint = "; a cell file names others" * (len(self.outputs) == 1)
            raise InputError(unknown_name("output", str(name), self.outputs) + hint)
        return self.outputs[name]

    def input(self, name: str) -> Input:
        """Return the input of this name, or raise InputError."""
        if not (isinstance(name, str) and name in self.inputs):
            hint = "; a cell file names them" * (not self.inputs)
            raise InputError(unknown_name("input", str(name), self.inputs) + hint)
        return self.inputs[name]

    def setting(self, name: str, value: Any) -> float:
        """Return a value for this output as a number. Raises InputError if it does not fit."""
        output, number = self.output(name), as_level(value)
        if not output.analog and number not in (0, 1):
            raise InputError(f"{name} is digital, and takes true or false, got {value!r:.40}")
        if output.analog and number and isinstance(value, bool | np.bool_):
            raise InputError(f"{name} is analog, and takes a number, got {value!r}")
        if number is None or not (output.lowest <= number <= output.highest or number == 0):
            span = f" from {output.lowest:g} to {output.highest:g}" * math.isfinite(output.highest)
            raise InputError(f"{name} takes a finite number{span}, got {value!r:.40}")
        return number


def as_level(value: Any) -> float | None:
    """A flag or a finite number, as a float; None for anything else."""
    plain = isinstance(value, bool | int | float | np.bool_ | np.integer | np.floating)
    return float(value) if plain and abs(float(value)) < math.inf else None
