"""Unsaved work outlives its view."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT
from support.browser import opened
from support.panel import Panel

JOB = "# Mine.\nmoves:\n  - go: [0.3, 0.1, 0.1]\n"
BACK = "unsaved changes are back from last time; Undo drops them"
CRASH = """
import os, signal, sys
from support.browser import opened
from support.panel import Panel
with opened(sys.argv[1], "--folder", sys.argv[2]) as (stage, _):
    panel = Panel(stage).pick(0).enter("point", 0.25).enter("frame name", "plate")
    panel.enter("origin", 0.2, 0, 0.1).enter("x point", 0.3, 0, 0.1).enter("y point", 0.2, 0.1, 0.1)
    panel.press("Set frame").press("Work in it")
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def job(tmp_path):
    (path := tmp_path / "job.yaml").write_text(JOB)
    return path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_program_and_its_cell_come_back_after_a_crash(tmp_path, job):
    crashed = subprocess.run([sys.executable, "-c", CRASH, job, tmp_path], cwd=ROOT / "test")
    assert crashed.returncode == -signal.SIGKILL
    assert job.read_text() == JOB
    with opened(job, "--folder", tmp_path) as (stage, _):
        panel = Panel(stage)
        assert panel.messages().count(BACK) == 2
        panel.press("Save cell").press("Save program")
    assert job.read_text() == JOB.replace("0.3", "0.25") + "  - frame: plate\n"
    assert names_in(tmp_path) == ["cell.yaml", "job.yaml"]


def test_work_that_came_back_can_be_dropped_for_good(tmp_path, job):
    with opened(job, "--folder", tmp_path) as (stage, _):
        Panel(stage).pick(0).press("Delete")
    with opened(job, "--folder", tmp_path) as (stage, view):
        assert not view.work.draft.steps
        assert "unsaved" not in " ".join(Panel(stage).press("Undo").messages())
        assert view.work.draft.text == JOB
    assert names_in(tmp_path) == ["job.yaml"]


def test_a_file_that_changed_since_the_crash_is_not_replaced_unasked(tmp_path, job):
    with opened(job, "--folder", tmp_path) as (stage, _):
        Panel(stage).press("Record point")
    job.write_text(newer := JOB + "  - wait: 1\n")
    with opened(job, "--folder", tmp_path) as (stage, _):
        panel = Panel(stage)
        assert f"{BACK}. The file has changed since" in panel.messages()
        assert panel.press("Save program").problems() == ["changed on disk meanwhile: job.yaml"]
    assert job.read_text() == newer


def test_work_comes_back_only_to_its_own_file_and_not_from_a_running_view(tmp_path, job):
    with opened(job, "--folder", tmp_path) as (stage, _):
        Panel(stage).press("Record point")
        with opened(job, "--folder", tmp_path) as (_, second):
            assert second.work.draft.text == JOB
    with opened("--folder", tmp_path) as (_, other):
        assert not other.work.draft.steps
    with opened(job, "--folder", tmp_path) as (_, view):
        assert len(view.work.draft.steps) == 2


def test_a_copy_that_was_cut_short_is_not_taken(tmp_path, job):
    with opened(job, "--folder", tmp_path) as (stage, _):
        Panel(stage).press("Record point")
    [copy] = tmp_path.glob(".*.unsaved")
    copy.write_bytes(copy.read_bytes()[:-5])
    with opened(job, "--folder", tmp_path) as (_, view):
        assert view.work.draft.text == JOB


@pytest.mark.parametrize("file", [ROOT / "config/poses/reach.yaml", "five_links"])
def test_a_pose_comes_back(tmp_path, file):
    with opened(file, "--folder", tmp_path) as (stage, view):
        panel = Panel(stage).pick(3 if file != "five_links" else 0).enter("x, y, z", None, 0.03)
        q, point = view.q, panel.values("x, y, z")
    with opened(file, "--folder", tmp_path) as (stage, view):
        panel = Panel(stage)
        assert BACK in panel.messages()
        assert panel.pick(3 if file != "five_links" else 0).values("x, y, z") == point
        assert np.allclose(view.q, q, atol=1e-2)


def test_a_file_that_was_saved_before_the_crash_is_not_replaced_unasked_after_an_undo(tmp_path):
    with opened("--folder", tmp_path) as (stage, _):
        Panel(stage).press("Record point").press("Save program").press("Record point")
    with opened("--folder", tmp_path) as (stage, _):
        panel = Panel(stage).press("Undo").press("Record point").press("Save program")
        assert panel.problems() == ["already there: program.yaml"]


@pytest.mark.parametrize("with_the_cell", [False, True])
def test_a_program_comes_back_with_the_cell_that_was_saved_for_it(tmp_path, with_the_cell):
    with opened("--folder", tmp_path) as (stage, _):
        panel = Panel(stage).enter("origin", 0.2, 0, 0.1).enter("x point", 0.3, 0, 0.1)
        panel.enter("y point", 0.2, 0.1, 0.1).press("Set frame").press("Work in it")
        panel.press("Record point").press("Save cell")
    with opened(*[tmp_path / "cell.yaml"] * with_the_cell, "--folder", tmp_path) as (_, view):
        assert [step.kind for step in view.work.draft.steps] == ["frame", "go"]


def test_a_cell_comes_back_without_a_frame_that_only_the_saved_program_needs(tmp_path, job):
    job.write_text("moves:\n- frame: tray\n- wait: 1\n")
    words = job, "--cell", ROOT / "config/cells/bench.yaml", "--folder", tmp_path
    with opened(*words) as (stage, _):
        Panel(stage).pick(0).press("Delete").enter("frame name", "tray").press("Remove frame")
    with opened(*words) as (stage, view):
        assert "tray" not in view.work.cell.cell.frames
        assert "unsaved" not in " ".join(Panel(stage).press("Undo").messages())
