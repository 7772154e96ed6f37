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
    """A link's mass, centre of mass, and 3x3 inertia about that centre, in the link's axes."""

    mass: float
    center: Array
    inertia: Array


@dataclass(frozen=True, eq=False)
class Shape:
    """A solid. `size` is a box's edges, (radius, length), (radius,), or a mesh's scale."""

    kind: str  # box, cylinder, sphere or mesh
    size: tuple[float, ...]
    origin: Array = field(default_factory=transform)
    color: tuple[float, ...] | None = None  # red, green, blue, alpha, from 0 to 1
    mesh: str = ""  # the file name as the URDF gives it


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    inertial: Inertial | None = None
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()


@dataclass(frozen=True)
class Mimic:
    """A joint's value follows another's: multiplier * other + offset."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint. `origin` is the child's frame in the parent's at zero; `axis` is in the child's.

    A ball joint's values are a quaternion, and a floating joint's a position and a quaternion.
    Their velocities are in the child's frame, the linear part first.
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
    max_tilt: float = math.inf  # of a ball joint: how far `axis` may swing from where it rests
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
        """Whether it turns about one axis."""
        return self.kind in ("revolute", "continuous")

    def placement(self, values: Vector) -> Array:
        """The child's frame in the parent's, at these values of the joint."""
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
        """The same for each row of values: (n, 4, 4)."""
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
