"""The controller alone: what a cycle takes, and what a request adds to one."""

import gc
import math
import time
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import scarakit
from measure import Row, duration
from scarakit._control.handover import Handover
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._sources.foreign import MAX_POINTS, waypoints

REPEATS = 3  # of the same work; each cycle's least time is its own, without the machine's stalls
TRIALS = 40
BOX = (-0.45, -0.45, 0.0, 0.45, 0.45, 0.25)


class Loop:
    """A user's loop on the mock. `seconds` has the time of each cycle with its request, by kind."""

    def __init__(self, arm, interface, rate, seconds):
        self.controller = scarakit.Controller(arm, interface, rate=rate)
        self._drive = scarakit.MockDrive(arm, interface, rate=rate, noise=1e-6)
        self._rate, self._cycles, self._seconds = rate, 0, seconds
        self.cycle("rest")

    def cycle(self, kind, request=lambda: None):
        self._cycles += 1
        now = self._cycles / self._rate
        reading = self._drive.read(now)
        began = time.perf_counter()
        result = request()
        command = self.controller.step(reading, now)
        self._seconds[kind].append(time.perf_counter() - began)
        if command is not None:
            self._drive.write(command, now)
        return result

    def run(self, kind, seconds, request=lambda: None):
        for _ in range(round(seconds * self._rate)):
            if self.controller.at_rest and kind != "jog":
                break
            self.cycle(kind, request)


def random_plan(arm, rng, moves):
    """Lines about the arm's home: a few long and fast ones, or a drawing's many short ones."""
    home = np.array(arm.forward(arm.home)[:3]) - (0.04, 0.04, 0.05)
    size = 0.03 if moves < 100 else 0.001
    points = home + rng.uniform(-size, size, (moves, 3))
    lines = [scarakit.Line(point, blend=rng.choice([0, 0.01]) * (moves < 100)) for point in points]
    program = scarakit.Program(lines, speed=rng.choice([0.25, math.inf]))
    return scarakit.plan(arm, program, reserve=LIVE_RESERVE)


def sweep(arm, rng, count):
    """Someone's trajectory, of points without velocities that are 10 ms apart."""
    times = np.arange(1, count + 1) / 100
    swing = np.outer(1 - np.cos(times * rng.uniform(0.1, 0.3)), [0.3, -0.3, 0.03, 0.3])
    points = [(t, q, [], []) for t, q in zip(times, (arm.home + swing).tolist(), strict=True)]
    return waypoints(arm, arm.joint_names, 0.0, points)


def trial(arm, trajectory, number, rate, seconds):
    rng = np.random.default_rng(number)
    loop = Loop(arm, ("position", "velocity")[number % 2], rate, seconds)
    controller = loop.controller
    loop.cycle("move", lambda: controller.follow(trajectory))
    loop.run("tracking", rng.uniform(0.05, min(trajectory.duration, 1.5)))
    loop.cycle("speed_scale", lambda: setattr(controller.settings, "speed_scale", 0.7))
    loop.run("speed_scale", 0.05)
    loop.cycle("stop", controller.cancel)
    loop.run("stop", 2)
    twist = rng.normal(size=4) * (0.2, 0.2, 0.1, 1)
    loop.run("jog", 0.5, lambda: controller.jog(twist))
    loop.cycle("stop", controller.cancel)
    loop.run("stop", 2)


def replace(arm, trajectories, rate, seconds):
    loop = Loop(arm, "position", rate, seconds)
    for given in trajectories:
        handover = loop.cycle("trajectory", lambda g=given: Handover(loop.controller, g, None))
        handover.prepare()  # a thread does this in the node
        assert loop.cycle("trajectory", handover.complete)
        loop.run("trajectory", 0.002)


def measure(arm, plans, trajectories, rate):
    runs = [defaultdict(list) for _ in range(REPEATS)]
    for seconds in runs:
        for number in range(TRIALS):
            trial(arm, plans[number % len(plans)], number, rate, seconds)
        replace(arm, trajectories, rate, seconds)
    return {kind: np.min([run[kind] for run in runs], axis=0) for kind in runs[0]}


def run() -> Iterator[Row]:
    for box, rate in ((None, 250), (BOX, 1000)):
        arm, rng = scarakit.Scara.load(wrist=True, box=box), np.random.default_rng(0)
        plans = [random_plan(arm, rng, moves) for moves in (20_000, *[8] * 19)]
        trajectories = [sweep(arm, rng, count) for count in (5000, MAX_POINTS)]
        gc.freeze()
        seconds = measure(arm, plans, trajectories, rate)
        setting = f"at {rate} Hz, {'in a box' if box else 'with no box'}"
        median = float(np.median(seconds["tracking"]))
        yield Row(
            f"a cycle of a move, {setting}",
            duration(median),
            "a period of 1 ms",
            f"{median / 1e-3:.1%}",
            "at most 5%",
            median <= 50e-6,
        )
        yield Row(f"a cycle of a jog, {setting}", duration(float(np.median(seconds["jog"]))))
        added = {kind: times.max() - median for kind, times in seconds.items() if kind != "rest"}
        yield Row(
            "the most that a request adds to any cycle",
            "; ".join(f"{kind} {duration(most)}" for kind, most in added.items()),
            target="at most 1 ms",
            met=max(added.values()) <= 1e-3,
        )
