"""Arguments that several subcommands share."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._cell import options
from scarakit._cell.cell import Cell, load_cell, stated_options
from scarakit._errors import InputError
from scarakit._files.text import parse_number

_DESTINATIONS = {"xacro_args": "xacro_arg"}  # it is given once for each
# A table under one of these suffixes would be taken for what it is not.
_NO_TABLE = re.compile(
    r"\.(g|gc|gco|gcode|nc|ngc|tap|cnc|hpgl|svg|dxf|png|jpe?g|pdf"
    r"|ya?ml|json|xml|urdf|xlsx?|np[yz]|mat)"
)


def number(text: str) -> float:
    """An argparse type: a finite number."""
    value = parse_number(text)
    if value is None:
        hint = "; write it with a decimal point" if "," in text else ""
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number{hint}")
    return value


def positive(text: str) -> float:
    """An argparse type: a number above zero."""
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return value


def non_negative(text: str) -> float:
    """An argparse type: a number that is zero or above."""
    if (value := number(text)) < 0:
        raise argparse.ArgumentTypeError(f"{text} is below 0")
    return value


def warn(notes: Iterable[str]) -> None:
    """Print each note on the standard error, which keeps it out of piped output."""
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def check_outputs(
    inputs: Iterable[str | None], table: str | None, plot: str | None, *, is_table: bool = True
) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another file."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for output in filter(None, (table, plot)):
        if os.path.realpath(output) in taken:
            raise InputError(f"{output} is named twice; writing it would lose the other file")
        if Path(output).is_dir() or not Path(output).parent.is_dir():
            raise InputError(f"cannot write {output}: it is a folder, or its folder does not exist")
        taken.add(os.path.realpath(output))
    if table and is_table and _NO_TABLE.fullmatch(Path(table).suffix.lower()):
        raise InputError(f"--out writes a CSV table, and {table} is named as another kind of file")


def add_robot_options(
    parser: argparse.ArgumentParser, without: Collection[str] = (), default: str = "the shipped arm"
) -> None:
    """Add --cell and the options that override it, but for those named in `without`."""
    group = parser.add_argument_group(f"robot (default: {default})")
    for name, option in {"cell": options.CELL, **options.OPTIONS}.items():
        words = option.words.split()
        forms: dict[int, dict[str, Any]] = {
            options.FLAG: {"action": "store_true"},
            options.NUMBER: {"type": non_negative if name == "payload" else positive},
            options.NUMBERS: {"type": number, "nargs": len(words), "metavar": tuple(words)},
            options.NAMED_TEXTS: {"action": "append", "type": pair},
            options.NAMED_NUMBERS: {"action": "append", "type": pair},
        }
        form: dict[str, Any] = {"metavar": option.words} if words else {}
        form |= forms.get(option.kind, {})
        if name not in without:
            group.add_argument(
                flag_of(name), dest=_DESTINATIONS.get(name, name), help=option.about, **form
            )


def flag_of(name: str) -> str:
    """An option's name on the command line."""
    return "--" + _DESTINATIONS.get(name, name).replace("_", "-")


def robot_options(args: argparse.Namespace, without: Collection[str] = ()) -> dict[str, Any]:
    """Return the robot options that the user gave, by their names in `Cell.load`."""
    given = {}
    for name, option in options.OPTIONS.items():
        value = getattr(args, _DESTINATIONS.get(name, name), None)
        if value is None or value is False or name in without:
            continue
        try:
            if option.kind == options.NAMED_NUMBERS:
                value = {key: number(text) for key, text in value}
        except argparse.ArgumentTypeError as error:
            raise InputError(f"{flag_of(name)}: {error}") from error
        given[name] = dict(value) if option.kind == options.NAMED_TEXTS else value
    return given


def robot_files(args: argparse.Namespace) -> list[str]:
    """The files that describe the robot, which no output may replace."""
    stated = stated_options(args.cell) if args.cell else {}
    paths = [name for name, option in options.ROBOT.items() if option.kind == options.PATH]
    files = [args.cell, *(stated.get(name) for name in paths), *map(vars(args).get, paths)]
    return [str(file) for file in files if file]


def cell_of(args: argparse.Namespace, without: Collection[str] = ()) -> Cell:
    """Load the cell that the arguments of `add_robot_options` describe."""
    return load_cell(args.cell, robot_options(args, without))


def load_arm(args: argparse.Namespace) -> Arm:
    """Load the arm that the arguments of `add_robot_options` describe."""
    return cell_of(args).arm


def pair(text: str) -> tuple[str, str]:
    """An argparse type: NAME=VALUE."""
    try:
        return options.pairs([text]).popitem()
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
