"""An arm to move by its joints or by a target, to teach, and to play programs on."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from scarakit._arm.arm import Arm, Solution
from scarakit._errors import Unreachable
from scarakit._geometry import (
    Array,
    Vector,
    as_vector,
    rotation_from_quaternion,
    rotation_from_rpy,
    rpy_from_rotation,
    show,
    transform,
    wrap,
)
from scarakit._limits.validity import clear_of_obstacles
from scarakit._motion.trajectory import Trajectory
from scarakit._scara.scara import Scara
from scarakit._view.arm_scene import ArmScene
from scarakit._view.controls import Message, Numbers
from scarakit._view.figure import Figure
from scarakit._view.lines import MISS
from scarakit._view.meshes import Meshes
from scarakit._view.motions import Motion, of_trajectory
from scarakit._view.pendant import Pendant
from scarakit._view.player import Player
from scarakit._view.sliders import JointSliders
from scarakit._view.stage import Stage, wxyz
from scarakit._view.steps import Steps
from scarakit._view.work import Opened, Work

_ELBOWS = ("right", "left")


class ArmView:
    """The page for an arm: its model, a target to drag, joint sliders, a pendant and a player.

    The target is x, y, z, and then the yaw, or roll, pitch and yaw if the arm can choose all three.
    Where it is out of reach, the arm stays as it was, and `problem` says why.
    """

    def __init__(
        self,
        stage: Stage,
        opened: Opened,
        meshes: Meshes,
        folder: Path,
        motion: Motion | None = None,
        motion_of: Callable[[Trajectory], Motion] = of_trajectory,
    ):
        """Build the page.

        A `motion` is only played, and then the cell cannot be edited, as that would not change it.
        Otherwise `motion_of` makes one of each plan of the opened program.
        """
        arm = opened.draft.arm
        self._stage, self._arm, self._is_scara = stage, arm, isinstance(arm, Scara)
        self._motion_of, self._cell = motion_of, opened.cell
        self.work = Work(opened, self._taught_pose, lambda: self._arm)
        self.q, self.problem = arm.home, ""
        self._target = self._pose_of(self.q)
        self.scene = scene = ArmScene(stage, arm, meshes)
        stage.offer_units()
        self._ghost = (
            Figure(stage, arm._setup.robot, meshes, ghost=True) if self._is_scara else None
        )
        self._add_handle()
        plays = bool(motion or opened.program_file)
        # What is taught here gets its player below the fields, where it moves none by appearing.
        player = partial(Player, stage, scene.base, self.show, self._carrying)
        if plays:
            self.player = player()
        self._add_folders(expand=not plays)
        self.pendant = Pendant(
            stage, self.work, scene, meshes, folder, self._seek, expand=not motion, cell=not motion
        )
        if not plays:
            self.player = player()
        self.show(self.q)
        if not motion:
            self.pendant.keeper.recover()
        self.work.listeners.append(self._edited)
        self._take_cell()
        motion = motion or self._planned()
        scene.frame(motion.paths[0] if motion else None)
        if motion:
            self.player.load(motion)
            self.player.seek(0.0)

    def show(self, q: Array) -> None:
        """Put the arm here, and the target at its tool."""
        self._stage.update(self._elbow, value=self._arm.elbow(q) or self._elbow.value)
        self._stand(q)
        self._show_target(self._pose_of(q), "")

    def aim(self, position: Vector | None = None, angles: Vector | None = None) -> None:
        """Move the target, and the arm to it with the chosen elbow."""
        arm, target = self._arm, self._target.copy()
        elbow = self._elbow.value if self._is_scara else None
        self.player.pause()
        self._stage.update(self._elbow, value=elbow or self._elbow.value)
        if position is not None:
            target[:3] = as_vector(position, "the target", 3)
        if angles is not None:
            target[3:] = as_vector(angles, "the target's angles", len(target) - 3)
        try:
            if arm.box is not None and (np.clip(target[:3], *arm.box) != target[:3]).any():
                raise Unreachable(f"{show(target[:3])} is outside the box")
            pose = _matrix(target) if arm._takes_full_poses else target[: 3 + arm.has_yaw]
            self._stand(q := arm.inverse(pose, self.q, elbow))
            clear_of_obstacles(arm, [Solution(q, "")])
        except Unreachable as error:
            self._show_target(target, str(error))
        else:
            self._show_target(target, "")

    def _pose_of(self, q: Array) -> Array:
        pose = np.array(self._arm.forward(q))
        if self._arm._takes_full_poses:
            return np.append(pose[:3], rpy_from_rotation(self._arm.matrix(q)[:3, :3]))
        return np.append(pose[:3], wrap(pose[3:]))

    def _add_folders(self, *, expand: bool) -> None:
        stage, gui = self._stage, self._stage.gui
        with gui.add_folder("Target", expand_by_default=expand):
            self._add_target_inputs(both_elbows=expand)
        with gui.add_folder("Joints", expand_by_default=expand):
            self._sliders = JointSliders(stage, self._arm._chain, lambda: self.q, self._slid)
        with gui.add_folder("Steps", expand_by_default=False):
            self._steps = Steps(
                stage, self._arm, lambda: self._arm.matrix(self.q), self._shift, self._turn
            )

    def _add_handle(self) -> None:
        """Add the target's handle, in the arm's plane, with arrows along and across the axes."""
        stage, arm = self._stage, self._arm
        plane = stage.frame(self.scene.base, transform(arm.plane)).name
        self.handle = handle = stage.scene.add_transform_controls(
            stage.name(plane),
            scale=arm.reach / 4.5,
            line_width=3.5,
            active_axes=(True, True, not self._is_scara or arm._slide is not None),
            disable_rotations=not arm._takes_full_poses,
            depth_test=False,
        )
        self._miss = stage.scene.add_icosphere(
            stage.name(plane), arm.reach / 40, MISS, visible=False
        )

        def dragged(position: Array, quaternion: Array, _: bool) -> None:
            angles = rpy_from_rotation(arm.plane @ rotation_from_quaternion(quaternion))
            self.aim(arm.plane @ position, angles if arm._takes_full_poses else None)

        stage.on_drag(handle, dragged)

    def _add_target_inputs(self, *, both_elbows: bool) -> None:
        stage, gui = self._stage, self._stage.gui
        Numbers(stage, "x, y, z", "m", lambda: self._target[:3], self._typed)
        if self._arm.has_yaw or self._arm._takes_full_poses:
            Numbers(
                stage,
                "roll, pitch, yaw" if self._arm._takes_full_poses else "yaw",
                "rad",
                lambda: self._target[3:],
                lambda index, value: self._typed(3 + index, value),
                None if self._arm._takes_full_poses else lambda: (-np.pi, np.pi),
            )
        Message(stage, lambda: (self.problem, True))
        self._elbow = gui.add_dropdown("elbow", _ELBOWS, visible=self._is_scara)
        self._both = gui.add_checkbox("both elbows", both_elbows, visible=self._is_scara)
        stage.on_change(self._elbow, lambda _: self.aim())
        stage.on_change(self._both, lambda _: self._show_other_elbow())

    def _typed(self, index: int, value: float) -> None:
        target = self._target.copy()
        target[index] = value
        self.aim(target[:3], target[3:])

    def _shift(self, step: Array) -> None:
        """Move the target by this step, in m in the base frame.

        A step that the arm cannot make leaves it, and the target, where it stood.
        """
        self._slid(before := self.q)
        self.aim(self._target[:3] + step)
        if problem := self.problem:
            self.show(before)
            raise Unreachable(problem)

    def _turn(self, joint: int, step: float) -> None:
        self._sliders.set(self._arm.joint_names[joint], 0, self.q[joint] + step)

    def _stand(self, q: Array) -> None:
        self.q = q
        self.scene.show(q)

    def _show_target(self, target: Array, problem: str) -> None:
        stage, in_plane = self._stage, target[:3] @ self._arm.plane
        self._target, self.problem = target, problem
        stage.update(self.handle, position=in_plane, visible=not self.player.playing)
        if self._arm._takes_full_poses:
            stage.update(self.handle, wxyz=wxyz(self._arm.plane.T @ _matrix(target)[:3, :3]))
        stage.update(self._miss, position=in_plane, visible=bool(problem))
        self._show_other_elbow()

    def _show_other_elbow(self) -> None:
        if self._ghost is None:
            return
        wanted = self._both.value and not self.player.playing
        found = self._arm.inverse_all(self._target, self.q) if wanted else []
        other = next((q for q, side in found if side != self._elbow.value), None)
        self._stage.update(self._ghost.root, visible=other is not None)
        if other is not None:
            self._ghost.show(self.scene.whole(other))

    def _carrying(self, arm: Arm) -> None:
        """Take over the tool or the part to which a playing program has changed."""
        self._arm = arm
        self.scene.carrying(arm)

    def _slid(self, q: Array) -> None:
        self.player.pause()
        self.show(q)

    def _taught_pose(self) -> Array:
        if self.problem:
            raise Unreachable(f"the arm is not at the target: {self.problem}")
        return self.q

    def _planned(self) -> Motion | None:
        trajectory = self.work.draft.outcome.trajectory
        return self._motion_of(trajectory) if trajectory else None

    def _edited(self) -> None:
        self.player.pause()
        self._take_cell()
        self.player.load(self._planned())

    def _take_cell(self) -> None:
        """Go over to the edited cell, if it has changed.

        The model keeps a tool that a program has given it, unless the cell now names another.
        """
        if (cell := self.work.cell) is self._cell:
            return
        before, arm, load = self._cell.cell.arm, cell.cell.arm, self._arm._setup.load
        keeps = arm._setup.load == before._setup.load and load.tool in cell.cell.tools
        self._cell = cell
        self._carrying(arm._carrying(load) if keeps else arm)
        self._steps.offer_frames(cell.cell.frames)
        self.show(self.q)

    def _seek(self, time: float) -> None:
        self.player.seek(time)


def _matrix(target: Array) -> Array:
    return transform(rotation_from_rpy(*target[3:]), target[:3])
