"""The shipped URDF and configuration, and the reading of URDFs and limits files."""

import math
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml

from scarakit import InputError, ModelError, Scara
from scarakit._body.description import shipped_description
from scarakit._control.settings import Settings
from scarakit._simulation.settings import MockSettings
from support import ROOT
from support.robots import four_joint_urdf, shipped_arm

MOVEIT = """\
default_velocity_scaling_factor: 0.1
joint_limits:
  q1:
    has_velocity_limits: true
    max_velocity: 2
    has_acceleration_limits: true
    max_acceleration: 9
    has_deceleration_limits: true
    max_deceleration: -5.0
  q2:
    {has_velocity_limits: false, max_velocity: 1,
     has_acceleration_limits: false, max_acceleration: 0}
  q3: {min_position: -1e-1, max_position: 5, has_jerk_limits: true, max_jerk: 70}
  q4: {has_soft_limits: true, soft_lower_limit: -1, soft_upper_limit: !degrees 90}
  finger: {has_velocity_limits: true, max_velocity: 1}
"""


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="liburdfdom-tools is not installed")
@pytest.mark.parametrize("options", [{}, {"wrist": True, "prefix": "left_", "a1": 0.4}])
def test_the_shipped_arm_passes_check_urdf(options, tmp_path):
    (tmp_path / "arm.urdf").write_text(shipped_description(**options))
    assert (
        subprocess.run(["check_urdf", tmp_path / "arm.urdf"], capture_output=True).returncode == 0
    )


def test_the_shipped_arm_has_its_published_figures():
    arm = shipped_arm(True)
    assert arm.upper == pytest.approx([math.radians(132), math.radians(141), 0.15, math.tau])
    assert arm.max_speed.tolist() == [7.854, 12.566, 1.152, 55.12]
    assert arm.max_acceleration / arm.max_jerk == pytest.approx(0.02)
    assert arm.home.tolist() == [0, 1.2, 0.02, 0]
    assert arm.assumptions == ()


def test_each_link_has_one_colour_and_the_root_no_mass_as_rviz_and_kdl_want():
    robot = ElementTree.fromstring(shipped_description(wrist=True))
    colours = [{c.get("rgba") for c in link.iter("color")} for link in robot.iter("link")]
    assert {len(each) for each in colours} == {0, 1}
    assert robot.find("link[@name='base_link']/inertial") is None


def test_the_shipped_limits_suit_the_arm_without_its_wrist_and_moveit_gets_its_joints():
    arm = Scara.from_urdf(shipped_description(), limits=ROOT / "config/joint_limits.yaml")
    manager = yaml.safe_load((ROOT / "config/moveit_controllers.yaml").read_text())
    assert arm.assumptions == ()
    assert manager["moveit_simple_controller_manager"]["velocity_controller"]["joints"] == list(
        arm.joint_names
    )


def test_a_prefix_is_text_and_the_limits_file_still_applies():
    urdf = shipped_description(prefix='a<"&_')
    arm = Scara.from_urdf(urdf, limits=ROOT / "config/joint_limits.yaml")
    assert (arm.joint_names[0], arm.max_acceleration[0]) == ('a<"&_theta1', 67.4)


def test_the_ros2_control_block_and_the_controllers_name_the_arms_joints():
    names = list(shipped_arm().joint_names)
    joints = ElementTree.fromstring(shipped_description()).findall("ros2_control/joint")
    assert [joint.get("name") for joint in joints] == names
    controllers = yaml.safe_load((ROOT / "config/controllers.yaml").read_text())
    for kind in ("position", "velocity"):
        assert controllers[f"/**/forward_{kind}_controller"]["ros__parameters"]["joints"] == names


def test_the_parameter_file_holds_the_defaults():
    listed = yaml.safe_load((ROOT / "config/nodes.yaml").read_text())
    for node, defaults in (("velocity_controller", Settings()), ("mock_hardware", MockSettings())):
        assert listed[f"/**/{node}"]["ros__parameters"].items() <= vars(defaults).items()


@pytest.mark.parametrize("wrapped", [False, True])
def test_moveits_limits_file_adds_and_tightens_but_never_loosens(tmp_path, wrapped):
    indented = "/**:\n  ros__parameters:\n" + "".join(
        f"    {line}\n" for line in MOVEIT.splitlines()
    )
    (tmp_path / "limits.yaml").write_text(indented if wrapped else MOVEIT)
    arm = Scara.from_urdf(four_joint_urdf(), limits=tmp_path / "limits.yaml")
    assert arm.max_speed[:2].tolist() == [2, 12.7]
    assert (arm.max_acceleration[0], arm.max_jerk[0], arm.max_jerk[2]) == (5, math.inf, 70)
    assert [*arm.lower[2:], *arm.upper[2:]] == [-0.1, -1, 0, math.pi / 2]
    notes = "\n".join(arm.assumptions)
    assert all(
        part in notes
        for part in (
            "no joint 'finger'",
            "scaling",
            "q3: the limits file is looser",
            "q2: no acceleration",
        )
    )


def test_a_limits_file_of_another_robot_is_refused():
    with pytest.raises(InputError, match="unknown joint 'theta1'"):
        Scara.from_urdf(four_joint_urdf(), limits=ROOT / "config/joint_limits.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<child link="l2"/>', '<child link="l9"/>', "'l9', which does not exist"),
        ('<child link="l2"/>', '<child link="l1"/>', "must be a tree"),
        ('name="q2"', 'name="q1"', "two joints are named 'q1'"),
        ("0.35 0.0", "0,35 0.0", "joint 'q2'.*decimal point"),
        ('xyz="0.0 0.0 1.0"', 'xyz="0 0 0"', "has no length"),
        ('type="prismatic"', 'type="slider"', "unknown kind 'slider'"),
        ('lower="-0.21"', 'lower="0.5"', "'q3' has impossible limits"),
        ("</robot>", "", "not well-formed"),
        ("<robot ", '<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><robot ', "another entity"),
    ],
)
def test_a_faulty_urdf_is_refused_with_its_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        Scara.from_urdf(four_joint_urdf().replace(old, new))


def test_a_xacro_that_only_defines_a_macro_is_explained():
    with pytest.raises(ModelError, match="must use its macro"):
        Scara.load(ROOT / "urdf/scara_macro.xacro")
