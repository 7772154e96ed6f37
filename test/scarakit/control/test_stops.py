"""A stop is on the path, and nearly as short as linear programming can make it."""

import math

import numpy as np
import pytest

from scarakit import Joints, Program, Unreachable, plan
from scarakit._limits.limits import LIVE_RESERVE
from support.judge import shortest_stop
from support.motion import random_program
from support.rig import Bench
from support.robots import shipped_arm

ENDINGS = {
    "stop": lambda bench: bench.controller.stop(),
    "cancel": lambda bench: bench.controller.cancel(),
    "pause": lambda bench: bench.controller.pause(),
    "fault": lambda bench: setattr(bench.faults, "wrapped", True),
}


def stop_of(bench, motion, ending):
    """The tool's way to rest, the shortest that the limits allow, and two cycles' way."""
    trajectory, times = bench.trajectory, [0.0] * 3

    def note():
        times.append(motion.elapsed)

    def way(start, end):
        points = bench.arm.forward_many(path(np.linspace(start, end, 200)))[:, :3]
        return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()

    def path(times):
        return trajectory.sample(times).positions

    while bench.time < bench.stop_at:
        bench.step()
        note()
    before, first = times[-3:], len(times)
    ending(bench)
    while not bench.judge.still or len(times) == first:
        bench.step()
        note()
        here = bench.arm.forward(bench.judge.position)[:3]
        assert math.dist(here, bench.arm.forward(path([times[-1]])[0])[:3]) < 2e-5
    best = shortest_stop(bench.arm, bench.rate, path, before, times[first:])
    return way(before[-1], times[-1]), way(before[-1], best), 2 * way(*before[-2:])


@pytest.mark.parametrize("interface", ["velocity", "position"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_stop_20_ms_into_a_full_swing_takes_about_11_mm(interface, ending):
    bench = Bench(start=(-1.5, 1.2, 0.02), interface=interface)
    motion = bench.move(Joints((1.5, 1.2, 0.02)), speed=math.inf)
    bench.stop_at = bench.time + 0.0199
    ours, shortest, _ = stop_of(bench, motion, ENDINGS[ending])
    assert ours <= min(0.011, 1.15 * shortest)
    accelerations = np.diff(np.array(bench.track)[:, 0], 2)
    assert accelerations.argmax() <= 4, "the acceleration falls from the first cycle"


def random_stop(seed, rate=250):
    rng = np.random.default_rng(seed)
    bench = Bench(shipped_arm(bool(seed % 2)), interface="position", rate=rate)
    program = Program(random_program(bench.arm, seed).moves, speed=rng.choice([0.25, math.inf]))
    try:
        trajectory = plan(bench.arm, program, reserve=LIVE_RESERVE)
    except Unreachable:
        return 0.0, 0.0, 0.0
    bench.stop_at = rng.uniform(0, min(trajectory.duration, 1.5))
    return stop_of(bench, bench.start(trajectory), ENDINGS["cancel"])


@pytest.mark.parametrize("seed", [*range(20), 133, 160, 233, 255])  # the last four end on bends
def test_a_stop_anywhere_in_a_random_program_is_nearly_the_shortest(seed):
    ours, shortest, two_cycles = random_stop(seed)
    assert ours <= 1.15 * shortest + two_cycles
