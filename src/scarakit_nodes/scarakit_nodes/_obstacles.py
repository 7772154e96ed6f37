"""A controller's service that changes the obstacles, and its topics that tell them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from scarakit_msgs.msg import Obstacles
from scarakit_msgs.srv import SetObstacle
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from scarakit import Arm, Controller, ScarakitError, Shape
from scarakit._for_nodes import BoardController, ObstacleChange, get_ready, text_of
from scarakit.geometry import quaternion_from_rotation
from scarakit_nodes._conversions import answer, fill_pose, refuse
from scarakit_nodes._node import LATCHED, OBSTACLES_TOPIC, BaseNode
from scarakit_nodes._work import in_a_thread

# The marker for each kind of shape.
_TYPES = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "sphere": Marker.SPHERE,
    "mesh": Marker.MESH_RESOURCE,
}


class ObstacleServer:
    """Serves changes of the obstacles. Requests take turns, as each builds on the last."""

    def __init__(self, node: BaseNode, controller: Controller | BoardController, service: str):
        self._node, self._controller = node, controller
        self._list = node.create_publisher(Obstacles, OBSTACLES_TOPIC, LATCHED)
        self._markers = node.create_publisher(MarkerArray, "obstacle_markers", LATCHED)
        group = MutuallyExclusiveCallbackGroup()
        node.create_service(SetObstacle, service, self._set, callback_group=group)
        for note in get_ready(controller.arm):
            node.get_logger().warning(note)
        self._publish()

    async def _set(self, request: Any, reply: Any) -> Any:
        try:
            change = ObstacleChange(
                self._controller, request.name, request.description, may_wait=False
            )
            prepared = False
            try:
                await in_a_thread(self._node, change.prepare)
                prepared = True
            finally:
                change.finish(prepared=prepared)
        except ScarakitError as error:
            return refuse(reply, error)
        self._publish()
        return answer(reply)

    def _publish(self) -> None:
        arm = self._controller.arm
        obstacles = arm._scene.obstacles
        descriptions = [text_of(obstacle.keys) for obstacle in obstacles.values()]
        self._list.publish(Obstacles(names=list(obstacles), descriptions=descriptions))
        markers = [_marker(arm, name, obstacle.shape) for name, obstacle in obstacles.items()]
        self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers]))


def _marker(arm: Arm, name: str, shape: Shape) -> Any:
    marker = Marker(ns=name, type=_TYPES[shape.kind], frame_locked=True)
    marker.header.frame_id = arm.base
    marker.color = ColorRGBA(**dict(zip("rgba", shape.color or (), strict=False)))
    turn = quaternion_from_rotation(shape.origin[:3, :3])
    fill_pose(marker.pose, shape.origin[:3, 3].tolist(), turn.tolist())
    size, across = shape.size, 2 * shape.size[0]
    size = {"cylinder": (across, across, size[-1]), "sphere": (across,) * 3}.get(shape.kind, size)
    marker.scale.x, marker.scale.y, marker.scale.z = size
    marker.mesh_resource = shape.mesh and Path(shape.mesh).as_uri()
    return marker
