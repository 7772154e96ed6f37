"""A chain's compiled kinematics, and what sampling it shows: its size, ranks and singularities."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import ModelError
from scarakit._geometry import Array, Vector, norms
from scarakit._ik.kernels.algebra import compose, inverse, quat
from scarakit._ik.kernels.priority import Chain, follow_rows, resolve_rows
from scarakit._ik.tables import Tables, flat_pose

_SAMPLES = 256  # random joint values, from which the arm's size and ranks are judged
_NO_TWIST = np.zeros(6)  # for a call that needs no joint rates
_LEAST_REACH = 1e-9  # m; a tool that moves less than this does not move
_HUGE = 1e300  # replaces the infinite singular value of a level of rank 0, to avoid inf / inf
_RANK_CUTOFF = 1e-6  # of the largest singular value; a smaller one counts as zero
_ALIGNED = 0.03  # rad; an orientation that a tilt this small makes possible does not count
_MOSTLY = 0.9  # of the samples, at which the tool must be able to turn about z to have a yaw

_MARGIN, _LEAST_MARGIN = 0.35, 0.01  # rad from a joint's end, where spare joints begin to help
_CENTRING_STEPS = 40  # steps away from the joints' ends
_FIRST_STRIDE, _LAST_STRIDE = 0.15, 0.005  # rad; those steps shrink, so that the joints settle
_CORRECTING_STEPS = 4  # further steps, which only bring the tool back to its pose
_PINV_CUTOFF = 1e-3  # of the largest singular value; the pseudoinverse ignores smaller ones
_LEAST_ROOM = 1e-3  # rad or m; keeps 1 / distance finite at a joint's end
_LEAST_NORM = 1e-9  # keeps the division by the length of a step finite


class State(NamedTuple):
    """The kinematics of the tool at n sets of joint values, with one row for each."""

    poses: Array  # (n, 7): position and quaternion
    jacobians: Array  # (n, 6, joints), linear rows first
    rates: Array  # (n, joints): the joint rates for the twist that was given
    least: Array  # (n, 2): the least singular values of the position and of the orientation


class SerialChain:
    """The kinematics of a chain up to the link `tip`.

    Attributes:
        middle: The middle of each joint's range, in rad or m.
        periodic: Which joints can make a whole turn within their limits.
        samples: Random joint values within the limits, (samples, joints); always the same ones.
        reach: The longest lever of a turning joint on the tool, in m. Without one, it is the
            diagonal of the box in which the tool moves.
        position_rank: The number of directions in which the tool can move.
        orientation_rank: The number of axes about which it can turn with its position held.
        has_yaw: Whether the base's z is among those axes.
        redundant: Whether there are spare joints: more than the two ranks add up to.
    """

    def __init__(self, model: Model, tip: str):
        tables = Tables(model, [tip], model.joint_names)
        self.middle = tables.joints["middle"].copy()
        self.periodic = tables.joints["periodic"] > 0
        turns = np.array([model.joints[name].turns for name in model.joint_names])
        spread = np.where(turns, tables.joints["spread"].clip(max=math.pi), tables.joints["spread"])
        # The legacy generator's stream never changes, so every node finds the same home.
        draws = np.random.RandomState(0).uniform(-1, 1, (_SAMPLES, model.nq))
        self.samples: Array = self.middle + spread * draws
        self._chain = Chain(tables.nodes, flat_pose(tables.place(tip)[1]), 0, 0)
        state = self.state(self.samples)
        levers = norms(state.jacobians[:, :3, turns].transpose(0, 2, 1))
        self.reach = float(
            levers.max(initial=0.0) or np.linalg.norm(np.ptp(state.poses[:, :3], axis=0))
        )
        if self.reach < _LEAST_REACH:
            raise ModelError(f"no joint moves the position of {tip!r}; choose another --tool")
        self.position_rank, self.orientation_rank, self.has_yaw = _ranks(state.jacobians)
        self._chain = Chain(*self._chain[:2], self.position_rank, self.orientation_rank)
        self.redundant = model.nq > self.position_rank + self.orientation_rank
        self._best = self.state(self.samples).least.max(axis=0).clip(max=_HUGE)
        self.follow(state.poses[:0], self.middle, self.middle, self.samples[:2])  # compiles it

    def poses(self, qs: Array) -> Array:
        """Return the tool's positions and quaternions, (n, 7), at `qs`, (n, joints)."""
        return self._resolve(qs, _NO_TWIST, 0).poses

    def state(self, qs: Array | list[Vector], twist: Vector = _NO_TWIST) -> State:
        """Return the kinematics at `qs`, with the joint rates for a twist (m/s, then rad/s)."""
        return self._resolve(qs, twist, len(qs))

    def singularity_distance(self, state: State) -> Array:
        """Return, for each row, a number from 0 at a singularity to 1 where the arm is at its best.

        Each level's least singular value is divided by its best over the samples. The result is the
        lesser of the two ratios.
        """
        distances: Array = (state.least / self._best).min(axis=1).clip(max=1.0)
        return distances

    def follow(self, targets: Array, start: Array, origin: Array, ranges: Array) -> Array:
        """Return joint values for as many of these poses, (n, 7), as can be followed from `start`.

        Spare joints stay near `origin`, and keep every joint off the ends of its `ranges`, (2, n).
        """
        rooms = np.abs(ranges - origin).clip(_LEAST_MARGIN, _MARGIN)
        edges = ranges + np.minimum(np.abs(ranges - origin), rooms) * [[1], [-1]]
        origin = np.vstack(
            [origin, edges if self.redundant else [[-np.inf], [np.inf]] + 0 * rooms, rooms]
        )
        qs = np.empty((len(targets), len(start)))
        arrays = (np.array(given, dtype=float, order="C") for given in (targets, start, origin))
        return qs[: follow_rows(self._chain, *arrays, qs)]  # type: ignore[call-arg]

    def roomiest(self, qs: Array, ranges: Array) -> Array:
        """Move each row by its spare joints alone, to where no joint is near an end of its range.

        It is gradient projection (Liegeois, 1977) on H, the sum of 1 / distance over all the ends.
        With e the tool's error and J+ the pseudoinverse of its Jacobian, each step is::

            dq = J+ e + stride n / |n|,    n = -(I - J+ J) grad H
        """
        targets = self.poses(qs).T
        for stride in (
            np.geomspace(_FIRST_STRIDE, _LAST_STRIDE, _CENTRING_STEPS).tolist()
            + [0.0] * _CORRECTING_STEPS
        ):
            state = self.state(qs)
            now, inverses = state.poses.T, np.linalg.pinv(state.jacobians, rcond=_PINV_CUTOFF)
            *axis, cosine = compose(quat(targets, 3), inverse(quat(now, 3)))
            miss = np.vstack([targets[:3] - now[:3], 2 * np.sign(cosine) * axis]).T
            below, above = ((qs - ranges[0]).clip(_LEAST_ROOM), (ranges[1] - qs).clip(_LEAST_ROOM))
            descent = (below**-2 - above**-2)[..., None]
            null_step = (descent - inverses @ (state.jacobians @ descent))[..., 0]
            qs = qs + (inverses @ miss[..., None])[..., 0]
            qs += stride * null_step / norms(null_step).clip(_LEAST_NORM)[:, None]
        return qs

    def _resolve(self, qs: Array | list[Vector], twist: Vector, count: int) -> State:
        # Fresh arrays all have one type for numba, so nothing is ever compiled during a motion.
        rows, twist = np.array(qs, dtype=float, order="C"), np.array(twist, dtype=float)
        size = rows.shape[1]
        poses, jacobians = np.empty((len(rows), 7)), np.empty((count, 6, size))
        rates = np.empty((count, size + 2))
        resolve_rows(self._chain, rows, twist, poses, jacobians, rates)
        return State(poses, jacobians, rates[:, :size], rates[:, size:])


def _ranks(jacobians: Array) -> tuple[int, int, bool]:
    """Return the ranks of the position and of the orientation, and whether the tool has a yaw.

    `jacobians` is (n, 6, joints). The first rank is that of the linear rows. The second is that of
    the angular rows within the null space of the linear ones. Both use the median singular values,
    so that a few singular samples do not matter.
    """
    _, values, ways = np.linalg.svd(jacobians[:, :3])
    position_rank = int(np.sum(np.median(values, axis=0) > _RANK_CUTOFF * values.max()))
    spare = jacobians[:, 3:] @ ways[:, position_rank:].transpose(0, 2, 1)
    if not spare.size:
        return position_rank, 0, False
    axes, values, _ = np.linalg.svd(spare)
    orientation_rank = int(np.sum(np.median(values, axis=0) > _ALIGNED))
    upright = norms(axes[:, 2, :orientation_rank]) > math.cos(2 * _ALIGNED)
    return position_rank, orientation_rank, bool(upright.mean() > _MOSTLY)
