"""The public SCARA: checks its inputs, changes frames, and calls the closed forms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray

from scarakit._arm.arm import Arm, Jog, OffPath, Solution
from scarakit._arm.prepared import PreparedIK
from scarakit._arm.setup import Setup
from scarakit._errors import InputError, Unreachable, unknown_name
from scarakit._geometry import (
    Array,
    Pose,
    Vector,
    as_array,
    as_rows,
    as_vector,
    check_rotation,
    show,
)
from scarakit._scara import batch, formulas, tilted, workspace
from scarakit._scara.recognition import recognise
from scarakit._scara.refusals import SIDE_NAMES, why_not
from scarakit._scara.solver import Solver

if TYPE_CHECKING:
    from scarakit._arm.symbolic import SymbolicArm

_BOTH = (1.0, -1.0)  # a side is the sign of the bend: +1 for the right elbow, -1 for the left
_SIDES = {None: _BOTH, "right": (1.0,), "left": (-1.0,)}
# At a microsecond a call, each look-up shows, and Pose's own constructor would double the time.
_new, _forward = tuple.__new__, formulas.forward
_BLOCK = 8192  # poses at a time, so that a batch stays in the processor's cache
_TILT_TOLERANCE = 2e-3  # rad; lets 3.14 stand for pi
_TILTS_ALLOWED = 6  # times the axes' tilt that is added to it, as each joint can tip the tool
_STRAIGHT = 1e-7  # the sine of a bend that is on neither side
_TRIAL_BEND = 0.1  # rad by which a straight elbow is tried to the right, to see if it has room
_INVERTIBLE = 0.1  # the sine of the least bend at which the controller inverts J
_EDGE = 0.02  # rad from full stretch or full fold at which a jog stops
_JOG_STRAIGHT = _EDGE / 10  # `_STRAIGHT` for a jog; an arm stopped at `_EDGE` keeps its side
_NO_SPEED = 1e-9  # m/s or rad/s; a lower speed is a rounding error
_LARGEST_QUICK = 1e9  # of z + yaw; NaN or infinity fails this test, and gets the full checks
_LARGEST = 1e100  # a value beyond this is as good as infinite


class Scara(Arm):
    """A SCARA arm, whose kinematics are solved in closed form.

    It has two turning joints with parallel axes, the shoulder and the elbow. It may also have a
    slide along those axes and a wrist that turns the tool, in any order. For the shipped arm::

        x = a1 cos(theta1) + a2 cos(theta1 + theta2)
        y = a1 sin(theta1) + a2 sin(theta1 + theta2)
        z = z0 - d3
        yaw = theta1 + theta2 (+ theta4, with a wrist)

    Make one with ``load``, ``from_urdf`` or ``from_dh``. ``Arm`` describes those, and the other
    attributes and methods that every arm has.

    Attributes:
        a1: The inner link's length, from the shoulder's axis to the elbow's, in m.
        a2: The outer link's length, from the elbow's axis to the wrist's or to the tool, in m.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> q = arm.inverse([0.3, 0.1, 0.15], elbow="right")
        >>> [round(value, 3) for value in arm.forward(q)[:3]]
        [0.3, 0.1, 0.15]
    """

    def __init__(self, setup: Setup):
        super().__init__(setup)
        self._layout = layout = recognise(setup)
        self._last_solver = Solver(layout, self.lower, self.upper)
        self._count = len(self.joint_names)
        self._upright = np.array_equal(layout.plane, np.eye(3))
        # With exactly upright axes, the formulas hold in the base frame as they stand.
        self._plain = self._upright and self._solver.exact
        self._plain_count = self._count if self._plain else -1
        self._slide, self._wrist = layout.slide, layout.wrist
        self.plane = layout.plane
        self.a1, self.a2 = layout.a1, layout.a2
        self.reach = layout.a1 + layout.a2 + layout.a3
        self.has_yaw = layout.wrist is not None
        start = {i: setup.start[n] for i, n in enumerate(self.joint_names) if n in setup.start}
        self.home = workspace.home_pose(layout, self.lower, self.upper, start)

    @property
    def _solver(self) -> Solver:
        """A solver for the joints' ranges as they are now."""
        solver, lower, upper = self._last_solver, self.lower, self.upper
        if (lower.tobytes(), upper.tobytes()) != solver.key:
            solver = self._last_solver = Solver(self._layout, lower, upper)
        return solver

    @cached_property
    def _curvature(self) -> Sequence[float]:
        """Along its axes, a SCARA's tool moves in straight lines."""
        sideways = np.linalg.norm(self.plane[:, :2], axis=1) + 2 * self._layout.tilt
        bounds: list[float] = (self.reach * sideways).tolist()
        return bounds

    def forward(self, q: Vector) -> Pose:
        """Find where the tool is at these joint values: the forward kinematics.

        Args:
            q: One value for each joint, in rad or m. The joints' limits are not checked.

        Returns:
            The tool's x, y, z and yaw in the base frame, in m and rad. The yaw is not wrapped, so
            it may be beyond pi.

        Raises:
            InputError: ``q`` is not one finite number for each joint.

        Example:
            >>> pose = scarakit.Scara.load().forward([0.0, 0.0, 0.05])
            >>> round(pose.x, 3), round(pose.z, 3)
            (0.4, 0.15)
        """
        try:  # the quick way, in which a value that is no finite number shows in the result
            values: Any = q.tolist() if type(q) is ndarray else q
            if len(values) == self._plain_count:
                pose = _forward(self._layout, values)
                if -_LARGEST_QUICK < pose[2] + pose[3] < _LARGEST_QUICK:
                    return _new(Pose, pose)
        except (TypeError, ValueError, LookupError, OverflowError):
            pass
        return Pose(*self.forward_many(self._joint_values(q)[None])[0].tolist())

    def forward_many(self, qs: Array | Sequence[Vector]) -> Array:
        """Do ``forward`` for n sets of joint values at once; see ``Arm.forward_many``."""
        rows = as_rows(qs, "the joint values", self._count)
        with np.errstate(invalid="ignore"):
            poses: Array = (batch if self._last_solver.exact else tilted).forward(
                self._layout, rows
            )
        if not self._upright:
            poses[:, :3] = poses[:, :3] @ self.plane.T
        return poses

    def inverse(self, pose: Vector, seed: Vector | None = None, elbow: str | None = None) -> Array:
        """Find joint values that put the tool at a pose: the inverse kinematics.

        The two links and the line to the target, of length r, make a triangle. For the shipped
        arm the law of cosines gives two solutions, and theta2 > 0 is the right elbow::

            cos(theta2) = (r^2 - a1^2 - a2^2) / (2 a1 a2)
            theta1 = atan2(y, x) - atan2(a2 sin(theta2), a1 + a2 cos(theta2))

        Args:
            pose: (x, y, z[, yaw]) in the base frame, in m and rad. Without a yaw, that of the seed
                is kept. An arm without a wrist ignores the yaw.
            seed: The joint values to stay near; by default ``home``.
            elbow: "right" or "left" to allow only that side, or None for either.

        Returns:
            The solution within the joints' limits that is nearest the seed, in rad and m.

        Raises:
            Unreachable: There is no such solution. The message says why, with numbers.
            InputError: An argument is malformed.

        Example:
            >>> scarakit.Scara.load().inverse([0.225, 0.175, 0.15], elbow="left").round(3).tolist()
            [1.322, -1.571, 0.05]
        """
        return np.array(self._solutions(pose, seed, elbow, True)[-1][2])

    def inverse_all(self, pose: Vector | Array, seed: Vector | None = None) -> list[Solution]:
        """Find the solution of the inverse kinematics for each side of the elbow.

        Args:
            pose: (x, y, z[, yaw]), in m and rad, or a 4x4 pose that does not tilt the tool.
            seed: The joint values to stay near; by default ``home``.

        Returns:
            Up to two solutions within the joints' limits, with the nearest to the seed first. The
            list is empty if the pose is unreachable.

        Raises:
            InputError: The pose or the seed is malformed.

        Example:
            >>> [one.elbow for one in scarakit.Scara.load().inverse_all([0.3, 0.1, 0.15])]
            ['right', 'left']
        """
        try:
            return self._solve(pose, seed, None)
        except Unreachable:
            return []

    def inverse_many(
        self, poses: Array | Sequence[Vector], seed: Vector | None = None, elbow: str | None = None
    ) -> Array:
        """Do ``inverse`` for n poses at once.

        Args:
            poses: Rows of (x, y, z[, yaw]), in m and rad, with the shape (n, 3) or (n, 4).
            seed: One set of joint values to stay near, or one for each pose, with the shape
                (n, joints); by default ``home``.
            elbow: "right" or "left" to allow only that side, or None for either.

        Returns:
            The joint values, with the shape (n, joints). An unreachable pose gets a row of NaN.

        Raises:
            InputError: An argument is malformed.
        """
        rows = as_rows(poses, "the poses", 3, 4)
        seeds = self.home if seed is None else as_array(seed, "the seed")
        if seeds.shape != (len(rows), self._count) or not np.isfinite(seeds).all():
            seeds = self._joint_values(seeds, "the seed")
        sides = _sides(elbow)
        targets = np.empty((4, len(rows))).T
        targets[:, :3] = rows[:, :3] if self._upright else rows[:, :3] @ self.plane
        given = rows.shape[1] == 4 and self.has_yaw
        targets[:, 3] = rows[:, 3] if given else self.forward_many(np.atleast_2d(seeds))[:, 3]
        found = np.empty((len(rows), self._count))
        with np.errstate(invalid="ignore", over="ignore"):
            for first in range(0, len(rows), _BLOCK):
                block = slice(first, first + _BLOCK)
                block_seeds = seeds[block] if seeds.ndim == 2 else seeds
                found[block] = self._solver.many(targets[block], block_seeds, sides)
        return found

    def prepare_ik(self) -> PreparedIK:
        """Prepare for many calls of the inverse kinematics in a row.

        Returns:
            A compiled solver with the answers of ``inverse``, in a fraction of its time.
        """
        from scarakit._scara.prepared import PreparedScara

        return PreparedScara(self)

    def task_jacobian(self, q: Vector) -> Array:
        """Find the square Jacobian J of the coordinates that the arm controls.

        The tool's velocity is V = J W for the joint rates W. The determinant of J is in proportion
        to a1 a2 sin(theta2), so J has no inverse at full stretch and at full fold.

        Args:
            q: The joint values, in rad and m.

        Returns:
            J, with the shape (joints, joints). Its rows are for x and y, then z if there is a
            slide, and then the yaw if there is a wrist. They are along the axes of ``plane``.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """
        rows: Array = self._task_rows @ self.jacobian(q)
        return rows

    @cached_property
    def _task_rows(self) -> Array:
        """The matrix that takes a twist in the base frame to the task's rates."""
        rows = np.kron(np.eye(2), self.plane.T).astype(float)
        return rows[[True, True, self._slide is not None, False, False, self.has_yaw]]

    def symbolic(self) -> SymbolicArm:
        """Write the textbook's formulas, with the symbols ``a1`` and ``a2`` for the links' lengths.

        An arm whose axes are not exactly parallel gets the plain product of its joints' transforms.

        Returns:
            The forward kinematics, the Jacobian and its determinant, as SymPy expressions.

        Raises:
            MissingDependency: SymPy is not installed.
        """
        from scarakit._arm.symbolic import matrix
        from scarakit._scara.symbolic import scara_formulas

        if not self._last_solver.exact:
            product = super().symbolic()
            product._rows = matrix(self._task_rows)
            return product
        rotation = self.matrix(np.zeros(self._count))[:3, :3]
        return scara_formulas(self._layout, self.joint_names, rotation, self._task_rows)

    def _outlines(self) -> list[Array]:
        return self.workspace()

    def singularity_distance(self, q: Vector) -> float:
        """Measure the distance from a singularity, as ``abs(sin(bend))`` of the elbow's bend.

        Args:
            q: The joint values, in rad and m.

        Returns:
            0 at full stretch and at full fold, and 1 with the elbow at a right angle.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """
        return abs(math.sin(formulas.bend_of(self._layout, self._joint_values(q).tolist())))

    def elbow(self, q: Vector) -> str:
        """Tell which side the elbow is on.

        Args:
            q: The joint values, in rad and m.

        Returns:
            "right" if the outer link is turned anticlockwise from the inner one, as seen from
            above, and "left" if clockwise. It is "" at full stretch and at full fold.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """
        sine = math.sin(formulas.bend_of(self._layout, self._joint_values(q).tolist()))
        return SIDE_NAMES[math.copysign(1.0, sine)] if abs(sine) > _STRAIGHT else ""

    def workspace(self, height: float = 0.0) -> list[Array]:
        """Outline where the wrist's axis, or the tool of an arm without a wrist, can go.

        Args:
            height: How far along "up" the outlines are drawn, in m. It does not change their shape.

        Returns:
            A closed outline for each side that the elbow can take. Each is an array of points in
            the base frame, in m, with the shape (n, 3).
        """
        outlines = workspace.outlines(self._layout, self.lower, self.upper)
        return [points @ self.plane.T[:2] + height * self.plane[:, 2] for points in outlines]

    def _solve(
        self, pose: Vector | Array, seed: Vector | None, elbow: str | None
    ) -> list[Solution]:
        found = sorted(self._solutions(pose, seed, elbow, False))
        return [Solution(np.array(q), SIDE_NAMES[side]) for _, side, q in found]

    def _solutions(
        self, pose: Vector | Array, seed: Vector | None, elbow: str | None, nearest: bool
    ) -> list[tuple[float, float, list[float]]]:
        """The solutions as `Solver.one` gives them. Raises Unreachable if there are none."""
        seed = self.home if seed is None else seed
        near = _floats(seed, self._count) or self._joint_values(seed, "the seed").tolist()
        given = target = _floats(pose, 4) or self._complete(pose, near)
        if not self._upright:
            target = [*(np.array(given[:3]) @ self.plane).tolist(), given[3]]
        sides = _BOTH if elbow is None else _sides(elbow)
        found = self._solver.one(target, near, sides, nearest)
        if not found:
            reason = why_not(self, self._solver, target, sides)
            raise Unreachable(f"cannot reach {show(given[:3], 6)}: {reason}")
        return found

    def _complete(self, pose: Vector | Array, seed: list[float]) -> list[float]:
        """x, y, z and yaw from any form of a pose."""
        values = as_array(pose, "the pose")
        if values.shape == (4, 4):
            if not _floats(values.ravel(), 16):
                raise InputError("the pose must be finite")
            check_rotation(values[:3, :3])
            return [*values[:3, 3].tolist(), self._yaw_of(values[:3, :3])]
        numbers: list[float] = as_vector(values, "the pose (x, y, z[, yaw])", 3, 4).tolist()
        return numbers if len(numbers) == 4 else [*numbers, self.forward(seed).yaw]

    def _yaw_of(self, rotation: Array) -> float:
        """The yaw of an orientation, which must not tilt the tool."""
        layout = self._layout
        (x, up_x), (y, up_y), (_, up_z) = (self.plane.T @ rotation @ self._pointer_and_up).tolist()
        tilt = math.atan2(math.hypot(up_x, up_y), up_z)
        if tilt > _TILT_TOLERANCE + _TILTS_ALLOWED * layout.tilt:
            raise Unreachable(
                f"the pose has a tilt of {math.degrees(tilt):.3g} deg from the tool's own "
                "direction, and a SCARA can only turn its tool about its axes"
            )
        return math.atan2(y, x)

    @cached_property
    def _pointer_and_up(self) -> Array:
        """(3, 2): the axis whose heading is the yaw, and "up", both in the tool's frame."""
        in_plane = np.column_stack([self._layout.pointer, [0.0, 0.0, 1.0]])
        columns: Array = self.matrix(np.zeros(self._count))[:3, :3].T @ self.plane @ in_plane
        return columns

    def _follow(self, poses: Array, start: Array, origin: Array) -> Array:
        if not self._upright:
            poses = np.column_stack([poses[:, :3] @ self.plane, poses[:, 3]])
        side = self._side(origin.tolist(), _STRAIGHT)
        qs, exist = self._solver.along(poses, side, start)
        if not exist.all():
            first = int(np.argmin(exist))
            raise OffPath(first, why_not(self, self._solver, poses[first].tolist(), [side]))
        return qs

    def _side(self, q: Sequence[float], straight: float) -> float:
        """The elbow's side; where it is straight, the side that has room."""
        layout = self._layout
        bend = formulas.bend_of(layout, q)
        if abs(math.sin(bend)) > straight:
            return math.copysign(1.0, math.sin(bend))
        rightward = q[layout.elbow] + layout.elbow_sign * math.copysign(_TRIAL_BEND, math.cos(bend))
        return 1.0 if self.lower[layout.elbow] <= rightward <= self.upper[layout.elbow] else -1.0

    def _placement(self, q: Sequence[float]) -> tuple[list[float], list[float]]:
        if not self._plain:
            return super()._placement(q)
        *position, yaw = formulas.forward(self._layout, q)
        # The quaternion (0, 0, s, c) of the turn about z, times that of the tool at q = 0.
        c, s = math.cos((yaw - self._layout.yaw0) / 2), math.sin((yaw - self._layout.yaw0) / 2)
        x, y, z, w = self._quaternion_at_zero
        return position, [c * x - s * y, c * y + s * x, c * z + s * w, c * w - s * z]

    @cached_property
    def _quaternion_at_zero(self) -> list[float]:
        return super()._placement([0.0] * self._count)[1]

    def _twist(self, q: Sequence[float], rates: Sequence[float]) -> list[float]:
        if not self._plain:
            return super()._twist(q, rates)
        *linear, yaw_rate = formulas.velocity(self._layout, q, rates)
        return [*linear, 0.0, 0.0, yaw_rate]

    def _task_error(self, target: Sequence[float], q: Sequence[float]) -> list[float]:
        a, b = formulas.forward(self._layout, target), formulas.forward(self._layout, q)
        return [a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]]

    def _task_velocity(self, q: Sequence[float], rates: Sequence[float]) -> list[float]:
        return formulas.velocity(self._layout, q, rates)

    def _joint_rates(self, q: Sequence[float], velocity: Sequence[float]) -> list[float] | None:
        bend = formulas.bend_of(self._layout, q)
        if abs(math.sin(bend)) < _INVERTIBLE:
            return None
        return formulas.joint_rates(self._layout, q, bend, velocity)

    def _jog(self, q: Sequence[float], twist: Sequence[float]) -> Jog:
        layout = self._layout
        if not self._upright:
            twist = (np.reshape(twist, (2, 3)) @ self.plane).ravel().tolist()
        # The bend as an angle from full stretch, kept where J can be inverted.
        side = self._side(q, _JOG_STRAIGHT)
        opening = abs(math.remainder(formulas.bend_of(layout, q), math.tau))
        bend = side * min(max(opening, _EDGE), math.pi - _EDGE)
        rates = formulas.joint_rates(layout, q, bend, [*twist[:3], twist[5]])
        folding = side * layout.elbow_sign * rates[layout.elbow]
        room = max((math.pi - opening if folding > 0 else opening) - _EDGE, 0.0)
        unable = {
            "a tilt": math.hypot(twist[3], twist[4]),
            "a yaw without a wrist": 0.0 if self.has_yaw else abs(twist[5]),
            "a change of height without a slide": abs(twist[2]) if self._slide is None else 0.0,
        }
        noticeable = _NO_SPEED + 2 * layout.tilt * math.hypot(*twist)
        ignored = " or ".join(what for what, size in unable.items() if size > noticeable)
        moving = abs(folding) > _NO_SPEED + noticeable / (self.a2 * abs(math.sin(bend)))
        return Jog(rates, room / abs(folding) if moving else math.inf, ignored)


def _floats(values: Any, count: int) -> list[float] | None:
    """The quick way for well-formed input; None sends the caller to the checks that say why not."""
    try:
        numbers: list[float] = values.tolist() if type(values) is ndarray else [*values]
        return numbers if len(numbers) == count and math.hypot(*numbers) < _LARGEST else None
    except (TypeError, OverflowError):
        return None


def _sides(elbow: str | None) -> tuple[float, ...]:
    try:
        return _SIDES[elbow]
    except (KeyError, TypeError):
        raise InputError(unknown_name("elbow", str(elbow), ("right", "left"))) from None
