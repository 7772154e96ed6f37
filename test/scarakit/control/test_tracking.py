"""Planned moves. The bench's judge asserts the limits in every cycle of every test."""

import math

import numpy as np
import pytest

from scarakit import (
    Circle,
    Code,
    Controller,
    DriveState,
    Go,
    InputError,
    Joints,
    Line,
    Program,
    RequestFailed,
    Scara,
    Tool,
    Unreachable,
    Wait,
    load_program,
    plan,
    simulate,
)
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._sources.plans import PieceCheck
from scarakit._sources.reference import Reference
from scarakit._sources.track import SPACING, Track
from support import ROOT
from support.motion import from_polyline, random_program
from support.rig import Bench
from support.robots import shipped_arm

ON_CIRCLE = shipped_arm().inverse((0.33, 0, 0.15), elbow="right")
both_interfaces = pytest.mark.parametrize("interface", ["velocity", "position"])


def circle_errors(points):
    return np.hypot(np.hypot(points[:, 0] - 0.27, points[:, 1]) - 0.06, points[:, 2] - 0.15)


def simulated_circle(turns, **options):
    arm = shipped_arm()
    run = simulate(
        arm, Program([Circle((0.27, 0), turns=turns)], start=ON_CIRCLE, speed=0.25), **options
    )
    assert run.success, run.message
    return circle_errors(arm.forward_many(run.positions))


def circling(speed=0.25, turns=3, **settings):
    bench = Bench(start=ON_CIRCLE, **settings)
    return bench, bench.move(Tool(True), Circle((0.27, 0), turns=turns), speed=speed)


def test_ten_turns_stay_within_a_hundredth_of_a_millimetre():
    assert simulated_circle(10).max() < 1e-5


def test_the_open_loop_law_drifts():
    assert simulated_circle(1, gain=0).max() == pytest.approx(0.51e-3, rel=0.3)
    assert simulated_circle(10, gain=0).max() == pytest.approx(6.3e-3, rel=0.3)


def test_the_default_gain_is_stable_at_50_hz_with_delay_and_lag():
    errors = simulated_circle(6, rate=50, delay=0.04, lag=0.03)
    third = len(errors) // 3
    assert errors.max() < 0.003
    assert errors[third : 2 * third].max() < errors[:third].max() / 2


def test_a_gain_that_is_too_high_for_the_delay_aborts_the_move():
    run = simulate(shipped_arm(), [Circle((0.27, 0.13), turns=5)], gain=120, delay=0.07, lag=0.07)
    assert not run.success
    assert "max_lag" in run.message


def test_a_late_drive_is_led_by_its_measured_latency():
    bench, motion = circling(mock={"delay": 0.008})
    assert bench.finish(motion).code == Code.OK
    assert bench.controller.latency == pytest.approx(0.008, rel=0.05)
    assert circle_errors(bench.points()).max() < 1e-4


def test_an_old_measurement_is_compared_with_the_reference_of_its_time():
    bench, motion = circling()
    while motion.outcome is None:
        bench.step(measured=len(bench.track) % 10 == 0)
    assert motion.outcome.code == Code.OK
    assert circle_errors(bench.points()).max() < 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_programs_at_full_speed_finish_with_8_ms_of_delay(seed):
    arm = shipped_arm(True)
    moves = (
        random_program(arm, seed).moves
        if seed
        else load_program(ROOT / "config/programs/pallet.yaml", arm).moves
    )
    run = simulate(arm, Program(moves, speed=math.inf), delay=0.008)
    assert run.success, run.message


def test_a_noisy_arm_arrives():
    assert simulate(shipped_arm(), [Line((0.3, 0, 0.1))], noise=5e-5).success


@both_interfaces
@pytest.mark.parametrize("delay", [0, 0.008, 0.03])
def test_a_fast_move_to_the_joints_ends_does_not_pass_them(interface, delay):
    bench = Bench(mock={"delay": delay}, interface=interface)
    arm = bench.arm
    assert (
        bench.finish(bench.move(Joints(arm.upper), Joints(arm.lower), speed=math.inf)).code
        == Code.OK
    )
    bench.run(0.2)
    assert bench.within_range(2e-5)


@both_interfaces
@pytest.mark.parametrize("speed", [0.25, math.inf])
@pytest.mark.parametrize("when", [0.012, 0.06, 0.3, 0.5])
def test_a_cancel_brakes_along_the_path_within_the_limits(interface, speed, when):
    bench, motion = circling(speed, interface=interface)
    bench.run(when)
    bench.controller.cancel()
    assert bench.finish(motion).code == Code.CANCELED
    assert bench.time < when + 0.6
    assert circle_errors(bench.points()).max() < 1e-5
    assert bench.holds()
    assert bench.command == ([0, 0, 0] if interface == "velocity" else None)


@pytest.mark.parametrize("seed", range(12))
def test_pauses_and_overrides_at_random_keep_the_path_and_the_limits(seed):
    bench, rng = Bench(shipped_arm(True)), np.random.default_rng(seed)
    trajectory = plan(
        bench.arm,
        Program(random_program(bench.arm, seed).moves, speed=math.inf),
        reserve=LIVE_RESERVE,
    )
    motion, times = bench.start(trajectory), []
    while motion.outcome is None:
        if rng.random() < (0.03, 0.3)[seed % 2]:
            (bench.controller.pause if rng.random() < 0.2 else bench.controller.resume)()
            bench.controller.settings.speed_scale = rng.choice([0.3, 0.7, 1.0])
        times.append(motion.elapsed)
        bench.step()
    assert motion.outcome.code == Code.OK
    assert (
        np.abs(
            bench.arm.forward_many(trajectory.sample(times).positions)[:, :3] - bench.points(1)
        ).max()
        < 1e-5
    )


def test_speed_scale_stretches_a_move():
    bench, motion = circling(turns=1, speed_scale=0.5)
    bench.finish(motion)
    assert bench.time == pytest.approx(2 * bench.trajectory.duration, abs=0.03)


@pytest.mark.parametrize("policy", ["off", "hold"])
def test_tool_on_stop_covers_pause_and_cancel(policy):
    bench, motion = circling(tool_on_stop=policy)
    controller = bench.controller
    bench.run(0.3)
    controller.pause()
    bench.run(0.012)
    assert controller.tool, "a laser must burn until the tool stands, or it leaves a gap"
    bench.run(0.5)
    assert (controller.state, controller.tool) == ("paused", policy == "hold")
    controller.resume()
    bench.run(0.1)
    assert controller.tool
    controller.cancel()
    bench.finish(motion)
    assert controller.tool == (policy == "hold")


def test_a_program_that_only_switches_the_tool_succeeds_and_leaves_it_so():
    bench = Bench()
    assert "stays on" in plan(bench.arm, [Tool(True)]).notes[0]
    assert bench.finish(bench.move(Tool(True))).code == Code.OK
    assert bench.finish(bench.move(Wait(0.1))).code == Code.OK
    assert bench.controller.tool


@both_interfaces
def test_losing_the_readings_brakes_on_the_path_and_aborts(interface):
    bench, motion = circling(math.inf, turns=10, interface=interface)
    bench.run(0.4)
    outcome = bench.finish(motion, measured=False)
    assert outcome.code == Code.LOST
    assert "no state of theta1" in outcome.message
    assert not bench.controller.tool
    assert circle_errors(bench.points()).max() < 1e-4
    assert bench.holds()


def test_a_reference_that_runs_out_is_waited_for_on_the_path():
    bench = Bench(start=ON_CIRCLE)
    circles = [Circle((0.27, 0), turns=20, speed=math.inf)]
    coming = Track.of(plan(bench.arm, circles, start=ON_CIRCLE, reserve=LIVE_RESERVE)).pieces(
        1, 1000
    )
    reference = Reference(bench.arm, ON_CIRCLE.tolist(), SPACING)
    reference.add(next(coming))
    motion = bench.request(bench.controller._begin, reference)
    bench.run(2)
    assert 0.1 < motion.elapsed < 1
    assert bench.holds()
    for piece in coming:
        reference.add(piece)
    assert bench.finish(motion).code == Code.OK
    assert circle_errors(bench.points()).max() < 1e-5


def test_a_blocked_arm_aborts_the_move():
    bench, motion = circling()
    bench.run(0.3)
    bench.faults.jam = True
    assert bench.finish(motion).code == Code.FOLLOWING_ERROR
    assert bench.time < 0.8
    assert bench.commands[-1] == [0, 0, 0]


def test_an_arm_that_stops_short_has_not_arrived():
    bench = Bench(mock={"jam": True}, gain=0)
    outcome = bench.finish(bench.move(Line((0.002, 0, 0), relative=True)))
    assert outcome.code == Code.FOLLOWING_ERROR
    assert "mm from its goal" in outcome.message


@both_interfaces
@pytest.mark.parametrize("cycles", [125, -50])
def test_a_stall_or_a_jump_back_in_time_aborts_and_never_restarts_the_arm(interface, cycles):
    bench, motion = circling(interface=interface)
    bench.run(0.5)
    bench.faults.command_timeout, bench.judge = 0.1, None
    bench.cycles += cycles
    bench.step()
    assert motion.outcome.code == Code.LOST
    assert bench.holds()
    bench.run(0.6)
    assert bench.finish(bench.move(Go((0.3, 0, 0.1)))).code == Code.OK


def test_stop_latches_until_reset():
    bench, motion = circling()
    bench.run(0.3)
    bench.controller.stop("stopped")
    assert bench.finish(motion).code == Code.STOPPED
    for request in (lambda: bench.jog((0.1, 0, 0), 0.1), lambda: bench.move(Go((0.3, 0, 0.1)))):
        with pytest.raises(RequestFailed, match="reset"):
            request()
    bench.controller.reset()
    assert bench.finish(bench.move(Go((0.3, 0, 0.1)))).code == Code.OK


def test_a_second_move_or_a_jog_is_refused_and_the_move_goes_on():
    bench, motion = circling(turns=1)
    bench.run(0.3)
    other = plan(bench.arm, [Go((0.3, 0, 0.1))], start=bench.positions)
    for request in (
        lambda: bench.controller.follow(other),
        lambda: bench.jog((0.1, 0, 0), 0.1),
    ):
        with pytest.raises(RequestFailed, match="a move is running"):
            request()
    assert bench.finish(motion).code == Code.OK


def test_a_plan_must_start_at_the_arm_and_keep_its_present_limits():
    bench, fast = Bench(Scara.load()), [Line((0.3, 0, 0.1), speed=math.inf)]
    with pytest.raises(RequestFailed, match="from where the arm stands"):
        bench.start(plan(bench.arm, fast, start=bench.arm.home + 0.01))
    trajectory = plan(bench.arm, fast)
    bench.arm.max_speed[:] /= 4
    with pytest.raises(Unreachable, match="would need"):
        bench.start(trajectory)
    assert bench.holds()


def test_a_streamed_piece_must_be_sound():
    arm = shipped_arm()
    piece = next(Track.of(plan(arm, [Line((0.3, 0, 0.1), speed=math.inf)])).pieces())
    PieceCheck(arm, arm.home)(piece)
    faults = [
        (piece._replace(points=piece.points[::2]), Unreachable, "would need"),
        (piece._replace(first=2), InputError, "out of order"),
        (piece._replace(points=piece.points * math.nan), InputError, "malformed"),
    ]
    for bad, kind, message in faults:
        with pytest.raises(kind, match=message):
            PieceCheck(arm, arm.home)(bad)


def test_a_line_from_full_stretch_is_followed():
    bench = Bench(start=(0, 0, 0.05))
    assert bench.finish(bench.move(Line((0.3, 0.05, 0.15)))).code == Code.OK
    assert from_polyline(bench.points(), [(0.4, 0, 0.15), (0.3, 0.05, 0.15)]).max() < 1e-5


def test_positions_start_at_a_request_and_never_pull_a_restarted_arm_back():
    bench = Bench(start=(0.5, 1.0, 0.1), interface="position")
    bench.run(0.5)
    assert set(bench.commands) == {None}
    bench.finish(bench.move(Wait(0.1)))
    bench.run(0.1)
    assert bench.command == [0.5, 1.0, 0.1]
    bench.run(0.5, measured=False)
    assert bench.command is None
    bench.drive = Bench(start=(-1.0, 2.0, 0.0), interface="position").drive
    assert bench.holds()
    assert bench.command is None
    bench.finish(bench.move(Wait(0.1)))
    assert bench.command == [-1.0, 2.0, 0.0]


@pytest.mark.parametrize("sag", [0.002, 0.02])
def test_a_held_arm_that_sags_is_not_walked_along(sag):
    arm, held = shipped_arm(), [0.0, 1.2, 0.1]
    controller = Controller(arm, "position")
    controller.step(DriveState(held), 0.0)
    controller.follow(plan(arm, [Wait(0.1)], start=held))
    for cycle in range(1, 2500):
        sunk = sag * np.clip((cycle - 100) / 100, 0, 1)
        held = controller.step(DriveState([*held[:2], held[2] + sunk]), cycle / 250) or held
    assert held == [0.0, 1.2, 0.1]
    assert ("not where it was held" in controller.message) == (sag > 0.005)


@pytest.mark.parametrize("pace", [0.8, 1.0, 1.3])
def test_a_velocity_loop_that_runs_unevenly_keeps_the_path(pace):
    bench, motion = circling()
    rng, now, points = np.random.default_rng(0), bench.time, []
    while motion.outcome is None:
        now += pace * rng.uniform(0.5, 1.5) / 250 + 0.02 * (rng.random() < 0.01)
        bench.drive.write(bench.controller.step(bench.drive.read(now), now), now)
        points.append(bench.arm.forward(bench.drive.positions)[:3])
    assert motion.outcome.code == Code.OK
    assert now == pytest.approx(bench.trajectory.duration, abs=0.7)
    assert circle_errors(np.array(points)).max() < 1e-3


def test_a_position_drive_that_runs_on_through_a_late_cycle_is_no_fault():
    bench = Bench(mock={"enforce_limits": True}, interface="position")
    motion = bench.move(Joints((-2, 1.2, 0.02)), speed=1)
    bench.run(0.3)
    bench.cycles += 10
    outcome = bench.finish(motion)
    assert outcome.code == Code.OK, outcome.message


def test_a_reading_that_waited_through_a_stall_makes_the_next_one_no_jump():
    bench, _ = circling()
    bench.run(0.3)
    bench.judge, old = None, bench.drive.read(bench.time)
    bench.cycles += 100
    bench.drive.write(bench.controller.step(old, bench.time), bench.time)
    bench.run(0.3)
    assert bench.finish(bench.move(Wait(0))).code == Code.OK


def test_a_velocity_drive_is_stopped_after_a_stall_even_where_the_graph_silences_us():
    bench, _ = circling()
    bench.run(0.3)
    bench.controller._hinder("two publishers")
    bench.judge = None
    bench.cycles += 100
    bench.run(0.008)
    assert bench.commands[-2:] == [[0, 0, 0], None]


@pytest.mark.parametrize("kind", ["move", "jog"])
def test_a_request_in_the_cycle_in_which_a_hindrance_ends_is_carried_out(kind):
    bench = Bench()
    bench.controller._hinder("connecting")
    bench.run(0.1)
    assert bench.controller.state == "waiting"
    bench.controller._hinder("")
    if kind == "move":
        assert bench.finish(bench.move(Joints([0.8, 1.2, 0.02]))).code == Code.OK
    else:
        assert np.ptp(bench.jog([0.05, 0, 0], 0.5)[:, 0]) > 0.01
