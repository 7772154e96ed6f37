"""Which limit sets the pace of a trajectory, and where."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array, Indices, Mask, norms
from scarakit._limits.limits import constraints_of
from scarakit._limits.torque import Torque
from scarakit._motion.speeds import speeds_of
from scarakit._motion.trajectory import Samples, Trajectory

_MOST_SAMPLES = 200_000  # which bounds the time and the memory that a long trajectory takes
_INSTANT = 1e-5  # s, the step of a finite difference
_RATE = 1000  # samples in a second, where that bound allows
_AT_REST = 1e-9  # the share of a limit below which the arm counts as standing still
_DECIMALS = 3  # to which shares are compared, so that the first place on a plateau is named


@dataclass(frozen=True, eq=False)
class Bottleneck:
    """One limit that sets the pace for a while, and where the arm comes nearest to it."""

    limit: str  # "the set speed", or a joint and a quantity
    seconds: float  # for which no other limit is nearer
    move: int  # where it is nearest
    point: Array
    share: float  # of the limit that is used there


class Survey:
    """A trajectory, sampled: at each time, the limit that it comes nearest to."""

    def __init__(self, trajectory: Trajectory):
        count = min(int(trajectory.duration * _RATE) + 2, _MOST_SAMPLES)
        self._step, program = trajectory.duration / count, trajectory.program
        times = (np.arange(count) + 0.5) * self._step
        self.moves = np.searchsorted(trajectory.start_times, times, side="right") - 1
        self._ceilings = np.array(
            [*(speeds_of(move, program) for move in program.moves), (1.0, 1.0)]
        )
        self._points, self.tool_speeds = np.empty((count, 3)), np.empty(count)
        self._nearest, self._shares = np.empty(count, np.intp), np.empty(count)
        self._names: dict[str, int] = {}  # each limit's number
        self._torques: dict[tuple[str, str, float], Array] = {}  # by joint, unit and limit
        for arm, chosen in trajectory._phases(times):
            self._look(
                arm, chosen, *(trajectory.sample(times[chosen] + t) for t in (0.0, _INSTANT))
            )

    def _look(self, arm: Arm, chosen: Mask, now: Samples, soon: Samples) -> None:
        """Find the nearest limit at the `chosen` samples, at all of which the arm has one load."""
        both = np.stack([now.positions, soon.positions], axis=1).reshape(2 * len(now.times), -1)
        poses = arm.forward_many(both)
        self._points[chosen] = poses[::2, :3]
        self.tool_speeds[chosen] = norms(poses[1::2, :3] - poses[::2, :3]) / _INSTANT
        turning = arm.has_yaw * arm._turns(both, poses)[::2] / _INSTANT
        derivatives = *now[1:4], (soon.accelerations - now.accelerations) / _INSTANT
        speeds = (
            np.column_stack([self.tool_speeds[chosen], turning])
            / self._ceilings[self.moves[chosen]]
        )
        constraints = constraints_of(arm)
        shares = np.hstack([speeds, *(each.shares(derivatives) for each in constraints)])
        names = ["the set speed", "the yaw speed"]
        names += [f"{name}'s {each.quantity}" for each in constraints for name in each.names]
        numbers = np.array([self._names.setdefault(name, len(self._names)) for name in names])
        self._nearest[chosen], self._shares[chosen] = (
            numbers[shares.argmax(axis=1)],
            shares.max(axis=1),
        )
        for torque in (each for each in constraints if isinstance(each, Torque)):
            columns = torque.names, torque.units, torque.limit, torque.loads(derivatives).T
            for name, unit, limit, loads in zip(*columns, strict=True):
                if np.isfinite(limit):
                    self._torques.setdefault((name, unit, limit), np.zeros(len(chosen)))[chosen] = (
                        loads
                    )

    def duties(self) -> list[tuple[str, float, float, float, str]]:
        """How hard each joint whose torque is limited has to work.

        Each entry is its name, its peak and RMS torque as shares of that limit, the limit, and its
        unit.
        """
        return [
            (name, np.abs(loads).max() / limit, np.sqrt(np.mean(loads**2)) / limit, limit, unit)
            for (name, unit, limit), loads in self._torques.items()
        ]

    def bottlenecks(self, move: int | None = None) -> list[Bottleneck]:
        """The limits that set the pace of one move, or of all; the longest lasting comes first."""
        chosen = (self._shares > _AT_REST) & (True if move is None else self.moves == move)
        found = [
            self._bottleneck(name, rows)
            for index, name in enumerate(self._names)
            if len(rows := np.flatnonzero(chosen & (self._nearest == index)))
        ]
        return sorted(found, key=lambda bottleneck: -bottleneck.seconds)

    def _bottleneck(self, name: str, rows: Indices) -> Bottleneck:
        row = rows[np.argmax(self._shares[rows].round(_DECIMALS))]
        seconds = len(rows) * self._step
        return Bottleneck(name, seconds, int(self.moves[row]), self._points[row], self._shares[row])
