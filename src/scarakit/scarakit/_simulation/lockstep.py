"""The controller and the mock drive, stepped together without ROS or a real clock."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._arm.wiring import TOOL
from scarakit._control.controller import Controller
from scarakit._control.outcome import Code, Outcome, failure
from scarakit._control.settings import Settings
from scarakit._execution.executor import Executor
from scarakit._execution.jobs import Order
from scarakit._execution.link import DirectLink
from scarakit._execution.log import Log
from scarakit._execution.panel import ControllerPanel
from scarakit._execution.rig import Rig
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Mask
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._motion.cues import Switch
from scarakit._motion.moves import Move, Program
from scarakit._motion.planner import plan
from scarakit._motion.recorded import recorded
from scarakit._motion.table import write_table
from scarakit._motion.trajectory import Trajectory
from scarakit._simulation.deviation import deviation
from scarakit._simulation.mock import MockDrive

_BLOCK = 65536  # rows of the CSV that are made at once, which bounds the memory
_REPORT_EVERY = 1000  # cycles between calls of `progress`, so that they cost little
_LONGEST_WAIT = 600.0  # s for an input, whatever its timeout, so that every simulation ends
_LATENESS_MARGIN = 2  # times the drives' delay and lag, up to which lateness is looked for


def _no_rows() -> Array:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Simulation:
    """The result of `simulate`: what was measured in each of its n cycles.

    Attributes:
        trajectory: The plan, or what was commanded if the program reads inputs.
        times: (n,) The time of each cycle, in s.
        positions: (n, joints) The encoders' readings, in rad or m.
        velocities: (n, joints) The joints' true velocities, in rad/s or m/s.
        tool: (n,) Whether the tool output was on.
        errors: (n,) The distance in m between the tool and where the plan has it at that time.
        success: Whether the run ended with `Code.OK`.
        message: How the run ended, in words.
        path_errors: (n,) The tool's distance in m from the nearest point of the path.
        lateness: (n,) The time in s since the plan passed that point.
        notes: What the physics assumed, in words.
    """

    trajectory: Trajectory
    times: Array
    positions: Array
    velocities: Array
    tool: Mask
    errors: Array
    success: bool
    message: str
    path_errors: Array = field(default_factory=_no_rows)
    lateness: Array = field(default_factory=_no_rows)
    notes: tuple[str, ...] = ()

    def write_csv(self, path: PathLike) -> None:
        """Write the run as a trajectory CSV, with the further columns error, path_error, lateness.

        The first two are in m, and the last in s.
        """
        extra = {"error": self.errors, "path_error": self.path_errors, "lateness": self.lateness}
        extra = {name: column for name, column in extra.items() if len(column)}
        columns: list[Array | Mask] = [self.times, self.positions, self.velocities, self.tool]
        columns += extra.values()
        blocks = ([c[i : i + _BLOCK] for c in columns] for i in range(0, len(self.times), _BLOCK))
        write_table(path, self.trajectory.arm, self.trajectory._poses, blocks, extra=list(extra))


class _Record:
    """A row for each cycle: the tool output, the reference, the readings, the true velocities."""

    def __init__(self, controller: Controller, drive: MockDrive):
        self._controller, self._drive, self._load = controller, drive, controller._load
        self.rows, self.cycles = array("d"), 0
        self.changes: list[tuple[float, Arm]] = []  # of the load
        self.waited = 0.0  # s for which the reference has stood at a stage's end

    def run_cycle(self, rig: Rig) -> None:
        """Run one cycle of the controller and the drive, and add its row."""
        controller, rate = self._controller, self._controller.settings.rate
        assert controller._motion
        playback, now = controller._motion._course.playback, self.cycles / rate
        point = playback.point
        rig.cycle(now)
        measured = controller._sensor.positions
        self.rows.extend((controller.tool, *point.position, *measured, *self._drive.velocities))
        self.cycles += 1
        self.waited = self.waited + 1 / rate if point.time >= playback.reference.end else 0.0
        if controller._load != self._load:
            self._load = controller._load
            self.changes.append((now, controller.arm))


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
    log: PathLike | None = None,
    progress: Callable[[float], None] | None = None,
) -> Simulation:
    """Plan a program, and follow it with the controller on a mock drive, in simulated time.

    It plans as the live stack does, with a reserve of each limit for the feedback. A program's
    inputs are those that the cell scripts.

    Args:
        arm: The arm to simulate.
        program: A program or its moves, or a trajectory that is already planned.
        rate: Control cycles per second.
        gain: The position feedback, in 1/s. 0 gives the open-loop law W = J^-1 V, whose drift is
            then recorded, and is no failure.
        delay: The time in s before a command acts.
        lag: The drives' time constant, in s.
        noise: The encoders' standard deviation, in rad or m.
        physics: Whether the drives move the arm's masses in MuJoCo.
        log: A file for the run's log.
        progress: A function that is called now and then with the share done, from 0 to 1.

    Returns:
        The measurements. A run that fails on the way is returned too, with `success` false.

    Raises:
        InputError: If a move or a number is malformed.
        Unreachable: If the arm cannot follow the program.
        RequestFailed: If the controller refuses to start.
        MissingDependency: If `physics` is asked for without MuJoCo.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> run = scarakit.simulate(arm, [scarakit.Line([0.3, 0.0, 0.15], speed=0.25)])
        >>> run.success, bool(run.path_errors.max() < 1e-4)
        (True, True)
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
    executor = Executor(DirectLink(controller, 0.0))
    rig, panel = Rig(drive, controller, executor), ControllerPanel(controller)
    rig.cycle(-1 / rate)
    task = executor.add(Order(lambda *_: trajectory._assumed_from or trajectory), 0.0)
    executor.step(0.0)
    if task.status.outcome:
        raise failure(*task.status.outcome)
    drive.settings.noise = noise  # only now, as the plan starts exactly at the arm
    record = _Record(controller, drive)
    with ExitStack() as stack:
        if log is not None:
            written = stack.enter_context(Log(log, panel.columns(), lambda: None))
            rig.after_cycle, executor.changed = (
                lambda: written._add(panel.row()),
                lambda task: written._hear(task.status),
            )
        while task.status.outcome is None or record.cycles < 2:
            record.run_cycle(rig)
            if record.waited > _LONGEST_WAIT:
                executor.cancel(Outcome(Code.TIMEOUT, "the mock's input never comes"))
            if progress and record.cycles % _REPORT_EVERY == 0:
                progress(min(record.cycles / expected, 1.0))
    table = np.frombuffer(record.rows).reshape(record.cycles, -1)
    planned, positions, velocities = np.hsplit(table[:, 1:], 3)
    times, (code, message) = np.arange(record.cycles) / rate, task.status.outcome
    if trajectory._assumed_from:
        flips = np.flatnonzero(np.diff(table[:, 0], prepend=0.0))
        switches = [Switch(times[row], TOOL, table[row, 0]) for row in flips]
        trajectory = recorded(arm, times, planned, switches, record.changes)
    elif (motion := controller._motion) and motion.outcome:
        message = motion.outcome.message
    points = trajectory._poses(times, positions)[:, :3]
    latest = _LATENESS_MARGIN * (delay + lag) + controller.settings.max_lag
    errors, path_errors, lateness = deviation(trajectory, times, points, latest)
    measured = times, positions, velocities, table[:, 0] > 0, errors
    return Simulation(
        trajectory, *measured, code == Code.OK, message, path_errors, lateness, drive.notes
    )
