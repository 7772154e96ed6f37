"""A mock arm that takes the commands of ros2_control's controllers and publishes joint states."""

from __future__ import annotations

import math
import sys
from array import array
from dataclasses import asdict
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from scarakit import Arm, InputError, MockDrive
from scarakit._for_nodes import MockSettings
from scarakit_nodes._commands import COMMAND_TOPICS, COMMAND_TYPES, command_order, declare_order
from scarakit_nodes._conversions import NANOSECOND, from_trajectory, known, set_stamp
from scarakit_nodes._inbox import Inbox, best_effort
from scarakit_nodes._node import QUEUE_DEPTH, ArmNode, run
from scarakit_nodes._settings import declare_settings
from scarakit_nodes._wires import Listener, Transmitter

_KEPT = 256  # commands that may wait


class _MockHardware(ArmNode):
    def __init__(self) -> None:
        super().__init__("mock_hardware")
        p = self.parameters
        self._settings = MockSettings()
        self._settings.updated(declare_settings(p, MockSettings, self._change))
        self._start = p.numbers("start", "Joint values to start at. Default: the arm's home.")
        self._joints = declare_order(p)

    def on_arm(self, arm: Arm) -> None:
        """Make the mock drive, and listen to the topic of each command interface."""
        start = arm._joint_values(self._start or arm.home, "the parameter start")
        order = command_order(self._joints, arm)
        self._entries = [order.index(joint) for joint in range(len(order))]
        self._mock = MockDrive(arm, start=start, **asdict(self._settings))
        self._settings = self._mock.settings
        for note in self._mock.notes:
            self.get_logger().warning(note)
        self._message = JointState(name=list(arm.joint_names))
        self._publisher = self.create_publisher(JointState, "joint_states", QUEUE_DEPTH)
        self._inboxes = {
            interface: Inbox(self, COMMAND_TYPES[interface], topic, best_effort(_KEPT))
            for interface, topic in COMMAND_TOPICS.items()
        }
        scripted = {name: each for name, each in arm._wiring.inputs.items() if each.script}
        followed = {each.script.follows for each in scripted.values() if each.script} - {""}
        self._scripted, self._inputs = list(scripted), Transmitter(self, scripted)
        self._outputs = [Listener(self, name, arm._wiring.outputs[name]) for name in followed]
        self._simulated = self.get_parameter("use_sim_time").value
        self._acted_at = -math.inf
        self.create_timer(1 / self._settings.rate, self._publish)

    def take_load(self, message: Any) -> None:
        """Put the load on the mock drive too."""
        super().take_load(message)
        self._mock._carry(known(self.arm)._setup.load)

    def _change(self, name: str, value: Any) -> None:
        setattr(self._settings, name, value)

    def _take_commands(self, now: float) -> None:
        """Apply each command from when it arrived: real drives do not stall with this process."""
        for interface, inbox in self._inboxes.items():
            for raw, info in inbox.take_with_info():
                arrived = now if self._simulated else info["received_timestamp"] * NANOSECOND or now
                self._acted_at = min(max(arrived, self._acted_at), now)
                message = deserialize_message(raw, COMMAND_TYPES[interface])
                self._command(interface, message, self._acted_at)
        self._acted_at = now

    def _command(self, interface: str, message: Any, now: float) -> None:
        try:
            if interface == "trajectory":
                given = from_trajectory(known(self.arm), message, now + self._settings.clock_offset)
                self._mock._follow(given, now)
                return
            values = message.data.tolist()
            if len(values) == len(self._entries):
                values = [values[entry] for entry in self._entries]
            self._mock.interface = interface
            self._mock.write(values, now)
        except InputError as error:
            self.complain("commands", f"refused: {error}")

    def _script_inputs(self, now: float) -> None:
        """Publish the scripted inputs. An output whose controller has gone stays, like a valve."""
        for listener in self._outputs:
            for value in listener.take(now):
                if value is not None:
                    self._mock.set_output(listener.name, value, now)
                    self._mock.read_inputs(now)  # a script counts each change
        values = self._mock.read_inputs(now)
        self._inputs.send({name: values[name] for name in self._scripted}, now)

    def _publish(self) -> None:
        now = self.now()
        self._take_commands(now)
        message, reading = self._message, self._mock.read(now)
        if self._scripted:
            self._script_inputs(now)
        if reading is None:
            return
        assert isinstance(reading.stamp, float)
        message.position = array("d", reading.positions)
        message.velocity = array("d", self._mock.velocities)
        set_stamp(message.header.stamp, max(reading.stamp, 0.0))
        self._publisher.publish(message)


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_MockHardware)


if __name__ == "__main__":
    sys.exit(main())
