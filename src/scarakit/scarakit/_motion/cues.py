"""When a program's outputs switch: at their place, or by a time or a distance before or after."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.wiring import TOOL, Wiring
from scarakit._errors import InputError
from scarakit._geometry import Array, norms
from scarakit._motion.checks import checked_number
from scarakit._motion.moves import Move, SetOutput, Tool

_TOOL_SETTINGS = SetOutput(TOOL, False), SetOutput(TOOL, True)
_STEP = 0.001  # s between the points that measure a distance
# Steps that are looked at together; twice as many each time, as most distances are short.
_FIRST_STEPS = 256
_LONGEST_DELAY = 3600.0  # s before or after its place; more is taken for a mistake
_MOST_STEPS = 64 * _FIRST_STEPS  # that are looked at together, which bounds the memory
_SLOWEST = 1e-6  # m/s; the tool's speed is divided by `at_speed`


class Switch(NamedTuple):
    """An output's new value, and when it takes it."""

    time: float
    name: str
    value: float
    at_speed: float = 0.0  # m/s of the tool at which it has that value; 0 for at any


class Cue(NamedTuple):
    """A program's setting, and its time. `anchor` is when the move before it ends."""

    time: float
    anchor: float
    setting: SetOutput
    move: int  # its index among the moves of its block
    block: int = 0  # which of the blocks that were joined into one motion

    @property
    def switch(self) -> Switch:
        """The part of the cue that the controller needs."""
        setting = self.setting
        return Switch(self.time, setting.name, float(setting.value), setting.at_speed or 0.0)


def check_setting(setting: SetOutput, wiring: Wiring) -> None:
    """Raise InputError unless the setting fits one of the cell's outputs."""
    wiring.setting(setting.name, setting.value)
    distance = checked_number(setting.distance, "a distance")
    if checked_number(setting.time, "a time", -_LONGEST_DELAY, _LONGEST_DELAY) and distance:
        raise InputError("give either a time or a distance")
    if setting.at_speed is not None:
        checked_number(setting.at_speed, "at_speed", _SLOWEST)
        if not wiring.output(setting.name).analog:
            raise InputError(f"{setting.name} is digital, and cannot follow the tool's speed")


def settings_in(moves: Sequence[Move]) -> list[tuple[int, SetOutput]]:
    """Each setting of an output, with its index."""
    return [
        (index, _TOOL_SETTINGS[bool(move.on)] if isinstance(move, Tool) else move)
        for index, move in enumerate(moves)
        if isinstance(move, Tool | SetOutput)
    ]


def time_of(
    setting: SetOutput,
    anchor: float,
    points_at: Callable[[Array], Array],
    span: tuple[float, float],
) -> float:
    """When an output switches, in s: at `anchor`, shifted by the setting's time or distance.

    `points_at` gives the tool's (n, 3) places at rising times, within the motion's `span`.

    A distance that reaches beyond the motion counts up to its start or its end.
    """
    if not setting.distance:
        return max(anchor + setting.time, span[0])
    left, sense = abs(setting.distance), int(math.copysign(1, setting.distance))
    time, edge, count = min(max(anchor, span[0]), span[1]), span[sense > 0], _FIRST_STEPS
    while time != edge:
        times = np.clip(time + sense * _STEP * np.arange(count + 1.0), *span)
        points = points_at(times[::sense])[::sense]
        travel = np.append(0.0, np.cumsum(norms(np.diff(points, axis=0))))
        if (past := int(np.searchsorted(travel, left))) <= count:
            return float(np.interp(left, travel[past - 1 : past + 1], times[past - 1 : past + 1]))
        time, left, count = float(times[-1]), left - travel[-1], min(2 * count, _MOST_STEPS)
    return edge
