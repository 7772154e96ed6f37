"""What a cell adds to a bare robot: its tools, frames and motors, and what the arm carries."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scarakit._arm.wiring import TOOL, Wiring
from scarakit._body.parts import Shape
from scarakit._geometry import Array

BARE = ""  # the name of no tool at all
NO_TOOL = "none"  # and the word that users may say for it
# The SI value of each unit that a motor may count in.
MOTOR_UNITS = {"deg": math.pi / 180, "rad": 1.0, "rev": math.tau, "mm": 1e-3, "m": 1.0}


@dataclass(frozen=True, eq=False)
class EndEffector:
    """A named tool. `offset` and `center` are in the frame of the robot's tool link."""

    offset: tuple[float, ...] = ()  # of its working point: x, y, z and optionally roll, pitch, yaw
    mass: float = 0.0  # kg
    center: tuple[float, ...] = ()  # of that mass; by default the working point
    shapes: tuple[Shape, ...] = ()


@dataclass(frozen=True, eq=False)
class Motor:
    """A motor that moves one joint, or several through a belt or a differential.

    Its position is the sum of factor * joint value over its `joints`. Its limits and its home are
    stated in its `unit`.
    """

    joints: Mapping[str, float]  # the factor of each, by its name
    unit: str  # one of `MOTOR_UNITS`
    max_speed: float = math.inf  # units per s
    max_acceleration: float = math.inf  # units per s^2
    home: float | None = None
    steps_per_unit: float | None = None


class Resonance(NamedTuple):
    """The vibration of the arm's structure, as a damped oscillator."""

    frequency: float  # Hz
    damping: float = 0.05  # the damping ratio; this one is usual for belts and gears


class Load(NamedTuple):
    """What the arm carries: a tool and a part, by their names, and the kg at the tool's point."""

    tool: str = BARE
    payload: float = 0.0
    part: str = ""


SPINDLE = "spindle"  # the pin that also drives a laser
PINS = (SPINDLE, "flood", "mist")  # a board's outputs, by GRBL's names for them
# The letters by which each firmware knows its motors, in the order of its reports.
AXES = {"grbl": "XYZ", "grblhal": "XYZABC", "fluidnc": "XYZABC"}


@dataclass(frozen=True, eq=False)
class BoardSetup:
    """A board that takes G-code and makes the step pulses itself. docs/board.md has the keys."""

    firmware: str = "grbl"
    baud: int = 115200  # bits per s on the serial line; GRBL's default
    tolerance: float = 1.5e-5  # m between the tool's path and that of the straight segments
    segment_rate: float = 200.0  # per second; an ATmega328P falls behind above 250
    pins: Mapping[str, str] = field(default_factory=lambda: {TOOL: SPINDLE})  # by output
    probe: str = ""  # the input that is on its probe pin
    power: float = 1000.0  # the S word for "on"; GRBL's own default for full power
    laser_mode: bool = False
    switch_delay: float = 0.0  # s that the arm stands after a switch, as a pen's servo needs

    def stops_for(self, output: str) -> bool:
        """Whether the arm comes to rest when this output switches.

        GRBL empties its buffer before it switches anything but a laser's power.
        """
        return not (self.laser_mode and self.pins.get(output) == SPINDLE)


@dataclass(frozen=True, eq=False)
class Equipment:
    """All that a cell adds to the robot, except for its obstacles.

    `efforts` replace the description's limits, in N m or N. None leaves the torque unlimited.
    """

    tools: Mapping[str, EndEffector] = field(default_factory=dict)
    frames: Mapping[str, Array] = field(default_factory=dict)  # each 4x4, in the base frame
    motors: Mapping[str, Motor] = field(default_factory=dict)
    efforts: Mapping[str, float] | None = field(default_factory=dict)
    resonance: Resonance | None = None
    wiring: Wiring = field(default_factory=Wiring)
    board: BoardSetup | None = None

    @property
    def summary(self) -> str:
        """Equal for two cells only if they weigh, limit and switch a motion alike."""
        tools = {name: (tool.offset, tool.mass, tool.center) for name, tool in self.tools.items()}
        inputs = {name: each.analog for name, each in self.wiring.inputs.items()}
        return repr((tools, self.motors, self.efforts, self.wiring.outputs, inputs))
