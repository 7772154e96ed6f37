"""A trunk as a URDF, which has no ball joint: three display joints stand for each."""

from __future__ import annotations

import math
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint, Link, Shape
from scarakit._geometry import (
    Array,
    Vector,
    rotation_from_quaternion,
    rotation_from_vector,
    rpy_from_rotation,
    transform,
)
from scarakit._trunk.spins import AXES

WORLD = "world"


def display_names(body: Model) -> list[str]:
    """The display joints, which turn about x, then the turned y, then the turned z."""
    return [f"{ball}_{axis}" for ball in body.joint_names for axis in AXES]


def display_angles(q: Array) -> list[float]:
    """Their values. Rx(a) Ry(b) Rz(c) is the inverse of roll -a, pitch -b and yaw -c."""
    rotations = map(rotation_from_quaternion, q.reshape(-1, 4))
    return [-angle for rotation in rotations for angle in rpy_from_rotation(rotation.T)]


def write_urdf(body: Model, gravity: Vector) -> str:
    """The base is mounted in a link `world` so that gravity points down."""
    robot = Element("robot", name="".join(c if c.isprintable() else "_" for c in body.name))
    SubElement(robot, "link", name=WORLD)
    _joint(robot, Joint(f"{WORLD}-{body.root}", "fixed", WORLD, body.root, _mounting(gravity)))
    for link in body.links.values():
        _link(robot, link)
    for joint in body.joints.values():
        if joint.kind == "fixed":
            _joint(robot, joint)
            continue
        parent, origin = joint.parent, joint.origin
        for axis, direction in zip(AXES, np.eye(3), strict=True):
            child = joint.child if axis == AXES[-1] else f"{joint.child}_{axis}"
            if child != joint.child:
                SubElement(robot, "link", name=child)
            name = f"{joint.name}_{axis}"
            _joint(robot, Joint(name, "continuous", parent, child, origin, direction))
            parent, origin = child, transform()
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, encoding="unicode") + "\n"


def _mounting(gravity: Vector) -> Array:
    x, y, z = gravity
    if not (across := math.hypot(x, y)):
        return transform(np.diag([1.0, -1.0, -1.0]) if z > 0 else None)
    axis = np.array([-y, x, 0.0]) / across
    return transform(rotation_from_vector(axis * math.atan2(across, -z)))


def _words(numbers: Iterable[float]) -> str:
    return " ".join(repr(float(number) + 0.0) for number in numbers)


def _origin(parent: Element, pose: Array) -> None:
    xyz, rpy = _words(pose[:3, 3]), _words(rpy_from_rotation(pose[:3, :3]))
    SubElement(parent, "origin", xyz=xyz, rpy=rpy)


def _joint(robot: Element, joint: Joint) -> None:
    element = SubElement(robot, "joint", name=joint.name, type=joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    _origin(element, joint.origin)
    if joint.turns:
        SubElement(element, "axis", xyz=_words(joint.axis))


def _link(robot: Element, link: Link) -> None:
    element = SubElement(robot, "link", name=link.name)
    if link.inertial:
        inertial = SubElement(element, "inertial")
        _origin(inertial, transform(None, link.inertial.center))
        SubElement(inertial, "mass", value=_words([link.inertial.mass]))
        moments = {
            f"i{AXES[i]}{AXES[j]}": _words([link.inertial.inertia[i, j]])
            for i in range(3)
            for j in range(i, 3)
        }
        SubElement(inertial, "inertia", moments)
    for shape in link.visuals:
        _visual(element, shape)


def _visual(link: Element, shape: Shape) -> None:
    visual = SubElement(link, "visual")
    _origin(visual, shape.origin)
    size = {key: _words([n]) for key, n in zip(("radius", "length"), shape.size, strict=False)}
    SubElement(SubElement(visual, "geometry"), shape.kind, size)
    if shape.color:
        SubElement(
            SubElement(visual, "material", name=shape.kind), "color", rgba=_words(shape.color)
        )
