"""Distances between shapes of any kind and in any pose, by coal, and their check along a way."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from scarakit._collision.kernels import DIP, to_keep
from scarakit._collision.solids import Solid, require_coal
from scarakit._geometry import Array

_TOLERANCE = 1e-8  # m, to which coal iterates; its default would hide a slow approach
_CLOSE = 0.01  # m beyond the clearance, within which a mesh's triangles are worth a look


def distance_between(
    one: Solid, frame: Array, other: Solid, other_frame: Array, enough: float
) -> float:
    """Return the distance between two solids, in m, each displaced by its (3, 4) frame.

    Their convex hulls are measured first, and a mesh's triangles only if the hulls are within
    `enough`. So beyond that, the answer may be too small. Where the solids overlap, it is minus the
    depth of their hulls.
    """
    coal, request = _coal()
    poses = [pose @ solid.pose for solid, pose in ((one, frame), (other, other_frame))]
    first, second = (coal.Transform3s(pose[:, :3], pose[:, 3]) for pose in poses)
    by_hulls = coal.distance(
        one.geometry, first, other.geometry, second, request, coal.DistanceResult()
    )
    if by_hulls >= enough or (one.triangles is None and other.triangles is None):
        return float(by_hulls)
    shapes = [each.geometry if each.triangles is None else each.surface for each in (one, other)]
    by_faces = coal.distance(shapes[0], first, shapes[1], second, request, coal.DistanceResult())
    return float(by_faces if by_faces > 0 else min(by_hulls, 0.0))


def advance(
    distance: Callable[[Array, float], float],
    rows: Array,
    levers: Array,
    span: tuple[float, float],
    wanted: float,
    slack: float,
) -> float | None:
    """Return the first place in `span` at which one pair is too near; None if there is none.

    The method is conservative advancement, as in `kernels`. `rows` is (n, joints), and places count
    in rows. `levers` are the most that a unit of each joint changes the distance. So

        meter = the sum along the way of |dq| . levers

    bounds how much the distance has changed. A pair that is d apart, and must keep c, is safe until
    the meter has gone on by d - c. It is next measured `DIP` beyond that.
    """
    place, end = span
    if place > end:
        return None
    meter = np.append(0.0, np.cumsum(np.abs(np.diff(rows, axis=0)) @ levers))
    keep = wanted - slack if place else -np.inf
    while True:
        row = min(int(place), len(rows) - 1)
        after, share = min(row + 1, len(rows) - 1), place - row
        found = distance(rows[row] + share * (rows[after] - rows[row]), wanted + _CLOSE)
        if found < keep:
            return float(place)
        keep = max(keep, to_keep(found, wanted, slack))
        safe = meter[row] + share * (meter[after] - meter[row]) + found - keep
        if place >= end or safe >= meter[-1]:
            return None
        row = int(meter.searchsorted(safe + DIP, side="right")) - 1
        if row == len(rows) - 1:
            place = end
        else:
            place = min(row + (safe + DIP - meter[row]) / (meter[row + 1] - meter[row]), end)


@cache
def _coal() -> tuple[Any, Any]:
    coal = require_coal()
    request = coal.DistanceRequest()
    request.gjk_tolerance = request.epa_tolerance = _TOLERANCE
    return coal, request
