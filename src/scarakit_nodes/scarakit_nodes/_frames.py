"""Poses and twists in other frames: through the URDF's fixed joints, and tf2 where it exists."""

from __future__ import annotations

from typing import Any

import numpy as np

from scarakit import Arm, InputError
from scarakit._for_nodes import FixedFrames, unknown_name
from scarakit.geometry import Array
from scarakit_nodes._conversions import seconds, to_matrix
from scarakit_nodes._node import BaseNode

_OLDEST_TRANSFORM = 1.0  # s; a moving frame that has not been heard of for longer is unknown


class Frames:
    """Converts poses and twists to an arm's frames. Its methods raise InputError.

    With `in_control_loop`, no call waits for tf2.
    """

    def __init__(self, node: BaseNode, arm: Arm, *, in_control_loop: bool = False):
        self._node, self._base = node, arm.base
        self._fixed = FixedFrames(arm)
        try:
            from scarakit_nodes._transforms import Transforms
        except ImportError:
            self._transforms = None
        else:
            self._transforms = Transforms(node, background=in_control_loop)

    def pose(self, message: Any, *, position_only: bool = False) -> Array:
        """Return a PoseStamped in the base frame: 4x4, or only (x, y, z)."""
        pose = message.pose
        given = to_matrix(pose.position, None if position_only else pose.orientation)
        frame = message.header.frame_id
        stamp = seconds(message.header.stamp)
        matrix = given if frame in ("", self._base) else self.in_base(frame, stamp) @ given
        return matrix[:3, 3] if position_only else matrix

    def twist(self, message: Any, arm: Arm) -> tuple[list[float], str]:
        """Return a TwistStamped's six values (m/s, rad/s), and their frame as a jog names it.

        A frame that a jog does not know gives only its axes: the result is (R v, R w), with R the
        rotation from that frame to the base or the tool.
        """
        linear, angular = message.twist.linear, message.twist.angular
        values = [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
        frame = message.header.frame_id.lstrip("/")
        if frame in ("", self._base):
            return values, "base"
        if frame in arm._setup.equipment.tools:
            return values, frame
        if frame in self._fixed.on_tool:
            kind, rotation = "tool", self._fixed.rotation_to_tool(frame, arm)
        else:
            kind, rotation = "base", self.in_base(frame)[:3, :3]
        with np.errstate(all="ignore"):  # the controller refuses what is not finite
            return (np.reshape(values, (2, 3)) @ rotation.T).ravel().tolist(), kind

    def in_base(self, frame: str, stamp: float = 0.0) -> Array:
        """Return the frame's 4x4 pose in the base frame. As in tf2, a stamp of 0 is the latest."""
        frame = frame.lstrip("/")
        if frame in self._fixed.on_base:
            return self._fixed.on_base[frame]
        problem = unknown_name("frame", frame, filter(None, self._fixed.on_base))
        if self._transforms is None:
            raise InputError(f"{problem}; other frames need tf2_ros")
        try:
            found = self._transforms.lookup(self._base, frame, stamp)
        except InputError as error:
            known = "extrapolation" in str(error)
            cause = f"the frame {frame!r} is not known at that stamp" if known else problem
            raise InputError(f"{cause}; tf2 says: {error}") from error
        latest = seconds(found.header.stamp)  # zero for a static one
        if not stamp and latest and abs(age := self._node.now() - latest) > _OLDEST_TRANSFORM:
            when = f"{age:.1f} s old" if age > 0 else f"stamped {-age:.1f} s in the future"
            raise InputError(f"the transform of the frame {frame!r} is stale: it is {when}")
        return to_matrix(found.transform.translation, found.transform.rotation)
