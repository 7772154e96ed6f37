"""Any serial arm behind the protocol that paths and the controller use."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import STEEP, Arm, Jog, OffPath, Solution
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
_SINGULAR = 1e-6  # the singularity distance below which the arm is at the singularity
_DIFFERENCE_STEP = 1e-5  # rad along a jog, for the slope of the singularity distance
_APPROACHING = 0.01  # per rad; if that distance falls more slowly, no singularity is ahead
# A jog reports the part of a twist that the arm cannot make, if that exceeds this share of the
# twist, plus a floor in m/s or rad/s for rounding.
_NOTICEABLE_SHARE, _NOTICEABLE_FLOOR = 0.02, 1e-9
# rad towards home and away from it, nearest first, at which a way off a singularity is sought
_ESCAPE_STEPS = [0.01, -0.01, 0.02, -0.02, 0.04, -0.04, 0.08, -0.08]

MAX_JOINTS = 200  # the search for a home pose grows with the cube of their number


class SerialArm(Arm):
    """An ``Arm`` for any chain of revolute and prismatic joints, which is solved numerically.

    Make one with ``load``, ``from_urdf`` or ``from_dh``. "Up" is the base's z axis.

    The tool keeps its orientation, turned about "up" by any change of yaw, as far as the arm can
    without giving up the position. Joints that are still free stay as near the start as they can,
    and keep the others off the ends of their ranges.

    Attributes:
        home: The default joint values to start from, in rad and m, away from singularities.
        reach: The size of the arm, in m.
        has_yaw: Whether the tool's yaw can be chosen apart from its position.
        plane: The 3x3 identity, as drawings lie along the base's x and y.

    Raises:
        ModelError: If the chain has more than 200 joints, or none of them moves the tool.

    Example:
        >>> arm = scarakit.SerialArm.load()
        >>> q = arm.inverse([0.3, 0.1, 0.15])
        >>> [round(value, 6) for value in arm.forward(q)[:3]]
        [0.3, 0.1, 0.15]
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
        """Compute the tool's pose (forward kinematics).

        Args:
            q: A value for each joint, in rad or m.

        Returns:
            The position in m and the yaw in rad, in the base frame. The yaw is the heading of the
            tool's x axis, or of its z axis where x points up or down.

        Raises:
            InputError: If ``q`` is not a finite number for each joint.
        """
        return Pose(*self.forward_many(self._joint_values(q)[None])[0].tolist())

    def forward_many(self, qs: Array | Sequence[Vector]) -> Array:
        """Do ``forward`` for many joint values at once.

        Args:
            qs: The joint values, of shape (n, joints), in rad and m.

        Returns:
            An array of shape (n, 4), with x, y and z in m and the yaw in rad.

        Raises:
            InputError: If ``qs`` has another shape, or is not finite.
        """
        poses = self._serial.poses(as_rows(qs, "the joint values", len(self.joint_names)))
        return np.column_stack([poses[:, :3], _yaws(poses)])

    def inverse(self, pose: Vector, seed: Vector | None = None, elbow: str | None = None) -> Array:
        """Find the joint values for a pose that are nearest a seed (inverse kinematics).

        Args:
            pose: (x, y, z) or (x, y, z, yaw) in the base frame, in m and rad. The rest of the
                orientation stays as near that at the seed as it can.
            seed: The joint values to stay near, in rad and m. By default they are ``home``.
            elbow: "right" or "left" to insist on that side, where the arm has sides.

        Returns:
            The joint values within their limits, of shape (joints,), in rad and m.

        Raises:
            Unreachable: If no solution is found.
            InputError: If an argument is malformed.
        """
        return self._solve(pose, seed, elbow)[0].q

    def inverse_all(self, pose: Vector | Array, seed: Vector | None = None) -> list[Solution]:
        """Find the distinct solutions for a pose.

        The solver starts from many places, so it is likely, but not certain, to find them all. An
        arm with spare joints has infinitely many, of which this gives a few.

        Args:
            pose: As for ``inverse``, or a 4x4 pose, whose orientation must then be met.
            seed: As for ``inverse``.

        Returns:
            The solutions, nearest the seed first. The list is empty if the pose is out of reach.

        Raises:
            InputError: If an argument is malformed.
        """
        try:
            return self._solve(pose, seed, None)
        except Unreachable:
            return []

    def prepare_ik(self) -> PreparedIK:
        """Make a quick solver for many 4x4 poses in a row.

        Returns:
            A solver that finds one solution, whereas ``inverse`` compares all that it can find.
        """
        from scarakit._ik.prepared import PreparedChain

        return PreparedChain(self._searcher._body, self._setup.tip, TOLERANCE, self.home)

    def singularity_distance(self, q: Vector) -> float:
        """Measure how far the arm is from a singularity.

        The Jacobian's least singular value is taken as a share of the best that the arm has, both
        for the position and for the orientation. The lesser share counts.

        Args:
            q: A value for each joint, in rad or m.

        Returns:
            A number from 0, at a singularity, to 1.

        Raises:
            InputError: If ``q`` is not a finite number for each joint.
        """
        return float(
            self._serial.singularity_distance(self._serial.state([self._joint_values(q)]))[0]
        )

    def elbow(self, q: Vector) -> str:
        """Say which side the elbow is on.

        Only an arm whose first two turning joints are upright has sides.

        Args:
            q: A value for each joint, in rad or m.

        Returns:
            "right" or "left", or "" if the elbow is straight or the arm has no sides.

        Raises:
            InputError: If ``q`` is not a finite number for each joint.
        """
        return self._searcher.elbow(self._joint_values(q))

    def _solve(
        self, pose: Vector | Array, seed: Vector | None, elbow: str | None
    ) -> list[Solution]:
        if elbow not in (None, "right", "left"):
            raise InputError(unknown_name("elbow", str(elbow), ("right", "left")))
        near = self.home if seed is None else self._joint_values(seed, "the seed")
        values = as_array(pose, "the pose")
        if values.shape == (4, 4):
            target, full_pose = self._searcher.flat(values), True
        else:
            values = as_vector(values, "the pose (x, y, z[, yaw])", 3, 4)
            target = self._targets(values[None], near)[0]
            full_pose = len(values) == 4 and self.has_yaw
        try:
            found = [
                Solution(q, self.elbow(q)) for q in self._searcher.all(target, near, full_pose)
            ]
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
        """Return (n, 7) poses, with the orientation at `origin` turned to each pose's yaw."""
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
        """Follow the poses `targets`, (n, 7), or raise an OffPath that says what is in the way."""
        qs = self._serial.follow(targets, start, origin, np.array([self.lower, self.upper]))
        if len(qs) == len(targets):
            return qs
        last = qs[-1] if len(qs) else start
        if len(qs) <= 1 and self.singularity_distance(last) < _SINGULAR:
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
        return (
            state.rates[0].tolist()
            if self._serial.singularity_distance(state)[0] > _INVERTIBLE
            else None
        )

    def _jog(self, q: Sequence[float], twist: Sequence[float]) -> Jog:
        """Find the joint rates for a twist, and extrapolate how soon they near a singularity."""
        serial = self._serial
        here = self._off_singularity(np.array(q, dtype=float))
        state = serial.state([here], twist)
        rates, distance = state.rates[0], serial.singularity_distance(state)[0]
        speed = math.hypot(*rates)
        if distance < _SINGULAR:
            return Jog([0.0] * len(q), 0.0)
        shortfall = state.jacobians[0] @ rates - twist
        noticeable = _NOTICEABLE_FLOOR + _NOTICEABLE_SHARE * math.hypot(*twist)
        unable = {
            "a move off its surface": shortfall[:3],
            "such a turn": shortfall[3:] * any(twist[3:]),
        }
        ignored = " or ".join(what for what, e in unable.items() if math.hypot(*e) > noticeable)
        ahead = serial.singularity_distance(
            serial.state([here + rates * (_DIFFERENCE_STEP / (speed or 1.0))])
        )[0]
        falling = (distance - ahead) / _DIFFERENCE_STEP
        room = max(self.singularity_distance(q) - _EDGE, 0.0)
        seconds = room / (falling * speed) if falling > _APPROACHING else math.inf
        return Jog(rates.tolist(), float(seconds), ignored)

    def _off_singularity(self, q: Array) -> Array:
        """Return q if J can be inverted there, or else the nearest of a few places where it can."""
        serial = self._serial
        if serial.singularity_distance(serial.state([q]))[0] > _EDGE / 2:
            return q
        way = np.sign(self.home - q) / self._levers * self.reach
        nearby = q + np.outer(_ESCAPE_STEPS, way)
        distances = serial.singularity_distance(serial.state(nearby))
        found: Array = nearby[np.argmax(distances.clip(max=_EDGE / 2))]
        return found


def _yaws(poses: Array) -> Array:
    """Return the heading of the tool's x axis, or of its z axis where x points up or down."""
    rotations = quat(poses.T, 3)
    x, z = rotate(rotations, (1.0, 0.0, 0.0)), rotate(rotations, (0.0, 0.0, 1.0))
    east, north = np.where(np.abs(x[2]) < STEEP, np.array(x[:2]), np.array(z[:2]))
    yaws: Array = np.arctan2(north, east)
    return yaws
