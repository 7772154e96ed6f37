"""Inverse kinematics within the joints' limits, in the plane's frame."""

from __future__ import annotations

from collections.abc import Sequence
from math import atan2, dist, hypot, inf, isnan, pi

import numpy as np

from scarakit._geometry import TURN, Array, Mask
from scarakit._scara import batch, tilted
from scarakit._scara.formulas import (
    HEIGHT_TOLERANCE,
    ROUNDING,
    SLACK,
    TIE,
    nearest_turn,
    triangle,
    wrist_point,
)
from scarakit._scara.recognition import Layout

_PARALLEL = 1e-13  # rad; below this tilt the closed form is exact to rounding
_HEIGHT_PER_TILT = 4  # times the tilt and the arm's size: what tilted axes may add to that
_EXACT_HEIGHT = 100 * SLACK  # m; a solution that is this near the height asked for has met it
_HEIGHT_PENALTY = 1e3  # added to the distance from the seed of one that has not, so that it loses


class Solver:
    """The inverse kinematics of one arm, for one set of joint ranges.

    A pose is (x, y, z, yaw). A side is +1 for the right elbow and -1 for the left. `exact` says
    whether the axes are parallel; if they are not, Newton's method refines the closed form.
    """

    def __init__(self, layout: Layout, lower: Array, upper: Array):
        self.layout = layout
        self.exact = layout.tilt < _PARALLEL
        self.lower: list[float] = lower.tolist()
        self.upper: list[float] = upper.tolist()
        self.key = lower.tobytes(), upper.tobytes()  # quick to compare with an arm's ranges
        self.turning = [i for i in (layout.shoulder, layout.elbow, layout.wrist) if i is not None]
        ends = self.lower, self.upper
        self._ranges = [
            end[i] for i in (layout.shoulder, layout.elbow, layout.wrist or 0) for end in ends
        ]
        size = layout.a1 + layout.a2 + layout.a3
        self.height_tolerance = HEIGHT_TOLERANCE + _HEIGHT_PER_TILT * layout.tilt * size

    def one(
        self, pose: Sequence[float], seed: list[float], sides: Sequence[float], nearest: bool
    ) -> list[tuple[float, float, list[float]]]:
        """For each side that has a solution: its distance from the seed, the side, and q.

        With `bend` and `lead` from `formulas.triangle`, and (x, y) from `formulas.wrist_point`, the
        inner link points along atan2(y, x) - side * lead, and the elbow bends by side * bend. The
        wrist supplies the rest of the yaw.

        With `nearest`, the last one is the nearest, and those that cannot be may be left out.
        """
        if not self.exact:
            return self._one_refined(pose, seed, sides)
        arm = self.layout
        x, y, z, yaw = pose
        x, y = wrist_point(arm, x, y, yaw) if arm.a3 else (x - arm.x0, y - arm.y0)
        angles, template = triangle(arm.a1, arm.a2, x, y), self._at_height(z)
        if angles is None or template is None:
            return []
        bend, lead = angles
        i, j, m = arm.shoulder, arm.elbow, arm.wrist
        low1, high1, low2, high2, low4, high4 = self._ranges
        bearing = atan2(y, x) - arm.swing0
        if -ROUNDING <= x <= ROUNDING and -ROUNDING <= y <= ROUNDING:  # any shoulder angle will do
            bearing, lead = arm.shoulder_sign * min(max(seed[i], low1), high1), 0.0
        found, least = [], inf
        for side in sides:
            # Most angles need no whole turn, and the test for that costs less than the call.
            q1 = arm.shoulder_sign * (bearing - side * lead)
            if not (low1 <= q1 <= high1 and -pi <= q1 - seed[i] <= pi):
                q1 = nearest_turn(q1, seed[i], low1, high1)
            q2 = arm.elbow_sign * (side * bend - arm.bend0)
            if not (low2 <= q2 <= high2 and -pi <= q2 - seed[j] <= pi):
                q2 = nearest_turn(q2, seed[j], low2, high2)
            if not hypot(q1 - seed[i], q2 - seed[j]) < least:  # also where one of them is NaN
                continue
            q = [*template]
            q[i], q[j] = q1, q2
            if m is not None:
                rest = yaw - arm.yaw0 - arm.yaw_by_shoulder * q1 - arm.yaw_by_elbow * q2
                q[m] = nearest_turn(arm.yaw_by_wrist * rest, seed[m], low4, high4)
            distance = dist(q, seed) - TIE * side
            if distance < least:
                found.append((distance, side, q))
                least = distance if nearest else inf
        return found

    def _one_refined(
        self, pose: Sequence[float], seed: list[float], sides: Sequence[float]
    ) -> list[tuple[float, float, list[float]]]:
        """`one` for an arm whose axes are not exactly parallel."""
        poses, found = np.array([pose]), []
        for side in sides:
            qs = self.many(poses, np.array(seed), [side])
            distance = dist(qs[0], seed) - TIE * side + self._height_penalty(qs, poses)[0]
            if not isnan(distance):
                found.append((distance, side, qs[0].tolist()))
        return sorted(found, reverse=True)

    def many(self, poses: Array, seeds: Array, sides: Sequence[float]) -> Array:
        """For poses (n, 4), the solutions (n, joints) nearest their seeds, or rows of NaN."""
        arm = self.layout
        best = np.full((len(self.lower), len(poses)), np.nan).T
        least = np.full(len(poses), np.inf)
        triangles = batch.Triangles(arm, poses)
        inside = np.clip(seeds, self.lower, self.upper)
        for side in sides:
            qs, valid = self.unlimited(poses, side, inside, triangles)
            yaws = batch.yaw_of(arm, qs)
            distance = self._height_penalty(qs, poses)
            for i in self.turning:
                if i == arm.wrist:  # whole turns of a joint that a mimic follows change the yaw
                    batch.aim_wrist(arm, qs, yaws)
                qs[:, i] = batch.nearest_turns(
                    qs[:, i], seeds[..., i], self.lower[i], self.upper[i]
                )
                distance += (qs[:, i] - seeds[..., i]) ** 2
            for column, lower, upper in zip(qs.T, self.lower, self.upper, strict=True):
                valid = valid & (column >= lower - SLACK) & (column <= upper + SLACK)
            better = valid & (distance < least)
            least = np.where(better, distance, least)
            best = np.where(better, qs.T, best.T).T
        np.clip(best, self.lower, self.upper, out=best)
        return best

    def unlimited(
        self, poses: Array, side: float, seeds: Array, triangles: batch.Triangles | None = None
    ) -> tuple[Array, Mask]:
        """One elbow's solutions, up to whole turns and whatever the limits, and which exist."""
        if self.exact:
            triangles = triangles or batch.Triangles(self.layout, poses)
            qs, exist = triangles.joints(side, seeds), triangles.within
        else:
            qs, exist = tilted.solve(self.layout, poses, side, seeds)
        if self.layout.slide is None:
            exist = exist & (np.abs(poses[:, 2] - self.layout.z0) <= self.height_tolerance)
        return qs, exist

    def along(self, poses: Array, side: float, start: Array) -> tuple[Array, Mask]:
        """Like `unlimited`, with the whole turns that make the motion from `start` continuous."""
        qs, exist = self.unlimited(poses, side, start)
        yaws = batch.yaw_of(self.layout, qs)
        for i in self.turning:
            if i == self.layout.wrist:
                batch.aim_wrist(self.layout, qs, yaws)
            steps = qs[:, i] - np.concatenate([start[i : i + 1], qs[:-1, i]])
            qs[:, i] -= TURN * np.cumsum(np.rint(steps / TURN))
        return qs, exist

    def _height_penalty(self, qs: Array, poses: Array) -> Array:
        """A tilted arm without a slide holds its tool at another height with each elbow.

        If one of them is exactly the height asked for, that elbow comes first.
        """
        if self.exact or self.layout.slide is not None:
            return np.zeros(len(qs))
        missed = np.abs(tilted.forward(self.layout, qs)[:, 2] - poses[:, 2]) > _EXACT_HEIGHT
        return np.where(missed, _HEIGHT_PENALTY, 0.0)

    def _at_height(self, z: float) -> list[float] | None:
        """Joint values with only the slide set; None if the height is out of reach."""
        arm, i = self.layout, self.layout.slide
        q = [0.0] * len(self.lower)
        if i is None:
            return q if abs(z - arm.z0) <= self.height_tolerance else None
        q[i] = value = (z - arm.z0) / arm.slide_gain
        if not self.lower[i] <= value <= self.upper[i]:
            q[i] = min(max(value, self.lower[i]), self.upper[i])
            return q if abs(q[i] - value) <= SLACK else None
        return q
