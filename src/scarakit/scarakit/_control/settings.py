"""The controller's settings: each with its default, its range and its meaning, declared once."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from scarakit._errors import InputError, unknown_name
from scarakit._motion.checks import checked_number

if TYPE_CHECKING:
    from typing_extensions import Self

INTERFACES = ("velocity", "position")


def number(default: float, lowest: float, highest: float, about: str, *, live: bool = False) -> Any:
    """A dataclass field for a number. A `live` one may be changed while the arm moves."""
    metadata = {"range": (lowest, highest), "about": about, "live": live}
    return field(default=default, metadata=metadata)


def flag(default: bool, about: str, *, live: bool = False) -> Any:
    """A dataclass field for a yes or no."""
    return field(default=default, metadata={"valid": (False, True), "about": about, "live": live})


def text(default: str, about: str, *valid: str) -> Any:
    """A dataclass field for a word, which must be one of `valid` if there are any."""
    return field(default=default, metadata={"valid": valid, "about": about, "live": False})


class Checked:
    """The base of a dataclass of such fields, which refuses a value that they do not allow."""

    _in_use = False

    def __setattr__(self, name: str, value: Any) -> None:
        declared = {each.name: each.metadata for each in fields(self)}  # type: ignore[arg-type]
        if name not in declared:
            raise InputError(unknown_name("setting", name, declared))
        if self._in_use and not declared[name]["live"]:
            raise InputError(f"{name} cannot be changed once it is in use; give it as a keyword")
        if "range" in declared[name]:
            value = checked_number(value, f"the {name}", *declared[name]["range"])
        elif (valid := declared[name]["valid"]) and value not in valid:
            raise InputError(unknown_name(name, str(value), map(str, valid)))
        object.__setattr__(self, name, value)

    def updated(self, given: Mapping[str, Any]) -> Self:
        """Set these values, and return self. Raises InputError for a bad name or value."""
        for name, value in given.items():
            setattr(self, name, value)
        return self


@dataclass
class Settings(Checked):
    """The keywords of `Controller` and `Robot`, and the parameters of velocity_controller."""

    rate: float = number(250.0, 1, 100_000, "Commands per second.")
    gain: float = number(10.0, 0, 10_000, "Position feedback, in 1/s; 0 is the open-loop law.")
    command_interface: str = text(
        "velocity", "What the hardware is sent.", *INTERFACES, "trajectory"
    )
    speed_scale: float = number(
        1.0, 0.001, 1, "Slows all motion. May be changed during a move.", live=True
    )
    max_jog_speed: float = number(
        0.25, 0.0001, 10, "Caps the tool's speed in a jog, in m/s.", live=True
    )
    max_jog_turn_speed: float = number(
        2.0, 0.001, 100, "Caps turning in a jog, in rad/s.", live=True
    )
    jog_timeout: float = number(
        0.1, 0.001, 10, "Seconds without a jog message before the arm brakes."
    )
    state_timeout: float = number(
        0.1, 0.001, 10, "Seconds without a joint's state before the arm brakes."
    )
    generator_timeout: float = number(
        0.25, 0.05, 10, "Seconds without the path generator before the arm brakes."
    )
    max_following_error: float = number(
        0.005, 0.00001, math.inf, "Metres from the reference, at rest, that abort a move."
    )
    max_lag: float = number(
        0.08, 0.001, 2, "Seconds by which the drives may be late; allows more error at speed."
    )
    goal_tolerance: float = number(
        0.0005, 0.000001, math.inf, "Metres from its goal within which the arm has arrived."
    )
    settle_timeout: float = number(
        2.0, 0.1, 60, "Seconds that the arm has to arrive, once the reference has."
    )
    trajectory_lead: float = number(
        0.016, 0.002, 0.2, "Seconds that a segment has to reach a trajectory controller."
    )
    tool_on_stop: str = text(
        "off",
        "The tool output on pause, cancel, abort and exit: off for a laser, hold for a gripper.",
        "off",
        "hold",
    )


def checked_interface(interface: str) -> str:
    """Return the word if it is one of `INTERFACES`, or raise InputError."""
    if interface not in INTERFACES:
        raise InputError(unknown_name("interface", str(interface), INTERFACES))
    return interface


def settings_from(interface: str, given: Mapping[str, Any]) -> Settings:
    """Settings from keywords. Raises InputError for an unknown name or a bad value."""
    if given.get("command_interface", interface) != interface:
        raise InputError(f"command_interface disagrees with the drive's interface, {interface!r}")
    settings = Settings(command_interface=interface).updated(given)
    object.__setattr__(settings, "_in_use", True)
    return settings
