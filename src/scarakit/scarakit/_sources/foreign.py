"""A joint trajectory from any other planner, read as joint_trajectory_controller reads it.

Between two points the motion is linear, cubic or quintic, by what both of them give.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, unknown_name
from scarakit._geometry import Array
from scarakit._motion.blends import QUINTIC
from scarakit._motion.checks import LARGEST
from scarakit._motion.piecewise import Piecewise

MAX_POINTS = 60_001  # a minute at 1 kHz, with both ends; it bounds the work that one message makes
NOW = 1e-6  # s; a point that is due sooner is where the trajectory starts
_LAST_SPEED = 1.2e-7  # rad/s or m/s at the last point: joint_trajectory_controller's bound
_FARTHEST_START = 60.0  # s; a later stamp is from another clock
_LONGEST = 10 * 3600.0  # s; a longer trajectory is taken for a mistake in its times
_INSTANT = 1e-3  # s; the length given to a trajectory that is all due now, as a curve needs one

_Point = tuple[float, Sequence[float], Sequence[float], Sequence[float]]


class Waypoints(NamedTuple):
    """A trajectory's points, in the arm's order of joints."""

    times: Array  # from now
    states: Array  # (3, n, joints): positions, velocities and accelerations; NaN where not given

    @staticmethod
    def of(arm: Arm, names: Sequence[str], delay: float, points: Sequence[_Point]) -> Waypoints:
        """Return a trajectory's checked points, as `waypoints` does."""
        return waypoints(arm, names, delay, points)


def waypoints(
    arm: Arm,
    names: Sequence[str],
    delay: float,
    points: Sequence[_Point],
) -> Waypoints:
    """Check a trajectory's points, and put them in the arm's order. Raises InputError if malformed.

    Each point is its time (s) from the start, which is `delay` from now, and its positions,
    velocities and accelerations in the order of `names`. The last two may be empty.
    """
    for name in names:
        if name not in arm.joint_names:
            raise InputError(unknown_name("joint", name, arm.joint_names))
    if sorted(names) != sorted(arm.joint_names):
        raise InputError(f"a trajectory must name each of {', '.join(arm.joint_names)} once")
    if not 0 < len(points) <= MAX_POINTS:
        raise InputError(f"a trajectory needs 1 to {MAX_POINTS:,} points, got {len(points):,}")
    states = np.full((3, len(points), len(names)), np.nan)
    for order, what in enumerate(("positions", "velocities", "accelerations")):
        rows = [i for i, point in enumerate(points) if len(point[1:][order]) or not order]
        values = [points[i][1:][order] for i in rows]
        if any(len(row) != len(names) for row in values) or not (np.abs(values) < LARGEST).all():
            raise InputError(
                f"each point's {what} must be {len(names)} finite numbers below {LARGEST:g}"
            )
        states[order, rows] = np.reshape(values, (-1, len(names)))
    times = delay + np.array([point[0] for point in points])
    if (np.diff(times) <= 0).any():
        raise InputError("the points' times must rise strictly")
    if times[-1] < 0 or delay > _FARTHEST_START:
        raise InputError(
            f"the trajectory's stamp is stale, or from another clock: it starts in {delay:.3g} s"
        )
    if not times[-1] <= _LONGEST:
        raise InputError(f"a trajectory may last {_LONGEST:g} s, got {times[-1]:g}")
    if (np.abs(states[1, -1]) > _LAST_SPEED).any():
        raise InputError("the last point's velocities must be zero")
    return Waypoints(times, states[:, :, [list(names).index(name) for name in arm.joint_names]])


def interpolate(given: Waypoints, q: Array, velocity: Array) -> Piecewise:
    """Return the joints' curve from now on. Unless a point is due, it starts at `q`, `velocity`."""
    times, states = given
    if times[-1] < NOW:  # all that it asks is to be there now
        times, states = np.array([0.0, _INSTANT]), states[:, [-1, -1]]
    if times[0] < NOW:
        return _polynomials(*_from_now(times, states))
    here = np.stack([q, velocity, np.zeros_like(q)])[:, None]
    return _polynomials(np.append(0.0, times), np.concatenate([here, states], axis=1))


def _from_now(times: Array, states: Array) -> tuple[Array, Array]:
    """Drop what is past, and start with the state that the trajectory has now."""
    later = int(np.searchsorted(times, NOW))
    around = _polynomials(times[later - 1 : later + 1], states[:, later - 1 : later + 1])
    now = np.array(around(np.zeros(1), 3)).transpose(0, 2, 1)
    now[np.isnan(states[:, later - 1 : later])] = np.nan
    return np.append(0.0, times[later:]), np.concatenate([now, states[:, later:]], axis=1)


def _polynomials(times: Array, states: Array) -> Piecewise:
    """The Hermite polynomial between each two points, of the highest degree that both allow.

    That is a quintic with accelerations, a cubic with velocities, and else a line. A value that was
    not given is NaN, and so marks the polynomials that need it.
    """
    values = states.transpose(0, 2, 1)
    width = np.diff(times)
    scales = width ** np.arange(6)[:, None, None]
    ends = np.concatenate([values[..., :-1] * scales[:3], values[..., 1:] * scales[:3]])
    quintic = np.tensordot(QUINTIC, ends, 1) / scales
    lower = np.zeros_like(quintic)
    lower[:4] = Piecewise.hermite(
        times, values[0], values[1, :, :-1], values[1, :, 1:]
    ).coefficients
    linear = np.isnan(lower).any(axis=(0, 1))
    lower[1:, :, linear] = 0.0
    lower[1, :, linear] = (np.diff(values[0]) / width)[:, linear].T
    return Piecewise(times, np.where(np.isnan(ends).any(axis=(0, 1)), lower, quintic))
