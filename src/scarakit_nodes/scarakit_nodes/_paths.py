"""The path of the running plan, for RViz."""

from __future__ import annotations

import threading

import numpy as np
from nav_msgs.msg import Path

from scarakit import Trajectory
from scarakit_nodes._conversions import to_path, tool_pose
from scarakit_nodes._node import LATCHED, BaseNode

_POINTS_PER_METRE = 500  # of the path, so that a curve looks smooth
_MOST_POINTS = 2000  # in one message, which bounds the time to make it


class PathDisplay:
    """Publishes `planned_path`.

    A thread makes the message after the motion has begun, as that takes longer than planning.
    """

    def __init__(self, node: BaseNode):
        self._publisher = node.create_publisher(Path, "planned_path", LATCHED)
        self._wanted: Trajectory | None = None
        self._shown: Trajectory | None = None
        self._thread = threading.Thread()

    @property
    def pending(self) -> bool:
        """Whether `send` has yet to be called."""
        return self._wanted is not self._shown

    def show(self, trajectory: Trajectory) -> None:
        """Have the next `send` publish this plan. One that only stands leaves the last path."""
        self._wanted = trajectory if trajectory.length or not self._wanted else self._wanted

    def send(self, *, idle: bool) -> None:
        """Publish the plan, unless the last is still being made.

        With no subscriber to see it, this waits until the node is `idle`.
        """
        wanted = idle or self._publisher.get_subscription_count()
        if self.pending and wanted and not self._thread.is_alive():
            self._shown = self._wanted
            self._thread = threading.Thread(target=self._publish, args=(self._shown,), daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Wait for the thread, before the node ends."""
        if self._thread.is_alive():
            self._thread.join()

    def _publish(self, trajectory: Trajectory) -> None:
        count = int(np.clip(trajectory.length * _POINTS_PER_METRE, 2, _MOST_POINTS))
        times = np.linspace(0, trajectory.duration, count)
        phases = np.searchsorted(trajectory._load_times, times, side="right").tolist()
        rows = zip(phases, trajectory.sample(times).positions.tolist(), strict=True)
        poses = [tool_pose(trajectory._arms[phase], q) for phase, q in rows]
        self._publisher.publish(to_path(trajectory.arm, poses))
