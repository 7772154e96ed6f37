import math

import numpy as np
import pinocchio as pin
import pytest

import scarakit
from scarakit import (
    AlignGoal,
    InputError,
    LookAtGoal,
    OrientationGoal,
    PoleGoal,
    PoseGoal,
    PositionGoal,
    PostureGoal,
)
from scarakit._geometry import rotation_from_rpy, transform
from scarakit._ik.kernels.joints import difference, move
from scarakit._ik.kernels.terms import add_term
from scarakit._ik.kernels.tree import FRAME_SIZE, forward
from support import bodies

TURNED = rotation_from_rpy(0.4, -0.9, 2.0)


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize(
    "goal",
    [
        PositionGoal("hand", (0.3, 0.1, 0.2), offset=(0.1, -0.2, 0.05)),
        OrientationGoal("hand", TURNED),
        PoseGoal("eye", transform(TURNED, (0.1, 0.2, 0.3))),
        AlignGoal("hand", (1, 2, 3), axis=(0, 1, 1)),
        LookAtGoal("eye", (1, -2, 0.5), offset=(0.1, 0, 0.1)),
        PoleGoal("elbow", (1, 1, 0), start="shoulder", end="hand"),
        PoleGoal("elbow", (1, 1, 0), start="eye", end="slide"),
    ],
    ids=lambda goal: type(goal).__name__,
)
def test_a_goals_jacobian_matches_finite_differences(goal):
    body = bodies.creature()
    problem = body._problem([goal], None, None)
    nodes, joints, terms = problem.tables
    wishes = problem.wishes([[goal]])
    size = wishes.stiffnesses.shape[1]

    def evaluate(q, step, term):
        moved, frames = q.copy(), np.zeros((len(nodes), FRAME_SIZE))
        residual, jacobian = np.zeros(3), np.zeros((3, size))
        move(joints, q, step, False, moved)
        forward(nodes, moved, frames)
        add_term(nodes, frames, terms[term], wishes.targets[0, term], residual, jacobian)
        return residual, jacobian

    rng = np.random.default_rng(2)
    for term in [*range(len(terms))] * 3:
        q = bodies.random_q(body, rng)
        steps = 1e-6 * np.eye(size)
        slopes = [(evaluate(q, s, term)[0] - evaluate(q, -s, term)[0]) / 2e-6 for s in steps]
        jacobian = evaluate(q, np.zeros(size), term)[1]
        assert np.abs(jacobian).max() > 0.1
        np.testing.assert_allclose(jacobian, np.transpose(slopes), atol=1e-6, rtol=1e-6)


def test_a_postures_gradient_matches_finite_differences():
    body, rng = bodies.creature(), np.random.default_rng(3)
    joints = body._problem([PostureGoal()], None, None).tables[1]
    q, rest = bodies.random_q(body, rng), bodies.random_q(body, rng)

    def away(step):
        moved, result = q.copy(), np.zeros(body.nv)
        move(joints, q, step, False, moved)
        difference(joints, moved, rest, result)
        return result

    slopes = [(away(s) @ away(s) - away(-s) @ away(-s)) / 4e-6 for s in 1e-6 * np.eye(body.nv)]
    np.testing.assert_allclose(away(np.zeros(body.nv)), slopes, atol=1e-7)


def test_a_point_of_a_link_goes_to_its_target():
    q = bodies.ur5().solve(PositionGoal("tool0", (0.3, 0.2, 0.4), offset=(0, 0.1, 0.2))).q
    point = bodies.ur5().forward(q, "tool0") @ (0, 0.1, 0.2, 1)
    np.testing.assert_allclose(point[:3], (0.3, 0.2, 0.4), atol=1e-6)


@pytest.mark.parametrize("target", [TURNED, 3 * pin.Quaternion(TURNED).coeffs()])
def test_an_orientation_is_a_matrix_or_a_quaternion(target):
    q = bodies.ur5().solve(OrientationGoal("tool0", target)).q
    np.testing.assert_allclose(bodies.ur5().forward(q, "tool0")[:3, :3], TURNED, atol=2e-6)


def test_an_aligned_foot_lies_flat_and_is_free_to_turn():
    body, normal = bodies.humanoid(), unit(np.array([0.1, -0.2, 1]))
    for turn in (-0.5, 0.5):
        q = body.solve(AlignGoal("left_sole", 2 * normal), {"left_hip_yaw": turn}).q
        sole = body.forward(q, "left_sole")
        np.testing.assert_allclose(sole[:3, 2], normal, atol=1e-6)
        assert math.atan2(sole[1, 0], sole[0, 0]) == pytest.approx(turn, abs=0.05)


def test_an_axis_that_points_the_opposite_way_turns_round():
    wheel = scarakit.Body([scarakit.Joint("j", "continuous", "a", "b", axis=(1, 0, 0))])
    assert abs(wheel.solve(AlignGoal("b", (0, 0, -1)), restarts=0).q[0]) == pytest.approx(math.pi)


def test_the_eyes_look_at_a_point():
    body, point = bodies.humanoid(), np.array([0.5, 0.6, 0.9])
    eyes = body.forward(body.solve(LookAtGoal("eyes", point)).q, "eyes")
    np.testing.assert_allclose(eyes[:3, 0], unit(point - eyes[:3, 3]), atol=1e-6)


@pytest.mark.parametrize("pole", [(0, 1, 0.4), (0.1, 0.3, -1), (-0.2, 0.8, 0)])
def test_the_elbow_points_at_its_pole(pole):
    body = bodies.humanoid()
    result = body.solve(
        [PositionGoal("left_hand", (0.4, 0.2, 0.4)), PoleGoal("left_forearm", pole)]
    )
    shoulder, elbow, wrist = (
        body.forward(result.q, f"left_{name}")[:3, 3] for name in ("upper_arm", "forearm", "hand")
    )
    ways = [unit(np.cross(wrist - shoulder, point - shoulder)) for point in (elbow, pole)]
    assert result.reached
    np.testing.assert_allclose(*ways, atol=2e-6)


def test_a_straight_leg_still_turns_its_knee_to_the_pole():
    body = bodies.humanoid()
    goals = [PositionGoal("left_foot", (0, 0.09, -2)), PoleGoal("left_shin", (1, 0.59, -0.5))]
    q = body.solve(goals).q
    assert q[body.q_slice("left_hip_yaw")] == pytest.approx(math.atan(0.5), abs=1e-4)


def test_a_posture_takes_only_the_freedom_that_is_left():
    body = scarakit.Body.from_urdf(bodies.zigzag_urdf("zyzyzyz"))
    rest = np.array([0.3, 0.5, -0.4, 1.0, 0.2, 0.3, 0.7])
    result = body.solve([PostureGoal(rest), PositionGoal("tool0", (0.3, 0.3, 0.6))])
    jacobian = body.jacobian(result.q, "tool0")[:3]
    free = np.eye(7) - np.linalg.pinv(jacobian) @ jacobian
    assert result.reached
    assert np.abs(free @ (result.q - rest)).max() < 1e-4
    assert result.errors[0, 1] == pytest.approx(np.abs(result.q - rest).max())


def test_a_joint_with_a_heavy_posture_weight_moves_less():
    body, goal = bodies.humanoid(), LookAtGoal("eyes", (50, 20, 0.665))
    q = body.solve(
        [goal, PostureGoal(weights={"waist_yaw": 2})], joints=["waist_yaw", "neck_yaw"]
    ).q
    assert q[body.q_slice("neck_yaw")] == pytest.approx(4 * q[body.q_slice("waist_yaw")], rel=1e-3)


def test_a_posture_moves_idle_joints_but_leaves_a_floating_root():
    body = bodies.humanoid(floating=True)
    q = body.solve(PostureGoal({"left_elbow": 1.0}), bodies.STANDING).q
    assert q[2] == 0.9
    assert q[body.q_slice("left_elbow")] == pytest.approx(1.0)
    assert q[body.q_slice("left_knee")] == pytest.approx(0.0, abs=1e-6)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: PositionGoal("a", (1, 2)), "3 numbers"),
        (lambda: PositionGoal("a", (1, 2, math.nan)), "finite"),
        (lambda: PositionGoal("a", (1, 2, 1e200)), "within"),
        (lambda: PositionGoal("a", (1, 2, 3), weight=-1), "weight"),
        (lambda: PositionGoal("a", (1, 2, 3), weight="heavy"), "weight"),
        (lambda: PositionGoal(None, (1, 2, 3)), "name"),
        (lambda: OrientationGoal("a", (0, 0, 0, 0)), "length"),
        (lambda: OrientationGoal("a", (0, 0, 1)), "3x3"),
        (lambda: OrientationGoal("a", np.diag([1, 1, -1])), "no rotation"),
        (lambda: PoseGoal("a", np.diag([2, 2, 2, 1])), "no rotation"),
        (lambda: PoseGoal("a", np.diag([1, math.nan, 1, 1])), "no rotation"),
        (lambda: PoseGoal("a", transform(position=(1, 2, 3)).T), "last row"),
        (lambda: AlignGoal("a", (0, 0, 0)), "length"),
        (lambda: PostureGoal(weights={"a": math.nan}), "weight"),
    ],
)
def test_a_malformed_goal_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        make()
