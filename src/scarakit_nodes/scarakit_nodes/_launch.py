"""What the arm's launch files share: their arguments, and the nodes that those describe."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from scarakit import InputError
from scarakit._for_nodes import ALL_OPTIONS, LaunchedRobot

# The installed copy of the repository's config/.
CONFIG = Path(get_package_share_directory("scarakit_bringup"), "config")
REAL_SPEED_SCALE = "0.1"  # by default real hardware starts slowly, so that a mistake does little

# Each argument has its default and its description.
Arguments = Mapping[str, tuple[str, str]]
# The arguments of every launch file for an arm.
ROBOT: Arguments = {
    **{name: ("", each.sentence) for name, each in ALL_OPTIONS.items()},
    "namespace": ("", "The namespace of all nodes and topics."),
    "gui": ("true", "Start RViz."),
}
# These go to the nodes as the parameters of the same names, unless they are empty.
_PASSED_ON: Arguments = {
    "joints": ("", "The order of the joints in a command, with commas between them."),
    "command_interface": ("", "velocity, position or trajectory."),
    "rate": ("", "Of the control loop, in Hz."),
    "speed_scale": ("", "Slows all motion: above 0, up to 1."),
    "tool_on_stop": ("", "off or hold."),
}
# The arguments of those that also start its nodes.
STACK: Arguments = {
    **ROBOT,
    **_PASSED_ON,
    "params_file": (str(CONFIG / "nodes.yaml"), "More parameters for the nodes."),
    "use_sim_time": ("false", "Take the time from /clock."),
    "use_robot_state_publisher": ("true", "Publish the URDF and its transforms."),
}


def describe(arguments: Arguments, actions: Callable[[dict[str, str]], list[Any]]) -> Any:
    """A launch description that declares the arguments, and calls `actions` with their values."""

    def expand(context: Any) -> list[Any]:
        return actions({name: LaunchConfiguration(name).perform(context) for name in arguments})

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=expand)])


def flag(given: Mapping[str, str], name: str) -> bool:
    """Return an argument as a bool; false if it is absent. Raises InputError for another word."""
    word = given.get(name, "false").lower()
    if word not in ("true", "false", "1", "0"):
        raise InputError(f"{name} must be true or false, got {given[name]!r}")
    return word in ("true", "1")


def has_robot(given: Mapping[str, str]) -> bool:
    """Return whether the arguments name a robot."""
    return bool(given["cell"] or given["urdf"] or given["dh"])


def description_of(given: Mapping[str, str]) -> str:
    """The URDF to publish. A plain one need not be an arm's, as any robot can be looked at."""
    return LaunchedRobot(given).description()


def node(
    package: str, name: str, given: Mapping[str, str], texts: Mapping[str, str], **more: Any
) -> Any:
    """Return the action that starts a node, with those of `texts` that are not empty as parameters.

    They stay text: launch would otherwise read each value as YAML.
    """
    values = {key: ParameterValue(text, value_type=str) for key, text in texts.items() if text}
    files = [given["params_file"]] if package == "scarakit_nodes" and "params_file" in given else []
    parameters = [*files, {**values, "use_sim_time": flag(given, "use_sim_time")}]
    return Node(
        package=package,
        executable=name,
        namespace=given["namespace"],
        parameters=parameters,
        output="screen",
        **more,
    )


def arm_nodes(
    names: tuple[str, ...], given: Mapping[str, str], urdf: str, **fixed: str
) -> list[Any]:
    """Return the actions that start these nodes of ours. If one of them ends, all do.

    Without `urdf` they wait for the topic robot_description. `fixed` overrides the arguments.
    """
    texts = {name: given.get(name, "") for name in (*_PASSED_ON, *ALL_OPTIONS)} | fixed
    texts["physics"] = given.get("physics", "")
    texts["use_shipped_arm"] = "true" if urdf and not has_robot(given) else ""
    if given["urdf"] and not given["cell"]:  # expanded once, and with the hardware's block
        texts["robot_description"] = urdf
    if "params_file" in given and not Path(given["params_file"]).is_file():
        raise InputError(f"params_file: there is no file {given['params_file']}")
    return [node("scarakit_nodes", name, given, texts, on_exit=Shutdown()) for name in names]


def displays(given: Mapping[str, str], urdf: str, *, publish: bool) -> list[Any]:
    """Return the actions for robot_state_publisher if `publish`, and for RViz if `gui` is true."""
    found = []
    if publish and urdf:
        found.append(
            node(
                "robot_state_publisher", "robot_state_publisher", given, {"robot_description": urdf}
            )
        )
    if flag(given, "gui"):
        frame = LaunchedRobot(given).base(urdf)
        found.append(
            node(
                "rviz2",
                "rviz2",
                given,
                {},
                arguments=["-d", str(CONFIG / "scara.rviz"), "-f", frame],
            )
        )
    return found
