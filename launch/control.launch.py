"""The stack for real hardware: no mock, a tenth of the speed, positions, and no moves by click.

The model is `cell` or `urdf`, else the shipped arm if that is asked for, else the topic
robot_description.
"""

from scarakit_nodes._launch import (
    REAL_SPEED_SCALE,
    STACK,
    arm_nodes,
    describe,
    description_of,
    displays,
    flag,
    has_robot,
)
from scarakit_nodes._stack import NODES

# Each argument has its default and its description.
ARGUMENTS = {
    **STACK,
    "urdf": ("", "A URDF or xacro file. Default: the topic robot_description."),
    "use_shipped_arm": ("false", "The hardware is the shipped arm."),
    "command_interface": ("position", "With velocity, the drive needs a watchdog of its own."),
    "speed_scale": (REAL_SPEED_SCALE, STACK["speed_scale"][1]),
    "gui": ("false", STACK["gui"][1]),
}


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    urdf = description_of(given) if has_robot(given) or flag(given, "use_shipped_arm") else ""
    names = tuple(name for name in NODES if name != "mock_hardware")
    found = arm_nodes(names, given, urdf, real_hardware="true", goal_topics="false")
    return found + displays(given, urdf, publish=flag(given, "use_robot_state_publisher"))


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ARGUMENTS, actions)
