"""The controller on MuJoCo's arm, and that arm against Pinocchio."""

import contextlib
import re
import sys

import numpy as np
import pinocchio
import pytest

from scarakit import (
    Cell,
    Circle,
    Joints,
    Jump,
    Line,
    MissingDependency,
    MockDrive,
    ModelError,
    Program,
    RequestFailed,
    Robot,
    Scara,
    SerialArm,
    simulate,
)
from scarakit._body.description import shipped_description
from support import ROOT, SHARED, command, shared_index
from support.bodies import ur5_urdf
from support.robots import four_joint_urdf, random_joints, shipped_arm

pytest.importorskip("mujoco")
INERTIAL = (
    '<inertial><origin xyz="0.02 0.01 0.05" rpy="0.3 0.2 0.1"/><mass value="2"/>'
    '<inertia ixx="0.02" iyy="0.03" izz="0.015" ixy="0.001" ixz="0" iyz="0.002"/></inertial>'
)


def heavy_ur5(effort):
    urdf = re.sub(r'(<link name="\w+")/>', rf"\1>{INERTIAL}</link>", ur5_urdf())
    return re.sub(r'effort="[^"]*"', f'effort="{effort}"', urdf)


@pytest.mark.parametrize("interface", ["velocity", "position"])
@pytest.mark.parametrize("wrist", [False, True])
def test_three_turns_of_the_circle_stay_within_a_tenth_of_a_millimetre(interface, wrist):
    arm, points = shipped_arm(wrist), []
    drive = MockDrive(arm, interface, start=arm.inverse((0.33, 0, 0.15)), physics=True)
    robot = Robot(arm, drive)
    move = robot.circle((0.27, 0), turns=3, speed=0.25, wait=False)
    while not move.done:
        robot.sleep(0.004)
        points.append(arm.forward(drive.positions)[:3])
    x, y, z = np.transpose(points)
    assert move.wait().message == "arrived"
    assert 1e-6 < np.hypot(np.hypot(x - 0.27, y) - 0.06, z - 0.15).max() < 1e-4
    assert drive.notes == ()


@pytest.mark.parametrize("urdf", [shipped_description(wrist=True), heavy_ur5(150)])
def test_the_masses_and_gravity_are_those_of_pinocchio(urdf):
    arm, model = SerialArm.from_urdf(urdf), pinocchio.buildModelFromXML(urdf)
    physics, data = MockDrive(arm, physics=True)._physics, model.createData()
    for q in random_joints(arm, 5):
        gravity = physics._place(q)
        assert gravity == pytest.approx(
            pinocchio.computeGeneralizedGravity(model, data, q), abs=0.01
        )
        assert physics._inertia() == pytest.approx(pinocchio.crba(model, data, q), abs=1e-3)


def test_a_weak_motor_falls_behind_and_the_move_fails():
    urdf = re.sub(r'effort="[^"]*"', 'effort="0.5"', shipped_description(), count=1)
    arm = Scara.from_urdf(urdf, limits=ROOT / "config/joint_limits.yaml")
    robot = Robot(shipped_arm(), MockDrive(arm, physics=True))  # which takes it for a strong one
    with pytest.raises(RequestFailed, match=r"theta1|reference"):
        robot.joints((-1.5, 1.2, 0.02), speed=np.inf)


@pytest.mark.parametrize(("efforts", "saturates"), [("true", False), ("false", True)])
@pytest.mark.parametrize("payload", [6, 7])
def test_the_loaded_round_trip_saturates_no_servo(payload, efforts, saturates):
    cell = Cell.load(payload=payload)
    drive = MockDrive(
        cell, physics=True, start=cell.arm.inverse((0.25, -0.15, 0.15), elbow="right")
    )
    jumps = [Jump((0.25, y, 0.15), 0.025, clear=0.01, speed=np.inf) for y in (0.15, -0.15)]
    with contextlib.suppress(*[RequestFailed] * saturates):
        Robot(Cell.from_text(f"efforts: {efforts}", payload=payload), drive).run(jumps)
    assert (drive._physics.saturated > 0) == saturates


@pytest.mark.parametrize(("effort", "note"), [(150, ""), (0, "missing or 0"), (1, "placeholder")])
def test_a_ur5_follows_a_line_and_a_placeholder_effort_gets_a_note(effort, note):
    arm = SerialArm.from_urdf(heavy_ur5(effort))
    run = simulate(arm, [Line((0.1, 0, -0.1), relative=True)], physics=True)
    assert run.success, run.message
    assert run.path_errors.max() < 3e-4
    assert note in " ".join(run.notes)
    assert bool(run.notes) == bool(note)


def test_the_command_runs_it_and_names_each_error(capsys):
    program = ROOT / "config/programs/line_and_circle.yaml"
    status, out, _ = command(capsys, "simulate", program, "--physics", "--delay", 0.02)
    figures = dict(re.findall(r"^(error|path error|lateness) +([\d.]+)", out, re.MULTILINE))
    assert status == 0
    assert float(figures["lateness"]) == pytest.approx(20, abs=1)
    assert float(figures["path error"]) < 1 < float(figures["error"])


def test_what_physics_lacks_is_named(monkeypatch):
    with pytest.raises(ModelError, match="no <inertial>"):
        MockDrive(Scara.from_urdf(four_joint_urdf()), physics=True)
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(MissingDependency, match="pip install 'mujoco>="):
        simulate(shipped_arm(), Program([Circle((0.27, 0.14))]), physics=True)


WITH_INERTIAS = [
    pytest.param(row, id=row["file"])
    for row in shared_index("robots")
    if "<inertial" in (SHARED / "robots" / row["file"]).read_text()
    and row["file"] != "abb_irb920_alt.urdf"  # whose limits are impossible
]


@pytest.mark.parametrize("row", WITH_INERTIAS)
def test_public_arms_move_on_it(row):
    arm = SerialArm.load(
        SHARED / "robots" / row["file"], base=row["base_link"], tool=row["tool_link"]
    )
    goal = arm.home + 0.2 * (random_joints(arm, 1)[0] - arm.home)
    run = simulate(arm, [Joints(goal, speed=0.25)], physics=True)
    assert run.success, run.message
    assert run.errors.max() < 5e-4
