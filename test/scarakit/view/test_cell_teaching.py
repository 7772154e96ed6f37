"""Teaching frames, pallets, tools and obstacles, judged by reading the saved files anew."""

import math
import shutil

import numpy as np
import pytest
import yaml

import scarakit
from scarakit._geometry import rotation_from_rpy, transform
from support import ROOT
from support.browser import opened
from support.obstacles import six_joint_urdf
from support.panel import Panel
from support.robots import four_joint_urdf, shipped_arm

CELLS = ROOT / "config/cells"
POINT = "x, y, z"


def copy_of(name, folder):
    return shutil.copy(CELLS / name, folder / name)


def tool_at_each_end(program, cell):
    trajectory = scarakit.plan(cell, scarakit.load_program(program, cell))
    ends = [*trajectory.start_times[1:], trajectory.duration]
    return cell.arm.forward_many(trajectory.sample(ends).positions)[:, :3]


@pytest.mark.parametrize("name", sorted(path.name for path in CELLS.glob("*.yaml")))
def test_opening_and_saving_a_shipped_cell_changes_no_byte(tmp_path, name):
    with opened(path := copy_of(name, tmp_path), "--folder", tmp_path) as (stage, _):
        panel = Panel(stage)
        for kind in ("frames", "tools", "obstacles"):
            for index in range(len(panel.rows(kind))):
                panel.pick(index, kind)
        assert f"saved {name}" in panel.press("Save cell").messages()
    assert path.read_bytes() == (CELLS / name).read_bytes()


def test_a_frame_is_taught_from_three_points_and_worked_in(tmp_path):
    with opened("--wrist", "--folder", tmp_path) as (stage, _):
        panel = Panel(stage).enter("frame name", "plate")
        panel.enter(POINT, 0.25, 0, 0.1).press("Take origin")
        assert "x point first" in panel.press("Set frame").refusal()
        panel.enter(POINT, 0.28, 0.04).press("Take x point")
        assert (
            "line"
            in panel.enter(POINT, 0.31, 0.08).press("Take y point").press("Set frame").refusal()
        )
        panel.enter(POINT, 0.22, 0.1).press("Take y point").press("Set frame").press("Work in it")
        panel.enter(POINT, 0.28, 0.04, 0.12).press("Record point")
        assert panel.values("point") == ["0.05", "0", "0.02"]
        assert "the program needs it" in panel.press("Remove frame").refusal()
        assert "save the cell first" in panel.press("Save program").refusal()
        assert not panel.press("Save cell").press("Save program").problems()
    cell = scarakit.Cell.load(tmp_path / "cell.yaml")
    wanted = [[0.6, -0.8, 0, 0.25], [0.8, 0.6, 0, 0], [0, 0, 1, 0.1]]
    assert np.allclose(cell.frames["plate"][:3], wanted)
    assert np.allclose(tool_at_each_end(tmp_path / "program.yaml", cell), (0.28, 0.04, 0.12))


def test_a_changed_frame_takes_its_moves_along_and_one_undo_brings_both_back(tmp_path):
    path, program = copy_of("bench.yaml", tmp_path), ROOT / "config/programs/two_tools.yaml"
    with opened(program, "--cell", path, "--folder", tmp_path) as (stage, _):
        panel = Panel(stage)
        before = panel.messages()
        panel.pick(0, "frames").enter("origin", 0.21).press("Save cell")
        assert path.read_text() == (CELLS / "bench.yaml").read_text().replace(
            "[0.2, 0.1,", "[0.21, 0.1,"
        )
        cell = scarakit.Cell.load(path)
        time = (
            f"cycle time {scarakit.plan(cell, scarakit.load_program(program, cell)).duration:.3f} s"
        )
        assert time in panel.messages() and time not in before
        assert before[0] in panel.press("Undo").messages()


def test_a_pallet_is_taught_from_its_corners_and_visited(tmp_path):
    with opened("--folder", tmp_path) as (stage, _):
        panel = Panel(stage).enter("pallet name", "tray").enter("rows, columns, layers", 2, 3)
        assert "whole number" in panel.enter("rows, columns, layers", 2.5).refusal()
        for x, y, button in [(0.2, 0.1, "first"), (0.3, 0.1, "row's"), (0.2, 0.16, "column's")]:
            panel.enter(POINT, x, y, 0.1).press(f"Take {button}")
        assert "6 slots, in the frame base" in panel.press("Set pallet").messages()
        panel.enter("rows, columns, layers", None, None, 2).enter("layer height", 0.03)
        assert not panel.press("Visit it").press("Save program").problems()
        assert "tray" in panel.press("Remove pallet").refusal()
    slots = [(x, y, z) for z in (0.1, 0.13) for y in (0.1, 0.16) for x in (0.2, 0.25, 0.3)]
    assert np.allclose(
        tool_at_each_end(tmp_path / "program.yaml", scarakit.Cell(shipped_arm())), slots
    )


def test_teaching_one_corner_again_changes_that_corner_alone(tmp_path):
    original = ROOT / "config/programs/pallet.yaml"
    with opened(original, "--folder", tmp_path) as (stage, _):
        panel = Panel(stage).pick(0, "pallets").enter(POINT, 0.31, 0.11, 0.1).press("Take row's")
        panel.press("Set pallet").press("Save program")
    wanted = original.read_text().replace("[0.30, 0.10, 0.10]", "[0.31, 0.11, 0.10]")
    assert (tmp_path / "pallet.yaml").read_text() == wanted


@pytest.mark.parametrize("joints", [4, 6])
def test_touches_of_one_point_give_the_tools_offset(tmp_path, joints):
    """The touches are those of a cell that is told the true offset."""
    (urdf := tmp_path / "arm.urdf").write_text(
        four_joint_urdf() if joints == 4 else six_joint_urdf()
    )
    offset = [0.02, -0.013, 0.0 if joints == 4 else 0.06]
    robot = {"urdf": "arm.urdf", "general": joints == 6}
    truth = {"version": 1, "robot": robot, "tools": {"pen": {"offset": offset}}, "tool": "pen"}
    (tmp_path / "truth.yaml").write_text(yaml.dump(truth))
    arm = scarakit.Cell.load(tmp_path / "truth.yaml").arm
    if joints == 4:
        touches = [arm.inverse([*arm.forward([0.3, 1, -0.1, 0])[:3], yaw]) for yaw in (0, 1, 2)]
    else:
        turns = [(3, 0, 0), (2.5, 0.3, 0), (3, -0.5, 0.4), (3.5, 0.2, 1)]
        touches = [
            arm.inverse(transform(rotation_from_rpy(*turn), (0.3, -0.1, 0.3))) for turn in turns
        ]
    with opened(urdf, *["--general"] * (joints == 6), "--folder", tmp_path) as (stage, view):
        panel = Panel(stage).enter("tool name", "pen").press("Touch").press("Touch")
        assert "tool turned" in panel.press("Set offset").refusal()
        panel.press("Forget")
        for q in touches:
            view.show(q)
            panel.press("Touch")
        panel.press("Set offset").enter("mass", 0.1).press("Start with it").press("Save cell")
        assert [*map(float, panel.values(POINT))] == pytest.approx(
            arm.forward(view.q)[:3], abs=1e-4
        )
    saved = yaml.safe_load((tmp_path / "cell.yaml").read_text())
    assert saved["tools"] == {"pen": {"offset": pytest.approx(offset, abs=2e-5), "mass": 0.1}}
    assert scarakit.Cell.load(tmp_path / "cell.yaml").tool == "pen"


def test_a_point_behind_use_tool_is_that_tools(tmp_path):
    (path := tmp_path / "job.yaml").write_text("moves:\n  - use_tool: pen\n")
    with opened(path, "--cell", CELLS / "bench.yaml", "--folder", tmp_path) as (stage, view):
        Panel(stage).enter("theta1", 0.4).press("Record point").press("Save program")
    cell = scarakit.Cell.load(CELLS / "bench.yaml")
    trajectory = scarakit.plan(cell, scarakit.load_program(path, cell))
    assert "go:" in path.read_text()
    assert np.allclose(trajectory.sample([1e9]).positions[0], view.q, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "field", "keys"),
    [
        ("box", "edges", {"box": [0.02, 0.05, 0.05]}),
        ("cylinder", "radius", {"cylinder": {"radius": 0.02, "height": 0.05}}),
        ("sphere", "radius", {"sphere": {"radius": 0.02}}),
    ],
)
def test_an_obstacle_that_is_placed_in_a_moves_way_fails_that_move(tmp_path, kind, field, keys):
    (path := tmp_path / "job.yaml").write_text(
        "moves:\n- go: [0.3, 0.1, 0.1]\n- line: [0.3, -0.1, 0.1]\n"
    )
    with opened(path, "--folder", tmp_path) as (stage, _):
        panel = Panel(stage).enter("obstacle name", "clamp").press(f"Add {kind}")
        assert not panel.enter(field, 0.02).enter("centre", 0.3, -0.05, 0.03).problems()
        assert "above 0" in panel.enter(field, -1).refusal()
        row, reason = panel.enter("centre", None, None, 0.1).problems()
        assert row.startswith("3  line") and "clamp" in reason
        panel.press("Save cell")
        assert not panel.press("Remove it").problems()
    saved = yaml.safe_load((tmp_path / "cell.yaml").read_text())
    assert saved["obstacles"] == {"clamp": {**keys, "at": [0.3, -0.05, 0.1]}}
    cell = scarakit.Cell.load(tmp_path / "cell.yaml")
    with pytest.raises(scarakit.Unreachable, match="clamp"):
        scarakit.plan(cell, scarakit.load_program(path, cell))


def test_an_obstacle_is_edited_in_millimetres_and_saved_in_metres(tmp_path):
    path = copy_of("post.yaml", tmp_path)
    with opened(path, "--folder", tmp_path) as (stage, _):
        stage._workshop_units = True
        panel = Panel(stage).pick(3, "obstacles").enter("edges", 150).enter("its yaw", 90)
        panel.enter(POINT, 250, 150, 100).press("Put its top at the tool").press("Save cell")
        assert any("fence" in text and "0.0 mm" in text for text in panel.problems())
    before = "[0.16, 0.002, 0.08], at: [0.25, 0.15, 0.04]"
    after = f"[0.15, 0.002, 0.08], at: [0.25, 0.15, 0.06], yaw: {math.pi / 2:.9f}"
    assert path.read_text() == (CELLS / "post.yaml").read_text().replace(before, after)


@pytest.mark.parametrize("kind", ["frame", "tool", "obstacle", "pallet"])
@pytest.mark.parametrize("name", ["a: b", "<b>x</b>", "../x", "*a", "null", "1", "a\nb"])
def test_a_name_that_is_no_plain_word_is_refused(kind, name):
    with opened() as (stage, _):
        assert "a name is a letter" in Panel(stage).enter(f"{kind} name", name).refusal()


def test_a_cell_that_is_saved_elsewhere_still_finds_its_robot(tmp_path):
    for folder in ("cells", "out"):
        (tmp_path / folder).mkdir()
    (tmp_path / "cells/arm.urdf").write_text(four_joint_urdf())
    (path := tmp_path / "cells/my.yaml").write_text("version: 1\nrobot: {urdf: arm.urdf}  # ours\n")
    with opened(path, "--folder", tmp_path / "out") as (stage, _):
        Panel(stage).press("Save cell")
    assert "# ours" in (tmp_path / "out/my.yaml").read_text()
    assert len(scarakit.Cell.load(tmp_path / "out/my.yaml").arm.joint_names) == 4


def test_an_output_is_switched_behind_the_chosen_step(tmp_path):
    with opened(CELLS / "feeder.yaml", "--folder", tmp_path) as (stage, view):
        panel = Panel(stage).press("Record point")
        view.pendant.fields._output.value = "vacuum"
        panel.press("Switch it on").press("Switch it off")
        assert yaml.safe_load(view.work.draft.text)["moves"][1:] == [{"set": {"vacuum": False}}]
