"""Reads and checks a trunk file, whose keys are described in docs/dynamics.md."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from scarakit._body.parts import Inertial, Shape
from scarakit._dynamics import inertia
from scarakit._files.yaml import Entry
from scarakit._geometry import Array, rotation_about, transform
from scarakit._trunk.spins import AXES, PROFILES, Spin, attitudes_along

MAX_LINKS = 1000  # this and the next bound the time and memory that a file can ask for
MAX_SPINS = 10_000  # in a whole trunk
SHORTEST, LONGEST = 1e-6, 1e6  # bounds on a length in metres and a duration in seconds
LARGEST = 1e9  # of any other number, in SI units; it keeps their products finite

DENSITIES = {"pzt-4": 7600.0, "steel": 7800.0, "aluminium": 2700.0, "titanium": 4500.0}  # kg/m^3

_LINK_KEYS = (
    *("actuator", "length", "mass", "center", "inertia", "inertia_about_joint", "parts"),
    *("max_torque", "max_tilt", "damping", "friction", "start", "motion"),
)
_SOLID_KEYS = ("outer_diameter", "inner_diameter", "at", "material", "density")
_TUBE_COLOR, _BALL_COLOR = (0.85, 0.62, 0.25, 1.0), (0.68, 0.70, 0.73, 1.0)
_SAME_INERTIA = 1e-12  # the share within which two moments are equal but for rounding
_THINNEST_WALL = 1e-9  # as a share of the outer radius; a thinner wall is only rounding
# Shares of a spin's duration. With no ramp the acceleration would be infinite, and at a half the
# two ramps meet.
_LEAST_RAMP, _MOST_RAMP = 1e-3, 0.5


@dataclass(frozen=True, eq=False)
class TrunkLink:
    """A link along its own z axis, and the actuator at its root."""

    inverse: bool  # whether the tube is on this link, and not on its parent
    length: float  # m
    inertial: Inertial
    visuals: tuple[Shape, ...]
    max_torque: float  # N m, about each axis
    max_tilt: float  # rad
    damping: float  # N m s/rad
    friction: float  # N m
    start: Array  # the attitude at time 0, a quaternion
    motion: tuple[Spin, ...]


def is_trunk(document: Entry) -> bool:
    """Whether a YAML document is meant as a trunk file."""
    return isinstance(document.value, dict) and bool({"links", "gravity"} & document.value.keys())


def read_trunk(document: Entry) -> tuple[list[TrunkLink], tuple[float, ...] | None]:
    """Read the links, and gravity (m/s^2) if it is given. An InputError names any fault."""
    keys = document.mapping(("gravity", "links"), required=("links",))
    entries = keys["links"].items()
    if not 1 <= len(entries) <= MAX_LINKS:
        raise keys["links"].error(f"a trunk has 1 to {MAX_LINKS} links, not {len(entries)}")
    links = [entry.mapping(_LINK_KEYS, required=("actuator", "length")) for entry in entries]
    if sum(len(_list(k, key)) for k in links for key in ("start", "motion", "parts")) > MAX_SPINS:
        raise keys["links"].error(f"a trunk has at most {MAX_SPINS:,} spins and parts")
    gravity = _vector(keys["gravity"]) if "gravity" in keys else None
    return [_link(entry, number) for number, entry in enumerate(entries, 1)], gravity


def _list(keys: dict[str, Entry], key: str) -> list[Entry]:
    return keys[key].items() if key in keys and keys[key].value is not None else []


def _vector(entry: Entry) -> tuple[float, ...]:
    entry.numbers(3)
    return tuple(item.number(-LARGEST, LARGEST) for item in entry.items())


def _size(entry: Entry) -> float:
    entry.positive()
    return entry.number(SHORTEST, LONGEST)


def _link(entry: Entry, number: int) -> TrunkLink:
    keys = entry.mapping()
    length = _size(keys["length"])
    if "parts" in keys:
        inertial, visuals = _from_parts(keys, length)
    else:
        inertial, visuals = _given_inertial(entry, number, length), _plain_visuals(length)
    if "max_tilt" in keys and keys["max_tilt"].positive() > math.pi:
        raise keys["max_tilt"].error("a tilt is in radians, up to pi; write !degrees 30 for 30")
    return TrunkLink(
        inverse=keys["actuator"].choice("actuator", ("direct", "inverse")) == "inverse",
        length=length,
        inertial=inertial,
        visuals=visuals,
        max_torque=keys["max_torque"].positive() if "max_torque" in keys else math.inf,
        max_tilt=keys["max_tilt"].positive() if "max_tilt" in keys else math.inf,
        damping=keys["damping"].number(0, LARGEST) if "damping" in keys else 0.0,
        friction=keys["friction"].number(0, LARGEST) if "friction" in keys else 0.0,
        start=attitudes_along(None, map(_first_spin, _list(keys, "start")))[-1],
        motion=tuple(map(_spin, _list(keys, "motion"))),
    )


def _given_inertial(entry: Entry, number: int, length: float) -> Inertial:
    """The mass and inertia of a link that states them.

    An inertia about the joint is moved to the centre of mass c by the parallel-axis theorem:
    I_centre = I_joint - m (|c|^2 E - c c^T), where E is the 3x3 identity.
    """
    keys = entry.mapping()
    stated = [key for key in ("inertia", "inertia_about_joint") if key in keys]
    if "mass" not in keys or len(stated) != 1:
        raise entry.error(
            f"link {number} needs 'parts', or 'mass' and one of 'inertia' and 'inertia_about_joint'"
        )
    keys["mass"].positive()
    mass = keys["mass"].number(highest=LARGEST)
    center = np.array(_vector(keys["center"]) if "center" in keys else (0.0, 0.0, length / 2))
    matrix = np.diag(_vector(keys[stated[0]]))
    if stated == ["inertia_about_joint"]:
        offset = inertia.point_inertia(mass, center)
        matrix = np.where(np.isclose(matrix, offset, _SAME_INERTIA, 0), 0.0, matrix - offset)
        # The file gives no products of inertia: they are zero about the centre, as for `inertia`.
        matrix = np.diag(np.diag(matrix))
    inertial = Inertial(mass, center, matrix)
    if problem := inertia.impossibility(inertial):
        raise keys[stated[0]].error(f"link {number} has an impossible inertia: {problem}")
    return inertial


def _plain_visuals(length: float) -> tuple[Shape, ...]:
    return (
        Shape("sphere", (length / 4,), color=_BALL_COLOR),
        Shape("cylinder", (length / 8, length), transform(None, (0, 0, length / 2)), _TUBE_COLOR),
    )


def _from_parts(keys: dict[str, Entry], length: float) -> tuple[Inertial, tuple[Shape, ...]]:
    for key in ("mass", "center", "inertia", "inertia_about_joint"):
        if key in keys:
            raise keys[key].error(f"{key!r} follows from 'parts'; give one or the other")
    if not (parts := [_part(entry, length) for entry in keys["parts"].items()]):
        raise keys["parts"].error("a link needs at least one part")
    return inertia.combined(part[0] for part in parts), tuple(part[1] for part in parts)


def _part(entry: Entry, link_length: float) -> tuple[Inertial, Shape]:
    """The inertia and the shape of a tube or a ball, in the link's frame."""
    kinds = entry.mapping(("tube", "ball"))
    if len(kinds) != 1:
        raise entry.error("a part is one 'tube' or one 'ball'")
    ((kind, solid),) = kinds.items()
    extra, needed = ("length", "length") if kind == "tube" else ("hole_diameter", "at")
    keys = solid.mapping((*_SOLID_KEYS, extra), required=("outer_diameter", needed))
    outer = _size(keys["outer_diameter"]) / 2
    inner, hole = (_bore(keys, key, outer) for key in ("inner_diameter", "hole_diameter"))
    at = keys["at"].number(-LONGEST, LONGEST) if "at" in keys else link_length / 2
    pose = transform(None, (0, 0, at))
    if kind == "tube":
        length = _size(keys["length"])
        mass = inertia.tube(_density(solid), outer, inner, length)
        return inertia.moved(mass, pose), Shape("cylinder", (outer, length), pose, _TUBE_COLOR)
    inward = transform(rotation_about((1, 0, 0), math.pi)) if at > link_length / 2 else np.eye(4)
    mass = inertia.ball(_density(solid), outer, inner, hole)
    return inertia.moved(mass, pose @ inward), Shape("sphere", (outer,), pose, _BALL_COLOR)


def _bore(keys: dict[str, Entry], key: str, outer_radius: float) -> float:
    """The radius (m) of a hollow or a hole whose diameter is under `key`; 0 if there is none."""
    radius = keys[key].number(0) / 2 if key in keys else 0.0
    if radius >= outer_radius * (1 - _THINNEST_WALL):
        raise keys[key].error(f"{key} must be less than outer_diameter, {2 * outer_radius:g}")
    return radius


def _density(solid: Entry) -> float:
    keys = solid.mapping()
    if ("material" in keys) == ("density" in keys):
        raise solid.error("a part needs one of 'material' and 'density' (kg/m^3)")
    if "density" in keys:
        return keys["density"].number(1 / LARGEST, LARGEST)
    return DENSITIES[keys["material"].choice("material", DENSITIES)]


def _first_spin(entry: Entry) -> Spin:
    """Read one of the untimed spins under `start`, such as {x: 0.1}."""
    keys = entry.mapping(AXES)
    if len(keys) != 1:
        raise entry.error("the order of spins matters, so each has one axis: [{x: 0.1}, {y: 0.2}]")
    ((axis, angle),) = keys.items()
    return Spin(axis, angle.number(-LARGEST, LARGEST))


def _spin(entry: Entry) -> Spin:
    if "wait" in entry.mapping(("axis", "angle", "duration", "profile", "ramp", "wait")):
        return Spin("z", 0.0, _size(entry.mapping(("wait",))["wait"]), "smooth")
    keys = entry.mapping(required=("axis", "angle", "duration"))
    axis, angle = keys["axis"].choice("axis", AXES), keys["angle"].number(-LARGEST, LARGEST)
    duration = _size(keys["duration"])
    profile = keys["profile"].choice("profile", PROFILES) if "profile" in keys else Spin.profile
    if "ramp" not in keys:
        return Spin(axis, angle, duration, profile)
    if profile != "trapezoid":
        raise keys["ramp"].error("only the profile 'trapezoid' takes a ramp")
    return Spin(axis, angle, duration, profile, keys["ramp"].number(_LEAST_RAMP, _MOST_RAMP))
