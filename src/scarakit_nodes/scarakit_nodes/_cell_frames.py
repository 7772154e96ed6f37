"""Publishes a cell's frames and tools: as static transforms, and as markers that need no tf2."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Point, TransformStamped
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from scarakit import Arm
from scarakit._for_nodes import FixedFrames
from scarakit.geometry import Array, quaternion_from_rotation
from scarakit_nodes._conversions import fill_pose
from scarakit_nodes._node import LATCHED, BaseNode

_AXIS = 0.1  # the length of a marker's axes, as a share of the reach
_LINE_WIDTHS = 20  # in the length of an axis


def publish_frames(node: BaseNode, arm: Arm) -> None:
    """Publish the cell's frames and tools. Once is enough, as both topics are latched."""
    frames = FixedFrames(arm).of_the_cell()
    if not frames:
        return
    markers = [marker for frame in frames for marker in _markers(*frame, _AXIS * arm.reach)]
    node.create_publisher(MarkerArray, "cell_frames", LATCHED).publish(MarkerArray(markers=markers))
    try:
        from tf2_msgs.msg import TFMessage
    except ImportError:
        return
    transforms = [_transform(*frame, node.get_clock().now().to_msg()) for frame in frames]
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=transforms)
    )


def _markers(parent: str, name: str, pose: Array, size: float) -> tuple[Any, Any]:
    axes = Marker(ns=name, id=0, type=Marker.LINE_LIST, frame_locked=True)
    label = Marker(ns=name, id=1, type=Marker.TEXT_VIEW_FACING, text=name, frame_locked=True)
    for marker in (axes, label):
        marker.header.frame_id, marker.color = parent, ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        fill_pose(
            marker.pose, pose[:3, 3].tolist(), quaternion_from_rotation(pose[:3, :3]).tolist()
        )
    axes.scale.x, label.scale.z = size / _LINE_WIDTHS, size / 2
    for axis, color in zip("xyz", "rgb", strict=True):
        axes.points += [Point(), Point(**{axis: size})]
        axes.colors += [ColorRGBA(a=1.0, **{color: 1.0})] * 2
    return axes, label


def _transform(parent: str, name: str, pose: Array, stamp: Any) -> Any:
    message = TransformStamped(child_frame_id=name)
    message.header.frame_id, message.header.stamp = parent, stamp
    place, turn = message.transform.translation, message.transform.rotation
    place.x, place.y, place.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = quaternion_from_rotation(pose[:3, :3]).tolist()
    return message
