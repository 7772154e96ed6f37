"""Arguments that several subcommands share."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from scarakit._arm.arm import Arm
from scarakit._arm.setup import ArmOptions
from scarakit._arms import arm_class
from scarakit._body.dh import read_dh
from scarakit._errors import InputError
from scarakit._files.text import parse_number

# A table under one of these suffixes would be taken for what it is not.
_NO_TABLE = re.compile(
    r"\.(g|gc|gco|gcode|nc|ngc|tap|cnc|hpgl|svg|dxf|png|jpe?g|pdf"
    r"|ya?ml|json|xml|urdf|xlsx?|np[yz]|mat)"
)


def number(text: str) -> float:
    """An argparse type: a finite number."""
    value = parse_number(text)
    if value is None:
        hint = "; write it with a decimal point" if "," in text else ""
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number{hint}")
    return value


def positive(text: str) -> float:
    """An argparse type: a number above zero."""
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return value


def non_negative(text: str) -> float:
    """An argparse type: a number that is zero or above."""
    if (value := number(text)) < 0:
        raise argparse.ArgumentTypeError(f"{text} is below 0")
    return value


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def check_outputs(inputs: Iterable[str | None], table: str | None, plot: str | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another file."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for output in filter(None, (table, plot)):
        if os.path.realpath(output) in taken:
            raise InputError(f"{output} is named twice; writing it would lose the other file")
        if Path(output).is_dir() or not Path(output).parent.is_dir():
            raise InputError(f"cannot write {output}: it is a folder, or its folder does not exist")
        taken.add(os.path.realpath(output))
    if table and _NO_TABLE.fullmatch(Path(table).suffix.lower()):
        raise InputError(f"--out writes a CSV table, and {table} is named as another kind of file")


def add_robot_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("robot (default: the shipped arm)")
    add = group.add_argument
    source = group.add_mutually_exclusive_group()
    source.add_argument("--urdf", metavar="FILE", help="a URDF or xacro file")
    source.add_argument("--dh", metavar="FILE", help="a Denavit-Hartenberg table in YAML")
    add("--xacro-arg", metavar="NAME=VALUE", action="append", type=_pair, help="for --urdf")
    add("--base", metavar="LINK", help="poses are in this link's frame")
    add("--tool", metavar="LINK", help="poses are of this link")
    add("--limits", metavar="FILE", help="a joint_limits.yaml, in MoveIt's keys")
    add("--hold", metavar="JOINT=VALUE", action="append", type=_pair, help="keep a joint still")
    add("--tool-offset", metavar=("X", "Y", "Z"), nargs=3, type=number, help="in the tool's frame")
    corners = ("X0", "Y0", "Z0", "X1", "Y1", "Z1")
    add("--box", metavar=corners, nargs=6, type=number, help="keep the tool inside this box")
    add("--general", action="store_true", help="any serial arm, by the general solver")
    add("--wrist", action="store_true", help="give the shipped arm its fourth joint")
    add("--a1", metavar="M", type=positive, help="the shipped arm's inner link")
    add("--a2", metavar="M", type=positive, help="its outer link")
    add("--z0", metavar="M", type=positive, help="its tool's height at d3 = 0")


def load_arm(args: argparse.Namespace) -> Arm:
    """The arm that `add_robot_options` describes."""
    try:
        hold = {name: number(value) for name, value in args.hold or ()}
    except argparse.ArgumentTypeError as error:
        raise InputError(f"--hold: {error}") from error
    options = ArmOptions(
        base=args.base,
        tool=args.tool,
        limits=args.limits,
        hold=hold,
        tool_offset=args.tool_offset,
        box=args.box,
    )
    kind = arm_class(general=args.general)
    shape = {"wrist": args.wrist, "a1": args.a1, "a2": args.a2, "z0": args.z0}
    if args.dh:
        if any(shape.values()):
            raise InputError("--wrist, --a1, --a2 and --z0 shape the shipped arm, not a DH table")
        return kind.from_dh(read_dh(args.dh), **options)
    return kind.load(args.urdf, xacro_args=dict(args.xacro_arg or ()), **shape, **options)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return name.removesuffix(":"), value
