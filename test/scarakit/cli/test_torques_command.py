import csv
import math
import re

import numpy as np
import pinocchio as pin
import pytest
import yaml

import scarakit
from scarakit._body.description import shipped_description
from support import ROOT, command
from support.dynamics import Twins, trunk_link, write_trunk

PUBLISHED = ROOT / "config/trunks/published.yaml"


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def figures(report, actuator, axis):
    """Peak, its time and RMS, then the other cells as text."""
    cells = re.search(rf"^ +{actuator} +{axis} +N(?: m)? (.*)", report, re.M)[1].split()
    return [*map(float, cells[:3]), *cells[3:]]


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "move.yaml"
    path.write_text("speed: 0.5\nmoves:\n  - line: {to: [0.25, -0.1, 0.1]}\n")
    return path


@pytest.mark.parametrize("method", ["euler-lagrange", "analytic-potential"])
def test_the_csv_has_a_row_for_each_time_and_axis(capsys, tmp_path, method):
    out = tmp_path / "out.csv"
    words = ("--times", "0,0.33,1", "--out", out, "--method", method)
    status, report, _ = command(capsys, "torques", PUBLISHED, *words)
    rows = rows_of(out)
    assert status == 0 and "1.1620e-03" in report
    assert list(rows[0]) == ["t", "actuator", "axis", "potential", "kinetic", "total"]
    assert len(rows) == 18
    t, actuator, axis, *torques = rows[15].values()
    kinetic = 1.6433e-6 if method == "euler-lagrange" else 0.0
    assert (float(t), actuator, axis) == (1, "2", "x")
    assert list(map(float, torques)) == pytest.approx(
        [-4.370e-4, kinetic, kinetic - 4.370e-4], 2e-4
    )


def test_peak_rms_and_the_part_left_out_are_those_of_the_whole_motion(capsys, tmp_path):
    # About its own axis, the link needs Izz times an acceleration of 1000 rad/s^2 for 0.02 s of 10.
    spin = {"axis": "z", "angle": 0.1, "duration": 0.02}
    path = write_trunk(tmp_path, trunk_link(max_torque=0.008, motion=[{"wait": 9.98}, spin]))
    status, report, _ = command(capsys, "torques", path, "--times", "0")
    peak, time, rms, *rest = figures(report, 1, "z")
    assert status == 0 and 9.98 <= time <= 10
    assert (peak, rms) == pytest.approx((2e-3, 2e-3 * math.sqrt(0.02 / 10)), rel=1e-3)
    assert rest == ["0.008", "25.0%", "0.002", "(100.0%)"]


def test_a_trunk_without_a_motion_reports_its_holding_torques(capsys, tmp_path):
    path, out = write_trunk(tmp_path, trunk_link()), tmp_path / "out.csv"
    words = ("--gravity", 0, 10, 0, "--payload", 0.01, "--out", out, "--plot", tmp_path / "a.png")
    _, report, _ = command(capsys, "torques", path, *words)
    assert figures(report, 1, "x")[:3] == pytest.approx([0.008, 0, 0.008])
    assert len(rows_of(out)) == 3


def test_a_torque_over_its_limit_fails_after_the_report(capsys, tmp_path):
    out = tmp_path / "out.csv"
    status, report, error = command(capsys, "torques", "five_links", "--payload", 0.1, "--out", out)
    assert status == 1 and figures(report, 1, "x")[0] > 0.05
    assert re.search(r"actuator 1 \(.\) would need .* its limit is 0.05", error)
    assert [row["t"] for row in rows_of(out)[::4500]] == ["0.0", "3.0", "6.0"]


def test_the_printed_spins_can_be_pasted_into_the_trunk_file(capsys, tmp_path):
    links = [trunk_link(actuator=kind, max_tilt=0.7) for kind in ("direct", "inverse") * 2]
    target = [0.06, 0.02, 0.13, 0.1, 0.7, -0.3]
    status, report, _ = command(capsys, "torques", write_trunk(tmp_path, *links), "--to", *target)
    motions = map(yaml.safe_load, re.split(r"# actuator \d", report.split("\n\n")[0])[1:])
    pasted = [link | motion for link, motion in zip(links, motions, strict=True)]
    trunk = scarakit.Trunk.load(write_trunk(tmp_path, *pasted))
    pose = trunk.body.forward(trunk.state(trunk.duration)[0], trunk.tip)
    assert status == 0
    assert [*pose[:3, 3], *pin.rpy.matrixToRpy(pose[:3, :3])] == pytest.approx(target, abs=2e-6)


def test_a_programs_torques_with_a_payload_are_pinocchios(capsys, tmp_path, program):
    out = tmp_path / "out.csv"
    loading = ("--payload", 2, "--tool-offset", 0.02, 0, 0.01, "--payload-center", 0, 0.03, 0)
    status, report, _ = command(capsys, "torques", program, "--wrist", *loading, "--out", out)
    twins = Twins.from_urdf(shipped_description(wrist=True))
    payload = pin.Inertia(2.0, np.array([0.02, 0.03, 0.01]), np.zeros((3, 3)))
    twins.load_model("tool0", payload)
    arm = scarakit.Scara.load(wrist=True, tool_offset=(0.02, 0, 0.01))
    trajectory = scarakit.plan(arm, scarakit.load_program(program, arm))

    def expected(times):
        return np.array(list(map(twins.torques, *trajectory.sample(times)[1:4])))

    rows = rows_of(out)
    assert status == 0 and [row["axis"] for row in rows[:4]] == list(arm.joint_names)
    written = np.reshape([float(row["total"]) for row in rows], (-1, 4))
    assert written == pytest.approx(expected([float(row["t"]) for row in rows[::4]]), abs=1e-9)
    close = expected(np.linspace(0, trajectory.duration, 10_000))[:, 0]
    peak, _, rms, limit, *_ = figures(report, 1, "theta1")
    assert (peak, rms) == pytest.approx((abs(close).max(), np.sqrt(np.mean(close**2))), rel=2e-3)
    assert limit == "60"


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(?s)<inertial>.*?</inertial>", "", "<inertial>"),
        (r'<mass value="3.0"', '<mass value="-3"', "link 'forearm' has an impossible inertia"),
    ],
)
def test_missing_or_impossible_masses_are_refused(capsys, program, pattern, replacement, message):
    urdf = program.with_name("arm.urdf")
    urdf.write_text(re.sub(pattern, replacement, shipped_description()))
    status, report, error = command(capsys, "torques", program, "--urdf", urdf, "--payload", 1)
    assert (status, report) == (2, "") and message in error


def test_a_weightless_link_and_sideways_gravity_are_noted(capsys, program):
    urdf = program.with_name("arm.urdf")
    urdf.write_text(shipped_description().replace('<mass value="3.0"', '<mass value="0"'))
    _, _, notes = command(capsys, "torques", program, "--urdf", urdf, "--gravity", 0, -9.81, 0)
    assert "for want of an inertial: forearm" in notes and "across gravity" in notes


def test_a_joints_name_stays_text_in_the_csv_and_the_plot(capsys, tmp_path, program):
    urdf, out, plot = (tmp_path / name for name in ("arm.urdf", "out.csv", "plot.svg"))
    urdf.write_text(shipped_description().replace('"theta1"', r'"=$\bad$"'))
    status, _, _ = command(capsys, "torques", program, "--urdf", urdf, "--out", out, "--plot", plot)
    assert status == 0 and rows_of(out)[0]["axis"] == r"'=$\bad$"
    assert r"=$\bad$ (N m)" in plot.read_text()


def test_the_plot_of_a_long_trunk_shows_its_most_loaded_actuators(capsys, tmp_path):
    path, plot = write_trunk(tmp_path, *[trunk_link(start=[{"x": 0.1}])] * 12), tmp_path / "a.svg"
    assert command(capsys, "torques", path, "--plot", plot)[0] == 0
    assert re.findall(r"actuator (\d+) ", plot.read_text()) == list("12345678")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--times", "0,,1"], 2, "not a finite number"),
        (["--payload", "-1"], 2, "below 0"),
        (["--payload-center", 0, 0, 1], 2, "needs --payload"),
        (["--rate", "1e9"], 2, "lower the --rate"),
        (["--wrist"], 2, "--wrist is for an arm"),
        (["--duration", 1], 2, "go with --to"),
        (["--to", 0, 0], 2, "3 or 6 numbers"),
        (["--to", 0, 0, 1], 1, "misses by 0.92 m"),
        (["--plot", "a.doc"], 2, "suffix"),
    ],
)
def test_a_refusal_leaves_the_old_output(capsys, tmp_path, words, status, message):
    out = tmp_path / "out.csv"
    out.write_text("old")
    got, _, error = command(capsys, "torques", "published", "--out", out, *words)
    assert got == status and message in error
    assert out.read_text() == "old"
