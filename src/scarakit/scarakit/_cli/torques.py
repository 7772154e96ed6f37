"""`scarakit torques`: what a trunk's motion or an arm's program asks of the actuators."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._cli.options import (
    add_robot_options,
    cell_of,
    check_outputs,
    non_negative,
    number,
    positive,
    robot_files,
    warn,
)
from scarakit._cli.program_options import add_program_options, progress_bar, read_program
from scarakit._cli.torque_arm import arm_demand, body_notes, loaded_body
from scarakit._cli.torque_report import print_duty, print_rows, print_spins, write_rows
from scarakit._dynamics.body import EULER_LAGRANGE, METHODS, DynamicBody
from scarakit._dynamics.duty import Demand, Duty
from scarakit._errors import InputError, Unreachable
from scarakit._files.text import whole_file
from scarakit._files.yaml import read_yaml
from scarakit._geometry import Array, Vector, as_vector, rotation_from_rpy, show, transform
from scarakit._motion.planner import plan
from scarakit._plots.motion import check_picture
from scarakit._plots.torques import plot_torques
from scarakit._programs.load import format_of
from scarakit._trunk.spins import PROFILES
from scarakit._trunk.trunk import Trunk, find_trunk
from scarakit._trunk.trunk_file import is_trunk

MAX_ROWS = 5_000_000  # of the CSV, so that a mistyped --rate cannot fill the disk

_XYZ = ("X", "Y", "Z")

_PLANNED_PEAK = 1.005  # of a limit: what a plan that keeps to it may reach between its checks
_ROUNDING = 1e-9  # of a step between rows; keeps rounding from writing the last row twice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit torques`."""
    add = parser.add_argument
    add("file", metavar="FILE", help="a trunk file, 'published', 'five_links', or a program")
    add(
        "--payload",
        metavar="KG",
        type=non_negative,
        default=0.0,
        help="at the tool or the tip, besides what the plan is made for",
    )
    add("--payload-center", metavar=_XYZ, nargs=3, type=number, help="in that frame")
    add("--gravity", metavar=_XYZ, nargs=3, type=number, help="default: the file's, or 0 0 -9.81")
    add("--out", metavar="CSV", help="write a row for each time and axis")
    add("--plot", metavar="PNG", help="draw the torques; also .svg or .pdf")
    add("--method", choices=METHODS, default=EULER_LAGRANGE, help="for the rows and the plot")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--rate", metavar="HZ", type=positive, default=100.0, help="of the rows; default: 100")
    add("--times", metavar="T,T,...", type=_times, help="print and write the rows of these times")
    add = parser.add_argument_group(
        "moving a trunk's tip, in place of its file's motion"
    ).add_argument
    add("--to", metavar="N", nargs="+", type=number, help="X Y Z, or X Y Z ROLL PITCH YAW")
    add("--duration", metavar="S", type=positive, help="default: 2")
    add("--profile", choices=PROFILES, help="default: smooth")
    _add_arm_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print, write and plot the torques. Raises Unreachable if one passes its limit."""
    args.file = str(find_trunk(args.file))
    check_outputs((args.file, *robot_files(args)), args.out, args.plot)
    if args.plot:
        check_picture(args.plot)
    if args.payload_center and not args.payload:
        raise InputError("--payload-center needs --payload")
    if not args.to and (args.duration or args.profile):
        raise InputError("--duration and --profile go with --to")
    in_yaml = (args.format or format_of(args.file)) == "yaml"
    demand, gravity = (_of_trunk if in_yaml and is_trunk(read_yaml(args.file)) else _of_arm)(args)
    times = _row_times(args, demand)
    with progress_bar("torques") as progress:
        duty = demand.survey(progress)

    title = f"{Path(args.file).name}: {demand.duration:.4g} s"
    title += f", payload {args.payload:g} kg" if args.payload else ""
    if args.out:
        with whole_file(args.out) as draft:
            write_rows(draft, demand, times, args.method)
    if args.plot:
        plot_torques(args.plot, title, demand, duty, args.method)
    print(f"{title}, gravity {show(gravity)} m/s^2\n")
    print_duty(demand.axes, duty)
    if args.times:
        print_rows(demand, times, args.method)
    _check_limits(demand, duty)


def _add_arm_options(parser: argparse.ArgumentParser) -> None:
    add_program_options(parser)
    add_robot_options(parser, without=("payload",))


def _times(text: str) -> list[float]:
    return [non_negative(word) for word in text.split(",")]


def _of_trunk(args: argparse.Namespace) -> tuple[Demand, Vector]:
    """Return the torques that a trunk's motion demands, and the gravity in m/s^2."""
    _add_arm_options(for_arms := argparse.ArgumentParser())
    for name, default in vars(for_arms.parse_args([])).items():
        if name != "format" and getattr(args, name) != default:
            raise InputError(f"--{name.replace('_', '-')} is for an arm; {args.file} is a trunk")
    trunk = Trunk.load(args.file)
    trunk.body.gravity = args.gravity or trunk.body.gravity
    if args.payload:
        trunk = trunk.with_payload(args.payload, args.payload_center or (0, 0, 0))
    if args.to:
        target = as_vector(args.to, "--to", 3, 6)
        if len(target) == 6:
            target = transform(rotation_from_rpy(*target[3:]), target[:3])
        given = {name: getattr(args, name) for name in ("duration", "profile")}
        trunk = trunk.reach(target, **{name: value for name, value in given.items() if value})
        print_spins(trunk)
    return trunk._demand(), trunk.body.gravity


def _of_arm(args: argparse.Namespace) -> tuple[Demand, Vector]:
    """Plan the program, and return the torques that it demands and the gravity in m/s^2."""
    if args.to:
        raise InputError(f"--to is for a trunk; {args.file} is a program")
    arm = cell_of(args, without=("payload",)).arm

    def body_of(arm: Arm) -> DynamicBody:
        body = loaded_body(arm, args.payload, args.payload_center or (0, 0, 0))
        body.gravity = args.gravity or body.gravity
        return body

    body = body_of(arm)
    program = read_program(args, arm)
    warn([*arm.assumptions, *body_notes(arm, body)])
    with progress_bar("planning") as progress:
        trajectory = plan(arm, program, progress=progress)
    warn(trajectory.notes)
    return arm_demand(body_of, trajectory), body.gravity


def _row_times(args: argparse.Namespace, demand: Demand) -> Array:
    """Return the times of the rows in s: those of --times, or for --out a grid at --rate."""
    if args.times or not args.out:
        return np.array(args.times or [])
    steps = demand.duration * args.rate
    if (steps + 1) * len(demand.axes) > MAX_ROWS:
        raise InputError(f"the CSV would pass the limit of {MAX_ROWS:,} rows; lower the --rate")
    return np.append(np.arange(math.ceil(steps - _ROUNDING)) / args.rate, demand.duration)


def _check_limits(demand: Demand, duty: Duty) -> None:
    shares = duty.peak / [axis.limit for axis in demand.axes]
    if shares[worst := int(shares.argmax())] > _PLANNED_PEAK:
        axis, others = demand.axes[worst], np.count_nonzero(shares > _PLANNED_PEAK) - 1
        raise Unreachable(
            f"actuator {axis.actuator} ({axis.name}) would need {duty.peak[worst]:.4g} {axis.unit} "
            f"at {duty.peak_time[worst]:.3f} s; its limit is {axis.limit:.4g}"
            + (f" (and {others} more over a limit)" if others else "")
        )
