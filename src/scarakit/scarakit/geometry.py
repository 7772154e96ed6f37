"""Rotations and rigid transforms, as numpy arrays.

A rotation is a 3x3 matrix, a transform is a 4x4 one, and a quaternion is (x, y, z, w), as in ROS.
Angles are in rad, and positions in m. `Array` is the type of a numpy array of floats. Nested lists
do as well. Each function raises `InputError` for a wrong shape, for a value that is not finite, and
for a matrix that is scaled, sheared or mirrored.

Example:
    >>> import math
    >>> from scarakit import geometry
    >>> pointing_down = geometry.rotation_from_rpy(math.pi, 0, 0)
    >>> pose = geometry.transform(pointing_down, [0.3, 0.1, 0.2])
    >>> (geometry.invert(pose) @ [0.3, 0.1, 0.0, 1.0]).round(6).tolist()[2]
    0.2
"""

from __future__ import annotations

import math

from scarakit import _geometry
from scarakit._errors import InputError
from scarakit._geometry import Array, Vector, as_array, as_transform, as_vector, check_rotation

__all__ = [
    "Array",
    "invert",
    "quaternion_from_rotation",
    "rotation_about",
    "rotation_from_quaternion",
    "rotation_from_rpy",
    "rpy_from_rotation",
    "transform",
]


def transform(rotation: Array | None = None, position: Vector = (0.0, 0.0, 0.0)) -> Array:
    """The 4x4 transform [[rotation, position], [0, 1]]; by default, the identity."""
    turn = None if rotation is None else _rotation(rotation)
    return _geometry.transform(turn, as_vector(position, "a position", 3))


def invert(matrix: Array) -> Array:
    """The inverse of a rigid transform [[R, p], [0, 1]], which is [[R^T, -R^T p], [0, 1]]."""
    matrix = as_transform(matrix, "a transform")
    as_vector(matrix[:3, 3], "a transform's position", 3)
    return _geometry.invert(matrix)


def rotation_about(axis: Vector, angle: float) -> Array:
    """The rotation by `angle` about an axis, by the right-hand rule. Any length but 0 will do."""
    direction = as_vector(axis, "an axis", 3)
    if not (length := math.hypot(*direction)):
        raise InputError("an axis needs a length, got (0, 0, 0)")
    return _geometry.rotation_about(direction / length, as_vector([angle], "an angle", 1)[0])


def rotation_from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """The rotation Rz(yaw) Ry(pitch) Rx(roll): about the fixed x, y and z in turn, as in a URDF."""
    return _geometry.rotation_from_rpy(*as_vector((roll, pitch, yaw), "roll, pitch and yaw", 3))


def rpy_from_rotation(rotation: Array) -> tuple[float, float, float]:
    """The roll, pitch and yaw of a rotation: the inverse of `rotation_from_rpy`."""
    return _geometry.rpy_from_rotation(_rotation(rotation))


def rotation_from_quaternion(quaternion: Vector) -> Array:
    """The rotation of a quaternion (x, y, z, w). Any length but 0 will do."""
    return _geometry.rotation_from_quaternion(as_vector(quaternion, "a quaternion", 4))


def quaternion_from_rotation(rotation: Array) -> Array:
    """The unit quaternion (x, y, z, w) of a rotation, with w >= 0."""
    return _geometry.quaternion_from_rotation(_rotation(rotation))


def _rotation(values: Array) -> Array:
    matrix = as_array(values, "a rotation")
    if matrix.shape != (3, 3):
        raise InputError(f"a rotation is a 3x3 matrix, got the shape {matrix.shape}")
    check_rotation(matrix)
    return matrix
