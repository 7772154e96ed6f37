"""The five nodes together, in their ordinary work."""

import math
import signal
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT
from support.ros import live_arm

# isort: split
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Path
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from scarakit_msgs.action import Move
from scarakit_msgs.msg import Code, Motion
from scarakit_msgs.srv import ComputeFK, PlanPath, SolveIK
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker

from scarakit_nodes import Client, RequestFailed
from scarakit_nodes._node import LATCHED
from scarakit_nodes._stack import NODES
from support.robots import shipped_arm

ARM = shipped_arm()
HOME = "{speed: 1, moves: [joints: [0, 1.2, 0.02]]}"
LONG = "{speed: 0.2, moves: [tool: true, circle: {center: [0.27, 0.12], turns: 30}]}"


@pytest.fixture(scope="module")
def shared_arm():
    with live_arm(rate=250.0) as arm:
        yield arm


@pytest.fixture
def arm(shared_arm):
    shared_arm.wait_for("holding")
    assert shared_arm.move(HOME).success
    return shared_arm


def pose_at(x, y, z, quaternion=(1.0, 0.0, 0.0, 0.0), frame=""):
    message = PoseStamped()
    message.header.frame_id = frame
    point, turn = message.pose.position, message.pose.orientation
    point.x, point.y, point.z = float(x), float(y), float(z)
    turn.x, turn.y, turn.z, turn.w = quaternion
    return message


def twist(x=0.0, y=0.0, z=0.0, frame=""):
    message = TwistStamped()
    message.header.frame_id = frame
    message.twist.linear.x, message.twist.linear.y, message.twist.linear.z = x, y, z
    return message


def test_forward_kinematics_answers_and_says_what_is_wrong(arm):
    def compute(**fields):
        return arm.probe.call(ComputeFK, "forward_kinematics/compute", **fields)

    reply = compute(joint_names=["d3", "theta1", "theta2"], positions=[0.05, 0.5, 1.0])
    point, turn = reply.pose.pose.position, reply.pose.pose.orientation
    assert (point.x, point.y, point.z, reply.yaw) == pytest.approx(
        (0.209835, 0.282432, 0.15, 1.5), abs=1e-6
    )
    assert np.abs([turn.x, turn.y, turn.z, turn.w]) == pytest.approx(
        [math.cos(0.75), math.sin(0.75), 0, 0]
    )
    assert compute().yaw == pytest.approx(1.2, abs=1e-3)
    for bad in ([0.0], [math.nan, 0.0, 0.0]):
        assert compute(positions=bad).code == Code.BAD_INPUT


def test_inverse_kinematics_gives_both_elbows_or_the_reason(arm):
    def solve(pose, **fields):
        return arm.probe.call(SolveIK, "inverse_kinematics/solve", pose=pose, **fields)

    right, left = solve(pose_at(0.3, 0.1, 0.15)).solutions
    assert (right.elbow, left.elbow) == ("right", "left")
    assert list(left.positions) == pytest.approx([0.889201, -1.330392, 0.05], abs=1e-6)
    upside_down = pose_at(0.3, 0.1, 0.15, (0.0, 0.0, 0.0, 1.0))
    assert (
        solve(upside_down, position_only=True, seed=[1.0, -1.0, 0.0]).solutions[0].elbow == "left"
    )
    for pose, code, reason in [
        (upside_down, Code.UNREACHABLE, "tilt of 180 deg"),
        (pose_at(0.5, 0, 0.1), Code.UNREACHABLE, "too far"),
        (pose_at(math.nan, 0, 0.1), Code.BAD_INPUT, "finite"),
        (pose_at(0.3, 0, 0.1, frame="moon"), Code.BAD_INPUT, "unknown frame 'moon'"),
    ]:
        reply = solve(pose)
        assert (reply.success, reply.code) == (False, code)
        assert reason in reply.message


def test_a_move_gives_feedback_publishes_its_path_and_arrives(arm):
    poses = arm.probe.record(PoseStamped, "tool_pose")
    twists = arm.probe.record(TwistStamped, "tool_twist")
    traces, tools = arm.probe.record(Path, "tool_trace"), arm.probe.record(Bool, "tool_output")
    paths = arm.probe.record(Path, "planned_path", LATCHED)
    outlines = arm.probe.record(Marker, "workspace", LATCHED)
    arm.probe.wait(lambda: poses and twists and tools and paths and outlines)
    moves = [
        Motion(kind=Motion.TOOL, on=True),
        Motion(kind=Motion.LINE, to=[0.288413, 0.0, 0.18]),
        Motion(kind=Motion.TOOL),
    ]
    result = arm.move(Move.Goal(moves=moves, speed=0.1))
    assert (result.success, result.code) == (True, Code.OK)
    assert ARM.forward(arm.position())[:3] == pytest.approx((0.288413, 0, 0.18), abs=5e-4)
    progress = [f.progress for f in arm.feedback if f.state == "moving"]
    assert progress == sorted(progress)
    assert "move 2 (line)" in {f.place for f in arm.feedback}
    assert paths[-1].poses[-1].pose.position.y == pytest.approx(0, abs=1e-9)
    arm.probe.wait(lambda: traces and abs(poses[-1].pose.position.y) < 5e-4 and not tools[-1].data)
    assert any(tool.data for tool in tools)
    across = [abs(p.x - 0.288413) for pose in poses if 0.01 < (p := pose.pose.position).y < 0.15]
    assert np.median(across) < 1e-4
    assert np.median([v for t in twists if abs(v := t.twist.linear.y) > 0.05]) == pytest.approx(
        -0.1, rel=0.1
    )


@pytest.mark.parametrize(
    ("goal", "code", "reason"),
    [
        (
            {"program": "moves: [line: [0.3, 0, 0.1], line: [0.9, 0, 0.1]]"},
            Code.UNREACHABLE,
            "too far",
        ),
        ({"program": "moves: [lien: [0.3, 0, 0.1]]"}, Code.BAD_INPUT, "did you mean 'line'"),
        ({"program": str(ROOT / "config/programs/pallet.yaml")}, Code.BAD_INPUT, "expected keys"),
        ({"moves": [Motion(to=[math.nan, 0.0, 0.1])]}, Code.BAD_INPUT, "finite"),
        ({}, Code.BAD_INPUT, "either moves"),
    ],
)
def test_a_bad_goal_is_refused_and_nothing_moves(arm, goal, code, reason):
    before = arm.position()
    result = arm.move(Move.Goal(**goal))
    assert (result.success, result.code) == (False, code)
    assert reason in result.message
    assert arm.position() == pytest.approx(before, abs=1e-5)


def test_a_second_goal_and_a_jog_are_refused_and_a_cancel_ends_the_move(arm):
    jogs = arm.probe.publisher(TwistStamped, "cmd_twist")
    handle, result = arm.start_and_get_going(LONG, 0.005)
    assert arm.move(HOME).code == Code.BUSY
    arm.probe.wait(
        lambda: "a move is running" in arm.statuses[-1].message, lambda: jogs.publish(twist(z=-0.1))
    )
    arm.probe.spin(0.2)
    assert not result.done()
    handle.cancel_goal_async()
    assert arm.probe.result(result).code == Code.CANCELED
    assert arm.stays_still()
    assert not arm.statuses[-1].tool


def test_pause_resume_and_speed_scale_act_on_a_running_move(arm):
    def scale(value):
        parameters = [Parameter("speed_scale", value=value).to_parameter_msg()]
        return (
            arm.probe.call(
                SetParameters, "velocity_controller/set_parameters", parameters=parameters
            )
            .results[0]
            .successful
        )

    assert not arm.trigger("pause").success
    _, result = arm.start_and_get_going("{speed: 0.05, moves: [line: {by: [0, -0.1, 0]}]}")
    assert arm.trigger("pause").success
    arm.wait_for("paused")
    assert [scale(value) for value in (0, 1.5, math.nan, "fast", 0.5)] == [False] * 4 + [True]
    assert arm.trigger("resume").success
    arm.probe.wait(lambda: arm.statuses[-1].speed_scale == 0.5)
    assert scale(1)
    assert arm.probe.result(result).success


def test_jogs_move_the_arm_until_silence_and_stop_latches(arm):
    jogs = arm.probe.publisher(TwistStamped, "cmd_twist")
    arm.probe.wait(
        lambda: arm.states[-1].position[2] > 0.03,
        lambda: jogs.publish(twist(z=0.02, frame="tool0")),
    )
    assert arm.trigger("stop").success
    arm.wait_for("stopped", meanwhile=lambda: jogs.publish(twist(z=-0.02)))
    stopped_at = arm.position()
    arm.probe.spin(0.3, lambda: jogs.publish(twist(z=-0.02)))
    assert arm.move(HOME).code == Code.STOPPED
    assert arm.trigger("reset").success
    arm.probe.wait(
        lambda: "unknown frame" in arm.statuses[-1].message,
        lambda: jogs.publish(twist(0.1, frame="moon")),
    )
    assert arm.position() == pytest.approx(stopped_at, abs=1e-4)
    joint_jogs = arm.probe.publisher(JointState, "cmd_joint_velocity")
    turn = JointState(name=["theta1"], velocity=[-0.2])
    arm.probe.wait(lambda: arm.states[-1].position[0] < -0.05, lambda: joint_jogs.publish(turn))
    arm.wait_for("holding")
    assert arm.stays_still()


@pytest.mark.parametrize(("topic", "height"), [("goal_xy", 0.18), ("goal_pose", 0.15)])
def test_a_goal_by_topic_moves_the_arm(arm, topic, height):
    goal = (
        pose_at(0.3, 0.12, 0.15)
        if topic == "goal_pose"
        else pose_at(0.3, 0.12, 0, (0.0, 0.0, 0.0, 1.0), "base_link")
    )
    publisher = arm.probe.publisher(PoseStamped, f"path_generator/{topic}")
    arm.wait_for("moving", meanwhile=lambda: publisher.publish(goal))
    arm.probe.wait(
        lambda: math.dist(ARM.forward(arm.states[-1].position)[:3], (0.3, 0.12, height)) < 5e-4
    )
    arm.wait_for("holding")
    arm.probe.spin(0.2)


def test_a_planned_trajectory_is_one_that_the_controllers_take(arm):
    line = "line: [0.3, 0, 0.1]"
    program = f"{{speed: max, moves: [{line}, {line}, circle: {{center: [0.26, 0]}}]}}"
    trajectory = arm.probe.call(PlanPath, "path_generator/plan", program=program).trajectory
    times = [p.time_from_start.sec * 10**9 + p.time_from_start.nanosec for p in trajectory.points]
    assert np.diff(times).min() > 0
    assert not any(trajectory.points[-1].velocities)
    arm.probe.publisher(JointTrajectory, "velocity_controller/joint_trajectory").publish(trajectory)
    arm.probe.wait(
        lambda: arm.states[-1].position[2] > 0.09 or "refused" in arm.statuses[-1].message
    )
    arm.wait_for("holding")
    assert ARM.forward(arm.position())[:3] == pytest.approx((0.3, 0, 0.1), abs=5e-4)


def test_follow_joint_trajectory_executes_and_refuses(arm):
    action = pytest.importorskip("control_msgs.action").FollowJointTrajectory
    trajectory = arm.probe.call(
        PlanPath, "path_generator/plan", program="moves: [line: [0.3, 0.1, 0.18]]"
    ).trajectory
    name, feedback = "velocity_controller/follow_joint_trajectory", []
    result = arm.probe.result(
        arm.probe.send(action, name, action.Goal(trajectory=trajectory), feedback.append)[1]
    )
    assert (result.error_code, bool(feedback)) == (action.Result.SUCCESSFUL, True)
    assert ARM.forward(arm.position())[:3] == pytest.approx((0.3, 0.1, 0.18), abs=5e-4)
    trajectory.joint_names[0] = "other"
    result = arm.probe.result(arm.probe.send(action, name, action.Goal(trajectory=trajectory))[1])
    assert result.error_code == action.Result.INVALID_JOINTS


def test_diagnostics_report_the_loop(arm):
    reports = arm.probe.record(DiagnosticArray, "/diagnostics")
    (status,) = arm.probe.wait(
        lambda: [
            s for r in reports for s in r.status if s.name.startswith(arm.stack.namespace + "/")
        ][:1]
    )
    values = {pair.key: pair.value for pair in status.values}
    assert float(values["loop rate (Hz)"]) > 0
    assert values["stale inputs"] == ""
    assert {"late cycles", "following error (m)"} <= set(values)


@pytest.mark.parametrize("name", NODES)
def test_every_parameter_is_described(arm, name):
    names = arm.probe.call(ListParameters, f"{name}/list_parameters").result.names
    ours = [n for n in names if n not in ("use_sim_time", "start_type_description_service")]
    descriptors = arm.probe.call(
        DescribeParameters, f"{name}/describe_parameters", names=ours
    ).descriptors
    assert len(descriptors) > 8
    assert all(descriptor.description for descriptor in descriptors)


def test_the_client_moves_stops_and_raises(arm):
    with Client(arm.stack.namespace, timeout=60) as client:
        client.go((0.3, 0.05, 0.15), speed=1)
        client.line((0.3, 0, 0.15), speed=0.5)
        assert client.circle((0.28, 0), turns=0.5, speed=0.5).message == "arrived"
        assert client.pose()[:3] == pytest.approx((0.26, 0, 0.15), abs=1e-3)
        with pytest.raises(RequestFailed, match="too far"):
            client.line((1, 0, 0.1))
        client.stop()
        with pytest.raises(RequestFailed, match="reset") as failure:
            client.run(HOME)
        assert failure.value.code == Code.STOPPED
        client.reset()


def executable(arm, name, *words):
    command = [
        sys.executable,
        "-m",
        f"scarakit_nodes.{name}",
        "--namespace",
        arm.stack.namespace,
        *map(str, words),
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.mark.parametrize("name", ["star.csv", "plate.gcode", "drawing.svg"])
def test_drawings_run_on_the_live_stack(arm, name):
    since = len(arm.statuses)
    small = (
        []
        if name == "star.csv"
        else ["--scale", "0.1", "--lift", "0.001"]
        if "svg" in name
        else ["--scale", "0.1"]
    )
    process = executable(
        arm, "run_program", ROOT / "config/programs" / name, "--speed", "0.5", *small
    )
    arm.probe.wait(lambda: process.poll() is not None)
    assert process.returncode == 0, process.stdout.read()
    assert any(status.tool for status in arm.statuses[since:])


def test_the_jog_executable_moves_the_arm(arm):
    process = executable(arm, "jog", "--z", "-0.05", "--seconds", "0.5")
    arm.probe.wait(lambda: process.poll() is not None)
    assert process.returncode == 0, process.stdout.read()
    assert arm.position()[2] > 0.025


def test_ctrl_c_cancels_a_program_and_waits_for_standstill(arm, tmp_path):
    (tmp_path / "long.yaml").write_text(LONG)
    process = executable(arm, "run_program", tmp_path / "long.yaml")
    arm.wait_for("moving")
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[0] == "interrupted\n"
    assert process.returncode == 130
    arm.wait_for("moving", "braking", "holding")
    assert arm.statuses[-1].state == "holding"
    assert arm.stays_still()


def test_a_stop_also_ends_a_move_that_is_still_being_planned(arm):
    hops = "[jump: {by: [0, -0.01, 0], height: 0.01, clear: 0.005}, line: {by: [0, 0.01, 0]}]"
    _, result = arm.start(f"moves: [repeat: {{times: 400, moves: {hops}}}]")
    arm.probe.wait(lambda: arm.feedback)
    assert arm.trigger("stop").success
    arm.probe.wait(lambda: arm.trigger("reset").success)
    assert arm.probe.result(result).code == Code.STOPPED


def test_a_long_trajectory_neither_interrupts_a_move_nor_stalls_its_own_start(arm):
    publisher = arm.probe.publisher(JointTrajectory, "velocity_controller/joint_trajectory")
    slow = "{speed: 0.001, moves: [line: {by: [0, 0, -0.1]}]}"
    trajectory = arm.probe.call(PlanPath, "path_generator/plan", program=slow).trajectory
    assert len(trajectory.points) > 10_000
    _, result = arm.start_and_get_going("{speed: 0.1, moves: [circle: {center: [0.27, 0.14]}]}")
    publisher.publish(trajectory)
    assert arm.probe.result(result).success
    arm.probe.wait(lambda: "a move is running" in arm.statuses[-1].message)
    publisher.publish(trajectory)
    arm.probe.wait(lambda: arm.states[-1].position[2] > 0.0205)
    publisher.publish(JointTrajectory())
    arm.wait_for("holding")
