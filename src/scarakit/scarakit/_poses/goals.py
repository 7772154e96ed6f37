"""The goals of a pose file."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, fields
from typing import Any

from scarakit._body.model import Model
from scarakit._errors import InputError, unknown_name
from scarakit._files.yaml import Entry
from scarakit._geometry import Array, rotation_from_quaternion, rotation_from_rpy, transform
from scarakit._ik import goals
from scarakit._ik.center_of_mass import CenterOfMassGoal
from scarakit._ik.values import joint_values

# Each kind of goal, by its name in a pose file.
KINDS: dict[str, type[goals.Goal]] = {
    "position": goals.PositionGoal,
    "orientation": goals.OrientationGoal,
    "pose": goals.PoseGoal,
    "align": goals.AlignGoal,
    "look_at": goals.LookAtGoal,
    "pole": goals.PoleGoal,
    "center_of_mass": CenterOfMassGoal,
    "posture": goals.PostureGoal,
}
KIND_NAMES = {kind: name for name, kind in KINDS.items()}

# A goal's keys are its fields, except that these spell out a `target` that is a matrix.
_TARGET_KEYS = {"orientation": ("rpy", "quaternion"), "pose": ("position", "rpy", "quaternion")}


@contextmanager
def blamed_on(entry: Entry) -> Iterator[None]:
    """Give the errors of a block this entry's line."""
    try:
        yield
    except InputError as error:
        raise entry.error(str(error)) from error


class GoalReader:
    """Reads goals and joint values, and checks their names against a model.

    With `degrees`, the file's angles are in degrees. What is returned is always in rad and m.
    """

    def __init__(self, model: Model, *, degrees: bool):
        self._model = model
        self._angle = math.pi / 180 if degrees else 1.0

    def read(self, entry: Entry) -> list[goals.Goal]:
        """Read a list of at least one goal."""
        if not entry.items():
            raise entry.error("there are no goals")
        return [self._goal(item) for item in entry.items()]

    def joint(self, entry: Entry) -> str:
        """Read the name of an independent joint."""
        return entry.choice("joint", self._model.joint_names)

    def joint_values(self, entry: Entry) -> Array:
        """Read a q, (nq,), from a mapping by joint name or from a list of all its values."""
        model = self._model
        if isinstance(entry.value, list):
            numbers = entry.numbers(model.nq)
            given = {name: numbers[model.q_slice(name)] for name in model.joint_names}
        else:
            given = {
                name: item.numbers() if isinstance(item.value, list) else (item.number(),)
                for name, item in self._by_joint(entry).items()
            }
        scaled = {
            name: [value * (self._angle if model.joints[name].turns else 1.0) for value in values]
            for name, values in given.items()
        }
        with blamed_on(entry):
            return joint_values(model, scaled, "the value")

    def _by_joint(self, entry: Entry) -> dict[str, Entry]:
        for name, item in entry.mapping().items():
            if name not in self._model.joint_names:
                raise item.error(unknown_name("joint", name, self._model.joint_names))
        return entry.mapping()

    def _goal(self, item: Entry) -> goals.Goal:
        """Read one goal. Its keys, and which are required, follow from its class's fields."""
        if len(item.mapping(KINDS)) != 1:
            raise item.error("a goal is one kind with its keys, such as '- position: {link: ...}'")
        [(name, entry)] = item.mapping().items()
        spelled = _TARGET_KEYS.get(name, ())
        key_fields = [f for f in fields(KINDS[name]) if not (spelled and f.name == "target")]
        required = [
            f.name for f in key_fields if f.default is MISSING and f.default_factory is MISSING
        ]
        required += ["position"] if name == "pose" else []
        bare = entry.value is None and not required
        keys = {} if bare else entry.mapping([*(f.name for f in key_fields), *spelled], required)
        values = {key: self._value(key, keys[key]) for key in keys if key not in spelled}
        if spelled:
            values["target"] = self._rotation(entry, keys)
        if name == "pose":
            values["target"] = transform(values["target"], keys["position"].numbers(3))
        with blamed_on(entry):
            goal = KINDS[name](**values)
            if isinstance(goal, goals.WeightedGoal):
                goal._links(self._model)  # a pole needs a limb
        return goal

    def _value(self, key: str, entry: Entry) -> Any:
        if key in ("link", "start", "end"):
            return entry.choice("link", self._model.links)
        if key == "over":
            named = entry.items() if isinstance(entry.value, list) else [entry]
            return [item.choice("link", self._model.links) for item in named]
        if key == "up" and entry.value is None:
            return None
        if key == "strict":
            return entry.flag()
        if key == "rest":
            return self.joint_values(entry)
        if key == "weights":
            return {name: item.number(0) for name, item in self._by_joint(entry).items()}
        return entry.number(0) if key.endswith(("weight", "radius")) else entry.numbers(3)

    def _rotation(self, entry: Entry, keys: Mapping[str, Entry]) -> Array:
        if ("rpy" in keys) == ("quaternion" in keys):
            raise entry.error("give either 'rpy' or 'quaternion' (x, y, z, w)")
        if "rpy" in keys:
            return rotation_from_rpy(*(angle * self._angle for angle in keys["rpy"].numbers(3)))
        quaternion = keys["quaternion"].numbers(4)
        with blamed_on(keys["quaternion"]):
            return rotation_from_quaternion(quaternion)
