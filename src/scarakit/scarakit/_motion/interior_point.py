"""The least time for a path, as a nearly convex problem that an interior point method solves.

The unknowns c are the coefficients of a quadratic B-spline for x(s), the square of the speed along
the path. So on each interval, x and its derivatives are linear in three neighbouring ones.

    minimise    sum of w / sqrt(c)         the time
    such that   A c <= 1                   speeds, accelerations and torques
                sqrt(x) (J c) <= 1         jerks

The jerk rows are not convex. Each iteration replaces them by their tangent at the present x, which
errs on the safe side. The iterations are those of the primal-dual method (Nocedal and Wright,
Numerical Optimization, chapter 19).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices

_MOST_ITERATIONS = 40
_CENTRING = 0.05  # the share of the gap that a step aims to leave; more after a short step
_TO_BOUNDARY = 0.99  # of the way that a step may go towards a bound
_LEAST_SLACK = 0.2  # at the start, which need not be feasible


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows are (intervals, 3, rows): for interval k, the factors on c[k - 1], c[k] and c[k + 1]."""

    weights: Array  # w
    linear: Array  # A
    jerk: Array  # J
    jerk_at: Array  # the factors that give x where each row of J holds


def neighbours(count: int) -> Indices:
    """(count, 3): each interval's coefficients. One beyond an end has the factor 0."""
    found = np.arange(count)[:, None] + np.arange(-1, 2)
    found[0, 0], found[-1, 2] = 0, count - 1
    return found


def least_time(problem: Problem, start: Array, tolerance: float) -> Array | None:
    """The coefficients, from a guess at them. None if the method does not settle.

    `tolerance` is the share of the time that may be left to gain, and of a limit to be passed.
    """
    count, first_jerk = len(start), problem.linear.shape[2]
    owners = neighbours(count)
    cells = (owners[:, :, None] * count + owners[:, None, :]).ravel()
    rows = np.concatenate([problem.linear, problem.jerk], axis=2)
    c, centring = start, _CENTRING
    slack = dual = np.zeros(0)

    for iteration in range(_MOST_ITERATIONS):
        local = c[owners][:, None]
        if problem.jerk.size:
            x = local @ problem.jerk_at
            rows[:, :, first_jerk:] = problem.jerk * (np.sqrt(x) / 1.5) + problem.jerk_at / (3 * x)
        room = 1 - local @ rows
        times = problem.weights / np.sqrt(c)
        gradient, time = -0.5 * times / c, times.sum()
        if not iteration:
            slack = np.maximum(room, _LEAST_SLACK)
            dual = time / slack.size / slack
        miss, gap = slack - room, np.vdot(slack, dual)
        if gap < tolerance * time and room.min() > -tolerance:
            return c

        stiffness = dual / slack
        blocks = (rows * stiffness) @ rows.transpose(0, 2, 1)
        hessian = np.asarray(np.bincount(cells, blocks.ravel(), count * count), float)
        hessian[:: count + 1] -= 1.5 * gradient / c
        hessian = hessian.reshape(count, count)
        # Newton's step towards slack x dual = centring x their mean, for every row.
        aim = centring * gap / slack.size / slack
        pull = (rows @ (stiffness * miss + aim).transpose(0, 2, 1)).ravel()
        step = np.linalg.solve(hessian, -gradient - np.bincount(owners.ravel(), pull, count))
        slack_step = -miss - step[owners][:, None] @ rows
        dual_step = aim - dual - stiffness * slack_step
        primal_share = _share(min((slack_step / slack).min(), 1.3 * (step / c).min()))
        dual_share = _share((dual_step / dual).min())
        c, slack = c + primal_share * step, slack + primal_share * slack_step
        dual = dual + dual_share * dual_step
        centring = max((1 - min(primal_share, dual_share)) ** 2, _CENTRING)
    return None


def _share(steepest_fall: float) -> float:
    """How much of a step leaves every quantity positive, given its greatest relative fall."""
    return _TO_BOUNDARY / max(-steepest_fall, _TO_BOUNDARY)
