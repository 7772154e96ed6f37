"""Masses and inertias: checking them, moving them, adding them, and those of simple solids."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from scarakit._body.parts import Inertial
from scarakit._geometry import Array, Vector, show

# A thin plate lies on the edge of the possible, so rounded figures for one may lie just beyond.
_ROUNDING = 0.01


def impossibility(inertial: Inertial) -> str:
    """Why no rigid body has these properties, or "" if one does."""
    mass, center, inertia = inertial.mass, np.asarray(inertial.center), np.asarray(inertial.inertia)
    if center.shape != (3,) or inertia.shape != (3, 3):
        return "it needs a centre of 3 numbers and an inertia of 3x3"
    if not (math.isfinite(mass) and np.isfinite(center).all() and np.isfinite(inertia).all()):
        return "its numbers are not all finite"
    if mass < 0:
        return f"its mass is {mass:g} kg"
    if np.abs(inertia - inertia.T).max() > 1e-9 * np.abs(inertia).max():
        return "its matrix is not symmetric"
    least, middle, most = np.linalg.eigvalsh(inertia)
    moments = f"its principal moments about the centre of mass, {show((least, middle, most), 12)}"
    if least < -1e-9 * most:
        return f"one of {moments}, is negative"
    if least + middle < (1 - _ROUNDING) * most:
        return f"the largest of {moments}, is more than the other two together"
    return ""


def point_inertia(mass: float, position: Vector) -> Array:
    """The inertia of a point mass about the origin: the term of the parallel axis theorem."""
    inertia: Array = mass * (np.dot(position, position) * np.eye(3) - np.outer(position, position))
    return inertia


def moved(inertial: Inertial, link_in_frame: Array) -> Inertial:
    """The same mass, described in another frame."""
    rotation, position = link_in_frame[:3, :3], link_in_frame[:3, 3]
    center = rotation @ inertial.center + position
    return Inertial(inertial.mass, center, rotation @ inertial.inertia @ rotation.T)


def combined(parts: Iterable[Inertial]) -> Inertial:
    """The rigid union of masses that are described in one frame."""
    parts = list(parts)
    mass = float(sum(part.mass for part in parts))
    center, inertia = np.zeros(3), np.zeros((3, 3))
    for part in parts:
        center += part.mass / (mass or 1.0) * np.asarray(part.center)
    for part in parts:
        inertia += part.inertia + point_inertia(part.mass, part.center - center)
    return Inertial(mass, center, inertia)


def tube(density: float, outer_radius: float, inner_radius: float, length: float) -> Inertial:
    """A tube along z, centred on the origin."""
    mass = density * math.pi * (outer_radius**2 - inner_radius**2) * length
    axial = mass * (outer_radius**2 + inner_radius**2) / 2
    across = axial / 2 + mass * length**2 / 12
    return Inertial(mass, np.zeros(3), np.diag([across, across, axial]))


def ball(density: float, outer_radius: float, inner_radius: float, hole_radius: float) -> Inertial:
    """A hollow ball about the origin. Its hole faces +z, and is cut along the ball's radii."""

    def radial(power: int) -> float:
        return 2 * math.pi * density * (outer_radius**power - inner_radius**power) / power

    # Integrals over the cosine of the polar angle, from -1 to the hole's rim.
    rim = math.sqrt(1 - (hole_radius / outer_radius) ** 2)
    mass = radial(3) * (rim + 1)
    center = np.array([0.0, 0.0, radial(4) * (rim**2 - 1) / 2 / mass])
    z_squared = radial(5) * (rim**3 + 1) / 3
    axial = radial(5) * (rim + 1) - z_squared
    across = axial / 2 + z_squared
    return Inertial(mass, center, np.diag([across, across, axial]) - point_inertia(mass, center))
