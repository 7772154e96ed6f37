"""`scarakit init`: makes a cell file, from measured lengths or from a URDF."""

from __future__ import annotations

import argparse
import json
import math
import os
from pathlib import Path
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import AXES, MOTOR_UNITS
from scarakit._arm.setup import ASSUMED_SPEED, gentle_rates
from scarakit._cell.cell import load_cell, parse_cell
from scarakit._cell.options import PATH, ROBOT, SHAPING, finite
from scarakit._cli.options import add_robot_options, pair, robot_options, warn
from scarakit._errors import InputError, unknown_name
from scarakit._files.shipped import shipped
from scarakit._files.text import whole_file
from scarakit._limits.torque import efforts_of
from scarakit._scara.scara import Scara

_MORE = """
# tools:
#   gripper: {offset: [0, 0, 0.04], mass: 0.3}
# tool: gripper
# payload: 0.5             # kg at the tool
# frames:
#   tray: {origin: [0.2, 0.1, 0.05], x_point: [0.3, 0.1, 0.05], y_point: [0.2, 0.2, 0.05]}
# resonance: 12            # Hz at which the arm rings
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit init`."""
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", help="the cell file to make; default: cell.yaml")
    add("--out", metavar="FILE", help="the same")
    add = parser.add_argument_group(
        "a joint's limits, as measured; each may be repeated"
    ).add_argument
    add("--range", metavar=("JOINT", "LOWER", "UPPER"), nargs=3, action="append", default=[])
    add("--speed", metavar="JOINT=VALUE", type=pair, action="append", default=[])
    add("--acceleration", metavar="JOINT=VALUE", type=pair, action="append", default=[])
    add("--degrees", action="store_true", help="their angles are in degrees")
    add = parser.add_argument_group("a board with stepper motors").add_argument
    add("--board", choices=AXES, help="its firmware; each joint gets a motor, from X on")
    add("--belt", action="store_true", help="the elbow's motor stands on the base")
    about = "steps in a degree or a millimetre; may be repeated"
    add("--steps", metavar="MOTOR=VALUE", type=pair, action="append", default=[], help=about)
    add_robot_options(parser, without=("cell", "use_tool", "payload"))


def run(args: argparse.Namespace) -> None:
    """Write a new cell file, once its text has been read back as a valid cell."""
    path, options = Path(args.file or args.out or "cell.yaml"), robot_options(args)
    if os.path.lexists(path):
        raise InputError(f"{path} exists already; 'scarakit set' changes it")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    lines = [
        f"# yaml-language-server: $schema={shipped('config/schemas/cell.json').resolve().as_uri()}",
        "# Lengths are in metres, masses in kg, and times in seconds.",
        "version: 1",
        "robot:",
    ]
    for name, value in options.items():
        value = os.path.relpath(value, path.parent) if ROBOT[name].kind == PATH else value
        lines.append(f"  {name}: {json.dumps(value, ensure_ascii=False)}")
    # The shipped arm's speeds and masses are an industrial robot's, and say nothing of a builder's.
    built = any(name in options for name in SHAPING[1:5])
    limits = _stated_limits(args)
    for name in limits.keys() & options.get("hold", {}).keys():
        raise InputError(f"{name} is held still, so it has no limits and no motor; leave those out")
    if built:
        _fill_in(limits, load_cell(None, options).arm, args.degrees)
    if limits:
        lines += ["  degrees: true"] * args.degrees + ["  joints:"]
        lines += [f"    {_key(name)}: {_flow(values)}" for name, values in limits.items()]
    lines += [
        "efforts: false             # the motors' torques and the links' masses are not known"
    ] * built
    if (args.belt or args.steps) and not args.board:
        raise InputError("--belt and --steps describe the motors of a --board")
    try:
        arm = parse_cell("\n".join(lines), str(path), path.parent, {}).arm
        lines += _board_lines(args, arm) if args.board else []
        text = "\n".join(lines) + "\n" + _MORE
        parse_cell(text, str(path), path.parent, {})
    except InputError as error:
        raise InputError(
            str(error).split(": ", 1)[1] if ", line " in str(error) else str(error)
        ) from error
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8")
    warn([*arm.assumptions, *efforts_of(arm).notes])
    if built:
        warn(["what was not given is a gentle guess; check each joint's line in the file"])
    print(f"wrote {path}; see it by: scarakit info --cell {path}")


def _stated_limits(args: argparse.Namespace) -> dict[str, dict[str, float]]:
    limits: dict[str, dict[str, float]] = {}
    for name, lower, upper in args.range:
        limits.setdefault(name, {}).update(lower=finite(lower), upper=finite(upper))
    for key, given in (("max_speed", args.speed), ("max_acceleration", args.acceleration)):
        for name, value in given:
            limits.setdefault(name, {})[key] = finite(value)
    return limits


def _fill_in(limits: dict[str, dict[str, float]], arm: Arm, degrees: bool) -> None:
    """Add to `limits` a gentle guess for each limit that was not given."""
    for name in limits.keys() - arm.joint_names:
        raise InputError(unknown_name("joint", name, arm.joint_names))
    for name, unit, lower, upper in zip(
        arm.joint_names, arm._units, arm.lower, arm.upper, strict=True
    ):
        scale = 180 / math.pi if degrees and unit == "rad" else 1.0
        given = limits.pop(name, {})
        speed = given.get("max_speed", ASSUMED_SPEED[unit] * scale) / scale
        acceleration, jerk = gentle_rates(
            speed, unit, given.get("max_acceleration", math.inf) / scale
        )
        guess = {"lower": lower, "upper": upper} if unit == "rad" else {}  # a slide has its stroke
        guess |= {"max_speed": speed, "max_acceleration": acceleration, "max_jerk": jerk}
        limits[name] = {key: float(f"{value * scale:.4g}") for key, value in guess.items()} | given


def _board_lines(args: argparse.Namespace, arm: Arm) -> list[str]:
    """Return the lines of the `board` and `motors` sections.

    A motor for each joint, with that joint's limits. A slide's is Z, and counts upwards.
    """
    names, slide = arm.joint_names, arm._slide
    letters = [letter for letter in AXES[args.board] if letter != "Z" or slide is None]
    if slide is not None:
        letters.insert(slide, "Z")
    if len(letters) < len(names):
        raise InputError(f"{args.board} has too few axes for {', '.join(names)}; grblhal has six")
    if args.belt and not isinstance(arm, Scara):
        raise InputError("--belt is for the elbow of a SCARA")
    steps = {motor.upper(): finite(value) for motor, value in args.steps}
    for motor in steps.keys() - letters[: len(names)]:
        hint = "; each joint that is not held has one"
        raise InputError(unknown_name("motor", motor, letters[: len(names)]) + hint)
    lines = [
        f"board: {{firmware: {args.board}}}",
        "motors:                    # add `home` to each, for its switch",
    ]
    for joint, letter in enumerate(letters[: len(names)]):
        unit = "deg" if arm._units[joint] == "rad" else "mm"
        factors = {names[joint]: 1.0}
        if joint == slide:
            factors[names[joint]] = math.copysign(
                1, arm.jacobian(arm.home)[:3, joint] @ arm.plane[:, 2]
            )
        if args.belt and isinstance(arm, Scara) and joint == (layout := arm._layout).elbow:
            factors = {names[layout.shoulder]: layout.shoulder_sign * layout.elbow_sign} | factors
        rates = {"max_speed": arm.max_speed[joint], "max_acceleration": arm.max_acceleration[joint]}
        values = {key: float(f"{rate / MOTOR_UNITS[unit]:.4g}") for key, rate in rates.items()}
        values |= {"steps_per_unit": steps[letter]} if letter in steps else {}
        joints = _flow({_key(name): factor for name, factor in factors.items()})
        lines.append(f"  {letter}: {{joints: {joints}, unit: {unit}, {_flow(values)[1:]}")
    return lines


def _key(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)


def _flow(values: dict[str, Any]) -> str:
    """Write numbers by their names as a YAML mapping on one line."""
    return "{" + ", ".join(f"{key}: {value:.10g}" for key, value in values.items()) + "}"
