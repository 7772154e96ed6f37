"""What a solve may ask for. Targets are in the root's frame; axes and offsets in the link's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, TypeAlias

from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import (
    Array,
    Vector,
    as_array,
    as_vector,
    check_rotation,
    position_and_quaternion,
    quaternion_from_rotation,
    show,
)
from scarakit._ik.limbs import limb_ends
from scarakit._ik.targets import ALIGN, LOOK_AT, ORIENTATION, POLE, POSITION

MAX_WEIGHT = 1e6  # the cost squares each weight, so a larger one would drown the other goals
MAX_DISTANCE = 1e9  # m; a point further away than this is taken for a mistake
LEAST_NORM = 1e-9  # a vector or a quaternion that is shorter than this has no direction


Numbers: TypeAlias = tuple[float, ...]
JointValues: TypeAlias = "Vector | Mapping[str, float | Vector]"

ORIGIN = (0.0, 0.0, 0.0)  # the default point, and the filler of a row's unused entries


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
        """Return one term's numbers, laid out as in `targets.py`. `share` scales its weight."""
        weight = _weight(self.weight, "a goal's weight") * share
        strength = weight, 1.0 if self.strict else 0.0
        return (target + ORIGIN)[:4] + axis + offset + strength

    def _keep(self, rows: Numbers) -> None:
        """Store the rows of the goal's terms, although the dataclass is frozen."""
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
        """Return the link that its terms are about, and the start and end of that link's limb."""
        raise NotImplementedError

    def _ends(self, model: Model) -> tuple[str, ...]:
        """Return the links from which the option `last` counts joints."""
        return self._links(model)[:1]

    def _weighted_points(self, model: Model) -> list[tuple[str, float, Array]]:
        """List (link, share, point in its frame), for a goal about the sum of share * point."""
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
    """A goal that puts a point of a link at a target. Its error is their distance, in m.

    Attributes:
        link: The link's name.
        target: The position (x, y, z), in m in the root's frame.
        offset: The point, in m in the link's frame. By default it is the link's origin.
        weight: From 0, which switches the goal off, to 1e6. Where goals conflict, the solver
            minimises the sum of (weight * error)^2, with errors in m and rad.
        strict: Whether all goals that are not strict yield to this one.

    Raises:
        InputError: If ``link`` is not a string, a point is not three finite numbers, or the weight
            is out of range.

    Example:
        >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
        >>> result = body.solve(scarakit.PositionGoal("tool0", [0.6, 0.0, 0.0]))
        >>> result.reached, result.errors.round(3).tolist()  # the arm is 0.1 m too short
        (False, [[0.1, 0.0]])
    """

    target: Vector
    _: KW_ONLY
    offset: Vector = ORIGIN

    _kinds = (POSITION,)

    def __post_init__(self) -> None:
        offset = checked_point(self.offset, "a goal's offset")
        self._keep(self._row(checked_point(self.target, "a position"), offset=offset))


@dataclass(frozen=True, eq=False)
class OrientationGoal(LinkGoal):
    """A goal that turns a link to an orientation. Its error is the angle left to turn, in rad.

    Attributes:
        link: The link's name.
        target: A 3x3 rotation, or a quaternion (x, y, z, w), in the root's frame.
        weight: As for ``PositionGoal``.
        strict: As for ``PositionGoal``.

    Raises:
        InputError: If ``link`` is not a string, the target is no rotation, or the weight is out of
            range.
    """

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
    """A goal for both the position and the orientation of a link. It has an error for each.

    Attributes:
        link: The link's name.
        target: The 4x4 pose in the root's frame, with the position in m.
        orientation_weight: Multiplies ``weight`` for the angle. At 1, an error of 1 rad counts as
            much as one of 1 m.
        weight: As for ``PositionGoal``.
        strict: As for ``PositionGoal``.

    Raises:
        InputError: If ``link`` is not a string, the target is not a rigid 4x4 transform, or a
            weight is out of range.

    Example:
        >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
        >>> goal = scarakit.PoseGoal("tool0", body.forward([0.4, 0.8], "tool0"))
        >>> body.solve(goal).q.round(3).tolist()
        [0.4, 0.8]
    """

    target: Array
    _: KW_ONLY
    orientation_weight: float = 1.0

    _kinds = (POSITION, ORIENTATION)

    def __post_init__(self) -> None:
        position, turn = position_and_quaternion(self.target, "a pose")
        _near(position, "a pose's position")
        share = _weight(self.orientation_weight, "a goal's orientation_weight")
        self._keep(self._row(position) + self._row(turn, share=share))


@dataclass(frozen=True, eq=False)
class AlignGoal(LinkGoal):
    """A goal that points an axis of a link along a direction, and leaves it free to turn about it.

    Its error is the angle between the two, in rad.

    Attributes:
        link: The link's name.
        direction: The direction (x, y, z) in the root's frame. Its length does not matter.
        axis: The axis in the link's frame. By default it is z.
        weight: As for ``PositionGoal``.
        strict: As for ``PositionGoal``.

    Raises:
        InputError: If ``link`` is not a string, a vector is zero or is not three finite numbers,
            or the weight is out of range.
    """

    direction: Vector
    _: KW_ONLY
    axis: Vector = (0.0, 0.0, 1.0)

    _kinds = (ALIGN,)

    def __post_init__(self) -> None:
        direction = unit_vector(self.direction, "a direction", 3)
        self._keep(self._row(direction, unit_vector(self.axis, "a goal's axis", 3)))


@dataclass(frozen=True, eq=False)
class LookAtGoal(LinkGoal):
    """A goal that points an axis of a link at a point, as for a camera or a head.

    Its error is the angle between the axis and the line of sight, in rad.

    Attributes:
        link: The link's name.
        target: The point to look at, in m in the root's frame.
        axis: The axis in the link's frame. By default it is x.
        offset: Where the line of sight starts, in m in the link's frame.
        weight: As for ``PositionGoal``.
        strict: As for ``PositionGoal``.

    Raises:
        InputError: If ``link`` is not a string, a vector is not three finite numbers, the axis is
            zero, or the weight is out of range.
    """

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
    """A goal that points an elbow or a knee towards a target.

    The limb swivels about the line from the link ``start`` to the link ``end``. By default those
    are the nearest links above and below whose origins are elsewhere: the shoulder and the wrist.
    The error is the angle about that line between the elbow and the target, in rad.

    Attributes:
        link: The name of the link whose origin is the elbow or the knee.
        target: The point to swivel towards, in m in the root's frame.
        start: The name of the link at the limb's upper end, or None to find it.
        end: The name of the link at the limb's lower end, or None to find it.
        weight: As for ``PositionGoal``, but 0.1 by default.
        strict: As for ``PositionGoal``.

    Raises:
        InputError: If ``link`` is not a string, the target is not three finite numbers, or the
            weight is out of range. A solve raises it if the limb's ends cannot be found.
    """

    target: Vector
    _: KW_ONLY
    start: str | None = None
    end: str | None = None
    weight: float = 0.1  # low, so that the elbow yields to the goal of the hand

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
    """A goal that says where the joints rest, as far as the other goals leave them free.

    It never counts as missed. A solve takes at most one.

    Attributes:
        rest: A whole q, or values by joint name with the others neutral, in rad and m.
        weights: By joint name, how strongly a joint is held at rest, from 0 to 1e6. Only their
            ratios matter. The default is 1, but 0 for a floating joint.

    Raises:
        InputError: If ``weights`` is not a mapping, or a weight is out of range. The joints' names
            and ``rest`` are checked by a solve.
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
    """Return the point that a goal names, in m in the root's frame, or None if it names none."""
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
    """Return a point as three floats, or raise an InputError that calls it `what`."""
    return ORIGIN if values is ORIGIN else _near(tuple(as_vector(values, what, 3).tolist()), what)


def _near(point: Numbers, what: str) -> Numbers:
    if not math.hypot(*point) <= MAX_DISTANCE:
        raise InputError(f"{what} must be finite and within {MAX_DISTANCE:g} m, got {point}")
    return point


def unit_vector(values: Vector, what: str, size: int) -> Numbers:
    """Return `size` numbers scaled to length 1, or raise an InputError that calls them `what`."""
    parts = as_vector(values, what, size).tolist()
    length = math.hypot(*parts)
    if not LEAST_NORM < length < math.inf:
        raise InputError(f"{what} needs a length, got {show(parts)}")
    return tuple(part / length for part in parts)


def _quaternion(rotation: Array) -> Numbers:
    check_rotation(rotation)
    return tuple(quaternion_from_rotation(rotation).tolist())
