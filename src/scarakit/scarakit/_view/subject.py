"""A robot, a pose file or a trunk, in the one form that the body's view takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from scarakit._articulated import Body
from scarakit._body.parts import Shape
from scarakit._geometry import Array, transform
from scarakit._ik.body import TOLERANCE
from scarakit._ik.goals import Goal, PositionGoal
from scarakit._poses.reader import PoseFile, Robot
from scarakit._poses.writer import poses_text
from scarakit._trunk.trunk import Trunk
from scarakit._trunk.trunk_urdf import display_angles, write_urdf
from scarakit._view.figure import upright_along
from scarakit._view.goals import first_goals
from scarakit._view.motions import Motion, of_keyframes, of_trunk


@dataclass(frozen=True, eq=False)
class Subject:
    """What a `BodyView` shows: a body, its first joint values and goals, and how to save them."""

    body: Body
    q: Array
    goals: Sequence[Goal]
    files: Callable[[Path, Sequence[Goal], Array], dict[Path, str]]  # that save goals and a q
    options: Mapping[str, Any] = field(default_factory=dict)  # of `solve`
    motion: Motion | None = None
    mounting: Array = field(default_factory=transform)  # the root's pose in the scene
    stand: Shape | None = None  # drawn on the root
    notes: Sequence[str] = ()


def robot_subject(robot: Robot, tool: str | None) -> Subject:
    """Return a robot at its neutral pose, with goals on its tool or on the ends of its limbs."""
    body = robot.load()
    goals = first_goals(body, body.neutral, tool)
    return Subject(body, body.neutral, goals, partial(_pose_file, body, robot, {}))


def poses_subject(poses: PoseFile) -> Subject:
    """Solve a pose file, and return its body and goals, with its motion if it has one."""
    frames = poses.solve()
    given = {
        "joints": None if poses.joints is None else list(poses.joints),
        "last": poses.last,
        "tolerance": None if poses.tolerance == TOLERANCE else poses.tolerance,
    }
    options = {key: value for key, value in given.items() if value is not None}
    missed = int((~frames.reached).sum()) if poses.moves else 0
    return Subject(
        poses.body,
        frames.q[0],
        poses.goals,
        partial(_pose_file, poses.body, poses.robot, options),
        options,
        of_keyframes(poses, frames) if poses.moves else None,
        notes=[f"{missed} frames miss a goal; see the chart of goal errors"] if missed else [],
    )


def trunk_subject(trunk: Trunk) -> Subject:
    """Return a trunk with a goal on its tip, turned so that its gravity points down."""
    body, q = trunk.body, trunk.state(0.0)[0]
    size = trunk._links[0].length
    under = transform(None, (0, 0, -size / 4))
    return Subject(
        body,
        q,
        [PositionGoal(trunk.tip, body.forward(q, trunk.tip)[:3, 3])],
        partial(_trunk_files, body),
        motion=of_trunk(trunk) if trunk.duration else None,
        mounting=transform(upright_along([0.0 - part for part in body.gravity]).T),
        stand=Shape("cylinder", (0.6 * size, size / 4), under, (0.18, 0.19, 0.21, 1.0)),
    )


def _pose_file(
    body: Body,
    robot: Robot,
    options: Mapping[str, Any],
    path: Path,
    goals: Sequence[Goal],
    q: Array,
) -> dict[Path, str]:
    text = poses_text(body, goals, q, robot, path.parent)
    return {path: text + (yaml.safe_dump(dict(options), allow_unicode=True) if options else "")}


def _trunk_files(body: Body, path: Path, goals: Sequence[Goal], q: Array) -> dict[Path, str]:
    """Return the texts of a pose file and of the trunk's URDF, by their paths.

    A pose file names a URDF, so the trunk's goes beside it, upright, as the goals are given.
    """
    urdf, text = path.with_suffix(".trunk.urdf"), write_urdf(body, (0.0, 0.0, -1.0))
    pose = poses_text(Body.from_urdf(text), goals, display_angles(q), Robot(urdf), path.parent)
    return {urdf: text, path: pose}
