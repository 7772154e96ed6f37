"""The controller's settings as parameters."""

from __future__ import annotations

from functools import partial

from scarakit._control.settings import Settings
from scarakit_nodes._commands import COMMAND_TOPICS
from scarakit_nodes._parameters import Parameters

# Each name has its range and its description.
_NUMBERS = {
    "rate": (1, 10_000, "Commands per second."),
    "gain": (0, 1000, "Position feedback, in 1/s. Keep it below 1 / (the loop's delay)."),
    "speed_scale": (0.001, 1, "Slows all motion. May be changed during a move."),
    "max_jog_speed": (0.0001, 10, "Caps the tool's speed in a jog, in m/s."),
    "max_jog_turn_speed": (0.001, 100, "Caps turning in a jog, in rad/s."),
    "jog_timeout": (0.001, 10, "Seconds without a jog message before the arm brakes."),
    "state_timeout": (0.001, 10, "Seconds without a joint's state before the arm brakes."),
    "generator_timeout": (0.05, 10, "Seconds without the path generator before the arm brakes."),
    "max_following_error": (0.00001, 10, "Metres from the reference, at rest, that abort a move."),
    "max_lag": (0.001, 2, "Seconds by which the drives may be late; allows more error at speed."),
    "goal_tolerance": (0.000001, 1, "Metres from its goal within which the arm has arrived."),
    "settle_timeout": (0.1, 60, "Seconds that the arm has to arrive, once the reference has."),
}
_LIVE = ("speed_scale", "max_jog_speed", "max_jog_turn_speed")


def declare_settings(parameters: Parameters) -> Settings:
    settings = Settings()
    for name, (lowest, highest, about) in _NUMBERS.items():
        store = partial(setattr, settings, name)
        store(
            parameters.number(
                name,
                getattr(settings, name),
                about,
                lowest,
                highest,
                store if name in _LIVE else None,
            )
        )
    settings.command_interface = parameters.choice(
        "command_interface",
        settings.command_interface,
        "What the hardware is sent.",
        tuple(COMMAND_TOPICS),
    )
    settings.tool_on_stop = parameters.choice(
        "tool_on_stop",
        settings.tool_on_stop,
        "The tool output on pause, cancel, abort and exit: off for a laser, hold for a gripper.",
        ("off", "hold"),
    )
    return settings
