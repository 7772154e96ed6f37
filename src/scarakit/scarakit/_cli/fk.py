"""`scarakit fk`: forward kinematics, from joint values to the tool's pose."""

from __future__ import annotations

import argparse
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._body.dh import DHRow, read_dh
from scarakit._cell.cell import stated_options
from scarakit._cli.display import Display, add_display_options, fixed, print_json, print_matrix
from scarakit._cli.options import cell_of, load_arm, number, warn
from scarakit._errors import ModelError
from scarakit._geometry import Array, invert

_ROUNDING = 1e-9  # rad or m; a joint that passes its limit by less than this gets no note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit fk`."""
    parser.add_argument("q", metavar="Q", nargs="+", type=number, help="one value for each joint")
    parser.add_argument("--steps", action="store_true", help="print each DH matrix, T and J")
    add_display_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print the tool's pose in the base frame, with a note on each joint outside its limits."""
    if (args.dh or (args.cell and "dh" in stated_options(args.cell))) and not args.general:
        args.general = not _is_scara(args)
    arm = (cell := cell_of(args)).arm
    display = Display(arm, args.degrees)
    q = arm._joint_values(args.q) / display.scales
    outside = np.flatnonzero((q < arm.lower - _ROUNDING) | (q > arm.upper + _ROUNDING))
    warn(arm._limit_passed(int(joint), q[joint]) for joint in outside)
    x, y, z, yaw = arm.forward(q)
    steps = _steps(arm, q, cell._options) if args.steps else {}
    if args.json:
        pose = {"x": x, "y": y, "z": z, "yaw": yaw * display.angle, "elbow": arm.elbow(q)}
        print_json(pose | {"singularity_distance": arm.singularity_distance(q)} | steps)
        return
    angle = f"{fixed(yaw * display.angle)} {display.angle_unit}"
    print(f"x {fixed(x)} m  y {fixed(y)} m  z {fixed(z)} m  yaw {angle}")
    for title, matrix in steps.items():
        print_matrix(title, matrix)


def _is_scara(args: argparse.Namespace) -> bool:
    """Return whether the DH table describes a SCARA.

    Forward kinematics works on any table, so no flag is asked for.
    """
    try:
        load_arm(args)
    except ModelError:
        return False
    return True


def _steps(arm: Arm, q: Array, options: Mapping[str, Any]) -> dict[str, Array]:
    """Return the matrices of the calculation, by their titles.

    They are the 4x4 transform of each link, A1 to An; the tool's pose T = A1 A2 ... An; and the
    Jacobian J.
    """
    if options.keys() & {"urdf", "hold", "base", "tool"} or arm._setup.tip != arm.tool:
        steps = _urdf_steps(arm, q)
    else:
        rows = read_dh(options["dh"]) if "dh" in options else _shipped_table(arm)
        values = iter(q)
        steps = {}
        for index, row in enumerate(rows, 1):
            value = 0.0 if row.kind == "fixed" else float(next(values))
            # The shipped wrist turns about "up", and the frame before it points down.
            value *= -1 if "dh" not in options and index == 4 else 1
            theta, d = (
                (row.theta, row.d + value)
                if row.kind == "prismatic"
                else (row.theta + value, row.d)
            )
            steps[
                f"A{index} (theta {theta:.6g}, d {d:.6g}, a {row.a:.6g}, alpha {row.alpha:.6g})"
            ] = row.matrix(value)
    return steps | {"T": arm.matrix(q), "J": arm.jacobian(q)}


def _shipped_table(arm: Arm) -> list[DHRow]:
    """Return the shipped arm's DH table, with the lengths that its model has."""
    zero = arm._chain.forward_all(np.zeros(len(arm.joint_names)))
    (a1, _, z0), reach = zero["forearm"][:3, 3], zero["tool0"][0, 3]
    rows = [DHRow(d=z0, a=a1), DHRow(a=reach - a1, alpha=math.pi), DHRow(kind="prismatic"), DHRow()]
    return rows[: len(arm.joint_names)]


def _urdf_steps(arm: Arm, q: Array) -> dict[str, Array]:
    """Return the 4x4 pose of each link in the frame of the one before it.

    A URDF's frames need not follow the DH rules, so its own transforms stand in.
    """
    poses = arm._chain.forward_all(q)
    links = [arm.base, *(arm._chain.joints[name].child for name in arm.joint_names), arm._setup.tip]
    links = list(dict.fromkeys(links))
    return {
        f"A{index} ({child} in {parent})": invert(poses[parent]) @ poses[child]
        for index, (parent, child) in enumerate(itertools.pairwise(links), 1)
    }
