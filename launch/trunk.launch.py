"""Plays a trunk's motion in RViz, publishes its torques, and serves its inverse dynamics."""

from launch.actions import Shutdown

from scarakit import Trunk
from scarakit_nodes._launch import CONFIG, describe, flag, node

# Each argument has its default and its description.
ARGUMENTS = {
    "trunk": ("five_links", "A trunk file, or a shipped trunk: published, five_links."),
    "payload": ("0", "A mass at the tip, in kg, for the torques that are published."),
    "loop": ("true", "Start again at the end of the motion."),
    "namespace": ("", "The namespace of the nodes."),
    "gui": ("true", "Start RViz."),
    "use_robot_state_publisher": ("true", "Start robot_state_publisher, which RViz needs."),
}


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    urdf = {"robot_description": Trunk.load(given["trunk"]).to_urdf()}
    playing = {key: given[key] for key in ("trunk", "payload", "loop")}
    found = [
        node("scarakit_nodes", "trunk_player", given, playing, on_exit=Shutdown()),
        node("scarakit_nodes", "inverse_dynamics", given, {"trunk": given["trunk"]}),
    ]
    if flag(given, "use_robot_state_publisher"):
        found.append(node("robot_state_publisher", "robot_state_publisher", given, urdf))
    if flag(given, "gui"):
        found.append(
            node("rviz2", "rviz2", given, {}, arguments=["-d", str(CONFIG / "trunk.rviz")])
        )
    return found


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ARGUMENTS, actions)
