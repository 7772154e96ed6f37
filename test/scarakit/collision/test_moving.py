"""Jogs, other people's trajectories, and obstacles that come while the arm moves."""

import numpy as np
import pytest

from scarakit import (
    Board,
    Cell,
    Code,
    InputError,
    Line,
    MockDrive,
    RequestFailed,
    Robot,
    Unreachable,
    plan,
)
from support import ROOT
from support.grbl import board, joints_of, tool_of
from support.obstacles import CLEARANCE, Distances, cell_with, clear_pose, random_obstacles
from support.rig import Bench

WALL = {"box": [0.2, 1e-4, 0.14], "at": [0.3, 0, 0.07]}
LEFT, RIGHT = [0.3, 0.15, 0.1], [0.3, -0.15, 0.1]


@pytest.mark.parametrize("seed", range(4))
def test_random_jogs_never_come_nearer_than_the_clearance(seed):
    random, wrist = np.random.default_rng(seed), bool(seed % 2)
    obstacles = random_obstacles(random, 14)
    if seed == 3:
        obstacles = {
            n: keys | {"rpy": [0.3, 0.2, keys.pop("yaw")]} for n, keys in obstacles.items()
        }
    cell, distances = cell_with(obstacles, wrist=wrist), Distances(obstacles, wrist=wrist)
    start = clear_pose(random, cell.arm, distances)
    bench = Bench(cell.arm, start, interface="position", max_jog_speed=2.0, rate=1000)
    for _ in range(12):
        by_joint = random.random() < 0.4
        velocity = (
            random.normal(size=len(start))
            * ([2, 2, 0.3, 3] if by_joint else [0.4, 0.4, 0.1, 2])[: len(start)]
        )
        if not by_joint:  # straight at something
            aim = random.choice([keys["at"] for keys in obstacles.values()])
            velocity[:3] = 3 * (aim - cell.arm.forward(bench.positions)[:3])
        for _ in range(random.integers(5, 30)):
            bench.request(bench.controller.jog, velocity, "joints" if by_joint else "base")
            bench.run(0.02)
    track = np.array(bench.track)
    near = [q for q in track if cell.distance(q) < CLEARANCE + 0.003]
    assert CLEARANCE - 1e-4 < distances.least([*near, *track[::20]]) < CLEARANCE + 0.002


def test_a_jog_stops_at_the_clearance_says_why_and_can_go_along_and_away():
    robot = Robot(cell_with({"wall": WALL}))
    robot.go([0.25, 0.1, 0.1], speed=1)
    robot.jog([0, -0.2, 0], 2.0)
    assert robot.message == "tool_mount is at its clearance from the obstacle wall"
    stands = robot.pose()
    assert stands.y == pytest.approx(0.016 + CLEARANCE, abs=5e-4)
    robot.jog([-0.02, 0, 0], 0.5)
    robot.wait()
    assert robot.pose()[:2] == pytest.approx((stands.x - 0.01, stands.y), abs=5e-4)
    robot.jog([0, 0.05, 0], 0.4)
    assert robot.pose().y > stands.y + 0.01


def test_a_jog_out_of_an_obstacle_is_allowed_and_one_further_in_is_not():
    robot = Robot(Cell.load())
    robot.go(LEFT, speed=1)
    robot.add_obstacle("block", box=[0.1, 0.1, 0.102], at=[0.3, 0.15, 0.051])
    robot.jog([0, 0, -0.05], 1.0)
    assert robot.pose().z == pytest.approx(0.1, abs=1e-5)
    robot.jog([0, 0, 0.05], 0.4)
    assert robot.pose().z > 0.11


def test_other_peoples_trajectories_and_plans_for_an_empty_cell_are_checked():
    cell = cell_with({"wall": WALL})
    ends = cell.arm.inverse(LEFT), cell.arm.inverse(RIGHT)
    bench = Bench(cell.arm, ends[0])
    with pytest.raises(Unreachable, match=r"at 0\.4.* s, .* the obstacle wall"):
        bench.follow((1.0, ends[1].tolist(), [0, 0, 0]))
    with pytest.raises(Unreachable, match="the obstacle wall"):
        bench.controller.follow(plan(Cell.load(), [Line(RIGHT)], start=ends[0]))


class Recording(MockDrive):
    def write(self, command, now):
        super().write(command, now)
        self.seen = [*getattr(self, "seen", []), self.positions]


@pytest.mark.parametrize("speed", [0.1, 1.0])
def test_a_move_that_a_new_obstacle_blocks_brakes_in_time_and_can_go_on(speed):
    cell = Cell.load()
    robot = Robot(cell, drive := Recording(cell, start=cell.arm.inverse(LEFT)))
    job = [Line([0.3, 0.1, 0.1], blend=0.01), Line(RIGHT)]
    move = robot.run(job, speed=speed, wait=False)
    robot.sleep(0.06)
    robot.add_obstacle("wall", **WALL | {"at": [-0.3, 0, 0.07]})
    robot.sleep(0.004)
    assert not move.done and robot.state == "moving"
    robot.move_obstacle("wall", WALL["at"])
    with pytest.raises(RequestFailed, match=r"blocked: at \(0.3, 0.01.*obstacle wall") as failure:
        move.wait()
    assert failure.value.code == Code.UNREACHABLE
    assert Distances({"wall": WALL}).least(drive.seen) > CLEARANCE
    assert robot.obstacles["wall"]["box"] == WALL["box"] and cell.obstacles == {}
    with pytest.raises(Unreachable, match="obstacle wall"):
        robot.line(RIGHT)
    robot.remove_obstacle("wall")
    robot.run(job, speed=speed, resume=True)
    assert robot.pose()[:3] == pytest.approx(RIGHT, abs=1e-4)
    with pytest.raises(InputError, match="unknown obstacle 'wall'"):
        robot.move_obstacle("wall", [0, 0, 0])


@pytest.mark.parametrize("tilt", [0, 0.001])
def test_a_slow_approach_is_seen_too(tilt):
    table = {"box": [0.5, 0.5, 0.1], "at": [0.3, 0, 0], "rpy": [0, tilt, 0]}
    cell = Cell.load()
    robot = Robot(cell, MockDrive(cell, start=cell.arm.inverse([0.3, -0.1, 0.0524])))
    move = robot.line([0.3, 0.1, 0.0514], speed=0.05, wait=False)
    robot.add_obstacle("table", **table)
    with pytest.raises(RequestFailed, match="obstacle table"):
        move.wait()
    for sense in (1, -1, 1):
        robot.jog([0, sense * 0.1, -0.00015], 1.0)
    assert Distances({"table": table})(robot.joint_values()) > CLEARANCE - 1e-4


def test_on_the_wall_clock_a_move_waits_while_the_checks_load_and_then_goes_on():
    cell = Cell.load()
    drive = MockDrive(cell, "position", start=cell.arm.inverse(LEFT), enforce_limits=False)
    drive.simulated = False
    cell_with({"wall": WALL}).distance(cell.arm.home)  # so that no test waits for the compiler
    with Robot(cell, drive, state_timeout=10, max_lag=2) as robot:
        move = robot.line([0.3, 0.08, 0.1], wait=False)
        robot.add_obstacle("wall", **WALL)
        assert move.wait().done and robot.pose().y == pytest.approx(0.08, abs=1e-4)


def test_a_board_is_held_before_a_new_obstacle(tmp_path):
    cell = Cell.load(ROOT / "config/cells/plotter.yaml").with_obstacle(
        "wall", **WALL | {"at": [-0.5, 0, 0]}
    )
    with board(tmp_path) as model, Robot(cell, Board(model.port)) as robot:
        robot.home(joints_of(model.true))
        robot.go([0.3, 0.15, 0.13], speed=1)
        model.pace = 1
        move = robot.line([0.3, -0.15, 0.13], speed=0.03, wait=False)
        robot.move_obstacle("wall", WALL["at"])
        model.pace = 5
        with pytest.raises(RequestFailed, match="obstacle wall"):
            move.wait()
        assert robot.homed and 0.018 < tool_of(model.true)[1] < 0.1
        for _ in range(10):
            robot.jog([0, -0.2, 0], 0.1)
        robot.wait()
        assert cell.with_obstacle("wall", at=WALL["at"]).distance(joints_of(model.true)) > CLEARANCE
