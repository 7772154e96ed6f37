"""Shows the running arm in a browser. It only listens: nothing that a browser sends reaches ROS."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from rclpy.qos import DurabilityPolicy, QoSProfile
from scarakit_msgs.msg import ControllerStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from scarakit import Arm
from scarakit._for_nodes import LiveWindow, Signal
from scarakit_nodes._conversions import known, seconds
from scarakit_nodes._inbox import JOINT_STATES_KEPT, Inbox, JointReader, best_effort
from scarakit_nodes._node import LATCHED, PLACE_TOPIC, ArmNode, run
from scarakit_nodes._wires import Listener

_IDLE_PERIOD = 0.5  # s between two looks for a browser
# Several statuses are kept, so that a short-lived one between two pictures is seen.
_STATUSES = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_HIGHEST_PORT = 65535  # of TCP
_RATE, _MOST_RATE = 30, 120  # Hz; that parameter's default and its greatest


class _Viewer(ArmNode):
    """While no browser is connected, it reads no message and draws nothing."""

    def __init__(self) -> None:
        super().__init__("viewer")
        p = self.parameters
        host = p.text(
            "host", LiveWindow.default_host, "The address to listen on; by default, this machine's."
        )
        port = p.number(
            "port", LiveWindow.default_port, "Or the next free one; 0 for any.", 0, _HIGHEST_PORT
        )
        self._period = 1 / p.number("rate", _RATE, "Pictures a second.", 1, _MOST_RATE)
        folder = p.text("folder", ".", "The only one that the browser can save in.")
        self._program = p.text("program", "", "A YAML program to go on teaching.")
        title = f"{self.get_namespace().strip('/') or 'scarakit'}, live"
        self._window = LiveWindow(host, int(port), title, folder, self._warn)
        self._stage = stage = self._window.stage
        self.get_logger().info(f"open {stage.server.url} in a browser to see the arm")

    def on_arm(self, arm: Arm) -> None:
        """Show the cell, and subscribe to all that the view draws."""
        self._view = self._window.open(
            self.cell, self._cell, self._options, self.description, self._program
        )
        self._joints = JointReader(self, arm)
        self._states = Inbox(self, JointState, "joint_states", best_effort(JOINT_STATES_KEPT))
        self._statuses = Inbox(self, ControllerStatus, "velocity_controller/status", _STATUSES)
        self._plans = Inbox(self, Path, "planned_path", LATCHED)
        self._places = Inbox(self, String, PLACE_TOPIC, LATCHED)
        wires: list[tuple[str, Signal]] = [
            *arm._wiring.outputs.items(),
            *arm._wiring.inputs.items(),
        ]
        self._wires = [(Listener(self, name, kind), kind) for name, kind in wires]
        self._timer = self.create_timer(_IDLE_PERIOD, self._cycle)

    def take_load(self, message: Any) -> None:
        """Show the arm with its new load."""
        super().take_load(message)
        self._view.carrying(known(self.arm))

    def take_obstacles(self, message: Any) -> None:
        """Show the new obstacles."""
        super().take_obstacles(message)
        self._view.scene.carrying(known(self.arm))

    def finish(self) -> None:
        """Close the web server."""
        self._stage.close()

    def _warn(self, note: str) -> None:
        self.get_logger().warning(note)

    def _cycle(self) -> None:
        watched = self._stage.watched
        self._timer.timer_period_ns = int(1e9 * (self._period if watched else _IDLE_PERIOD))
        if watched or self._stage.has_events:
            self._read()
            self._view.show(self.now())

    def _read(self) -> None:
        for s in self._statuses.take():
            self._view.reported(s.state, s.message, s.following_error, s.tool, seconds(s.stamp))
        for path in self._plans.take():
            points = [pose.pose.position for pose in path.poses]
            self._view.planned(np.array([(p.x, p.y, p.z) for p in points]).reshape(-1, 3))
        for place in self._places.take():
            self._view.running(place.data)
        if not self.count_publishers(self._places.topic):
            self._view.running("")
        for listener, kind in self._wires:
            for value in listener.take(self.now()):
                self._view.signalled(listener.name, kind, value)
        states = self._joints.states
        for message in self._states.take():
            if self._joints.take(message, self.now()) and states.reading():
                self._view.measured(states.positions, min(states.stamps))


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_Viewer)


if __name__ == "__main__":
    sys.exit(main())
