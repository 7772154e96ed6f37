"""An arm in the scene, with its workspace and a readout of its pose. It has no controls."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import viser

from scarakit._arm.arm import Arm
from scarakit._arm.setup import offset_pose
from scarakit._body.parts import Shape
from scarakit._geometry import Array, transform
from scarakit._scara.scara import Scara
from scarakit._view.figure import Figure, figure_of, moved
from scarakit._view.lines import PENCIL, REACH, Lines, segments
from scarakit._view.meshes import Meshes
from scarakit._view.readout import Readout
from scarakit._view.stage import Stage, placed

_FRAME_AXES = 0.1  # their length, as a share of the reach


class ArmScene:
    """Draws an arm with its tool, its workspace, and its cell's frames and obstacles.

    `base` names the scene's node for the arm's base frame.
    """

    def __init__(self, stage: Stage, arm: Arm, meshes: Meshes):
        self._stage, self._arm = stage, arm
        self._robot = robot = arm._setup.robot
        self._columns = [robot.q_slice(name).start for name in arm.joint_names]
        self._base_in_root = robot.forward(robot.neutral, arm.base)
        self.figure = Figure(stage, robot, meshes)
        self.base = stage.frame("", self._base_in_root).name
        self._readout = Readout(stage.gui)
        self._outlines: list[Array] = []
        self._workspace = stage.frame(self.base)
        if arm.box is not None:
            Lines(stage, self.base, PENCIL, 1.5).draw(_edges(arm.box))
        self._meshes = meshes
        self._drawn: dict[str, tuple[object, viser.FrameHandle]] = {}  # each with what it shows
        self.carrying(arm)
        self.show_frames(arm._setup.equipment.frames)
        stage.unit_changes.append(lambda: self.show(self._q))
        self.show(arm.home)

    def show_frames(self, frames: Mapping[str, Array]) -> None:
        """Draw the axes and the names of a cell's frames, in place of the last ones."""
        stage, size = self._stage, _FRAME_AXES * self._arm.reach
        if root := self._anew("frames", [(n, p.tolist()) for n, p in frames.items()], self.base):
            for name, pose in frames.items():
                frame = stage.scene.add_frame(
                    stage.name(root), axes_length=size, axes_radius=size / 25, **placed(pose)
                )
                stage.scene.add_label(stage.name(frame.name), name)

    def carrying(self, arm: Arm) -> None:
        """Show this arm's tool, part and obstacles from here on."""
        self._arm, setup, obstacles = arm, arm._setup, arm._scene.obstacles.values()
        tool, flange = setup.end_effector, self.figure.frames[arm.tool].name
        if root := self._anew("held", (setup.load.tool, tool.offset, setup.load.part), flange):
            point, part = offset_pose(tool.offset), arm._scene.parts.get(setup.load.part, ())
            self._add([*tool.shapes, *(replace(s, origin=point @ s.origin) for s in part)], root)
        if root := self._anew("obstacles", [each.keys for each in obstacles], self.base):
            self._add([each.shape for each in obstacles], root)
        if root := self._anew("workspace", tool.offset, self._workspace.name):
            self._outlines = arm.workspace() if isinstance(arm, Scara) else []
            for outline in self._outlines:
                Lines(self._stage, root, REACH, 1.5).draw(segments(outline))

    def _anew(self, group: str, what: object, parent: str) -> str | None:
        """Replace a group's node by an empty one, and return that one's name.

        If the group shows the same `what` already, it stays, and the result is None.
        """
        before, root = self._drawn.get(group, (None, None))
        if root and before == what:
            return None
        if root:
            root.remove()
        self._drawn[group] = what, (root := self._stage.frame(parent))
        return root.name

    def _add(self, shapes: list[Shape], parent: str) -> None:
        figure_of(self._stage, shapes, self._meshes, parent)

    def whole(self, q: Array) -> Array:
        """The whole robot's q, in which the joints that are not the arm's are neutral."""
        values = self._robot.neutral.copy()
        values[self._columns] = q
        return values

    def show(self, q: Array) -> None:
        """Put the arm at these joint values, and write the tool's pose into the readout."""
        arm, pose = self._arm, self._arm.forward(q)
        self.figure.show(self.whole(q))
        up = arm.plane[:, 2]
        self._stage.update(self._workspace, **placed(transform(None, up * (up @ pose[:3]))))
        self._q: Array = q
        length, angle = self._stage.unit("m"), self._stage.unit("rad")
        rows = [("tool", length.figures(*pose[:3])), ("yaw", angle.figures(pose.yaw))]
        self._readout.table(rows)

    def frame(self, path: Array | None = None) -> None:
        """Aim the camera at the arm and a path, or else at all that it can reach."""
        arm = self._arm
        home = np.array(arm.forward(arm.home)[:3])
        up = arm.plane[:, 2]
        reach = [0.8 * outline + up * (up @ home) for outline in self._outlines]
        points = moved(np.vstack([home, *(reach if path is None else [path])]), self._base_in_root)
        x, y, _ = points.mean(axis=0) if path is not None else points[0]
        x0, y0, _ = self._base_in_root[:3, 3]
        beside = math.atan2(y - y0, x - x0) + (-1.0 if arm.elbow(arm.home) == "left" else 1.0)
        points = np.vstack([points, self.figure.extent(self.whole(arm.home))])
        if path is None and not self._outlines:
            points = np.vstack([points, self.figure.sweep(self.whole(arm.home), arm.tool)])
        self._stage.look_at(points, azimuth=beside)  # from where the elbow hides nothing


def _edges(box: Array) -> Array:
    """Return the 12 edges (12, 2, 3) of a box that is given by its corners (2, 3)."""
    corners = np.array(list(itertools.product(*box.T)))
    return np.array([corners[[i, i | bit]] for i in range(8) for bit in (1, 2, 4) if not i & bit])
