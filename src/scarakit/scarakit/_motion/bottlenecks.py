"""Which limit sets the pace of a trajectory, and where."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, norms
from scarakit._limits.constraints import constraints_of
from scarakit._motion.speeds import speeds_of
from scarakit._motion.trajectory import Trajectory

_MOST_SAMPLES = 200_000


@dataclass(frozen=True, eq=False)
class Bottleneck:
    limit: str  # "the set speed", or a joint and a quantity
    seconds: float  # for which no other limit is nearer
    move: int  # where it is nearest
    point: Array
    share: float  # of the limit that is used there


class Survey:
    """A trajectory, sampled: at each time, the limit that it comes nearest to."""

    def __init__(self, trajectory: Trajectory):
        arm, program = trajectory.arm, trajectory.program
        count = min(int(trajectory.duration * 1000) + 2, _MOST_SAMPLES)
        self._step = trajectory.duration / count
        times = (np.arange(count) + 0.5) * self._step
        now, soon = trajectory.sample(times), trajectory.sample(times + 1e-5)
        both = np.stack([now.positions, soon.positions], axis=1).reshape(2 * count, -1)
        poses = arm.forward_many(both)
        self._points = poses[::2, :3]
        self.tool_speeds = norms(poses[1::2, :3] - self._points) / 1e-5
        turning = arm.has_yaw * arm._turns(both, poses)[::2] / 1e-5
        self.moves = np.searchsorted(trajectory.start_times, times, side="right") - 1
        ceilings = np.array([*(speeds_of(move, program) for move in program.moves), (1.0, 1.0)])
        jerks = (soon.accelerations - now.accelerations) / 1e-5
        derivatives = now.positions, now.velocities, now.accelerations, jerks
        constraints = constraints_of(arm)
        shares = np.column_stack(
            [
                np.column_stack([self.tool_speeds, turning]) / ceilings[self.moves],
                *(constraint.shares(derivatives) for constraint in constraints),
            ]
        )
        self._names = ["the set speed", "the yaw speed"] + [
            f"{name}'s {each.quantity}" for each in constraints for name in each.names
        ]
        self._nearest, self._shares = shares.argmax(axis=1), shares.max(axis=1)

    def bottlenecks(self, move: int | None = None) -> list[Bottleneck]:
        """Those of one move, or of all; the one that lasts longest comes first."""
        chosen = (self._shares > 1e-9) & (True if move is None else self.moves == move)
        found = [
            self._bottleneck(name, rows)
            for index, name in enumerate(self._names)
            if len(rows := np.flatnonzero(chosen & (self._nearest == index)))
        ]
        return sorted(found, key=lambda bottleneck: -bottleneck.seconds)

    def _bottleneck(self, name: str, rows: Indices) -> Bottleneck:
        row = rows[np.argmax(self._shares[rows].round(3))]
        seconds = len(rows) * self._step
        return Bottleneck(name, seconds, int(self.moves[row]), self._points[row], self._shares[row])
