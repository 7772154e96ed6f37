"""How a measured run differs from its plan: across the path, and along it.

An arm that is only late is far from where the plan has it, yet exactly on the path. To tell the two
apart, each measured point p is matched with the nearest point of the planned path x(t). A coarse
search tries a range of delays, and Gauss-Newton steps refine the best:

    t += (p - x(t)) . x'(t) / |x'(t)|^2
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, norms
from scarakit._motion.trajectory import Trajectory

_TRIED = 64  # times, at most, at which the nearest point of the path is first looked for
_NEWTON_STEPS = 3  # few, as the search has come within one of its strides
_EQUALLY_NEAR = 1e-9  # m; a later match must be nearer by this, so that rounding is no lateness
_PROBE = 1e-5  # s, the step of a finite difference
_TINY = 1e-30  # m^2/s^2, against a division by zero where the plan stands


def deviation(
    trajectory: Trajectory, times: Array, points: Array, latest: float
) -> tuple[Array, Array, Array]:
    """Compare tool points (n, 3), at evenly spaced times and at most `latest` s late, with a plan.

    Returns three arrays (n,): the distance (m) from where the plan has the tool at that time, the
    distance (m) from the nearest point of the path, and how much earlier (s) the plan passed that
    point.
    """

    def planned(when: Array) -> Array:
        return trajectory._poses(times, trajectory.sample(when).positions)[:, :3]

    due = planned(times)
    errors = norms(points - due)
    nearest, lateness = errors.copy(), np.zeros(len(times))

    def consider(distances: Array, late: Array | float) -> None:
        nearer = distances < nearest - _EQUALLY_NEAR
        np.copyto(nearest, distances, where=nearer)
        np.copyto(lateness, late, where=nearer)

    period = times[1] - times[0]
    cycles = int(latest / period) + 1
    stride = -(-cycles // _TRIED)
    for shift in range(stride, cycles + stride, stride):
        earlier = due[np.maximum(np.arange(len(times)) - shift, 0)]
        consider(norms(points - earlier), shift * period)
    for _ in range(_NEWTON_STEPS if errors.max() > _EQUALLY_NEAR else 0):
        here = planned(times - lateness)
        velocity = (planned(times - lateness + _PROBE) - here) / _PROBE
        along = ((points - here) * velocity).sum(axis=1) / (norms(velocity) ** 2 + _TINY)
        late = lateness - along.clip(-stride * period, stride * period)
        consider(norms(points - planned(times - late)), late)
    return errors, nearest, lateness
