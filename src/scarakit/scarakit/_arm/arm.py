"""The protocol through which paths and the controller know an arm.

A kind of arm derives from `Arm`, and supplies its abstract methods. Those that the controller calls
in every cycle take and return plain lists, which is several times as fast as numpy at this size.
"""

from __future__ import annotations

import copy
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from scarakit._arm.equipment import BARE, Load
from scarakit._arm.scene import Scene
from scarakit._arm.setup import ArmOptions, Setup, checked_box, set_up, unit_of
from scarakit._arm.wiring import Wiring
from scarakit._body.description import read_description, shipped_description
from scarakit._body.dh import Table, model_from_dh
from scarakit._body.urdf import initial_positions, parse_urdf
from scarakit._errors import InputError, Unreachable, require, unknown_name
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike
from scarakit._geometry import (
    Array,
    Mask,
    Pose,
    Vector,
    as_array,
    as_vector,
    quaternion_from_rotation,
)

if TYPE_CHECKING:
    from collections.abc import Mapping

    from typing_extensions import Self, Unpack

    from scarakit._arm.prepared import PreparedIK
    from scarakit._arm.symbolic import SymbolicArm

# m. A joint that only turns the tool counts like one that swings a part of this radius.
_LEAST_LEVER = 0.1
# rad from home, for the last joint, of the poses at which the levers are measured. One pose is not
# enough, as a joint's lever depends on how far the arm is stretched.
_LEVER_TURNS = (0.0, -1.0, 1.0, 2.0)
# The limits that hold one number for each joint.
_PER_JOINT = ("lower", "upper", "max_speed", "max_acceleration", "max_jerk")
# The vertical part of a unit vector. From here on, within 26 degrees of straight up or down, the
# tool's x axis is too steep to give a heading.
STEEP = 0.9
_LEAST_DIGITS, _MOST_DIGITS = 4, 10  # significant ones in a message, to tell a value from its limit
_LEAST_EXCESS = 1e-12  # rad or m; it keeps the logarithm finite for a value that is on its limit
_GAIN_DECIMALS = 9  # kept of a slide's direction, so that rounding errors become exact zeros
_FINGERPRINT_DECIMALS = 8  # kept of each number, so that rounding errors do not tell arms apart
# rad or m of the first and the last joint at the pose where shapes are compared. The values are
# unequal and not zero, as a special pose could hide a difference.
_GENERIC_VALUES = (0.3, 0.9)


class Solution(NamedTuple):
    """One solution of the inverse kinematics, as ``Arm.inverse_all`` gives it.

    Attributes:
        q: The joint values, in rad and m, with the shape (joints,).
        elbow: The elbow's side: "right", "left", or "" where the arm has no sides.
    """

    q: Array
    elbow: str


class OffPath(Unreachable):
    """The arm cannot follow a row of poses. `index` is the first pose that it cannot reach."""

    def __init__(self, index: int, reason: str):
        super().__init__(reason)
        self.index = index


class Jog(NamedTuple):
    """The joint rates for a twist, and how long they could go on before the edge of the reach."""

    rates: list[float]  # rad/s or m/s
    seconds_left: float = math.inf
    ignored: str = ""  # says which part of the twist the arm cannot make


class Arm(ABC):
    """A chain of joints from a base link to a tool link, with its limits.

    This is what ``Scara`` and ``SerialArm`` have in common. Make one of those with ``load``,
    ``from_urdf`` or ``from_dh``. Joint values are in rad for a turning joint and in m for a slide.
    Poses are in the base frame.

    The limits are held only in ``lower``, ``upper``, ``max_speed``, ``max_acceleration``,
    ``max_jerk`` and ``box``. A change to them holds for every later solution, plan and motion.
    Assigning a malformed one raises ``InputError``.

    Attributes:
        joint_names: The joints' names, in the order of every array of joint values.
        base: The name of the base link.
        tool: The name of the tool link.
        lower: Each joint's least value, in rad or m.
        upper: Each joint's greatest value, in rad or m.
        max_speed: Each joint's speed limit, in rad/s or m/s.
        max_acceleration: Each joint's acceleration limit, in rad/s^2 or m/s^2.
        max_jerk: Each joint's jerk limit, in rad/s^3 or m/s^3. It may be infinite.
        box: The lowest and the highest corner of a box that motions keep the tool in, in m, with
            the shape (2, 3); or None.
        home: The default joint values to start from: within the limits, and not singular.
        plane: A 3x3 rotation whose columns are a drawing's x and y, and "up", in the base frame.
        reach: The size of the arm, in m.
        has_yaw: Whether the tool's yaw can be chosen.
        assumptions: Notes on what was assumed where the description was silent.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> arm.joint_names
        ('theta1', 'theta2', 'd3')
        >>> arm.max_speed = [1.0, 1.0, 0.1]
    """

    # A kind of arm sets these four, and the private ones where they apply.
    home: Array
    plane: Array
    reach: float
    has_yaw: bool
    _takes_full_poses = False  # whether a path can give the tool any orientation
    _slide: int | None = None  # the joint that moves the tool straight up, if one does
    _wrist: int | None = None  # the joint that only sets the yaw, if one does

    def __init__(self, setup: Setup):
        self._setup = setup
        self._chain = chain = setup.chain
        self.base, self.tool = chain.root, setup.tool
        self.joint_names = chain.joint_names
        self.lower, self.upper = chain.lower.copy(), chain.upper.copy()
        self.max_speed = setup.speed
        self.max_acceleration = setup.acceleration
        self.max_jerk = setup.jerk
        self.box = setup.box
        self.assumptions = setup.assumptions
        self._scene = Scene()
        self._derived: dict[Hashable, Any] = {}  # what is worked out once, for all its variants
        self._units = tuple(unit_of(chain.joints[name]) for name in self.joint_names)

    def __setattr__(self, name: str, value: Any) -> None:
        """A limit may be given as any list of numbers, and a box as `load` takes it."""
        if name in _PER_JOINT:
            value = as_array(value, name)
            if value.shape != (len(self.joint_names),) or np.isnan(value).any():
                raise InputError(f"{name} needs a number for each of {', '.join(self.joint_names)}")
        elif name == "box" and value is not None:
            value = checked_box(as_array(value, "the box").ravel())
        super().__setattr__(name, value)

    @classmethod
    def load(
        cls,
        urdf: PathLike | None = None,
        *,
        xacro_args: Mapping[str, object] | None = None,
        wrist: bool = False,
        a1: float | None = None,
        a2: float | None = None,
        z0: float | None = None,
        **options: Unpack[ArmOptions],
    ) -> Self:
        """Read an arm from a URDF or xacro file, or make the shipped arm.

        Args:
            urdf: The file. None gives the shipped SCARA.
            xacro_args: The values of a xacro file's arguments, by name.
            wrist: Whether the shipped arm has a fourth joint, which turns the tool.
            a1: The length of the shipped arm's inner link, in m.
            a2: The length of its outer link, in m.
            z0: The height of its tool above its base with the slide at zero, in m.
            **options: Any of the following. ``base`` and ``tool`` name the links at the chain's
                ends. ``limits`` is the path of a joint_limits.yaml. ``hold`` maps the names of
                joints to the values at which they stay. ``tool_offset`` is (x, y, z) or
                (x, y, z, roll, pitch, yaw), in m and rad in the tool link's frame. ``box`` is the
                lowest x, y, z and then the highest x, y, z that the tool may take, in m.

        Returns:
            The arm.

        Raises:
            InputError: A file cannot be read, a value is malformed, or an argument for the shipped
                arm is given with a file.
            ModelError: The description is malformed, or is not of this kind of arm.

        Example:
            >>> arm = scarakit.Scara.load(a1=0.3, a2=0.2, wrist=True)
            >>> round(arm.reach, 3), arm.has_yaw
            (0.5, True)
        """
        if urdf is not None:
            if wrist or (a1, a2, z0) != (None, None, None):
                raise InputError("wrist, a1, a2 and z0 shape the shipped arm, not another robot")
            return cls._from_text(read_description(urdf, xacro_args), str(urdf), options)
        if xacro_args:
            raise InputError("xacro arguments need a xacro file")
        text = shipped_description(wrist=wrist, a1=a1, a2=a2, z0=z0)
        return cls._from_text(text, "the shipped arm", options, shipped("config/joint_limits.yaml"))

    @classmethod
    def from_urdf(cls, text: str, **options: Unpack[ArmOptions]) -> Self:
        """Make an arm from the text of a URDF, such as ROS's ``robot_description``.

        Args:
            text: The URDF's XML.
            **options: As for ``load``.

        Returns:
            The arm.

        Raises:
            InputError: The text or an option is malformed.
            ModelError: The description is not of this kind of arm.
        """
        return cls._from_text(text, "the robot description", options)

    @classmethod
    def from_dh(cls, table: Table, **options: Unpack[ArmOptions]) -> Self:
        """Make an arm from a table of standard Denavit-Hartenberg parameters.

        Args:
            table: The rows, from the base outward. Each is a ``DHRow``, a mapping of its fields, or
                (theta, d, a, alpha[, kind]) in rad and m.
            **options: As for ``load``.

        Returns:
            The arm, from the link "base_link" to "tool0".

        Raises:
            InputError: The table or an option is malformed.
            ModelError: The table is not of this kind of arm.

        Example:
            >>> arm = scarakit.Scara.from_dh([scarakit.DHRow(a=0.3), scarakit.DHRow(a=0.2)])
            >>> round(arm.forward([0.0, 0.0]).x, 3)
            0.5
        """
        return cls(set_up(model_from_dh(table), options))

    @classmethod
    def _from_text(
        cls, text: str, source: str, options: ArmOptions, fallback_limits: PathLike | None = None
    ) -> Self:
        model = parse_urdf(text, source)
        return cls(set_up(model, options, initial_positions(text), fallback_limits))

    @abstractmethod
    def forward(self, q: Vector) -> Pose:
        """Find where the tool is at these joint values: the forward kinematics.

        Args:
            q: One value for each joint, in rad or m. The joints' limits are not checked.

        Returns:
            The tool's x, y, z and yaw, in m and rad.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """

    @abstractmethod
    def forward_many(self, qs: Array | Sequence[Vector]) -> Array:
        """Do ``forward`` for n sets of joint values at once.

        Args:
            qs: The joint values, in rad and m, with the shape (n, joints).

        Returns:
            Rows of x, y, z and yaw, in m and rad, with the shape (n, 4).

        Raises:
            InputError: ``qs`` has the wrong shape.
        """

    @abstractmethod
    def inverse(self, pose: Vector, seed: Vector | None = None, elbow: str | None = None) -> Array:
        """Find joint values that put the tool at a pose: the inverse kinematics.

        Args:
            pose: (x, y, z[, yaw]), in m and rad. Without a yaw, that of the seed is kept. An arm
                that cannot choose its yaw ignores it.
            seed: The joint values to stay near; by default ``home``.
            elbow: "right" or "left" to allow only that side, or None for either.

        Returns:
            The solution within the joints' limits that is nearest the seed, in rad and m.

        Raises:
            Unreachable: There is no such solution. The message says why.
            InputError: An argument is malformed.
        """

    @abstractmethod
    def inverse_all(self, pose: Vector | Array, seed: Vector | None = None) -> list[Solution]:
        """Find every solution of the inverse kinematics that the arm knows.

        Args:
            pose: (x, y, z[, yaw]), in m and rad, or a 4x4 pose.
            seed: The joint values to stay near; by default ``home``.

        Returns:
            The solutions within the joints' limits, with the nearest to the seed first. The list is
            empty if the pose is unreachable.

        Raises:
            InputError: The pose or the seed is malformed.
        """

    @abstractmethod
    def singularity_distance(self, q: Vector) -> float:
        """Measure how far the arm is from a singularity, where it loses a direction of motion.

        Args:
            q: The joint values, in rad and m.

        Returns:
            A number from 0, at a singularity, up to 1, far from any.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """

    def matrix(self, q: Vector) -> Array:
        """Find the tool's full pose, as a homogeneous transform.

        Args:
            q: The joint values, in rad and m.

        Returns:
            The tool's 4x4 pose in the base frame, with its position in m.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """
        return self._chain.forward(self._joint_values(q), self._setup.tip)

    def jacobian(self, q: Vector) -> Array:
        """Find the geometric Jacobian J, which gives the tool's velocity from the joint rates.

        With v the tool's linear velocity and w its angular velocity, both in the base frame::

            (v, w) = J(q) dq/dt

        Args:
            q: The joint values, in rad and m.

        Returns:
            J, with the shape (6, joints). The three rows of v come first.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """
        return self._chain.jacobian(self._joint_values(q), self._setup.tip)

    def elbow(self, q: Vector) -> str:
        """Tell which side the elbow is on.

        Args:
            q: The joint values, in rad and m.

        Returns:
            "right" or "left"; or "" where the elbow is straight, or the arm has no sides.
        """
        return ""

    def prepare_ik(self) -> PreparedIK:
        """Prepare for many calls of the inverse kinematics in a row.

        Returns:
            A compiled solver, for the joints' limits as they are now.
        """
        raise NotImplementedError

    def symbolic(self) -> SymbolicArm:
        """Write the arm's kinematics as SymPy expressions.

        Returns:
            The forward kinematics, the Jacobian and its determinant.

        Raises:
            MissingDependency: SymPy is not installed.
        """
        from scarakit._arm.symbolic import chain_formulas

        return chain_formulas(self._chain, self._setup.tip)

    def plot(self, q: Vector | None = None, axes: Any = None) -> Any:
        """Draw the arm from above with matplotlib.

        The ellipse at the tool is the manipulability ellipse: where the tool would get in a quarter
        of a second, with joint rates of length 1. At a singularity it is flat.

        Args:
            q: The joint values, in rad and m; by default ``home``.
            axes: Those to draw on; by default, those of a new figure of pyplot.

        Returns:
            The axes.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
            MissingDependency: matplotlib is not installed.
        """
        from scarakit._arm.display import draw_arm

        q = self.home if q is None else self._joint_values(q)
        if axes is None:
            axes = require("matplotlib.pyplot", "a plot").subplots()[1]
        elif not hasattr(axes, "plot"):
            raise InputError(f"an arm is drawn on one of matplotlib's Axes, not {axes!r:.60}")
        draw_arm(axes, self, q)
        return axes

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self.joint_names)}; reach {self.reach:.4g} m>"

    def _repr_html_(self) -> str:
        from scarakit._arm.display import arm_html

        return arm_html(self)

    def _outlines(self) -> list[Array]:
        """Closed lines (n, 3) round the workspace, where they are known."""
        return []

    @abstractmethod
    def _solve(
        self, pose: Vector | Array, seed: Vector | None, elbow: str | None
    ) -> list[Solution]:
        """Like `inverse_all`, for one elbow if given, but raise Unreachable if there is none."""

    @abstractmethod
    def _follow(self, poses: Array, start: Array, origin: Array) -> Array:
        """Joint values along close poses (n, 4), on the branch of `start`, or raise OffPath.

        The result is exact to rounding and a smooth function of the pose, whatever the spacing: it
        is differentiated three times. `origin` is where the path began, of which this may be a
        later part; it fixes what the poses leave free. The caller checks the joints' limits.
        """

    def _follow_tilted(self, poses: Array, tilts: Array, start: Array, origin: Array) -> Array:
        """The same, where the tool is also turned by `tilts`, (n, 3, 3), before its yaw."""
        raise NotImplementedError  # only an arm that takes full poses is asked

    def _postures(self, q: Array) -> list[Array]:
        """Other joint values with the tool pose of `q`, away from the limits.

        Only a redundant arm has any.
        """
        return []

    def _yaw_of(self, rotation: Array) -> float:
        """The heading of the tool's x axis, or of its z axis where x points up or down."""
        x, y, _ = rotation[:, 0 if abs(rotation[2, 0]) < STEEP else 2]
        return math.atan2(y, x)

    @abstractmethod
    def _task_error(self, target: Sequence[float], q: Sequence[float]) -> list[float]:
        """The tool's way from `q` to `target`: three linear entries, then the angular ones."""

    @abstractmethod
    def _task_velocity(self, q: Sequence[float], rates: Sequence[float]) -> list[float]:
        """The tool's velocity V = J W for the joint rates W, in `_task_error`'s coordinates."""

    @abstractmethod
    def _joint_rates(self, q: Sequence[float], velocity: Sequence[float]) -> list[float] | None:
        """The joint rates W = J^-1 V; None where J is too near singular, or leaves W open."""

    @abstractmethod
    def _jog(self, q: Sequence[float], twist: Sequence[float]) -> Jog:
        """Finite rates for a twist (linear, angular) in the base frame, also at a singularity."""

    def _turns(self, qs: Array, poses: Array) -> Array:
        """The angle by which the tool turns from each of these close joint values to the next."""
        return np.abs(np.diff(poses[:, 3]))

    def _placement(self, q: Sequence[float]) -> tuple[list[float], list[float]]:
        """The tool's position and quaternion."""
        matrix = self.matrix(q)
        return matrix[:3, 3].tolist(), quaternion_from_rotation(matrix[:3, :3]).tolist()

    def _twist(self, q: Sequence[float], rates: Sequence[float]) -> list[float]:
        """The tool's linear and angular velocity in the base frame."""
        twist: list[float] = (self.jacobian(q) @ rates).tolist()
        return twist

    @property
    def _wiring(self) -> Wiring:
        return self._setup.equipment.wiring

    def _carrying(self, load: Load) -> Self:
        """This arm, with the limits that it has now, but with another tool, payload or part."""
        if load == self._setup.load:
            return self
        tools = self._setup.equipment.tools
        if load.tool != BARE and load.tool not in tools:
            raise InputError(unknown_name("tool", load.tool, filter(None, tools)))
        if load.part and load.part not in self._scene.parts:
            raise InputError(unknown_name("part", load.part, self._scene.parts))
        variant = self
        if load.tool != self._setup.load.tool:
            if (key := ("arm", load.tool)) not in self._derived:
                self._derived[key] = type(self)(self._setup.carrying(load))
            variant = self._derived[key]
        arm = copy.copy(variant)
        arm._setup, arm._derived = replace(variant._setup, load=load), self._derived
        for name in (*_PER_JOINT, "box", "home", "_scene"):
            setattr(arm, name, getattr(self, name))
        return arm

    def _in(self, scene: Scene) -> Self:
        """This arm among other obstacles."""
        arm = copy.copy(self)
        arm._scene = scene
        return arm

    def _joint_values(self, q: Vector, what: str = "q") -> Array:
        return as_vector(q, f"{what} ({', '.join(self.joint_names)})", len(self.joint_names))

    def _limit_passed(self, joint: int, value: float) -> str:
        """The words for a joint's value that is beyond its limit."""
        limit = self.lower[joint] if value < self.lower[joint] else self.upper[joint]
        needed = 2 - math.floor(math.log10(abs(value - limit) + _LEAST_EXCESS))
        digits = min(max(_LEAST_DIGITS, needed), _MOST_DIGITS)
        return (
            f"{self.joint_names[joint]} would need {value:.{digits}g} {self._units[joint]}; "
            f"its limit is {limit:.{digits}g}"
        )

    @cached_property
    def _levers(self) -> Array:
        """For each joint, the most that the tool moves for one unit of it."""
        return np.array([1.0 if unit == "m" else self.reach for unit in self._units])

    @cached_property
    def _error_levers(self) -> list[float]:
        """For each joint, the metres that one unit of its error counts for.

        It is the joint's own lever on the tool, so a wrist is judged less harshly than a shoulder.
        """
        spread = np.arange(1, len(self.home) + 1) / len(self.home)
        poses = [self.home + turn * spread * self._turning for turn in _LEVER_TURNS]
        levers = np.max([np.linalg.norm(self.jacobian(q)[:3], axis=0) for q in poses], axis=0)
        found: list[float] = np.maximum(levers, _LEAST_LEVER).tolist()
        return found

    @cached_property
    def _turning(self) -> Array:
        """For each joint, 1 if it turns and 0 if it slides."""
        return np.array([float(unit == "rad") for unit in self._units])

    def _turn(self, travel: Sequence[float]) -> float:
        """The sum of the turning joints' travels, or of their speeds."""
        return sum([abs(x) for x, unit in zip(travel, self._units, strict=True) if unit == "rad"])

    @property
    def _curvature(self) -> Sequence[float]:
        """For x, y and z: a bound on the tool's second derivative by `_turn`, in m/rad^2."""
        return [self.reach] * 3

    @cached_property
    def _axis_gains(self) -> tuple[Array, Mask]:
        """(3, joints): the most that each joint moves the tool along x, y and z for one unit.

        Also where that is a constant, as for a SCARA's slide. Only those entries have a sign.
        """
        gains = np.outer(self._curvature, self._turning) + (1 - self._turning)
        steady = np.zeros(gains.shape, bool)
        if self._slide is not None:
            gains[:, self._slide] = self.jacobian(self.home)[:3, self._slide].round(_GAIN_DECIMALS)
            steady[:, self._slide] = True
        return gains, steady

    @property
    def _fingerprint(self) -> str:
        """Equal for two arms only if a path planned for one is right for the other."""
        limits = [self.lower, self.upper, self.max_speed, self.max_acceleration, self.max_jerk]
        limits += [] if self.box is None else [np.ravel(self.box)]
        # Adding 0.0 turns -0.0, which has other bytes, into 0.0.
        rounded = np.concatenate([*limits, self._geometry]).round(_FINGERPRINT_DECIMALS) + 0.0
        names = repr((type(self).__name__, self.joint_names)).encode()
        names += (self._setup.equipment.summary + self._scene.summary).encode()
        return f"{zlib.crc32(names + rounded.tobytes()):08x}"

    @cached_property
    def _geometry(self) -> Array:
        """Numbers that differ for arms of different shapes."""
        q = np.linspace(*_GENERIC_VALUES, len(self.joint_names))
        return np.append(self._chain.forward(q, self.tool), self._chain.jacobian(q, self.tool))


class HasArm(Protocol):
    """Something that has an arm, such as a `Cell`, and so may stand wherever an arm does."""

    @property
    def arm(self) -> Arm:
        """The arm itself."""
        ...


def checked_arm(given: Arm | HasArm) -> Arm:
    """Return the arm, or a cell's arm. Raises InputError for anything else."""
    arm = given if isinstance(given, Arm) else getattr(given, "arm", None)
    if not isinstance(arm, Arm):
        raise InputError(f"this needs an Arm, such as Scara.load(), or a Cell, got {given!r:.60}")
    return arm
