"""`scarakit jog`: moves an arm from the keyboard, and records points."""

from __future__ import annotations

import argparse

from scarakit._cli.board_options import add_port, add_pose, connect, declared_pose, home
from scarakit._cli.options import add_robot_options, load_arm, warn
from scarakit._cli.pendant import Pendant, check_terminal
from scarakit._cli.points import Points
from scarakit._errors import InputError
from scarakit._robot.robot import Robot
from scarakit._simulation.mock import MockDrive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit jog`."""
    add_port(parser, required=False)
    parser.add_argument("--home", action="store_true", help="home by the switches first")
    add_pose(parser)
    parser.add_argument(
        "--out", metavar="FILE", help="add each recorded point to this .yaml program or .csv table"
    )
    add_robot_options(parser)


def run(args: argparse.Namespace) -> None:
    """Jog the arm on the board at --port, or else the mock arm, until the user leaves."""
    arm = load_arm(args)
    pose = declared_pose(args, arm)
    if args.home and pose is not None:
        raise InputError("give either --home or --at")
    points = Points(args.out, arm.joint_names, arm._units)
    check_terminal()
    if args.port:
        robot = connect(arm, args.port)
    else:
        warn(["without --port, this jogs the mock arm"])
        drive = MockDrive(arm, "position", start=pose)
        drive.simulated = False
        robot = Robot(arm, drive)
    with robot:
        if args.home:
            home(robot, None)
        elif pose is not None:
            home(robot, pose)
        Pendant(robot, points).run()
