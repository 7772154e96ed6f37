"""The names, numbers and poses in a URDF's attributes."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element

from scarakit._errors import ModelError
from scarakit._files.text import parse_limit
from scarakit._geometry import Array, rotation_from_quaternion, rotation_from_rpy, transform

_SAME_TURN = 1e-3  # rad; what rounding leaves between two spellings of one rotation


def name_in(element: Element | None, attribute: str, what: str) -> str:
    """Read an attribute that must be there. `what` names the element in the ModelError."""
    name = None if element is None else element.get(attribute)
    if not name:
        raise ModelError(f"{what} has no {attribute}")
    return name


def numbers_in(element: Element | None, attribute: str, *default: float) -> tuple[float, ...]:
    """Read an attribute of as many numbers as `default` has. A huge one is infinite."""
    if element is None or not (text := element.get(attribute, "").strip()):
        return default
    numbers = [parse_limit(word) for word in text.split()]
    found = tuple(number for number in numbers if number is not None)
    if len(numbers) != len(default) or len(found) != len(default):
        hint = " with a decimal point" if "," in text else ""
        raise ModelError(
            f"<{element.tag} {attribute}={text[:60]!r}> needs {len(default)} number(s){hint}"
        )
    return found


def number_in(element: Element | None, attribute: str, default: float = 0.0) -> float:
    """Read an attribute of one number; `default` if it is absent."""
    return numbers_in(element, attribute, default)[0]


def origin_of(parent: Element) -> Array:
    """The 4x4 pose in an element's <origin>, turned by `rpy` or by URDF 1.1's `quat_xyzw`."""
    origin = parent.find("origin")
    xyz, rpy = numbers_in(origin, "xyz", 0, 0, 0), numbers_in(origin, "rpy", 0, 0, 0)
    quaternion = numbers_in(origin, "quat_xyzw", 0, 0, 0, 0)
    if not all(map(math.isfinite, xyz + rpy + quaternion)):
        raise ModelError("its origin is not finite")
    if not (length := math.hypot(*quaternion)):  # urdfdom, too, takes zeros for no turn
        return transform(rotation_from_rpy(*rpy), xyz)
    rotation = rotation_from_quaternion([part / length for part in quaternion])
    both = origin is not None and "rpy" in origin.attrib
    if both and abs(rotation - rotation_from_rpy(*rpy)).max() > _SAME_TURN:
        raise ModelError("its origin has both rpy and quat_xyzw, and they differ; keep one")
    return transform(rotation, xyz)
