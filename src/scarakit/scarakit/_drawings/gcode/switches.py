"""The commands other than M3 and E by which a file may switch its tool."""

from __future__ import annotations

import re

from scarakit._drawings.gcode.dialects import FAN, OUTPUT, SERVO
from scarakit._drawings.gcode.words import Block
from scarakit._files.text import parse_number

_SERVOS = (280, 340)
_FIXED = {62: 1.0, 64: 1.0, 101: 1.0, 63: 0.0, 65: 0.0, 103: 0.0}  # M codes, and what they set
_BY_WORD = {42: "S", 67: "Q", 68: "Q"}
_VALUED = re.compile(r"SET_(SERVO|PIN)\b.*?\b(?:ANGLE|WIDTH|VALUE)=(\S+)")
_NAMED = re.compile(r"(?:PEN|LASER|TOOL|SPINDLE|TORCH)_?(?:(DOWN|ON)|UP|OFF)\b")


def switch_of(block: Block) -> tuple[str, float] | None:
    """The switch that a block sets, and its new value: a servo's angle, else 1 or 0."""
    m, words = block.m, block.words
    if valued := _VALUED.match(block.command):
        value = parse_number(valued[2]) or 0.0
        return (SERVO, value) if valued[1] == "SERVO" else (OUTPUT, float(value > 0))
    if named := _NAMED.match(block.command):
        return OUTPUT, float(bool(named[1]))
    for code in map(int, m):
        if "S" in words and (code in _SERVOS or (code == 300 and "P" not in words)):
            return SERVO, words["S"]  # with a duration, M300 is a beep instead
        if code in (106, 107):
            return FAN, float(code == 106 and words.get("S", 1.0) > 0)
        if code in _FIXED:
            return OUTPUT, _FIXED[code]
        if code in _BY_WORD:
            return OUTPUT, float(words.get(_BY_WORD[code], 0.0) > 0)
    return None
