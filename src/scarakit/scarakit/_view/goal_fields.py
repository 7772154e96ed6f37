"""The fields of a body's chosen goal: its position, its orientation or its direction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scarakit._geometry import Array, rotation_from_rpy, rpy_from_rotation, transform
from scarakit._ik.goals import AlignGoal, WeightedGoal
from scarakit._view.controls import Numbers
from scarakit._view.goals import Poses, handle_pose, slides, turns, with_handle_at
from scarakit._view.stage import Stage

_SAME_ROTATION = 1e-9  # rotation matrices whose entries are this near differ only by rounding


class GoalFields:
    """The fields in which the chosen goal is typed.

    Only the fields that the goal has are shown. `edit` gets the goal with a change made.
    """

    def __init__(
        self,
        stage: Stage,
        goal: Callable[[], WeightedGoal | None],
        poses: Callable[[], Poses],
        edit: Callable[[WeightedGoal], None],
    ):
        self._goal, self._poses, self._edit = goal, poses, edit
        self._typed_angles = np.zeros(3)
        Numbers(stage, "x, y, z", "m", self._position, self._set_position)
        Numbers(stage, "roll, pitch, yaw", "rad", self._angles, self._set_angle)
        Numbers(stage, "direction", "", self._direction, self._set_direction)

    def _position(self) -> Array | None:
        goal = self._goal()
        return handle_pose(goal, self._poses())[:3, 3] if goal and slides(goal) else None

    def _angles(self) -> Array | None:
        """Return the goal's roll, pitch and yaw, or None if it has no orientation.

        Several triples give one rotation, so the one that was typed stays while it is right.
        """
        goal = self._goal()
        if goal is None or not turns(goal) or isinstance(goal, AlignGoal):
            return None
        rotation = handle_pose(goal, self._poses())[:3, :3]
        if np.allclose(
            rotation, rotation_from_rpy(*self._typed_angles), rtol=0, atol=_SAME_ROTATION
        ):
            return self._typed_angles
        return np.array(rpy_from_rotation(rotation))

    def _direction(self) -> Array | None:
        goal = self._goal()
        return np.array(goal.direction, float) if isinstance(goal, AlignGoal) else None

    def _set_position(self, index: int, value: float) -> None:
        if goal := self._goal():
            pose = handle_pose(goal, self._poses()).copy()
            pose[index, 3] = value
            self._edit(with_handle_at(goal, pose, self._poses()))

    def _set_angle(self, index: int, value: float) -> None:
        if (goal := self._goal()) and (angles := self._angles()) is not None:
            self._typed_angles = _with(angles, index, value)
            position = handle_pose(goal, self._poses())[:3, 3]
            pose = transform(rotation_from_rpy(*self._typed_angles), position)
            self._edit(with_handle_at(goal, pose, self._poses()))

    def _set_direction(self, index: int, value: float) -> None:
        if isinstance(goal := self._goal(), AlignGoal):
            self._edit(
                replace(goal, direction=_with(np.array(goal.direction, float), index, value))
            )


def _with(values: Array, index: int, value: float) -> Array:
    return np.where(np.arange(len(values)) == index, value, values)
