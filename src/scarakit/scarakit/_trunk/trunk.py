"""A trunk: a chain of links on spherical actuators, with a motion."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from scarakit._articulated import Body
from scarakit._body.parts import Joint, Link
from scarakit._dynamics.body import EULER_LAGRANGE
from scarakit._dynamics.duty import Axis, Demand, Torques, split_torques
from scarakit._errors import InputError, Unreachable, unknown_name
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike
from scarakit._files.yaml import read_yaml
from scarakit._geometry import (
    Array,
    Vector,
    as_array,
    as_vector,
    rotations_from_quaternions,
    show,
    transform,
)
from scarakit._ik.goals import PoseGoal, PositionGoal
from scarakit._trunk.reorient import spins_between, timed
from scarakit._trunk.spins import AXES, PROFILES, Schedule, greatest_tilt
from scarakit._trunk.trunk_file import LONGEST, SHORTEST, TrunkLink, read_trunk
from scarakit._trunk.trunk_urdf import write_urdf

_TILT_TOLERANCE = 1e-6  # rad; spins to the very limit may be written down with rounded angles
_AIMED_AT, _CLOSE_ENOUGH = 1e-9, 1e-6  # m and rad, at the tip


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
            if (tilt := greatest_tilt(link.start, link.motion)) > link.max_tilt + _TILT_TOLERANCE:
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

    def torques(self, time: float | Vector, *, method: str = EULER_LAGRANGE) -> Torques:
        """Each (actuators, 3): about the x, y and z of each tube, in the sense of its own angles.

        The method "analytic-potential" takes the weight alone, so its kinetic part is zero.
        """
        q, velocity, acceleration = self.state(time)
        potential, kinetic, _ = split_torques(self.body, q, velocity, acceleration, method)
        shape = (*q.shape[:-1], len(self._links))
        tube_axes = self._tube_axes(q.reshape(*shape, 4))
        potential, kinetic = (
            np.einsum("...ij,...i->...j", tube_axes, part.reshape(*shape, 3))
            for part in (potential, kinetic)
        )
        return Torques(potential, kinetic, potential + kinetic)

    def reach(
        self, target: Vector | Array, duration: float = 2.0, profile: str = "smooth"
    ) -> Trunk:
        """A copy whose spins take the tip from its start to a point or 4x4 pose in base_link.

        All actuators move at once, each about one axis at a time, and never beyond its tilt limit.
        """
        if not SHORTEST <= as_vector([duration], "the duration", 1)[0] <= LONGEST:
            raise InputError(f"the duration must be {SHORTEST:g} to {LONGEST:g} s, got {duration}")
        if profile not in PROFILES:
            raise InputError(unknown_name("profile", str(profile), PROFILES))
        attitudes = self._solve(as_array(target, "the target")).reshape(-1, 4)
        attitudes[self._inverse, :3] *= -1
        links = []
        for link, attitude in zip(self._links, attitudes, strict=True):
            spins = spins_between(link.start, attitude, link.max_tilt)
            links.append(replace(link, motion=timed(spins, duration, profile)))
        return self._with(links)

    def with_payload(self, mass: float, center: Vector = (0.0, 0.0, 0.0)) -> Trunk:
        """A copy that also carries a point mass, at `center` in the tip's frame."""
        *inner, last = self._links
        link = self.body.chain(self.tip)[-1].parent
        center = np.add(as_vector(center, "the payload's centre", 3), (0, 0, last.length))
        inertial = self.body.with_payload(link, mass, center).links[link].inertial
        assert inertial is not None
        return self._with([*inner, replace(last, inertial=inertial)])

    def to_urdf(self) -> str:
        """With the joints actuator1_x, _y and _z for each ball, in a `world` whose z is up."""
        return write_urdf(self.body, self.body.gravity)

    def _solve(self, target: Array) -> Array:
        is_pose = target.ndim == 2
        goal = (PoseGoal if is_pose else PositionGoal)(self.tip, target)
        result = self.body.solve(goal, seed=self.state(0.0)[0], tolerance=_AIMED_AT)
        distance, angle = result.errors[0]
        if max(distance, angle) > _CLOSE_ENOUGH:
            place = f"the pose at {show(target[:3, 3])}" if is_pose else show(target)
            raise Unreachable(
                f"the tip cannot reach {place}; the closest found misses by {distance:.3g} m"
                + (f" and {angle:.3g} rad" if is_pose else "")
            )
        return result.q.copy()

    def _with(self, links: Iterable[TrunkLink]) -> Trunk:
        return Trunk(links, self.body.gravity, self.body.name)

    def _demand(self) -> Demand:
        def torques(times: Array, method: str) -> Torques:
            parts = self.torques(times, method=method)
            return Torques(*(part.reshape(len(times), -1) for part in parts))

        axes = [
            Axis(number, axis, "N m", link.max_torque)
            for number, link in enumerate(self._links, 1)
            for axis in AXES
        ]
        corners = np.unique(np.concatenate([schedule.corners for schedule in self._schedules]))
        return Demand(axes, corners, torques)

    def _tube_axes(self, q: Array) -> Array:
        """As columns: each link's angular velocity, in its own frame, for a unit rate of a spin."""
        axes = rotations_from_quaternions(q).swapaxes(-1, -2)
        axes[..., self._inverse, :, :] = -np.eye(3)
        return axes


def find_trunk(path: PathLike) -> PathLike:
    """The path itself, unless it is a bare word that names no file: then a shipped trunk."""
    if not isinstance(path, str) or not path.isidentifier() or os.path.isfile(path):
        return path
    trunks = {file.stem: file for file in sorted(shipped("config/trunks").glob("*.yaml"))}
    if path not in trunks:
        raise InputError(unknown_name("file or shipped trunk", path, trunks))
    return trunks[path]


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
