"""A body in the scene: its shapes and meshes, and a skeleton where it has none."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint, Link, Shape
from scarakit._body.segments import GROUND
from scarakit._geometry import Array, Vector, rotation_about, transform
from scarakit._view.meshes import Meshes
from scarakit._view.stage import Stage, placed

_PLAIN = (0.72, 0.74, 0.78, 1.0)
_BONE, _KNUCKLE = (0.62, 0.66, 0.72, 1.0), (0.10, 0.35, 0.65, 1.0)
_GHOST = {"color": (110, 140, 180), "opacity": 0.22, "cast_shadow": False}
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def upright_along(direction: Vector) -> Array:
    """A rotation whose z axis points along `direction`."""
    x, y, z = direction
    across = math.hypot(x, y)
    axis = (-y / across, x / across, 0.0) if across else (1.0, 0.0, 0.0)
    return rotation_about(axis, math.atan2(across, z))


class Figure:
    """A body as it is drawn, with one node of the scene for each link.

    A `ghost` is pale, and has only the links that move.
    """

    def __init__(
        self, stage: Stage, model: Model, meshes: Meshes, parent: str = "", *, ghost: bool = False
    ):
        self._stage, self._model, self._meshes, self._ghost = stage, model, meshes, ghost
        self.root = stage.frame(parent)
        self.frames = {link: stage.frame(self.root.name) for link in model.links}
        self._corners: dict[str, list[Array]] = {link: [np.zeros((1, 3))] for link in model.links}
        self._hidden = _standing(model) if ghost else set()
        missing = set()
        for link in model.links.values():
            for shape in link.visuals:
                if not self.add(link.name, shape):
                    missing.add(link.name)
        if missing or not any(link.visuals for link in model.links.values()):
            bare = missing | {link.name for link in model.links.values() if not link.visuals}
            for name, shape in _skeleton(model):
                if name in bare:
                    self.add(name, shape)

    def show(self, q: Vector) -> dict[str, Array]:
        """Put the body at these joint values, and return each link's 4x4 pose by its name."""
        poses = self._model.forward_all(q)
        with self._stage.server.atomic():
            for link, pose in poses.items():
                self._stage.update(self.frames[link], **placed(pose))
        return poses

    def extent(self, q: Vector) -> Array:
        """Points (n, 3) around all that is drawn, in the root's frame."""
        poses = self._model.forward_all(q)
        return np.vstack(
            [moved(np.vstack(self._corners[link]), pose) for link, pose in poses.items()]
        )

    def sweep(self, q: Vector, link: str) -> Array:
        """Points around all that the limb which ends in `link` can reach above its first joint."""
        joints = [joint for joint in self._model.chain(link) if joint.kind != "floating"]
        first = next((i for i, joint in enumerate(joints) if joint.kind != "fixed"), len(joints))
        poses = self._model.forward_all(q)
        origins = np.array(
            [poses[end][:3, 3] for end in [*(j.child for j in joints[first:]), link]]
        )
        length = np.linalg.norm(np.diff(origins, axis=0), axis=1).sum()
        points: Array = origins[0] + length * np.vstack([np.eye(3), -np.eye(3)[:2]])
        return points

    def add(self, link: str, shape: Shape) -> bool:
        """Draw a shape on a link. Return False only for a mesh that cannot be shown."""
        if link in self._hidden or not np.isfinite(shape.size).all():
            return True
        scene, parent = self._stage.scene, self.frames[link].name
        look = _GHOST if self._ghost else _look(shape)
        if shape.kind == "mesh":
            parts = self._meshes.parts(shape)
            for part in parts:
                name = self._stage.name(parent)
                if part.visual is not None and part.visual.defined and not self._ghost:
                    scene.add_mesh_trimesh(name, part)
                else:
                    scene.add_mesh_simple(
                        name, part.vertices, part.faces, flat_shading=True, **look
                    )
                self._corners[link].append(part.bounds.mean(axis=0) + _CORNERS * part.extents)
            return bool(parts)
        name, size, look = self._stage.name(parent), shape.size, look | placed(shape.origin)
        if self._ghost:  # just inside the solid arm where the two coincide, or both would flicker
            size = tuple(0.97 * length for length in size)
        if shape.kind == "box":
            scene.add_box(name, dimensions=np.array(size), **look)
        elif shape.kind == "cylinder":
            scene.add_cylinder(name, size[0], size[1], **look)
            size = (2 * size[0], 2 * size[0], size[1])
        else:
            scene.add_icosphere(name, size[0], **look)
            size = (2 * size[0],) * 3
        self._corners[link].append(moved(_CORNERS * size, shape.origin))
        return True


def figure_of(stage: Stage, shapes: Sequence[Shape], meshes: Meshes, parent: str) -> Figure:
    """Draw shapes that belong to no body, under the node `parent`."""
    return Figure(stage, Model([], [Link("shapes", visuals=tuple(shapes))]), meshes, parent)


def moved(points: Array, pose: Array) -> Array:
    """Transform a point (3,) or points (n, 3) by a 4x4 pose: R p + t."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def _look(shape: Shape) -> dict[str, Any]:
    *color, alpha = np.clip(shape.color or _PLAIN, 0, 1).tolist()
    return {
        "color": tuple(round(255 * part) for part in color),
        "opacity": alpha if alpha < 1 else None,
    }


def _standing(model: Model) -> set[str]:
    """Return the links that are fixed to the ground."""
    return {link for link, mount in model._mounts.items() if mount.segment == GROUND}


def _skeleton(model: Model) -> Iterator[tuple[str, Shape]]:
    """Shapes by link: a rod to each joint, a hub on each axis, and a rail along each slide."""
    places = np.array([pose[:3, 3] for pose in model.forward_all(model.neutral).values()])
    radius = (math.hypot(*np.ptp(places, axis=0)) or 1.0) / 65
    for joint in model.joints.values():
        if joint.kind == "floating":
            continue
        start = joint.origin[:3, 3]
        if start.any():
            yield joint.parent, _rod(np.zeros(3), start, radius, _BONE)
            yield joint.parent, Shape("sphere", (radius,), joint.origin, _BONE)
        if joint.turns:
            half = 1.8 * radius * np.asarray(joint.axis)
            yield joint.child, _rod(-half, half, 1.8 * radius, _KNUCKLE)
        elif joint.kind == "prismatic":
            yield from _slide(joint, radius)
        elif joint.kind == "ball":
            yield joint.child, Shape("sphere", (1.8 * radius,), color=_KNUCKLE)


def _slide(joint: Joint, radius: float) -> Iterator[tuple[str, Shape]]:
    yield joint.child, Shape("box", (3 * radius,) * 3, color=_KNUCKLE)
    if 0 < joint.upper - joint.lower < math.inf:
        stroke = min(joint.lower, 0.0), max(joint.upper, 0.0)
        first, last = (joint.placement([value])[:3, 3] for value in stroke)
        yield joint.parent, _rod(first, last, radius / 2, _BONE)


def _rod(start: Array, end: Array, radius: float, color: tuple[float, ...]) -> Shape:
    pose = transform(upright_along(end - start), (start + end) / 2)
    return Shape("cylinder", (radius, math.dist(start, end)), pose, color)
