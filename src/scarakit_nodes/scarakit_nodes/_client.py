"""`Robot`'s calls, for an arm on a running ROS stack."""

from __future__ import annotations

import atexit
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scarakit_msgs.srv import ComputeFK

from scarakit import Code, MoveResult, Pose, Progress, RequestFailed
from scarakit._for_nodes import Commands
from scarakit_nodes._connection import Connection
from scarakit_nodes._conversions import to_feedback
from scarakit_nodes._port import StackPort

__all__ = ["Client", "MoveResult", "RequestFailed"]

_ASK_EVERY = 0.05  # s, for a pose that is not known yet
_TIMEOUT = 15.0  # s; the default for the longest silence, in which a stack may still be starting
INTERRUPTED = 130  # the exit status of a client's command after Ctrl-C: 128 + SIGINT, as in a shell


class Client(Commands):
    """An arm on a running ROS stack, with the calls of ``scarakit.Robot``.

    It needs no ``rclpy.init()``. Use it in a ``with`` block, or ``close`` it. Units are m, rad and
    s. A move returns when the arm has arrived, and raises ``RequestFailed`` otherwise. Ctrl-C
    cancels it, waits for standstill, and then raises ``KeyboardInterrupt``. With a stack running::

        with Client() as arm:
            arm.line([0.33, 0.0, 0.15], speed=0.25)

    Args:
        namespace: The namespace of the arm's nodes.
        timeout: The longest silence of a node, in s, before a call fails.

    Raises:
        InputError: The namespace is not a valid ROS name.
    """

    def __init__(self, namespace: str = "", *, timeout: float = _TIMEOUT):
        self._connection = Connection(namespace, timeout)
        self._port = StackPort(self._connection)
        self._forward = self._connection.node.create_client(ComputeFK, "forward_kinematics/compute")
        super().__init__(self._port)
        atexit.register(self.close)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            if kind and self._queue.has_set and self._connection.context.ok():
                with suppress(RequestFailed):  # the outputs take their `on_stop` values
                    self._queue.brake()
        finally:
            self.close()

    def close(self) -> None:
        """Brake what this client has queued, close its logs, and disconnect.

        This also happens at the end of a ``with`` block, and when the Python program ends.
        """
        if not self._connection.context.ok():
            return
        atexit.unregister(self.close)
        try:
            with suppress(RequestFailed):
                if not self._queue.idle:
                    self._queue.brake()
            self._port.close()
        finally:
            self._connection.close()

    def pose(self) -> Pose:
        """Return the tool's pose in the base frame, in m and rad.

        Where no controller runs, it asks the node forward_kinematics.

        Raises:
            RequestFailed: Neither node answers, or no joint state comes, within the timeout.
        """
        connection, servers = self._connection, (self._port.panel, self._forward)
        if connection.context.ok():
            problem = "forward_kinematics/compute is not there"
            connection.wait(
                lambda: any(s.service_is_ready() for s in servers), problem, Code.NOT_READY
            )
        if not connection.context.ok() or self._port.panel.service_is_ready():
            return super().pose()
        late, request = self._port.timer(connection.timeout), ComputeFK.Request()
        while (
            reply := connection.call(self._forward, request, "forward_kinematics")
        ).code == Code.NOT_READY:
            if late():
                raise RequestFailed(reply.code, reply.message)
            time.sleep(_ASK_EVERY)
        point = reply.pose.pose.position
        return Pose(point.x, point.y, point.z, reply.yaw)

    def _feeding(self, feedback: Callable[[Any], None]) -> Callable[[Progress], None]:
        return lambda progress: feedback(to_feedback(progress))
