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

_SAMPLES = 256
_MARGIN, _LEAST_MARGIN = 0.35, 0.01  # rad from a joint's end, where spare joints begin to help
_CENTRING_STEPS = 40
_NO_TWIST = np.zeros(6)
_ALIGNED = 0.03  # rad; an orientation that a tilt this small makes possible does not count


class State(NamedTuple):
    """One row for each q."""

    poses: Array  # position and quaternion
    jacobians: Array
    rates: Array  # for the twist that was given
    least: Array  # the least singular values of the position and of the orientation


class SerialChain:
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
        if self.reach < 1e-9:
            raise ModelError(f"no joint moves the position of {tip!r}; choose another --tool")
        self.position_rank, self.orientation_rank, self.has_yaw = _ranks(state.jacobians)
        self._chain = Chain(*self._chain[:2], self.position_rank, self.orientation_rank)
        self.redundant = model.nq > self.position_rank + self.orientation_rank
        self._best = self.state(self.samples).least.max(axis=0).clip(max=1e300)
        self.follow(state.poses[:0], self.middle, self.middle, self.samples[:2])  # compiles it

    def poses(self, qs: Array) -> Array:
        """(n, 7): the tool's position and quaternion."""
        return self._resolve(qs, _NO_TWIST, 0).poses

    def state(self, qs: Array | list[Vector], twist: Vector = _NO_TWIST) -> State:
        return self._resolve(qs, twist, len(qs))

    def clearance(self, state: State) -> Array:
        """From 0 at a singularity to 1 where the arm is at its best."""
        clearance: Array = (state.least / self._best).min(axis=1).clip(max=1.0)
        return clearance

    def follow(self, targets: Array, start: Array, origin: Array, ranges: Array) -> Array:
        """Joint values for as many of these poses (n, 7) as the arm can follow from `start`.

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
        """Each row, moved by its spare joints alone to where no joint is near an end of its range.

        It is gradient projection (Liegeois, 1977) on the sum of 1 / distance over all the ends.
        """
        targets = self.poses(qs).T
        for stride in np.geomspace(0.15, 0.005, _CENTRING_STEPS).tolist() + [0.0] * 4:
            state = self.state(qs)
            now, inverses = state.poses.T, np.linalg.pinv(state.jacobians, rcond=1e-3)
            *axis, cosine = compose(quat(targets, 3), inverse(quat(now, 3)))
            miss = np.vstack([targets[:3] - now[:3], 2 * np.sign(cosine) * axis]).T
            below, above = ((qs - ranges[0]).clip(1e-3), (ranges[1] - qs).clip(1e-3))
            pull = (below**-2 - above**-2)[..., None]
            free = (pull - inverses @ (state.jacobians @ pull))[..., 0]
            qs = qs + (inverses @ miss[..., None])[..., 0]
            qs += stride * free / norms(free).clip(1e-9)[:, None]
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
    """In how many ways the tool can move, and then turn on the spot; and if about z is one."""
    _, values, ways = np.linalg.svd(jacobians[:, :3])
    position_rank = int(np.sum(np.median(values, axis=0) > 1e-6 * values.max()))
    spare = jacobians[:, 3:] @ ways[:, position_rank:].transpose(0, 2, 1)
    if not spare.size:
        return position_rank, 0, False
    axes, values, _ = np.linalg.svd(spare)
    orientation_rank = int(np.sum(np.median(values, axis=0) > _ALIGNED))
    upright = norms(axes[:, 2, :orientation_rank]) > math.cos(2 * _ALIGNED)
    return position_rank, orientation_rank, bool(upright.mean() > 0.9)
