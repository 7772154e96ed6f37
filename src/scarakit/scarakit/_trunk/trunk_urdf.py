"""A trunk as a URDF, which has no ball joint: three display joints stand for each."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._body.urdf_writing import add_joint, add_link, text_of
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
    """The display joints' names. A ball's three turn about x, the turned y and the turned z."""
    return [f"{ball}_{axis}" for ball in body.joint_names for axis in AXES]


def display_angles(q: Array) -> list[float]:
    """The display joints' angles (rad) for the body's q, in the order of `display_names`.

    Rx(a) Ry(b) Rz(c) is the inverse of roll -a, pitch -b and yaw -c.
    """
    rotations = map(rotation_from_quaternion, q.reshape(-1, 4))
    return [-angle for rotation in rotations for angle in rpy_from_rotation(rotation.T)]


def write_urdf(body: Model, gravity: Vector) -> str:
    """The trunk's URDF text, with its base mounted in a link `world` so that gravity is down."""
    robot = Element("robot", name="".join(c if c.isprintable() else "_" for c in body.name))
    SubElement(robot, "link", name=WORLD)
    add_joint(robot, Joint(f"{WORLD}-{body.root}", "fixed", WORLD, body.root, _mounting(gravity)))
    for link in body.links.values():
        add_link(robot, link)
    for joint in body.joints.values():
        if joint.kind == "fixed":
            add_joint(robot, joint)
            continue
        parent, origin = joint.parent, joint.origin
        for axis, direction in zip(AXES, np.eye(3), strict=True):
            child = joint.child if axis == AXES[-1] else f"{joint.child}_{axis}"
            if child != joint.child:
                SubElement(robot, "link", name=child)
            name = f"{joint.name}_{axis}"
            add_joint(robot, Joint(name, "continuous", parent, child, origin, direction))
            parent, origin = child, transform()
    return text_of(robot)


def _mounting(gravity: Vector) -> Array:
    """The base's 4x4 pose in the world: the shortest turn that takes gravity onto -z."""
    x, y, z = gravity
    if not (across := math.hypot(x, y)):
        return transform(np.diag([1.0, -1.0, -1.0]) if z > 0 else None)
    axis = np.array([-y, x, 0.0]) / across
    return transform(rotation_from_vector(axis * math.atan2(across, -z)))
