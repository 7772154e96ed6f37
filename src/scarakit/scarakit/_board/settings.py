"""A board's stored settings, compared with what the cell needs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from scarakit._arm.equipment import SPINDLE
from scarakit._board.motors import Motors, plain
from scarakit._files.text import parse_number
from scarakit._geometry import Array

# GRBL's numbers. Those for an axis are the X axis's, and go on with Y and Z.
_IDLE_DELAY, _JUNCTION_DEVIATION, _INCHES = 1, 11, 13
HOMING, _HOMING_DIRECTIONS, _PULL_OFF = 22, 23, 27
_FULL_POWER, _LASER_MODE = 30, 32
STEPS, _MAX_RATE, _ACCELERATION = 100, 110, 120
_ALWAYS_ON = 255  # the idle delay with which the motors are never released
_USUAL_DEVIATION = 0.01  # GRBL's default; with less, it slows down at our segments' joins
_DECIMALS = 3  # with which a board tells its settings
_SAME_STEPS, _SAME_LIMIT = 1e-4, 0.01  # relative differences that count as none
_MOST_PULSES = 30_000  # a second, on an ATmega328P
_SETTING = re.compile(r"\$(\d{1,4})=(\S+)")


class Disagreement(NamedTuple):
    """A setting of the board that is `found`, and should be `wanted`. A `fatal` one bars motion."""

    number: int
    found: float
    wanted: float
    meaning: str
    fatal: bool = False

    @property
    def command(self) -> str:
        """The line that gives the setting its wanted value."""
        return f"${self.number}={plain(self.wanted, _DECIMALS)}"

    def __str__(self) -> str:
        return (
            f"the board has ${self.number}={self.found:g}, and needs {self.command}: {self.meaning}"
        )


def parse_settings(replies: Iterable[str]) -> dict[int, float]:
    """Return the settings by their numbers, from the board's answer to $$."""
    pairs = ((m[1], parse_number(m[2])) for reply in replies if (m := _SETTING.match(reply)))
    return {int(number): value for number, value in pairs if value is not None}


def disagreements(motors: Motors, settings: Mapping[int, float]) -> list[Disagreement]:
    """Return the board's settings that disagree with the cell, in the order of their numbers.

    A setting that the board does not tell is taken to be right. FluidNC leaves out many.
    """
    found = [*_of_the_board(motors, settings), *_of_the_axes(motors, settings)]
    return sorted(each for each in found if not math.isnan(each.found))


def pulse_notes(motors: Motors, steps: Array) -> list[str]:
    """Return a note for each motor that may be asked for more step pulses than GRBL can make."""
    return [
        f"motor {name} may need {rate / 1000:.0f} thousand steps a second, and GRBL makes "
        f"{_MOST_PULSES // 1000}; lower its max_speed, or its microsteps"
        for name, rate in zip(motors.names, motors.speed * steps, strict=True)
        if rate > _MOST_PULSES and motors.board.firmware == "grbl"
    ]


def homed_positions(motors: Motors, settings: Mapping[int, float]) -> Array:
    """Return where the motors stand after homing, as the board backs off from each switch."""
    downwards = int(settings.get(_HOMING_DIRECTIONS, 0))
    senses: Array = np.array([1.0 if downwards >> axis & 1 else -1.0 for axis in motors.axes])
    homes: Array = np.array([motor.home for motor in motors.stated], float)
    return homes + senses * settings.get(_PULL_OFF, 0.0)


def _of_the_board(motors: Motors, settings: Mapping[int, float]) -> Iterator[Disagreement]:
    board = motors.board
    idle, deviation, inches, power, laser = (
        settings.get(number, math.nan)
        for number in (_IDLE_DELAY, _JUNCTION_DEVIATION, _INCHES, _FULL_POWER, _LASER_MODE)
    )
    if idle != _ALWAYS_ON:
        meaning = "it releases the motors at rest, and nothing would tell if the arm then moved"
        yield Disagreement(_IDLE_DELAY, idle, _ALWAYS_ON, meaning)
    if deviation < _USUAL_DEVIATION:
        yield Disagreement(
            _JUNCTION_DEVIATION, deviation, _USUAL_DEVIATION, "it will slow in bends"
        )
    if inches:
        yield Disagreement(_INCHES, inches, 0, "it reports in inches", fatal=True)
    if SPINDLE in board.pins.values() and power < board.power:
        yield Disagreement(_FULL_POWER, power, board.power, "the cell's power is beyond its top")
    if laser != board.laser_mode:
        meaning = f"the cell's laser_mode is {str(board.laser_mode).lower()}"
        yield Disagreement(_LASER_MODE, laser, board.laser_mode, meaning, fatal=True)


def _of_the_axes(motors: Motors, settings: Mapping[int, float]) -> Iterator[Disagreement]:
    for index, (name, motor) in enumerate(zip(motors.names, motors.stated, strict=True)):
        axis, steps = motors.axes[index], motor.steps_per_unit
        found = settings.get(STEPS + axis, math.nan)
        if steps and not math.isclose(found, steps, rel_tol=_SAME_STEPS, abs_tol=10**-_DECIMALS):
            meaning = f"motor {name}'s steps_per_unit differ, so it would go to wrong places"
            yield Disagreement(STEPS + axis, found, steps, meaning, fatal=True)
        limits = (  # the board's rate is per minute
            ("max_speed", _MAX_RATE, 60 * motor.max_speed, 60 * motors.speed[index]),
            ("max_acceleration", _ACCELERATION, motor.max_acceleration, motors.acceleration[index]),
        )
        for key, first, stated, needed in limits:
            found, wanted = (
                settings.get(first + axis, math.nan),
                stated if stated < math.inf else needed,
            )
            if found < needed * (1 - _SAME_LIMIT):
                meaning = f"motor {name} will be slower than planned"
                yield Disagreement(first + axis, found, wanted, meaning)
            elif found > stated * (1 + _SAME_LIMIT):
                meaning = f"its rapids and brakes would pass motor {name}'s {key}"
                yield Disagreement(first + axis, found, wanted, meaning)
