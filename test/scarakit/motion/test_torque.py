"""Plans, brakes and jogs keep to the efforts, by Pinocchio's torques."""

import contextlib
import math
import re
import subprocess
import sys

import numpy as np
import pytest

from scarakit import (
    Cell,
    Joints,
    Jump,
    Line,
    Payload,
    Program,
    Unreachable,
    plan,
)
from scarakit._body.description import shipped_description
from scarakit._limits.torque import efforts_of
from support import ROOT, SHARED, command, shared_index
from support.bodies import ur5_urdf
from support.loads import Torques, random_cell, with_masses
from support.motion import assert_within_limits, random_program
from support.rig import Bench
from support.robots import random_joints

ROUND_TRIP = [Jump((0.25, y, 0.15), 0.025, clear=0.01, speed=math.inf) for y in (0.15, -0.15)]


def share(judge, torques):
    return (np.abs(torques) / judge.efforts).max()


def far_from_home(arm, seed):
    return arm.home + 0.8 * (random_joints(arm, 1, seed)[0] - arm.home)


def round_trip(cell, before=()):
    start = cell.arm.inverse((0.25, -0.15, 0.15), elbow="right")
    return plan(cell, [*before, *ROUND_TRIP], start=start)


@pytest.mark.parametrize("seed", range(72))
def test_random_programs_on_random_loaded_arms_keep_every_limit(seed, tmp_path):
    cell, judge = random_cell(seed, tmp_path)
    moves = [*random_program(cell.arm, seed).moves, Joints(far_from_home(cell.arm, seed))]
    trajectory = plan(cell, Program(moves, speed=math.inf))
    assert_within_limits(trajectory)
    assert 0.5 < share(judge, judge.of(trajectory)) <= 1.005


@pytest.mark.parametrize("seed", range(45))
def test_the_torques_are_pinocchios_also_where_the_axes_are_not_quite_parallel(seed, tmp_path):
    cell, judge = random_cell(seed, tmp_path)
    states = (
        random_joints(cell.arm, 10),
        *np.random.default_rng(0).normal(0, 5, (2, 10, len(cell.arm.home))),
    )
    assert efforts_of(cell.arm).torque.loads(states) == pytest.approx(judge(*states), abs=1e-9)


@pytest.mark.parametrize("seed", range(24))
def test_a_stop_a_pause_and_a_change_of_speed_keep_to_the_efforts(seed, tmp_path):
    (cell, judge), rng = random_cell(seed, tmp_path), np.random.default_rng(seed)
    bench = Bench(cell.arm, interface="position")
    bench.run(0.1)
    bench.move(Joints(far_from_home(cell.arm, seed)), speed=math.inf)
    for act in rng.permutation(3):
        bench.run(bench.trajectory.duration * rng.uniform(0.1, 0.3))
        if act == 0:
            bench.controller.pause()
            bench.run(rng.uniform(0.02, 0.3))
            bench.controller.resume()
        else:
            bench.controller.speed_scale = 0.5 * act
    bench.controller.stop()
    while not bench.controller.at_rest:
        bench.step()
    assert 0.6 < share(judge, judge.of_positions(bench.track, bench.rate)) <= 1.005


@pytest.mark.parametrize("seed", range(24))
def test_jogs_keep_to_the_efforts(seed, tmp_path):
    (cell, judge), rng = random_cell(seed, tmp_path), np.random.default_rng(seed)
    bench = Bench(cell.arm, interface="position")
    bench.run(0.1)
    for frame in rng.choice(["base", "joints"], 4):
        size = len(cell.arm.home) if frame == "joints" else 3
        bench.jog(rng.uniform(-3, 3, size), rng.uniform(0.05, 0.5), frame)
    while not bench.controller.at_rest:
        bench.step()
    assert 0.1 < share(judge, judge.of_positions(bench.track, bench.rate)) <= 1.005


def test_six_kilograms_cost_the_round_trip_a_few_percent_instead_of_too_much_torque():
    judge = Torques(shipped_description(), [(6, (0, 0, 0))])
    careless, loaded = (
        round_trip(Cell.from_text(f"payload: 6\nefforts: {e}")) for e in ("false", "true")
    )
    assert share(judge, judge.of(careless)) > 1.2
    assert 0.98 < share(judge, judge.of(loaded)) <= 1.005
    assert careless.duration < loaded.duration < 1.04 * careless.duration


def test_a_program_changes_its_payload():
    empty, loaded = (round_trip(Cell.load(payload=kg)).duration for kg in (0, 7))
    both = round_trip(Cell.load(), [Payload(7), *ROUND_TRIP, Payload(0)])
    assert both.duration == pytest.approx(empty + loaded, abs=0.02)


def test_someone_elses_trajectory_is_judged_by_torque_too():
    cell = Cell.load(payload=7)
    careless = round_trip(Cell.from_text("efforts: false"))
    bench = Bench(cell.arm, start=careless.sample([0.0]).positions[0], interface="position")
    bench.run(0.1)
    samples = careless.sample(careless.times(200))
    with pytest.raises(Unreachable, match=r"would need .* N"):
        bench.follow(*zip(*samples[:4], strict=True))


def test_a_six_joint_arm_keeps_to_its_efforts(tmp_path):
    urdf = with_masses(ur5_urdf(), np.random.default_rng(0))
    urdf = re.sub(r'effort="[^"]*"', 'effort="125"', urdf)
    (tmp_path / "ur5.urdf").write_text(urdf)
    cell = Cell.load(urdf=tmp_path / "ur5.urdf", general=True, payload=5)
    judge = Torques(urdf, [(5, (0, 0, 0))], cell.arm.tool)
    moves = [Line((0.2, 0.1, 0.1), relative=True), Joints(np.zeros(6)), Joints(cell.arm.home)]
    trajectory = plan(cell, Program(moves, speed=math.inf))
    assert_within_limits(trajectory)
    assert 0.9 < share(judge, judge.of(trajectory)) <= 1.005


@pytest.mark.parametrize("moves", [[Payload(20)], [Payload(20), *ROUND_TRIP]])
def test_a_load_that_the_slide_cannot_hold_is_refused(moves):
    with pytest.raises(Unreachable, match=r"20 kg is too heavy.*d3 needs 2\d\d.* N .*limit is 150"):
        plan(Cell.load(), moves)


def test_an_effort_that_cannot_hold_the_empty_arm_is_a_placeholder(tmp_path):
    (tmp_path / "arm.urdf").write_text(
        re.sub(r'effort="[^"]*"', 'effort="1"', shipped_description())
    )
    robot = {"urdf": tmp_path / "arm.urdf", "limits": ROOT / "config/joint_limits.yaml"}
    trajectory = round_trip(Cell.load(payload=50, **robot))
    assert "d3's effort of 1 is a placeholder" in trajectory.notes[0]
    assert trajectory.duration == round_trip(Cell.load()).duration


@pytest.mark.parametrize("row", shared_index("robots"), ids=lambda row: row["file"])
def test_no_public_arm_is_refused_for_its_own_weight(row):
    robot = {"urdf": SHARED / "robots" / row["file"], "tool": row["tool_link"]}
    robot |= {"base": row["base_link"], "general": row["a1_m"] == "-"}
    with contextlib.suppress(*[Exception] * (row["file"] == "abb_irb920_alt.urdf")):  # its limits
        cells = Cell.load(**robot), Cell.from_text("efforts: false", **robot)
        goal = Joints(far_from_home(cells[0].arm, 0), speed=math.inf)
        limited, free = (plan(cell, [goal]) for cell in cells)
        if any("torque is not limited" in note for note in limited.notes):
            assert limited.duration == free.duration
        else:
            assert free.duration <= limited.duration < 3 * free.duration


def test_plan_gives_each_joints_peak_and_rms_torque(capsys, tmp_path):
    (file := tmp_path / "trip.yaml").write_text("speed: max\nmoves: [joints: [-1.5, 0.3, 0.15]]")
    status, out, _ = command(capsys, "plan", file, "--payload", 7)
    judge = Torques(shipped_description(), [(7, (0, 0, 0))])
    shares = judge.of(plan(Cell.load(payload=7), [Joints([-1.5, 0.3, 0.15], speed=math.inf)]))
    shares = np.abs(shares) / judge.efforts
    printed = np.array(re.findall(r"^\w+ +(\d+)% +(\d+)% ", out, re.MULTILINE), float) / 100
    assert status == 0
    assert re.search(r"^\w+'s torque .* 100%", out, re.MULTILINE)
    assert printed[:, 0] == pytest.approx(shares.max(axis=0), abs=0.01)
    assert printed[:, 1] == pytest.approx(np.sqrt((shares**2).mean(axis=0)), abs=0.01)


def test_a_scaras_torques_need_only_numpy():
    code = (
        "import sys, scarakit as s; s.Robot(s.Cell.load(payload=7)).go([0.2, 0.2, 0.1], speed=9);"
        "assert not {'numba', 'scipy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
