"""A planned motion: the joints against time, and the tool output."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.wiring import TOOL
from scarakit._errors import InputError, require
from scarakit._files.text import PathLike
from scarakit._geometry import Array, Mask, Vector, as_array
from scarakit._motion import display
from scarakit._motion.checks import checked_number
from scarakit._motion.cues import Cue, settings_in, time_of
from scarakit._motion.fitting import RIPPLE
from scarakit._motion.legs import Leg
from scarakit._motion.moves import Program
from scarakit._motion.table import write_table

MAX_SAMPLES = 50_000_000  # from `Trajectory.times`, which bounds the memory that they take
_BLOCK = 65536  # samples at a time, which keeps the arrays in between small
_LOWEST_RATE = 1e-6  # Hz; a rate must be above 0, as the times are divided by it
_ROUNDING = 1e-9  # of a period, so that a rounding error in the duration does not add a sample


class Samples(NamedTuple):
    """A trajectory at n times, from ``Trajectory.sample``.

    Attributes:
        times: The times since the start, in s, with the shape (n,).
        positions: The joint values, in rad or m, with the shape (n, joints).
        velocities: The joints' velocities, in rad/s or m/s, with the same shape.
        accelerations: Their accelerations, in rad/s^2 or m/s^2, with the same shape.
        tool: Whether the tool output is on, with the shape (n,).
    """

    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    tool: Mask


class Trajectory:
    """A planned motion: the joint values as a function of time, from ``plan`` or ``retime``.

    Before its start and after its end, the arm stands still.

    Attributes:
        arm: The arm that it was planned for, with the tool and the payload at the start.
        program: The moves that it makes.
        duration: The time that it takes, in s.
        length: The length of the tool's path, in m.
        start_times: The time at which each move starts, in s.
        notes: What the planner has to remark, such as a speed that is not reached.

    Example:
        >>> trajectory = scarakit.plan(scarakit.Scara.load(), [scarakit.Wait(1.0)])
        >>> samples = trajectory.sample(trajectory.times(rate=100))
        >>> samples.positions.shape
        (101, 3)
    """

    def __init__(
        self,
        arm: Arm,
        program: Program,
        legs: Sequence[Leg],
        times: Array,
        notes: Sequence[str],
        changes: Sequence[tuple[float, Arm]] = (),
    ):
        """`changes` are the times at which the tool or the payload changes, and the arm then."""
        self._load_times = np.array([time for time, _ in changes])
        self._arms = [arm, *(changed for _, changed in changes)]
        self.arm = arm
        self.program = program
        self.notes = tuple(notes)
        self.start_times = times[:-1]
        self.length = sum(leg.length for leg in legs)
        self._legs = legs
        self._begins = np.append(0.0, np.cumsum([leg.duration for leg in legs]))
        self.duration = float(self._begins[-1])
        waits = np.flatnonzero([leg.is_wait for leg in legs])
        starts, ends = self._begins[waits].tolist(), self._begins[waits + 1].tolist()
        self._waits = tuple(zip(starts, ends, strict=True))
        self._assumed_from: Program | None = None  # where this is only one way through that
        self._fingerprint = arm._fingerprint  # the arm's limits may be changed later
        self._start = start = legs[0].path.coefficients[0, :, 0]
        self._range = np.minimum(arm.lower, start), np.maximum(arm.upper, start)
        self._cues = tuple(sorted(self._timed_settings(times), key=lambda cue: cue.time))
        tool = [cue for cue in self._cues if cue.setting.name == TOOL]
        self._switch_times = np.array([cue.time for cue in tool])
        self._switch_states = np.array([cue.setting.value for cue in tool], bool)

    def sample(self, times: Vector) -> Samples:
        """Evaluate the motion at some times.

        Args:
            times: The times since the start, in s, in any order. They may lie outside the motion.

        Returns:
            The joints' positions, velocities and accelerations, and the tool output, at each.

        Raises:
            InputError: A time is not a number.
        """
        times = as_array(times, "the times").ravel()
        if np.isnan(times).any():
            raise InputError("the times must be numbers, not NaN")
        found = np.empty((3, len(times), len(self.arm.joint_names)))
        leg_numbers = np.searchsorted(self._begins[1:-1], times, side="right")
        order = np.argsort(leg_numbers, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(leg_numbers[order])) + 1):
            for first in range(0, len(rows), _BLOCK):
                block = rows[first : first + _BLOCK]
                leg = leg_numbers[block[0]]
                values = self._legs[leg].sample(times[block] - self._begins[leg])
                found[:, block] = np.transpose(values, (0, 2, 1))
        found[1:, (times <= 0) | (times >= self.duration)] = 0.0
        positions = self._without_ripple(found[0])
        return Samples(times, positions, found[1], found[2], self._tool_at(times))

    def times(self, rate: float) -> Array:
        """Make evenly spaced times that cover the whole motion, for ``sample``.

        Args:
            rate: Samples per second.

        Returns:
            The times in s, from 0 to the first that is not before the end.

        Raises:
            InputError: The rate is not from 1e-6 to 1e6, or gives more than 50 million samples.
        """
        count = (
            math.ceil(self.duration * checked_number(rate, "the rate", _LOWEST_RATE) - _ROUNDING)
            + 1
        )
        if count > MAX_SAMPLES:
            raise InputError(
                f"{self.duration:.0f} s at {rate:g} Hz is over the limit of {MAX_SAMPLES:,} "
                "samples; choose a lower rate"
            )
        times = np.arange(count) / rate
        times[-1] = max(times[-1], self.duration)
        return times

    def write_csv(self, path: PathLike, rate: float = 250.0) -> None:
        """Write the motion as a CSV file, with a header and one row for each time.

        The columns are ``t``, each joint's position and velocity, the tool's ``x``, ``y``, ``z``
        and ``yaw``, and the output ``tool`` as 0 or 1. Units are s, m and rad.

        Args:
            path: The file. One that exists is replaced.
            rate: Rows per second.

        Raises:
            InputError: ``times`` refuses the rate, or the file cannot be written.
        """
        write_table(path, self.arm, self._poses, self._rows(rate))

    def plot(self) -> Any:
        """Plot the tool's path, the joints' values and their speeds.

        Returns:
            The figure of pyplot.

        Raises:
            MissingDependency: matplotlib is not installed.
        """
        pyplot = require("matplotlib.pyplot", "a plot")
        figure = pyplot.figure(figsize=display.FIGURE_SIZE, layout="constrained")
        display.draw_trajectory(figure, self)
        return figure

    def __repr__(self) -> str:
        moves = len(self.program.moves)
        return f"<Trajectory: {moves} moves, {self.length:.3f} m in {self.duration:.3f} s>"

    def _repr_html_(self) -> str:
        return display.trajectory_html(self)

    def _tool_at(self, times: Array) -> Mask:
        switched = np.searchsorted(self._switch_times, times, side="right")
        return np.append(False, self._switch_states)[switched]

    def _timed_settings(self, times: Array) -> Iterator[Cue]:
        """Each setting of an output, with its time. `times` are those at which the moves start."""

        def points_at(times: Array) -> Array:
            """The tool's positions (n, 3) at these rising times."""
            return self._poses(times, self._positions(times))[:, :3]

        for index, setting in settings_in(self.program.moves):
            anchor = min(float(times[index]), self.duration)
            time = time_of(setting, anchor, points_at, (0.0, self.duration))
            yield Cue(time, anchor, setting, index)

    def _phases(self, times: Array) -> Iterator[tuple[Arm, Mask]]:
        """The arm with each of its loads, and which of these times it has that load."""
        phases = np.searchsorted(self._load_times, times, side="right")
        for arm in dict.fromkeys(self._arms):
            during = np.array([each is arm for each in self._arms])[phases]
            if during.any():
                yield arm, during

    def _poses(self, times: Array, positions: Array) -> Array:
        """The poses (n, 4) of the tool that is in use at each time."""
        poses = np.empty((len(times), 4))
        for arm, during in self._phases(times):
            poses[during] = arm.forward_many(positions[during])
        return poses

    def _positions(self, times: Array) -> Array:
        """`sample(times).positions` for rising times, in a third of the time."""
        first, last = np.searchsorted(self._begins[1:-1], times[[0, -1]], side="right").tolist()
        edges = [0, *np.searchsorted(times, self._begins[first + 1 : last + 1]).tolist(), None]
        parts = []
        for number, (start, end) in enumerate(itertools.pairwise(edges), first):
            leg = self._legs[number]
            parts.append(leg.path(leg.timing(times[start:end] - self._begins[number])[0])[0])
        return self._without_ripple(np.concatenate(parts, axis=1).T)

    def _without_ripple(self, positions: Array) -> Array:
        """Take off what the fitted spline adds beyond a joint's end, and never more than that."""
        inside = np.minimum(np.maximum(positions, self._range[0]), self._range[1])
        return np.where(np.abs(positions - inside) <= 2 * RIPPLE, inside, positions)

    def _rows(self, rate: float) -> Iterator[Sequence[Array | Mask]]:
        times = self.times(rate)
        for first in range(0, len(times), _BLOCK):
            block = self.sample(times[first : first + _BLOCK])
            yield block.times, block.positions, block.velocities, block.tool

    @property
    def _end(self) -> list[float]:
        """The joint values at which it ends."""
        end: list[float] = self._positions(np.array([self.duration]))[0].tolist()
        return end
