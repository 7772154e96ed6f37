"""A trajectory from another planner, made fit to follow: checked, and rounded to keep the limits.

A step in speed or in acceleration is more than any joint can do. Two moving averages round them:
the first bounds the acceleration and the second the jerk. An average stays within the range and
the speed of its input, and makes it late by half its length. Each is as short as it can be.

This takes time, so it is done before the controller is asked to follow.

An average over T turns a step dv in speed into an acceleration of dv / T, and a step da in
acceleration into a jerk of da / T. The lengths in `_LENGTHS` are tried in turn until the limits
hold. What little excess remains is removed by a slower clock: at the rate r, the k-th derivative is
r^k times as large.

The miss is the gap between the arm and the trajectory's first point. An arm at rest goes to that
point first. For a moving one, the miss is added to the trajectory and faded out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import Unreachable
from scarakit._geometry import Array
from scarakit._limits.constraints import check_rates
from scarakit._limits.limits import LIVE_RESERVE, constraints_of
from scarakit._limits.validity import Validity
from scarakit._motion.piecewise import Piecewise
from scarakit._sources.foreign import NOW, Waypoints, interpolate
from scarakit._sources.reference import START_TOLERANCE, Piece
from scarakit._sources.track import PIECE, SPACING

_ALLOWED_EXCESS = 1.01  # of a limit; such a trajectory is played a little more slowly
_MOST_ROUNDED = 1.05  # of the acceleration limit, which rounding may leave to a slower clock
_SLOWEST = 0.9  # the least rate of that clock; a trajectory that needs less is refused
_START_TOLERANCE = 0.01  # rad or m for each joint, as MoveIt allows by default
_PLAYED_SHARE = 0.99  # of a limit, so that a brake has room to work in
_RIPPLE = 2e-5  # m at the tool by which an interpolation may pass a joint's end, and is cut off
_NEARER = 3e-5  # m by which the rounding may bring it nearer to an obstacle
_LATE_START = 0.02  # s by which a replacement's first point may miss the moving arm
_JOINING = 0.1, 0.5  # s, the least and the most time over which such a miss fades
# Points in an average, up to 1.7 s. Each is 1.3 times the last, so that few have to be tried.
_LENGTHS = [1, *(round(4 * 1.3**n) for n in range(24))]
_BLOCK = 20_000  # points that are checked at once, which bounds the memory
_AS_GIVEN = 1.001  # times the given acceleration, which finite differences may slightly exceed
_HAIR = 1e-9  # a relative margin, so that rounding puts no value on the wrong side of a bound
# Samples in each polynomial at least, and in a whole curve of few: enough to come near a quintic's
# extremes.
_LEAST_SAMPLES, _SAMPLES = 7, 2048


class Rounded:
    """The points of a reference that goes on from `before`, its last three points (3, joints).

    It takes over `late` seconds after it was meant to, so a moving arm has gone on from its first
    point. Raises Unreachable where the trajectory passes a limit.
    """

    def __init__(self, arm: Arm, given: Waypoints, before: Array, late: float):
        self._arm, self._given, self._before = arm, given, before
        self._constraints, self._validity = constraints_of(arm), Validity(arm, before[-1])
        self._set_lengths(1, 1)
        if not late and self._miss.any():  # the arm stands, and can first go to the start
            self._check_start()
            self._before = before - self._miss
            self._set_lengths(1, 1)
        self.start: Array = self._before[-1]
        given_share = self._check_as_given(late)
        most = 1 - LIVE_RESERVE
        first = self._shortest(
            lambda length: (length, 1), 2, min(max(most, given_share * _AS_GIVEN), _MOST_ROUNDED)
        )
        if first > 1:  # a step in speed is rounded soonest by two averages of one length
            self._shortest(lambda length: (max(first, length), length), 3, most)
        else:
            self._shortest(lambda length: (1, length), 3, most)
        self.top_rate = self._check_rounded()  # of the clock that plays it

    def pieces(self, first: int) -> Iterator[Piece]:
        """The points after `before`, numbered from `first`."""
        for start in range(1, self._final + 1, PIECE):
            last = min(start + PIECE - 1, self._final)
            yield Piece(first + start - 1, self._points(start, last), last == self._final)

    def points_up_to(self, last: int) -> Array:
        """The three points that end with this one, counted from 0 at the end of `before`."""
        return self._points(last - 2, last)

    def _set_lengths(self, *lengths: int) -> None:
        """Take these lengths (in points) for the averages, and fit their input's start to them.

        The averages start behind their input, which therefore starts that far ahead. An average of
        n points delays by (n - 1) / 2 of them, and has the variance (n^2 - 1) / 12.
        """
        self._lengths, self._span = lengths, sum(lengths) - len(lengths)
        mean, variance = self._span / 2, sum(n * n - 1 for n in lengths) / 12
        older, old, q = self._before
        bend = q - 2 * old + older
        slope = q - old + bend / 2
        # The parabola whose average is the one through `before`, in powers of the point's number.
        start = q + slope * mean + bend * (mean * mean - variance) / 2
        self._past = np.array([start, slope + bend * mean, bend / 2])
        self._curve = interpolate(self._given, start, self._past[1] / SPACING)
        self._miss = start - self._curve.coefficients[0, :, 0]
        self._joining = min(max(self._curve.end, _JOINING[0]), _JOINING[1])
        end = max(self._curve.end, self._joining if self._miss.any() else 0.0)
        self._final = math.ceil(end / SPACING) + self._span

    def _points(self, first: int, last: int) -> Array:
        """The rounded points from `first` to `last`, (n, joints): sampled, joined, and averaged."""
        numbers = np.arange(first - self._span, last + 1, dtype=np.float64)
        points = self._curve(numbers * SPACING)[0].T
        if numbers[0] * SPACING < self._joining:
            share = np.clip(numbers * (SPACING / self._joining), 0, 1)[:, None]
            points = points + self._miss * (1 - share * share * (3 - 2 * share))
            past = numbers[numbers <= 0, None]
            points[: len(past)] = self._past[0] + past * (self._past[1] + past * self._past[2])
        for length in self._lengths:
            if length > 1:
                sums = np.cumsum(points[::-1] - points[-1], axis=0)[::-1]  # exact where it ends
                sums = np.vstack([sums, np.zeros_like(sums[0])])
                points = points[-1] + (sums[:-length] - sums[length:]) / length
        return self._without_ripple(points)

    def _without_ripple(self, points: Array) -> Array:
        """The points, with those that are barely over a joint's end put on it."""
        inside = np.minimum(np.maximum(points, self._validity.lower), self._validity.upper)
        return np.where(np.abs(points - inside) * self._arm._levers < _RIPPLE, inside, points)

    def _blocks(self) -> Iterator[tuple[Array, list[Array]]]:
        """Times, and the points with their three derivatives, a block at a time."""
        final = self._final + 3  # the arm then stands
        for first in range(1, final + 1, _BLOCK):
            last = min(first + _BLOCK - 1, final)
            found = [self._points(first - 3, last)]
            for _ in range(3):
                found.append(np.diff(found[-1], axis=0) / SPACING)
            times = np.arange(first, last + 1, dtype=np.float64) * SPACING
            yield times, [values[-len(times) :] for values in found]

    def _shortest(self, lengths: Callable[[int], tuple[int, int]], order: int, share: float) -> int:
        """Set and return the least length with which this derivative keeps a share of its limit."""
        for length in _LENGTHS:
            self._set_lengths(*lengths(length))
            if all(self._share(order, values) <= share for _, values in self._blocks()):
                break
        return length

    def _share(self, order: int, derivatives: list[Array]) -> float:
        """The most that is used of any limit of this order."""
        of_order = (each for each in self._constraints if each.order == order)
        return max(float(each.shares(derivatives).max()) for each in of_order)

    def _check_as_given(self, late: float) -> float:
        """Check the trajectory before rounding, which is for corners and not for excess.

        Returns the share of the acceleration limit that it uses.
        """
        arm, curve = self._arm, self._curve
        if self._given.times[0] < NOW:
            speed = np.abs(self._past[1]) @ arm._levers / SPACING
            gap = np.abs(self._miss) @ arm._levers
            if gap > START_TOLERANCE + (_LATE_START + late) * speed:
                raise Unreachable(
                    f"the trajectory starts up to {gap * 1e3:.1f} mm from where the arm is"
                )
        times = _sample_times(curve)
        positions, *rates = (values.T for values in curve(times, 3))
        self._check_valid(Validity(arm, positions[0]), times, self._without_ripple(positions))
        per_joint, shared = self._constraints[:3], self._constraints[3:]
        check_rates(per_joint, curve.breaks[:-1], self._least_rates(), _ALLOWED_EXCESS)
        check_rates(shared, curve.breaks[:-1], self._mean_rates(), _ALLOWED_EXCESS)
        return self._share(2, [positions, *rates])

    def _check_start(self) -> None:
        """Raise Unreachable unless an arm at rest may first go to the trajectory's start."""
        first = self._before[-1] - self._miss
        if np.abs(self._miss).max() > _START_TOLERANCE * (1 + _HAIR):
            gap = np.abs(self._miss) @ self._arm._levers
            raise Unreachable(
                f"the trajectory starts up to {gap * 1e3:.1f} mm from where the arm is"
            )
        self._check_valid(self._validity, np.zeros(1), self._without_ripple(first[None]))

    def _least_rates(self) -> list[Array]:
        """For each piece, the speed and the acceleration that no motion between its ends avoids.

        A polynomial through points that lie on a limit swings over it, and that is no fault of
        theirs. With a way d in the time T, from the speed u to v, and e = d - (u + v) T / 2, the
        least acceleration is (2 |e| + sqrt(4 e^2 + (v - u)^2 T^2)) / T^2: bang-bang.
        """
        first, u, last, v, time = self._ends()
        e = last - first - (u + v) * time / 2
        speed = np.abs([u, v, (last - first) / time]).max(axis=0)
        return [first, speed, (2 * np.abs(e) + np.hypot(2 * e, (v - u) * time)) / time**2]

    def _mean_rates(self) -> list[Array]:
        """For each piece, the joints' means. Unlike the least rates, these have signs."""
        first, u, last, v, time = self._ends()
        return [(first + last) / 2, (last - first) / time, (v - u) / time]

    def _ends(self) -> list[Array]:
        """Each piece's positions and velocities at its start, and at its end; and its duration."""
        curve, pieces = self._curve, np.arange(self._curve.count)
        sides = (curve(ends, 2, pieces) for ends in (curve.breaks[:-1], curve.breaks[1:]))
        return [*(values.T for side in sides for values in side), np.diff(curve.breaks)[:, None]]

    def _check_rounded(self) -> float:
        """Check the rounded points, and return the clock's rate that leaves some of every limit."""
        constraints, top_rate = self._constraints, 1.0
        for times, derivatives in self._blocks():
            self._check_valid(self._validity, times, derivatives[0], as_a_way=True)
            for constraint in constraints:
                check_rates([constraint], times, derivatives, _SLOWEST**-constraint.order)
            for constraint in constraints:
                share = max(float(constraint.shares(derivatives).max()), _PLAYED_SHARE)
                top_rate = min(top_rate, (_PLAYED_SHARE / share) ** (1 / constraint.order))
        return top_rate

    @staticmethod
    def _check_valid(
        validity: Validity, times: Array, positions: Array, *, as_a_way: bool = False
    ) -> None:
        try:
            validity.check(positions)
            if as_a_way:
                validity.check_way(positions, _NEARER)
        except OffPath as refusal:
            raise Unreachable(f"at {times[refusal.index]:.3f} s, {refusal}") from refusal


def _sample_times(curve: Piecewise) -> Array:
    """Enough times within each of its pieces to find its extremes."""
    shares = np.linspace(0, 1 - _HAIR, max(_LEAST_SAMPLES, _SAMPLES // curve.count))
    times: Array = (curve.breaks[:-1, None] + np.diff(curve.breaks)[:, None] * shares).ravel()
    return times
