"""`scarakit pose`: goals or keyframes on any body."""

from __future__ import annotations

import argparse
import json
import math
from dataclasses import replace

import numpy as np

from scarakit._cell.cell import stated_options
from scarakit._cell.options import OPTIONS, SHAPING
from scarakit._cli.options import (
    add_robot_options,
    check_outputs,
    positive,
    robot_options,
    warn,
)
from scarakit._errors import Unreachable
from scarakit._files.shipped import shipped
from scarakit._geometry import show
from scarakit._ik.results import Animation
from scarakit._ik.values import by_name
from scarakit._plots.body import check_format, save_picture
from scarakit._poses.reader import PoseFile, load_poses
from scarakit._poses.report import label, show_error, worst_miss
from scarakit._poses.writer import write_frames

_BODY_OPTIONS = {"urdf", "dh", "xacro_args", "limits"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit pose`."""
    add = parser.add_argument
    add("file", metavar="FILE", help="goals or keyframes, in YAML")
    add("--out", metavar="CSV", help="write the joint values of every frame")
    add("--plot", metavar="PNG|GIF", help="draw a picture (also SVG, PDF), or an animation")
    add("--rate", metavar="HZ", type=positive, help="frames a second (default: the file's, or 50)")
    add("--degrees", action="store_true", help="print the joints' angles in degrees")
    add("--json", action="store_true", help="print for programs, in SI units")
    add_robot_options(parser, without=OPTIONS.keys() - _BODY_OPTIONS, default="the pose file's")
    add("--floating", action="store_true", help="let the root move freely")


def run(args: argparse.Namespace) -> None:
    """Solve the pose file and print the result. Raises Unreachable if a goal is missed."""
    poses = _load(args)
    robot = poses.robot
    inputs = [
        str(path) for path in (args.file, args.cell, robot.urdf, robot.dh, robot.limits) if path
    ]
    check_outputs(inputs, args.out, args.plot)
    if args.plot:
        check_format(args.plot)
    warn(poses.body.assumptions)
    frames = poses.solve()
    if args.out:
        write_frames(args.out, poses.body, frames)
    if args.plot:
        save_picture(args.plot, poses.body, poses.keyframes, frames)
    print(_json(poses, frames) if args.json else _summary(poses, frames, args.degrees))
    warn(_too_fast(poses, frames))
    if not frames.reached.all():
        raise Unreachable(worst_miss(poses.goals, frames))


def _load(args: argparse.Namespace) -> PoseFile:
    """Read the pose file. The options override the cell's robot, and both override the file's."""
    robot = stated_options(args.cell) if args.cell else {}
    given = robot_options(args)
    if given.keys() & {"urdf", "dh"}:
        robot = {"limits": robot.get("limits")}
    robot = {
        name: value for name, value in (robot | given).items() if name in _BODY_OPTIONS and value
    }
    if robot.keys() & {"urdf", "dh"}:
        robot = {"urdf": "", "dh": None, "xacro_args": {}} | robot
    elif args.cell:
        shape = {
            name: value for name, value in stated_options(args.cell).items() if name in SHAPING
        }
        robot |= {"urdf": shipped("urdf/scara.urdf.xacro"), "dh": None, "xacro_args": shape}
    robot |= {"floating": True} if args.floating else {}
    poses = load_poses(args.file, None, **robot)
    return replace(poses, rate=args.rate or poses.rate)


def _json(poses: PoseFile, frames: Animation) -> str:
    worst = frames.errors.max(axis=0).tolist()
    goals = [
        {"kind": kind, "link": link, "distance": distance, "angle": angle}
        for (kind, link), (distance, angle) in zip(map(label, poses.goals), worst, strict=True)
    ]
    report = {"reached": bool(frames.reached.all()), "goals": goals}
    report["joint_names"] = poses.body.joint_names
    if poses.moves:
        return json.dumps(report | {"times": frames.times.tolist(), "q": frames.q.tolist()})
    return json.dumps(report | {"q": frames.q[0].tolist()})


def _summary(poses: PoseFile, frames: Animation, degrees: bool) -> str:
    body = poses.body
    if poses.moves:
        seconds = frames.times[-1] - frames.times[0]
        lines = [f"{len(frames.times)} frames, {seconds:g} s", "", "largest errors"]
    else:
        lines = []
        width = max(map(len, body.joint_names), default=0)
        for name, value in by_name(body, frames.q[0]).items():
            if isinstance(value, list):
                lines.append(f"{name:{width}}  {show(value, 6)}")
                continue
            unit = ("deg" if degrees else "rad") if body.joints[name].turns else "m"
            value = round(math.degrees(value) if unit == "deg" else value, 6) + 0.0
            lines.append(f"{name:{width}}  {value:11.6f} {unit}")
        lines += ["", "errors"]
    names = [" ".join(label(goal)) for goal in poses.goals]
    for name, error in zip(names, frames.errors.max(axis=0), strict=True):
        note = " from rest, at the furthest joint" if name == "posture " else ""
        lines.append(f"  {name:{max(map(len, names))}}  {show_error(error)}{note}")
    return "\n".join(lines)


def _too_fast(poses: PoseFile, frames: Animation) -> list[str]:
    """Return a note on each joint that passes its speed limit between two frames."""
    notes = []
    for name in poses.body.joint_names if poses.moves else ():
        values = frames.q[:, poses.body.q_slice(name)]
        speeds = np.abs(np.diff(values[:, 0])) / np.diff(frames.times)
        limit = poses.body.joints[name].max_speed
        if values.shape[1] == 1 and speeds.max(initial=0.0) > limit:
            time = frames.times[speeds.argmax()]
            notes.append(
                f"{name}'s speed is {speeds.max():.3g} at {time:g} s; its limit is {limit:g}"
            )
    return notes
