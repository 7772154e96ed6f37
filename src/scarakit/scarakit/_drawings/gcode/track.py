"""The tool's way, gathered as steps, including where the file does not say where the tool is.

An X or Y that is not known is NaN. A Z that is not known is ALOFT: a machine starts, and homes,
with its tool up. That height is chosen at the end, as the greatest that the file uses.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from scarakit._drawings.gcode.words import BadLine
from scarakit._drawings.placement import DEFAULT_LIFT
from scarakit._drawings.sketch import (
    ARC,
    LINE,
    NO_SHAPE,
    RAPID,
    SAME_POINT,
    WAIT,
    Sketch,
    Step,
    Steps,
)
from scarakit._errors import InputError

ALOFT = math.inf


class Track:
    """The steps that the tool has made so far, and its position `at`, in metres.

    Where `any_feed_cuts` is false, as on a printer, only a move with the tool on counts as a cut.
    """

    def __init__(self, source: str, any_feed_cuts: bool):
        self.at = [math.nan, math.nan, ALOFT]
        self.place = ""
        self.notes: dict[str, str] = {}
        self.has_cut = False
        self._source, self._any_feed_cuts = source, any_feed_cuts
        self._steps = Steps(source)
        self._lost: dict[int, str] = {}  # axes that went to a place on the machine, and where
        self._top = -math.inf  # the greatest Z that the file has given
        self._first_wait = 0.0
        self._crossings: list[tuple[int, str]] = []  # steps from such a place, and where it was

    @property
    def begun(self) -> bool:
        """Whether there is a first step yet."""
        return len(self._steps) > 0

    def note(self, topic: str, text: str) -> None:
        """Add a note for the user, with its line. Only the first on each topic is kept."""
        self.notes.setdefault(topic, f"{self.place}: {text}")

    def known(self, axis: int) -> float:
        """The tool's coordinate on an axis, for something that counts from it.

        One that was never given is the file's zero. One that only the machine knows raises BadLine.
        """
        if axis in self._lost:
            self._refuse_lost()
        if not math.isfinite(self.at[axis]):
            if axis < 2:
                self.note("start", "no position comes before this, so it starts at the file's zero")
            elif self.begun:
                self._steps.replace_height(ALOFT, 0.0)
            self.at[axis] = 0.0
        return self.at[axis]

    def declare(self, axis: int, value: float) -> bool:
        """Take the tool to stand here, if the file has not yet placed it. Returns whether so."""
        unsaid = not math.isfinite(self.at[axis]) and axis not in self._lost
        if unsaid and not self.has_cut and (axis < 2 or not self.begun):
            self.at[axis] = value
            return True
        return False

    def rapid(self, to: Sequence[float | None], tool: bool, speed: float, tolerance: float) -> None:
        """Add a straight move that cuts nothing. None leaves an axis where it is."""
        self._straight(RAPID, to, tool, speed, tolerance)

    def feed(self, to: Sequence[float | None], tool: bool, speed: float, tolerance: float) -> None:
        """Add a straight move that may cut. None leaves an axis where it is."""
        cuts, sideways = tool or self._any_feed_cuts, to[0] is not None or to[1] is not None
        if cuts and sideways:
            if self._lost:
                self._refuse_lost()
            if self.begun or any(to[i] is None and math.isnan(self.at[i]) for i in (0, 1)):
                self.known(0), self.known(1)
            if math.isnan(self.at[0] + self.at[1]) and tool:
                self.note("start", "the drawing starts here; the way to this point is not drawn")
            if to[2] is None or not math.isnan(self.at[0] + self.at[1]):
                self.known(2)
        elif cuts and self._lost.keys() - {2} and to[2] is not None and to[2] < self.at[2]:
            self._refuse_lost()
        placed = not math.isnan(self.at[0] + self.at[1])
        self._straight(LINE, to, tool, speed, tolerance)
        self.has_cut |= cuts and placed

    def curve(self, steps: Iterable[Step], tool: bool, speed: float, tolerance: float) -> None:
        """Add the steps of an arc, from a position that is `known` on every axis."""
        self._begin()
        for kind, to, shape in steps:
            self._steps.add(kind, to, self.place, tool, speed, tolerance, shape)
            if to[2] != self.at[2] or kind == ARC:
                self._top = max(self._top, to[2], self.at[2])
            self.at = list(to)
        self.has_cut |= tool or self._any_feed_cuts

    def wait(self, seconds: float, tool: bool) -> None:
        """Add a dwell. Before the first position, the time is kept for it, with the tool off."""
        if math.isnan(self.at[0] + self.at[1]):
            self._first_wait += seconds
            return
        self._begin()
        tool &= not self._lost.keys() - {2}  # the file's machine would be somewhere else
        self._steps.add(WAIT, self.at, self.place, tool, shape=(seconds, *NO_SHAPE[1:]))
        self.has_cut |= tool and not self._any_feed_cuts

    def leave(self, axes: Iterable[int], tool: bool) -> None:
        """Send these axes to a place that only the machine knows. The tool rises, or waits."""
        for axis in axes:
            if axis == 2 and self._top == -math.inf:  # a file without heights
                continue
            if axis == 2 and self.at[2] != ALOFT:
                self.at[2] = ALOFT
                if self.begun:
                    self._steps.add(RAPID, self.at, self.place, tool)
            if self.has_cut:
                self._lost[axis] = self.place
            elif axis < 2:
                self.at[axis] = math.nan
                self._steps.clear()

    def restart(self) -> None:
        """Forget the way so far, on which nothing was cut."""
        self.at, self._top = [math.nan, math.nan, ALOFT], -math.inf
        self._steps.clear()

    def finish(self, lift: float | None) -> Sketch:
        """Choose the height for ALOFT, and return the sketch.

        `lift` (m) is how far above the file's greatest height the user says that it is clear.
        """
        if not self.begun:
            raise InputError(f"{self._source} has no move in X or Y")
        sketch = self._steps.sketch()
        z, aloft = sketch.to[:, 2], sketch.to[:, 2] == ALOFT
        sketch.has_heights = math.isfinite(self._top)
        top = max(self._top, z[~aloft].max(initial=0.0))
        z[aloft] = top
        cuts = (sketch.kind != RAPID) & (sketch.kind != WAIT) & (sketch.tool | self._any_feed_cuts)
        cuts &= sketch.sideways() | (sketch.steps()[:, 2] < 0)
        clear = z[cuts].max(initial=0.0) + SAME_POINT
        retracts = aloft & (np.cumsum(cuts) > 0)
        if sketch.has_heights and lift is not None:
            z[aloft] = top = top + lift
        elif sketch.has_heights and top < clear and retracts.any():
            z[retracts] += DEFAULT_LIFT
        for row, place in self._crossings if sketch.has_heights and self._any_feed_cuts else ():
            if (top if aloft[row - 1] else z[row - 1]) < clear:
                raise InputError(
                    f"{self._source}, {place}: this goes to a place that only its machine knows, "
                    f"and no height in the file is known to clear the work on the way to "
                    f"{sketch.places[row]}; add a G0 to a safe Z before it, or give --lift"
                )
        z[0] = max(top, z[0])  # the arm comes in from above
        sketch.notes += self.notes.values()
        return sketch

    def _straight(
        self, kind: int, to: Sequence[float | None], tool: bool, speed: float, tolerance: float
    ) -> None:
        target = [old if new is None else new for old, new in zip(self.at, to, strict=True)]
        if to[2] is not None and target[2] != ALOFT:
            self._top = max(self._top, target[2])
        if self._lost:
            if target[:2] != self.at[:2]:
                self._crossings.append((len(self._steps), next(iter(self._lost.values()))))
            tool &= not self._lost.keys() - {2}
            found = [axis for axis, new in enumerate(to) if new is not None and new != ALOFT]
            self._lost = {axis: place for axis, place in self._lost.items() if axis not in found}
        if not math.isnan(self.at[0] + self.at[1]):
            self._begin()
            self._steps.add(kind, target, self.place, tool, speed, tolerance)
        self.at = target
        if not math.isnan(target[0] + target[1]):
            self._begin()

    def _begin(self) -> None:
        """Add the first steps, which come down from above, unless they are there already."""
        if not self.begun:
            self._steps.add(RAPID, [*self.at[:2], ALOFT], self.place)
            self._steps.add(RAPID, self.at, self.place)
            if self._first_wait:
                self._steps.add(WAIT, self.at, self.place, shape=(self._first_wait, *NO_SHAPE[1:]))

    def _refuse_lost(self) -> None:
        *others, last = ("XYZ"[axis] for axis in sorted(self._lost))
        axes = f"{', '.join(others)} and {last}" if others else last
        raise BadLine(
            f"{axes} must be given again, by G90 G0, after the move to a place on the machine on "
            f"{next(iter(self._lost.values()))}"
        )
