"""The task in a Move goal or a PlanPath request, as a program."""

from __future__ import annotations

from typing import Any

from scarakit_msgs import msg

from scarakit import (
    Arc,
    Arm,
    Carry,
    Circle,
    Go,
    InputError,
    Joints,
    Jump,
    Line,
    Move,
    Payload,
    Placement,
    Program,
    Spline,
    Tool,
    UseTool,
    Wait,
    parse_program,
)


def program_of(task: Any, arm: Arm) -> Program:
    """Return the program of a request's moves or text. Raises InputError if it is malformed."""
    if bool(task.moves) == bool(task.program):
        raise InputError("give either moves or a program's text")
    if task.moves:
        return Program([_move(motion) for motion in task.moves], speed=task.speed or Program.speed)
    given = task.placement
    placement = Placement(
        origin=tuple(given.origin) or None,
        units=given.units or None,
        scale=given.scale,
        fit=given.fit,
        lift=None if given.lift < 0 else given.lift,
        tolerance=None if given.tolerance < 0 else given.tolerance,
        dialect=given.dialect or None,
        layers=given.layers,
        colors=given.colors,
        hatch=given.hatch or None,
        hatch_angle=given.hatch_angle,
        join=None if given.join < 0 else given.join,
        reorder=given.reorder,
        text=given.text,
        text_height=given.text_height or None,
    )
    kind = task.format or "yaml"
    return parse_program(
        task.program, arm, format=kind, placement=placement, speed=task.speed or None
    )


def placement_message(placement: Placement) -> Any:
    """Return a Placement message, in which -1, 0 or an empty value stands for None."""
    return msg.Placement(
        origin=[] if placement.origin is None else [float(value) for value in placement.origin],
        units=placement.units or "",
        scale=float(placement.scale),
        fit=bool(placement.fit),
        lift=-1.0 if placement.lift is None else float(placement.lift),
        tolerance=-1.0 if placement.tolerance is None else float(placement.tolerance),
        dialect=placement.dialect or "",
        layers=list(placement.layers),
        colors=list(placement.colors),
        hatch=float(placement.hatch or 0),
        hatch_angle=float(placement.hatch_angle),
        join=-1.0 if placement.join is None else float(placement.join),
        reorder=bool(placement.reorder),
        text=bool(placement.text),
        text_height=float(placement.text_height or 0),
    )


def _move(m: Any) -> Move:
    """Return the move of a Motion message, in which 0 or a negative number means the default."""
    to, via, elbow = list(m.to), list(m.via), m.elbow or None
    speeds: dict[str, Any] = {"speed": m.speed or None, "yaw_speed": m.yaw_speed or None}
    path: dict[str, Any] = {**speeds, "blend": m.blend, "yaw": m.yaw or None}
    blend = None if m.joint_blend < 0 else m.joint_blend
    match m.kind:
        case msg.Motion.LINE:
            return Line(to, **path)
        case msg.Motion.GO:
            return Go(to, elbow=elbow, blend=blend, avoid=m.avoid, **speeds)
        case msg.Motion.JOINTS:
            return Joints(to, blend=blend, avoid=m.avoid, **speeds)
        case msg.Motion.ARC:
            return Arc(via, to, **path)
        case msg.Motion.CIRCLE:
            return Circle(list(m.center), turns=m.turns, clockwise=m.clockwise, rise=m.rise, **path)
        case msg.Motion.SPLINE:
            return Spline([*(via[i : i + 3] for i in range(0, len(via), 3)), to], **path)
        case msg.Motion.JUMP:
            return Jump(
                to,
                m.height,
                clear=None if m.clear < 0 else m.clear,
                elbow=elbow,
                avoid=m.avoid,
                **speeds,
            )
        case msg.Motion.TOOL:
            return Tool(m.on)
        case msg.Motion.WAIT:
            return Wait(m.seconds)
        case msg.Motion.USE_TOOL:
            return UseTool(m.tool)
        case msg.Motion.PAYLOAD:
            return Payload(m.mass)
        case msg.Motion.CARRY:
            return Carry(m.part)
    raise InputError(f"{m.kind} is no kind of Motion")
