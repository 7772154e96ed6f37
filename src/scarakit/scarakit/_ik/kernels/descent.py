"""Levenberg-Marquardt descent to the nearest minimum of the weighted errors.

Let r (3 terms,) be the weighted residuals, and J (3 terms, columns) their Jacobian. Let d be the
step from the rest posture to q, and K the diagonal matrix of the weighted stiffnesses. Then::

    cost = r . r + d . K d
    g = J^T r + K d,    H = J^T J + K
    (H + damping I) step = -g

The damping is a factor times the cost, so it vanishes as the goals are met. The factor falls after
a step that gains what the model predicts, and rises after any other.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import copy
from scarakit._ik.kernels.jit import part
from scarakit._ik.kernels.joints import difference, move
from scarakit._ik.kernels.step import Quadratic, bound, find_step, shorten
from scarakit._ik.kernels.terms import add_term
from scarakit._ik.kernels.tree import forward
from scarakit._ik.targets import STRICT, WEIGHT

_GAUSS_NEWTON_STEPS = 12  # after this many, a descent is slow enough to pay for Newton's Hessian
_DIFFERENCE_STEP = 1e-7  # rad or m, for the finite differences of the gradient

_FIRST_FACTOR = 0.1  # the damping at the start, as a share of the cost
_LEAST_DAMPING = 1e-13  # keeps a singular H invertible when the cost is near zero
_AFTER_GOOD_STEP = 0.25  # multiplies the factor when a step gains over half of the prediction
_AFTER_POOR_STEP = 2.0  # multiplies it when a step gains less than that
_AFTER_FAILURE = 8  # multiplies it when there is no step, or the step gains nothing
_FACTOR_FLOOR = 1e-9  # is added after a failure, so that a factor near zero recovers quickly
_ROUNDING = 1e-15  # of the cost; a predicted gain this small is lost in rounding
_PROGRESS = 0.9  # a step that leaves more than this share of the cost counts against the patience


class Task(NamedTuple):
    """One solve: the tables of its problem, what it asks for, and the last evaluation."""

    nodes: Any
    joints: Any
    terms: Any
    targets: Array  # (terms, ROW_SIZE)
    seed: Array
    anchor: Array  # the q from which a stage's `max_turn` is measured
    rest: Array
    stiffness: Array  # of each column, towards `rest`
    tolerance: float  # m and rad
    max_step: float  # rad that a joint may turn from `seed`
    frames: Array
    residual: Array
    jacobian: Array
    errors: Array  # of each term
    away: Array  # the step from `rest`


class Stage(NamedTuple):
    """What a descent minimises, and how hard it tries."""

    posture_weight: float  # scales the stiffness
    share: float  # scales the weights of the goals that are not strict
    steps: int  # the most that it takes
    patience: int  # give up after this many steps that gain little; 0 never does
    max_turn: float  # rad that a joint which serves a goal may turn from the task's `anchor`


@part
def evaluate(task: Task, stage: Stage, q: Array) -> tuple[float, bool]:
    """Return the cost at q, and whether every goal that counts is met.

    The task keeps the frames, the weighted residual, its Jacobian and the errors at this q.
    """
    residual, jacobian, targets = task.residual, task.jacobian, task.targets
    forward(task.nodes, q, task.frames)
    cost, met = 0.0, True
    for t in range(len(targets)):
        rows, block = residual[3 * t : 3 * t + 3], jacobian[3 * t : 3 * t + 3]
        for i in range(3):
            rows[i] = 0.0
            for j in range(block.shape[1]):
                block[i, j] = 0.0
        task.errors[t] = add_term(task.nodes, task.frames, task.terms[t], targets[t], rows, block)
        weight = targets[t, WEIGHT] * (1.0 if targets[t, STRICT] else stage.share)
        met = met and (weight == 0 or task.errors[t] <= task.tolerance)
        for i in range(3):
            rows[i] *= weight
            cost += rows[i] * rows[i]
            for j in range(block.shape[1]):
                block[i, j] *= weight
    if stage.posture_weight:
        difference(task.joints, q, task.rest, task.away)
        for j in range(len(task.away)):
            cost += stage.posture_weight * task.stiffness[j] * task.away[j] * task.away[j]
    return cost, met


@part
def descend(task: Task, stage: Stage, model: Quadratic, q: Array, trial: Array) -> float:
    """Move q downhill and return its cost, which is 0 if the goals are met and no posture counts.

    `trial`, (nq,), is room to work in.
    """
    wrap = stage.patience > 0  # only a search, which may give up, lets periodic joints wrap round
    cost, met = evaluate(task, stage, q)
    damping_factor, idle, moved = _FIRST_FACTOR, 0, True
    for count in range(stage.steps):
        if met and not stage.posture_weight:
            break
        if moved:
            _linearise(task, stage.posture_weight, model)
            if count >= _GAUSS_NEWTON_STEPS and not wrap:
                _add_curvature(task, stage, model, q, trial)
            difference(task.joints, q, task.seed, model.step)
            bound(task.joints, q, model.step, task.max_step, wrap, model.low, model.high)
            if stage.max_turn < math.inf:
                difference(task.joints, q, task.anchor, model.step)
                shorten(task.joints, model.step, stage.max_turn, model.low, model.high)
        moved = False
        if not find_step(task.joints, q, model, damping_factor * cost + _LEAST_DAMPING):
            damping_factor = _AFTER_FAILURE * damping_factor + _FACTOR_FLOOR
            continue
        predicted = 0.0
        for j in range(len(model.step)):
            predicted -= model.gradient[j] * model.step[j]
        if abs(predicted) <= _ROUNDING * cost:
            break
        move(task.joints, q, model.step, wrap, trial)
        tried, now_met = evaluate(task, stage, trial)
        idle = idle + 1 if tried > _PROGRESS * cost else 0
        if tried < cost:
            damping_factor *= (
                _AFTER_GOOD_STEP if cost - tried > 0.5 * predicted else _AFTER_POOR_STEP
            )
            cost, met, moved = tried, now_met, True
            copy(trial, q)
        else:
            damping_factor = _AFTER_FAILURE * damping_factor + _FACTOR_FLOOR
        if wrap and idle >= stage.patience:
            break
    return 0.0 if met and not stage.posture_weight else cost if cost < math.inf else math.inf


@part
def _linearise(task: Task, posture_weight: float, model: Quadratic) -> None:
    """Set the model's g = J^T r + K d and H = J^T J + K, from the last evaluation."""
    jacobian, hessian, gradient = task.jacobian, model.hessian, model.gradient
    for i in range(len(gradient)):
        for j in range(i):
            hessian[i, j] = 0.0
        hessian[i, i] = posture_weight * task.stiffness[i]
        gradient[i] = hessian[i, i] * task.away[i]
        for row in range(len(jacobian)):
            rate = jacobian[row, i]
            if rate != 0:
                gradient[i] += rate * task.residual[row]
                for j in range(i + 1):
                    hessian[i, j] += rate * jacobian[row, j]


@part
def _add_curvature(task: Task, stage: Stage, model: Quadratic, q: Array, trial: Array) -> None:
    """Replace H by Newton's Hessian, by finite differences: H_ij = (g_j(q + h e_i) - g_j(q)) / h.

    The Gauss-Newton Hessian lacks the part that grows with the residual. Without it a limb that
    stretches for a goal out of reach creeps, and never quite comes to rest.
    """
    hessian, step = model.hessian, model.step
    size = len(step)
    for i in range(size):
        step[i] = 0.0
        for j in range(i + 1):
            hessian[i, j] = 0.0
    for i in range(size):
        probe = _DIFFERENCE_STEP if model.high[i] > -model.low[i] else -_DIFFERENCE_STEP
        step[i] = probe
        move(task.joints, q, step, False, trial)
        step[i] = 0.0
        evaluate(task, stage, trial)
        for j in range(size):
            slope = stage.posture_weight * task.stiffness[j] * task.away[j]
            for row in range(len(task.residual)):
                slope += task.jacobian[row, j] * task.residual[row]
            change = (slope - model.gradient[j]) / probe
            hessian[max(i, j), min(i, j)] += change if i == j else change / 2
