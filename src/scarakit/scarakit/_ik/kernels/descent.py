"""Levenberg-Marquardt descent to the nearest minimum of the weighted errors."""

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

_GAUSS_NEWTON_STEPS = 12
_PROBE = 1e-7


class Task(NamedTuple):
    """One solve: the tables of its problem, what it asks for, and the last evaluation."""

    nodes: Any
    joints: Any
    terms: Any
    targets: Array
    seed: Array
    anchor: Array  # where a stage's leash is tied
    rest: Array
    stiffness: Array  # of each column, towards `rest`
    tolerance: float
    max_step: float
    frames: Array
    residual: Array
    jacobian: Array
    errors: Array  # of each term
    away: Array  # the step from `rest`


class Stage(NamedTuple):
    """What a descent minimises, and how hard it tries."""

    pull: float  # scales the stiffness
    share: float  # scales the weights of the goals that are not strict
    steps: int
    patience: int  # give up after this many steps that gain little; 0 never does
    leash: float


@part
def evaluate(task: Task, stage: Stage, q: Array) -> tuple[float, bool]:
    """The cost at q, and whether every goal that counts is met."""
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
    if stage.pull:
        difference(task.joints, q, task.rest, task.away)
        for j in range(len(task.away)):
            cost += stage.pull * task.stiffness[j] * task.away[j] * task.away[j]
    return cost, met


@part
def descend(task: Task, stage: Stage, model: Quadratic, q: Array, trial: Array) -> float:
    """Move q downhill and return its cost: 0 where the goals are met and nothing pulls."""
    wrap = stage.patience > 0
    cost, met = evaluate(task, stage, q)
    caution, idle, moved = 0.1, 0, True
    for count in range(stage.steps):
        if met and not stage.pull:
            break
        if moved:
            _linearise(task, stage.pull, model)
            if count >= _GAUSS_NEWTON_STEPS and not wrap:
                _add_curvature(task, stage, model, q, trial)
            difference(task.joints, q, task.seed, model.step)
            bound(task.joints, q, model.step, task.max_step, wrap, model.low, model.high)
            if stage.leash < math.inf:
                difference(task.joints, q, task.anchor, model.step)
                shorten(task.joints, model.step, stage.leash, model.low, model.high)
        moved = False
        if not find_step(task.joints, q, model, caution * cost + 1e-13):
            caution = 8 * caution + 1e-9
            continue
        gain = 0.0
        for j in range(len(model.step)):
            gain -= model.gradient[j] * model.step[j]
        if abs(gain) <= 1e-15 * cost:
            break
        move(task.joints, q, model.step, wrap, trial)
        tried, now_met = evaluate(task, stage, trial)
        idle = idle + 1 if tried > 0.9 * cost else 0
        if tried < cost:
            caution *= 0.25 if cost - tried > 0.5 * gain else 2.0
            cost, met, moved = tried, now_met, True
            copy(trial, q)
        else:
            caution = 8 * caution + 1e-9
        if wrap and idle >= stage.patience:
            break
    return 0.0 if met and not stage.pull else cost if cost < math.inf else math.inf


@part
def _linearise(task: Task, pull: float, model: Quadratic) -> None:
    jacobian, hessian, gradient = task.jacobian, model.hessian, model.gradient
    for i in range(len(gradient)):
        for j in range(i):
            hessian[i, j] = 0.0
        hessian[i, i] = pull * task.stiffness[i]
        gradient[i] = hessian[i, i] * task.away[i]
        for row in range(len(jacobian)):
            rate = jacobian[row, i]
            if rate != 0:
                gradient[i] += rate * task.residual[row]
                for j in range(i + 1):
                    hessian[i, j] += rate * jacobian[row, j]


@part
def _add_curvature(task: Task, stage: Stage, model: Quadratic, q: Array, trial: Array) -> None:
    """Make the Hessian Newton's, by differences of the gradient.

    Gauss-Newton's lacks the part that grows with the residual. Without it a limb that stretches
    for a goal out of reach creeps, and never quite comes to rest.
    """
    hessian, step = model.hessian, model.step
    size = len(step)
    for i in range(size):
        step[i] = 0.0
        for j in range(i + 1):
            hessian[i, j] = 0.0
    for i in range(size):
        probe = _PROBE if model.high[i] > -model.low[i] else -_PROBE
        step[i] = probe
        move(task.joints, q, step, False, trial)
        step[i] = 0.0
        evaluate(task, stage, trial)
        for j in range(size):
            slope = stage.pull * task.stiffness[j] * task.away[j]
            for row in range(len(task.residual)):
                slope += task.jacobian[row, j] * task.residual[row]
            change = (slope - model.gradient[j]) / probe
            hessian[max(i, j), min(i, j)] += change if i == j else change / 2
