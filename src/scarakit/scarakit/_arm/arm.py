"""The protocol through which paths and the controller know an arm."""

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
_PER_JOINT = ("lower", "upper", "max_speed", "max_acceleration", "max_jerk")


class Solution(NamedTuple):
    """Joint values, and the elbow's side: "right", "left", or "" where the arm has none."""

    q: Array
    elbow: str


class OffPath(Unreachable):
    """The arm cannot follow a row of poses beyond this one."""

    def __init__(self, index: int, reason: str):
        super().__init__(reason)
        self.index = index


class Jog(NamedTuple):
    """The joint rates for a twist, and how long they could go on before the edge of the reach."""

    rates: list[float]
    seconds_left: float = math.inf
    ignored: str = ""  # says which part of the twist the arm cannot make


class Arm(ABC):
    """A chain of joints from a base link to a tool link, with its limits.

    A kind of arm supplies the abstract methods and sets the attributes listed here. The methods
    that the controller calls in every cycle take and return plain lists, which is several times as
    fast as numpy at this size.

    `lower`, `upper`, `max_speed`, `max_acceleration`, `max_jerk` and `box` are the only place where
    the limits are held. A change to them holds for every later solution, plan and motion.
    """

    home: Array  # the default start pose: within the limits, away from singularity
    plane: Array  # 3x3; its columns are a drawing's x and y, and "up", in the base frame
    reach: float  # m, the size of the arm
    has_yaw: bool  # whether the tool's yaw can be chosen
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
        """Read a URDF or xacro file; without one, the shipped arm, which `wrist`... `z0` shape."""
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
        """From the text of a URDF, such as `robot_description`."""
        return cls._from_text(text, "the robot description", options)

    @classmethod
    def from_dh(cls, table: Table, **options: Unpack[ArmOptions]) -> Self:
        """From a Denavit-Hartenberg table."""
        return cls(set_up(model_from_dh(table), options))

    @classmethod
    def _from_text(
        cls, text: str, source: str, options: ArmOptions, fallback_limits: PathLike | None = None
    ) -> Self:
        model = parse_urdf(text, source)
        return cls(set_up(model, options, initial_positions(text), fallback_limits))

    @abstractmethod
    def forward(self, q: Vector) -> Pose:
        """The tool's pose at these joint values."""

    @abstractmethod
    def forward_many(self, qs: Array | Sequence[Vector]) -> Array:
        """(n, joints) to (n, 4): x, y, z, yaw."""

    @abstractmethod
    def inverse(self, pose: Vector, seed: Vector | None = None, elbow: str | None = None) -> Array:
        """The joint values nearest `seed` for (x, y, z[, yaw]), or raise Unreachable."""

    @abstractmethod
    def inverse_all(self, pose: Vector | Array, seed: Vector | None = None) -> list[Solution]:
        """Every solution that the arm knows for (x, y, z[, yaw]) or a 4x4 pose, nearest first."""

    @abstractmethod
    def singularity_distance(self, q: Vector) -> float:
        """0 at a singularity, up to 1 far from any."""

    def matrix(self, q: Vector) -> Array:
        """The tool's 4x4 pose in the base frame."""
        return self._chain.forward(self._joint_values(q), self._setup.tip)

    def jacobian(self, q: Vector) -> Array:
        """(6, joints), linear rows first, in the base frame."""
        return self._chain.jacobian(self._joint_values(q), self._setup.tip)

    def elbow(self, q: Vector) -> str:
        """The side that the elbow is on, or "" where it is straight or the arm has no sides."""
        return ""

    def prepare_ik(self) -> PreparedIK:
        """A compiled solver, for many calls of the inverse kinematics in a row."""
        raise NotImplementedError

    def symbolic(self) -> SymbolicArm:
        """The forward kinematics, the Jacobian and its determinant as SymPy expressions.

        Raises:
            MissingDependency: SymPy is not installed.
        """
        from scarakit._arm.symbolic import chain_formulas

        return chain_formulas(self._chain, self._setup.tip)

    def plot(self, q: Vector | None = None, axes: Any = None) -> Any:
        """Draw the arm from above with matplotlib, and return the axes.

        The ellipse at the tool is the manipulability ellipse: where the tool would get in a quarter
        of a second, with joint rates of length 1. At a singularity it is flat.

        Args:
            q: The joint values, in rad and m; by default `home`.
            axes: Those to draw on; by default, those of a new figure of pyplot.
        """
        from scarakit._arm.display import draw_arm

        q = self.home if q is None else self._joint_values(q)
        axes = axes or require("matplotlib.pyplot", "a plot").subplots()[1]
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
        """Others with the pose of `q`, that keep off the limits; none without a spare joint."""
        return []

    def _yaw_of(self, rotation: Array) -> float:
        """The heading of the tool's x axis, or of its z axis where x points up or down."""
        x, y, _ = rotation[:, 0 if abs(rotation[2, 0]) < 0.9 else 2]
        return math.atan2(y, x)

    @abstractmethod
    def _task_error(self, target: Sequence[float], q: Sequence[float]) -> list[float]:
        """The tool's way from `q` to `target`: three linear entries, then the angular ones."""

    @abstractmethod
    def _task_velocity(self, q: Sequence[float], rates: Sequence[float]) -> list[float]:
        """V = J W, in the coordinates of `_task_error`."""

    @abstractmethod
    def _joint_rates(self, q: Sequence[float], velocity: Sequence[float]) -> list[float] | None:
        """W = J^-1 V; None where J is too near singular, or does not determine W."""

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
        kin = self
        if load.tool != self._setup.load.tool:
            if (key := ("arm", load.tool)) not in self._derived:
                self._derived[key] = type(self)(self._setup.carrying(load))
            kin = self._derived[key]
        arm = copy.copy(kin)
        arm._setup, arm._derived = replace(kin._setup, load=load), self._derived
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
        limit = self.lower[joint] if value < self.lower[joint] else self.upper[joint]
        digits = min(max(4, 2 - math.floor(math.log10(abs(value - limit) + 1e-12))), 10)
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
        poses = [self.home + turn * spread * self._turning for turn in (0.0, -1.0, 1.0, 2.0)]
        levers = np.max([np.linalg.norm(self.jacobian(q)[:3], axis=0) for q in poses], axis=0)
        found: list[float] = np.maximum(levers, _LEAST_LEVER).tolist()
        return found

    @cached_property
    def _turning(self) -> Array:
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
            gains[:, self._slide] = self.jacobian(self.home)[:3, self._slide].round(9)
            steady[:, self._slide] = True
        return gains, steady

    @property
    def _fingerprint(self) -> str:
        """Equal for two arms only if a path planned for one is right for the other."""
        limits = [self.lower, self.upper, self.max_speed, self.max_acceleration, self.max_jerk]
        limits += [] if self.box is None else [np.ravel(self.box)]
        rounded = np.concatenate([*limits, self._geometry]).round(8) + 0.0
        names = repr((type(self).__name__, self.joint_names)).encode()
        names += (self._setup.equipment.summary + self._scene.summary).encode()
        return f"{zlib.crc32(names + rounded.tobytes()):08x}"

    @cached_property
    def _geometry(self) -> Array:
        """Numbers that differ for arms of different shapes."""
        q = np.linspace(0.3, 0.9, len(self.joint_names))
        return np.append(self._chain.forward(q, self.tool), self._chain.jacobian(q, self.tool))


class HasArm(Protocol):
    """A `Cell`, which may stand wherever an arm does."""

    @property
    def arm(self) -> Arm: ...


def checked_arm(given: Arm | HasArm) -> Arm:
    """The arm, or a cell's; an InputError for anything else."""
    arm = given if isinstance(given, Arm) else getattr(given, "arm", None)
    if not isinstance(arm, Arm):
        raise InputError(f"this needs an Arm, such as Scara.load(), or a Cell, got {given!r:.60}")
    return arm
