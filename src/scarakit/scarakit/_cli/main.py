"""Finds the subcommand, runs it, and turns errors into messages and exit statuses."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence

from scarakit import __version__
from scarakit._errors import InputError, MissingDependency, ScarakitError

# Each is a module here with `add_arguments(parser)` and `run(args)`. Only the one that is asked
# for is imported, which keeps the start quick.
_COMMANDS = {
    "info": "show the arm as it was recognised, and every assumption",
    "init": "make a cell file, from measured lengths or from a URDF",
    "set": "change one value of a cell file, and keep its comments",
    "urdf": "write a cell's URDF, for RViz and ros2_control",
    "schema": "print the JSON Schema of cells or of programs, for an editor",
    "fk": "the tool's pose for joint values",
    "ik": "the joint values for a pose",
    "plan": "turn a program or a drawing into a timed trajectory",
    "simulate": "plan, then follow with the controller on the mock arm",
    "run": "run a program or a drawing on the cell's GRBL board",
    "jog": "move an arm from the keyboard, and record points",
    "board": "hold a GRBL board's settings against the cell, or write them",
    "calibrate": "fit a built arm's lengths and zeros to measurements",
    "pose": "solve goals or keyframes on any body",
    "torques": "the torques that a trunk's motion or a program needs",
    "view": "see and drag a robot in a browser",
    "examples": "list the shipped examples, or copy one out",
}


class Parser(argparse.ArgumentParser):
    """An argument parser that takes -1e-3 for a number; argparse alone takes it for an option."""

    def parse_known_args(self, args=None, namespace=None):  # type: ignore[no-untyped-def]
        """Parse as argparse does, with a wider pattern for negative numbers."""
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf$|nan$)")
        return super().parse_known_args(args, namespace)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status.

    The status is 0 when done, 1 if the robot cannot do it, 2 for bad input, and 130 after Ctrl-C.
    """
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(prog="scarakit", description="Make a SCARA arm move well. Units are SI.")
    parser.add_argument("--version", action="version", version=f"scarakit {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    try:
        for name, summary in _COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = importlib.import_module(f"scarakit._cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        try:
            args = parser.parse_args(words or ["--help"])
            with _ending_tidily():
                args.run(args)
        finally:
            sys.stdout.flush()
    except ScarakitError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError | MissingDependency) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        with contextlib.suppress(OSError):  # or Python tries to write the rest again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # as in `scarakit info | head -1`
            what = error.filename or "the output"
            print(f"error: cannot use {what}: {error.strerror or error}", file=sys.stderr)
            return 2
    return 0


@contextlib.contextmanager
def _ending_tidily() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the command, so that it removes its half-written files."""

    def end(number: int, _: object) -> None:
        print(f"error: stopped by {signal.Signals(number).name}", file=sys.stderr)
        raise SystemExit(128 + number)  # the status by which a shell reports a signal

    in_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    taken = [n for n in numbers if in_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
