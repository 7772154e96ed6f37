"""Drilling cycles, as LinuxCNC runs them. Lengths are metres."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from scarakit._drawings.gcode.words import BadLine

RAPID, FEED, DWELL, RAPID_STOPPED = range(4)  # the last is a rapid with the spindle off
_PECK_GAP = 0.000254  # above the last peck's depth, where a rapid ends: a hundredth of an inch
_NEEDS = {73: "Q", 82: "P", 83: "Q", 86: "P", 89: "P"}
_SAME_DEPTH = 1e-12  # m; keeps rounding from adding a peck at the very bottom


class Stage(NamedTuple):
    """One of a cycle's motions."""

    kind: int
    x: float
    y: float
    z: float


class Cycle:
    """A series of holes. Its values carry over from line to line, until another motion comes."""

    def __init__(self, level: float):
        self.values: dict[str, float] = {}  # R, Z and Q in metres, and P as written
        self._level = level  # the tool's height before the first hole, to which G98 returns

    def stages(
        self,
        code: float,
        at: list[float],
        holes: Iterator[tuple[float, float]],
        zero: float | None,
        to_level: bool,
    ) -> Iterator[Stage]:
        """Yield the motions that drill these holes, starting from the position `at`.

        `zero` is the height that R and Z count from; None after G91. `to_level` is G98.
        """
        if missing := [
            word for word in ("R", "Z", *_NEEDS.get(int(code), "")) if word not in self.values
        ]:
            raise BadLine(f"G{code:g} needs {' and '.join(missing)}")
        top = self.values["R"] + (self._level if zero is None else zero)
        bottom = self.values["Z"] + (top if zero is None else zero)
        if not math.isfinite(top):
            raise BadLine("a cycle after G91 needs a known Z to count from")
        if top < bottom:
            raise BadLine("a cycle's R must not be below its Z")
        if "Q" in _NEEDS.get(int(code), "") and self.values["Q"] <= 0:
            raise BadLine("a peck's Q must be above 0")
        clear = max(self._level, top) if to_level else top
        if self._level < top:
            yield Stage(RAPID, at[0], at[1], top)
        height = at[2] if at[2] > top and self._level >= top else clear
        for x, y in holes:
            yield from (Stage(RAPID, x, y, height), Stage(RAPID, x, y, top))
            yield from (Stage(kind, x, y, z) for kind, z in self._hole(code, top, bottom, clear))
            height = clear

    def _hole(
        self, code: float, top: float, bottom: float, clear: float
    ) -> Iterator[tuple[int, float]]:
        """The kind and the end height of each motion in one hole.

        G73 and G83 drill in pecks of depth Q, and G83 backs out of the hole after each.
        """
        if code in (73, 83):
            depth = top - self.values["Q"]
            while depth > bottom + _SAME_DEPTH:
                yield FEED, depth
                if code == 83:
                    yield RAPID, top
                yield RAPID, depth + _PECK_GAP
                depth -= self.values["Q"]
        yield FEED, bottom
        if code in (82, 86, 89):
            yield DWELL, bottom
        if code in (85, 89):
            yield FEED, top if code == 85 else clear
        yield RAPID_STOPPED if code == 86 else RAPID, clear
