"""Runs G-code block by block, as its own machine would."""

from __future__ import annotations

import re
from dataclasses import replace

from scarakit._drawings.gcode import codes
from scarakit._drawings.gcode.detection import MOST_USUAL_SECONDS, Reading
from scarakit._drawings.gcode.dialects import SPINDLE
from scarakit._drawings.gcode.modes import Modes
from scarakit._drawings.gcode.motions import Motions, Words
from scarakit._drawings.gcode.tool import ToolState
from scarakit._drawings.gcode.track import Track
from scarakit._drawings.gcode.words import BadLine, Block

_MOVING = frozenset("XYZIJKR")
_OTHER_AXES = frozenset("ABCUVW")
_USUAL = frozenset("NFS")
# Klipper's own commands that move the tool or its coordinates.
_DISPLACING = re.compile(
    r"(SET_GCODE_OFFSET|SET_KINEMATIC_POSITION|FORCE_MOVE|MANUAL_MOVE)\b|RESTORE_\w+ .*MOVE=1"
)


class Machine:
    """Obeys blocks, by passing their words to the modes, the tool and the motions.

    `sized` says whether the file's unit is known. `ignored` has each ignored word's first place.
    """

    def __init__(self, reading: Reading, modes: Modes, tool: ToolState, track: Track, sized: bool):
        self.ended = ""  # by what
        self.ignored: dict[str, str] = {}
        self._reading, self._dialect, self._sized = reading, reading.dialect, sized
        self._modes, self._tool, self._track = modes, tool, track
        self._motions = Motions(reading.dialect, modes, tool, track)
        self._saved: dict[str, tuple[Modes, bool]] = {}

    def run(self, block: Block) -> None:
        """Run one block, in the order of RS274: modes, feed, tool, dwell, motion, end."""
        g, m, words, _, command, printer_m = block
        if command:
            if not self._tool.take(block, self._modes.relative):
                self._command(command)
        elif g and self._dialect.reprap and codes.is_routine(block):
            self._routine(block)
        elif printer_m:
            if self._track.has_cut or m[0] not in codes.SET_UP:
                codes.check_codes(block)
            if not self._tool.take(block, self._modes.relative):
                self._ignore(f"M{m[0]:g}")
        else:
            if m or g != [1]:
                codes.check_codes(block)
            self._set_modes(g, words)
            self._tool.take(block, self._modes.relative)
            if 4 in g:
                self._dwell(*self._dwell_of(block))
            self._move(block)
            self._finish(m, words)

    def _ignore(self, word: str) -> None:
        self.ignored.setdefault(word, self._track.place)

    def _set_modes(self, g: list[float], words: Words) -> None:
        modes = self._modes
        for code in g:
            modes.obey(code)
            if code in codes.HARMLESS:
                self._ignore(f"G{code:g}")
            elif code in codes.WORK_SYSTEMS:
                self._motions.choose_system(code)
        if g and modes.motion not in codes.CYCLES:
            self._motions.end_cycle()
        if 64 in g and "P" in words and 4 not in g:
            if (value := words.pop("P")) < 0:
                raise BadLine("G64's P must be 0 or more")
            modes.tolerance = value * modes.unit if self._sized else modes.tolerance
        if "F" in words and (self._sized or modes.inverse_time):
            modes.feed = words["F"] * (1.0 if modes.inverse_time else modes.unit)
        elif "F" in words:
            self._track.note("feed", "F is not used, as the file has no units; give --units")

    def _dwell_of(self, block: Block) -> tuple[float, str]:
        """Takes G4's word from the block: its value and its letter."""
        moves = any(code in codes.MOTIONS for code in block.g)
        letters = "P" if moves else "SP" if self._dialect.reprap else "PXUS"
        letter = next((each for each in letters if each in block.words), "")
        return block.words.pop(letter, 0.0), letter

    def _dwell(self, value: float, letter: str = "P") -> None:
        """Wait, or refuse a long wait with the tool on whose unit is in doubt."""
        if value < 0:
            raise BadLine("a dwell must be 0 or more")
        seconds = value * (self._dialect.dwell_unit if letter == "P" else 1.0)
        reading, on = self._reading, self._tool.at_rest(self._modes.motion in (0, None))
        doubtful = letter == "P" and value.is_integer() and not reading.certain
        # Without a switch the tool's state is itself a guess, so only a long wait matters.
        length = value if reading.switch == SPINDLE else seconds * bool(self._modes.motion)
        if on and doubtful and length > MOST_USUAL_SECONDS:
            raise BadLine(
                f"P{value:g} is a dwell with the tool on, of {value:g} s in LinuxCNC and GRBL but "
                f"{value / 1000:g} s in Marlin, and nothing shows which; give --dialect"
            )
        self._track.wait(seconds, on)

    def _move(self, block: Block) -> None:
        g, _, words, flags, *_ = block
        motions = self._motions
        for code in g if g != [1] else ():
            if code in (28, 30):
                motions.home(code, words, flags)
            elif code in (28.1, 30.1):
                motions.store_home(round(code))
            elif code == 10 and words.get("L") in (2, 20):
                motions.set_system(words)
            elif code == 10:
                if "L" not in words and words.keys() & "XYZ":
                    raise BadLine("G10 (a change of the coordinate system) needs L2 or L20")
                self._ignore("G10")  # a printer's retraction, or an entry of the tool table
                words.clear()
            elif code in (52, 92, 92.1, 92.2, 92.3):
                motions.shift(code, words)
            elif code == 53:
                motions.on_machine(words)
        drills = bool(g) and any(code in codes.CYCLES for code in g)
        if drills or not _MOVING.isdisjoint(words):
            motions.move(words, self._dwell)

    def _finish(self, m: list[float], words: Words) -> None:
        """Obey an end of the program, and note or refuse the words that are left over."""
        for code in m:
            if code in (2, 30):
                self.ended = f"M{code:g}"
            elif code not in (3, 4, 5):
                self._ignore(f"M{code:g}")
        for letter, value in words.items() if not _USUAL.issuperset(words) else ():
            if letter in _OTHER_AXES and value:
                raise BadLine(f"{letter} is not supported; a drawing has only X, Y and Z")
            if letter not in _USUAL and letter not in _MOVING:
                self._ignore(letter)
        if self._tool.power_varies:
            self._track.note("power", "S changes, but the tool is only on (S above 0) or off (S0)")

    def _routine(self, block: Block) -> None:
        """Pass over a printer's routine, such as G29, which takes the tool to an unknown place."""
        name = f"G{block.g[0]:g}"
        if self._track.has_cut and block.words.keys() & "XYZ":
            codes.check_codes(block._replace(g=[code for code in block.g if code != 30]))
        self._ignore(name)
        self._motions.leave(name)

    def _command(self, command: str) -> None:
        """Obey, refuse or ignore a line that has no words: "%", a command of GRBL's, or a macro."""
        name, _, values = command.partition(" ")
        if command == "%":
            self.ended = "%" if self._dialect.ends_at_percent and self._track.begun else ""
        elif command.startswith("$32="):
            self._tool.laser = command.rstrip(".0") != "$32=" or (
                self._reading.given and self._dialect.laser
            )
        elif command.startswith("$H"):
            axes = tuple(i for i in (2, 0, 1) if "XYZ"[i] in command) or (2, 0, 1)
            self._motions.leave("$H", axes)
        elif _DISPLACING.match(command) and self._track.has_cut:
            raise BadLine(f"{name} moves the tool or its coordinates, which is not supported")
        elif name == "SAVE_GCODE_STATE":
            self._saved[values] = replace(self._modes), self._tool.relative_extrusion
        elif name == "RESTORE_GCODE_STATE" and (saved := self._saved.get(values.split(" ")[0])):
            self._modes.relative, self._modes.feed = saved[0].relative, saved[0].feed
            self._tool.relative_extrusion = saved[1]
        else:
            self._ignore("$ commands" if name[0] == "$" else name[:40])
