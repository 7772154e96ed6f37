"""The controller on a mock drive that enforces nothing, with the judge watching every command."""

import numpy as np

from scarakit import Controller, MockDrive, Program, plan
from scarakit._control.handover import Handover
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._sources.foreign import waypoints
from support.judge import Judge
from support.robots import shipped_arm


class Bench:
    """`track` has the arm's true positions in each cycle, and `commands` what it was sent."""

    def __init__(self, arm=None, start=None, mock=None, interface="velocity", **settings):
        self.arm = arm or shipped_arm()
        self.controller = Controller(self.arm, interface, **settings)
        self.rate = self.controller.settings.rate
        free = {"enforce_limits": False, "command_timeout": 0, "rate": self.rate}
        self.drive = MockDrive(self.arm, interface, start=start, **free | (mock or {}))
        self.faults = self.drive.settings
        self.judge = Judge(self.arm, self.rate, interface, lambda q: self.arm.forward(q)[:3])
        self.track, self.commands, self.cycles = [], [], 0
        self.step()

    @property
    def time(self):
        return self.cycles / self.rate

    @property
    def positions(self):
        return self.track[-1]

    @property
    def command(self):
        return self.commands[-1]

    def step(self, *, measured=True):
        self.cycles += 1
        reading = self.drive.read(self.time)
        command = self.controller.step(reading if measured else None, self.time)
        if self.judge:
            self.judge.take(command)
        if command is not None:
            self.drive.write(command, self.time)
        self.track.append(self.drive.positions)
        self.commands.append(command)

    def run(self, seconds, **passing):
        for _ in range(round(seconds * self.rate)):
            self.step(**passing)

    def request(self, call, *arguments):
        """A request at rest may take the arm over, so the judge starts anew where it does."""
        resting = self.controller.at_rest
        result = call(*arguments)
        if resting and self.judge and not self.controller.at_rest:
            self.judge.restart(self.controller._output.safety.position)
        return result

    def jog(self, values, seconds, frame="base"):
        """Returns the tool's points meanwhile."""
        first = len(self.track)
        for _ in range(round(seconds * self.rate)):
            self.request(self.controller.jog, values, frame)
            self.step()
        return self.points(first)

    def start(self, trajectory):
        self.trajectory = trajectory
        return self.request(self.controller.follow, trajectory)

    def move(self, *moves, speed=0.25):
        program, start = Program(moves, speed=speed), self.controller.start()
        return self.start(plan(self.arm, program, start=start, reserve=LIVE_RESERVE))

    def follow(self, *points, names=None, delay=0.0):
        """Anyone's trajectory. A point is a time, positions, and perhaps their derivatives."""
        full = [(*point, [], [])[:4] for point in points]
        given = waypoints(self.arm, names or self.arm.joint_names, delay, full)
        handover = Handover(self.controller, given, None)
        handover.prepare()
        return self.request(handover.complete)

    def finish(self, motion, **passing):
        deadline = self.time + 120
        while motion.outcome is None:
            assert self.time < deadline
            self.step(**passing)
        return motion.outcome

    def points(self, first=0):
        return self.arm.forward_many(self.track[first:])[:, :3]

    def travel(self, first):
        """The length of the tool's way since this cycle."""
        return np.linalg.norm(np.diff(self.points(first), axis=0), axis=1).sum()

    def within_range(self, slack=1e-9):
        track = np.array(self.track)
        return ((self.arm.lower - slack <= track) & (track <= self.arm.upper + slack)).all()

    def holds(self):
        first = len(self.track) + 2
        self.run(0.2)
        return np.ptp(self.track[first:], axis=0).max() < 1e-9
