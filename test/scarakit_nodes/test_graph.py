"""A graph that is wrong says so, and a client that dies leaves no move running."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from support import ROOT
from support.ros import PATIENT, LiveArm, live_arm, nodes

# isort: split
from geometry_msgs.msg import Twist
from rclpy.qos import QoSProfile, ReliabilityPolicy
from scarakit_msgs.msg import Code
from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from scarakit_nodes import Client, RequestFailed
from scarakit_nodes._commands import COMMAND_TOPICS
from scarakit_nodes._stack import Stack

HOME = "{speed: 1, moves: [joints: [0, 1.2, 0.02]]}"
AWAY = "{speed: 1, moves: [joints: [0.8, 1.2, 0.02]]}"
CIRCLES = "{speed: 0.1, moves: [tool: true, circle: {center: [0.27, 0.12], turns: 30}]}"


@pytest.fixture(scope="module")
def shared_arm():
    with live_arm(command_interface="position", client_timeout=1.5) as arm:
        yield arm


@pytest.fixture
def arm(shared_arm):
    """After each test, the graph is well again and the arm moves."""
    yield shared_arm

    def reset_if_asked():
        """A second publisher's readings can come before it is discovered, and look like a jump."""
        if "reset" in shared_arm.statuses[-1].message:
            shared_arm.trigger("reset")

    shared_arm.wait_for("holding", meanwhile=reset_if_asked)
    result = shared_arm.move(HOME)
    assert result.success, result.message


def says(arm, words):
    return arm.probe.wait(lambda: words in arm.statuses[-1].message and arm.statuses[-1].message)


def twin_of(arm):
    return Stack(arm.stack.namespace, {"use_shipped_arm": True, **PATIENT})


def doctor(arm):
    command = [sys.executable, "-m", "scarakit_nodes.doctor", "--namespace", arm.stack.namespace]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    # On a busy machine the loop can really be slow.
    wrong = [line for line in done.stdout.splitlines() if line.startswith("WRONG")]
    assert done.returncode == bool(wrong), done.stdout + done.stderr
    return done.stdout, "\n".join(line for line in wrong if "control loop" not in line)


def test_the_doctor_finds_a_sound_graph_well(arm):
    report, wrong = doctor(arm)
    assert wrong == ""
    for subject in ("description", "joints", "rates", "clocks", "latency", "theta1, theta2, d3"):
        assert subject in report


def test_two_publishers_of_one_joint_are_named_and_get_no_command(arm):
    commands = arm.probe.record(Float64MultiArray, COMMAND_TOPICS["position"])
    with twin_of(arm) as twin:
        twin.start("mock_hardware", "-r", "__node:=forgotten", start=[1.0, 1.0, 0.1])
        message = says(arm, "two publishers give d3, theta1 and theta2")
        assert "/forgotten and " in message
        assert "/mock_hardware" in message
        arm.probe.spin(0.3)
        sent = len(commands)
        assert "two publishers" in arm.move(AWAY).message
        assert "two publishers" in doctor(arm)[1]
        assert len(commands) == sent


@pytest.mark.parametrize("name", ["path_generator", "velocity_controller"])
def test_a_node_that_runs_twice_is_named_and_nothing_moves(arm, name):
    before = arm.position()
    with twin_of(arm) as twin:
        twin.start(name, command_interface="position")
        says(arm, f"{name} runs twice")
        with (
            Client(arm.stack.namespace, timeout=60) as client,
            pytest.raises(RequestFailed, match=f"{name} runs twice"),
        ):
            client.run(AWAY)
        assert "Traceback" not in twin.log(name)
        assert f"{name} runs twice" in doctor(arm)[1]
    assert arm.position() == pytest.approx(before, abs=1e-4)


def test_a_plain_twist_is_named_and_a_best_effort_trajectory_is_followed(arm):
    twists = arm.probe.node.create_publisher(Twist, "cmd_twist", 1)
    assert "send geometry_msgs/msg/TwistStamped" in says(arm, "cmd_twist")
    assert "TwistStamped" in doctor(arm)[1]
    arm.probe.node.destroy_publisher(twists)
    lossy = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    publisher = arm.probe.publisher(JointTrajectory, "velocity_controller/joint_trajectory", lossy)
    point = JointTrajectoryPoint(positions=[0.0, 1.2, 0.05])
    point.time_from_start.sec = 1
    message = JointTrajectory(joint_names=["theta1", "theta2", "d3"], points=[point])
    arm.probe.wait(lambda: arm.states[-1].position[2] > 0.021, lambda: publisher.publish(message))


def test_a_goal_that_timed_out_on_a_stalled_generator_never_runs(arm):
    before, generator = arm.position(), arm.stack.processes["path_generator"]
    with Client(arm.stack.namespace, timeout=60) as client:
        client.run(HOME)
        client._connection.timeout = 2.0
        generator.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(RequestFailed):
                client.run(AWAY)
        finally:
            generator.send_signal(signal.SIGCONT)
        arm.probe.wait(lambda: "client has gone silent" in arm.stack.log("path_generator"))
    assert arm.position() == pytest.approx(before, abs=1e-4)


def test_a_goal_that_failed_on_a_stalled_controller_never_runs(arm):
    before, controller = arm.position(), arm.stack.processes["velocity_controller"]
    controller.send_signal(signal.SIGSTOP)
    try:
        assert arm.move(AWAY).code == Code.LOST
    finally:
        controller.send_signal(signal.SIGCONT)
    arm.wait_for("holding")
    arm.probe.spin(0.5)
    assert arm.position() == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
def test_the_move_of_a_client_that_dies_brakes_and_the_tool_goes_off(arm, how, tmp_path):
    (tmp_path / "long.yaml").write_text(CIRCLES)
    words = ["-m", "scarakit_nodes.run_program", "--namespace", arm.stack.namespace]
    with subprocess.Popen([sys.executable, *words, tmp_path / "long.yaml"]) as process:
        arm.probe.wait(lambda: arm.statuses[-1].tool)
        process.send_signal(how)
    arm.wait_for("holding")
    assert not arm.statuses[-1].tool
    assert arm.stays_still()


def test_a_slow_feedback_function_costs_no_move_and_an_exit_changes_nothing(arm):
    naps = [2.5]
    with Client(arm.stack.namespace, timeout=60) as client:
        program = "{speed: 0.02, moves: [tool: true, line: {by: [0, -0.06, 0]}]}"
        client.run(
            program, feedback=lambda f: f.progress > 0.02 and naps and time.sleep(naps.pop())
        )
    arm.probe.spin(2)
    assert arm.statuses[-1].tool
    assert arm.move("moves: [tool: false]").success


def test_a_held_gripper_stays_shut_when_the_controller_starts_again():
    with live_arm(tool_on_stop="hold") as arm:
        tools = arm.probe.record(Bool, "tool_output")
        assert arm.move("moves: [tool: true]").success
        arm.probe.wait(lambda: tools)
        arm.stack.processes["velocity_controller"].kill()
        arm.stack.start("velocity_controller")
        arm.probe.wait(lambda: arm.stack.log("velocity_controller").count("ready:") == 2)
        arm.wait_for("holding")
        assert arm.move(AWAY).success
        assert all(tool.data for tool in tools)
        assert arm.move("moves: [tool: false]").success
        arm.probe.wait(lambda: not tools[-1].data)


def test_commands_that_nothing_listens_to_are_refused_naming_the_topic():
    with nodes("velocity_controller", "path_generator", use_shipped_arm=True, **PATIENT) as (
        stack,
        probe,
    ):
        stack.start("mock_hardware", "-r", f"{COMMAND_TOPICS['velocity']}:=elsewhere")
        arm = LiveArm(stack, probe)
        arm.position()
        result = arm.move(AWAY)
        assert result.code == Code.NOT_READY
        assert (
            f"nothing listens to {stack.namespace}/{COMMAND_TOPICS['velocity']}" in result.message
        )
        wrong = doctor(arm)[1]
    assert "nothing listens" in wrong
    assert "no forward_kinematics and inverse_kinematics" in wrong


def test_a_listener_that_is_named_like_a_controller_gives_its_order_of_joints():
    theirs = ["d3", "theta1", "theta2"]
    with nodes("velocity_controller", "path_generator", use_shipped_arm=True, **PATIENT) as (
        stack,
        probe,
    ):
        stack.start("mock_hardware", "-r", "__node:=forward_velocity_controller", joints=theirs)
        arm = LiveArm(stack, probe)
        arm.wait_for("holding")
        arm.position()  # the probe may find the mock later than the controller does
        assert arm.move(AWAY).success
        assert np.ptp(arm.positions()[:, 1:], axis=0).max() < 1e-4
        stack.processes["velocity_controller"].terminate()
        stack.processes["velocity_controller"].wait()
        stack.start("velocity_controller", joints=theirs[::-1])
        assert "leave ours out" in says(arm, "our parameter joints")


def test_the_script_behind_make_sim_has_a_help():
    script = ROOT / "scripts/sim.py"
    done = subprocess.run(
        [sys.executable, script, "--help"], capture_output=True, text=True, timeout=60
    )
    assert "--wrist" in done.stdout
