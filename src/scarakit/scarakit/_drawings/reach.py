"""Whether an arm can trace a drawing in a given place, coming from its home pose."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._drawings.sketch import Sketch
from scarakit._errors import Unreachable
from scarakit._geometry import Array, Indices, Mask

# What a place that is chosen for the user leaves to spare.
SINGULARITY_MARGIN = 0.2  # of Arm.singularity_distance
ANGLE_MARGIN = 0.01  # rad from a joint's limit
HEIGHT_MARGIN = 0.001  # m from the ends of the slide

_ROUNDING = 1e-9  # m or rad by which a point may pass a limit or the box, through rounding
# The evenly spaced poses of a trace that are checked for singularity; all would be slow.
_SPOT_CHECKS = 12
_TINY = 1e-300  # m; keeps a drawing of one point from dividing by zero
# The arm can lift if some joint raises the tool by more than this share of the most that it could
# move it. A joint about a vertical axis gives 0, and a vertical slide 1.
_LEAST_RISE = 0.1
_MOST_HEIGHT = 10  # reaches above and below home: in effect no bound, for an arm with no slide
_MOST_MARGIN_DIVISOR = 4  # no margin takes more than a quarter of the room that there is


class Spot(NamedTuple):
    """Where a drawing's zero lies, along the columns of the arm's plane; its scale; the elbow."""

    zero: Array
    scale: float = 1.0
    elbow: str | None = None


class Fault(NamedTuple):
    """Where a drawing cannot be followed, and why."""

    row: int  # of the sketch
    reason: str


@dataclass(frozen=True, eq=False)
class Trace:
    """Points (n, 3) along a sketch, in order, with the yaw and the sketch's row for each."""

    points: Array
    lift: Array  # m above each point, at any scale
    yaw: Array
    rows: Indices

    @classmethod
    def of(cls, sketch: Sketch, lift: float) -> Trace:
        """Sample a sketch whose raised steps are `lift` metres up."""
        samples, rows = sketch.samples()
        return cls(samples[:, :3], samples[:, 3] * lift, samples[:, 4], rows)

    @property
    def size(self) -> Array:
        """The edges (x, y, z) of the bounding box, in m before scaling."""
        extent: Array = np.ptp(self.points, axis=0)
        return extent

    @property
    def middle(self) -> Array:
        """The centre of the bounding box, in the file's frame."""
        middle: Array = self.points.min(axis=0) + self.size / 2
        return middle

    def thinned(self, cells: int) -> Trace:
        """The first point in each square of a grid with this many across, and the extremes."""
        corner, side = self.points[:, :2].min(axis=0), max(self.size[:2].max(), _TINY)
        column, row = ((self.points[:, :2] - corner) / side * cells).astype(np.intp).T
        first = np.unique(column * (cells + 1) + row, return_index=True)[1]
        extremes = [*self.points.argmin(axis=0), *self.points.argmax(axis=0), self.lift.argmax()]
        kept = np.union1d(first, extremes)
        return Trace(self.points[kept], self.lift[kept], self.yaw[kept], self.rows[kept])


class Reach:
    """An arm's workspace, as a drawing needs to know it. Points are along `arm.plane`'s columns.

    `home` is the tool's position in the home pose. `elbows` are the sides to try, that of the home
    pose first. `has_batches` says whether the arm solves its inverse kinematics for many points at
    once.
    """

    def __init__(self, arm: Arm):
        self.arm = arm
        pose = np.array(arm.forward(arm.home))
        self.home: Array = pose[:3] @ arm.plane
        self.has_batches = hasattr(arm, "inverse_many")
        side = arm.elbow(arm.home)
        self.elbows = sorted(("right", "left"), key=side.__ne__) if side else [None]
        rising = arm.plane[:, 2] @ arm.jacobian(arm.home)[:3] / arm._levers
        self.can_lift = bool(np.abs(rising).max() > _LEAST_RISE)
        self._yaw = pose[3]
        self._margins = ANGLE_MARGIN * (np.array(arm._units) == "rad")
        self._clearance = min(
            SINGULARITY_MARGIN, arm.singularity_distance(arm.home) / _MOST_MARGIN_DIVISOR
        )

    def heights(self) -> tuple[float, float]:
        """The lowest and highest that a drawing is put, in m."""
        arm, up = self.arm, self.arm.plane[:, 2]
        if not self.can_lift:
            return self.home[2], self.home[2]
        low, high = self.home[2] - _MOST_HEIGHT * arm.reach, self.home[2] + _MOST_HEIGHT * arm.reach
        if (slide := arm._slide) is not None:
            travel = np.array([arm.lower[slide], arm.upper[slide]]) - arm.home[slide]
            low, high = np.sort(self.home[2] + travel * (up @ arm.jacobian(arm.home)[:3, slide]))
        if arm.box is not None:
            low, high = (
                max(low, (arm.box * up).min(0).sum()),
                min(high, (arm.box * up).max(0).sum()),
            )
        margin = min(HEIGHT_MARGIN, (high - low) / _MOST_MARGIN_DIVISOR)
        return low + margin, high - margin

    def fault(self, trace: Trace, spot: Spot, margins: bool) -> Fault | None:
        """What keeps the arm from following the whole trace on one elbow side; None if nothing.

        With `margins`, it must also keep clear of its joints' limits and of singularities.
        """
        arm = self.arm
        points = spot.zero + spot.scale * trace.points
        points[:, 2] += trace.lift
        poses = np.column_stack([points @ arm.plane.T, np.nan_to_num(trace.yaw, nan=self._yaw)])
        if not (inside := self._in_box(poses[:, :3])).all():
            return Fault(int(trace.rows[inside.argmin()]), "the tool would leave the box")
        try:
            start = arm.inverse(poses[0], arm.home, spot.elbow)
            qs = arm._follow(poses, start, start)
        except Unreachable as error:
            return Fault(
                int(trace.rows[error.index if isinstance(error, OffPath) else 0]), str(error)
            )
        if not (within := self._within(qs, margins)).all():
            index, joint = np.argwhere(~within)[0]
            reason = arm._limit_passed(joint, qs[index, joint])
            if self._within(qs[index], False)[joint]:
                reason = f"{arm.joint_names[joint]} would be at its limit"
            return Fault(int(trace.rows[index]), reason)
        # A SCARA is nearest to singular where its elbow's angle is least or greatest.
        stride = len(qs) // _SPOT_CHECKS + 1
        for index in {*qs.argmin(0), *qs.argmax(0), *range(0, len(qs), stride)} if margins else ():
            if arm.singularity_distance(qs[index]) < self._clearance:
                return Fault(int(trace.rows[index]), "the arm would be nearly singular")
        return None

    def holds(self, points: Array, elbow: str | None) -> Mask:
        """Which points (n, 3) the arm can take, each by itself, with the margins."""
        arm, poses = self.arm, points @ self.arm.plane.T
        if self.has_batches:
            qs = arm.inverse_many(poses, elbow=elbow)  # type: ignore[attr-defined]
        else:
            found = [arm.inverse_all(pose)[:1] for pose in poses]
            qs = np.array([each[0].q if each else arm.home * np.nan for each in found])
        held: Mask = self._within(qs, True).all(axis=1) & self._in_box(poses)
        held[held] = [arm.singularity_distance(q) >= self._clearance for q in qs[held]]
        return held

    def _within(self, qs: Array, margins: bool) -> Mask:
        spare = self._margins * margins - _ROUNDING
        within: Mask = (qs >= self.arm.lower + spare) & (qs <= self.arm.upper - spare)
        return within

    def _in_box(self, points: Array) -> Mask:
        if (box := self.arm.box) is None:
            return np.ones(len(points), dtype=bool)
        inside: Mask = np.abs(points - points.clip(*box)).max(axis=1) <= _ROUNDING
        return inside
