"""Rotations and rigid transforms, as numpy arrays.

A rotation is a 3x3 matrix, a transform is a 4x4 one, and a quaternion is (x, y, z, w), as in ROS.
Angles are in rad, and positions in m. `Array` is the type of a numpy array of floats.

Example:
    >>> import math
    >>> from scarakit import geometry
    >>> pointing_down = geometry.rotation_from_rpy(math.pi, 0, 0)
    >>> pose = geometry.transform(pointing_down, [0.3, 0.1, 0.2])
    >>> (geometry.invert(pose) @ [0.3, 0.1, 0.0, 1.0]).round(6).tolist()[2]
    0.2
"""

from scarakit._geometry import (
    Array,
    invert,
    quaternion_from_rotation,
    rotation_about,
    rotation_from_quaternion,
    rotation_from_rpy,
    rpy_from_rotation,
    transform,
)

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
