"""Arms whose axes are not quite parallel: the exact model, and the closed form refined on it."""

from __future__ import annotations

import numpy as np

from scarakit._geometry import TURN, Array, Mask, norms, skew, wrap
from scarakit._scara import batch
from scarakit._scara.formulas import SLACK
from scarakit._scara.recognition import Layout

_CONVERGED = 2e-15  # m and rad; an error this small is all rounding
_NEARLY_CONVERGED = 1e-12  # m and rad; below this, the steps go on only while they halve the error
_MOST_STEPS = 60  # of Newton's method, which ends the search for a pose that has no solution
_REGULARISATION = 1e-14  # added to the diagonal of J, so that a singular one can be solved
_DRIFT_PER_TILT = 4  # times the tilt and the tool's distance from a joint: the most that it adds
_SHOULDER_TURNS = (0.0, 0.25, 0.5, 0.75)  # shares of a turn, added to the first guess in order
# Newton's method starts at least this far (rad) from a singularity, so that it finds the root on
# its own side: the tilt moves the singularity a little.
_CLEARANCE = 0.15


def forward(arm: Layout, qs: Array) -> Array:
    """The exact poses (n, 4), as x, y, z and yaw, for joint values (n, joints)."""
    return _forward_and_jacobian(arm, qs)[0]


def solve(arm: Layout, poses: Array, side: float, seeds: Array) -> tuple[Array, Mask]:
    """One elbow's joint values, up to whole turns, and which of them reach their pose."""
    triangles = batch.Triangles(arm, poses)
    qs = triangles.joints(side, seeds)
    bend = np.clip(triangles.bend, _CLEARANCE, np.pi - _CLEARANCE)
    qs[:, arm.elbow] = arm.elbow_sign * (side * bend - arm.bend0)
    # The most that the tilt can move the tool from where the closed form puts it.
    drift = _DRIFT_PER_TILT * arm.tilt * sum(norms(arm.tip - axis.point) for axis in arm.axes)
    if arm.slide is not None:
        drift = drift + 2 * arm.tilt * np.abs(poses[:, 2] - arm.z0)
    in_reach = triangles.beyond <= drift + SLACK
    solved = np.zeros(len(poses), bool)
    # Near the shoulder's axis the closed form says little about the shoulder's angle.
    for turn in _SHOULDER_TURNS:
        rows = np.flatnonzero(in_reach & ~solved & ((triangles.radius < drift) | (turn == 0)))
        if len(rows):
            guess = qs[rows]
            guess[:, arm.shoulder] += turn * TURN
            batch.aim_wrist(arm, guess, poses[rows, 3])
            found, reached = _newton(arm, guess, poses[rows])
            qs[rows[reached]], solved[rows] = found[reached], reached
    return qs, solved


def _newton(arm: Layout, qs: Array, poses: Array) -> tuple[Array, Mask]:
    """Newton's method from the guesses `qs`: q += J^-1 (pose - forward(q)).

    A step is shortened so that no joint moves by more than 0.5 rad or m. It returns the joint
    values, and which of them reach their pose.
    """
    rows = [0, 1] + [2] * (arm.slide is not None) + [3] * (arm.wrist is not None)
    sizes = np.full(len(qs), np.inf)
    active = np.arange(len(qs))
    for _ in range(_MOST_STEPS):
        reached, jacobian = _forward_and_jacobian(arm, qs[active])
        error = poses[active] - reached
        error[:, 3] = wrap(error[:, 3])
        size = norms(error[:, rows])
        going = (size > _CONVERGED) & ((size > _NEARLY_CONVERGED) | (size < sizes[active] / 2))
        sizes[active] = size
        active = active[going]
        if not len(active):
            break
        square = jacobian[going][:, rows] + _REGULARISATION * np.eye(len(rows))
        step = np.linalg.solve(square, error[going][:, rows, None])[..., 0]
        qs[active] += step / np.maximum(1.0, 2 * np.abs(step).max(axis=1))[:, None]
    return qs, sizes <= SLACK


def _forward_and_jacobian(arm: Layout, qs: Array) -> tuple[Array, Array]:
    """The poses (n, 4) and their Jacobians (n, 4, joints), for joint values (n, joints).

    It is a product of exponentials, from the tool inward. The yaw's row ignores the tilt.
    """
    count = qs.shape[1]
    # The tool's position, its pointer, and the position's derivative by each joint.
    vectors = np.zeros((len(qs), 2 + count, 3))
    vectors[:, 0], vectors[:, 1] = arm.tip, arm.pointer
    for axis in reversed(arm.axes):
        value = axis.gain * qs[:, axis.index, None]
        if axis.joint.turns:
            # Rodrigues' formula: v + sin(t) k x v + (1 - cos(t)) k x (k x v), for the axis k.
            cross = skew(axis.direction).T
            vectors[:, 0] -= axis.point
            flat = vectors.reshape(-1, 3)
            once = (flat @ cross).reshape(vectors.shape)
            twice = (flat @ (cross @ cross)).reshape(vectors.shape)
            vectors += np.sin(value)[..., None] * once + (1 - np.cos(value))[..., None] * twice
            vectors[:, 2 + axis.index] += axis.gain * vectors[:, 0] @ cross
            vectors[:, 0] += axis.point
        else:
            vectors[:, 0] += value * axis.direction
            vectors[:, 2 + axis.index] += axis.gain * axis.direction
    poses = np.empty((len(qs), 4))
    poses[:, :3] = vectors[:, 0]
    nominal = batch.yaw_of(arm, qs)
    poses[:, 3] = nominal + wrap(np.arctan2(vectors[:, 1, 1], vectors[:, 1, 0]) - nominal)
    jacobian = np.empty((len(qs), 4, count))
    jacobian[:, :3] = vectors[:, 2:].transpose(0, 2, 1)
    jacobian[:, 3] = arm.yaw_gains
    return poses, jacobian
