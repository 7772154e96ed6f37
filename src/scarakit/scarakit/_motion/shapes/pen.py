"""Turns moves along shapes into curves, one move after another."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable, unknown_name
from scarakit._geometry import (
    TURN,
    Array,
    rotation_about,
    rotation_from_rpy,
    vector_from_rotation,
)
from scarakit._motion.blends import SHARPEST_BLEND
from scarakit._motion.checks import checked_number, checked_point
from scarakit._motion.curves import NO_LENGTH, YAW_RADIUS, Curves, Stroke
from scarakit._motion.moves import POSE_LENGTHS, YAW_MODES, PathMove
from scarakit._motion.shapes.shape import TINY, ZERO, Shape
from scarakit._motion.speeds import Speeds
from scarakit._motion.tilts import Tilts

_TILT_TOLERANCE = 2e-3  # rad; lets 3.14 stand for pi
_HEADINGS_PER_RAD = 16  # samples of a shape's heading, close enough to count its whole turns
# The numbers in a row of the pen, which holds one `Shape`:
#   0-3    the start: x, y, z, yaw        23      whether the yaw follows the tangent
#   4-15   the cubic's terms b, c, d      24, 25  the length, and the turning
#   16-18  the radius                     26      the move's index
#   19-21  the quarter                    27, 28  the speed, and the yaw speed
#   22     the angle                      29, 30  the blend, and the tolerance
_COLUMNS = 31


class Pen:
    """Collects a stroke: consecutive moves along shapes, from the joint values `q` on.

    `pose` is the (x, y, z, yaw) at which the shapes so far end. The rows are plain numbers, as a
    drawing may have 100,000 of them.
    """

    def __init__(self, arm: Arm, q: Array):
        self.arm, self._q, pose = arm, q, arm.forward(q)
        self.tilts = Tilts()
        self._first_yaw, self._yaw_lead = pose[3], 0.0  # by which tilts have turned the true yaw
        self.tilt: Array | None = None  # the present move's, as a rotation vector
        self.up: list[float] = arm.plane[:, 2].tolist()
        self.pose: Sequence[float] = pose
        self._rows = array("d")
        self._rounds_tangent = False

    def draw(self, move: PathMove, index: int, speed: Speeds) -> None:
        """Add a move's shapes to the stroke. `index` is the move's number in its program."""
        if move.yaw is not None and move.yaw not in YAW_MODES:
            raise InputError(unknown_name("yaw", str(move.yaw), YAW_MODES))
        corner = (
            checked_number(move.blend, "blend", 0),
            checked_number(move.tolerance, "tolerance", 0),
        )
        self.tilt = None
        shapes = move._shapes(self)
        if self.tilt is not None:
            self._add_tilting(shapes, self.tilt, index, speed)
            shapes = []
        for shape in shapes:
            if move.yaw == "tangent" and self.arm.has_yaw:
                self._add_tangent(shape, index, speed)
            else:
                self._add(shape, index, speed)
        if self._rows and any(corner):  # a move of no length hands its blend to the one before
            self._rows[-2], self._rows[-1] = corner
            self._rounds_tangent = bool(self._rows[-8])

    def numbers(self) -> tuple[Array, Array]:
        """All that the stroke depends on."""
        return np.frombuffer(self._rows), self.tilts.numbers()

    def stroke(self) -> Stroke | None:
        """All that has been drawn, as arrays; None if no move had any length."""
        if not self._rows:
            return None
        table = np.frombuffer(self._rows).reshape(-1, _COLUMNS)
        powers = 4 if table[:, 8:16].any() else 2
        polynomial = table[:, : 4 * powers].reshape(-1, powers, 4).transpose(1, 0, 2).copy()
        angle, tangent, length, turning, move = table[:, 22:27].T.copy()
        speeds, (blend, tolerance) = table[:, 27:29].T.copy(), table[:, 29:].T.copy()
        if self.tilts:
            polynomial = np.concatenate(
                [polynomial, self.tilts.columns(powers, len(table))], axis=2
            )
        circular = table[:, 16:19].copy(), table[:, 19:22].copy(), angle
        curves = Curves(polynomial, *circular, tangent > 0, self.arm.plane)
        return Stroke(curves, length, turning, move.astype(np.intp), speeds, blend, tolerance)

    def _add(
        self, shape: Shape, index: int, speed: Speeds, *, tangent: bool = False, tilt: float = 0.0
    ) -> None:
        """Append a row, unless the shape has no length. A turn of the tool counts as length too."""
        length = math.hypot(
            shape.length, YAW_RADIUS * (shape.end[3] - self.pose[3]), YAW_RADIUS * tilt
        )
        if length >= NO_LENGTH:
            self._rows.extend((*self.pose, *shape.linear, *shape.higher, *shape.circular))
            self._rows.extend((tangent, length, shape.turning, index, *speed, 0.0, 0.0))
            self.pose = shape.end
            self._rounds_tangent = False

    def _add_tilting(self, shapes: Sequence[Shape], tilt: Array, index: int, speed: Speeds) -> None:
        """Add shapes that share the rotation vector `tilt` in proportion to their lengths."""
        lengths = np.array([shape.length for shape in shapes]) + TINY
        for shape, step in zip(shapes, np.outer(lengths / lengths.sum(), tilt), strict=True):
            if (angle := math.hypot(*step)) * YAW_RADIUS >= NO_LENGTH:
                self.tilts.add(len(self._rows) // _COLUMNS, step)
            self._add(shape, index, speed, tilt=angle)
        self._yaw_lead = self.arm._yaw_of(self._orientation(self.pose[3])) - self.pose[3]

    def _orientation(self, yaw: float) -> Array:
        """The tool's 3x3 orientation in the base frame, where the path has this yaw."""
        turn = rotation_about(self.up, yaw - self._first_yaw)
        rotation: Array = turn @ self.tilts.rotation @ self.arm.matrix(self._q)[:3, :3]
        return rotation

    def _add_tangent(self, shape: Shape, index: int, speed: Speeds) -> None:
        """Turn the tool to the shape's heading, on the spot unless a blend does it, then follow."""
        here = self.pose
        terms = np.reshape([*here, *shape.linear, *shape.higher], (4, 1, 4))
        radius, quarter, angle = np.split(np.array(shape.circular), [3, 6])
        curve = Curves(terms, radius[None], quarter[None], angle, np.array([False]), self.arm.plane)
        u = np.linspace(0, 1, 2 + math.ceil(_HEADINGS_PER_RAD * shape.turning))
        only = np.zeros(len(u), np.intp)
        level = np.ptp(curve.poses(only, u)[:, :3] @ self.arm.plane[:, :2], axis=0).max()
        tangent = bool(level >= NO_LENGTH)  # straight up or down has no heading
        first = last = here[3]
        if tangent:
            headings = np.unwrap(curve.headings(only, u))
            first += math.remainder(headings[0] - first, TURN)
            last = first + headings[-1] - headings[0]
        if not (self._rounds_tangent and abs(first - here[3]) < SHARPEST_BLEND):
            turn = Shape((*here[:3], first), 0.0, (*ZERO, first - here[3]))
            self._add(turn, index, speed)
        self.pose = (*here[:3], first)
        steered = shape._replace(
            end=(*shape.end[:3], last), linear=(*shape.linear[:3], last - first)
        )
        self._add(steered, index, speed, tangent=tangent)

    def target(
        self,
        move: PathMove,
        to: Sequence[float],
        before: Sequence[float] | None = None,
        *,
        relative: bool = False,
    ) -> Sequence[float]:
        """The pose (x, y, z, yaw) that a move's target stands for, after the pose `before`.

        A yaw is reached the short way round, unless it is relative. A roll and a pitch set `tilt`.
        """
        point = checked_point(to, "the target", *POSE_LENGTHS)
        x, y, z = (point[i] + (self.pose[i] if relative else 0.0) for i in range(3))
        yaw, arm = (before or self.pose)[3], self.arm
        if len(point) == 3 or move.yaw not in (None, "interpolate"):
            return x, y, z, yaw
        wanted = point[-1]
        if len(point) == 6:
            now = self._orientation(yaw)
            rotation = rotation_from_rpy(*point[3:]) @ (now if relative else np.eye(3))
            if arm._takes_full_poses:
                turn = rotation_about(self.up, yaw - self._first_yaw)
                self.tilt = turn.T @ vector_from_rotation(rotation @ now.T)
                return x, y, z, yaw
            if (
                tilt := math.acos(np.clip(rotation @ now.T @ self.up @ self.up, -1, 1))
            ) > _TILT_TOLERANCE:
                raise Unreachable(
                    f"the pose has a tilt of {math.degrees(tilt):.3g} deg from the tool's own "
                    "direction, and a path that tilts the tool needs six joints"
                )
            wanted, relative = arm._yaw_of(rotation), False
        if arm.has_yaw and relative:
            yaw = self.pose[3] + wanted
        elif arm.has_yaw:
            yaw += math.remainder(wanted - self._yaw_lead - yaw, TURN)
        return x, y, z, yaw
