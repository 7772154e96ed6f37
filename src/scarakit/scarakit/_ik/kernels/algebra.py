"""Vectors and quaternions as tuples, which compile to registers."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from scarakit._ik.kernels.jit import part

Vec: TypeAlias = tuple[float, float, float]
Quat: TypeAlias = tuple[float, float, float, float]

ZERO = (0.0, 0.0, 0.0)
AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@part
def vec(values: Any, at: int) -> Vec:
    return values[at], values[at + 1], values[at + 2]


@part
def quat(values: Any, at: int) -> Quat:
    return values[at], values[at + 1], values[at + 2], values[at + 3]


@part
def put(values: Any, at: int, parts: tuple[float, ...]) -> None:
    for i in range(len(parts)):
        values[at + i] = parts[i]


@part
def copy(source: Any, target: Any) -> None:
    """`target[:] = source`, which takes seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@part
def scaled(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@part
def plus(a: Vec, b: Vec, factor: float) -> Vec:
    """a + factor b."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@part
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@part
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@part
def length(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@part
def angle_between(a: Vec, b: Vec) -> float:
    return math.atan2(length(cross(a, b)), dot(a, b))


@part
def compose(a: Quat, b: Quat) -> Quat:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@part
def inverse(a: Quat) -> Quat:
    return -a[0], -a[1], -a[2], a[3]


@part
def rotate(rotation: Quat, a: Vec) -> Vec:
    axis = rotation[0], rotation[1], rotation[2]
    across = cross(axis, a)
    return plus(plus(a, across, 2 * rotation[3]), cross(axis, across), 2.0)


@part
def about(axis: Vec, angle: float) -> Quat:
    """The rotation about a unit axis."""
    sine = math.sin(angle / 2)
    return axis[0] * sine, axis[1] * sine, axis[2] * sine, math.cos(angle / 2)


@part
def exp(turn: Vec) -> Quat:
    angle = length(turn)
    return about(scaled(turn, 1 / max(angle, 1e-300)), angle)


@part
def log(rotation: Quat) -> Vec:
    """The axis, scaled by the angle (0 to pi)."""
    axis = rotation[0], rotation[1], rotation[2]
    sine = max(length(axis), 1e-300)
    return scaled(axis, math.copysign(2 * math.atan2(sine, abs(rotation[3])) / sine, rotation[3]))
