"""Reading a cell file, overriding it, and changing it."""

import json

import numpy as np
import pytest

from scarakit import Cell, InputError, Scara
from support import ROOT, command
from support.loads import PUBLIC_SCARAS, small_job, three_lines
from support.robots import four_joint_urdf

BENCH = ROOT / "config/cells/bench.yaml"


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "version: 1\nrobot:\ntools:\n", "{}"])
def test_an_empty_file_is_the_shipped_arm(text):
    arm, shipped = Cell.from_text(text).arm, Scara.load()
    assert arm.forward(arm.home) == shipped.forward(shipped.home)
    assert arm.max_jerk.tolist() == shipped.max_jerk.tolist()


def test_paths_count_from_the_file_and_options_override_it(tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "a cell").mkdir()
    (folder / "arm.urdf").write_text(four_joint_urdf())
    (file := folder / "cell.yaml").write_text(
        "robot: {urdf: arm.urdf, hold: {q4: 0.5}}\npayload: 2"
    )
    (tmp_path / "other.urdf").write_text(four_joint_urdf(a1=0.5))
    monkeypatch.chdir(tmp_path)
    cell = Cell.load(file)
    assert (cell.arm.a1, cell.arm.joint_names, cell.payload) == (0.35, ("q1", "q2", "q3"), 2)
    assert Cell.load(file, payload=0).payload == 0
    out = command(capsys, "fk", 0, 0, 0, "--cell", file, "--urdf", "other.urdf", "--json")[1]
    assert (json.loads(out)["x"], json.loads(out)["yaw"]) == pytest.approx((0.8, 0.5))


def test_joint_limits_in_degrees():
    text = "robot: {degrees: true, joints: {theta1: {upper: 90, max_speed: 180}, d3: {upper: 0.1}}}"
    arm = Cell.from_text(text).arm
    assert [arm.upper[0], arm.max_speed[0], arm.upper[2]] == pytest.approx([np.pi / 2, np.pi, 0.1])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version: 1\npaylod: 2", "line 2.*did you mean 'payload'"),
        ("robot:\n  wrist: true\n  urfd: a", "line 3.*did you mean 'urdf'"),
        ("tools:\n  pen:\n    ofset: [0, 0, 1]", "line 3.*did you mean 'offset'"),
        ("version: 2\nnews: 1", "newer scarakit"),
        ("robot: {urdf: absent.urdf}", "no file .*absent.urdf"),
        ("tools: {pen: {}}\ntool: pan", "line 2.*did you mean 'pen'"),
        ("tool: tool0", "belongs under 'robot'"),
        ("tools: {forearm: {}}", "taken"),
        ("payload: -1", "line 1"),
        ("payload: 1\npayload: 2", "line 2.*twice"),
        ("efforts: {theta9: 3}", "unknown joint 'theta9'"),
        ("efforts: {theta1: 0}", "line 1"),
        ("resonance: 0", "line 1"),
        ("motors: {X: {joints: {theta1: 1}}}", "unit"),
        ("frames: {a: {origin: [0, 0, 0], x_point: [1, 0, 0], y_point: [2, 0, 0]}}", "y_point"),
        ("frames: {a: {origin: [0, 0, 0], x_point: [1, 0, 0]}}", "y_point"),
        ("robot: {joints: {d3: {lower: 1}}}", "below its upper"),
        ("[1, 2]", "line 1"),
    ],
)
def test_a_fault_is_named(text, words):
    with pytest.raises(InputError, match=words):
        Cell.from_text(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_alike(tmp_path, encoding):
    (file := tmp_path / "cell.yaml").write_text(
        "# Größe\n" + BENCH.read_text(), encoding, newline="\r\n"
    )
    assert Cell.load(file).frames["tray"].tolist() == Cell.load(BENCH).frames["tray"].tolist()


COMMENTED = """\
# Bench 2
tools:
    pen: {offset: [0, 0, 0.06], mass: 0.05}    # felt tip
    'grip per':
        mass: 0.30  # weighed

payload: 1   # kg

# Taught on Monday
frames:
    tray:
        origin:
            - 0.2
            - 0.1
            - 0.05

# Measured with a pen
resonance: 12
motors: {X: &x {joints: {theta1: 1}, unit: deg}, Y: *x}
efforts: false
robot:
    wrist: yes
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("words", "old", "new"),
    [
        (["payload", "2"], "payload: 1", "payload: 2"),
        (["tools.pen.mass", "0.07"], "0.05}", "0.07}"),
        (["robot.a1", "0.3"], "wrist: yes\n", "wrist: yes\n    a1: 0.3\n"),
        (["payload", "--remove"], "payload: 1   # kg\n", ""),
        (["tools.pen.offset", "--remove"], "offset: [0, 0, 0.06], ", ""),
        (["tools.pen.mass", "--remove"], ", mass: 0.05", ""),
        (["tools.a, b.mass", "1"], "weighed\n", "weighed\n    'a, b':\n        mass: 1\n"),
        (["frames.tray.yaw", "1"], "- 0.05\n", "- 0.05\n        yaw: 1\n"),
        (
            ["frames.tray.origin", "[1,2,3]"],
            ("\n" + 12 * " " + "- {}").join([""] * 4).format(0.2, 0.1, 0.05),
            ("\n" + 12 * " " + "- {}").join([""] * 4).format(1, 2, 3),
        ),
        (["resonance.damping", "0.1"], "12\n", "{frequency: 12, damping: 0.1}\n"),
        (["efforts.theta1", "20"], "false", "{theta1: 20}"),
    ],
)
def test_set_changes_one_value_and_nothing_else(tmp_path, capsys, words, old, new, newline):
    (file := tmp_path / "cell.yaml").write_text(COMMENTED, newline=newline)
    assert command(capsys, "set", *words, "--cell", file)[0] == 0
    assert file.read_bytes().decode() == COMMENTED.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize(
    "words",
    [["paylod", "2"], ["payload", "[1"], ["payload.a", "1"], ["tool"], ["motors.Y.unit", "rad"]],
)
def test_set_writes_no_invalid_cell(tmp_path, capsys, words):
    (file := tmp_path / "cell.yaml").write_text(COMMENTED)
    assert command(capsys, "set", *words, "--cell", file)[0] == 2
    assert file.read_text() == COMMENTED


@pytest.mark.parametrize("row", PUBLIC_SCARAS, ids=lambda row: row["file"])
def test_a_public_scara_runs_from_a_cell_of_three_lines(row, tmp_path, capsys):
    (cell := tmp_path / "cell.yaml").write_text(three_lines(row))
    (job := tmp_path / "job.yaml").write_text(small_job(Cell.load(cell).arm))
    status, out, _ = command(capsys, "simulate", job, "--cell", cell)
    assert status == 0
    assert "error       0.00" in out
