"""Runs a program or a drawing on the live stack. Ctrl-C cancels it and waits for standstill."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path

from rclpy.utilities import remove_ros_args

from scarakit._cli.main import Parser
from scarakit._cli.options import positive
from scarakit._cli.program_options import (
    add_program_options,
    add_resuming_options,
    progress_bar,
    run_options,
)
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
    add_resuming_options(parser)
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
                feedback=lambda feedback: progress(feedback.progress),
                **run_options(args),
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


if __name__ == "__main__":
    sys.exit(main())
