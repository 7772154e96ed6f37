"""A mock arm that takes ros2_control's forward commands and publishes joint states."""

from __future__ import annotations

import sys
from array import array
from functools import partial
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit._simulation.mock import MockArm, MockSettings
from scarakit_nodes._commands import COMMAND_TOPICS, command_order, declare_order
from scarakit_nodes._conversions import set_stamp
from scarakit_nodes._inbox import best_effort
from scarakit_nodes._node import ArmNode, run


class _MockHardware(ArmNode):
    def __init__(self) -> None:
        super().__init__("mock_hardware")
        p, default = self.parameters, MockSettings()
        self._settings = MockSettings(
            rate=p.number("rate", default.rate, "Joint states per second.", 1, 10_000),
            delay=p.number("delay", default.delay, "Seconds before a command acts.", 0, 10),
            lag=p.number("lag", default.lag, "The drives' time constant, in seconds.", 0, 10),
            noise=p.number(
                "noise", default.noise, "The encoders' standard deviation: rad or m.", 0, 1
            ),
            enforce_limits=p.flag(
                "enforce_limits", True, "Keep position, speed and acceleration limits."
            ),
            command_timeout=p.number(
                "command_timeout",
                default.command_timeout,
                "The watchdog, in seconds; 0 turns it off.",
                0,
                60,
            ),
        )
        self._start = p.numbers("start", "Joint values to start at. Default: the arm's home.")
        self._joints = declare_order(p)

    def on_arm(self, arm: Arm) -> None:
        start = arm._joint_values(self._start or arm.home, "the parameter start")
        order = command_order(self._joints, arm)
        self._entries = [order.index(joint) for joint in range(len(order))]
        self._mock = MockArm(arm, self._settings, start.tolist(), self.now())
        self._message = JointState(name=list(arm.joint_names))
        self._publisher = self.create_publisher(JointState, "joint_states", 10)
        for interface, topic in COMMAND_TOPICS.items():
            take = partial(self._command, interface == "position")
            self.create_subscription(Float64MultiArray, topic, take, best_effort(1))
        self.create_timer(1 / self._settings.rate, self._publish)

    def _command(self, positions: bool, message: Any) -> None:
        values = message.data.tolist()
        if len(values) == len(self._entries):
            values = [values[entry] for entry in self._entries]
        try:
            self._mock.command(values, self.now(), positions=positions)
        except InputError as error:
            self.complain("commands", f"refused: {error}")

    def _publish(self) -> None:
        now, message = self.now(), self._message
        positions, velocities = self._mock.read(now)
        message.position, message.velocity = array("d", positions), array("d", velocities)
        set_stamp(message.header.stamp, now)
        self._publisher.publish(message)


def main() -> int:
    return run(_MockHardware)


if __name__ == "__main__":
    sys.exit(main())
