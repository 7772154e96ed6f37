"""Recognises a SCARA from its joint axes, whatever the names, order and origins."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import STEEP
from scarakit._arm.setup import Setup
from scarakit._body.parts import Joint
from scarakit._errors import ModelError
from scarakit._geometry import Array

MAX_TILT = 0.02  # rad between two axes that still count as parallel
_COINCIDENT = 1e-6  # m between two axes that count as one
_MOST_VOTERS = 12  # joints that vote on the common direction; far more than a SCARA has
_MOST_HINTS = 3  # assumptions that a refusal repeats, which keeps it readable
_ALONG = 0.5  # the cosine of 60 degrees; a direction within that of the axes can say which is up
_NEARLY_UP = 0.9  # a cosine; if the base's x is this near "up", its y gives the plane's x instead
_ROUNDING = 1e-15  # m, or an entry of a rotation; less is a rounding error, and is taken for zero


@dataclass(frozen=True, eq=False)
class Axis:
    """A moving joint at q = 0, in the plane's frame. Its value is `gain * q[index]`."""

    joint: Joint
    index: int
    gain: float
    direction: Array  # a unit vector
    point: Array  # on the axis, in m

    @property
    def sign(self) -> float:
        """Its value's effect along or about "up", for one unit of q."""
        return math.copysign(1.0, self.direction[2]) * self.gain


@dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """The arm with its axes made exactly parallel, in the plane's frame (z is up).

    The inner link points along `swing = swing0 + shoulder_sign * q[shoulder]`, and the outer one is
    turned from it by `bend = bend0 + elbow_sign * q[elbow]`. The tool lies `a3` beyond the wrist's
    axis, along `yaw + offset0`. Lengths are in m and angles in rad. A name that ends in 0 is a
    value at q = 0.
    """

    plane: Array  # 3x3: the plane's axes, as columns in the base frame
    axes: tuple[Axis, ...]
    tip: Array  # the tool at q = 0
    pointer: Array  # the tool's axis whose heading is the yaw, at q = 0
    tilt: float  # the largest angle between an axis and "up"
    shoulder: int  # this and the next three are indices into q
    elbow: int
    slide: int | None
    wrist: int | None
    x0: float  # x0 and y0 are where the shoulder's axis is
    y0: float
    z0: float  # the tool's height at q = 0
    a1: float  # from the shoulder's axis to the elbow's
    a2: float  # from the elbow's axis to the wrist's, or to the tool
    a3: float
    swing0: float
    bend0: float
    yaw0: float
    offset0: float
    shoulder_sign: float  # +1 if the joint turns anticlockwise about "up", and else -1
    elbow_sign: float
    slide_gain: float  # the tool's rise for one unit of the slide
    yaw_gains: tuple[float, ...]  # the tool's turn for one unit of each joint
    yaw_by_shoulder: float  # the same gains by name, as the scalar forms are quicker so
    yaw_by_elbow: float
    yaw_by_wrist: float


def recognise(setup: Setup) -> Layout:
    """Find the arm's layout. Raises ModelError, naming the joint, if the chain is no SCARA."""
    try:
        return _recognised(setup)
    except ModelError as error:
        hints = "".join(f". Note that {note}" for note in setup.robot.assumptions[:_MOST_HINTS])
        raise ModelError(f"{error}{hints}") from None


def _recognised(setup: Setup) -> Layout:
    chain = setup.chain
    poses = chain.forward_all(np.zeros(chain.nq))
    moving = [segment.joint for segment in chain._segments[1:]]
    directions = [poses[joint.child][:3, :3] @ joint.axis for joint in moving]
    robot = setup.robot
    root_up = robot.forward(robot.neutral, chain.root)[2, :3]
    plane = _plane(_common_direction(moving, directions), root_up)
    axes = []
    for (joint, _, _, driver, *_), direction in zip(chain._segments[1:], directions, strict=True):
        if chain.joints[driver.joint].turns != joint.turns:
            raise _no_scara(joint, f"mimics {driver.joint!r}, which is of another kind")
        index = chain.q_slice(driver.joint).start
        point = poses[joint.child][:3, 3] @ plane
        axes.append(Axis(joint, index, driver.multiplier, direction @ plane, point))
    return _layout(plane, axes, plane.T @ poses[setup.tip][:3], chain.nq)


def _no_scara(joint: Joint, problem: str) -> ModelError:
    return ModelError(
        f"this robot is no SCARA: joint {joint.name!r} {problem}. Choose another --base or --tool, "
        "keep a joint still with --hold JOINT=VALUE, or use the general solver with --general "
        "(the parameter general:=true)"
    )


def _angle_between_axes(first: Array, second: Array) -> float:
    """The angle between two lines, from 0 to pi/2: atan2(|a x b|, |a . b|)."""
    return math.atan2(math.hypot(*np.cross(first, second)), abs(first @ second))


def _common_direction(joints: list[Joint], directions: list[Array]) -> Array:
    """The first turning axis among those that most joints share, so the odd one is blamed."""
    voters = directions[:_MOST_VOTERS]

    def votes(index: int) -> tuple[bool, int]:
        """A joint's rank: whether it turns, and then how many axes are parallel to its axis."""
        angles = (_angle_between_axes(directions[index], other) for other in voters)
        return joints[index].turns, sum(angle <= MAX_TILT for angle in angles)

    best = max(range(len(voters)), key=votes)
    for joint, direction in zip(joints, directions, strict=True):
        if (angle := _angle_between_axes(directions[best], direction)) > MAX_TILT:
            raise _no_scara(
                joint, f"has its axis {math.degrees(angle):.3g} deg from {joints[best].name!r}'s"
            )
    return directions[best]


def _plane(axis: Array, root_up: Array) -> Array:
    """The plane's frame, as a 3x3 rotation in the base frame. Its z, "up", is along `axis`.

    Up points towards the base's z, else the root's z, else the nearest axis of the base.
    """
    nearest = np.eye(3)[np.argmax(np.abs(axis))]
    hint = next(h for h in (np.eye(3)[2], root_up, nearest) if abs(axis @ h) > _ALONG)
    up = axis * math.copysign(1.0, axis @ hint)
    x = np.eye(3)[0 if abs(up[0]) < _NEARLY_UP else 1]
    x = x - up * (x @ up)
    x /= math.hypot(*x)
    plane = np.column_stack([x, np.cross(up, x), up])
    return np.eye(3) if np.abs(plane - np.eye(3)).max() < _ROUNDING else plane


def _roles(axes: list[Axis]) -> tuple[list[Axis], list[Axis]]:
    """The independent turning joints and the independent slides."""
    turning = [axis for axis in axes if axis.joint.turns and not axis.joint.mimic]
    sliding = [axis for axis in axes if not axis.joint.turns and not axis.joint.mimic]
    if len(sliding) > 1:
        raise _no_scara(sliding[1].joint, "is a second slide")
    if len(turning) > 3:
        raise _no_scara(turning[3].joint, "is a fourth turning joint")
    if len(turning) < 2:
        raise _no_scara((turning or sliding)[0].joint, "has no second turning joint beside it")
    return turning, sliding


def _polar(start: Array, end: Array) -> tuple[float, float]:
    """The distance and the heading from `start` to `end`, as seen from above."""
    x, y = float(end[0] - start[0]), float(end[1] - start[1])
    return math.hypot(x, y), math.atan2(y, x)


def _layout(plane: Array, axes: list[Axis], tool: Array, count: int) -> Layout:
    """Measure the links. `tool` is the tool's (3, 4) pose at q = 0, in the plane's frame."""
    (shoulder, elbow, *wrists), slides = _roles(axes)
    tip = tool[:, 3]
    end = wrists[0].point if wrists else tip
    a1, swing0 = _polar(shoulder.point, elbow.point)
    a2, outer0 = _polar(elbow.point, end)
    a3, beyond0 = _polar(end, tip)
    if a1 < _COINCIDENT:
        raise _no_scara(elbow.joint, f"turns about the same axis as {shoulder.joint.name!r}")
    if a2 < _COINCIDENT:
        raise _no_scara(elbow.joint, "has the wrist or the tool on its own axis")
    yaw_gains = [0.0] * count
    for axis in axes:
        if axis.joint.turns:
            yaw_gains[axis.index] += axis.sign
            follows_late = axes.index(axis) > axes.index(elbow) and axis.index <= elbow.index
            off_axis = max(_polar(axis.point, point)[0] for point in (end, tip)) > _COINCIDENT
            if axis.joint.mimic and (off_axis or not follows_late):
                raise _no_scara(axis.joint, "is a mimic joint that swings a link")
    slide_gain = sum(axis.sign for axis in axes if not axis.joint.turns)
    if slides and abs(slide_gain) < _COINCIDENT:
        raise _no_scara(slides[0].joint, "is cancelled by the joint that mimics it")
    # The yaw is the heading of the tool's x axis, or of its z axis where x points up or down.
    pointer = tool[:, 0] if abs(tool[2, 0]) < STEEP else tool[:, 2]
    yaw0 = math.atan2(pointer[1], pointer[0])
    return Layout(
        plane=plane,
        axes=tuple(axes),
        tip=tip,
        pointer=pointer,
        tilt=max(math.hypot(*axis.direction[:2]) for axis in axes),
        shoulder=shoulder.index,
        elbow=elbow.index,
        slide=slides[0].index if slides else None,
        wrist=wrists[0].index if wrists else None,
        x0=float(shoulder.point[0]),
        y0=float(shoulder.point[1]),
        z0=float(tip[2]),
        a1=a1,
        a2=a2,
        a3=a3 if a3 > _ROUNDING else 0.0,
        swing0=swing0,
        bend0=math.remainder(outer0 - swing0, 2 * math.pi),
        yaw0=yaw0,
        offset0=beyond0 - yaw0,
        shoulder_sign=shoulder.sign,
        elbow_sign=elbow.sign,
        slide_gain=float(slide_gain),
        yaw_gains=tuple(yaw_gains),
        yaw_by_shoulder=yaw_gains[shoulder.index],
        yaw_by_elbow=yaw_gains[elbow.index],
        yaw_by_wrist=yaw_gains[wrists[0].index] if wrists else 0.0,
    )
