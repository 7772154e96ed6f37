"""A serial arm's kinematics in strict order: position, then orientation, then staying put.

This is task-priority inverse kinematics: each level uses only the joint motions that leave the
levels before it undisturbed. The rank of each level is fixed for an arm, not guessed at each pose,
so results are smooth.

The working array `rows` is (7, joints + 1). Its first six rows are [J | e], the tool's Jacobian
beside the wanted motion, with the position first. The last row is the preferred step of the joints.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    AXES,
    TINY,
    ZERO,
    Quat,
    Vec,
    compose,
    copy,
    exp,
    inverse,
    length,
    log,
    plus,
    put,
    quat,
    scaled,
    vec,
)
from scarakit._ik.kernels.jit import entry, part
from scarakit._ik.kernels.tree import FRAME_SIZE, add_rates, forward, placed

_SINGULAR = 1e-7  # a singular value below this ends a path
_MOST_TRAVEL = 0.2  # rad or m that the joints may move between two solves, lest they change branch
# rad; about a third of the way into a margin, the barrier balances an origin that is 1 rad away
_BARRIER_GAIN = 20.0
_DEEPEST = 0.95  # of a margin; beyond this the barrier is a straight line, so that it stays finite
_OFF_SURFACE = 1e-6  # m that a path may leave what an arm of rank 1 or 2 can reach

_STRIDE_DIVISOR = 4  # shortens the stride towards the next pose after a solve that fails
_LEAST_STRIDE = 1e-7  # of the way between two poses; if so short a stride fails, the path ends
_ITERATIONS = 60  # the most in one solve
_CONVERGED = 1e-14  # rad or m; a step this short is at the level of rounding
_STALLED = 2e-11  # rad or m; so is a step below half of this, once steps no longer halve
_LEAST_SECANT = 1e-11  # rad or m; Broyden's update would learn only rounding from a shorter step

_LEAST_SQUARE = 1e-24  # of a singular value; keeps a division finite at a singularity
_SWEEPS = 12  # the most rounds of Jacobi rotations over the three pairs of rows
_ORTHOGONAL = 1e-15  # two rows count as orthogonal if the cosine between them is below this
_NEGLIGIBLE = 1e-30  # so do two rows whose dot product is below this, such as rows of zeros


class Chain(NamedTuple):
    """An arm as these kernels read it."""

    nodes: Any  # the last one carries the tool
    tip: Array  # the tool's position and quaternion on that node
    position_rank: int  # the number of directions in which the tool can move
    orientation_rank: int  # the number of axes about which it can turn with the position held


@entry
def resolve_rows(
    chain: Chain, qs: Array, twist: Array, poses: Array, jacobians: Array, rates: Array
) -> None:
    """Write the tool's position and quaternion into `poses`, (n, 7), for each of `qs`, (n, joints).

    For the first m of them, also fill in `jacobians`, (m, 6, joints), and `rates`, (m, joints + 2).
    A row of `rates` is the joint rates for `twist`, (6,), then each level's least singular value.
    """
    size = qs.shape[1]
    frames, rows = np.zeros((len(chain.nodes), FRAME_SIZE)), np.zeros((7, size + 1))
    for i in range(len(qs)):
        position, rotation = _linearise(chain, qs[i], frames, rows)
        put(poses[i], 0, position)
        put(poses[i], 3, rotation)
        if i < len(jacobians):
            for k in range(6):
                copy(rows[k, :size], jacobians[i, k])
                rows[k, size] = twist[k]
            rates[i, size], rates[i, size + 1] = _resolve(chain, rows, rates[i, :size])


@entry
def follow_rows(chain: Chain, targets: Array, start: Array, origin: Array, qs: Array) -> int:
    """Follow the poses `targets`, (n, 7), from `start`, and return how many were reached.

    Their joint values go into `qs`, (n, joints). `origin` is as for `_posture`. The way from one
    pose to the next is taken in strides, which shrink after a failure and double after a success.
    """
    size = len(start)
    frames, rows = np.zeros((len(chain.nodes), FRAME_SIZE)), np.zeros((7, size + 1))
    spare = np.zeros((size + 5, size))
    here, q = spare[size + 3], spare[size + 4]
    copy(start, here)
    position, rotation = _linearise(chain, here, frames, rows)
    for i in range(len(targets)):
        last_position, last_rotation = vec(targets[i], 0), quat(targets[i], 3)
        way = plus(last_position, position, -1.0)
        turn = log(compose(last_rotation, inverse(rotation)))
        left, stride = 1.0, 1.0
        while left > 0:
            then = max(left - stride, 0.0)
            position = plus(last_position, way, -then)
            rotation = compose(exp(scaled(turn, -then)), last_rotation)
            copy(here, q)
            if _converge(chain, position, rotation, origin, q, frames, rows, spare):
                copy(q, here)
                left, stride = then, 2 * stride
            elif stride < _LEAST_STRIDE:
                return i
            else:
                stride /= _STRIDE_DIVISOR
        copy(here, qs[i])
    return len(targets)


@part
def _converge(
    chain: Chain,
    position: Vec,
    rotation: Quat,
    origin: Array,
    q: Array,
    frames: Array,
    rows: Array,
    spare: Array,
) -> bool:
    """Move q to where the resolved step is zero.

    That step ignores curvature, which matters where a lower level is not met. Broyden's method
    learns it, and so converges to rounding where plain steps would crawl or overshoot.
    """
    size = len(q)
    inverse_slope, resolved, before, step = (
        spare[:size],
        spare[size],
        spare[size + 1],
        spare[size + 2],
    )
    last = travelled = 0.0
    for count in range(_ITERATIONS):
        at, turned = _linearise(chain, q, frames, rows)
        miss, tilt = plus(position, at, -1.0), log(compose(rotation, inverse(turned)))
        for k in range(3):
            rows[k, size], rows[3 + k, size] = miss[k], tilt[k]
        _posture(origin, q, rows[6])
        first, second = _resolve(chain, rows, resolved)
        if not min(first, second) > _SINGULAR:
            return False
        norm = math.sqrt(_inner(resolved, resolved, size))
        if norm < _CONVERGED or (count > 0 and last <= 2 * norm < _STALLED):
            return length(miss) < _OFF_SURFACE
        if count < 2:
            for i in range(size):
                for j in range(size):
                    inverse_slope[i, j] = 1.0 if i == j else 0.0
        elif last > _LEAST_SECANT:
            _learn(inverse_slope, step, before, resolved)
        for i in range(size):
            step[i] = _inner(inverse_slope[i], resolved, size)
            q[i] += step[i]
        copy(resolved, before)
        last, travelled = norm, travelled + math.sqrt(_inner(step, step, size))
        if not travelled < _MOST_TRAVEL:
            return False
    return False


@part
def _posture(origin: Array, q: Array, preferred: Array) -> None:
    """Write the preferred step: back to the origin, and away from any edge that a joint has passed.

    An edge is where the margin before a joint's limit begins. `origin` is (5, joints): the origin,
    the lower and the upper edges, and the widths of their margins. The step is divided by its
    steepest slope, which keeps the iteration stable and leaves its solution as it is.
    """
    steepest = 1.0
    for j in range(len(q)):
        up, rising = _barrier((origin[1, j] - q[j]) / origin[3, j])
        down, falling = _barrier((q[j] - origin[2, j]) / origin[4, j])
        preferred[j] = origin[0, j] - q[j] + up - down
        steepest = max(steepest, 1 + rising / origin[3, j] + falling / origin[4, j])
    for j in range(len(q)):
        preferred[j] /= steepest


@part
def _barrier(depth: float) -> tuple[float, float]:
    """Return the repulsion from a limit, in rad, and its slope, at this share of a margin.

    At the depth d it is k d^3 / (1 - d), with k = `_BARRIER_GAIN`. So it sets in smoothly, and
    grows steeply near the limit. Beyond `_DEEPEST` it follows its tangent.
    """
    within = min(max(depth, 0.0), _DEEPEST)
    repulsion = _BARRIER_GAIN * within**3 / (1 - within)
    slope = _BARRIER_GAIN * within**2 * (3 - 2 * within) / (1 - within) ** 2
    return repulsion + slope * max(depth - _DEEPEST, 0.0), slope


@part
def _learn(inverse_slope: Array, step: Array, before: Array, after: Array) -> None:
    """Apply Broyden's second update to G = `inverse_slope`, (joints, joints).

    With s the step taken and y = before - after, G += (s - G y) y^T / (y . y), so that G y = s.
    `before` is overwritten with y.
    """
    size = len(step)
    for j in range(size):
        before[j] -= after[j]
    square = max(_inner(before, before, size), TINY)
    for i in range(size):
        lack = (step[i] - _inner(inverse_slope[i], before, size)) / square
        for j in range(size):
            inverse_slope[i, j] += lack * before[j]


@part
def _linearise(chain: Chain, q: Array, frames: Array, rows: Array) -> tuple[Vec, Quat]:
    """Return the tool's pose. The first six rows become its Jacobian, and all else zero."""
    last = len(chain.nodes) - 1
    forward(chain.nodes, q, frames)
    position, rotation = placed(frames[last], chain.tip)
    for k in range(7):
        for j in range(len(q) + 1):
            rows[k, j] = 0.0
    for k in range(3):
        add_rates(chain.nodes, frames, last, position, AXES[k], ZERO, rows[k])
        add_rates(chain.nodes, frames, last, position, ZERO, AXES[k], rows[3 + k])
    return position, rotation


@part
def _resolve(chain: Chain, rows: Array, step: Array) -> tuple[float, float]:
    """Write the step for `rows`, and return the least singular values of the two levels.

    Once a level's rows are orthogonal, each row [a | e] within its rank adds a e / (a . a) to the
    step, which sums to the pseudoinverse's solution. The row is then projected out of all later
    levels, as in the Gram-Schmidt process. What is left of the preferred step is added last.
    """
    size = len(step)
    linear = angular = math.inf
    for j in range(size):
        step[j] = 0.0
    for first in range(0, 6, 3):
        _orthogonalise(rows, first)
        for k in range(first, first + (chain.orientation_rank if first else chain.position_rank)):
            square = max(_inner(rows[k], rows[k], size), _LEAST_SQUARE)
            linear, angular = (linear, math.sqrt(square)) if first else (math.sqrt(square), angular)
            for j in range(size):
                step[j] += rows[k, j] * rows[k, size] / square
            for lower in range(first + 3, 7):
                share = _inner(rows[lower], rows[k], size) / square
                for j in range(size + 1):
                    rows[lower, j] -= share * rows[k, j]
    for j in range(size):
        step[j] += rows[6, j]
    return linear, angular


@part
def _orthogonalise(rows: Array, first: int) -> None:
    """Rotate three rows until they are orthogonal and sorted by length: the one-sided Jacobi SVD.

    A pair of rows (a, b) is turned by the angle atan2(2 a . b, a . a - b . b) / 2. In the end, the
    rows' lengths are the singular values.
    """
    size = rows.shape[1] - 1
    for _ in range(_SWEEPS):
        done = True
        for pair in range(3):
            a, b = rows[first + pair // 2], rows[first + min(pair + 1, 2)]
            aa, bb, ab = _inner(a, a, size), _inner(b, b, size), _inner(a, b, size)
            if aa < bb or abs(ab) > _ORTHOGONAL * math.sqrt(aa * bb) + _NEGLIGIBLE:
                done = False
                angle = math.atan2(2 * ab, aa - bb) / 2
                cosine, sine = math.cos(angle), math.sin(angle)
                for j in range(size + 1):
                    a[j], b[j] = cosine * a[j] + sine * b[j], cosine * b[j] - sine * a[j]
        if done:
            break


@part
def _inner(a: Array, b: Array, size: int) -> float:
    total = 0.0
    for j in range(size):
        total += a[j] * b[j]
    return total
