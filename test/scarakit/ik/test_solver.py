import math
import os
import subprocess
import sys

import numpy as np
import pinocchio as pin
import pytest

import scarakit
from scarakit import InputError, Joint, Mimic, PoleGoal, PoseGoal, PositionGoal, PostureGoal
from scarakit._geometry import rotation_about, transform
from support import SHARED, bodies, needs_shared

LIMBS = ("left_hand", "right_hand", "left_foot", "right_foot")


def share_solved(body, model, links, count):
    """Of the poses of random joint values, from mid-range, as Pinocchio judges them."""
    rng = np.random.default_rng(0)
    bounded = np.isfinite(body.lower)
    seed = body.neutral.copy()
    seed[bounded] = (body.lower[bounded] + body.upper[bounded]) / 2
    solved = 0
    for _ in range(count):
        wanted = bodies.pinocchio_view(model, body, bodies.random_q(body, rng))
        result = body.solve([PoseGoal(link, wanted[link][0]) for link in links], seed)
        got = bodies.pinocchio_view(model, body, result.q)
        miss = max(np.abs(got[link][0] - wanted[link][0]).max() for link in links)
        assert bodies.within_limits(body, result.q)
        assert miss < 2e-6 or not result.reached
        solved += result.reached
    return solved / count


@pytest.mark.parametrize(
    ("body", "links"),
    [
        (bodies.ur5, ["tool0"]),
        (bodies.humanoid, LIMBS),
        (lambda: bodies.humanoid(floating=True), LIMBS),
        (bodies.creature, ["hand", "eye"]),
    ],
)
def test_every_reachable_pose_is_reached(body, links):
    assert share_solved(body(), bodies.pinocchio_twin(body()), links, 60) == 1


@needs_shared
@pytest.mark.parametrize(
    ("file", "links"),
    [
        ("franka_panda.urdf", ["panda_hand_tcp"]),
        ("epson_rs4_c351s.urdf", ["j4_link"]),
        ("unitree_go2.urdf", ["FL_foot", "FR_foot", "RL_foot", "RR_foot"]),
        ("unitree_g1.urdf", ["left_rubber_hand", "right_rubber_hand", "left_ankle_roll_link"]),
    ],
)
def test_real_robots_reach_their_poses(file, links):
    path = SHARED / "robots" / file
    assert share_solved(scarakit.Body.load(path), pin.buildModelFromUrdf(str(path)), links, 40) == 1


def test_a_batch_gives_exactly_what_single_solves_give():
    body, rng = bodies.ur5(), np.random.default_rng(1)
    goals = [PoseGoal("tool0", transform(bodies.DOWN, p)) for p in rng.uniform(-0.7, 0.7, (150, 3))]
    seeds = rng.uniform(-3, 3, (150, 6))
    batch = body.solve_many(goals, seeds, restarts=20)
    singles = [body.solve(g, seed, restarts=20) for g, seed in zip(goals, seeds, strict=True)]
    assert 0 < batch.reached.sum() < 150
    for ours, theirs in zip(batch, zip(*singles, strict=True), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert body.solve_many([]).q.shape == (0, 6)


def test_a_joint_with_two_turns_takes_the_one_nearest_the_seed():
    body, rng = bodies.ur5(), np.random.default_rng(2)
    for _ in range(50):
        seed = rng.uniform(-3, 3, 6)
        q = body.solve(PoseGoal("tool0", body.forward(rng.uniform(-3, 3, 6), "tool0")), seed).q
        assert np.abs(q - seed).max() <= math.pi


def test_an_unreachable_goal_gives_the_closest_pose_and_its_error():
    body, target = bodies.humanoid(), np.array([1.0, 0.9, 1.0])
    result = body.solve(PositionGoal("left_hand", target), last=7)
    from_shoulder = target - (0, 0.21, 0.46)
    distance = np.linalg.norm(from_shoulder)
    hand = body.forward(result.q, "left_hand")[:3, 3]
    assert not result.reached
    np.testing.assert_allclose(result.errors, [[distance - 0.56, 0]], atol=1e-9)
    np.testing.assert_allclose(hand, target - from_shoulder * (1 - 0.56 / distance), atol=1e-6)


@pytest.mark.parametrize("track", [False, True])
@pytest.mark.parametrize("posture", [[], [PostureGoal()]])
def test_an_unreachable_goal_does_not_jitter(track, posture):
    body = bodies.humanoid(floating=True)
    goals = [*bodies.planted_feet(), PositionGoal("left_hand", (2, 0.55, 1.5)), *posture]
    first = q = body.solve(goals, bodies.STANDING).q
    for _ in range(10):
        q = body.solve(goals, q, track=track, restarts=20).q
    assert np.abs(q - first).max() < 1e-4


def test_weights_share_out_a_conflict():
    slide = scarakit.Body([Joint("j", "prismatic", "a", "b")])
    goals = [PositionGoal("b", (0, 0, 0)), PositionGoal("b", (0, 0, 1), weight=2)]
    assert slide.solve(goals).q[0] == pytest.approx(0.8)
    assert slide.solve([goals[1], PositionGoal("b", (5, 5, 5), weight=0)]).reached


def test_strict_feet_stay_while_a_hand_strains():
    body, hand = bodies.humanoid(floating=True), PositionGoal("left_hand", (3, 0, 1))
    strict, loose = (body.solve([*bodies.planted_feet(s), hand], bodies.STANDING) for s in (1, 0))
    assert strict.errors[:2].max() <= 1e-6 < 0.1 < loose.errors[:2].max()
    assert strict.errors[2, 0] < 1.5


def test_only_the_chosen_joints_move():
    body, goal = bodies.humanoid(), PositionGoal("left_hand", (0.3, 0.3, 0.3))
    seed = np.full(body.nq, 0.1)

    def moved(**options):
        return {
            n
            for n, v in zip(body.joint_names, body.solve(goal, seed, **options).q, strict=True)
            if v != 0.1
        }

    assert moved(joints=["left_elbow", "waist_yaw", "left_knee"]) == {"left_elbow", "waist_yaw"}
    assert (
        {"left_elbow"}
        <= moved(last=4)
        <= {"left_elbow", *(f"left_wrist_{a}" for a in ("yaw", "pitch", "roll"))}
    )
    assert moved(joints=[]) == set()


def test_a_seed_outside_the_limits_is_brought_inside():
    body = bodies.humanoid()
    q = body.solve(PositionGoal("left_hand", (0.3, 0.3, 0.3)), np.full(body.nq, 9.0), track=True).q
    assert bodies.within_limits(body, q)


def test_a_mimics_limits_hold_too():
    follower = Joint("f", "prismatic", "b", "c", lower=0, upper=0.4, mimic=Mimic("j", 2))
    body = scarakit.Body([Joint("j", "prismatic", "a", "b", lower=0, upper=1), follower])
    assert body.solve(PositionGoal("c", (0, 0, 3))).q[0] == pytest.approx(0.2)


def stick(max_tilt=math.inf):
    tip = Joint("rod", "fixed", "b", "tip", transform(position=(0, 0, 1)))
    return scarakit.Body([Joint("j", "ball", "a", "b", max_tilt=max_tilt), tip])


def test_a_ball_joint_stops_at_its_largest_tilt_and_slides_along_it():
    body, q = stick(0.5), None
    for heading in np.linspace(0, 6, 13):
        way = np.array([math.cos(heading), math.sin(heading), 0])
        q = body.solve(PositionGoal("tip", way), q).q
        tip = body.forward(q, "tip")[:3, 3]
        assert math.acos(tip[2]) <= 0.5 + 1e-12
        np.testing.assert_allclose(tip[:2], math.sin(0.5) * way[:2], atol=1e-5)


def test_a_ball_joint_tumbles_without_gimbal_lock():
    body = stick()
    q = body.neutral
    for angle in np.linspace(0, 4 * math.pi, 200):
        goal = PoseGoal("b", transform(rotation_about((0, 1, 0), angle)))
        q = body.solve(goal, q, track=True).q
        np.testing.assert_allclose(q, [0, math.sin(angle / 2), 0, math.cos(angle / 2)], atol=1e-6)


def test_tracking_follows_a_path_on_one_branch():
    body = bodies.ur5()
    path = [0.2, -1.2, 1.5, -1.8, -1.4, 0] + 0.6 * np.sin(
        np.outer(np.linspace(0, 6, 200), [1, 2, 1, 3, 1, 2])
    )
    q = path[0]
    for wanted in path:
        q = body.solve(PoseGoal("tool0", body.forward(wanted, "tool0")), q, track=True).q
        np.testing.assert_allclose(q, wanted, atol=1e-4)


def test_tracking_never_jumps_even_if_the_goal_does():
    body, rng = bodies.ur5(), np.random.default_rng(3)
    q = body.neutral
    for point in rng.uniform(-1, 1, (100, 3)):
        goals = [PoseGoal("tool0", transform(bodies.DOWN, point)), PostureGoal()]
        before, q = q, body.solve(goals, q, track=True, max_step=0.2).q
        assert 0 < np.abs(q - before).max() <= 0.2 + 1e-12


def test_tracking_bends_straight_knees():
    body = bodies.humanoid(floating=True)
    goals = [*bodies.planted_feet(), PoseGoal("pelvis", transform(position=(0, 0, 0.94)))]
    assert body.solve(goals, {"root_joint": [0, 0, 0.95, 0, 0, 0, 1]}, track=True).reached


WITHOUT_NUMBA = """
import sys, scarakit
body = scarakit.Body.load(sys.argv[1])
assert "numba" not in sys.modules
goals = [scarakit.PositionGoal("left_hand", (0.3, 0.4, 0.5)), scarakit.PostureGoal()]
print(*body.solve(goals, last=7).q)
arm = scarakit.SerialArm.load()
print(*arm._follow(arm.forward_many([arm.home + 0.1]), arm.home, arm.home)[0] - arm.home)
assert "numba" not in sys.modules
"""


def test_the_same_source_runs_without_numba():
    command = [sys.executable, "-W", "error", "-c", WITHOUT_NUMBA, bodies.HUMANOID]
    environment = os.environ | {"SCARAKIT_NO_NUMBA": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    plain, steps = (np.array(line.split(), float) for line in done.stdout.splitlines())
    goals = [PositionGoal("left_hand", (0.3, 0.4, 0.5)), PostureGoal()]
    np.testing.assert_allclose(plain, bodies.humanoid().solve(goals, last=7).q, atol=1e-6)
    np.testing.assert_allclose(steps, 0.1, atol=1e-12)


HAND = PositionGoal("left_hand", (0.3, 0.3, 0.3))


@pytest.mark.parametrize(
    ("goals", "options", "words"),
    [
        ([], {}, "1 to 200 goals"),
        ([PostureGoal(), PostureGoal()], {}, "at most one"),
        (["left_hand"], {}, "expected goals"),
        (PositionGoal("left_hnd", (0, 0, 0)), {}, "did you mean 'left_hand'"),
        (PoleGoal("chest", (0, 0, 0), start="pelvis"), {}, "give its pole goal an end"),
        (PostureGoal({"knee": 1}), {}, "unknown independent joint"),
        (HAND, {"seed": [0, 0]}, "38 numbers"),
        (HAND, {"seed": np.zeros(38)}, "quaternion"),
        (HAND, {"seed": np.full(38, math.nan)}, "finite"),
        (HAND, {"joints": ["elbow"]}, "did you mean"),
        (HAND, {"last": 0}, "whole number"),
        (HAND, {"tolerance": 0}, "above 0"),
        (HAND, {"restarts": -1}, "restarts"),
    ],
)
def test_a_malformed_request_is_refused(goals, options, words):
    with pytest.raises(InputError, match=words):
        bodies.humanoid(floating=True).solve(goals, **options)


def test_a_batch_of_unlike_goals_is_refused():
    with pytest.raises(InputError, match="set 1 differs"):
        bodies.humanoid().solve_many([HAND, PositionGoal("head", (0, 0, 0))])
