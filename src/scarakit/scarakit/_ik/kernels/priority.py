"""A serial arm's kinematics in strict order: position, then orientation, then staying put.

The rank of each level is fixed for an arm, not guessed at each pose, so results are smooth.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    AXES,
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
_STRIDE = 0.2  # the most that a joint moves between two solves, lest it change branch
_PUSH = 20.0  # rad: two thirds into a margin, the push matches the pull of an origin that far away
_DEEPEST = 0.95  # of a margin
_OFF_SURFACE = 1e-6  # m that a path may leave what an arm of rank 1 or 2 can reach


class Chain(NamedTuple):
    nodes: Any  # the last one carries the tool
    tip: Array  # the tool's position and quaternion on that node
    position_rank: int
    orientation_rank: int  # with the position held


@entry
def resolve_rows(
    chain: Chain, qs: Array, twist: Array, poses: Array, jacobians: Array, rates: Array
) -> None:
    """The tool's pose for each q; and for as many as `jacobians` has room for, those and `rates`.

    A row of `rates` is the joint rates for `twist`, then each level's least singular value.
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
    """Joint values for poses (position, quaternion) in a row; returns how many it got to."""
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
            elif stride < 1e-7:
                return i
            else:
                stride /= 4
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
    gain, resolved, before, step = spare[:size], spare[size], spare[size + 1], spare[size + 2]
    last = travelled = 0.0
    for count in range(60):
        at, turned = _linearise(chain, q, frames, rows)
        miss, tilt = plus(position, at, -1.0), log(compose(rotation, inverse(turned)))
        for k in range(3):
            rows[k, size], rows[3 + k, size] = miss[k], tilt[k]
        _posture(origin, q, rows[6])
        first, second = _resolve(chain, rows, resolved)
        if not min(first, second) > _SINGULAR:
            return False
        norm = math.sqrt(_inner(resolved, resolved, size))
        if norm < 1e-14 or (count > 0 and last <= 2 * norm < 2e-11):
            return length(miss) < _OFF_SURFACE
        if count < 2:
            for i in range(size):
                for j in range(size):
                    gain[i, j] = 1.0 if i == j else 0.0
        elif last > 1e-11:
            _learn(gain, step, before, resolved)
        for i in range(size):
            step[i] = _inner(gain[i], resolved, size)
            q[i] += step[i]
        copy(resolved, before)
        last, travelled = norm, travelled + math.sqrt(_inner(step, step, size))
        if not travelled < _STRIDE:
            return False
    return False


@part
def _posture(origin: Array, q: Array, pull: Array) -> None:
    """The way back to the origin, and away from any edge that a joint has passed.

    `origin` has five rows: itself, the lower and the upper edges, and their margins to the joints'
    ends. The push sets in smoothly, and grows without bound at the end. The whole is divided
    by its steepest slope, which keeps the iteration stable and leaves its solution as it is.
    """
    steepest = 1.0
    for j in range(len(q)):
        up, rising = _barrier((origin[1, j] - q[j]) / origin[3, j])
        down, falling = _barrier((q[j] - origin[2, j]) / origin[4, j])
        pull[j] = origin[0, j] - q[j] + up - down
        steepest = max(steepest, 1 + rising / origin[3, j] + falling / origin[4, j])
    for j in range(len(q)):
        pull[j] /= steepest


@part
def _barrier(depth: float) -> tuple[float, float]:
    """The push at this share of a margin, and its slope. Next to the end it goes on straight."""
    within = min(max(depth, 0.0), _DEEPEST)
    push = _PUSH * within**3 / (1 - within)
    slope = _PUSH * within**2 * (3 - 2 * within) / (1 - within) ** 2
    return push + slope * max(depth - _DEEPEST, 0.0), slope


@part
def _learn(gain: Array, step: Array, before: Array, after: Array) -> None:
    """Broyden's update, so that `gain` maps the resolved step's last fall to the step taken."""
    size = len(step)
    for j in range(size):
        before[j] -= after[j]
    square = max(_inner(before, before, size), 1e-300)
    for i in range(size):
        lack = (step[i] - _inner(gain[i], before, size)) / square
        for j in range(size):
            gain[i, j] += lack * before[j]


@part
def _linearise(chain: Chain, q: Array, frames: Array, rows: Array) -> tuple[Vec, Quat]:
    """The tool's pose. The first six rows become its Jacobian, and all else zero."""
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
    """The step for rows [J | e], plus what they leave free of row 6; and two singular values."""
    size = len(step)
    linear = angular = math.inf
    for j in range(size):
        step[j] = 0.0
    for first in range(0, 6, 3):
        _orthogonalise(rows, first)
        for k in range(first, first + (chain.orientation_rank if first else chain.position_rank)):
            square = max(_inner(rows[k], rows[k], size), 1e-24)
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
    """Jacobi rotations, until three rows are orthogonal and sorted by length: their SVD."""
    size = rows.shape[1] - 1
    for _ in range(12):
        done = True
        for pair in range(3):
            a, b = rows[first + pair // 2], rows[first + min(pair + 1, 2)]
            aa, bb, ab = _inner(a, a, size), _inner(b, b, size), _inner(a, b, size)
            if aa < bb or abs(ab) > 1e-15 * math.sqrt(aa * bb) + 1e-30:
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
