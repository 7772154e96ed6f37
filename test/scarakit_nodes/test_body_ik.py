import math

import numpy as np
import pytest

from support.ros import nodes  # isort: skip

from geometry_msgs.msg import Point, Quaternion, Vector3
from scarakit_msgs.msg import BodyGoal, Code
from scarakit_msgs.srv import SolveGoals
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from scarakit_nodes._node import LATCHED
from support import ROOT, bodies


def point(*xyz):
    return Point(**dict(zip("xyz", map(float, xyz), strict=True)))


def solve(probe, *goals, **fields):
    return probe.call(SolveGoals, "body_ik/solve", goals=list(goals), **fields)


def test_a_walk_plays_until_a_request_poses_the_body():
    with nodes("body_ik", pose_file=str(ROOT / "config/poses/walk.yaml")) as (_, probe):
        pictures = probe.record(MarkerArray, "body_ik/markers", LATCHED)
        states = probe.record(JointState, "body_ik/joint_states")
        probe.wait(
            lambda: pictures and np.ptp([p.markers[0].pose.position.x for p in pictures]) > 0.2
        )
        turned = Quaternion(z=math.sin(0.1), w=math.cos(0.1))
        reply = solve(
            probe,
            BodyGoal(
                kind=BodyGoal.POSE, link="pelvis", target=point(5, 0, 0.9), orientation=turned
            ),
            BodyGoal(kind=BodyGoal.POSITION, link="left_hand", target=point(5.4, 0.3, 1.3)),
            BodyGoal(kind=BodyGoal.POLE, link="left_forearm", target=point(5, 1, 1)),
            BodyGoal(kind=BodyGoal.ORIENTATION, link="left_sole"),
            BodyGoal(
                kind=BodyGoal.ALIGN,
                link="right_sole",
                direction=Vector3(y=1.0),
                axis=Vector3(y=1.0),
            ),
            BodyGoal(kind=BodyGoal.LOOK_AT, link="eyes", target=point(9, 0, 1)),
            BodyGoal(kind=BodyGoal.POSTURE, joints=["right_elbow"], rest=[1.25]),
        )
        poses = bodies.humanoid(floating=True).forward_all(reply.q)
        assert (reply.success, reply.code, len(reply.angles)) == (True, Code.OK, 7)
        np.testing.assert_allclose(reply.q[:7], [5, 0, 0.9, 0, 0, turned.z, turned.w], atol=1e-6)
        np.testing.assert_allclose(poses["left_hand"][:3, 3], [5.4, 0.3, 1.3], atol=1e-6)
        np.testing.assert_allclose(poses["left_sole"][:3, :3], np.eye(3), atol=1e-6)
        np.testing.assert_allclose(poses["right_sole"][:3, 1], [0, 1, 0], atol=1e-6)
        probe.wait(lambda: states and list(states[-1].position) == list(reply.q[7:]))
        probe.wait(lambda: pictures[-1].markers[0].pose.position.x > 4.9)
        assert states[-1].position[states[-1].name.index("right_elbow")] == pytest.approx(1.25)
        assert {marker.header.frame_id for marker in pictures[-1].markers} == {"world"}
        assert len(pictures[-1].markers[-1].points) == 4


def test_every_refusal_has_its_code():
    with nodes("body_ik") as (_, probe):
        far = BodyGoal(link="tool0", target=point(3, 0, 0))
        assert solve(probe, far).code == Code.NOT_READY
        probe.publisher(String, "robot_description", LATCHED).publish(
            String(data=bodies.ur5_urdf())
        )
        probe.wait(lambda: solve(probe, far).code != Code.NOT_READY)
        reply = solve(probe, far)
        tool = bodies.ur5().forward(reply.q, "tool0")[:3, 3]
        assert (reply.success, reply.code) == (False, Code.UNREACHABLE)
        assert reply.distances[0] == pytest.approx(math.dist(tool, (3, 0, 0)))
        refusals = {
            "did you mean 'tool0'": solve(probe, BodyGoal(link="tool")),
            "goal 2: a position must be finite": solve(
                probe, far, BodyGoal(target=point(math.nan, 0, 0))
            ),
            "no kind 9": solve(probe, BodyGoal(kind=9)),
            "need 1 values": solve(probe, BodyGoal(kind=BodyGoal.POSTURE, joints=["j1"])),
            "6 numbers": solve(probe, far, seed=[0.0]),
            "1 to 200 goals": solve(probe),
        }
        for words, refusal in refusals.items():
            assert refusal.code == Code.BAD_INPUT and words in refusal.message
