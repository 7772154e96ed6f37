"""Description packages as they are cloned, with no ROS."""

import math

import pytest

from scarakit import Body, InputError, ModelError, Scara
from scarakit._body.packages import Packages
from scarakit._cli.main import main
from support.robots import four_joint_urdf

XACRO = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
SIZES = f'<robot {XACRO}><xacro:property name="inner" value="0.31"/></robot>'


@pytest.fixture(autouse=True)
def no_ros(monkeypatch):
    for variable in ("AMENT_PREFIX_PATH", "ROS_PACKAGE_PATH"):
        monkeypatch.delenv(variable, raising=False)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def manifest(name):
    return f"<package><!-- <name>old</name> --><name> {name} </name></package>"


def arm(head='<xacro:include filename="$(find parts)/urdf/sizes.xacro"/>', length="${inner}"):
    text = four_joint_urdf().replace("0.35 ", f"{length} ")
    return text.replace('name="test">', f'name="test" {XACRO}>{head}')


def inner_link(path, **options):
    return Scara.load(path, **options).forward([0, math.pi / 2, 0, 0]).x


@pytest.mark.parametrize(
    ("robot", "parts", "more"),
    [
        ("parts-main/urdf", "parts-main", {"parts-main/package.xml": manifest("parts")}),
        ("parts/urdf", "parts", {}),
        ("arm/urdf", "parts", {"arm/package.xml": manifest("arm")}),
        (
            "arm/urdf/deep",
            "x",
            {"arm/package.xml": manifest("arm"), "x/package.xml": manifest("parts")},
        ),
        ("repo/robots/arm/urdf", "repo/common/parts", {"repo/README.md": ""}),
        ("src/one/arm/urdf", "src/two/parts", {"src/two/parts/package.xml": manifest("parts")}),
        ("one/arm/urdf", "two/parts", {"one/.git/HEAD": ""}),
    ],
)
def test_find_reaches_the_own_package_and_its_siblings(tmp_path, robot, parts, more):
    write(tmp_path, {f"{robot}/arm.xacro": arm(), f"{parts}/urdf/sizes.xacro": SIZES} | more)
    assert inner_link(tmp_path / robot / "arm.xacro") == pytest.approx(0.31)


@pytest.mark.parametrize(
    ("variable", "parts"), [("AMENT_PREFIX_PATH", "share/parts"), ("ROS_PACKAGE_PATH", "parts")]
)
def test_the_ros_paths_come_after_the_siblings(tmp_path, monkeypatch, variable, parts):
    write(tmp_path, {"a/arm/urdf/arm.xacro": arm(), f"ros/{parts}/urdf/sizes.xacro": SIZES})
    monkeypatch.setenv(variable, str(tmp_path / "ros"))
    assert inner_link(tmp_path / "a/arm/urdf/arm.xacro") == pytest.approx(0.31)
    write(tmp_path, {"a/parts/urdf/sizes.xacro": SIZES.replace("0.31", "0.4")})
    assert inner_link(tmp_path / "a/arm/urdf/arm.xacro") == pytest.approx(0.4)


@pytest.mark.parametrize(
    "head",
    [
        '<xacro:include filename="$(find parts)/sizes.xacro"/>',
        '<xacro:include filename="$(find parts)/*.xacro"/>',
        """<xacro:if value="${xacro.load_yaml('$(find parts)/s.yaml')}"/>""",
    ],
)
def test_a_missing_package_is_named_with_the_way_to_supply_it(tmp_path, head):
    write(tmp_path, {"arm/urdf/arm.xacro": arm(head, "0.3")})
    with pytest.raises(ModelError, match=r"'parts' was not found\. Clone it .*ROS_PACKAGE_PATH"):
        Scara.load(tmp_path / "arm/urdf/arm.xacro")


def test_a_package_that_only_a_simulator_needs_gets_a_note(tmp_path):
    write(tmp_path, {"arm/urdf/arm.xacro": arm("<gazebo>$(find sim)/gains.yaml</gazebo>", "0.3")})
    assert "'sim' was not found" in Scara.load(tmp_path / "arm/urdf/arm.xacro").assumptions[0]


def test_a_mesh_is_found_in_a_sibling_by_its_stated_name(tmp_path):
    write(tmp_path, {"arm/urdf/a": "", "x/package.xml": manifest("parts"), "x/a b.stl": ""})
    packages = Packages(tmp_path / "arm/urdf")
    assert packages.file("package://parts/a%20b.stl") == tmp_path / "x/a b.stl"
    with pytest.raises(InputError, match="the package 'other' was not found"):
        packages.file("package://other/a.stl")


@pytest.mark.parametrize("address", ['xmlns:xacro="http://example.org/macros"', ""])
def test_xacro_goes_by_the_prefix_and_reads_includes_as_people_save_them(tmp_path, address):
    tip = """<robot><!-- -- größer -- --><link name="tcp"/><joint name="tip" type="fixed">
        <parent link="tool0"/><child link="tcp"/><origin xyz="0 0 -0.08"/></joint></robot>"""
    text = arm('<xacro:include filename="tip.xacro"/>', "0.35").replace(XACRO, address)
    write(tmp_path, {"arm.urdf": text, "tip.xacro": tip.encode("utf-16")})
    assert Scara.load(tmp_path / "arm.urdf", tool="tcp").forward([0] * 4).z == pytest.approx(0.06)


def test_xacros_arguments_are_given_asked_for_and_checked(tmp_path, capsys):
    write(tmp_path, {"arm.xacro": arm("", "$(arg length)")})
    path = tmp_path / "arm.xacro"
    assert inner_link(path, xacro_args={"length": 0.2}) == pytest.approx(0.2)
    assert main(["info", "--urdf", str(path)]) == 2
    assert "--xacro-arg length=VALUE" in capsys.readouterr().err
    write(tmp_path, {"arm.xacro": arm('<xacro:arg name="length" default="1"/>', "$(arg length)")})
    with pytest.raises(ModelError, match="did you mean 'length'"):
        Scara.load(path, xacro_args={"lenght": 0.2})


def test_a_dollar_in_a_plain_urdf_is_text(tmp_path):
    text = four_joint_urdf().replace("</robot>", "<gazebo>${HOME} $(arg x)</gazebo></robot>")
    write(tmp_path, {"arm.urdf": text})
    assert Body.load(tmp_path / "arm.urdf").nq == 4


@pytest.mark.parametrize(
    "value",
    ["!millimeters 500", "!meters 0.5", "!inches 19.68504", "!foot 1.64042", "!radians 1/2",
     "!degrees 90/pi"],
)  # fmt: skip
def test_unit_tags_mean_the_same_in_a_limits_file_as_in_xacro(tmp_path, value):
    head = """<xacro:property name="s" value="${xacro.load_yaml('limits.yaml')}"/>"""
    text = arm(head, "${s['joint_limits']['q3']['max_acceleration']}")
    limits = f"joint_limits:\n  q3:\n    max_acceleration: {value}\n"
    write(tmp_path, {"arm.xacro": text, "limits.yaml": limits})
    loaded = Scara.load(tmp_path / "arm.xacro", limits=tmp_path / "limits.yaml")
    assert loaded.max_acceleration[2] == pytest.approx(0.5)
    assert inner_link(tmp_path / "arm.xacro") == pytest.approx(0.5)


@pytest.mark.parametrize("value", ["!mm 500", "!degrees [1]", "!degrees open(1)", "!meters 1/0"])
def test_a_unit_tag_that_cannot_be_obeyed_is_refused(tmp_path, value):
    write(tmp_path, {"limits.yaml": f"joint_limits:\n  q3:\n    max_jerk: {value}\n"})
    with pytest.raises(InputError, match=r"line 3: .*!"):
        Scara.from_urdf(four_joint_urdf(), limits=tmp_path / "limits.yaml")
