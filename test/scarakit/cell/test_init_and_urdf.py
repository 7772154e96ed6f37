"""From a ruler to a cell, and from a cell to a URDF that others read."""

import shutil
import subprocess

import numpy as np
import pinocchio
import pytest

from scarakit import Cell, Scara
from support import ROOT, SHARED, command, shared_index
from support.robots import four_joint_urdf, pinocchio_poses, random_joints

RULER = "--a1 0.2 --a2 0.15 --stroke 0.08 --degrees --range theta1 -100 80 --speed theta2=90"


def test_init_makes_a_cell_of_what_was_measured(tmp_path, capsys):
    file = tmp_path / "cell.yaml"
    assert command(capsys, "init", file, *RULER.split())[0] == 0
    arm = Cell.load(file).arm
    assert (arm.a1, arm.a2, arm.upper[2]) == pytest.approx((0.2, 0.15, 0.08))
    assert np.degrees([arm.lower[0], arm.upper[0], arm.max_speed[1]]) == pytest.approx(
        [-100, 80, 90]
    )
    assert arm.max_speed[0] < 1.01  # not an industrial arm's
    assert Cell.load(file, stroke=0.05).arm.upper[2] == 0.05
    assert "theta4: no limits are stated" in " ".join(Cell.load(file, wrist=True).arm.assumptions)
    before = file.read_text()
    assert command(capsys, "init", file)[0] == 2
    assert file.read_text() == before


def test_a_gentler_acceleration_keeps_a_jerk_limit():
    arm = Cell.from_text("robot: {joints: {theta1: {max_acceleration: 30}}}").arm
    assert arm.max_jerk[0] == 600


def test_init_names_a_urdf_from_the_cells_own_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cells").mkdir()
    (tmp_path / "it's #1: an arm.urdf").write_text(four_joint_urdf())
    assert command(capsys, "init", "cells/a.yaml", "--urdf", "it's #1: an arm.urdf")[0] == 0
    monkeypatch.chdir(ROOT)
    assert Cell.load(tmp_path / "cells/a.yaml").arm.a1 == pytest.approx(0.35)


@pytest.mark.parametrize(
    "words",
    ["--range elbow 0 1", "--range d3 1 0", "--speed d3=0", "--a1 -1", "--range theta1 -100 100"],
)
def test_init_writes_nothing_of_bad_input(tmp_path, capsys, words):
    assert command(capsys, "init", tmp_path / "cell.yaml", *words.split())[0] == 2
    assert not list(tmp_path.iterdir())


CELLS = {
    "bench": ["--cell", ROOT / "config/cells/bench.yaml"],
    "ruler": ["--a1", 0.2, "--a2", 0.15],
    "dh": ["--dh", ROOT / "test/released/v1/dh.yaml"],
    **{
        row["file"]: ["--urdf", SHARED / "robots" / row["file"]]
        for row in shared_index("robots")
        if row["file"].startswith(("epson_gx4", "dtu", "seto"))
    },
}


@pytest.mark.parametrize("name", CELLS)
def test_the_urdf_has_the_cells_kinematics_and_masses_that_can_be_simulated(name, tmp_path, capsys):
    words, file = CELLS[name], tmp_path / "arm.urdf"
    assert command(capsys, "urdf", *words, "--out", file)[0] == 0
    options = {key[2:]: value for key, value in zip(words[::2], words[1::2], strict=True)}
    cell, urdf = Cell.load(options.pop("cell", None), **options), file.read_text()
    again = Scara.from_urdf(urdf, base=cell.arm.base, tool=cell.tool or cell.arm.tool)
    qs = random_joints(cell.arm, 5)
    expected = np.array([cell.arm.matrix(q) for q in qs])
    assert pinocchio_poses(urdf, again, qs) == pytest.approx(expected, abs=1e-9)
    for limit in ("lower", "upper", "max_speed"):
        assert getattr(again, limit) == pytest.approx(getattr(cell.arm, limit))
    model = pinocchio.buildModelFromXML(urdf)
    inertia = pinocchio.crba(model, model.createData(), pinocchio.neutral(model))
    assert np.linalg.eigvalsh(inertia).min() > 0
    assert "<ros2_control" in urdf
    assert "<visual" in urdf
    if shutil.which("check_urdf"):
        subprocess.run(["check_urdf", file], check=True, capture_output=True)


def test_a_name_stays_text_in_the_urdf(tmp_path, capsys):
    name = '<a href="x">&'
    (file := tmp_path / "cell.yaml").write_text(f"frames: {{'{name}': {{origin: [1, 2, 3]}}}}")
    model = pinocchio.buildModelFromXML(command(capsys, "urdf", "--cell", file)[1])
    assert model.frames[model.getFrameId(name)].placement.translation.tolist() == [1, 2, 3]
