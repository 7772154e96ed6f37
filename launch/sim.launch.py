"""The five nodes on mock hardware, with robot_state_publisher and RViz."""

import shlex

from scarakit_nodes._launch import STACK, arm_nodes, describe, description_of, displays, flag, node
from scarakit_nodes._stack import NODES

# Each argument has its default and its description.
ARGUMENTS = {
    **STACK,
    "physics": ("", "true moves the URDF's masses in MuJoCo, instead of an ideal arm."),
    "program": ("", "A program or drawing to run once the stack is up."),
    "program_args": ("", "Options for it, such as '--fit --speed 0.05'."),
}
PROGRAM_TIMEOUT = "120"  # s that the program waits for the nodes, which start at the same time


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    urdf = description_of(given)
    found = arm_nodes(NODES, given, urdf)
    found += displays(given, urdf, publish=flag(given, "use_robot_state_publisher"))
    if given["program"]:
        words = [
            given["program"],
            "--timeout",
            PROGRAM_TIMEOUT,
            *shlex.split(given["program_args"]),
        ]
        found.append(node("scarakit_nodes", "run_program", given, {}, arguments=words))
    return found


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ARGUMENTS, actions)
