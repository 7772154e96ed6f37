"""The mock drive: motors, the mechanism that they move, and encoders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._arm.equipment import Load
from scarakit._arm.wiring import TOOL, Script
from scarakit._control.drive import DriveState
from scarakit._control.settings import checked_interface
from scarakit._errors import InputError, unknown_name
from scarakit._geometry import Vector
from scarakit._motion.piecewise import Piecewise
from scarakit._simulation.encoders import Encoders
from scarakit._simulation.inputs import ScriptedInput
from scarakit._simulation.motors import Motors
from scarakit._simulation.physics import Physics
from scarakit._simulation.settings import MockSettings
from scarakit._sources.foreign import Waypoints, interpolate

_LEAST_LEVER = 0.2  # m/rad


class MockDrive:
    """A `Drive` in simulated time, which can have the faults of a real one.

    The keywords are the settings of docs/drives.md. A fault can come and go at any time, as in
    `drive.settings.jam = True`. `positions` and `velocities` are the truth, whatever is reported.

    Its inputs do as the cell scripts them, and are off otherwise. A value in `inputs`, or a
    function of the time, takes the place of that. `outputs` has what each was last set to.
    """

    simulated = True

    def __init__(
        self,
        arm: Arm | HasArm,
        interface: str = "velocity",
        *,
        start: Vector | None = None,
        **settings: Any,
    ):
        self._arm = arm = checked_arm(arm)
        self.interface, self._load = checked_interface(interface), arm._setup.load
        self.settings = MockSettings().updated(settings)
        self.tool = False
        self.outputs: dict[str, bool | float] = {}
        self.inputs: dict[str, bool | float | Callable[[float], bool | float]] = {}
        self._scripts = {
            name: ScriptedInput(name, each.script or Script())
            for name, each in arm._wiring.inputs.items()
        }
        self.positions: list[float] = arm._joint_values(
            arm.home if start is None else start, "the start"
        ).tolist()
        self.velocities = [0.0] * len(self.positions)
        # The joints' least change that lowers the tool by one metre; less, where they barely can.
        rising = arm.jacobian(self.positions)[2].round(9)
        self._sinking: list[float] = (-rising / max(rising @ rising, _LEAST_LEVER**2)).tolist()
        sag = self.settings.sag
        start = [q - sag * down for q, down in zip(self.positions, self._sinking, strict=True)]
        self._motors = Motors(arm, self.settings, start)
        self._physics = Physics(arm, self.positions) if self.settings.physics else None
        self._links = self.positions
        self._encoders = Encoders(arm, self.settings)
        self.notes: tuple[str, ...] = self._physics.notes if self._physics else ()  # assumptions
        self._check_joint()

    def read(self, now: float) -> DriveState | None:
        """Move on to this time, and read the encoders."""
        settings = self.settings
        if settings.faulty_joint:
            self._check_joint()
        positions, self.velocities = self._motors.read(now)
        if settings.sag:
            pairs = zip(positions, self._sinking, strict=True)
            positions = [q + settings.sag * down for q, down in pairs]
        if settings.backlash:
            plays = settings.backlash / 2 * self._arm._turning
            motors = np.array(positions)
            positions = np.clip(self._links, motors - plays, motors + plays).tolist()
        self._links = positions
        if self._physics:
            positions, self.velocities = self._physics.follow(positions, now)
        self.positions = positions
        return self._encoders.read(positions, now)

    def write(self, command: Sequence[float], now: float) -> None:
        """Take one value for each joint. Raises InputError for a malformed command."""
        self._motors.command(command, now, positions=self.interface == "position")

    def set_tool(self, on: bool, now: float) -> None:
        """Keep the tool output in `tool`."""
        self.tool = self.outputs[TOOL] = on

    def set_output(self, name: str, value: bool | float, now: float) -> None:
        """Keep an output's value in `outputs`."""
        self.outputs[name] = value

    def read_inputs(self, now: float) -> dict[str, bool | float]:
        """Each input's value."""
        arm = self._arm._carrying(self._load)
        values = {
            name: script.read(now, arm, self.positions, self.outputs)
            for name, script in self._scripts.items()
        }
        return values | {
            name: own(now) if callable(own) else own for name, own in self.inputs.items()
        }

    def _carry(self, load: Load) -> None:
        """The arm has this tool and payload from now on."""
        if load != self._load and self._physics:
            self._physics.carry(self._arm._carrying(load))
        self._load = load

    def _follow(self, given: Waypoints, now: float) -> None:
        """Follow a trajectory, as joint_trajectory_controller does. Its times count from now."""
        known = ~np.isnan(given.states[1]).any()
        if given.times[0] > 0 or len(given.times) < 2 or not known:
            curve = interpolate(given, np.array(self.positions), np.array(self.velocities))
        else:  # with its past, which a delay needs
            q, v = given.states[0].T, given.states[1].T
            curve = Piecewise.hermite(given.times, q, v[:, :-1], v[:, 1:])
        self._motors.follow(Piecewise(curve.breaks + now, curve.coefficients))

    def _check_joint(self) -> None:
        if self.settings.faulty_joint not in ("", *self._arm.joint_names):
            raise InputError(
                unknown_name("joint", self.settings.faulty_joint, self._arm.joint_names)
            )
