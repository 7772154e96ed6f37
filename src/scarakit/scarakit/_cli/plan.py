"""`scarakit plan`: turns a program or a drawing into a timed trajectory."""

from __future__ import annotations

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np

from scarakit._board.export import write_gcode
from scarakit._board.motors import Motors
from scarakit._cli.options import (
    add_robot_options,
    check_outputs,
    load_arm,
    positive,
    robot_files,
    warn,
)
from scarakit._cli.program_options import add_program_options, progress_bar, read_program
from scarakit._drawings.drawing import SUFFIXES
from scarakit._errors import Unreachable
from scarakit._geometry import show
from scarakit._limits.validity import collision_in
from scarakit._motion.bottlenecks import Survey
from scarakit._motion.moves import place_of
from scarakit._motion.planner import plan
from scarakit._motion.trajectory import Trajectory
from scarakit._plots.motion import check_picture, plot_motion, plot_refusal

_MOST_LISTED = 24  # moves; a longer program is summed up by limit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit plan`, which `scarakit simulate` shares."""
    parser.add_argument(
        "file", metavar="FILE", help="a YAML program, or a drawing: G-code, SVG, DXF, CSV or text"
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="write the samples as CSV; `plan` also writes .gcode for the cell's board",
    )
    parser.add_argument("--plot", metavar="PNG", help="draw the motion; also .svg or .pdf")
    parser.add_argument("--rate", metavar="HZ", type=positive, default=250.0, help="default: 250")
    add_program_options(parser)
    add_robot_options(parser)


def run(args: argparse.Namespace) -> None:
    """Plan the file, write the outputs that were asked for, and print what limits the motion."""
    for_board = bool(args.out) and SUFFIXES.get(Path(args.out).suffix.lower()) == "gcode"
    trajectory = plan_file(args, reserve=0.0, for_board=for_board)
    export = write_gcode(args.out, trajectory) if for_board else None
    if args.out and not export:
        trajectory.write_csv(args.out, args.rate)
    if args.plot:
        plot_motion(args.plot, args.file, trajectory)
    print_summary(trajectory)
    if export:
        warn(export.notes)
        print(f"G-code      {export.segments} segments, {export.seconds:.4f} s after its rapids")
    _print_bottlenecks(trajectory)


def plan_file(args: argparse.Namespace, reserve: float, *, for_board: bool = False) -> Trajectory:
    """Read and plan the file that the arguments name, and print its notes.

    `reserve` is the share of the joints' limits that the plan leaves unused. If a collision refuses
    the plan, --plot shows where.
    """
    check_outputs((args.file, *robot_files(args)), args.out, args.plot, is_table=not for_board)
    if args.plot:
        check_picture(args.plot)
    arm = load_arm(args)
    if for_board:
        Motors(arm)  # refuses a cell without a board, before any work
    program = read_program(args, arm)
    warn(arm.assumptions)
    try:
        with progress_bar("planning") as progress:
            trajectory = plan(arm, program, reserve=reserve, progress=progress)
    except Unreachable as refusal:
        if args.plot and (collision := collision_in(refusal)):
            wanted = None
            with suppress(Unreachable):
                wanted = plan(arm._in(arm._scene.cleared()), program)
            plot_refusal(args.plot, str(refusal), collision, wanted)
            warn([f"{args.plot} shows where"])
        raise
    warn(trajectory.notes)
    return trajectory


def print_summary(trajectory: Trajectory) -> None:
    """Print the cycle time, the length of the path and the number of moves."""
    print(f"cycle time  {trajectory.duration:.4f} s")
    print(f"length      {trajectory.length:.6f} m")
    print(f"moves       {len(trajectory.program.moves)}")


def _print_bottlenecks(trajectory: Trajectory) -> None:
    survey, moves = Survey(trajectory), trajectory.program.moves
    durations = np.diff(trajectory.start_times, append=trajectory.duration)
    if len(moves) <= _MOST_LISTED:
        print(f"\n{'move':<28}{'time':>9}{'top speed':>12}   mostly limited by")
        for index in range(len(moves)):
            if found := survey.bottlenecks(index):
                top = survey.tool_speeds[survey.moves == index].max()
                print(
                    f"{place_of(moves, index):<28}{durations[index]:7.3f} s"
                    f"{top:8.3f} m/s   {found[0].limit}"
                )
    print(f"\n{'nearest limit':<28}{'for':>9}{'most used':>12}   where")
    for b in survey.bottlenecks():
        print(
            f"{b.limit:<28}{b.seconds:7.3f} s{b.share:12.0%}   "
            f"{show(b.point)} in {place_of(moves, b.move)}"
        )
    if duties := survey.duties():
        print(f"\n{'torque':<28}{'peak':>9}{'RMS':>12}   of")
        for name, peak, rms, limit, unit in duties:
            print(f"{name:<28}{peak:9.0%}{rms:12.0%}   {limit:.4g} {unit}")
