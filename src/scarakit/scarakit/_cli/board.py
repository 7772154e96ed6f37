"""`scarakit board`: compares a GRBL board's settings with the cell, or writes them."""

from __future__ import annotations

import argparse
from contextlib import closing

from scarakit._board.dialogue import Dialogue
from scarakit._board.motors import Motors
from scarakit._board.settings import disagreements, pulse_notes
from scarakit._board.wire import Wire
from scarakit._cli.board_options import add_port
from scarakit._cli.options import add_robot_options, load_arm, warn
from scarakit._errors import InputError, Unreachable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit board`."""
    add_port(parser, required=True)
    parser.add_argument("--write", action="store_true", help="store the cell's values in the board")
    add_robot_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print the settings that disagree with the cell, after storing the cell's with --write."""
    motors = Motors(load_arm(args))
    if args.write and motors.board.firmware == "fluidnc":
        raise InputError("FluidNC keeps these settings in its own config.yaml; change them there")
    with closing(Wire(args.port, motors.board.baud)) as wire:
        dialogue = Dialogue(wire, motors)
        dialogue.finish(dialogue.connect())
        for each in disagreements(motors, dialogue.settings) * args.write:
            dialogue.finish(dialogue.command(each.command))
            print(f"wrote {each.command}, in place of {each.found:g}")
        dialogue.finish(dialogue.read_settings())
    warn(pulse_notes(motors, dialogue.steps))
    found = disagreements(motors, dialogue.settings)
    print("\n".join(map(str, found)) or "the board's settings agree with the cell")
    if any(each.fatal for each in found):
        raise Unreachable("the arm cannot run with these settings; --write stores the cell's")
