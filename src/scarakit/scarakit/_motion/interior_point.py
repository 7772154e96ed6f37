"""The least time for a path, as a nearly convex problem that an interior point method solves.

The unknowns c are the coefficients of a quadratic B-spline for x(s), the square of the speed along
the path. So on each interval, x and its derivatives are linear in three neighbouring ones.

    minimise    sum of w / sqrt(c)         the time
    such that   A c <= 1                   speeds, accelerations and torques
                sqrt(x) (J c) <= 1         jerks

The jerk rows are not convex. Each iteration replaces them by their tangent at the present x, which
errs on the safe side. The iterations are those of the primal-dual method (Nocedal and Wright,
Numerical Optimization, chapter 19).

That method gives each row a *slack*, its distance from its bound, and a *dual*, the time that
relaxing it would gain. At the optimum, one of the two is 0 in every row. Both are kept positive,
and Newton's steps drive their products towards 0 together. The sum of the products is the *gap*,
which estimates the time that is still to be gained.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices

_MOST_ITERATIONS = 40  # after which the caller falls back on another method
_CENTRING = 0.05  # the share of the gap that a step aims to leave; more after a short step
_TO_BOUNDARY = 0.99  # of the way that a step may go towards a bound; a slack must stay positive
_LEAST_SLACK = 0.2  # of a limit, at the start, which need not be feasible
# The factor on a coefficient's fall when a step is cut short. It leaves about a quarter of the
# coefficient, as 1 / sqrt(c) is too steep near 0 for Newton's model.
_CAUTION = 1.3


@dataclass(frozen=True, eq=False)
class Problem:
    """The weights and the rows of the module's problem.

    Rows are (intervals, 3, rows): for interval k, the factors on c[k - 1], c[k] and c[k + 1].
    """

    weights: Array  # w
    linear: Array  # A
    jerk: Array  # J
    jerk_at: Array  # the factors that give x where each row of J holds


def neighbours(count: int) -> Indices:
    """The indices of each interval's coefficients, (count, 3).

    One beyond an end has the factor 0, so any index does for it.
    """
    found = np.arange(count)[:, None] + np.arange(-1, 2)
    found[0, 0], found[-1, 2] = 0, count - 1
    return found


def least_time(problem: Problem, start: Array, tolerance: float) -> Array | None:
    """Solve for the coefficients, from a guess at them. None if the method does not settle.

    `tolerance` is the share of the time that may be left to gain, and of a limit to be passed.
    """
    count, first_jerk = len(start), problem.linear.shape[2]
    indices = neighbours(count)
    cells = (indices[:, :, None] * count + indices[:, None, :]).ravel()
    rows = np.concatenate([problem.linear, problem.jerk], axis=2)
    c, centring = start, _CENTRING
    slack = dual = np.zeros(0)

    for iteration in range(_MOST_ITERATIONS):
        local = c[indices][:, None]
        if problem.jerk.size:
            # J c <= 1 / sqrt(x), with the right side replaced by its tangent at the present x0, is
            # (J c) sqrt(x0) / 1.5 + x / (3 x0) <= 1.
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
        step = np.linalg.solve(hessian, -gradient - np.bincount(indices.ravel(), pull, count))
        slack_step = -miss - step[indices][:, None] @ rows
        dual_step = aim - dual - stiffness * slack_step
        primal_share = _share(min((slack_step / slack).min(), _CAUTION * (step / c).min()))
        dual_share = _share((dual_step / dual).min())
        c, slack = c + primal_share * step, slack + primal_share * slack_step
        dual = dual + dual_share * dual_step
        centring = max((1 - min(primal_share, dual_share)) ** 2, _CENTRING)
    return None


def _share(steepest_fall: float) -> float:
    """How much of a step leaves every quantity positive, given its greatest relative fall."""
    return _TO_BOUNDARY / max(-steepest_fall, _TO_BOUNDARY)
