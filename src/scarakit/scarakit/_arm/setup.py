"""From a robot's description and the user's options to an arm's chain and limits."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from scarakit._arm.chain import choose_base, cut_chain, driven, hold_joints
from scarakit._arm.equipment import BARE, EndEffector, Equipment, Load
from scarakit._body.limits import LimitsFile, StatedLimits, check_limits, read_limits, with_limits
from scarakit._body.mimics import bounded_by_mimics
from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._body.tools import choose_tool, second_arm
from scarakit._errors import InputError
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Vector, as_vector, rotation_from_rpy, transform

# A joint that states no limits gets gentle ones, as nothing is known of its motor.
ASSUMED_SPEED = {"rad": 1.0, "m": 0.1}  # rad/s and m/s
_SECONDS_TO_FULL_SPEED = 0.25  # s; the assumed acceleration is the speed divided by this
# rad/s^2 and m/s^2. These keep a high stated speed from implying a violent acceleration.
_MOST_ASSUMED_ACCELERATION = {"rad": 20.0, "m": 4.0}
_SECONDS_TO_FULL_ACCELERATION = 0.05  # s; the assumed jerk is the acceleration divided by this


class ArmOptions(TypedDict, total=False):
    """The keyword arguments that every way of loading an arm takes."""

    base: str | None  # the link at which the chain starts
    tool: str | None  # the link at which it ends
    limits: PathLike | None  # a joint_limits.yaml
    hold: Mapping[str, float] | None  # joints that stay at a value
    tool_offset: Vector | None  # x, y, z and optionally roll, pitch, yaw, in the tool link's frame
    box: Vector | None  # the lowest x, y, z and the highest x, y, z that the tool may take


@dataclass(frozen=True, eq=False)
class Setup:
    """All that an arm is built from."""

    robot: Model  # the whole tree, held joints fixed
    chain: Model  # from the base to `tip`
    tool: str
    tip: str  # the tool link, or a link at the tool offset
    acceleration: Array  # each joint's limit, in rad/s^2 or m/s^2
    jerk: Array  # rad/s^3 or m/s^3
    speed: Array  # rad/s or m/s
    assumed_speeds: tuple[str, ...]  # the joints that state no speed limit
    assumptions: tuple[str, ...]  # notes for the user
    box: Array | None  # (2, 3)
    start: Mapping[str, float]  # the start pose that the description suggests
    equipment: Equipment
    load: Load

    @property
    def end_effector(self) -> EndEffector:
        """The tool in use."""
        return self.equipment.tools.get(self.load.tool, EndEffector())

    def carrying(self, load: Load) -> Setup:
        """The same with another tool or payload."""
        setup = replace(self, load=load)
        joints, tip = self.chain.chain(self.tool), self.tool
        if offset := setup.end_effector.offset:
            tip = f"{self.tool}+offset"
            joints.append(Joint(tip, "fixed", self.tool, tip, offset_pose(offset)))
        return replace(setup, chain=Model(joints, name=self.chain.name), tip=tip)


def offset_pose(offset: Sequence[float]) -> Array:
    """The 4x4 pose for x, y, z and optionally roll, pitch, yaw. No numbers mean no offset."""
    x, y, z, *angles = [*offset, *[0.0] * (6 - len(offset))]
    return transform(rotation_from_rpy(*angles), (x, y, z))


def unit_of(joint: Joint) -> str:
    """The unit of a joint's value: "m" for a slide, and else "rad"."""
    return "m" if joint.kind == "prismatic" else "rad"


def set_up(
    model: Model,
    options: ArmOptions,
    start: Mapping[str, float] | None = None,
    fallback_limits: PathLike | None = None,
) -> Setup:
    """Cut an arm's chain out of a robot, and settle the limits of its joints.

    `start` is the pose that the description suggests. The file `fallback_limits` gives an
    acceleration and a jerk to the joints that `options` leaves without.
    """
    if unknown := set(options) - set(ArmOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    path = options.get("limits")
    stated = read_limits(path, model) if path else LimitsFile()
    robot = with_limits(model, stated)
    bounded, narrowed = bounded_by_mimics(robot.joints.values())
    robot = hold_joints(robot._with(bounded), options.get("hold") or {})
    tool = options.get("tool")
    tool, chosen = (tool, []) if tool else choose_tool(robot, options.get("base"))
    base = options.get("base") or choose_base(robot, tool)
    joints, notes = cut_chain(robot, base, tool)
    notes += [note for joint in joints for note in narrowed.get(joint.name, ())]
    tools = {}
    if (offset := options.get("tool_offset")) is not None:
        tools[BARE] = EndEffector(tuple(as_vector(offset, "the tool offset", 3, 6).tolist()))

    fallback = read_limits(fallback_limits, model).joints if fallback_limits else {}
    rates = []
    for joint in driven(joints):
        check_limits(joint, must_move=True)
        if joint.kind != "continuous" and math.isinf(joint.upper - joint.lower):
            notes.append(f"{joint.name}: no range is stated; assumed to have no end")
        rates.append(_rates(joint, fallback.get(joint.name), notes))
    speed, acceleration, jerk = np.array(rates).T.copy()
    setup = Setup(
        robot=robot,
        chain=Model(joints, name=model.name),
        tool=tool,
        tip=tool,
        speed=speed,
        acceleration=acceleration,
        jerk=jerk,
        assumed_speeds=tuple(j.name for j in driven(joints) if math.isinf(j.max_speed)),
        assumptions=(*robot.assumptions, *chosen, *second_arm(robot, tool), *notes),
        box=checked_box(options.get("box")),
        start=start or {},
        equipment=Equipment(tools),
        load=Load(),
    )
    return setup.carrying(setup.load) if tools else setup


def _rates(
    joint: Joint, fallback: StatedLimits | None, notes: list[str]
) -> tuple[float, float, float]:
    """Speed, acceleration and jerk. A stated acceleration without a jerk means no jerk limit."""
    unit = unit_of(joint)
    speed = joint.max_speed
    if math.isinf(speed):
        speed = ASSUMED_SPEED[unit]
        notes.append(f"{joint.name}: no speed limit, or a placeholder; assumed {speed:g} {unit}/s")
    if math.isfinite(joint.max_acceleration):
        return speed, joint.max_acceleration, joint.max_jerk
    if fallback:
        return speed, fallback.acceleration, min(joint.max_jerk, fallback.jerk)
    acceleration, jerk = gentle_rates(speed, unit)
    jerk = joint.max_jerk if math.isfinite(joint.max_jerk) else jerk
    notes.append(
        f"{joint.name}: no acceleration limit; assumed {acceleration:.3g} {unit}/s^2, "
        f"with a jerk of {jerk:.3g} {unit}/s^3"
    )
    return speed, acceleration, jerk


def gentle_rates(speed: float, unit: str, acceleration: float = math.inf) -> tuple[float, float]:
    """An acceleration, unless one is given, and a jerk for a joint that states none."""
    if math.isinf(acceleration):
        acceleration = min(speed / _SECONDS_TO_FULL_SPEED, _MOST_ASSUMED_ACCELERATION[unit])
    return acceleration, acceleration / _SECONDS_TO_FULL_ACCELERATION


def checked_box(corners: Vector | None) -> Array | None:
    """A box's lowest and highest corner, (2, 3), from six numbers in m; or an InputError."""
    if corners is None:
        return None
    box = as_vector(corners, "the box (lowest x, y, z, then highest x, y, z)", 6).reshape(2, 3)
    for name, (low, high) in zip("xyz", box.T, strict=True):
        if low >= high:
            raise InputError(
                f"the box's lowest {name}, {low:g}, is not below its highest, {high:g}"
            )
    return box
