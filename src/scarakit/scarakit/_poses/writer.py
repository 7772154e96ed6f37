"""Writing a pose file that `load_poses` reads back, and a solved one as CSV."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np
import yaml

from scarakit._body.model import Model
from scarakit._files.text import PathLike, spreadsheet_text, whole_file
from scarakit._geometry import quaternion_from_rotation
from scarakit._ik.goals import Goal, JointValues, OrientationGoal, PoseGoal, PostureGoal
from scarakit._ik.results import Animation
from scarakit._ik.values import by_name, joint_values, value_names
from scarakit._poses.goals import KIND_NAMES
from scarakit._poses.reader import SHIPPED_ROBOTS, Robot

# The decimals that are written to each kind of file. Later ones hold only the noise of rounding.
_CSV_DECIMALS, _YAML_DECIMALS = 12, 10


def poses_text(
    body: Model,
    goals: Iterable[Goal],
    seed: JointValues | None = None,
    robot: Robot | None = None,
    folder: PathLike | None = None,
) -> str:
    """Return a pose file's text. It names the robot's files relative to `folder`, or in full."""
    document = _robot(robot or Robot(), folder)
    document["goals"] = [{KIND_NAMES[type(goal)]: _goal(body, goal)} for goal in goals]
    if seed is not None:
        document["seed"] = by_name(body, joint_values(body, seed, "the seed"))
    return yaml.safe_dump(
        _plain(document), sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )


def write_frames(path: PathLike, body: Model, frames: Animation) -> None:
    """Write a CSV of `t`, each entry of q, the velocity of each joint with one axis, and `reached`.

    The units are s, rad and m. Velocities are central differences, and 0 in the first and last row.
    """
    names = value_names(body)
    simple = [i for i, name in enumerate(names) if name.endswith(".position")]
    speeds = np.zeros((len(frames.times), len(simple)))
    if len(frames.times) > 2:
        speeds[1:-1] = np.gradient(frames.q[:, simple], frames.times, axis=0)[1:-1]
    names += [names[i].removesuffix("position") + "velocity" for i in simple]
    # Adding 0.0 turns -0.0 into 0.0.
    rows = (
        np.column_stack([frames.times, frames.q, speeds, frames.reached]).round(_CSV_DECIMALS) + 0.0
    )
    with whole_file(path) as draft, open(draft, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["t", *map(spreadsheet_text, names), "reached"])
        writer.writerows([f"{value:.12g}" for value in row] for row in rows.tolist())


def _robot(robot: Robot, folder: PathLike | None) -> dict[str, Any]:
    def file(path: PathLike) -> str:
        whole = os.path.realpath(path)
        return os.path.join(".", os.path.relpath(whole, folder)) if folder else whole

    if robot.dh:
        keys: dict[str, Any] = {"dh": file(robot.dh)}
    else:
        keys = {"robot": robot.urdf if robot.urdf in SHIPPED_ROBOTS else file(robot.urdf)}
    limits = robot.limits and file(robot.limits)
    others = {"floating": robot.floating, "limits": limits, "xacro_args": dict(robot.xacro_args)}
    return keys | {key: value for key, value in others.items() if value}


def _goal(body: Model, goal: Goal) -> dict[str, Any]:
    """Return a goal's keys, without those that have their defaults."""
    if isinstance(goal, PostureGoal):
        rest, neutral = (
            by_name(body, joint_values(body, q, "the rest")) for q in (goal.rest, None)
        )
        moved = {name: value for name, value in rest.items() if value != neutral[name]}
        return {"rest": moved} | ({"weights": dict(goal.weights)} if goal.weights else {})
    keys = {
        field.name: getattr(goal, field.name)
        for field in sorted(fields(goal), key=lambda field: field.kw_only is True)
        if not np.array_equal(getattr(goal, field.name), np.array(field.default))
    }
    if isinstance(goal, PoseGoal | OrientationGoal):
        target = np.asarray(keys.pop("target"), dtype=float)
        if isinstance(goal, PoseGoal):
            keys["position"] = target[:3, 3]
        keys["quaternion"] = (
            target if target.ndim == 1 else quaternion_from_rotation(target[:3, :3])
        )
    return keys


def _plain(value: Any) -> Any:
    """Return a value without numpy's types, and without the noise in a float's last digits."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return round(value, _YAML_DECIMALS) + 0.0 if isinstance(value, float) else value
