"""A drawing in its file's own frame: what the readers produce, before it is placed."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scarakit._drawings.placement import UNITS, Placement
from scarakit._errors import InputError
from scarakit._geometry import Array, Indices, Mask, norms
from scarakit._motion.moves import MAX_MOVES

# The kinds of step. A RAPID is a line that only gets somewhere. A RAISED line ends above its point,
# by a lift that does not grow with the drawing. A CIRCLE is level, and an ARC is not.
LINE, RAPID, RAISED, CIRCLE, BEZIER, WAIT, ARC = range(7)

MAX_NUMBER = 1e9  # the largest that a file may hold, in its units; a larger one is surely a fault
MAX_LINE = 10_000  # characters; it bounds the work on a file that is no drawing
SAME_POINT = 1e-9  # m; points that are closer differ only by rounding

_SAMPLES_ACROSS = 200  # the drawing's size; more would follow it more closely, but slow each check
# rad between a circle's samples, whose chords then stray by 0.03% of its radius
_SAMPLE_ANGLE = 0.05
_MOST_SAMPLES = 200_000  # besides one for each step; it bounds the time and memory of a check
NO_SHAPE = (0.0,) * 6
_TINY = 1e-300  # m; keeps a drawing of one point from dividing by zero
_ROW = 14  # numbers in a row: kind, to (3), yaw, shape (6), speed, tolerance, tool


class Step(NamedTuple):
    """The geometry of one row of a sketch."""

    kind: int
    to: Sequence[float]
    shape: Sequence[float] = NO_SHAPE


@dataclass(eq=False)
class Sketch:
    """A drawing as a table with a row for each step; the first is the start. Units are SI.

    One that is not `sized` has no known unit, and is read as if it were in millimetres.
    `shape` holds a circle's centre (x, y) and its angle, anticlockwise from above; a Bezier curve's
    two control points; an arc's middle point and centre; or a wait's seconds. A yaw or a speed
    that is left out is NaN.
    """

    kind: Array
    to: Array  # (n, 3)
    yaw: Array
    shape: Array  # (n, 6)
    speed: Array
    tolerance: Array
    tool: Mask  # whether the tool is on during the step
    places: list[str]
    notes: list[str] = field(default_factory=list)
    sized: bool = True
    has_heights: bool = True

    def sideways(self) -> Mask:
        """Whether each step moves in x or y."""
        moves: Mask = (norms(self.steps()[:, :2]) >= SAME_POINT) | (self.kind == CIRCLE)
        return moves

    def level(self) -> Mask:
        """Whether each step stays at one height."""
        curved = np.isin(self.kind, (ARC, BEZIER)) & (self.shape[:, 2] != self.to[:, 2])
        level: Mask = (np.abs(self.steps()[:, 2]) < SAME_POINT) & ~curved
        return level

    def steps(self) -> Array:
        """The way from each step's start to its end."""
        return np.diff(self.to, axis=0, prepend=self.to[:1])

    def samples(self) -> tuple[Array, Indices]:
        """Close points along all of it as (x, y, z, share of the lift, yaw), and their rows.

        In each step, t runs up to 1. A line is (1 - t) P0 + t P1. A circle is its start, turned
        about its centre by t times its angle. A Bezier curve with the control points C1 and C2 is

            (1 - t)^3 P0 + 3 (1 - t)^2 t C1 + 3 (1 - t) t^2 C2 + t^3 P1

        and an arc is its chord, moved out from the centre to the radius.
        """
        counts = self._sample_counts()
        row = np.repeat(np.arange(len(counts)), counts)
        before = np.maximum(row - 1, 0)
        t = ((np.arange(len(row)) + 1 - (np.cumsum(counts) - counts)[row]) / counts[row])[:, None]
        ends = np.column_stack([self.to, self.kind == RAISED, self.yaw])
        points = ends[before] * (1 - t) + ends[row] * t

        on = self.kind[row] == CIRCLE
        shape = self.shape[row[on]]
        (x, y), angle = (self.to[before[on], :2] - shape[:, :2]).T, shape[:, 2] * t[on, 0]
        points[on, 0] = shape[:, 0] + x * np.cos(angle) - y * np.sin(angle)
        points[on, 1] = shape[:, 1] + x * np.sin(angle) + y * np.cos(angle)

        on = self.kind[row] == BEZIER
        shape, u, v = self.shape[row[on]], t[on], 1 - t[on]
        points[on, :3] = v**3 * self.to[before[on]] + u**3 * self.to[row[on]]
        points[on, :3] += 3 * u * v * (v * shape[:, :3] + u * shape[:, 3:])

        on = self.kind[row] == ARC
        center = self.shape[row[on], 3:]
        radius, outward = norms(self.to[row[on]] - center), points[on, :3] - center
        points[on, :3] = center + outward * (radius / norms(outward))[:, None]
        return points, row

    def _sample_counts(self) -> Indices:
        """How many samples each step gets, by its rough length and the angle of a circle."""
        start = self.to - self.steps()
        circle, curve = self.kind == CIRCLE, np.isin(self.kind, (BEZIER, ARC))
        radius = circle * norms(start[:, :2] - self.shape[:, :2])
        angle = circle * np.abs(self.shape[:, 2])
        handles = norms(self.shape[:, :3] - start) + norms(self.shape[:, 3:] - self.to)
        length = norms(self.steps()) + radius * angle + curve * 2 * handles
        bulge = radius * np.minimum(angle, 2.0) + curve * handles
        size = max(np.ptp(self.to, axis=0).max(), bulge.max(), _TINY)
        wanted = np.maximum(length / size * _SAMPLES_ACROSS, angle / _SAMPLE_ANGLE)
        wanted *= _MOST_SAMPLES / max(wanted.sum(), _MOST_SAMPLES)
        counts: Indices = wanted.astype(np.intp) + 1
        return counts


class Steps:
    """Collects a sketch's rows, at about 120 bytes each."""

    def __init__(self, source: str):
        self._source = source
        self._numbers = array("d")
        self._places: list[str] = []

    def __len__(self) -> int:
        return len(self._places)

    def add(
        self,
        kind: int,
        to: Sequence[float],
        place: str,
        tool: bool = False,
        speed: float = math.nan,
        tolerance: float = 0.0,
        shape: Sequence[float] = NO_SHAPE,
        yaw: float = math.nan,
    ) -> None:
        """Append a row, as `Sketch` describes it. `place` says where in the file it comes from."""
        if len(self._places) >= MAX_MOVES:
            raise too_many(self._source, "moves")
        self._numbers.extend((kind, *to, yaw, *shape, speed, tolerance, tool))
        self._places.append(place)

    def replace_height(self, old: float, new: float) -> None:
        """Move every step that ends at the height `old` to `new`."""
        heights = np.frombuffer(self._numbers)[3::_ROW]
        heights[heights == old] = new

    def clear(self) -> None:
        """Forget all rows."""
        del self._numbers[:], self._places[:]

    def sketch(self) -> Sketch:
        """The rows as a sketch. It shares their memory, so no more can be added while it lives."""
        rows = np.frombuffer(self._numbers).reshape(-1, _ROW)
        return Sketch(
            kind=rows[:, 0],
            to=rows[:, 1:4],
            yaw=rows[:, 4],
            shape=rows[:, 5:11],
            speed=rows[:, 11],
            tolerance=rows[:, 12],
            tool=rows[:, 13] != 0,
            places=self._places,
        )


def lines_of(text: str) -> Iterator[str]:
    """Yield a text's lines, without holding them all at once."""
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def too_many(source: str, what: str, limit: int = MAX_MOVES) -> InputError:
    """The error for a file that has more moves, lines or the like than the limit."""
    return InputError(f"{source} has more than the limit of {limit:,} {what}")


def given_unit(placement: Placement, source: str, lacks: str) -> float | None:
    """Metres in a unit of a file that states none, or None where --fit makes that needless."""
    if placement.units is not None:
        return UNITS[placement.units]
    if placement.fit:
        return None
    raise InputError(
        f"{source} does not say its units ({lacks}); give --units ({', '.join(UNITS)}) or --fit"
    )


def unused_units(placement: Placement, stated: set[float]) -> list[str]:
    """The note for a --units that the file contradicts."""
    if placement.units is None or stated == {UNITS[placement.units]}:
        return []
    return [
        f"--units {placement.units} is not used, as the file states its own; --scale resizes it"
    ]


def listed(names: Sequence[str], most: int = 20) -> str:
    """Join names for a message, and only count those after the first `most`."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
