"""Paths go where they are asked to."""

import math

import numpy as np
import pytest

from scarakit import (
    Arc,
    Bezier,
    Circle,
    Go,
    InputError,
    Joints,
    Jump,
    Line,
    Program,
    Scara,
    Spline,
    Tool,
    Unreachable,
    Wait,
    plan,
)
from scarakit._geometry import wrap
from support.motion import assert_within_limits, from_polyline, tool_points, tool_speeds
from support.robots import four_joint_urdf, shipped_arm

Z = 0.15


def planned(start, *moves, speed=0.25, arm=None):
    arm = arm or shipped_arm()
    trajectory = plan(arm, Program(moves, start=arm.inverse(start, elbow="right"), speed=speed))
    assert_within_limits(trajectory)
    return trajectory


@pytest.mark.parametrize("speed", [0.05, 0.25, math.inf])
def test_a_line_is_straight_to_a_micrometre(speed):
    ends = [(0.25, -0.15, 0.2), (0.15, 0.15, 0.05)]
    trajectory = planned(ends[0], Line(ends[1]), speed=speed)
    points = tool_points(trajectory)
    assert from_polyline(points, ends).max() < 1e-6
    assert points[-1] == pytest.approx(ends[1], abs=1e-9)
    assert trajectory.length == pytest.approx(math.dist(*ends))


@pytest.mark.parametrize(
    ("turns", "clockwise", "rise"), [(1, False, 0), (2.25, True, 0), (3, False, -0.06)]
)
def test_circles_and_helices_turn_as_asked(turns, clockwise, rise):
    move = Circle((0.27, 0), turns=turns, clockwise=clockwise, rise=rise)
    x, y, z = (tool_points(planned((0.33, 0, Z), move, speed=math.inf)) - (0.27, 0, Z)).T
    turned = np.unwrap(np.arctan2(y, x)) / math.tau * (-1 if clockwise else 1)
    assert np.abs(np.hypot(x, y) - 0.06).max() < 1e-6
    assert turned[-1] == pytest.approx(turns)
    assert np.abs(z - rise * turned / turns).max() < 1e-6


@pytest.mark.parametrize("via_angle", [0.3, 3.0])
def test_an_arc_passes_its_via_point_in_any_plane(via_angle):
    center, across = np.array([0.28, 0, 0.13]), np.array([0, 0.8, 0.6])

    def at(angle):
        return center + 0.05 * (math.cos(angle) * np.array([1, 0, 0]) + math.sin(angle) * across)

    trajectory = planned(at(0), Arc(at(via_angle), at(5.0)))
    assert np.abs(np.linalg.norm(tool_points(trajectory) - center, axis=1) - 0.05).max() < 1e-6
    assert trajectory.length == pytest.approx(0.25, abs=1e-6)


@pytest.mark.parametrize("gap", [0, 1e-9, -1e-9])
def test_an_arc_that_ends_at_its_start_stays_put(gap):
    assert planned((0.3, 0, Z), Arc((0.25, 0.05, Z), (0.3, gap, Z))).duration == 0


def test_an_arc_through_points_on_a_line_is_that_line_or_an_error():
    assert planned((0.3, 0, Z), Arc((0.3, 0.02, Z), (0.3, 0.05, Z))).length == pytest.approx(0.05)
    with pytest.raises(InputError, match="no circle passes"):
        planned((0.3, 0, Z), Arc((0.3, 0.08, Z), (0.3, 0.05, Z)))


def test_a_bezier_curve_follows_its_polynomial_also_from_a_doubled_end():
    p = np.array([(0.25, 0, Z), (0.25, 0, Z), (0.33, 0.05, Z), (0.3, -0.05, Z)])
    u = np.linspace(0, 1, 2001)[1:, None]
    curve = (
        (1 - u) ** 3 * p[0] + 3 * u * (1 - u) ** 2 * p[1] + 3 * u * u * (1 - u) * p[2] + u**3 * p[3]
    )
    assert from_polyline(tool_points(planned(p[0], Bezier(*p[1:])), 200), curve).max() < 1e-6


def test_a_spline_passes_its_points_without_stopping():
    through = [(0.28, 0.04, Z), (0.31, -0.02, 0.13), (0.31, -0.02, 0.13), (0.34, 0.03, Z)]
    trajectory = planned((0.25, 0, Z), Spline(through), speed=0.05)
    assert from_polyline(np.array(through), np.unique(tool_points(trajectory), axis=0)).max() < 1e-6
    assert tool_speeds(trajectory)[50:-50].min() > 0.0495


def test_a_closed_spline_has_no_kink_where_it_closes():
    square = [(0.28, 0.04, Z), (0.24, 0, Z), (0.28, -0.04, Z), (0.32, 0, Z)]
    points = tool_points(planned(square[-1], Spline(square)))
    first, last = points[10] - points[0], points[-1] - points[-11]
    assert abs(first[0]) < 0.01 * first[1]
    assert abs(last[0]) < 0.01 * last[1]


CORNER = [(0.25, -0.05, Z), (0.25, 0, Z), (0.33, 0, Z)]


@pytest.mark.parametrize("blend", [0.002, 0.01, 5.0])
def test_a_blend_stays_within_its_distance_and_does_not_stop(blend):
    trajectory = planned(CORNER[0], Line(CORNER[1], blend=blend), Line(CORNER[2]), speed=0.05)
    points = tool_points(trajectory)
    off = points[from_polyline(points, CORNER) > 1e-6]
    assert 0 < np.linalg.norm(off - CORNER[1], axis=1).max() <= min(blend, 0.04)
    assert tool_speeds(trajectory)[50:-50] == pytest.approx(0.05, rel=0.005)


def test_a_tolerance_bounds_how_far_a_corner_is_cut():
    trajectory = planned(CORNER[0], Line(CORNER[1], tolerance=5e-4), Line(CORNER[2]), speed=0.02)
    assert 4e-4 < np.linalg.norm(tool_points(trajectory) - CORNER[1], axis=1).min() <= 5e-4


def test_without_a_blend_the_tool_stops_on_the_corner():
    trajectory = planned(CORNER[0], Line(CORNER[1]), Line(CORNER[2]))
    corner = trajectory.sample(trajectory.start_times[1:])
    assert shipped_arm().forward(corner.positions[0])[:3] == pytest.approx(CORNER[1], abs=1e-9)
    assert np.abs(corner.velocities).max() < 1e-5


@pytest.mark.parametrize("blend", [0, 0.02])
def test_repeated_points_and_reversals_are_handled(blend):
    arm = Scara.from_urdf(four_joint_urdf())
    points = [(0.5, 0, 0.04), (0.5, 0, 0.04), (0.5, 0.1, 0.04), (0.5, 0.05, 0.04)]
    trajectory = planned((0.4, 0, 0.04), *(Line(p, blend=blend) for p in points), arm=arm)
    assert np.isfinite(trajectory.sample(trajectory.times(1000)).accelerations).all()
    assert tool_points(trajectory)[:, 1].max() == pytest.approx(0.1, abs=1e-7)


def test_thousands_of_short_segments_are_run_at_speed():
    angles = np.linspace(0, 2 * math.tau, 3001)
    points = np.column_stack(
        [0.27 + 0.06 * np.cos(angles), 0.06 * np.sin(angles), np.full(3001, Z)]
    )
    trajectory = planned(points[0], *(Line(p, blend=0.001) for p in points[1:].tolist()))
    assert trajectory.duration < 2 * math.tau * 0.06 / 0.25 + 0.06


def test_a_slow_move_does_not_slow_a_fast_one_in_line_with_it():
    moves = Line((0.25, 0, Z), speed=0.002), Line((0.25, 0.1, Z), speed=0.2)
    assert planned((0.25, -0.002, Z), *moves).duration < 1.0 + 0.5 + 0.1


def test_yaw_is_held_interpolated_or_tangent():
    arm = shipped_arm(True)

    def poses(move):
        trajectory = planned((0.33, 0, Z, 0.5), move, arm=arm)
        return arm.forward_many(trajectory.sample(trajectory.times(500)).positions)

    assert poses(Line((0.25, 0.1, Z)))[:, 3] == pytest.approx(0.5, abs=1e-6)
    assert poses(Line((0.25, 0.1, Z, 2), yaw="hold"))[:, 3] == pytest.approx(0.5, abs=1e-6)
    turning = poses(Line((0.25, 0.1, Z, 1.5 + math.tau)))
    assert turning[:, 3] == pytest.approx(0.5 + 10 * turning[:, 1], abs=1e-5)
    x, y, _, yaw = poses(Circle((0.27, 0), turns=0.5, yaw="tangent")).T
    away = np.abs(y) > 1e-5
    assert np.abs(wrap(yaw - np.arctan2(x - 0.27, -y))[away]).max() < 1e-5


@pytest.mark.parametrize("blend", [0, 0.01])
def test_a_tangent_tool_turns_at_a_corner_or_along_its_blend(blend):
    arm = shipped_arm(True)
    moves = Line(CORNER[1], yaw="tangent", blend=blend), Line(CORNER[2], yaw="tangent")
    trajectory = planned((*CORNER[0], 0), *moves, arm=arm, speed=0.05)
    poses = arm.forward_many(trajectory.sample(trajectory.times(2000)).positions)
    steps = poses[2:] - poses[:-2]
    moving = np.hypot(steps[:, 0], steps[:, 1]) > 1e-5
    assert np.abs(np.arctan2(steps[:, 1], steps[:, 0]) - poses[1:-1, 3])[moving].max() < 1e-3


@pytest.mark.parametrize("speed", [0.2, math.inf])
@pytest.mark.parametrize("clear", [0.0, 0.01, None])
def test_a_jump_swings_only_when_it_is_clear(speed, clear):
    start, goal = np.array([0.25, -0.15, 0.10]), np.array([0.25, 0.15, 0.13])
    trajectory = planned(start, Jump(goal, 0.025, clear=clear), speed=speed)
    points = tool_points(trajectory)
    swinging = (
        np.minimum(*(np.linalg.norm((points - end)[:, :2], axis=1) for end in (start, goal))) > 2e-6
    )
    heights, clearance = points[swinging, 2], 0.025 if clear is None else clear
    assert heights[0] >= 0.10 + clearance - 1e-6
    assert heights[-1] >= 0.13 + clearance - 1e-6
    assert points[:, 2].max() == pytest.approx(0.155, abs=1e-6)
    assert points[-1] == pytest.approx(goal, abs=1e-9)
    assert tool_speeds(trajectory).max() <= speed * 1.005


@pytest.mark.parametrize("across", [0, 1e-5, 0.002])
def test_a_jump_with_little_to_cross_still_goes_up_and_down(across):
    points = tool_points(planned((0.3, 0, 0.1), Jump((0.3, across, 0.1), 0.03, clear=0.005)))
    assert points[:, 2].max() == pytest.approx(0.13, abs=1e-6)
    assert points[-1] == pytest.approx((0.3, across, 0.1), abs=1e-9)


def test_the_elbow_changes_side_only_when_asked():
    arm, left_only = shipped_arm(), (-0.1, -0.3, Z)
    for kind in (Go, lambda to, **more: Jump(to, 0.01, **more)):
        with pytest.raises(Unreachable, match="'elbow: left' would reach it"):
            plan(arm, [kind(left_only)])
        trajectory = plan(arm, [kind(left_only, elbow="left", speed=math.inf)])
        assert trajectory.sample([trajectory.duration]).positions[0, 1] < 0


def test_lines_may_start_and_end_at_full_stretch():
    trajectory = planned((0.4, 0, Z), Line((0.3, 0, Z)), Wait(0), Line((0.4 * 0.8, 0.4 * 0.6, Z)))
    assert (
        from_polyline(tool_points(trajectory), [(0.4, 0, Z), (0.3, 0, Z), (0.32, 0.24, Z)]).max()
        < 1e-6
    )
    assert trajectory.duration < 2.0


def test_the_tool_switches_at_its_place_without_a_stop():
    moves = Line((0.25, 0, Z)), Tool(True), Line((0.25, 0.05, Z)), Tool(False), Line((0.25, 0.1, Z))
    trajectory = planned((0.25, -0.05, Z), *moves)
    on = tool_points(trajectory, 10_000)[trajectory.sample(trajectory.times(10_000)).tool, 1]
    assert (on[0], on[-1]) == pytest.approx((0, 0.05), abs=3e-5)
    assert tool_speeds(trajectory)[50:-50].min() > 0.249


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (Line((-0.25, 0.02, Z)), r"move 2 \(line\): at \(0\.1[34]\d*, .*theta2 would need"),
        (Circle((0.35, 0)), r"move 2 \(circle\): at .*too far"),
        (Line((0.25, 0.1, 0.3)), r"d3 would need -0\.1 m; its limit is 0"),
        (Joints((3, 1, 0)), r"theta1 would need 3 rad; its limit is 2\.304"),
        (Line((1e5, 0, Z)), "too far"),
    ],
)
def test_a_refusal_names_the_place(move, reason):
    with pytest.raises(Unreachable, match=reason):
        planned((0.25, 0.01, Z), Line((0.25, 0, Z)), move)


def test_a_line_across_the_shoulders_axis_is_refused_and_one_just_beside_it_is_followed():
    arm = Scara.from_urdf(four_joint_urdf(a1=0.3, elbow=(-4, 4)).replace("2.391", "7"))
    with pytest.raises(Unreachable, match="singularity"):
        planned((0.1, 0, 0.1), Line((-0.13, 0, 0.1)), arm=arm)
    ends = [(0.1, 1e-5, 0.1), (-0.13, 1e-5, 0.1)]
    assert from_polyline(tool_points(planned(ends[0], Line(ends[1]), arm=arm)), ends).max() < 1e-6


@pytest.mark.parametrize(
    "move", [Line((0.3, 0.12, Z)), Go((0.3, -0.09, Z), elbow="left"), Circle((0.3, 0.07))]
)
def test_the_box_bounds_the_whole_of_every_move(move):
    arm = Scara.load(box=(0.2, -0.1, 0.1, 0.38, 0.1, 0.2))
    with pytest.raises(Unreachable, match="leave its box"):
        planned((0.3, 0.02, Z), move, arm=arm)


def test_an_arm_outside_a_limit_may_only_move_back_in():
    arm, outside = shipped_arm(), [0, 1.2, -0.01]
    assert plan(arm, [Joints(arm.home)], start=outside).duration > 0
    with pytest.raises(Unreachable, match="back inside"):
        plan(arm, [Line((0, 0.01, 0), relative=True)], start=outside)


@pytest.mark.parametrize(
    "move",
    [
        Line((0.3, math.nan, Z)),
        Line((0.3, 0)),
        Line((0.3, 0, Z), speed=0),
        Wait(-1),
        Circle((0.27, 0), turns=1e9),
        Jump((0.3, 0, Z), 0.01, clear=0.02),
        Wait(math.inf),
        "line",
    ],
)
def test_a_malformed_move_is_an_input_error(move):
    with pytest.raises(InputError, match="move 1"):
        plan(shipped_arm(), [move])


@pytest.mark.parametrize("kind", [Line, Go])
def test_a_relative_yaw_is_turned_in_full(kind):
    trajectory = plan(shipped_arm(True), [kind((0, 0, 0, 4.0), relative=True)])
    assert trajectory.sample([trajectory.duration]).positions[0, 3] == pytest.approx(4.0)
