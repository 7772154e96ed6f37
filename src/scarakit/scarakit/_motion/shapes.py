"""Turns moves along shapes into curves, one move after another."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable, unknown_name
from scarakit._geometry import (
    TURN,
    Array,
    rotation_about,
    rotation_from_rpy,
    show,
    vector_from_rotation,
)
from scarakit._motion.blends import SHARPEST_BLEND
from scarakit._motion.checks import checked_number, checked_point
from scarakit._motion.curves import NO_LENGTH, YAW_RADIUS, Curves, Stroke, distances
from scarakit._motion.moves import (
    POSE_LENGTHS,
    YAW_MODES,
    Arc,
    Bezier,
    Circle,
    Line,
    PathMove,
    Spline,
)
from scarakit._motion.piecewise import Piecewise, spline_slopes
from scarakit._motion.speeds import Speeds
from scarakit._motion.tilts import Tilts

MAX_TURNS = 10_000
_CHORDS = np.diff(np.linspace(0, 1, 9)[:, None] ** [1, 2, 3], axis=0)  # eight, of a cubic
_SAME_POINT = 1e-7  # m; three points this near each other, or a line, give no circle
_TYPED_TILT = 2e-3  # rad; lets 3.14 stand for pi
_COLUMNS = 31  # numbers in a row of the pen
_ZERO = (0.0, 0.0, 0.0)


class Shape(NamedTuple):
    """A curve from where the tool is, in the terms of `Curves`."""

    end: Sequence[float]  # x, y, z, yaw
    length: float  # without the yaw
    linear: Sequence[float] = (*_ZERO, 0.0)  # the polynomial's terms in u
    higher: Sequence[float] = (0.0,) * 8  # and in u^2 and u^3
    circular: Sequence[float] = (*_ZERO, *_ZERO, 0.0)  # radius, quarter, angle
    turning: float = 0.0


class Pen:
    """Collects a stroke. Its rows are plain numbers, as a drawing may have 100,000 of them."""

    def __init__(self, arm: Arm, q: Array):
        self._arm, self._q, pose = arm, q, arm.forward(q)
        self.tilts = Tilts()
        self._first_yaw, self._yaw_lead = pose[3], 0.0  # by which tilts have turned the true yaw
        self._tilt: Array | None = None  # the present move's, as a rotation vector
        self._up: list[float] = arm.plane[:, 2].tolist()
        self._pose: Sequence[float] = pose
        self._rows = array("d")
        self._rounds_tangent = False

    def draw(self, move: PathMove, index: int, speed: Speeds) -> None:
        if move.yaw is not None and move.yaw not in YAW_MODES:
            raise InputError(unknown_name("yaw", str(move.yaw), YAW_MODES))
        corner = (
            checked_number(move.blend, "blend", 0),
            checked_number(move.tolerance, "tolerance", 0),
        )
        self._tilt = None
        shapes = self._shapes(move)
        if self._tilt is not None:
            self._add_tilting(shapes, self._tilt, index, speed)
            shapes = []
        for shape in shapes:
            if move.yaw == "tangent" and self._arm.has_yaw:
                self._add_tangent(shape, index, speed)
            else:
                self._add(shape, index, speed)
        if self._rows and any(corner):  # a move of no length hands its blend to the one before
            self._rows[-2], self._rows[-1] = corner
            self._rounds_tangent = bool(self._rows[-8])

    def stroke(self) -> Stroke | None:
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
        curves = Curves(polynomial, *circular, tangent > 0, self._arm.plane)
        return Stroke(curves, length, turning, move.astype(np.intp), speeds, blend, tolerance)

    def _add(
        self, shape: Shape, index: int, speed: Speeds, *, tangent: bool = False, tilt: float = 0.0
    ) -> None:
        length = math.hypot(
            shape.length, YAW_RADIUS * (shape.end[3] - self._pose[3]), YAW_RADIUS * tilt
        )
        if length >= NO_LENGTH:
            self._rows.extend((*self._pose, *shape.linear, *shape.higher, *shape.circular))
            self._rows.extend((tangent, length, shape.turning, index, *speed, 0.0, 0.0))
            self._pose = shape.end
            self._rounds_tangent = False

    def _add_tilting(self, shapes: Sequence[Shape], tilt: Array, index: int, speed: Speeds) -> None:
        """The shapes share the turn by their lengths."""
        lengths = np.array([shape.length for shape in shapes]) + 1e-300
        for shape, step in zip(shapes, np.outer(lengths / lengths.sum(), tilt), strict=True):
            if (angle := math.hypot(*step)) * YAW_RADIUS >= NO_LENGTH:
                self.tilts.add(len(self._rows) // _COLUMNS, step)
            self._add(shape, index, speed, tilt=angle)
        self._yaw_lead = self._arm._yaw_of(self._orientation(self._pose[3])) - self._pose[3]

    def _orientation(self, yaw: float) -> Array:
        """The tool's, where the path's own yaw is this."""
        turn = rotation_about(self._up, yaw - self._first_yaw)
        rotation: Array = turn @ self.tilts.rotation @ self._arm.matrix(self._q)[:3, :3]
        return rotation

    def _add_tangent(self, shape: Shape, index: int, speed: Speeds) -> None:
        """Turn the tool to the shape's heading, on the spot unless a blend does it, then follow."""
        here = self._pose
        terms = np.reshape([*here, *shape.linear, *shape.higher], (4, 1, 4))
        radius, quarter, angle = np.split(np.array(shape.circular), [3, 6])
        curve = Curves(
            terms, radius[None], quarter[None], angle, np.array([False]), self._arm.plane
        )
        u = np.linspace(0, 1, 2 + math.ceil(16 * shape.turning))
        only = np.zeros(len(u), np.intp)
        level = np.ptp(curve.poses(only, u)[:, :3] @ self._arm.plane[:, :2], axis=0).max()
        tangent = bool(level >= NO_LENGTH)  # straight up or down has no heading
        first = last = here[3]
        if tangent:
            headings = np.unwrap(curve.headings(only, u))
            first += math.remainder(headings[0] - first, TURN)
            last = first + headings[-1] - headings[0]
        if not (self._rounds_tangent and abs(first - here[3]) < SHARPEST_BLEND):
            turn = Shape((*here[:3], first), 0.0, (*_ZERO, first - here[3]))
            self._add(turn, index, speed)
        self._pose = (*here[:3], first)
        steered = shape._replace(
            end=(*shape.end[:3], last), linear=(*shape.linear[:3], last - first)
        )
        self._add(steered, index, speed, tangent=tangent)

    def _shapes(self, move: PathMove) -> Sequence[Shape]:
        here = self._pose
        if isinstance(move, Line):
            return [_line(here, self._target(move, move.to, here, move.relative))]
        if isinstance(move, Circle):
            return [self._circle(move)]
        if isinstance(move, Arc):
            via = self._target(move, checked_point(move.via, "via", 3), here, move.relative)
            return [_arc(here, via, self._target(move, move.to, here, move.relative))]
        if isinstance(move, Bezier):
            controls = [checked_point(p, "a control point", 3) for p in (move.first, move.second)]
            return [_bezier(here, controls, self._target(move, move.to, here, False))]
        if isinstance(move, Spline):
            points = [here]
            for point in move.through:
                if self._tilt is not None:
                    raise InputError("only a spline's last point may have a roll and a pitch")
                points.append(self._target(move, point, points[-1], move.relative))
            return _spline(np.array(points))
        raise InputError(f"{move!r:.60} is no move")

    def _target(
        self, move: PathMove, to: Sequence[float], before: Sequence[float], relative: bool
    ) -> Sequence[float]:
        """A full pose. A yaw is reached the short way round, unless it is relative."""
        point = checked_point(to, "the target", *POSE_LENGTHS)
        x, y, z = (point[i] + (self._pose[i] if relative else 0.0) for i in range(3))
        yaw, arm = before[3], self._arm
        if len(point) == 3 or move.yaw not in (None, "interpolate"):
            return x, y, z, yaw
        wanted = point[-1]
        if len(point) == 6:
            now = self._orientation(yaw)
            rotation = rotation_from_rpy(*point[3:]) @ (now if relative else np.eye(3))
            if arm._takes_full_poses:
                turn = rotation_about(self._up, yaw - self._first_yaw)
                self._tilt = turn.T @ vector_from_rotation(rotation @ now.T)
                return x, y, z, yaw
            if (
                tilt := math.acos(np.clip(rotation @ now.T @ self._up @ self._up, -1, 1))
            ) > _TYPED_TILT:
                raise Unreachable(
                    f"the pose has a tilt of {math.degrees(tilt):.3g} deg from the tool's own "
                    "direction, and a path that tilts the tool needs six joints"
                )
            wanted, relative = arm._yaw_of(rotation), False
        if arm.has_yaw and relative:
            yaw = self._pose[3] + wanted
        elif arm.has_yaw:
            yaw += math.remainder(wanted - self._yaw_lead - yaw, TURN)
        return x, y, z, yaw

    def _circle(self, move: Circle) -> Shape:
        here, (ux, uy, uz) = self._pose, self._up
        if move.axis is not None:
            if not (size := math.hypot(*(axis := checked_point(move.axis, "the axis", 3)))):
                raise InputError("a circle's axis has no length")
            ux, uy, uz = (part / size for part in axis)
        center = checked_point(move.center, "the center", 2, 3)
        if len(center) == 2:
            center = (self._arm.plane[:, :2] @ center).tolist()
        x, y, z = (-c if move.relative else h - c for h, c in zip(here, center, strict=False))
        above = x * ux + y * uy + z * uz
        x, y, z = x - above * ux, y - above * uy, z - above * uz
        if math.hypot(x, y, z) < NO_LENGTH:
            raise InputError("a circle starts where the tool is, and the tool is on its center")
        angle = TURN * checked_number(move.turns, "turns", 0, MAX_TURNS)
        sense = -1.0 if move.clockwise else 1.0
        quarter = sense * (uy * z - uz * y), sense * (uz * x - ux * z), sense * (ux * y - uy * x)
        rise = checked_number(move.rise, "rise")
        return _helix(here, (x, y, z), quarter, angle, (rise * ux, rise * uy, rise * uz, 0.0))


def _line(start: Sequence[float], end: Sequence[float]) -> Shape:
    step = end[0] - start[0], end[1] - start[1], end[2] - start[2], end[3] - start[3]
    return Shape(end, math.hypot(*step[:3]), step)


def _helix(
    start: Sequence[float],
    radius: Sequence[float],
    quarter: Sequence[float],
    angle: float,
    linear: Sequence[float],
) -> Shape:
    back, aside = 2 * math.sin(angle / 2) ** 2, math.sin(angle)
    end = [start[i] + linear[i] - back * radius[i] + aside * quarter[i] for i in range(3)]
    length = math.hypot(angle * math.hypot(*radius), *linear[:3])
    circular = (*radius, *quarter, angle)
    return Shape((*end, start[3] + linear[3]), length, linear, circular=circular, turning=angle)


def _arc(start: Sequence[float], via: Sequence[float], end: Sequence[float]) -> Shape:
    to_via, to_end = np.subtract(via, start)[:3], np.subtract(end, start)[:3]
    chord = math.hypot(*to_end)
    if chord < _SAME_POINT:
        return _line(start, (*start[:3], end[3]))
    normal = np.cross(to_via, to_end)
    area = math.hypot(*normal)
    if area < _SAME_POINT * chord:
        if _SAME_POINT < to_via @ to_end / chord < chord - _SAME_POINT:
            return _line(start, end)
        raise InputError(
            f"no circle passes through {show(start[:3])}, {show(via[:3])} and {show(end[:3])}"
        )
    radius = np.cross(normal, (to_via @ to_via) * to_end - (to_end @ to_end) * to_via) / (
        2 * area**2
    )
    # The arc is twice the angle by which the chords turn at `via`.
    angle = 2 * math.atan2(area, to_via @ (to_end - to_via))
    quarter = np.cross(normal / area, radius)
    return _helix(start, radius.tolist(), quarter.tolist(), angle, (*_ZERO, end[3] - start[3]))


def _bezier(start: Sequence[float], controls: list[Sequence[float]], end: Sequence[float]) -> Shape:
    points = np.array([start[:3], *controls, end[:3]])
    terms = np.zeros((3, 4))
    terms[:, :3] = np.array([[-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) @ points
    terms[0, 3] = end[3] - start[3]
    return _cubic(terms, end)


def _cubic(terms: Array, end: Sequence[float]) -> Shape:
    """`terms` are (3, 4), for u, u^2 and u^3."""
    steps = _CHORDS @ terms[:, :3]
    lengths = np.sqrt((steps * steps).sum(axis=1))
    cosines = (steps[1:] * steps[:-1]).sum(axis=1) / np.maximum(lengths[1:] * lengths[:-1], 1e-300)
    turning = 0.5 + float(np.arccos(np.maximum(np.minimum(cosines, 1), -1)).sum())
    flat = terms.ravel().tolist()
    return Shape(end, float(lengths.sum()), flat[:4], flat[4:], turning=turning)


def _spline(points: Array) -> list[Shape]:
    """A cubic spline by chord length, which ends in parabolas, or is periodic if it closes."""
    points = points[np.append(True, distances(np.diff(points, axis=0)) >= NO_LENGTH)]
    count = len(points) - 1
    if count < 2:
        return [_line(points[0].tolist(), points[-1].tolist())]
    steps = np.diff(points, axis=0)
    closed = count > 2 and distances(points[-1] - points[0]) < NO_LENGTH
    # A knot's influence dies away within 32 others, so wrapping that far makes the spline periodic.
    margin = 32 if closed else 0
    steps = steps[np.arange(-margin, count + margin) % count]
    widths = distances(steps)
    chords = steps.T / widths
    bends = np.diff(chords) / (widths[:-1] + widths[1:])
    cut = np.zeros(len(widths) + 1, bool)
    cut[[0, -1]] = True
    ends = chords - bends[:, :1] * widths, chords + bends[:, -1:] * widths
    own = slice(margin, margin + count)
    leaving, arriving = (s[:, own] * widths[own] for s in spline_slopes(widths, chords, cut, *ends))
    terms = Piecewise.hermite(np.arange(count + 1.0), points.T, leaving, arriving).coefficients
    return [_cubic(terms[1:, :, i], points[i + 1].tolist()) for i in range(count)]
