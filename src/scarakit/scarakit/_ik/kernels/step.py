"""One damped step that respects the limits.

The step solves (H + damping I) step = -g. Where it would pass a limit, a stiff spring holds it at
that limit, and the system is solved again. This is an active-set method with penalties.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import dot, quat, vec
from scarakit._ik.kernels.jit import part
from scarakit._ik.kernels.joints import tilt
from scarakit._ik.kernels.tree import BALL, SLIDE

_RIGID = 1e30  # a spring this stiff holds one coordinate exactly
_STIFF = 1e6  # one across several coordinates must leave digits for the rest
_AT_BOUND = 1e-12  # rad or m; a joint with less room than this is at its bound


class Quadratic(NamedTuple):
    """The model step . hessian . step / 2 + gradient . step, and room to minimise it.

    `hessian` and `factor` are (columns, columns), and the other arrays are (columns,).
    """

    hessian: Array  # its lower triangle
    gradient: Array
    low: Array  # the bounds of a step
    high: Array
    held: Array  # the bound that a coordinate is held at, or NaN
    cones: Array  # 1 at the first column of a ball that is held at its largest tilt
    factor: Array  # room for the Cholesky factor
    step: Array


@part
def bound(
    joints: Any, q: Array, travelled: Array, max_step: float, wrap: bool, low: Array, high: Array
) -> None:
    """Write the bounds of a step from q into `low` and `high`.

    A joint stays within its limits, unless it is periodic and may `wrap`. A turning joint also
    stays within `max_step` rad of the place from which `travelled` is measured.
    """
    for joint in joints:
        first = joint["column"]
        if first < 0:
            continue
        below, above = -math.inf, math.inf
        if joint["kind"] != BALL and not (wrap and joint["periodic"]):
            below, above = joint["lower"] - q[joint["index"]], joint["upper"] - q[joint["index"]]
        max_turn = math.inf if joint["kind"] == SLIDE else max_step
        for i in range(first, first + (3 if joint["kind"] == BALL else 1)):
            low[i] = min(max(below, -max_turn - travelled[i]), 0.0)
            high[i] = max(min(above, max_turn - travelled[i]), 0.0)


@part
def shorten(joints: Any, travelled: Array, max_turn: float, low: Array, high: Array) -> None:
    """Narrow the bounds, so that the joints that serve a goal turn at most `max_turn` rad in all.

    `travelled` is how far each has turned already.
    """
    for joint in joints:
        first = joint["column"]
        if first >= 0 and joint["users"] and joint["kind"] != SLIDE:
            for i in range(first, first + (3 if joint["kind"] == BALL else 1)):
                low[i] = min(max(low[i], -max_turn - travelled[i]), 0.0)
                high[i] = max(min(high[i], max_turn - travelled[i]), 0.0)


@part
def find_step(joints: Any, q: Array, model: Quadratic, damping: float) -> bool:
    """Minimise the damped model within its bounds, and leave the result in `model.step`.

    Each round holds what would pass a bound at that bound, and solves again. The result is False
    if the model has no minimum.
    """
    hessian, gradient, low, high, held, cones, factor, step = model
    size = len(step)
    for i in range(size):
        pressed = (
            high[i] < _AT_BOUND if gradient[i] < 0 else low[i] > -_AT_BOUND and gradient[i] > 0
        )
        held[i] = (high[i] if gradient[i] < 0 else low[i]) if pressed else math.nan
        cones[i] = 0.0
    for _ in range(size + 1):
        for i in range(size):
            for j in range(i):
                factor[i, j] = hessian[i, j]
            free = math.isnan(held[i])
            factor[i, i] = hessian[i, i] + damping if free else _RIGID
            step[i] = -gradient[i] if free else _RIGID * held[i]
        _hold_cones(joints, q, cones, factor, step)
        if not solve_cholesky(factor, step, size):
            return False
        settled = not _leaves_a_cone(joints, q, step, cones)
        for i in range(size):
            if math.isnan(held[i]) and not low[i] <= step[i] <= high[i]:
                held[i], settled = min(max(step[i], low[i]), high[i]), False
        if settled:
            break
    return True


@part
def _leaves_a_cone(joints: Any, q: Array, step: Array, cones: Array) -> bool:
    """Mark in `cones` each new ball that the step would tilt too far, and say if there was one."""
    found = False
    for joint in joints:
        first = joint["column"]
        if joint["kind"] == BALL and first >= 0 and joint["upper"] < math.pi and not cones[first]:
            angle, across = tilt(joint, quat(q, joint["index"]))
            if angle + dot(across, vec(step, first)) > joint["upper"]:
                cones[first], found = 1.0, True
    return found


@part
def _hold_cones(joints: Any, q: Array, cones: Array, matrix: Array, right: Array) -> None:
    """Add a spring that holds each marked ball at its largest tilt.

    With n the axis about which the tilt grows, its energy is k (n . step - (upper - tilt))^2 / 2.
    """
    for joint in joints:
        first = joint["column"]
        if first >= 0 and cones[first]:
            angle, across = tilt(joint, quat(q, joint["index"]))
            for i in range(3):
                right[first + i] += _STIFF * across[i] * (joint["upper"] - angle)
                for j in range(i + 1):
                    matrix[first + i, first + j] += _STIFF * across[i] * across[j]


@part
def solve_cholesky(matrix: Array, x: Array, size: int) -> bool:
    """Replace x by matrix^-1 x. Return False if the matrix is not positive definite.

    Only the lower triangle of the first `size` rows is read. It becomes the Cholesky factor L of
    matrix = L L^T, with the diagonal inverted. Then L y = x and L^T x = y give the solution.
    """
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest * matrix[j, j]
                x[i] -= matrix[i, j] * x[j]
            elif rest > 0:
                matrix[i, i] = 1 / math.sqrt(rest)
            else:
                return False
        x[i] *= matrix[i, i]
    for i in range(size - 1, -1, -1):
        x[i] *= matrix[i, i]
        for k in range(i):
            x[k] -= matrix[i, k] * x[i]
    return True
