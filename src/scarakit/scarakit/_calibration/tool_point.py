"""Finds a tool's point from poses in which it touches one fixed point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit._geometry import Array, norms

# The least singular value by which a direction counts as seen. Two touches that are turned by an
# angle a give sqrt(2) sin(a / 2), so this is 16 degrees, and magnifies an error five times at most.
_LEAST_TURN = 0.2
_LARGEST_MISS = 0.005  # m; touches that agree less than this were not of one point


class ToolFit(NamedTuple):
    """The correction of a tool's offset that the touches give, and how well they agree."""

    shift: Array  # m to add to its offset, in the tool link's frame
    miss: float  # m by which the worst touch then lies beside the others' mean
    is_whole: bool  # or else they all turn about one axis, along which the shift is 0


def fit_tool_point(arm: Arm, touches: Sequence[Array]) -> ToolFit:
    """Fit a tool's point to `touches`, the joint values at which it touched one fixed point.

    `arm` carries the tool as it is described so far. At touch i the tool link has the rotation R_i,
    (3, 3), and the described point is at p_i. The true one is at p_i + R_i d, which is the same for
    every i. Taking off the means removes that unknown place:

        (R_i - mean R) d = mean p - p_i

    This is solved for the shift d by least squares, through the singular value decomposition,
    leaving out the directions that the touches do not show. Raises InputError if the tool was
    hardly turned, or if the touches disagree.
    """
    rotations = np.array([arm._chain.forward(q, arm.tool)[:3, :3] for q in touches])
    points = np.array([arm.forward(q)[:3] for q in touches])
    turns, gaps = rotations - rotations.mean(axis=0), points.mean(axis=0) - points
    left, values, right = np.linalg.svd(turns.reshape(-1, 3), full_matrices=False)
    seen = values >= _LEAST_TURN
    if not seen.any():
        raise InputError("touch the same point again, with the tool turned by 20 degrees or more")
    shift = right[seen].T @ (left[:, seen].T @ gaps.ravel() / values[seen])
    miss = float(norms(turns @ shift - gaps).max())
    if miss > _LARGEST_MISS:
        raise InputError(f"these are not touches of one point: one lies {miss * 1000:.1f} mm off")
    return ToolFit(shift, miss, bool(seen.all()))
