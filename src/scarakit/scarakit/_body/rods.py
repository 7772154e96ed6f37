"""Rods that stand in for the shapes of a robot that has none, such as one from a DH table."""

from __future__ import annotations

import math

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Shape
from scarakit._geometry import Array, rotation_from_vector, transform

ROD = 0.04  # a rod's radius, as a share of the arm's reach: a guess at how thick a link is
_COLOR = (0.10, 0.35, 0.65, 1.0)


def rod_ends(model: Model, segment: int) -> list[Array]:
    """Where a segment's rods end, in its frame: at each joint on it, or else its farthest link."""
    places = [pose[:3, 3] for on, pose in model._mounts.values() if on == segment]
    ends = [model._segments[child].origin[:3, 3] for child in model._segments[segment].children]
    return ends or [max(places, key=lambda place: float(place @ place))]


def rod(end: Array, radius: float, *, rounded: bool) -> Shape:
    """A cylinder from the origin to `end`. A `rounded` one reaches beyond both by its radius."""
    axis = np.cross([0.0, 0.0, 1.0], end)
    angle = math.atan2(size := float(np.linalg.norm(axis)), end[2])
    pose = transform(rotation_from_vector(axis * angle / (size or 1.0)), end / 2)
    return Shape(
        "cylinder", (radius, float(np.linalg.norm(end)) + 2 * radius * rounded), pose, _COLOR
    )
