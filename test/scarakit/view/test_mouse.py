"""What only a mouse can do in the view, and what a reload keeps, in a real browser."""

import math
import shutil

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

import scarakit
from support import ROOT
from support.bodies import ur5_urdf
from support.browser import browser as browser  # a fixture
from support.browser import served, visit
from support.robots import shipped_arm

PROGRAM = """\
moves:
  - go: [0.3, -0.1, 0.1]  # stays as it is
  - line: [0.33, 0.0, 0.05]
  - line: [0.3, 0.1, 0.1]
"""


def test_a_move_is_chosen_by_its_ball_and_its_edit_outlives_a_reload(browser, tmp_path):
    (path := tmp_path / "job.yaml").write_text(PROGRAM)
    with (
        served(path, "--folder", tmp_path) as (stage, view),
        visit(browser, stage.server.url) as tab,
    ):
        tool = view.scene.figure.frames["tool0"]
        tab.wait_for_text("Teach")
        tab.wait_until_at(tool, shipped_arm().forward(shipped_arm().home)[:3])
        tab.wait(lambda: tab.click((0.33, 0.0, 0.05)) or view.work.chosen == 1)
        tab.wait_until_at(tool, (0.33, 0.0, 0.05))
        tab.wait(lambda: tab.values("point") == ["0.33", "0", "0.05"])
        tab.type("point", 0.31, -0.02)
        tab.wait_until_at(tool, (0.31, -0.02, 0.05))

        tab.page.reload()
        tab.wait_for_text("there are unsaved changes")
        assert tab.values("point") == ["0.31", "-0.02", "0.05"]
        tab.page.get_by_role("button", name="Save program").click()
        tab.wait_for_text("saved job.yaml")
        assert path.read_text() == PROGRAM.replace("0.33, 0.0,", "0.31, -0.02,")
        planned = scarakit.plan(shipped_arm(), scarakit.load_program(path, shipped_arm()))
        assert f"cycle time {planned.duration:.3f} s" in tab.text()


def test_a_slider_and_an_obstacle_are_dragged(browser, tmp_path):
    cell = shutil.copy(ROOT / "config/cells/post.yaml", tmp_path / "post.yaml")
    before = scarakit.Cell.load(cell).obstacles
    with (
        served(cell, "--folder", tmp_path) as (stage, view),
        visit(browser, stage.server.url) as tab,
    ):
        arm, mouse = view.work.draft.arm, tab.page.mouse
        box = tab.page.get_by_role("slider", name="theta1").bounding_box()
        mouse.move(box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
        mouse.down()
        mouse.move(box["x"] - 20, y, steps=3)
        mouse.up()
        tab.wait(lambda: view.q[0] == pytest.approx(arm.lower[0], abs=1e-4))
        tab.wait_for_text("{:.4f}, {:.4f}, {:.4f} m".format(*arm.forward(view.q)[:3]))

        tab.unfold("Cell", "Obstacles")
        tab.pick("post ")
        start = np.array(yaml.safe_load(cell.read_text())["obstacles"]["post"]["at"])
        tab.wait_until_at(view.pendant.obstacles.handle, start)
        tab.drag(start + np.array([0.06, 0, 0]), start + np.array([0.11, 0, 0]))
        tab.wait_for_text("there are unsaved changes")
        tab.press("Save cell")
        tab.wait_for_text("saved post.yaml")
    saved = yaml.safe_load(cell.read_text())["obstacles"]["post"]["at"]
    assert saved - start == pytest.approx([0.05, 0, 0], abs=0.005)
    assert [*scarakit.Cell.load(cell).obstacles] == [*before]


def test_a_six_joint_arm_stays_in_view_and_its_tool_is_turned_by_a_ring(browser, tmp_path):
    (urdf := tmp_path / "ur5.urdf").write_text(ur5_urdf())
    body = scarakit.Body.load(urdf)
    with served(urdf, "--general") as (stage, view), visit(browser, stage.server.url) as tab:
        frames, arm = view.scene.figure.frames, view.work.draft.arm
        tab.type(arm.joint_names[1], -1.5708)
        tab.wait(lambda: view.q[1] == -1.5708)
        tab.wait_until_at(frames[arm.tool], body.forward(view.q, arm.tool)[:3, 3])
        for frame in frames.values():
            x, y = tab.pixel(tab.position(frame))
            assert 0 < x < 1200
            assert 0 < y < 720

        tab.type("roll, pitch, yaw", round(math.pi, 6), 0, 0)
        tab.type("x, y, z", 0.4, -0.2, 0.3)
        centre = np.array([0.4, -0.2, 0.3])
        tab.wait_until_at(frames[arm.tool], centre)
        tab.wait_until_at(view.handle, centre)
        # The tool points down, so the quarter ring about its z lies between +x and -y.
        radius = 0.65 * view.handle.scale
        grips = [centre + radius * np.array([np.cos(a), np.sin(a), 0]) for a in (-0.8, -0.3)]
        tab.drag(*grips)
        tab.wait(lambda: float(tab.values("roll, pitch, yaw")[2]) > 0.1)

        def pose_is_as_shown():
            turn = Rotation.from_euler("xyz", [*map(float, tab.values("roll, pitch, yaw"))])
            wanted = np.column_stack([turn.as_matrix(), centre])
            return np.allclose(body.forward(view.q, arm.tool)[:3], wanted, atol=2e-4)

        tab.wait(pose_is_as_shown)
