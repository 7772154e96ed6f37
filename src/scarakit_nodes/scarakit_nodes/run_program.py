"""Runs a program or a drawing on the live stack. Ctrl-C cancels it and waits for standstill."""

from __future__ import annotations

import sys

from rclpy.utilities import remove_ros_args

from scarakit import Code, ScarakitError
from scarakit._for_nodes import StackCommand
from scarakit_nodes._client import INTERRUPTED, Client, RequestFailed
from scarakit_nodes._distro import prefer_udp


def main() -> int:
    """Run the file that the command line names.

    The exit status is 0 on arrival, 1 if the move is refused or aborted, 2 for bad input, and 130
    after Ctrl-C.
    """
    command = StackCommand("run_program", __doc__, remove_ros_args(sys.argv)[1:])
    args = command.args
    prefer_udp()
    client = None
    try:
        with Client(args.namespace, timeout=args.timeout) as client:
            result = command.run_file(client)
    except ScarakitError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, RequestFailed) and error.code != Code.BAD_INPUT else 2
    except KeyboardInterrupt:
        place = client.progress.place if client and client.progress.slot else ""
        print(f"interrupted{f' in {place}' * bool(place)}", file=sys.stderr)
        return INTERRUPTED
    print(
        f"{result.message} ({result.duration:.3f} s, at most {result.max_error * 1e3:.3f} mm off)"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
