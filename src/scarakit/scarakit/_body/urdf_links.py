"""A URDF's <link>: its mass, its looks and its collision shapes.

As in urdfdom, a fault in any does not keep the robot from loading.
"""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element

import numpy as np

from scarakit._body.parts import UNREADABLE, Inertial, Link, Shape
from scarakit._body.urdf_values import name_in, number_in, numbers_in, origin_of
from scarakit._errors import ModelError
from scarakit._geometry import transform

_SHAPE_SIZES = {
    "box": (("size", 3),),
    "cylinder": (("radius", 1), ("length", 1)),
    "capsule": (("radius", 1), ("length", 1)),
    "sphere": (("radius", 1),),
}


def read_link(element: Element, colors: dict[str | None, Element], notes: list[str]) -> Link:
    """Read a <link>. Only a missing name raises ModelError.

    `colors` are the robot's materials by name. What cannot be read is added to `notes`.
    """
    name = name_in(element, "name", "a <link>")
    try:
        inertial = _inertial(element.find("inertial"))
    except ModelError as error:
        inertial = Inertial(math.nan, np.zeros(3), np.zeros((3, 3)))  # which dynamics refuses
        notes.append(f"link {name!r}: {error}; its mass is unknown")
    shapes: list[Shape] = []
    for visual in element.findall("visual"):
        try:
            shapes += _shapes(visual, _color(visual, colors))
        except ModelError as error:
            notes.append(f"link {name!r}: {error}; that visual is not shown")
    collisions = [shape for each in element.findall("collision") for shape in _collision(each)]
    return Link(name, inertial, tuple(shapes), tuple(collisions))


def _collision(element: Element) -> list[Shape]:
    """The shapes of a <collision>; for a faulty one, an UNREADABLE shape with the reason."""
    solid = element.find("geometry/*")
    try:
        if solid is not None and solid.tag not in ("mesh", *_SHAPE_SIZES):
            raise ModelError(f"<{solid.tag}> is no shape that we know")
        return _shapes(element, None)
    except ModelError as error:
        return [Shape(UNREADABLE, (), mesh=str(error))]


def _inertial(element: Element | None) -> Inertial | None:
    """Read an <inertial>, and turn its tensor I into the link's axes: R I R^T."""
    if element is None:
        return None
    xx, xy, xz, yy, yz, zz = moments = [
        number_in(element.find("inertia"), "i" + axes)
        for axes in ("xx", "xy", "xz", "yy", "yz", "zz")
    ]
    if not all(map(math.isfinite, moments)):
        raise ModelError("its inertia is not finite")
    origin = origin_of(element)
    rotation = origin[:3, :3]
    inertia = rotation @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ rotation.T
    return Inertial(number_in(element.find("mass"), "value"), origin[:3, 3], inertia)


def _color(visual: Element, colors: dict[str | None, Element]) -> tuple[float, ...] | None:
    color, material = visual.find("material/color"), visual.find("material")
    if color is None and material is not None and material.get("name") in colors:
        color = colors[material.get("name")].find("color")
    try:
        return None if color is None else numbers_in(color, "rgba", 0.7, 0.7, 0.7, 1)
    except ModelError:
        return None


def _shapes(visual: Element, color: tuple[float, ...] | None) -> list[Shape]:
    """The shapes of a <visual> or <collision>. A capsule is a cylinder and two spheres."""
    solid = visual.find("geometry/*")
    if solid is None or solid.tag not in ("mesh", *_SHAPE_SIZES):
        return []
    origin = origin_of(visual)
    if solid.tag == "mesh":
        scale = numbers_in(solid, "scale", 1, 1, 1)
        return [Shape("mesh", scale, origin, color, solid.get("filename", ""))]
    keys = _SHAPE_SIZES[solid.tag]
    size = tuple(n for key, count in keys for n in numbers_in(solid, key, *[0] * count))
    if not all(map(math.isfinite, size)):
        raise ModelError(f"its {solid.tag} is not finite")
    if solid.tag != "capsule":
        return [Shape(solid.tag, size, origin, color)]
    ends = (origin @ transform(position=(0, 0, side * size[1] / 2)) for side in (-1, 1))
    caps = (Shape("sphere", size[:1], end, color) for end in ends)
    return [Shape("cylinder", size, origin, color), *caps]
