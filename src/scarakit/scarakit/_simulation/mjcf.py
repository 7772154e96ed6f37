"""An arm as a MuJoCo model: its links' masses, and its joints' ranges, damping and friction."""

from __future__ import annotations

import math
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.masses import rigid_model
from scarakit._body.parts import Inertial, Joint
from scarakit._body.segments import GROUND
from scarakit._dynamics.inertia import combined, moved
from scarakit._errors import ModelError
from scarakit._geometry import Array, quaternion_from_rotation

TIME_STEP = 0.0005  # s; a fifth of the servos' time constant. Less is more exact, but slower.
_LEAST_MASS, _LEAST_INERTIA = 1e-4, 1e-8  # kg and kg m^2, as MuJoCo moves no empty link
_END_STOP_GAP = 0.002  # rad or m beyond a joint's range, as a real end stop stands back
_MIMIC_TIME = 2 * TIME_STEP  # s, the time constant of the stiffest constraint that MuJoCo allows


def model_text(arm: Arm, *, loaded: bool = True) -> str:
    """Return the arm's model as MJCF, MuJoCo's XML. Raises ModelError if it lacks masses.

    The base is fixed, and "up" is that of the URDF's root. Joints off the chain are locked. The
    joint of the arm's index i is called "ji". With `loaded`, the arm carries its load.
    """
    robot = rigid_model(arm._setup, loaded=loaded)
    root = Element("mujoco")
    SubElement(root, "option", timestep=str(TIME_STEP), integrator="implicitfast")
    bounds = {"boundmass": str(_LEAST_MASS), "boundinertia": str(_LEAST_INERTIA)}
    SubElement(root, "compiler", bounds, angle="radian", balanceinertia="true")
    bodies, equalities = [SubElement(root, "worldbody")], SubElement(root, "equality")
    for number, (joint, parent, origin, *_) in enumerate(robot._segments[1:]):
        bodies.append(SubElement(bodies[parent], "body"))
        _place(bodies[-1], origin)
        _add_joint(bodies[-1], equalities, arm, joint, number)
    masses: dict[int, list[Inertial]] = {}
    for link, (segment, pose) in robot._mounts.items():
        if segment != GROUND and (inertial := robot.links[link].inertial):
            if not math.isfinite(inertial.mass):
                raise ModelError(f"physics needs the mass of link {link!r}, which cannot be read")
            if inertial.mass > 0:
                masses.setdefault(segment, []).append(moved(inertial, pose))
    if not masses:
        raise ModelError("physics needs the links' masses, and this robot has no <inertial>")
    for segment, parts in masses.items():
        _add_inertial(bodies[segment], combined(parts))
    return tostring(root, encoding="unicode")


def _words(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)


def _place(element: Element, pose: Array) -> None:
    x, y, z, w = quaternion_from_rotation(pose[:3, :3])
    element.set("pos", _words(pose[:3, 3]))
    element.set("quat", _words((w, x, y, z)))


def _add_inertial(body: Element, inertial: Inertial) -> None:
    """Give the body its mass, and its inertia as principal moments and right-handed axes."""
    moments, axes = np.linalg.eigh(inertial.inertia)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes * np.linalg.det(axes), inertial.center
    moments = moments.clip(_LEAST_INERTIA)
    _place(SubElement(body, "inertial", mass=str(inertial.mass), diaginertia=_words(moments)), pose)


def _add_joint(body: Element, equalities: Element, arm: Arm, joint: Joint, number: int) -> None:
    """Give the body its joint. A mimic joint is tied to its driver by an equality constraint."""
    name = f"mimic{number}" if joint.mimic else f"j{arm.joint_names.index(joint.name)}"
    element = SubElement(body, "joint", name=name, type="hinge" if joint.turns else "slide")
    element.set("axis", _words(joint.axis))
    element.set("damping", str(max(joint.damping, 0.0)))
    element.set("frictionloss", str(max(joint.friction, 0.0)))
    if joint.mimic:
        driver = f"j{arm.joint_names.index(joint.mimic.joint)}"
        line = _words((joint.mimic.offset, joint.mimic.multiplier, 0, 0, 0))
        stiff = {"solref": f"{_MIMIC_TIME} 1", "solimp": "0.9999 0.9999 0.001"}
        SubElement(equalities, "joint", stiff, joint1=name, joint2=driver, polycoef=line)
    elif 0 < joint.upper - joint.lower < math.inf:
        element.set("range", _words((joint.lower - _END_STOP_GAP, joint.upper + _END_STOP_GAP)))
