"""`plan --out X.gcode`, read back by a reader of the tests' own, and by LinuxCNC's."""

import re
import shutil

import numpy as np
import pytest
from scipy.spatial import cKDTree

import scarakit
from scarakit._cli.main import main
from support import ROOT, rs274
from support.grbl import Grbl, tool_of

PLOTTER = (ROOT / "config/cells/plotter.yaml").read_text()
CIRCLE = ROOT / "config/programs/line_and_circle.yaml"
SPEEDS, ACCELERATIONS = np.array([180, 180, 40]), np.array([1500, 1500, 400])


def exported(tmp_path, program, board="{firmware: grbl}", more="", options=()):
    """The cell, and the file's text."""
    cell, out = tmp_path / "cell.yaml", tmp_path / "out.gcode"
    cell.write_text(PLOTTER.replace("{firmware: grbl}", board) + more)
    if isinstance(program, str):
        (tmp_path / "job.yaml").write_text(program)
        program = tmp_path / "job.yaml"
    status = main(["plan", str(program), "--cell", str(cell), "--out", str(out), *options])
    return scarakit.Cell.load(cell), out.read_text() if status == 0 else status


def read(text):
    """Each G1 as its start, its end, its seconds, and the spindle's power; and the dwells' sum."""
    at, power, on, rows, dwells = np.full(3, np.nan), 0.0, False, [], 0.0
    for line in re.sub(r"\(.*", "", text).splitlines():
        words = {word[0]: float(word[1:]) for word in line.split()}
        power, on = words.get("S", power), {3: True, 4: True, 5: False}.get(words.get("M"), on)
        to = np.array([words.get(letter, value) for letter, value in zip("XYZ", at, strict=True)])
        dwells += words.get("P", 0.0)
        if words.get("G") == 1:
            rows.append([*at, *to, 60 / words["F"], power * on])
        at = to
    table = np.array(rows)
    return table[:, :3], table[:, 3:6], table[:, 6], table[:, 7], dwells


def along(starts, ends):
    return tool_of((starts + np.linspace(0, 1, 9)[:, None, None] * (ends - starts)).reshape(-1, 3))


def distance_from(trajectory, points):
    samples = trajectory.sample(trajectory.times(50_000)).positions
    return cKDTree(trajectory.arm.forward_many(samples)[:, :3]).query(points)[0].max()


def assert_within_the_motors_limits(starts, ends, seconds):
    speeds = (ends - starts) / seconds[:, None]
    changes = np.diff(speeds, axis=0) / ((seconds[1:] + seconds[:-1]) / 2)[:, None]
    assert (np.abs(speeds) <= 1.002 * SPEEDS).all()
    assert (np.abs(changes) <= 1.02 * ACCELERATIONS).all()


def test_the_circle_is_on_its_path_within_the_limits_and_on_time(tmp_path):
    cell, text = exported(tmp_path, CIRCLE)
    starts, ends, seconds, power, _ = read(text)
    drawn = along(starts[power > 0], ends[power > 0])
    off_line = np.abs(drawn[:, 0] - 0.25)
    off_circle = np.abs(np.hypot(drawn[:, 0] - 0.27, drawn[:, 1]) - 0.06)
    assert np.minimum(off_line, off_circle).max() < 2e-5
    assert np.abs(drawn[:, 2] - 0.15).max() < 1e-7
    lengths = np.linalg.norm(tool_of(ends) - tool_of(starts), axis=1)
    assert lengths[power > 0].sum() == pytest.approx(0.3 + 2 * np.pi * 0.06, rel=1e-3)
    assert_within_the_motors_limits(starts, ends, seconds)
    planned = scarakit.plan(cell, scarakit.load_program(CIRCLE, cell))
    assert seconds.sum() == pytest.approx(planned.duration, rel=0.003)
    assert seconds.min() >= 0.999 / 200 and len(seconds) < 0.4 * 200 * planned.duration
    assert max(map(len, text.splitlines())) < 80 and not set(text) & set("?!~")


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_keep_the_tolerance_at_the_full_limits(tmp_path, seed):
    random = np.random.default_rng(seed)
    points = random.uniform([0.24, -0.1, 0.14], [0.33, 0.1, 0.17], (5, 3)).round(4).tolist()
    program = f"""
    speed: {random.uniform(0.05, 0.3):.2f}
    moves:
      - go: {{to: {points[0]}, speed: max}}
      - line: {{to: {points[1]}, blend: 0.01}}
      - spline: {{through: {points[2:4]}}}
      - jump: {{to: {points[4]}, height: 0.01, speed: max}}
    """
    cell, text = exported(tmp_path, program)
    starts, ends, seconds, _, _ = read(text)
    planned = scarakit.plan(cell, scarakit.parse_program(program, cell))
    assert distance_from(planned, along(starts, ends)) < 2e-5
    assert_within_the_motors_limits(starts, ends, seconds)
    assert seconds.sum() == pytest.approx(planned.duration, rel=0.01)
    assert (
        np.abs(ends - starts) / seconds[:, None] / SPEEDS
    ).max() > 0.97  # a reserve would leave 0.94


def test_a_slow_board_gets_fewer_segments_or_more_time(tmp_path, capsys):
    cell, text = exported(tmp_path, CIRCLE, "{segment_rate: 50}")
    starts, ends, seconds, _, _ = read(text)
    planned = scarakit.plan(cell, scarakit.load_program(CIRCLE, cell))
    assert seconds.min() >= 0.999 / 50 and distance_from(planned, along(starts, ends)) < 2e-5
    assert seconds.sum() > 1.03 * planned.duration
    assert "more segments than the board takes" in capsys.readouterr().err
    coarse = read(exported(tmp_path, CIRCLE, "{segment_rate: 50, tolerance: 0.0002}")[1])[2]
    assert coarse.sum() == pytest.approx(planned.duration, rel=0.003)


@pytest.mark.skipif(not shutil.which("rs274"), reason="LinuxCNC's rs274 is not installed")
def test_linuxcnc_reads_the_same_motion_and_it_begins_raised_with_the_tool_off(tmp_path):
    text = exported(tmp_path, CIRCLE)[1]
    (motions,) = rs274.interpret(f"G21 G0 X30 Y40 Z-70\nM3 S1\n{text}M2\n", tmp_path)
    up, across, down = motions[1:4]
    assert [each.feed for each in (up, across, down)] == [None] * 3 and not up.on
    assert [*up.end, across.end[2]] == [30, 40, 0, 0] and (down.end[:2] == across.end[:2]).all()
    _, ends, seconds, power, _ = read(text)
    fed = motions[4:]
    assert np.array([each.end for each in fed]) == pytest.approx(ends, abs=1e-4)
    assert [each.on for each in fed] == (power > 0).tolist()
    times = [np.linalg.norm(each.end - each.start) / each.feed for each in fed]
    assert sum(times) == pytest.approx(seconds.sum(), rel=1e-3)


def test_a_plain_sender_runs_the_file_from_anywhere(tmp_path):
    import serial

    text = exported(tmp_path, CIRCLE)[1]
    with Grbl(tmp_path, true=(0, 0, 0), pace=50, settings={22: 0}) as model:
        with serial.Serial(model.port, timeout=30) as port:
            for line in ["G0 X-40 Y20 Z-60", *text.splitlines(), "G4 P0"]:
                port.write(line.encode() + b"\n")
                assert port.readline() == b"ok\r\n", line
        assert tool_of(model.true) == pytest.approx([0.33, 0, 0.15], abs=1e-6)
    assert model.complaints == [] and not model.spindle


SWITCHING = """
speed: 0.2
moves:
  - go: {to: [0.3, -0.1, 0.15]}
  - line: {to: [0.3, 0, 0.15]}
  - %s
  - line: {to: [0.3, 0.1, 0.15]}
  - wait: 0.5
"""


def test_the_plan_stops_where_the_board_would_and_a_laser_switches_at_speed(tmp_path):
    def speed_at_the_switch(board):
        starts, ends, seconds, power, dwells = read(
            exported(tmp_path, SWITCHING % "tool: true", board)[1]
        )
        first = np.argmax(power > 0)
        assert tool_of(starts[first]) == pytest.approx([0.3, 0, 0.15], abs=1e-6)
        return np.linalg.norm(tool_of(ends[first]) - tool_of(starts[first])) / seconds[
            first
        ], dwells

    assert speed_at_the_switch("{switch_delay: 0.2}") == pytest.approx((0, 0.9), abs=0.02)
    assert speed_at_the_switch("{laser_mode: true}") == pytest.approx((0.2, 0.5), abs=0.002)


def test_a_lasers_power_follows_the_speed(tmp_path):
    setting = "set: {output: laser, value: 0.8, at_speed: 0.2}"
    board, more = "{laser_mode: true, pins: {laser: spindle}}", "outputs: {laser: {analog: true}}"
    starts, ends, seconds, power, _ = read(exported(tmp_path, SWITCHING % setting, board, more)[1])
    speeds = np.linalg.norm(tool_of(ends) - tool_of(starts), axis=1) / seconds
    assert power[power > 0] == pytest.approx(800 * speeds[power > 0] / 0.2, abs=1)
    assert np.ptp(power[power > 0]) > 600


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("set: {vacuum: true}", "line 6 (set_output): the board has no pin for the output vacuum"),
        ("wait_for: part", "cannot read inputs"),
    ],
)
def test_what_a_file_cannot_do_is_refused(tmp_path, capsys, step, words):
    more = "outputs: {vacuum: {}}\ninputs: {part: {}}"
    assert exported(tmp_path, SWITCHING % step, more=more)[1] == 2
    assert words in capsys.readouterr().err and not (tmp_path / "out.gcode").exists()


def test_motor_positions_are_never_taken_for_a_drawing_and_need_a_board(tmp_path, capsys):
    exported(tmp_path, CIRCLE)
    assert main(["plan", str(tmp_path / "out.gcode")]) == 2
    assert main(["plan", str(CIRCLE), "--out", str(tmp_path / "other.nc")]) == 2
    errors = capsys.readouterr().err
    assert "positions of a board's motors" in errors and "the cell has no board" in errors


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  Z: {", "  A: {", "unknown axis of grbl 'A'"),
        ("{d3: -1}, unit: mm", "{d3: -1}, unit: m", "must count in deg or mm"),
        ("{d3: -1}", "{theta2: 1}", "no motor of the board moves d3"),
        ("{theta1: 1}", "{theta1: 2, theta2: 2}", "in a way that the others cannot"),
        ("firmware: grbl", "firmware: marlin", "unknown firmware"),
        ("firmware: grbl", "pins: {glue: flood}", "unknown output 'glue'"),
    ],
)
def test_a_board_that_cannot_drive_the_arm_is_refused(old, new, words):
    with pytest.raises(scarakit.InputError, match=f"line .*{words}"):
        scarakit.Cell.from_text(PLOTTER.replace(old, new))
