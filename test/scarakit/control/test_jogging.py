import math

import numpy as np
import pytest

from scarakit import InputError, RequestFailed, Scara
from support.motion import from_polyline
from support.rig import Bench
from support.robots import four_joint_urdf, shipped_arm

FOUR = Scara.from_urdf(four_joint_urdf())


def speeds(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1) * 250


def test_a_four_joint_arm_gets_the_textbook_rates():
    bench = Bench(FOUR, (0, math.pi / 2, -0.1, 0))
    bench.jog((0.05, 0, 0), 0.15)
    assert bench.command == pytest.approx([0, -0.166667, 0, 0.166667], abs=0.003)
    assert bench.controller.message == ""


@pytest.mark.parametrize("interface", ["velocity", "position"])
def test_silence_brakes_to_exact_zeros(interface):
    bench = Bench(interface=interface)
    bench.jog((0, -0.1, 0), 1)
    bench.run(0.25)
    assert bench.controller.state == "holding"
    assert bench.holds()
    assert interface == "position" or bench.command == [0, 0, 0]


def test_the_speed_is_capped_and_scaled():
    for scale in (1.0, 0.2):
        points = Bench(speed_scale=scale).jog((-3, -4, 0), 0.4)
        assert speeds(points)[-1] == pytest.approx(0.25 * scale, rel=0.002)


def test_the_tool_frame_turns_with_the_tool():
    bench = Bench()
    step = np.diff(bench.jog((0.01, 0, 0.01), 0.2, "tool")[[0, -1]], axis=0)[0]
    assert step / np.linalg.norm(step) * math.sqrt(2) == pytest.approx(
        [math.cos(1.2), math.sin(1.2), -1], abs=0.01
    )


def test_joints_can_be_jogged():
    bench = Bench()
    bench.jog((0.2, 0, 0.01), 0.3, "joints")
    assert bench.command == pytest.approx([0.2, 0, 0.01])


@pytest.mark.parametrize("interface", ["velocity", "position"])
@pytest.mark.parametrize("mock", [{}, {"delay": 0.02, "lag": 0.02}, {"noise": 1e-5}])
def test_a_slide_stops_within_a_millimetre_of_its_end_and_leaves_at_once(interface, mock):
    bench = Bench(mock=mock, interface=interface)
    start = bench.points()[0]
    points = bench.jog((0, -0.15, -0.2), 2)
    assert 0.149 < bench.positions[2] <= 0.15
    assert bench.within_range()
    assert "d3 is at its upper limit" in bench.controller.message
    assert from_polyline(points, [start, start + np.array([0, -0.3, -0.4])]).max() < 3e-4
    if interface == "velocity":
        rates = np.array(bench.commands)[:, 2]
        assert rates.min() >= 0
        assert np.diff(rates[100:]).max() < 2e-3, "it chatters"
    assert bench.jog((0, 0, 0.2), 0.1)[-1, 2] > 0.056


@pytest.mark.parametrize("heading", np.linspace(0, math.tau, 8, endpoint=False))
def test_any_direction_holds_until_the_arm_stops_and_says_why(heading):
    bench = Bench()
    start, direction = bench.points()[0], np.array([math.cos(heading), math.sin(heading), 0])
    points = bench.jog(0.25 * direction, 4)
    assert from_polyline(points, [start, start + direction]).max() < 3e-4
    assert speeds(points).max() < 0.253
    assert bench.command == [0, 0, 0]
    assert bench.controller.message
    assert bench.within_range()
    back = bench.jog(-0.25 * direction, 0.5)
    assert (back[0] - back[-1]) @ direction > 0.05
    assert speeds(back).max() < 0.255
    bench.run(0.4)


@pytest.mark.parametrize("elbow", [(-2.6, 2.6), (-2.6, 0.0)])
def test_from_full_stretch_up_works_outward_holds_and_inward_bends(elbow):
    bench = Bench(Scara.from_urdf(four_joint_urdf(elbow=elbow)), (0, 0, -0.1, 0))
    assert bench.jog((0, 0, 0.05), 0.5)[-1, 2] > 0.06
    assert bench.jog((0.05, 0, 0), 0.5)[-1, 0] == pytest.approx(0.65, abs=1e-9)
    assert (
        "edge of its reach" if elbow[1] else "q2 is at its upper limit"
    ) in bench.controller.message
    x, y, _ = bench.jog((-0.05, 0, 0), 1)[-1]
    assert x < 0.617
    assert abs(y) < 1e-3
    assert bench.within_range()


def test_an_arm_outside_a_limit_moves_only_back_in():
    bench = Bench(start=(0, 1.2, -0.01))
    for twist in ((0, 0, 0.1), (0, -0.1, 0)):
        assert np.ptp(bench.jog(twist, 0.2), axis=0).max() == 0
        assert "outside" in bench.controller.message
    bench.jog((0, 0, -0.1), 0.3)
    assert bench.positions[2] > 0


def test_the_box_bounds_a_jog():
    bench = Bench(Scara.load(box=(0.2, 0.05, 0.1, 0.35, 0.2, 0.2)))
    assert 0.05 <= bench.jog((0, -0.25, 0), 2)[:, 1].min() < 0.051
    assert "box" in bench.controller.message
    assert bench.jog((0.05, 0, 0), 0.5)[-1, 0] > 0.3


def test_what_the_arm_cannot_make_is_ignored_and_named():
    bench = Bench(shipped_arm())
    assert np.ptp(bench.jog((0, 0, 0, 0.5, 0, 0.5), 0.1), axis=0).max() == 0
    assert "a tilt or a yaw without a wrist" in bench.controller.message


@pytest.mark.parametrize(
    "twist", [[math.nan, 0, 0], [0, math.inf, 0, 0, 0, 0], [0.1] * 5, "123", 1]
)
def test_a_bad_twist_is_refused_and_ends_the_jog_before(twist):
    bench = Bench(jog_timeout=5)
    bench.jog((0, -0.05, 0), 0.1)
    with pytest.raises(InputError, match="finite numbers"):
        bench.controller.jog(twist)
    bench.run(0.2)
    assert bench.holds()


def test_with_two_joints_outside_either_may_come_back_alone():
    bench = Bench(start=(2.32, 1.2, 0.153))
    bench.jog((0, 0, -0.05), 0.3, "joints")
    assert bench.positions[2] < 0.15


@pytest.mark.parametrize("interface", ["velocity", "position"])
def test_a_jog_that_the_arm_does_not_follow_ends_until_it_is_let_go(interface):
    bench = Bench(interface=interface)
    bench.faults.jam = True
    with pytest.raises(RequestFailed, match="does not follow"):
        bench.jog((0.5, 0, 0), 0.3, "joints")
    for _ in range(5):
        bench.run(0.3)
        with pytest.raises(RequestFailed, match="does not follow"):
            bench.jog((0.5, 0, 0), 0.1, "joints")
    assert bench.holds()
    bench.faults.jam = False
    bench.run(1)
    bench.jog((0.5, 0, 0), 0.3, "joints")
    assert bench.positions[0] > 0.1


@pytest.mark.parametrize("gain", [0.9, 1.1])
def test_a_velocity_drive_that_gains_or_loses_is_jogged_to_its_end_and_no_farther(gain):
    bench = Bench()
    write, bench.judge = bench.drive.write, None
    bench.drive.write = lambda command, now: write([gain * w for w in command], now)
    bench.jog((0, 0, -0.1), 3)
    assert 0.148 < bench.positions[2] <= 0.15


@pytest.mark.parametrize("event", ["cancel", "pause"])
def test_a_stream_of_jogs_does_not_override_a_cancel_or_a_pause(event):
    bench = Bench()
    bench.jog((0, -0.1, 0), 0.3)
    getattr(bench.controller, event)()
    bench.run(0.2)
    with pytest.raises(RequestFailed, match="let go"):
        bench.jog((0, -0.1, 0), 0.1)
    bench.controller.jog((0, 0, 0))
    assert np.ptp(bench.jog((0, -0.1, 0), 0.3)[:, 1]) > 0.02
