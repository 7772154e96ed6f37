import numpy as np
import pytest
from numpy.testing import assert_allclose

from scarakit import Circle, Line, ModelError, Program, Scara, simulate
from scarakit._geometry import wrap
from support import SHARED, needs_shared, shared_index
from support.robots import (
    ORDERS,
    four_joint_urdf,
    joint_xml,
    pinocchio_poses,
    random_joints,
    random_scara_urdf,
    robot_xml,
)

PUBLIC = shared_index("robots")
SCARAS = [row for row in PUBLIC if row["a1_m"] != "-"]


def check_arm(urdf, arm):
    """Forward against Pinocchio, 1,000 poses solved, a sound home, and a line and a circle."""
    qs = random_joints(arm, 1000)
    poses = arm.forward_many(qs)
    assert_allclose(
        poses[:200, :3], pinocchio_poses(urdf, arm, qs[:200])[:, :3, 3], atol=1e-9, rtol=0
    )
    solved = arm.inverse_many(poses)
    solved[:20] = [arm.inverse(pose) for pose in poses[:20]]
    assert ((arm.lower <= solved) & (solved <= arm.upper)).all()
    back = arm.forward_many(solved)
    assert np.abs(back - poses)[:, :3].max() < 1e-6
    assert not arm.has_yaw or np.abs(wrap(back[:, 3] - poses[:, 3])).max() < 1e-6
    assert ((arm.lower < arm.home) & (arm.home < arm.upper)).all()
    assert arm.singularity_distance(arm.home) > 0.4

    step = 0.03 * arm.reach * arm.plane[:, 0]
    center = np.array(arm.forward(arm.home)[:3])
    run = simulate(arm, Program([Line(center + step), Circle(center)], speed=0.05))
    assert run.success, run.message
    drawn = arm.forward_many(run.positions[run.times > run.trajectory.start_times[1]])[:, :3]
    radii = np.linalg.norm(((drawn - center) @ arm.plane)[:, :2], axis=1)
    assert np.abs(radii - 0.03 * arm.reach).max() < 2e-5


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("seed", "tilt"), [(0, 0), (1, 0), (2, 0.002), (3, 0.018)])
def test_random_scaras_of_every_joint_order_work(order, seed, tilt):
    urdf = random_scara_urdf(seed + 4 * ORDERS.index(order), order, tilt)
    check_arm(urdf, Scara.from_urdf(urdf))


@needs_shared
@pytest.mark.parametrize("row", SCARAS, ids=lambda row: row["file"])
def test_public_scaras_work(row, tmp_path):
    path = SHARED / "robots" / row["file"]
    options = {"base": row["base_link"], "tool": row["tool_link"]}
    if "bad limits" in row["quirks"]:
        with pytest.raises(ModelError, match=r"'Slider 7' has impossible limits.*min_position"):
            Scara.load(path, **options)
        options["limits"] = tmp_path / "limits.yaml"
        options["limits"].write_text(
            "joint_limits: {Slider 7: {min_position: 0, max_position: 0.18}}"
        )
    arm = Scara.load(path, **options)
    # The distance between two axes that are not parallel depends on where it is taken.
    lengths = pytest.approx((arm.a1, arm.a2), abs=1e-4 if "tilt" in row["quirks"] else 1e-6)
    assert (float(row["a1_m"]), float(row["a2_m"])) == lengths
    check_arm(path.read_text(), arm)


@needs_shared
@pytest.mark.parametrize("row", [r for r in PUBLIC if r not in SCARAS], ids=lambda row: row["file"])
def test_other_public_robots_are_refused_naming_a_joint_and_the_flag(row):
    with pytest.raises(ModelError, match=r"no SCARA: joint '\w+' has its axis.*--general"):
        Scara.load(SHARED / "robots" / row["file"], base=row["base_link"], tool=row["tool_link"])


def on_rail():
    rail = joint_xml("rail", "prismatic", "floor", "base_link", (0, 0, 0), (1, 0, 0), (0, 2, 1))
    return four_joint_urdf().replace('<link name="base_link"/>', '<link name="floor"/>' + rail)


def test_a_rail_is_named_and_can_be_held_or_left_above_the_base():
    with pytest.raises(ModelError, match="joint 'rail' has its axis 90 deg"):
        Scara.from_urdf(on_rail())
    q = [0, 0, -0.1, 0.5]
    held = Scara.from_urdf(on_rail(), base="floor", hold={"rail": 1.0})
    assert held.forward(q) == pytest.approx((1.65, 0, 0.04, 0.5))
    assert Scara.from_urdf(on_rail(), base="base_link").forward(q) == pytest.approx(
        (0.65, 0, 0.04, 0.5)
    )


def test_a_tool_that_is_not_plain_lists_the_candidates():
    fingers = "".join(joint_xml(n, "fixed", "hand", n, (0, 0, 0.1)) for n in ("left", "right"))
    urdf = four_joint_urdf().replace("tool0", "hand").replace("</robot>", fingers + "</robot>")
    with pytest.raises(ModelError, match="one of: hand, left, right"):
        Scara.from_urdf(urdf)


def test_mimic_joints_in_the_chain_follow_their_drivers():
    def follows(name, gain):
        return f'<mimic joint="{name}" multiplier="{gain}" offset="0.01"/>'

    turn, slide = (-3, 3, 5), (0, 0.1, 1)
    arm = Scara.from_urdf(
        robot_xml(
            joint_xml("a", "revolute", "base_link", "l1", (0, 0, 0), limits=turn),
            joint_xml("b", "revolute", "l1", "l2", (0.3, 0, 0), limits=turn),
            joint_xml("c", "prismatic", "l2", "l3", (0.2, 0, 0), limits=slide),
            joint_xml(
                "c2", "prismatic", "l3", "l4", (0, 0, 0), limits=slide, extra=follows("c", 1)
            ),
            joint_xml("belt", "continuous", "l4", "tool0", (0, 0, 0), extra=follows("b", -1)),
        )
    )
    assert arm.joint_names == ("a", "b", "c")
    assert arm.upper[2] == pytest.approx(0.09)
    assert arm.forward([0, np.pi / 2, 0.05]) == pytest.approx((0.3, 0.2, 0.11, 0.01))
    assert arm.inverse([0.3, 0.2, 0.11]) == pytest.approx([0, np.pi / 2, 0.05])


def test_a_tool_offset_moves_the_point_that_is_solved_for():
    arm = Scara.from_urdf(four_joint_urdf(), tool_offset=(0.05, 0, -0.02))
    q = [0, np.pi / 2, -0.1, np.pi / 2]
    assert arm.forward(q) == pytest.approx((0.30, 0.30, 0.02, np.pi))
    assert arm.inverse((0.30, 0.30, 0.02, np.pi), seed=q) == pytest.approx(q)


def test_ranges_that_exclude_zero_give_a_bent_home_within_them():
    arm = Scara.from_urdf(four_joint_urdf(elbow=(0.175, 6.1), slide=(0.002, 1.16)))
    assert ((arm.lower < arm.home) & (arm.home < arm.upper)).all()
    assert arm.singularity_distance(arm.home) > 0.9
    left = arm.inverse(arm.forward([0.3, 5.0, 0.5, 0]), elbow="left")
    assert left[1] == pytest.approx(5.0)
