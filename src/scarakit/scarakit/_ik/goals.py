"""What a solve may ask for. Targets are in the root's frame; axes and offsets in the link's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, TypeAlias

from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import Array, Vector, as_array, as_vector, quaternion_from_rotation, show
from scarakit._ik.limbs import limb_ends
from scarakit._ik.targets import ALIGN, LOOK_AT, ORIENTATION, POLE, POSITION

MAX_WEIGHT = 1e6
MAX_DISTANCE = 1e9

Numbers: TypeAlias = tuple[float, ...]
JointValues: TypeAlias = "Vector | Mapping[str, float | Vector]"

ORIGIN = (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightedGoal:
    """A goal that can be met or missed.

    A kind of goal names the terms that it consists of in `_kinds`, and hands `_keep` a row of
    numbers for each. `kernels/terms.py` turns a term into a residual and its Jacobian.

    Attributes:
        weight: Where goals conflict, the sum of (weight * error)^2 is least, with errors in m and
            rad. A weight of 0 switches the goal off.
        strict: Whether all goals that are not strict yield to this one.
    """

    weight: float = 1.0
    strict: bool = False

    _kinds: ClassVar[tuple[int, ...]]
    _rows: ClassVar[Numbers]  # of the instance: a row for each kind, end to end

    def _row(
        self, target: Numbers, axis: Numbers = ORIGIN, offset: Numbers = ORIGIN, share: float = 1.0
    ) -> Numbers:
        weight = _weight(self.weight, "a goal's weight") * share
        return (*(*target, 0.0)[:4], *axis, *offset, weight, 1.0 if self.strict else 0.0)

    def _keep(self, rows: Numbers) -> None:
        object.__setattr__(self, "_rows", rows)

    @property
    def _shape(self) -> tuple[Any, ...]:
        """All that the tables of a problem depend on."""
        raise NotImplementedError

    @property
    def _subject(self) -> str:
        """What the goal is about, for messages."""
        raise NotImplementedError

    def _links(self, model: Model) -> tuple[str, str, str]:
        """The link that its terms are about, and the start and end of that link's limb."""
        raise NotImplementedError

    def _weighted_points(self, model: Model) -> list[tuple[str, float, Array]]:
        """(link, share, point in its frame), for a goal about the sum of share * point."""
        return []


@dataclass(frozen=True, eq=False)
class LinkGoal(WeightedGoal):
    """A goal for the link of this name."""

    link: str

    def _keep(self, rows: Numbers) -> None:
        if not isinstance(self.link, str):
            raise InputError(f"a goal's link is a name, not {self.link!r:.60}")
        object.__setattr__(self, "_rows", rows)

    @property
    def _shape(self) -> tuple[Any, ...]:
        return self._kinds, self.link

    @property
    def _subject(self) -> str:
        return self.link

    def _links(self, model: Model) -> tuple[str, str, str]:
        return self.link, self.link, self.link


@dataclass(frozen=True, eq=False)
class PositionGoal(LinkGoal):
    """Put the link's origin, or its point `offset`, at `target`."""

    target: Vector
    _: KW_ONLY
    offset: Vector = ORIGIN

    _kinds = (POSITION,)

    def __post_init__(self) -> None:
        offset = checked_point(self.offset, "a goal's offset")
        self._keep(self._row(checked_point(self.target, "a position"), offset=offset))


@dataclass(frozen=True, eq=False)
class OrientationGoal(LinkGoal):
    """Turn the link to `target`: a 3x3 rotation, or a quaternion (x, y, z, w)."""

    target: Vector | Array

    _kinds = (ORIENTATION,)

    def __post_init__(self) -> None:
        target = as_array(self.target, "an orientation")
        if target.shape not in ((3, 3), (4,)):
            raise InputError(
                f"an orientation is a 3x3 matrix or a quaternion, got the shape {target.shape}"
            )
        turn = _quaternion(target) if target.ndim == 2 else unit_vector(target, "a quaternion", 4)
        self._keep(self._row(turn))


@dataclass(frozen=True, eq=False)
class PoseGoal(LinkGoal):
    """Put the link at a 4x4 pose. `orientation_weight` multiplies `weight` for the angle."""

    target: Array
    _: KW_ONLY
    orientation_weight: float = 1.0

    _kinds = (POSITION, ORIENTATION)

    def __post_init__(self) -> None:
        target = as_array(self.target, "a pose")
        if target.shape != (4, 4):
            raise InputError(f"a pose is a 4x4 matrix, got the shape {target.shape}")
        x, y, z, last = target.tolist()
        if not math.dist(last, (0.0, 0.0, 0.0, 1.0)) < 1e-6:
            raise InputError(f"a pose's last row is (0, 0, 0, 1), not {show(last)}")
        position = _near((x[3], y[3], z[3]), "a pose's position")
        share = _weight(self.orientation_weight, "a goal's orientation_weight")
        self._keep(self._row(position) + self._row(_quaternion(target[:3, :3]), share=share))


@dataclass(frozen=True, eq=False)
class AlignGoal(LinkGoal):
    """Point the link's `axis` along `direction`, free to turn about it."""

    direction: Vector
    _: KW_ONLY
    axis: Vector = (0.0, 0.0, 1.0)

    _kinds = (ALIGN,)

    def __post_init__(self) -> None:
        direction = unit_vector(self.direction, "a direction", 3)
        self._keep(self._row(direction, unit_vector(self.axis, "a goal's axis", 3)))


@dataclass(frozen=True, eq=False)
class LookAtGoal(LinkGoal):
    """Point the link's `axis`, from its origin or its point `offset`, at `target`."""

    target: Vector
    _: KW_ONLY
    axis: Vector = (1.0, 0.0, 0.0)
    offset: Vector = ORIGIN

    _kinds = (LOOK_AT,)

    def __post_init__(self) -> None:
        axis, offset = (
            unit_vector(self.axis, "a goal's axis", 3),
            checked_point(self.offset, "a goal's offset"),
        )
        self._keep(self._row(checked_point(self.target, "a point to look at"), axis, offset))


@dataclass(frozen=True, eq=False)
class PoleGoal(LinkGoal):
    """Point an elbow or a knee, the origin of `link`, towards `target`.

    It swivels about the line from the link `start` to the link `end`. By default those are the
    nearest links above and below it whose origins are elsewhere: the shoulder and the wrist.
    """

    target: Vector
    _: KW_ONLY
    start: str | None = None
    end: str | None = None
    weight: float = 0.1

    _kinds = (POLE,)

    def __post_init__(self) -> None:
        self._keep(self._row(checked_point(self.target, "a pole")))

    @property
    def _shape(self) -> tuple[Any, ...]:
        return self._kinds, self.link, self.start, self.end

    def _links(self, model: Model) -> tuple[str, str, str]:
        return self.link, *limb_ends(model, self.link, self.start, self.end)


@dataclass(frozen=True, eq=False)
class PostureGoal:
    """Where the joints rest, as far as the other goals leave them free; it is never missed.

    `rest` is a whole q, or values by joint name, the others being neutral. `weights` says by name
    how much a joint minds leaving it: 1 by default, but 0 for a floating joint.
    """

    rest: JointValues = field(default_factory=dict)
    _: KW_ONLY
    weights: Mapping[str, float] = field(default_factory=dict)

    _rows: ClassVar[Numbers] = ()
    _shape: ClassVar[tuple[Any, ...]] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.weights, Mapping):
            raise InputError("a posture's weights are a mapping from joint names to numbers")
        for name, weight in self.weights.items():
            _weight(weight, f"the posture's weight for {name!r}")


Goal: TypeAlias = WeightedGoal | PostureGoal


def target_point(goal: Goal) -> Numbers | None:
    """The point in space that a goal names, if it names one."""
    names_one = isinstance(goal, PositionGoal | PoseGoal | LookAtGoal | PoleGoal)
    return goal._rows[:3] if names_one else None


def _weight(value: Any, what: str) -> float:
    try:
        if 0 <= value <= MAX_WEIGHT:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be a number from 0 to {MAX_WEIGHT:g}, got {value!r:.60}")


def checked_point(values: Vector, what: str) -> Numbers:
    return ORIGIN if values is ORIGIN else _near(tuple(as_vector(values, what, 3).tolist()), what)


def _near(point: Numbers, what: str) -> Numbers:
    if not math.hypot(*point) <= MAX_DISTANCE:
        raise InputError(f"{what} must be finite and within {MAX_DISTANCE:g} m, got {point}")
    return point


def unit_vector(values: Vector, what: str, size: int) -> Numbers:
    parts = as_vector(values, what, size).tolist()
    length = math.hypot(*parts)
    if not 1e-9 < length < math.inf:
        raise InputError(f"{what} needs a length, got {show(parts)}")
    return tuple(part / length for part in parts)


def _quaternion(rotation: Array) -> Numbers:
    """Refuses a scaled, sheared or mirrored matrix, but takes one that was typed to 3 decimals."""
    (a, b, c), (d, e, f), third = rotation.tolist()
    flaw = math.dist(third, (b * f - c * e, c * d - a * f, a * e - b * d))
    flaw += abs(math.hypot(a, b, c) - 1) + abs(math.hypot(d, e, f) - 1) + abs(a * d + b * e + c * f)
    if not flaw < 0.01:
        raise InputError(f"the matrix {rotation.round(4).tolist()} is no rotation")
    return tuple(quaternion_from_rotation(rotation).tolist())
