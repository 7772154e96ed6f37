"""The joint values at which a `go` or a `jump` ends."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import Unreachable
from scarakit._geometry import TURN, Array, rotation_from_rpy, transform
from scarakit._motion.checks import checked_point
from scarakit._motion.moves import POSE_LENGTHS, Go, Jump

_ROUNDING = 1e-9  # rad or m by which a typed joint value may pass its limit


def within_limits(arm: Arm, q: Array, prefix: str = "") -> Array:
    """The joint values, clipped if only rounding passes a limit; else raise Unreachable."""
    outside = np.flatnonzero((q < arm.lower - _ROUNDING) | (q > arm.upper + _ROUNDING))
    if len(outside):
        raise Unreachable(prefix + arm._limit_passed(int(outside[0]), q[outside[0]]))
    return np.clip(q, arm.lower, arm.upper)


def target_of(arm: Arm, q: Array, move: Go | Jump) -> Array:
    """The pose that a move asks for, in the base's frame, for an arm that stands at `q`.

    It is (x, y, z, yaw), or a 4x4 matrix where the move gives a full pose.
    """
    here = np.array(arm.forward(q))
    given = np.array(checked_point(move.to, "the target", *POSE_LENGTHS))
    if len(given) == 6:
        rotation = rotation_from_rpy(*given[3:])
        if move.relative:
            return transform(rotation @ arm.matrix(q)[:3, :3], here[:3] + given[:3])
        return transform(rotation, given[:3])
    here[: len(given)] = given + (here[: len(given)] if move.relative else 0)
    return here


def goal_of(arm: Arm, q: Array, move: Go | Jump) -> Array:
    """The joint values at which a move from `q` ends. Raises Unreachable if there are none.

    A relative yaw is turned in full, not the short way round.
    """
    target = target_of(arm, q, move)
    goal = solve(arm, target, q, move.elbow)
    if move.relative and len(move.to) == 4 and arm._wrist is not None:
        step = np.eye(len(goal))[arm._wrist]
        now, turned = arm.forward_many([goal, goal + TURN * step])[:, 3]
        goal = within_limits(arm, goal + TURN * step * round((target[3] - now) / (turned - now)))
    return goal


def solve(arm: Arm, pose: Array | Sequence[float], seed: Array, elbow: str | None = None) -> Array:
    """The inverse kinematics near `seed`. The elbow keeps its side unless one is named.

    Raises Unreachable, with a hint if the other elbow would reach the pose.
    """
    try:
        return arm.inverse(pose, seed, elbow or arm.elbow(seed) or None)
    except Unreachable as refusal:
        others = [] if elbow else arm.inverse_all(pose, seed)
        hint = f"; 'elbow: {others[0].elbow}' would reach it" if others else ""
        raise Unreachable(f"{refusal}{hint}") from refusal
