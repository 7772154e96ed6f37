"""ros2_control for a launch file: the URDF's hardware block, the controllers, and their nodes."""

from __future__ import annotations

import atexit
import contextlib
import os
import shlex
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from launch.actions import Shutdown
from launch_ros.actions import Node

from scarakit import InputError
from scarakit._for_nodes import LaunchedRobot, finite, items, unknown_name
from scarakit_nodes._commands import COMMAND_TOPICS
from scarakit_nodes._distro import desired_state_parameter, manager_reads_the_topic
from scarakit_nodes._launch import CONFIG, flag


def described_hardware(urdf: str, given: Mapping[str, str]) -> tuple[str, Sequence[str]]:
    """The URDF with the <ros2_control> block that the arguments ask for, and the arm's joints."""
    mock = flag(given, "use_mock_hardware")
    return LaunchedRobot(given).with_hardware(urdf, given["hardware_plugin"], mock=mock)


def manager_nodes(given: Mapping[str, str], urdf: str, joints: Sequence[str]) -> list[Any]:
    """The controller manager, and a spawner for the broadcaster and the interface's controller."""
    interface = given["command_interface"]
    if interface not in COMMAND_TOPICS:
        raise InputError(unknown_name("command_interface", interface, COMMAND_TOPICS))
    rate = _whole_rate(given["update_rate"])
    controller = COMMAND_TOPICS[interface].partition("/")[0]
    settings = yaml.safe_load((CONFIG / "controllers.yaml").read_text())
    manager, chosen = (
        settings[f"/**/{name}"]["ros__parameters"] for name in ("controller_manager", controller)
    )
    manager |= {"update_rate": rate, "use_sim_time": flag(given, "use_sim_time")}
    manager["enforce_command_limits"] = interface != "trajectory"
    if not manager_reads_the_topic():
        manager["robot_description"] = urdf
    chosen["joints"] = items(given["joints"], ",") or list(joints)
    if interface == "trajectory":
        chosen[desired_state_parameter()] = chosen.pop("interpolate_from_desired_state")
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


def _whole_rate(text: str) -> int:
    with contextlib.suppress(InputError):
        if (rate := finite(text)) >= 1 and rate == int(rate):
            return int(rate)
    raise InputError(f"update_rate must be a whole number of Hz, got {text!r}")


def _written(settings: Mapping[str, Any]) -> str:
    with tempfile.NamedTemporaryFile("w", prefix="scarakit-", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(settings, file)
    atexit.register(os.remove, file.name)
    return file.name
