"""Times a joint path that was found elsewhere.

The rows of joint values are joined by a cubic spline, which is drawn towards the straight lines
between them until it is within the tolerance. That is fitted and timed like any other path. A rival
is timed too, and kept if it is clearly quicker: for a few rows, one that stops at each corner, and
for many, one through rows from which the noise has been removed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, Mask, Vector, as_rows, norms
from scarakit._limits.limits import Limits
from scarakit._motion.blends import GENTLEST_STOP
from scarakit._motion.checks import LARGEST, checked_number
from scarakit._motion.curves import NO_LENGTH
from scarakit._motion.fitting import Impassable, JointPath, check_size, fit_joint_curve
from scarakit._motion.legs import Leg, still, timed_legs
from scarakit._motion.moves import MOST_RESERVE, Joints, Program
from scarakit._motion.piecewise import Piecewise, spline_slopes, subdivide
from scarakit._motion.speeds import Speeds, speeds_of
from scarakit._motion.targets import within_limits
from scarakit._motion.trajectory import Trajectory

_SHARPEST = math.radians(100)  # to creep round a sharper corner takes longer than to stop
_LEAST_TOLERANCE = 1e-6  # m; that of the fit itself
_LEAST_PIECES = 32  # with which the fit of a curve starts; it adds more where it needs them
_FEW_ROWS = 20  # so many are a path's corners; more may be samples of a curve
_FOR_NOISE = 0.9  # the share of the tolerance by which samples may be moved
_MOST_WEIGHTS = 2e6  # rows times knots, in the fit that moves them, which bounds its memory
_WORTHWHILE = 0.95  # of the duration, for which a curve through every row is given up
_LOOKS = np.array([[0.25], [0.5], [0.75]])  # the shares of a piece at which its distance is judged
_ROUNDING = 1e-8  # rad or m by which the curve may pass a joint's end
_BETWEEN_LOOKS = 1.2  # the factor on a measured distance, for the places between `_LOOKS`
_SHORTEST_LINE = 1e-6  # m; a shorter one is not halved, so that the halving ends


def retime(
    arm: Arm | HasArm,
    path: Array | Sequence[Vector],
    *,
    tolerance: float = 0.001,
    speed: float = math.inf,
    reserve: float = 0.0,
) -> Trajectory:
    """Find the fastest motion through rows of joint values, from rest to rest.

    Use it to time a path from another planner, within an arm's or a cell's limits. The curve is
    smooth, and stays near the straight lines between the rows, which that planner has checked.

    Args:
        arm: The arm, or a cell or anything else that has one.
        path: One row of joint values for each point, in rad or m.
        tolerance: How far the curve may leave those lines, in m, with every joint at its
            longest lever. With 0 it stops at each corner, and with infinity it is one cubic
            spline through every row, which stops only at the sharpest corners.
        speed: The most speed of the tool, in m/s, as for a move.
        reserve: The share of each limit to leave unused, from 0 to 0.9, as for `plan`.

    Returns:
        The trajectory, which starts at the first row and ends at the last.

    Raises:
        InputError: The path is empty, too long or of the wrong shape, or a number is invalid.
        Unreachable: The path leaves a joint's range or the box, or comes too near to an
            obstacle; or the load is too heavy.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> rows = [[0.0, 1.0, 0.02], [0.3, 1.2, 0.04], [0.6, 1.0, 0.02]]
        >>> trajectory = scarakit.retime(arm, rows)
        >>> trajectory.sample([trajectory.duration]).positions[0].round(3).tolist()
        [0.6, 1.0, 0.02]
    """
    arm = checked_arm(arm)
    rows = as_rows(path, f"the path ({', '.join(arm.joint_names)})", len(arm.joint_names))
    if not len(rows) or not (np.abs(rows) < LARGEST).all():
        raise InputError("a path needs at least one row, of finite joint values")
    tolerance = checked_number(tolerance, "the tolerance", 0, math.inf)
    limits = Limits(arm, checked_number(reserve, "the reserve", 0, MOST_RESERVE))
    for number in np.flatnonzero(((rows < arm.lower) | (rows > arm.upper)).any(axis=1)):
        rows[number] = within_limits(arm, rows[number], f"row {number + 1} of the path: ")
    program = Program([Joints(rows[-1].tolist(), place="the path")], speed=speed)
    speeds = speeds_of(program.moves[0], program)
    rows = rows[np.append(True, norms(np.diff(rows, axis=0) * arm._levers) >= NO_LENGTH)]
    legs: list[Leg] = [still(rows[0], 0.0)]
    if len(rows) > 1:
        legs = _legs(arm, rows, tolerance, speeds, limits)
        if len(rows) > 2 and _LEAST_TOLERANCE < tolerance < math.inf:
            # To stop at a corner may be quicker than to creep round it.
            other = (rows, 0.0) if len(rows) <= _FEW_ROWS else _without_noise(arm, rows, tolerance)
            rival = _legs(arm, other[0], other[1], speeds, limits) if other else legs
            legs = rival if _duration(rival) < _WORTHWHILE * _duration(legs) else legs
    times = np.array([0.0, _duration(legs)])
    return Trajectory(arm, program, legs, times, limits.notes)


def _duration(legs: list[Leg]) -> float:
    return sum(leg.duration for leg in legs)


def _legs(arm: Arm, rows: Array, tolerance: float, speeds: Speeds, limits: Limits) -> list[Leg]:
    """The timed legs of the curve through these rows."""
    try:
        path = fitted(arm, *curve_through(arm, rows, tolerance))
    except Impassable as refusal:
        raise Unreachable(f"the path: {refusal}") from refusal
    return [leg for leg, *_ in timed_legs(path, path.ceiling(*speeds), limits)]


def fitted(arm: Arm, curve: Piecewise, stop: Mask) -> JointPath:
    """Fit a curve with these stops among its knots, ready to be timed. Raises Impassable."""
    counts = np.ceil(np.diff(curve.breaks) * (_LEAST_PIECES / curve.end)).astype(np.intp)
    places, parents = subdivide(curve.breaks, np.maximum(counts, 1 + (stop[1:] & stop[:-1])))
    stop = np.append(stop[parents] & (np.diff(parents, prepend=-1) > 0), True)
    return fit_joint_curve(arm, curve, places, stop)


def _without_noise(arm: Arm, rows: Array, tolerance: float) -> tuple[Array, float] | None:
    """Dense rows, moved onto a spline with few knots; and what is left of the tolerance.

    A curve through rows that were rounded for printing would shake, and so be slow.
    """
    places = np.append(0.0, np.cumsum(norms(np.diff(rows, axis=0) * arm._levers)))
    stop = _stops(arm, rows, _SHARPEST)
    kept = stop.copy()
    while kept.sum() < min(len(rows) / 2, _MOST_WEIGHTS / len(rows)):
        # The spline is linear in its knots' values. Those at stops stay; the rest are fitted.
        weights = _spline(places[kept], np.eye(kept.sum()), stop[kept])(places)[0].T
        free, moved = weights[:, ~stop[kept]], weights[:, stop[kept]] @ rows[stop]
        moved += free @ np.linalg.lstsq(free, rows - moved, rcond=None)[0]
        moved = np.clip(moved, arm.lower, arm.upper)
        misses = np.abs(moved - rows) @ arm._levers
        if misses.max() <= _FOR_NOISE * tolerance:
            return moved, tolerance - misses.max()
        for first, last in itertools.pairwise(np.flatnonzero(kept)):
            kept[(first + last) // 2] |= misses[first:last].max() > _FOR_NOISE * tolerance
    return None


def _stops(arm: Arm, rows: Array, sharpest: float) -> Mask:
    """Which rows are stops: the ends, corners sharper than this, and those at a joint's end."""
    steps = np.diff(rows, axis=0) * arm._levers
    ways = steps / norms(steps)[:, None]
    angles = 2 * np.arctan2(norms(ways[1:] - ways[:-1]), norms(ways[1:] + ways[:-1]))
    at_end = ((rows <= arm.lower) | (rows >= arm.upper))[1:-1] & (ways[1:] != ways[:-1])
    corners = (angles > sharpest) | (at_end.any(axis=1) & (angles > GENTLEST_STOP))
    return np.concatenate([[True], corners, [True]])


def _spline(places: Array, rows: Array, stop: Mask) -> Piecewise:
    """The cubic spline through the rows at these places, with a corner at each stop."""
    widths = np.diff(places)
    chords = np.diff(rows, axis=0).T / widths
    slopes = spline_slopes(widths, chords, stop, *_end_slopes(widths, chords, stop))
    return Piecewise.hermite(places, rows.T, *slopes)


def curve_through(arm: Arm, rows: Array, tolerance: float) -> tuple[Piecewise, Mask]:
    """A spline through the rows, against their chords' length, and which knots are stops.

    Where it strays by more than `tolerance` (m), or passes a joint's end, its line is halved by one
    more knot, which draws it nearer.
    """
    stop = _stops(arm, rows, _SHARPEST if tolerance >= _LEAST_TOLERANCE else GENTLEST_STOP)
    tolerance = max(tolerance, _LEAST_TOLERANCE)
    while True:
        widths = norms(np.diff(rows, axis=0) * arm._levers)
        chords = np.diff(rows, axis=0).T / widths
        curve = _spline(np.append(0.0, np.cumsum(widths)), rows, stop)
        points = curve(curve.breaks[:-1] + widths * _LOOKS)[0].T  # (pieces, looks, joints)
        offsets, way = (points - rows[:-1, None]) * arm._levers, (chords.T * arm._levers)[:, None]
        aside = np.abs(offsets - way * (offsets * way).sum(axis=2, keepdims=True)).sum(axis=2)
        beyond = np.maximum(arm.lower - points, points - arm.upper).max(axis=2) > _ROUNDING
        strays = np.flatnonzero(
            ((_BETWEEN_LOOKS * aside > tolerance) | beyond).any(axis=1) & (widths > _SHORTEST_LINE)
        )
        if not len(strays):
            return curve, stop
        rows = np.insert(rows, strays + 1, (rows[strays] + rows[strays + 1]) / 2, axis=0)
        stop = np.insert(stop, strays + 1, False)
        check_size(len(rows))


def _end_slopes(widths: Array, chords: Array, stop: Mask) -> tuple[Array, Array]:
    """Each piece's slopes at its start and its end, for use where those are stops.

    At a stop, the spline ends in the parabola through its last three rows.
    """
    bends = np.diff(chords) / (widths[:-1] + widths[1:]) * ~stop[1:-1]
    none = np.zeros((len(chords), 1))
    return chords - np.hstack([bends, none]) * widths, chords + np.hstack([none, bends]) * widths
