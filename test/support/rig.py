"""The controller on a mock arm that enforces nothing, so that the tests prove the controller."""

import numpy as np

from scarakit import Program, plan
from scarakit._control.settings import Settings
from scarakit._motion.limits import LIVE_RESERVE
from scarakit._simulation.lockstep import Rig
from scarakit._simulation.mock import MockSettings
from support.motion import limit_shares
from support.robots import shipped_arm


class Bench(Rig):
    """Records every position and command."""

    def __init__(self, arm=None, start=None, mock=None, **settings):
        self.arm = arm or shipped_arm()
        self.track, self.commands = [], []
        free = MockSettings(enforce_limits=False, command_timeout=0, **(mock or {}))
        super().__init__(
            self.arm, self.arm.home if start is None else start, Settings(**settings), free
        )

    def step(self, **passing):
        super().step(**passing)
        self.track.append(self.positions)
        self.commands.append(self.command)

    def run(self, seconds, **passing):
        for _ in range(round(seconds * self.controller.settings.rate)):
            self.step(**passing)

    def jog(self, values, seconds, kind="base"):
        """Returns the tool's points meanwhile."""
        first = len(self.track)
        values = list(values) if kind == "joints" else [*values, 0, 0, 0][:6]
        for _ in range(round(seconds * self.controller.settings.rate)):
            self.controller.jog(values, kind, self.time, self.time)
            self.step()
        return self.points(first)

    def move(self, *moves, speed=0.25):
        program = Program(moves, speed=speed)
        return self.start(plan(self.arm, program, start=self.positions, reserve=LIVE_RESERVE))

    def finish(self, motion, **passing):
        deadline = self.time + 120
        while motion.outcome is None:
            assert self.time < deadline
            self.step(**passing)
        return motion.outcome

    def points(self, first=0):
        return self.arm.forward_many(self.track[first:])[:, :3]

    def shares(self):
        """Of the speed, acceleration and jerk limits. The arm must be at rest."""
        self.run(0.02)
        return limit_shares(self.arm, np.array(self.track), self.controller.settings.rate)

    def within_range(self, slack=1e-9):
        track = np.array(self.track)
        return ((self.arm.lower - slack <= track) & (track <= self.arm.upper + slack)).all()

    def holds(self):
        first = len(self.track) + 2
        self.run(0.2)
        return np.ptp(self.track[first:], axis=0).max() < 1e-9
