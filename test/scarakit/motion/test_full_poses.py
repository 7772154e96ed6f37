"""Arms with six joints take full poses, and those with seven keep off their limits."""

import functools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from scarakit import (
    Cell,
    Go,
    Jump,
    Line,
    Program,
    ScarakitError,
    SerialArm,
    Unreachable,
    load_program,
    parse_program,
    plan,
    simulate,
)
from support import ROOT, SHARED, needs_shared
from support.bodies import ur5_urdf
from support.motion import assert_within_limits
from support.robots import pinocchio_poses, shipped_arm

PROGRAM = ROOT / "config/programs/line_and_circle.yaml"


@functools.cache
def ur5():
    return SerialArm.from_urdf(ur5_urdf())


def poses_of(urdf, trajectory):
    return pinocchio_poses(urdf, trajectory.arm, trajectory.sample(trajectory.times(100)).positions)


def angles(rotations, matrices):
    return (rotations.inv() * Rotation.from_matrix(matrices[:, :3, :3])).magnitude()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", [Line, Go, functools.partial(Jump, height=0.03)])
def test_a_move_ends_in_its_full_pose_and_a_line_turns_evenly(kind, seed):
    arm, rng = ur5(), np.random.default_rng(seed)
    start = arm.matrix(arm.home)
    place, first = start[:3, 3] + rng.uniform(-0.1, 0.1, 3), Rotation.from_matrix(start[:3, :3])
    last = Rotation.from_rotvec(rng.uniform(-0.5, 0.5, 3)) * first
    trajectory = plan(arm, [kind([*place, *last.as_euler("xyz")], speed=0.3)])
    poses = poses_of(ur5_urdf(), trajectory)
    assert_within_limits(trajectory)
    assert poses[-1, :3, 3] == pytest.approx(place, abs=1e-6)
    assert angles(last, poses[-1:]) < 1e-5
    if kind is Line:
        way = place - start[:3, 3]
        shares = ((poses[:, :3, 3] - start[:3, 3]) @ way / (way @ way)).clip(0, 1)
        assert np.abs(poses[:, :3, 3] - start[:3, 3] - np.outer(shares, way)).max() < 2e-6
        assert (
            angles(Slerp([0, 1], Rotation.concatenate([first, last]))(shares), poses).max() < 1e-4
        )


def test_a_program_gives_full_poses_and_the_controller_follows_them():
    text = """
moves:
  - go: [0.4, 0.1, 0.3, 3.1416, 0, 0]
  - line: {to: [0.45, 0.2, 0.3, 2.8, 0.2, 0.3], blend: 0.02}
  - line: [0.45, 0.2, 0.2]
  - line: [0.45, 0.2, 0.2, 3.1416, 0, 0]
"""
    run = simulate(ur5(), parse_program(text, ur5()))
    assert run.success
    assert run.errors.max() < 1e-5


def test_a_scara_refuses_a_tilt():
    with pytest.raises(ScarakitError, match=r"tilt|orientation|six"):
        plan(shipped_arm(True), [Line([0.3, 0, 0.1, 0.5, 0.2, 0])])


@needs_shared
@pytest.mark.parametrize(("tool", "lean"), [("panda_link8", 0), ("panda_hand_tcp", 5)])
def test_the_panda_runs_the_shipped_program(tool, lean):
    file = SHARED / "robots/franka_panda.urdf"
    arm = Cell.load(urdf=file, tool=tool, general=True).arm
    trajectory = plan(arm, load_program(PROGRAM, arm))
    assert_within_limits(trajectory)
    poses = poses_of(file.read_text(), trajectory)[int(trajectory.start_times[1] * 100) + 1 :]
    assert np.degrees(np.arccos(-poses[:, 2, 2].clip(-1))) == pytest.approx(lean, abs=0.01)
    assert poses[:, 2, 3] == pytest.approx(0.15, abs=2e-6)
    assert any("leans by 5 deg" in note for note in trajectory.notes) == bool(lean)


@needs_shared
def test_a_stated_yaw_forbids_the_lean():
    arm = SerialArm.load(SHARED / "robots/franka_panda.urdf", tool="panda_hand_tcp")
    go, *rest = load_program(PROGRAM, arm).moves
    with pytest.raises(Unreachable, match="line 6"):
        plan(arm, Program([Go([*go.to, 0]), *rest]))
