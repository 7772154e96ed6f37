"""Joint moves that blend, and `retime`."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from scarakit import (
    Cell,
    Go,
    InputError,
    Joints,
    Line,
    Program,
    Unreachable,
    parse_program,
    plan,
    retime,
    simulate,
)
from support.loads import random_cell
from support.motion import assert_within_limits, from_polyline, random_program, tool_points
from support.robots import random_joints, shipped_arm

CORNERS = [(0.3, 0.1, 0.15), (0.2, 0.25, 0.12), (0.0, 0.3, 0.15)]


def stops(trajectory):
    """How often the arm all but stands between the two ends."""
    speeds = np.abs(trajectory.sample(trajectory.times(4000)).velocities).max(axis=1)
    return int((np.diff((speeds < 2e-3).astype(int)) == -1).sum()) - 1


@pytest.mark.parametrize("speed", [0.2, math.inf])
def test_a_go_with_a_blend_passes_its_corner_within_that_distance(speed):
    arm = shipped_arm()
    stopping, blended = (
        plan(arm, Program([Go(to, blend=blend) for to in CORNERS], speed=speed))
        for blend in (None, 0.03)
    )
    points = tool_points(blended, 4000)
    assert_within_limits(blended)
    assert (stops(stopping), stops(blended)) == (2, 0)
    assert blended.duration < stopping.duration
    assert points[-1] == pytest.approx(CORNERS[-1], abs=1e-6)
    for corner in CORNERS[:2]:
        assert 1e-4 < np.linalg.norm(points - corner, axis=1).min() < 0.03


@pytest.mark.parametrize(
    ("moves", "count"),
    [
        ("[line: {to: A, blend: 0.02}, go: B, line: C]", 2),  # as in a stored program
        ("[line: {to: A, blend: 0.02}, go: {to: B, blend: 0}, line: C]", 1),
        ("[line: {to: A, blend: 0.02}, go: {to: B, blend: 0.02}, line: C]", 0),
        ("[go: {to: A, blend: 0.02}, tool: true, go: B, tool: false]", 0),
        ("[go: {to: A, blend: 0.02}, wait: 0, go: B]", 1),
    ],
)
def test_only_its_own_key_makes_a_joint_move_blend(moves, count):
    points = dict(zip("ABC", map(list, CORNERS), strict=True))
    program = parse_program(f"points: {points}\nmoves: {moves}", shipped_arm())
    assert stops(plan(shipped_arm(), program)) == count


@pytest.mark.parametrize("seed", range(40))
def test_random_blended_programs_keep_every_limit(seed, tmp_path):
    (cell, judge), rng = random_cell(seed, tmp_path), np.random.default_rng(seed)
    program = random_program(cell.arm, seed + 500)
    moves = [Joints(random_joints(cell.arm, 1, seed)[0]), Joints(cell.arm.home), *program.moves]
    moves = [
        replace(move, blend=10 ** rng.uniform(-4, 0)) if isinstance(move, Go | Joints) else move
        for move in moves
    ]
    trajectory = plan(cell, replace(program, moves=moves))
    assert_within_limits(trajectory)
    assert (np.abs(judge.of(trajectory)) <= 1.005 * judge.efforts).all()


def test_a_blended_program_runs_on_the_controller():
    run = simulate(
        shipped_arm(),
        [Go(CORNERS[0], blend=0.05), Line(CORNERS[1], blend=0.05), Go(CORNERS[2], blend=0)],
    )
    assert run.success
    assert run.errors.max() < 1e-5


@pytest.mark.parametrize("seed", range(24))
def test_retime_passes_every_row_and_keeps_to_the_lines_and_the_limits(seed, tmp_path):
    cell, judge = random_cell(seed, tmp_path)
    rows = random_joints(cell.arm, 2 + seed % 5, seed)
    if seed % 3 == 0:  # as OMPL interpolates them
        rows = np.vstack([np.linspace(a, b, 15) for a, b in itertools.pairwise(rows)])
    trajectory = retime(cell, rows, tolerance=0.002)
    positions = trajectory.sample(trajectory.times(1000)).positions
    assert_within_limits(trajectory)
    assert (np.abs(judge.of(trajectory)) <= 1.005 * judge.efforts).all()
    assert positions[[0, -1]] == pytest.approx(rows[[0, -1]], abs=1e-6)
    levers, distinct = cell.arm._levers, np.append(True, np.diff(rows, axis=0).any(axis=1))
    assert from_polyline(positions * levers, rows[distinct] * levers).max() < 0.002
    moving = positions[np.append(True, np.diff(positions, axis=0).any(axis=1))]
    assert from_polyline(rows, moving).max() < 1e-4


def test_retime_is_as_fast_on_a_dense_path_as_the_plan_that_it_was_sampled_from():
    cell = Cell.load(payload=7)
    line = plan(
        cell,
        [Line((0.25, 0.15, 0.15), speed=math.inf)],
        start=cell.arm.inverse((0.25, -0.15, 0.15)),
    )
    rows = cell.arm.inverse_many(np.linspace((0.25, -0.15, 0.15), (0.25, 0.15, 0.15), 50))
    assert retime(cell, rows).duration == pytest.approx(line.duration, rel=0.04)


@pytest.mark.parametrize(
    ("path", "kind", "words"),
    [
        ([], InputError, "path"),
        ([[0, 1]], InputError, "theta1, theta2, d3"),
        ([[0, 1, math.nan]], InputError, "finite"),
        ([[0, 1, 0.1], [0, 3, 0.1]], Unreachable, "row 2 .*theta2"),
    ],
)
def test_retime_names_a_bad_path(path, kind, words):
    with pytest.raises(kind, match=words):
        retime(shipped_arm(), path)


@pytest.mark.parametrize("digits", [3, 4, 6])
def test_rows_that_were_rounded_for_printing_are_timed_like_exact_ones(digits):
    arm, share = shipped_arm(), np.linspace(0, 1, 200)
    rows = np.column_stack([share, 1.2 - 0.7 * share**2, 0.02 + 0.08 * share])
    exact, rounded = (retime(arm, each) for each in (rows, rows.round(digits)))
    assert_within_limits(rounded)
    assert rounded.duration < 1.1 * exact.duration
    points = rounded.sample(rounded.times(1000)).positions
    assert (
        from_polyline(arm.forward_many(points)[:, :3], arm.forward_many(rows)[:, :3]).max() < 1e-3
    )
