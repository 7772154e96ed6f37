"""The robot that a launch file's arguments describe, and its URDF for ros2_control."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from typing import Any

from scarakit._arm.chain import choose_base
from scarakit._body.tools import choose_tool
from scarakit._body.urdf import parse_urdf
from scarakit._body.urdf_writing import MOCK_HARDWARE, hardware_block
from scarakit._cell.cell import Cell, described, load_cell
from scarakit._cell.options import OPTIONS, from_text
from scarakit._cell.urdf import cell_urdf
from scarakit._errors import InputError, ScarakitError


class LaunchedRobot:
    """`given` has the text of `cell` and of each robot option; an empty one is not stated.

    The methods raise InputError for a malformed argument.
    """

    def __init__(self, given: Mapping[str, str]):
        self._given = given

    def description(self) -> str:
        """Return the URDF to publish. A plain one need not be an arm's, as any can be viewed."""
        if self._given["cell"] or self._given["dh"]:
            return cell_urdf(self._cell())[0]
        return described(self._options())

    def base(self, urdf: str) -> str:
        """Return the link in whose frame the robot is to be shown."""
        given = self._given
        frame = self._cell().arm.base if given["cell"] else given["base"]
        return frame or _base_of(urdf, given.get("tool", ""))

    def with_hardware(self, urdf: str, plugin: str, *, mock: bool) -> tuple[str, Sequence[str]]:
        """Return the URDF with a <ros2_control> block, and the names of the arm's joints.

        With `mock`, ros2_control's mock replaces any hardware that the URDF names. Otherwise the
        hardware is `plugin`, or the URDF's if that is empty.
        """
        cell = self._cell()
        arm, held = cell.arm, cell._options.get("hold", {})
        robot, starts = (
            ET.fromstring(urdf),
            dict(zip(arm.joint_names, arm.home.tolist(), strict=True)),
        )
        blocks = robot.findall("ros2_control")
        if mock:
            for block in blocks:
                robot.remove(block)
            robot.append(hardware_block(_other_joints(urdf) | held | starts, MOCK_HARDWARE))
        elif plugin and not blocks:
            robot.append(hardware_block(starts, plugin))
        else:
            plugins = robot.findall("ros2_control/hardware/plugin")
            if plugin and len(plugins) > 1:
                raise InputError(
                    "the URDF has several <ros2_control> blocks; name their plugins there"
                )
            for element in plugins:
                element.text = plugin or element.text
            if {(element.text or "").strip() for element in plugins} <= {MOCK_HARDWARE}:
                raise InputError(
                    "use_mock_hardware:=false needs hardware_plugin:=NAME, or a URDF whose "
                    "<ros2_control> block names one"
                )
        return ET.tostring(robot, encoding="unicode"), arm.joint_names

    def _options(self) -> dict[str, Any]:
        options = {}
        for name, option in OPTIONS.items():
            try:
                options[name] = from_text(option, self._given[name])
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
        return {name: value for name, value in options.items() if value is not None}

    def _cell(self) -> Cell:
        return load_cell(self._given["cell"] or None, self._options())


def _base_of(urdf: str, tool: str) -> str:
    if not urdf:
        return "base_link"
    model = parse_urdf(urdf)
    try:
        return choose_base(model, tool or choose_tool(model, None)[0])
    except ScarakitError:  # any robot can be looked at
        return model.root


def _other_joints(urdf: str) -> dict[str, float]:
    """Every joint at rest, as robot_state_publisher can place no link below one that is silent."""
    model = parse_urdf(urdf)
    one_axis = [name for name in model.joint_names if model.joints[name].kind != "floating"]
    return {name: float(model.neutral[model.q_slice(name)][0]) for name in one_axis}
