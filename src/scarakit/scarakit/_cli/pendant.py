"""Jogs a `Robot` or a `Client` from the keyboard.

A terminal tells when a key goes down, and repeats that while it is held, but never tells its
release. So each key event moves the arm for a short time. That time starts again with each event
and never adds up, so the arm stops soon after the key is let go.
"""

from __future__ import annotations

import math
import shutil
import time

from scarakit._cli.keyboard import END, is_terminal, keyboard
from scarakit._cli.points import Points
from scarakit._errors import InputError, ScarakitError
from scarakit._robot.commands import Commands

_TIME_PER_KEY = 0.1  # s of motion for one key event at the most; it bridges a held key's repeats
_SLICE = 0.02  # s of motion between two looks at the keyboard, so a new key acts soon
_IDLE_LOOK = 0.1  # s between two updates of the readout at rest; often enough to read
_SPEEDS = 0.001, 0.005, 0.02, 0.05  # m/s; one tap goes a tenth of that in m
_FIRST_SPEED = 2  # the index in `_SPEEDS` at the start
_LEVER = 0.2  # m; a joint turns as fast as gives that speed at this radius
# Each pair moves one joint, or one of x, y, z and yaw: up and down.
_PAIRS = ("q", "a"), ("w", "s"), ("e", "d"), ("r", "f"), ("t", "g"), ("y", "h"), ("u", "j")
_ARROWS = {"up": "q", "down": "a", "left": "w", "right": "s", "page up": "e", "page down": "d"}
_SPACE = "x", "y", "z", "yaw"
_ERASE = "\r\x1b[K"  # to the start of the line, and clear it


def check_terminal() -> None:
    """Raise InputError unless keys can be read."""
    if not is_terminal():
        raise InputError("jogging by keys needs a terminal")


class Pendant:
    """A teach pendant in the terminal, which jogs the arm and records points.

    An arm that is not homed starts by joints, and any other along the base frame's axes.
    """

    def __init__(self, robot: Commands, points: Points):
        self._robot, self._points = robot, points
        self._joints: list[str] = robot._queue.ask("columns")[0]
        self._units: list[str] = robot._queue.ask("look")["units"]
        self._by_joint, self._speed = not robot.homed, _FIRST_SPEED
        self._velocity: list[float] = []
        self._until, self._said = -math.inf, ""

    def run(self) -> None:
        """Act on keys and show where the arm is, until Esc or the end of the input."""
        with keyboard() as pressed:
            self._explain()
            while True:
                moving = time.monotonic() < self._until
                for key in pressed(0.0 if moving else _IDLE_LOOK):
                    if key in ("escape", END):
                        self._robot.wait()
                        print(flush=True)
                        return
                    self._take(_ARROWS.get(key, key))
                self._move()
                self._show()

    def _take(self, key: str) -> None:
        """Act on one key. Any key but one that moves the arm ends its motion."""
        self._until, axes = -math.inf, self._joints if self._by_joint else _SPACE
        units = self._units if self._by_joint else ("m", "m", "m", "rad")
        for index, (pair, unit) in enumerate(zip(_PAIRS, units, strict=False)):
            if key in pair:
                self._velocity = [0.0] * len(axes)
                speed = _SPEEDS[self._speed] / (_LEVER if unit == "rad" else 1.0)
                self._velocity[index] = speed if key == pair[0] else -speed
                self._until = time.monotonic() + _TIME_PER_KEY
        if key == "tab":
            self._by_joint = not self._by_joint
            self._explain()
        elif key in ("+", "=", "-"):
            self._speed = min(max(self._speed + (-1 if key == "-" else 1), 0), len(_SPEEDS) - 1)
        elif key == "enter":
            self._record()

    def _move(self) -> None:
        if (left := self._until - time.monotonic()) <= 0:
            return
        try:
            self._robot.jog(
                self._velocity, min(left, _SLICE), "joints" if self._by_joint else "base"
            )
        except ScarakitError as error:
            self._until = -math.inf
            self._say(str(error))

    def _record(self) -> None:
        robot = self._robot
        try:
            robot.wait()
            if not robot.homed:
                raise InputError("the arm is not homed, so its place is not known")
            self._say(self._points.add(robot.joint_values(), robot.pose()))
        except ScarakitError as error:
            self._say(f"not recorded: {error}")

    def _explain(self) -> None:
        axes = self._joints if self._by_joint else _SPACE
        keys = "   ".join(
            f"{axis} {up}/{down}" for axis, (up, down) in zip(axes, _PAIRS, strict=False)
        )
        other = "in space" if self._by_joint else "by joint"
        self._say(f"{keys}   (or arrows)\nTab {other}   +/- speed   Enter record   Esc leave")

    def _say(self, text: str) -> None:
        if text != self._said:
            print(f"{_ERASE}{text}", flush=True)
        self._said = text

    def _show(self) -> None:
        look, parts = self._robot._queue.ask("look"), []
        if look["joints"] and self._by_joint:
            for name, value, unit in zip(self._joints, look["joints"], self._units, strict=True):
                parts.append(
                    f"{name} {math.degrees(value):.2f} deg"
                    if unit == "rad"
                    else f"{name} {value * 1e3:.2f} mm"
                )
        elif look["joints"]:
            parts = [
                f"{axis} {value * 1e3:.2f} mm"
                for axis, value in zip("xyz", look["pose"], strict=False)
            ]
        line = "  ".join([*parts, f"[{_SPEEDS[self._speed] * 1e3:g} mm/s]", look["message"]])
        print(_ERASE + line[: shutil.get_terminal_size().columns - 1], end="", flush=True)
