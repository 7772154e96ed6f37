"""Motors that are coupled to joints keep their limits, and a shaped move leaves no ringing."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lsim

from scarakit import Cell, Circle, Joints, Jump, Line, Program, plan, simulate
from support import command
from support.motion import assert_within_limits, from_polyline, random_program, tool_points
from support.rig import Bench

BELTS = """
motors:
  X: {joints: {theta1: 1}, unit: deg, max_speed: 180, max_acceleration: 1500}
  Y: {joints: {theta1: 1, theta2: 1}, unit: deg, max_speed: 120, max_acceleration: 900}
  Z: {joints: {d3: -1}, unit: mm, max_speed: 40}
"""
FREQUENCY = 12.0
START = (0.25, -0.15, 0.15)


def motor_shares(positions, rate):
    motors = np.pad(positions, ((2, 2), (0, 0)), mode="edge")
    motors = motors @ np.array([[1, 1, 0], [0, 1, 0], [0, 0, -1]]) * [57.29578, 57.29578, 1000]
    speeds = np.abs(np.diff(motors, axis=0)) * rate / [180, 120, 40]
    pushes = np.abs(np.diff(motors, 2, axis=0)) * rate**2 / [1500, 900, math.inf]
    return max(speeds.max(), pushes.max())


@pytest.mark.parametrize("seed", range(20))
def test_a_plan_keeps_to_the_motors(seed):
    cell = Cell.from_text(BELTS + "resonance: 9" * (seed % 4 == 0))
    moves = [*random_program(cell.arm, seed).moves, Joints((1, 2, 0.1))]
    trajectory = plan(cell, Program(moves, speed=math.inf))
    assert_within_limits(trajectory)
    assert 0.95 < motor_shares(trajectory.sample(trajectory.times(1000)).positions, 1000) <= 1.005


@pytest.mark.parametrize("seed", range(8))
def test_jogs_and_stops_keep_to_the_motors(seed):
    bench, rng = Bench(Cell.from_text(BELTS).arm, interface="position"), np.random.default_rng(seed)
    bench.run(0.1)
    bench.move(Joints((1, 2, 0.05)), speed=math.inf)
    bench.run(rng.uniform(0.1, 0.6))
    bench.controller.cancel()
    bench.run(1)
    for frame in ("joints", "base", "joints"):
        bench.jog(rng.uniform(-4, 4, 3), rng.uniform(0.1, 0.5), frame)
    bench.run(1)
    assert 0.9 < motor_shares(bench.track, bench.rate) <= 1.005


def test_plan_names_the_motor_that_binds(capsys, tmp_path):
    (tmp_path / "cell.yaml").write_text(BELTS)
    (tmp_path / "job.yaml").write_text("speed: max\nmoves: [joints: [1, 2.4, 0.05]]")
    out = command(capsys, "plan", tmp_path / "job.yaml", "--cell", tmp_path / "cell.yaml")[1]
    assert "motor Y's speed" in out


def ringing(arm, times, motors, frequency):
    """How far the tool swings in the second after the motors stand, if each joint is a spring."""
    omega, damping, count = math.tau * frequency, 0.02, len(times)
    spring = [2 * damping * omega, omega**2], [1, 2 * damping * omega, omega**2]
    motors = np.pad(motors, ((0, round(1 / (times[1] - times[0]))), (0, 0)), mode="edge")
    times = np.arange(len(motors)) * (times[1] - times[0])
    links = np.transpose([lsim(spring, q - q[0], times)[1] + q[0] for q in motors.T])
    swing = arm.forward_many(links[count:])[:, :3] - arm.forward(motors[-1])[:3]
    return np.linalg.norm(swing, axis=1).max()


MOVES = [
    Line((0.25, 0.15, 0.15), speed=0.25),
    Line((0.25, 0.15, 0.15), speed=math.inf),
    Line((0.26, -0.14, 0.15), speed=math.inf),
    Circle((0.22, -0.1), speed=0.4),
    Circle((0.22, -0.1), speed=math.inf),
    Joints((0.5, 1.2, 0.1), speed=math.inf),
    Jump((0.25, 0.15, 0.15), 0.025, clear=0.01, speed=math.inf),
]


@pytest.mark.parametrize("move", MOVES, ids=lambda move: f"{type(move).__name__} at {move.speed}")
@pytest.mark.parametrize("off", [0.9, 1.0, 1.1])
@pytest.mark.parametrize("payload", [0, 7])
def test_shaping_cuts_the_ringing_fivefold(move, off, payload):
    swings = []
    for text in ("", f"resonance: {FREQUENCY * off}"):
        arm = Cell.from_text(text, payload=payload).arm
        trajectory = plan(arm, [move], start=arm.inverse(START, elbow="right"))
        assert_within_limits(trajectory)
        times = np.arange(0, trajectory.duration + 1e-3, 1e-3)
        swings.append(ringing(arm, times, trajectory.sample(times).positions, FREQUENCY))
    assert swings[1] < swings[0] / 5


def test_a_shaped_tool_stays_on_its_path_and_takes_a_period_longer():
    plain, shaped = (
        plan(cell, MOVES[:1], start=cell.arm.inverse(START, elbow="right"))
        for cell in (Cell.load(), Cell.from_text(f"resonance: {FREQUENCY}"))
    )
    assert from_polyline(tool_points(shaped), [START, MOVES[0].to]).max() < 2e-6
    assert shaped.duration - plain.duration == pytest.approx(1 / FREQUENCY, rel=0.1)


def test_the_controller_plays_a_shaped_plan_as_it_is():
    cell = Cell.from_text(f"resonance: {FREQUENCY}")
    run = simulate(cell, [replace(move, speed=0.5) for move in MOVES])
    assert run.success
    assert run.errors.max() < 1e-5
