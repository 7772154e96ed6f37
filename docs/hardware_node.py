"""A hardware node: position commands in, joint states out. Replace `Motors` with your own."""

import contextlib
import math

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

JOINTS = ["theta1", "theta2", "d3"]
STEPS_PER_UNIT = [51200, 51200, 400_000]  # for each rad or m


class Motors:
    """Stands for your stepper driver, after homing."""

    def __init__(self):
        self.steps = [0, 61440, 8000]

    def move_to(self, steps):
        self.steps = steps


class Hardware(Node):
    def __init__(self):
        super().__init__("hardware")
        self.motors = Motors()
        self.states = self.create_publisher(JointState, "joint_states", 10)
        topic = "forward_position_controller/commands"
        self.create_subscription(Float64MultiArray, topic, self.command, 1)
        self.create_timer(1 / 250, self.report)

    def command(self, message):
        if len(message.data) == len(JOINTS) and all(map(math.isfinite, message.data)):
            pairs = zip(message.data, STEPS_PER_UNIT, strict=True)
            self.motors.move_to([round(position * scale) for position, scale in pairs])

    def report(self):
        pairs = zip(self.motors.steps, STEPS_PER_UNIT, strict=True)
        state = JointState(name=JOINTS, position=[steps / scale for steps, scale in pairs])
        state.header.stamp = self.get_clock().now().to_msg()  # when the position was read
        self.states.publish(state)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Hardware())
