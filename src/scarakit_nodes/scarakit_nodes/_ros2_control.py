"""ros2_control for a launch file: the URDF's hardware block, the controllers, and their nodes."""

from __future__ import annotations

import atexit
import os
import shlex
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from launch.actions import Shutdown
from launch_ros.actions import Node

from scarakit._body.urdf import parse_urdf
from scarakit._body.urdf_writing import MOCK_HARDWARE, hardware_block
from scarakit._cell.options import items
from scarakit._errors import InputError, unknown_name
from scarakit._files.text import parse_number
from scarakit_nodes._commands import COMMAND_TOPICS
from scarakit_nodes._distro import desired_state_parameter, manager_reads_the_topic
from scarakit_nodes._launch import CONFIG, cell_of, flag


def described_hardware(urdf: str, given: Mapping[str, str]) -> tuple[str, Sequence[str]]:
    """The URDF with the <ros2_control> block that the arguments ask for, and the arm's joints."""
    cell = cell_of(given)
    arm, held = cell.arm, cell._options.get("hold", {})
    robot, starts = ET.fromstring(urdf), dict(zip(arm.joint_names, arm.home.tolist(), strict=True))
    blocks, plugin = robot.findall("ros2_control"), given["hardware_plugin"]
    if flag(given, "use_mock_hardware"):
        for block in blocks:
            robot.remove(block)
        robot.append(hardware_block(_other_joints(urdf) | held | starts, MOCK_HARDWARE))
    elif plugin and not blocks:
        robot.append(hardware_block(starts, plugin))
    else:
        plugins = robot.findall("ros2_control/hardware/plugin")
        if plugin and len(plugins) > 1:
            raise InputError("the URDF has several <ros2_control> blocks; name their plugins there")
        for element in plugins:
            element.text = plugin or element.text
        if {(element.text or "").strip() for element in plugins} <= {MOCK_HARDWARE}:
            raise InputError(
                "use_mock_hardware:=false needs hardware_plugin:=NAME, or a URDF whose "
                "<ros2_control> block names one"
            )
    return ET.tostring(robot, encoding="unicode"), arm.joint_names


def _other_joints(urdf: str) -> dict[str, float]:
    """Every joint at rest, as robot_state_publisher can place no link below one that is silent."""
    model = parse_urdf(urdf)
    one_axis = [name for name in model.joint_names if model.joints[name].kind != "floating"]
    return {name: float(model.neutral[model.q_slice(name)][0]) for name in one_axis}


def manager_nodes(given: Mapping[str, str], urdf: str, joints: Sequence[str]) -> list[Any]:
    """The controller manager, and a spawner for the broadcaster and the interface's controller."""
    interface, rate = given["command_interface"], parse_number(given["update_rate"])
    if interface not in COMMAND_TOPICS:
        raise InputError(unknown_name("command_interface", interface, COMMAND_TOPICS))
    if not rate or rate < 1 or rate != int(rate):
        raise InputError(f"update_rate must be a whole number of Hz, got {given['update_rate']!r}")
    controller = COMMAND_TOPICS[interface].partition("/")[0]
    settings = yaml.safe_load((CONFIG / "controllers.yaml").read_text())
    manager, own = (
        settings[f"/**/{name}"]["ros__parameters"] for name in ("controller_manager", controller)
    )
    manager |= {"update_rate": int(rate), "use_sim_time": flag(given, "use_sim_time")}
    manager["enforce_command_limits"] = interface != "trajectory"
    if not manager_reads_the_topic():
        manager["robot_description"] = urdf
    own["joints"] = items(given["joints"], ",") or list(joints)
    if interface == "trajectory":
        own[desired_state_parameter()] = own.pop("interpolate_from_desired_state")
    files = [_written(settings), *filter(None, [given["controllers_file"]])]
    if not Path(files[-1]).is_file():
        raise InputError(f"controllers_file: there is no file {files[-1]}")
    lingering = shlex.join([sys.executable, "-m", "scarakit_nodes._linger"])
    place = {"package": "controller_manager", "namespace": given["namespace"], "output": "screen"}
    return [
        Node(
            executable="ros2_control_node",
            parameters=files,
            prefix=lingering,
            on_exit=Shutdown(),
            **place,
        ),
        Node(executable="spawner", arguments=["joint_state_broadcaster", controller], **place),
    ]


def _written(settings: Mapping[str, Any]) -> str:
    with tempfile.NamedTemporaryFile("w", prefix="scarakit-", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(settings, file)
    atexit.register(os.remove, file.name)
    return file.name
