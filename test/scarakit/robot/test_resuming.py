"""Runs that are stopped, and go on."""

import json

import numpy as np
import pytest

from scarakit import Cell, Code, InputError, MockDrive, RequestFailed, Robot, load_program, plan
from support import ROOT
from support.cell_suite import SLOTS, TRAY_PROGRAM, TRAY_SCRIPT, fails
from support.motion import from_polyline, limit_shares

CELL = Cell.load(ROOT / "config/cells/feeder.yaml")
ARM = CELL.arm
BRANCHING = """moves:
- if: {input: part_ready, then: [set: {vacuum: on}]}
- go: [0.3, 0, 0.12]
- line: [0.3, 0.1, 0.12]
"""


class World(MockDrive):
    """It keeps where each part is let go, and where the tool is on."""

    def __init__(self, interface="position", **settings):
        super().__init__(CELL, interface, enforce_limits=False, **settings)
        self.dropped, self.burnt, self.track, self.holding = [], [], [], False

    def read_inputs(self, now):
        inputs, point = super().read_inputs(now), ARM.forward(self.positions)[:3]
        self.holding = bool(inputs["has_part"] and self.outputs.get("vacuum"))
        self.track.append(self.positions)
        self.burnt += [point] * self.tool
        return inputs

    def set_output(self, name, value, now):
        if self.holding and not value:
            misses = np.linalg.norm(SLOTS - ARM.forward(self.positions)[:3], axis=1)
            self.dropped.append(int(misses.argmin()) if misses.min() < 0.001 else -1)
        super().set_output(name, value, now)


class Restarted:
    """The same motors for a new robot, whose clock starts again."""

    def __init__(self, world, since):
        self.interface, self.simulated = world.interface, True
        self._world, self._since = world, since

    def __getattr__(self, name):
        method = getattr(self._world, name)
        return (
            method
            if name[0] == "_"
            else lambda *given: method(*given[:-1], given[-1] + self._since)
        )


@pytest.mark.parametrize("interface", ["position", "velocity"])
def test_stopped_at_a_hundred_random_moments_the_program_fills_each_slot_once(interface, tmp_path):
    world, rng, stops, clock = World(interface, delay=0.008), np.random.default_rng(1), 0, 0.0
    robot, file = Robot(CELL, world), tmp_path / "progress.json"
    while stops < 100:
        world.dropped.clear()
        run = robot.run(TRAY_PROGRAM, progress_file=file, wait=False)
        while robot.sleep(rng.uniform(0, 1.2)) or not run.done:
            robot.stop()
            robot.reset()
            stops, accident = stops + 1, rng.integers(4)
            if accident == 0:  # the operator moves the arm away
                robot.jog((0, 0, 0.05), 0.2)
            elif accident == 1:
                robot.close()
                clock += robot.time + 0.004
                robot = Robot(CELL, Restarted(world, clock))
            run = robot.run(TRAY_PROGRAM, resume=True, progress_file=file, wait=False)
        run.wait()
        assert world.dropped == list(range(12))
    assert max(limit_shares(ARM, np.array(world.track), 250)[:2]) <= 1.001


def test_stopped_at_a_hundred_random_moments_the_script_fills_each_slot_once():
    world, rng, stops = World(), np.random.default_rng(2), []
    robot, read = Robot(CELL, world), world.read

    def read_and_stop(now):
        if rng.random() < 1 / 200:
            robot.stop()
        return read(now)

    world.read = read_and_stop
    while len(stops) < 100:
        empty = SLOTS.tolist()
        world.dropped.clear()
        while empty:
            try:
                robot.reset()
                TRAY_SCRIPT["fill"](robot, empty)
            except RequestFailed as failure:
                stops.append(failure.code)
        assert world.dropped == list(range(12))
    assert set(stops) == {Code.STOPPED}


@pytest.mark.parametrize("seed", range(4))
def test_a_drawing_goes_on_in_the_middle_of_its_stroke(seed):
    world, rng = World(delay=0.012 * (seed % 2)), np.random.default_rng(seed)
    robot, file = Robot(CELL, world), ROOT / "config/programs/line_and_circle.yaml"
    robot.run(file)
    whole, world.burnt = np.array(world.burnt), []
    run = robot.run(file, wait=False)
    while robot.sleep(rng.uniform(0.3, 1.2)) or not run.done:
        robot.cancel()
        if seed > 1:
            robot.line((0.01, 0.01, 0.01), relative=True)
        run = robot.run(file, resume=True, wait=False)
    run.wait()
    gaps = np.linalg.norm(whole[:, None] - np.array(world.burnt), axis=2)
    step = np.linalg.norm(np.diff(whole, axis=0), axis=1)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < np.median(step) * 1.01


def test_a_fault_is_resumed_from_where_the_arm_stuck():
    world = World()
    robot = Robot(CELL, world)
    run = robot.run(TRAY_PROGRAM, wait=False)
    robot.sleep(2.4)
    world.settings.jam = True
    error = fails(Code.FOLLOWING_ERROR, r"line \d+, slot 3", run.wait)
    assert f"line {robot.progress.line}, slot {robot.progress.slot}" in str(error)
    world.settings.jam = False
    robot.run(TRAY_PROGRAM, resume=True)
    assert world.dropped == list(range(12))


def test_the_approach_to_a_line_rises_and_restores_the_outputs_only_on_arrival():
    text = """
        speed: 0.25
        moves:
          - go: [0.3, -0.1, 0.13]
          - line: [0.3, -0.1, 0.1]
          - tool: true
          - line: [0.3, 0, 0.1]
          - line: {by: [0, 0.1, 0]}
          - tool: false
    """
    world = World(start=ARM.inverse((0.2, -0.2, 0.1), elbow="right"))
    Robot(CELL, world).run(text, line=8, approach_height=0.03)
    assert from_polyline(np.array(world.burnt), [(0.3, 0, 0.1), (0.3, 0.1, 0.1)]).max() < 1e-5
    points = ARM.forward_many(world.track)[:, :3]
    low = points[points[:, 2] < 0.1299, :2]
    assert np.all((np.abs(low[:, 0] - 0.3) < 1e-5) | (np.abs(low - (0.2, -0.2)).max(axis=1) < 1e-5))


@pytest.mark.parametrize(
    ("text", "where", "words"),
    [
        (TRAY_PROGRAM, {"line": 30}, "more than once .*give the slot"),
        (BRANCHING, {"line": 4}, "at line 4, vacuum depends on an input"),
        (TRAY_PROGRAM, {"line": 99}, "no move is at or after line 99"),
        (TRAY_PROGRAM, {"line": 0}, "a line must be"),
        (TRAY_PROGRAM, {"resume": True, "slot": 2}, "either"),
        (TRAY_PROGRAM, {"resume": True, "progress_file": "none.json"}, "no file none.json"),
        (TRAY_PROGRAM, {"progress_file": "no/folder.json"}, "cannot write"),
        (
            "moves:\n- line: {by: [0, 0.01, 0]}\n- line: {by: [0, 0.01, 0]}",
            {"line": 3},
            "not known",
        ),
    ],
)
def test_a_place_that_is_unclear_is_refused(text, where, words):
    robot = Robot(CELL, World())
    with pytest.raises(RequestFailed, match=words):
        robot.run(text, **where)
    robot.sleep(0.1)
    assert np.ptp(robot.drive.track, axis=0).max() == 0


def test_an_unfinished_run_is_not_lost_to_a_new_one_or_taken_for_another_program(tmp_path):
    robot, file = Robot(CELL), tmp_path / "progress.json"
    robot.run(TRAY_PROGRAM, progress_file=file, wait=False)
    robot.sleep(1.3)
    robot.close()
    stored, robot = file.read_text(), Robot(CELL)
    assert json.loads(stored)["slot"] == 2
    with pytest.raises(InputError, match=r"stopped at line .*slot 2"):
        robot.run(TRAY_PROGRAM, progress_file=file)
    with pytest.raises(InputError, match="not those of the last run"):
        robot.run(TRAY_PROGRAM.read_text().replace("0.18", "0.17"), resume=True, progress_file=file)
    assert file.read_text() == stored
    robot.run(TRAY_PROGRAM, progress_file=file, resume=False)
    assert json.loads(file.read_text())["finished"]


def test_the_plan_of_a_program_with_inputs_runs_as_the_program():
    world = World()
    Robot(CELL, world).run(plan(CELL, load_program(TRAY_PROGRAM, CELL)))
    assert world.dropped == list(range(12))


def test_a_run_that_was_refused_leaves_nothing_to_resume(tmp_path):
    for resume in (None, True):
        robot, file = Robot(CELL), tmp_path / f"{resume}.json"
        fails(Code.BAD_INPUT, "no slot", robot.run, BRANCHING, slot=2, progress_file=file)
        assert robot.run(BRANCHING, progress_file=file, resume=resume).message.startswith("arrived")


def test_of_two_queued_runs_the_one_that_stopped_is_resumed_and_gives_no_second_dose():
    dose = (
        "moves: [tool: on, set: {output: tool, value: off, time: 0.2}, wait: 1, go: [0.3, 0, 0.1]]"
    )
    robot = Robot(CELL, World())
    for text in (dose, BRANCHING):
        robot.run(text, wait=False)
    robot.sleep(0.6)
    robot.cancel()
    robot.run(dose, resume=True)
    assert len(robot.drive.burnt) == pytest.approx(0.2 * 250, abs=1)
