"""Any serial arm behind the protocol that paths and the controller use."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm, Jog, OffPath, Solution
from scarakit._arm.prepared import PreparedIK
from scarakit._arm.setup import Setup
from scarakit._errors import InputError, ModelError, Unreachable, unknown_name
from scarakit._geometry import (
    Array,
    Pose,
    Vector,
    as_array,
    as_rows,
    as_vector,
    quaternion_from_rotation,
    show,
)
from scarakit._ik.body import TOLERANCE
from scarakit._ik.kernels.algebra import compose, inverse, log, quat, rotate
from scarakit._ik.serial_chain import SerialChain
from scarakit._ik.serial_search import Searcher

_INVERTIBLE = 0.05  # the least singularity distance at which the controller inverts J
_EDGE = 0.02  # the singularity distance at which a jog stops
_PROBE = 1e-5

MAX_JOINTS = 200  # the search for a home pose grows with the cube of their number


class SerialArm(Arm):
    """Any chain of revolute and prismatic joints, by the general solver. "Up" is the base's z.

    The tool keeps its orientation, turned about "up" by any change of yaw, as far as the arm can
    without giving up the position. Joints that are still free stay as near the start as they can,
    and keep the others off the ends of their ranges.
    """

    def __init__(self, setup: Setup):
        if setup.chain.nq > MAX_JOINTS:
            raise ModelError(
                f"the chain to {setup.tool!r} has {setup.chain.nq:,} joints, and an arm may have "
                f"{MAX_JOINTS}; load it as a body"
            )
        super().__init__(setup)
        self._serial = serial = SerialChain(setup.chain, setup.tip)
        self._last_searcher = Searcher(setup, serial, self.lower, self.upper)
        self.plane = np.eye(3)
        self.reach, self.has_yaw = serial.reach, serial.has_yaw
        self._takes_full_poses = serial.orientation_rank == 3
        self.home = self._searcher.home()
        self._solve(self.matrix(self.home), None, None)  # compiles the solver

    @property
    def _searcher(self) -> Searcher:
        """A searcher for the joints' ranges as they are now."""
        if not np.array_equal(self._last_searcher.ranges, [self.lower, self.upper]):
            self._last_searcher = Searcher(self._setup, self._serial, self.lower, self.upper)
        return self._last_searcher

    def forward(self, q: Vector) -> Pose:
        return Pose(*self.forward_many(self._joint_values(q)[None])[0].tolist())

    def forward_many(self, qs: Array | Sequence[Vector]) -> Array:
        poses = self._serial.poses(as_rows(qs, "the joint values", len(self.joint_names)))
        return np.column_stack([poses[:, :3], _yaws(poses)])

    def inverse(self, pose: Vector, seed: Vector | None = None, elbow: str | None = None) -> Array:
        return self._solve(pose, seed, elbow)[0].q

    def inverse_all(self, pose: Vector | Array, seed: Vector | None = None) -> list[Solution]:
        try:
            return self._solve(pose, seed, None)
        except Unreachable:
            return []

    def prepare_ik(self) -> PreparedIK:
        """A quick solver for 4x4 poses. It finds one solution, where `inverse` compares all."""
        from scarakit._ik.prepared import PreparedChain

        return PreparedChain(self._searcher._body, self._setup.tip, TOLERANCE, self.home)

    def singularity_distance(self, q: Vector) -> float:
        """The Jacobian's least singular value, as a share of the largest that the arm has."""
        return float(self._serial.clearance(self._serial.state([self._joint_values(q)]))[0])

    def elbow(self, q: Vector) -> str:
        """Only an arm whose first two turning joints are upright has sides."""
        return self._searcher.elbow(self._joint_values(q))

    def _solve(
        self, pose: Vector | Array, seed: Vector | None, elbow: str | None
    ) -> list[Solution]:
        if elbow not in (None, "right", "left"):
            raise InputError(unknown_name("elbow", str(elbow), ("right", "left")))
        near = self.home if seed is None else self._joint_values(seed, "the seed")
        values = as_array(pose, "the pose")
        if values.shape == (4, 4):
            target, insist = self._searcher.flat(values), True
        else:
            values = as_vector(values, "the pose (x, y, z[, yaw])", 3, 4)
            target = self._targets(values[None], near)[0]
            insist = len(values) == 4 and self.has_yaw
        try:
            found = [Solution(q, self.elbow(q)) for q in self._searcher.all(target, near, insist)]
            found = [one for one in found if elbow is None or one.elbow in ("", elbow)]
            if not found:
                raise Unreachable(f"no solution within the joints' limits has a {elbow} elbow")
        except Unreachable as refusal:
            raise Unreachable(f"cannot reach {show(target[:3], 6)}: {refusal}") from refusal
        return found

    def _postures(self, q: Array) -> list[Array]:
        spare = self._serial.redundant and self._takes_full_poses
        return self._searcher.postures(q) if spare else []

    def _targets(self, poses: Array, origin: Array) -> Array:
        """Positions and quaternions: the orientation at `origin`, turned to each pose's yaw."""
        held = self._serial.poses(origin[None])
        half = np.zeros(len(poses))
        if self.has_yaw and poses.shape[1] == 4:
            half = (poses[:, 3] - _yaws(held)) / 2
        turned = compose((0.0, 0.0, np.sin(half), np.cos(half)), quat(held[0], 3))  # type: ignore[arg-type]
        return np.column_stack([poses[:, :3], *turned])

    def _follow(self, poses: Array, start: Array, origin: Array) -> Array:
        return self._reach(self._targets(poses, origin), start, origin)

    def _follow_tilted(self, poses: Array, tilts: Array, start: Array, origin: Array) -> Array:
        held = self.matrix(origin)[:3, :3]
        tilted = np.array([quaternion_from_rotation(rotation) for rotation in tilts @ held])
        half = (poses[:, 3] - self._yaw_of(held)) / 2
        turned = compose((0.0, 0.0, np.sin(half), np.cos(half)), quat(tilted.T, 0))  # type: ignore[arg-type]
        return self._reach(np.column_stack([poses[:, :3], *turned]), start, origin)

    def _reach(self, targets: Array, start: Array, origin: Array) -> Array:
        qs = self._serial.follow(targets, start, origin, np.array([self.lower, self.upper]))
        if len(qs) == len(targets):
            return qs
        last = qs[-1] if len(qs) else start
        if len(qs) <= 1 and self.singularity_distance(last) < 1e-6:
            raise OffPath(len(qs), "the arm is at a singularity; leave it with a joint move")
        try:
            self._searcher.all(targets[len(qs)], last, self._serial.orientation_rank == 3)
        except Unreachable as refusal:
            raise OffPath(len(qs), str(refusal)) from refusal
        raise OffPath(len(qs), "the path meets a singularity, where a joint would have to jump")

    def _turns(self, qs: Array, poses: Array) -> Array:
        rotations = self._serial.poses(qs).T
        *axis, cosine = compose(quat(rotations[:, 1:], 3), inverse(quat(rotations[:, :-1], 3)))
        angles: Array = 2 * np.arctan2(np.linalg.norm(axis, axis=0), np.abs(cosine))
        return angles

    def _task_error(self, target: Sequence[float], q: Sequence[float]) -> list[float]:
        a, b = self._serial.poses(np.array([target, q])).tolist()
        turn = log(compose(quat(a, 3), inverse(quat(b, 3))))
        return [a[0] - b[0], a[1] - b[1], a[2] - b[2], *turn]

    def _task_velocity(self, q: Sequence[float], rates: Sequence[float]) -> list[float]:
        velocity: list[float] = (self._serial.state([q]).jacobians[0] @ rates).tolist()
        return velocity

    def _joint_rates(self, q: Sequence[float], velocity: Sequence[float]) -> list[float] | None:
        if self._serial.redundant:
            return None
        state = self._serial.state([q], velocity)
        return state.rates[0].tolist() if self._serial.clearance(state)[0] > _INVERTIBLE else None

    def _jog(self, q: Sequence[float], twist: Sequence[float]) -> Jog:
        serial = self._serial
        here = self._off_singularity(np.array(q, dtype=float))
        state = serial.state([here], twist)
        rates, clearance = state.rates[0], serial.clearance(state)[0]
        speed = math.hypot(*rates)
        if clearance < 1e-6:
            return Jog([0.0] * len(q), 0.0)
        lack = state.jacobians[0] @ rates - twist
        noticeable = 1e-9 + 0.02 * math.hypot(*twist)
        unable = {"a move off its surface": lack[:3], "such a turn": lack[3:] * any(twist[3:])}
        ignored = " or ".join(what for what, e in unable.items() if math.hypot(*e) > noticeable)
        ahead = serial.clearance(serial.state([here + rates * (_PROBE / (speed or 1.0))]))[0]
        falling = (clearance - ahead) / _PROBE
        room = max(self.singularity_distance(q) - _EDGE, 0.0)
        seconds = room / (falling * speed) if falling > 0.01 else math.inf
        return Jog(rates.tolist(), float(seconds), ignored)

    def _off_singularity(self, q: Array) -> Array:
        """q; or, where J cannot be inverted there, the nearest of a few places where it can."""
        serial = self._serial
        if serial.clearance(serial.state([q]))[0] > _EDGE / 2:
            return q
        way = np.sign(self.home - q) / self._levers * self.reach
        nearby = q + np.outer([0.01, -0.01, 0.02, -0.02, 0.04, -0.04, 0.08, -0.08], way)
        clearances = serial.clearance(serial.state(nearby))
        found: Array = nearby[np.argmax(clearances.clip(max=_EDGE / 2))]
        return found


def _yaws(poses: Array) -> Array:
    """The heading of the tool's x axis, or of its z axis where x points up or down."""
    rotations = quat(poses.T, 3)
    x, z = rotate(rotations, (1.0, 0.0, 0.0)), rotate(rotations, (0.0, 0.0, 1.0))
    east, north = np.where(np.abs(x[2]) < 0.9, np.array(x[:2]), np.array(z[:2]))
    yaws: Array = np.arctan2(north, east)
    return yaws
