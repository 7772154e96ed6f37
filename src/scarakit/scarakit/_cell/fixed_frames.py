"""The frames that do not move against an arm's base, or against its tool link."""

from __future__ import annotations

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.chain import fixed_frames
from scarakit._arm.setup import offset_pose
from scarakit._geometry import Array


class FixedFrames:
    """The 4x4 poses of those frames, by name.

    `on_base` has the links that are fixed to the base and the cell's work frames, in the base
    frame, which is also named "". `on_tool` has the links that are fixed to the tool link, in that
    link's frame.
    """

    def __init__(self, arm: Arm):
        self._arm, robot = arm, arm._setup.robot
        self.on_base = fixed_frames(robot, arm.base) | {"": np.eye(4)}
        self.on_base |= arm._setup.equipment.frames
        self.on_tool = fixed_frames(robot, arm.tool)

    def of_the_cell(self) -> list[tuple[str, str, Array]]:
        """Return the parent link, the name and the pose of each work frame and each named tool."""
        arm, equipment = self._arm, self._arm._setup.equipment
        frames = [(arm.base, name, pose) for name, pose in equipment.frames.items()]
        tools = equipment.tools.items()
        return frames + [(arm.tool, name, offset_pose(t.offset)) for name, t in tools if name]

    def rotation_to_tool(self, frame: str, arm: Arm) -> Array:
        """Return the 3x3 rotation from a frame of `on_tool` to the tool that `arm` now carries.

        It is R_offset^T R_frame, with both in the tool link's frame: a tool's offset turns its
        axes, but not those of the link that it is measured from.
        """
        offset = offset_pose(arm._setup.end_effector.offset)
        return offset[:3, :3].T @ self.on_tool[frame][:3, :3]
