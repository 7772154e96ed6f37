"""Arguments of the commands that talk to a board."""

from __future__ import annotations

import argparse
import sys

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._board.board import Board
from scarakit._board.homing import check_declared
from scarakit._cli.options import number, warn
from scarakit._errors import InputError
from scarakit._geometry import Array
from scarakit._robot.robot import Robot


def add_port(parser: argparse.ArgumentParser, *, required: bool) -> None:
    """Add --port, the board's serial port."""
    about = "the serial port of the cell's board, such as /dev/ttyUSB0"
    parser.add_argument("--port", metavar="DEVICE", required=required, help=about)


def add_pose(parser: argparse.ArgumentParser) -> None:
    """Add --at, which declares where the joints stand, and --degrees for its angles."""
    add = parser.add_argument
    about = "declare that the joints stand at these values, instead of homing by the switches"
    add("--at", metavar="Q", nargs="+", type=number, help=about)
    add("--degrees", action="store_true", help="the angles of --at are in degrees")


def declared_pose(args: argparse.Namespace, arm: Arm) -> Array | None:
    """The joint values of --at, in SI."""
    if args.at is None:
        if args.degrees:
            raise InputError("--degrees is for the angles of --at")
        return None
    q = arm._joint_values(args.at, "--at")
    return check_declared(arm, np.where(arm._turning * args.degrees, np.radians(q), q))


def connect(arm: Arm, port: str) -> Robot:
    """A robot on this port's board. Each setting that disagrees with the cell gets a note."""
    robot = Robot(arm, board := Board(port))
    warn(board.notes)
    return robot


def home(robot: Robot, pose: Array | None) -> None:
    """Home the robot by its switches, unless a pose is declared."""
    if pose is None:
        print("homing", file=sys.stderr)
    robot.home(pose)
