"""The joint values among which a route is looked for, and which ways between them are clear."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._collision.checker import Checker, Hit
from scarakit._geometry import Array
from scarakit._limits.limits import Limits
from scarakit._limits.validity import PLANNED, Validity
from scarakit._scara.scara import Scara

# m beyond the clearance that a route keeps, so that it passes the plan's check at other samples.
MARGIN = 1e-4
LEAST_MARGIN = 1e-5  # m, the same where there is no other way
_SEED = 0  # fixed, so that the same request gives the same route
_BOX_STEPS = 64  # at which a line is looked at; the plan checks the box exactly afterwards
_LEAST_BEND = 1e-3  # rad that an elbow keeps from full stretch and full fold
_BOX_SLACK = PLANNED / 10  # m by which the tool may pass the box, for an end that lies on its side


class Space:
    """The joint values that a route from `start` to `goal` may use, and the checks of a way.

    `lower` and `upper` keep an elbow that both ends share. `scale` is each joint's travel in a
    typical move's time, so that q / scale compares like with like. `wanted` is the distance that
    each pair of shapes must keep, in m, and `blockers` counts what has been in the way.
    """

    def __init__(self, arm: Arm, checker: Checker, start: Array, goal: Array, limits: Limits):
        self.arm, self.checker, self.start, self.goal = arm, checker, start, goal
        self.random = np.random.default_rng(_SEED)
        self._validity = Validity(arm, start)
        low, high = np.minimum(start, goal), np.maximum(start, goal)
        beyond = np.where(arm._turning > 0, math.pi, arm.reach)  # for a joint without ends
        self.lower = np.minimum(np.where(np.isinf(arm.lower), low - beyond, arm.lower), low)
        self.upper = np.maximum(np.where(np.isinf(arm.upper), high + beyond, arm.upper), high)
        self.keeps_elbow = bool(arm.elbow(start)) and arm.elbow(start) == arm.elbow(goal)
        if isinstance(arm, Scara) and self.keeps_elbow:
            self._keep_the_side(arm, low, high)
        self.scale = limits.joints.speed * _typical_time(limits)
        self.keep_margin(MARGIN)
        self.blockers: Counter[str] = Counter()

    def keep_margin(self, margin: float) -> None:
        """From now on, want this much (m) beyond the clearance, or as much as both ends have."""
        clearance = self.checker.clearance
        ends = self.checker.distances(np.array([self.start, self.goal]), clearance + margin)
        self.wanted = ends.min(axis=0).clip(clearance, clearance + margin)

    def first_clear(self, ways: Array) -> int | None:
        """The index of the first clear one of these ways, (k, rows, joints), or None.

        Each must have a valid start.
        """
        first = 0
        while first < len(ways):
            index, hit = self.checker.first_clear(ways[first:], PLANNED, self.wanted)
            if hit:
                self.blockers[hit.other] += 1
                return None
            if self._in_the_box(ways[first + index]):
                return first + index
            first += index + 1
        return None

    def hit_on(self, start: Array, end: Array) -> Hit | None:
        """Where this straight line first comes too near to something, if it does; the box aside."""
        hit = self.checker.first_clear(np.array([[start, end]]), PLANNED, self.wanted)[1]
        if hit:
            self.blockers[hit.other] += 1
        return hit

    def is_clear(self, start: Array, end: Array) -> bool:
        """Whether this straight line keeps the clearance and stays in the box."""
        return self.first_clear(np.array([[start, end]])) is not None

    def in_the_box(self, start: Array, end: Array) -> bool:
        """Whether the tool stays in the box on this straight line in joint space."""
        return self._in_the_box(np.array([start, end]))

    def _in_the_box(self, rows: Array) -> bool:
        if self.arm.box is None:
            return True
        if len(rows) == 2:  # the bound on a long arc's bulge is too coarse
            rows = np.linspace(rows[0], rows[1], _BOX_STEPS)
        points, box = self.arm.forward_many(rows)[:, :3], self._validity.box
        assert box is not None
        inside = bool(((points >= box[0] - _BOX_SLACK) & (points <= box[1] + _BOX_SLACK)).all())
        self.blockers["the box"] += not inside
        return inside

    def _keep_the_side(self, arm: Scara, low: Array, high: Array) -> None:
        """Narrow the elbow's range to the half turn in which it starts."""
        layout, joint = arm._layout, arm._layout.elbow
        bend = layout.bend0 + layout.elbow_sign * self.start[joint]
        bends = math.floor(bend / math.pi) * math.pi + np.array(
            [_LEAST_BEND, math.pi - _LEAST_BEND]
        )
        first, last = np.sort((bends - layout.bend0) * layout.elbow_sign)
        self.lower[joint] = min(max(self.lower[joint], first), low[joint])
        self.upper[joint] = max(min(self.upper[joint], last), high[joint])


def _typical_time(limits: Limits) -> float:
    """The time in which the slowest joint to gather speed reaches its top and stops again, in s."""
    return float(2 * (limits.joints.speed / limits.joints.acceleration).max())
