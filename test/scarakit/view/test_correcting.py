"""Corrections in the middle of a program change what was meant, and nothing else."""

import contextlib

import numpy as np
import pytest

import scarakit
from scarakit._programs.draft import Draft
from support import ROOT
from support.browser import opened
from support.panel import Panel
from support.robots import shipped_arm

BENCH = ROOT / "config/cells/bench.yaml"


@contextlib.contextmanager
def editing(folder, text, *words):
    (path := folder / "job.yaml").write_text(text)
    with opened(path, "--folder", folder, *words) as (stage, view):
        yield Panel(stage), view


def kinds(view):
    return [step.kind for step in view.work.draft.steps]


def test_a_point_that_is_recorded_while_the_tool_is_on_leaves_it_on(tmp_path):
    text = "moves:\n- go: [0.3, 0, 0.1]\n- tool: true\n- line: [0.3, 0.1, 0.1]\n- tool: false\n"
    with editing(tmp_path, text) as (panel, view):
        panel.pick(2).enter("x, y, z", 0.28).enter("speed", "max").press("Record point")
        assert kinds(view) == ["go", "tool", "line", "go", "tool"]
        assert view.work.draft.program.moves[3].speed == np.inf


def test_a_point_is_recorded_for_the_tool_that_the_arm_has(tmp_path):
    text = "moves:\n- go: [0.3, 0, 0.1]\n- use_tool: pen\n- wait: 1\n"
    with editing(tmp_path, text, "--cell", BENCH) as (panel, view):
        panel.enter("x, y, z", 0.3, 0.05, 0.1).press("Record point")  # it still has the gripper
        assert kinds(view)[3:] == ["use_tool", "go"]
        assert panel.values("point") == ["0.3", "0.05", "0.1"]
        panel.pick(2).enter("time", 0).press("Record point")
        assert panel.refusal() == "the arm has gripper, but the program has pen at this step"


def test_a_pallet_is_visited_where_it_was_taught_whatever_the_frame_there(tmp_path):
    text = "moves:\n- go: [0.3, 0, 0.1]\n- frame: {origin: [0.02, 0.01, 0], yaw: 0.2}\n"
    with editing(tmp_path, text) as (panel, _):
        panel.pick(0).enter("x, y, z", 0.2, 0.1, 0.1).press("Take first")
        panel.enter("x, y, z", 0.3).press("Take row's")
        panel.enter("x, y, z", 0.2, 0.16).press("Take column's").press("Set pallet")
        panel.pick(1).press("Visit it").press("Save program")
    arm = shipped_arm()
    plan = scarakit.plan(arm, scarakit.load_program(tmp_path / "job.yaml", arm))
    assert arm.forward(plan.sample([plan.duration]).positions[0])[:3] == pytest.approx(
        (0.3, 0.16, 0.1)
    )


def test_a_point_that_is_taught_again_is_where_its_move_ends(tmp_path):
    text = "moves:\n- go: {to: [0.3, 0, 0.1], elbow: right}\n- line: [0.3, 0.05, 0.1]\n"
    with editing(tmp_path, text) as (panel, view):
        panel.pick(1).enter("theta2", -1.4).press("Teach its point again")
        assert view.work.draft.text == text
        assert "elbow" in panel.refusal()
        q = panel.pick(0).enter("theta2", -1.4) and view.q
        assert not panel.press("Teach its point again").refusal()
        assert view.q == pytest.approx(q, abs=1e-4)


def test_of_several_moves_in_one_line_the_one_that_fails_is_red(tmp_path):
    text = "moves: [{go: [0.3, 0.1, 0.1]}, {line: [0.3, 0, 0.1]}, {line: [0.9, 0, 0.1]}]\n"
    with editing(tmp_path, text) as (panel, _):
        assert [bad for _, bad in panel.rows()] == [False, False, True]
        assert panel.pick(1).values("x, y, z") == ["0.3", "0", "0.1"]


BLOCK = """\
moves:
- line:
    to: [0.3, !millimeters 50, 0.10]  # fixture
    # slow or it spills
    speed: 0.05
"""
LISTED = "moves:\n- line:  # down\n  - 0.3  # x\n  - 0\n  - !millimeters 100\n"


@pytest.mark.parametrize(
    ("text", "value", "wanted"),
    [
        (BLOCK, "{to: [0.3, 0.05, 0.1], speed: 0.05, blend: 0.01}", BLOCK + "    blend: 0.01\n"),
        (LISTED, "[0.25, 0, 0.1]", LISTED.replace("0.3", "0.25")),
        (LISTED, "[0.3, 0, 0.1, 1]", "moves:\n- line: [0.3, 0, 0.1, 1]  # down  # x\n"),
    ],
)
def test_a_rewritten_step_keeps_its_comments_and_all_that_is_the_same(text, value, wanted):
    assert Draft(shipped_arm(), text).with_value(("moves", 0, "line"), value).text == wanted


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (LISTED, "- 0.3  # x\n    - 0\n    - !millimeters 100\n"),
        ("moves:\n- line: [!millimeters 300, 0, 0.1]\n", "{to: [!millimeters 300, 0, 0.1], speed"),
        ("points: {a: &h [0.3, 0, 0.1]}\nmoves:\n- line: *h\n", "{to: *h, speed"),
    ],
)
def test_a_move_in_short_form_gets_a_speed_and_keeps_its_point_as_written(text, kept):
    draft = Draft(shipped_arm(), text)
    changed = draft.with_setting(draft.steps[0], "speed", "0.2")
    assert kept in changed.text
    assert (changed.program.moves[0].speed, *changed.program.moves[0].to) == (0.2, 0.3, 0, 0.1)


def test_steps_that_are_indented_with_no_break_spaces_are_swapped_with_their_comments():
    lines = ["\xa0\xa0- go: [0.3, 0, 0.1]  # 😀\n", "\xa0\xa0- wait: 1\n"]
    draft = Draft(shipped_arm(), "".join(["moves:\n", *lines]))
    assert draft.swapped(("moves", 0)).text == "".join(["moves:\n", *lines[::-1]])
