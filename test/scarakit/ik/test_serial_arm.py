import functools
import math

import numpy as np
import pinocchio as pin
import pytest

import scarakit
from scarakit import SerialArm, Unreachable
from scarakit._arm.arm import OffPath
from scarakit._geometry import rotation_from_rpy, transform
from scarakit._ik.kernels import priority, search
from support import ROOT, SHARED, bodies, command, needs_shared, robots

URDFS = {
    "leg": bodies.zigzag_urdf("xyy"),
    "four joints": bodies.zigzag_urdf("zyyy"),
    "five joints": bodies.zigzag_urdf("zyyyz"),
    "scara": robots.four_joint_urdf(),
    "ur5": bodies.ur5_urdf(),
    "redundant": bodies.zigzag_urdf("zyzyzyz"),
}
LINE_AND_CIRCLE = ROOT / "config/programs/line_and_circle.yaml"


@functools.cache
def arm_of(name):
    return SerialArm.from_urdf(URDFS[name])


def loop(arm, count):
    u = np.linspace(0, math.tau, count)
    steps = 0.05 * arm.reach * np.column_stack([np.cos(u) - 1, np.sin(u), np.sin(2 * u) / 3])
    return np.array(arm.forward(arm.home)) + np.column_stack([steps, 0.4 * np.sin(u)])


@pytest.mark.parametrize("name", URDFS)
def test_a_path_is_exact_and_independent_of_its_spacing(name):
    arm = arm_of(name)
    poses = loop(arm, 257)
    qs = arm._follow(poses, arm.home, arm.home)
    tools = robots.pinocchio_poses(URDFS[name], arm, qs)
    assert np.abs(tools[:, :3, 3] - poses[:, :3]).max() < 1e-12
    assert np.abs(arm._follow(poses[::64], arm.home, arm.home) - qs[::64]).max() < 1e-12
    assert np.abs(arm._follow(poses[100:], qs[100], arm.home) - qs[100:]).max() < 1e-12
    assert np.abs(qs[[0, -1]] - arm.home).max() < 1e-12


@pytest.mark.parametrize("name", URDFS)
def test_the_orientation_is_held_as_far_as_the_arm_can(name):
    arm = arm_of(name)
    poses = loop(arm, 9)
    qs = arm._follow(poses, arm.home, arm.home)
    assert arm.has_yaw == (name in ("scara", "ur5", "redundant"))
    for q, pose, tool in zip(qs, poses, robots.pinocchio_poses(URDFS[name], arm, qs), strict=True):
        turn = rotation_from_rpy(0, 0, (pose[3] - poses[0, 3]) * arm.has_yaw)
        miss = pin.log3(turn @ arm.matrix(arm.home)[:3, :3] @ tool[:3, :3].T)
        jacobian = arm.jacobian(q)
        spare = np.linalg.svd(jacobian[:3])[2][3:]
        assert np.linalg.norm(miss if arm.has_yaw else spare @ jacobian[3:].T @ miss) < 1e-11


def test_spare_joints_stay_nearest_the_start():
    arm = arm_of("redundant")
    q = arm._follow(loop(arm, 9)[:4], arm.home, arm.home)[-1]
    assert abs(np.linalg.svd(arm.jacobian(q))[2][-1] @ (q - arm.home)) < 1e-11


def test_a_path_out_of_reach_says_where_it_ends():
    arm = arm_of("scara")
    poses = np.array([[x, 0, 0.04, 0] for x in (0.5, 0.6, 0.649, 0.7)])
    start = arm.inverse(poses[0])
    with pytest.raises(OffPath, match=r"no nearer than 0\.05 m") as refusal:
        arm._follow(poses, start, start)
    assert refusal.value.index == 3


def test_a_line_from_a_singularity_asks_for_a_joint_move():
    with pytest.raises(Unreachable, match="joint move"):
        scarakit.plan(arm_of("ur5"), [scarakit.Line((0.1, 0, 0), relative=True)], start=[0] * 6)


def test_a_ur5_starts_pointing_down_and_has_eight_solutions():
    arm = arm_of("ur5")
    pose = arm.matrix(arm.home)
    qs = [solution.q for solution in arm.inverse_all(pose)]
    np.testing.assert_allclose(pose[:3, :3], bodies.DOWN, atol=1e-9)
    np.testing.assert_allclose(qs[0], arm.home, atol=1e-9)
    assert len(qs) == 8
    assert np.abs(robots.pinocchio_poses(URDFS["ur5"], arm, qs) - pose).max() < 1e-9


def test_a_scara_has_the_solutions_of_its_closed_form():
    arm, pose = arm_of("scara"), (0.328375, 0.467047, 0.04, 1.8)
    expected = {"right": (0.5, 1.0, -0.1, 0.3), "left": (1.416003, -1.0, -0.1, 1.383997)}
    for elbow, q in expected.items():
        np.testing.assert_allclose(arm.inverse(pose, [0, 0, 0, 0], elbow), q, atol=1e-5)
    with pytest.raises(Unreachable, match="turned 5 deg"):
        arm._solve(transform(rotation_from_rpy(math.radians(5), 0, 1.8), pose[:3]), None, None)
    assert arm.inverse_all((2, 0, 0)) == []


def test_a_point_is_reached_even_where_the_orientation_cannot_be_held():
    arm, point = arm_of("ur5"), (0.3, 0, 0.9)
    np.testing.assert_allclose(arm.forward(arm.inverse(point))[:3], point, atol=1e-9)
    with pytest.raises(Unreachable, match="deg from the orientation"):
        arm.inverse((*point, 0))


@pytest.mark.parametrize("name", URDFS)
def test_the_controllers_view_is_consistent(name):
    arm = arm_of(name)
    q, rates = arm.home.tolist(), np.linspace(0.1, -0.3, len(arm.home))
    velocity = arm._task_velocity(q, rates.tolist())
    error = arm._task_error((arm.home + 1e-7 * rates).tolist(), q)
    np.testing.assert_allclose(velocity, arm.jacobian(q) @ rates, atol=1e-12)
    np.testing.assert_allclose(np.divide(error, 1e-7), velocity, atol=1e-6)
    np.testing.assert_allclose(arm.jacobian(q) @ arm._jog(q, velocity).rates, velocity, atol=1e-12)
    back = arm._joint_rates(q, velocity)
    assert back is None if name == "redundant" else back == pytest.approx(rates)


def test_a_jog_leaves_full_stretch_inward_but_not_outward():
    arm, stretched = arm_of("scara"), [0, 0, -0.1, 0]
    outward, inward, up = (
        arm._jog(stretched, [x, 0, z, 0, 0, 0]) for x, z in ((1, 0), (-1, 0), (0, 1))
    )
    assert arm._joint_rates(stretched, [0] * 6) is None
    assert outward.seconds_left == 0
    assert inward.seconds_left == up.seconds_left == math.inf
    assert abs(inward.rates[1]) > 1
    assert up.rates == pytest.approx([0, 0, 1, 0])
    assert arm._jog(arm.home.tolist(), [0, 0, 0, 1, 0, 0]).ignored


def test_nothing_is_compiled_once_the_arm_exists():
    arm = arm_of("ur5")
    kernels = priority.resolve_rows, priority.follow_rows, search.solve_rows
    scarakit.simulate(arm, [scarakit.Go((0.4, 0.1, 0.3)), scarakit.Line((0.4, 0.09, 0.3))])
    arm._jog([0] * 6, (1, 0, 0, 0, 0, 0))
    arm.forward_many(np.zeros((6, 4), int).T)
    assert all(len(getattr(kernel, "signatures", "1")) == 1 for kernel in kernels)


def test_a_ur5_draws_the_line_and_the_circle(capsys, tmp_path):
    urdf, out = tmp_path / "ur5.urdf", tmp_path / "run.csv"
    urdf.write_text(URDFS["ur5"])
    status, _, errors = command(capsys, "simulate", LINE_AND_CIRCLE, "--urdf", urdf)
    assert status == 2 and "--general" in errors
    assert (
        command(capsys, "simulate", LINE_AND_CIRCLE, "--urdf", urdf, "--general", "--out", out)[0]
        == 0
    )
    table = np.genfromtxt(out, delimiter=",", names=True)
    drawn = table[table["tool"] == 1]
    qs = np.column_stack([drawn[f"j{i}position"] for i in range(1, 7)])
    tools = robots.pinocchio_poses(URDFS["ur5"], arm_of("ur5"), qs)
    x, y, z = tools[:, :3, 3].T
    line = np.arange(len(x)) <= np.argmax(np.diff(drawn["t"]))
    assert np.abs(x[line] - 0.25).max() < 1e-5 and np.ptp(y[line]) > 0.299
    assert np.abs(np.hypot(x - 0.27, y)[~line] - 0.06).max() < 1e-5 and np.ptp(y[~line]) > 0.119
    assert np.abs(z - 0.15).max() < 1e-5
    assert np.abs(tools[:, :3, :3] - bodies.DOWN).max() < 1e-5


@needs_shared
@pytest.mark.parametrize(
    ("file", "tool"),
    [
        ("ur5.urdf", "tool0"),
        ("franka_panda.urdf", "panda_hand_tcp"),
        ("unitree_go2.urdf", "FL_foot"),
    ],
)
def test_real_arms_draw_from_their_home(file, tool):
    arm = SerialArm.load(SHARED / "robots" / file, tool=tool)
    moves = [scarakit.Line((0.03, 0, 0), relative=True), scarakit.Circle((-0.03, 0), relative=True)]
    assert scarakit.simulate(arm, moves).errors.max() < 1e-5


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ((0.2, 0, -0.1), (0.7, 0, -0.1)),
        ((0.4, 0.1, 0.2), (-0.4, 0.1, 0.1)),
        ((0.4, 0.1, 0.2), (-0.4, -0.1, 0.2)),
    ],
)
def test_a_jump_without_a_slide_crosses_at_its_height(start, end):
    arm = arm_of("ur5")
    trajectory = scarakit.plan(arm, [scarakit.Jump(end, 0.025)], start=arm.inverse(start))
    qs = trajectory.sample(np.linspace(0, trajectory.duration, 500)).positions
    points = robots.pinocchio_poses(URDFS["ur5"], arm, qs)[:, :3, 3]
    away = np.min([np.linalg.norm(points[:, :2] - p[:2], axis=1) for p in (start, end)], axis=0)
    assert points[away > 1e-4, 2] == pytest.approx(start[2] + 0.025, abs=1e-5)
    assert points[-1] == pytest.approx(end, abs=1e-6) and (away > 1e-4).sum() > 100


def test_a_joint_move_takes_as_long_wherever_its_yaw_starts():
    arm, step = arm_of("ur5"), [0, 0, 0, 0, 0, 0.4]
    starts = arm.home + np.outer(np.arange(-3.2, 3.2, 0.3), step) / 0.4
    moves = [scarakit.Joints(step, relative=True)]
    durations = [scarakit.plan(arm, moves, start=start).duration for start in starts]
    assert durations == pytest.approx([min(durations)] * len(starts)) and max(durations) < 0.42
