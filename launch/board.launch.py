"""An arm on a GRBL board, with the two kinematics nodes, robot_state_publisher and RViz."""

from scarakit_nodes._launch import STACK, arm_nodes, describe, description_of, displays, flag

# Each argument has its default and its description.
ARGUMENTS = {
    **{k: v for k, v in STACK.items() if k not in ("joints", "command_interface", "rate")},
    "port": ("", "The board's serial port, such as /dev/ttyUSB0."),
}


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    urdf = description_of(given)
    names = "board", "forward_kinematics", "inverse_kinematics"
    found = arm_nodes(names, given, urdf, port=given["port"])
    return found + displays(given, urdf, publish=flag(given, "use_robot_state_publisher"))


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ARGUMENTS, actions)
