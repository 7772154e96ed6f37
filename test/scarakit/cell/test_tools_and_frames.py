"""A cell's tools and frames in programs, jogs and commands."""

import csv
import json

import numpy as np
import pytest

from scarakit import Cell, InputError, Robot, ScarakitError, parse_program, plan
from scarakit._body.description import shipped_description
from support import ROOT, command
from support.robots import pinocchio_poses

BENCH, JOB = ROOT / "config/cells/bench.yaml", ROOT / "config/programs/two_tools.yaml"
ORIGIN, X = np.array([0.2, 0.1, 0.05]), np.array([0.1, 0.02, 0]) / np.hypot(0.1, 0.02)
Y = np.cross([0, 0, 1], X)
OFFSETS = {"gripper": [0, 0, 0.04, 1], "pen": [0.02, 0, 0.06, 1], "": [0, 0, 0, 1]}


def point_of(tool, arm, q):
    return (pinocchio_poses(shipped_description(wrist=True), arm, [q])[0] @ OFFSETS[tool])[:3]


@pytest.mark.parametrize("tool", OFFSETS)
def test_a_program_takes_the_tool_in_use_to_a_point_of_a_taught_frame(tool):
    robot = Robot(Cell.load(BENCH))
    robot.run(f"moves: [use_tool: {tool or 'none'}, frame: tray, go: [0.05, 0.02, 0.03, 0.1]]")
    goal = ORIGIN + 0.05 * X + 0.02 * Y + [0, 0, 0.03]
    assert point_of(tool, robot.arm, robot.joint_values()) == pytest.approx(goal, abs=1e-5)
    assert robot.pose() == pytest.approx([*goal, 0.1 + np.arctan2(0.02, 0.1)], abs=1e-4)


def test_a_circle_lies_in_a_sloping_frame():
    cell = Cell.from_text(
        "frames: {ramp: {origin: [0.3, 0, 0.1], x_point: [0.4, 0, 0.13], y_point: [0.3, 0.1, 0.1]}}"
    )
    text = "frame: ramp\nmoves: [go: [0.03, 0, 0], circle: {center: [0, 0]}]"
    trajectory = plan(cell, parse_program(text, cell))
    times = np.linspace(trajectory.start_times[1], trajectory.duration, 50)
    offsets = cell.arm.forward_many(trajectory.sample(times).positions)[:, :3] - [0.3, 0, 0.1]
    assert np.linalg.norm(offsets, axis=1) == pytest.approx(0.03, abs=1e-6)
    assert offsets @ [-0.3, 0, 1] == pytest.approx(0, abs=1e-6)


def test_a_jog_follows_a_frames_axes():
    robot = Robot(Cell.load(BENCH))
    start = np.array(robot.pose()[:3])
    robot.jog([0, -0.05, 0], 0.5, "tray")
    robot.wait()
    way = robot.pose()[:3] - start
    assert way / np.linalg.norm(way) == pytest.approx(-Y, abs=1e-3)


def test_a_program_that_is_stopped_keeps_the_tool_that_it_had_got_to():
    robot = Robot(Cell.load(BENCH))
    robot.run("moves: [use_tool: pen, wait: 5, use_tool: gripper]", wait=False)
    robot.sleep(1)
    robot.cancel()
    robot.sleep(0.1)
    assert robot.pose()[:3] == pytest.approx(point_of("pen", robot.arm, robot.joint_values()))


def test_an_unknown_tool_or_frame_moves_nothing():
    robot = Robot(Cell.load(BENCH))
    before = robot.joint_values()
    for text, hint in (("use_tool: pan", "pen"), ("frame: trey", "tray")):
        with pytest.raises(ScarakitError, match=f"did you mean '{hint}'"):
            robot.run(f"moves: [joints: [1, 1, 0.1], {text}]")
    with pytest.raises(InputError, match="unknown tool"):
        Cell.load(BENCH, use_tool="pan")
    assert robot.joint_values().tolist() == before.tolist()


def test_the_table_of_a_plan_has_the_tool_in_use(tmp_path, capsys):
    assert command(capsys, "plan", JOB, "--cell", BENCH, "--out", tmp_path / "a.csv")[0] == 0
    rows, arm = (
        list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines())),
        Cell.load(BENCH).arm,
    )
    for row, tool in ((rows[0], "gripper"), (rows[-1], "pen")):
        q = [float(row[f"{name}.position"]) for name in arm.joint_names]
        assert [float(row[axis]) for axis in "xyz"] == pytest.approx(
            point_of(tool, arm, q), abs=1e-6
        )


def test_ik_takes_another_tool(capsys):
    out = command(capsys, "ik", 0.3, 0.1, 0.1, "--cell", BENCH, "--use-tool", "pen", "--json")[1]
    q = json.loads(out)["solutions"][0]["q"]
    assert point_of("pen", Cell.load(BENCH).arm, q) == pytest.approx([0.3, 0.1, 0.1])
