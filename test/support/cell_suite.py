"""One suite for `Robot` and for `Client`. A subclass gives the fixture `robot`, on `CELL`.

What the arm did is taken from its log. Nothing here depends on how long a call takes.
"""

import csv
import math
import runpy

import numpy as np
import pytest

from scarakit import (
    Cell,
    Code,
    Condition,
    If,
    InputError,
    Line,
    RequestFailed,
    Retry,
    SetOutput,
    Tool,
    Unreachable,
    Wait,
    WaitFor,
    plan,
)
from support import ROOT
from support.motion import from_polyline

CELL = """
tools: {pen: {offset: [0, 0, 0.02]}}
outputs:
  vacuum: {on_stop: hold}
  glue: {}
  pump: {}
  laser: {analog: true, range: [0, 1]}
  fan: {analog: true, on_stop: 0.3}
inputs:
  part_ready: {mock: {value: true}}
  has_part: {mock: {follows: vacuum, delay: 0.02, fails: 0.2}}
  flowing: {mock: {follows: pump, delay: 0.05}}
  touch: {mock: {below: 0.09}}
  never: {mock: {value: false}}
  draught: {analog: true, mock: {follows: fan}}
"""
ARM = Cell.from_text(CELL).arm
A, B, C, D = (0.3, -0.1, 0.12), (0.3, 0.0, 0.12), (0.24, 0.04, 0.12), (0.24, 0.12, 0.12)
START = ARM.inverse(A, elbow="right")
TRAY_PROGRAM = ROOT / "config/programs/fill_tray.yaml"
TRAY_SCRIPT = runpy.run_path(ROOT / "config/scripts/fill_tray.py")
SLOTS = np.array(TRAY_SCRIPT["SLOTS"])


class Table:
    """A log, read as a spreadsheet would."""

    def __init__(self, path):
        with open(path, newline="", encoding="utf-8") as file:
            self.rows = list(csv.DictReader(file))
        commanded = [row for row in self.rows if row["d3.command"]]
        self.rows = commanded
        self.commands = np.column_stack([self[f"{name}.command"] for name in ARM.joint_names])
        self.points = np.column_stack([self[axis] for axis in "xyz"])

    def __getitem__(self, name):
        return np.array([float(row[name] or 0) for row in self.rows])

    def changes(self, output, sense):
        """The rows in which it switches on (1) or off (-1)."""
        return np.flatnonzero(np.diff(self[f"output.{output}"]) * sense > 0) + 1

    def filled(self):
        """For each part that is let go, its slot from 0, or -1 if it falls elsewhere."""
        rows = [row for row in self.changes("vacuum", -1) if self["input.has_part"][row - 1]]
        misses = np.linalg.norm(self.points[rows, None] - SLOTS, axis=2)
        return np.where(misses.min(axis=1) < 0.002, misses.argmin(axis=1), -1).tolist()


def fails(code, words, call, *arguments, **keywords):
    with pytest.raises(RequestFailed, match=words) as failure:
        call(*arguments, **keywords)
    assert failure.value.code == code
    return failure.value


def until(robot, condition):
    deadline = robot.time + 60
    while not condition():
        assert robot.time < deadline
        robot.sleep(0.01)


class CellSuite:
    near = 1e-4  # m, for where a move ends
    tray_scale = 1.0  # the speed_scale at which a tray is filled
    late = 0.002  # m by which the measured tool may be off a switch's place at 0.1 m/s

    @pytest.fixture
    def log(self, robot, tmp_path):
        """Logs from now on. Call it to end that, and to get the table."""
        with robot.log(tmp_path / "log.csv") as log:
            yield lambda: log.close() or Table(tmp_path / "log.csv")

    def at(self, robot, point):
        return math.dist(robot.pose()[:3], point) < self.near

    def test_each_kind_of_move_arrives(self, robot):
        speed = {"speed": math.inf}
        moves = [
            (lambda: robot.line(np.array(B), **speed), B),
            (lambda: robot.jump(A, 0.02, **speed), A),
            (lambda: robot.arc((0.32, -0.05, 0.12), B, **speed), B),
            (lambda: robot.circle((0.27, 0), turns=0.5, **speed), (0.24, 0, 0.12)),
            (lambda: robot.spline([C, D], **speed), D),
            (lambda: robot.go((0, 0, 0.01), relative=True), (0.24, 0.12, 0.13)),
            (lambda: robot.use_tool("pen"), (0.24, 0.12, 0.11)),
            (lambda: robot.use_tool("none"), (0.24, 0.12, 0.13)),
            (lambda: robot.joints(START, **speed), A),
            (lambda: robot.run(plan(ARM, [Line(B, speed=0.5)], start=START)), B),
        ]
        for move, goal in moves:
            result = move()
            message, duration, _ = result
            assert (message[:7], duration > 0, result.done) == ("arrived", True, True)
            assert self.at(robot, goal)
            assert robot.state == "holding"
        assert robot.joint_values() == pytest.approx(ARM.inverse(B, START), abs=1e-3)

    def test_queued_moves_run_in_order_and_a_refused_one_leaves_them(self, robot, log):
        robot.run([Wait(0.5)], wait=False)
        robot.pause()
        first, second = robot.line(B, speed=0.5, wait=False), robot.line(C, speed=0.5, wait=False)
        words = r"cannot reach \(0.9, .*number 4 in the queue, and the 3 before it go on"
        error = fails(Code.UNREACHABLE, words, robot.go, (0.9, 0, 0.1), wait=False)
        assert isinstance(error, Unreachable)
        robot.line((0, 0.08, 0), relative=True, speed=0.5, wait=False)
        assert not first.done
        robot.resume()
        robot.wait()
        assert (first.done, second.wait().message) == (True, "arrived")
        assert self.at(robot, D)
        assert from_polyline(log().points, [A, B, C, D]).max() < self.late

    def test_a_blend_carries_into_a_move_that_comes_in_time(self, robot, log):
        robot.speed_scale = 0.2  # with the pause, so that the others are in time on any machine
        robot.line(B, speed=0.2, blend=0.02, wait=False)
        robot.sleep(0.1)
        robot.pause()
        robot.speed_scale = 1
        robot.line(C, speed=0.2, blend=0.02, wait=False)
        robot.line(D, speed=0.2, wait=False)
        until(robot, lambda: robot.state == "paused")
        robot.sleep(0.3)
        robot.resume()
        robot.wait()
        points = ARM.forward_many(log().commands)[:, :3]
        assert all(
            0.001 < np.linalg.norm(points - corner, axis=1).min() < 0.02 for corner in (B, C)
        )
        assert self.at(robot, D)

    def test_without_a_next_move_a_blend_stops_on_its_path(self, robot):
        robot.line(B, speed=0.5, blend=0.02)
        assert self.at(robot, B)

    def test_a_stop_drops_the_queue_and_gives_each_output_its_own_state(self, robot):
        for name, value in {"vacuum": True, "glue": True, "tool": True, "fan": 0.9}.items():
            robot.set(name, value)
            assert robot.output(name) == value
        first, second = robot.line(B, speed=0.01, wait=False), robot.line(C, wait=False)
        robot.set("vacuum", False)
        robot.stop()
        fails(Code.STOPPED, "stopped", first.wait)
        fails(Code.STOPPED, "before it began", second.wait)
        assert [*map(robot.output, ("vacuum", "glue", "tool", "fan"))] == [True, False, False, 0.3]
        fails(Code.STOPPED, "reset", robot.line, B)
        fails(Code.STOPPED, "reset", robot.set, "glue", True)
        robot.set("vacuum", False)
        robot.reset()
        assert robot.line(B, speed=0.5).message == "arrived"

    def test_a_move_can_follow_a_cancel_or_a_jog_at_once(self, robot):
        robot.line(B, speed=0.01, wait=False)
        robot.cancel()
        robot.jog((0, 0.05, 0), 0.2)
        robot.speed_scale = 0.5
        robot.line(B, speed=1)
        assert self.at(robot, B)
        assert robot.speed_scale == 0.5

    def test_an_error_in_the_script_brakes(self, robot):
        def feedback(progress):
            if progress.state == "moving":
                raise ZeroDivisionError

        with pytest.raises(ZeroDivisionError):
            robot.run([Tool(True), Line(B, speed=0.01)], feedback=feedback)
        assert (robot.state, robot.output("tool")) == ("holding", False)

    def test_outputs_switch_at_their_places_on_the_move(self, robot, log):
        robot.run([Wait(0.5)], wait=False)
        robot.pause()
        robot.line((0.3, -0.05, 0.12), blend=0.001, wait=False)
        robot.set("glue", True, distance=-0.02)
        robot.set("pump", True)
        robot.set("glue", False, distance=0.01)
        robot.set("pump", False, time=0.3)
        robot.set("laser", 0.5, at_speed=0.2)
        robot.line(B, wait=False)
        robot.resume()
        robot.wait()
        table = log()
        rows = [table.changes(name, sense) for name in ("glue", "pump") for sense in (1, -1)]
        places = table.points[np.concatenate(rows), 1]
        assert places == pytest.approx([-0.07, -0.04, -0.05, -0.02], abs=self.late)
        assert table["output.laser"].max() == pytest.approx(0.25, rel=0.01)
        assert robot.output("laser") == 0

    def test_waiting_for_an_input(self, robot):
        assert robot.input("flowing") is False
        robot.line(B, speed=0.5, wait=False)
        robot.set("pump", True)
        assert robot.wait_for("flowing") is True
        assert self.at(robot, B)
        robot.set("fan", 0.8)
        assert robot.wait_for("draught", above=0.7)
        assert robot.input("draught") == 0.8
        assert robot.wait_for("never", timeout=0.05, required=False) is False
        fails(
            Code.TIMEOUT, "0.05 s, waiting until never is on", robot.wait_for, "never", timeout=0.05
        )

    def test_a_probe_brakes_at_its_input_and_says_where(self, robot):
        contact = robot.line((0.3, -0.1, 0.06), speed=0.05, until="touch").contact
        assert contact.pose.z == pytest.approx(0.09, abs=self.late)
        assert 0.09 - 2 * self.late < robot.pose().z <= contact.pose.z
        assert ARM.forward(contact.joint_values) == pytest.approx(contact.pose)
        fails(Code.NOT_READY, "before the probe", robot.line, (0.3, -0.1, 0.06), until="touch")
        assert robot.line(A, speed=0.5, until="never", required=False).contact is None
        fails(Code.TIMEOUT, "came to its end", robot.line, B, speed=0.5, until="never")

    def test_a_program_goes_by_its_inputs(self, robot):
        fast, flowing = {"speed": 1.0}, Condition("flowing", False)
        robot.run(
            [
                If(flowing, [Line(B, **fast), SetOutput("pump", True)], [Line(D, **fast)]),
                WaitFor("flowing"),
                If(flowing, [Line(A, **fast)]),
                WaitFor("never", 0.01, required=False),
            ]
        )
        assert self.at(robot, B)
        step = Line((0, 0, 0.01), relative=True, **fast)
        fails(
            Code.TIMEOUT,
            r"3 tries, .*\(retry\)",
            robot.run,
            [Retry([step], "never", 3, recover=[step])],
        )
        assert self.at(robot, (0.3, 0, 0.17))
        assert robot.output("pump") is False

    def test_a_move_that_depends_on_a_probe_is_checked_before_it_starts(self, robot):
        down = "moves:\n- line: {to: [0.3, -0.1, 0.05], speed: 0.05, until: touch}\n"
        robot.run(down + "- line: {by: [0, 0, -0.01]}\n- line: {to: [0.3, -0.1, 0.12], speed: 1}")
        fails(
            Code.UNREACHABLE,
            r"line 3 \(line\).*its limit",
            robot.run,
            down + "- line: {by: [0, 0, -0.06]}",
        )
        assert robot.pose().z == pytest.approx(0.09, abs=2 * self.late)

    @pytest.mark.parametrize(
        ("text", "kind", "words"),
        [
            ("- wait_for: tuch", InputError, "line 3: unknown input 'tuch'; did you mean 'touch'"),
            (
                "- call: a\nroutines:\n  a: [call: b]\n  b: [call: a]",
                InputError,
                "line 6: .*never end",
            ),
            ("- if: {input: part_ready, else: [go: [1, 0, 0.1]]}", Unreachable, r"line 3 \(go\)"),
        ],
    )
    def test_a_faulty_program_is_refused_before_anything_moves(self, robot, text, kind, words):
        with pytest.raises(kind, match=words):
            robot.run(f"moves:\n- line: {list(B)}\n{text}")
        assert self.at(robot, A)

    def test_bad_input_is_named(self, robot):
        for call, words in [
            (lambda: robot.set("glew", True), "did you mean 'glue'"),
            (lambda: robot.set("glue", 0.5), "digital"),
            (lambda: robot.set("laser", 2), "from 0 to 1"),
            (lambda: robot.set("laser", math.nan), "finite"),
            (lambda: robot.set("glue", True, at_speed=1), "cannot follow"),
            (lambda: robot.set("glue", True, time=1, distance=1), "either"),
            (lambda: robot.input("glue"), "unknown input"),
            (lambda: robot.wait_for("draught"), "analog"),
            (lambda: robot.wait_for("touch", timeout=-1), "timeout"),
            (lambda: robot.line(B, until="tuch"), "did you mean"),
            (lambda: robot.line(object()), "number"),
            (lambda: robot.run([Line(B)], line=4), "no lines"),
            (lambda: robot.run(TRAY_PROGRAM, slot=13), "no slot 13"),
            (
                lambda: robot.run(TRAY_PROGRAM, resume=True),
                "no run to resume|not those of the last run",
            ),
            (lambda: robot.run(TRAY_PROGRAM, progress_file=TRAY_PROGRAM), "no progress file"),
            (lambda: robot.log(TRAY_PROGRAM), "no log"),
        ]:
            with pytest.raises(InputError, match=words):
                call()
        assert self.at(robot, A)

    def test_the_python_example_fills_its_tray(self, robot, log):
        robot.speed_scale = self.tray_scale
        TRAY_SCRIPT["fill"](robot, SLOTS[:4].tolist())
        assert log().filled() == [0, 1, 2, 3]

    def test_the_yaml_example_is_stopped_and_resumed(self, robot, log, tmp_path):
        file, rng = tmp_path / "progress.json", np.random.default_rng(0)
        robot.speed_scale = self.tray_scale
        run = robot.run(TRAY_PROGRAM, slot=9, progress_file=file, wait=False)
        for _ in range(6):
            robot.sleep(rng.uniform(0.2, 0.7))
            robot.stop()
            robot.reset()
            assert robot.progress.slot in (9, 10, 11, 12, None)
            run = robot.run(TRAY_PROGRAM, resume=True, progress_file=file, wait=False)
        run.wait()
        table = log()
        releases = [table.rows[row - 2 : row + 2] for row in table.changes("vacuum", -1)]
        assert table.filled() == [8, 9, 10, 11], str(releases)
        assert any(row["place"].endswith("slot 10 (jump)") for row in table.rows)
        assert any("vacuum on" in row["event"] for row in table.rows)
        assert (
            "already finished" in robot.run(TRAY_PROGRAM, resume=True, progress_file=file).message
        )
