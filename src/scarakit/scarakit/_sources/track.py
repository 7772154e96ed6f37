"""Plans that follow each other as one motion, in the form of a reference's numbered points.

A track is a row of spans, each a part of one plan. It is sampled every `SPACING` seconds, a piece
at a time. A leg is one separately timed part of a plan, and a cue is a switch of an output at a
time.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array
from scarakit._motion.cues import Cue
from scarakit._motion.listing import Gate
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.reference import Piece, Reference, point_at

SPACING = 0.001  # s between points; the curve then cuts a bend at 1 g by less than 2 um
PIECE = 250  # points at most, and
_LEGS = 2  # legs at most, so that sampling one piece takes a fraction of a millisecond


def point_of(time: float) -> int:
    """The number of the first point that is not before this time."""
    return point_at(time, SPACING)


def times_of(first: int, count: int) -> Array:
    """Return the times (s) of `count` points, from the one numbered `first` on."""
    return np.arange(first, first + count, dtype=np.float64) * SPACING


class Span(NamedTuple):
    """One plan's part of a track: the points up to number `last`. It starts at the time `shift`."""

    trajectory: Trajectory
    shift: float
    last: int


class Track(NamedTuple):
    """Plans that are joined into one motion, with their cues, their waits and a gate at the end.

    It never changes: to add to it gives another, so a thread may do that while it is played.
    """

    spans: tuple[Span, ...]
    cues: tuple[Cue, ...]  # in the order of their times
    waits: tuple[tuple[float, float], ...]
    gate: Gate | None = None

    @classmethod
    def of(cls, trajectory: Trajectory, gate: Gate | None = None) -> Track:
        """Return the track of a single plan."""
        span = Span(trajectory, 0.0, point_of(trajectory.duration))
        return cls((span,), trajectory._cues, trajectory._waits, gate)

    @property
    def rest(self) -> int:
        """The number of the point at which the arm comes to rest."""
        return self.spans[-1].last

    @property
    def last(self) -> int:
        """The last point. The arm stands until then, if an output is to switch later."""
        return max(self.rest, point_of(self.cues[-1].time) if self.cues else 0, 1)

    @property
    def arm(self) -> Arm:
        """The arm, with the load that it has at the track's start."""
        return self.spans[0].trajectory.arm

    @property
    def start(self) -> list[float]:
        """The joint values at point 0."""
        return [*map(float, self.spans[0].trajectory._start)]

    def reference(self, arm: Arm) -> Reference:
        """Return a reference with this arm's limits, which samples the track as it is played."""
        reference = Reference(arm._carrying(self.arm._setup.load), self.start, SPACING)
        reference.supply_from(self.pieces())
        return reference

    def positions(self, times: Array) -> Array:
        """Return the joints' positions, (n, joints), at n rising times (s)."""
        ends = np.searchsorted(times, [(span.last + 0.5) * SPACING for span in self.spans[:-1]])
        parts = zip(self.spans, np.split(times, ends), strict=True)
        return np.vstack([s.trajectory._positions(ts - s.shift) for s, ts in parts if len(ts)])

    def pieces(self, first: int = 1, size: int = PIECE, legs: int = _LEGS) -> Iterator[Piece]:
        """Yield the pieces from the point `first` to the end. Each has one plan and one load."""
        final = self.last
        while first <= final:
            index = bisect_left(self.spans, first, hi=len(self.spans) - 1, key=lambda s: s.last)
            plan, shift, last = self.spans[index]
            last = min(first + size - 1, last if index < len(self.spans) - 1 else final)
            time = first * SPACING - shift
            beyond = int(np.searchsorted(plan._begins, time, side="right")) + legs - 1
            if beyond < len(plan._begins) - 1:
                last = min(last, max(int((plan._begins[beyond] + shift) / SPACING), first))
            phase = int(np.searchsorted(plan._load_times, time, side="right"))
            if phase < len(plan._load_times):
                last = min(last, max(point_of(plan._load_times[phase] + shift) - 1, first))
            bounds = (first - 1 if first > 1 else -math.inf), last
            cues = slice(
                *(bisect_right(self.cues, n, key=lambda c: point_of(c.time)) for n in bounds)
            )
            waits = slice(
                *(bisect_right(self.waits, n, key=lambda w: point_of(w[0])) for n in bounds)
            )
            yield Piece(
                first,
                plan._positions(times_of(first, last + 1 - first) - shift),
                last == final,
                [cue.switch for cue in self.cues[cues]],
                self.waits[waits],
                plan._arms[phase]._setup.load,
            )
            first = last + 1

    def piece(self, first: int, size: int) -> Piece | None:
        """Return as many of the next points as have one load, up to `size`; None after the end."""
        parts: list[Piece] = []
        while size > 0 and (part := next(self.pieces(first, size, size), None)):
            if parts and part.load != parts[0].load:
                break
            parts.append(part)
            first, size = first + len(part.points), size - len(part.points)
        if not parts:
            return None
        return parts[0]._replace(
            points=np.vstack([part.points for part in parts]),
            last=parts[-1].last,
            switches=[switch for part in parts for switch in part.switches],
            waits=[wait for part in parts for wait in part.waits],
        )
