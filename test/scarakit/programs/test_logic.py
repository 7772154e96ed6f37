"""Programs that set outputs and read inputs: reading, planning, simulating and logging them."""

import csv

import numpy as np
import pytest

from scarakit import (
    Cell,
    Controller,
    InputError,
    MockDrive,
    Robot,
    Unreachable,
    Wait,
    parse_program,
    plan,
    simulate,
)
from scarakit._robot.log_reading import read_log
from support import ROOT, command
from support.cell_suite import ARM, TRAY_PROGRAM

FEEDER = ROOT / "config/cells/feeder.yaml"


def planned(moves, more=""):
    return plan(ARM, parse_program(f"speed: 0.5\nmoves:\n{moves}\n{more}", ARM))


def test_plan_states_its_assumptions_and_times_that_way():
    there, back = "line: [0.3, 0, 0.12]", "line: [0.3, 0.1, 0.12]"
    found = planned(
        f"- wait_for: flowing\n- if: {{input: touch, is: off, then: [{there}], else: [{back}]}}"
    )
    assert found.duration == planned(f"- {there}").duration
    assert found.notes == (
        "the cycle time assumes that flowing is on without a wait; that touch is off at each if",
    )
    with pytest.raises(InputError, match="run the program itself"):
        (controller := Controller(ARM)).step(MockDrive(ARM).read(0.0), 0.0)
        controller.follow(found)


def test_what_fails_only_after_some_branch_is_noted_and_what_fails_after_all_is_refused():
    down = "- if: {input: touch, then: [line: {by: [0, 0, -0.08]}]}\n- wait_for: flowing\n"
    assert (
        "the run will stop before line 5" in planned(down + "- line: {by: [0, 0, -0.08]}").notes[-1]
    )
    with pytest.raises(Unreachable, match=r"line 5 \(line\)"):
        planned(down + "- line: {by: [0, 0, -0.2]}")


def test_many_branches_are_checked_in_linear_time():
    step = "if: {input: touch, then: [line: {by: [0, 1e-4, 0]}], else: [line: {by: [1e-4, 0, 0]}]}"
    found = planned(f"- repeat: {{times: 60, moves: [{step}]}}")
    assert found.length == pytest.approx(0.006, rel=1e-3)


def test_a_routine_takes_its_callers_slot_and_frame_and_names_both_lines():
    routines = "routines:\n  nudge:\n  - frame: {origin: [0.3, 0, 0.1]}\n  - go: [0, 0, 0]"
    text = (
        f"moves:\n- repeat: {{times: 2, moves: [call: nudge]}}\n- go: [0.2, 0.2, 0.1]\n{routines}"
    )
    moves = parse_program(text, ARM).moves
    assert [move.place for move in moves[1:]] == ["line 7, called from line 2, round 2", "line 3"]
    assert [move.to for move in moves[1:]] == [(0.3, 0, 0.1), (0.2, 0.2, 0.1)]


def test_the_tool_column_has_a_switch_that_is_set_by_a_distance():
    found = planned(
        "- go: [0.3, 0, 0.1]\n- line: [0.3, 0.1, 0.1]\n"
        "- set: {output: tool, value: on, distance: -0.03}"
    )
    samples = found.sample(found.times(10_000))
    assert ARM.forward(samples.positions[samples.tool][0]).y == pytest.approx(0.07, abs=1e-4)


DOUBLING = "routines:\n  r0: [wait: 0]\n" + "".join(
    f"  r{n + 1}: [call: r{n}, call: r{n}]\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("moves", "more", "words"),
    [
        ("- set: {glew: on}", "", "line 3: unknown output 'glew'; did you mean 'glue'"),
        ("- set: {glue: 0.5}", "", "line 3: expected true or false"),
        ("- set: {laser: 3}", "", "line 3: laser takes a finite number from 0 to 1"),
        ("- set: {glue: on, distance: 0.1}", "", "line 3: with 'distance', write {output"),
        ("- wait_for: draught", "", "line 3: draught is analog"),
        ("- wait_for: {input: touch, above: 1}", "", "line 3: touch is digital"),
        ("- wait_for: {input: draught, above: 2, below: 1}", "", "no value of draught"),
        ("- if: {input: touch == 1, then: []}", "", "unknown input 'touch == 1'"),
        ("- if: touch", "", "indent its keys"),
        ("- retry: {until: touch, moves: []}", "", "'times' is missing"),
        ("- retry: {times: 0, until: touch, moves: []}", "", "at least 1"),
        ("- call: pik", "routines: {pick: []}", "did you mean 'pick'"),
        ("- wait: 1", "routines: {again: [if: {input: touch, then: [call: again]}]}", "never end"),
        ("- wait: 1", "routines: {unused: [wait_for: tuch]}", "line 4: unknown input"),
        ("- call: r40", DOUBLING, "over the limit"),
    ],
)
def test_a_fault_is_named_with_its_line(moves, more, words):
    with pytest.raises(InputError, match=words):
        planned(moves, more)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("outputs: {my valve: {}}", "topic"),
        ("outputs: {a: {on_stop: halt}}", "did you mean 'hold'"),
        ("outputs: {a: {range: [0, 1]}}", "analog"),
        ("outputs: {tool: {analog: true}}", "digital"),
        ("inputs: {a: {mock: {follows: b}}}", "unknown output 'b'"),
        ("inputs: {a: {mock: {fails: 0.1}}}", "belong to 'follows'"),
    ],
)
def test_a_fault_of_the_cells_signals_is_named(text, words):
    with pytest.raises(InputError, match=f"line 1: .*{words}"):
        Cell.from_text(text)


def test_the_cell_may_hold_the_tool_output_unless_an_option_says_otherwise():
    cell = Cell.from_text("outputs: {tool: {on_stop: hold}}")
    for options, held in (({}, True), ({"tool_on_stop": "off"}, False)):
        robot = Robot(cell, **options)
        robot.set("tool", True)
        robot.stop()
        assert robot.drive.tool is held


def test_simulate_runs_the_scripted_failures():
    script = "outputs: {cup: {}}\ninputs: {held: {mock: {follows: cup, fails: [1, 2]}}}"
    lists = "moves: [set: {cup: on}], recover: [set: {cup: off}, wait: 0.1]"
    retry = "moves: [retry: {times: %d, until: held, timeout: 0.5, " + lists + "}]"
    cell = Cell.from_text(script)
    good, bad = (simulate(cell, parse_program(retry % times, cell)) for times in (3, 2))
    assert (good.success, good.times[-1]) == (True, pytest.approx(1.2, abs=0.1))
    assert (bad.success, "after 2 tries" in bad.message) == (False, True)


@pytest.fixture
def log(tmp_path, capsys):
    file = tmp_path / "log.csv"
    (job := tmp_path / "job.yaml").write_text(
        TRAY_PROGRAM.read_text().replace("rows: 3", "rows: 1")
    )
    status, out, _ = command(
        capsys, "simulate", job, "--cell", FEEDER, "--log", file, "--delay", 0.008
    )
    assert (status, "run time" in out) == (0, True)
    return file


def test_a_log_has_commands_readings_signals_and_events(log):
    found, rows = read_log(log, ARM), list(csv.DictReader(log.open()))
    assert found.measured[3:] == pytest.approx(found.commanded[:-3], abs=0.003)
    assert np.count_nonzero(np.diff(found.signals["input.has_part"]) > 0) == 4
    events = [row["event"] for row in rows if row["event"]]
    assert events[:3] == ["part_ready on", "vacuum on", "has_part on"]
    assert "arrived" in events[-1]


def test_a_log_that_a_german_spreadsheet_has_saved_reads_the_same(log, tmp_path):
    rows = [
        [cell.replace(".", ",") if i and len(cell) < 17 else cell for cell in row]
        for i, row in enumerate(csv.reader(log.open()))
    ]
    with (saved := tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    assert read_log(saved, ARM).measured == pytest.approx(read_log(log, ARM).measured)
    with pytest.raises(InputError, match=r"no column theta4\.command"):
        read_log(log, Cell.load(wrist=True).arm)


def test_a_users_text_stays_text_in_a_log(tmp_path):
    robot = Robot(ARM)
    with robot.log(tmp_path / "log.csv"):
        robot.run([Wait(0.1, place='=cmd(),"x"')])
    assert '\'=cmd(),"x" (wait)' in {
        row["place"] for row in csv.DictReader((tmp_path / "log.csv").open())
    }
