"""The centre of mass as a goal, judged by Pinocchio."""

import json

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from scarakit import (
    CenterOfMassGoal,
    InputError,
    Keyframe,
    ModelError,
    PositionGoal,
    PostureGoal,
    Trunk,
)
from scarakit._body.description import read_description
from scarakit._ik.kernels.joints import move
from scarakit._ik.kernels.terms import add_term
from scarakit._ik.kernels.tree import FRAME_SIZE, forward
from support import ROOT, bodies, command

FEET = ["left_sole", "right_sole"]
FAR_REACH = PositionGoal("right_palm", (0.7, -0.2, 0.9))


def center_by_pinocchio(body, q):
    model = pin.buildModelFromXML(
        read_description(bodies.HUMANOID, None), pin.JointModelFreeFlyer()
    )
    full = pin.neutral(model)
    for name in body.joint_names:
        joint = model.joints[model.getJointId(name)]
        full[joint.idx_q : joint.idx_q + joint.nq] = q[body.q_slice(name)]
    return pin.centerOfMass(model, model.createData(), full)


def test_the_centre_of_mass_is_pinocchios():
    body = bodies.humanoid(floating=True)
    q = bodies.random_q(body, np.random.default_rng(0))
    assert_allclose(body.center_of_mass(q), center_by_pinocchio(body, q), atol=1e-12)


@pytest.mark.parametrize(
    "goal",
    [
        CenterOfMassGoal((0.1, 0.2, 0.3), up=None),
        CenterOfMassGoal(over=FEET, up=(1, 2, 3)),
        CenterOfMassGoal((0.1, 0, 0), over="left_sole", radius=0.01),
    ],
)
def test_its_jacobian_matches_finite_differences(goal):
    body = bodies.humanoid(floating=True)
    problem, q = body._problem([goal], None, None), bodies.random_q(body, np.random.default_rng(1))
    (nodes, joints, terms), row = problem.tables, problem.wishes([[goal]]).targets[0, 0]

    def evaluate(step):
        moved, frames = q.copy(), np.zeros((len(nodes), FRAME_SIZE))
        residual, jacobian = np.zeros(3), np.zeros((3, body.nv))
        move(joints, q, step, False, moved)
        forward(nodes, moved, frames)
        add_term(nodes, frames, terms[0], row, residual, jacobian)
        return residual, jacobian

    slopes = [(evaluate(s)[0] - evaluate(-s)[0]) / 2e-6 for s in 1e-6 * np.eye(body.nv)]
    assert np.abs(slopes).max() > 0.05
    assert_allclose(evaluate(np.zeros(body.nv))[1], np.transpose(slopes), atol=1e-7)


@pytest.mark.parametrize(
    ("goal", "over", "radius"),
    [
        (CenterOfMassGoal(over=FEET), (0, 0), 0),
        (CenterOfMassGoal(over=FEET, radius=0.03), (0, 0), 0.03),
        (CenterOfMassGoal((0.05, -0.1, 0)), (0.05, -0.1), 0),
    ],
)
def test_a_humanoid_that_reaches_far_keeps_its_weight_over_its_feet(goal, over, radius):
    body = bodies.humanoid(floating=True)
    goals = [*bodies.planted_feet(), FAR_REACH, PostureGoal(bodies.STANDING)]
    tipping = body.solve(goals, bodies.STANDING)
    assert center_by_pinocchio(body, tipping.q)[0] > 0.06
    result = body.solve([*goals, goal], bodies.STANDING)
    assert result.reached
    beside = np.linalg.norm(center_by_pinocchio(body, result.q)[:2] - over)
    assert beside == pytest.approx(radius, abs=1e-3 if radius else 2e-6)
    assert beside < radius + 2e-6


def test_a_trunk_shifts_its_weight_smoothly_between_keyframes_and_says_how_far_it_misses():
    body = Trunk.load("five_links").body
    keys = [Keyframe(time, [CenterOfMassGoal((x, 0, 0))]) for time, x in ((0, 0.0), (1, 0.03))]
    frames = body.animate(keys)
    shifts = [body.center_of_mass(q)[0] for q in frames.q]
    assert frames.reached.all()
    assert_allclose(shifts, 0.03 * frames.times**2 * (3 - 2 * frames.times), atol=2e-6)
    far = body.solve(CenterOfMassGoal((1, 0, 0)))
    assert far.errors[0] == pytest.approx([1 - body.center_of_mass(far.q)[0], 0], abs=1e-4)


def test_what_is_wrong_with_it_is_named():
    with pytest.raises(ModelError, match="no centre of mass"):
        bodies.creature().solve(CenterOfMassGoal())
    with pytest.raises(InputError, match="left_soul"):
        bodies.humanoid().solve(CenterOfMassGoal(over=["left_soul"]))
    with pytest.raises(InputError, match="at most one"):
        bodies.humanoid().solve([CenterOfMassGoal(), CenterOfMassGoal()])
    for wrong in ({"radius": -1}, {"over": 3}, {"up": (0, 0, 0)}, {"target": (0, 0)}):
        with pytest.raises(InputError):
            CenterOfMassGoal(**wrong)


def test_the_shipped_pose_stands_on_one_leg(capsys):
    status, out, _ = command(capsys, "pose", ROOT / "config/poses/balance.yaml", "--json")
    body, q = bodies.humanoid(floating=True), np.array(json.loads(out)["q"])
    assert status == 0
    assert_allclose(center_by_pinocchio(body, q)[:2], (0, 0.1), atol=2e-6)


def test_last_counts_from_the_support():
    body = bodies.humanoid(floating=True)
    result = body.solve(CenterOfMassGoal(over="left_sole"), last=6)
    moved = {
        name for name in body.joint_names if (result.q != body.neutral)[body.q_slice(name)].any()
    }
    assert result.reached and moved and all(name.startswith("left_") for name in moved)
    with pytest.raises(InputError, match="no goal names a link"):
        body.solve(CenterOfMassGoal(), last=6)


@pytest.mark.parametrize("other", [{"over": FEET[:1]}, {"over": FEET, "up": (0, 0, -1)}])
def test_keyframes_keep_their_support(other):
    body = bodies.humanoid(floating=True)
    first = Keyframe(0, [CenterOfMassGoal(over=FEET)])
    assert body.animate([first, Keyframe(0.1, [CenterOfMassGoal(over=FEET[::-1])])]).reached.all()
    with pytest.raises(InputError, match="same `over` and `up`"):
        body.animate([first, Keyframe(0.1, [CenterOfMassGoal(**other)])])
