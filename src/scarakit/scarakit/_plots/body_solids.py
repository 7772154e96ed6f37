"""A body's visuals as convex solids with flat faces."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Shape
from scarakit._geometry import Array, norms

_GREY = (0.62, 0.66, 0.70)
_BONE = (0.16, 0.47, 0.76)


class Solid(NamedTuple):
    """A convex solid on a link. Its faces (n, 4, 3) run anticlockwise, seen from outside."""

    link: str
    faces: Array  # in the link's frame
    color: tuple[float, ...]


def solids_of(model: Model) -> list[Solid]:
    """A model's boxes, cylinders and spheres; a stick figure if it has none, or mostly meshes."""
    shapes = [(link.name, shape) for link in model.links.values() for shape in link.visuals]
    plain = [(link, shape) for link, shape in shapes if shape.kind != "mesh"]
    if 2 * len(plain) <= len(shapes):
        return _sticks(model)
    return [
        Solid(link, _faces(s) @ s.origin[:3, :3].T + s.origin[:3, 3], (s.color or _GREY)[:3])
        for link, s in plain
    ]


def _sticks(model: Model) -> list[Solid]:
    """A stick figure: a rod from each link to its joints, and a ball at each moving joint."""
    origins = np.array([pose[:3, 3] for pose in model.forward_all(model.neutral).values()])
    radius = 0.016 * (float(np.linalg.norm(np.ptp(origins, axis=0))) or 1.0)
    solids = [Solid(model.root, _faces(Shape("sphere", (radius,))), _GREY)]
    for joint in model.joints.values():
        bone = joint.origin[:3, 3]
        if length := math.hypot(*bone):
            side = np.cross(bone, np.eye(3)[np.argmin(np.abs(bone))])
            axes = np.array([side, np.cross(bone, side), bone])
            faces = _faces(Shape("cylinder", (radius, length))) @ (axes / norms(axes)[:, None])
            solids.append(Solid(joint.parent, faces + bone / 2, _BONE))
        if joint.kind != "fixed":
            solids.append(Solid(joint.child, _faces(Shape("sphere", (1.6 * radius,))), _GREY))
    return solids


def _faces(shape: Shape) -> Array:
    if shape.kind == "sphere":
        latitudes = np.linspace(-math.pi / 2, math.pi / 2, 8)
        return shape.size[0] * _lathe(np.cos(latitudes), np.sin(latitudes), 14)
    radii, heights = np.array([0.0, 1.0, 1.0, 0.0]), np.array([-0.5, -0.5, 0.5, 0.5])
    if shape.kind == "box":
        return _lathe(radii * math.sqrt(0.5), heights, 4) * shape.size
    return _lathe(radii * shape.size[0], heights * shape.size[1], 14)


def _lathe(radii: Array, heights: Array, sides: int) -> Array:
    """The faces (n, 4, 3) of a profile, given from bottom to top, when it is turned about z."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * math.pi / sides
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    grid = np.dstack([x, y, np.outer(heights, np.ones(sides + 1))])
    corners = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack(corners, axis=2).reshape(-1, 4, 3)
