import math

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarakit import Body, InputError, Trunk, Unreachable
from scarakit._trunk.reorient import spins_between
from scarakit._trunk.spins import Spin, attitudes_along, greatest_tilt
from scarakit._trunk.trunk_urdf import display_angles, display_names
from support import ROOT
from support.dynamics import Twins, trunk_link, write_trunk

# Augustaitis and Jurėnas (2020): torques about each actuator's x axis, in 1e-4 N m.
TIMES = [0, 0.33, 0.67, 1, 1.33, 1.67, 2]
POTENTIAL = [
    "11.08 11.62 13.30 16.00 18.67 20.30 20.82",
    "-2.837 -3.006 -3.532 -4.370 -5.188 -5.680 -5.836",
]
TOTAL = {0: (11.12, -2.844), 1: (15.89, -4.350), 2: (20.82, -5.836)}


def turn(axis, angle):
    return pin.exp3(np.eye(3)["xyz".index(axis)] * angle)


def tilts(q):
    x, y = np.reshape(q, (len(q), -1, 4)).T[:2]
    return 2 * np.arcsin(np.minimum(np.hypot(x, y), 1))


@pytest.fixture(scope="module")
def five():
    return Trunk.load("five_links")


@pytest.mark.parametrize("method", ["euler-lagrange", "analytic-potential"])
def test_the_published_potential_torques_are_reproduced_to_the_last_digit(method):
    ours = Trunk.load("published").torques(TIMES, method=method).potential[:, :, 0].T
    assert [" ".join(f"{1e4 * torque:#.4g}" for torque in row) for row in ours] == POTENTIAL


def test_the_published_totals_are_met_within_0_4_percent():
    ours = Trunk.load().torques(list(TOTAL)).total[:, :, 0]
    assert 1e4 * ours == pytest.approx(np.array(list(TOTAL.values())), rel=0.004)


def test_the_kinetic_torques_are_pinocchios_with_the_phase_that_starts_at_a_corner():
    expected = np.array([[5.5596, -1.6570], [-5.5873, 1.6433], [0, 0]])
    assert 1e6 * Trunk.load().torques([0, 1, 2]).kinetic[:, :, 0] == pytest.approx(
        expected, abs=5e-5
    )


@pytest.mark.parametrize("actuator", ["direct", "inverse"])
def test_spins_are_about_the_axes_of_the_tube(tmp_path, actuator):
    motion = [
        {"axis": "z", "angle": 0.7, "duration": 1},
        {"axis": "x", "angle": -0.4, "duration": 1},
    ]
    link = trunk_link(actuator=actuator, start=[{"x": 0.3}, {"y": 0.5}], motion=motion)
    trunk = Trunk.load(write_trunk(tmp_path, link))
    expected = turn("x", -0.2) @ turn("z", 0.7) @ turn("y", 0.5) @ turn("x", 0.3)
    rotation = trunk.body.forward(trunk.state(1.5)[0], trunk.tip)[:3, :3]
    assert rotation == pytest.approx(expected if actuator == "direct" else expected.T)


@pytest.mark.parametrize("actuator", ["direct", "inverse"])
@pytest.mark.parametrize("axis", "xyz")
def test_a_holding_torque_is_the_energys_slope_along_that_spin(tmp_path, actuator, axis):
    def trunk(nudge):
        link = trunk_link(actuator=actuator, start=[{"x": 0.3}, {"y": 0.5}, {axis: nudge}])
        outer = trunk_link(start=[{"y": 0.8}])
        return Trunk.load(write_trunk(tmp_path, link, outer, gravity=[3, -2, 9]))

    after, before = (t.body.potential_energy(t.state(0)[0]) for t in map(trunk, (1e-6, -1e-6)))
    torque = trunk(0.0).torques(0).total[0, "xyz".index(axis)]
    assert torque == pytest.approx((after - before) / 2e-6, rel=1e-6)


def test_velocity_and_acceleration_are_the_derivatives_of_the_motion(five):
    times, step = np.arange(0.013, five.duration, 0.1), 1e-6
    (_, v, a), after, before = (five.state(times + shift) for shift in (0, step, -step))
    turned = [
        pin.log3((pin.Quaternion(first).inverse() * pin.Quaternion(last)).matrix())
        for first, last in zip(before[0].reshape(-1, 4), after[0].reshape(-1, 4), strict=True)
    ]
    assert v == pytest.approx(np.reshape(turned, v.shape) / (2 * step), abs=1e-7)
    assert a == pytest.approx((after[1] - before[1]) / (2 * step), abs=1e-7)


@pytest.mark.parametrize(
    ("shape", "top_speed", "top_acceleration"),
    [
        ({"profile": "triangle"}, 2, 4),
        ({"profile": "trapezoid"}, 4 / 3, 16 / 3),
        ({"profile": "trapezoid", "ramp": 0.1}, 10 / 9, 100 / 9),
        ({"profile": "smooth"}, 15 / 8, 10 / math.sqrt(3)),
    ],
)
def test_a_profile_goes_from_rest_to_rest(tmp_path, shape, top_speed, top_acceleration):
    motion = [{"wait": 0.5}, {"axis": "z", "angle": 1, "duration": 1, **shape}]
    trunk = Trunk.load(write_trunk(tmp_path, trunk_link(motion=motion)))
    q, v, a = trunk.state(np.linspace(-1, 2, 3001))
    assert trunk.duration == 1.5
    assert q[-1] == pytest.approx([0, 0, math.sin(0.5), math.cos(0.5)])
    assert not v[:1501].any() and not v[2500:].any() and not a[2500:].any()
    assert (v.max(), a.max()) == pytest.approx((top_speed, top_acceleration), rel=1e-4)


def test_a_corner_is_found_where_durations_add_up_with_rounding(tmp_path):
    motion = [{"wait": 0.1}, {"wait": 0.2}, {"axis": "x", "angle": 1, "duration": 1}]
    trunk = Trunk.load(write_trunk(tmp_path, trunk_link(motion=motion)))
    assert trunk.state(0.3)[2] == pytest.approx([4, 0, 0])


def test_a_payload_weighs_on_the_tip(tmp_path):
    trunk = Trunk.load(write_trunk(tmp_path, trunk_link(), gravity=[0, 10, 0]))
    extra = trunk.with_payload(0.005, (0, 0, 0.01)).torques(0).total - trunk.torques(0).total
    assert extra[0] == pytest.approx([0.005 * 10 * 0.05, 0, 0])


def test_a_motion_that_passes_the_tilt_limit_on_its_way_is_refused(tmp_path):
    motion = [{"axis": "x", "angle": math.tau, "duration": 1}]
    with pytest.raises(Unreachable, match=r"actuator 2 would tilt by 3\.14159 rad; its limit is 1"):
        Trunk.load(write_trunk(tmp_path, trunk_link(), trunk_link(max_tilt=1, motion=motion)))


angles = st.floats(-math.pi, math.pi)


@given(angles, angles, st.sampled_from("xyz"), st.floats(-7, 7))
def test_the_greatest_tilt_is_that_of_close_samples(first, second, axis, angle):
    start = attitudes_along(None, [Spin("x", first), Spin("y", second)])[-1]
    sampled = tilts(attitudes_along(start, [Spin(axis, angle / 200)] * 200)).max()
    assert -1e-7 <= greatest_tilt(start, [Spin(axis, angle)]) - sampled <= 0.02


@given(st.floats(0.05, 3.1), st.lists(angles, min_size=6, max_size=6))
def test_spins_join_any_two_attitudes_within_the_tilt_limit(limit, numbers):
    start, goal = (
        attitudes_along(None, [Spin("z", a), Spin("x", limit * math.cos(b)), Spin("z", c)])[-1]
        for a, b, c in (numbers[:3], numbers[3:])
    )
    spins = spins_between(start, goal, limit)
    end = attitudes_along(start, spins)[-1]
    assert pin.Quaternion(end).matrix() == pytest.approx(pin.Quaternion(goal).matrix(), abs=1e-8)
    assert greatest_tilt(start, spins) <= limit + 1e-8


@pytest.mark.parametrize("as_pose", [False, True])
def test_the_tip_reaches_its_target_one_axis_at_a_time_within_the_tilt_limits(five, as_pose):
    rng, limit = np.random.default_rng(6), math.radians(40)
    for _ in range(10):
        bends = rng.uniform(-1, 1, (5, 3)) * [math.pi, limit, math.pi]
        q = np.ravel([attitudes_along(None, map(Spin, "zxz", bend))[-1] for bend in bends])
        pose = five.body.forward(q, five.tip)
        moving = five.reach(pose if as_pose else pose[:3, 3], duration=3)
        path, _, _ = moving.state(np.linspace(0, 3, 300))
        columns = slice(None) if as_pose else 3
        reached = five.body.forward(path[-1], five.tip)
        assert reached[:, columns] == pytest.approx(pose[:, columns], abs=1e-6)
        assert moving.duration == pytest.approx(3)
        assert path[0] == pytest.approx(five.state(0)[0])
        assert tilts(path).max() <= limit + 1e-6


def test_a_straight_trunk_reaches_a_point_on_its_own_axis(five):
    moving = five.reach([0, 0, 0.18])
    assert five.body.forward(moving.state(2)[0], "tip")[:3, 3] == pytest.approx(
        [0, 0, 0.18], abs=1e-6
    )


def test_a_target_beyond_the_tilt_limits_is_unreachable_by_a_stated_distance(tmp_path):
    trunk = Trunk.load(write_trunk(tmp_path, trunk_link(max_tilt=math.pi / 6)))
    with pytest.raises(Unreachable, match=r"cannot reach \(0.04, 0, 0\).* 0\.04 m"):
        trunk.reach([0.04, 0, 0])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda trunk: trunk.load("publised"),
        lambda trunk: trunk.state(math.nan),
        lambda trunk: trunk.torques(0, method="guess"),
        lambda trunk: trunk.reach([0, 0.1]),
        lambda trunk: trunk.reach([0, 0, 0.2], duration=0),
        lambda trunk: trunk.reach([0, 0, 0.2], profile="square"),
        lambda trunk: trunk.with_payload(-1),
    ],
)
def test_bad_arguments_are_refused(five, misuse):
    with pytest.raises(InputError):
        misuse(five)


@pytest.mark.parametrize("gravity", [[0, 0, 9.81], [0, 0, -9.81], [0, 5.886, 7.848], [-9.81, 0, 0]])
def test_the_urdf_shows_the_same_pose_and_masses_with_gravity_down(tmp_path, gravity):
    inner = trunk_link(start=[{"x": 0.3}, {"y": math.pi / 2}, {"z": 2}], center=[0.01, 0, 0.02])
    outer = trunk_link(actuator="inverse", start=[{"z": 1}, {"x": -2}])
    trunk = Trunk.load(write_trunk(tmp_path, inner, outer, gravity=gravity))
    shown = Twins.from_urdf(trunk.to_urdf())
    q = trunk.state(0)[0]
    values = np.array(display_angles(q))
    poses = shown.body.forward_all(values)
    assert list(shown.body.joint_names) == display_names(trunk.body)
    assert poses["base_link"] @ trunk.body.forward(q, "tip") == pytest.approx(poses["tip"])
    assert poses["base_link"][:3, :3] @ gravity == pytest.approx([0, 0, -9.81])
    circles = pin.integrate(shown.model, pin.neutral(shown.model), values)
    energy = pin.computePotentialEnergy(shown.model, shown.data, circles)
    assert energy == pytest.approx(trunk.body.potential_energy(q))
    assert [shape.kind for shape in shown.body.links["link1"].visuals] == ["sphere", "cylinder"]


@pytest.mark.parametrize("name", ["published", "five_links"])
def test_the_xacro_of_a_trunk_has_the_joints_of_its_generated_urdf(name):
    file = ROOT / "config/trunks" / f"{name}.yaml"
    drawn = Body.load(ROOT / "urdf/trunk.urdf.xacro", xacro_args={"trunk": file})
    trunk = Trunk.load(file)
    q = trunk.state(1.7)[0]
    assert list(drawn.joint_names) == display_names(trunk.body)
    assert drawn.forward(display_angles(q), "tip") == pytest.approx(trunk.body.forward(q, "tip"))
