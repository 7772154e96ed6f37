"""The one form that all shapes have, and the three ways to fill it in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scarakit._geometry import Array

ZERO = (0.0, 0.0, 0.0)  # the zero vector in x, y and z
TINY = 1e-300  # far below any real length or its square; it keeps a division by zero away

# Times a cubic's terms, this gives eight chords along it: enough to estimate its length and bend.
_CHORDS = np.diff(np.linspace(0, 1, 9)[:, None] ** [1, 2, 3], axis=0)
_HIDDEN_TURNING = 0.5  # rad that a cubic is taken to turn beyond what its chords show


class Shape(NamedTuple):
    """A curve from where the tool is: a cubic in u, from 0 to 1, plus a part of a circle.

    With the vectors r (`radius`) and w (`quarter`, the radius a quarter turn later)::

        p(u) = p(0) + b u + c u^2 + d u^3 + (cos(angle u) - 1) r + sin(angle u) w
    """

    end: Sequence[float]  # x, y, z, yaw
    length: float  # m, without the yaw
    linear: Sequence[float] = (*ZERO, 0.0)  # b, for x, y, z and yaw
    higher: Sequence[float] = (0.0,) * 8  # c and d
    circular: Sequence[float] = (*ZERO, *ZERO, 0.0)  # radius, quarter, angle
    turning: float = 0.0  # rad by which its direction changes in all


def straight(start: Sequence[float], end: Sequence[float]) -> Shape:
    """The line between two poses (x, y, z, yaw)."""
    step = end[0] - start[0], end[1] - start[1], end[2] - start[2], end[3] - start[3]
    return Shape(end, math.hypot(*step[:3]), step)


def helix(
    start: Sequence[float],
    radius: Sequence[float],
    quarter: Sequence[float],
    angle: float,
    linear: Sequence[float],
) -> Shape:
    """An arc of `angle` rad plus the straight step `linear`. `radius` leads from its centre."""
    back, aside = 2 * math.sin(angle / 2) ** 2, math.sin(angle)
    end = [start[i] + linear[i] - back * radius[i] + aside * quarter[i] for i in range(3)]
    length = math.hypot(angle * math.hypot(*radius), *linear[:3])
    circular = (*radius, *quarter, angle)
    return Shape((*end, start[3] + linear[3]), length, linear, circular=circular, turning=angle)


def cubic(terms: Array, end: Sequence[float]) -> Shape:
    """The curve with the `terms` b, c and d, (3, 4), which ends at the pose `end`."""
    steps = _CHORDS @ terms[:, :3]
    lengths = np.sqrt((steps * steps).sum(axis=1))
    cosines = (steps[1:] * steps[:-1]).sum(axis=1) / np.maximum(lengths[1:] * lengths[:-1], TINY)
    turning = _HIDDEN_TURNING + float(np.arccos(np.maximum(np.minimum(cosines, 1), -1)).sum())
    flat = terms.ravel().tolist()
    return Shape(end, float(lengths.sum()), flat[:4], flat[4:], turning=turning)
