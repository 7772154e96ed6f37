"""A URDF's <joint>, with the meaning that urdfdom and MoveIt give to its limits."""

from __future__ import annotations

import math
from collections.abc import Container
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from scarakit._body.parts import Joint, Mimic
from scarakit._body.urdf_values import name_in, number_in, numbers_in, origin_of
from scarakit._errors import ModelError

_KINDS = {"planar": "continuous", "spherical": "ball"}
_AXISLESS = ("fixed", "floating")  # urdfdom does not even read their <axis>


def read_joint(
    element: Element, links: Container[str], notes: list[str], unusable: dict[str, str]
) -> list[Joint]:
    """Read a <joint> as one joint, or as three if it is planar.

    What was assumed is added to `notes`. A joint that cannot move as it says is made fixed, and is
    entered in `unusable` with the reason.
    """
    name = element.get("name") or f"{_child_of(element)}_joint"
    kind = name_in(element, "type", f"joint {name!r}")
    parent, child = (
        name_in(element.find(end), "link", f"the {end} of joint {name!r}")
        for end in ("parent", "child")
    )
    for end in (parent, child):
        if end not in links:
            raise ModelError(f"joint {name!r} names the link {end!r}, which does not exist")
    try:
        axis = numbers_in(None if kind in _AXISLESS else element.find("axis"), "xyz", 1, 0, 0)
        if not 0 < math.hypot(*axis) < math.inf:
            unusable[name] = f"the axis of joint {name!r} has no length"
            notes.append(f"{unusable[name]}; it is taken to be fixed")
            kind, axis = "fixed", (1, 0, 0)
        joint = Joint(name, _KINDS.get(kind, kind), parent, child, origin_of(element), axis)
        if kind != "fixed":
            joint = _with_limits(joint, element, notes)
    except ModelError as error:
        raise ModelError(
            str(error) if repr(name) in str(error) else f"joint {name!r}: {error}"
        ) from error
    return _planar(joint) if kind == "planar" else [joint]


def _child_of(element: Element) -> str:
    return name_in(element.find("child"), "link", "a <joint> without a name")


def _with_limits(joint: Joint, element: Element, notes: list[str]) -> Joint:
    limit, dynamics, mimic = (element.find(tag) for tag in ("limit", "dynamics", "mimic"))

    def bound(attribute: str) -> float:
        """The size of a limit; infinite if it is 0 or absent.

        Exporters write 0 where they do not know a limit. MoveIt drops the sign.
        """
        return abs(number_in(limit, attribute)) or math.inf

    def newer(attribute: str) -> float:
        """Read a limit that came with URDF 1.2. Before that, any text may stand here."""
        try:
            return bound(attribute)
        except ModelError:
            notes.append(f"{joint.name}: its {attribute} limit is no number, and is ignored")
            return math.inf

    lower, upper = -math.inf, math.inf
    if joint.kind in ("revolute", "prismatic") and limit is not None:
        lower, upper = number_in(limit, "lower"), number_in(limit, "upper")
        lower, upper = _soft(joint.name, lower, upper, element.find("safety_controller"), notes)
    return replace(
        joint,
        lower=lower,
        upper=upper,
        max_speed=bound("velocity"),
        max_effort=bound("effort"),
        max_acceleration=min(newer("acceleration"), newer("deceleration")),
        max_jerk=newer("jerk"),
        damping=number_in(dynamics, "damping"),
        friction=number_in(dynamics, "friction"),
        mimic=None if mimic is None else _mimic(mimic),
    )


def _soft(
    name: str, lower: float, upper: float, safety: Element | None, notes: list[str]
) -> tuple[float, float]:
    """The range within both the hard and the soft limits, as MoveIt has it."""
    soft_lower = max(lower, number_in(safety, "soft_lower_limit", -math.inf))
    soft_upper = min(upper, number_in(safety, "soft_upper_limit", math.inf))
    if soft_lower < soft_upper:
        return soft_lower, soft_upper
    if lower < upper:
        notes.append(f"{name}: its soft limits would leave it no room to move; they are ignored")
    return lower, upper


def _mimic(element: Element) -> Mimic:
    multiplier, offset = number_in(element, "multiplier", 1), number_in(element, "offset")
    if not math.isfinite(multiplier + offset):
        raise ModelError("its <mimic> is not finite")
    return Mimic(element.get("joint", ""), multiplier, offset)


def _planar(joint: Joint) -> list[Joint]:
    """A planar joint as two slides and a turn."""
    normal = np.asarray(joint.axis)
    helper = np.eye(3)[np.argmin(np.abs(normal))]
    first = helper - normal * (helper @ normal)
    x, y = f"{joint.name}/x", f"{joint.name}/y"
    return [
        Joint(x, "prismatic", joint.parent, x, joint.origin, first),
        Joint(y, "prismatic", x, y, axis=np.cross(normal, first)),
        replace(joint, name=f"{joint.name}/theta", parent=y, origin=np.eye(4)),
    ]
