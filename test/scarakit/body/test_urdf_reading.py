"""URDFs as people publish them. urdfdom's check_urdf judges which of them must load."""

import contextlib
import math
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from scarakit import Body, InputError, ModelError, Scara, SerialArm
from support.robots import four_joint_urdf, joint_xml, robot_xml

ARM = four_joint_urdf()
END = "</robot>"
RANGE = (-1, 1, 1)


def extra(*parts):
    return ARM.replace(END, "".join(parts) + END)


def side_joint(kind="revolute", axis=(0, 0, 1), more=""):
    return extra(joint_xml("side", kind, "base_link", "s", (0, 0, 0), axis, RANGE, extra=more))


def in_link(part):
    return ARM.replace('<link name="l1"/>', f'<link name="l1">{part}</link>')


def loop(name, parent, child):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="continuous">{ends}</joint>'


ACCEPTED = {
    "dashes in a comment": extra("<!-- ---- arm ---- -->"),
    "a comment before the declaration": f'<!-- a -->\n<?xml version="1.0"?>{ARM}',
    "an undeclared prefix": extra('<sensor:camera drake:x="1"/>'),
    "a prefixed link": extra('<sim:link xmlns:sim="urn:a" name="ghost"/>'),
    "a bare ampersand": extra('<note text="R&D &nbsp; a<b">this & that</note>'),
    "no space between attributes": ARM.replace('" type=', '"type='),
    "an unquoted value": ARM.replace('effort="1"', "effort=1 "),
    "a control character": extra("\x0c"),
    "text after the root": f"{ARM}\nsaved on Monday<extra/>",
    "a bad axis on a fixed joint": side_joint("fixed", (7, 7, 7)).replace("7.0 7.0 7.0", "z"),
    "an axis of no length": side_joint(axis=(0, 0, 0)),
    "the largest float": ARM.replace("6.283", "1.79769e+308").replace('"1"', '"1.79769e+308"'),
    "a negative speed": ARM.replace("7.85", "-7.85"),
    "a mimic of nothing": side_joint(more='<mimic joint="gone"/>'),
    "a mimic of itself": side_joint(more='<mimic joint="side"/>'),
    "a bad visual": in_link('<visual><geometry><box size="1"/></geometry></visual>'),
    "a bad mass": in_link('<inertial><mass value="1,5"/></inertial>'),
    "a closed loop": extra(loop("zz", "l1", "tool0")),
    "a loop of its own": extra('<link name="a"/>', loop("aa", "a", "a")),
}  # fmt: skip
# urdfdom has changed its XML parser, and each of these is accepted by only one of the two.
OF_SOME_VERSIONS = ("a comment before the declaration", "an unquoted value")


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_check_urdf_accepts_loads_as_the_same_arm(case, tmp_path):
    path = tmp_path / "arm.urdf"
    path.write_text(ACCEPTED[case])
    if shutil.which("check_urdf") and case not in OF_SOME_VERSIONS:
        assert subprocess.run(["check_urdf", path], capture_output=True).returncode == 0
    q = [0.3, 1.0, -0.1, 0.2]
    assert Scara.load(path).forward(q) == pytest.approx(Scara.from_urdf(ARM).forward(q))
    assert Body.from_urdf(ACCEPTED[case]).joint_names[:4] == ("q1", "q2", "q3", "q4")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("an axis of no length", "taken to be fixed"),
        ("a mimic of nothing", "'gone', which does not exist"),
        ("a bad mass", "its mass is unknown"),
        ("a closed loop", "loop: zz"),
    ],
)
def test_what_had_to_be_assumed_is_said_for_arms_and_bodies(case, words):
    for robot in (Scara.from_urdf(ACCEPTED[case]), Body.from_urdf(ACCEPTED[case])):
        assert any(words in note for note in robot.assumptions)


def test_an_unreadable_mass_is_never_taken_for_none():
    with pytest.raises(ModelError, match="'l1' has an impossible inertia"):
        Body.from_urdf(ACCEPTED["a bad mass"]).gravity_torques([0] * 4)


def test_mending_keeps_the_line_of_a_real_fault():
    with pytest.raises(InputError, match="mismatched tag: line 4"):
        Body.from_urdf("<!-- -- \n -- -->\n<robot>\n<link></robot>")


@given(st.data())
def test_a_damaged_urdf_loads_or_is_refused_in_words(data):
    text = data.draw(st.sampled_from(list(ACCEPTED.values())))
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(st.sampled_from([*"<>&\"'=/:-! ", "<!--", "1e999", "<![CDATA[", "<?", ""]))
        text = text[:at] + junk + text[at + data.draw(st.integers(0, 9)) :]
    with contextlib.suppress(InputError):
        arm = Scara.from_urdf(text)
        assert np.isfinite(arm.forward(arm.home)).all()


def test_an_origin_may_be_turned_by_a_quaternion():
    turn = Rotation.from_rotvec([0.3, -0.2, 0.9])
    words = " ".join(map(str, 2 * turn.as_quat()))
    body = Body.from_urdf(ARM.replace('rpy="0.0 0.0 0.0"', f'quat_xyzw="{words}"', 1))
    assert body.forward(body.neutral, "l1")[:3, :3] == pytest.approx(turn.as_matrix())
    with pytest.raises(ModelError, match="both rpy and quat_xyzw"):
        Body.from_urdf(ARM.replace("rpy=", f'quat_xyzw="{words}" rpy=', 1))


def test_accelerations_and_jerks_are_read_and_a_limits_file_only_tightens_them(tmp_path):
    text = ARM.replace('effort="1"', 'acceleration="8" deceleration="6" jerk="90"')
    limits = tmp_path / "limits.yaml"
    limits.write_text(
        "joint_limits: {q1: {max_acceleration: 2, max_jerk: .inf}, q2: {max_jerk: 99}}"
    )
    arm = Scara.from_urdf(text, limits=limits)
    assert (arm.max_acceleration.tolist(), arm.max_jerk.tolist()) == ([2, 6, 6, 6], [90] * 4)


def test_a_capsule_is_a_cylinder_between_two_spheres():
    visual = '<visual><geometry><capsule radius="0.1" length="0.4"/></geometry></visual>'
    body = Body.from_urdf(f'<robot><link name="a">{visual}</link></robot>')
    assert [(s.size, s.origin[2, 3]) for s in body.links["a"].visuals] == [
        ((0.1, 0.4), 0), ((0.1,), -0.2), ((0.1,), 0.2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("soft", "expected"),
    [
        ('soft_lower_limit="-1" soft_upper_limit="9"', (-1, 2.391)),
        ('soft_upper_limit="1"', (-2.391, 1)),
        ('soft_lower_limit="0" soft_upper_limit="0"', (-2.391, 2.391)),
    ],
)
def test_soft_limits_bound_a_joint_within_its_hard_ones(soft, expected):
    text = ARM.replace("</joint>", f'<safety_controller k_velocity="1" {soft}/></joint>', 1)
    for robot in (Scara.from_urdf(text), Body.from_urdf(text)):
        assert (robot.lower[0], robot.upper[0]) == expected


@pytest.mark.parametrize(
    ("ends", "expected"),
    [("-1, max_position: 1", (-1, 1)), ("0, max_position: 0", (-2.391, 2.391)),
     (".nan, max_position: .nan", (-2.391, 2.391)), ("-.inf, max_position: 1", (-2.391, 1))],
)  # fmt: skip
def test_stated_positions_hold_whatever_their_flag_says(tmp_path, ends, expected):
    limits = tmp_path / "limits.yaml"
    limits.write_text(f"joint_limits: {{q1: {{has_position_limits: false, min_position: {ends}}}}}")
    arm = Scara.from_urdf(ARM, limits=limits)
    assert (arm.lower[0], arm.upper[0]) == expected


@pytest.mark.parametrize(
    ("follower", "stated", "expected", "words"),
    [
        ((0, 6), "", (-2.618, 0), "q2: kept within -2.618 to 0 by the range of level"),
        ((4, 6), "", (-2.618, 2.618), "the range of level, which mimics it, would leave"),
        ((0, 6), "min_position: -3, max_position: 3", (-2.618, 2.618), ""),
    ],
)
def test_one_rule_bounds_a_joint_by_its_mimics(tmp_path, follower, stated, expected, words):
    mimic = '<mimic joint="q2" multiplier="-1"/>'
    level = joint_xml(
        "level", "revolute", "l2", "s", (0, 0, 0), limits=(*follower, 20), extra=mimic
    )
    (tmp_path / "limits.yaml").write_text(f"joint_limits: {{level: {{{stated}}}}}")
    for kind in (Scara, SerialArm, Body):
        robot = kind.from_urdf(extra(level), limits=tmp_path / "limits.yaml")
        assert (robot.lower[1], robot.upper[1]) == expected
        notes = [note for note in robot.assumptions if "level" in note]
        assert [words in note for note in notes] == [True] * bool(words)


def finger(name, parent="palm", mimic=""):
    return joint_xml(name, "prismatic", parent, name, (0, 0, 0), (0, 1, 0), RANGE, extra=mimic)


def fixed(name, parent):
    return joint_xml(name, "fixed", parent, name, (0.1, 0, 0))


@pytest.mark.parametrize(
    ("parts", "tool"),
    [
        ([finger("left"), finger("right"), fixed("camera", "l2")], "palm"),
        ([finger("left"), finger("right", mimic='<mimic joint="left"/>')], "palm"),
        ([finger("a"), finger("a2", "a"), finger("b"), finger("b2", "b")], "palm"),
        ([fixed("hand", "palm"), finger("left", "hand"), finger("right", "hand")], "hand"),
        ([finger("jaw"), fixed("grasp_frame", "palm")], "grasp_frame"),
        ([finger("pan", "l1"), fixed("camera", "l3")], "palm"),
    ],
)
def test_the_tool_is_the_end_of_the_main_chain_and_no_finger_or_camera(parts, tool):
    arm = Scara.from_urdf(extra(*parts).replace("tool0", "palm"))
    assert (arm.tool, len(arm.joint_names)) == (tool, 4)
    assert any(f"the tool is taken to be {tool}" in note for note in arm.assumptions)


def test_two_ends_on_the_last_link_are_listed():
    with pytest.raises(ModelError, match=r"one of: x, pen, camera$"):
        Scara.from_urdf(extra(fixed("pen", "x"), fixed("camera", "x")).replace("tool0", "x"))


def test_the_other_half_of_a_five_bar_is_named():
    crank = joint_xml("crank", "revolute", "base_link", "c", (0.1, 0, 0), limits=RANGE)
    rod = joint_xml("rod", "revolute", "c", "r", (0.3, 0, 0), limits=RANGE)
    assert "a second arm (crank, rod)" in Scara.from_urdf(extra(crank, rod)).assumptions[0]
    assert "second arm" not in str(Scara.from_urdf(extra(crank)).assumptions)


def test_a_dh_table_in_degrees_gets_a_hint():
    with pytest.raises(ModelError, match=r"no SCARA.*degrees: true"):
        Scara.from_dh([(0, 0.3, 0.25, 0), (0, 0, 0.2, 180), (0, 0, 0, 0, "prismatic")])
    arm = Scara.from_dh([(90, 0.3, 250, 0), (0, 0, 200, math.pi), (0, 0, 0, 0, "prismatic")])
    assert "degrees: true" in arm.assumptions[0]
    assert "not millimetres" in arm.assumptions[1]


def chain(kind, count, parent="base_link"):
    names = [parent, *(f"n{i}" for i in range(count))]
    return [joint_xml(names[i + 1], kind, *names[i : i + 2], (1e-4, 0, 0)) for i in range(count)]


def test_deep_trees_load_or_are_refused():
    arm = Scara.from_urdf(extra(*chain("fixed", 10_000, "tool0")).replace("tool0", "palm"))
    assert arm.forward([0] * 4).x == pytest.approx(1.65)
    snake = robot_xml(*chain("continuous", 1000))
    body = Body.from_urdf(snake)
    assert body.jacobian(body.neutral, "n999")[1, 0] == pytest.approx(0.0999)
    for kind, words in ((Scara, "fourth turning joint"), (SerialArm, "1,000 joints")):
        with pytest.raises(ModelError, match=words):
            kind.from_urdf(snake)


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("</robot>", '<xacro:include filename="$(find gone)/a.gazebo"/></robot>', "not followed"),
        ('effort="1"', 'effort="1" acceleration="high"', "is no number"),
        ("</robot>", "</robot>\0", ""),
        ('"tool0"', '"camera_link"', "taken to be camera_link"),
    ],
)
def test_what_urdfdom_passes_over_loads_with_a_note(tmp_path, old, new, note):
    (path := tmp_path / "arm.urdf").write_text(ARM.replace(old, new))
    arm = Scara.load(path)
    assert (arm.a1, arm.a2) == pytest.approx((0.35, 0.3)) and note in " ".join(arm.assumptions)
