"""The command topics of ros2_control's forward controllers, and their order of joints."""

from __future__ import annotations

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit_nodes._parameters import Parameters

COMMAND_TOPICS = {
    "velocity": "forward_velocity_controller/commands",
    "position": "forward_position_controller/commands",
}


def declare_order(parameters: Parameters) -> list[str]:
    return parameters.names(
        "joints", "The order of the joints in a command. Default: base to tool."
    )


def command_order(stated: list[str], arm: Arm) -> list[int]:
    """For each entry of a command, the arm's joint."""
    if stated and sorted(stated) != sorted(arm.joint_names):
        raise InputError(
            f"the parameter joints must name each of {', '.join(arm.joint_names)} once"
        )
    return [arm.joint_names.index(name) for name in stated or arm.joint_names]
