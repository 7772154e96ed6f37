"""Runs a program or a drawing on the live stack. Ctrl-C cancels it and waits for standstill."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path

from rclpy.utilities import remove_ros_args

from scarakit._cli.main import Parser
from scarakit._cli.options import non_negative, positive
from scarakit._cli.program_options import add_program_options, placement_of, progress_bar
from scarakit._control.outcome import Code
from scarakit._errors import ScarakitError
from scarakit_nodes._client import Client, RequestFailed
from scarakit_nodes._distro import prefer_udp


def main() -> int:
    """Exit status: 0 arrived, 1 refused or aborted, 2 bad input, 130 interrupted."""
    parser = Parser(prog="run_program", description=__doc__)
    parser.add_argument(
        "file", metavar="FILE", help="a YAML program, or a drawing: G-code, SVG, DXF, CSV or text"
    )
    parser.add_argument("--namespace", default="", help="the arm's")
    parser.add_argument(
        "--timeout", type=positive, default=15.0, help="the longest silence, in seconds"
    )
    parser.add_argument("--log", metavar="CSV", help="write each control cycle")
    _add_resuming_options(parser)
    add_program_options(parser)
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])
    prefer_udp()
    client = None
    try:
        with (
            Client(args.namespace, timeout=args.timeout) as client,
            progress_bar("moving") as progress,
            client.log(args.log) if args.log else contextlib.nullcontext(),
        ):
            result = client.run(
                Path(args.file),
                format=args.format,
                placement=placement_of(args),
                speed=args.speed,
                feedback=lambda feedback: progress(feedback.progress),
                resume=args.resume,
                line=args.line,
                slot=args.slot,
                approach_height=args.approach_height,
                progress_file=args.progress_file,
            )
    except ScarakitError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, RequestFailed) and error.code != Code.BAD_INPUT else 2
    except KeyboardInterrupt:
        place = client.progress.place if client and client.progress.slot else ""
        print(f"interrupted{f' in {place}' * bool(place)}", file=sys.stderr)
        return 130
    print(
        f"{result.message} ({result.duration:.3f} s, at most {result.max_error * 1e3:.3f} mm off)"
    )
    return 0


def _add_resuming_options(parser: Parser) -> None:
    add = parser.add_argument_group("going on after a stop, by a checked approach").add_argument
    add("--progress-file", metavar="FILE", help="keep the run's place in this file")
    add("--resume", action="store_true", default=None, help="go on where that file says")
    add("--afresh", dest="resume", action="store_false", help="start again, whatever it says")
    add("--line", metavar="N", type=int, help="start at this line")
    add("--slot", metavar="N", type=int, help="start at this slot of a pallet, from 1")
    add("--approach-height", metavar="M", type=non_negative, help="default: the program's highest")


if __name__ == "__main__":
    sys.exit(main())
