"""A slider for each joint: three for a ball joint, and six for a floating one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._errors import Unreachable
from scarakit._geometry import (
    Array,
    quaternion_from_rotation,
    rotation_from_quaternion,
    rotation_from_vector,
    vector_from_rotation,
)
from scarakit._view.controls import Numbers
from scarakit._view.stage import Stage

_FREE_TRAVEL = 2.0  # m each way, of a slide without limits
_ROUNDING = 1e-4  # m or rad; a limit that is typed as it is shown may lie this far beyond it


class JointSliders:
    """The sliders of a body's joints, which show `q` and call `moved` with a new one.

    A ball joint's three are its rotation vector.
    """

    def __init__(
        self, stage: Stage, model: Model, q: Callable[[], Array], moved: Callable[[Array], None]
    ):
        self._stage, self._model, self._q, self._moved = stage, model, q, moved
        for name in model.joint_names:
            for index, (part, lower, upper, unit) in enumerate(_ranges(model.joints[name])):
                read, write = partial(self._value, name, index), partial(self._entered, name, index)
                Numbers(stage, name + part, unit, read, write, partial(tuple, (lower, upper)))

    def set(self, name: str, index: int, value: float) -> None:
        """Set one of a joint's sliders. Raises Unreachable for a value beyond its range."""
        joint, q, where = self._model.joints[name], self._q().copy(), self._model.q_slice(name)
        values = _coordinates(q[where])
        if len(values) == 1 and not joint.lower - _ROUNDING <= value <= joint.upper + _ROUNDING:
            unit = self._stage.unit("rad" if joint.turns else "m")
            raise Unreachable(
                f"{name} goes from {unit.text(joint.lower)} to {unit.text(joint.upper)} {unit.name}"
            )
        values[index] = value
        q[where] = _entries(joint, values)
        self._moved(q)

    def _value(self, name: str, index: int) -> list[float]:
        return [_coordinates(self._q()[self._model.q_slice(name)])[index]]

    def _entered(self, name: str, index: int, _: int, value: float) -> None:
        self.set(name, index, value)


def _ranges(joint: Joint) -> Iterator[tuple[str, float, float, str]]:
    """Yield the end of the label, the range and the unit of each of a joint's sliders."""
    if joint.kind == "floating":
        yield from ((f" {axis}", -_FREE_TRAVEL, _FREE_TRAVEL, "m") for axis in "xyz")
    if joint.kind in ("ball", "floating"):
        yield from ((f" r{axis}", -math.pi, math.pi, "rad") for axis in "xyz")
        return
    free = math.pi if joint.turns else _FREE_TRAVEL
    lower = joint.lower if math.isfinite(joint.lower) else min(-free, joint.upper - free)
    upper = joint.upper if math.isfinite(joint.upper) else max(free, lower + free)
    yield "", lower, upper, "rad" if joint.turns else "m"


def _coordinates(entries: Array) -> Array:
    """A joint's entries of q as its sliders' values."""
    if len(entries) == 1:
        return entries.copy()
    return np.append(entries[:-4], vector_from_rotation(rotation_from_quaternion(entries[-4:])))


def _entries(joint: Joint, values: Array) -> Array:
    """The inverse of `_coordinates`, within the joint's limits."""
    if len(values) == 1:
        return np.clip(values, joint.lower, joint.upper)
    rotation = rotation_from_vector(values[-3:])
    axis = np.asarray(joint.axis)
    normal = np.cross(rotation @ axis, axis)
    sine = math.hypot(*normal)
    excess = math.atan2(sine, axis @ rotation @ axis) - joint.max_tilt
    if excess > 0 and sine:
        rotation = rotation_from_vector(normal * excess / sine) @ rotation
    return np.append(values[:-3], quaternion_from_rotation(rotation))
