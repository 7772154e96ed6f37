"""The five nodes on mock hardware, with robot_state_publisher and RViz."""

import shlex

from scarakit_nodes._launch import STACK, arm_nodes, describe, description_of, displays, flag, node
from scarakit_nodes._stack import NODES

ARGUMENTS = {
    **STACK,
    "physics": ("", "true moves the URDF's masses in MuJoCo, instead of an ideal arm."),
    "program": ("", "A program or drawing to run once the stack is up."),
    "program_args": ("", "Options for it, such as '--fit --speed 0.05'."),
}


def actions(given):
    urdf = description_of(given)
    found = arm_nodes(NODES, given, urdf)
    found += displays(given, urdf, publish=flag(given, "use_robot_state_publisher"))
    if given["program"]:
        words = [given["program"], "--timeout", "120", *shlex.split(given["program_args"])]
        found.append(node("scarakit_nodes", "run_program", given, {}, arguments=words))
    return found


def generate_launch_description():
    return describe(ARGUMENTS, actions)
