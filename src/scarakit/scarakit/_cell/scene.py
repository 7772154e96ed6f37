"""The sections of a cell file that say what the arm must keep clear of."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import NO_TOOL
from scarakit._arm.scene import ANY_PART, ANY_TOOL, Obstacle, Scene
from scarakit._arm.setup import Setup
from scarakit._body.parts import Shape
from scarakit._cell import options, schema
from scarakit._cell.sections import keys_of, lengths, read_shape, read_solid
from scarakit._errors import InputError, unknown_name
from scarakit._files.yaml import Entry, parse_yaml
from scarakit._geometry import (
    Array,
    invert,
    rotation_about,
    rotation_from_rpy,
    rpy_from_rotation,
    transform,
)

MOST_OBSTACLES = 2000  # bounds the time and the memory that a collision check can take
_KINDS = ("box", "cylinder", "sphere", "mesh")
_OBSTACLE_COLOR, _PART_COLOR = (0.55, 0.58, 0.62, 0.85), (0.20, 0.60, 0.35, 1.0)
_MESH_FILE = options.Option(options.PATH, "FILE", "")


def read_scene(keys: dict[str, Entry], arm: Arm, folder: Path, urdf: Path | None) -> Scene:
    """Read the obstacles, the parts and the rules on clearance from the file's sections.

    `folder` holds the cell file, and `urdf` is the path of the robot's description.
    """
    setup, scene = arm._setup, Scene(folder=urdf and Path(urdf).parent)
    parts = {}
    for name, entry in (keys["parts"].mapping() if "parts" in keys else {}).items():
        if name in (*_robot_names(setup, ()), NO_TOOL) or not (name.strip() and name.isprintable()):
            raise entry.error(f"the name {name!r} is taken by a link, a tool or a word of ours")
        parts[name] = tuple(map(_part, entry.items() if isinstance(entry.value, list) else [entry]))
    scene = replace(scene, parts=parts)
    if "clearance" in keys:
        scene = replace(scene, clearance=keys["clearance"].number(0, schema.LARGEST_CLEARANCE))
    if "self_collision" in keys:
        scene = replace(scene, self_collision=keys["self_collision"].flag())
    if "may_touch" in keys:
        pairs = [_names(pair, _robot_names(setup, parts), 2) for pair in keys["may_touch"].items()]
        scene = replace(scene, may_touch=tuple((first, second) for first, second in pairs))
    entries = keys["obstacles"].mapping() if "obstacles" in keys else {}
    return _among(scene, {n: _obstacle(n, each, arm, scene, folder) for n, each in entries.items()})


def with_obstacles(arm: Arm, changes: Mapping[str, str], *, only: bool = False) -> Arm:
    """The arm among other obstacles: each is YAML as in a cell file, or empty to remove it.

    One without a shape changes the keys that it has, of the obstacle that is there. With `only`,
    all others are removed. Raises InputError.
    """
    scene = arm._scene
    obstacles = {} if only else dict(scene.obstacles)
    for name, text in changes.items():
        source, old = f"the obstacle {name[:80]}", scene.obstacles.get(name)
        entry = parse_yaml(text, source, may_be_empty=True)
        is_whole = entry.value is not None and entry.mapping().keys() & _KINDS
        if old is None and not is_whole and (entry.value is None or "at" in entry.mapping()):
            raise InputError(unknown_name("obstacle", name, scene.obstacles))
        if entry.value is None:
            del obstacles[name]
        elif old and text == text_of(old.keys):
            obstacles[name] = old
        else:
            if old and not is_whole:
                kept = _in_frame(old, entry.mapping(), arm)
                entry.value = parse_yaml(text_of(kept), source).mapping() | entry.mapping()
            try:
                obstacles[name] = _obstacle(name, entry, arm, scene, Path())
            except InputError as error:
                raise InputError(str(error).replace(", line 1:", ":")) from None
    return arm._in(_among(scene, obstacles))


def text_of(keys: Mapping[str, Any]) -> str:
    """An obstacle's keys as YAML. A mesh's path becomes whole, so that any process finds it."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise InputError(f"an obstacle is made of numbers, lists and text, not {value!r:.40}")

    if isinstance(mesh := keys.get("mesh"), str | os.PathLike):
        keys = {**keys, "mesh": os.path.abspath(os.path.expanduser(mesh))}
    return json.dumps(keys, default=plain, ensure_ascii=False)


def _in_frame(old: Obstacle, changes: dict[str, Entry], arm: Arm) -> dict[str, Any]:
    """Return an obstacle's keys in the frame of the changes, without a turn that they replace."""
    pose = invert(_frame(changes, arm)) @ old.shape.origin
    kept = {**old.keys, "at": pose[:3, 3], "rpy": rpy_from_rotation(pose[:3, :3])}
    return {key: value for key, value in kept.items() if key != "rpy" or "yaw" not in changes}


def _frame(keys: dict[str, Entry], arm: Arm) -> Array:
    frames = {"base": np.eye(4), **arm._setup.equipment.frames}
    return frames[keys["frame"].choice("frame", frames) if "frame" in keys else "base"]


def _among(scene: Scene, obstacles: Mapping[str, Obstacle]) -> Scene:
    if len(obstacles) > MOST_OBSTACLES:
        raise InputError(f"a cell may have {MOST_OBSTACLES} obstacles, not {len(obstacles)}")
    return scene.among(obstacles)


def _obstacle(name: str, entry: Entry, arm: Arm, scene: Scene, folder: Path) -> Obstacle:
    """Read one obstacle. Its keys are restated in the base frame, for `Cell.obstacles`."""
    keys = keys_of(entry, schema.OBSTACLE)
    if not (name.strip() and name.isprintable()):
        raise entry.error(f"{name!r} is no name for an obstacle")
    if len(kinds := keys.keys() & _KINDS) != 1:
        raise entry.error(f"an obstacle is one of {', '.join(_KINDS)}")
    kind, pose = kinds.pop(), _pose(keys, arm)
    if kind != "mesh" and "at" not in keys:
        raise entry.error("'at' is missing: where its centre is")
    stated: dict[str, Any]
    if kind == "mesh":
        path = os.path.abspath(options.from_entry(_MESH_FILE, keys["mesh"], folder))
        scale = _scale(keys["scale"]) if "scale" in keys else (1.0, 1.0, 1.0)
        shape, stated = (
            Shape(kind, scale, pose, _OBSTACLE_COLOR, path),
            {kind: path, "scale": [*scale]},
        )
    elif "scale" in keys:
        raise keys["scale"].error("only a mesh has a scale")
    else:
        size = read_solid(kind, keys[kind])
        shape = Shape(kind, size, pose, _OBSTACLE_COLOR)
        stated = {
            kind: [*size] if kind == "box" else dict(zip(("radius", "height"), size, strict=False))
        }
    names = _robot_names(arm._setup, scene.parts)
    may_touch = _names(keys["may_touch"], names) if "may_touch" in keys else ()
    stated["at"] = pose[:3, 3].tolist()
    if not np.array_equal(pose[:3, :3], np.eye(3)):
        stated["rpy"] = [float(angle) for angle in rpy_from_rotation(pose[:3, :3])]
    return Obstacle(shape, may_touch, stated | ({"may_touch": [*may_touch]} if may_touch else {}))


def _pose(keys: dict[str, Entry], arm: Arm) -> Array:
    """Return an obstacle's 4x4 pose in the base frame."""
    if "yaw" in keys and "rpy" in keys:
        raise keys["yaw"].error("give either yaw or rpy")
    rotation = rotation_from_rpy(*lengths(keys["rpy"], 3)) if "rpy" in keys else None
    if "yaw" in keys:
        rotation = rotation_about(
            (0.0, 0.0, 1.0), keys["yaw"].number(-schema.LARGEST_YAW, schema.LARGEST_YAW)
        )
    pose = transform(rotation, lengths(keys["at"], 3) if "at" in keys else (0.0, 0.0, 0.0))
    return _frame(keys, arm) @ pose


def _scale(entry: Entry) -> tuple[float, ...]:
    if isinstance(entry.value, list):
        entry.numbers(3)
        return tuple(each.positive() for each in entry.items())
    return (entry.positive(),) * 3


def _part(entry: Entry) -> Shape:
    """Read one shape of a part.

    By default it hangs from the tool's point, along the tool's z.
    """
    shape = replace(read_shape(entry, np.zeros(3)), color=_PART_COLOR)
    if "at" in keys_of(entry, schema.SHAPE):
        return shape
    half = shape.size[0] if shape.kind == "sphere" else shape.size[-1] / 2
    return replace(shape, origin=transform(None, (0.0, 0.0, half)))


def _robot_names(setup: Setup, parts: Collection[str]) -> list[str]:
    """Return the names that `may_touch` accepts: the robot's links, tools and parts."""
    return [ANY_TOOL, ANY_PART, *filter(None, setup.equipment.tools), *parts, *setup.robot.links]


def _names(entry: Entry, valid: Collection[str], count: int = 0) -> tuple[str, ...]:
    """Read one name or a list of them, each among `valid`. A `count` fixes the list's length."""
    items = entry.items() if count or isinstance(entry.value, list) else [entry]
    if count and len(items) != count:
        raise entry.error("each entry of may_touch is a pair, such as [gripper, upper_arm]")
    for item in (item for item in items if item.text() not in valid):
        raise item.error(unknown_name("link, tool or part", item.text(), valid))
    return tuple(item.text() for item in items)
