"""The reference: the joints against the motion's own time, as a curve over evenly spaced points.

The curve is the uniform cubic B-spline with the points as its control points. Its position, speed,
acceleration and jerk are weighted means of the points' finite differences, so whatever limit the
points keep, the curve keeps too. It cuts a bend by acceleration x spacing^2 / 6.

The points come in pieces, shortly before the clock needs them, and are dropped behind it. So a
motion of any length takes little memory, and what lies ahead can still be replaced. Point n belongs
to the time n x spacing, and the motion starts at point 0.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakMethod

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import Load
from scarakit._geometry import Array
from scarakit._limits.limits import Limits, limits_of
from scarakit._motion.cues import Switch
from scarakit._sources.lookout import Lookout

# s of the reference that the pace and the feedback take into account. More sees a fast part sooner,
# but makes them cautious for longer.
LOOK_AHEAD = 1.0
# m between the start of a reference and the arm: a gap that noise or sag may leave, and that the
# feedback closes gently
START_TOLERANCE = 0.002
_ON_A_POINT = 1e-6  # of the spacing; rounding must not fetch the point after it
_LOOKED_AT = 100  # points at once, which takes about as long as the rest of a cycle
_KEPT = 600  # points that may pile up behind the clock, as dropping them one by one is slow


def point_at(time: float, spacing: float) -> int:
    """The number of the first point that is not before this time."""
    return math.ceil(time / spacing - _ON_A_POINT)


class Piece(NamedTuple):
    """The next points of a reference, and what happens while it passes them."""

    first: int  # the number of its first point; the motion starts at point 0
    points: Array  # (n, joints)
    last: bool = False  # whether the motion ends with it
    switches: Sequence[Switch] = ()
    waits: Sequence[tuple[float, float]] = ()  # from when to when a program waits
    load: Load | None = None  # what the arm carries in it; None for no change


class _Stretch:
    """A piece's extremes, which are worked out only when asked for."""

    def __init__(self, arm: Arm, points: Array, spacing: float, end: float):
        self._arm, self._points, self._spacing, self.end = arm, points, spacing, end

    @cached_property
    def peaks(self) -> Array:
        """(3, joints): the largest speed, acceleration and jerk, by finite differences."""
        differences, peaks = self._points, []
        for _ in range(3):
            differences = (differences[1:] - differences[:-1]) / self._spacing
            peaks.append(np.abs(differences).max(axis=0))
        return np.array(peaks)

    @cached_property
    def extent(self) -> Array:
        """(2, 3): the tool's lowest and highest x, y and z, in m."""
        tool = self._arm.forward_many(self._points)[:, :3]
        return np.array([tool.min(axis=0), tool.max(axis=0)])


class Reference:
    """The curve of one motion, of which it holds the points around the clock.

    More come from `supply` when needed, or by `add`. Times are in s, and positions in rad or m.
    """

    def __init__(self, arm: Arm, start: Sequence[float], spacing: float):
        self._arm, self.start, self.spacing = arm, list(start), spacing
        self.supply: Callable[[], None] | None = None  # adds at least one point
        self._coming: Iterator[Piece] | None = None
        self.count = 1  # of the points so far
        self.begins = 0.0  # s: when the clock starts
        self.end = math.inf  # s: when the curve comes to rest; known with the last point
        self.switches: deque[Switch] = deque()
        self.waits: deque[tuple[float, float]] = deque()
        self._loads = deque([(-math.inf, arm._setup.load, limits_of(arm))])  # each from its time on
        self.changes_load = False
        # The arm stands before its start. Tuples of floats cost the garbage collector nothing.
        self._points = [tuple(start)] * 3
        self._first = -2  # the number of `_points[0]`
        self._stretches = deque([_Stretch(arm, np.array([start] * 4), spacing, 0.0)])
        self.lookout = Lookout()
        self._count_before = 1  # as `move_to` last left it
        self._peaks: Array | None = None
        self._extent: list[list[float]] | None = None

    @property
    def available(self) -> float:
        """The time up to which the curve is known."""
        return self.end if self.end < math.inf else (self.count - 3) * self.spacing

    def load_at(self, time: float) -> tuple[Load, Limits]:
        """Return what the arm carries at this time, and its limits with that."""
        for since, load, limits in reversed(self._loads):
            if since <= time:
                return load, limits
        return self._loads[0][1:]

    def starves(self, time: float) -> bool:
        """Whether the curve is not known up to `time`, and there is no supply to ask."""
        return not self.supply and self.end == math.inf and self.available < time

    def looks_ahead(self, time: float) -> bool:
        """Whether the pieces at hand cover the whole look-ahead from `time`."""
        return (self.count - 3) * self.spacing >= time + LOOK_AHEAD or self.end < math.inf

    def add(self, piece: Piece) -> None:
        """Append the piece that starts at point `count`."""
        if piece.load and piece.load != self._loads[-1][1]:
            self._arm, self.changes_load = self._arm._carrying(piece.load), True
            since = (piece.first - 1) * self.spacing if piece.first > 1 else -math.inf
            self._loads.append((since, piece.load, limits_of(self._arm)))
        self.switches += piece.switches
        self.waits += piece.waits
        points = np.vstack([self._points[-3:], piece.points])
        self._points += zip(*piece.points.T.tolist(), strict=True)
        self.count += len(piece.points)
        self._stretches.append(_Stretch(self._arm, points, self.spacing, self.count * self.spacing))
        self._peaks = self._extent = None
        if piece.last:
            self.finish()

    def lead_in(self, points: Array) -> None:
        """Put these points before the start. The clock then begins at a negative time."""
        points = np.vstack([points[[0, 0, 0]], points])
        self._points[:0] = zip(*points.T.tolist(), strict=True)
        self._first -= len(points)
        self.begins = (self._first + 2) * self.spacing
        self._stretches.appendleft(_Stretch(self._arm, points, self.spacing, 0.0))

    def add_point(self, point: list[float]) -> None:
        """Append one point, of a source that watches its own extremes."""
        self._points.append(tuple(point))
        self.count += 1

    def drop_points(self, count: int) -> None:
        """Take back the last points that `add_point` gave."""
        del self._points[len(self._points) - count :]
        self.count -= count

    def finish(self) -> None:
        """End the curve. Its last point is repeated, so that the spline comes to rest on it."""
        self.end, self.supply, self._coming = self.count * self.spacing, None, None
        self._points += [self._points[-1]] * 3

    def supply_from(self, pieces: Iterator[Piece]) -> None:
        """Take these pieces when they are needed."""
        self._coming = pieces
        self.supply_by(self._add_next)

    def supply_by(self, method: Callable[[], None]) -> None:
        """Call this method when a point is needed. Its object must be kept by someone else.

        That object holds the reference, so the reference holds it only weakly. Otherwise a motion
        that is over would wait for the garbage collector, which stalls some later control cycle.
        """
        weak: Callable[[], Any] = WeakMethod(method)
        self.supply = lambda: weak()()

    def _add_next(self) -> None:
        assert self._coming
        self.add(next(self._coming))

    def splice(self, last: int, pieces: Iterator[Piece]) -> None:
        """After the point of this number, go on with other pieces."""
        if self._coming and self.count <= last:
            self.supply_from(itertools.chain(_up_to(self._coming, last), pieces))
            return
        self.cut(last)
        self.supply_from(pieces)

    def cut(self, last: int) -> None:
        """Forget all that comes after the point of this number; after point 0, every switch."""
        kept, self.lookout.checked = last or -1, min(self.lookout.checked, last)
        while self.switches and point_at(self.switches[-1].time, self.spacing) > kept:
            self.switches.pop()
        while self.waits and point_at(self.waits[-1][0], self.spacing) > kept:
            self.waits.pop()
        while len(self._loads) > 1 and self._loads[-1][0] > (last - 0.5) * self.spacing:
            self._loads.pop()
        self._arm, self.supply, self._coming = self._arm._carrying(self._loads[-1][1]), None, None
        self._points += [self._points[-1]] * (last + 1 - self._first - len(self._points))
        del self._points[last + 1 - self._first :]
        self.count, self.end = last + 1, math.inf
        for stretch in self._stretches:
            stretch.end = min(stretch.end, self.count * self.spacing)

    def points_up_to(self, last: int) -> Array:
        """Return (2, joints): the point before the one of this number, and that one."""
        return np.array(self._points[last - 1 - self._first : last + 1 - self._first])

    def points_from(self, first: int) -> tuple[Array, Load]:
        """The point of this number and some after it, for the lookout; and the load in them."""
        if self.count <= first + 1 and self.supply:
            self.supply()
        last, time = min(first + _LOOKED_AT, self.count - 1), (first + 0.5) * self.spacing
        last = min(
            [last, *(round(since / self.spacing) for since, _, _ in self._loads if since > time)]
        )
        rows = np.array(self._points[first - self._first : last + 1 - self._first])
        return rows, self.load_at(time)[0]

    def at(self, time: float) -> list[float]:
        """Return the joints' positions at this time.

        With P0 to P3 the four points around it, f the share of the way from P1 to P2, and g = 1 -
        f, the uniform cubic B-spline is

            q = (g^3 P0 + (4 - 3 f^2 (1 + g)) P1 + (4 - 3 g^2 (1 + f)) P2 + f^3 P3) / 6
        """
        (before, a, b, after), f = self._around(time)
        g = 1 - f
        w0, w2, w3 = g * g * g / 6, (4 - 3 * g * g * (1 + f)) / 6, f * f * f / 6
        # As offsets from one point, so that a joint that stands is exactly where it stands.
        return [
            q + w0 * (p - q) + w2 * (r - q) + w3 * (s - q)
            for p, q, r, s in zip(before, a, b, after, strict=False)
        ]

    def slope(self, time: float) -> list[float]:
        """Return the joints' velocities (rad/s or m/s), where the clock runs at its full rate.

        It is the derivative of `at`, in the same symbols:

            q' = (g^2 / 2 (P1 - P0) + (1/2 + f g) (P2 - P1) + f^2 / 2 (P3 - P2)) / spacing
        """
        (before, a, b, after), f = self._around(time)
        w0, w2 = (1 - f) * (1 - f) / (2 * self.spacing), f * f / (2 * self.spacing)
        w1 = 1 / self.spacing - w0 - w2
        return [
            w0 * (q - p) + w1 * (r - q) + w2 * (s - r)
            for p, q, r, s in zip(before, a, b, after, strict=False)
        ]

    def move_to(self, time: float) -> None:
        """Drop what is behind the clock, which has reached `time`, and fetch a piece ahead."""
        behind = int(time / self.spacing) - 2 - self._first
        if behind > _KEPT:
            del self._points[:behind]
            self._first += behind
        while self.waits and self.waits[0][1] < time:
            self.waits.popleft()
        while len(self._loads) > 1 and self._loads[1][0] <= time:
            self._loads.popleft()
        stretches = self._stretches
        if stretches[0].end <= time and len(stretches) > 1:
            while stretches[0].end <= time and len(stretches) > 1:
                stretches.popleft()
            self._peaks = self._extent = None
        elif time == self.end and stretches[0].end < math.inf:  # only its last point is left
            stretches[0] = _Stretch(self._arm, np.array(self._points[-4:]), self.spacing, math.inf)
            self._peaks = self._extent = None
        elif self._coming and self.count == self._count_before and not self.looks_ahead(time):
            self._add_next()  # at most one piece in a cycle
        self._count_before = self.count

    def peaks(self) -> Array:
        """Return the largest speed, acceleration and jerk in the pieces at hand, as (3, joints)."""
        if self._peaks is None:
            self._peaks = np.max([stretch.peaks for stretch in self._stretches], axis=0)
        return self._peaks

    def extent(self) -> list[list[float]]:
        """The tool's lowest and highest x, y and z in the pieces at hand."""
        if self._extent is None:
            extents = np.array([stretch.extent for stretch in self._stretches])
            self._extent = [extents[:, 0].min(axis=0).tolist(), extents[:, 1].max(axis=0).tolist()]
        return self._extent

    def _around(self, time: float) -> tuple[list[tuple[float, ...]], float]:
        """The four points that shape the curve here, and the share of the way between them."""
        place = (time if time < self.end else self.end) / self.spacing
        number = math.floor(place - _ON_A_POINT)
        while number + 2 >= self.count and self.supply:
            self.supply()
        index = number - self._first
        points = self._points[index - 1 : index + 3]
        if len(points) < 4:  # beyond what has come, the curve stands
            points += [self._points[-1]] * (4 - len(points))
        return points, place - number


def _up_to(pieces: Iterator[Piece], last: int) -> Iterator[Piece]:
    """The pieces, cut off or standing until the point of this number."""
    for piece in pieces:
        wanted = last + 1 - piece.first
        if wanted <= len(piece.points) or piece.last:
            rows = np.minimum(np.arange(wanted), len(piece.points) - 1)
            yield Piece(piece.first, piece.points[rows])
            return
        yield piece
