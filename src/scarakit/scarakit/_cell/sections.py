"""The sections of a cell file that can be read only once its arm is known."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from scarakit._arm.equipment import MOTOR_UNITS, NO_TOOL, EndEffector, Equipment, Motor, Resonance
from scarakit._arm.setup import gentle_rates
from scarakit._body.model import Model
from scarakit._body.parts import Shape
from scarakit._cell import schema
from scarakit._cell.frames import cell_frame
from scarakit._errors import unknown_name
from scarakit._files.schema import Schema
from scarakit._files.yaml import Entry
from scarakit._geometry import Array, transform

_RESERVED = (NO_TOOL, "base", "tool", "joints")  # these mean something else in a jog or a program
_LARGEST = 1e6  # of any mass or length; far beyond any arm, and far below overflow
# rad and rad/s. A larger limit was probably meant in degrees, so the file must say which it is.
_MOST_RADIANS = {"lower": 20.0, "upper": 20.0, "max_speed": 60.0}
_TOOL_COLOR = (0.90, 0.49, 0.13, 1.0)


def keys_of(entry: Entry, form: Schema) -> dict[str, Entry]:
    """Read a mapping whose keys this part of the schema allows. Keys with no value are left out."""
    keys = (
        {} if entry.value is None else entry.mapping(form["properties"], form.get("required", ()))
    )
    return {name: value for name, value in keys.items() if value.value is not None}


def with_joint_limits(model: Model, robot: dict[str, Entry], overridden: Collection[str]) -> Model:
    """The model with the limits that `robot.joints` states, but for the `overridden` ranges."""
    joints, degrees = dict(model.joints), "degrees" in robot and robot["degrees"].flag()
    for name, entry in by_joint(robot.get("joints"), model.joint_names).items():
        unit = math.pi / 180 if degrees and joints[name].turns else 1.0
        limits = {
            key: unit * (value.number() if key in ("lower", "upper") else value.positive())
            for key, value in keys_of(entry, schema.JOINT).items()
        }
        if "degrees" not in robot and joints[name].turns:
            for key in (
                key for key, most in _MOST_RADIANS.items() if abs(limits.get(key, 0)) > most
            ):
                raise entry.error(
                    f"{name}'s {key} of {limits[key]:g} looks like degrees; say so by --degrees or "
                    "'degrees: true' under 'robot', or else write 'degrees: false'"
                )
        if name in overridden:
            limits = {key: limit for key, limit in limits.items() if key not in ("lower", "upper")}
        if "max_acceleration" in limits and math.isinf(joints[name].max_jerk):
            limits.setdefault("max_jerk", gentle_rates(1.0, "m", limits["max_acceleration"])[1])
        joint = replace(joints[name], **limits)  # type: ignore[arg-type]
        if {"lower", "upper"} & limits.keys():
            if not joint.lower < joint.upper:
                raise entry.error(f"{name}'s lower limit must be below its upper one")
            joint = replace(joint, kind="revolute") if joint.turns else joint
        joints[name] = joint
    return model._with(joints.values()) if "joints" in robot else model


def read_equipment(
    keys: dict[str, Entry], joints: Collection[str], links: Collection[str], plane: Array
) -> Equipment:
    """Read the tools, frames, motors, efforts and resonance from the file's sections.

    `joints` are the arm's. `links` are the whole robot's, whose names no tool or frame may take.
    """
    tools, frames, motors = (
        keys[section].mapping() if section in keys else {}
        for section in ("tools", "frames", "motors")
    )
    taken = {*_RESERVED, *links}
    for name, entry in (*tools.items(), *frames.items()):
        if name in taken or not name.strip() or not name.isprintable():
            raise entry.error(f"the name {name!r} is taken by a link, a tool or a word of ours")
        taken.add(name)
    for entry in frames.values():
        entry.mapping(schema.FRAME["properties"])
    return Equipment(
        {name: _tool(entry) for name, entry in tools.items()},
        {name: cell_frame(entry, plane) for name, entry in frames.items()},
        {name: _motor(entry, joints) for name, entry in motors.items()},
        _efforts(keys.get("efforts"), joints),
        _resonance(keys["resonance"]) if "resonance" in keys else None,
    )


def by_joint(entry: Entry | None, joints: Collection[str]) -> dict[str, Entry]:
    """Read a mapping whose keys must be among these joints."""
    entries = entry.mapping() if entry else {}
    for name, value in entries.items():
        if name not in joints:
            raise value.error(unknown_name("joint", name, joints))
    return entries


def lengths(entry: Entry, *counts: int) -> tuple[float, ...]:
    """Read a list with one of these `counts` of numbers, none of them absurdly large."""
    entry.numbers(*counts)
    return tuple(item.number(-_LARGEST, _LARGEST) for item in entry.items())


def _tool(entry: Entry) -> EndEffector:
    keys = keys_of(entry, schema.TOOL)
    offset = lengths(keys["offset"], 3, 6) if "offset" in keys else ()
    halfway = np.array(offset[:3] or (0, 0, 0)) / 2
    return EndEffector(
        offset,
        keys["mass"].number(0, _LARGEST) if "mass" in keys else 0.0,
        lengths(keys["center"], 3) if "center" in keys else (),
        tuple(read_shape(each, halfway) for each in keys["shapes"].items())
        if "shapes" in keys
        else (),
    )


def read_shape(entry: Entry, default_center: Array) -> Shape:
    """Read a box, a cylinder or a sphere of a tool or a part."""
    keys = keys_of(entry, schema.SHAPE)
    center = lengths(keys.pop("at"), 3) if "at" in keys else default_center
    if len(keys) != 1:
        raise entry.error("a shape is one of box, cylinder and sphere, and may have 'at'")
    ((kind, body),) = keys.items()
    return Shape(kind, read_solid(kind, body), transform(None, center), _TOOL_COLOR)


def read_solid(kind: str, body: Entry) -> tuple[float, ...]:
    """Read a size in m: a box's edges, a cylinder's radius and height, or a sphere's radius."""
    if kind == "box":
        body.numbers(3)
        sizes = body.items()
    else:
        form = schema.CYLINDER if kind == "cylinder" else schema.SPHERE
        sizes = [
            body.mapping(form["properties"], form["required"])[key] for key in form["required"]
        ]
    return tuple(size.positive() and size.number(0, _LARGEST) for size in sizes)


def _motor(entry: Entry, joints: Collection[str]) -> Motor:
    keys = keys_of(entry, schema.MOTOR)
    if not {"joints", "unit"} <= keys.keys():
        raise entry.error("a motor needs its 'joints' and its 'unit'")
    factors = {
        name: each.number(-_LARGEST, _LARGEST)
        for name, each in by_joint(keys.pop("joints"), joints).items()
    }
    if not any(factors.values()):
        raise entry.error("a motor must move at least one joint")
    unit = keys.pop("unit").choice("unit", MOTOR_UNITS)
    numbers = {
        key: each.number() if key == "home" else each.positive() for key, each in keys.items()
    }
    return Motor(factors, unit, **numbers)


def _efforts(entry: Entry | None, joints: Collection[str]) -> dict[str, float] | None:
    """Read the torque or force limits that replace the URDF's. None means no limits at all."""
    if entry and isinstance(entry.value, str):
        return {} if entry.flag() else None
    return {name: each.positive() for name, each in by_joint(entry, joints).items()}


def _resonance(entry: Entry) -> Resonance:
    if not isinstance(entry.value, dict):
        return Resonance(entry.number(schema.LOWEST_RESONANCE))
    keys = entry.mapping(schema.RESONANCE["properties"], schema.RESONANCE["required"])
    found = Resonance(keys["frequency"].number(schema.LOWEST_RESONANCE))
    if "damping" in keys:
        return found._replace(damping=keys["damping"].number(0, schema.MOST_DAMPING))
    return found
