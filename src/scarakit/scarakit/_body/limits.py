"""Reads MoveIt's joint_limits.yaml, and tightens a model's limits with it."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._errors import ModelError, unknown_name
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike, read_text
from scarakit._files.yaml import Entry, read_yaml

_QUANTITIES = ("velocity", "acceleration", "deceleration", "jerk", "effort")
_KEYS = (
    *("has_position_limits", "min_position", "max_position", "angle_wraparound"),
    *(f"has_{quantity}_limits" for quantity in _QUANTITIES),
    *(f"max_{quantity}" for quantity in _QUANTITIES),
    *("min_velocity", "min_acceleration", "min_jerk", "min_effort", "has_soft_limits"),
    *("k_position", "k_velocity", "soft_lower_limit", "soft_upper_limit"),
)
_SAME_LIMIT = 1e-3  # the share by which two files' rounding may differ, without a note


@dataclass(frozen=True)
class StatedLimits:
    """What a limits file says of one joint, in SI units; infinite where it says nothing."""

    lower: float = -math.inf
    upper: float = math.inf
    speed: float = math.inf
    acceleration: float = math.inf
    jerk: float = math.inf
    effort: float = math.inf


@dataclass
class LimitsFile:
    """The limits in a file by joint name, and notes on what in it was ignored."""

    joints: dict[str, StatedLimits] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_limits(path: PathLike, model: Model) -> LimitsFile:
    """The file's limits, by the model's joint names, which may carry a prefix that it lacks."""
    document = read_yaml(path)
    section = _find_section(document)
    if section is None:
        raise document.error("there is no 'joint_limits' key")
    entries = section["joint_limits"].mapping()
    prefix = _prefix(entries, model)
    if prefix is None:
        first = next(iter(entries), "")
        raise section["joint_limits"].error(unknown_name("joint", first, model.joint_names))
    found = LimitsFile()
    for name, entry in entries.items():
        if prefix + name in model.joints:
            found.joints[prefix + name] = _stated(entry, model.joints[prefix + name])
        elif not _is_shipped(path):  # that one serves the arm with its wrist and without
            found.notes.append(f"{entry.place}: the robot has no joint {name!r}; ignored")
    if any(key.endswith("_scaling_factor") for key in section):
        found.notes.append("MoveIt's default scaling factors are ignored; a move sets its speed")
    return found


def _is_shipped(path: PathLike) -> bool:
    return read_text(path) == read_text(shipped("config/joint_limits.yaml"))


def with_limits(model: Model, stated: LimitsFile) -> Model:
    """The model with the file's limits where they are tighter, or its own are impossible."""
    notes = list(stated.notes)
    joints = [
        _tightened(joint, stated.joints[name], notes) if name in stated.joints else joint
        for name, joint in model.joints.items()
    ]
    return model._with(joints, notes)


def check_limits(joint: Joint, *, must_move: bool = False) -> None:
    """Refuse impossible limits, and say how to override them."""
    if joint.lower > joint.upper or (must_move and joint.lower == joint.upper):
        problem = f"its lower limit {joint.lower:g} is not below its upper limit {joint.upper:g}"
        keys = "min_position and max_position"
    elif not joint.max_speed > 0:
        problem = f"its speed limit is {joint.max_speed:g}"
        keys = "has_velocity_limits and max_velocity"
    else:
        return
    raise ModelError(
        f"joint {joint.name!r} has impossible limits: {problem}. Override them with {keys} "
        f"under 'joint_limits: {joint.name}:' in a file given as --limits (limits= in Python)"
    )


def _find_section(entry: Entry) -> dict[str, Entry] | None:
    """Find the mapping that holds the key `joint_limits`, at any depth.

    Parameter files wrap the key in a node's name, `ros__parameters` and a namespace.
    """
    if not isinstance(entry.value, dict):
        return None
    if "joint_limits" in entry.value:
        return entry.value
    return next(filter(None, map(_find_section, entry.value.values())), None)


def _prefix(names: Collection[str], model: Model) -> str | None:
    """What the model's joint names have before the file's; None if no one prefix fits."""
    if not names or any(name in model.joints for name in names):
        return ""
    prefixes = {j.removesuffix(n) for j in model.joint_names for n in names if j.endswith(n)}
    return prefixes.pop() if len(prefixes) == 1 else None


def _stated(entry: Entry, joint: Joint) -> StatedLimits:
    keys = {} if entry.value is None else entry.mapping(_KEYS)

    lower, upper = _positions(keys, joint)

    def bound(quantity: str) -> float:
        """The joint's limit on a quantity; infinite if it is absent or switched off."""
        flag, value = keys.get(f"has_{quantity}_limits"), keys.get(f"max_{quantity}")
        if value is None or (flag is not None and not flag.flag()):
            return math.inf
        if quantity == "deceleration":  # negative, by the Pilz planner's convention
            return abs(value.limit()) or math.inf
        return value.limit(0) or math.inf  # 0 is a placeholder, as in a URDF

    def soft(key: str, default: float) -> float:
        """A soft position limit, or `default` if it is absent or switched off."""
        used = key in keys and "has_soft_limits" in keys and keys["has_soft_limits"].flag()
        return keys[key].limit(unset=default) if used else default

    return StatedLimits(
        max(lower, soft("soft_lower_limit", -math.inf)),
        min(upper, soft("soft_upper_limit", math.inf)),
        bound("velocity"),
        min(bound("acceleration"), bound("deceleration")),
        bound("jerk"),
        bound("effort"),
    )


def _positions(keys: dict[str, Entry], joint: Joint) -> tuple[float, float]:
    """The lower and upper position limits in a joint's entry.

    MoveIt takes min_position and max_position whatever has_position_limits says.
    """
    lower = keys["min_position"].limit(unset=-math.inf) if "min_position" in keys else -math.inf
    upper = keys["max_position"].limit() if "max_position" in keys else math.inf
    switched_off = "has_position_limits" in keys and not keys["has_position_limits"].flag()
    if switched_off and (lower >= upper or joint.kind == "continuous"):  # mere placeholders
        return -math.inf, math.inf
    return lower, upper


def _tightened(joint: Joint, stated: StatedLimits, notes: list[str]) -> Joint:
    """The joint with the stated limits applied. Adds a note where one is too loose to count."""
    if joint.lower >= joint.upper or joint.mimic:  # a mimic's range is often a mere guess
        lower = stated.lower if math.isfinite(stated.lower) else joint.lower
        upper = stated.upper if math.isfinite(stated.upper) else joint.upper
    else:
        lower, upper = max(joint.lower, stated.lower), min(joint.upper, stated.upper)
    speed = min(joint.max_speed, stated.speed) if joint.max_speed > 0 else stated.speed
    asked = (
        *((stated.lower, lower), (stated.upper, upper), (stated.speed, speed)),
        (stated.acceleration, min(joint.max_acceleration, stated.acceleration)),
    )
    if any(
        math.isfinite(wish) and not math.isclose(wish, got, rel_tol=_SAME_LIMIT)
        for wish, got in asked
    ):
        notes.append(
            f"{joint.name}: the limits file is looser than the URDF or the cell, whose limit holds"
        )
    return replace(
        joint,
        lower=lower,
        upper=upper,
        max_speed=speed,
        max_effort=min(joint.max_effort, stated.effort),
        max_acceleration=min(joint.max_acceleration, stated.acceleration),
        max_jerk=min(joint.max_jerk, stated.jerk),
    )
