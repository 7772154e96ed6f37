"""A first pass over a file, which gathers what must be known of the whole before it is run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from scarakit._drawings.gcode.codes import CYCLES, MOTIONS
from scarakit._drawings.gcode.dialects import EXTRUDER, SPINDLE
from scarakit._drawings.gcode.switches import switch_of
from scarakit._drawings.gcode.words import BadLine, Block, parse_block
from scarakit._drawings.placement import UNITS
from scarakit._drawings.sketch import lines_of

UNIT_OF = {20.0: UNITS["in"], 21.0: UNITS["mm"]}
OFF = -1.0  # the setting after M5

_NAMES = re.compile(r"(?i)(?<![a-z])(linuxcnc|emc2|grbl|marlin|klipper|flavor(?=:))(?!\.\w)")
_NAMED = {"emc2": "linuxcnc", "flavor": "marlin"}
_HEADER = 100  # lines in which a comment may name the machine
_PEN = re.compile(
    r"(?i)[;(].*?(?:(pen[ _-]?down|lower\w* (?:the )?pen)|pen[ _-]?(?:up|lift)"
    r"|(?:rais|lift)\w* (?:the )?pen)"
)
_PRINTER_M = (82, 83, 92, 104, 105, 109, 114, 115, 117, 140, 190, *range(200, 1100))
_MILL_G = (43, 61, 61.1, 64, 90.1, *CYCLES)


@dataclass
class Setting:
    """One value of a command that may move a pen, and what the file does while it holds."""

    rapids: int = 0
    feeds: int = 0
    spells: int = 0  # how often it holds anew during a move
    said_down: bool | None = None  # by a comment on its line


@dataclass
class Switch:
    """The uses of one command that may switch the tool, and its settings by their value."""

    line: int  # of the first
    settings: dict[float, Setting] = field(default_factory=dict)
    last: float = OFF
    first_moved: float | None = None  # the setting during the file's first move
    last_moved: float | None = None
    code: float | None = None  # the M code of its first use


class Survey:
    """What a whole file shows of its dialect, its unit and its tool's switch.

    `signs` has, for each kind of sign of a dialect, the first that was seen, in words.
    """

    def __init__(self, text: str):
        self.unit: float | None = None  # the first G20 or G21
        self.signs: dict[str, str] = {}
        self.switches: dict[str, Switch] = {}
        self.dwells: set[float] = set()  # the values of P, other than 0
        self.has_power = False  # whether any S is above 0
        self._motion: float | None = None
        self._moved = False
        for self._number, line in enumerate(lines_of(text), 1):
            if self._number <= _HEADER and (name := _NAMES.search(line)):
                word = name[1].lower()
                self._sign(f"named {_NAMED.get(word, word)}", repr(name[1]))
            try:
                if block := parse_block(line, reprap=True):
                    self._take(block, line)
            except BadLine:
                continue  # the run reports it, if it gets that far

    def _sign(self, kind: str, what: str) -> None:
        if kind not in self.signs:
            self.signs[kind] = f"{what} on line {self._number}"

    def _take(self, block: Block, line: str) -> None:
        g, m, words, flags, command, printer_m = block
        if command or m or flags or (g and g != [1]):
            for kind, what in _signs(block):
                self._sign(kind, what)
        for code in g:
            self.unit = self.unit or UNIT_OF.get(code)
            self._motion = code if code in MOTIONS else self._motion
        if words.get("P") and not printer_m and (4 in g or self._motion in CYCLES):
            self.dwells.add(words["P"])
        if (m or command or "S" in words) and (found := _setting(block, SPINDLE in self.switches)):
            self._set(*found, line, block)
        if printer_m:
            return
        self.has_power |= "S" in words and bool(block.power())
        if ("X" in words or "Y" in words) and all(code not in (28, 92) for code in g):
            self._move(words)

    def _set(self, family: str, value: float, line: str, block: Block) -> None:
        switch = self.switches.setdefault(family, Switch(self._number))
        switch.code = switch.code or next(iter(block.m), None)
        switch.last, setting = value, switch.settings.setdefault(value, Setting())
        if setting.said_down is None and (said := _PEN.search(line)):
            setting.said_down = bool(said[1])

    def _move(self, words: dict[str, float]) -> None:
        """Count a move in X or Y for the setting that each switch has during it."""
        if words.get("E"):
            self._sign("extrudes", "E")
            self.switches.setdefault(EXTRUDER, Switch(self._number))
        for switch in self.switches.values():
            if setting := switch.settings.get(switch.last):
                setting.rapids += self._motion == 0
                setting.feeds += self._motion != 0
                setting.spells += switch.last_moved != switch.last
                switch.last_moved = switch.last
                switch.first_moved = switch.first_moved if self._moved else switch.last
        self._moved = True


def _setting(block: Block, has_spindle: bool) -> tuple[str, float] | None:
    """The switch that a block sets, and its new value."""
    if 3 in block.m or 4 in block.m:
        return SPINDLE, block.words.get("S", 1.0)
    if 5 in block.m:
        return SPINDLE, OFF
    power = block.power() if has_spindle else None
    return switch_of(block) or (None if power is None else (SPINDLE, power))


def _signs(block: Block) -> Iterator[tuple[str, str]]:
    """The signs of a dialect in a block: each one's kind, and its words for a message."""
    g, m, words, flags, command, printer_m = block
    if command.startswith("$32="):
        yield "laser" if command.rstrip(".0") != "$32=" else "no laser", command
    if command and command[0] in "$?~!":
        yield "grbl", command[:20]
    elif "_" in command or "=" in command:
        yield "klipper", command.split()[0][:40]
    if 4 in m:
        yield "M4", "M4"
    if m and (flags or (printer_m and (m[0] in _PRINTER_M or {"X", "Y", "Z"} & words.keys()))):
        yield "printer", f"M{m[0]:g}"
    for code in g:
        if flags or code in (11, 29) or (code == 10 and "L" not in words):
            yield "printer", f"G{code:g}"
        elif code == 4 and "S" in words and "P" not in words:
            yield "printer", "G4 S"
        elif code in _MILL_G and (words or code not in CYCLES):
            yield "mill", f"G{code:g}"
        if code == 64 and "P" in words:
            yield "linuxcnc", "G64 P"
