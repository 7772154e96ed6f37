"""A cell as one URDF, for RViz, ros2_control and whatever else reads that."""

from __future__ import annotations

import math
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.setup import offset_pose
from scarakit._body import urdf_writing as write
from scarakit._body.model import Model
from scarakit._body.packages import Packages
from scarakit._body.parts import Inertial, Joint, Link, Shape
from scarakit._body.rods import ROD, rod, rod_ends
from scarakit._body.segments import GROUND
from scarakit._body.urdf import parse_urdf, robot_element
from scarakit._cell.calibration import CALIBRATED, Calibration, Corrector
from scarakit._cell.cell import Cell
from scarakit._dynamics.inertia import combined, moved, tube
from scarakit._errors import InputError
from scarakit._geometry import invert
from scarakit._limits.torque import stated_efforts

_DENSITY = 1000.0  # kg/m^3 of a link that has no mass: a hollow part of aluminium, with its motor
_NO_EFFORT = 1000.0  # N m or N; a URDF must state one; this limits nothing
_NO_END = 1e3  # rad or m, likewise


def cell_urdf(cell: Cell) -> tuple[str, list[str]]:
    """Return the robot's URDF with all that the cell adds, and notes on what had to be made up."""
    arm, notes = cell.arm, list[str]()
    model = arm._setup.robot
    if cell._urdf:
        robot = robot_element(cell._urdf, "the robot description")
    else:
        robot = Element("robot", name=model.name)
        for link in model.links.values():
            write.add_link(robot, link)
        for joint in model.joints.values():
            write.add_joint(robot, joint)
    _set_limits(robot, arm)
    if cell._nominal:
        _set_origins(robot, Corrector(cell._nominal), cell._calibration)
    if rods := _add_rods(robot, model, arm.reach):
        notes.append(f"these had no inertia, and are given that of a rod: {', '.join(rods)}")
    _add_tools_and_frames(robot, arm)
    if "urdf" in cell._options:
        notes += _find_meshes(robot, Packages(Path(cell._options["urdf"]).parent))
    if robot.find("ros2_control") is None:
        starts = {
            name: float(model.neutral[model.q_slice(name)][0])
            for name in model.joint_names
            if model.joints[name].kind not in ("floating", "ball")
        }
        starts |= dict(cell._options.get("hold") or {})
        starts |= dict(zip(arm.joint_names, arm.home.tolist(), strict=True))
        robot.append(write.hardware_block(starts, write.MOCK_HARDWARE))
    return write.text_of(robot), notes


def _set_origins(robot: Element, corrector: Corrector, calibration: Calibration) -> None:
    """Move the joints as a calibration says, and mark the file so that none is applied twice."""
    described = parse_urdf(write.text_of(robot))
    corrected = corrector.model(described, calibration)
    for element in robot.findall("joint"):
        name = element.get("name", "")
        origin = corrected.joints[name].origin
        if not np.array_equal(origin, described.joints[name].origin):
            for old in element.findall("origin"):
                element.remove(old)
            write.add_origin(element, origin)
    SubElement(robot, CALIBRATED)


def _set_limits(robot: Element, arm: Arm) -> None:
    elements = {element.get("name"): element for element in robot.findall("joint")}
    columns = arm.lower, arm.upper, arm.max_speed, stated_efforts(arm)
    for name, lower, upper, speed, effort in zip(arm.joint_names, *columns, strict=True):
        element = elements[name]
        limit = (
            SubElement(element, "limit") if element.find("limit") is None else element.find("limit")
        )
        assert limit is not None
        limit.set("velocity", write.words([speed]))
        limit.set("effort", write.words([effort if math.isfinite(effort) else _NO_EFFORT]))
        if arm._chain.joints[name].turns:
            element.set("type", "continuous" if upper == -lower == math.inf else "revolute")
        if element.get("type") != "continuous":
            limit.set("lower", write.words([max(lower, -_NO_END)]))
            limit.set("upper", write.words([min(upper, _NO_END)]))


def _add_rods(robot: Element, model: Model, reach: float) -> list[str]:
    """Give each moving part without mass the inertia of rods, and return those links' names.

    A rod runs to each joint or link that the part carries. A robot that has no visuals at all also
    gets the rods as its shapes.
    """
    elements, given = {element.get("name"): element for element in robot.findall("link")}, []
    for index, segment in enumerate(model._segments):
        mounts = {name: pose for name, (on, pose) in model._mounts.items() if on == index}
        links = [model.links[name] for name in mounts]
        shapes = [rod(end, ROD * reach, rounded=True) for end in rod_ends(model, index)]
        element = elements[segment.joint.child]
        if not any(link.visuals for link in model.links.values()):
            for shape in shapes:
                write.add_shape(element, shape)
                write.add_shape(element, shape, "collision")
        if index != GROUND and not any(link.inertial and link.inertial.mass for link in links):
            for old in element.findall("inertial"):
                element.remove(old)
            write.add_inertial(element, combined(map(_rod_inertia, shapes)))
            given.append(segment.joint.child)
    return given


def _rod_inertia(shape: Shape) -> Inertial:
    return moved(tube(_DENSITY, shape.size[0], 0.0, shape.size[1]), shape.origin)


def _add_tools_and_frames(robot: Element, arm: Arm) -> None:
    """Add a link for each tool and frame. Only the tool in use gets its shapes and its mass."""
    setup = arm._setup
    for name, tool in setup.equipment.tools.items():
        pose, link = offset_pose(tool.offset), Link(name or "tcp_offset")
        if name == setup.load.tool:
            center = (invert(pose) @ offset_pose(tool.center or tool.offset))[:3, 3]
            moment = 0.4 * tool.mass * (ROD * arm.reach) ** 2  # a small solid ball's: 2/5 m r^2
            shapes = (Shape(s.kind, s.size, invert(pose) @ s.origin, s.color) for s in tool.shapes)
            inertial = Inertial(tool.mass, center, moment * np.eye(3)) if tool.mass else None
            link = Link(link.name, inertial, tuple(shapes))
        element = write.add_link(robot, link)
        for shape in link.visuals:
            write.add_shape(element, shape, "collision")
        write.add_joint(robot, Joint(f"{arm.tool}-{link.name}", "fixed", arm.tool, link.name, pose))
    for name, pose in setup.equipment.frames.items():
        write.add_link(robot, Link(name))
        write.add_joint(robot, Joint(f"{arm.base}-{name}", "fixed", arm.base, name, pose))


def _find_meshes(robot: Element, packages: Packages) -> list[str]:
    """Give each mesh its whole path, and return the message for the first that is missing.

    RViz finds only what is installed, or has a whole path.
    """
    missing = []
    for mesh in robot.iter("mesh"):
        try:
            mesh.set("filename", packages.file(mesh.get("filename", "")).resolve().as_uri())
        except InputError as error:
            missing.append(str(error))
    return missing[:1]
