"""What the arm's launch files share: their arguments, and the nodes that those describe."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from scarakit._arm.chain import choose_base
from scarakit._body.description import read_description, shipped_description
from scarakit._body.tools import choose_tool
from scarakit._body.urdf import parse_urdf
from scarakit._errors import InputError, ScarakitError
from scarakit._files.text import parse_number

CONFIG = Path(get_package_share_directory("scarakit_bringup"), "config")

# Each argument has its default and its description.
Arguments = Mapping[str, tuple[str, str]]
ROBOT: Arguments = {
    "urdf": ("", "A URDF or xacro file, instead of the shipped arm."),
    "xacro_args": ("", "For that file: NAME:=VALUE, with spaces between them."),
    "wrist": ("false", "Give the shipped arm its fourth joint."),
    "prefix": ("", "Before the shipped arm's link and joint names."),
    "a1": ("", "The shipped arm's inner link, in metres."),
    "a2": ("", "Its outer link."),
    "z0": ("", "Its tool's height at d3 = 0."),
    "base": ("", "The base link, where it is not plain."),
    "namespace": ("", "The namespace of all nodes and topics."),
    "gui": ("true", "Start RViz."),
}
# These go to the nodes as the parameters of the same names, unless they are empty.
_PASSED_ON: Arguments = {
    "tool": ("", "The tool link, where it is not plain."),
    "limits": ("", "A joint_limits.yaml, in MoveIt's keys."),
    "hold": ("", "Joints that stay still: NAME=VALUE, with commas between them."),
    "tool_offset": ("", "'x y z', in the tool link's frame."),
    "box": ("", "The tool's lowest and highest corner: 'x y z x y z'."),
    "general": ("", "true drives any serial arm, by the general solver."),
    "joints": ("", "The order of the joints in a command, with commas between them."),
    "command_interface": ("", "velocity, position or trajectory."),
    "rate": ("", "Of the control loop, in Hz."),
    "speed_scale": ("", "Slows all motion: above 0, up to 1."),
    "tool_on_stop": ("", "off or hold."),
}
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
    word = given.get(name, "false").lower()
    if word not in ("true", "false", "1", "0"):
        raise InputError(f"{name} must be true or false, got {given[name]!r}")
    return word in ("true", "1")


def description_of(given: Mapping[str, str]) -> str:
    lengths = {name: parse_number(given[name]) for name in ("a1", "a2", "z0") if given[name]}
    if None in lengths.values():
        raise InputError("a1, a2 and z0 must be numbers, in metres")
    if not given["urdf"]:
        return shipped_description(wrist=flag(given, "wrist"), prefix=given["prefix"], **lengths)
    if lengths or given["prefix"] or flag(given, "wrist"):
        raise InputError("wrist, prefix, a1, a2 and z0 shape the shipped arm; use xacro_args")
    pairs = (word.partition(":=") for word in shlex.split(given["xacro_args"]))
    return read_description(given["urdf"], {name: value for name, _, value in pairs})


def node(
    package: str, name: str, given: Mapping[str, str], texts: Mapping[str, str], **more: Any
) -> Any:
    """Users' text stays text: launch would otherwise read each value as YAML."""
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
    """If one of them ends, all do. Without `urdf` they wait for the topic robot_description."""
    texts = (
        {name: given[name] for name in (*_PASSED_ON, "base")} | fixed | {"robot_description": urdf}
    )
    texts["physics"] = given.get("physics", "")
    if urdf and not given["urdf"] and not given["limits"]:
        texts["limits"] = str(CONFIG / "joint_limits.yaml")
    if "params_file" in given and not Path(given["params_file"]).is_file():
        raise InputError(f"params_file: there is no file {given['params_file']}")
    return [node("scarakit_nodes", name, given, texts, on_exit=Shutdown()) for name in names]


def displays(given: Mapping[str, str], urdf: str, *, publish: bool) -> list[Any]:
    """robot_state_publisher if `publish`, and RViz if `gui` is true."""
    found = []
    if publish and urdf:
        found.append(
            node(
                "robot_state_publisher", "robot_state_publisher", given, {"robot_description": urdf}
            )
        )
    if flag(given, "gui"):
        frame = given["base"] or _base_of(urdf, given.get("tool", ""))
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


def _base_of(urdf: str, tool: str) -> str:
    if not urdf:
        return "base_link"
    model = parse_urdf(urdf)
    try:
        return choose_base(model, tool or choose_tool(model, None)[0])
    except ScarakitError:  # any robot can be looked at
        return model.root
