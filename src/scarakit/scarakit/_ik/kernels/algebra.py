"""Vectors and quaternions as tuples, which the compiler keeps in registers.

A quaternion is (x, y, z, w). It is written (u, w) below, with u its first three entries.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from scarakit._ik.kernels.jit import part

Vec: TypeAlias = tuple[float, float, float]
Quat: TypeAlias = tuple[float, float, float, float]

ZERO = (0.0, 0.0, 0.0)
AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))  # the unit vectors x, y and z
TINY = 1e-300  # stands in for a divisor of zero


@part
def vec(values: Any, at: int) -> Vec:
    """Read a vector from the three entries that start at index `at`."""
    return values[at], values[at + 1], values[at + 2]


@part
def quat(values: Any, at: int) -> Quat:
    """Read a quaternion from the four entries that start at index `at`."""
    return values[at], values[at + 1], values[at + 2], values[at + 3]


@part
def put(values: Any, at: int, parts: tuple[float, ...]) -> None:
    """Write `parts` into `values`, starting at index `at`."""
    for i in range(len(parts)):
        values[at + i] = parts[i]


@part
def copy(source: Any, target: Any) -> None:
    """Do `target[:] = source` in a loop, as that statement takes seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@part
def scaled(a: Vec, factor: float) -> Vec:
    """Return factor * a."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@part
def plus(a: Vec, b: Vec, factor: float) -> Vec:
    """Return a + factor * b."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@part
def dot(a: Vec, b: Vec) -> float:
    """Return the dot product a . b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@part
def cross(a: Vec, b: Vec) -> Vec:
    """Return the cross product a x b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@part
def length(a: Vec) -> float:
    """Return the Euclidean length |a|."""
    return math.sqrt(dot(a, a))


@part
def angle_between(a: Vec, b: Vec) -> float:
    """Return atan2(|a x b|, a . b) in rad. Unlike the arc cosine, it is accurate near 0 and pi."""
    return math.atan2(length(cross(a, b)), dot(a, b))


@part
def compose(a: Quat, b: Quat) -> Quat:
    """Return the Hamilton product a b, which rotates a vector by b and then by a.

    (u_a, w_a) (u_b, w_b) = (w_a u_b + w_b u_a + u_a x u_b, w_a w_b - u_a . u_b).
    """
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@part
def inverse(a: Quat) -> Quat:
    """Return the conjugate (-u, w), which is the inverse of a unit quaternion."""
    return -a[0], -a[1], -a[2], a[3]


@part
def rotate(rotation: Quat, a: Vec) -> Vec:
    """Rotate a vector by the unit quaternion (u, w): a + 2 w (u x a) + 2 u x (u x a)."""
    axis = rotation[0], rotation[1], rotation[2]
    across = cross(axis, a)
    return plus(plus(a, across, 2 * rotation[3]), cross(axis, across), 2.0)


@part
def about(axis: Vec, angle: float) -> Quat:
    """Return the rotation about a unit axis: (axis sin(angle / 2), cos(angle / 2))."""
    sine = math.sin(angle / 2)
    return axis[0] * sine, axis[1] * sine, axis[2] * sine, math.cos(angle / 2)


@part
def exp(turn: Vec) -> Quat:
    """Return the quaternion of a rotation vector, which is the axis times the angle in rad."""
    angle = length(turn)
    return about(scaled(turn, 1 / max(angle, TINY)), angle)


@part
def log(rotation: Quat) -> Vec:
    """Return a quaternion's rotation vector: the axis times the angle, from 0 to pi rad.

    The angle is 2 atan2(|u|, |w|), and the axis is sign(w) u / |u|.
    """
    axis = rotation[0], rotation[1], rotation[2]
    sine = max(length(axis), TINY)
    return scaled(axis, math.copysign(2 * math.atan2(sine, abs(rotation[3])) / sine, rotation[3]))
