"""Nodes that pass the stack's messages and compute nothing: the floor for its cost."""

import sys

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.signals import SignalHandlerOptions
from scarakit_msgs.msg import IKSolution
from scarakit_msgs.srv import SolveIK
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

NAMES = ["theta1", "theta2", "d3", "theta4"]
COMMANDS = "forward_velocity_controller/commands"


def main(role: str, rate: float) -> None:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # SIGTERM just ends it
    node = rclpy.create_node(role)
    if role == "mock_hardware":
        state = JointState(name=NAMES, position=[0.0] * 4, velocity=[0.0] * 4)
        states = node.create_publisher(JointState, "joint_states", 10)

        def publish():
            state.header.stamp = node.get_clock().now().to_msg()
            states.publish(state)

        node.create_subscription(Float64MultiArray, COMMANDS, lambda _: None, 1)
        node.create_timer(1 / rate, publish)
    elif role == "velocity_controller":
        command, commands = (
            Float64MultiArray(data=[0.0] * 4),
            node.create_publisher(Float64MultiArray, COMMANDS, 1),
        )
        node.create_subscription(JointState, "joint_states", lambda _: None, 10)
        node.create_timer(1 / rate, lambda: commands.publish(command))
    elif role == "forward_kinematics":
        pose, poses = PoseStamped(), node.create_publisher(PoseStamped, "tool_pose", 10)
        node.create_subscription(JointState, "joint_states", lambda _: poses.publish(pose), 10)
    elif role == "inverse_kinematics":
        reply = SolveIK.Response(joint_names=NAMES, solutions=[IKSolution(positions=[0.0] * 4)] * 2)
        node.create_service(SolveIK, "~/solve", lambda *_: reply)
    rclpy.spin(node)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
