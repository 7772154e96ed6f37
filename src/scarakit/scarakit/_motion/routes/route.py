"""A route for one move: the quick search, then the thorough one, then the refusal.

The quick search tries smooth detours (`curves`). The thorough one grows random trees (`trees`). If
its first tries find nothing, `proof` tries to show that there is no way, before more are made.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._collision.checker import checker_of
from scarakit._errors import Unreachable
from scarakit._geometry import Array, Mask, show
from scarakit._limits.limits import Limits
from scarakit._limits.validity import PLANNED, Collision
from scarakit._motion.fitting import JointPath, fit_joint_curve
from scarakit._motion.memory import remembered
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.retiming import curve_through, fitted
from scarakit._motion.routes.curves import Curves, spline_of
from scarakit._motion.routes.goals import other_goals
from scarakit._motion.routes.proof import look_for_proof
from scarakit._motion.routes.space import LEAST_MARGIN, MARGIN, Space
from scarakit._motion.routes.trees import Trees
from scarakit._motion.speeds import Speeds

# The budgets are counts and not times, so that the same request gives the same route.
_FIRST_TRIES, _MORE_TRIES, _TIGHT_TRIES = 1000, 6000, 1000
_SLOWER = 3  # times fewer are made where coal has to judge, so that a refusal still takes seconds
# m by which a curve may leave straight lines, in turn: a looser one is quicker, if it is clear.
_TOLERANCES = (np.inf, 0.01, 0.002, 0.0004, 0.0)
_PIECES = 32  # with which the fit of a curve starts
_MOST_NAMED = 4  # obstacles in a refusal, so that it stays readable
_PROVEN = "there is no way"


@remembered
def route(
    arm: Arm, start: Array, goal: Array, speeds: Speeds, limits: Limits, *, any_solution: bool
) -> tuple[JointPath, Array]:
    """A smooth, clear path, and where it ends. Raises Unreachable, naming what blocks it.

    With `any_solution`, other joint values with the goal's pose will do.
    """
    try:
        return _path(arm, start, goal, speeds, limits), goal
    except Unreachable as first:
        refusal = first
    for other in other_goals(arm, start, goal) if any_solution else ():
        try:
            return _path(arm, start, other, speeds, limits), other
        except Unreachable as later:  # a proof holds only if it does for all
            refusal = later if _PROVEN in str(refusal) else refusal
    raise refusal


def _path(arm: Arm, start: Array, goal: Array, speeds: Speeds, limits: Limits) -> JointPath:
    """The first of the routes whose fit passes every check."""
    for curve, stop in routes(arm, start, goal, speeds, limits):
        with suppress(Unreachable):  # such as a curve that leaves the box between its samples
            if stop is not None:
                return fitted(arm, curve, stop)
            places = np.linspace(0, curve.end, curve.count * (_PIECES // curve.count + 1) + 1)
            return fit_joint_curve(arm, curve, places, (places == 0) | (places == curve.end))
    raise Unreachable("a way round was found, but no path along it keeps every bound")


def routes(
    arm: Arm, start: Array, goal: Array, speeds: Speeds, limits: Limits
) -> Iterator[tuple[Piecewise, Mask | None]]:
    """Clear curves, the quickest first, each with its stops if it has any."""
    checker = checker_of(arm)
    distance, hit = checker.nearest(goal)
    if hit and distance < checker.clearance - PLANNED:
        side = f", with the {arm.elbow(goal)} elbow" * bool(arm.elbow(goal))
        raise Unreachable(f"at its goal{side}, {hit.at(distance)}") from Collision(arm, hit)
    space = Space(arm, checker, start, goal, limits)
    curves, corners = Curves(space, limits, speeds), None
    if (controls := curves.guessed()) is None:
        controls = curves.along(corners := _corners(space))
    for each in [] if controls is None else curves.improved(controls)[::-1]:
        yield spline_of(each), None
    corners = _corners(space) if corners is None else corners
    for tolerance in _TOLERANCES:
        yield curve_through(arm, corners, tolerance)


def _corners(space: Space) -> Array:
    """The corners of a clear way of straight lines. Raises Unreachable, naming what blocks it."""
    trees, slower = Trees(space), _SLOWER if len(space.checker.inexact) else 1
    if (corners := trees.grow(_FIRST_TRIES)) is not None:
        return corners
    verdict = look_for_proof(space)
    if not verdict.blockers:
        # The last tries are for a gap that is hardly wider than the clearance.
        for tries, margin in ((_MORE_TRIES, MARGIN), (_TIGHT_TRIES, LEAST_MARGIN)):
            space.keep_margin(margin)
            if (corners := trees.grow(tries // slower, verdict.hints)) is not None:
                return corners
    side = f" with the {space.arm.elbow(space.start)} elbow" * space.keeps_elbow
    if verdict.blockers:
        words = f"{_PROVEN}{side}: it is closed by {_listed(verdict.blockers)}"
    else:
        names = _listed([name for name, count in space.blockers.most_common() if count])
        words = f"no way{side} was found in {trees.tries:,} tries, though there may be one"
        words += f"; it is blocked by {names}"
    hit = space.checker.first_hit(np.array([space.start, space.goal]), PLANNED)
    if hit is None:
        raise Unreachable(words)
    collision, place = Collision(space.arm, hit), show(space.arm.forward(hit.q)[:3])
    raise Unreachable(f"{words}. On the straight way, at {place}, {collision}") from collision


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more
