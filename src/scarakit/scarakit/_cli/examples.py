"""`scarakit examples`: lists the shipped examples, or copies one out."""

from __future__ import annotations

import argparse
from pathlib import Path

from scarakit._errors import InputError, unknown_name
from scarakit._files.shipped import shipped
from scarakit._files.text import whole_file

# Each folder of examples, and the command that takes them.
_COMMANDS = {
    "programs": "scarakit simulate",
    "poses": "scarakit pose",
    "trunks": "scarakit torques",
    "cells": "scarakit info --cell",
    "notebooks": "jupyter lab",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit examples`."""
    parser.add_argument(
        "name", metavar="NAME", nargs="?", help="the example to copy; default: list them"
    )
    parser.add_argument(
        "to", metavar="TO", nargs="?", default=".", help="a file or folder; default: here"
    )


def run(args: argparse.Namespace) -> None:
    """List the examples, or copy the named one. No file is replaced."""
    examples = {
        path.name: (path, command)
        for folder, command in _COMMANDS.items()
        for path in sorted(shipped(f"config/{folder}").glob("*.*"))
    }
    if args.name is None:
        for name, (_, command) in examples.items():
            print(f"{name:<28}for {command}")
        return
    matches = [name for name in examples if args.name in (name, Path(name).stem)]
    if len(matches) != 1:
        raise InputError(unknown_name("example", args.name, matches or examples))
    source, command = examples[matches[0]]
    target = Path(args.to, source.name) if Path(args.to).is_dir() else Path(args.to)
    if target.exists():
        raise InputError(f"{target} exists; remove it, or name another place")
    with whole_file(target) as draft:
        draft.write_bytes(source.read_bytes())
    print(f"wrote {target}, for {command}")
