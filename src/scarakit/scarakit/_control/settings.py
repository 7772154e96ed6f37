"""The controller's settings, and how a motion can end."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from scarakit._errors import ScarakitError


@dataclass
class Settings:
    """The velocity_controller node describes each of these as a parameter."""

    rate: float = 250.0
    gain: float = 10.0
    command_interface: str = "velocity"
    speed_scale: float = 1.0
    max_jog_speed: float = 0.25
    max_jog_turn_speed: float = 2.0
    jog_timeout: float = 0.1
    state_timeout: float = 0.1
    generator_timeout: float = 0.25
    max_following_error: float = 0.005
    max_lag: float = 0.08
    goal_tolerance: float = 0.0005
    settle_timeout: float = 2.0
    tool_on_stop: str = "off"


class Code(IntEnum):
    """The numbers of scarakit_msgs/Code."""

    OK = 0
    BAD_INPUT = 1
    UNREACHABLE = 2
    NOT_READY = 3
    BUSY = 4
    CANCELED = 5
    STOPPED = 6
    FOLLOWING_ERROR = 7
    LOST = 8
    REPLACED = 9


class Outcome(NamedTuple):
    code: Code
    message: str


class Refused(ScarakitError):
    """A request was not taken, and whatever was running goes on."""

    def __init__(self, code: Code, message: str):
        super().__init__(message)
        self.code = code
