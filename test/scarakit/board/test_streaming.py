"""`Robot` on the model of a board, with each of its faults."""

import contextlib

import numpy as np
import pytest

from scarakit import Board, Cell, Code, InputError, Line, RequestFailed, Robot
from support import ROOT
from support.grbl import board, joints_of, tool_of

PLOTTER = (ROOT / "config/cells/plotter.yaml").read_text().replace(
    "{firmware: grbl}", "{pins: {vacuum: flood}, probe: part}"
) + "outputs: {vacuum: {on_stop: hold}, glue: {}}\ninputs: {part: {}}\n"
CIRCLE = ROOT / "config/programs/line_and_circle.yaml"
STEP = 5e-5  # m, a little over one step of a motor at the tool


@pytest.fixture(scope="module")
def cell():
    return Cell.from_text(PLOTTER)


@contextlib.contextmanager
def connected(cell, folder, *, homed=True, **options):
    with board(folder, **options) as model, Robot(cell, Board(model.port)) as robot:
        if homed:
            robot.home(joints_of(model.true))
        yield model, robot


def drawing(model, robot):
    """The circle's program, once it has drawn a little of the circle. It then creeps on."""
    robot.speed_scale = 1.0
    move = robot.run(CIRCLE, wait=False)
    model.wait(lambda: robot.progress.line == 9 or robot.progress.line == 10)
    model.pace = 0.3
    model.wait(
        lambda: model.spindle and robot.progress.line == 10 and tool_of(model.true)[1] > 0.01
    )
    return move


def assert_all_is_drawn(model):
    trace = np.array(model.trace)
    points = tool_of(trace[trace[:, 3] > 0])
    on_circle = np.abs(np.hypot(points[:, 0] - 0.27, points[:, 1]) - 0.06) < STEP
    assert (on_circle | (np.abs(points[:, 0] - 0.25) < STEP)).all()
    angles = np.sort(np.arctan2(points[on_circle, 1], points[on_circle, 0] - 0.27))
    assert np.diff(angles, append=angles[0] + 2 * np.pi).max() < 0.15
    assert tool_of(model.true) == pytest.approx([0.33, 0, 0.15], abs=STEP)


@pytest.mark.parametrize("settings", [{}, {10: 0, 23: 3, 27: 2.5}])
def test_it_homes_by_the_switches_and_draws_with_a_full_buffer(cell, tmp_path, settings):
    with connected(cell, tmp_path, homed=False, settings=settings, pace=10) as (model, robot):
        assert robot.drive.notes == () and robot.state == "unhomed"
        robot.home()
        assert robot.joint_values() == pytest.approx(joints_of(model.true), abs=1e-4)
        robot.home()
        assert model.eeprom_writes == 1  # the offset was right the second time
        robot.run(CIRCLE)
        assert model.state == "Idle" and 100 < model.fullest <= 128
        assert_all_is_drawn(model)
        assert robot.pose()[:3] == pytest.approx((0.33, 0, 0.15), abs=1e-9)


def test_an_arm_that_is_not_homed_moves_only_by_slow_joint_jogs(cell, tmp_path):
    with connected(cell, tmp_path, homed=False, settings={22: 0}) as (model, robot):
        for request in (
            lambda: robot.go([0.3, 0, 0.15]),
            lambda: robot.jog([0.01, 0, 0], 0.1),
            robot.home,
        ):
            with pytest.raises(RequestFailed, match="not homed") as refusal:
                request()
            assert refusal.value.code == Code.NOT_READY
        with pytest.raises(InputError, match="cannot stand there: theta2"):
            robot.home([0, 90, 0])
        assert model.trace == [] and not robot.homed
        before = joints_of(model.true)
        robot.jog([0, 9, 0], 0.3, "joints")
        robot.wait()
        moved = joints_of(model.true) - before
        assert moved[1] > 0 and moved[[0, 2]] == pytest.approx([0, 0], abs=1e-4)
        feeds = [float(line.partition("F")[2]) for line in model.lines if line.startswith("$J")]
        assert max(feeds) / 60 == pytest.approx(np.degrees(0.2), rel=1e-3)


def test_a_jog_goes_straight_and_stops_at_a_joints_end(cell, tmp_path):
    with connected(cell, tmp_path) as (model, robot):
        before = tool_of(model.true)
        robot.jog([0, -0.05, 0], 0.3)
        robot.wait()
        way = tool_of(model.true) - before
        assert way[1] < -0.002 and way[[0, 2]] == pytest.approx([0, 0], abs=STEP)
        assert robot.pose()[:3] == pytest.approx(tool_of(model.true), abs=STEP)
        robot.joints([0, 1.2, 0.002])
        while "d3 is at its lower limit" not in robot.message or model.true[2] < -0.4:
            robot.jog([0, 0, 0.03], 0.1)
        robot.jog([0, 0, 0.03], 0.2)
        robot.wait()
        assert max(z for _, _, z, _ in model.trace) <= 0


def test_each_setting_that_disagrees_is_named_and_wrong_steps_bar_motion(cell, tmp_path):
    wrong = {1: 25, 101: 80, 110: 500, 122: 900}
    with connected(cell, tmp_path, homed=False, settings=wrong) as (model, robot):
        needs = [note.split("needs ")[1].split(":")[0] for note in robot.drive.notes]
        assert needs == ["$1=255", "$101=88.889", "$110=10800", "$122=400"]
        with pytest.raises(RequestFailed, match=r"\$101=80, and needs"):
            robot.home()
        assert model.lines == ["$$"]


def test_a_pause_holds_with_the_tool_off_and_a_stop_keeps_the_position(cell, tmp_path):
    with connected(cell, tmp_path) as (model, robot):
        robot.set("vacuum", True)
        move = drawing(model, robot)
        robot.pause()
        robot.resume()  # while it still brakes, when the board ignores that
        robot.sleep(0.2)
        model.wait(lambda: model.state == "Run" and model.spindle)
        robot.pause()
        model.wait(lambda: robot.state == "paused" and not model.spindle)
        assert model.flood and not robot.output("tool")
        model.press(ord("~"))  # the board's own button
        model.wait(lambda: robot.state == "moving" and robot.output("tool"))
        robot.stop()
        with pytest.raises(RequestFailed, match=r"stopped, at .* in line 10 \(circle\)"):
            move.wait()
        assert model.flood and not model.spindle and robot.homed
        assert robot.pose()[:3] == pytest.approx(tool_of(model.true), abs=STEP)
        with pytest.raises(RequestFailed, match="until it is reset"):
            robot.run(CIRCLE)
        robot.reset()
        model.pace = 10
        robot.run(CIRCLE, resume=True)
        assert_all_is_drawn(model)


@pytest.mark.parametrize("by_its_button", [False, True])
def test_a_pause_just_before_an_output_goes_off_leaves_it_off(tmp_path, by_its_button):
    cell = Cell.from_text(PLOTTER.replace("vacuum: flood", "glue: flood"))
    with connected(cell, tmp_path, pace=0.01) as (model, robot):
        job = "moves: [set: {glue: true}, wait: 0.05, set: {glue: false}, wait: 0.5]"
        move = robot.run(job, wait=False)
        model.wait(lambda: robot.output("glue"))
        robot.pause()
        model.wait(lambda: robot.state == "paused" and not model.flood)
        model.pace = 20
        model.press(ord("~")) if by_its_button else robot.resume()
        move.wait()
        robot.close()
        assert not model.flood


def test_a_refused_line_holds_before_it_resets_and_names_its_move(cell, tmp_path):
    with connected(cell, tmp_path, pace=2) as (model, robot):
        robot.go([0.25, -0.15, 0.15], elbow="right", speed=1)
        seen = []

        def refuse(line):
            seen.extend([line] * line.startswith("M3"))
            return 33 * (len(seen) == 2 and model.lines[-30] == seen[-1])

        model.refuse = refuse
        words = r"line 10 \(circle\): the board answered G1X\S+ with error:33, the target"
        with pytest.raises(RequestFailed, match=words):
            robot.run(CIRCLE)
        assert robot.homed and not model.spindle and model.state == "Idle"
        assert robot.pose()[:3] == pytest.approx(tool_of(model.true), abs=STEP)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda model: model.alarm(1, slip=(2, -3, 0)), "ALARM:1, a limit switch was hit"),
        (lambda model: model.lose_power(), "was reset, or lost its power"),
        (lambda model: model.unplug(), "pulled cable"),
        (lambda model: setattr(model, "mute", True), "stopped answering"),
    ],
)
def test_after_a_lost_position_it_resumes_once_it_is_homed(cell, tmp_path, fault, words):
    with connected(cell, tmp_path) as (model, robot):
        move = drawing(model, robot)
        fault(model)
        with pytest.raises(RequestFailed, match=rf"{words}.* in line 10 \(circle\)") as failure:
            move.wait()
        assert failure.value.code == Code.LOST and not robot.homed
        model.mute, model.pace = False, 10
        if "cable" in words:
            model.plug_in()
        model.wait(lambda: robot.state == "unhomed")
        with pytest.raises(RequestFailed, match="not homed"):
            robot.run(CIRCLE, resume=True)
        robot.home()
        robot.run(CIRCLE, resume=True)
        assert_all_is_drawn(model)


def test_a_line_that_is_never_answered_ends_the_run(cell, tmp_path):
    with connected(cell, tmp_path) as (model, robot):
        model.swallow = lambda line: line == "G4P0"
        with pytest.raises(RequestFailed, match="never answered"):
            robot.line([0, 0, -0.005], relative=True)


def test_queued_moves_blend_and_outputs_and_inputs_have_their_places(cell, tmp_path):
    with connected(cell, tmp_path) as (model, robot):
        robot.go([0.3, -0.05, 0.15], speed=1)
        model.pace, model.trace = 0.2, []
        robot.line([0.3, 0.05, 0.15], speed=0.05, blend=0.02, wait=False)
        robot.line([0.25, 0.05, 0.15], speed=0.05, wait=False)
        robot.set("vacuum", True)
        model.pace = 10
        robot.wait()
        assert model.flood
        assert np.linalg.norm(tool_of(model.trace) - [0.3, 0.05, 0.15], axis=1).min() > 0.002
        job = "moves: [wait_for: {input: part, timeout: %s}, line: {by: [0, 0, 0.01]}]"
        with pytest.raises(RequestFailed, match="timed out"):
            robot.run(job % 0.1)
        move = robot.run(job % 60, wait=False)
        model.probe = True
        move.wait()
        assert robot.input("part") and model.true[2] == pytest.approx(-40, abs=0.01)
        lines = len(model.lines)
        for job in (
            "moves: [go: [0.3, 0, 0.15], set: {glue: true}]",
            "moves: [line: {by: [0, 0, 0.01], until: part}]",
        ):
            with pytest.raises(InputError, match=r"no pin for the output glue|cannot end a move"):
                robot.run(job)
        assert len(model.lines) == lines


def test_the_speed_scale_stretches_the_segments(cell, tmp_path):
    with connected(cell, tmp_path, pace=20) as (model, robot):
        robot.speed_scale = 0.25
        planned = robot.run([Line([0.03, -0.03, 0], relative=True)]).duration
        feeds = [float(line.partition("F")[2]) for line in model.lines if line.startswith("G1X")]
        assert (60 / np.array(feeds)).sum() == pytest.approx(4 * planned, rel=0.02)


def test_a_port_that_is_missing_or_taken_is_named(cell, tmp_path):
    with pytest.raises(InputError, match="no such port"):
        Robot(cell, Board(tmp_path / "none"))
    (tmp_path / "file").write_text("kept")
    with pytest.raises(InputError, match="no serial port"):
        Robot(cell, Board(tmp_path / "file"))
    with connected(cell, tmp_path, homed=False) as (model, _):
        with pytest.raises(InputError, match="another program"):
            Robot(cell, Board(model.port))
        with pytest.raises(InputError, match="has no board"):
            Robot(Cell.load(), Board(model.port))


def test_a_script_that_homes_runs_on_the_mock_too(cell):
    robot = Robot(cell)
    robot.home()
    assert robot.homed and robot.joint_values() == pytest.approx(cell.arm.home)
