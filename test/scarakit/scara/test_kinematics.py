import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scarakit
from scarakit import Scara, Unreachable
from scarakit._body.description import shipped_description
from scarakit._geometry import rotation_from_rpy, transform, wrap
from support.robots import four_joint_urdf, pinocchio_poses, random_joints, shipped_arm

both_arms = pytest.mark.parametrize("wrist", [False, True])


def test_forward_gives_the_reference_value():
    assert shipped_arm().forward([0.5, 1.0, 0.05]) == pytest.approx(
        (0.209835, 0.282432, 0.15, 1.5), abs=1e-6
    )


@both_arms
def test_forward_agrees_with_pinocchio(wrist):
    arm = shipped_arm(wrist)
    qs = random_joints(arm, 500)
    expected = pinocchio_poses(shipped_description(wrist=wrist), arm, qs)
    poses = arm.forward_many(qs)
    assert_allclose(poses[:, :3], expected[:, :3, 3], rtol=0, atol=1e-12)
    assert_allclose([arm.forward(q) for q in qs], poses, rtol=0, atol=1e-14)
    rotations = [rotation_from_rpy(math.pi, 0, yaw) for yaw in poses[:, 3]]
    assert_allclose(rotations, expected[:, :3, :3], rtol=0, atol=1e-12)


def test_closed_form_agrees_with_the_dh_matrices():
    arm = shipped_arm()
    table = [(0, 0.2, 0.225, 0), (0, 0, 0.175, math.pi), (0, 0, 0, 0, "prismatic")]
    from_table = Scara.from_dh(table)
    for q in random_joints(arm, 200):
        product = (
            scarakit.dh_matrix(q[0], 0.2, 0.225, 0)
            @ scarakit.dh_matrix(q[1], 0, 0.175, math.pi)
            @ scarakit.dh_matrix(0, q[2], 0, 0)
        )
        assert_allclose(arm.forward(q)[:3], product[:3, 3], rtol=0, atol=1e-12)
        assert_allclose(from_table.forward(q), arm.forward(q), rtol=0, atol=1e-12)
        assert_allclose(arm.matrix(q), product, rtol=0, atol=1e-12)


def test_both_elbows_are_found_and_labelled():
    found = {side: q for q, side in shipped_arm().inverse_all([0.3, 0.1, 0.15])}
    assert found["right"] == pytest.approx([-0.245700, 1.330392, 0.05], abs=1e-6)
    assert found["left"] == pytest.approx([0.889201, -1.330392, 0.05], abs=1e-6)


@both_arms
def test_100_000_round_trips_close(wrist):
    arm = shipped_arm(wrist)
    qs = random_joints(arm, 100_000)
    poses = arm.forward_many(qs)
    back = arm.forward_many(arm.inverse_many(poses))
    assert np.abs(back - poses)[:, :3].max() < 1e-9
    assert not wrist or np.abs(wrap(back[:, 3] - poses[:, 3])).max() < 1e-9
    assert np.abs(arm.inverse_many(poses, seed=qs) - qs).max() < 1e-9


@pytest.mark.parametrize("elbow", [None, "right", "left"])
def test_batch_and_single_inverse_agree_also_on_what_is_unreachable(elbow):
    arm = shipped_arm(True)
    poses = np.random.default_rng(1).uniform([-0.45, -0.45, 0, -7], [0.45, 0.45, 0.22, 7], (400, 4))
    seed = [1.0, -1.0, 0.1, 5.0]
    batch = arm.inverse_many(poses, seed=seed, elbow=elbow)
    assert 50 < np.isnan(batch[:, 0]).sum() < 350
    for pose, q in zip(poses, batch, strict=True):
        if np.isnan(q).all():
            with pytest.raises(Unreachable):
                arm.inverse(pose, seed, elbow)
        else:
            assert arm.inverse(pose, seed, elbow) == pytest.approx(q, abs=1e-12)


@pytest.mark.parametrize("bend", [0.0, math.pi])
@pytest.mark.parametrize("a2", [0.30, 0.35])
def test_inverse_is_exact_at_full_stretch_and_full_fold(bend, a2):
    arm = Scara.from_urdf(four_joint_urdf(a2=a2, elbow=(-4, 4)))
    for shoulder in np.linspace(-2, 2, 101):
        q = np.array([shoulder, bend, -0.1, 0.3])
        assert arm.inverse(arm.forward(q), seed=q) == pytest.approx(q, abs=1e-12)
        assert arm.inverse_many([arm.forward(q)], seed=q)[0] == pytest.approx(q, abs=1e-12)


@pytest.mark.parametrize(
    ("pose", "reason"),
    [
        ((0.5, 0, 0.1), r"too far: it is 0\.5 m .* 0\.141597 to 0\.4 m"),
        ((0.01, 0, 0.1), "too near"),
        ((0.1, 0, 0.1), r"too near.*theta2 would need 2\.702 rad; its limit is 2\.461"),
        ((0.3, 0, 0.25), r"too high.* 0\.05 to 0\.2 m"),
        ((0.3, 0, 0.0), "too low"),
        ((-0.39, 0, 0.1), "theta1 would need"),
    ],
)
def test_a_refusal_says_why(pose, reason):
    with pytest.raises(Unreachable, match=reason):
        shipped_arm().inverse(pose)
    assert shipped_arm().inverse_all(pose) == []


@pytest.mark.parametrize(
    "bad", [[0, 1], [0, math.nan, 0], [0, math.inf, 0], "abc", None, [[1]] * 3]
)
def test_malformed_values_are_input_errors(bad):
    for call in (shipped_arm().forward, shipped_arm().inverse, shipped_arm().jacobian):
        with pytest.raises(scarakit.InputError):
            call(bad)


def test_a_pose_goal_gives_both_solutions_and_a_roll_is_refused():
    arm = Scara.from_urdf(four_joint_urdf())
    point = (0.328375, 0.467047, 0.04)
    found = {s.elbow: s.q for s in arm.inverse_all(transform(rotation_from_rpy(0, 0, 1.8), point))}
    assert found["right"] == pytest.approx([0.5, 1.0, -0.1, 0.3], abs=1e-5)
    assert found["left"] == pytest.approx([1.416003, -1.0, -0.1, 1.383997], abs=1e-5)
    with pytest.raises(Unreachable, match="tilt of 5 deg"):
        arm.inverse(transform(rotation_from_rpy(math.radians(5), 0, 1.8), point))


def test_an_elbow_that_bends_one_way_is_solved_by_default():
    arm = Scara.from_urdf(four_joint_urdf(a1=0.200123, a2=0.25, elbow=(-2.618, 0)))
    assert arm.inverse([0.3, 0.2, 0.1])[:2] == pytest.approx([1.317872, -1.292894], abs=1e-5)
    with pytest.raises(Unreachable, match=r"q2 would need 1\.293 rad; its limit is 0"):
        arm.inverse([0.3, 0.2, 0.1], elbow="right")


def test_an_omitted_yaw_keeps_the_seeds():
    arm = shipped_arm(True)
    q = arm.inverse([0.3, 0.1, 0.1], seed=[0.2, 1.0, 0.0, 0.5])
    assert arm.forward(q).yaw == pytest.approx(1.7)


@both_arms
def test_jacobians_match_finite_differences(wrist):
    arm = shipped_arm(wrist)
    for q in random_joints(arm, 20):
        steps = 1e-6 * np.eye(len(q))
        slopes = (arm.forward_many(q + steps) - arm.forward_many(q - steps)).T / 2e-6
        assert_allclose(arm.jacobian(q)[[0, 1, 2, 5]], slopes, atol=1e-8)
        assert_allclose(arm.jacobian(q)[3:5], 0, atol=1e-12)
        assert_allclose(arm.task_jacobian(q), slopes[: len(q)], atol=1e-8)
        determinant = abs(np.linalg.det(slopes[:2, :2]))
        assert arm.singularity_distance(q) == pytest.approx(determinant / (0.225 * 0.175), abs=1e-6)
