"""All that differs between the releases of ROS 2 that the nodes run on: Humble, Jazzy, Kilted."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory

from scarakit._for_nodes import shipped

_JAZZY, _KILTED = 7, 9  # rclpy's major version in each; Humble has 3


@cache
def _rclpy_major() -> int:
    """Return rclpy's major version from its manifest, as ROS_DISTRO is not always set."""
    manifest = Path(get_package_share_directory("rclpy"), "package.xml").read_text()
    return int(re.findall(r"<version>(\d+)", manifest)[0])


def event_callbacks(kind: str, *, defaults: bool) -> Any:
    """The handlers of QoS events for a "Publisher" or a "Subscription"."""
    module = "rclpy.event_handler" if _rclpy_major() >= _JAZZY else "rclpy.qos_event"
    callbacks = getattr(importlib.import_module(module), f"{kind}EventCallbacks")
    return callbacks(use_default_callbacks=defaults)


def watch_parameters(
    node: Any, check: Callable[[Sequence[Any]], Any], notify: Callable[[Sequence[Any]], None]
) -> None:
    """Have `check` judge each change of parameters, and `notify` hear of those that pass."""
    if hasattr(node, "add_post_set_parameters_callback"):
        node.add_on_set_parameters_callback(check)
        node.add_post_set_parameters_callback(notify)
        return

    def both(parameters: Sequence[Any]) -> Any:
        if (result := check(parameters)).successful:
            notify(parameters)
        return result

    node.add_on_set_parameters_callback(both)


def sequence_number(info: Any) -> int | None:
    """Return a message's number among its publisher's, from its `info`. Humble has none."""
    number: int | None = info.get("publication_sequence_number")
    return number


def desired_state_parameter() -> str:
    """Name the parameter that starts each trajectory from the controller's last command."""
    return "interpolate_from_desired_state" if _rclpy_major() >= _JAZZY else "open_loop_control"


def manager_reads_the_topic() -> bool:
    """Whether controller_manager takes its URDF from robot_description, and not a parameter."""
    return _rclpy_major() >= _JAZZY


def localhost_only() -> dict[str, str]:
    """The environment in which a node's traffic stays on this machine."""
    older = {} if _rclpy_major() >= _JAZZY else {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"} | older


def profile_variables() -> tuple[str, ...]:
    """The variables in which this Fast DDS looks for a profile, the current one first."""
    old = ("FASTRTPS_DEFAULT_PROFILES_FILE",)
    return ("FASTDDS_DEFAULT_PROFILES_FILE", *old) if _rclpy_major() >= _KILTED else old


def prefer_udp() -> None:
    """Use config/fastdds.xml, which says why, unless the user has set up Fast DDS."""
    variables = profile_variables()
    default_file = f"DEFAULT_{variables[0].partition('_')[0]}_PROFILES.xml"
    settings = *variables, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER"
    if not any(map(os.getenv, settings)) and not os.path.exists(default_file):
        os.environ[variables[0]] = str(shipped("config/fastdds.xml"))
