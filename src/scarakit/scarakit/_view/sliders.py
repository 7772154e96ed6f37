"""A slider for each joint: three for a ball joint, and six for a floating one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._geometry import (
    Array,
    as_vector,
    quaternion_from_rotation,
    rotation_from_quaternion,
    rotation_from_vector,
    vector_from_rotation,
)
from scarakit._view.stage import Stage

_FREE_TRAVEL = 2.0  # m each way, of a slide without limits


class JointSliders:
    """Calls `moved` with the new q. A ball joint's sliders are its rotation vector."""

    def __init__(self, stage: Stage, model: Model, moved: Callable[[Array], None]):
        self._stage, self._model, self._moved = stage, model, moved
        self._q = model.neutral
        self._sliders = {}
        for name in model.joint_names:
            for index, (part, lower, upper, unit) in enumerate(_ranges(model.joints[name])):
                places = 4 if unit == "m" and upper - lower < 1 else 3
                scale = 10**places
                lower = math.ceil(lower * scale - 1e-6) / scale
                upper = max(math.floor(upper * scale + 1e-6) / scale, lower)
                slider = stage.gui.add_slider(
                    name + part, lower, upper, 1 / scale, lower, marks=(), hint=unit
                )
                stage.on_change(slider, partial(self._slid, name, index))
                self._sliders[name, index] = slider, places

    def show(self, q: Array) -> None:
        self._q = q
        for name in self._model.joint_names:
            for index, value in enumerate(_coordinates(q[self._model.q_slice(name)]).tolist()):
                slider, places = self._sliders[name, index]
                self._stage.update(slider, value=round(value, places) + 0.0)

    def _slid(self, name: str, index: int, value: float) -> None:
        q, where = self._q.copy(), self._model.q_slice(name)
        values = _coordinates(q[where])
        values[index] = as_vector([value], name, 1)[0]
        q[where] = _entries(self._model.joints[name], values)
        self._moved(q)


def _ranges(joint: Joint) -> Iterator[tuple[str, float, float, str]]:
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
