"""The mock drive: motors, the mechanism that they move, and encoders.

A command passes through `Motors` (delay, limits, lag, jam), then sag and backlash, then `Physics`
if that is on, and last `Encoders` (noise, counts, false readings).
"""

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

# m/rad; where the joints barely move the tool vertically, this keeps a sag from turning them far
_LEAST_LEVER = 0.2
_DECIMALS = 9  # of the Jacobian that are kept, so that a level joint has exactly no share in a sag


class MockDrive:
    """A `Drive` in simulated time, which can have the faults of a real one.

    A fault can come and go at any time, as in `drive.settings.jam = True`. The inputs do as the
    cell scripts them, and are off otherwise.

    Args:
        arm: The arm that it moves.
        interface: Whether commands are "velocity" (rad/s or m/s) or "position" (rad or m).
        start: The joint values at the start, in rad or m. The default is the arm's home.
        **settings: The settings of docs/drives.md, such as `delay` and `lag` (s).

    Attributes:
        settings: The settings in use, which include the faults.
        interface: The kind of command that it takes.
        positions: The joints' true positions in rad or m, whatever is reported.
        velocities: The joints' true velocities, in rad/s or m/s.
        inputs: Values by name, or functions of the time, that take the place of the scripts.
        outputs: What each output was last set to, by name.
        tool: Whether the tool output is on.
        notes: What the physics has assumed, in words.

    Raises:
        InputError: If the interface, the start or a setting is bad.
        MissingDependency: If `physics` is asked for without MuJoCo.
        ModelError: If `physics` is asked for and the robot cannot be simulated.

    Example:
        >>> drive = scarakit.MockDrive(scarakit.Scara.load(), start=[0.0, 1.0, 0.05])
        >>> for cycle in range(250):  # one second at 0.1 rad/s
        ...     reading = drive.read(cycle / 250)
        ...     drive.write([0.1, 0.0, 0.0], cycle / 250)
        >>> [round(q, 2) for q in reading.positions]
        [0.1, 1.0, 0.05]
    """

    #: Tells a `Robot` that time passes only while one of its calls waits.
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
        rising = arm.jacobian(self.positions)[2].round(_DECIMALS)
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
        """Move on to the time `now` (s), and return the encoders' reading; None during a `gap`.

        Raises:
            InputError: If `faulty_joint` names no joint of the arm.
        """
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
        """Take a velocity or a position for each joint, at the time `now` (s).

        Raises:
            InputError: If the command is not one finite number for each joint.
        """
        self._motors.command(command, now, positions=self.interface == "position")

    def set_tool(self, on: bool, now: float) -> None:
        """Keep the tool output in `tool`."""
        self.tool = self.outputs[TOOL] = on

    def set_output(self, name: str, value: bool | float, now: float) -> None:
        """Keep an output's value in `outputs`."""
        self.outputs[name] = value

    def read_inputs(self, now: float) -> dict[str, bool | float]:
        """Return each input's value at the time `now` (s), by name."""
        arm = self._arm._carrying(self._load)
        values = {
            name: script.read(now, arm, self.positions, self.outputs)
            for name, script in self._scripts.items()
        }
        return values | {
            name: given(now) if callable(given) else given for name, given in self.inputs.items()
        }

    def _carry(self, load: Load) -> None:
        """Give the arm this tool and payload from now on."""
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
