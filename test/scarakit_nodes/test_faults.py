"""Faults over real DDS, on a mock that protects nothing but by its velocity watchdog."""

import math
import signal
import threading

import numpy as np
import pytest

from support.ros import live_arm

# isort: split
from geometry_msgs.msg import TwistStamped
from scarakit_msgs.msg import Code
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from scarakit_nodes import Client, RequestFailed
from scarakit_nodes._commands import COMMAND_TOPICS
from support.robots import shipped_arm

ARM = shipped_arm()
HOME = "{speed: 1, moves: [joints: [0, 1.2, 0.02]]}"
CIRCLES = "{{speed: 0.2, moves: [tool: true, circle: {{center: [0.27, 0.12], turns: {}}}]}}"


@pytest.fixture(scope="module", params=["velocity", "position"])
def shared_arm(request):
    watchdog = 0.35 if request.param == "velocity" else 0.0
    settings = {
        "command_interface": request.param,
        "enforce_limits": False,
        "command_timeout": watchdog,
    }
    with live_arm(**settings, state_timeout=0.4) as arm:
        arm.interface = request.param
        yield arm


@pytest.fixture
def arm(shared_arm):
    """After every fault: no limit was passed, nothing moves by itself, and the next move works."""
    arm = shared_arm
    since = len(arm.states)
    yield arm
    arm.wait_for("holding")
    assert arm.stays_still()
    positions = np.array([s.position for s in arm.states[since:] if s.header.frame_id != "forged"])
    assert ((ARM.lower <= positions) & (positions <= ARM.upper)).all()
    result = arm.move(HOME)
    assert result.success, result.message


def end(arm, name, how=signal.SIGKILL):
    process = arm.stack.processes[name]
    process.send_signal(how)
    arm.probe.wait(lambda: process.poll() is not None)
    return process.returncode


def restart(arm, name, **parameters):
    ready = arm.stack.log(name).count("ready:")
    arm.stack.start(name, **parameters)
    arm.probe.wait(lambda: arm.stack.log(name).count("ready:") > ready)


def test_a_move_outlives_the_kinematics_nodes(arm):
    _, result = arm.start_and_get_going(CIRCLES.format(1))
    for name in ("forward_kinematics", "inverse_kinematics"):
        end(arm, name)
    assert arm.probe.result(result).success
    for name in ("forward_kinematics", "inverse_kinematics"):
        restart(arm, name)


def test_killed_hardware_aborts_the_move_and_is_not_pulled_back_when_it_returns(arm):
    _, result = arm.start_and_get_going(CIRCLES.format(30), 0.01)
    end(arm, "mock_hardware")
    outcome = arm.probe.result(result)
    assert outcome.code in (Code.LOST, Code.FOLLOWING_ERROR)
    arm.wait_for("waiting")
    arm.probe.spin(0.7)
    restart(arm, "mock_hardware", start=[-1.0, 2.0, 0.1])
    arm.wait_for("holding")
    assert arm.position() == pytest.approx([-1.0, 2.0, 0.1])


def test_a_killed_controller_leaves_the_arm_standing_and_the_client_answered(arm):
    _, result = arm.start_and_get_going(CIRCLES.format(30), 0.01)
    end(arm, "velocity_controller")
    assert arm.probe.result(result).code == Code.LOST
    assert arm.stays_still()
    resting = arm.position()
    restart(arm, "velocity_controller")
    arm.wait_for("holding")
    assert arm.position() == pytest.approx(resting, abs=1e-9)


def test_a_killed_generator_brakes_the_arm_and_the_client_meets_its_deadline(arm):
    killed = []

    def kill_once_moving(feedback):
        if feedback.progress > 0.01 and feedback.state == "moving" and not killed:
            killed.append(arm.stack.processes["path_generator"].kill())

    with (
        Client(arm.stack.namespace, timeout=4) as client,
        pytest.raises(RequestFailed, match="silent"),
    ):
        client.run(CIRCLES.format(30), feedback=kill_once_moving)
    arm.wait_for("holding")
    assert "generator" in arm.statuses[-1].message
    assert not arm.statuses[-1].tool
    restart(arm, "path_generator")


@pytest.mark.parametrize(
    ("name", "how"), [("velocity_controller", signal.SIGTERM), ("path_generator", signal.SIGINT)]
)
def test_an_exit_brakes_holds_and_is_clean(arm, name, how):
    commands = arm.probe.record(Float64MultiArray, COMMAND_TOPICS[arm.interface])
    tools = arm.probe.record(Bool, "tool_output")
    _, result = arm.start_and_get_going(CIRCLES.format(30), 0.01)
    arm.probe.wait(lambda: commands and tools)
    assert end(arm, name, how) == 0
    assert arm.probe.result(result).code == Code.STOPPED
    assert arm.stays_still()
    held = [0, 0, 0] if arm.interface == "velocity" else pytest.approx(arm.position(), abs=1e-6)
    assert list(commands[-1].data) == held
    assert not tools[-1].data
    restart(arm, name)


def test_a_stalled_controller_aborts_and_does_not_move_on(arm):
    _, result = arm.start_and_get_going(CIRCLES.format(30), 0.01)
    controller = arm.stack.processes["velocity_controller"]
    controller.send_signal(signal.SIGSTOP)
    try:
        arm.probe.spin(0.8)
        resting = arm.position()
    finally:
        controller.send_signal(signal.SIGCONT)
    assert arm.probe.result(result).code == Code.LOST
    assert arm.position() == pytest.approx(resting, abs=0.01)


def test_floods_of_bad_messages_move_nothing_and_do_not_flood_the_log(arm):
    twists = arm.probe.publisher(TwistStamped, "cmd_twist")
    states = arm.probe.publisher(JointState, "joint_states")
    trajectories = arm.probe.publisher(JointTrajectory, "velocity_controller/joint_trajectory")
    commands = arm.probe.publisher(Float64MultiArray, COMMAND_TOPICS[arm.interface])
    bad = [TwistStamped() for _ in range(3)]
    bad[0].twist.linear.x, bad[1].twist.angular.z = math.nan, math.inf
    bad[2].twist.linear.x, bad[2].header.stamp.sec = 0.1, 1000
    forged = JointState(name=["theta1"], position=[math.nan])
    forged.header.frame_id = "forged"
    wild = JointTrajectory(
        joint_names=ARM.joint_names, points=[JointTrajectoryPoint(positions=[math.inf] * 3)]
    )

    def flood():
        for message in bad * 5:
            twists.publish(message)
        states.publish(forged)
        trajectories.publish(wild)
        commands.publish(Float64MultiArray(data=[math.nan] * 3))
        commands.publish(Float64MultiArray(data=[1.0]))

    before, lines = arm.position(), arm.stack.log("velocity_controller").count("\n")
    arm.probe.spin(1.5, flood)
    arm.probe.spin(0.2)
    assert arm.position() == pytest.approx(before, abs=1e-5)
    assert 0 < arm.stack.log("velocity_controller").count("\n") - lines < 15
    assert all(process.poll() is None for process in arm.stack.processes.values())


def test_a_flood_of_huge_twists_stops_at_the_limit(arm):
    twists, message = arm.probe.publisher(TwistStamped, "cmd_twist"), TwistStamped()
    message.twist.linear.z = -1e9
    arm.probe.wait(
        lambda: arm.states[-1].position[2] > 0.149,
        lambda: [twists.publish(message) for _ in range(50)],
    )
    assert "d3 is at its upper limit" in {status.message for status in arm.statuses}


def test_of_two_clients_at_once_each_gets_an_answer(arm):
    outcomes = []

    def drive(goal):
        with Client(arm.stack.namespace, timeout=60) as client:
            client.pose()
            together.wait()
            try:
                client.line(goal)
                outcomes.append(Code.OK)
            except RequestFailed as failure:
                outcomes.append(failure.code)

    together = threading.Barrier(2)
    threads = [threading.Thread(target=drive, args=[(0.3, y, 0.1)]) for y in (0, 0.05)]
    for thread in threads:
        thread.start()
    arm.probe.wait(lambda: len(outcomes) == 2)
    assert Code.OK in outcomes
    assert set(outcomes) <= {Code.OK, Code.BUSY}
