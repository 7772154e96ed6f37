"""An arm to move by its joints or by a target, to teach, and to play programs on."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from scarakit._arm.arm import Arm, Solution
from scarakit._errors import Unreachable
from scarakit._geometry import Array, Vector, as_vector, show, transform
from scarakit._limits.validity import clear_of_obstacles
from scarakit._motion.trajectory import Trajectory
from scarakit._scara.scara import Scara
from scarakit._view.arm_scene import ArmScene
from scarakit._view.figure import Figure
from scarakit._view.meshes import Meshes
from scarakit._view.motions import Motion, of_trajectory
from scarakit._view.player import Player
from scarakit._view.sliders import JointSliders
from scarakit._view.stage import Stage
from scarakit._view.teaching import Teacher

_OTHER = {"right": "left", "left": "right"}


class ArmView:
    """Where the target is out of reach, the arm stays as it was, and the panel says why."""

    def __init__(
        self, stage: Stage, arm: Arm, meshes: Meshes, folder: Path, motion: Motion | None = None
    ):
        self._stage, self._arm, self._sided = stage, arm, isinstance(arm, Scara)
        self.q = arm.home
        self._target = np.array(arm.forward(self.q))
        self.scene = scene = ArmScene(stage, arm, meshes)
        self._ghost = Figure(stage, arm._setup.robot, meshes, ghost=True) if self._sided else None
        self.player = Player(stage, scene.base, self.show, self._carrying)
        self._add_handle()
        gui, opened = stage.gui, motion is None
        with gui.add_folder("Target", expand_by_default=opened):
            self._add_target_inputs(opened)
        with gui.add_folder("Joints", expand_by_default=opened):
            self._sliders = JointSliders(stage, arm._chain, self._slid)
        with gui.add_folder("Teach", expand_by_default=opened):
            Teacher(stage, arm, scene.base, folder, self._taught_pose, self._try)
        self._reached = True
        self.show(self.q)
        scene.frame(motion.paths[0] if motion else None)
        if motion:
            self.player.load(motion)

    def show(self, q: Array) -> None:
        """Put the arm here, and the target at its tool."""
        self._stage.update(self._elbow, value=self._arm.elbow(q) or self._elbow.value)
        self._stand(q)
        self._show_target(np.array(self._arm.forward(q)), "")

    def aim(self, position: Vector | None = None, yaw: float | None = None) -> None:
        """Move the target, and the arm to it with the chosen elbow."""
        arm, target = self._arm, self._target.copy()
        elbow = self._elbow.value if self._sided else None
        self.player.pause()
        self._stage.update(self._elbow, value=elbow or self._elbow.value)
        target[:3] = target[:3] if position is None else as_vector(position, "the target", 3)
        target[3] = target[3] if yaw is None else as_vector([yaw], "the yaw", 1)[0]
        try:
            if arm.box is not None and (np.clip(target[:3], *arm.box) != target[:3]).any():
                raise Unreachable(f"{show(target[:3])} is outside the box")
            self._stand(q := arm.inverse(target[: 3 + arm.has_yaw], self.q, elbow))
            clear_of_obstacles(arm, [Solution(q, "")])
        except Unreachable as error:
            self._show_target(target, str(error))
        else:
            self._show_target(target, "")

    def _add_handle(self) -> None:
        """In the frame of the arm's plane, so that its arrows lie along and across the axes."""
        stage, arm = self._stage, self._arm
        plane = stage.frame(self.scene.base, transform(arm.plane)).name
        self.handle = handle = stage.scene.add_transform_controls(
            stage.name(plane),
            scale=arm.reach / 4.5,
            line_width=3.5,
            active_axes=(True, True, not self._sided or arm._slide is not None),
            disable_rotations=True,
            depth_test=False,
        )
        self._miss = stage.scene.add_icosphere(
            stage.name(plane), arm.reach / 40, (224, 49, 49), visible=False
        )
        stage.on_drag(handle, lambda position, *_: self.aim(arm.plane @ position))

    def _add_target_inputs(self, opened: bool) -> None:
        stage, gui = self._stage, self._stage.gui
        self._position = gui.add_vector3("x, y, z", (0.0, 0.0, 0.0), step=0.0001, hint="m")
        self._yaw = gui.add_slider(
            "yaw", -3.142, 3.142, 0.001, 0.0, marks=(), hint="rad", visible=self._arm.has_yaw
        )
        self._elbow = gui.add_dropdown("elbow", list(_OTHER), visible=self._sided)
        self._both = gui.add_checkbox("both elbows", opened, visible=self._sided)
        stage.on_change(self._position, self._typed)
        stage.on_change(self._yaw, lambda yaw: self.aim(yaw=yaw))
        stage.on_change(self._elbow, lambda _: self.aim())
        stage.on_change(self._both, lambda _: self._show_other_elbow())

    def _typed(self, position: Vector) -> None:
        """The fields are rounded, so those that were left alone keep their exact values."""
        exact, typed = self._target[:3], as_vector(position, "the target", 3)
        self.aim(np.where(typed == exact.round(4), exact, typed))

    def _stand(self, q: Array) -> None:
        self.q = q
        self.scene.show(q)
        self._sliders.show(q)

    def _show_target(self, target: Array, problem: str) -> None:
        stage, in_plane = self._stage, target[:3] @ self._arm.plane
        self._target, self._reached = target, not problem
        stage.status.say(problem, bad=True)
        stage.update(self.handle, position=in_plane, visible=not self.player.playing)
        stage.update(self._miss, position=in_plane, visible=bool(problem))
        stage.update(self._position, value=tuple((target[:3].round(4) + 0.0).tolist()))
        stage.update(self._yaw, value=round(math.remainder(target[3], math.tau), 3))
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
        """A program that plays has changed the tool or the part."""
        self._arm = arm
        self.scene.carrying(arm)

    def _slid(self, q: Array) -> None:
        self.player.pause()
        self.show(q)

    def _taught_pose(self) -> Array:
        if not self._reached:
            raise Unreachable("the arm is not at the target, which is out of its reach")
        return self.q

    def _try(self, trajectory: Trajectory) -> None:
        self.player.load(of_trajectory(trajectory))
        self.player.play()
