"""The stack on a mock with the faults of real drives, and on MuJoCo."""

import os

import numpy as np
import pytest

from support.ros import PATIENT, LiveArm, live_arm, nodes

# isort: split
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from scarakit_msgs.msg import Code
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from scarakit_nodes._commands import COMMAND_TOPICS
from scarakit_nodes._conversions import set_stamp
from scarakit_nodes._stack import NODES
from support.robots import shipped_arm

ARM = shipped_arm()
HOME = "{speed: 0.5, moves: [joints: [0, 1.2, 0.02]]}"
CIRCLES = "{speed: 0.1, moves: [circle: {center: [0.27, 0.12], turns: 30}]}"


def set_fault(arm, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    reply = arm.probe.call(SetParameters, "mock_hardware/set_parameters", parameters=parameters)
    assert reply.results[0].successful


@pytest.fixture(scope="module")
def arm():
    with live_arm(command_interface="position", enforce_limits=False, clock_offset=30.0) as arm:
        arm.commands = arm.probe.record(Float64MultiArray, COMMAND_TOPICS["position"])
        arm.probe.spin(0.5)
        assert arm.commands == [], "no position is sent before the first request"
        yield arm


@pytest.mark.parametrize(
    ("fault", "named"), [("jam", "jammed"), ("frozen", "frozen"), ("wrapped", "jumped")]
)
def test_a_fault_is_named_and_no_position_follows_the_brake(arm, fault, named):
    _, result = arm.start_and_get_going(CIRCLES, 0.005)
    set_fault(arm, fault, True)
    outcome = arm.probe.result(result)
    assert outcome.code == Code.FOLLOWING_ERROR
    assert named in outcome.message
    arm.probe.spin(0.3)
    braked = len(arm.commands)
    arm.probe.spin(1)
    assert len(arm.commands) == braked
    assert np.abs([command.data for command in arm.commands]).max() < 2.2
    if fault == "wrapped":
        assert not arm.move(HOME).success
    set_fault(arm, fault, False)
    arm.probe.spin(0.5)
    result = arm.move(HOME)
    assert result.success, result.message


def test_a_long_trajectory_replaces_a_running_one(arm):
    def trajectory(times, goal):
        points = [JointTrajectoryPoint(positions=[0.0, 1.2, d3]) for d3 in goal]
        for point, time in zip(points, times, strict=True):
            set_stamp(point.time_from_start, time)
        return JointTrajectory(joint_names=ARM.joint_names, points=points)

    publisher = arm.probe.publisher(JointTrajectory, "velocity_controller/joint_trajectory")
    publisher.publish(trajectory([600], [0.03]))
    arm.wait_for("moving")
    since = len(arm.statuses)
    publisher.publish(trajectory(np.linspace(1, 3, 8000), np.linspace(0.04, 0.1, 8000)))
    arm.wait_for("holding")
    assert arm.states[-1].position[2] == pytest.approx(0.1, abs=5e-4)
    assert {status.message for status in arm.statuses[since:]} == {""}


@pytest.mark.parametrize("behind", [0.7, 50.0])
def test_a_clock_that_is_far_behind_is_named(behind):
    given = {"use_shipped_arm": True, **PATIENT, "state_timeout": 0.5, "clock_offset": -behind}
    with nodes(*NODES, **given) as (stack, probe):
        arm = LiveArm(stack, probe)
        probe.wait(lambda: arm.statuses and "clock" in arm.statuses[-1].message)
        result = arm.move(HOME)
    assert not result.success
    assert "clock" in result.message


STALLS = """
import itertools, time
from scarakit_nodes._inbox import JointInbox
refresh, calls = JointInbox.refresh, itertools.count(1)
def stalling(*arguments):
    time.sleep(0.15 * (next(calls) % 40 == 0))
    refresh(*arguments)
JointInbox.refresh = stalling
"""


def test_a_reading_that_comes_during_a_stall_is_not_taken_for_another_clocks(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(STALLS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    names = "mock_hardware", "velocity_controller", "path_generator"
    with live_arm(names, command_interface="trajectory") as arm:
        result = arm.move("{speed: 0.2, moves: [circle: {center: [0.27, 0.12], turns: 2}]}")
    assert result.success, result.message


def test_the_stack_moves_mujocos_arm():
    pytest.importorskip("mujoco")
    with live_arm(physics=True) as arm:
        result = arm.move("{speed: 0.2, moves: [line: [0.3, 0, 0.1]]}")
        assert result.success, result.message
        assert ARM.forward(arm.position())[:3] == pytest.approx((0.3, 0, 0.1), abs=5e-4)


def test_the_trajectory_interface_moves_pauses_and_jogs_the_mock():
    with live_arm(command_interface="trajectory", trajectory_lead=0.1) as arm:
        _, result = arm.start_and_get_going(CIRCLES.replace("30", "1"))
        assert arm.trigger("pause").success
        arm.wait_for("paused")
        assert arm.stays_still()
        assert arm.trigger("resume").success
        assert arm.probe.result(result).success
        x, y, _ = ARM.forward_many(arm.positions())[:, :3].T
        assert np.ptp(np.hypot(x - 0.27, y - 0.12)) < 1e-4
        jogs = arm.probe.publisher(JointState, "cmd_joint_velocity")
        down = JointState(name=["d3"], velocity=[0.05])
        arm.probe.wait(lambda: arm.states[-1].position[2] > 0.04, lambda: jogs.publish(down))
        arm.wait_for("holding")
