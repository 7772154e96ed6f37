"""Step jogs: each click moves the model by one step, of a joint or along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit._geometry import Array
from scarakit._view.controls import Buttons, Setting
from scarakit._view.stage import Stage

_SENSES = {"-": -1.0, "+": 1.0}
_FIRST_STEP, _FIRST_TURN = 0.001, math.radians(1.0)  # m and rad, until others are typed


class Steps:
    """The buttons that jog the model by steps, and the fields for a step's size.

    `shift` gets a step in the base frame, and `turn` a joint's index and its step.
    """

    def __init__(
        self,
        stage: Stage,
        arm: Arm,
        tool_pose: Callable[[], Array],
        shift: Callable[[Array], None],
        turn: Callable[[int, float], None],
    ):
        self._arm, self._tool_pose, self._shift, self._turn = arm, tool_pose, shift, turn
        self._length = Setting(stage, "step", "m", _FIRST_STEP)
        self._angle = Setting(stage, "turn", "rad", _FIRST_TURN)
        self._axes = stage.choice("axes of", ["base", "tool"])
        self.offer_frames(arm._setup.equipment.frames)
        along = {
            f"{axis} {sign}": partial(self._along, index, sense)
            for index, axis in enumerate("xyz")
            for sign, sense in _SENSES.items()
        }
        Buttons(stage, along, repeats=True)
        self._joint = stage.choice("joint", arm.joint_names)
        by_joint = {f"joint {sign}": partial(self._by_joint, s) for sign, s in _SENSES.items()}
        Buttons(stage, by_joint, repeats=True)

    def offer_frames(self, frames: Mapping[str, Array]) -> None:
        """Offer the axes of these frames of the cell, beside the base's and the tool's."""
        self._frames = {f"frame {name}": pose for name, pose in frames.items()}
        self._axes.options = ["base", "tool", *self._frames]

    def _along(self, axis: int, sense: float) -> None:
        pose = {**self._frames, "tool": self._tool_pose()}.get(self._axes.value, np.eye(4))
        self._shift(sense * _size(self._length) * pose[:3, axis])

    def _by_joint(self, sense: float) -> None:
        if self._joint.value in self._arm.joint_names:
            joint = self._arm.joint_names.index(self._joint.value)
            step = self._length if self._arm._units[joint] == "m" else self._angle
            self._turn(joint, sense * _size(step))


def _size(step: Setting) -> float:
    if step.value <= 0:
        raise InputError("a step must be above 0")
    return step.value
