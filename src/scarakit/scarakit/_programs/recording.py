"""Writes an arm's pose into a program, as a move that truly ends there."""

from __future__ import annotations

import math

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable
from scarakit._files.editing import Keys
from scarakit._geometry import Array, Vector, rpy_from_rotation, show
from scarakit._motion.moves import Travel
from scarakit._programs.draft import Draft, Step

TAUGHT_KINDS = ("go", "line", "jump", "joints")

_SAME_POSE = 5e-3  # rad or m; near full stretch, rounding a point moves the joints this much
_LEAST_SPEED = 1e-9  # m/s; less would be written as 0
_POINT_PLACES, _JOINT_PLACES = 6, 9  # decimals: 1 µm, and enough to stay within a joint's limit


def written(value: float, places: int = _JOINT_PLACES) -> str:
    """A number as a person would write it in a program. Only a speed can be infinite."""
    if value == math.inf:
        return "max"
    return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").rstrip(".")


def recorded(draft: Draft, keys: Keys, q: Array, kind: str, speed: float, height: float) -> Draft:
    """Return the draft with a move to the joint values `q` inserted at these keys.

    `speed` is in m/s, and `height`, which only a jump uses, in m. A program's first move is in
    joint space, which works from wherever the arm stands. Raises Unreachable if the arm cannot make
    the move.
    """
    if not speed >= _LEAST_SPEED:
        raise InputError("the speed must be above 0")
    # A step that does nothing holds the place, to tell which frame and tool are in force there.
    marked = draft.with_step(keys, "wait: 0")
    mark = marked.step_at(keys)
    before = marked.up_to(mark)
    is_first = before is not None and not any(isinstance(move, Travel) for move in before.moves)
    kind = "go" if is_first and kind != "joints" else kind

    def with_move(kind: str) -> Draft:
        settings = [f"to: {target_text(marked, mark, q, kind)}", f"speed: {written(speed)}"]
        settings += [f"height: {height:.6g}"] if kind == "jump" else []
        side = draft.arm.elbow(q)
        settings += [f"elbow: {side}"] if kind in ("go", "jump") and side else []
        new = draft.with_step(keys, f"{kind}: {{{', '.join(settings)}}}")
        _check_arrival(new, new.step_at(keys), q)
        return new

    try:
        return with_move(kind)
    except Unreachable:
        if kind != "go":
            raise
        # A point alone does not say which of a joint's turns is meant, nor survive rounding at
        # the very edge of the reach.
        return with_move("joints")


def retaught(draft: Draft, step: Step, q: Array) -> Draft:
    """Return the draft with this step's point moved to where the joint values `q` put the tool.

    Raises Unreachable if the move would not end at `q`.
    """
    found = draft.point_of(step)
    assert found
    new, side = (
        draft.with_value(found[0], target_text(draft, step, q, step.kind)),
        draft.arm.elbow(q),
    )
    try:
        _check_arrival(new, new.step_at(step.keys), q)
    except Unreachable:
        if not (side and step.kind in ("go", "jump")):
            raise
        new = new.with_setting(new.step_at(step.keys), "elbow", side)
        _check_arrival(new, new.step_at(step.keys), q)
    return new


def target_text(draft: Draft, step: Step, q: Array, kind: str) -> str:
    """The pose as the `to` of a move of this kind, in that step's work frame."""
    if kind == "joints":
        return listed(q, _JOINT_PLACES)
    return listed(draft.frame_of(step).from_base(target_at(draft.arm_at(step), q)))


def target_at(arm: Arm, q: Array) -> tuple[float, ...]:
    """x, y and z of the tool, and those of its angles that the arm can choose."""
    pose = tuple(arm.forward(q))[: 3 + arm.has_yaw]
    if arm._takes_full_poses:
        return (*pose[:3], *rpy_from_rotation(arm.matrix(q)[:3, :3]))
    return pose


def _check_arrival(draft: Draft, step: Step, q: Array) -> None:
    """Plan up to this step, and raise Unreachable unless it ends at the joint values `q`."""
    if (program := draft.up_to(step)) is None:
        return
    try:
        trajectory = draft.planned(program)
    except Unreachable as error:
        place, _, reason = str(error).partition(": ")
        if draft.index_at(place) != draft.index_of(step.keys):
            return  # an earlier move fails, and is marked
        raise Unreachable(reason) from error
    end = trajectory.sample([trajectory.duration]).positions[0]
    if np.abs(end - q).max() > _SAME_POSE:
        raise Unreachable(
            f"that move would end with the joints at {show(end, 3)}, as it cannot change the "
            "elbow's side, add a turn, or leave a yaw that it holds; choose go"
        )


def listed(values: Vector, places: int = _POINT_PLACES) -> str:
    """Write numbers as a YAML list, each to at most `places` decimals."""
    return f"[{', '.join(written(float(value), places) for value in values)}]"
