"""The legs of a program so far: when each move ends, what the arm carries, and what to note."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, show
from scarakit._limits.limits import Limits, limits_of
from scarakit._limits.validity import NOISE, Collision, Validity, checker_in
from scarakit._motion.joining import Section
from scarakit._motion.legs import Leg, still, timed_legs
from scarakit._motion.moves import Program, Tool, place_of
from scarakit._motion.trajectory import Trajectory

MAX_DURATION = 100 * 3600.0  # s; a longer program is taken for a mistake
# s that the arm stands before and after a change of load. The controller judges a plan by
# differences of its points, and none of those may span two loads.
_CHANGING = 0.004
# m of the tool for one of the path; less is a turn on the spot, which has no speed to lose.
_LEAST_PACE = 1e-3
_HELD = 0.99  # the share of a set speed below which a note says that it is not held


class Timeline:
    """A trajectory in the making, to which the planner appends move after move.

    `arm` and `limits` are those with the present load. `index` is the move that is planned.
    """

    def __init__(self, arm: Arm, program: Program, q: Array, limits: Limits):
        self.arm, self.program, self.q, self.limits = arm, program, q, limits
        self.index = 0
        self._first, self._start = arm, q
        self._outside = Validity(arm, q).violation
        self._legs: list[Leg] = []
        self._time = 0.0
        self._ends = np.zeros(len(program.moves))  # when each move is over
        self._slowed: list[tuple[float, int, Array, Arm]] = []
        self._notes = dict.fromkeys([*program.notes, *limits.notes])
        self._note_shapes()
        self._remarked: set[str] = set()
        self._loads = {arm._setup.load: (arm, limits)}
        self._changes: list[tuple[float, Arm]] = []

    def append(self, legs: Sequence[Leg]) -> None:
        """Add the present move's legs.

        Raises Unreachable if they leave the arm outside a bound, and InputError if the program
        grows too long.
        """
        for leg in legs:
            self._legs.append(leg)
            if leg.slowed_to:
                self._slowed.append((leg.slowed_to, self.index, self.q, self.arm))
            self._time += leg.duration
            self.q = leg.end
            if leg.length and self._outside:
                self._outside = Validity(self.arm, self.q).violation
                if self._outside:
                    raise Unreachable(f"the arm must first move back inside: {self._outside}")
        self._ends[self.index] = self._time
        if self._time > MAX_DURATION:
            raise InputError(
                f"the program lasts longer than the limit of {MAX_DURATION / 3600:g} h"
            )

    def time(self, section: Section, progress: Callable[[int], None]) -> None:
        """Time and append several moves. `progress` is told the index of the last that is done."""
        path, moves, ends = section.path, section.moves, section.ends
        ceiling, section.speeds, self.index = path.ceiling(*section.speeds), ends[:0], int(moves[0])
        for leg, top, pieces in timed_legs(path, ceiling, self.limits):
            first, last = np.searchsorted(ends, leg.path.breaks[[0, -1]], side="right")
            began, self.index = self._time, int(moves[max(last - 1, first)])
            self.append([leg])
            inner = first + np.flatnonzero(ends[first:last] < leg.path.end)
            if len(inner):
                self._ends[moves[inner]] = began + leg.timing.place_of(ends[inner])
            pace = path.pace[pieces]
            short = (
                np.isfinite(ceiling[pieces])
                & (top < _HELD * ceiling[pieces])
                & (pace > _LEAST_PACE)
            )
            if len(slow := np.flatnonzero(short)):
                worst = slow[np.argmin(top[slow] * pace[slow])]
                move = int(moves[np.searchsorted(ends, leg.path.breaks[worst], side="right")])
                q = leg.path.coefficients[0, :, worst]
                self._slowed.append((top[worst] * pace[worst], move, q, self.arm))
            progress(self.index)

    def carry(self, **change: Any) -> None:
        """Change the arm's `tool`, `payload` or `part`, and so its limits, for later moves."""
        load = self.arm._setup.load._replace(**change)
        if load == self.arm._setup.load:
            return
        if load not in self._loads:
            arm = self._first._carrying(load)
            self._loads[load] = arm, limits_of(arm, 1 - self.limits.usable)
        self.append([still(self.q, _CHANGING)])
        self._check_room(self._loads[load][0])
        self.arm, self.limits = self._loads[load]
        self._notes |= dict.fromkeys(self.limits.notes)
        self._note_shapes()
        if self.limits.torque:
            self.limits.torque.check_weight(self.q[None])
        self._changes.append((self._time, self.arm))
        self.append([still(self.q, _CHANGING)])
        self._outside = Validity(self.arm, self.q).violation

    def _check_room(self, arm: Arm) -> None:
        """Raise Unreachable if the new load would be inside something.

        A part may be taken from where it lies, but not from inside something.
        """
        before, after = checker_in(self.arm), checker_in(arm)
        if before and after:
            distance, hit = after.nearest(self.q)
            if hit and distance < min(before.nearest(self.q)[0], 0.0) - NOISE:
                words = f"{hit.at(distance)}; if that is meant, say so by may_touch"
                raise Unreachable(words) from Collision(arm, hit)

    def _note_shapes(self) -> None:
        if checker := checker_in(self.arm):
            self._notes |= dict.fromkeys(checker.notes)

    def remark(self, text: str) -> None:
        """Add a note on the present move. Of notes that differ only in numbers, the first stays."""
        if (kind := re.sub(r"\d+", "", text)) not in self._remarked:
            self._notes[f"{place_of(self.program.moves, self.index)}: {text}"] = None
        self._remarked.add(kind)

    def trajectory(self, *, whole: bool) -> Trajectory:
        """The finished trajectory. A `whole` program gets notes on how it leaves the arm."""
        moves, notes = self.program.moves, list(self._notes)
        switches = [move.on for move in moves if isinstance(move, Tool)]
        if whole and switches and switches[-1]:
            notes.append("the program ends with the tool on, and it stays on")
        if whole and (load := self.arm._setup.load) != self._first._setup.load:
            tool = f"the tool {load.tool} and " if load.tool else ""
            tool += f"the part {load.part} and " if load.part else ""
            notes.append(f"after the program, the arm keeps {tool}a payload of {load.payload:g} kg")
        if self._slowed:
            speed, index, q, arm = min(self._slowed, key=lambda found: found[:2])
            notes.append(
                "slowed below the set speed where the joints need it; "
                f"most at {show(arm.forward(q)[:3])} in {place_of(moves, index)}, "
                f"to {speed:.3g} m/s"
            )
        times = np.maximum.accumulate(np.append(0.0, self._ends))
        legs = self._legs or [still(self._start, 0.0)]
        return Trajectory(self._first, self.program, legs, times, notes, self._changes)
