"""`board`, `run` and `jog`, with real keystrokes, on the model of a board."""

import csv

import numpy as np
import pytest

import scarakit
from scarakit._cli.main import main
from support import ROOT
from support.grbl import board, joints_of, tool_of
from support.terminal import Terminal

CELL = ("--cell", str(ROOT / "config/cells/plotter.yaml"))
CIRCLE = str(ROOT / "config/programs/line_and_circle.yaml")


def test_from_init_through_the_boards_settings_to_a_drawing(tmp_path, capsys):
    cell = str(tmp_path / "cell.yaml")
    steps = [word for pair in ("X=100", "y=50", "Z=400") for word in ("--steps", pair)]
    measures = "--a1", "0.2", "--a2", "0.2", "--z0", "0.2", "--stroke", "0.08"
    assert main(["init", cell, *measures, "--board", "grbl", "--belt", *steps]) == 0
    with board(tmp_path, true=(10, 100, 0), pace=20, settings={22: 0}) as model:
        words = "--cell", cell, "--port", model.port
        assert main(["board", *words]) == 1
        assert "$100=88.889, and needs $100=100" in capsys.readouterr().out
        assert main(["board", *words, "--write"]) == 0
        assert [model.settings[number] for number in (100, 101)] == [100, 50]
        assert main(["run", CIRCLE, *words]) == 1
        assert "by --at" in capsys.readouterr().err and model.trace == []
        assert main(["run", CIRCLE, *words, "--at", "10", "90", "0", "--degrees"]) == 0
        stands = capsys.readouterr().err.partition("stands --at ")[2].split()[:3]
        assert [*np.radians(np.array(stands[:2], float)), float(stands[2])] == pytest.approx(
            joints_of(model.true), abs=2e-4
        )
        assert tool_of(model.true) == pytest.approx([0.33, 0, 0.15], abs=1e-4)


def test_a_program_that_cannot_run_is_refused_before_the_arm_homes(tmp_path):
    (tmp_path / "far.yaml").write_text("moves: [go: [0.9, 0, 0.15]]")
    with board(tmp_path) as model:
        words = *CELL, "--port", model.port
        assert main(["run", str(tmp_path / "far.yaml"), *words]) == 1
        assert main(["run", CIRCLE, *words, "--resume"]) == 2
        assert main(["run", CIRCLE, *words, "--line", "99"]) == 2
        assert set(model.lines) == {"$$"}


def test_a_run_pauses_by_key_stops_by_ctrl_c_and_goes_on_from_its_file(tmp_path):
    with board(tmp_path, pace=3) as model:
        words = "run", CIRCLE, *CELL, "--port", model.port, "--progress-file", tmp_path / "p.json"
        with Terminal("scarakit", *words) as terminal:
            terminal.wait(lambda: model.spindle)
            model.pace = 0.2
            terminal.press(" ")
            terminal.wait(lambda: model.state == "Hold:0" and not model.spindle)
            terminal.press(" ")
            terminal.wait(lambda: model.state == "Run" and model.spindle)
            terminal.expect("moving  ")  # the progress bar
            terminal.press("\x03")
            assert terminal.finish() == 130 and terminal.echoes
        assert "in line 6 (line); --resume" in terminal.text
        assert not model.spindle
        model.pace = 20
        assert main([*map(str, words), "--resume"]) == 0
        assert tool_of(model.true) == pytest.approx([0.33, 0, 0.15], abs=1e-4)


def test_an_alarm_ends_a_run_with_its_cause_and_the_line_to_go_on_from(tmp_path):
    with (
        board(tmp_path) as model,
        Terminal("scarakit", "run", CIRCLE, *CELL, "--port", model.port) as terminal,
    ):
        terminal.wait(lambda: model.spindle)
        model.pace = 0.1
        terminal.wait(lambda: tool_of(model.true)[1] > -0.14)
        model.alarm(1)
        assert terminal.finish() == 1
    assert "a limit switch was hit" in terminal.text and "--line 6 goes on" in terminal.text


def test_each_key_buys_a_tenth_of_a_second_at_most_and_points_are_recorded(tmp_path):
    out = tmp_path / "points.csv"
    with board(tmp_path) as model:
        words = "jog", *CELL, "--port", model.port, "--at", *joints_of(model.true), "--out", out
        with Terminal("scarakit", *words) as terminal:
            terminal.expect("mm/s]")
            places = [tool_of(model.true)]
            for count, keys in enumerate(["\x1b[B", "s" * 200, "\ta"], 1):
                terminal.press(keys)
                terminal.wait(lambda: np.abs(tool_of(model.true) - places[-1]).max() > 1e-5)
                terminal.press("\r")
                terminal.expect(f"point {count}")
                places.append(tool_of(model.true))
            terminal.press("\x1b")
            assert terminal.finish() == 0 and terminal.echoes
    back, right, _ = np.diff(places, axis=0)
    assert -0.0021 < back[0] < 0 and -0.0021 < right[1] < 0  # at 20 mm/s
    assert [*back[1:], *right[::2]] == pytest.approx([0] * 4, abs=5e-5)
    rows = np.array(list(csv.reader(out.read_text().splitlines()))[1:], float)
    assert rows[:, 3:] / 1000 == pytest.approx(np.array(places[1:]), abs=1e-4)
    assert rows[2, 0] < rows[1, 0] and rows[2, 1] == pytest.approx(rows[1, 1], abs=2e-4)


def test_the_mock_is_jogged_and_its_points_are_a_program(tmp_path, capsys):
    out = tmp_path / "points.yaml"
    with Terminal("scarakit", "jog", "--out", out) as terminal:
        terminal.expect("mm/s]")
        terminal.press("\r")
        terminal.expect("point 1")
        terminal.press("\x04")
        assert terminal.finish() == 0
    arm = scarakit.Scara.load()
    assert scarakit.load_program(out, arm).moves[0].to == pytest.approx(arm.home, abs=1e-6)
    out.write_text("moves: [wait: 1]")
    assert main(["jog", "--out", str(out)]) == 2 and main(["jog"]) == 2
    errors = capsys.readouterr().err
    assert "holds something else" in errors and "needs a terminal" in errors
