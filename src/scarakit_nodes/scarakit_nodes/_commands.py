"""The topics of ros2_control's controllers, their order of joints, and our messages for them."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from scarakit import Arm, InputError
from scarakit._for_nodes import Segment
from scarakit_nodes._conversions import set_stamp
from scarakit_nodes._parameters import Parameters

# For each command interface, the topic of ros2_control's controller, and then its message type.
COMMAND_TOPICS = {
    "velocity": "forward_velocity_controller/commands",
    "position": "forward_position_controller/commands",
    "trajectory": "joint_trajectory_controller/joint_trajectory",
}
COMMAND_TYPES = {
    "velocity": Float64MultiArray,
    "position": Float64MultiArray,
    "trajectory": JointTrajectory,
}


def declare_order(parameters: Parameters) -> list[str]:
    """Declare the parameter `joints`, and return its names; none by default."""
    return parameters.names(
        "joints",
        "The order of the joints in a command. Default: a ros2_control controller's own, "
        "else base to tool.",
    )


def command_order(stated: Sequence[str], arm: Arm) -> list[int]:
    """Return the index of the arm's joint for each entry of a command.

    Raises InputError unless `stated` is empty or names each joint once.
    """
    if stated and sorted(stated) != sorted(arm.joint_names):
        raise InputError(
            f"the parameter joints must name each of {', '.join(arm.joint_names)} once"
        )
    return [arm.joint_names.index(name) for name in stated or arm.joint_names]


class SegmentMessages:
    """Makes a segment's message. Its points are used again, as to make one is slow."""

    def __init__(self, names: Sequence[str]):
        self._message = JointTrajectory(joint_names=list(names))
        self._points: list[Any] = []
        self._segment: Segment | None = None

    def of(self, segment: Segment, clock_offset: float) -> Any:
        """Return the JointTrajectory, for hardware whose clock is `clock_offset` s behind ours."""
        if segment is self._segment:
            return self._message
        while len(self._points) < len(segment.positions):
            point = JointTrajectoryPoint()
            set_stamp(point.time_from_start, len(self._points) * segment.spacing)
            self._points.append(point)
        rows = zip(
            self._points, segment.positions.tolist(), segment.velocities.tolist(), strict=False
        )
        for point, positions, velocities in rows:
            point.positions, point.velocities = array("d", positions), array("d", velocities)
        self._message.points = self._points[: len(segment.positions)]
        set_stamp(self._message.header.stamp, segment.start - clock_offset)
        self._segment = segment
        return self._message
