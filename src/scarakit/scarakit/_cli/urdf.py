"""`scarakit urdf`: writes a cell's URDF, for RViz and ros2_control."""

from __future__ import annotations

import argparse

from scarakit._cell.urdf import cell_urdf
from scarakit._cli.options import add_robot_options, cell_of, check_outputs, robot_files, warn
from scarakit._files.text import whole_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit urdf`."""
    parser.add_argument("--out", metavar="FILE", help="default: print it")
    add_robot_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print or write the URDF, with a note on whatever had to be made up."""
    check_outputs(robot_files(args), None, args.out)
    text, notes = cell_urdf(cell := cell_of(args))
    if cell._options.keys() & {"a1", "a2"}:
        notes = [*notes, "the masses are the shipped arm's; put your own in their place"]
    text = '<?xml version="1.0" encoding="utf-8"?>\n' + text
    if args.out:
        with whole_file(args.out) as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        print(text, end="")
    warn(notes)
