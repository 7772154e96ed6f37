"""Global searches on a serial arm: the solutions for a pose, and a good place to start.

Scores are rounded before they are compared, so that the last digits do not decide between equals.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from scarakit._arm.setup import Setup
from scarakit._errors import Unreachable
from scarakit._geometry import TURN, Array, norms, wrap
from scarakit._ik.body import KinematicBody
from scarakit._ik.goals import Goal, OrientationGoal, PoseGoal, PositionGoal, PostureGoal
from scarakit._ik.serial_chain import SerialChain
from scarakit._ik.tables import flat_pose

_SEEDS = 63  # random starts besides the given seed, to find every branch of the solution
_REDUNDANT_SEEDS = 15  # fewer with spare joints, whose solutions cannot all be listed anyway
_EXACT = 1e-10  # m and rad; the tolerance that the solver is asked for
_REACHED = 1e-6  # m and rad within which its result is accepted
_TYPED_TILT = 2e-3  # rad; lets 3.14 stand for pi on an arm that cannot tilt its tool
_SAME = 1e-3  # rad or m; two solutions this near are one
_APART = 0.3  # rad between two postures that are worth a try each
_UPRIGHT = math.cos(0.02)  # an axis within 0.02 rad of the base's z counts as upright
_STRAIGHT = 1e-8  # of the reach squared; links with a smaller cross product bend to neither side

_POINTING_DOWN = (1.0, 0.0, 0.0, 0.0)  # the quaternion of half a turn about x
_HOME_AHEAD, _HOME_HEIGHT = 0.45, 0.3  # of the reach: the tool's place in front of the first joint
_INNER_RANGE = 0.6  # of each joint's range, within which other candidates for home lie
# Singularity distances beyond which a candidate scores no better: if it points down, and otherwise.
_ENOUGH_POINTING_DOWN, _ENOUGH = 0.3, 0.8
_CENTRING_WEIGHT = 0.3  # in the score, of the joints' distance from the middle of their ranges
_ELBOW_UP_WEIGHT = 5  # in the score, of how high and drawn back the links are
_USABLE_START = 0.05  # the singularity distance above which the description's start is home


class Searcher:
    """The searches on one arm, for the joint limits `lower` and `upper`."""

    def __init__(self, setup: Setup, serial: SerialChain, lower: Array, upper: Array):
        self.ranges = np.array([lower, upper])
        joints = dict(setup.chain.joints)
        for name, (low, high) in zip(setup.chain.joint_names, self.ranges.T.tolist(), strict=True):
            joints[name] = replace(joints[name], lower=low, upper=high)
        self._body = body = KinematicBody(joints.values())
        self._tip, self._start, self._serial = setup.tip, setup.start, serial
        poses = body.forward_all(body.neutral)
        hinges = [body.joints[name] for name in body.joint_names if body.joints[name].turns]
        upright = [abs(poses[j.child][2, :3] @ j.axis) > _UPRIGHT for j in hinges[:2]]
        self._corners = [*(j.child for j in hinges), setup.tip][:3] if sum(upright) == 2 else []

    def flat(self, matrix: Array) -> Array:
        """Check a 4x4 pose, and return it as a position and a quaternion, (7,)."""
        return flat_pose(np.asarray(PoseGoal(self._tip, matrix).target))

    def elbow(self, q: Array) -> str:
        """Return "right" or "left", or "" if the elbow is straight or the arm has no sides.

        Seen from above, a right elbow has a positive cross product of the upper arm and forearm.
        """
        if not self._corners:
            return ""
        poses = self._body.forward_all(q)
        (ax, ay), (bx, by) = np.diff([poses[link][:2, 3] for link in self._corners], axis=0)
        bend = (ax * by - ay * bx) / self._serial.reach**2
        return "" if abs(bend) < _STRAIGHT else "right" if bend > 0 else "left"

    def all(self, target: Array, seed: Array, full_pose: bool) -> list[Array]:
        """Return the distinct solutions, nearest the seed first, or raise Unreachable.

        `target` is a position and a quaternion, (7,). The solutions have the position, and the
        orientation as nearly as any has. With `full_pose`, they must have the orientation too.
        """
        serial, body = self._serial, self._body
        goals: list[Goal] = [PositionGoal(self._tip, target[:3], strict=True)]
        # An arm that cannot turn its tool on the spot is only told how far it misses.
        weight = serial.reach if serial.orientation_rank else 0.0
        goals.append(OrientationGoal(self._tip, target[3:], weight=weight))
        goals += [PostureGoal(seed)] if serial.redundant else []
        seeds = np.vstack(
            [seed, serial.samples[: _REDUNDANT_SEEDS if serial.redundant else _SEEDS]]
        )
        qs, reached, errors = body.solve_many(
            [goals] * len(seeds), seeds, tolerance=_EXACT, restarts=1
        )
        if not reached.any():
            qs[-1], _, errors[-1] = body.solve(goals, seed, tolerance=_EXACT)
        distances, angles = errors[:, 0, 0], errors[:, 1, 1]
        if distances.min() > _REACHED:
            raise Unreachable(
                f"within its joints' limits, the tool comes no nearer than {distances.min():.3g} m"
            )
        good = distances <= _REACHED
        least = angles[good].min()
        allowance = _REACHED if serial.orientation_rank == 3 else _TYPED_TILT
        if full_pose and least > allowance:
            raise Unreachable(
                f"the tool gets there only if it is turned {math.degrees(least):.3g} deg from the "
                "orientation that it should have"
            )
        if full_pose or serial.orientation_rank:
            good &= angles <= least + allowance
        return self._distinct(qs[good], seed)

    def postures(self, q: Array) -> list[Array]:
        """Return other joint values with the same pose, those furthest from the limits first."""
        serial, target = self._serial, self._serial.poses(q[None])[0]
        goals = [PositionGoal(self._tip, target[:3]), OrientationGoal(self._tip, target[3:])]
        qs, reached, _ = self._body.solve_many(
            [goals] * len(serial.samples), serial.samples, tolerance=_EXACT, restarts=1
        )
        qs = serial.roomiest(np.vstack([q, qs[reached]]), self.ranges)
        rooms = np.minimum(qs - self.ranges[0], self.ranges[1] - qs).min(axis=1)
        exact = norms(serial.poses(qs)[:, :3] - target[:3]) < _EXACT
        kept: list[Array] = []
        for index in np.argsort(-rooms.round(3), kind="stable"):
            if (
                exact[index]
                and rooms[index] > 0
                and all(math.dist(qs[index], k) > _APART for k in kept)
            ):
                kept.append(qs[index])
        return kept

    def _distinct(self, qs: Array, seed: Array) -> list[Array]:
        """Bring each solution nearest the seed by whole turns, sort them, and drop the repeats."""
        body, periodic = self._body, self._serial.periodic
        preferred = np.minimum(np.maximum(seed, body.lower + math.pi), body.upper - math.pi)
        qs = np.clip(
            qs + TURN * periodic * np.rint((preferred - qs) / TURN), body.lower, body.upper
        )
        kept: list[Array] = []
        for q in qs[np.argsort(norms(qs - seed).round(9), kind="stable")]:
            gaps = q - np.reshape(kept, (-1, len(q)))
            if (norms(np.where(periodic, wrap(gaps), gaps)) > _SAME).all():
                kept.append(q)
        return kept

    def home(self) -> Array:
        """Choose the arm's home: the description's start, unless that is near a singularity.

        Otherwise the tool points down in front of the base, with the elbow up. Failing that, the
        joints are far from both their limits and the singularities.
        """
        serial, body = self._serial, self._body
        found = self._pointing_down() if serial.orientation_rank == 3 else []
        qs = (
            np.array(found)
            if found
            else serial.middle + _INNER_RANGE * (serial.samples - serial.middle)
        )
        distances = serial.singularity_distance(serial.state(qs))
        off_middle = np.abs(qs - serial.middle) / np.ptp(serial.samples, axis=0)
        scores = distances.clip(
            max=_ENOUGH_POINTING_DOWN if found else _ENOUGH
        ) - _CENTRING_WEIGHT * norms(off_middle)
        if found:
            places = np.array([[p[:3, 3] for p in body.forward_all(q).values()] for q in qs])
            # High and drawn back: the elbow is up, and the wrist is not folded under the forearm.
            scores += (
                _ELBOW_UP_WEIGHT
                * (places[..., 2] - 2 * places[..., 0].clip(min=0)).mean(axis=1)
                / serial.reach
            )
        home: Array = qs[np.argmax(scores.round(6))]
        given = [
            self._start.get(name, value) for name, value in zip(body.joint_names, home, strict=True)
        ]
        start: Array = np.clip(given, body.lower, body.upper)
        return (
            start if serial.singularity_distance(serial.state([start]))[0] > _USABLE_START else home
        )

    def _pointing_down(self) -> list[Array]:
        serial, body = self._serial, self._body
        first = body.forward(body.neutral, body.joints[body.joint_names[0]].child)[:2, 3]
        position = first[0] + _HOME_AHEAD * serial.reach, first[1], _HOME_HEIGHT * serial.reach
        try:
            return self.all(np.array([*position, *_POINTING_DOWN]), serial.middle, True)
        except Unreachable:
            return []
