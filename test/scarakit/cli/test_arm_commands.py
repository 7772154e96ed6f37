import csv
import json

import numpy as np
import pytest

from support import ROOT, command
from support.robots import four_joint_urdf

PROGRAM = ROOT / "config/programs/line_and_circle.yaml"


def table(path):
    header, *rows = csv.reader(path.read_text().splitlines())
    return dict(zip(header, np.array(rows, float).T, strict=True))


def test_fk_and_ik_print_json_and_take_degrees_and_negative_numbers(capsys):
    pose = json.loads(command(capsys, "fk", "-9e1", 90, 0.05, "--degrees", "--json")[1])
    assert [pose[key] for key in ("x", "y", "z", "yaw")] == pytest.approx([0.175, -0.225, 0.15, 0])
    found = json.loads(command(capsys, "ik", 0.175, "-.225", 0.15, "--degrees", "--json")[1])
    assert found["solutions"][0]["q"] == pytest.approx([-90, 90, 0.05])


@pytest.mark.parametrize("robot", ["shipped", "dh", "urdf"])
def test_fk_steps_multiply_to_the_pose(capsys, tmp_path, robot):
    (tmp_path / "dh").write_text(
        "dh: [{a: 0.2}, {a: 0.1, alpha: 3.141592653589793}, {kind: prismatic}, {d: 0.1}]"
    )
    (tmp_path / "urdf").write_text(four_joint_urdf())
    options = ["--wrist", "--a1", 0.3] if robot == "shipped" else [f"--{robot}", tmp_path / robot]
    steps = json.loads(command(capsys, "fk", 0.5, 1, 0, 0.3, "--steps", "--json", *options)[1])
    matrices = [matrix for name, matrix in steps.items() if name.startswith("A")]
    assert np.linalg.multi_dot(matrices) == pytest.approx(np.array(steps["T"]))


def test_info_lists_every_assumption(capsys, tmp_path):
    (tmp_path / "arm.urdf").write_text(four_joint_urdf().replace('"7.85"', '"0"'))
    status, output, _ = command(capsys, "info", "--urdf", tmp_path / "arm.urdf")
    assert status == 0
    assert "RRPR, from base_link to tool0" in output
    assert "q1: no speed limit" in output
    assert output.count("no acceleration limit") == 4
    assert json.loads(command(capsys, "info", "--json")[1])["reach"] == pytest.approx(
        [0.141597, 0.4], abs=1e-6
    )


def test_plan_writes_the_trajectory_and_names_what_limits_it(capsys, tmp_path):
    out, plot = tmp_path / "a.csv", tmp_path / "a.png"
    status, output, _ = command(
        capsys, "plan", PROGRAM, "--speed", "max", "--out", out, "--plot", plot, "--rate", 1000
    )
    columns = table(out)
    assert status == 0
    assert "theta1's acceleration" in output
    assert list(columns) == [
        "t",
        *(f"{j}.{p}" for j in ("theta1", "theta2", "d3") for p in ("position", "velocity")),
        "x",
        "y",
        "z",
        "yaw",
        "tool",
    ]
    assert np.diff(columns["t"]) == pytest.approx(0.001)
    assert (columns["x"][-1], columns["y"][-1]) == pytest.approx((0.33, 0))
    assert set(columns["tool"]) == {0, 1}
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_simulate_adds_the_error_which_grows_without_feedback(capsys, tmp_path):
    errors = []
    for options in (["--plot", tmp_path / "a.svg"], ["--gain", 0]):
        assert command(capsys, "simulate", PROGRAM, "--out", tmp_path / "a.csv", *options)[0] == 0
        errors.append(table(tmp_path / "a.csv")["error"].max())
    assert errors[0] < 1e-5 < 1e-4 < errors[1]


def test_users_names_stay_text_in_the_csv_and_the_plot(capsys, tmp_path):
    (tmp_path / "arm.urdf").write_text(four_joint_urdf().replace('"q1"', '"=A1,$\\x{$"'))
    (tmp_path / "$\\y{$.yaml").write_text("moves: [line: {by: [0.01, 0, 0]}]")
    files = "--out", tmp_path / "a.csv", "--plot", tmp_path / "a.png"
    assert (
        command(capsys, "plan", tmp_path / "$\\y{$.yaml", "--urdf", tmp_path / "arm.urdf", *files)[
            0
        ]
        == 0
    )
    assert "'=A1,$\\x{$.position" in table(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["ik", 1, 0, 0.1], 1, "too far"),
        (["ik", "0,3", 0, 0.1], 2, "decimal point"),
        (["fk", 1, 2], 2, "needs 3 numbers"),
        (["fk", "nan", 0, 0], 2, "not a finite number"),
        (["info", "--urdf", "missing.urdf"], 2, "cannot read"),
        (["info", "--tool", "tol0"], 2, "did you mean 'tool0'"),
        (["plan", PROGRAM, "--a1", 0.1, "--out", "kept.csv"], 1, "line 4 (go)"),
        (["plan", PROGRAM, "--out", "kept.csv", "--plot", "a.txt"], 2, "suffix"),
        (["plan", PROGRAM, "--out", "no/folder.csv"], 2, "cannot write"),
        (["plan", "kept.csv", "--out", "kept.csv"], 2, "named twice"),
        (["plan", PROGRAM, "--out", "kept.csv", "--rate", "1e12"], 2, "the rate must be"),
        (["plan", PROGRAM, "--fit"], 2, "only drawings"),
        (["examples", "star", "kept.csv"], 2, "exists"),
    ],
)
def test_a_refusal_has_its_status_and_cause_and_loses_nothing(
    capsys, tmp_path, monkeypatch, words, status, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.csv").write_text("mine")
    found, output, errors = command(capsys, *words)
    assert (found, output) == (status, "")
    assert message in errors
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.csv", "mine")]
