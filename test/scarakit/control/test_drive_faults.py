"""Drives that sag, jam, lie or have another clock. The bench's judge asserts the limits."""

import math

import numpy as np
import pytest

from scarakit import (
    Circle,
    Code,
    DriveState,
    Go,
    Joints,
    Line,
    Program,
    RequestFailed,
    Scara,
    Tool,
    Unreachable,
    Wait,
    plan,
    simulate,
)
from support.motion import from_polyline
from support.rig import Bench
from support.robots import shipped_arm

both_interfaces = pytest.mark.parametrize("interface", ["velocity", "position"])
ON_CIRCLE = shipped_arm().inverse((0.33, 0, 0.15), elbow="right")
SQUARE = [(0.25, -0.05, 0.15), (0.33, -0.05, 0.15), (0.33, 0.05, 0.15), (0.25, 0.05, 0.15)]


def positions_sent(bench, since=0):
    return np.array([command for command in bench.commands[since:] if command])


@pytest.mark.parametrize(
    ("fault", "named"), [("frozen", "frozen"), ("zeros", "jumped"), ("wrapped", "jumped")]
)
def test_a_false_reading_brakes_the_arm_and_never_becomes_a_command(fault, named):
    bench = Bench(start=(-1.5, 1.2, 0.02), interface="position")
    motion = bench.move(Joints((1.5, 1.2, 0.02)), speed=0.25)
    bench.run(1.5)
    setattr(bench.faults, fault, True)
    since = len(bench.track)
    code, message = bench.finish(motion)
    assert code == Code.FOLLOWING_ERROR
    assert named in message
    assert "theta" in message
    braked = len(bench.commands)
    bench.run(3)
    assert set(bench.commands[braked:]) == {None}
    assert bench.travel(since) < 0.015


@both_interfaces
@pytest.mark.parametrize("fault", ["zeros", "wrapped"])
def test_a_reading_that_jumped_in_motion_is_refused_until_it_returns(interface, fault):
    bench = Bench(start=ON_CIRCLE, interface=interface)
    motion = bench.move(Circle((0.27, 0)))
    bench.run(0.5)
    setattr(bench.faults, fault, True)
    bench.finish(motion)
    for pause in (bench.controller.reset, lambda: bench.run(0.5, measured=False)):
        pause()
        bench.run(0.5)
        for request in (lambda: bench.move(Wait(0)), lambda: bench.jog((0, 0, 0.1), 0.1)):
            with pytest.raises(RequestFailed, match=r"reading of theta1.*trust_readings"):
                request()
    setattr(bench.faults, fault, False)
    bench.run(0.1)
    assert bench.finish(bench.move(Go((0.3, 0, 0.1)))).code == Code.OK


def offset_readings(bench, offsets):
    read = bench.drive.read
    bench.drive.read = lambda now: DriveState(np.add(read(now).positions, offsets), now)


@both_interfaces
@pytest.mark.parametrize("speed", [0.25, math.inf])
@pytest.mark.parametrize("jump", [-0.05, -0.2, 0.1])
def test_a_small_jump_in_motion_is_not_written_off(interface, speed, jump):
    bench = Bench(start=(-2, 1.2, 0.02), interface=interface)
    motion = bench.move(Joints((2, 1.2, 0.02)), speed=speed)
    bench.run(0.3)
    offset_readings(bench, (jump, 0, 0))
    assert "jumped" in bench.finish(motion).message
    for _ in range(20):
        with pytest.raises(RequestFailed, match="trust_readings"):
            bench.move(Wait(0))
        bench.run(0.05)


@pytest.mark.parametrize("when", ["before any request", "just after a move", "in a short gap"])
def test_a_jump_at_rest_is_not_taken_over(when):
    bench = Bench(start=(-2, 1.2, 0.02), interface="position")
    if when != "before any request":
        bench.finish(bench.move(Joints((-1.5, 1.2, 0.02)), speed=math.inf))
    bench.run(0.02)
    bench.run(0.11 * (when == "in a short gap"), measured=False)
    offset_readings(bench, (1.5 if when == "in a short gap" else 0.03, 0, 0))
    bench.run(0.1)
    with pytest.raises(RequestFailed, match=r"theta1.*has jumped"):
        bench.jog((0, 0, -0.01), 0.1)


def test_a_sag_beyond_the_following_error_is_named_and_not_walked_down():
    bench = Bench(start=(0, 1.2, 0.05), mock={"sag": 0.006, "lag": 0.02}, interface="position")
    for _ in range(8):
        bench.controller.jog((0, 0, 0))
        with pytest.raises(RequestFailed, match="max_following_error"):
            bench.jog((0.01, 0, 0), 0.5)
        bench.run(0.5)
    assert set(positions_sent(bench)[:, 2]) == {0.05}


def test_the_user_can_vouch_for_a_reading_that_has_jumped():
    bench = Bench(interface="position")
    bench.finish(bench.move(Wait(0)))
    for start, vouch in [((1, 1, 0.1), "reset"), ((0, 0, 0), "trust_readings")]:
        bench.drive = Bench(start=start, interface="position").drive
        bench.run(0.1)
        assert bench.command is None
        with pytest.raises(RequestFailed, match=f"call {vouch}"):
            bench.move(Wait(0))
        getattr(bench.controller, vouch)()
        assert bench.finish(bench.move(Wait(0))).code == Code.OK
        assert bench.command == list(start)


def test_a_lax_following_error_does_not_let_a_moved_arm_be_pulled_back():
    bench = Bench(interface="position", max_following_error=0.1)
    bench.finish(bench.move(Wait(0)))
    bench.run(0.5, measured=False)
    bench.drive = Bench(start=(0, 1.2, 0.08), interface="position").drive
    bench.run(0.1)
    bench.finish(bench.move(Wait(0)))
    assert bench.holds()
    assert bench.positions == [0, 1.2, 0.08]


def test_a_wrapped_first_reading_is_refused():
    bench = Bench(mock={"wrapped": True}, interface="position")
    with pytest.raises(RequestFailed, match="whole turns"):
        bench.jog((-0.1, 0, 0), 0.1, "joints")


@pytest.mark.parametrize("fault", ["jam", "frozen"])
def test_after_a_stall_the_positions_go_on_without_a_step(fault):
    bench = Bench(start=ON_CIRCLE, interface="position")
    motion = bench.move(Circle((0.27, 0)))
    bench.run(0.5)
    setattr(bench.faults, fault, True)
    bench.finish(motion)
    bench.run(0.5)
    last, since, reading = positions_sent(bench)[-1], len(bench.commands), bench.controller.start()
    assert np.abs(last - reading).max() > 0.02
    assert bench.finish(bench.move(Wait(0.1))).code == Code.OK
    sent = positions_sent(bench, since)
    assert sent[0] == pytest.approx(last, abs=1e-3)
    assert sent[-1] == pytest.approx(reading, abs=1e-5)


def test_a_sagging_slide_stays_through_gaps_in_its_readings():
    bench = Bench(start=(0, 1.2, 0.14), mock={"sag": 0.002}, interface="position")
    bench.finish(bench.move(Line((0, -0.01, 0), relative=True)))
    for _ in range(8):
        bench.run(0.5, measured=False)
        bench.run(0.5)
        bench.jog((0.01, 0, 0), 0.05)
        bench.run(0.3)
    assert bench.positions[2] == pytest.approx(0.14, abs=1e-4)


@both_interfaces
@pytest.mark.parametrize("noise", [0, 1e-5])
@pytest.mark.parametrize("fault", ["frozen", "jam"])
def test_a_slow_jog_notices_a_reading_that_stands(interface, noise, fault):
    bench = Bench(start=(0, 1.2, 0.14), mock={"noise": noise}, interface=interface)
    bench.jog((0, 0, -0.005), 0.4)
    setattr(bench.faults, fault, True)
    with pytest.raises(
        RequestFailed, match=r"d3 does not follow.*jammed, or its reading is frozen"
    ):
        bench.jog((0, 0, -0.005), 8)
    bench.run(0.1)
    assert bench.holds()
    assert bench.judge.position[2] < 0.1455


@both_interfaces
def test_short_jogs_on_a_frozen_encoder_do_not_add_up(interface):
    bench = Bench(start=(0, 1.2, 0.13), interface=interface)
    bench.jog((0, 0, -0.005), 0.2)
    bench.faults.frozen, messages = True, set()
    for _ in range(40):
        try:
            bench.controller.jog((0, 0, 0))
            bench.jog((0, 0, -0.005), 0.2)
        except RequestFailed as refusal:
            messages.add(str(refusal))
        bench.controller.stop()
        bench.run(0.4)
        bench.controller.reset()
    assert any("frozen" in message for message in messages)
    assert np.max(bench.track, axis=0)[2] < 0.14


@pytest.mark.parametrize(
    "mock", [{}, {"delay": 0.008}, {"delay": 0.02}, {"noise": 2e-5, "lag": 0.01}]
)
@pytest.mark.parametrize("when", np.linspace(1.6, 2.9, 6))
def test_commands_run_at_most_15_mm_past_a_jam(mock, when):
    bench = Bench(start=ON_CIRCLE, mock=mock, interface="position")
    motion = bench.move(Circle((0.27, 0), turns=3))
    bench.run(when)
    bench.faults.jam = True
    assert "jammed" in bench.finish(motion).message
    assert math.dist(bench.arm.forward(bench.command)[:3], bench.points(-1)[0]) <= 0.015


@both_interfaces
def test_dead_motors_do_not_arrive_where_only_the_elbow_differs(interface):
    arm = shipped_arm(True)
    bench = Bench(arm, (0, 0.3, 0.05, 0), {"jam": True}, interface, max_following_error=10)
    outcome = bench.finish(bench.move(Go(arm.forward(bench.positions), elbow="left")))
    assert outcome.code == Code.FOLLOWING_ERROR
    assert "theta" in outcome.message


@both_interfaces
@pytest.mark.parametrize("way", [1, -1])
def test_a_jog_that_grazes_the_floor_stays_inside(interface, way):
    arm = Scara.load(box=(0.1, -0.3, 0.1, 0.39, 0.3, 0.2))
    bench = Bench(arm, arm.inverse((0.25, -0.2 * way, 0.1005)), interface=interface)
    for turn in range(6):
        bench.jog((0, 0.25 * way * (-1) ** turn, -0.0012), 1.5)
    assert 0.1 <= bench.points()[:, 2].min() < 0.1001
    assert "box in z" in bench.controller.message


@pytest.mark.parametrize("slowness", [10, 40, 100])
@pytest.mark.parametrize("before", [0.005, 0.019, 0.04])
def test_a_jog_that_turns_away_just_before_a_wall_stays_inside(slowness, before):
    arm = Scara.load(box=(0.1, -0.05, 0.05, 0.39, 0.3, 0.2))
    arm.max_acceleration[:] /= slowness
    bench = Bench(arm)
    while bench.points(-1)[0, 1] > -0.05 + before:
        bench.jog((0, -0.25, 0), 0.004)
    bench.jog((0, 0, -0.25), 2)
    assert bench.points()[:, 1].min() >= -0.05


def test_a_tool_that_has_stopped_at_a_side_can_be_jogged_along_it():
    bench = Bench(Scara.load(box=(0.1, -0.3, 0.05, 0.3, 0.3, 0.2)))
    bench.jog((0.25, 0, 0), 1)
    points = bench.jog((0, -0.1, 0), 2)
    assert points[0, 1] - points[-1, 1] > 0.18
    assert 0.2993 < points[:, 0].min() <= points[:, 0].max() <= 0.3


@both_interfaces
@pytest.mark.parametrize("offset", [-0.005, -0.01, -0.03, -0.08, 0.03, 1e9])
def test_a_perfect_drive_with_another_clock_stays_on_the_path(interface, offset):
    start = shipped_arm().inverse(SQUARE[-1])
    bench = Bench(start=start, mock={"clock_offset": offset}, interface=interface)
    assert bench.finish(bench.move(*map(Line, SQUARE))).code == Code.OK
    assert from_polyline(bench.points(), [*SQUARE, SQUARE[0]]).max() < 5e-5


def test_a_clock_that_is_far_behind_is_named():
    bench = Bench(mock={"clock_offset": -0.5})
    bench.run(0.1)
    with pytest.raises(RequestFailed, match=r"clock is 0\.5 s behind"):
        bench.move(Wait(0))
    assert "clock" in bench.controller.message


def test_joints_may_each_have_their_own_rate_and_clock():
    bench = Bench(start=ON_CIRCLE)
    read, slide = bench.drive.read, []

    def read_two_drives(now):
        positions = read(now).positions
        if not slide or bench.cycles % 5 == 0:
            slide[:] = positions[2], now - 0.05
        return DriveState([*positions[:2], slide[0]], [now, now, slide[1]])

    bench.drive.read = read_two_drives
    bench.run(0.1)
    motion = bench.move(Circle((0.27, 0), rise=-0.05))
    assert bench.finish(motion).code == Code.OK
    assert motion.max_error < 1e-5


@pytest.mark.parametrize(
    "bad", [DriveState([0, math.nan, 0]), DriveState([0, 1]), DriveState([0, 1, 0], "now"), 3]
)
def test_a_malformed_reading_counts_as_none_and_is_named(bad):
    bench = Bench(start=ON_CIRCLE)
    motion, read = bench.move(Circle((0.27, 0))), bench.drive.read
    bench.drive.read = lambda now: read(now) and bad
    code, message = bench.finish(motion)
    assert code == Code.LOST
    assert "no DriveState of 3 finite numbers" in message


def test_a_wait_takes_its_own_time_at_any_speed_scale():
    bench = Bench(speed_scale=0.1)
    step = Line((0, -0.01, 0), relative=True)
    motion, burning = bench.move(step, Tool(True), Wait(0.5), Tool(False), step), 0
    while motion.outcome is None:
        bench.step()
        burning += bench.controller.tool
    assert burning / 250 == pytest.approx(0.5, abs=0.009)


@pytest.mark.parametrize("beyond", [-1e-5, 0, 1e-7, 2e-6, 5e-6, 1e-5])
@pytest.mark.parametrize("angle", [0.3, 1.1, 2.0])
def test_a_circle_that_touches_the_box_gets_one_answer_before_it_starts(beyond, angle):
    arm = Scara.load(box=(0.1, -0.06 + beyond, 0.05, 0.39, 0.3, 0.2))
    start = arm.inverse((0.27 + 0.06 * math.cos(angle), 0.06 * math.sin(angle), 0.15))
    bench = Bench(arm, start)
    if beyond > 1e-6:
        with pytest.raises(Unreachable, match="leave its box"):
            bench.move(Circle((0.27, 0)))
    else:
        assert bench.finish(bench.move(Circle((0.27, 0)))).code == Code.OK


@pytest.mark.parametrize(
    "mock", [{"sag": 0.002}, {"backlash": 0.003}, {"lag": 0.03}, {"noise": 5e-5}]
)
def test_feedback_does_not_push_the_commands_through_a_wall_that_the_path_touches(mock):
    arm = Scara.load(box=(0.1, -0.06, 0.05, 0.39, 0.3, 0.15))
    bench = Bench(arm, arm.inverse((0.33, 0, 0.12)), mock, "position")
    moves = Line((0.33, 0, 0.15)), Circle((0.27, 0), turns=2), Line((0.3, 0, 0.12))
    assert bench.finish(bench.move(*moves)).code == Code.OK
    points = arm.forward_many(positions_sent(bench))
    assert points[:, 1].min() > -0.06 - 1e-6
    assert points[:, 2].max() < 0.15 + 1e-6


@both_interfaces
def test_ten_bit_encoders_name_the_setting_with_which_they_arrive(interface):
    goal = Joints((81.5 * math.tau / 1024, 1.0, 0.05))
    bench = Bench(mock={"encoder_bits": 10}, interface=interface)
    code, message = bench.finish(bench.move(goal))
    assert code == Code.FOLLOWING_ERROR
    assert "goal_tolerance" in message
    enough = float(message.rpartition("raise it to ")[2])
    bench = Bench(mock={"encoder_bits": 10}, interface=interface, goal_tolerance=enough)
    assert bench.finish(bench.move(goal, Line((0.25, 0.1, 0.1)))).code == Code.OK


@both_interfaces
@pytest.mark.parametrize("speed", [0.05, 0.25, math.inf])
@pytest.mark.parametrize("mock", [{"lag": 0.07}, {"delay": 0.078}, {"delay": 0.04, "lag": 0.03}])
def test_a_drive_that_is_late_by_less_than_max_lag_arrives(interface, speed, mock):
    bench = Bench(mock=mock, interface=interface)
    for _ in range(2):
        outcome = bench.finish(bench.move(Go(SQUARE[-1]), *map(Line, SQUARE), speed=speed))
        assert outcome.code == Code.OK, outcome.message


@both_interfaces
def test_backlash_is_taken_up(interface):
    bench = Bench(mock={"backlash": 0.004}, interface=interface)
    for corner in SQUARE:
        assert bench.finish(bench.move(Line(corner))).code == Code.OK
        assert math.dist(bench.points(-1)[0], corner) < 5e-4


def test_a_delay_shows_as_lateness_and_not_as_distance_from_the_path():
    program = Program([Circle((0.27, 0), turns=3)], start=ON_CIRCLE, speed=0.25)
    run = simulate(shipped_arm(), program, delay=0.02)
    points = shipped_arm().forward_many(run.positions)
    from_circle = np.abs(np.hypot(points[:, 0] - 0.27, points[:, 1]) - 0.06)
    assert run.errors.max() == pytest.approx(0.25 * 0.02, rel=0.01)
    assert run.path_errors[50:-50] == pytest.approx(from_circle[50:-50], abs=1e-6)
    assert np.median(run.lateness) == pytest.approx(0.02, rel=0.01)


def test_a_changed_limit_holds_for_solutions_plans_and_jogs():
    arm = Scara.load()
    target = arm.forward((0.5, 1.2, 0.02))
    arm.upper = arm.upper.tolist()
    arm.upper[0] = 0.1
    arm.box = (-1, -1, -1, 1, 1, 1)
    with pytest.raises(Unreachable, match="theta1"):
        arm.inverse(target)
    with pytest.raises(Unreachable, match="theta1"):
        plan(arm, [Joints((0.5, 1.2, 0.02))])
    bench = Bench(arm)
    bench.jog((0.5, 0, 0), 1, "joints")
    assert 0.098 < bench.positions[0] <= 0.1
