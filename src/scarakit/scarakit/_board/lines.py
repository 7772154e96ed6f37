"""A track as lines of G-code: segments in inverse time (G93), dwells and switches."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import SPINDLE
from scarakit._board.motors import Motors, plain
from scarakit._board.segments import Segment, Segmenter
from scarakit._errors import InputError
from scarakit._geometry import Array
from scarakit._motion.cues import Switch, settings_in
from scarakit._motion.listing import Branch
from scarakit._motion.moves import Move, place_of
from scarakit._sources.track import SPACING, Track

# Millimetres (the board takes a degree for one), absolute, in the first work offset and no other.
MODES = "G21 G90 G54 G49 G92.1"
_COOLANT = {"flood": "M8", "mist": "M7"}
_SHORTEST_DWELL = 0.01  # s; GRBL would make 50 ms of a shorter one
_SAME_TIME = 1e-7  # s, within which two times on the track differ only by rounding
_SECONDS_A_MINUTE = 60
_FEED_DIGITS = 6  # significant ones of an F word; GRBL's floats hold seven
_DWELL_DECIMALS = 3  # of a second, in a P word; a millisecond is the track's spacing


class Line(NamedTuple):
    """One line, and the times of the track that it covers. Without `text`, nothing is sent."""

    text: str
    start: float
    end: float
    seconds: float = 0.0  # that the board takes for it
    target: Array | None = None  # of a segment, in the motors' positions
    switches: Sequence[Switch] = ()  # that have been made once it is done


class Pins:
    """A board's output pins: the lines that switch them, and the values that were last written."""

    def __init__(self, arm: Arm, motors: Motors):
        self._board, self._outputs = motors.board, arm._wiring.outputs
        self.values = dict.fromkeys(self._board.pins, 0.0)  # as after the board's reset
        self.unsure: set[str] = set()  # their next line is written even if it changes nothing

    def check(self, name: str, value: float, at_speed: float | None) -> None:
        """Raise InputError for a setting that the board cannot make."""
        if name not in self.values:
            if value:
                raise InputError(
                    f"the board has no pin for the output {name}; give it one in the cell, such "
                    f"as 'pins: {{{name}: flood}}' under 'board'"
                )
        elif at_speed and self._board.stops_for(name):
            raise InputError("a board's output follows the tool's speed only in 'laser_mode'")
        elif value < 0:
            raise InputError(f"the board cannot give {name} a value below 0")

    def lines(self, wanted: Mapping[str, float]) -> list[str]:
        """Return the lines that give the outputs these values, and record them as written.

        A laser's power goes with the segments instead.
        """
        lines, pins = [], self._board.pins
        for name, value in wanted.items():
            if name not in pins or (value == self.values[name] and name not in self.unsure):
                continue
            self.unsure.discard(name)
            self.values[name] = value
            if pins[name] == SPINDLE:
                switch = f"M3 S{self.power(name, value)}" if value else "M5"
                lines += [switch] * self._board.stops_for(name)
            elif value:
                lines.append(_COOLANT[pins[name]])
            else:  # GRBL can only switch both off
                others = (pin for other, pin in pins.items() if self.values[other])
                lines += ["M9", *(_COOLANT[pin] for pin in others if pin != SPINDLE)]
        return lines

    def note_reset(self) -> None:
        """Record that a reset of the board has switched all the pins off."""
        self.values, self.unsure = dict.fromkeys(self.values, 0.0), set()

    def settling(self) -> list[str]:
        """Return the dwell that waits for a switch to act, for use where no plan has one."""
        delay = self._board.switch_delay
        return [f"G4 P{plain(delay, _DWELL_DECIMALS)}"] * bool(delay)

    def power(self, name: str, value: float) -> str:
        """Return the S word's number for an output's value.

        The top of an analog output's range, or else 1, is full power.
        """
        top = self._outputs[name].highest
        share = value / (top if math.isfinite(top) else 1.0)
        return plain(self._board.power * min(share, 1.0), decimals=1)


def check_steps(arm: Arm, steps: Sequence[Move]) -> None:
    """Raise InputError, with its place, for a step of a program that a board cannot make."""
    motors = Motors(arm)
    pins = Pins(arm, motors)
    for index, setting in settings_in(steps):
        try:
            pins.check(setting.name, float(setting.value), setting.at_speed)
        except InputError as error:
            raise InputError(f"{place_of(steps, index)}: {error}") from None
    for step in (step for step in steps if isinstance(step, Branch)):
        if step.move:
            raise InputError(f"{step.named}: a board cannot end a move on an input")
        if (name := step.gate.condition.input) != motors.board.probe:
            raise InputError(f"{step.named}: {no_pin_for(name)}")


def no_pin_for(name: str) -> str:
    """Return the message for an input that the board cannot read."""
    return f"the board has no pin for the input {name}; its only one is 'probe: NAME' under 'board'"


class Translator:
    """Turns tracks into lines, for a board whose motors stand at `position`."""

    def __init__(self, arm: Arm, motors: Motors, pins: Pins, position: Array):
        self._arm, self._motors, self._pins, self.position = arm, motors, pins, position
        self._segmenter = Segmenter(arm, motors)
        board = motors.board
        self._laser = next((name for name in board.pins if not board.stops_for(name)), "")
        self._at_speed = 0.0  # m/s at which the laser has its value; 0 for at any
        self._power = "0"  # the last S word
        self.slowed = 0.0  # s that were added where segments came too fast for the board

    def opening(self) -> list[str]:
        """Return the lines before the first segment. In M4, a laser is dark while it stands."""
        self._power = "0"
        return ["G93", *["M4 S0"] * bool(self._laser)]

    def closing(self) -> list[str]:
        """Return the lines after the last segment, which switch a laser off."""
        self._power = "0"
        return ["S0"] * bool(self._laser)

    def groups(
        self, track: Track, since: float = 0.0, *, pace: float = 1.0, longest: float = math.inf
    ) -> Iterator[list[Line]]:
        """Yield the lines of each segment or dwell, after those of the switches due before it.

        They start at the track's time `since`, in s. `pace` slows the motion, and `longest` is the
        most seconds of the track in one segment.
        """
        cues = track.cues[bisect_left(track.cues, since - _SAME_TIME, key=lambda cue: cue.time) :]
        rest = track.spans[-1].shift + track.spans[-1].trajectory.duration
        marks = {since, rest, *(cue.time for cue in cues), *itertools.chain(*track.waits)}
        times, done = sorted(mark for mark in marks if mark >= since), 0
        for start, end in itertools.pairwise([*times, math.inf]):
            if end - start < _SAME_TIME:
                continue
            due = bisect_right(cues, start + _SAME_TIME, key=lambda cue: cue.time)
            group, done = self._switched([cue.switch for cue in cues[done:due]], start), due
            if end == math.inf:
                yield group
            elif start >= rest or _waits_at(track, (start + end) / 2):
                dwell = f"G4 P{plain(end - start, _DWELL_DECIMALS)}" * (
                    end - start >= _SHORTEST_DWELL
                )
                yield [*group, Line(dwell, start, end, end - start)]
            else:
                for segment in self._segmenter.segments(track.positions, start, end, longest):
                    yield [*group, self._segment_line(segment, pace)]
                    group = []

    def _switched(self, switches: Iterable[Switch], time: float) -> list[Line]:
        lines = []
        for switch in switches:
            self._at_speed = switch.at_speed if switch.name == self._laser else self._at_speed
            texts = self._pins.lines({switch.name: switch.value})
            lines += [Line(text, time, time) for text in texts[:-1]]
            lines.append(Line("".join(texts[-1:]), time, time, switches=[switch]))
        return lines

    def _segment_line(self, segment: Segment, pace: float) -> Line:
        target = self._motors.positions(segment.q)
        words, self.position = self._motors.words(target, self.position), target
        if not words:
            return Line("", segment.start, segment.end)
        planned = (segment.end - segment.start) / pace
        seconds = max(planned, segment.seconds)
        self.slowed += seconds - planned if planned > SPACING else 0.0
        # In inverse time, F is the number of such segments in a minute.
        feed = np.format_float_positional(
            _SECONDS_A_MINUTE / seconds, _FEED_DIGITS, fractional=False, trim="-"
        )
        words += [f"F{feed}", *self._laser_words(segment.tool_speed * segment.seconds / seconds)]
        return Line(" ".join(["G1", *words]), segment.start, segment.end, seconds, target)

    def _laser_words(self, tool_speed: float) -> list[str]:
        """Return the S word for a segment at this speed, in m/s, if the laser's power changes."""
        if not self._laser:
            return []
        value, output = self._pins.values[self._laser], self._arm._wiring.outputs[self._laser]
        if self._at_speed and value:
            value = max(value * tool_speed / self._at_speed, output.lowest)
        before, self._power = self._power, self._pins.power(self._laser, value)
        return [f"S{self._power}"] * (self._power != before)


def _waits_at(track: Track, time: float) -> bool:
    index = bisect_right(track.waits, time, key=lambda wait: wait[0])
    return index > 0 and time < track.waits[index - 1][1]
