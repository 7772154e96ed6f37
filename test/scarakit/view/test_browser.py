"""The view in real Chromium: a control is moved, and the browser's own scene is read back."""

import json
import math

import numpy as np
import pytest

import scarakit
from support import ROOT, command
from support.browser import browser as browser  # a fixture
from support.browser import served, visit
from support.robots import joint_xml, robot_xml, shipped_arm

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning:scarakit")


def textbook(theta1, theta2, d3):
    arm = shipped_arm()
    x = arm.a1 * math.cos(theta1) + arm.a2 * math.cos(theta1 + theta2)
    y = arm.a1 * math.sin(theta1) + arm.a2 * math.sin(theta1 + theta2)
    return np.array([x, y, 0.2 - d3])


def test_an_arm_follows_its_sliders_its_target_and_its_elbow_switch(browser):
    with served() as (stage, view), visit(browser, stage.server.url) as tab:
        tool, elbow = (view.scene.figure.frames[link] for link in ("tool0", "forearm"))
        tab.type("theta1", -0.5)
        tab.wait_until_at(tool, textbook(-0.5, 1.2, 0.02))
        assert not tab.page.locator(".tabler-icon-share").count()

        tab.type("x, y, z", 0.3, 0, 0.1)
        tab.wait_until_at(tool, (0.3, 0, 0.1))
        right = tab.position(elbow)
        assert right[1] < -0.05
        tab.wait_until_at(view._ghost.frames["forearm"], right * (1, -1, 1))
        tab.choose("elbow", "left")
        tab.wait_until_at(elbow, right * (1, -1, 1))
        tab.wait_until_at(tool, (0.3, 0, 0.1))

        tab.wait_until_at(view.handle, (0.3, 0, 0.1))
        tab.drag((0.37, 0, 0.1), (0.31, 0, 0.1))  # by the arrow along x
        tab.wait_until_at(tool, (0.24, 0, 0.1), tolerance=0.005)

        tab.type("x, y, z", 0.6)
        tab.wait_for_text("too far")
        assert np.allclose(tab.position(tool), (0.24, 0, 0.1), atol=0.005)


def test_a_field_keeps_what_is_typed_until_it_is_entered_or_left(browser):
    with served() as (stage, view), visit(browser, stage.server.url) as tab:
        keyboard, point = tab.page.keyboard, "x, y, z"

        def comes_to(*texts):
            place = [*map(float, texts)]
            tab.wait(lambda: np.allclose(textbook(*view.q), place, rtol=0, atol=1e-9))
            tab.wait(lambda: tab.values(point) == [*texts])

        tab.type(point, 0.3, -0.15, 0.067)
        comes_to("0.3", "-0.15", "0.067")
        for key in ("End", "Backspace", "Backspace", "5", "Tab"):
            keyboard.press(key)
        comes_to("0.3", "-0.15", "0.05")
        tab.type(point, 0.3, "1e-2")
        comes_to("0.3", "0.01", "0.05")

        for keys in (["Backspace", "Tab"], ["7", "Escape", "Enter"]):
            tab.keys(point, "", 1)
            for key in keys:
                keyboard.press(key)
            comes_to("0.3", "0.01", "0.05")

        below, before = tab.inputs("program file").bounding_box(), view.q
        tab.type(point, "0,2")
        tab.wait_for_text("write a decimal point")
        tab.keys(point, "0.35", 1)
        keyboard.press("Enter")
        tab.wait_for_text("too far")
        assert "decimal point" not in tab.text()
        assert np.array_equal(view.q, before)
        assert tab.inputs("program file").bounding_box() == below

        tab.page.get_by_label("mm, degrees").check()
        tab.wait(lambda: tab.values(point) == ["300", "350", "50"])
        tab.type("theta1", -30)
        tab.wait(lambda: view.q[0] == pytest.approx(-math.pi / 6))


def test_a_taught_program_is_planned_through_its_points(browser, tmp_path):
    path = tmp_path / "program.yaml"
    path.write_text(old := "moves: []\n")
    with served("--folder", tmp_path) as (stage, view), visit(browser, stage.server.url) as tab:
        tab.type("x, y, z", 0.3, 0.1, 0.15)
        tab.wait_for_text("0.3000, 0.1000, 0.1500 m")
        tab.page.get_by_label("tool on").check()
        tab.press("Record point")
        tab.wait_for_text("2 go to: [0.3, 0.1, 0.15], speed: 0.1, elbow: right 3 tool true")
        tab.type("x, y, z", 0.25)
        tab.wait_for_text("0.2500, 0.1000, 0.1500 m")
        tab.choose("move", "line")
        tab.press("Record point", gaps=[0.15])
        tab.wait_for_text("4 line")

        tab.press("Save program")
        tab.wait_for_text("already there: program.yaml")
        assert path.read_text() == old
        tab.press("Replace it")
        tab.wait_for_text("saved program.yaml")

        tab.type("program file", "../outside.yaml")
        tab.wait_for_text("with no folder")
        tab.wait(lambda: tab.values("program file") == ["program.yaml"])

        tab.type("theta1", -1)
        tab.wait(lambda: view.q[0] == -1)
        tab.wait(lambda: "with no folder" not in tab.text())
        tab.press("Play")
        tab.wait_until_at(view.scene.figure.frames["tool0"], (0.25, 0.1, 0.15))
        assert len(view.work.draft.steps) == 3  # the double click recorded one point

        tab.type("point", 0.6)
        tab.wait_for_text("there are unsaved changes")
        assert "4  line" in tab.page.locator("[role=option].scara-bad").inner_text()
        tab.press("Undo")
        tab.wait_for_text("saved program.yaml")
        assert "too far" not in tab.text()

    arm = shipped_arm()
    trajectory = scarakit.plan(arm, scarakit.load_program(path, arm))
    samples = trajectory.sample(trajectory.times(100))
    drawn = arm.forward_many(samples.positions[samples.tool])
    assert np.allclose(drawn[:, 1:3], (0.1, 0.15), atol=1e-6)
    assert np.allclose(drawn[[0, -1], 0], (0.3, 0.25), atol=1e-4)


def test_a_program_is_played_and_scrubbed(browser):
    arm, file = shipped_arm(), ROOT / "config/programs/line_and_circle.yaml"
    trajectory = scarakit.plan(arm, scarakit.load_program(file, arm))
    with served(file) as (stage, view), visit(browser, stage.server.url) as tab:
        tool = view.scene.figure.frames["tool0"]
        time = round(trajectory.start_times[2] + 0.6, 2)
        tab.type("time", time)
        tab.wait_until_at(tool, textbook(*trajectory.sample([time]).positions[0]))
        tab.choose("chart", "tool speed")
        tab.wait_for_text("tool 0.2500 m/s")
        tab.press("Play")
        tab.wait(lambda: view.player.time == trajectory.duration)
        tab.wait_until_at(tool, (0.33, 0, 0.15))


def test_a_dragged_pose_is_saved_as_scarakit_pose_solves_it(browser, tmp_path, capsys):
    file = ROOT / "config/poses/reach.yaml"
    with (
        served(file, "--folder", tmp_path) as (stage, view),
        visit(browser, stage.server.url) as tab,
    ):
        palm, start = view.figure.frames["right_palm"], np.array([0.48, -0.12, 1.40])
        tab.wait_until_at(view.handles[3].control, start)
        tab.pick("4. position right_palm")
        tab.wait(lambda: tab.values("x, y, z") == ["0.48", "-0.12", "1.4"])
        tab.type("x, y, z", 0.4, -0.3, 1.2)
        tab.wait_until_at(palm, (0.4, -0.3, 1.2))

        pole, before = view.handles[4], view.q
        tab.wait_until_at(pole.control, pole.goal.target)
        grip = np.add(pole.goal.target, (0, 0, 0.11))
        tab.drag(grip, grip - (0, 0, 0.25))
        tab.wait(lambda: abs(pole.goal.target[2] - 1.0) < 0.02)
        tab.press("Save pose")
        tab.wait_for_text("saved pose.yaml")
        tab.wait_until_at(palm, (0.4, -0.3, 1.2))
        assert np.abs(view.q - before).max() > 0.1
    status, out, _ = command(capsys, "pose", tmp_path / "pose.yaml", "--json")
    assert status == 0
    assert np.allclose(json.loads(out)["q"], view.q, atol=1e-3)


def test_names_from_a_file_stay_text(browser, tmp_path):
    name, spelled = "<b id='mark'>a/b</b>", "&lt;b id='mark'&gt;a/b&lt;/b&gt;"
    urdf = tmp_path / "<i id='mark'>.urdf"
    urdf.write_text(
        robot_xml(
            joint_xml(spelled, "prismatic", "base_link", spelled, (1, 0, 0), limits=(0, 1, 1))
        )
    )
    with served(urdf) as (stage, view), visit(browser, stage.server.url) as tab:
        tab.wait_for_text(f"1. position {name}: met")
        tab.wait_for_text(urdf.name)
        tab.type(name, 0.5)
        tab.wait_until_at(view.figure.frames[name], (1, 0, 0.5))
        assert not tab.page.locator("#mark").count()
