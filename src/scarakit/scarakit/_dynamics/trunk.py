"""A trunk: a chain of links on spherical actuators, with a motion."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scarakit._articulated import Body
from scarakit._body.parts import Joint, Link
from scarakit._dynamics.body import METHODS
from scarakit._dynamics.potential import rotations_from_quaternions
from scarakit._dynamics.spins import Schedule, greatest_tilt
from scarakit._dynamics.trunk_file import TrunkLink, read_trunk
from scarakit._errors import InputError, Unreachable
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike
from scarakit._files.yaml import read_yaml
from scarakit._geometry import Array, Vector, as_array, transform

TILT_TOLERANCE = 1e-9


class Torques(NamedTuple):
    """What holds the weight, what the motion adds (with any friction), and their sum."""

    potential: Array
    kinetic: Array
    total: Array


class Trunk:
    """Its `body` has the links base_link, link1... and tip, and the ball joints actuator1...

    A method that takes a time also takes a list of times, and then gives a row for each. Before 0
    and after `duration`, the trunk stands still.
    """

    tip = "tip"

    def __init__(self, links: Iterable[TrunkLink], gravity: Vector | None, name: str):
        self._links = tuple(links)
        self.body = _body(self._links, name)
        if gravity is not None:
            self.body.gravity = gravity
        self.spins = tuple(link.motion for link in self._links)
        self.max_torque = np.array([link.max_torque for link in self._links])
        self._inverse = np.array([link.inverse for link in self._links])
        self._schedules = [Schedule(link.start, link.motion) for link in self._links]
        self.duration = max(schedule.duration for schedule in self._schedules)
        for number, link in enumerate(self._links, 1):
            if (tilt := greatest_tilt(link.start, link.motion)) > link.max_tilt + TILT_TOLERANCE:
                raise Unreachable(
                    f"actuator {number} would tilt by {tilt:.6g} rad; "
                    f"its limit is {link.max_tilt:.6g}"
                )

    @classmethod
    def load(cls, path: PathLike = "published") -> Trunk:
        """Read a trunk file, or a shipped trunk by its name: "published" or "five_links"."""
        file = find_trunk(path)
        return cls(*read_trunk(read_yaml(file)), Path(file).stem)

    def state(self, time: float | Vector) -> tuple[Array, Array, Array]:
        """The body's q, velocity and acceleration."""
        times = as_array(time, "the time")
        if times.ndim > 1 or not np.isfinite(times).all():
            raise InputError("the time must be a finite number, or a list of them")
        motions = [schedule.at(times.reshape(-1)) for schedule in self._schedules]
        q, velocity, acceleration = (np.stack(part, axis=1) for part in zip(*motions, strict=True))
        q[:, self._inverse, :3] *= -1
        tube_axes = self._tube_axes(q)
        velocity, acceleration = (
            np.einsum("nlij,nlj->nli", tube_axes, rates).reshape(*times.shape, self.body.nv)
            for rates in (velocity, acceleration)
        )
        return q.reshape(*times.shape, self.body.nq), velocity, acceleration

    def torques(self, time: float | Vector, *, method: str = METHODS[0]) -> Torques:
        """Each (actuators, 3): about the x, y and z of each tube, in the sense of its own angles.

        The method "analytic-potential" takes the weight alone, so its kinetic part is zero.
        """
        q, velocity, acceleration = self.state(time)
        potential = self.body.gravity_torques(q, method=method)
        kinetic = np.zeros_like(potential)
        if method == METHODS[0]:
            kinetic = self.body.inverse_dynamics(q, velocity, acceleration, gravity=(0, 0, 0))
        shape = (*q.shape[:-1], len(self._links))
        tube_axes = self._tube_axes(q.reshape(*shape, 4))
        potential, kinetic = (
            np.einsum("...ij,...i->...j", tube_axes, part.reshape(*shape, 3))
            for part in (potential, kinetic)
        )
        return Torques(potential, kinetic, potential + kinetic)

    def _tube_axes(self, q: Array) -> Array:
        """As columns: each link's angular velocity, in its own frame, for a unit rate of a spin."""
        axes = rotations_from_quaternions(q).swapaxes(-1, -2)
        axes[..., self._inverse, :, :] = -np.eye(3)
        return axes


def find_trunk(path: PathLike) -> PathLike:
    """The path itself, unless it names no file but a shipped trunk."""
    trunks = {file.stem: file for file in shipped("config/trunks").glob("*.yaml")}
    return (
        trunks[path]
        if isinstance(path, str) and path in trunks and not Path(path).is_file()
        else path
    )


def _body(trunk: tuple[TrunkLink, ...], name: str) -> Body:
    joints, links = [], []
    parent, end = "base_link", transform()
    for number, link in enumerate(trunk, 1):
        links.append(Link(f"link{number}", link.inertial, link.visuals))
        joints.append(
            Joint(
                f"actuator{number}",
                "ball",
                parent,
                links[-1].name,
                end,
                max_effort=link.max_torque,
                max_tilt=link.max_tilt,
                damping=link.damping,
                friction=link.friction,
            )
        )
        parent, end = links[-1].name, transform(None, (0, 0, link.length))
    joints.append(Joint(f"{parent}-tip", "fixed", parent, Trunk.tip, end))
    return Body(joints, links, name)
