"""Joins strokes that meet, and puts strokes in an order with little travel between them.

Stroke i has the ends 2i and 2i + 1, so `end ^ 1` is its other end. A route lists all the ends as
the pen visits them: each stroke lies between an even place and the next, and travel between an odd
place and the next. An end's mate is the end at the other side of its travel.

The order is a travelling salesman's problem, and is found by the usual heuristics:

1. Nearest neighbour: from each stroke, go to the nearest end of one that is not yet drawn.
2. 2-opt (Croes, 1958): reverse a part of the route, where that shortens the travel at its ends.
3. Or-opt (Or, 1976): move a few strokes in a row to another place, either way round.

The last two are only tried where they link an end to a nearer one than its mate, which a k-d tree
finds. The result is short, but need not be the shortest.
"""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from scarakit._drawings.flat.strokes import Points, Stroke
from scarakit._errors import require
from scarakit._geometry import Indices

_NEIGHBOURS = 10  # of each end, among which a better partner is sought
_MOST_NEIGHBOURS = 200  # where its present partner is further than all of those
_LONGEST_REVERSAL = 10_000  # ends; a bound keeps the whole search linear
_LONGEST_SHIFT = 3  # strokes that are moved elsewhere as one
_SWEEPS = 3  # more gain under a hundredth
_LEAST_GAIN = 1e-9  # m; less may be rounding, on which the search could go round for ever
# The nearest points that are fetched in a search for a free end, and the factor on that number
# while all are taken. More would mean fewer queries, but slower ones.
_FIRST_QUERY, _QUERY_GROWTH = 8, 4


def ends_of(strokes: list[Stroke]) -> Points:
    """Each stroke's start, then its end."""
    return np.array([(stroke[0].start, stroke[-1].end) for stroke in strokes], complex).ravel()


def travel(route: Points) -> float:
    """The length of the ways between the strokes."""
    return float(np.abs(route[2::2] - route[1:-1:2]).sum())


def chains(ends: Points, gap: float) -> list[list[int]]:
    """Routes whose strokes meet to within `gap`, in the order of their first strokes."""
    free, points = _FreeEnds(ends), ends.tolist()

    def grow(end: int) -> list[int]:
        """Take the strokes that continue from this end, for as long as one is within the gap."""
        route: list[int] = []
        while (near := free.nearest(points[end], gap)) is not None:
            free.take(near)
            route += near, (end := near ^ 1)
        return route

    found = []
    for start in range(0, len(ends), 2):
        if not free.taken[start]:
            free.take(start)
            closed = abs(points[start] - points[start + 1]) <= gap
            after = [] if closed else grow(start + 1)
            found.append([*([] if closed else grow(start))[::-1], start, start + 1, *after])
    return found


def short_route(ends: Points) -> list[int]:
    """A route with little travel: by nearest neighbours, and then 2-opt and Or-opt moves.

    The moves start from the file's order instead, if that is no longer.
    """
    free, points, route = _FreeEnds(ends), ends.tolist(), [0, 1]
    free.take(0)
    while (near := free.nearest(points[route[-1]])) is not None:
        free.take(near)
        route += near, near ^ 1
    if travel(ends) <= travel(ends[route]):
        route = list(range(len(ends)))
    return _Tour(ends, route).improved()


def _tree(points: Points) -> Any:
    spatial = require("scipy.spatial", "joining or reordering strokes", "drawings")
    return spatial.cKDTree(np.column_stack([points.real, points.imag]))


class _FreeEnds:
    """The ends of the strokes that are not yet taken.

    Ends at one place share an entry of the tree, which is built again as it empties.
    """

    def __init__(self, ends: Points):
        self.taken = [False] * len(ends)
        self._ends, self._left, self._wasted = ends, len(ends), 0
        self._build()

    def take(self, end: int) -> None:
        """Mark both ends of this end's stroke as taken."""
        self.taken[end] = self.taken[end ^ 1] = True
        self._left -= 2

    def nearest(self, point: complex, within: float = np.inf) -> int | None:
        """The free end nearest to a point, or None if none is `within` that distance."""
        if not self._left:
            return None
        if self._wasted > self._left:
            self._build()
        count = _FIRST_QUERY
        while True:
            bound = np.nextafter(within, np.inf)
            _, found = self._tree.query((point.real, point.imag), count, distance_upper_bound=bound)
            for place in found.tolist():
                if place == len(self._at):
                    return None
                here = self._at[int(place)]
                while here and self.taken[here[-1]]:
                    here.pop()
                if here:
                    return here[-1]
            self._wasted += count
            count *= _QUERY_GROWTH

    def _build(self) -> None:
        free = np.flatnonzero(np.logical_not(self.taken))[::-1]
        places, index = np.unique(self._ends[free], return_inverse=True)
        self._at: list[list[int]] = [[] for _ in places]
        for end, place in zip(free.tolist(), index.tolist(), strict=True):
            self._at[place].append(end)
        self._tree, self._wasted = _tree(places), 0


class _Tour:
    """A route under local search. Beyond its two ends lies None, which costs nothing to reach."""

    def __init__(self, ends: Points, route: list[int]):
        self._ends = ends
        self._points: list[complex] = ends.tolist()
        self._route: Indices = np.array(route)
        self._place: Indices = np.argsort(self._route)
        places, first, index = np.unique(ends, return_index=True, return_inverse=True)
        # A tree is slow where very many points coincide, so one end then stands for them all.
        crowded = np.bincount(index).max() > _NEIGHBOURS**2
        self._listed = first if crowded else np.arange(len(ends))
        self._tree = _tree(places if crowded else ends)
        self._near = self._nearest(np.column_stack([ends.real, ends.imag]), _NEIGHBOURS)

    def _nearest(self, points: Any, count: int) -> Indices:
        found = self._tree.query(points, min(count, len(self._listed) + 1))[1]
        ends: Indices = self._listed[found.clip(max=len(self._listed) - 1)]
        return ends

    def improved(self) -> list[int]:
        """Make every move that shortens the route, for a few sweeps, and return the route.

        A reversal opens moves far from it, so each sweep looks at every end again.
        """
        for _ in range(_SWEEPS):
            pending, waiting = deque(self._route.tolist()), [True] * len(self._route)
            while pending:
                waiting[end := pending.popleft()] = False
                for touched in self._improve(end):
                    if touched is not None and not waiting[touched]:
                        waiting[touched] = True
                        pending.append(touched)
        route: list[int] = self._route.tolist()
        return route

    def _end(self, place: int) -> int | None:
        return self._route.item(place) if 0 <= place < len(self._route) else None

    def _way(self, a: int | None, b: int | None) -> float:
        """The travel between two ends."""
        return 0.0 if a is None or b is None else abs(self._points[a] - self._points[b])

    def _improve(self, end: int) -> tuple[int | None, ...]:
        """Link this end to a nearer one, if that shortens the whole. Returns the ends concerned."""
        here = self._place.item(end)
        side = 1 if here % 2 else -1  # on which its travel lies
        mate = self._end(here + side)
        now = self._way(end, mate)
        near, point = self._near[end], self._points[end]
        if self._way(end, near.item(-1)) < now:
            near = self._nearest((point.real, point.imag), _MOST_NEIGHBOURS)
            near = near[np.abs(self._ends[near] - point) < now]
        for there in [*self._place[near].tolist(), -1, len(self._route)]:
            other = self._end(there)
            gain = now - self._way(end, other)
            if gain <= _LEAST_GAIN or abs(there - here) > _LONGEST_REVERSAL or there == here:
                continue
            their_mate = self._end(there + (1 if there % 2 else -1))
            gain += self._way(other, their_mate)
            # 2-opt: the two ends are linked, and so are their mates.
            if (there - here) % 2 == 0 and gain - self._way(mate, their_mate) > _LEAST_GAIN:
                self._reverse(*sorted((here + (side > 0), there + (side > 0))))
                return end, mate, other, their_mate
            # Or-opt: the strokes from `end` to `far` go between `other` and its mate.
            for length in range(2, 2 * _LONGEST_SHIFT + 1, 2):
                low = here - length + 1 if side > 0 else here
                if low < 0 or low + length > len(self._route) or low - 1 <= there <= low + length:
                    break
                far, beyond = self._end(here - side * (length - 1)), self._end(here - side * length)
                saved = self._way(far, beyond) - self._way(mate, beyond)
                if gain + saved - self._way(far, their_mate) > _LEAST_GAIN:
                    self._shift(low, low + length, there + there % 2, (there - here) % 2 == 0)
                    return end, mate, other, their_mate, far, beyond
        return ()

    def _reverse(self, low: int, high: int) -> None:
        self._put(low, self._route[low:high][::-1].copy())

    def _shift(self, low: int, high: int, to: int, flipped: bool) -> None:
        """Move route[low:high] to before the place `to`, backwards if it is `flipped`."""
        route, moved = self._route, self._route[low:high][:: -1 if flipped else 1]
        if to < low:
            self._put(to, np.concatenate([moved, route[to:low]]))
        else:
            self._put(low, np.concatenate([route[high:to], moved]))

    def _put(self, low: int, ends: Indices) -> None:
        self._route[low : low + len(ends)] = ends
        self._place[ends] = np.arange(low, low + len(ends))
