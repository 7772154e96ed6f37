"""A body as RViz markers. RViz's robot model cannot show a ball joint or a floating root."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from scarakit import Body, Shape
from scarakit._for_nodes import Goal, target_point
from scarakit.geometry import Array, quaternion_from_rotation
from scarakit_nodes._conversions import fill_pose

_GREY = (0.62, 0.66, 0.70, 1.0)  # RGBA, for the bones and for visuals without a colour
_GREEN = (0.17, 0.63, 0.17, 1.0)  # RGBA, for the goals
# The marker for each kind of shape.
_TYPES = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "sphere": Marker.SPHERE,
    "mesh": Marker.MESH_RESOURCE,
}
_BONE_WIDTH, _GOAL_DIAMETER = 0.005, 0.025  # as shares of the body's size, to suit any body


class Markers:
    """The visuals, a line along each bone, and the goals' points. A zero stamp means any time."""

    def __init__(self, body: Body, frame: str):
        self._body, self._frame = body, frame
        origins = [pose[:3, 3] for pose in body.forward_all(body.neutral).values()]
        size = float(np.linalg.norm(np.ptp(origins, axis=0))) or 1.0
        self._shapes = [
            (link.name, shape) for link in body.links.values() for shape in link.visuals
        ]
        self._solids = [self._solid(i, shape) for i, (_, shape) in enumerate(self._shapes)]
        self._bones = self._marker("bones", Marker.LINE_LIST, (_BONE_WIDTH * size, 0, 0), _GREY)
        self._goals = self._marker(
            "goals", Marker.SPHERE_LIST, (_GOAL_DIAMETER * size,) * 3, _GREEN
        )

    def aim(self, goals: Sequence[Goal]) -> None:
        """Mark the points of these goals from now on."""
        self._goals.points = [_point(point) for point in map(target_point, goals) if point]
        self._goals.action = Marker.ADD if self._goals.points else Marker.DELETE

    def at(self, q: Array) -> Any:
        """Return the MarkerArray that shows the body at the joint values `q`."""
        poses = self._body.forward_all(q)
        for marker, (link, shape) in zip(self._solids, self._shapes, strict=True):
            pose = poses[link] @ shape.origin
            turn = quaternion_from_rotation(pose[:3, :3])
            fill_pose(marker.pose, pose[:3, 3].tolist(), turn.tolist())
        ends = (
            end
            for joint in self._body.joints.values()
            if joint.kind != "floating"
            for end in (joint.parent, joint.child)
        )
        self._bones.points = [_point(poses[end][:3, 3].tolist()) for end in ends]
        return MarkerArray(markers=[*self._solids, self._bones, self._goals])

    def _solid(self, number: int, shape: Shape) -> Any:
        size = shape.size
        if shape.kind in ("cylinder", "sphere"):
            size = (2 * size[0], 2 * size[0], size[1] if shape.kind == "cylinder" else 2 * size[0])
        marker = self._marker("visuals", _TYPES[shape.kind], size, shape.color or _GREY)
        marker.id, marker.mesh_resource = number, shape.mesh
        return marker

    def _marker(self, group: str, kind: int, size: Sequence[float], color: Sequence[float]) -> Any:
        marker = Marker(ns=group, type=kind)
        marker.header.frame_id = self._frame
        marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = np.clip(
            color, 0.0, 1.0
        ).tolist()
        return marker


def _point(xyz: Sequence[float]) -> Any:
    return Point(x=xyz[0], y=xyz[1], z=xyz[2])
