"""Jogs the arm for a while, by a stream of twists on cmd_twist; or from the keyboard."""

from __future__ import annotations

import sys
import time

from geometry_msgs.msg import TwistStamped
from rclpy.utilities import remove_ros_args
from scarakit_msgs.msg import ControllerStatus

from scarakit import ScarakitError
from scarakit._for_nodes import StackCommand
from scarakit_nodes._client import INTERRUPTED, Client
from scarakit_nodes._distro import prefer_udp

_PERIOD = 0.02  # s at most between two twists, as a jog ends when they stop coming
_STATUSES_KEPT = 10  # messages that may wait between two spins


def main() -> int:
    """Jog the arm as the command line says.

    The exit status is 0 when done, 1 if the arm did not do all of it, and 130 after Ctrl-C.
    """
    command = StackCommand("jog", __doc__, remove_ros_args(sys.argv)[1:])
    args = command.args
    prefer_udp()
    message = TwistStamped()
    message.header.frame_id = args.frame
    linear = message.twist.linear
    linear.x, linear.y, linear.z, message.twist.angular.z = args.x, args.y, args.z, args.yaw
    try:
        with Client(args.namespace) as client:
            if args.keys or args.out:
                command.jog_by_keys(client)
                return 0
            problems = _stream(client, message, args.seconds)
            command.print_pose(client)
    except ScarakitError as error:
        problems = [str(error)]
    except KeyboardInterrupt:
        return INTERRUPTED
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return int(bool(problems))


def _stream(client: Client, message: TwistStamped, seconds: float) -> list[str]:
    """Send the twist for so many seconds, and return what the controller said meanwhile."""
    statuses: list[ControllerStatus] = []
    client._connection.node.create_subscription(
        ControllerStatus, "velocity_controller/status", statuses.append, _STATUSES_KEPT
    )
    publisher = client._connection.node.create_publisher(TwistStamped, "cmd_twist", 1)

    def ready() -> bool:
        return bool(
            statuses and statuses[-1].state != "waiting" and publisher.get_subscription_count()
        )

    try:
        client._connection.wait(ready, "velocity_controller is not ready")
    except ScarakitError as error:
        return [f"{error}: {statuses[-1].message}" if statuses else str(error)]
    del statuses[:-1]  # what it said while it started is not about this jog
    before = statuses[-1].message
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        publisher.publish(message)
        client._connection.executor.spin_once(_PERIOD)
    publisher.publish(TwistStamped())
    statuses.append(ControllerStatus(state="braking"))
    client._connection.wait(
        lambda: statuses[-1].state not in ("jogging", "braking"), "the arm is still moving"
    )
    return list(
        dict.fromkeys(
            s.message
            for s in statuses
            if s.message and (s.message != before or "refused" in before)
        )
    )


if __name__ == "__main__":
    sys.exit(main())
