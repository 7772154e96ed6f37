import numpy as np
import pinocchio as pin
import pytest

import scarakit
from scarakit import AlignGoal, InputError, Joint, Keyframe, OrientationGoal, PositionGoal
from scarakit._geometry import rotation_from_rpy
from scarakit._poses.reader import load_poses
from support import ROOT, bodies

SLIDE = scarakit.Body([Joint("j", "prismatic", "a", "b")])


def heights(*keys):
    return [Keyframe(time, [PositionGoal("b", (0, 0, z))]) for time, z in keys]


def test_a_goal_meets_its_keyframes_smoothly_and_never_overshoots():
    keys = (0, 0), (1, 0.1), (1.5, 1), (2, 1), (3, 0.5)
    frames = SLIDE.animate(heights(*keys), rate=1000, tolerance=1e-12)
    z = frames.q[:, 0]
    speed = np.diff(z) * 1000
    np.testing.assert_allclose(z[[0, 1000, 1500, 2000, 3000]], [0, 0.1, 1, 1, 0.5], atol=1e-9)
    assert speed[:1500].min() >= 0
    assert speed[1000] > 0.1
    assert np.abs(speed[1500:2000]).max() < 1e-8
    assert np.abs(np.diff(speed, prepend=0, append=0)).max() < 0.03


def test_the_last_frame_is_the_last_keyframe_at_any_rate():
    assert SLIDE.animate(heights((1, 0), (2.25, 1)), rate=2).times.tolist() == [1, 1.5, 2, 2.25]
    assert SLIDE.animate(heights((1, 0.3))).q[:, 0] == pytest.approx([0.3], abs=1e-6)


def test_a_rotation_takes_the_short_way():
    ball = scarakit.Body([Joint("j", "ball", "a", "b")])
    keys = [
        Keyframe(t, OrientationGoal("b", rotation_from_rpy(0, 0, y))) for t, y in ((0, 3), (1, -3))
    ]
    middle = ball.forward(ball.animate(keys, rate=2).q[1], "b")
    np.testing.assert_allclose(middle[:3, :3], np.diag([-1, -1, 1]), atol=1e-6)


def test_the_walk_is_smooth_and_its_planted_feet_do_not_slide():
    poses = load_poses(ROOT / "config/poses/walk.yaml")
    body, frames = poses.body, poses.solve()
    assert frames.reached.all()
    assert bodies.within_limits(body, frames.q)
    assert np.abs(np.diff(frames.q, axis=0)).max() < 0.12
    model = bodies.pinocchio_twin(body)
    views = [bodies.pinocchio_view(model, body, q) for q in frames.q]
    stances = {"left_sole": (0.9, 1.7, 0.35, 0.09), "right_sole": (1.6, 2.4, 0.7, -0.09)}
    for link, (landed, lifted, x, y) in stances.items():
        soles = np.array([view[link][0] for view in views])
        planted = soles[(frames.times >= landed) & (frames.times <= lifted)]
        assert np.abs(planted - pin.SE3(np.eye(3), np.array([x, y, 0])).homogeneous).max() < 1e-6
        assert soles[:, 2, 3].min() > -1e-6


def test_strict_feet_stay_planted_while_a_hand_goes_out_of_reach():
    start = [*bodies.planted_feet(), PositionGoal("left_hand", (0.3, 0.2, 1.1))]
    keys = [Keyframe(0, start), Keyframe(1, PositionGoal("left_hand", (2.5, 0.2, 1.1)))]
    frames = bodies.humanoid(floating=True).animate(keys, bodies.STANDING)
    assert frames.reached[0] and not frames.reached[-1]
    assert frames.errors[:, :2].max() <= 1e-6


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ([], "at least one"),
        (heights((1, 0), (1, 1)), "must rise"),
        (heights((0, 0), (1e9, 1)), "over the limit"),
        ([Keyframe(0, [PositionGoal("b", (0, 0, 0))] * 2)], "twice"),
        ([Keyframe(t, AlignGoal("b", (0, 0, t))) for t in (-1, 1)], "half round"),
    ],
)
def test_malformed_keyframes_are_refused(keys, words):
    with pytest.raises(InputError, match=words):
        SLIDE.animate(keys)
