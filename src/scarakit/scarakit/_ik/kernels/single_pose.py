"""The solver of `PreparedIK`: one link of a chain to one pose, by damped least squares.

With e (6) the tool's error in position and rotation and J (6, n) its Jacobian, each step is::

    dq = J^T (J J^T + k |e|^2 I)^-1 e

The damping falls with the error (Chan and Lawrence, 1988), so the steps are short while the target
is far, and converge like Newton's at the end. The system is 6 x 6 for any number of joints. No step
is ever taken back: a descent that stalls is given up, as a restart costs less.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    Quat,
    Vec,
    compose,
    cross,
    dot,
    inverse,
    log,
    plus,
    vec,
)
from scarakit._ik.kernels.jit import entry, part
from scarakit._ik.kernels.joints import FIRST_STATE, draw, move, nearest_turn
from scarakit._ik.kernels.step import solve_cholesky
from scarakit._ik.kernels.tree import ANGULAR, FRAME_SIZE, LINEAR, forward, placed

_DAMPING = 0.03  # k; with less, steps overshoot, and with more, they crawl
_LEAST_DAMPING = 1e-12  # keeps J J^T invertible at a singularity, and with under six joints
_STEPS = 60  # the most in one descent
_PATIENCE = 3  # steps in a row without progress, after which a descent is given up
_PROGRESS = 0.8  # the share of the least |e|^2 so far, which a step must get below
_RESTARTS = 100  # then the general solver is asked, which is surer and says how near it gets
_LARGEST = 1e9  # m or rad; a value beyond this is a mistake
_RIGID_TOLERANCE = 1e-6  # by which a pose may be off a rigid one; the slower checks judge any other


@entry
def solve_pose(
    nodes: Any, joints: Any, tip: Array, tolerance: float, pose: Array, seed: Array, q: Array
) -> bool:
    """Write joint values into `q` that put `tip`, on the last node, at the 4x4 `pose`.

    `tip` is a position and a quaternion, (7,). `seed` and `q` are (nq,). The result is False if no
    values were found, or an argument is unsound.
    """
    if pose.shape != (4, 4) or len(seed) != len(q) or not _is_sound(pose, seed):
        return False
    position, rotation = (pose[0, 3], pose[1, 3], pose[2, 3]), _quaternion(pose)
    frames, jacobian = np.zeros((len(nodes), FRAME_SIZE)), np.zeros((len(q), 6))
    square, step, state = np.zeros((7, 6)), np.zeros(len(q)), np.full(1, FIRST_STATE)
    work = frames, jacobian, square, step
    move(joints, seed, step, False, q)
    for _ in range(_RESTARTS):
        if _descend(nodes, joints, tip, tolerance, position, rotation, q, work):
            for joint in joints:
                if joint["periodic"] and joint["column"] >= 0:
                    index = joint["index"]
                    q[index] = nearest_turn(joint, q[index], seed[index])
            return True
        for joint in joints:
            draw(joint, state, q)
    return False


@part
def _descend(
    nodes: Any,
    joints: Any,
    tip: Array,
    tolerance: float,
    position: Vec,
    rotation: Quat,
    q: Array,
    work: tuple[Array, Array, Array, Array],
) -> bool:
    """Step from q until the pose is reached, or nothing more is gained."""
    frames, jacobian, square, step = work
    least, idle = math.inf, 0
    for _ in range(_STEPS):
        forward(nodes, q, frames)
        point, turned = placed(frames[-1], tip)
        miss, tilt = plus(position, point, -1.0), log(compose(rotation, inverse(turned)))
        if max(dot(miss, miss), dot(tilt, tilt)) <= tolerance * tolerance:
            return True
        cost = dot(miss, miss) + dot(tilt, tilt)
        least, idle = (cost, 0) if cost < _PROGRESS * least else (least, idle + 1)
        if idle >= _PATIENCE:
            break
        _fill_jacobian(nodes, frames, point, jacobian)
        for _ in range(len(q)):  # again, for as long as another joint is stopped by a limit
            _damped_step(jacobian, miss + tilt, _DAMPING * cost + _LEAST_DAMPING, square, step)
            if not _drop_stopped(joints, q, step, jacobian):
                break
        move(joints, q, step, True, q)
    return False


@part
def _fill_jacobian(nodes: Any, frames: Array, point: Vec, jacobian: Array) -> None:
    """Write J^T, (n, 6). A joint with the twist (w, v) has the row (v + w x point, w)."""
    for column in range(len(jacobian)):
        for k in range(6):
            jacobian[column, k] = 0.0
    for n in range(1, len(nodes)):
        angular = vec(frames[n], ANGULAR)
        twist = plus(vec(frames[n], LINEAR), cross(angular, point), 1.0) + angular
        for k in range(6):
            jacobian[nodes[n]["column"], k] += twist[k]


@part
def _damped_step(jacobian: Array, error: Any, damping: float, square: Array, step: Array) -> None:
    """Set step = J^T (J J^T + damping I)^-1 error. `square`, (7, 6), is room to work in."""
    solution = square[6]
    for i in range(6):
        solution[i] = error[i]
        for j in range(i + 1):
            total = damping if i == j else 0.0
            for column in range(len(jacobian)):
                total += jacobian[column, i] * jacobian[column, j]
            square[i, j] = total
    solve_cholesky(square, solution, 6)
    for column in range(len(jacobian)):
        total = 0.0
        for k in range(6):
            total += jacobian[column, k] * solution[k]
        step[column] = total


@part
def _drop_stopped(joints: Any, q: Array, step: Array, jacobian: Array) -> bool:
    """Take each joint out of J that is at a limit and would pass it. Say if there was one."""
    found = False
    for joint in joints:
        column, value = joint["column"], q[joint["index"]]
        if column >= 0 and not joint["periodic"]:
            rising, falling = step[column] > 0, step[column] < 0
            if (rising and value >= joint["upper"]) or (falling and value <= joint["lower"]):
                found = True
                for k in range(6):
                    jacobian[column, k] = 0.0
    return found


@part
def _is_sound(pose: Array, seed: Array) -> bool:
    """Say whether the pose is rigid, and all is finite. Comparisons with NaN are false."""
    x, y, z = vec(pose[0], 0), vec(pose[1], 0), vec(pose[2], 0)
    off, last = plus(cross(x, y), z, -1.0), vec(pose[3], 0)
    flaw = abs(dot(x, x) - 1) + abs(dot(y, y) - 1) + abs(dot(x, y)) + abs(pose[3, 3] - 1)
    size = abs(pose[0, 3]) + abs(pose[1, 3]) + abs(pose[2, 3])
    for value in seed:
        size += abs(value)
    return bool(
        flaw + math.sqrt(dot(off, off) + dot(last, last)) < _RIGID_TOLERANCE and size < _LARGEST
    )


@part
def _quaternion(m: Array) -> Quat:
    """Return the quaternion of a rotation matrix, from its largest component (Shepperd, 1978).

    Sums and differences of the entries give four times each product of two components, such as
    4 x y = m01 + m10. The four products with the largest component are scaled to length 1.
    """
    trace = m[0, 0] + m[1, 1] + m[2, 2]
    largest = max(trace, m[0, 0], m[1, 1], m[2, 2])
    xy, xz, yz = m[0, 1] + m[1, 0], m[0, 2] + m[2, 0], m[1, 2] + m[2, 1]
    wx, wy, wz = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]
    square = 1 + 2 * largest - trace
    if largest == trace:
        x, y, z, w = wx, wy, wz, square
    elif largest == m[0, 0]:
        x, y, z, w = square, xy, xz, wx
    elif largest == m[1, 1]:
        x, y, z, w = xy, square, yz, wy
    else:
        x, y, z, w = xz, yz, square, wz
    scale = 1 / math.sqrt(x * x + y * y + z * z + w * w)
    return x * scale, y * scale, z * scale, w * scale
