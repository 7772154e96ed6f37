"""From BodyGoal messages to the library's goals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from scarakit_msgs.msg import BodyGoal

from scarakit import (
    AlignGoal,
    Body,
    CenterOfMassGoal,
    InputError,
    LookAtGoal,
    OrientationGoal,
    PoleGoal,
    PoseGoal,
    PositionGoal,
    PostureGoal,
)
from scarakit._for_nodes import Goal
from scarakit_nodes._conversions import to_matrix


def from_goals(body: Body, messages: Sequence[Any]) -> list[Goal]:
    """Return the goals of BodyGoal messages. Raises InputError with a bad one's number."""
    found = []
    for number, message in enumerate(messages, 1):
        try:
            posture = message.kind == BodyGoal.POSTURE
            found.append(_posture(body, message) if posture else _link_goal(message))
        except InputError as error:
            raise InputError(f"goal {number}: {error}") from error
    return found


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _link_goal(message: Any) -> Goal:
    """Return a goal on a link. A negative weight and a zero axis stand for the defaults."""
    kind, link, target = message.kind, message.link, _xyz(message.target)
    options: dict[str, Any] = {"strict": message.strict}
    if not message.weight < 0:
        options["weight"] = message.weight
    if kind in (BodyGoal.ALIGN, BodyGoal.LOOK_AT) and any(_xyz(message.axis)):
        options["axis"] = _xyz(message.axis)
    if kind == BodyGoal.POSITION:
        return PositionGoal(link, target, offset=_xyz(message.offset), **options)
    if kind == BodyGoal.ORIENTATION:
        turn = message.orientation
        return OrientationGoal(link, (*_xyz(turn), turn.w), **options)
    if kind == BodyGoal.POSE:
        pose = to_matrix(message.target, message.orientation)
        return PoseGoal(link, pose, orientation_weight=message.orientation_weight, **options)
    if kind == BodyGoal.ALIGN:
        return AlignGoal(link, _xyz(message.direction), **options)
    if kind == BodyGoal.LOOK_AT:
        return LookAtGoal(link, target, offset=_xyz(message.offset), **options)
    if kind == BodyGoal.POLE:
        ends: dict[str, Any] = {"start": message.start or None, "end": message.end or None}
        return PoleGoal(link, target, **ends, **options)
    if kind == BodyGoal.CENTER_OF_MASS:
        options |= {"up": _xyz(message.direction)} if any(_xyz(message.direction)) else {}
        return CenterOfMassGoal(target, over=list(message.over), radius=message.radius, **options)
    raise InputError(f"there is no kind {kind}; see BodyGoal")


def _posture(body: Body, message: Any) -> Goal:
    names, values = message.joints, list(message.rest)
    sizes = [len(body.neutral[body.q_slice(name)]) for name in names]
    if sum(sizes) != len(values) or len(message.weights) not in (0, len(names)):
        raise InputError(
            f"its joints need {sum(sizes)} values of rest, and {len(names)} weights or none; "
            f"got {len(values)} and {len(message.weights)}"
        )
    rest = {name: [values.pop(0) for _ in range(n)] for name, n in zip(names, sizes, strict=True)}
    return PostureGoal(rest, weights=dict(zip(names, message.weights, strict=False)))
