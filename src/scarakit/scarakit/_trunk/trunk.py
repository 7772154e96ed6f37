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
from scarakit._trunk.trunk_urdf import display_angles, display_names, write_urdf

_TILT_TOLERANCE = 1e-6  # rad; spins to the very limit may be written down with rounded angles
# The tip's error, in m and rad, that the solver is asked for, and the one that is accepted. The gap
# keeps a solution that stops just short from being refused.
_AIMED_AT, _CLOSE_ENOUGH = 1e-9, 1e-6


class Trunk:
    """A trunk robot: a chain of links on spherical actuators, together with a motion.

    In each actuator, a tube grips a ball and spins it about the tube's x, y or z axis, one at a
    time. A direct actuator has its tube on the parent link, and an inverse one on the child. Get a
    trunk from `Trunk.load`.

    A method that takes a time also takes a list of times, and then gives a row for each. Before 0
    and after `duration`, the trunk stands still.

    Args:
        links: The links from the base to the tip, as `load` reads them from a file.
        gravity: The acceleration of gravity in the base's axes, in m/s^2; None for (0, 0, -9.81).
        name: The name of its body.

    Attributes:
        body: The `Body`, with the links base_link, link1, link2, ... and tip, and the ball joints
            actuator1, actuator2, ...
        tip: The name of the link at the far end.
        spins: For each actuator, its spins in order. Each has an `axis`, an `angle` (rad), a
            `duration` (s) and a `profile`.
        max_torque: For each actuator, its limit about each axis, in N m.
        duration: The time at which the last spin ends, in s.

    Raises:
        Unreachable: If the motion would tilt an actuator beyond its limit.

    Example:
        >>> trunk = scarakit.Trunk.load("five_links")
        >>> trunk.torques([0.0, trunk.duration / 2]).total.shape  # times, actuators, axes
        (2, 5, 3)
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
        """Read a trunk file, or a shipped trunk.

        Args:
            path: A YAML file, or the name of a shipped trunk: "published" or "five_links".

        Raises:
            InputError: If there is no such file or trunk, or the file is malformed.
            Unreachable: If its motion would tilt an actuator beyond its limit.
        """
        file = find_trunk(path)
        return cls(*read_trunk(read_yaml(file)), Path(file).stem)

    def state(self, time: float | Vector) -> tuple[Array, Array, Array]:
        """Return the joint values, velocity and acceleration of `body` at a time.

        Args:
            time: A time in s, or a list of them.

        Returns:
            Three arrays. The first is q, with a quaternion (x, y, z, w) for each actuator. The
                others have three entries for each: the angular velocity (rad/s) and acceleration
                (rad/s^2) of its link relative to the parent, in the link's frame.

        Raises:
            InputError: If `time` is not a finite number or a list of them.
        """
        times = as_array(time, "the time")
        if times.ndim > 1 or not np.isfinite(times).all():
            raise InputError("the time must be a finite number, or a list of them")
        motions = [schedule.at(times.reshape(-1)) for schedule in self._schedules]
        q, velocity, acceleration = (np.stack(part, axis=1) for part in zip(*motions, strict=True))
        q[:, self._inverse, :3] *= -1  # the conjugate: here the child holds the tube, not the ball
        tube_axes = self._tube_axes(q)
        velocity, acceleration = (
            np.einsum("nlij,nlj->nli", tube_axes, rates).reshape(*times.shape, self.body.nv)
            for rates in (velocity, acceleration)
        )
        return q.reshape(*times.shape, self.body.nq), velocity, acceleration

    def torques(self, time: float | Vector, *, method: str = EULER_LAGRANGE) -> Torques:
        """Compute the torques that the actuators must give at a time (inverse dynamics).

        Each is about the x, y or z axis of the actuator's tube, and is positive in the sense of
        that actuator's spins.

        Args:
            time: A time in s, or a list of them.
            method: "euler-lagrange" for the full dynamics, or "analytic-potential", which takes the
                weight alone, so that its kinetic part is zero.

        Returns:
            A named tuple of `potential` (what holds the weight), `kinetic` (what the motion adds,
                with any friction) and `total`. Each is in N m, and has the shape (actuators, 3), or
                (times, actuators, 3).

        Raises:
            InputError: If a time is not finite, or the method is unknown.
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
        """Return a copy whose motion takes the tip from its start to a target.

        All actuators move at once, each about one axis at a time, and never beyond its tilt limit.
        The links are not checked for collisions.

        Args:
            target: A point (x, y, z) in m, or a 4x4 pose, in the frame of base_link.
            duration: The time that the motion takes, in s.
            profile: How each spin's speed rises and falls: "triangle", "trapezoid" or "smooth".

        Raises:
            InputError: If the target is malformed, the duration is not from 1e-6 to 1e6 s, or the
                profile is unknown.
            Unreachable: If no way is found to put the tip within 1e-6 m and rad of the target.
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
        """Return a copy that also carries a point mass.

        Args:
            mass: The payload's mass, in kg.
            center: Its position in the tip's frame, in m.

        Raises:
            InputError: If the mass is negative or not finite, or `center` is not three finite
                numbers.
        """
        *inner, last = self._links
        link = self.body.chain(self.tip)[-1].parent
        center = np.add(as_vector(center, "the payload's centre", 3), (0, 0, last.length))
        inertial = self.body.with_payload(link, mass, center).links[link].inertial
        assert inertial is not None
        return self._with([*inner, replace(last, inertial=inertial)])

    def to_urdf(self) -> str:
        """Return the trunk as the text of a URDF, for display.

        URDF has no ball joint, so three joints stand for each: actuator1_x, actuator1_y,
        actuator1_z, and so on. The base is mounted in a link `world` whose z axis points up.
        """
        return write_urdf(self.body, self.body.gravity)

    def _display(self, time: float) -> tuple[list[str], list[float]]:
        """Return the names of the joints in `to_urdf`, and their angles (rad) at this time."""
        return display_names(self.body), display_angles(self.state(time)[0])

    def _solve(self, target: Array) -> Array:
        """The body's q with the tip at the target, by inverse kinematics from the start pose."""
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
        """The motion in the form that reports and plots of torques take: three axes an actuator."""

        def torques(times: Array, method: str) -> Torques:
            """The torques, with a row for each time and a column for each axis."""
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
        """For each actuator, the 3x3 matrix from its spin rates to its link's angular velocity.

        That velocity is in the link's frame. With R the link's orientation in its parent, the
        matrix is R^T for a direct actuator. For an inverse one it is -I: the tube is on the link,
        which turns against the spin. The transpose takes a joint's torque to the tube's axes.
        """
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
