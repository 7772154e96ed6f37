"""Moves that come one Python call at a time, beside the same moves planned as one program."""

import importlib.util
import math
import time
from collections.abc import Iterator

import numpy as np
import psutil

import scarakit
from measure import Row, duration

ARM = scarakit.Scara.load(wrist=True)
START = ARM.inverse((0.25, -0.18, 0.1), elbow="right")
JUMPS, ROUNDS = 12, 5
MANY = 100_000


class RealTimeMock(scarakit.MockDrive):
    simulated = False


def run() -> Iterator[Row]:
    yield from cycle_times("in simulated time", scarakit.Robot(ARM))
    with scarakit.Robot(ARM, RealTimeMock(ARM, "position", enforce_limits=False)) as robot:
        yield from cycle_times("on the wall clock", robot)
    if importlib.util.find_spec("rclpy"):
        from stacks import running

        for interface in ("velocity", "trajectory"):
            with running(command_interface=interface) as (_, client):
                yield from cycle_times(f"over DDS, {interface} commands", client, live=True)
    yield memory()


def random_jumps(rng):
    """From a feeder to a tray and back."""
    tray = rng.uniform((0.2, 0.1, 0.08), (0.3, 0.18, 0.12), (JUMPS // 2, 3)).tolist()
    places = [place for slot in tray for place in (slot, (0.25, -0.18, 0.1))]
    return [scarakit.Jump(place, 0.04, clear=0.02, speed=math.inf) for place in places]


def cycle_times(where, robot, *, live=False):
    rng, ratios, extras = np.random.default_rng(0), {False: [], True: []}, []
    robot.joints(START, speed=0.5)
    for _ in range(ROUNDS):
        jumps = random_jumps(rng)
        planned = scarakit.plan(ARM, jumps, start=START).duration
        for wait, found in ratios.items():
            began = robot.time
            for jump in jumps:
                called = robot.time
                move = robot.jump(
                    jump.to, jump.height, clear=jump.clear, speed=jump.speed, wait=wait
                )
                extras += [robot.time - called - move.duration] * wait
            robot.wait()
            found.append((robot.time - began) / planned)
    for wait, most in ((False, 1.05), (True, 1.15)):
        ratio, kind = np.median(ratios[wait]), "each waited for" if wait else "queued"
        yield Row(
            f"{JUMPS} jumps {where}, {kind}",
            "",
            "`plan`",
            f"{ratio:.3f}",
            f"at most {most}",
            ratio <= most,
        )
    if live:
        usual, worst = np.median(extras), np.percentile(extras, 95)
        figures = f"{duration(usual)}; {duration(worst)} at the 95th percentile"
        yield Row("a waiting call, beyond its move", figures, target="50 ms", met=usual <= 0.05)


def memory():
    robot, sizes, began = scarakit.Robot(ARM, rate=50), [], time.perf_counter()
    process = psutil.Process()
    for number in range(MANY):
        robot.joints(np.add(START, [0, 0, 1e-5 * (number % 2), 0]), speed=math.inf, wait=False)
        if (number + 1) % (MANY // 10) == 0:
            sizes.append(process.memory_info().rss / 1e6)
    robot.wait()
    each, growth = (time.perf_counter() - began) / MANY, sizes[-1] - sizes[0]
    figures = f"{growth:+.1f} MB after the first tenth; {duration(each)} each"
    return Row(f"{MANY:,} queued moves", figures, target="no growth", met=growth < 1)
