"""The blocks that move the tool, or say where it is. Each takes the words that it uses."""

from __future__ import annotations

import math
from collections.abc import Callable

from scarakit._drawings.gcode import codes, cycles
from scarakit._drawings.gcode.arcs import arc_steps, bends, center_by_radius
from scarakit._drawings.gcode.dialects import Dialect
from scarakit._drawings.gcode.modes import Modes
from scarakit._drawings.gcode.offsets import Offsets
from scarakit._drawings.gcode.tool import ToolState
from scarakit._drawings.gcode.track import Track
from scarakit._drawings.gcode.words import BadLine
from scarakit._drawings.placement import UNITS

MAX_TURNS = 10_000  # of one arc, and the repeats of one cycle; it bounds the work for one line
# By how much rounding may make an arc's two radii differ: in m for a file in inches, and in the
# file's unit for any other.
_SLACK_IN_INCH_FILES, _SLACK_IN_UNITS = 1e-4, 0.03

Words = dict[str, float]


class Motions:
    """Turns coordinates into points of the track."""

    def __init__(self, dialect: Dialect, modes: Modes, tool: ToolState, track: Track):
        self._dialect, self._modes, self._tool, self._track = dialect, modes, tool, track
        self._offsets = Offsets()
        self._cycle: cycles.Cycle | None = None

    def move(self, words: Words, dwell: Callable[[float], None]) -> None:
        """Make a block's move, in the motion mode in force. `dwell` waits for a cycle's P."""
        modes, motion = self._modes, self._modes.motion
        if motion is None:
            raise BadLine("it has coordinates, but no G0, G1, G2 or G3 is in force")
        if motion and modes.feed <= 0:
            raise BadLine("a cut needs a feed F above 0")
        if motion and modes.inverse_time and "F" not in words:
            raise BadLine("after G93 each cut needs its own F")
        if motion in codes.CYCLES:
            self._drill(motion, words, dwell)
            return
        self._cycle = None
        if motion >= 2:
            self._arc(motion == 2, words)
        elif any(words.get(letter) for letter in "IJKR"):
            raise BadLine(f"I, J, K and R belong to an arc (G2, G3), but the mode is G{motion:g}")
        else:
            self._straight(motion, self._target(words))

    def end_cycle(self) -> None:
        """End a drilling cycle, so that the next hole begins a new series."""
        self._cycle = None

    def on_machine(self, words: Words) -> None:
        """Move to a point in the machine's coordinates (G53)."""
        modes = self._modes
        if modes.relative or modes.motion not in (0, 1, None):
            raise BadLine("G53 (machine coordinates) needs G90, and G0 or G1")
        to = [
            self._offsets.machine_zero(axis) + words.pop(letter) * modes.unit
            if letter in words
            else None
            for axis, letter in enumerate("XYZ")
        ]
        if modes.motion and any(value is not None and math.isnan(value) for value in to):
            raise BadLine("G53 (machine coordinates) cuts to a place that only its machine knows")
        self._cycle = None
        self._go_or_leave(53, to, modes.motion or 0)

    def home(self, code: float, words: Words, flags: str) -> None:
        """Go to a home position (G28 and G30). In RS274 the axes' words give a point on the way."""
        axes = [axis for axis, letter in enumerate("XYZ") if letter in words or letter in flags]
        if self._dialect.reprap:
            if words.get("Z", 0.0) > 0 and self._track.has_cut:  # should it be a mill's after all
                self._straight(0, self._target({"Z": words["Z"]}))
            words.clear()
        elif axes:
            self._straight(0, self._target(words, zero_is_free=True))
        home = self._offsets.homes[code]
        self._go_or_leave(code, [home[i] if i in axes or not axes else None for i in range(3)], 0)

    def store_home(self, code: float) -> None:
        """Keep the tool's position as the home of G28 or G30 (G28.1 and G30.1)."""
        at = self._track.at
        self._offsets.homes[code] = [each if math.isfinite(each) else math.nan for each in at]

    def leave(self, what: str, axes: tuple[int, ...] = (2, 0, 1)) -> None:
        """Let the command `what` take these axes to places that only the machine knows."""
        self._track.note("home", f"{what} goes to a place on its machine; the tool only rises")
        self._track.leave(axes, self._tool.in_rapid() and 0 not in axes and 1 not in axes)

    def choose_system(self, code: float) -> None:
        """Put a work system in force (G54 to G59.3)."""
        self._offsets.system = code
        self._check_system()

    def set_system(self, words: Words) -> None:
        """Place a work system: on the machine (G10 L2), or by the tool's position (G10 L20)."""
        offsets, how, number = self._offsets, words.pop("L"), words.pop("P", 0.0)
        if not (number.is_integer() and 0 <= number <= len(codes.WORK_SYSTEMS)):
            raise BadLine("G10's P names a work system: 1 to 9, or 0 for the one in force")
        if words.pop("R", 0.0):
            raise BadLine("G10's R (a turned work system) is not supported")
        system = codes.WORK_SYSTEMS[int(number) - 1] if number else offsets.system
        for axis, value in self._lengths(words):
            if how == 2:
                offsets.place_on_machine(system, axis, value)
            elif not self._declared(axis, value):
                offsets.place(system, axis, self._track.known(axis) - value)
            else:
                offsets.place(system, axis, self._track.at[axis] - value)
        self._check_system()

    def shift(self, code: float, words: Words) -> None:
        """Shift the coordinates (G92 and G52), or undo or restore that (G92.1 to G92.3)."""
        offsets = self._offsets
        if code == 92.3 and math.isnan(sum(offsets.stored_shift)):
            raise BadLine("G92.3 restores a shift that only its machine knows")
        if code not in (52, 92):
            offsets.shift = offsets.stored_shift.copy() if code == 92.3 else [0.0] * 3
        for axis, value in self._lengths(words) if code in (52, 92) else ():
            if code == 52:
                offsets.shift[axis] = value
            elif not self._declared(axis, value):
                offsets.shift[axis] += self._track.known(axis) - value - self._zero(axis)
        if code != 92.2:
            offsets.stored_shift = offsets.shift.copy()

    def _declared(self, axis: int, value: float) -> bool:
        return self._track.declare(axis, self._zero(axis) + value)

    def _check_system(self) -> None:
        """Start afresh in a work system whose place is unknown, if nothing is cut yet."""
        if not self._offsets.is_known() and not self._track.has_cut:
            self._offsets.forget()
            self._track.restart()

    def _zero(self, axis: int) -> float:
        zero = self._offsets.zero(axis)
        if math.isnan(zero):
            raise BadLine(
                f"only its machine knows where the work offset G{self._offsets.system:g} puts "
                f"{'XYZ'[axis]}; place each work system that the file uses by G10 L2, or split it"
            )
        return zero

    def _lengths(self, words: Words) -> list[tuple[int, float]]:
        unit = self._modes.unit
        return [(i, words.pop(letter) * unit) for i, letter in enumerate("XYZ") if letter in words]

    def _target(self, words: Words, *, zero_is_free: bool = False) -> list[float | None]:
        """Take X, Y and Z from the words, as a point; None for an axis that is left out.

        With `zero_is_free`, a relative step of 0 counts as left out, and so needs no known
        position.
        """
        to: list[float | None] = [None, None, None]
        for axis, value in self._lengths(words):
            if not self._modes.relative:
                to[axis] = self._zero(axis) + value
            elif value or not zero_is_free:
                self._offsets.zero(axis)
                to[axis] = self._track.known(axis) + value
        return to

    def _straight(self, motion: float, to: list[float | None]) -> None:
        modes, track = self._modes, self._track
        if motion == 0:
            speed = modes.speed() if self._dialect.reprap and modes.feed > 0 else math.nan
            track.rapid(to, self._tool.in_rapid(), speed, modes.tolerance)
            return
        length = math.nan
        if modes.inverse_time:
            pairs = zip(to, track.at, strict=True)
            length = math.hypot(*(new - old for new, old in pairs if new is not None))
        speed = modes.speed(length if math.isfinite(length) else math.nan)
        track.feed(to, self._tool.in_feed(), speed, modes.tolerance)

    def _go_or_leave(self, code: float, to: list[float | None], motion: float) -> None:
        unknown = tuple(i for i in (2, 0, 1) if (value := to[i]) is not None and math.isnan(value))
        if unknown:
            self.leave(f"G{code:g}", unknown)
        known = [None if axis in unknown else value for axis, value in enumerate(to)]
        if known != [None] * 3:
            self._straight(motion, known)

    def _arc(self, clockwise: bool, words: Words) -> None:
        modes, (first, second, _) = self._modes, self._modes.plane
        start = [self._track.known(axis) for axis in range(3)]
        pairs = zip(self._target(words), start, strict=True)
        end = [old if new is None else new for new, old in pairs]
        here, there = (complex(point[first], point[second]) for point in (start, end))
        slack = _SLACK_IN_INCH_FILES if modes.unit == UNITS["in"] else _SLACK_IN_UNITS * modes.unit
        center = self._center(here, there, clockwise, words, slack)
        turns = words.pop("P", 0.0) + 1 if self._dialect.reprap else words.pop("P", 1.0)
        if not (turns.is_integer() and 1 <= turns <= MAX_TURNS):
            raise BadLine(f"an arc's P counts its turns: a whole number up to {MAX_TURNS:,}")
        pieces = bends(here, there, center, clockwise, int(turns), slack)
        around = abs(sum(bend.angle for bend in pieces) * (here - center))
        speed = modes.speed(math.hypot(around, end[modes.plane[2]] - start[modes.plane[2]]))
        steps = arc_steps(start, end, modes.plane, pieces)
        self._track.curve(steps, self._tool.in_feed(), speed, modes.tolerance)

    def _center(
        self, start: complex, end: complex, clockwise: bool, words: Words, slack: float
    ) -> complex:
        modes, (first, second, normal) = self._modes, self._modes.plane
        letters = "IJK"[first], "IJK"[second]
        names = " and ".join(sorted(letters))
        if words.pop("IJK"[normal], 0.0) and not modes.absolute_centers:
            raise BadLine(
                f"{'IJK'[normal]} is no part of an arc's centre in this plane: {names} are"
            )
        by_center = letters[0] in words or letters[1] in words
        if by_center == ("R" in words):
            fault = "both a centre and a radius" if by_center else f"no centre ({names}) or radius"
            raise BadLine(f"the mode is G{modes.motion:g}, an arc, but the line has {fault}")
        if not by_center:
            return center_by_radius(start, end, words.pop("R") * modes.unit, clockwise, slack)
        if modes.absolute_centers and not all(letter in words for letter in letters):
            raise BadLine(f"after G90.1 an arc needs both {names}")
        zero = complex(self._zero(first), self._zero(second)) if modes.absolute_centers else start
        return zero + complex(*(words.pop(letter, 0.0) for letter in letters)) * modes.unit

    def _drill(self, code: float, words: Words, dwell: Callable[[float], None]) -> None:
        modes, track, tool = self._modes, self._track, self._tool
        if modes.plane != codes.PLANES[17] or modes.inverse_time:
            raise BadLine("a drilling cycle is supported only after G17 and G94")
        if "K" in words:
            raise BadLine("K on a drilling cycle is not supported; L repeats it")
        cycle = self._cycle = self._cycle or cycles.Cycle(track.at[2])
        for letter in words.keys() & "RZQP":
            cycle.values[letter] = words.pop(letter) * (1.0 if letter == "P" else modes.unit)
        count = words.pop("L", 1.0)
        if not (count.is_integer() and 1 <= count <= MAX_TURNS):
            raise BadLine(f"a cycle's L counts its holes: a whole number from 1 to {MAX_TURNS:,}")
        to = self._target(words)
        x, y = (track.known(i) if (value := to[i]) is None else value for i in (0, 1))
        dx, dy = (x - track.at[0], y - track.at[1]) if modes.relative else (0.0, 0.0)
        holes = ((x + i * dx, y + i * dy) for i in range(int(count)))
        zero = None if modes.relative else self._zero(2)
        for kind, *point in cycle.stages(code, track.at, holes, zero, modes.retract_to_level):
            if kind == cycles.DWELL:
                dwell(cycle.values["P"])
            elif kind == cycles.FEED:
                track.feed([None, None, point[2]], tool.in_feed(), modes.speed(), 0.0)
            else:
                track.rapid(point, kind == cycles.RAPID and tool.in_rapid(), math.nan, 0.0)
