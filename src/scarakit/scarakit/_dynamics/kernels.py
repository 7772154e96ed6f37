"""The recursive Newton-Euler and composite rigid body algorithms, over rows of states.

Vectors are tuples and matrices are tuples of rows, which the compiler keeps in registers. The
helpers stay in this file because numba's cache does not notice a change in another.

A tree (see `tree.py`) is two tables with a row for each segment: `joints`, (rows, 4), and
`numbers`, (rows, NUMBERS). For n states, q is (n, nq), and v and a are (n, nv). For both
algorithms, see Featherstone, *Rigid Body Dynamics Algorithms*.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from scarakit._compile import kernel
from scarakit._geometry import Array, Indices

Vec: TypeAlias = tuple[float, float, float]
Mat: TypeAlias = tuple[Vec, Vec, Vec]


def _columns(*indices: int) -> list[int]:
    """Return numpy integers, as numba would compile a helper anew for each Python constant."""
    return list(np.array(indices, dtype=np.intp))


# The kinds of joint. The first two move about or along the z axis of their row's frame.
TURN, SLIDE, BALL, FLOATING = range(4)
# The columns of a tree's `joints`.
PARENT, KIND, Q_START, V_START = range(4)
# The columns of its `numbers`. The moment (mass times centre) and inertia are about the joint.
ROTATION, POSITION, MULTIPLIER, OFFSET, MASS, MOMENT, INERTIA = _columns(0, 9, 12, 13, 14, 15, 18)
NUMBERS = 27  # columns in all
# A table for work has a row's present ROTATION and POSITION in its parent, and then these:
# its angular velocity, its angular and linear acceleration, and its load, all in the row's frame.
OMEGA, ALPHA, ACCELERATION, FORCE, TORQUE = _columns(12, 15, 18, 21, 24)

ZERO = (0.0, 0.0, 0.0)


@kernel
def _add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def _scale(k: float, a: Vec) -> Vec:
    return k * a[0], k * a[1], k * a[2]


@kernel
def _dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _times(m: Mat, a: Vec) -> Vec:
    return _dot(m[0], a), _dot(m[1], a), _dot(m[2], a)


@kernel
def _transposed_times(m: Mat, a: Vec) -> Vec:
    return _add(_add(_scale(a[0], m[0]), _scale(a[1], m[1])), _scale(a[2], m[2]))


@kernel
def _vec(table: Array, row: int, column: int) -> Vec:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@kernel
def _mat(table: Array, row: int, column: int) -> Mat:
    return _vec(table, row, column), _vec(table, row, column + 3), _vec(table, row, column + 6)


@kernel
def _put(table: Array, row: int, column: int, a: Vec) -> None:
    table[row, column], table[row, column + 1], table[row, column + 2] = a


@kernel
def _accumulate(table: Array, row: int, column: int, a: Vec) -> None:
    _put(table, row, column, _add(_vec(table, row, column), a))


@kernel
def _from_quaternion(x: float, y: float, z: float, w: float) -> Mat:
    """Return R = I + k (w K + K^2), where K u = (x, y, z) x u and k = 2 / |quaternion|^2."""
    k = 2 / (x * x + y * y + z * z + w * w)
    return (
        (1 - k * (y * y + z * z), k * (x * y - z * w), k * (x * z + y * w)),
        (k * (x * y + z * w), 1 - k * (x * x + z * z), k * (y * z - x * w)),
        (k * (x * z - y * w), k * (y * z + x * w), 1 - k * (x * x + y * y)),
    )


@kernel
def _place(joints: Indices, numbers: Array, q: Array, state: int, work: Array) -> None:
    """Write each row's rotation and position in its parent into `work`."""
    for i in range(1, len(joints)):
        kind, start = joints[i, KIND], joints[i, Q_START]
        value = numbers[i, MULTIPLIER] * q[state, start] + numbers[i, OFFSET]
        shift = ZERO
        if kind == TURN:
            c, s = math.cos(value), math.sin(value)
            turn = (c, -s, 0.0), (s, c, 0.0), (0.0, 0.0, 1.0)
        elif kind == SLIDE:
            turn = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
            shift = 0.0, 0.0, value
        else:
            if kind == FLOATING:
                shift = _vec(q, state, start)
                start += 3
            x, y, z = _vec(q, state, start)
            turn = _from_quaternion(x, y, z, q[state, start + 3])
        origin = _mat(numbers, i, ROTATION)
        for k in range(3):
            _put(work, i, ROTATION + 3 * k, _transposed_times(turn, origin[k]))
        _put(work, i, POSITION, _add(_vec(numbers, i, POSITION), _times(origin, shift)))


@kernel
def _motion(kind: int, multiplier: float, rates: Array, row: int, start: int) -> tuple[Vec, Vec]:
    """Return the linear and angular motion that a joint's rates give its child."""
    if kind == TURN:
        return ZERO, (0.0, 0.0, multiplier * rates[row, start])
    if kind == SLIDE:
        return (0.0, 0.0, multiplier * rates[row, start]), ZERO
    if kind == BALL:
        return ZERO, _vec(rates, row, start)
    return _vec(rates, row, start), _vec(rates, row, start + 3)


@kernel
def _project(
    kind: int, multiplier: float, force: Vec, torque: Vec, out: Array, row: int, start: int
) -> None:
    """Add the part of a load that a joint's actuator bears: the transpose of `_motion`."""
    if kind == TURN:
        out[row, start] += multiplier * torque[2]
    elif kind == SLIDE:
        out[row, start] += multiplier * force[2]
    elif kind == BALL:
        _accumulate(out, row, start, torque)
    else:
        _accumulate(out, row, start, force)
        _accumulate(out, row, start + 3, torque)


@kernel
def _rotational_acceleration(omega: Vec, alpha: Vec, point: Vec) -> Vec:
    """Return alpha x p + omega x (omega x p), for a point p that turns with a frame."""
    return _add(_cross(alpha, point), _cross(omega, _cross(omega, point)))


@kernel
def _in_parent(work: Array, i: int, force: Vec, torque: Vec) -> tuple[Vec, Vec]:
    """Express a load on row i, at (R, p), in its parent's frame: (R f, R n + p x R f)."""
    rotation = _mat(work, i, ROTATION)
    force = _times(rotation, force)
    return force, _add(_times(rotation, torque), _cross(_vec(work, i, POSITION), force))


@kernel
def _outward(joints: Indices, numbers: Array, v: Array, a: Array, state: int, work: Array) -> None:
    """Find each row's motion, and the force and torque that this takes, in that row's frame.

    A row is at (R, p) in its parent, whose motion has the suffix 0. Its joint adds the linear
    velocity s and the angular velocity u, with the derivatives s' and u'. With w0 = R^T omega0::

        omega = w0 + u
        alpha = R^T alpha0 + u' + w0 x u
        a = R^T (a0 + alpha0 x p + omega0 x (omega0 x p)) + s' + (w0 + omega) x s

    For the mass m, the moment h = m c and the inertia I about the row's origin, Newton's and
    Euler's equations are::

        force = m a + alpha x h + omega x (omega x h)
        torque = I alpha + omega x I omega + h x a
    """
    for i in range(1, len(joints)):
        parent, kind, start = joints[i, PARENT], joints[i, KIND], joints[i, V_START]
        slide, spin = _motion(kind, numbers[i, MULTIPLIER], v, state, start)
        slide_rate, spin_rate = _motion(kind, numbers[i, MULTIPLIER], a, state, start)
        rotation = _mat(work, i, ROTATION)
        omega, alpha = _vec(work, parent, OMEGA), _vec(work, parent, ALPHA)
        linear = _add(
            _vec(work, parent, ACCELERATION),
            _rotational_acceleration(omega, alpha, _vec(work, i, POSITION)),
        )

        carried = _transposed_times(rotation, omega)
        omega = _add(carried, spin)
        alpha = _add(_transposed_times(rotation, alpha), _add(spin_rate, _cross(carried, spin)))
        coriolis = _cross(_add(carried, omega), slide)
        linear = _add(_transposed_times(rotation, linear), _add(slide_rate, coriolis))
        _put(work, i, OMEGA, omega)
        _put(work, i, ALPHA, alpha)
        _put(work, i, ACCELERATION, linear)

        moment, inertia = _vec(numbers, i, MOMENT), _mat(numbers, i, INERTIA)
        euler = _add(_times(inertia, alpha), _cross(omega, _times(inertia, omega)))
        _put(
            work,
            i,
            FORCE,
            _add(_scale(numbers[i, MASS], linear), _rotational_acceleration(omega, alpha, moment)),
        )
        _put(work, i, TORQUE, _add(euler, _cross(moment, linear)))


@kernel
def newton_euler(
    joints: Indices,
    numbers: Array,
    gravity: Array,
    q: Array,
    v: Array,
    a: Array,
    work: Array,
    out: Array,
) -> None:
    """Add each state's torques to its row of `out`, (n, nv).

    The outward pass finds the load that each row's motion takes. The inward pass adds each load to
    the parent's, and gives each joint the part along its axes. Gravity enters as an upward
    acceleration of the ground. `work` is zeros, shaped like `numbers`.
    """
    _put(work, 0, ACCELERATION, (-gravity[0], -gravity[1], -gravity[2]))
    for state in range(len(q)):
        _place(joints, numbers, q, state, work)
        _outward(joints, numbers, v, a, state, work)
        for i in range(len(joints) - 1, 0, -1):
            force, torque = _vec(work, i, FORCE), _vec(work, i, TORQUE)
            kind, start = joints[i, KIND], joints[i, V_START]
            _project(kind, numbers[i, MULTIPLIER], force, torque, out, state, start)
            force, torque = _in_parent(work, i, force, torque)
            _accumulate(work, joints[i, PARENT], FORCE, force)
            _accumulate(work, joints[i, PARENT], TORQUE, torque)


@kernel
def newton_euler_once(
    joints: Indices,
    numbers: Array,
    losses: Array,
    gravity: Array,
    nq: int,
    q: Array,
    v: Array,
    a: Array,
    out: Array,
) -> bool:
    """Add one state's torques to `out`. Return False for a wrong length or a value not finite.

    A row of `losses` is a joint's first rate, the one after its last, its damping b and its dry
    friction c. They add (b + c / |v|) v.
    """
    if len(q) != nq or len(v) != len(out) or len(a) != len(out):
        return False
    rows = q[np.newaxis], v[np.newaxis], a[np.newaxis]
    newton_euler(joints, numbers, gravity, *rows, np.zeros(numbers.shape), out[np.newaxis])
    for row in range(len(losses)):
        first, stop, speed = int(losses[row, 0]), int(losses[row, 1]), 0.0
        for j in range(first, stop):
            speed = math.hypot(speed, v[j])
        for j in range(first, stop if speed > 0 else first):
            out[j] += (losses[row, 2] + losses[row, 3] / speed) * v[j]
    return math.isfinite(out.sum() + q.sum() + v.sum() + a.sum())


@kernel
def _momentum(table: Array, i: int, linear: Vec, angular: Vec) -> tuple[Vec, Vec]:
    """Return row i's momenta for the motion (v, w): m v + w x h, and I w + h x v."""
    moment = _vec(table, i, MOMENT)
    return (
        _add(_scale(table[i, MASS], linear), _cross(angular, moment)),
        _add(_times(_mat(table, i, INERTIA), angular), _cross(moment, linear)),
    )


@kernel
def _sum_inertias(joints: Indices, numbers: Array, work: Array) -> None:
    """Give each row of `work` the MASS, MOMENT and INERTIA of all that it carries."""
    for i in range(len(joints)):
        for column in range(MASS, NUMBERS):
            work[i, column] = numbers[i, column]
    for i in range(len(joints) - 1, 0, -1):
        parent, rotation = joints[i, PARENT], _mat(work, i, ROTATION)
        position = _vec(work, i, POSITION)
        work[parent, MASS] += work[i, MASS]
        moment = _add(_times(rotation, _vec(work, i, MOMENT)), _scale(work[i, MASS], position))
        _accumulate(work, parent, MOMENT, moment)
        for k in range(3):  # the angular momentum of a unit turn about each of the parent's axes
            axis = rotation[k]
            linear = _cross(axis, _transposed_times(rotation, position))
            force, torque = _momentum(work, i, linear, axis)
            _accumulate(work, parent, INERTIA + 3 * k, _in_parent(work, i, force, torque)[1])


@kernel
def composite_bodies(
    joints: Indices, numbers: Array, q: Array, units: Array, work: Array, out: Array
) -> None:
    """Add half of each state's mass matrix to its nv rows of `out`; its transpose is the rest.

    A unit rate of one joint moves all that it carries as one rigid body. The part of that body's
    momentum along each joint above is an entry of M. `out` is (n * nv, nv), `units` is the 6x6
    identity, and `work` is shaped like `numbers`.
    """
    for state in range(len(q)):
        _place(joints, numbers, q, state, work)
        _sum_inertias(joints, numbers, work)
        for i in range(1, len(joints)):
            for k in range((1, 1, 3, 6)[joints[i, KIND]]):  # each kind's number of rates
                row = state * out.shape[1] + joints[i, V_START] + k
                linear, angular = _motion(joints[i, KIND], numbers[i, MULTIPLIER], units, k, 0)
                force, torque = _momentum(work, i, linear, angular)
                above, share = i, 0.5  # the transpose adds the other half of a diagonal block
                while above:
                    kind, start = joints[above, KIND], joints[above, V_START]
                    borne = _scale(share, force), _scale(share, torque)
                    _project(kind, numbers[above, MULTIPLIER], *borne, out, row, start)
                    force, torque = _in_parent(work, above, force, torque)
                    above, share = joints[above, PARENT], 1.0
