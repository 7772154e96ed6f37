"""A shape as the collision check needs it: a convex solid, and the upright prism around it."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scarakit._body.meshes import read_mesh
from scarakit._body.parts import Shape
from scarakit._errors import InputError, require
from scarakit._geometry import Array, norms

EXACT = 1e-5  # m by which a prism may be larger than its shape, and still count as that shape
MOST_PARTS = 1000  # of one mesh; each makes a pair with every piece of the arm, and so costs time
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))  # of a unit cube
_SIDES = 12  # of the polygon around a mesh; more fit closer, and are slower to check
_RIM = 24  # points around each end of a cylinder that is not upright
_HEADINGS = 90  # within a quarter turn, at which that polygon is tried
_SAME_VERTEX = 1e-6  # m, within which two corners of that polygon are merged
_LEAST_THICKNESS = 1e-6  # m, that a flat mesh is given, as it would have no hull


class Prism(NamedTuple):
    """A convex polygon, widened by `radius`, extruded up and down, and rounded by `ball`; in m.

    `vertices`, (n, 3), go counterclockwise at its middle height; a capsule's two may slope. It is
    `exact` if it is its solid's very shape, and not only a bound.
    """

    vertices: Array
    radius: float = 0.0
    half_height: float = 0.0
    ball: float = 0.0
    exact: bool = False


@dataclass(frozen=True, eq=False)
class Solid:
    """A box, a cylinder, a sphere or a convex hull, at `pose` in the frame of the arm's plane.

    It lies within `radius` of the hull of its `points`. A hull may keep the `triangles` that it was
    made from, (n, 3, 3), and is then only a first look.
    """

    kind: str
    size: tuple[float, ...]
    pose: Array
    points: Array
    radius: float = 0.0
    triangles: Array | None = None

    def prism(self, lean: float = 0.0) -> Prism:
        """Return the upright prism around a solid that stays upright, to within `lean` rad."""
        center, axes = self.pose[:3, 3], self.pose[:3, :3]
        if self.kind == "sphere":
            return Prism(center[None], ball=self.radius, exact=True)
        upright = int(np.argmax(np.abs(axes[2]))) if self.kind == "box" else 2
        sway = float(np.linalg.norm(np.ptp(self.points, axis=0))) + 2 * self.radius
        wider = sway * (lean + math.hypot(*axes[:2, upright]))
        if self.kind == "cylinder" and wider < EXACT:
            return Prism(center[None], self.radius + wider, self.size[1] / 2 + wider, exact=True)
        is_box, points = self.kind == "box" and wider < EXACT, self.outline_points()
        across = axes[:, (upright + 1) % 3]
        heading = math.atan2(across[1], across[0]) if is_box else _best_heading(points)
        polygon = _polygon_around(points[:, :2], heading, 4 if is_box else _SIDES)
        low, high = points[:, 2].min(), points[:, 2].max()
        vertices = np.column_stack([polygon, np.full(len(polygon), (low + high) / 2)])
        return Prism(vertices, sway * lean, (high - low) / 2 + sway * lean, exact=is_box)

    def capsule(self) -> Prism:
        """Return a capsule along the longest axis, which bounds the solid however it turns.

        That axis is the first right singular vector of the centred points.
        """
        if self.kind == "sphere":
            return self.prism()
        center = (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        axis = np.linalg.svd(self.points - center, full_matrices=False)[2][0]
        along = (self.points - center) @ axis
        radius = float(norms(self.points - center - along[:, None] * axis).max()) + self.radius
        return Prism(center + np.outer([along.min(), along.max()], axis), ball=radius)

    def outline_points(self) -> Array:
        """Return points, (n, 3), whose convex hull holds the solid.

        A circle of radius r lies within the regular n-gon whose corners are at r / cos(pi / n).
        """
        if self.kind not in ("cylinder", "sphere"):
            return self.points
        angles = np.arange(_RIM) * math.tau / _RIM
        rim = np.column_stack([np.cos(angles), np.sin(angles)]) @ self.pose[:3, :2].T
        ends = self.points
        if self.kind == "sphere":
            ends = ends + np.outer([-1, 1], self.radius * self.pose[:3, 2])
        points: Array = ends[:, None] + self.radius / math.cos(math.pi / _RIM) * rim
        return points.reshape(-1, 3)

    @cached_property
    def geometry(self) -> Any:
        """The convex solid, as a shape of coal."""
        coal = require_coal()
        if self.kind != "hull":
            return getattr(coal, self.kind.title())(*self.size)
        hull = _hull_of(self.points)
        points, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
        points.extend(hull.points)
        faces.extend(coal.Triangle(*face) for face in hull.simplices.tolist())
        return coal.Convex(points, faces)

    @cached_property
    def surface(self) -> Any:
        """The solid's triangles, as a mesh of coal."""
        assert self.triangles is not None
        model, count = require_coal().BVHModelOBBRSS(), len(self.triangles)
        model.beginModel(count, 3 * count)
        model.addVertices(self.triangles.reshape(-1, 3))
        model.addTriangles(np.arange(3 * count).reshape(-1, 3))
        model.endModel()
        return model


def require_coal() -> Any:
    """Import and return coal, or raise an error that says how to install it."""
    return require("coal", "a mesh, a tilted shape or a general arm among obstacles", "collision")


def solids_of(shape: Shape, frame: Array, file: Path | None, *, in_parts: bool) -> list[Solid]:
    """Return the solids of a shape whose origin counts from the (4, 4) `frame`.

    `file` is a mesh's. With `in_parts`, a mesh becomes the hulls of its separate pieces. Else it
    keeps its triangles.
    """
    pose, size = frame @ shape.origin, tuple(map(abs, shape.size))
    if file is None:
        local = {
            "box": lambda: _CORNERS * size,
            "cylinder": lambda: np.outer([-0.5, 0.5], [0, 0, size[1]]),
            "sphere": lambda: np.zeros((1, 3)),
        }[shape.kind]()  # type: ignore[no-untyped-call]
        points = local @ pose[:3, :3].T + pose[:3, 3]
        return [Solid(shape.kind, size, pose, points, size[0] * (shape.kind != "box"))]
    solids = []
    for mesh in read_mesh(file):
        mesh = mesh.apply_transform(pose @ np.diag([*shape.size, 1.0]))
        if not np.isfinite(mesh.vertices).all():
            raise InputError(f"{file} has a point that is no finite number")
        mesh.merge_vertices(merge_tex=True, merge_norm=True)
        for points in _pieces(mesh, file) if in_parts else [np.array(mesh.vertices)]:
            hull = _hull_of(points)
            triangles = None if in_parts or mesh.is_convex else np.array(mesh.triangles)
            solids.append(Solid("hull", (), np.eye(4), hull.points[hull.vertices], 0.0, triangles))
    return solids


def _pieces(mesh: Any, file: Path) -> list[Array]:
    graph = require("trimesh.graph", "a mesh", "collision")
    groups = graph.connected_components(mesh.edges, engine="scipy")
    if len(groups) > MOST_PARTS:
        raise InputError(f"{file} has {len(groups)} separate pieces; the limit is {MOST_PARTS}")
    return [np.array(mesh.vertices[group]) for group in groups]


def _hull_of(points: Array) -> Any:
    spatial = require("scipy.spatial", "a mesh", "collision")
    try:
        return spatial.ConvexHull(points)
    except spatial.QhullError:
        return spatial.ConvexHull(
            (points[:, None] + _LEAST_THICKNESS * _CORNERS).reshape(-1, 3), qhull_options="QJ"
        )


def _best_heading(points: Array) -> float:
    """Return the heading, in rad, of the smallest rectangle around these points."""
    headings = np.arange(_HEADINGS) * (math.pi / 2 / _HEADINGS)
    turned = (points[:, :2] @ [1, 1j])[:, None] * np.exp(-1j * headings)
    return float(headings[np.argmin(np.ptp(turned.real, axis=0) * np.ptp(turned.imag, axis=0))])


def _polygon_around(points: Array, heading: float, sides: int) -> Array:
    """Return a polygon around these points, (n, 2), whose sides' normals are evenly turned.

    The side with the normal m is the line m . x = max(m . p) over the points p. Each corner is
    where one side meets the next.
    """
    angles = heading + np.arange(sides) * math.tau / sides
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = (points @ normals.T).max(axis=0)
    both = np.stack([normals, np.roll(normals, -1, axis=0)], axis=1)
    corners = np.linalg.solve(both, np.stack([offsets, np.roll(offsets, -1)], axis=1)[..., None])[
        ..., 0
    ]
    distinct = norms(corners - np.roll(corners, 1, axis=0)) > _SAME_VERTEX
    polygon: Array = corners[distinct] if distinct.any() else corners[:1]
    return polygon
