"""The arguments of the commands that talk to a running stack, and what needs no ROS in them.

The commands are doctor, jog and run_program, of scarakit_nodes. Each function imports what only it
needs, which keeps the other commands' start quick.
"""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path

from scarakit._cli.main import Parser
from scarakit._cli.options import number, positive
from scarakit._geometry import show
from scarakit._robot.commands import Commands
from scarakit._robot.handles import MoveResult


class StackCommand:
    """One call of the command `name`, with its parsed `args`. It exits for bad ones."""

    def __init__(self, name: str, about: str | None, words: Sequence[str]):
        parser = Parser(prog=name, description=about)
        {"doctor": _add_doctor, "jog": _add_jog, "run_program": _add_run_program}[name](parser)
        self.args = parser.parse_args(words)

    def print_pose(self, robot: Commands) -> None:
        """Say where a jog has left the tool."""
        print(f"the tool is at {show(robot.pose())}")

    def jog_by_keys(self, robot: Commands) -> None:
        """Jog from the keyboard until the user leaves. Recorded points go to the file of --out."""
        from scarakit._cli.pendant import Pendant, check_terminal
        from scarakit._cli.points import Points

        check_terminal()
        joints, units = robot._queue.ask("columns")[0], robot._queue.ask("look")["units"]
        Pendant(robot, Points(self.args.out, joints, units)).run()

    def run_file(self, robot: Commands) -> MoveResult:
        """Run the file that run_program's arguments name, with a progress bar and any log."""
        from scarakit._cli.program_options import progress_bar, run_options

        args = self.args
        with (
            progress_bar("moving") as progress,
            robot.log(args.log) if args.log else contextlib.nullcontext(),
        ):
            result = robot.run(
                Path(args.file),
                feedback=lambda feedback: progress(feedback.progress),
                **run_options(args),
            )
        assert isinstance(result, MoveResult)  # as it was waited for
        return result


def _add_doctor(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the arm's")
    parser.add_argument("--seconds", type=positive, default=4.0, help="to listen for; default: 4")


def _add_jog(parser: argparse.ArgumentParser) -> None:
    for axis in "xyz":
        parser.add_argument(f"--{axis}", type=number, default=0.0, help="m/s")
    parser.add_argument("--yaw", type=number, default=0.0, help="rad/s, about the frame's z")
    parser.add_argument(
        "--frame", default="", help="also a frame or a tool of the cell; default: the base"
    )
    parser.add_argument("--seconds", type=positive, default=1.0, help="default: 1")
    parser.add_argument("--namespace", default="", help="the arm's")
    parser.add_argument("--keys", action="store_true", help="by the keyboard, as `scarakit jog`")
    parser.add_argument("--out", metavar="FILE", help="for its recorded points: .yaml or .csv")


def _add_run_program(parser: argparse.ArgumentParser) -> None:
    from scarakit._cli.program_options import add_program_options, add_resuming_options

    parser.add_argument(
        "file", metavar="FILE", help="a YAML program, or a drawing: G-code, SVG, DXF, CSV or text"
    )
    parser.add_argument("--namespace", default="", help="the arm's")
    parser.add_argument(
        "--timeout", type=positive, default=15.0, help="the longest silence, in seconds"
    )
    parser.add_argument("--log", metavar="CSV", help="write each control cycle")
    add_resuming_options(parser)
    add_program_options(parser)
