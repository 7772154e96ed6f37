"""Rotations, rigid transforms and checked vectors.

Lengths are in metres and angles in radians. A rotation is a 3x3 matrix R whose columns are the
turned frame's axes. A quaternion is (x, y, z, w), with its scalar part last. A rigid transform is
the 4x4 matrix [[R, p], [0, 1]], which takes a point v of the moved frame to R v + p.
"""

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

TURN = 2 * math.pi  # rad
_IDENTITY = np.eye(4)
_LARGEST = 1e99  # in any unit; a product of three such numbers still fits in a float
_LAST_ROW_TOLERANCE = 1e-6  # by which a transform's last row may differ from (0, 0, 0, 1)
_ROTATION_TOLERANCE = 0.01  # on a matrix's summed deviations; it admits one typed to 3 decimals
_SHORTEST_QUATERNION = 1e-9  # no unit; a shorter one is taken for zero, which has no direction


class Pose(NamedTuple):
    """The tool's position in the base frame, and its yaw about the arm's axes.

    This is a named tuple, so it can also be unpacked, indexed and sliced.

    Args:
        x: The position along the base's x axis, in m.
        y: The position along the base's y axis, in m.
        z: The position along the base's z axis, in m.
        yaw: The tool's turn about the direction of the arm's axes, in rad.

    Example:
        >>> pose = scarakit.Scara.load().forward([0.0, 0.0, 0.05])
        >>> round(pose.x, 3), round(pose.z, 3)
        (0.4, 0.15)
    """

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
    if not all(abs(value) < _LARGEST for value in vector.tolist()):  # quicker than numpy for a few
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


def as_transform(values: Any, what: str) -> Array:
    """Return `values` as a 4x4 rigid transform, or raise InputError. Its position may be any."""
    matrix = as_array(values, what)
    _check_rigid(matrix, what)
    return matrix


def position_and_quaternion(values: Any, what: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the two parts of a 4x4 rigid transform as plain floats, or raise InputError."""
    (a, b, c, x), (d, e, f, y), (g, h, i, z), _ = _check_rigid(as_array(values, what), what)
    return (x, y, z), _quaternion(((a, b, c), (d, e, f), (g, h, i)))


def _check_rigid(matrix: Array, what: str) -> list[list[float]]:
    """Raise InputError unless the matrix is a rigid transform, and return its rows."""
    if matrix.shape != (4, 4):
        raise InputError(f"{what} is a 4x4 matrix, got the shape {matrix.shape}")
    rows: list[list[float]] = matrix.tolist()
    first, second, third, last = rows
    if not math.dist(last, (0.0, 0.0, 0.0, 1.0)) < _LAST_ROW_TOLERANCE:
        raise InputError(f"{what}'s last row is (0, 0, 0, 1), not {show(last)}")
    _check_rotation((first[:3], second[:3], third[:3]))
    return rows


def check_rotation(matrix: Array) -> None:
    """Raise InputError for a 3x3 matrix that is scaled, sheared, mirrored or not finite."""
    _check_rotation(matrix.tolist())


def _check_rotation(rows: Sequence[Sequence[float]]) -> None:
    """A rotation's first two rows are orthogonal unit vectors, whose cross product is the third."""
    (a, b, c), (d, e, f), third = rows
    deviation = math.dist(third, (b * f - c * e, c * d - a * f, a * e - b * d))
    deviation += abs(math.hypot(a, b, c) - 1) + abs(math.hypot(d, e, f) - 1)
    if not deviation + abs(a * d + b * e + c * f) < _ROTATION_TOLERANCE:
        raise InputError(f"the matrix {np.round(rows, 4).tolist()} is no rotation")


def show(values: Vector, digits: int = 4) -> str:
    """Format a point for a message, such as "(0.27, 0, 0.1)"."""
    return "(" + ", ".join(f"{round(float(v), digits) + 0.0:g}" for v in values) + ")"


def wrap(angles: Array) -> Array:
    """Shift each angle by whole turns, to lie between -pi and pi."""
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
    """The 3x3 skew-symmetric matrix K of a vector, for which K v = vector x v."""
    x, y, z = vector
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def rotation_about(axis: Vector, angle: float) -> Array:
    """The rotation by `angle` about a unit axis.

    Rodrigues' formula, with K = skew(axis):

        R = I + sin(angle) K + (1 - cos(angle)) K^2
    """
    k = skew(axis)
    return np.eye(3) + math.sin(angle) * k + (1 - math.cos(angle)) * (k @ k)


def rotation_from_vector(vector: Vector) -> Array:
    """The rotation about `vector` by its length."""
    angle = math.hypot(*vector)
    return rotation_about(np.divide(vector, angle), angle) if angle else np.eye(3)


def rotation_from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """The rotation R = Rz(yaw) Ry(pitch) Rx(roll).

    This is URDF's convention: about the fixed x, then y, then z axis.
    """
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
    """The roll, pitch and yaw of a rotation: the inverse of `rotation_from_rpy`.

    The yaw is found first and taken off, which leaves Ry(pitch) Rx(roll). Where the pitch is a
    quarter turn (gimbal lock), any yaw will do and the roll makes up for it, so the result is exact
    there too.
    """
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    rest = rotation_from_rpy(0.0, 0.0, -yaw) @ rotation
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def rotation_from_quaternion(quaternion: Vector) -> Array:
    """The rotation of a quaternion, which need not be of unit length.

    With the unit quaternion (v, w) and K = skew(v), this is R = I + 2 w K + 2 K^2, written out.
    Raises InputError if the quaternion is zero or not finite.
    """
    length = math.hypot(*quaternion)
    if not _SHORTEST_QUATERNION < length < math.inf:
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
    """The rotations (..., 3, 3) of many quaternions (..., 4), which are not checked.

    R = I + 2 w K + 2 K^2, where (v, w) is the unit quaternion and K = skew(v).
    """
    unit = quaternions / norms(quaternions)[..., None]
    k = np.tensordot(unit[..., :3], [skew(axis) for axis in np.eye(3)], 1)
    rotations: Array = np.eye(3) + 2 * (unit[..., 3, None, None] * k + k @ k)
    return rotations


def quaternion_from_rotation(rotation: Array) -> Array:
    """The unit quaternion q of a rotation, with w >= 0."""
    return np.array(_quaternion(rotation.tolist()))


def _quaternion(rotation: Sequence[Sequence[float]]) -> tuple[float, ...]:
    """The same on plain floats, by Shepperd's method (1978).

    Sums and differences of the rotation's entries give the 4x4 matrix 4 q q^T, each row of which is
    a multiple of q. The method takes the row with the largest diagonal entry, so that it never
    divides by a small number.
    """
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation
    largest = max(xx, yy, zz, xx + yy + zz)
    if largest == xx:
        x, y, z, w = 1 + xx - yy - zz, xy + yx, xz + zx, zy - yz
    elif largest == yy:
        x, y, z, w = xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx
    elif largest == zz:
        x, y, z, w = xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy
    else:
        x, y, z, w = zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz
    length = math.copysign(math.hypot(x, y, z, w), w)
    return x / length, y / length, z / length, w / length


def vector_from_rotation(rotation: Array) -> Array:
    """The axis of a rotation, scaled by its angle (0 to pi).

    Its quaternion is (v, w) = (axis sin(angle / 2), cos(angle / 2)), so angle = 2 atan2(|v|, w).
    """
    quaternion = quaternion_from_rotation(rotation)
    sine = math.hypot(*quaternion[:3])
    scale: float = 2 * math.atan2(sine, quaternion[3]) / sine if sine else 2.0
    return quaternion[:3] * scale


def transform(rotation: Array | None = None, position: Vector = (0.0, 0.0, 0.0)) -> Array:
    """The 4x4 transform [[rotation, position], [0, 1]]; by default, the identity."""
    matrix = _IDENTITY.copy()
    if rotation is not None:
        matrix[:3, :3] = rotation
    matrix[:3, 3] = position
    return matrix


def invert(matrix: Array) -> Array:
    """The inverse of a rigid transform [[R, p], [0, 1]], which is [[R^T, -R^T p], [0, 1]]."""
    rotation = matrix[:3, :3].T
    return transform(rotation, -rotation @ matrix[:3, 3])


def dh_matrix(theta: float, d: float, a: float, alpha: float) -> Array:
    """Return the transform of one row of a standard Denavit-Hartenberg table.

    It is the pose of frame i in frame i - 1::

        A = Rz(theta) Tz(d) Tx(a) Rx(alpha)

    where R is a rotation about an axis, and T a translation along it. See Spong, Hutchinson and
    Vidyasagar, *Robot Modeling and Control*.

    Args:
        theta: The joint angle, about the old z axis, in rad.
        d: The link offset, along the old z axis, in m.
        a: The link length, along the new x axis, in m.
        alpha: The link twist, about the new x axis, in rad.

    Returns:
        A homogeneous 4x4 matrix.

    Raises:
        InputError: If an argument is not a finite number.

    Example:
        >>> import math
        >>> scarakit.dh_matrix(math.pi / 2, 0.2, 0.225, 0.0)[:3, 3].round(3).tolist()
        [0.0, 0.225, 0.2]
    """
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
