"""Where a SCARA can go: its reach, its outline, and a good pose to start in."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping

import numpy as np

from scarakit._geometry import TURN, Array
from scarakit._scara.recognition import Layout

_HOME_BEND = 1.2  # rad
_WELL_BENT = 0.2  # the sine of the least bend that a suggested start pose may have


def bend_range(arm: Layout, lower: Array, upper: Array) -> tuple[float, float]:
    ends = sorted(arm.bend0 + arm.elbow_sign * float(end[arm.elbow]) for end in (lower, upper))
    return (ends[0], ends[1]) if ends[1] - ends[0] < TURN else (-math.pi, math.pi)


def _telling_bends(arm: Layout, lower: Array, upper: Array) -> list[float]:
    """The ends of the elbow's range, and full stretch and full fold where they are in it."""
    first, last = bend_range(arm, lower, upper)
    inside = range(math.floor(first / math.pi) + 1, math.ceil(last / math.pi))
    return [first, *(half_turns * math.pi for half_turns in inside), last]


def radial_reach(arm: Layout, lower: Array, upper: Array) -> tuple[float, float]:
    """The least and the greatest distance of the outer link's end from the shoulder's axis."""
    radii = [
        math.hypot(arm.a1 + arm.a2 * math.cos(bend), arm.a2 * math.sin(bend))
        for bend in _telling_bends(arm, lower, upper)
    ]
    return min(radii), max(radii)


def height_range(arm: Layout, lower: Array, upper: Array) -> tuple[float, float]:
    if arm.slide is None:
        return arm.z0, arm.z0
    ends = sorted(arm.z0 + arm.slide_gain * float(end[arm.slide]) for end in (lower, upper))
    return ends[0], ends[1]


def outlines(arm: Layout, lower: Array, upper: Array) -> list[Array]:
    """Closed outlines (n, 2) of where the outer link's end can go, one for each elbow side."""
    first, last = sorted(
        arm.swing0 + arm.shoulder_sign * float(end[arm.shoulder]) for end in (lower, upper)
    )
    if last - first >= TURN:
        first, last = -math.pi, math.pi
    bends = _telling_bends(arm, lower, upper)
    steps = np.linspace(0, 4, 4 * 90 + 1)
    found = []
    for low, high in itertools.pairwise(bends):
        swing = np.interp(steps, range(5), [first, last, last, first, first])
        outer = swing + np.interp(steps, range(5), [low, low, high, high, low])
        x = arm.x0 + arm.a1 * np.cos(swing) + arm.a2 * np.cos(outer)
        y = arm.y0 + arm.a1 * np.sin(swing) + arm.a2 * np.sin(outer)
        found.append(np.column_stack([x, y]))
    return found


def home_pose(arm: Layout, lower: Array, upper: Array, suggested: Mapping[int, float]) -> Array:
    """The suggested values where they are sound; else mid-stroke, near zero, and well bent."""
    span = np.where(np.isfinite(upper - lower), upper - lower, TURN)
    inner_lower, inner_upper = lower + span / 5, upper - span / 5
    home: Array = np.clip(0.0, inner_lower, inner_upper)
    if arm.slide is not None and math.isfinite(upper[arm.slide] - lower[arm.slide]):
        home[arm.slide] = (lower[arm.slide] + upper[arm.slide]) / 2
    bends = [side * _HOME_BEND + turns * TURN for turns in (0, 1, -1, 2, -2) for side in (1, -1)]
    wishes = arm.elbow_sign * (np.array(bends) - arm.bend0)
    possible = np.clip(wishes, inner_lower[arm.elbow], inner_upper[arm.elbow])
    home[arm.elbow] = possible[np.argmin(np.abs(possible - wishes))]
    for index, value in suggested.items():
        bent = abs(math.sin(arm.bend0 + arm.elbow_sign * value)) > _WELL_BENT
        if lower[index] <= value <= upper[index] and (bent or index != arm.elbow):
            home[index] = value
    return home
