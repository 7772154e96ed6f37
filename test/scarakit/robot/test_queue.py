"""Queued moves on the mock: what is commanded, cycle by cycle."""

import gc
import math
import sys
import threading

import numpy as np
import pytest

from scarakit import Circle, Code, Go, Jump, Line, MockDrive, Program, Robot, SetOutput, Wait, plan
from support.cell_suite import ARM, START, A, B, C, D, fails
from support.motion import from_polyline, limit_shares, tool_points


class Recorder(MockDrive):
    """A position drive that keeps its commands, and in which cycle each output changed."""

    def __init__(self, arm=ARM, start=START, **settings):
        super().__init__(arm, "position", start=start, enforce_limits=False, **settings)
        self.sent, self.switched = [list(start)], []

    def write(self, command, now):
        self.sent.append(command)
        super().write(command, now)

    def set_output(self, name, value, now):
        self.switched.append((name, value, len(self.sent) - 1))
        super().set_output(name, value, now)

    def points(self):
        return self._arm.forward_many(self.sent)[:, :3]

    def speeds(self):
        return np.linalg.norm(np.diff(self.points(), axis=0), axis=1) * 250


@pytest.fixture
def robot():
    return Robot(ARM, Recorder())


def test_twelve_jumps_take_little_longer_than_their_plan(robot):
    jumps = [Jump(to, 0.04, clear=0.02, speed=math.inf) for to in [D, A] * 6]
    planned = plan(ARM, jumps, start=START).duration
    for wait, most in ((False, 1.05), (True, 1.15)):
        began = robot.time
        for jump in jumps:
            robot.run([jump], wait=wait)
        robot.wait()
        assert planned < robot.time - began < most * planned
    assert max(limit_shares(ARM, np.array(robot.drive.sent), 250)) <= 1


@pytest.mark.parametrize("pause", [0, 0.004, 0.05, 0.15, 0.3])
def test_three_blended_lines_keep_their_speed_whenever_they_come_in_time(robot, pause):
    lines = [Line(to, speed=0.2, blend=0.02) for to in (B, C, D)]
    for line in lines:
        robot.run([line], wait=False)
        robot.sleep(pause)
    robot.wait()
    speeds = robot.drive.speeds()
    first, last = np.flatnonzero(speeds > 0.15)[[0, -1]]
    assert (first < 10, speeds[first:last].min() > 0.15, speeds.max() < 0.2 * 1.01) == (True,) * 3
    whole = plan(ARM, lines, start=START, reserve=0.06)
    assert (last - first) / 250 == pytest.approx(whole.duration, abs=0.06)
    assert from_polyline(robot.drive.points(), tool_points(whole)).max() < 5e-6


def test_a_move_that_comes_too_late_finds_the_arm_stopping_on_its_path(robot):
    robot.line(B, speed=0.2, blend=0.02, wait=False)
    robot.sleep(0.45)
    robot.line(C, speed=0.2)
    assert from_polyline(robot.drive.points(), [A, B, C]).max() < 5e-6


def random_stroke(rng, count):
    """Lines, part circles and joint moves that blend, with a setting after some."""
    speed, size, moves = rng.choice([0.1, 0.4, math.inf]), 10 ** rng.uniform(-2.5, -1.3), []
    for _ in range(count):
        to = (np.array([0.28, 0, 0.12]) + rng.uniform(-size, size, 3)).tolist()
        manner = {"speed": speed, "blend": size * rng.choice([0, 0.1, 0.3, 1])}
        circle = Circle((size / 4, 0), turns=rng.uniform(0.2, 2), relative=True, **manner)
        moves.append(
            [Line(to, **manner), Line(to, **manner), circle, Go(to, **manner)][rng.integers(4)]
        )
        moves += [SetOutput("laser", len(moves) / 100)] * (rng.random() < 0.4)
    return moves


@pytest.mark.parametrize("seed", range(25))
def test_moves_that_come_at_random_times_keep_the_limits_and_switch_each_output_once(seed):
    rng, start = np.random.default_rng(seed), ARM.inverse((0.28, 0, 0.12), START)
    robot, moves = Robot(ARM, Recorder(start=start)), random_stroke(rng, 12)
    for move in moves:
        handle = robot.run([move], wait=False)
        robot.sleep(handle.duration * rng.choice([0, 0.3, 0.7, 1.1]))
    robot.wait()
    assert max(limit_shares(ARM, np.array(robot.drive.sent), 250)) <= 0.975
    whole = plan(ARM, moves, start=start)
    assert robot.joint_values() == pytest.approx(
        whole.sample([whole.duration]).positions[0], abs=1e-6
    )
    seen = [value for name, value, _ in robot.drive.switched if name == "laser" and value]
    wanted = [move.value for move in moves if isinstance(move, SetOutput)]
    assert seen == sorted(set(seen) & set(wanted))  # of two in one cycle, the last counts
    assert seen[-1:] == wanted[-1:]


@pytest.mark.parametrize("speed", [0.1, math.inf])
def test_a_long_stream_of_short_blended_moves_never_stops(robot, speed):
    for step in range(1, 101):
        move = robot.line(
            (0.3 + 0.001 * (step % 2), -0.1 + 0.002 * step, 0.12),
            blend=0.001,
            speed=speed,
            wait=False,
        )
        robot.sleep(0.008 * (step > 20))
    robot.wait()
    assert move.done
    assert robot.drive.speeds()[10:-20].min() > 0.01


@pytest.mark.parametrize("delay", [0, 0.02])
@pytest.mark.parametrize("queued", [False, True])
def test_an_output_switches_within_one_cycle_of_its_place(queued, delay):
    robot = Robot(ARM, Recorder(delay=delay))
    for to in (B, A):  # so that the latency is known
        robot.line(to, speed=0.3)
    moves = [
        Line((0.3, -0.04, 0.12), blend=0.001),
        SetOutput("laser", 0.1, distance=-0.03),
        SetOutput("laser", 0.2, time=-0.05),
        SetOutput("laser", 0.3),
        SetOutput("laser", 0.4, distance=0.02),
        SetOutput("laser", 0.5, time=0.2),
        Line((0.3, 0.04, 0.12)),
    ]
    places = []
    robot.drive.set_output = lambda name, value, now: places.append(
        ARM.forward(robot.drive.positions).y
    )
    for part in [[move] for move in moves] if queued else [moves]:
        robot.run(Program(part, speed=0.2), wait=False)
    robot.wait()
    assert places == pytest.approx([-0.07, -0.05, -0.04, -0.02, 0.0], abs=0.2 / 250 * 1.01)


def test_a_setting_after_the_last_move_waits_for_its_time_and_has_no_distance(robot):
    robot.line(B, speed=0.5)
    fails(Code.BAD_INPUT, "wait=False", robot.set, "glue", True, distance=0.05)
    robot.set("pump", True, time=0.5)
    robot.sleep(0.45)
    assert not robot.output("pump")
    robot.wait()
    assert (robot.output("glue"), robot.output("pump")) == (False, True)


def test_a_stop_ends_a_wait_for_an_input(robot):
    robot.drive.inputs["never"] = lambda now: bool(now > 1 and robot.stop())
    fails(Code.STOPPED, "stopped", robot.wait_for, "never")
    assert robot.time < 1.1


def test_an_error_brakes_while_another_thread_waits_too():
    drive = MockDrive(ARM, "position", start=START, enforce_limits=False)
    drive.simulated = False
    with Robot(ARM, drive, state_timeout=5, max_lag=1) as robot:
        other = threading.Thread(
            target=lambda: fails(Code.CANCELED, "canceled", robot.wait_for, "never")
        )
        other.start()
        robot.sleep(0.5)
        with pytest.raises(ZeroDivisionError):
            robot.run([Line(B, speed=0.001)], feedback=lambda now: now.state == "moving" and 1 / 0)
        assert robot.state == "holding"
        other.join()


def test_an_analog_output_follows_the_speed_through_a_pause_and_a_scale(robot):
    robot.set("laser", 0.8, at_speed=0.2)
    robot.line(B, speed=0.1, wait=False)
    for change in (lambda: setattr(robot, "speed_scale", 0.5), robot.pause, robot.resume):
        robot.sleep(0.3)
        assert robot.output("laser") == pytest.approx(robot.drive.speeds()[-2] * 4, abs=0.005)
        change()
    robot.wait()
    values = [value for name, value, _ in robot.drive.switched if name == "laser"]
    assert (max(values), values[-1]) == (pytest.approx(0.4, rel=0.01), 0)


def test_a_script_that_has_not_noticed_a_failure_does_not_go_on(robot):
    robot.set("vacuum", True)
    robot.line(B, wait=False)
    robot.drive.settings.jam = True
    robot.sleep(1)
    robot.drive.settings.jam = False
    fails(Code.FOLLOWING_ERROR, "not begun, as the move before", robot.set, "vacuum", False)
    assert robot.output("vacuum")
    assert robot.line(C).message == "arrived"


def test_a_pause_holds_a_wait_for_an_input_and_a_jog_is_refused_in_it(robot):
    move = robot.run(
        "moves: [wait_for: {input: never, timeout: 1}, line: [0.3, 0, 0.12]]", wait=False
    )
    robot.sleep(0.5)
    fails(Code.BUSY, "a move is running", robot.jog, (0.1, 0, 0), 1)
    robot.pause()
    robot.drive.inputs["never"] = True
    robot.sleep(5)
    assert (robot.state, move.progress.line, robot.pose().y) == ("paused", 1, pytest.approx(A[1]))
    robot.resume()
    assert move.wait().message == "arrived"


def test_an_endless_queue_grows_no_memory():
    robot, blocks = Robot(ARM, MockDrive(ARM, start=START), rate=50), []
    for number in range(1500):
        robot.run([Wait(0.001), SetOutput("glue", number % 2)], wait=False)
        robot.line((0, 1e-4 * (-1) ** number, 0), relative=True, speed=1, wait=False)
        if number % 500 == 499:
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert blocks[-1] - blocks[0] < 1000  # against 2000 moves, each of which makes dozens
