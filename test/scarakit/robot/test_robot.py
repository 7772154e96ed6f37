"""`Robot`, on drives that the tests write as a user would."""

import math
import pickle
import sys
import threading
import time

import numpy as np
import pytest

from scarakit import (
    Code,
    Drive,
    DriveState,
    InputError,
    Line,
    MockDrive,
    Program,
    RequestFailed,
    Robot,
    Scara,
    SerialArm,
    Tool,
    Unreachable,
    Wait,
    plan,
)
from support import ROOT
from support.bodies import ur5_urdf
from support.motion import from_polyline, limit_shares
from support.robots import shipped_arm

ARM = shipped_arm()
A, B = (0.3, 0.0, 0.15), (0.3, -0.1, 0.1)
PATIENT = {"state_timeout": 5.0, "jog_timeout": 5.0, "max_lag": 1.0}


class OwnDrive:
    """Perfect motors. `hook` is called in each cycle, before the reading."""

    def __init__(self, interface="position", simulated=True):
        self.interface, self.simulated, self.hook = interface, simulated, lambda now: None
        self.q, self.velocity, self.time = ARM.home.copy(), np.zeros(3), None
        self.sent, self.switches = [], []

    def read(self, now):
        self.hook(now)
        self.q = self.q + self.velocity * (now - (self.time or now))
        self.time = now
        return DriveState(self.q, now)

    def write(self, command, now):
        self.sent.append(command)
        setattr(self, "q" if self.interface == "position" else "velocity", np.array(command))

    def set_tool(self, on, now):
        self.switches.append((on, now))


@pytest.fixture(params=["position", "velocity"])
def robot(request):
    return Robot(ARM, OwnDrive(request.param))


def test_each_kind_of_move_arrives(robot):
    assert isinstance(robot.drive, Drive)
    moves = [
        (lambda: robot.line(A, speed=0.25), A),
        (lambda: robot.go(B, elbow="left"), B),
        (lambda: robot.jump(A, 0.02, speed=math.inf), A),
        (lambda: robot.arc((0.32, -0.05, 0.125), B), B),
        (lambda: robot.circle((0.27, -0.1), turns=0.5), (0.24, -0.1, 0.1)),
        (lambda: robot.spline([(0.26, 0, 0.1), A]), A),
        (lambda: robot.line((0, 0, 0.01), relative=True), (0.3, 0, 0.16)),
        (lambda: robot.joints([0, math.pi / 2, 0.1], speed=1), (0.225, 0.175, 0.1)),
    ]
    for move, goal in moves:
        began, handle = robot.time, move()
        assert robot.pose()[:3] == pytest.approx(goal, abs=1e-6)
        assert robot.time - began == pytest.approx(handle.duration, abs=0.02)
        assert (handle.done, handle.wait().message, robot.state) == (True, "arrived", "holding")


@pytest.mark.parametrize(
    "program",
    [
        [Line(A)],
        Program([Line(A)], speed=0.5),
        plan(ARM, [Line(A)]),
        "{moves: [line: [0.3, 0, 0.15]]}",
    ],
)
def test_run_takes_any_form_of_a_program(program):
    robot = Robot(ARM)
    robot.run(program)
    assert robot.pose()[:3] == pytest.approx(A, abs=1e-6)


def test_run_takes_a_file_and_passes_on_the_tool_output(robot):
    robot.run(ROOT / "config/programs/line_and_circle.yaml")
    assert [on for on, _ in robot.drive.switches] == [True, False] * 2


def test_time_passes_only_while_a_call_waits_and_moves_queue(robot):
    first, second = robot.line(A, wait=False), robot.line(B, wait=False)
    assert (robot.time, robot.state) == (0, "moving")
    robot.sleep(first.duration + 0.1)
    assert (first.done, second.done) == (True, False)
    assert robot.time == pytest.approx(first.duration + 0.1, abs=0.002)
    robot.wait()
    assert robot.pose()[:3] == pytest.approx(B, abs=1e-6)


def test_a_stop_drops_the_queue_and_latches_and_only_a_wait_raises(robot):
    first, second = robot.line(A, wait=False), robot.line(B, wait=False)
    robot.sleep(0.3)
    robot.stop()
    robot.sleep(1)
    assert robot.state == "stopped"
    for call, words in [
        (robot.wait, "move 1"),
        (second.wait, "before it began"),
        (lambda: robot.go(A), "reset"),
        (lambda: robot.jog((0.1, 0, 0), 1), "reset"),
    ]:
        with pytest.raises(RequestFailed, match=words) as failure:
            call()
        assert failure.value.code == Code.STOPPED
    assert first.done
    robot.wait()
    robot.reset()
    assert robot.go(B).message == "arrived"


def test_a_move_can_follow_a_cancel_or_a_reset_at_once(robot):
    for end in (robot.cancel, lambda: (robot.stop(), robot.reset())):
        robot.line(B, wait=False)
        robot.sleep(0.3)
        end()
        robot.line(A, speed=1)
        assert robot.pose()[:3] == pytest.approx(A, abs=1e-6)


def test_pause_resume_and_speed_scale(robot):
    move = robot.line(A, wait=False)
    robot.sleep(0.5)
    robot.pause()
    robot.sleep(100)
    assert robot.state == "paused"
    with pytest.raises(RequestFailed, match="nothing resumes it"):
        move.wait()
    robot.speed_scale, resumed = 0.5, robot.time
    robot.resume()
    move.wait()
    assert robot.time - resumed == pytest.approx(2 * (move.duration - 0.5), abs=0.1)
    with pytest.raises(InputError, match="speed_scale"):
        robot.speed_scale = 2


def test_jogs_that_follow_at_once_do_not_brake_between():
    robot = Robot(ARM, OwnDrive())
    start = robot.pose()
    for _ in range(10):
        robot.jog((0, -0.05, 0), 0.1)
    robot.wait()
    points = ARM.forward_many(robot.drive.sent)[:, :3]
    assert np.subtract(robot.pose(), start)[:3] == pytest.approx((0, -0.05, 0), abs=5e-5)
    assert -np.diff(points[25:240, 1]) * 250 == pytest.approx(0.05, rel=1e-3)
    assert max(limit_shares(ARM, np.array(robot.drive.sent), 250)) <= 1


def test_a_jog_takes_a_yaw_rate_and_says_why_it_stands():
    robot = Robot(shipped_arm(True))
    start = robot.pose()
    robot.jog((0, 0, 0, 0.5), 1)
    robot.jog((0, 0, 0.1), 1)
    assert "d3 is at its lower limit" in robot.message
    assert robot.pose().yaw - start.yaw == pytest.approx(0.5, abs=1e-3)


def test_a_jog_into_a_jam_raises_once_the_arm_has_braked():
    robot = Robot(ARM, MockDrive(ARM, jam=True))
    with pytest.raises(RequestFailed, match="jammed") as failure:
        robot.jog((0, -0.05, 0), 5)
    assert (failure.value.code, robot.state) == (Code.FOLLOWING_ERROR, "holding")
    assert robot.time < 0.5


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda r: r.line((0.9, 0, 0.1)), Unreachable, "too far"),
        (lambda r: r.line((0.3, math.nan, 0.1)), InputError, "finite"),
        (lambda r: r.line(A, sped=1), InputError, "did you mean 'speed'"),
        (lambda r: r.run("no_such.yaml"), InputError, "no_such.yaml"),
        (lambda r: r.run(3), InputError, "a program"),
        (lambda r: r.run([3]), InputError, "move"),
        (lambda r: r.jog((1, 0), 1), InputError, "finite numbers"),
        (lambda r: r.jog((1, 0, 0), -1), InputError, "seconds"),
        (lambda r: r.sleep("long"), InputError, "a sleep"),
        (lambda r: Robot(ARM, object()), InputError, "no interface and no read and no write"),
        (lambda r: Robot(ARM, OwnDrive("torque")), InputError, "interface"),
        (lambda r: Robot(ARM, gian=3), InputError, "did you mean 'gain'"),
        (lambda r: r.line(A, speed="max"), InputError, "math.inf"),
        (lambda r: setattr(r.settings, "rate", 50), InputError, "once it is in use"),
        (lambda r: r.run(plan(Scara.load(a1=0.3), [Wait(0)])), InputError, "another shape"),
        (lambda r: Robot("arm.urdf"), InputError, "needs an Arm"),
    ],
)
def test_bad_input_is_named_and_nothing_is_sent(call, kind, words):
    robot = Robot(ARM, OwnDrive())
    with pytest.raises(kind, match=words):
        call(robot)
    robot.sleep(0.1)
    assert robot.drive.sent == []


def test_a_refused_move_is_a_request_that_failed_and_survives_pickling():
    with pytest.raises(RequestFailed) as failure:
        Robot(ARM).line((0.9, 0, 0.1))
    assert pickle.loads(pickle.dumps(failure.value)).code == Code.UNREACHABLE


def test_a_drive_that_never_answers_is_named():
    drive = OwnDrive()
    drive.read = lambda now: None
    for call in (Robot(ARM, drive).pose, lambda: Robot(ARM, drive).line(A)):
        with pytest.raises(RequestFailed, match="none of theta1") as failure:
            call()
        assert failure.value.code == Code.NOT_READY


@pytest.mark.parametrize("error", [OSError("the cable is out"), KeyboardInterrupt()])
def test_an_error_of_the_drive_or_ctrl_c_brakes_and_switches_the_tool_off(error):
    robot, errors = Robot(ARM, OwnDrive()), [error]

    def fail(now):
        if now > 0.5 and errors:
            raise errors.pop()

    robot.drive.hook = fail
    with pytest.raises(
        RequestFailed if isinstance(error, OSError) else KeyboardInterrupt
    ) as caught:
        robot.run([Tool(True), Line(B, speed=0.25)])
    assert error in (caught.value, caught.value.__cause__)
    assert (robot.state, robot.drive.switches[-1][0]) == ("holding", False)
    assert robot.time < 0.6
    assert max(limit_shares(ARM, np.array(robot.drive.sent), 250)) <= 1


def test_ctrl_c_while_a_move_is_planned_brakes_the_one_that_runs(robot):
    def moves():
        yield Line(A)
        raise KeyboardInterrupt

    robot.line(B, wait=False)
    robot.sleep(0.3)
    with pytest.raises(KeyboardInterrupt):
        robot.run(moves())
    assert (robot.state, robot.message) == ("holding", "canceled")


def test_a_drive_that_has_missed_its_commands_is_not_made_to_leap(robot):
    write = robot.drive.write
    robot.drive.write = lambda command, now: 1 / 0 if 0.15 < now < 0.19 else write(command, now)
    with pytest.raises(RequestFailed, match="write raised"):
        robot.joints((-2, 1.2, 0.02), speed=math.inf)
    robot.sleep(0.5)
    assert robot.line((0, 0, -0.01), relative=True).message == "arrived"
    if robot.drive.interface == "position":
        assert limit_shares(ARM, np.array(robot.drive.sent), 250)[0] <= 1


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_thread_that_dies_leaves_the_drive_standing_and_the_tool_off():
    drive = OwnDrive("velocity", simulated=False)
    drive.hook = lambda now: drive.velocity.any() and sys.exit()
    with Robot(ARM, drive, **PATIENT) as robot, pytest.raises(RequestFailed, match="has ended"):
        robot.run([Tool(True), Wait(0.1), Line(B)])
    assert (drive.velocity.any(), drive.switches[-1][0]) == (False, False)


def test_any_serial_arm_moves_and_jogs():
    robot = Robot(SerialArm.from_urdf(ur5_urdf()))
    start = np.array(robot.pose()[:3])
    robot.line((0.05, 0, -0.05), relative=True)
    robot.jog((0, 0.05, 0), 1)
    robot.wait()
    assert robot.pose()[:3] - start == pytest.approx((0.05, 0.05, -0.05), abs=1e-4)


@pytest.mark.parametrize("interface", ["position", "velocity"])
def test_on_the_wall_clock_a_thread_moves_the_arm_and_ends_with_the_robot(interface):
    threads, drive = threading.active_count(), OwnDrive(interface, simulated=False)
    with Robot(ARM, drive, **PATIENT) as robot:
        move, deadline = robot.line(A, speed=0.5, wait=False), time.monotonic() + 60
        while not move.done:  # with no call of the robot that waits
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert move.wait().message == "arrived"
        robot.jog((0, -0.05, 0), 0.3)
        robot.run([Tool(True), Wait(0.1), Line(B, speed=0.01)], wait=False)
        while not drive.switches:
            robot.sleep(0.05)
    assert threading.active_count() == threads
    assert not drive.velocity.any()
    assert [on for on, _ in drive.switches] == [True, False]
    if interface == "position":
        corners = [ARM.forward(ARM.home)[:3], A, (0.3, -0.1, 0.15)]
        assert np.median(from_polyline(ARM.forward_many(drive.sent)[:, :3], corners)) < 1e-3
    with pytest.raises(RequestFailed, match="closed"):
        robot.line(A)
