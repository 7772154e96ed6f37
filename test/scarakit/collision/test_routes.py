"""`avoid`: the routes are clear, and a refusal says what is in the way."""

import math

import numpy as np
import pytest
from scipy import ndimage

import scarakit
from scarakit import Cell, Go, Joints, Jump, Line, Robot, Unreachable, plan
from support import ROOT
from support.obstacles import (
    CLEARANCE,
    Distances,
    blocked_move,
    blocked_move_of_six_joints,
    cell_with,
)

POST = {"post": {"cylinder": {"radius": 0.02, "height": 0.4}, "at": [0.34, 0, 0.2]}}
LEFT, RIGHT = [0.28, 0.2, 0.1], [0.28, -0.2, 0.1]


def routed(cell, start, goal):
    return plan(cell, [Joints(goal, avoid=True, speed=math.inf)], start=start)


def has_a_way(cell, start, goal):
    """On a grid, with the slide at its top, and with room to spare: it may miss a way."""
    axes = np.linspace(-2.3, 2.3, 90), np.linspace(0.01, 2.46, 40)
    free = np.array([[cell.distance([a, b, 0]) > 0.02 for b in axes[1]] for a in axes[0]])
    rooms = ndimage.label(free)[0]
    ends = [
        rooms[tuple(np.abs(axis - x).argmin() for axis, x in zip(axes, q, strict=False))]
        for q in (start, goal)
    ]
    rises = min(cell.distance([*q[:2], z]) for q in (start, goal) for z in np.linspace(0, q[2], 30))
    return ends[0] == ends[1] != 0 and rises > CLEARANCE


@pytest.mark.parametrize("seed", range(24))
def test_a_blocked_move_in_a_random_cell_is_routed_clear_or_proven_impossible(seed):
    _, cell, distances, start, goal = blocked_move(seed, wrist=bool(seed % 2))
    try:
        motion = routed(cell, start, goal)
    except Unreachable as refusal:
        assert "there is no way with the right elbow: it is closed by the obstacle" in str(refusal)
        assert seed % 2 or not has_a_way(cell, start, goal)
        return
    samples = motion.sample(motion.times(1000))
    assert distances.least(samples.positions) > CLEARANCE - 1e-4
    assert samples.positions[-1] == pytest.approx(goal) and samples.positions[:, 1].min() > 0
    assert (np.abs(samples.velocities) <= 1.005 * cell.arm.max_speed).all()
    assert routed(cell, start, goal).duration == motion.duration


def test_a_gap_that_is_hardly_wider_than_the_clearance_is_used():
    _, cell, distances, start, goal = blocked_move(818, wrist=False)  # the only way has 2.08 mm
    assert CLEARANCE - 1e-5 < distances.along(routed(cell, start, goal)) < CLEARANCE + 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_an_arm_of_six_joints_is_routed_too(seed):
    _, cell, distances, start, goal = blocked_move_of_six_joints(seed)
    assert distances.along(routed(cell, start, goal)) > CLEARANCE - 1e-4


def test_a_free_move_is_the_same_with_avoid_and_a_detour_keeps_the_set_speed_and_the_box():
    cell = cell_with(POST, robot={"box": [0.1, -0.3, 0.09, 0.4, 0.3, 0.19]})
    assert plan(cell, [Go(LEFT, avoid=True)]).duration == plan(cell, [Go(LEFT)]).duration
    motion = plan(
        cell, [Go(LEFT), Go(RIGHT, avoid=True, speed=0.3, blend=0.01), Line([0.28, -0.25, 0.1])]
    )
    points = cell.arm.forward_many(motion.sample(motion.times(1000)).positions)[:, :3]
    assert 0.29 < 1000 * np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 0.303
    assert (points > cell.arm.box[0] - 1e-6).all() and Distances(POST).along(
        motion
    ) > CLEARANCE - 1e-4


def test_a_jump_still_leaves_and_arrives_straight_up_and_down():
    cell = cell_with(POST)
    motion = plan(
        cell, [Jump(RIGHT, 0.03, clear=0.02, avoid=True, speed=1)], start=cell.arm.inverse(LEFT)
    )
    points = cell.arm.forward_many(motion.sample(motion.times(1000)).positions)[:, :3]
    for way, end in ((points, LEFT), (points[::-1], RIGHT)):
        upright = np.linalg.norm(way[:, :2] - end[:2], axis=1) < 1e-6
        assert way[: np.argmin(upright), 2].max() == pytest.approx(0.12, abs=1e-4)


def test_the_elbow_changes_side_only_when_asked():
    """This post is within the inner link's sweep, unless the elbow is on the other side of it."""
    cell = cell_with(
        {"post": {"cylinder": {"radius": 0.01, "height": 0.4}, "at": [0.19, -0.13, 0.2]}}
    )
    with pytest.raises(Unreachable, match=r"at its goal, with the right elbow, .*obstacle post"):
        plan(cell, [Go([0.3, 0, 0.1], avoid=True)])
    motion = plan(cell, [Go([0.3, 0, 0.1], avoid=True, elbow="left")])
    assert cell.arm.elbow(motion.sample([motion.duration]).positions[0]) == "left"


def test_a_go_takes_the_other_way_round_where_the_shoulder_has_more_than_a_turn():
    post = {"post": {"cylinder": {"radius": 0.01, "height": 0.6}, "at": [0.15, 0, 0.3]}}
    cell = cell_with(post, robot={"joints": {"theta1": {"lower": -6, "upper": 6}}})
    motion = plan(cell, [Go(cell.arm.forward([1, 1, 0.02]), avoid=True)], start=[-1.2, 1, 0.02])
    assert motion.sample([motion.duration]).positions[0] == pytest.approx([1 - math.tau, 1, 0.02])


def test_the_way_out_of_a_narrow_slot_is_found_and_a_closed_one_is_proven_closed():
    """The quill stands in a slot with 1 mm to spare, and its mount is under the slot's lips."""
    lips = {
        f"lip{side}": {"box": [0.1, 0.04, 0.02], "at": [0.28, 0.1 + side * 0.031, 0.13]}
        for side in (-1, 1)
    }
    arm = scarakit.Scara.load()
    ends = arm.inverse([0.28, 0.1, 0.1]), arm.inverse([0.28, 0.16, 0.16])
    assert Distances(lips).along(routed(cell_with(lips), *ends)) > CLEARANCE - 1e-4
    stops = {f"stop{x}": {"box": [0.02, 0.1, 0.02], "at": [x, 0.1, 0.13]} for x in (0.25, 0.31)}
    with pytest.raises(Unreachable, match=r"there is no way.*closed by the obstacle (lip|stop)"):
        routed(cell_with(lips | stops), *ends)


def test_the_shipped_example_fetches_its_block_with_the_gripper_and_the_block_clear():
    cell = Cell.load(ROOT / "config/cells/post.yaml")
    job = ROOT / "config/programs/behind_the_post.yaml"
    motion = plan(cell, scarakit.load_program(job, cell))
    samples = motion.sample(motion.times(1000))
    held = [
        {"box": [0.04, 0.02, 0.03], "at": [0, 0, 0.015]},
        {"box": [0.025, 0.025, 0.02], "at": [0, 0, 0.04]},
    ]
    tall = {name: cell.obstacles[name] for name in ("post", "fence")}
    assert Distances(tall, wrist=True, held=held).least(samples.positions[samples.tool]) > 0.0029
    robot = Robot(cell)
    robot.run(job)
    assert robot.pose()[:3] == pytest.approx([0.27, -0.22, 0.07], abs=1e-4)
