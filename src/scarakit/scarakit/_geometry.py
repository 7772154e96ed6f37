"""Rotations, rigid transforms and checked vectors. Quaternions are (x, y, z, w)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from scarakit._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[np.float64]"
Indices: TypeAlias = "NDArray[np.intp]"
Mask: TypeAlias = "NDArray[np.bool_]"
Vector: TypeAlias = "Sequence[float] | Array"

_Number = TypeVar("_Number", np.float64, np.intp)

TURN = 2 * math.pi
_IDENTITY = np.eye(4)


class Pose(NamedTuple):
    """The tool's position in the base frame, and its yaw about the arm's axes."""

    x: float
    y: float
    z: float
    yaw: float


def as_array(values: Any, what: str) -> Array:
    """Return `values` as an array of floats, or raise InputError."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numbers, not {values!r:.60}") from error


def as_vector(values: Any, what: str, *lengths: int) -> Array:
    """Return `values` as finite floats of one of these lengths, or raise InputError."""
    vector = as_array(values, what)
    if vector.ndim != 1 or len(vector) not in lengths:
        got = len(vector) if vector.ndim == 1 else f"the shape {vector.shape}"
        raise InputError(f"{what} needs {' or '.join(map(str, lengths))} numbers, got {got}")
    if not (np.abs(vector) < 1e99).all():
        raise InputError(f"{what} must be finite and within 1e99, got {vector.tolist()}")
    return vector


def as_rows(values: Any, what: str, *lengths: int) -> Array:
    """Return `values` as a table with rows of one of these lengths, or raise InputError."""
    rows = as_array(values, what)
    if rows.size == 0 and rows.ndim == 1:
        return rows.reshape(0, lengths[0])
    if rows.ndim != 2 or rows.shape[1] not in lengths:
        wanted = " or ".join(map(str, lengths))
        raise InputError(f"{what} needs the shape (n, {wanted}), got {rows.shape}")
    return rows


def show(values: Vector, digits: int = 4) -> str:
    """A point as it appears in messages."""
    return "(" + ", ".join(f"{round(float(v), digits) + 0.0:g}" for v in values) + ")"


def wrap(angles: Array) -> Array:
    """The same angles, between -pi and pi."""
    return angles - TURN * np.rint(angles / TURN)


def steps(values: NDArray[_Number]) -> NDArray[_Number]:
    """The differences of neighbours along the last axis: `np.diff` at a third of its cost."""
    found: NDArray[_Number] = np.subtract(values[..., 1:], values[..., :-1])
    return found


def norms(rows: Array) -> Array:
    """The length of each row; several times as fast as numpy.linalg.norm on short rows."""
    lengths: Array = np.sqrt(np.einsum("...i,...i->...", rows, rows))
    return lengths


def skew(vector: Vector) -> Array:
    """The matrix that takes the cross product with `vector` from the left."""
    x, y, z = vector
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def rotation_about(axis: Vector, angle: float) -> Array:
    """Rodrigues' formula, for a unit axis."""
    k = skew(axis)
    return np.eye(3) + math.sin(angle) * k + (1 - math.cos(angle)) * (k @ k)


def rotation_from_vector(vector: Vector) -> Array:
    """The rotation about `vector` by its length."""
    angle = math.hypot(*vector)
    return rotation_about(np.divide(vector, angle), angle) if angle else np.eye(3)


def rotation_from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """URDF's convention: about the fixed x, then y, then z axis."""
    cr, cp, cy = math.cos(roll), math.cos(pitch), math.cos(yaw)
    sr, sp, sy = math.sin(roll), math.sin(pitch), math.sin(yaw)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rpy_from_rotation(rotation: Array) -> tuple[float, float, float]:
    """The inverse of `rotation_from_rpy`, exact also where the pitch is a quarter turn."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    rest = rotation_from_rpy(0.0, 0.0, -yaw) @ rotation
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def rotation_from_quaternion(quaternion: Vector) -> Array:
    """The quaternion need not be of unit length."""
    length = math.hypot(*quaternion)
    if not 1e-9 < length < math.inf:
        raise InputError(f"the quaternion {show(quaternion)} is no rotation")
    x, y, z, w = (float(part) / length for part in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def rotations_from_quaternions(quaternions: Array) -> Array:
    """(..., 4) to (..., 3, 3)."""
    unit = quaternions / norms(quaternions)[..., None]
    k = np.tensordot(unit[..., :3], [skew(axis) for axis in np.eye(3)], 1)
    rotations: Array = np.eye(3) + 2 * (unit[..., 3, None, None] * k + k @ k)
    return rotations


def quaternion_from_rotation(rotation: Array) -> Array:
    """Shepperd's method: divide by the largest component. The result has w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    row = rows[max(range(4), key=lambda i: rows[i][i])]
    quaternion: Array = np.array(row) / math.copysign(math.hypot(*row), row[3])
    return quaternion


def vector_from_rotation(rotation: Array) -> Array:
    """The axis of a rotation, scaled by its angle (0 to pi)."""
    quaternion = quaternion_from_rotation(rotation)
    sine = math.hypot(*quaternion[:3])
    scale: float = 2 * math.atan2(sine, quaternion[3]) / sine if sine else 2.0
    return quaternion[:3] * scale


def transform(rotation: Array | None = None, position: Vector = (0.0, 0.0, 0.0)) -> Array:
    """A homogeneous 4x4 matrix."""
    matrix = _IDENTITY.copy()
    if rotation is not None:
        matrix[:3, :3] = rotation
    matrix[:3, 3] = position
    return matrix


def invert(matrix: Array) -> Array:
    """The inverse of a rigid transform."""
    rotation = matrix[:3, :3].T
    return transform(rotation, -rotation @ matrix[:3, 3])


def dh_matrix(theta: float, d: float, a: float, alpha: float) -> Array:
    """The standard Denavit-Hartenberg transform Rz(theta) Tz(d) Tx(a) Rx(alpha)."""
    theta, d, a, alpha = as_vector((theta, d, a, alpha), "a DH row", 4)
    ct, st, ca, sa = math.cos(theta), math.sin(theta), math.cos(alpha), math.sin(alpha)
    return np.array(
        [
            [ct, -st * ca, st * sa, a * ct],
            [st, ct * ca, -ct * sa, a * st],
            [0.0, sa, ca, d],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )
