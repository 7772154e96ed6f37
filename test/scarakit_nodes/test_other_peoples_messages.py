"""Transforms and control_msgs, wherever tf2 and that package are installed."""

import math

import pytest

from support.ros import live_arm

# isort: split
from geometry_msgs.msg import PoseStamped, TransformStamped, TwistStamped
from scarakit_msgs.srv import PlanPath, SolveIK

from scarakit_nodes._conversions import set_stamp
from support.robots import shipped_arm

pytest.importorskip("tf2_ros")
transforms = pytest.importorskip("tf2_msgs.msg")
control = pytest.importorskip("control_msgs.msg")
FollowJointTrajectory = pytest.importorskip("control_msgs.action").FollowJointTrajectory


@pytest.fixture(scope="module")
def arm():
    with live_arm() as arm:
        arm.tf = arm.probe.publisher(transforms.TFMessage, "/tf", 100)
        yield arm


def now(arm):
    return arm.probe.node.get_clock().now().nanoseconds * 1e-9


def tell(arm, parent, child, stamp, x=0.0, yaw=0.0):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.transform.translation.x = parent, x
    message.transform.rotation.z, message.transform.rotation.w = (
        math.sin(yaw / 2),
        math.cos(yaw / 2),
    )
    set_stamp(message.header.stamp, stamp)
    arm.tf.publish(transforms.TFMessage(transforms=[message]))


def solve(arm, frame, stamp):
    pose = PoseStamped()
    pose.header.frame_id, pose.pose.position.z = frame, 0.1
    set_stamp(pose.header.stamp, stamp)
    return arm.probe.call(SolveIK, "inverse_kinematics/solve", pose=pose, position_only=True)


def test_a_pose_is_taken_where_its_frame_was_at_its_stamp(arm):
    began = now(arm)

    def belt():
        tell(arm, "base_link", "belt", stamp := now(arm), 0.2 + 0.05 * (stamp - began))
        tell(arm, "belt", "part", stamp, 0.05)

    arm.probe.spin(1.5, belt)
    (solution, _) = solve(arm, "part", began + 0.7).solutions
    assert shipped_arm().forward(solution.positions).x == pytest.approx(0.285, abs=1e-6)
    assert "not known at that stamp" in solve(arm, "part", began - 5).message


def test_a_transform_from_the_future_is_stale(arm):
    arm.probe.spin(0.3, lambda: tell(arm, "base_link", "later", now(arm) + 100, 0.3))
    assert "in the future" in solve(arm, "later", 0).message


def test_a_jog_finds_its_frame_among_much_other_traffic(arm):
    jogs, message = arm.probe.publisher(TwistStamped, "cmd_twist"), TwistStamped()
    message.header.frame_id, message.twist.linear.x = "camera", 0.02
    start = shipped_arm().forward(arm.position())

    def talk():
        for number in range(30):
            tell(arm, "elsewhere", f"other_{number}", now(arm))
        tell(arm, "base_link", "camera", now(arm), yaw=-math.pi / 2)
        jogs.publish(message)

    arm.probe.wait(lambda: shipped_arm().forward(arm.states[-1].position).y < start.y - 0.01, talk)
    arm.wait_for("holding")
    assert shipped_arm().forward(arm.position()).x == pytest.approx(start.x, abs=1e-3)


def test_displacements_are_refused(arm):
    jogs = arm.probe.publisher(control.JointJog, "joint_jog")
    jog = control.JointJog(joint_names=["d3"], displacements=[0.01])
    assert arm.probe.wait(
        lambda: "displacements" in arm.statuses[-1].message, lambda: jogs.publish(jog)
    )


@pytest.mark.parametrize(
    ("tolerance", "words"),
    [
        ({"velocity": 1e-12}, "velocity is"),
        ({"acceleration": 1.0}, "acceleration"),
        ({"velocity": 50.0}, "arrived"),
    ],
)
def test_a_goals_tolerances_are_obeyed_or_refused(arm, tolerance, words):
    arm.wait_for("holding")
    program = "moves: [line: {by: [0, -0.04, 0]}]"
    goal = FollowJointTrajectory.Goal(
        trajectory=arm.probe.call(PlanPath, "path_generator/plan", program=program).trajectory,
        path_tolerance=[control.JointTolerance(name="theta1", **tolerance)],
    )
    _, result = arm.probe.send(
        FollowJointTrajectory, "velocity_controller/follow_joint_trajectory", goal
    )
    assert words in arm.probe.result(result).error_string
