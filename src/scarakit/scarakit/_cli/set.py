"""`scarakit set`: changes one value of a cell file, and keeps its comments."""

from __future__ import annotations

import argparse

from scarakit._cell.editing import set_value
from scarakit._errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit set`."""
    add = parser.add_argument
    add("key", metavar="KEY", help="such as payload, or tools.gripper.mass")
    add("value", metavar="VALUE", nargs="?", help="in YAML, such as 0.3 or '[0, 0, 0.04]'")
    add("--remove", action="store_true", help="remove the key instead")
    add("--cell", metavar="FILE", required=True, help="the cell file to change")


def run(args: argparse.Namespace) -> None:
    """Set or remove the key. The file is written only if it stays a valid cell."""
    if args.remove == bool(args.value):
        raise InputError("give either a value or --remove")
    set_value(args.cell, args.key.split("."), args.value)
