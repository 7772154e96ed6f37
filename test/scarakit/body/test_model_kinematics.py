import numpy as np
import pinocchio as pin
import pytest

import scarakit
from scarakit._body.description import read_description
from scarakit._body.urdf import parse_urdf
from scarakit._ik.kernels.tree import FRAME_SIZE, forward, placed
from scarakit._ik.tables import Tables, flat_pose
from support import SHARED, bodies, needs_shared, shared_index


def assert_agrees(body, model):
    """Both the plain kinematics, and those that the solver runs."""
    rng = np.random.default_rng(0)
    tables = Tables(body, body.links, body.joint_names)
    frames = np.zeros((len(tables.nodes), FRAME_SIZE))
    for _ in range(3):
        q = bodies.random_q(body, rng) if (body.lower <= body.upper).all() else rng.random(body.nq)
        expected = bodies.pinocchio_view(model, body, q)
        assert set(expected) >= set(body.links) - {body.root}
        forward(tables.nodes, q, frames)
        poses = body.forward_all(q)
        for link, (pose, jacobian) in expected.items():
            node, offset = tables.place(link)
            solvers = pin.XYZQUATToSE3(np.concatenate(placed(frames[node], flat_pose(offset))))
            assert np.abs(solvers.homogeneous - pose).max() < 1e-12
            assert np.abs(poses[link] - pose).max() < 1e-12
            assert np.abs(body.forward(q, link) - pose).max() < 1e-12
            assert np.abs(body.jacobian(q, link) - jacobian).max() < 1e-12


@needs_shared
@pytest.mark.parametrize("file", [row["file"] for row in shared_index("robots")])
def test_every_link_of_a_real_robot_agrees_with_pinocchio(file):
    text = (SHARED / "robots" / file).read_text()
    assert_agrees(parse_urdf(text), pin.buildModelFromXML(text))


def test_the_floating_humanoid_agrees_with_pinocchio():
    model = pin.buildModelFromXML(read_description(bodies.HUMANOID), pin.JointModelFreeFlyer())
    assert_agrees(bodies.humanoid(floating=True), model)


def test_ball_floating_and_mimic_joints_agree_with_pinocchio():
    assert_agrees(bodies.creature(), bodies.pinocchio_twin(bodies.creature()))


def test_a_dh_body_agrees_with_pinocchio_on_the_same_arm_as_a_urdf():
    body = scarakit.Body.from_dh([(0, *row) for row in bodies.UR5_TABLE])
    q = np.array([0.3, -1.1, 0.8, 2.0, -0.4, 1.3])
    model = pin.buildModelFromXML(bodies.ur5_urdf())
    pose, jacobian = bodies.pinocchio_view(model, bodies.ur5(), q)["tool0"]
    assert np.abs(body.forward(q, "tool0") - pose).max() < 1e-12
    assert np.abs(body.jacobian(q, "tool0") - jacobian).max() < 1e-12
