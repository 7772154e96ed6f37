"""Reads the `board` section of a cell file, and checks that the motors and outputs suit it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scarakit._arm.equipment import AXES, PINS, SPINDLE, BoardSetup, Motor
from scarakit._arm.wiring import TOOL, Wiring
from scarakit._cell import schema
from scarakit._cell.sections import keys_of
from scarakit._errors import unknown_name
from scarakit._files.yaml import Entry

# GRBL reports three decimals, and never moves slower than one unit a minute. In rad, rev or m, both
# would be far too coarse.
_UNITS = ("deg", "mm")


def read_board(
    keys: dict[str, Entry], motors: Mapping[str, Motor], wiring: Wiring, joints: Sequence[str]
) -> BoardSetup | None:
    """Read the board's settings from the file's sections, or return None if it has no board."""
    if "board" not in keys:
        return None
    given = keys_of(keys["board"], schema.BOARD)
    readers = {
        "firmware": lambda entry: entry.choice("firmware", AXES),
        "baud": lambda entry: entry.integer(*schema.BAUDS),
        "tolerance": lambda entry: entry.number(*schema.TOLERANCES),
        "segment_rate": lambda entry: entry.number(*schema.SEGMENT_RATES),
        "pins": lambda entry: _pins(entry, wiring),
        "probe": lambda entry: _probe(entry, wiring),
        "power": lambda entry: entry.positive(),
        "laser_mode": lambda entry: entry.flag(),
        "switch_delay": lambda entry: entry.number(0, schema.LONGEST_SWITCH_DELAY),
    }
    values: dict[str, Any] = {name: readers[name](entry) for name, entry in given.items()}  # type: ignore[no-untyped-call]
    board = BoardSetup(**values)
    _check_motors(keys.get("motors", keys["board"]), motors, joints, board.firmware)
    return board


def _pins(entry: Entry, wiring: Wiring) -> dict[str, str]:
    """Return the pin of each output.

    The tool output has the spindle's pin, unless that is given to another.
    """
    pins: dict[str, str] = {}
    for name, each in entry.mapping().items():
        if name not in wiring.outputs:
            raise each.error(unknown_name("output", name, wiring.outputs))
        if (pin := each.choice("pin", PINS)) in pins.values():
            raise each.error(f"two outputs are on the pin {pin}")
        if wiring.outputs[name].analog and pin != SPINDLE:
            raise each.error(f"{name} is analog, and only the pin {SPINDLE} can be")
        pins[name] = pin
    return pins if SPINDLE in pins.values() else {TOOL: SPINDLE} | pins


def _probe(entry: Entry, wiring: Wiring) -> str:
    """Return the name of the digital input that is on the probe pin."""
    if (name := entry.text()) not in wiring.inputs:
        raise entry.error(unknown_name("input", name, wiring.inputs))
    if wiring.inputs[name].analog:
        raise entry.error(f"{name} is analog, and the probe pin is not")
    return name


def _check_motors(
    entry: Entry, motors: Mapping[str, Motor], joints: Sequence[str], firmware: str
) -> None:
    """Raise InputError unless the motors are axes of the firmware, and determine the joints.

    The motors stand at M q, where M has a row of factors for each motor. The board reports only the
    motors' positions, so M must be square and of full rank.
    """
    if not motors:
        raise entry.error("a board needs 'motors', which say how its axes move the joints")
    for name, each in entry.mapping().items():
        if name not in (*AXES[firmware],):
            more = "; grblhal and fluidnc have A, B and C too" * (firmware == "grbl")
            raise each.error(unknown_name(f"axis of {firmware}", name, AXES[firmware]) + more)
        if motors[name].unit not in _UNITS:
            raise each.error(f"a board's motor must count in {' or '.join(_UNITS)}")
    matrix = np.array([[motor.joints.get(j, 0.0) for j in joints] for motor in motors.values()])
    if idle := [joint for joint, column in zip(joints, matrix.T, strict=True) if not column.any()]:
        raise entry.error(
            f"no motor of the board moves {', '.join(idle)}; add one, or keep the joint still by "
            f"'hold: {{{idle[0]}: 0}}' under 'robot'"
        )
    if len(motors) != len(joints) or np.linalg.matrix_rank(matrix) < len(joints):
        raise entry.error(
            f"a board needs {len(joints)} motors for {', '.join(joints)}, each of which moves "
            "them in a way that the others cannot"
        )
