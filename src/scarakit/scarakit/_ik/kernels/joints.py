"""Moving, comparing and drawing joint values, always within their limits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    Quat,
    Vec,
    about,
    angle_between,
    compose,
    cross,
    exp,
    inverse,
    length,
    log,
    put,
    quat,
    rotate,
    scaled,
    vec,
)
from scarakit._ik.kernels.jit import part
from scarakit._ik.kernels.tree import BALL

FULL_TURN = 2 * math.pi  # rad
FIRST_STATE = 20011  # of `uniform`; any will do, and a fixed one makes each solve repeatable

_PARALLEL = 1e-12  # two unit vectors with a shorter cross product define no axis
_SKEW = 0.1  # added to a shuffled copy of an axis, to give a vector that is not parallel to it
# The multiplier and the modulus, 2^31 - 1, of Park and Miller's generator.
_MULTIPLIER, _MODULUS = 48271, 2147483647
_HALF_MODULUS = 1073741823.5  # scales the generator's state to the range from 0 to 2

# Every independent joint of the body; a floating one is three slides and a ball.
JOINT = np.dtype(
    [
        ("kind", "i8"),
        ("index", "i8"),  # of its first value in q
        ("column", "i8"),  # its first in the Jacobian; -1 where the solve may not move it
        ("users", "i8"),  # how many of the goals' links it moves
        ("periodic", "i8"),  # whether each of its angles has an equal within the limits
        ("lower", "f8"),
        ("upper", "f8"),  # of a ball: the largest tilt of `axis`
        ("middle", "f8"),  # random starts are within `spread` of this
        ("spread", "f8"),
        ("axis", "f8", 3),
    ]
)


@part
def tilt(joint: Any, rotation: Quat) -> tuple[float, Vec]:
    """Return a ball's tilt in rad, and the unit axis in its child's frame about which that grows.

    The tilt is the angle between the joint's axis a and R^-1 a, where R is `rotation`.
    """
    axis = vec(joint["axis"], 0)
    rest = rotate(inverse(rotation), axis)
    across = cross(rest, axis)
    if length(across) < _PARALLEL:
        across = cross(axis, (axis[1], -axis[2], axis[0] + _SKEW))
    return angle_between(rest, axis), scaled(across, 1 / length(across))


@part
def move(joints: Any, q: Array, step: Array, wrap: bool, moved: Array) -> None:
    """Set `moved` to q + step, within the limits.

    q is (nq,), and `step` has an entry for each column of the Jacobian. A ball's rotation R becomes
    R exp(step). With `wrap`, a periodic joint that passes a limit comes back by whole turns.
    """
    for joint in joints:
        index, column = joint["index"], joint["column"]
        if joint["kind"] == BALL:
            rotation = quat(q, index)
            if column >= 0:
                rotation = compose(rotation, exp(vec(step, column)))
            if joint["upper"] < math.pi:
                angle, across = tilt(joint, rotation)
                rotation = compose(rotation, about(across, min(joint["upper"] - angle, 0.0)))
            put(moved, index, rotation)
            continue
        value = q[index] + step[column] if column >= 0 else q[index]
        if wrap and joint["periodic"] and not joint["lower"] <= value <= joint["upper"]:
            value = nearest_turn(joint, value, value)
        moved[index] = min(max(value, joint["lower"]), joint["upper"])


@part
def nearest_turn(joint: Any, value: float, preferred: float) -> float:
    """Add whole turns to an angle, so that it is within the limits and nearest `preferred`."""
    preferred = min(max(preferred, joint["lower"] + math.pi), joint["upper"] - math.pi)
    value += FULL_TURN * np.rint((preferred - value) / FULL_TURN)
    return float(min(max(value, joint["lower"]), joint["upper"]))


@part
def difference(joints: Any, q: Array, other: Array, step: Array) -> None:
    """Write the step that leads from `other` to q. For a ball, that is log(R_other^-1 R_q)."""
    for joint in joints:
        index, column = joint["index"], joint["column"]
        if column >= 0 and joint["kind"] == BALL:
            put(step, column, log(compose(inverse(quat(other, index)), quat(q, index))))
        elif column >= 0:
            step[column] = q[index] - other[index]


@part
def uniform(state: Any) -> float:
    """Draw a number from -1 to 1, and advance `state`, which is an array of one integer.

    It uses Park and Miller's generator, which gives the same numbers with and without numba.
    """
    state[0] = state[0] * _MULTIPLIER % _MODULUS
    return float(state[0] / _HALF_MODULUS - 1)


@part
def draw(joint: Any, state: Any, q: Array) -> None:
    """Give a joint a random value. A ball may tilt too far, until it is next moved."""
    if joint["column"] < 0 or joint["spread"] == 0:
        return
    if joint["kind"] == BALL:
        turn = uniform(state), uniform(state), uniform(state)
        put(q, joint["index"], exp(scaled(turn, joint["spread"])))
    else:
        q[joint["index"]] = joint["middle"] + joint["spread"] * uniform(state)
