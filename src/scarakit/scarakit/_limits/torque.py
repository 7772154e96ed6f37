"""Torque as a constraint: |M(q) q'' + C(q, q') q' + g(q)| <= effort, for each joint.

The masses are the links', the tool's and the payload's. Friction is left out.

M is the mass matrix, C q' the centrifugal and Coriolis torques, and g the *holding* torque against
gravity; ' is d/dt. What g leaves of the limit, in each direction, is the *room* for motion.

Many descriptions state placeholders for their efforts or inertias. Those are detected and not
obeyed, and a note says so.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.masses import carried, rigid_model
from scarakit._body.model import Model
from scarakit._body.segments import GROUND
from scarakit._dynamics.body import DynamicBody
from scarakit._dynamics.chain import ChainDynamics
from scarakit._dynamics.inertia import combined, impossibility, moved
from scarakit._dynamics.planar import PlanarDynamics
from scarakit._errors import Unreachable
from scarakit._geometry import Array, show
from scarakit._limits.constraints import Constraint
from scarakit._scara.scara import Scara

Dynamics = Callable[[Array, Array, Array], Array]  # from q, q' and q'', which broadcast

# Random poses, over which the largest torques are sought; more miss less, but take longer.
_POSES = 96
_MISSED = 1.05  # the factor that allows for the true largest lying above theirs
_LEAST_MASS = 1e-3  # kg; an arm that moves less has no masses to speak of
_LEAST_ROOM = 0.02  # of a limit, that is left for motion however heavy the arm's pose is
_PARALLEL = 1e-5  # rad between axes; the closed form then errs by that share of the weight
# Combinations of the joints' directions that are tried at each pose; all, up to five joints.
_MOST_SIGNS = 16
_TINY = 1e-300  # keeps a quotient finite where motion takes no torque
_LEAST_TORQUE = 1e-9  # N m or N; the same, where speed takes none
_UNCOUPLED = 1e-9  # of the mass matrix's largest entry; a smaller one couples no joints


@dataclass(frozen=True, eq=False)
class Torque(Constraint):
    """The limits on the joints' torques, a row for each. `poses` are samples of the arm's range."""

    dynamics: Dynamics
    poses: Array
    load: str  # what is carried, in words; empty where nothing was stated
    _found: dict[bytes, tuple[Array, Array, Array]] = field(default_factory=dict)

    def loads(self, derivatives: Sequence[Array]) -> Array:
        """The joints' torques, (n, joints), in N m or N, by the inverse dynamics."""
        return self.dynamics(*derivatives[:3])

    def at_rest(self, q: Array) -> Array:
        """The torques that hold these poses against gravity."""
        return self.dynamics(q, rest := np.zeros_like(q), rest)

    def rooms(self, holding: Array) -> tuple[Array, Array]:
        """What the `holding` torques leave of the limits for motion, upwards and downwards."""
        least = _LEAST_ROOM * self.limit
        return np.maximum(self.limit - holding, least), np.maximum(self.limit + holding, least)

    def shares(self, derivatives: Sequence[Array]) -> Array:
        """The share of its room that each joint's motion uses, (n, joints)."""
        holding = self.at_rest(derivatives[0])
        moving, (up, down) = self.loads(derivatives) - holding, self.rooms(holding)
        return np.maximum(moving / up, -moving / down)

    def check_weight(self, q: Array) -> None:
        """Raise Unreachable if the arm cannot hold what it carries at one of these poses."""
        if self.load and (shares := np.abs(self.at_rest(q)) / self.limit).max() > 1 - _LEAST_ROOM:
            pose, joint = divmod(int(shares.argmax()), shares.shape[1])
            raise Unreachable(
                f"{self.load} is too heavy: at the joint values {show(q[pose])}, "
                f"{self.names[joint]} needs {shares.max() * self.limit[joint]:.4g} "
                f"{self.units[joint]} to hold still, and its limit is {self.limit[joint]:.4g}"
            )

    def safe_shares(self, rates: Array) -> Array:
        """The shares of the joints' `rates`, (3, joints), that keep the torques in every pose.

        The torque of motion grows with the acceleration and with the square of the speed. So a
        share k of the accelerations goes with sqrt(k) of the speeds. The jerk is free.
        """
        by_acceleration, by_speed, room = self._worst(rates)
        share = (room / np.maximum(by_acceleration + by_speed, _TINY)).min(axis=0)
        concerns = self._inertia.max(axis=0) > _UNCOUPLED * self._inertia.max()
        each = np.where(concerns, share[:, None], 1.0).min(axis=0).clip(0, 1)
        return np.array([np.sqrt(each), each, np.ones_like(each)])

    def carefree_speed(self, rates: Array) -> float:
        """The share of the joints' speeds below which any acceleration in `rates` is safe; or 0.

        It is the k for which by_acceleration + k^2 by_speed = room, at the worst pose and joint.
        """
        by_acceleration, by_speed, room = self._worst(rates)
        return math.sqrt(
            max(((room - by_acceleration) / np.maximum(by_speed, _LEAST_TORQUE)).min(), 0.0)
        )

    def _worst(self, rates: Array) -> tuple[Array, Array, Array]:
        """For each pose and joint: the most torque by acceleration and by speed, and the room."""
        if (key := rates.tobytes()) not in self._found:
            poses, rest = self.poses, np.zeros_like(self.poses)
            holding = self.at_rest(poses)
            ways = itertools.product((1, -1), repeat=len(rates[0]) - 1)
            by_speed = [
                self.dynamics(poses, rest + rates[0] * (1, *way), rest) - holding
                for way in itertools.islice(ways, _MOST_SIGNS)
            ]
            room = np.minimum(*self.rooms(holding)) / _MISSED
            self._found[key] = self._inertia @ rates[1], np.abs(by_speed).max(axis=0), room
        return self._found[key]

    @cached_property
    def _inertia(self) -> Array:
        """The absolute values of the mass matrix's entries, (poses, joints, joints)."""
        poses, rest = self.poses, np.zeros_like(self.poses)
        columns = [self.dynamics(poses, rest, rest + unit) for unit in np.eye(poses.shape[1])]
        sizes: Array = np.abs(np.stack(columns, axis=2) - self.at_rest(poses)[..., None])
        return sizes


@dataclass(frozen=True, eq=False)
class Efforts:
    """An arm's torque constraint, if its description or its cell allows one; else why not."""

    torque: Torque | None
    notes: tuple[str, ...] = ()


def torque_limits(arm: Arm) -> list[Constraint]:
    """A list of the arm's `Torque`; empty if its torque is not limited."""
    return [torque] if (torque := efforts_of(arm).torque) else []


def efforts_of(arm: Arm) -> Efforts:
    """The arm's torque constraint and the notes on it, worked out once for each load."""
    if (key := ("efforts", arm._setup.load)) not in arm._derived:
        arm._derived[key] = _efforts(arm)
    found: Efforts = arm._derived[key]
    return found


def stated_efforts(arm: Arm) -> Array:
    """Each joint's effort limit, by the cell or else by the description; infinite for none."""
    stated = arm._setup.equipment.efforts or {}
    joints = arm._chain.joints
    efforts = np.array([stated.get(name, joints[name].max_effort) for name in arm.joint_names])
    return np.where(efforts > 0, efforts, np.inf)


def _efforts(arm: Arm) -> Efforts:
    """Decide which efforts and masses can be believed, and build the constraint from those."""
    setup, limit = arm._setup, stated_efforts(arm)
    if setup.equipment.efforts is None:
        return Efforts(None)
    by_cell = np.isin(arm.joint_names, list(setup.equipment.efforts))
    empty, poses, mass = rigid_model(setup, loaded=False), _random_poses(arm), _carried_mass(arm)
    doubt, notes = _unusable_masses(empty, arm.reach), list[str]()
    if np.isinf(limit).all():
        weighed = mass or not doubt
        return Efforts(None, (_unlimited("its joints state no effort, or 0"),) * bool(weighed))
    if doubt:
        empty = _without_masses(empty, set(empty.links))
    else:
        rest = np.zeros_like(poses)
        holding = np.abs(_dynamics(arm, empty)(poses, rest, rest)).max(axis=0)
        notes += [
            f"{arm.joint_names[joint]}'s effort of {limit[joint]:g} will be passed, as it takes "
            f"{holding[joint]:.3g} to hold the empty arm; the joint only creeps"
            for joint in np.flatnonzero(by_cell & (limit * (1 - _LEAST_ROOM) < holding))
        ]
        for joint in np.flatnonzero(~by_cell & (limit <= _MISSED * holding))[:1]:
            doubt = (
                f"{arm.joint_names[joint]}'s effort of {limit[joint]:g} is a placeholder, as it "
                f"takes {holding[joint]:.3g} to hold the empty arm"
            )
    if doubt and not by_cell.any():
        return Efforts(None, (_unlimited(doubt),))
    model = rigid_model(setup)
    if doubt:
        limit = np.where(by_cell, limit, np.inf)
        if weightless := not any(link.inertial for link in empty.links.values()):
            model = _without_masses(model, set(empty.links))
        which = "the tool and the payload are weighed" if weightless else "the cell's efforts hold"
        notes.append(f"only {which}: {doubt}")
    return _constraint(arm, model, limit, poses, tuple(notes))


def _constraint(
    arm: Arm, model: Model, limit: Array, poses: Array, notes: tuple[str, ...]
) -> Efforts:
    units = ["N" if unit == "m" else "N m" for unit in arm._units]
    mass = _carried_mass(arm)
    load = f"the load of {mass:g} kg" if mass else ""
    rows = "torque", 2, arm.joint_names, units, limit, None
    return Efforts(Torque(*rows, _dynamics(arm, model), poses, load), notes)


def _unlimited(reason: str) -> str:
    return f"torque is not limited: {reason}"


def _carried_mass(arm: Arm) -> float:
    return sum(mass for _, mass, _ in carried(arm._setup))


def _dynamics(arm: Arm, model: Model) -> Dynamics:
    """The quickest inverse dynamics that suits the arm: for an exact SCARA, the closed form."""
    if isinstance(arm, Scara):
        if arm._layout.tilt > _PARALLEL:
            return ChainDynamics(model, DynamicBody.gravity)
        plane = model.forward(model.neutral, arm.base)[:3, :3] @ arm.plane
        return PlanarDynamics(model, plane, DynamicBody.gravity)
    body = DynamicBody(model.joints.values(), model.links.values(), model.name)
    if not any(link.inertial for link in model.links.values()):
        return lambda q, velocity, acceleration: np.zeros(np.broadcast(q, velocity).shape)

    def stacked(*states: Array) -> Array:
        rows = np.broadcast_arrays(*states)
        flat = (each.copy().reshape(-1, model.nq) for each in rows)
        return body.inverse_dynamics(*flat, friction=False).reshape(rows[0].shape)

    return stacked


def _random_poses(arm: Arm) -> Array:
    """Joint values within the ranges and half a turn of home, the same in every call."""
    lower, upper = arm.lower.clip(arm.home - math.pi), arm.upper.clip(None, arm.home + math.pi)
    return np.random.default_rng(0).uniform(lower, upper, (_POSES, len(arm.home)))


def _unusable_masses(model: Model, reach: float) -> str:
    """Why the description's inertias say nothing of the real arm; empty if they do."""
    parts = {
        name: moved(link.inertial, model._mounts[name].pose)
        for name, link in model.links.items()
        if link.inertial and model._mounts[name].segment != GROUND
    }
    for name, part in parts.items():
        if problem := impossibility(part):
            return f"the inertia of {name} is unusable: {problem}"
        if np.trace(part.inertia) / 2 > max(part.mass, _LEAST_MASS) * reach**2:
            return f"the inertia of {name} is a placeholder, too large for its mass on this arm"
    return "" if combined(parts.values()).mass > _LEAST_MASS else "the links have no inertias"


def _without_masses(model: Model, links: set[str]) -> Model:
    kept = [link for name, link in model.links.items() if name not in links]
    return Model(model.joints.values(), kept, model.name)
