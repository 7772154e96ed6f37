"""`scarakit calibrate`: fits a built arm's lengths and zeros to measurements."""

from __future__ import annotations

import argparse
import math
import os
import sys
from pathlib import Path

import numpy as np

from scarakit._calibration.asking import fill_in
from scarakit._calibration.fit import Fit, fit
from scarakit._calibration.measurements import Measurements, read_measurements
from scarakit._calibration.pattern import design_pattern, pattern_program, pattern_sheet
from scarakit._calibration.saving import save_calibration
from scarakit._cell.cell import Cell
from scarakit._cli.options import add_robot_options, cell_of, number, robot_options, warn
from scarakit._drawings.placement import UNITS
from scarakit._errors import InputError
from scarakit._files.text import whole_file
from scarakit._geometry import show
from scarakit._motion.planner import plan
from scarakit._programs.load import parse_program

_SHOWN_IN = {"m": (1e3, "mm"), "rad": (180 / math.pi, "deg")}
_FAR = {"m": 0.02, "rad": 0.15}  # a larger correction suggests measurements in another frame
_POOR = 5e-4  # m of residual, beyond which the model lacks something


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit calibrate`."""
    add = parser.add_argument
    add("file", metavar="MEASURED.csv", help="the joints with x, y and perhaps z; or distances")
    add("--out", metavar="CELL", help="write the calibrated cell; it may be the --cell itself")
    add("--units", choices=UNITS, help="of x, y and z, for a file that does not say")
    add = parser.add_argument_group("with paper and calipers").add_argument
    add("--pattern", metavar="YAML", help="write a program that marks dots, and their empty sheet")
    add("--height", metavar="M", type=number, help="the tool's z when the pen is on the paper")
    add_robot_options(parser)


def run(args: argparse.Namespace) -> None:
    """Fit the measurements and print the corrections; or, with --pattern, write what to measure."""
    cell = cell_of(args)
    if args.pattern:
        _write_pattern(args, cell)
        return
    if args.out and not Path(args.out).parent.is_dir():
        raise InputError(f"cannot write {args.out}: its folder does not exist")
    if sys.stdin and sys.stdin.isatty():
        fill_in(args.file, cell.arm, input)
    measurements = read_measurements(args.file, cell.arm, args.units)
    warn(measurements.notes)
    found = fit(cell, measurements)
    _print_residuals(measurements, found)
    _print_values(found)
    warn(_doubts(cell, measurements, found))
    if args.out:
        save_calibration(args.out, args.cell, robot_options(args), found.calibration)
    print(f"\nwrote {args.out}" if args.out else "\nnothing was written; --out CELL does that")


def _write_pattern(args: argparse.Namespace, cell: Cell) -> None:
    """Write a program that marks dots on paper, and an empty sheet for their distances."""
    if args.out or os.path.realpath(args.file) == os.path.realpath(args.pattern):
        raise InputError("--pattern takes a new program's name, and no --out")
    for path in filter(os.path.lexists, (args.file, args.pattern)):
        raise InputError(f"{path} exists already; name a new file")
    pattern = design_pattern(cell.arm, args.height)
    program = pattern_program(cell.arm, pattern)
    plan(cell, parse_program(program, cell, source="the pattern"))
    with whole_file(args.pattern) as first, whole_file(args.file) as second:
        first.write_text(program, encoding="utf-8")
        second.write_text(pattern_sheet(cell.arm, pattern), encoding="utf-8")
    warn(pattern.notes)
    corners = (
        show(corner, 3) for corner in (pattern.points.min(axis=0), pattern.points.max(axis=0))
    )
    print("Tape paper down from {} to {}.".format(*corners))
    print(f"{args.pattern} marks these dots, in this order; x is up here, and y to the left:")
    print(f"\n{pattern.diagram}\n")
    print(
        f"Then type {len(pattern.pairs)} distances into {args.file}, or let calibrate ask for them."
    )


def _print_residuals(measurements: Measurements, found: Fit) -> None:
    print(f"{'residual (mm)':<24}{'before':>10}{'after':>10}")
    for name, before, after, used in zip(
        measurements.names, found.before, found.after, found.used, strict=True
    ):
        remark = "" if used else "   looks mismeasured, and is left out"
        print(f"{name:<24}{before * 1e3:10.3f}{after * 1e3:10.3f}{remark}")
    both = np.array([found.before, found.after])[:, found.used] * 1e3
    for name, values in (("RMS", np.sqrt((both**2).mean(axis=1))), ("largest", both.max(axis=1))):
        print(f"{name:<24}{values[0]:10.3f}{values[1]:10.3f}")


def _print_values(found: Fit) -> None:
    print(f"\n{'correction':<24}{'value':>10}{'+-':>10}   (one standard deviation)")
    for parameter, deviation in found.uncertainties.items():
        factor, unit = _SHOWN_IN[parameter.unit]
        value = parameter.of(found.calibration)
        print(f"{parameter.label:<24}{value * factor:10.3f}{deviation * factor:10.3f} {unit}")
    print("\nnot determined, and left alone")
    for parameter, reason in found.left_alone.items():
        print(f"{parameter.label:<24}{reason}")


def _doubts(cell: Cell, measurements: Measurements, found: Fit) -> list[str]:
    """Return a note on each reason to distrust the fit."""
    notes = []
    elbows = {cell.arm.elbow(q) for q in measurements.joints.reshape(-1, len(cell.arm.home))} - {""}
    if len(elbows) == 1:
        notes.append(f"all was measured with the {elbows.pop()} elbow; both would tell much more")
    if far := [p.label for p in found.uncertainties if abs(p.of(found.calibration)) > _FAR[p.unit]]:
        notes.append(
            f"{', '.join(far)}: large for an error; if you measured in a frame of your own, that "
            "is now the base frame"
        )
    if np.sqrt(np.mean(found.after[found.used] ** 2)) > _POOR:
        notes.append(
            "much is left unexplained; look for several wrong points, backlash, or wrong steps"
        )
    return notes
