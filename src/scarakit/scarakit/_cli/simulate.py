"""`scarakit simulate`: plans a program, and follows it with the controller on the mock arm."""

from __future__ import annotations

import argparse

import numpy as np

from scarakit._cli import plan
from scarakit._cli.options import non_negative, warn
from scarakit._cli.program_options import progress_bar
from scarakit._control.settings import Settings
from scarakit._errors import Unreachable
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._plots.motion import Measured, plot_motion
from scarakit._simulation.lockstep import Simulation, simulate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit plan`, and those of the controller and the mock arm."""
    plan.add_arguments(parser)
    parser.add_argument(
        "--log", metavar="CSV", help="write the log, with outputs, inputs and events"
    )
    add = parser.add_argument_group("controller and mock arm, which run at --rate").add_argument
    add(
        "--gain",
        metavar="1/S",
        type=non_negative,
        default=Settings.gain,
        help="0 is the open-loop law",
    )
    add("--delay", metavar="S", type=non_negative, default=0.0, help="before a command acts")
    add("--lag", metavar="S", type=non_negative, default=0.0, help="the drives' time constant")
    add(
        "--noise", metavar="SD", type=non_negative, default=0.0, help="of the encoders, in rad or m"
    )
    add("--physics", action="store_true", help="move the URDF's masses in MuJoCo")


def run(args: argparse.Namespace) -> None:
    """Simulate the file and print the tracking errors. Raises Unreachable if the move aborts."""
    trajectory = plan.plan_file(args, reserve=LIVE_RESERVE)
    names = "rate", "gain", "delay", "lag", "noise", "physics", "log"
    settings = {name: getattr(args, name) for name in names}
    with progress_bar("simulating") as progress:
        run = simulate(trajectory.arm, trajectory, progress=progress, **settings)
    if args.out:
        run.write_csv(args.out)
    if args.plot:
        measured = Measured(
            run.times, run.positions, run.velocities, run.path_errors, "Distance from the path"
        )
        plot_motion(args.plot, args.file, run.trajectory, measured)
    plan.print_summary(trajectory)
    if trajectory._assumed_from:
        print(f"run time    {run.times[-1]:.4f} s, with the inputs that the cell scripts")
    print(f"reserve     {LIVE_RESERVE:.0%} of the joints' limits, as on the live stack")
    print(
        f"error       {run.errors.max() * 1e3:.6f} mm at most, "
        f"{run.errors[-1] * 1e3:.6f} mm at the end, from where the plan is at that time"
    )
    print(f"path error  {run.path_errors.max() * 1e3:.6f} mm at most, from the path")
    print(f"lateness    {_typical_lateness(run) * 1e3:.1f} ms along the path, at the median")
    warn(run.notes)
    if not run.success:
        raise Unreachable(
            f"the controller aborted the move at {run.times[-1]:.3f} s: {run.message}"
        )


def _typical_lateness(run: Simulation) -> float:
    """Return the median lateness in s while the plan moves; an arm that stands has none."""
    moving = run.trajectory.sample(run.times).velocities.any(axis=1)
    return round(float(np.median(run.lateness[moving])), 4) + 0.0 if moving.any() else 0.0
