import csv
import json
import math

import numpy as np
import pytest
from PIL import Image

import scarakit
from scarakit._poses.reader import Robot, load_poses
from scarakit._poses.writer import poses_text
from support import ROOT, bodies, command

EXAMPLES = ROOT / "config/poses"
HAND = "goals:\n  - position: {link: left_hand, target: [0.3, 0.3, 0.3]}\n"


@pytest.fixture
def pose(capsys, tmp_path):
    def run(text, *words):
        (tmp_path / "pose.yaml").write_text(text)
        return command(capsys, "pose", tmp_path / "pose.yaml", *words)

    return run


@pytest.mark.parametrize("example", sorted(EXAMPLES.iterdir()), ids=lambda path: path.name)
def test_every_example_is_reached(capsys, example):
    status, out, _ = command(capsys, "pose", example, "--json")
    assert status == 0
    assert json.loads(out)["reached"]


def test_degrees_apply_to_rpy_and_to_turning_joints(pose):
    text = """
    degrees: yes
    joints: [neck_yaw]
    seed: {left_elbow: 90}
    goals: [orientation: {link: head, rpy: [0, 0, 30]}]
    """
    report = json.loads(pose(text, "--json")[1])
    q = dict(zip(report["joint_names"], report["q"], strict=True))
    assert (q["neck_yaw"], q["left_elbow"]) == pytest.approx((math.pi / 6, math.pi / 2), abs=1e-6)
    assert "90.000000 deg" in pose(text, "--degrees")[1]


def test_an_unreachable_goal_prints_the_closest_pose_and_fails(pose):
    status, out, errors = pose("last: 7\n" + HAND.replace("0.3, 0.3, 0.3", "1.56, 0.21, 0.46"))
    assert status == 1
    assert "left_elbow" in out
    assert "position goal of left_hand is missed by 1 m" in errors


def test_keyframes_become_a_csv_and_an_animation(pose, tmp_path):
    text = """
    keyframes:
      - {time: 0, goals: [posture: {rest: {left_elbow: 0}}]}
      - {time: 0.2, goals: [posture: {rest: {left_elbow: 2}}]}
    """
    files = "--out", tmp_path / "a.csv", "--plot", tmp_path / "a.gif"
    status, _, notes = pose(text, "--floating", "--rate", 100, *files)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert status == 0
    assert "left_elbow's speed is 15" in notes
    assert len(rows) == 21
    middle = [
        float(rows[10][k])
        for k in ("t", "left_elbow.position", "left_elbow.velocity", "root_joint.qw")
    ]
    assert middle == pytest.approx([0.1, 1, 15, 1], rel=0.01)
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.n_frames == 6


def test_a_robot_is_found_beside_the_file_and_drawn_without_visuals(pose, tmp_path):
    (tmp_path / "arm.urdf").write_text(bodies.ur5_urdf())
    text = "robot: arm.urdf\n" + HAND.replace("left_hand", "tool0")
    assert pose(text, "--plot", tmp_path / "arm.png")[0] == 0
    with Image.open(tmp_path / "arm.png") as picture:
        red, _, blue = np.array(picture.convert("RGB"), int).T
    assert (blue - red > 60).mean() > 0.002
    assert pose(text, "--out", tmp_path / "arm.urdf")[0] == 2
    assert (tmp_path / "arm.urdf").read_text() == bodies.ur5_urdf()


@pytest.mark.parametrize("name", ["reach.yaml", "slope.yaml"])
def test_a_written_file_gives_the_same_pose(tmp_path, name):
    poses = load_poses(EXAMPLES / name)
    q = poses.solve().q[0]
    (tmp_path / name).write_text(poses_text(poses.body, poses.goals, q, poses.robot, tmp_path))
    again = load_poses(tmp_path / name)
    for ours, theirs in zip(poses.goals, again.goals, strict=True):
        np.testing.assert_allclose(ours._rows, theirs._rows, atol=1e-9)
    np.testing.assert_allclose(again.solve().q[0], q, atol=1e-5)


def test_odd_names_survive_writing(tmp_path):
    urdf = tmp_path / "humanoid"
    urdf.write_text(bodies.ur5_urdf().replace('"tool0"', '"null"').replace('"j1"', '"a: [b"'))
    robot, goal = Robot(urdf), scarakit.OrientationGoal("null", (0, 0, 1, 0), weight=2)
    (tmp_path / "p.yaml").write_text(
        poses_text(robot.load(), [goal], {"a: [b": 1.0}, robot, tmp_path)
    )
    poses = load_poses(tmp_path / "p.yaml")
    assert (poses.goals[0].link, poses.goals[0].weight, poses.seed[0]) == ("null", 2, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("floating: true", "either 'goals' or 'keyframes'"),
        ("goals: []", "no goals"),
        (HAND.replace("position", "postion"), "line 2: unknown key 'postion'; did you mean"),
        (HAND.replace("left_hand", "lefthand"), "line 2: unknown link 'lefthand'; did you mean"),
        (HAND.replace(", target: [0.3, 0.3, 0.3]", ""), "line 2: 'target' is missing"),
        (HAND.replace("0.3]", "0,3]"), "line 2: expected 3 numbers, got 4"),
        (HAND + "seed: {knee: 1}", "line 3: unknown joint 'knee'"),
        (HAND + "robot: absent.urdf", "cannot read"),
        ("goals: [orientation: {link: head}]", "either 'rpy' or 'quaternion'"),
        ("goals: [align: {link: head, direction: [0, 0, 0]}]", "line 1: a direction needs"),
        ("keyframes:\n" + "- {time: 1, goals: [posture: {}]}\n" * 2, "line 3: keyframes' times"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(pose, text, words):
    status, out, errors = pose(text)
    assert (status, out) == (2, "")
    assert words in errors
