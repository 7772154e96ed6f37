"""The stack on ros2_control: its manager, the controllers, robot_state_publisher and RViz.

The arm is the shipped one, or `urdf`. Its motors are ros2_control's mock, unless
use_mock_hardware:=false, which takes the URDF's own <ros2_control> block and starts slowly.
"""

from scarakit_nodes._launch import (
    REAL_SPEED_SCALE,
    STACK,
    arm_nodes,
    describe,
    description_of,
    displays,
    flag,
)
from scarakit_nodes._ros2_control import described_hardware, manager_nodes
from scarakit_nodes._stack import NODES

# Each argument has its default and its description.
ARGUMENTS = {
    **{name: given for name, given in STACK.items() if name != "use_robot_state_publisher"},
    "command_interface": ("trajectory", "trajectory, position or velocity."),
    "use_mock_hardware": ("true", "false drives the hardware that the URDF names."),
    "hardware_plugin": ("", "For real hardware, in place of the URDF's own plugin."),
    "update_rate": ("250", "Of ros2_control's loop, in Hz."),
    "controllers_file": ("", "More parameters for the manager and its controllers."),
    "speed_scale": ("", "Slows all motion. Default: 1 on the mock, 0.1 on real hardware."),
}


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    urdf, joints = described_hardware(description_of(given), given)
    real = {
        "real_hardware": "true",
        "goal_topics": "false",
        "speed_scale": given["speed_scale"] or REAL_SPEED_SCALE,
    }
    names = tuple(name for name in NODES if name != "mock_hardware")
    found = arm_nodes(names, given, urdf, **({} if flag(given, "use_mock_hardware") else real))
    return [*manager_nodes(given, urdf, joints), *found, *displays(given, urdf, publish=True)]


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ARGUMENTS, actions)
