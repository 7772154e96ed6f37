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
from scarakit._geometry import Array, Pose, Vector, as_array, as_rows, as_vector, show
from scarakit._scara import batch, formulas, tilted, workspace
from scarakit._scara.recognition import recognise
from scarakit._scara.refusals import SIDE_NAMES, why_not
from scarakit._scara.solver import Solver

if TYPE_CHECKING:
    from scarakit._arm.symbolic import SymbolicArm

_BOTH = (1.0, -1.0)
_SIDES = {None: _BOTH, "right": (1.0,), "left": (-1.0,)}
# At a microsecond a call, each look-up shows, and Pose's own constructor would double the time.
_new, _forward = tuple.__new__, formulas.forward
_BLOCK = 8192  # poses at a time, so that a batch stays in the processor's cache
_TILT_TOLERANCE = 2e-3  # rad; lets 3.14 stand for pi
_STRAIGHT = 1e-7  # the sine of a bend that is on neither side
_INVERTIBLE = 0.1  # the sine of the least bend at which the controller inverts J
_EDGE = 0.02  # rad from full stretch or full fold at which a jog stops


class Scara(Arm):
    """Two turning joints with parallel axes, and optionally a slide and a wrist, in any order."""

    def __init__(self, setup: Setup):
        super().__init__(setup)
        self._layout = layout = recognise(setup)
        self._last_solver = Solver(layout, self.lower, self.upper)
        self._count = len(self.joint_names)
        self._upright = np.array_equal(layout.plane, np.eye(3))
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
        if lower.tolist() != solver.lower or upper.tolist() != solver.upper:
            solver = self._last_solver = Solver(self._layout, lower, upper)
        return solver

    @cached_property
    def _curvature(self) -> Sequence[float]:
        """Along its axes, a SCARA's tool moves in straight lines."""
        sideways = np.linalg.norm(self.plane[:, :2], axis=1) + 2 * self._layout.tilt
        bounds: list[float] = (self.reach * sideways).tolist()
        return bounds

    def forward(self, q: Vector) -> Pose:
        try:  # the quick way, in which a value that is no finite number shows in the result
            values: Any = q.tolist() if type(q) is ndarray else q
            if len(values) == self._plain_count:
                pose = _forward(self._layout, values)
                if -1e9 < pose[2] + pose[3] < 1e9:
                    return _new(Pose, pose)
        except (TypeError, ValueError, LookupError, OverflowError):
            pass
        return Pose(*self.forward_many(self._joint_values(q)[None])[0].tolist())

    def forward_many(self, qs: Array | Sequence[Vector]) -> Array:
        rows = as_rows(qs, "the joint values", self._count)
        with np.errstate(invalid="ignore"):
            poses: Array = (batch if self._last_solver.exact else tilted).forward(
                self._layout, rows
            )
        if not self._upright:
            poses[:, :3] = poses[:, :3] @ self.plane.T
        return poses

    def inverse(self, pose: Vector, seed: Vector | None = None, elbow: str | None = None) -> Array:
        return np.array(self._solutions(pose, seed, elbow, True)[-1][2])

    def inverse_all(self, pose: Vector | Array, seed: Vector | None = None) -> list[Solution]:
        try:
            return self._solve(pose, seed, None)
        except Unreachable:
            return []

    def inverse_many(
        self, poses: Array | Sequence[Vector], seed: Vector | None = None, elbow: str | None = None
    ) -> Array:
        """(n, 3 or 4) to (n, joints), with rows of NaN where a pose is unreachable.

        `seed` is one set of joint values, or one for each pose.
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
                own_seeds = seeds[block] if seeds.ndim == 2 else seeds
                found[block] = self._solver.many(targets[block], own_seeds, sides)
        return found

    def prepare_ik(self) -> PreparedIK:
        """A compiled solver with the answers of `inverse`, in a fraction of its time."""
        from scarakit._scara.prepared import PreparedScara

        return PreparedScara(self)

    def task_jacobian(self, q: Vector) -> Array:
        """The square Jacobian: x, y, then z with a slide and yaw with a wrist, along `plane`."""
        rows: Array = self._task_rows @ self.jacobian(q)
        return rows

    @cached_property
    def _task_rows(self) -> Array:
        """The matrix that takes a twist in the base frame to the task's rates."""
        rows = np.kron(np.eye(2), self.plane.T).astype(float)
        return rows[[True, True, self._slide is not None, False, False, self.has_yaw]]

    def symbolic(self) -> SymbolicArm:
        """The textbook's formulas, with the symbols `a1` and `a2` for the links' lengths.

        An arm whose axes are not exactly parallel gets the plain product of its joints' transforms.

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
        """|sin| of the elbow's bend: 0 at full stretch and full fold, 1 at a right angle."""
        return abs(math.sin(formulas.bend_of(self._layout, self._joint_values(q).tolist())))

    def elbow(self, q: Vector) -> str:
        sine = math.sin(formulas.bend_of(self._layout, self._joint_values(q).tolist()))
        return SIDE_NAMES[math.copysign(1.0, sine)] if abs(sine) > _STRAIGHT else ""

    def workspace(self, height: float = 0.0) -> list[Array]:
        """Closed outlines (n, 3), in the base frame, of where the wrist's axis can go."""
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
            return [*values[:3, 3].tolist(), self._yaw_of(values[:3, :3])]
        numbers: list[float] = as_vector(values, "the pose (x, y, z[, yaw])", 3, 4).tolist()
        return numbers if len(numbers) == 4 else [*numbers, self.forward(seed).yaw]

    def _yaw_of(self, rotation: Array) -> float:
        """The yaw of an orientation, which must not tilt the tool."""
        layout = self._layout
        (x, up_x), (y, up_y), (_, up_z) = (self.plane.T @ rotation @ self._pointer_and_up).tolist()
        tilt = math.atan2(math.hypot(up_x, up_y), up_z)
        if tilt > _TILT_TOLERANCE + 6 * layout.tilt:
            raise Unreachable(
                f"the pose has a tilt of {math.degrees(tilt):.3g} deg from the tool's own "
                "direction, and a SCARA can only turn its tool about its axes"
            )
        return math.atan2(y, x)

    @cached_property
    def _pointer_and_up(self) -> Array:
        """As columns, in the tool's own frame."""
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
        rightward = q[layout.elbow] + layout.elbow_sign * math.copysign(0.1, math.cos(bend))
        return 1.0 if self.lower[layout.elbow] <= rightward <= self.upper[layout.elbow] else -1.0

    def _placement(self, q: Sequence[float]) -> tuple[list[float], list[float]]:
        if not self._plain:
            return super()._placement(q)
        *position, yaw = formulas.forward(self._layout, q)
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
        side = self._side(q, _EDGE / 10)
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
        noticeable = 1e-9 + 2 * layout.tilt * math.hypot(*twist)
        ignored = " or ".join(what for what, size in unable.items() if size > noticeable)
        moving = abs(folding) > 1e-9 + noticeable / (self.a2 * abs(math.sin(bend)))
        return Jog(rates, room / abs(folding) if moving else math.inf, ignored)


def _floats(values: Any, count: int) -> list[float] | None:
    """The quick way for well-formed input; None sends the caller to the checks that say why not."""
    try:
        numbers: list[float] = values.tolist() if type(values) is ndarray else [*values]
        return numbers if len(numbers) == count and math.hypot(*numbers) < 1e100 else None
    except (TypeError, OverflowError):
        return None


def _sides(elbow: str | None) -> tuple[float, ...]:
    try:
        return _SIDES[elbow]
    except (KeyError, TypeError):
        raise InputError(unknown_name("elbow", str(elbow), ("right", "left"))) from None
