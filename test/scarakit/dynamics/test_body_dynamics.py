import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

from scarakit import Body, Inertial, InputError, Joint, Link, Mimic, ModelError, Trunk
from scarakit._body.description import read_description, shipped_description
from support import ROOT, SHARED, needs_shared
from support.dynamics import Twins, long_trunk, random_tree

HUMANOID = ROOT / "urdf/humanoid.urdf.xacro"


def shared(name, floating=False):
    return Twins.from_urdf((SHARED / "robots" / name).read_text(), floating)


BODIES = {
    "scara": lambda _: Twins.from_urdf(shipped_description(wrist=True)),
    "humanoid": lambda _: Twins.from_urdf(read_description(HUMANOID), floating=True),
    "tree": lambda _: random_tree(np.random.default_rng(1), 14),
    "trunk of 2": lambda folder: long_trunk(folder, 2),
    "trunk of 5": lambda folder: long_trunk(folder, 5),
    "trunk of 50": lambda folder: long_trunk(folder, 50),
}
SHARED_BODIES = {
    "ur5": lambda _: shared("ur5.urdf"),
    "g1": lambda _: shared("unitree_g1.urdf"),
    "floating g1": lambda _: shared("unitree_g1.urdf", floating=True),
}


@pytest.fixture(
    scope="module",
    params=[*BODIES, *(pytest.param(name, marks=needs_shared) for name in SHARED_BODIES)],
)
def twins(request, tmp_path_factory):
    return (BODIES | SHARED_BODIES)[request.param](tmp_path_factory.mktemp("trunk"))


@pytest.fixture
def states(twins):
    rng = np.random.default_rng(2)
    return [twins.random_state(rng) for _ in range(5)]


def assert_close(ours, theirs, relative=1e-10):
    assert np.shape(ours) == np.shape(theirs)
    assert np.abs(np.subtract(ours, theirs)).max() <= relative * np.abs(theirs).max()


def pendulum(inertial=None, **joint):
    """A mass of 2 kg, 0.5 m along x from a hinge about y."""
    inertial = inertial or Inertial(2.0, np.array([0.5, 0, 0]), np.zeros((3, 3)))
    hinge = Joint("hinge", "revolute", "wall", "rod", axis=(0, 1, 0), **joint)
    return Body([hinge], [Link("rod", inertial)])


def test_torques_agree_with_pinocchio(twins, states):
    for state in states:
        assert_close(twins.body.inverse_dynamics(*state, friction=False), twins.torques(*state))


@pytest.mark.parametrize("method", ["euler-lagrange", "analytic-potential"])
def test_gravity_torques_agree_with_pinocchio(twins, states, method):
    for q, v, _ in states:
        assert_close(twins.body.gravity_torques(q, method=method), twins.torques(q, 0 * v, 0 * v))


def test_the_mass_matrix_is_pinocchios_and_symmetric_and_positive_definite(twins, states):
    for q, _, _ in states:
        matrix = twins.body.mass_matrix(q)
        assert_close(matrix, twins.mass_matrix(q))
        assert (matrix == matrix.T).all()
        assert np.linalg.eigvalsh(matrix)[0] > 0


def test_energies_agree_with_pinocchio(twins, states):
    for q, v, _ in states:
        kinetic, potential = twins.energies(q, v)
        assert_close(twins.body.kinetic_energy(q, v), kinetic)
        assert_close(twins.body.potential_energy(q), potential)


def test_forward_dynamics_undoes_pinocchios_inverse_dynamics(twins, states):
    for q, v, torques in states:
        ours = twins.body.forward_dynamics(q, v, torques, friction=False)
        assert_close(twins.torques(q, v, ours), torques, 1e-8)


def test_the_euler_lagrange_terms_add_up_to_the_torques(twins, states):
    body = twins.body
    for q, v, a in states:
        terms = body.mass_matrix(q) @ a + body.coriolis_matrix(q, v) @ v + body.gravity_torques(q)
        assert_close(terms, twins.torques(q, v, a))


def test_the_rate_of_m_less_twice_c_is_skew_symmetric(twins, states):
    step = 1e-6
    for q, v, _ in states:
        after, before = (twins.mass_matrix(twins.moved(q, dt * v)) for dt in (step, -step))
        coriolis = twins.body.coriolis_matrix(q, v)
        assert_close(coriolis + coriolis.T, (after - before) / (2 * step), 1e-7)


@pytest.mark.parametrize(
    ("method", "arguments"),
    {
        "inverse_dynamics": 3,
        "forward_dynamics": 3,
        "mass_matrix": 1,
        "coriolis_matrix": 2,
        "gravity_torques": 1,
        "kinetic_energy": 2,
        "potential_energy": 1,
    }.items(),
)
def test_a_batch_has_the_answer_for_each_state_as_a_row(method, arguments):
    rng = np.random.default_rng(3)
    twins = random_tree(rng, 6)
    compute = getattr(twins.body, method)
    states = [twins.random_state(rng)[:arguments] for _ in range(4)]
    tables = [np.asfortranarray(column) for column in zip(*states, strict=True)]
    rows = compute(*tables)
    assert_close(rows, [compute(*state) for state in states], 1e-12)
    assert compute(*(table[:0] for table in tables)).shape == rows[:0].shape


def test_an_unpowered_trunk_keeps_its_energy():
    trunk = Trunk.load("five_links")
    body = trunk.body

    def rates(state):
        q, v = np.split(state, [body.nq])
        turning = [
            (pin.Quaternion(quaternion) * pin.Quaternion(np.append(omega, 0.0))).coeffs() / 2
            for quaternion, omega in zip(q.reshape(-1, 4), v.reshape(-1, 3), strict=True)
        ]
        return np.concatenate([*turning, body.forward_dynamics(q, v, np.zeros(body.nv))])

    path, dt = [np.concatenate(trunk.state(2.5)[:2])], 2e-4
    for _ in range(750):
        k1 = rates(path[-1])
        k2 = rates(path[-1] + dt / 2 * k1)
        k3 = rates(path[-1] + dt / 2 * k2)
        path.append(path[-1] + dt / 6 * (k1 + 2 * k2 + 2 * k3 + rates(path[-1] + dt * k3)))
    q, v = np.split(np.array(path), [body.nq], axis=1)
    kinetic = body.kinetic_energy(q, v)
    assert np.ptp(kinetic) > 0.01
    assert np.ptp(kinetic + body.potential_energy(q)) < 1e-7 * np.ptp(kinetic)


def test_a_mimic_joint_loads_its_driver_by_virtual_work():
    rng = np.random.default_rng(4)
    twins = random_tree(rng, 2)
    first, second = twins.body.joints.values()
    geared = Body(
        [first, replace(second, mimic=Mimic(first.name, -0.7, 0.2))], twins.body.links.values()
    )
    gear = np.array([1, -0.7])
    q = 0.4 * gear + [0, 0.2]
    assert_close(
        geared.inverse_dynamics([0.4], [2], [3]), [gear @ twins.torques(q, 2 * gear, 3 * gear)]
    )
    assert_close(geared.mass_matrix([0.4]), [[gear @ twins.mass_matrix(q) @ gear]])
    holding = [gear @ twins.torques(q, 0 * gear, 0 * gear)]
    assert_close(geared.gravity_torques([0.4], method="analytic-potential"), holding)


def test_a_payload_adds_what_pinocchio_adds_and_leaves_the_body_as_it_was():
    twins = Twins.from_urdf(shipped_description(wrist=True))
    state = twins.random_state(np.random.default_rng(5))
    center, inertia = np.array([0.03, 0.01, 0.05]), np.diag([2e-3, 3e-3, 4e-3])
    loaded = twins.body.with_payload("tool0", 1.5, center, inertia)
    assert_close(twins.body.inverse_dynamics(*state), twins.torques(*state))
    twins.load_model("tool0", pin.Inertia(1.5, center, inertia))
    assert_close(loaded.inverse_dynamics(*state), twins.torques(*state))


def test_gravity_is_the_calls_or_else_the_bodys():
    body = pendulum()
    assert body.gravity_torques([0]) == pytest.approx([-9.81])
    body.gravity = (0, 0, -1.62)
    assert body.with_payload("rod", 0).gravity_torques([0]) == pytest.approx([-1.62])
    assert body.inverse_dynamics([np.pi / 2], [0], [0], gravity=(3, 0, 0)) == pytest.approx([3])


@pytest.mark.parametrize(("speed", "loss"), [(2, 0.9), (-2, -0.9), (0, 0)])
def test_damping_and_friction_resist_the_motion(speed, loss):
    body = pendulum(damping=0.2, friction=0.5)
    assert body.inverse_dynamics([0], [speed], [0]) == pytest.approx([-9.81 + loss])
    assert body.forward_dynamics([0], [speed], [-9.81]) == pytest.approx([-loss / 0.5])


def test_a_balls_friction_is_the_same_about_every_axis():
    sphere = Link("ball", Inertial(1.0, np.zeros(3), np.eye(3)))
    body = Body([Joint("socket", "ball", "wall", "ball", damping=0.1, friction=2.0)], [sphere])
    torque = body.inverse_dynamics(body.neutral, [3, 0, 4], [0, 0, 0])
    assert torque == pytest.approx([0.3 + 1.2, 0, 0.4 + 1.6])


def test_a_body_without_inertials_is_refused_even_with_a_payload():
    body = Body([Joint("hinge", "revolute", "wall", "rod")])
    with pytest.raises(ModelError, match="<inertial>"):
        body.inverse_dynamics([0], [0], [0])
    with pytest.raises(ModelError, match="<inertial>"):
        body.gravity_torques([0], method="analytic-potential")
    with pytest.raises(ModelError, match="<inertial>"):
        body.with_payload("rod", 1.0)


@pytest.mark.parametrize(
    ("mass", "moments", "cause"),
    [
        (-1, (1, 1, 1), "mass is -1"),
        (1, (1, 1, -1), "negative"),
        (1, (1, 1, 3), "more than the other two"),
        (np.inf, (1, 1, 1), "finite"),
    ],
)
def test_an_impossible_inertia_is_refused_by_its_links_name(mass, moments, cause):
    with pytest.raises(ModelError, match=f"link 'rod' has an impossible inertia.*{cause}"):
        pendulum(Inertial(mass, np.zeros(3), np.diag(moments))).mass_matrix([0])


def test_forward_dynamics_names_a_joint_that_moves_no_mass():
    rod = pendulum()
    body = Body([*rod.joints.values(), Joint("idle", "revolute", "rod", "air")], rod.links.values())
    with pytest.raises(ModelError, match="'idle'"):
        body.forward_dynamics([0, 0], [0, 0], [0, 0])


@pytest.mark.parametrize(
    ("q", "velocity", "message"),
    [
        ([0, 0, 1], [0, 0, 0], "q needs 4 numbers, got 3"),
        ([0, 0, 0, 0], [0, 0, 0], "quaternion"),
        ([0, 0, 0, 1], [0, np.nan, 0], "velocity must be finite"),
        ([[0, 0, 0, 1]] * 2, [[0, 0, 0]], r"velocity needs the shape \(2, 3\)"),
        ([0, 0, 0, 1], [1e200, 1e200, 0], "overflow"),
    ],
)
def test_a_bad_state_is_refused(tmp_path, q, velocity, message):
    with pytest.raises(InputError, match=message):
        long_trunk(tmp_path, 1).body.inverse_dynamics(q, velocity, np.zeros(np.shape(velocity)))


def test_the_kernels_give_the_same_without_numba():
    script = (
        "import scarakit, sys; t = scarakit.Trunk.load(); assert 'numba' not in sys.modules;"
        "print(*t.torques(0.5).total.flat, *t.body.mass_matrix(t.state(0.5)[0]).flat)"
    )
    environment = os.environ | {"SCARAKIT_NO_NUMBA": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    trunk = Trunk.load()
    compiled = np.append(trunk.torques(0.5).total, trunk.body.mass_matrix(trunk.state(0.5)[0]))
    assert_close(np.array(printed.split(), dtype=float), compiled)
