"""What a GRBL 1.1 board says: its status reports, and its errors and alarms in words."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from scarakit._files.text import parse_number
from scarakit._geometry import Array

_CODE_DIGITS = 5  # a number with so many digits is noise, and no code of an error or an alarm
_ERRORS = {
    **dict.fromkeys((1, 2, 3), "it could not read the line, as with noise on the cable"),
    4: "a number must not be negative",
    5: "homing is switched off ($22)",
    7: "its stored settings were damaged, and it has gone back to its defaults",
    8: "it is not idle",
    9: "it is locked by an alarm or a jog",
    10: "soft limits need homing ($22)",
    11: "the line is too long",
    12: "that would take more step pulses than it can make",
    13: "its safety door is open",
    15: "the jog would pass its soft limits ($130 to $132)",
    16: "it does not understand the jog",
    17: "it was built without the PWM output that laser mode needs",
    20: "it does not know a word of the line, such as M7 or a fourth axis",
    22: "the line has no feed rate",
    33: "the target is not valid",
}
_ALARMS = {
    1: "a limit switch was hit",
    2: "a move would pass its soft limits ($130 to $132)",
    3: "it was reset while it moved",
    **dict.fromkeys((4, 5), "probing failed"),
    6: "it was reset while it homed",
    7: "its safety door was opened while it homed",
    8: "a switch stayed pressed after homing; check the wiring, or raise the pull-off ($27)",
    9: "homing found no switch; check the wiring, its directions ($23) and travels ($130 to $132). "
    "GRBL homes Z first, unless it is built not to",
    10: "homing did not find an axis's second switch, or grblHAL's emergency stop is pressed",
}


class Status(NamedTuple):
    """One status report of the board.

    `state` is Idle, Run, Jog, Home, Alarm, Hold:0 (stands), Hold:1 (brakes), or the like.
    """

    state: str
    position: Array | None  # of every axis, in work coordinates; None until the offset is known
    offset: Array | None  # machine less work coordinates; a board tells it only now and then
    pins: str  # the letters of the inputs that are active

    @property
    def held(self) -> bool:
        """Whether the board stands, and runs nothing until it is told to."""
        return self.state in ("Hold:0", "Door:0", "Door:1")


def parse_status(text: str, last: Status | None) -> Status | None:
    """Parse a report such as <Run|MPos:1.000,2.000,0.000|FS:300,0>; None if it is garbled.

    A report without the work offset takes that of the `last`.
    """
    state, *parts = text.strip("<>").split("|")
    fields = {name: value for name, _, value in (part.partition(":") for part in parts)}
    work, machine, offset = (_numbers(fields.get(name, "")) for name in ("WPos", "MPos", "WCO"))
    if not text.endswith(">") or (work is None and machine is None):
        return None
    offset = last.offset if last and "WCO" not in fields else offset
    if machine is not None and offset is not None and machine.shape == offset.shape:
        work = machine - offset
    state = state.partition(":")[0] if state.startswith(("Run", "Alarm")) else state
    return Status(state, work, offset, fields.get("Pn", ""))


def in_words(answer: str) -> str:
    """Explain an error's or an alarm's code, such as "ALARM:1, a limit switch was hit"."""
    kind, _, number = answer.partition(":")
    known = _ALARMS if kind == "ALARM" else _ERRORS
    words = known.get(int(number)) if number.isdecimal() and len(number) < _CODE_DIGITS else None
    return f"{answer[:40]}, {words or 'which its manual explains'}"


def _numbers(text: str) -> Array | None:
    numbers = [parse_number(part) for part in text.split(",")]
    return None if None in numbers else np.array(numbers, float)
