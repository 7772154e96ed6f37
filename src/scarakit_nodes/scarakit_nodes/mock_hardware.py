"""A mock arm that takes ros2_control's forward commands and publishes joint states."""

from __future__ import annotations

import sys
from array import array
from dataclasses import asdict
from functools import partial
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit._simulation.mock import MockDrive
from scarakit._simulation.settings import MockSettings
from scarakit_nodes._commands import COMMAND_TOPICS, command_order, declare_order
from scarakit_nodes._conversions import set_stamp
from scarakit_nodes._inbox import best_effort
from scarakit_nodes._node import ArmNode, run
from scarakit_nodes._settings import declare_settings


class _MockHardware(ArmNode):
    def __init__(self) -> None:
        super().__init__("mock_hardware")
        p = self.parameters
        self._settings = MockSettings()
        self._settings.updated(declare_settings(p, MockSettings, self._change))
        self._start = p.numbers("start", "Joint values to start at. Default: the arm's home.")
        self._joints = declare_order(p)

    def on_arm(self, arm: Arm) -> None:
        start = arm._joint_values(self._start or arm.home, "the parameter start")
        order = command_order(self._joints, arm)
        self._entries = [order.index(joint) for joint in range(len(order))]
        self._mock = MockDrive(arm, start=start, **asdict(self._settings))
        self._settings = self._mock.settings
        for note in self._mock.notes:
            self.get_logger().warning(note)
        self._message = JointState(name=list(arm.joint_names))
        self._publisher = self.create_publisher(JointState, "joint_states", 10)
        for interface, topic in COMMAND_TOPICS.items():
            take = partial(self._command, interface)
            self.create_subscription(Float64MultiArray, topic, take, best_effort(1))
        self.create_timer(1 / self._settings.rate, self._publish)

    def _change(self, name: str, value: Any) -> None:
        setattr(self._settings, name, value)

    def _command(self, interface: str, message: Any) -> None:
        values = message.data.tolist()
        if len(values) == len(self._entries):
            values = [values[entry] for entry in self._entries]
        try:
            self._mock.interface = interface
            self._mock.write(values, self.now())
        except InputError as error:
            self.complain("commands", f"refused: {error}")

    def _publish(self) -> None:
        message, reading = self._message, self._mock.read(self.now())
        if reading is None:
            return
        assert isinstance(reading.stamp, float)
        message.position = array("d", reading.positions)
        message.velocity = array("d", self._mock.velocities)
        set_stamp(message.header.stamp, max(reading.stamp, 0.0))
        self._publisher.publish(message)


def main() -> int:
    return run(_MockHardware)


if __name__ == "__main__":
    sys.exit(main())
