"""Masses and inertias: checking them, moving them, adding them, and those of simple solids.

Masses are in kg, lengths in m, densities in kg/m^3, and inertias are 3x3, in kg m^2.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from scarakit._body.parts import Inertial
from scarakit._geometry import Array, Vector, show

# A thin plate lies on the edge of the possible, so rounded figures for one may lie just beyond.
_ROUNDING = 0.01  # of the largest principal moment
_NOISE = 1e-9  # of the largest entry or moment; a smaller asymmetry or negative moment is ignored


def impossibility(inertial: Inertial) -> str:
    """Say why no rigid body has these properties, or return "" if one does.

    An inertia is symmetric, and its principal moments are not negative and obey the triangle
    inequality: none exceeds the sum of the other two.
    """
    mass, center, inertia = inertial.mass, np.asarray(inertial.center), np.asarray(inertial.inertia)
    if center.shape != (3,) or inertia.shape != (3, 3):
        return "it needs a centre of 3 numbers and an inertia of 3x3"
    if not (math.isfinite(mass) and np.isfinite(center).all() and np.isfinite(inertia).all()):
        return "its numbers are not all finite"
    if mass < 0:
        return f"its mass is {mass:g} kg"
    if np.abs(inertia - inertia.T).max() > _NOISE * np.abs(inertia).max():
        return "its matrix is not symmetric"
    least, middle, most = np.linalg.eigvalsh(inertia)
    moments = f"its principal moments about the centre of mass, {show((least, middle, most), 12)}"
    if least < -_NOISE * most:
        return f"one of {moments}, is negative"
    if least + middle < (1 - _ROUNDING) * most:
        return f"the largest of {moments}, is more than the other two together"
    return ""


def point_inertia(mass: float, position: Vector) -> Array:
    """Return m ((p . p) I - p p^T), the inertia about the origin of a point mass m at p.

    It is the term that the parallel axis theorem adds.
    """
    inertia: Array = mass * (np.dot(position, position) * np.eye(3) - np.outer(position, position))
    return inertia


def moved(inertial: Inertial, link_in_frame: Array) -> Inertial:
    """Describe the same mass in another frame, in which its link has the 4x4 pose (R, p).

    The centre c becomes R c + p, and the inertia I about it becomes R I R^T.
    """
    rotation, position = link_in_frame[:3, :3], link_in_frame[:3, 3]
    center = rotation @ inertial.center + position
    return Inertial(inertial.mass, center, rotation @ inertial.inertia @ rotation.T)


def combined(parts: Iterable[Inertial]) -> Inertial:
    """Join masses that are described in one frame into one rigid body.

    By the parallel axis theorem::

        m = sum(m_i),    c = sum(m_i c_i) / m,    I = sum(I_i + point_inertia(m_i, c_i - c))
    """
    parts = list(parts)
    mass = float(sum(part.mass for part in parts))
    center, inertia = np.zeros(3), np.zeros((3, 3))
    for part in parts:
        center += part.mass / (mass or 1.0) * np.asarray(part.center)
    for part in parts:
        inertia += part.inertia + point_inertia(part.mass, part.center - center)
    return Inertial(mass, center, inertia)


def tube(density: float, outer_radius: float, inner_radius: float, length: float) -> Inertial:
    """Return the mass and the inertia of a tube along z, centred on the origin.

    With the radii R and r and the length L::

        m = density pi (R^2 - r^2) L,    I_zz = m (R^2 + r^2) / 2,    I_xx = I_zz / 2 + m L^2 / 12
    """
    mass = density * math.pi * (outer_radius**2 - inner_radius**2) * length
    axial = mass * (outer_radius**2 + inner_radius**2) / 2
    across = axial / 2 + mass * length**2 / 12
    return Inertial(mass, np.zeros(3), np.diag([across, across, axial]))


def ball(density: float, outer_radius: float, inner_radius: float, hole_radius: float) -> Inertial:
    """Return the mass and the inertia of a hollow ball about the origin, with a hole that faces +z.

    The hole is cut along the ball's radii. So in spherical coordinates, with u the cosine of the
    polar angle, each integral over dm = 2 pi density r^2 dr du splits into one over r and one over
    u. With z = r u, the integrands are 1 for the mass, z for the centre, and r^2 - z^2 for I_zz.
    """

    def radial(power: int) -> float:
        """Integrate 2 pi density r^(power - 1) from the inner radius to the outer one."""
        return 2 * math.pi * density * (outer_radius**power - inner_radius**power) / power

    # Integrals over the cosine of the polar angle, from -1 to the hole's rim.
    rim = math.sqrt(1 - (hole_radius / outer_radius) ** 2)
    mass = radial(3) * (rim + 1)
    center = np.array([0.0, 0.0, radial(4) * (rim**2 - 1) / 2 / mass])
    z_squared = radial(5) * (rim**3 + 1) / 3
    axial = radial(5) * (rim + 1) - z_squared
    across = axial / 2 + z_squared
    return Inertial(mass, center, np.diag([across, across, axial]) - point_inertia(mass, center))
