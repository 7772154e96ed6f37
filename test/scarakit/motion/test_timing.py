"""Motions are within the limits, and close to the fastest."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest

from scarakit import Circle, Joints, Jump, Line, Program, Scara, plan
from support.motion import assert_within_limits, limit_shares, random_program, tool_speeds
from support.robots import ORDERS, random_scara_urdf, shipped_arm

# The durations are TOPP-RA's, without jerk limits.
LINE = ((0.25, -0.15, 0.15), Line((0.25, 0.15, 0.15)), 0.2546)
CIRCLE = ((0.33, 0, 0.15), Circle((0.27, 0)), 0.4166)


def without_jerk_limits(arm):
    arm = copy.copy(arm)
    arm.max_jerk = arm.max_jerk * math.inf
    return arm


def planned(arm, start, moves, speed, **options):
    return plan(
        arm, Program(moves, start=arm.inverse(start, elbow="right"), speed=speed), **options
    )


@pytest.mark.parametrize("seed", range(120))
def test_random_programs_on_random_arms_keep_every_limit(seed):
    arm = shipped_arm(seed % 2 == 0)
    if seed % 4 > 1:
        arm = Scara.from_urdf(
            random_scara_urdf(seed // 4, ORDERS[seed % 9], 0.01 * (seed % 5 == 0))
        )
    if seed % 7 == 0:
        arm = without_jerk_limits(arm)
    program = random_program(arm, seed)
    trajectory = plan(arm, program)
    assert_within_limits(trajectory)
    fastest = max(getattr(move, "speed", None) or program.speed for move in program.moves)
    assert tool_speeds(trajectory).max(initial=0) <= 1.01 * fastest


@pytest.mark.parametrize(("start", "move", "optimum"), [LINE, CIRCLE])
def test_the_fastest_line_and_circle_are_close_to_optimal(start, move, optimum):
    for arm, allowed in ((without_jerk_limits(shipped_arm()), 1.01), (shipped_arm(), 1.20)):
        trajectory = planned(arm, start, [move], math.inf)
        assert_within_limits(trajectory)
        assert 0.995 * optimum <= trajectory.duration <= allowed * optimum


@pytest.mark.parametrize(("clear", "ruckig"), [(0.010, 0.711), (0.025, 0.910)])
def test_the_standard_cycle_takes_what_ruckig_takes(clear, ruckig):
    moves = [Jump((0.25, y, 0.15), 0.025, clear=clear) for y in (0.15, -0.15)]
    trajectory = planned(shipped_arm(), LINE[0], moves, math.inf)
    assert_within_limits(trajectory)
    assert trajectory.duration == pytest.approx(ruckig, abs=1e-3)


@pytest.mark.parametrize(("start", "move", "_"), [LINE, CIRCLE])
@pytest.mark.parametrize("speed", [0.01, 0.25, 0.6])
def test_the_set_speed_is_held(start, move, _, speed):
    trajectory = planned(shipped_arm(), start, [move], speed)
    assert tool_speeds(trajectory)[120:-120] == pytest.approx(speed, rel=0.003)
    assert trajectory.notes == ()


def test_a_speed_that_the_joints_cannot_hold_is_lowered_with_a_note():
    trajectory = planned(shipped_arm(), CIRCLE[0], [CIRCLE[1]], 5.0)
    assert_within_limits(trajectory)
    assert "slowed" in trajectory.notes[0]


def test_a_joint_move_that_cannot_reach_its_speed_says_so():
    assert "slowed" in plan(shipped_arm(), [Joints((0, 1.2, 0.15), speed=3.0)]).notes[0]


def test_the_reserve_is_left_unused():
    trajectory = planned(
        shipped_arm(), LINE[0], [LINE[1], Joints((1, -2, 0))], math.inf, reserve=0.15
    )
    positions = trajectory.sample(trajectory.times(1000)).positions
    assert limit_shares(shipped_arm(), positions, 1000) == pytest.approx([0.85] * 3, abs=0.005)


def test_velocities_and_accelerations_are_the_positions_derivatives():
    trajectory = plan(shipped_arm(True), random_program(shipped_arm(True), 3))
    times = np.linspace(0.01, trajectory.duration - 0.01, 500)
    before, now, after = (trajectory.sample(times + step) for step in (-1e-6, 0, 1e-6))
    assert (after.positions - before.positions) / 2e-6 == pytest.approx(now.velocities, abs=1e-6)
    assert (after.velocities - before.velocities) / 2e-6 == pytest.approx(
        now.accelerations, abs=0.05
    )


def test_progress_rises_during_one_long_stroke():
    shares, steps = [], [Line((0.0001, y, 0), relative=True, blend=1e-3) for y in (1e-4, -1e-4)]
    plan(shipped_arm(), [Joints((0, 2, 0.1)), *steps * 700], progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert any(0.1 < share < 0.9 for share in shares)


@pytest.mark.parametrize("speed", [1e-6, 2e-5, 1e-3])
def test_a_crawl_takes_its_length_over_its_speed(speed):
    arm = shipped_arm()
    trajectory = plan(
        arm, [Line([0.25, 0.125, 0.15], speed=speed)], start=arm.inverse([0.25, -0.125, 0.15])
    )
    assert trajectory.duration == pytest.approx(0.25 / speed, rel=1e-4)


@pytest.mark.parametrize("seed", [131, 1370])
def test_a_limit_holds_also_between_the_places_at_which_the_planner_looks(seed):
    arm, rng = Scara.load(wrist=seed % 2 == 1), np.random.default_rng(seed)
    for name in ("max_speed", "max_acceleration", "max_jerk"):
        setattr(arm, name, getattr(arm, name) * 10 ** rng.uniform(-1, 0.5, len(arm.home)))
    trajectory = plan(arm, random_program(arm, seed))
    assert max(limit_shares(arm, trajectory.sample(trajectory.times(2000)).positions, 2000)) < 1.003


@pytest.mark.parametrize(
    "move",
    [
        Joints([0, 0, 0, 3], relative=True),
        Line([0.01, 0, 0, 3], relative=True),
        Jump([0.01, 0, 0, 3], 0.01, clear=0.002, relative=True),
    ],
    ids=["joints", "line", "jump"],
)
@pytest.mark.parametrize(
    ("own", "programs", "top"), [(None, None, 2.0), (None, 0.5, 0.5), (4.0, 0.5, 4.0)]
)
def test_the_tool_turns_gently_unless_a_yaw_speed_says_otherwise(move, own, programs, top):
    arm = shipped_arm(wrist=True)
    trajectory = plan(arm, Program([replace(move, yaw_speed=own)], yaw_speed=programs))
    yaws = arm.forward_many(trajectory.sample(trajectory.times(1000)).positions)[:, 3]
    assert np.abs(np.diff(yaws)).max() * 1000 == pytest.approx(top, rel=0.01)
    assert not trajectory.notes
