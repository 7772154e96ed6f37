"""Routes as cubic B-splines with a few control points, made quicker by a seeded random search.

A B-spline is smooth, and stays within the hull of its control points; so it keeps the joints'
ranges and the elbow's side if they do. Many are tried at once. They are sorted by their estimated
time, and checked in that order, so the first that is clear is the best.

A *way* is *clear* if it keeps the clearance from everything. The search first guesses plain detours
(`guessed`), or else follows the corners that `trees` has found (`along`). It then shakes the best
curve at random, by less in each round, and keeps what is quicker (`improved`).
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from scarakit._geometry import Array, Indices, norms
from scarakit._limits.limits import Limits
from scarakit._limits.validity import PLANNED
from scarakit._motion.chords import chord_places
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.routes.estimate import estimated_times
from scarakit._motion.routes.space import Space
from scarakit._motion.speeds import Speeds

_DEGREE = 3  # cubic, so that the acceleration is continuous
# The search's numbers are empirical: more and wider tries find more routes, and take longer.
_CONTROLS = 6  # of a first guess: its two ends, and enough to rise, cross and fall
_STEPS_IN_A_SPAN = 6  # at which a curve is sampled for its estimate and its first check
_GUESSES, _VARIANTS = 96, 40  # that are tried at once: at first, and in each round of improvement
_MOST_SWING, _MOST_WOBBLE = 0.8, 0.2  # of a joint's range: all inner control points, and each one
_LEAST_SCALE, _MOST_SCALE = 0.5, 1.5  # the random factors on one control point's offset
_SPREADS = 0.3, 0.2, 0.13, 0.08, 0.05  # of the rounds of improvement, as shares of the detour
_WANDERING = 0.05  # the weight of the joints' travel, so that one with time to spare goes straight
_MOST_LOOKS = 4  # close ones, at the curves of one round that have passed their first check
_TINY = 1e-9  # keeps a divisor from 0; its reciprocal stands in for an infinite limit
_MOST_HASTE = 1.2  # how far a guess departs from even progress, as a factor on the next
# Sixths of the way by which each inner control point then leads.
_HASTE = np.array([-1, -1.6, 1.6, 1])
_SWINGING = 0.6  # the chance that a joint swings out in a guess
_WRIST_SWINGING = 0.2  # the further chance for a wrist, whose turn seldom clears a way
_CONTROL_COUNTS = (_CONTROLS, 8, 11, 15)  # tried in turn; more follow corners better, and bend more
_MOST_OUTWARDS = 2  # times its bulge by which a control point is moved out of a corner
_PULLED = 0.5  # the chance that a variant draws a joint towards the straight line
_SHARED_SHAKE = 4  # a joint without a detour is still shaken, by the largest one over this


class Curves:
    """The random search among B-splines in one space.

    Control points are (m, joints), from the space's start to its goal.
    """

    def __init__(self, space: Space, limits: Limits, speeds: Speeds):
        self._space, self._limits, self._speeds = space, limits, speeds
        self._speed, self._acceleration, _ = np.minimum(limits.bounds, 1 / _TINY)

    def guessed(self) -> Array | None:
        """The control points of the best clear one of many plain detours, or None.

        In each detour, a joint swings out once or twice.
        """
        space, random, count = self._space, self._space.random, _GUESSES
        joints, span = len(space.start), space.upper - space.lower
        # How far each joint has got at the inner control points: evenly, or late and then quickly.
        haste = random.uniform(0, _MOST_HASTE, (count, 1, 1)) * _HASTE[:, None] / 6
        line = space.start + (_greville(_CONTROLS)[1:-1, None] + haste).clip(0, 1) * (
            space.goal - space.start
        )
        swings = random.uniform(-_MOST_SWING, _MOST_SWING, (count, 1, joints)) + random.uniform(
            -_MOST_WOBBLE, _MOST_WOBBLE, (count, 4, joints)
        )
        swings *= span * (random.random((count, 1, joints)) < _SWINGING)
        if (wrist := space.arm._wrist) is not None:
            swings[..., wrist] *= random.random((count, 1)) < _WRIST_SWINGING
        inner = line + swings * random.uniform(_LEAST_SCALE, 1, (count, 4, 1))
        if (slide := space.arm._slide) is not None:  # a quarter go straight over
            inner[: count // 4] = line[: count // 4]
            inner[: count // 4, :, slide] += random.uniform(-1, 1, (count // 4, 1)) * span[slide]
        return self._best(self._with_ends(inner), np.inf)[0]

    def along(self, corners: Array) -> Array | None:
        """The control points of a clear curve along these straight lines, or None.

        It has as few of them as it takes.
        """
        space = self._space
        lengths = np.append(0.0, np.cumsum(norms(np.diff(corners, axis=0) / space.scale)))
        for count in _CONTROL_COUNTS:
            places = _greville(count) * lengths[-1]
            on_it = np.column_stack([np.interp(places, lengths, joint) for joint in corners.T])
            # A B-spline cuts its corners, so they are moved outwards.
            bulge = on_it[1:-1] - (on_it[:-2] + on_it[2:]) / 2
            outwards = space.random.uniform(
                0, _MOST_OUTWARDS, (_VARIANTS, 1, 1)
            ) * space.random.uniform(_LEAST_SCALE, _MOST_SCALE, (_VARIANTS, *bulge.shape))
            if (
                found := self._best(self._with_ends(on_it[1:-1] + outwards * bulge), np.inf)[0]
            ) is not None:
                return found
        return None

    def improved(self, controls: Array) -> list[Array]:
        """The control points of ever quicker clear curves, beginning with the given ones."""
        space, random, found = self._space, self._space.random, [controls]
        cost = float(self._costs(controls[None])[1][0])
        shape = _VARIANTS, len(controls) - 2, len(space.start)
        line = space.start + _greville(len(controls))[1:-1, None] * (space.goal - space.start)
        for spread in _SPREADS:
            inner = found[-1][1:-1]
            detour = line - inner
            size = np.abs(detour / space.scale).max() * space.scale
            pulls = random.random((_VARIANTS, 1, shape[2])) ** 2 * (
                random.random((_VARIANTS, 1, shape[2])) < _PULLED
            )
            shakes = random.normal(size=shape) + random.normal(size=(_VARIANTS, 1, shape[2]))
            shakes *= (
                spread
                * random.random((_VARIANTS, 1, 1))
                * np.minimum(size, np.abs(detour).max(axis=0) + size / _SHARED_SHAKE)
            )
            better, its_cost = self._best(self._with_ends(inner + pulls * detour + shakes), cost)
            if better is not None:
                found.append(better)
                cost = its_cost
        return found

    def _with_ends(self, inner: Array) -> Array:
        """Whole sets of control points, from inner ones that are clipped to the space."""
        space = self._space
        controls = np.empty((len(inner), inner.shape[1] + 2, inner.shape[2]))
        controls[:, 0], controls[:, -1] = space.start, space.goal
        controls[:, 1:-1] = np.minimum(np.maximum(inner, space.lower), space.upper)
        return controls

    def _costs(self, controls: Array) -> tuple[Array, Array]:
        """The samples of k curves, (k, n, joints), and their costs: about their times, in s."""
        arm, ways = self._space.arm, _sampler(controls.shape[1]) @ controls
        least = np.full((len(ways), ways.shape[1] - 1), _TINY)
        if min(self._speeds) < np.inf:
            poses = arm.forward_many(ways.reshape(-1, ways.shape[2])).reshape(len(ways), -1, 4)
            moved = poses[:, 1:] - poses[:, :-1]
            least += norms(moved[..., :3]) / self._speeds.travel
            if arm._wrist is not None:
                least = np.maximum(least, np.abs(moved[..., 3]) / self._speeds.turning)
        times = estimated_times(
            ways @ self._limits.matrix.T, self._speed, self._acceleration, least
        )
        travel = np.abs(controls[:, 1:] - controls[:, :-1]).sum(axis=1) @ (
            1 / self._limits.joints.speed
        )
        return ways, times + _WANDERING * travel

    def _best(self, controls: Array, ceiling: float) -> tuple[Array | None, float]:
        """The quickest clear one of these curves that costs less than `ceiling`, and its cost."""
        ways, costs = self._costs(controls)
        order = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < ceiling)]
        for _, index in zip(range(_MOST_LOOKS), self._roughly_clear(ways, order), strict=False):
            curve, checker = spline_of(controls[index]), self._space.checker
            rows = curve(chord_places(curve, checker.levers))[0].T
            if not checker.first_hit(rows, PLANNED, self._space.wanted):
                return controls[index], float(costs[index])
        return None, ceiling

    def _roughly_clear(self, ways: Array, order: Indices) -> Iterator[int]:
        """The indices, in this order, of the ways whose coarse samples are clear."""
        while len(order) and (first := self._space.first_clear(ways[order])) is not None:
            yield int(order[first])
            order = order[first + 1 :]


def spline_of(controls: Array) -> Piecewise:
    """The B-spline of these control points, with one piece for each unit of its parameter."""
    basis = _basis(len(controls))
    return Piecewise(basis.breaks, controls.T @ basis.coefficients)


@cache
def _knots(count: int) -> Array:
    """The knots, clamped so that the curve starts and ends at its outer control points."""
    knots: Array = np.clip(np.arange(-_DEGREE, count + 1.0), 0, count - _DEGREE)
    return knots


@cache
def _greville(count: int) -> Array:
    """The share of the way at which each control point acts most: its Greville abscissa."""
    return np.convolve(_knots(count)[1:-1], np.ones(_DEGREE), "valid") / (
        _DEGREE * (count - _DEGREE)
    )


@cache
def _basis(count: int) -> Piecewise:
    """Each control point's weight, by the recursion of Cox and de Boor at four places in a span."""
    knots, spans, offsets = (
        _knots(count),
        np.arange(count - _DEGREE),
        np.array([0.125, 0.375, 0.625, 0.875]),
    )
    u = (offsets[:, None] + spans)[..., None]
    weights = 1.0 * ((knots[:-1] <= u) & (u < knots[1:]))
    for degree in range(1, _DEGREE + 1):
        rising = (u - knots[:-degree]) / np.maximum(knots[degree:] - knots[:-degree], _TINY)
        weights = (rising * weights)[..., :-1] + ((1 - rising) * weights)[..., 1:]
    terms = np.tensordot(np.linalg.inv(np.vander(offsets, increasing=True)), weights, 1)
    return Piecewise(np.arange(len(spans) + 1.0), terms.transpose(0, 2, 1).round(12))


@cache
def _sampler(count: int) -> Array:
    """The matrix, (n, count), that takes control points to evenly spaced samples."""
    spans = count - _DEGREE
    return np.ascontiguousarray(
        _basis(count)(np.linspace(0, spans, spans * _STEPS_IN_A_SPAN + 1))[0].T
    )
