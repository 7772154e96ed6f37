"""Where a SCARA can go: its reach, its outline, and a good pose to start in."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping

import numpy as np

from scarakit._geometry import TURN, Array
from scarakit._scara.recognition import Layout

_HOME_BEND = 1.2  # rad of the elbow at home, which is far from both singularities
_HOME_MARGIN_PARTS = 5  # home keeps one part in this many of a joint's range from either end
_EDGE_STEPS = 90  # along each of an outline's four arcs, enough for them to look smooth
_WELL_BENT = 0.2  # the sine of the least bend that a suggested start pose may have


def bend_range(arm: Layout, lower: Array, upper: Array) -> tuple[float, float]:
    """The least and the greatest bend of the elbow, in rad; -pi and pi if it can go right round."""
    ends = sorted(arm.bend0 + arm.elbow_sign * float(end[arm.elbow]) for end in (lower, upper))
    return (ends[0], ends[1]) if ends[1] - ends[0] < TURN else (-math.pi, math.pi)


def _extreme_bends(arm: Layout, lower: Array, upper: Array) -> list[float]:
    """The ends of the elbow's range, and full stretch and full fold where they are in it."""
    first, last = bend_range(arm, lower, upper)
    inside = range(math.floor(first / math.pi) + 1, math.ceil(last / math.pi))
    return [first, *(half_turns * math.pi for half_turns in inside), last]


def radial_reach(arm: Layout, lower: Array, upper: Array) -> tuple[float, float]:
    """The least and the greatest distance r of the outer link's end from the shoulder's axis.

    By the law of cosines, r^2 = a1^2 + a2^2 + 2 a1 a2 cos(bend), in m^2.
    """
    radii = [
        math.hypot(arm.a1 + arm.a2 * math.cos(bend), arm.a2 * math.sin(bend))
        for bend in _extreme_bends(arm, lower, upper)
    ]
    return min(radii), max(radii)


def height_range(arm: Layout, lower: Array, upper: Array) -> tuple[float, float]:
    """The tool's least and greatest height, in m."""
    if arm.slide is None:
        return arm.z0, arm.z0
    ends = sorted(arm.z0 + arm.slide_gain * float(end[arm.slide]) for end in (lower, upper))
    return ends[0], ends[1]


def outlines(arm: Layout, lower: Array, upper: Array) -> list[Array]:
    """Closed outlines (n, 2) of where the outer link's end can go, one for each elbow side.

    Each is the image of a rectangle's edge: the shoulder's range by that side's range of bends.
    """
    first, last = sorted(
        arm.swing0 + arm.shoulder_sign * float(end[arm.shoulder]) for end in (lower, upper)
    )
    if last - first >= TURN:
        first, last = -math.pi, math.pi
    bends = _extreme_bends(arm, lower, upper)
    steps = np.linspace(0, 4, 4 * _EDGE_STEPS + 1)
    found = []
    for low, high in itertools.pairwise(bends):
        swing = np.interp(steps, range(5), [first, last, last, first, first])
        outer = swing + np.interp(steps, range(5), [low, low, high, high, low])
        x = arm.x0 + arm.a1 * np.cos(swing) + arm.a2 * np.cos(outer)
        y = arm.y0 + arm.a1 * np.sin(swing) + arm.a2 * np.sin(outer)
        found.append(np.column_stack([x, y]))
    return found


def home_pose(arm: Layout, lower: Array, upper: Array, suggested: Mapping[int, float]) -> Array:
    """The joint values to start from.

    A `suggested` value, by its joint's index, is taken if it is within the limits and leaves the
    elbow bent. Otherwise the slide is at mid-stroke, the elbow is well bent, and the other joints
    are near zero.
    """
    span = np.where(np.isfinite(upper - lower), upper - lower, TURN)
    inner_lower, inner_upper = lower + span / _HOME_MARGIN_PARTS, upper - span / _HOME_MARGIN_PARTS
    home: Array = np.clip(0.0, inner_lower, inner_upper)
    if arm.slide is not None and math.isfinite(upper[arm.slide] - lower[arm.slide]):
        home[arm.slide] = (lower[arm.slide] + upper[arm.slide]) / 2
    bends = [side * _HOME_BEND + turns * TURN for turns in (0, 1, -1, 2, -2) for side in (1, -1)]
    preferred = arm.elbow_sign * (np.array(bends) - arm.bend0)
    possible = np.clip(preferred, inner_lower[arm.elbow], inner_upper[arm.elbow])
    home[arm.elbow] = possible[np.argmin(np.abs(possible - preferred))]
    for index, value in suggested.items():
        bent = abs(math.sin(arm.bend0 + arm.elbow_sign * value)) > _WELL_BENT
        if lower[index] <= value <= upper[index] and (bent or index != arm.elbow):
            home[index] = value
    return home
