"""Denavit-Hartenberg tables, in the standard (distal) convention."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._errors import InputError, unknown_name
from scarakit._files.text import PathLike
from scarakit._files.yaml import Entry, read_yaml
from scarakit._geometry import Array, as_vector, dh_matrix, transform

_KINDS = ("revolute", "prismatic", "fixed")
_COLUMNS = ("theta", "d", "a", "alpha")
_MOST_OFFSET = 6.3  # rad: a full turn, rounded up
_MOST_END = 20.0  # rad: three turns, which few joints' ranges pass
_MOST_LENGTH = 20.0  # m: longer than an arm's link, so probably meant as millimetres


@dataclass(frozen=True)
class DHRow:
    """One row of a standard Denavit-Hartenberg table: a joint and the link after it.

    The row's transform is `Rz(theta) Tz(d) Tx(a) Rx(alpha)`; see `dh_matrix`. The joint's value is
    added to `theta`, or to `d` if the joint is prismatic.

    Attributes:
        theta: The angle about z with the joint at zero, in rad.
        d: The offset along z with the joint at zero, in m.
        a: The link's length, along the new x axis, in m.
        alpha: The link's twist, about the new x axis, in rad.
        kind: "revolute", "prismatic" or "fixed".
        name: The joint's name. If it is empty, the joint of row 1 is "joint1", and so on.
        lower: The joint's least value, in rad or m.
        upper: The joint's greatest value, in rad or m.
        max_speed: The joint's speed limit, in rad/s or m/s.

    Raises:
        InputError: If `theta`, `d`, `a` or `alpha` is not a finite number, or `kind` is unknown.

    Example:
        >>> slide = scarakit.DHRow(d=0.1, kind="prismatic")
        >>> slide.matrix(0.05)[:3, 3].round(3).tolist()
        [0.0, 0.0, 0.15]
    """

    theta: float = 0.0
    d: float = 0.0
    a: float = 0.0
    alpha: float = 0.0
    kind: str = "revolute"
    name: str = ""
    lower: float = -math.inf
    upper: float = math.inf
    max_speed: float = math.inf

    def __post_init__(self) -> None:
        as_vector([self.theta, self.d, self.a, self.alpha], "a DH row", 4)
        if self.kind not in _KINDS:
            raise InputError(unknown_name("kind of DH row", str(self.kind), _KINDS))

    def matrix(self, value: float = 0.0) -> Array:
        """Return the row's transform at a value of its joint.

        Args:
            value: The joint's value, in rad, or in m if it is prismatic.

        Returns:
            The 4x4 pose of the frame after this row in the frame before it.

        Raises:
            InputError: If the value is not finite.
        """
        turn, slide = (0.0, value) if self.kind == "prismatic" else (value, 0.0)
        return dh_matrix(self.theta + turn, self.d + slide, self.a, self.alpha)


Table: TypeAlias = "Iterable[DHRow | Sequence[Any] | Mapping[str, Any]] | Array"


def dh_rows(table: Table) -> list[DHRow]:
    """Rows from DHRows, mappings of their fields, or sequences (theta, d, a, alpha[, kind])."""
    try:
        return [
            row
            if isinstance(row, DHRow)
            else DHRow(**row)
            if isinstance(row, Mapping)
            else DHRow(*row)
            for row in table
        ]
    except TypeError as error:
        raise InputError(f"a DH row is (theta, d, a, alpha[, kind]): {error}") from error


def model_from_dh(table: Table) -> Model:
    """A chain from `base_link` to `tool0`. The link `frame<i>` is the DH frame after row i."""
    joints = []
    parent = "base_link"
    rows = dh_rows(table)
    if not rows:
        raise InputError("the DH table has no rows")
    for number, row in enumerate(rows, 1):
        link, frame = f"link{number}", f"frame{number}"
        limits: dict[str, Any] = {
            "lower": row.lower,
            "upper": row.upper,
            "max_speed": row.max_speed,
        }
        joints.append(Joint(row.name or f"joint{number}", row.kind, parent, link, **limits))
        joints.append(Joint(f"{link}-{frame}", "fixed", link, frame, row.matrix()))
        parent = frame
    joints.append(Joint(f"{parent}-tool0", "fixed", parent, "tool0", transform()))
    model = Model(joints, name="dh")
    model.assumptions = tuple(_unit_hints(rows))
    return model


def _unit_hints(rows: list[DHRow]) -> Iterator[str]:
    """Notes on values that are far more likely to be in degrees or millimetres."""
    angles = [abs(angle) for row in rows for angle in (row.theta, row.alpha)]
    ends = [abs(e) for row in rows if row.kind == "revolute" for e in (row.lower, row.upper)]
    large = [a for a in angles if a > _MOST_OFFSET] + [e for e in ends if _MOST_END < e < math.inf]
    if large:
        yield (
            f"the DH table has an angle of {large[0]:g}, taken as radians; if its angles are in "
            "degrees, write `degrees: true` above `dh:` in its file"
        )
    if (longest := max(abs(length) for row in rows for length in (row.a, row.d))) > _MOST_LENGTH:
        yield f"the DH table has a length of {longest:g}, taken as metres, not millimetres"


def read_dh(path: PathLike) -> list[DHRow]:
    """Read a YAML file with `dh:`, a list of rows, and optionally `degrees: true`."""
    document = read_yaml(path)
    if isinstance(document.value, list):
        return [_row(entry, 1.0) for entry in document.value]
    keys = document.mapping(("dh", "degrees"), required=("dh",))
    unit = math.pi / 180 if "degrees" in keys and keys["degrees"].flag() else 1.0
    return [_row(entry, unit) for entry in keys["dh"].items()]


def _row(entry: Entry, angle_unit: float) -> DHRow:
    keys = entry.mapping((*_COLUMNS, "kind", "name", "lower", "upper", "max_speed"))
    kind = keys["kind"].choice("kind", _KINDS) if "kind" in keys else "revolute"
    angles = {"theta", "alpha"} | ({"lower", "upper", "max_speed"} if kind == "revolute" else set())
    numbers = {
        key: value.number() * (angle_unit if key in angles else 1.0)
        for key, value in keys.items()
        if key not in ("kind", "name")
    }
    return DHRow(kind=kind, name=keys["name"].text() if "name" in keys else "", **numbers)
