"""An arm in the scene, with its workspace and its pose in figures. It has no controls."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.setup import offset_pose
from scarakit._body.model import Model
from scarakit._body.parts import Link, Shape
from scarakit._geometry import Array, transform
from scarakit._scara.scara import Scara
from scarakit._view.figure import Figure, moved
from scarakit._view.lines import PENCIL, REACH, Lines, segments
from scarakit._view.meshes import Meshes
from scarakit._view.readout import Readout
from scarakit._view.stage import Stage, placed

_FRAME_AXES = 0.1  # their length, as a share of the reach


class ArmScene:
    """`base` names the scene's node for the arm's base frame."""

    def __init__(self, stage: Stage, arm: Arm, meshes: Meshes):
        self._stage, self._arm = stage, arm
        self._robot = robot = arm._setup.robot
        self._columns = [robot.q_slice(name).start for name in arm.joint_names]
        self._base_in_root = robot.forward(robot.neutral, arm.base)
        self.figure = Figure(stage, robot, meshes)
        self.base = stage.frame("", self._base_in_root).name
        self._readout = Readout(stage.gui)
        self._outlines = arm.workspace() if isinstance(arm, Scara) else []
        self._workspace = stage.frame(self.base)
        for outline in self._outlines:
            Lines(stage, self._workspace.name, REACH, 1.5).draw(segments(outline))
        if arm.box is not None:
            Lines(stage, self.base, PENCIL, 1.5).draw(_edges(arm.box))
        self._meshes = meshes
        self._drawn: dict[str, tuple[object, Figure]] = {}  # each with what it shows
        self.carrying(arm)
        for name, pose in arm._setup.equipment.frames.items():
            size = _FRAME_AXES * arm.reach
            frame = stage.scene.add_frame(
                stage.name(self.base), axes_length=size, axes_radius=size / 25, **placed(pose)
            )
            stage.scene.add_label(stage.name(frame.name), name)
        stage.unit_changes.append(lambda: self.show(self._q))
        self.show(arm.home)

    def carrying(self, arm: Arm) -> None:
        """From now on it shows this arm's tool, part and obstacles."""
        self._arm, setup, obstacles = arm, arm._setup, arm._scene.obstacles
        point = offset_pose(setup.end_effector.offset)
        part = [
            replace(s, origin=point @ s.origin) for s in arm._scene.parts.get(setup.load.part, ())
        ]
        held = [*setup.end_effector.shapes, *part]
        self._draw(
            "held", (setup.load.tool, setup.load.part), self.figure.frames[arm.tool].name, held
        )
        self._draw(
            "obstacles", [*obstacles.values()], self.base, [o.shape for o in obstacles.values()]
        )

    def _draw(self, group: str, what: object, parent: str, shapes: list[Shape]) -> None:
        """In place of that group's last, unless it is the same."""
        before, figure = self._drawn.get(group, (None, None))
        if before != what:
            if figure:
                figure.root.remove()
            model = Model([], [Link(group, visuals=tuple(shapes))])
            self._drawn[group] = what, Figure(self._stage, model, self._meshes, parent)

    def whole(self, q: Array) -> Array:
        """The whole robot's q, in which the joints that are not the arm's are neutral."""
        values = self._robot.neutral.copy()
        values[self._columns] = q
        return values

    def show(self, q: Array) -> None:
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
    corners = np.array(list(itertools.product(*box.T)))
    return np.array([corners[[i, i | bit]] for i in range(8) for bit in (1, 2, 4) if not i & bit])
