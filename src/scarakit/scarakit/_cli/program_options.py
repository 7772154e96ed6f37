"""Arguments of the commands that read a program or a drawing."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._cli.options import non_negative, number, positive
from scarakit._drawings.gcode.dialects import DIALECTS
from scarakit._drawings.placement import DEFAULT_HATCH_ANGLE, DEFAULT_JOIN, UNITS, Placement
from scarakit._motion.moves import Program
from scarakit._programs.load import FORMATS, load_program

_BAR_DELAY = 1.0  # s before a progress bar appears, so that quick work shows none


def add_program_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for reading a program or placing a drawing, but not the file itself."""
    parser.add_argument("--format", choices=FORMATS, help="default: by the file's suffix")
    parser.add_argument(
        "--speed", metavar="M/S", type=_speed, help="or max; for moves that set none"
    )
    add = parser.add_argument_group("placing a drawing").add_argument
    add(
        "--origin", metavar=("X", "Y", "Z"), nargs=3, type=number, help="where the file's zero lies"
    )
    add("--units", choices=UNITS, help="for a file that does not say")
    add("--scale", type=positive, default=1.0, help="a factor on its size")
    add("--fit", action="store_true", help="the largest size that the arm can reach")
    add("--lift", metavar="M", type=non_negative, help="of the tool between strokes")
    add("--tolerance", metavar="M", type=non_negative, help="by which corners may be cut")
    add("--dialect", type=str.lower, choices=DIALECTS, help="of G-code; default: detected")
    add = parser.add_argument_group(
        "choosing and ordering the strokes of SVG, DXF or text"
    ).add_argument
    add(
        "--layer", dest="layers", metavar="NAME", action="append", help="draw only this; repeatable"
    )
    add("--color", dest="colors", metavar="COLOR", action="append", help="likewise: red, #ff0000")
    add("--hatch", metavar="M", type=positive, help="fill shapes with lines this far apart")
    add("--hatch-angle", metavar="RAD", type=number, default=DEFAULT_HATCH_ANGLE, help="from x")
    joining = f"make one of strokes whose ends are this close (default: {DEFAULT_JOIN:g})"
    add("--join", metavar="M", type=non_negative, nargs="?", const=DEFAULT_JOIN, help=joining)
    add("--reorder", action="store_true", help="order the strokes for little travel")
    add("--text", action="store_true", help="write the drawing's text, in a single-stroke font")
    add("--text-height", metavar="M", type=positive, help="of the capitals of a .txt file")


def add_resuming_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for going on after a stop, to a command that runs a program on an arm."""
    add = parser.add_argument_group("going on after a stop, by a checked approach").add_argument
    add("--progress-file", metavar="FILE", help="keep the run's place in this file")
    add("--resume", action="store_true", default=None, help="go on where that file says")
    add("--afresh", dest="resume", action="store_false", help="start again, whatever it says")
    add("--line", metavar="N", type=int, help="start at this line")
    add("--slot", metavar="N", type=int, help="start at this slot of a pallet, from 1")
    add("--approach-height", metavar="M", type=non_negative, help="default: the program's highest")


def run_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `Robot.run`, from the options of a program and of resuming."""
    names = "format", "speed", "resume", "line", "slot", "approach_height", "progress_file"
    return {"placement": placement_of(args), **{name: getattr(args, name) for name in names}}


def placement_of(args: argparse.Namespace) -> Placement:
    """Return the placement of a drawing that the arguments describe."""
    return Placement(**{name: getattr(args, name) for name in Placement.__dataclass_fields__})


def read_program(args: argparse.Namespace, arm: Arm) -> Program:
    """Read the program or the drawing that the arguments name."""
    placement = placement_of(args)
    return load_program(args.file, arm, format=args.format, placement=placement, speed=args.speed)


@contextmanager
def progress_bar(what: str) -> Iterator[Callable[[float], None]]:
    """Yields a function of the share that is done. The bar shows on a terminal, after a second."""
    try:
        if not sys.stderr.isatty():
            raise ImportError
        from tqdm import tqdm
    except ImportError:
        yield lambda _: None
        return
    form = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=what, total=1.0, delay=_BAR_DELAY, leave=False, bar_format=form) as bar:

        def show(share: float) -> None:
            bar.update(min(share, 1.0) - bar.n)

        yield show


def _speed(text: str) -> float:
    return math.inf if text.lower() == "max" else positive(text)
