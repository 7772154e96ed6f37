"""The model in RViz, with a slider for each joint."""

from scarakit_nodes._launch import ROBOT, describe, description_of, displays, flag, node


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    found = displays(given, description_of(given), publish=True)
    if flag(given, "gui"):
        found.append(node("joint_state_publisher_gui", "joint_state_publisher_gui", given, {}))
    return found


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ROBOT, actions)
