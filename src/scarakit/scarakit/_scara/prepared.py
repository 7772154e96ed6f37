"""A SCARA's prepared solver: the closed form, compiled."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from scarakit._arm.prepared import PreparedIK
from scarakit._compile import QUICK_CALL_FAILURES, only_for
from scarakit._errors import Unreachable
from scarakit._geometry import Array, Vector, as_array
from scarakit._scara import kernels

if TYPE_CHECKING:
    from scarakit._scara.scara import Scara

_BLOCK = 1024  # poses at a time, so that a batch stays in the processor's cache


class PreparedScara(PreparedIK):
    """The compiled inverse kinematics of one SCARA.

    Whatever the kernel does not answer goes to the arm's `inverse`, which solves it or says why
    not. That includes every pose of an arm whose axes are not exactly upright.
    """

    def __init__(self, arm: Scara):
        self._arm = arm = copy.copy(arm)
        arm.lower, arm.upper, arm.home = arm.lower.copy(), arm.upper.copy(), arm.home.copy()
        fields = [getattr(arm._layout, name) for name in kernels.FIELDS]
        joints = [getattr(arm._layout, name) or 0 for name in kernels.JOINTS]
        self._numbers = np.array(
            [*(-1 if v is None else v for v in fields), *arm.lower[joints], *arm.upper[joints]]
        )
        self._home, self._count, self._compiled = arm.home, len(arm.home), arm._plain
        self._kernel = only_for(kernels.solve_one, self._numbers, *np.zeros((3, 4)))

    def solve(self, pose: Vector | Array, seed: Vector | None = None) -> Array:
        """See `PreparedIK.solve`."""
        q, seed = np.empty(self._count), self._home if seed is None else seed
        try:
            if self._compiled and self._kernel(self._numbers, pose, seed, q):
                return q
        except QUICK_CALL_FAILURES:
            pass
        return self._arm.inverse(pose, seed)

    def solve_many(self, poses: Array | Sequence[Vector], seed: Vector | None = None) -> Array:
        """See `PreparedIK.solve_many`."""
        arm, rows = self._arm, as_array(poses, "the poses")
        start = self._home if seed is None else arm._joint_values(seed, "the seed").copy()
        if rows.shape[1:] == (4, 4):
            rows = np.reshape([self._flat(matrix) for matrix in rows], (-1, 4))
        if not self._compiled or rows.shape[1:] != (4,):
            return arm.inverse_many(rows, start)
        rows, qs = np.require(rows, requirements=["C", "W"]), np.empty((len(rows), self._count))
        numbers = tuple(self._numbers)
        with np.errstate(all="ignore"):
            for first in range(0, len(rows), _BLOCK):
                block = slice(first, first + _BLOCK)
                kernels.solve_rows(numbers, rows[block], start, qs[block])
        return qs

    def _flat(self, matrix: Array) -> list[float]:
        """(x, y, z, yaw); NaN for a pose that tilts the tool."""
        try:
            return self._arm._complete(matrix, []) if np.isfinite(matrix).all() else [np.nan] * 4
        except Unreachable:
            return [np.nan] * 4
