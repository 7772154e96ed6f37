"""G-code as CAM, laser and plotter programs write it."""

from __future__ import annotations

import contextlib
import math
import re

from scarakit._drawings import gcode_words as codes
from scarakit._drawings.gcode_arcs import bends, center_by_radius
from scarakit._drawings.gcode_tool import settle_tool
from scarakit._drawings.gcode_words import BadLine, Block, parse_block
from scarakit._drawings.placement import UNITS, Placement
from scarakit._drawings.sketch import (
    CIRCLE,
    LINE,
    RAPID,
    WAIT,
    Sketch,
    Steps,
    given_unit,
    lines_of,
    listed,
    too_many,
    unused_units,
)
from scarakit._errors import InputError
from scarakit._motion.moves import MAX_MOVES

MAX_TURNS = 10_000

_UNIT_OF = {20.0: UNITS["in"], 21.0: UNITS["mm"]}
_UNIT_CODE = re.compile(r"G\s*0*2[01]", re.IGNORECASE)
_AXES = frozenset("XYZ")
_ARC_WORDS = frozenset("IJR")
_OTHER_AXES = frozenset("ABCUVWK")
_USUAL = frozenset("NXYZFS")
_MILLISECONDS_FROM = 100


def read_gcode(
    text: str, source: str, placement: Placement, tolerance: float, can_lift: bool
) -> Sketch:
    """`tolerance` holds until the file sets its own."""
    if text.count("\n") > MAX_MOVES:
        raise too_many(source, "lines")
    machine = _Machine(text, source, placement, tolerance)
    for number, line in enumerate(lines_of(text), 1):
        machine.place = f"line {number}"
        try:
            if machine.ended:
                if _holds_code(line):
                    machine.note("end", "this and what follows come after the end (M2 or M30)")
                    break
            elif block := parse_block(line):
                machine.run(block)
        except BadLine as error:
            raise InputError(f"{source}, line {number}: {error}") from None
    sketch = machine.finish()
    settle_tool(sketch, source, machine.switches_tool, can_lift)
    # The arm comes in at the file's greatest height, which its author takes to be clear.
    sketch.to[0, 2] = sketch.to[:, 2].max()
    return sketch


def _holds_code(line: str) -> bool:
    try:
        return parse_block(line) is not None
    except BadLine:
        return True


def _first_unit(text: str) -> float | None:
    """The first G20 or G21 anywhere."""
    for line in filter(_UNIT_CODE.search, lines_of(text)):
        with contextlib.suppress(BadLine):
            if (block := parse_block(line)) and (stated := _UNIT_OF.keys() & block.g):
                return _UNIT_OF[stated.pop()]
    return None


class _Machine:
    """The modal state of a controller. Positions are metres from the file's first zero."""

    def __init__(self, text: str, source: str, placement: Placement, tolerance: float):
        self.place = ""
        self.ended = self.switches_tool = False
        self._source, self._placement = source, placement
        self._steps = Steps(source)
        self._notes: dict[str, str] = {}
        self._ignored: dict[str, str] = {}

        first = _first_unit(text)
        self._stated: set[float] = set()
        self._early_unit = False  # whether a length came before any G20 or G21
        unit = UNITS[placement.units] if placement.units else first
        self._asks_for_units = unit is None
        self._has_units = first is not None
        self._unit = unit or UNITS["mm"]

        self._motion: float | None = None
        self._relative = self._absolute_centers = False
        self._work_offset: float | None = None
        self._feed = math.nan
        self._tolerance = self._default_tolerance = tolerance
        self._spindle, self._power = 5.0, math.nan

        self._at = [0.0, 0.0, 0.0]
        self._offset = [0.0, 0.0, 0.0]
        self._known: set[str] = set()  # the axes that the file has given a value
        self._lost: set[str] = set()  # those that it has since sent to a machine position
        self._top = -math.inf
        self._has_cut = False
        self._hovering = 0  # the number of steps before the first Z, if none of them cuts
        self._first_wait = 0.0

    def note(self, topic: str, text: str) -> None:
        self._notes.setdefault(topic, f"{self.place}: {text}")

    def run(self, block: Block) -> None:
        """One block, in the order of RS274: modes, feed, tool, dwell, motion, end."""
        g, m, words, skipped = block
        if skipped:
            self._ignore(skipped)
        for code in g:
            self._set_mode(code)
        if 64 in g and "P" in words and 4 not in g:
            self._set_tolerance(words.pop("P"))
        for code in m:
            self._run_m(code)
        if "F" in words:
            self._feed = math.nan if self._asks_for_units else self._length(words["F"]) / 60
            if self._asks_for_units:
                self.note("feed", "F is not used, as the file has no units; give --units")
        if 4 in g:
            self._dwell(words, moves=any(code in codes.MOTIONS for code in g))
        if "S" in words:
            self._set_power(words["S"])
        if g and 92 in g:
            self._set_offset(words)
        elif g and (code := next((c for c in g if c in codes.TO_MACHINE_POSITION), 0)):
            self._leave_drawing(code, words)
        elif not (_AXES.isdisjoint(words) and _ARC_WORDS.isdisjoint(words)):
            self._move(words)
        if not _USUAL.issuperset(words):
            self._pass_over(words)

    def finish(self) -> Sketch:
        if not self._steps:
            raise InputError(f"{self._source} has no move in X or Y")
        if self._asks_for_units:
            given_unit(self._placement, self._source, "it has no G20 or G21")
        sketch = self._steps.sketch()
        sketch.sized, sketch.has_heights = not self._asks_for_units, "Z" in self._known
        sketch.to[: self._hovering, 2] = sketch.to[self._hovering :, 2].max(initial=self._top)
        sketch.notes += self._notes.values()
        if self._stated and not self._early_unit:
            sketch.notes += unused_units(self._placement, self._stated)
        if ignored := [f"{word} ({place})" for word, place in self._ignored.items()]:
            sketch.notes.append(f"ignored: {listed(ignored)}")
        return sketch

    def _ignore(self, word: str) -> None:
        self._ignored.setdefault(word, self.place)

    def _pass_over(self, words: dict[str, float]) -> None:
        for letter, value in words.items():
            if letter in _OTHER_AXES and value:
                raise BadLine(f"{letter} is not supported; a drawing has only X, Y and Z")
            if letter not in _USUAL:
                self._ignore(letter)

    def _length(self, value: float) -> float:
        if not self._stated and not self._early_unit:
            self._early_unit = True
            if self._has_units and self._placement.units is None:
                self.note("units", "this comes before G20 or G21, and takes the first of those")
        return value * self._unit

    def _set_mode(self, code: float) -> None:
        if code in codes.MOTIONS:
            self._motion = code
        elif code in _UNIT_OF:
            self._unit = _UNIT_OF[code]
            self._stated.add(self._unit)
        elif code in (90, 91):
            self._relative = code == 91
        elif code in (90.1, 91.1):
            self._absolute_centers = code == 90.1
        elif code in (61, 61.1):
            self._tolerance = 0.0
        elif code in (92.1, 92.2):
            self._offset = [0.0, 0.0, 0.0]
        elif code in codes.WORK_OFFSETS:
            if self._has_cut and code != (self._work_offset or 54):
                raise BadLine(f"G{code:g} changes to a work offset that only its machine knows")
            self._work_offset = code
            self._ignore(f"G{code:g}")
        elif code in codes.HARMLESS_G:
            self._ignore(f"G{code:g}")
        elif code == 64:
            self._tolerance = self._default_tolerance

    def _set_tolerance(self, value: float) -> None:
        if value < 0:
            raise BadLine("G64's P must be 0 or more")
        if self._asks_for_units:
            self._ignore("P")
        else:
            self._tolerance = self._length(value)

    def _run_m(self, code: float) -> None:
        if code in (3, 4, 5):
            self._spindle = code
            self.switches_tool |= code != 5
        elif code in (2, 30):
            self.ended = True
        else:
            self._ignore(f"M{code:g}")

    def _set_power(self, power: float) -> None:
        if power < 0:
            raise BadLine("S must be 0 or more")
        if power and self._power > 0 and power != self._power:
            self.note("power", "S changes, but the tool is only on (S above 0) or off (S0)")
        self._power = power

    @property
    def _tool(self) -> bool:
        return self._spindle != 5 and self._power != 0

    def _dwell(self, words: dict[str, float], moves: bool) -> None:
        letter = next((each for each in ("P" if moves else "PSXU") if each in words), "")
        seconds = words.pop(letter, 0.0)
        if seconds < 0:
            raise BadLine("a dwell must be 0 or more")
        if letter == "P" and seconds >= _MILLISECONDS_FROM and seconds.is_integer():
            self.note("dwell", f"G4 P{seconds:g} is taken as milliseconds; G4 S gives seconds")
            seconds /= 1000
        if "S" in words:
            self._set_power(words["S"])
        if not self._steps and not {"X", "Y"} <= self._known:
            self._first_wait += seconds
            return
        self._begin()
        self._steps.add(WAIT, self._at, self.place, self._tool, shape=(seconds, 0.0, 0.0, 0.0))

    def _set_offset(self, words: dict[str, float]) -> None:
        for index, axis in enumerate("XYZ"):
            if axis not in words:
                continue
            self._need_position({axis})
            if axis in self._known or self._steps:
                self._offset[index] = self._at[index] - self._length(words[axis])
            else:
                self._at[index] = self._length(words[axis])
            self._known.add(axis)

    def _leave_drawing(self, code: float, words: dict[str, float]) -> None:
        """Where the machine's home is, is not known: rise, and wait for the next full position."""
        if code == 53 and self._motion not in (0, None):
            raise BadLine("G53 (machine coordinates) is not supported for a cut")
        self.note("home", f"G{code:g} goes to a place on its machine; the tool only rises for it")
        if self._steps:
            axes = (_AXES.intersection(words) or _AXES) & (self._known | {"X", "Y"})
            if "Z" in axes and self._top > self._at[2]:
                self._at = [*self._at[:2], self._top]
                self._steps.add(RAPID, self._at, self.place, self._tool and self._spindle == 3)
            self._lost |= axes

    def _need_position(self, axes: set[str] | frozenset[str]) -> None:
        if lost := self._lost & axes:
            raise BadLine(
                f"{' and '.join(sorted(lost))} must be given again, by G90 G0, after a move to a "
                "place on the machine (G28, G30 or G53)"
            )

    def _move(self, words: dict[str, float]) -> None:
        motion = self._motion
        if motion is None:
            raise BadLine("it has coordinates, but no G0, G1, G2 or G3 has come yet")
        if motion < 2 and not _ARC_WORDS.isdisjoint(words):
            raise BadLine(f"I, J and R belong to an arc (G2 or G3), but the mode is G{motion:g}")
        if motion and self._feed <= 0:
            raise BadLine("a cut needs a feed F above 0")
        target = self._target(words)
        sideways = motion > 1 or "X" in words or "Y" in words
        if self._lost:
            self._find_position(words, cuts=bool(motion) and sideways)
        if "Z" in words and "Z" not in self._known and not (self._has_cut or self._relative):
            self._hovering = len(self._steps) if not (motion and sideways) else 0
        if self._steps or self._needs_start(words, target, sideways):
            self._begin()
            self._has_cut |= bool(motion) and sideways
            self._trace(motion, target, words)
        self._at = target
        self._known |= _AXES.intersection(words)
        if "Z" in words:
            self._top = max(self._top, target[2])

    def _target(self, words: dict[str, float]) -> list[float]:
        zero = self._at if self._relative else self._offset
        return [
            zero[index] + self._length(words[axis]) if axis in words else self._at[index]
            for index, axis in enumerate("XYZ")
        ]

    def _find_position(self, words: dict[str, float], cuts: bool) -> None:
        given = _AXES.intersection(words)
        self._need_position(_AXES if cuts else given if self._relative else set())
        self._lost -= given

    def _needs_start(self, words: dict[str, float], target: list[float], sideways: bool) -> bool:
        """Before the first step: whether this move is traced, rather than only leading up to it."""
        placed = {"X", "Y"} <= self._known
        complete = {"X", "Y"} <= self._known | words.keys()
        if self._motion == 0 or (self._motion == 1 and not placed and not self._relative):
            if complete and sideways:
                if self._motion and (self._tool or not self.switches_tool):
                    self.note(
                        "start", "the drawing starts here; the way to this point is not drawn"
                    )
                self._at = target
                self._begin()
            if complete or self._motion == 0 or not sideways:
                return False
        if not placed and sideways:
            self.note(
                "start", "no position comes before this move, so it starts at the file's zero"
            )
        return placed or sideways

    def _begin(self) -> None:
        if not self._steps:
            self._steps.add(RAPID, self._at, self.place)  # to be raised
            self._steps.add(RAPID, self._at, self.place)
            if self._first_wait:
                self._steps.add(WAIT, self._at, self.place, shape=(self._first_wait, 0.0, 0.0, 0.0))

    def _trace(self, motion: float, target: list[float], words: dict[str, float]) -> None:
        if motion == 0:
            tool = self._tool and self._spindle == 3  # M4 is a laser's mode, dark on rapids
            self._steps.add(RAPID, target, self.place, tool, tolerance=self._tolerance)
        elif motion == 1:
            self._steps.add(LINE, target, self.place, self._tool, self._feed, self._tolerance)
        else:
            self._arc(motion == 2, target, words)

    def _arc(self, clockwise: bool, target: list[float], words: dict[str, float]) -> None:
        start, end = complex(*self._at[:2]), complex(*target[:2])
        slack = 1e-4 if self._unit == UNITS["in"] else 0.03 * self._unit
        center = self._center(start, end, clockwise, words, slack)
        turns = words.pop("P", 1.0)
        if not (turns.is_integer() and 1 <= turns <= MAX_TURNS):
            raise BadLine(f"an arc's P counts its turns: a whole number from 1 to {MAX_TURNS:,}")
        pieces = bends(start, end, center, clockwise, int(turns), slack)
        for bend in pieces:
            share = 1.0 if bend is pieces[-1] else bend.angle / sum(each.angle for each in pieces)
            to = bend.end.real, bend.end.imag, self._at[2] * (1 - share) + target[2] * share
            shape = bend.center.real, bend.center.imag, bend.angle, 0.0
            kind = CIRCLE if bend.angle else LINE
            self._steps.add(kind, to, self.place, self._tool, self._feed, self._tolerance, shape)

    def _center(
        self, start: complex, end: complex, clockwise: bool, words: dict[str, float], slack: float
    ) -> complex:
        by_center = "I" in words or "J" in words
        if by_center == ("R" in words):
            fault = "both a centre and a radius" if by_center else "no centre (I, J) or radius (R)"
            raise BadLine(f"the mode is G{self._motion:g}, an arc, but the line has {fault}")
        if not by_center:
            return center_by_radius(start, end, self._length(words.pop("R")), clockwise, slack)
        if self._absolute_centers and not ("I" in words and "J" in words):
            raise BadLine("after G90.1 an arc needs both I and J")
        zero = complex(*self._offset[:2]) if self._absolute_centers else start
        return zero + complex(self._length(words.pop("I", 0.0)), self._length(words.pop("J", 0.0)))
