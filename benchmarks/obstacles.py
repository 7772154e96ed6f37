"""What the check against obstacles adds to planning and to a jog, in the tests' random cells."""

import math
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import scarakit
from measure import Row, duration, median_seconds
from scarakit import Circle, Go, Joints, Line
from scarakit._limits.validity import checker_in

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.obstacles import CLEARANCE, cell_with, random_obstacles

MOVES, RATE = 40, 250


def random_move(random, arm, kind):
    """A start and a move of this kind that the arm can make in an empty cell."""
    while True:
        start, goal = random.uniform(arm.lower, arm.upper, (2, 4)) * [1, 1, 1, 0.25]
        start[1], goal[1] = 0.2 + 0.9 * np.abs([start[1], goal[1]])
        here = np.array(arm.forward(start)[:2])
        move = {
            "joints": Joints(goal, speed=math.inf),
            "go": Go(arm.forward(goal), speed=0.5),
            "line": Line(arm.forward(goal), speed=math.inf),
            "circle": Circle(here + random.uniform(-0.04, 0.04, 2), speed=0.25),
        }[kind]
        try:
            return start, move, scarakit.plan(arm, [move], start=start)
        except scarakit.Unreachable:
            continue


def beside(random, empty, trajectory, count):
    """A cell with so many random obstacles, all of which that motion passes."""
    kept = {}
    while len(kept) < count:
        (keys,) = random_obstacles(random, 1).values()
        one = empty.with_obstacle("one", **keys)
        rows = trajectory.sample(np.linspace(0, trajectory.duration, 200)).positions
        if min(map(one.distance, rows)) > CLEARANCE + 0.003:
            kept[f"number{len(kept)}"] = keys
    return kept


def planning(kind):
    random, empty, ratios, times = (
        np.random.default_rng(0),
        cell_with({}, wrist=True, self_collision=False),
        [],
        [],
    )
    while len(ratios) < MOVES // 4:
        start, move, trajectory = random_move(random, empty.arm, kind)
        many = beside(random, empty, trajectory, 200)
        cells = {
            0: empty,
            20: cell_with(dict([*many.items()][:20]), wrist=True),
            200: cell_with(many, wrist=True),
        }
        try:
            found = median_seconds(
                {n: partial(scarakit.plan, c, [move], start=start) for n, c in cells.items()}, 21
            )
        except scarakit.Unreachable:  # it hits itself
            continue
        rows = trajectory.sample(
            np.linspace(0, trajectory.duration, 2 if kind in ("joints", "go") else 100)
        ).positions
        checks = median_seconds(
            {n: partial(checker_in(cells[n].arm).first_hit, rows, 0.0) for n in (20, 200)}, 21
        )
        times.append(found[20])
        ratios.append([found[20] / found[0], checks[200] / checks[20]])
    doubling, growth = np.median(ratios, axis=0)
    ours = duration(statistics.median(times))
    yield Row(
        f"planning a {kind} among 20", ours, "an empty cell", f"{doubling:.2f}", "2", doubling <= 2
    )
    yield Row("the check alone among 200", "", "among 20", f"{growth:.1f}", "10", growth <= 10)


def jog_cycles(seed, count):
    """Each cycle's seconds, while random jogs run the arm into things."""
    random = np.random.default_rng(seed)
    cell = cell_with(random_obstacles(random, count), wrist=True)
    controller, drive, taken = (
        scarakit.Controller(cell, "position"),
        scarakit.MockDrive(cell, "position"),
        [],
    )
    for cycle in range(20 * RATE):
        now = cycle / RATE
        if cycle % RATE == 0:
            velocity = random.uniform(-0.2, 0.2, 4) * [1, 1, 0.5, 5]
        reading, began = drive.read(now), time.perf_counter()
        if controller.state in ("holding", "jogging"):
            controller.jog(velocity)
        command = controller.step(reading, now)
        taken.append(time.perf_counter() - began)
        if command is not None:
            drive.write(command, now)
    return taken[10:]


def run():
    for kind in ("joints", "go", "line", "circle"):
        yield from planning(kind)
    for count, target in ((0, None), (20, 2e-4), (200, None)):
        cycles = np.concatenate(
            [np.min([jog_cycles(seed, count) for _ in range(3)], axis=0) for seed in range(5)]
        )
        mean, high = cycles.mean(), np.percentile(cycles, 99)
        ours = f"{duration(mean)} in the mean; {duration(high)} at the 99th percentile"
        yield Row(
            f"a jog's cycle among {count}",
            ours,
            "",
            "",
            duration(target) if target else "",
            target and high <= target,
        )
