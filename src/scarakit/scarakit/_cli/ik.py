"""`scarakit ik`: inverse kinematics, from a pose of the tool to joint values."""

from __future__ import annotations

import argparse

from scarakit._cli.display import Display, add_display_options, print_json
from scarakit._cli.options import load_arm, number
from scarakit._limits.validity import clear_of_obstacles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit ik`."""
    for name in "xyz":
        parser.add_argument(name, metavar=name.upper(), type=number, help="m, in the base frame")
    parser.add_argument("yaw", metavar="YAW", nargs="?", type=number, help="default: the seed's")
    parser.add_argument(
        "--seed", metavar="Q", nargs="+", type=number, help="default: the home pose"
    )
    parser.add_argument("--elbow", choices=("right", "left"), help="default: both, nearest first")
    add_display_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print each solution that is clear of the obstacles, the nearest to the seed first."""
    arm = load_arm(args)
    display = Display(arm, args.degrees)
    pose = [args.x, args.y, args.z] + ([] if args.yaw is None else [args.yaw / display.angle])
    seed = arm._joint_values(args.seed, "the seed") / display.scales if args.seed else None
    solutions = clear_of_obstacles(arm, arm._solve(pose, seed, args.elbow))
    if args.json:
        found = [{"q": q * display.scales, "elbow": elbow} for q, elbow in solutions]
        print_json({"joint_names": arm.joint_names, "solutions": found})
        return
    for q, elbow in solutions:
        print((f"{elbow + ' elbow':<13}" if elbow else "") + display.joints(q))
