"""Checks a running graph around an arm, and says what to change. It moves nothing."""

from __future__ import annotations

import sys

from rclpy.utilities import remove_ros_args

from scarakit import ScarakitError
from scarakit._for_nodes import StackCommand
from scarakit_nodes._client import INTERRUPTED, Client
from scarakit_nodes._distro import prefer_udp
from scarakit_nodes._graph.examination import Examination


def main() -> int:
    """Examine the graph, and print the report.

    The exit status is 0 if all is well, 1 if something is wrong, 2 for bad input, and 130 after
    Ctrl-C.
    """
    command = StackCommand("doctor", __doc__, remove_ros_args(sys.argv)[1:])
    args = command.args
    prefer_udp()
    try:
        with Client(args.namespace) as client:
            checks = list(
                Examination(
                    client._connection.node, client._connection.executor, args.seconds
                ).checks()
            )
    except ScarakitError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    for subject, well, text in checks:
        print(f"{'ok' if well else 'WRONG':<6}{subject:<13}{text}")
    wrong = sum(not check.well for check in checks)
    print(f"\n{wrong} to change." if wrong else "\nAll is well.")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
