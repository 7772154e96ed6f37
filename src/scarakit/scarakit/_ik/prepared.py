"""The prepared solver of any chain of revolute and prismatic joints."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import numpy as np

from scarakit._arm.prepared import PreparedIK
from scarakit._compile import QUICK_CALL_FAILURES, only_for
from scarakit._errors import InputError, ModelError, Unreachable
from scarakit._geometry import Array, Vector, as_array, show
from scarakit._ik.body import KinematicBody
from scarakit._ik.goals import PoseGoal
from scarakit._ik.kernels.single_pose import solve_pose
from scarakit._ik.tables import Tables, drivers, flat_pose
from scarakit._ik.values import joint_values


class PreparedChain(PreparedIK):
    """A prepared solver that tries the kernel of `single_pose.py` first.

    Whatever that does not answer goes to the body's `solve`, which also says how near it gets.
    """

    def __init__(self, body: KinematicBody, link: str, tolerance: float, home: Array):
        moving = drivers(body, link)
        if body.nq != body.nv:
            raise ModelError(
                f"{body.name!r} has a ball joint or a floating one, and a prepared solver takes "
                "only revolute and prismatic joints; use solve"
            )
        tables = Tables(body, [link], moving)
        self._body, self._link, self._tolerance, self._home = body, link, tolerance, home.copy()
        self._tables = tables.nodes, tables.joints, flat_pose(tables.place(link)[1]), tolerance
        self._kernel = only_for(solve_pose, *self._tables, np.eye(4), home.copy(), home.copy())

    def solve(self, pose: Vector | Array, seed: Vector | None = None) -> Array:
        """See `PreparedIK.solve`."""
        q, seed = np.empty(len(self._home)), self._home if seed is None else seed
        try:
            if self._kernel(*self._tables, pose, seed, q):
                return q
        except QUICK_CALL_FAILURES:  # such as for lists, which get the same answer as arrays
            matrix, start = (
                as_array(pose, "a pose").copy(),
                joint_values(self._body, seed, "the seed"),
            )
            if matrix.shape == (4, 4) and self._kernel(*self._tables, matrix, start, q):
                return q
        goal = PoseGoal(self._link, as_array(pose, "a pose"))
        q, reached, ((distance, angle),) = self._body.solve(goal, seed, tolerance=self._tolerance)
        if not reached:
            raise Unreachable(
                f"cannot reach {show(goal.target[:3, 3], 6)}: within its joints' limits, "
                f"{self._link} stays {distance:.3g} m and {angle:.3g} rad from that pose"
            )
        return q

    def solve_many(self, poses: Array | Sequence[Vector], seed: Vector | None = None) -> Array:
        """See `PreparedIK.solve_many`."""
        matrices = as_array(poses, "the poses").copy()
        if matrices.shape[1:] != (4, 4) and matrices.shape != (0,):
            raise InputError(f"the poses need the shape (n, 4, 4), got {matrices.shape}")
        start = self._home if seed is None else joint_values(self._body, seed, "the seed")
        qs = np.full((len(matrices), len(start)), np.nan)
        for q, matrix in zip(qs, matrices, strict=True):
            with contextlib.suppress(Unreachable):
                q[:] = self.solve(matrix, start)
        return qs
