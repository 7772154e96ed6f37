"""Routes in the tests' random cells, beside OMPL's RRTConnect with its simplifier."""

import math
import sys
import time
from pathlib import Path

import numpy as np
import pinocchio
from ompl import base, geometric, util

import scarakit
from measure import Row, duration
from scarakit._limits.limits import limits_of
from scarakit._limits.validity import PLANNED, checker_in
from scarakit._motion.routes.route import routes
from scarakit._motion.routes.space import Space
from scarakit._motion.speeds import Speeds

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.obstacles import CLEARANCE, blocked_move, blocked_move_of_six_joints

CELLS, COMPARED, SIX_JOINTED = 1000, 150, 30
STEP = 0.005  # m at the tool between OMPL's samples; any more, and it would cut the clearance away
PATIENCE = 20.0  # s that OMPL has to find a way where we found none
FREE = Speeds(math.inf, math.inf)


class Ompl:
    """In the joints' space as we scale and bound it, which suits it best.

    It is judged by coal at samples; or, without `distances`, by our own continuous check.
    """

    def __init__(self, arm, start, goal, distances=None):
        self._checker = checker = checker_in(arm)
        ours = Space(arm, checker, start, goal, limits_of(arm))
        self._scale, self._count = ours.scale, len(start)
        self._space = space = base.RealVectorStateSpace(len(start))
        bounds = base.RealVectorBounds(len(start))
        for joint, (low, high) in enumerate(
            np.transpose([ours.lower, ours.upper]) / ours.scale[:, None]
        ):
            bounds.setLow(joint, low), bounds.setHigh(joint, high)
        space.setBounds(bounds)
        self._setup = setup = geometric.SimpleSetup(space)
        information = setup.getSpaceInformation()
        if distances:
            for request in distances.found.collisionRequests:
                request.security_margin = CLEARANCE
            model = distances.model, distances.data, distances.shapes, distances.found
            setup.setStateValidityChecker(
                lambda s: not pinocchio.computeCollisions(*model, self._q(s), True)
            )
            lever = np.linalg.norm(np.array(arm._error_levers) * ours.scale) / math.sqrt(len(start))
            information.setStateValidityCheckingResolution(STEP / lever / space.getMaximumExtent())
        else:
            setup.setStateValidityChecker(self._is_clear)
            self._validator = self._continuous(information)
            information.setMotionValidator(self._validator)
        setup.setStartAndGoalStates(self._state(start), self._state(goal))
        setup.setPlanner(geometric.RRTConnect(information))
        setup.setup()

    def solve(self, seconds):
        """Its path's rows, or None."""
        self._setup.solve(seconds)
        if not self._setup.haveExactSolutionPath():
            return None
        self._setup.simplifySolution()
        return np.array([self._q(state) for state in self._setup.getSolutionPath().getStates()])

    def _q(self, state):
        return self._scale * state[0 : self._count]

    def _state(self, q):
        state = self._space.allocState()
        for joint, value in enumerate(q / self._scale):
            state[joint] = value
        return state

    def _is_clear(self, state):
        return bool(
            self._checker.distances(self._q(state)[None], CLEARANCE).min() >= CLEARANCE - 1e-4
        )

    def _continuous(self, information):
        outer = self

        class Continuous(base.MotionValidator):
            def checkMotion(self, first, second):
                way = np.array([[outer._q(first), outer._q(second)]])
                return (
                    outer._is_clear(second) and outer._checker.first_clear(way, PLANNED)[1] is None
                )

        return Continuous(information)


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def our_search(arm, start, goal):
    return next(routes(arm, start, goal, FREE, limits_of(arm)))


def planned(cell, start, goal):
    return scarakit.plan(cell, [scarakit.Joints(goal, avoid=True, speed=math.inf)], start=start)


def compared(moves):
    """For ours and for both of OMPL's: each move's search time and its motion's duration."""
    found = {"ours": [], "coal": [], "our check": []}
    for _, cell, distances, start, goal in moves:
        arm, row = cell.arm, {}
        try:
            row["ours"] = planned(cell, start, goal).duration
        except scarakit.Unreachable:
            continue
        row["ours"] = timed(lambda: our_search(arm, start, goal))[1], row["ours"]  # noqa: B023
        empty = arm._in(arm._scene.cleared())  # its path may be rounded by 1 mm, and is not judged
        for name, judge in (("coal", distances), ("our check", None)):
            peer = Ompl(arm, start, goal, judge)
            rows, seconds = timed(lambda: peer.solve(PATIENCE))  # noqa: B023
            row[name] = seconds, math.inf if rows is None else scarakit.retime(empty, rows).duration
        for name, each in row.items():
            found[name].append(each)
    return {name: np.array(rows) for name, rows in found.items()}


def comparison(work, moves, targets):
    found = compared(moves)
    ours = found.pop("ours")
    for name, peer in found.items():
        for column, what in enumerate(("search", "motion")):
            ratio, target = np.median(ours[:, column] / peer[:, column]), targets.get((name, what))
            yield Row(
                f"{work}, {len(ours)} moves: the {what}, at the median",
                duration(np.median(ours[:, column])),
                f"OMPL with {name} {duration(np.median(peer[:, column]))}",
                f"{ratio:.2f}",
                str(target or ""),
                target and ratio <= target,
                lost=ratio > 1,
            )


def completeness():
    """Where we find no way, OMPL gets much longer, with the same continuous check."""
    routed, proofs, doubts, missed, slowest, nearest = 0, 0, 0, [], 0.0, math.inf
    for seed in range(CELLS):
        _, cell, distances, start, goal = blocked_move(seed, wrist=bool(seed % 2))
        cell.distance(start)
        began = time.perf_counter()
        try:
            motion = planned(cell, start, goal)
            routed, nearest = routed + 1, min(nearest, distances.along(motion))
        except scarakit.Unreachable as refusal:
            slowest, proven = (
                max(slowest, time.perf_counter() - began),
                "there is no way" in str(refusal),
            )
            proofs, doubts = proofs + proven, doubts + (not proven)
            if Ompl(cell.arm, start, goal).solve(PATIENCE / 40 if proven else PATIENCE) is not None:
                missed.append(seed)
    counts = f"{routed} routed, {proofs} proven to have no way, {doubts} refused without a proof"
    yield Row(
        f"{CELLS} blocked moves",
        counts,
        f"OMPL routes {len(missed)} more {missed or ''}",
        "",
        "0",
        not missed,
    )
    yield Row("the slowest refusal", duration(slowest))
    target = CLEARANCE - 1e-4
    yield Row(
        "the routes' least distance, by coal",
        f"{nearest * 1e3:.3f} mm",
        "",
        "",
        f"{target * 1e3:g} mm",
        nearest >= target,
    )


def run():
    util.noOutputHandler()
    util.RNG.setSeed(1)
    moves = (blocked_move(seed, wrist=bool(seed % 2)) for seed in range(CELLS, CELLS + COMPARED))
    yield from comparison("SCARA", moves, {("coal", "search"): 0.2, ("coal", "motion"): 0.9})
    yield from comparison("six joints", map(blocked_move_of_six_joints, range(SIX_JOINTED)), {})
    yield from completeness()
