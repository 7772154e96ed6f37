"""Goals as things with a place in the scene, which a handle moves and which can follow a body."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from scarakit._arm.chain import driven
from scarakit._body.model import Model
from scarakit._body.parts import JOINT_SIZES
from scarakit._body.tools import choose_tool, extremities
from scarakit._errors import ModelError
from scarakit._geometry import Array, as_array, rotation_from_quaternion, transform
from scarakit._ik.center_of_mass import CenterOfMassGoal, center_of
from scarakit._ik.goals import (
    AlignGoal,
    LinkGoal,
    LookAtGoal,
    OrientationGoal,
    PoleGoal,
    PoseGoal,
    PositionGoal,
    WeightedGoal,
)
from scarakit._poses.goals import KIND_NAMES, KINDS
from scarakit._view.figure import moved, upright_along

Poses = dict[str, Array]

HANDLED_KINDS = [name for name, kind in KINDS.items() if issubclass(kind, WeightedGoal)]

_MOST_FIRST_GOALS = 8  # limbs that start with a goal; more handles would crowd the scene
_STRAIGHT = 1e-6  # m; a limb whose middle joint is this near its line has no direction of bend
# The share of a body's height by which its feet may miss one plane, and still stand on a slope.
_GROUND_MARGIN = 0.02
_PARALLEL = 0.999  # a cosine; feet whose normals are within 2.6 degrees lie on the same slope


def label_of(goal: Any) -> str:
    """Return a goal's name for the panel: its kind, and what it is about."""
    return f"{KIND_NAMES[type(goal)]} {goal._subject}"


def slides(goal: WeightedGoal) -> bool:
    """Whether a goal has a position to move."""
    return not isinstance(goal, OrientationGoal | AlignGoal)


def turns(goal: WeightedGoal) -> bool:
    """Whether a goal has an orientation or a direction to turn."""
    return isinstance(goal, OrientationGoal | AlignGoal | PoseGoal)


def point_of(goal: LinkGoal, link_pose: Array) -> Array:
    """The point of the link that the goal is about."""
    return moved(np.asarray(getattr(goal, "offset", (0.0, 0.0, 0.0)), float), link_pose)


def subject_of(goal: Any, model: Model, poses: Poses) -> Array:
    """The point of the body that the goal is about, which is tied to its handle by a line."""
    if isinstance(goal, CenterOfMassGoal):
        return center_of(model, poses)
    return point_of(goal, poses[goal.link])


def handle_pose(goal: Any, poses: Poses) -> Array:
    """The 4x4 pose of a goal's handle. A goal that only turns has it at its link."""
    if isinstance(goal, CenterOfMassGoal):
        return transform(None, goal._support(poses) + goal.target)
    here = poses[goal.link][:3, 3]
    if isinstance(goal, AlignGoal):
        return transform(upright_along(goal.direction), here)
    target = as_array(goal.target, "a target")
    if isinstance(goal, OrientationGoal):
        return transform(target if target.ndim == 2 else rotation_from_quaternion(target), here)
    return target if isinstance(goal, PoseGoal) else transform(None, target)


def with_handle_at(goal: Any, pose: Array, poses: Poses) -> WeightedGoal:
    """The goal whose handle is at this 4x4 pose, on a body whose links have these `poses`."""
    if isinstance(goal, CenterOfMassGoal):
        return replace(goal, target=pose[:3, 3] - goal._support(poses))
    changes = {
        AlignGoal: {"direction": pose[:3, 2]},
        OrientationGoal: {"target": pose[:3, :3]},
        PoseGoal: {"target": pose},
    }
    changed: WeightedGoal = replace(goal, **changes.get(type(goal), {"target": pose[:3, 3]}))
    return changed


def met_by(goal: Any, model: Model, poses: Poses) -> WeightedGoal:
    """The goal moved to where these poses meet it. A look-at or pole target keeps its distance."""
    if isinstance(goal, CenterOfMassGoal):
        miss = center_of(model, poses) - handle_pose(goal, poses)[:3, 3]
        if goal.up is not None:
            miss -= (miss @ goal.up) * np.asarray(goal.up) / np.dot(goal.up, goal.up)
        beyond = max(1 - goal.radius / (math.hypot(*miss) or 1.0), 0.0)
        return replace(goal, target=goal.target + beyond * miss)
    pose = poses[goal.link]
    point = point_of(goal, pose)
    if isinstance(goal, AlignGoal):
        return replace(goal, direction=pose[:3, :3] @ np.asarray(goal.axis))
    if isinstance(goal, LookAtGoal):
        sight = pose[:3, :3] @ np.asarray(goal.axis) / math.hypot(*goal.axis)
        return replace(goal, target=point + sight * math.dist(goal.target, point))
    if isinstance(goal, PoleGoal):
        return _pole_met_by(goal, model, poses)
    return with_handle_at(goal, transform(pose[:3, :3], point), poses)


def _pole_met_by(goal: PoleGoal, model: Model, poses: Poses) -> PoleGoal:
    """Turn a pole's target about the limb's line, to the side on which the limb bends."""
    start, end = (poses[link][:3, 3] for link in goal._links(model)[1:])
    along = (end - start) / (math.dist(start, end) or 1.0)
    across = np.eye(3) - np.outer(along, along)
    bend, lever = across @ (poses[goal.link][:3, 3] - start), across @ (goal.target - start)
    if math.hypot(*bend) < _STRAIGHT:
        return goal
    return replace(goal, target=goal.target - lever + bend * math.hypot(*lever) / math.hypot(*bend))


def new_goal(kind: str, link: str, model: Model, poses: Poses, distance: float) -> WeightedGoal:
    """Return a goal of this kind on the link, which these poses meet already.

    A look-at or pole target lies `distance` m from the link.
    """
    if KINDS[kind] is CenterOfMassGoal:
        return met_by(CenterOfMassGoal(over=[link]), model, poses)
    pose = poses[link]
    ahead = moved(np.array([distance, 0.0, 0.0]), pose)
    target = {"pose": pose, "orientation": pose[:3, :3], "align": pose[:3, 2]}.get(kind, ahead)
    make: Any = KINDS[kind]
    return met_by(make(link, target), model, poses)


def first_goals(model: Model, q: Array, tool: str | None = None) -> list[LinkGoal]:
    """Goals to start from: on the tool if there is one, else on the end of each limb."""
    try:
        ends = [tool or choose_tool(model, None)[0]]
    except ModelError:
        ends = extremities(model)[:_MOST_FIRST_GOALS]
    freedom = [sum(JOINT_SIZES[j.kind][1] for j in driven(model.chain(end))) for end in ends]
    poses = model.forward_all(q)
    if freedom[1:] or max(freedom, default=0) < 6:
        return [PositionGoal(end, poses[end][:3, 3]) for end in ends]
    return [PoseGoal(ends[0], poses[ends[0]])]


def ground_under(goals: list[WeightedGoal], poses: Poses) -> Array | None:
    """The pose of a slope: a plane under the body, on which goals lay two links or more flat."""
    normals = {g.link: upright_along(g.direction) for g in goals if isinstance(g, AlignGoal)}
    feet = [g for g in goals if isinstance(g, PositionGoal) and g.link in normals]
    if len(feet) < 2:
        return None
    rotation, points = normals[feet[0].link], np.array([foot.target for foot in feet], float)
    up, center = rotation[:, 2], points.mean(axis=0)
    heights = np.array([pose[:3, 3] - center for pose in poses.values()]) @ up
    margin = _GROUND_MARGIN * np.ptp(heights)
    flat = all(normals[foot.link][:, 2] @ up > _PARALLEL for foot in feet)
    if flat and np.ptp(points @ up) <= margin and np.sort(heights)[1] >= -margin:
        return transform(rotation, center)
    return None
