"""The prepared solvers, judged by Pinocchio and by the calls that they stand in for."""

import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from scarakit import (
    Body,
    Inertial,
    InputError,
    Link,
    ModelError,
    Scara,
    SerialArm,
    Unreachable,
    geometry,
)
from support import ROOT, bodies
from support.robots import ORDERS, random_joints, random_scara_urdf

CHAINS = {
    "ur5": bodies.ur5_urdf(),
    "seven joints": bodies.zigzag_urdf("zyzyzyz"),
    "five joints": bodies.zigzag_urdf("zyyyz", limit=1.8),
    "with a slide": random_scara_urdf(3, "RRPR", tilt=0.01),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_reaches_the_poses_of_random_joint_values_within_its_limits(name):
    body, rng = Body.from_urdf(CHAINS[name]), np.random.default_rng(0)
    twin, tool = bodies.pinocchio_twin(body), [*body.links][-1]

    def pose_at(q):
        return bodies.pinocchio_view(twin, body, q)[tool][0]

    poses = [pose_at(bodies.random_q(body, rng)) for _ in range(200)]
    for pose, q in zip(poses, body.prepare_ik(tool).solve_many(poses), strict=True):
        assert bodies.within_limits(body, q)
        assert_allclose(pose_at(q), pose, rtol=0, atol=2e-6)


def test_a_near_seed_gives_the_solution_beside_it_however_the_arguments_are_given():
    arm = SerialArm.from_urdf(bodies.ur5_urdf())
    solver, q = arm.prepare_ik(), np.array([4.0, -1.0, 1.3, -2.0, 1.0, -5.0])
    pose, seed = arm.matrix(q), q + 0.05
    frozen = pose.copy()
    frozen.flags.writeable = False
    for given in (pose, pose.tolist(), np.asfortranarray(pose), frozen, pose.round(4)):
        assert_allclose(solver.solve(given, seed.tolist()), q, atol=1e-3)
    with ThreadPoolExecutor(4) as threads:
        answers = [*threads.map(lambda _: solver.solve(pose), range(200))]
    assert np.ptp(answers, axis=0).max() == 0


@pytest.mark.parametrize(
    ("pose", "seed", "error", "words"),
    [
        (geometry.transform(None, (3, 0, 0)), None, Unreachable, "tool0 stays 2.* m and"),
        (np.diag([2.0, 1, 1, 1]), None, InputError, "no rotation"),
        (np.full((4, 4), math.nan), None, InputError, "last row"),
        (np.eye(3), None, InputError, "4x4"),
        ("pose", None, InputError, "a pose"),
        (np.eye(4), np.zeros(5), InputError, "the seed"),
        (np.eye(4), np.full(6, math.inf), InputError, "the seed"),
    ],
)
def test_what_a_chain_cannot_solve_is_named(pose, seed, error, words):
    with pytest.raises(error, match=words):
        bodies.ur5().prepare_ik("tool0").solve(pose, seed)


def test_a_body_with_a_ball_joint_is_sent_to_solve():
    with pytest.raises(ModelError, match="use solve"):
        bodies.creature().prepare_ik("hand")


@pytest.mark.parametrize("tilt", [0, 0.005])
@pytest.mark.parametrize("order", ORDERS)
def test_a_scara_gives_the_answers_of_inverse(order, tilt):
    for number in range(1 if tilt else 6):
        arm = Scara.from_urdf(random_scara_urdf(number, order, tilt))
        solver, (seed, *qs) = arm.prepare_ik(), random_joints(arm, 20 if tilt else 100, number)
        poses = arm.forward_many(qs)
        poses[::3, :2] *= 1.2  # some are out of reach, or beyond a limit
        wanted = arm.inverse_many(poses, seed)
        assert_allclose(solver.solve_many(poses, seed), wanted, rtol=0, atol=1e-7)
        for pose, q in zip(poses, wanted, strict=True):
            if np.isnan(q).any():
                with pytest.raises(Unreachable):
                    solver.solve(pose, seed)
            else:
                assert_allclose(solver.solve(pose, seed), q, rtol=0, atol=1e-7)


def test_a_scara_takes_every_form_of_a_pose_and_keeps_the_limits_that_it_was_made_with():
    arm = Scara.load(wrist=True)
    solver, q = arm.prepare_ik(), np.array([0.5, 1.0, 0.05, 0.3])
    arm.upper[0] = 0.1
    assert_allclose(solver.solve(arm.matrix(q), q), q)
    assert_allclose(solver.solve_many([arm.matrix(q)], q), [q])
    assert_allclose(solver.solve(arm.forward(q)[:3], q), q)
    for bad in (np.array([0.3, 0, 0.1, math.nan]), np.zeros(5), None):
        with pytest.raises(InputError):
            solver.solve(bad)
    assert np.isnan(solver.solve_many([[0.3, 0, 0.1, math.inf], [9, 0, 0.1, 0]])).all()


def test_one_states_torques_are_pinocchios():
    urdf, rng = random_scara_urdf(1, "RRPR"), np.random.default_rng(0)
    mass = '<inertial><origin xyz="0.1 0.02 0"/><mass value="2"/><inertia ixx="0.1" iyy="0.2" izz="0.2" ixy="0" ixz="0" iyz="0"/></inertial>'  # noqa: E501
    urdf = re.sub(r'<link name="(\w+)"/>', rf'<link name="\1">{mass}</link>', urdf)
    body, model = Body.from_urdf(urdf), pin.buildModelFromXML(urdf)
    dynamics = body.prepare_dynamics()
    for q, v, a in rng.normal(size=(20, 3, 4)):
        wanted = pin.rnea(model, model.createData(), q, v, a)
        assert_allclose(dynamics.inverse_dynamics(q, v, a), wanted, atol=1e-10)
        assert_allclose(dynamics.inverse_dynamics([*q], [*v], [*a]), wanted, atol=1e-10)
    for q in (np.zeros(3), np.full(4, math.nan)):
        with pytest.raises(InputError, match="q "):
            dynamics.inverse_dynamics(q, v, a)


def test_friction_and_gravity_count_as_in_the_ordinary_call():
    rng = np.random.default_rng(1)
    plain = bodies.creature()
    weight = Inertial(1.0, np.array([0.1, 0, 0]), np.eye(3) / 100)
    joints = [replace(joint, damping=0.3, friction=0.2) for joint in plain.joints.values()]
    body = Body(joints, [Link(name, inertial=weight) for name in plain.links])
    q, (v, a) = bodies.random_q(body, rng), rng.normal(size=(2, body.nv))
    for options in ({}, {"friction": False, "gravity": (1, 2, 3)}):
        for speed in (v, 0 * v):
            torques = body.prepare_dynamics(**options).inverse_dynamics(q, speed, a)
            assert_allclose(torques, body.inverse_dynamics(q, speed, a, **options), atol=1e-12)


def test_they_give_the_same_without_numba():
    code = """
import numpy as np, scarakit
from support import bodies
arm, q = scarakit.Scara.load(), np.array([0.2, 1.0, 0.05])
assert np.allclose(arm.prepare_ik().solve(np.array(arm.forward(q))), q)
assert np.allclose(arm.prepare_ik().solve_many([arm.forward(q)]), q)
body, q = bodies.ur5(), np.array([1.0, -1.0, 1.3, -2.0, 1.0, 0.5])
found = body.prepare_ik("tool0").solve(body.forward(q, "tool0"), [*q + 0.1])
assert np.allclose(found, q, atol=1e-4)
body, rest = bodies.humanoid(), np.zeros(bodies.humanoid().nv)
held = body.prepare_dynamics().inverse_dynamics(body.neutral, rest, rest)
assert np.allclose(held, body.gravity_torques(body.neutral))
"""
    environment = os.environ | {"SCARAKIT_NO_NUMBA": "1"}
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "test", env=environment, check=True)
