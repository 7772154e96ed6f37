"""Finds a drawing's size and place within an arm's reach.

1. The map is a grid of cells, each marked by whether the tool can be there. Laying the drawing's
   outline on it suggests places for its middle, and a bisection finds the largest scale that leaves
   any.
2. A pattern search improves each place. It tries a slightly larger drawing there, and one step away
   in each direction. It moves to the first that fits, or else halves the step.
3. So far only a thinned trace, of few points, was checked. The scale is then lowered until the
   whole trace fits.

An arm without inverse kinematics in batches (`Reach.has_batches`) is slow to check. It gets no map,
and a coarser search that starts from its home.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from scarakit._drawings.reach import Reach, Spot, Trace
from scarakit._geometry import TURN, Array, norms

_SPARE = 0.998  # a factor on the scale that is found, for what lies between the samples
_SCAN = 0.96  # the factor from one trial scale to the next; about a fixed zero, few scales may fit
_SMALLEST = 1e-3  # the smallest drawing that is tried, as a share of the arm's reach
_LARGEST = 3.0  # the largest, likewise; more than the workspace, which is two reaches across
_WORTH_MOVING = 1.01  # the gain in size for which a place far from home, or the other elbow, wins
_MAP_CELLS = 40  # across the arm's reach; more would suggest better places, but take longer
_MAP_ERROR = 1.1  # the most by which a drawing is taken to outgrow what the map shows
_DIRECTIONS = np.array([[math.cos(TURN * k / 16), math.sin(TURN * k / 16)] for k in range(16)])
_SCALE_RATIO = 1.0005  # of a bisection's two ends, at which it stops: well within _SPARE
# Cells across a thinned trace. Here and below, FINE is for an arm with batches, and COARSE trades
# accuracy for time on one without.
_FINE_CELLS, _COARSE_CELLS = 60, 12
# The pattern search's first and last step, in cells of the map.
_FINE_STEPS, _COARSE_STEPS = (2.0, 1 / 16), (4.0, 1.0)
# The least growth of the drawing that is worth a step, as a share of that step's length.
_FINE_GAIN, _COARSE_GAIN = 0.07, 0.3
_MAP_BISECTIONS = 9  # to 1/512 of the range of scales, which is finer than the map's cells
_NEARLY_BEST = 0.94  # the share of the map's best scale at which a place nearer home is tried
_ROOM = 1.05  # a factor on a given scale, so that the map suggests places with room to spare
_MOST_PLACES = 20  # of the map's suggestions that are tried, as each takes a full check


def fit_about(reach: Reach, trace: Trace, zero: Array) -> Spot | None:
    """The spot of the largest scale with the file's zero at `zero`; None if none fits."""
    thin, best = trace.thinned(_FINE_CELLS if reach.has_batches else _COARSE_CELLS), None
    most = _LARGEST * reach.arm.reach / trace.size.max()
    for elbow in reach.elbows:
        found = _settled(reach, [thin, trace], partial(Spot, zero, elbow=elbow), most)
        if found and (best is None or found.scale > best.scale * _WORTH_MOVING):
            best = found
    return best


def fit_anywhere(reach: Reach, trace: Trace) -> Spot | None:
    """The spot of the largest scale at any place, or None. A tie goes to the nearest to home."""
    best = None
    for elbow in reach.elbows:
        search = _Search(reach, trace, elbow)
        for start, guess in search.roomiest():
            if best and guess * _MAP_ERROR < best.scale:
                continue
            found = search.climb(start, guess * _MAP_ERROR)
            if found and (best is None or found.scale > best.scale * _WORTH_MOVING):
                best = found
    return best


def place_near_home(reach: Reach, trace: Trace, scale: float) -> Spot | None:
    """A place for the drawing at this scale: about the tool's home, or as near to it as fits."""
    for elbow in reach.elbows:
        search = _Search(reach, trace, elbow)
        for middle in search.nearest(scale):
            spot = search.spot(middle, scale)
            if reach.fault(trace, spot, margins=True) is None:
                return spot
    return None


def _settled(
    reach: Reach, traces: list[Trace], spot: Callable[[float], Spot], most: float
) -> Spot | None:
    """The largest scale up to `most` that suits each trace, of which the last is the whole."""

    def fits(points: Trace, scale: float) -> bool:
        """Whether the arm can follow these points at this scale, with the margins."""
        return reach.fault(points, spot(scale), margins=True) is None

    trace, scale = traces[-1], most
    least = _SMALLEST * reach.arm.reach / trace.size.max()
    for each in traces:
        scale = _largest(partial(fits, each), scale, least)
    if not scale:
        return None
    return spot(scale * _SPARE if fits(trace, scale * _SPARE) else scale)


def _largest(fits: Callable[[float], bool], most: float, least: float) -> float:
    """The largest value in this range that fits, to 0.05%; 0 if none does.

    It scans down from `most` to the first value that fits, and then bisects the last step.
    """
    low = high = most
    while low >= least and not fits(low):
        low, high = low * _SCAN, low
    if low < least:
        return 0.0
    while high > low * _SCALE_RATIO:
        middle = (low + high) / 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


class _Search:
    """Places for a drawing's middle, for one elbow side."""

    def __init__(self, reach: Reach, trace: Trace, elbow: str | None):
        self._reach, self._trace, self._elbow = reach, trace, elbow
        self._thin = trace.thinned(_FINE_CELLS if reach.has_batches else _COARSE_CELLS)
        self._middle, self._size, self._lift = trace.middle, trace.size, trace.lift.max()
        self._heights = reach.heights()
        self._cell = reach.arm.reach / _MAP_CELLS
        self._home = reach.home[:2]
        if (box := reach.arm.box) is not None:
            corners = np.sort(box @ reach.arm.plane[:, :2], axis=0)
            if not ((corners[0] < self._home) & (self._home < corners[1])).all():
                self._home = np.clip(self._home, *corners) * 0.5 + corners.mean(axis=0) * 0.5

    def spot(self, middle: Array, scale: float) -> Spot:
        """The spot that puts the drawing's middle at this (x, y).

        The file's zero is at the home height, or as near as leaves room for its own heights.
        """
        (low, high), half = self._heights, scale * self._size[2] / 2
        wanted = self._reach.home[2] + np.clip(scale * self._middle[2], -half, half)
        height = max(min(wanted, high - half - self._lift), low + half)
        return Spot(np.append(middle, height) - scale * self._middle, scale, self._elbow)

    def nearest(self, scale: float) -> Iterator[Array]:
        """Yield places for the drawing's middle at this scale, the nearest to home first."""
        yield self._home
        if self._reach.has_batches:
            yield from self._map()(scale * _ROOM)[:_MOST_PLACES]

    def roomiest(self) -> list[tuple[Array, float]]:
        """The place nearest home that is nearly the best on the map, and the best, with scales."""
        high = _LARGEST * self._reach.arm.reach / self._size.max()
        if not self._reach.has_batches:
            return [(self._home, high)]
        places, low = self._map(), 0.0
        if self._size[2] > 0:
            high = min(high, (self._heights[1] - self._heights[0]) / self._size[2])
        for _ in range(_MAP_BISECTIONS):
            scale = (low + high) / 2
            low, high = (scale, high) if len(places(scale)) else (low, scale)
        found = [*places(_NEARLY_BEST * low)[:1], *places(low)[:1]] or [self._home]
        distinct = found[:1] if np.array_equal(found[0], found[-1]) else found
        return [(place, high + self._cell / self._size.max()) for place in distinct]

    def climb(self, middle: Array, most: float) -> Spot | None:
        """Improve a place by the pattern search, from a scale of at most `most`."""
        reach, thin = self._reach, self._thin

        def fits(place: Array, scale: float) -> bool:
            """Whether the arm can follow the thinned trace with its middle at this place."""
            return reach.fault(thin, self.spot(place, scale), margins=True) is None

        least = _SMALLEST * reach.arm.reach / self._size.max()
        scale = _largest(partial(fits, middle), most, least)
        step, finest = _FINE_STEPS if reach.has_batches else _COARSE_STEPS
        gain = _FINE_GAIN if reach.has_batches else _COARSE_GAIN
        directions = _DIRECTIONS if reach.has_batches else _DIRECTIONS[::2]
        while scale and step >= finest:
            larger = scale + gain * step * self._cell / self._size.max()
            around = (middle, *(middle + step * self._cell * directions))
            better = next((place for place in around if fits(place, larger)), None)
            if better is None:
                step /= 2
            else:
                middle, scale = better, larger
        return _settled(reach, [thin, self._trace], partial(self.spot, middle), scale / _SCAN)

    def _map(self) -> Callable[[float], Array]:
        """For a scale, the places where the drawing lies on reachable cells, nearest home first."""
        reach, half = self._reach, 2 * _MAP_CELLS
        cells = np.mgrid[-half : half + 1, -half : half + 1].reshape(2, -1).T
        cells = cells[np.argsort(norms(cells), kind="stable")]
        height = np.full(len(cells), sum(self._heights) / 2)
        held = reach.holds(np.column_stack([self._home + cells * self._cell, height]), self._elbow)
        grid = np.zeros((8 * half + 1, 8 * half + 1), dtype=bool)  # negative indices wrap around
        grid[cells[:, 0], cells[:, 1]] = held
        outline = (self._thin.points - self._middle)[:, :2] / self._cell

        def places(scale: float) -> Array:
            """The middles (n, 2) for which each point of the outline is on a reachable cell."""
            if np.abs(outline).max() * scale > half:
                return np.empty((0, 2))
            left = cells
            for offset in np.unique(np.rint(outline * scale).astype(np.intp), axis=0):
                left = left[grid[left[:, 0] + offset[0], left[:, 1] + offset[1]]]
            found: Array = self._home + left * self._cell
            return found

        return places
