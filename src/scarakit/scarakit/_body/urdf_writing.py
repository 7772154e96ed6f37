"""Links and joints as the elements of a URDF."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from scarakit._body.parts import Inertial, Joint, Link, Shape
from scarakit._geometry import Array, rpy_from_rotation, transform

MOCK_HARDWARE = "mock_components/GenericSystem"


def text_of(robot: Element) -> str:
    """The XML text of an element, which is first indented in place."""
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, encoding="unicode") + "\n"


def words(numbers: Iterable[float]) -> str:
    """Write numbers as an attribute's text, with all their digits."""
    return " ".join(repr(float(number) + 0.0) for number in numbers)


def add_joint(robot: Element, joint: Joint) -> Element:
    """Add a <joint> to the robot, without its limits, and return it."""
    element = SubElement(robot, "joint", name=joint.name, type=joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    add_origin(element, joint.origin)
    if joint.kind != "fixed":
        SubElement(element, "axis", xyz=words(joint.axis))
    return element


def add_link(robot: Element, link: Link) -> Element:
    """Add a <link> to the robot, with its mass and its visuals, and return it."""
    element = SubElement(robot, "link", name=link.name)
    if link.inertial:
        add_inertial(element, link.inertial)
    for shape in link.visuals:
        add_shape(element, shape)
    return element


def add_inertial(link: Element, inertial: Inertial) -> None:
    """Add an <inertial> to a <link>."""
    element = SubElement(link, "inertial")
    add_origin(element, transform(None, inertial.center))
    SubElement(element, "mass", value=words([inertial.mass]))
    moments = {
        f"i{'xyz'[i]}{'xyz'[j]}": words([inertial.inertia[i, j]])
        for i in range(3)
        for j in range(i, 3)
    }
    SubElement(element, "inertia", moments)


def add_shape(link: Element, shape: Shape, tag: str = "visual") -> None:
    """Add a box, a cylinder or a sphere to a <link>, as a <visual> or a <collision>."""
    element = SubElement(link, tag)
    add_origin(element, shape.origin)
    size = {key: words([n]) for key, n in zip(("radius", "length"), shape.size, strict=False)}
    size = {"size": words(shape.size)} if shape.kind == "box" else size
    SubElement(SubElement(element, "geometry"), shape.kind, size)
    if shape.color and tag == "visual":
        name = "color_" + bytes(round(255 * part) for part in shape.color).hex()
        SubElement(SubElement(element, "material", name=name), "color", rgba=words(shape.color))


def hardware_block(starts: Mapping[str, float], plugin: str) -> Element:
    """A <ros2_control> element whose joints take both position and velocity commands.

    `starts` gives the joints' names, and the values at which they begin.
    """
    block = Element("ros2_control", name="scarakit", type="system")
    hardware = SubElement(block, "hardware")
    SubElement(hardware, "plugin").text = plugin
    if plugin == MOCK_HARDWARE:  # or it takes velocities and never moves
        SubElement(hardware, "param", name="calculate_dynamics").text = "true"
    for name, start in starts.items():
        joint = SubElement(block, "joint", name=name)
        for kind in ("position", "velocity"):
            SubElement(joint, "command_interface", name=kind)
        position = SubElement(joint, "state_interface", name="position")
        SubElement(position, "param", name="initial_value").text = repr(start)
        SubElement(joint, "state_interface", name="velocity")
    return block


def add_origin(parent: Element, pose: Array) -> None:
    """Add the <origin> that stands for a 4x4 pose."""
    SubElement(parent, "origin", xyz=words(pose[:3, 3]), rpy=words(rpy_from_rotation(pose[:3, :3])))
