"""A goal's handle in the scene."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from scarakit._body.model import Model
from scarakit._geometry import Array, as_vector, rotation_from_quaternion, transform
from scarakit._ik.goals import LookAtGoal, PoleGoal, WeightedGoal
from scarakit._view.goals import Poses, handle_pose, slides, subject_of, turns
from scarakit._view.lines import INK, Color, Lines
from scarakit._view.stage import Stage, placed

_COLORS: dict[type, Color] = {PoleGoal: (174, 62, 201), LookAtGoal: (240, 180, 0)}


class GoalHandle:
    """Arrows, rings or both, a ball at the target, and a line from the link to it.

    `dragged` is called with this handle, its new pose, and whether it was let go.
    """

    def __init__(
        self,
        stage: Stage,
        parent: str,
        goal: WeightedGoal,
        size: float,
        dragged: Callable[[GoalHandle, Array, bool], None],
    ):
        self._stage, self.goal = stage, goal
        self._root = stage.frame(parent)
        color, under = _COLORS.get(type(goal), INK), self._root.name
        self.control = stage.scene.add_transform_controls(
            stage.name(under),
            scale=size,
            disable_axes=not slides(goal),
            disable_sliders=not slides(goal),
            disable_rotations=not turns(goal),
            depth_test=False,
        )
        self._ball = stage.scene.add_icosphere(
            stage.name(under), size / 7, color, cast_shadow=False, visible=slides(goal)
        )
        self._tether = Lines(stage, under, color, 1.5)

        def moved(position: Array, quaternion: Array, done: bool) -> None:
            position = as_vector(position, "a target", 3)
            dragged(self, transform(rotation_from_quaternion(quaternion), position), done)

        stage.on_drag(self.control, moved)

    def show(self, model: Model, poses: Poses, *, movable: bool) -> None:
        """Draw the handle at its goal. Its arrows and rings are shown only if it is `movable`."""
        pose = handle_pose(self.goal, poses)
        self._stage.update(self.control, visible=movable, **placed(pose))
        self._stage.update(self._ball, position=pose[:3, 3])
        self._tether.draw(np.array([[subject_of(self.goal, model, poses), pose[:3, 3]]]))

    def remove(self) -> None:
        """Take the handle out of the scene."""
        self._root.remove()
