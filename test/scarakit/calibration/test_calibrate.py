"""`calibrate`, on arms that are off by a known amount, with true places by a formula here."""

import csv

import numpy as np
import pinocchio
import pytest

import scarakit
from scarakit._cli.main import main
from support import ROOT
from support.terminal import Terminal

PLOTTER = ROOT / "config/cells/plotter.yaml"
NOISE = 5e-5  # m, the standard deviation of each measured number


class BuiltArm:
    """The plotter with each length 1 mm off, and each zero 1 degree."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.links = 0.2 + 0.001 * random.choice([-1, 1], 2)
        self.zeros = np.radians(random.choice([-1, 1], 2))
        self.base, self.tool = complex(*0.001 * random.choice([-1, 1], 2)), 0j

    def places(self, qs):
        qs = np.asarray(qs)
        swing = qs[:, 0] + self.zeros[0]
        outer = swing + qs[:, 1] + self.zeros[1]
        tool = self.tool * np.exp(1j * (outer + qs[:, -1]))
        return self.base + self.links @ np.exp(1j * np.array([swing, outer])) + tool

    def poses(self):
        """Twelve all over the work area, six with each elbow."""
        bends = np.tile([0.6, -2.2, 1.4, -0.6, 2.2, -1.4], 2)
        swings = np.linspace(-1.5, 1.5, 12) + self.random.uniform(-0.1, 0.1, 12)
        return np.column_stack([swings, bends, np.full(12, 0.05)])

    def measured(self, qs):
        return self.places(qs) + self.random.normal(0, NOISE, (len(qs), 2)) @ [1, 1j]


def write(path, qs, places, header="theta1,theta2,d3,x (mm),y (mm)"):
    rows = np.column_stack([qs, 1000 * places.real, 1000 * places.imag])
    np.savetxt(path, rows, "%.6f", ",", header=header, comments="")
    return str(path)


def calibrated(folder, measured, cell=PLOTTER):
    out = folder / "calibrated.yaml"
    assert main(["calibrate", str(measured), "--cell", str(cell), "--out", str(out)]) == 0
    return scarakit.Cell.load(out)


def work_area():
    swings, bends = np.meshgrid(np.linspace(-1.9, 1.9, 15), np.linspace(-2.6, 2.6, 14))
    return np.column_stack([swings.ravel(), bends.ravel(), np.full(swings.size, 0.05)])


def places_of(cell, qs):
    return cell.arm.forward_many(qs)[:, :2] @ [1, 1j]


@pytest.mark.parametrize("seed", range(8))
def test_twelve_points_bring_an_arm_within_a_seventh_of_a_millimetre(tmp_path, seed):
    arm = BuiltArm(seed)
    cell = calibrated(tmp_path, write(tmp_path / "m.csv", qs := arm.poses(), arm.measured(qs)))
    area = work_area()
    assert np.abs(places_of(scarakit.Cell.load(PLOTTER), area) - arm.places(area)).max() > 0.004
    assert np.abs(places_of(cell, area) - arm.places(area)).max() < 1.5e-4


def test_the_corrections_reach_the_closed_forms_the_planner_and_the_urdf(tmp_path):
    arm = BuiltArm(0)
    cell = calibrated(tmp_path, write(tmp_path / "m.csv", qs := arm.poses(), arm.places(qs)))
    assert [cell.arm.a1, cell.arm.a2] == pytest.approx(arm.links, abs=1e-6)
    assert arm.places([cell.arm.inverse([0.3, 0.1, 0.15])])[0] == pytest.approx(
        0.3 + 0.1j, abs=1e-6
    )
    moves = [scarakit.Go([0.3, -0.1, 0.15]), scarakit.Line([0.3, 0.1, 0.15])]
    plan = scarakit.plan(cell, moves)
    on_line = plan.sample(np.linspace(plan.start_times[1], plan.duration, 50)).positions
    assert arm.places(on_line).real == pytest.approx(0.3, abs=2e-6)

    file, urdf = str(tmp_path / "calibrated.yaml"), tmp_path / "arm.urdf"
    assert main(["urdf", "--cell", file, "--out", str(urdf)]) == 0
    model = pinocchio.buildModelFromUrdf(str(urdf))
    data = model.createData()
    pinocchio.framesForwardKinematics(model, data, qs[0])
    assert data.oMf[model.getFrameId("tool0")].translation[:2] @ [1, 1j] == pytest.approx(
        arm.places(qs)[0], abs=1e-6
    )
    with pytest.raises(scarakit.InputError, match="has a calibration in it already"):
        scarakit.Cell.load(file, urdf=urdf)
    assert (tmp_path / "calibrated.yaml").read_text().startswith(PLOTTER.read_text())


def test_the_uncertainties_are_the_true_scatter(tmp_path, capsys):
    ratios = []
    for seed in range(12):
        arm = BuiltArm(seed)
        measured = write(tmp_path / "m.csv", qs := arm.poses(), arm.measured(qs))
        assert main(["calibrate", measured, "--cell", str(PLOTTER)]) == 0
        lines = capsys.readouterr().out.splitlines()
        for name, link in zip(("a1", "a2"), arm.links, strict=True):
            _, value, deviation, _ = next(line for line in lines if line.startswith(name)).split()
            ratios.append((float(value) - 1000 * (link - 0.2)) / float(deviation))
        assert not any("mismeasured" in line for line in lines)
    assert 0.6 < np.sqrt(np.mean(np.square(ratios))) < 1.6


@pytest.mark.parametrize("wrong", [[4], [2, 9], [1, 6, 11]])
def test_mismeasured_points_are_named_and_left_out(tmp_path, capsys, wrong):
    arm = BuiltArm(1)
    places = arm.measured(qs := arm.poses())
    places[wrong] += 0.001j
    cell = calibrated(tmp_path, write(tmp_path / "m.csv", qs, places))
    named = [
        line.split()[1] for line in capsys.readouterr().out.splitlines() if "looks mis" in line
    ]
    assert named == [str(row + 2) for row in wrong]
    assert np.abs(places_of(cell, qs) - arm.places(qs)).max() < 1.5e-4


@pytest.mark.parametrize("turn", [1j, -1, -1j])
def test_points_may_be_measured_in_a_frame_of_ones_own(tmp_path, turn):
    arm = BuiltArm(7)
    places = turn * arm.places(qs := arm.poses()) + 0.3
    cell = calibrated(tmp_path, write(tmp_path / "m.csv", qs, places))
    assert places_of(cell, qs) == pytest.approx(places, abs=1e-6)


def test_a_height_that_was_only_recorded_is_no_measurement(tmp_path, capsys):
    arm = BuiltArm(7)
    places = arm.measured(qs := arm.poses())
    write(
        tmp_path / "m.csv",
        np.c_[qs, np.full(12, 150)],
        places,
        "theta1,theta2,d3,z (mm),x (mm),y (mm)",
    )
    calibrated(tmp_path, tmp_path / "m.csv")
    assert "is taken as not measured" in capsys.readouterr().err


def test_a_tools_offset_is_fitted_only_where_a_wrist_turns_it(tmp_path, capsys):
    arm = BuiltArm(2)
    calibrated(tmp_path, write(tmp_path / "m.csv", qs := arm.poses(), arm.places(qs)))
    text = capsys.readouterr().out
    assert "cannot be told from a2" in text and "cannot be told from theta2's zero" in text
    assert "base z                  it changes nothing" in text

    (tmp_path / "calibrated.yaml").unlink()
    start = tmp_path / "wrist.yaml"
    start.write_text(
        "robot: {wrist: true, a1: 0.2, a2: 0.2}\ntools: {pen: {offset: [0, 0, 0.03]}}\ntool: pen"
    )
    nominal = scarakit.Cell.load(start).arm
    sense = round(nominal.forward([0, 1, 0, 1]).yaw - nominal.forward([0, 1, 0, 0]).yaw)
    arm.tool, qs = 0.0008 - 0.0005j, np.column_stack([qs, np.tile([-2, 0, 2, 1], 3)])
    header = "theta1,theta2,d3,theta4,x (mm),y (mm)"
    cell = calibrated(
        tmp_path, write(tmp_path / "m.csv", qs, arm.places(qs * [1, 1, 1, sense]), header), start
    )
    others = qs + 0.3 * np.array([1, 1, 0, 1])
    assert places_of(cell, others) == pytest.approx(arm.places(others * [1, 1, 1, sense]), abs=1e-6)
    arm.tool = 0j
    assert places_of(cell.carrying(tool="none"), others) == pytest.approx(
        arm.places(others), abs=1e-6
    )


def test_a_file_as_a_german_spreadsheet_saves_it_gives_the_same(tmp_path):
    arm = BuiltArm(3)
    places = arm.measured(qs := arm.poses())
    clean = calibrated(tmp_path, write(tmp_path / "m.csv", qs, places))
    rows = np.column_stack([100 * places.imag, 100 * places.real, np.degrees(qs[:, :2])])
    lines = ["Messung;;;", "Y [cm];X [cm];Theta1 (°);theta2 in deg;note"]
    lines += [";".join(f"{value:.7f}".replace(".", ",") for value in row) + ";ok" for row in rows]
    (tmp_path / "other.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    other = calibrated(tmp_path, tmp_path / "other.csv")
    assert places_of(other, qs) == pytest.approx(places_of(clean, qs), abs=3e-7)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda qs, places: (qs[:3], places[:3]), "3 different points are too few"),
        (lambda qs, places: (qs[[0, 5, 9] * 4], places[[0, 5, 9] * 4]), "3 different points"),
        (lambda qs, places: (qs * [57.3, 57.3, 1], places), "name the column 'theta1 (deg)'"),
        (lambda qs, places: (qs, places.conj()), "are not of this arm"),
        (lambda qs, places: (qs, places * np.r_[np.nan, [1] * 11]), "line 2: x must be a number"),
    ],
)
def test_senseless_measurements_are_refused_and_write_nothing(tmp_path, capsys, change, words):
    arm, out = BuiltArm(4), tmp_path / "out.yaml"
    measured = write(tmp_path / "m.csv", *change(qs := arm.poses(), arm.measured(qs)))
    assert main(["calibrate", measured, "--cell", str(PLOTTER), "--out", str(out)]) == 2
    assert words in capsys.readouterr().err and not out.exists()


def test_the_cell_keeps_its_files_in_another_folder_and_no_other_file_is_lost(tmp_path):
    arm, cell = BuiltArm(5), tmp_path / "cell.yaml"
    assert main(["urdf", "--cell", str(PLOTTER), "--out", str(tmp_path / "arm.urdf")]) == 0
    cell.write_text("robot: {urdf: arm.urdf}  # mine\n")
    measured = write(tmp_path / "m.csv", qs := arm.poses(), arm.places(qs))
    (tmp_path / "sub").mkdir()
    assert places_of(calibrated(tmp_path / "sub", measured, cell), qs) == pytest.approx(
        arm.places(qs), abs=1e-6
    )
    for taken in (measured, str(tmp_path / "arm.urdf")):
        assert main(["calibrate", measured, "--cell", str(cell), "--out", taken]) == 2
    for _ in range(2):  # the second time starts from the first's result
        assert main(["calibrate", measured, "--cell", str(cell), "--out", str(cell)]) == 0
    assert places_of(scarakit.Cell.load(cell), qs) == pytest.approx(arm.places(qs), abs=1e-6)
    assert "# mine" in cell.read_text()


def marked(folder, arm):
    """Marks the pattern as the built arm would. Returns the sheet, and each of its distances."""
    sheet, program = folder / "dots.csv", folder / "dots.yaml"
    words = "--cell", str(PLOTTER), "--pattern", str(program), "--height", "0.15"
    assert main(["calibrate", str(sheet), *words]) == 0
    cell = scarakit.Cell.load(PLOTTER)
    moves = scarakit.load_program(program, cell).moves
    qs = [moves[n - 1].to for n, move in enumerate(moves) if getattr(move, "on", False)]
    assert sorted(cell.arm.elbow(q) for q in qs) == ["left"] * 6 + ["right"] * 6
    dots = dict(zip("ABCDEFGHIJKL", arm.places(qs), strict=True))
    rows = list(csv.reader(sheet.read_text().splitlines()))
    true = np.array([abs(dots[row[0]] - dots[row[1]]) for row in rows[1:]])
    assert true.max() < 0.155
    return sheet, 1000 * (true + arm.random.normal(0, NOISE, len(true)))


def shape_error(cell, arm):
    """Over the work area, but for a shift and a turn of the whole, which no distance shows."""
    ours, true = (z - z.mean() for z in (places_of(cell, work_area()), arm.places(work_area())))
    return np.abs(ours * np.exp(1j * np.angle(np.vdot(ours, true))) - true).max()


def test_distances_that_are_typed_in_give_the_arms_shape(tmp_path):
    arm, out = BuiltArm(6), tmp_path / "out.yaml"
    sheet, distances = marked(tmp_path, arm)
    words = "scarakit", "calibrate", sheet, "--cell", PLOTTER, "--out", out
    for part, status in ((distances[:5], 130), (distances[5:], 0)):
        with Terminal(*words) as terminal:
            for distance in part:
                terminal.expect("in mm: ")
                terminal.press(f"{distance:.2f}\r".replace(".", ","))
            if status:
                terminal.expect("in mm: ")
                terminal.interrupt_prompt()
            assert terminal.finish() == status
    assert "theta1's zero           it changes nothing" in terminal.text
    assert shape_error(scarakit.Cell.load(PLOTTER), arm) > 0.003
    assert shape_error(scarakit.Cell.load(out), arm) < 1.5e-4
