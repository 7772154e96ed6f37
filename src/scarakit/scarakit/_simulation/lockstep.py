"""The controller and the mock arm of the nodes, stepped together without ROS or a real clock."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._control.controller import Controller
from scarakit._control.measurement import Measurement
from scarakit._control.motion import Motion
from scarakit._control.reference import Piece, braking_time, pieces
from scarakit._control.settings import Code, Settings
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Mask, Vector, norms
from scarakit._motion.checks import checked_number
from scarakit._motion.limits import LIVE_RESERVE
from scarakit._motion.moves import Move, Program
from scarakit._motion.planner import plan
from scarakit._motion.table import write_table
from scarakit._motion.trajectory import Trajectory
from scarakit._simulation.mock import MockArm, MockSettings


@dataclass(frozen=True, eq=False)
class Simulation:
    """What was measured in each cycle. The joints' arrays are (n, joints)."""

    trajectory: Trajectory
    times: Array
    positions: Array
    velocities: Array
    tool: Mask
    errors: Array  # m, between the tool and where the plan has it at that time
    success: bool
    message: str

    def write_csv(self, path: PathLike) -> None:
        columns = self.times, self.positions, self.velocities, self.tool, self.errors
        blocks = ([c[i : i + 65536] for c in columns] for i in range(0, len(self.times), 65536))
        write_table(path, self.trajectory.arm, blocks, extra=["error"])


class Rig:
    """A controller on a mock arm, with the path generator's part of a move."""

    def __init__(self, arm: Arm, start: Vector, settings: Settings, mock: MockSettings):
        self.controller = Controller(arm, settings)
        self.mock = MockArm(arm, mock, [float(q) for q in start], 0.0)
        self.time = 0.0
        self.positions: list[float] = []
        self.velocities: list[float] = []
        self.command: list[float] | None = None
        self._cycles = 0
        self._pieces: Iterator[Piece] = iter(())
        self._ahead = 2 * braking_time(arm)
        self.step()

    def start(self, trajectory: Trajectory) -> Motion:
        self._pieces = pieces(trajectory)
        return self.controller.begin(next(self._pieces), self.time)

    def step(self, *, measured: bool = True, fed: bool = True) -> None:
        """One cycle. The flags say whether the joint states and the generator get through."""
        controller = self.controller
        self._cycles += 1
        self.time = now = self._cycles / controller.settings.rate
        if fed and (motion := controller.running):
            tracker = motion.tracker
            controller.extend(None, now)
            while tracker.reference.available < tracker.time + self._ahead and (
                piece := next(self._pieces, None)
            ):
                controller.extend(piece, now)
        self.positions, self.velocities = self.mock.read(now)
        if measured:
            self._measurement = Measurement(self.positions, [now] * len(self.positions))
        self.command = controller.step(self._measurement, now)
        if self.command is not None:
            by_position = controller.settings.command_interface == "position"
            self.mock.command(self.command, now, positions=by_position)


def simulate(
    arm: Arm,
    program: Program | Trajectory | Iterable[Move],
    *,
    rate: float = Settings.rate,
    gain: float = Settings.gain,
    delay: float = 0.0,
    lag: float = 0.0,
    noise: float = 0.0,
    progress: Callable[[float], None] | None = None,
) -> Simulation:
    """Plan as the live stack does, with its reserve, and follow the plan on the mock arm.

    `delay` and `lag` (s) are the drives', and `noise` (rad or m) the encoders'. A `gain` of 0 gives
    the open-loop law W = J^-1 V, whose drift is then recorded, and is no failure.
    """
    settings = Settings(
        rate=checked_number(rate, "the rate", 1, 1e5), gain=checked_number(gain, "the gain", 0, 1e4)
    )
    if not gain:
        settings.max_following_error = settings.goal_tolerance = math.inf
    mock = MockSettings(
        rate,
        checked_number(delay, "the delay", 0, 10),
        checked_number(lag, "the lag", 0, 10),
        checked_number(noise, "the noise", 0, 10),
    )
    mock.command_timeout += 1 / rate
    trajectory = (
        program if isinstance(program, Trajectory) else plan(arm, program, reserve=LIVE_RESERVE)
    )
    expected = len(trajectory.times(rate))
    rig = Rig(arm, trajectory.sample([0.0]).positions[0], settings, mock)
    motion = rig.start(trajectory)
    rows, cycles = array("d"), 0
    while motion.outcome is None:
        rig.step()
        rows.extend((motion.tracker.arm_time, rig.controller.tool, *rig.positions, *rig.velocities))
        cycles += 1
        if progress and cycles % 1000 == 0:
            progress(min(cycles / expected, 1.0))
    table = np.frombuffer(rows).reshape(cycles, -1)
    positions, velocities = np.hsplit(table[:, 2:], 2)
    planned = trajectory.sample(table[:, 0]).positions
    errors = norms((arm.forward_many(positions) - arm.forward_many(planned))[:, :3])
    code, message = motion.outcome
    times = np.arange(cycles) / rate
    return Simulation(
        trajectory, times, positions, velocities, table[:, 1] > 0, errors, code == Code.OK, message
    )
