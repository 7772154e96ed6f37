"""Between ROS messages and the library's types."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from scarakit_msgs import msg
from scarakit_msgs.action import Move
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from scarakit import Arm, Code, InputError, Progress, RequestFailed, Samples, ScarakitError
from scarakit._for_nodes import LARGEST, Load, Waypoints, code_of
from scarakit.geometry import Array, rotation_from_quaternion, transform

NANOSECOND = 1e-9  # s; ROS counts time in these


def seconds(stamp: Any) -> float:
    """Return a Time or a Duration in seconds."""
    return float(stamp.sec + stamp.nanosec * NANOSECOND)


def set_stamp(stamp: Any, time: float) -> Any:
    """Fill in a Time or a Duration from seconds, to the nearest nanosecond, and return it."""
    stamp.sec, stamp.nanosec = divmod(round(time * 1e9), 10**9)
    return stamp


def answer(reply: Any, code: Code = Code.OK, message: str = "") -> Any:
    """Fill in the fields that every reply of ours has."""
    reply.success, reply.code, reply.message = code == Code.OK, int(code), message
    return reply


def refuse(reply: Any, error: ScarakitError) -> Any:
    """Fill in a reply with an error's code and message, and return it."""
    return answer(reply, code_of(error), str(error))


def known(arm: Arm | None) -> Arm:
    """Return a node's arm. Raises RequestFailed if its description has not come yet."""
    if arm is None:
        raise RequestFailed(Code.NOT_READY, "the node is waiting for robot_description")
    return arm


def in_order(names: Sequence[str], values: Sequence[float], wanted: Sequence[str]) -> list[float]:
    """Return the values of the wanted joints. Without names, they are taken to be in order."""
    if not names:
        return list(values)
    if len(names) != len(values):
        raise InputError(f"there are {len(names)} joint names and {len(values)} values")
    by_name = dict(zip(names, values, strict=True))
    if missing := [name for name in wanted if name not in by_name]:
        raise InputError(f"there is no value for {', '.join(missing)}")
    return [by_name[name] for name in wanted]


def to_matrix(position: Any, orientation: Any | None) -> Array:
    """Return the 4x4 transform of a point (m) and a quaternion. Raises InputError if malformed."""
    point = position.x, position.y, position.z
    if not math.hypot(*point) < LARGEST:
        raise InputError(f"the position must be finite, got {point}")
    matrix = transform(position=point)
    if orientation is not None:
        quaternion = [orientation.x, orientation.y, orientation.z, orientation.w]
        matrix[:3, :3] = rotation_from_quaternion(quaternion)
    return matrix


def fill_pose(pose: Any, position: Sequence[float], quaternion: Sequence[float]) -> None:
    """Fill in a Pose message from a position (m) and a quaternion (x, y, z, w)."""
    point, turn = pose.position, pose.orientation
    point.x, point.y, point.z = position
    turn.x, turn.y, turn.z, turn.w = quaternion


def tool_pose(arm: Arm, q: Sequence[float]) -> Any:
    """Return the tool's PoseStamped in the base frame, without a stamp."""
    message = PoseStamped()
    message.header.frame_id = arm.base
    fill_pose(message.pose, *arm._placement(q))
    return message


def to_path(arm: Arm, poses: Sequence[Any]) -> Any:
    """Return a Path of these poses. Its stamp is zero, which RViz draws at any time."""
    path = Path(poses=list(poses))
    path.header.frame_id = arm.base
    return path


def to_trajectory(arm: Arm, samples: Samples) -> Any:
    """Return a JointTrajectory with the samples' positions, velocities and accelerations."""
    rows = zip(samples.times.tolist(), *(part.tolist() for part in samples[1:4]), strict=True)
    points = [
        JointTrajectoryPoint(
            positions=q, velocities=v, accelerations=a, time_from_start=set_stamp(Duration(), t)
        )
        for t, q, v, a in rows
    ]
    return JointTrajectory(joint_names=list(arm.joint_names), points=points)


def from_trajectory(arm: Arm, message: Any, now: float) -> Waypoints:
    """Return a JointTrajectory's checked points, timed from `now`. A zero stamp means now."""
    stamp = seconds(message.header.stamp)
    points = [
        (seconds(point.time_from_start), point.positions, point.velocities, point.accelerations)
        for point in message.points
    ]
    return Waypoints.of(arm, message.joint_names, stamp - now if stamp else 0.0, points)


def to_load(load: Load) -> Any:
    """Return the Load message for what the arm carries."""
    return msg.Load(tool=load.tool, payload=float(load.payload), part=load.part)


def from_load(message: Any) -> Load:
    """Return what a Load message says."""
    return Load(message.tool, message.payload, message.part)


def to_feedback(progress: Progress) -> Any:
    """Return the feedback of a Move goal."""
    state, share, remaining, error, place = progress
    message = Move.Feedback(
        state=state, place=place, line=progress.line or 0, slot=progress.slot or 0
    )
    message.progress, message.remaining, message.following_error = map(
        float, (share, remaining, error)
    )
    return message
