"""Anyone's joint trajectory, read as joint_trajectory_controller reads it, and then checked.

Between two points the motion is linear, cubic or quintic, by what both of them give. A linear
motion changes its speed in no time, which no joint can, so its corners are rounded by a moving
average: that keeps it within the position and speed limits, and makes it late by half the window.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._control.reference import check_samples
from scarakit._errors import InputError, Unreachable, unknown_name
from scarakit._geometry import Array
from scarakit._motion.blends import QUINTIC
from scarakit._motion.checks import LARGEST, Bounds
from scarakit._motion.limits import LIVE_RESERVE
from scarakit._motion.piecewise import Piecewise

MAX_POINTS = 60_001
_LAST_SPEED = 1.2e-7  # joint_trajectory_controller's own bound
_FARTHEST_START = 60.0  # s; a later stamp is from another clock
_WINDOWS = 0.004 * 1.5 ** np.arange(13)  # up to half a second


class Waypoints(NamedTuple):
    times: Array  # from now
    states: Array  # (3, n, joints): positions, velocities and accelerations; NaN where not given


def waypoints(
    arm: Arm,
    names: Sequence[str],
    delay: float,
    points: Sequence[tuple[float, Sequence[float], Sequence[float], Sequence[float]]],
) -> Waypoints:
    """Each point is its time from the start, which is `delay` from now, and its three lists."""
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
    if (np.abs(states[1, -1]) > _LAST_SPEED).any():
        raise InputError("the last point's velocities must be zero")
    return Waypoints(times, states[:, :, [list(names).index(name) for name in arm.joint_names]])


def interpolate(
    arm: Arm, given: Waypoints, q: Array, velocity: Array, tolerance: float
) -> Piecewise:
    """The reference from the arm's state now, or raise Unreachable."""
    times, states = given
    if times[-1] < 1e-6:  # all that it asks is to be there now
        times, states = np.array([0.0, 1e-3]), states[:, [-1, -1]]
    here = np.stack([q, velocity, np.zeros_like(q)])[:, None]
    if times[0] < 1e-6:
        times, states = _from_now(times, states)
        gap = np.abs(states[0, 0] - q) @ arm._levers
        if gap > tolerance + 0.02 * np.abs(velocity) @ arm._levers:
            raise Unreachable(
                f"the trajectory starts up to {gap * 1e3:.1f} mm from where the arm is"
            )
    else:
        times, states = np.append(0.0, times), np.concatenate([here, states], axis=1)
    jolts = np.abs(_polynomials(times, states).coefficients[1, :, 0] - velocity)
    if not np.isnan(states[1]).any() and (jolts <= 0.004 * arm.max_acceleration).all():
        return _checked(arm, _polynomials(times, states), q)
    _checked(arm, _polynomials(times, states), q)  # rounding is for corners, not for excess
    for window in _WINDOWS:
        # The average starts half a window behind its input, which therefore starts that far ahead.
        ahead = states.copy()
        ahead[0, 0] += velocity * window / 2
        rounded = _averaged(_polynomials(times, ahead), velocity, window)
        pushes = rounded(_sample_times(rounded), 3)[2].T
        if (np.abs(pushes) <= (1 - LIVE_RESERVE) * arm.max_acceleration).all():
            break
    return _checked(arm, rounded, q)


def _from_now(times: Array, states: Array) -> tuple[Array, Array]:
    """Drop what is past, and start with the state that the trajectory has now."""
    later = int(np.searchsorted(times, 1e-6))
    around = _polynomials(times[later - 1 : later + 1], states[:, later - 1 : later + 1])
    now = np.array(around(np.zeros(1), 3)).transpose(0, 2, 1)
    now[np.isnan(states[:, later - 1 : later])] = np.nan
    return np.append(0.0, times[later:]), np.concatenate([now, states[:, later:]], axis=1)


def _polynomials(times: Array, states: Array) -> Piecewise:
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


def _averaged(raw: Piecewise, velocity: Array, window: float) -> Piecewise:
    """The mean over the last `window`, of a motion that came at `velocity` and ends at rest."""
    before, after = np.zeros((2, *raw.coefficients.shape[:2], 1))
    before[:2, :, 0] = raw.coefficients[0, :, 0] - velocity * window, velocity
    after[0] = raw(raw.breaks[-1:])[0]
    padded = Piecewise(
        np.concatenate([[-window], raw.breaks, [raw.end + window]]),
        np.concatenate([before, raw.coefficients, after], axis=2),
    )
    breaks = np.sort(np.concatenate([raw.breaks, raw.breaks + window]))
    breaks = breaks[np.append(True, np.diff(breaks) > 1e-9)]
    starts, widths = breaks[:-1], np.diff(breaks)
    now, then = (
        np.array(padded(at, 6, padded.piece_at(at + widths / 2)))
        for at in (starts, starts - window)
    )
    factorials = np.array([math.factorial(n) for n in range(1, 7)])[:, None, None]
    terms = (now - then) / (window * factorials)
    steps = (terms * widths ** np.arange(1, 7)[:, None, None]).sum(axis=0)
    first = raw.coefficients[0, :, :1] - velocity[:, None] * window / 2
    return Piecewise(
        breaks, np.concatenate([(first + np.cumsum(steps, axis=1) - steps)[None], terms])
    )


def _sample_times(part: Piecewise) -> Array:
    shares = np.linspace(1e-6, 1 - 1e-6, max(7, 2048 // part.count))
    times: Array = (part.breaks[:-1, None] + np.diff(part.breaks)[:, None] * shares).ravel()
    return times


def _checked(arm: Arm, part: Piecewise, q: Array) -> Piecewise:
    times = _sample_times(part)
    positions, velocities, accelerations = (values.T for values in part(times, 3))
    # Interpolation ripples by micrometres beside a limit, which the controller's guard then clips.
    inside = np.clip(positions, arm.lower, arm.upper)
    positions = np.where(np.abs(positions - inside) * arm._levers < 2e-5, inside, positions)
    check_samples(arm, Bounds(arm, q), times, positions, velocities, accelerations)
    return part
