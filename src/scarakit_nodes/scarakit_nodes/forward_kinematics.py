"""Publishes the tool's pose, twist and trace from joint states, and computes poses on request."""

from __future__ import annotations

import math
import sys
from collections import deque
from typing import Any

from geometry_msgs.msg import Point, PoseStamped, TwistStamped
from nav_msgs.msg import Path
from scarakit_msgs.srv import ComputeFK
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from scarakit import Arm, Code, RequestFailed, Scara, ScarakitError
from scarakit.geometry import invert, quaternion_from_rotation
from scarakit_nodes._cell_frames import publish_frames
from scarakit_nodes._conversions import (
    answer,
    fill_pose,
    in_order,
    known,
    refuse,
    set_stamp,
    to_path,
    tool_pose,
)
from scarakit_nodes._frames import Frames
from scarakit_nodes._inbox import JointReader, best_effort
from scarakit_nodes._node import LATCHED, QUEUE_DEPTH, ArmNode, run

_TRACE_PERIOD = 0.2  # s between two messages of the trace, which is long
_TRACE_POINTS, _MOST_TRACE_POINTS = 1000, 100_000  # that parameter's default and its greatest
_TRACE_SPACING = 0.002  # m; by default, so that the trace of a standing arm does not grow
_STATES_KEPT = 50  # joint states that may wait
_OUTLINE_WIDTHS = 200  # widths of the workspace's outline in the arm's reach
_OUTLINE_COLOR = 0.4, 0.7, 1.0, 0.8  # RGBA, light blue


class _ForwardKinematics(ArmNode):
    def __init__(self) -> None:
        super().__init__("forward_kinematics")
        p = self.parameters
        length = p.number(
            "trace_points", _TRACE_POINTS, "How many points the trace keeps.", 2, _MOST_TRACE_POINTS
        )
        self._spacing = p.number(
            "trace_spacing", _TRACE_SPACING, "Metres between two of them.", 0, 1
        )
        self._trace: deque[Any] = deque(maxlen=int(length))
        self._last_traced = [math.inf] * 3
        self._trace_grew = False
        self._frames: Frames | None = None  # it listens to tf, so only once it is needed
        self.create_service(ComputeFK, "~/compute", self._compute)

    def on_arm(self, arm: Arm) -> None:
        """Open the topics, and publish the cell's frames and a SCARA's workspace."""
        self._joints = JointReader(self, arm)
        self._pose, self._twist = PoseStamped(), TwistStamped()
        self._pose.header.frame_id = arm.base
        self._twist.header = self._pose.header
        self._poses = self.create_publisher(PoseStamped, "tool_pose", QUEUE_DEPTH)
        self._twists = self.create_publisher(TwistStamped, "tool_twist", QUEUE_DEPTH)
        self._traces = self.create_publisher(Path, "tool_trace", 1)
        self.create_subscription(
            JointState, "joint_states", self._measured, best_effort(_STATES_KEPT)
        )
        self.create_timer(_TRACE_PERIOD, self._publish_trace)
        publish_frames(self, arm)
        if isinstance(arm, Scara):
            self._workspace = self.create_publisher(Marker, "workspace", LATCHED)
            self._workspace.publish(_outline(arm))

    def _measured(self, message: Any) -> None:
        states, arm = self._joints.states, known(self.arm)
        if not self._joints.take(message, self.now()) or states.reading() is None:
            return
        position, quaternion = arm._placement(states.positions)
        set_stamp(self._pose.header.stamp, max(states.stamps))
        fill_pose(self._pose.pose, position, quaternion)
        self._poses.publish(self._pose)
        if self._twists.get_subscription_count():
            v, w = self._twist.twist.linear, self._twist.twist.angular
            v.x, v.y, v.z, w.x, w.y, w.z = arm._twist(states.positions, states.velocities)
            self._twists.publish(self._twist)
        if math.dist(position, self._last_traced) > self._spacing:
            self._trace.append(tool_pose(arm, states.positions))
            self._last_traced, self._trace_grew = position, True

    def _publish_trace(self) -> None:
        if self._trace_grew and self._traces.get_subscription_count():
            self._traces.publish(to_path(known(self.arm), self._trace))
            self._trace_grew = False

    def _compute(self, request: Any, reply: Any) -> Any:
        try:
            arm = self.arm_with(request.tool)
            q = in_order(request.joint_names, request.positions, arm.joint_names)
            if not q:
                measurement = self._joints.states.reading()
                if measurement is None:
                    raise RequestFailed(Code.NOT_READY, "there is no state of every joint yet")
                q = list(measurement.positions)
            reply.yaw, reply.pose = arm.forward(q).yaw, tool_pose(arm, q)
            if request.frame:
                self._frames = self._frames or Frames(self, arm)
                pose = invert(self._frames.in_base(request.frame)) @ arm.matrix(q)
                fill_pose(
                    reply.pose.pose,
                    pose[:3, 3].tolist(),
                    quaternion_from_rotation(pose[:3, :3]).tolist(),
                )
                reply.pose.header.frame_id = request.frame
        except ScarakitError as error:
            return refuse(reply, error)
        set_stamp(
            reply.pose.header.stamp,
            self.now() if request.positions else max(self._joints.states.stamps),
        )
        return answer(reply)


def _outline(arm: Scara) -> Any:
    """Return the workspace's marker, on the plane z = 0, where RViz's goal tool clicks."""
    marker = Marker(ns="workspace", type=Marker.LINE_LIST)
    marker.header.frame_id = arm.base
    marker.frame_locked = True
    marker.scale.x = arm.reach / _OUTLINE_WIDTHS
    marker.color.r, marker.color.g, marker.color.b, marker.color.a = _OUTLINE_COLOR
    for outline in arm.workspace():
        marker.points += [
            Point(x=x, y=y, z=z) for x, y, z in outline.repeat(2, axis=0)[1:-1].tolist()
        ]
    return marker


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_ForwardKinematics)


if __name__ == "__main__":
    sys.exit(main())
