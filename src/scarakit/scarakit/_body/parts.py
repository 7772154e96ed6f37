"""The links and joints that a body is made of."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from scarakit._errors import ModelError, unknown_name
from scarakit._geometry import (
    Array,
    Vector,
    as_array,
    as_vector,
    rotation_about,
    rotation_from_quaternion,
    rotations_from_quaternions,
    transform,
)

UNREADABLE = "unreadable"  # the kind of a collision shape with a fault, which its `mesh` names
# For each kind of joint, its entries in q and in a velocity.
JOINT_SIZES = {
    "fixed": (0, 0),
    "revolute": (1, 1),
    "continuous": (1, 1),
    "prismatic": (1, 1),
    "ball": (4, 3),
    "floating": (7, 6),
}


@dataclass(frozen=True, eq=False)
class Inertial:
    """The mass of a link, and how it is distributed.

    Attributes:
        mass: The mass, in kg.
        center: The centre of mass (x, y, z) in the link's frame, in m.
        inertia: The 3x3 inertia tensor about the centre of mass, in the link's axes, in kg m^2.
    """

    mass: float
    center: Array
    inertia: Array


@dataclass(frozen=True, eq=False)
class Shape:
    """A solid that is part of a link, for showing it or for checking collisions.

    A box, a cylinder or a sphere is centred on `origin`, and a cylinder lies along its z axis.

    Attributes:
        kind: "box", "cylinder", "sphere" or "mesh".
        size: A box's three edges, a cylinder's (radius, length) or a sphere's (radius,), in m; or a
            mesh's three scale factors.
        origin: The solid's 4x4 pose in the link's frame.
        color: Red, green, blue and alpha, each from 0 to 1; or None.
        mesh: A mesh's file name, as the URDF gives it.
    """

    kind: str
    size: tuple[float, ...]
    origin: Array = field(default_factory=transform)
    color: tuple[float, ...] | None = None
    mesh: str = ""


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid part of a robot. Its frame is the child frame of the joint that carries it.

    Attributes:
        name: The name by which joints and goals refer to it.
        inertial: Its mass and inertia, or None if it has none.
        visuals: The shapes that show it.
        collisions: The shapes that stand for it in collision checks.
    """

    name: str
    inertial: Inertial | None = None
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()


@dataclass(frozen=True)
class Mimic:
    """The rule by which one joint follows another, as the fingers of a gripper do.

    The follower's value is::

        multiplier * (the other joint's value) + offset

    Attributes:
        joint: The name of the joint that is followed.
        multiplier: The follower's travel for each rad or m of the other joint's.
        offset: The follower's value with the other joint at zero, in rad or m.
    """

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint, which carries a child link on a parent link.

    A revolute or continuous joint's value is an angle in rad, and a prismatic joint's a distance in
    m. A ball joint's values are a quaternion (x, y, z, w), and a floating joint's a position and a
    quaternion. The velocities of these two are in the child's frame, the linear part first. Where
    two units are given below, the second is for a prismatic joint. An infinite limit is no limit.

    Attributes:
        name: The joint's name.
        kind: "fixed", "revolute", "continuous", "prismatic", "ball" or "floating".
        parent: The name of the link that carries the joint.
        child: The name of the link that the joint moves.
        origin: The 4x4 pose of the child's frame in the parent's, with the joint at zero.
        axis: The direction to turn about or slide along, in the child's frame. It is scaled to unit
            length.
        lower: The least value, in rad or m.
        upper: The greatest value, in rad or m.
        max_speed: The speed limit, in rad/s or m/s.
        max_effort: The torque or force limit, in N m or N.
        max_tilt: How far a ball joint's `axis` may swing from where it rests, in rad.
        damping: The viscous friction, in N m s/rad or N s/m.
        friction: The dry friction, in N m or N.
        mimic: The rule by which it follows another joint, or None if it follows none.
        max_acceleration: The acceleration limit, in rad/s^2 or m/s^2.
        max_jerk: The jerk limit, in rad/s^3 or m/s^3.

    Raises:
        ModelError: If `kind` is unknown, `origin` is no finite 4x4 matrix, or a joint that needs an
            axis has one of no length.
        InputError: If `origin` is not numbers, or `axis` is not three finite numbers.

    Example:
        >>> slide = scarakit.Joint("slide", "prismatic", "arm", "quill", axis=(0, 0, 1))
        >>> slide.placement([0.05])[:3, 3].tolist()
        [0.0, 0.0, 0.05]
    """

    name: str
    kind: str
    parent: str
    child: str
    origin: Array = field(default_factory=transform)
    axis: Vector = (0.0, 0.0, 1.0)
    lower: float = -math.inf
    upper: float = math.inf
    max_speed: float = math.inf
    max_effort: float = math.inf
    max_tilt: float = math.inf
    damping: float = 0.0
    friction: float = 0.0
    mimic: Mimic | None = None
    max_acceleration: float = math.inf
    max_jerk: float = math.inf

    def __post_init__(self) -> None:
        if self.kind not in JOINT_SIZES:
            raise ModelError(f"joint {self.name!r}: {unknown_name('kind', self.kind, JOINT_SIZES)}")
        origin = as_array(self.origin, f"the origin of joint {self.name!r}")
        if origin.shape != (4, 4) or not np.isfinite(origin).all():
            raise ModelError(f"the origin of joint {self.name!r} must be a finite 4x4 matrix")
        axis = as_vector(self.axis, f"the axis of joint {self.name!r}", 3)
        length = math.hypot(*axis)
        if not length and self.kind not in ("fixed", "floating"):
            raise ModelError(f"the axis of joint {self.name!r} has no length")
        object.__setattr__(self, "origin", origin)
        object.__setattr__(self, "axis", axis / (length or 1.0))

    @property
    def turns(self) -> bool:
        """Whether the joint turns about one axis: whether it is revolute or continuous."""
        return self.kind in ("revolute", "continuous")

    def placement(self, values: Vector) -> Array:
        """Return the 4x4 pose of the child's frame in the parent's.

        Args:
            values: The joint's entries of q, in rad and m: one for a joint with an axis, four for a
                ball joint and seven for a floating one. A fixed joint ignores them.

        Raises:
            InputError: If a quaternion is zero or not finite.
        """
        return self.origin if self.kind == "fixed" else self.origin @ self._displacement(values)

    def _displacement(self, values: Vector) -> Array:
        """The child's frame at these values, in its own frame at zero."""
        if self.turns:
            return transform(rotation_about(self.axis, values[0]))
        if self.kind == "prismatic":
            return transform(position=np.multiply(self.axis, values[0]))
        position = values[:3] if self.kind == "floating" else (0.0, 0.0, 0.0)
        return transform(rotation_from_quaternion(values[-4:]), position)

    def _displacements(self, values: Array) -> Array:
        """`_displacement` for each row of values, as an array (n, 4, 4)."""
        moves = np.tile(np.eye(4), (len(values), 1, 1))
        if self.kind == "prismatic":
            moves[:, :3, 3] = values * self.axis
            return moves
        if self.kind == "floating":
            moves[:, :3, 3] = values[:, :3]
        if self.turns:
            values = np.hstack([np.sin(values / 2) * self.axis, np.cos(values / 2)])
        moves[:, :3, :3] = rotations_from_quaternions(values[:, -4:])
        return moves
