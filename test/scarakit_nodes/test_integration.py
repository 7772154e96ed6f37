"""The nodes inside someone else's stack."""

import os
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT
from support.ros import PATIENT, LiveArm, live_arm, nodes

# isort: split
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from scarakit_msgs.msg import Code
from scarakit_msgs.srv import ComputeFK, SolveIK
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from scarakit._body.description import shipped_description
from scarakit_nodes import _distro
from scarakit_nodes._conversions import set_stamp
from scarakit_nodes._node import LATCHED
from scarakit_nodes._stack import NODES
from support.robots import four_joint_urdf, joint_xml, shipped_arm

LIMITS = str(ROOT / "config/joint_limits.yaml")
LINE = "{speed: 0.2, moves: [line: [0.3, 0, 0.1]]}"


def test_nodes_wait_for_the_description_topic_and_resolve_its_fixed_frames():
    table = joint_xml("mount", "fixed", "world", "base_link", (1, 0, 0.5), rpy=(0, 0, np.pi / 2))
    urdf = four_joint_urdf().replace('<link name="base_link"/>', '<link name="world"/>' + table)
    pose = PoseStamped()
    pose.header.frame_id = "world"
    pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = 1 - 0.467047, 0.328375, 0.54
    with nodes("inverse_kinematics") as (stack, probe):
        assert probe.call(SolveIK, "inverse_kinematics/solve", pose=pose).code == Code.NOT_READY
        assert "waiting for the robot's URDF" in stack.log("inverse_kinematics")
        probe.publisher(String, "robot_description", LATCHED).publish(String(data=urdf))
        solutions = probe.wait(
            lambda: probe.call(SolveIK, "inverse_kinematics/solve", pose=pose).solutions
        )
    assert list(solutions[0].positions) == pytest.approx(
        [0.5, 1.0, -0.1, np.pi * -0.5 - 1.5], abs=1e-5
    )


def test_joint_states_are_merged_and_one_silent_publisher_is_noticed():
    names = ("forward_kinematics", "velocity_controller")
    with nodes(
        *names,
        use_shipped_arm=True,
        state_timeout=0.5,
        command_interface="position",
        joints=["d3", "theta2", "theta1"],
    ) as (stack, probe):
        arm = LiveArm(stack, probe)
        commands = probe.record(Float64MultiArray, "forward_position_controller/commands")
        publisher = probe.publisher(JointState, "joint_states")
        links = JointState(name=["theta2", "finger", "theta1"], position=[1.0, 9.0, 0.5])
        slide = JointState(name=["d3"], position=[0.05], velocity=[np.nan])
        arm.wait_for("waiting", meanwhile=lambda: publisher.publish(links))
        assert not commands

        def both():
            publisher.publish(links)
            publisher.publish(slide)

        jogs, creep = (
            probe.publisher(JointState, "cmd_joint_velocity"),
            JointState(name=["d3"], velocity=[1e-6]),
        )
        probe.wait(lambda: commands, lambda: (both(), jogs.publish(creep)))
        assert list(commands[-1].data) == pytest.approx([0.05, 1.0, 0.5], abs=1e-4)
        reply = probe.wait(
            lambda: (r := probe.call(ComputeFK, "forward_kinematics/compute")).success and r, both
        )
        assert reply.pose.pose.position.x == pytest.approx(0.209835, abs=1e-6)
        arm.wait_for("holding", meanwhile=both)
        arm.wait_for("waiting", meanwhile=lambda: publisher.publish(links))
        assert "no state of d3" in arm.statuses[-1].message


def test_two_arms_with_prefixes_move_at_once_and_apart():
    def arm(prefix, **more):
        return live_arm(
            robot_description=shipped_description(prefix=prefix), limits=LIMITS, rate=100, **more
        )

    with (
        arm("left_") as left,
        arm("right_", joints="right_d3, right_theta1, right_theta2") as right,
    ):
        results = left.start(LINE)[1], right.start(LINE.replace("0.3, 0,", "0.2, 0.2,"))[1]
        assert left.probe.result(results[0]).success
        assert right.probe.result(results[1]).success
        assert shipped_arm().forward(left.position())[:3] == pytest.approx((0.3, 0, 0.1), abs=5e-4)
        assert shipped_arm().forward(right.position())[:3] == pytest.approx(
            (0.2, 0.2, 0.1), abs=5e-4
        )
        assert right.states[-1].name[0] == "right_theta1"


def test_a_move_that_was_planned_for_another_model_is_refused():
    with nodes("mock_hardware", "velocity_controller", use_shipped_arm=True, **PATIENT) as (
        stack,
        probe,
    ):
        stack.start("path_generator", robot_description=shipped_description(a1=0.23), limits=LIMITS)
        arm = LiveArm(stack, probe)
        arm.wait_for("holding")
        assert "another model" in arm.move(LINE).message
        assert arm.position() == pytest.approx(shipped_arm().home)


def test_simulated_time_may_pause_and_jump_back():
    names = ("mock_hardware", "velocity_controller", "path_generator")
    with nodes(*names, use_shipped_arm=True, use_sim_time=True, rate=100, **PATIENT) as (
        stack,
        probe,
    ):
        arm, clock = LiveArm(stack, probe), Clock()
        publisher, now = probe.publisher(Clock, "/clock"), [100.0]

        def tick():
            now[0] += 0.01
            set_stamp(clock.clock, now[0])
            publisher.publish(clock)

        def get_going(program):
            probe.wait(lambda: arm.statuses and arm.statuses[-1].state == "holding", tick)
            result = arm.start(program)[1]
            probe.wait(
                lambda: (
                    result.done()
                    or any(f.state == "moving" and f.progress > 0.1 for f in arm.feedback)
                ),
                tick,
            )
            return result

        result = get_going(LINE)
        probe.spin(2 * PATIENT["state_timeout"])
        assert not result.done(), result.result().result.message
        assert probe.result(result, tick).success
        result = get_going("{speed: 0.1, moves: [line: [0.3, 0.1, 0.1]]}")
        now[0] = 5.0
        assert probe.result(result, tick).code == Code.LOST
        probe.spin(0.5, tick)
        assert probe.result(
            get_going("{speed: 0.2, moves: [line: [0.3, -0.05, 0.1]]}"), tick
        ).success


def test_the_example_hardware_node_draws_a_line():
    with nodes(*NODES[3:], use_shipped_arm=True, command_interface="position", **PATIENT) as (
        stack,
        probe,
    ):
        command = [
            sys.executable,
            ROOT / "docs/hardware_node.py",
            "--ros-args",
            "-r",
            f"__ns:={stack.namespace}",
        ]
        stack.processes["hardware"] = subprocess.Popen(command)
        try:
            arm = LiveArm(stack, probe)
            arm.wait_for("holding")
            assert arm.move(LINE).success
            assert shipped_arm().forward(arm.position())[:3] == pytest.approx(
                (0.3, 0, 0.1), abs=5e-4
            )
        finally:
            (process := stack.processes.pop("hardware")).terminate()
            process.wait()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"rate": -5}, "the parameter rate"),
        ({"gain": "high"}, "the parameter gain"),
        ({"command_interface": "positon"}, "did you mean 'position'"),
        ({"joints": ["theta1"]}, "must name each"),
        ({"robot_description": "<robot"}, "not well-formed XML"),
        (
            {
                "robot_description": four_joint_urdf().replace('"7.85"', '"0"'),
                "real_hardware": True,
            },
            "q1: no speed limit",
        ),
    ],
)
def test_a_bad_parameter_ends_the_node_with_its_cause(parameters, message):
    with nodes(use_shipped_arm=True) as (stack, _):
        stack.start("velocity_controller", **parameters)
        assert stack.processes["velocity_controller"].wait(60) == 2
        assert message in stack.log("velocity_controller")


def test_only_a_variable_that_this_fast_dds_reads_turns_our_profile_off(monkeypatch):
    for major, ours in ((7, True), (9, False)):
        environment = {"FASTDDS_DEFAULT_PROFILES_FILE": "theirs.xml"}
        monkeypatch.setattr(os, "environ", environment)
        monkeypatch.setattr(_distro, "_rclpy_major", lambda major=major: major)
        _distro.prefer_udp()
        assert ("FASTRTPS_DEFAULT_PROFILES_FILE" in environment) == ours


def test_nodes_that_drive_a_scara_import_nothing_optional():
    imports = "; ".join(f"import scarakit_nodes.{name}" for name in NODES)
    use = f"arm = scarakit.Scara.from_urdf({four_joint_urdf()!r})"
    use += "; scarakit.simulate(arm, scarakit.parse_program('moves: [wait: 0]', arm))"
    code = f"import sys, scarakit; {imports}; {use}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numba", "matplotlib", "xacro", "svgelements", "viser", "scipy", "tqdm"} & set(
        loaded.stdout.split()
    )


def test_the_demo_draws_saves_its_picture_and_leaves_no_process(tmp_path):
    picture = tmp_path / "demo.png"
    with subprocess.Popen(
        [sys.executable, ROOT / "scripts/demo.py", picture], stdout=subprocess.PIPE, text=True
    ) as demo:
        output = demo.communicate(timeout=180)[0]
    assert demo.returncode == 0
    assert "tool_pose messages" in output
    assert picture.read_bytes().startswith(b"\x89PNG")
    left = subprocess.run(
        ["pgrep", "-f", f"__ns:=/demo_{demo.pid}$"], capture_output=True, env=os.environ
    )
    assert left.returncode == 1
