"""The controller and the mock drive, stepped together without ROS or a real clock."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._control.controller import Controller
from scarakit._control.outcome import Code
from scarakit._control.settings import Settings
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Mask
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._motion.moves import Move, Program
from scarakit._motion.planner import plan
from scarakit._motion.table import write_table
from scarakit._motion.trajectory import Trajectory
from scarakit._simulation.deviation import deviation
from scarakit._simulation.mock import MockDrive

_BLOCK = 65536  # rows of the CSV that are made at once
_REPORT_EVERY = 1000  # cycles


def _no_rows() -> Array:
    return np.zeros(0)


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
    path_errors: Array = field(default_factory=_no_rows)  # m, from the nearest point of the path
    lateness: Array = field(default_factory=_no_rows)  # s since the plan passed that point
    notes: tuple[str, ...] = ()  # what the physics assumed

    def write_csv(self, path: PathLike) -> None:
        """The trajectory CSV, with the columns error, path_error and lateness."""
        extra = {"error": self.errors, "path_error": self.path_errors, "lateness": self.lateness}
        extra = {name: column for name, column in extra.items() if len(column)}
        columns: list[Array | Mask] = [self.times, self.positions, self.velocities, self.tool]
        columns += extra.values()
        blocks = ([c[i : i + _BLOCK] for c in columns] for i in range(0, len(self.times), _BLOCK))
        write_table(path, self.trajectory.arm, self.trajectory._poses, blocks, extra=list(extra))


def simulate(
    arm: Arm | HasArm,
    program: Program | Trajectory | Iterable[Move],
    *,
    rate: float = Settings.rate,
    gain: float = Settings.gain,
    delay: float = 0.0,
    lag: float = 0.0,
    noise: float = 0.0,
    physics: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Simulation:
    """Plan as the live stack does, with its reserve, and follow the plan on the mock drive.

    `delay` and `lag` (s) are the drives', and `noise` (rad or m) the encoders'. With `physics`, the
    drives move the arm's masses in MuJoCo. A `gain` of 0 gives the open-loop law W = J^-1 V, whose
    drift is then recorded, and is no failure.
    """
    arm = checked_arm(arm)
    unjudged = {} if gain else {"max_following_error": math.inf, "goal_tolerance": math.inf}
    controller = Controller(arm, "velocity", rate=rate, gain=gain, **unjudged)
    trajectory = (
        program if isinstance(program, Trajectory) else plan(arm, program, reserve=LIVE_RESERVE)
    )
    expected = len(trajectory.times(rate))
    faults: dict[str, Any] = {"delay": delay, "lag": lag, "physics": physics}
    drive = MockDrive(arm, start=trajectory._start, rate=rate, **faults)
    drive.settings.command_timeout += 1 / rate
    controller.step(drive.read(-1 / rate), -1 / rate)
    motion = controller.follow(trajectory)
    drive.settings.noise = noise  # only now, as the plan starts exactly at the arm
    rows, cycles = array("d"), 0
    while motion.outcome is None or cycles < 2:
        now = cycles / rate
        reading = drive.read(now)
        assert reading
        drive.write(controller.step(reading, now) or [], now)
        drive._carry(controller._load)
        rows.extend((controller.tool, *reading.positions, *drive.velocities))
        cycles += 1
        if progress and cycles % _REPORT_EVERY == 0:
            progress(min(cycles / expected, 1.0))
    table = np.frombuffer(rows).reshape(cycles, -1)
    positions, velocities = np.hsplit(table[:, 1:], 2)
    times = np.arange(cycles) / rate
    points = trajectory._poses(times, positions)[:, :3]
    latest = 2 * (delay + lag) + controller.settings.max_lag
    errors, path_errors, lateness = deviation(trajectory, times, points, latest)
    code, message = motion.outcome
    measured = times, positions, velocities, table[:, 0] > 0, errors
    return Simulation(
        trajectory, *measured, code == Code.OK, message, path_errors, lateness, drive.notes
    )
