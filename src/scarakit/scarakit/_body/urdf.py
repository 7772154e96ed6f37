"""URDF text to a model."""

from __future__ import annotations

import math
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Inertial, Joint, Link, Mimic, Shape
from scarakit._errors import InputError, ModelError
from scarakit._files.text import clean_text, parse_number
from scarakit._files.xml import parse_xml
from scarakit._geometry import Array, rotation_from_rpy, transform

_SHAPE_SIZES = {
    "box": (("size", 3),),
    "cylinder": (("radius", 1), ("length", 1)),
    "sphere": (("radius", 1),),
}


def parse_urdf(text: str, source: str = "the robot description") -> Model:
    """Limits are kept as the file gives them, even where they are impossible."""
    robot = parse_xml(clean_text(text, source), source)
    for element in robot.iter():
        element.tag = element.tag.rpartition("}")[2]
    if robot.tag != "robot":
        raise ModelError(f"{source} is no URDF: it holds <{robot.tag}>, not <robot>")
    if robot.find("link") is None:
        raise ModelError(f"{source} has no links; a xacro must use its macro, not just define it")
    try:
        colors = {m.get("name"): m for m in robot.iter("material") if m.find("color") is not None}
        links = [_link(element, colors) for element in robot.findall("link")]
        names = {link.name for link in links}
        joints = [joint for element in robot.findall("joint") for joint in _joints(element, names)]
        return Model(joints, links, robot.get("name", "robot"))
    except InputError as error:
        raise ModelError(f"{source}: {error}") from error


def initial_positions(text: str) -> dict[str, float]:
    """The start pose that a <ros2_control> block gives."""
    found = {}
    for joint in parse_xml(text, "the robot description").findall("ros2_control/joint"):
        given = joint.findtext("state_interface[@name='position']/param[@name='initial_value']")
        if (value := parse_number(given or "")) is not None:
            found[joint.get("name", "")] = value
    return found


def _name(element: Element | None, attribute: str, what: str) -> str:
    name = None if element is None else element.get(attribute)
    if not name:
        raise ModelError(f"{what} has no {attribute}")
    return name


def _numbers(element: Element | None, attribute: str, *default: float) -> tuple[float, ...]:
    """An attribute of as many numbers as `default` has."""
    if element is None or not (text := element.get(attribute, "").strip()):
        return default
    numbers = [
        float(word) if word.lower().lstrip("+-") == "inf" else parse_number(word)
        for word in text.split()
    ]
    found = tuple(number for number in numbers if number is not None)
    if len(numbers) != len(default) or len(found) != len(default):
        hint = " with a decimal point" if "," in text else ""
        raise ModelError(
            f"<{element.tag} {attribute}={text[:60]!r}> needs {len(default)} number(s){hint}"
        )
    return found


def _origin(parent: Element) -> Array:
    origin = parent.find("origin")
    xyz, rpy = _numbers(origin, "xyz", 0, 0, 0), _numbers(origin, "rpy", 0, 0, 0)
    if not all(map(math.isfinite, xyz + rpy)):
        raise ModelError("its origin is not finite")
    return transform(rotation_from_rpy(*rpy), xyz)


def _link(element: Element, colors: dict[str | None, Element]) -> Link:
    name = _name(element, "name", "a <link>")
    try:
        shapes = (_shape(visual, colors) for visual in element.findall("visual"))
        return Link(name, _inertial(element.find("inertial")), tuple(s for s in shapes if s))
    except ModelError as error:
        raise ModelError(f"link {name!r}: {error}") from error


def _inertial(element: Element | None) -> Inertial | None:
    if element is None:
        return None
    xx, xy, xz, yy, yz, zz = (
        _numbers(element.find("inertia"), "i" + axes, 0)[0]
        for axes in ("xx", "xy", "xz", "yy", "yz", "zz")
    )
    origin = _origin(element)
    rotation = origin[:3, :3]
    inertia = rotation @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ rotation.T
    return Inertial(_numbers(element.find("mass"), "value", 0)[0], origin[:3, 3], inertia)


def _shape(visual: Element, colors: dict[str | None, Element]) -> Shape | None:
    solid = visual.find("geometry/*")
    if solid is None:
        return None
    color = visual.find("material/color")
    material = visual.find("material")
    if color is None and material is not None and material.get("name") in colors:
        color = colors[material.get("name")].find("color")
    try:
        rgba = None if color is None else _numbers(color, "rgba", 0.7, 0.7, 0.7, 1)
    except ModelError:
        rgba = None  # urdfdom, too, only warns about a bad colour
    if solid.tag == "mesh":
        scale = _numbers(solid, "scale", 1, 1, 1)
        return Shape("mesh", scale, _origin(visual), rgba, solid.get("filename", ""))
    if solid.tag not in _SHAPE_SIZES:
        return None
    size = [n for key, count in _SHAPE_SIZES[solid.tag] for n in _numbers(solid, key, *[0] * count)]
    return Shape(solid.tag, tuple(size), _origin(visual), rgba)


def _joints(element: Element, links: set[str]) -> list[Joint]:
    name = _name(element, "name", "a <joint>")
    kind = _name(element, "type", f"joint {name!r}")
    ends = [
        _name(element.find(e), "link", f"the {e} of joint {name!r}") for e in ("parent", "child")
    ]
    for end in ends:
        if end not in links:
            raise ModelError(f"joint {name!r} names the link {end!r}, which does not exist")
    limit, dynamics, mimic = (element.find(tag) for tag in ("limit", "dynamics", "mimic"))
    bounded = kind in ("revolute", "prismatic") and limit is not None
    try:
        joint = Joint(
            name,
            {"planar": "continuous", "spherical": "ball"}.get(kind, kind),
            ends[0],
            ends[1],
            _origin(element),
            _numbers(element.find("axis"), "xyz", 1, 0, 0),
            lower=_numbers(limit, "lower", 0)[0] if bounded else -math.inf,
            upper=_numbers(limit, "upper", 0)[0] if bounded else math.inf,
            # Exporters write 0 where they do not know a limit.
            max_speed=_numbers(limit, "velocity", 0)[0] or math.inf,
            max_effort=_numbers(limit, "effort", 0)[0] or math.inf,
            damping=_numbers(dynamics, "damping", 0)[0],
            friction=_numbers(dynamics, "friction", 0)[0],
            mimic=None if mimic is None else _mimic(mimic),
        )
    except ModelError as error:
        raise ModelError(
            str(error) if repr(name) in str(error) else f"joint {name!r}: {error}"
        ) from error
    return _planar(joint) if kind == "planar" else [joint]


def _mimic(element: Element) -> Mimic:
    multiplier, offset = _numbers(element, "multiplier", 1)[0], _numbers(element, "offset", 0)[0]
    return Mimic(_name(element, "joint", "its <mimic>"), multiplier, offset)


def _planar(joint: Joint) -> list[Joint]:
    """A planar joint as two slides and a turn."""
    normal = np.asarray(joint.axis)
    helper = np.eye(3)[np.argmin(np.abs(normal))]
    first = helper - normal * (helper @ normal)
    x, y = f"{joint.name}/x", f"{joint.name}/y"
    return [
        Joint(x, "prismatic", joint.parent, x, joint.origin, first),
        Joint(y, "prismatic", x, y, axis=np.cross(normal, first)),
        replace(joint, name=f"{joint.name}/theta", parent=y, origin=np.eye(4)),
    ]
