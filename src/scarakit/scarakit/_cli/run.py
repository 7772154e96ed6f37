"""`scarakit run`: runs a program or a drawing on the cell's GRBL board."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._board.controller import BoardController
from scarakit._board.lines import check_steps
from scarakit._board.link import BoardLink
from scarakit._board.motors import Motors
from scarakit._cli.board_options import add_port, add_pose, connect, declared_pose, home
from scarakit._cli.keyboard import is_terminal, keyboard
from scarakit._cli.options import add_robot_options, load_arm, warn
from scarakit._cli.program_options import (
    add_program_options,
    add_resuming_options,
    placement_of,
    progress_bar,
    read_program,
    run_options,
)
from scarakit._control.outcome import RequestFailed
from scarakit._execution.jobs import Resumption
from scarakit._execution.tasks import job_of
from scarakit._geometry import Array
from scarakit._motion.branches import Standing
from scarakit._motion.listing import Listing
from scarakit._robot.handles import MoveHandle, MoveResult
from scarakit._robot.requests import request_of
from scarakit._robot.robot import Robot
from scarakit._robot.runs import Run

_LOOK_EVERY = 0.02  # s between two looks at the keys and the progress, so a stop acts soon


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit run`."""
    add = parser.add_argument
    add("file", metavar="FILE", help="a YAML program, or a drawing: G-code, SVG, DXF, CSV or text")
    add_port(parser, required=True)
    add_pose(parser)
    add("--log", metavar="CSV", help="write what the board reports")
    add_resuming_options(parser)
    add_program_options(parser)
    add_robot_options(parser)


def run(args: argparse.Namespace) -> None:
    """Check the program, home the arm and run it. After a stop, say how to go on."""
    arm = load_arm(args)
    pose = declared_pose(args, arm)
    Motors(arm)  # refuses a cell without a board
    warn(arm.assumptions)
    program = read_program(args, arm)
    check_steps(arm, Listing(program, arm._wiring).steps)
    with connect(arm, args.port) as robot, ExitStack() as stack:
        assert isinstance(robot._controller, BoardController)
        _check(args, arm, robot._controller.homed_pose(pose))
        if args.log:
            stack.enter_context(robot.log(args.log))
        home(robot, pose)
        try:
            result = _follow(robot, robot.run(Path(args.file), wait=False, **run_options(args)))
        except BaseException:
            robot.close()
            _say_how_to_go_on(args, robot)
            _say_where_it_stands(args, robot)
            raise
    _say_where_it_stands(args, robot)
    print(f"{result.message} ({result.duration:.3f} s as planned)")


def _check(args: argparse.Namespace, arm: Arm, start: Array) -> None:
    """Refuse what cannot run before the arm homes, as that is a motion too."""
    request = request_of(Path(args.file), args.speed, args.format, placement_of(args))
    where = Resumption(None, args.line, args.slot, args.approach_height)
    order = Run(
        request, None, resume=args.resume, where=where, file=args.progress_file
    ).request.order()
    with progress_bar("checking") as progress:
        job_of(order, arm, [Standing(start, arm._setup.load)], BoardLink.reserve, progress)


def _follow(robot: Robot, move: MoveHandle | MoveResult) -> MoveResult:
    """Show the progress and act on the keys that pause and stop, until the move ends."""
    with ExitStack() as stack:
        pressed: Callable[[float], list[str] | None] = robot.sleep
        if is_terminal():
            pressed = stack.enter_context(keyboard())
            print("space pauses and resumes; Esc, q and Ctrl-C stop", file=sys.stderr)
        progress, paused = stack.enter_context(progress_bar("moving")), False
        while not move.done:
            for key in pressed(_LOOK_EVERY) or ():
                if key in ("escape", "q"):
                    robot.stop()
                elif key == "space":
                    paused = not (paused or robot.state == "paused")
                    with suppress(RequestFailed):  # the move has just ended
                        (robot.pause if paused else robot.resume)()
                        print("\npaused" if paused else "\ngoing on", file=sys.stderr)
            progress(move.progress.progress)
    return move.wait()


def _say_how_to_go_on(args: argparse.Namespace, robot: Robot) -> None:
    place = robot.progress
    if args.progress_file and place.place:
        warn([f"it stopped in {place.place}; --resume goes on from there"])
    elif place.line:
        slot = f" --slot {place.slot}" * bool(place.slot)
        warn([f"all before {place.place} is done; --line {place.line}{slot} goes on from there"])


def _say_where_it_stands(args: argparse.Namespace, robot: Robot) -> None:
    """Print the --at for the next run, if this one was given one.

    The same --at again would put all that follows in the wrong place.
    """
    if args.at is None:
        return
    again = "put the arm back at a known pose before the next --at"
    if not robot.homed:
        warn([again])
        return
    q = robot.joint_values()
    values = np.where(robot.arm._turning * args.degrees, np.degrees(q), q).round(6) + 0.0
    words = " ".join(f"{value:.9g}" for value in values) + " --degrees" * args.degrees
    warn([f"the arm now stands --at {words}; give that, or {again}"])
