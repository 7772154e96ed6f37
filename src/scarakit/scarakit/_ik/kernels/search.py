"""From local descents to a solver: restarts, the closest pose, strict goals and the posture.

A descent finds only the nearest minimum, so a solve has three phases. `_search` descends from the
seed and from random starts until the goals are met. If they are not, `_closest` finds the pose of
least cost. Then `_refine` gives the strict goals their priority and moves towards the posture.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import copy
from scarakit._ik.kernels.descent import Stage, Task, descend, evaluate
from scarakit._ik.kernels.jit import entry, part
from scarakit._ik.kernels.joints import FIRST_STATE, difference, draw, move, nearest_turn, uniform
from scarakit._ik.kernels.step import Quadratic
from scarakit._ik.kernels.tree import BALL, FRAME_SIZE, SLIDE
from scarakit._ik.targets import CENTER_OF_MASS, POSITION, WEIGHT

_STEPS = 100  # the most in one descent
_SETTLING_STEPS = 150  # the most in a descent that has to come to rest
# Steps in a row that gain little, after which a descent is given up. The seed gets more, as a
# solution near it is preferred.
_SEED_PATIENCE, _RESTART_PATIENCE = 5, 3

_FIRST = Stage(0.0, 1.0, _STEPS, _SEED_PATIENCE, math.inf)  # from the seed
_RESTART = Stage(0.0, 1.0, _STEPS, _RESTART_PATIENCE, math.inf)  # from a random start
_SETTLE = Stage(0.0, 1.0, _SETTLING_STEPS, 0, math.inf)  # to the minimum, whether met or not
_ONLY_STRICT = Stage(0.0, 0.0, _STEPS, 0, math.inf)  # ignores the goals that are not strict

# The posture's weight in successive descents. It falls until it hardly disturbs the goals.
_POSTURE_WEIGHTS = (1e-1, 2e-3, 4e-5, 1e-6)
_POSTURE_PACE = 0.2  # of `max_step`, so that a tracked body moves gradually to a better posture
_SHARES = (0.1, 0.01)  # of their weights, which the other goals keep as they yield to strict ones
_NUDGE = 0.1  # rad by which the joints are turned from the seed, to bend a straight limb
_CLEARLY_LOWER = 0.998  # another minimum replaces the seed's only if its cost is below this share
_LIMB_RESTARTS = 12  # of single limbs that may fail in a row, before all joints start afresh
_PROGRESS = 0.9  # a restart has failed unless its cost is below this share of the cost before
_AS_GOOD = 1e-5  # the share by which the seed's cost may exceed the result's, and still be kept


@entry
def solve_rows(
    tables: tuple[Any, Any, Any],
    targets: Array,
    seeds: Array,
    rests: Array,
    stiffnesses: Array,
    tolerance: float,
    max_step: float,
    restarts: int,
    qs: Array,
    errors: Array,
    reached: Any,
) -> None:
    """Solve one problem for each row of `targets`, into the last three arrays.

    `tables` holds the nodes, the joints and the terms. For n solves, the shapes are::

        targets             (n, terms, ROW_SIZE)
        seeds, rests, qs    (n, nq)
        stiffnesses         (n, columns)
        errors              (n, goals + 1, 2), which starts as zeros
        reached             (n,)

    All working arrays are made here, as a `part` cannot allocate any.
    """
    nodes, joints, terms = tables
    size, count = stiffnesses.shape[1], len(terms)
    v, squares = np.zeros((7, size)), np.zeros((2 * size + 3 * count, size))
    model = Quadratic(squares[:size], v[0], v[1], v[2], v[3], v[4], squares[size : 2 * size], v[5])
    frames, rows = np.zeros((len(nodes), FRAME_SIZE)), np.zeros((2, 3 * count))
    spare, state = np.zeros((5, seeds.shape[1])), np.zeros(1, np.int64)
    for i in range(len(targets)):
        task = Task(
            nodes, joints, terms, targets[i], spare[4], spare[3], rests[i], stiffnesses[i],
            tolerance, max_step, frames, rows[0], squares[2 * size :], rows[1], v[6],
        )  # fmt: skip
        q, state[0] = qs[i], FIRST_STATE
        _confine(joints, seeds[i], model.step, task.seed)
        cost = _search(task, model, restarts, state, q, spare) if restarts else math.inf
        if cost > 0:
            cost = _closest(task, model, restarts > 0, q, spare)
        _refine(task, model, cost, q, spare)
        reached[i] = evaluate(task, _SETTLE, q)[1]
        _report(task, q, errors[i])


@part
def _confine(joints: Any, q: Array, step: Array, confined: Array) -> None:
    """Write q into `confined`, moved to within the limits. `step` is room to work in."""
    for j in range(len(step)):
        step[j] = 0.0
    move(joints, q, step, False, confined)


@part
def _search(
    task: Task, model: Quadratic, restarts: int, state: Any, best: Array, spare: Array
) -> float:
    """Descend from the seed, then from random starts, until the goals are met.

    Most restarts keep what works, and draw only the joints above one goal that is missed.
    """
    joints, trial, q, base = task.joints, spare[0], spare[1], spare[2]
    least = base_cost = math.inf
    failures = 0
    copy(task.seed, q)
    for attempt in range(restarts + 1):
        cost = descend(task, _RESTART if attempt else _FIRST, model, q, trial)
        failures = 0 if cost < _PROGRESS * base_cost else failures + 1
        if cost < base_cost or not attempt:
            base_cost = cost
            copy(q, base)
        if cost < least or not attempt:
            least = cost
            copy(q, best)
        if cost == 0:
            break
        copy(base, q)
        if failures >= _LIMB_RESTARTS or len(task.terms) <= 2:
            base_cost = math.inf
            for joint in joints:
                if joint["users"]:
                    draw(joint, state, q)
        else:
            _draw_a_limb(task, state, q)
        _confine(joints, q, model.step, q)
    for joint in joints:
        if joint["periodic"]:
            index = joint["index"]
            best[index] = nearest_turn(joint, best[index], task.seed[index])
    return least


@part
def _draw_a_limb(task: Task, state: Any, q: Array) -> None:
    """Give random values to the joints above one missed goal; a larger miss is chosen more often.

    Joints that also serve other goals are drawn only some of the time.
    """
    evaluate(task, _SETTLE, q)
    node, worst = 0, 0.0
    for t in range(len(task.terms)):
        badness = task.errors[t] * task.targets[t, WEIGHT] * (1 + uniform(state)) ** 2
        if badness > worst:
            node, worst = task.terms[t]["nodes"][0], badness
    shared_too = uniform(state) > 0.5
    while node > 0:
        joint = task.joints[task.nodes[node]["joint"]]
        if shared_too or joint["users"] == 1:
            draw(joint, state, q)
        node = task.nodes[node]["parent"]


@part
def _closest(task: Task, model: Quadratic, searched: bool, best: Array, spare: Array) -> float:
    """Come to rest from the seed, unless a nudge or the search's `best` is clearly better.

    The nudge bends a straight limb, which no gradient does.
    """
    trial, q, found = spare[0], spare[1], spare[2]
    copy(best, found)
    copy(task.seed, q)
    least = math.inf
    for attempt in range(3 if searched else 2):
        if attempt == 1:
            _nudge(task, q)
        elif attempt == 2:
            copy(found, q)
        cost = descend(task, _SETTLE, model, q, trial)
        if cost < _CLEARLY_LOWER * least or not attempt:
            least = cost
            copy(q, best)
        if cost == 0:
            break
    return least


@part
def _nudge(task: Task, q: Array) -> None:
    """Turn each joint a little from the seed, towards the middle of its range."""
    size = min(_NUDGE, task.max_step)
    copy(task.seed, q)
    step = task.away
    for joint in task.joints:
        column = joint["column"]
        if column >= 0:
            turn = size if joint["users"] and joint["kind"] != SLIDE else 0.0
            if joint["kind"] == BALL:  # unequal parts, so that it turns about none of its axes
                step[column], step[column + 1], step[column + 2] = turn / 2, turn, turn / 3
            else:
                step[column] = -turn if q[joint["index"]] > joint["middle"] else turn
    move(task.joints, q, step, False, q)


@part
def _refine(task: Task, model: Quadratic, cost: float, q: Array, spare: Array) -> None:
    """Let what matters less yield: the other goals to the strict ones, and the posture to all.

    Each is given a weight that falls to nothing, so it ends up using only the freedom left.
    """
    trial, before = spare[0], task.anchor
    posture = False
    for j in range(len(task.stiffness)):
        posture = posture or task.stiffness[j] > 0
    if posture:
        copy(q, before)
        max_turn = _POSTURE_PACE * task.max_step
        # A large first weight gets there soonest, but may drag the body where the goals are lost.
        for first in range(0 if max_turn == math.inf else 1, len(_POSTURE_WEIGHTS) - 1):
            for k in range(first, len(_POSTURE_WEIGHTS)):
                descend(task, Stage(_POSTURE_WEIGHTS[k], 1.0, _STEPS, 0, max_turn), model, q, trial)
            if _CLEARLY_LOWER * descend(task, _SETTLE, model, q, trial) <= cost:
                break
            copy(before, q)
    if cost > 0 and not evaluate(task, _ONLY_STRICT, q)[1]:
        for share in _SHARES:
            posture_weight = _POSTURE_WEIGHTS[2] * share * share if posture else 0.0
            descend(task, Stage(posture_weight, share, _STEPS, 0, math.inf), model, q, trial)
        descend(task, _ONLY_STRICT, model, q, trial)
        # Yielding and coming back drifts along what no goal fixes, so a seed as good is kept.
        if not posture and evaluate(task, _ONLY_STRICT, task.seed)[1]:
            least = evaluate(task, _SETTLE, q)[0]
            if evaluate(task, _SETTLE, task.seed)[0] < (1 + _AS_GOOD) * least:
                copy(task.seed, q)


@part
def _report(task: Task, q: Array, errors: Array) -> None:
    """Write each goal's distance and angle. The last row has the joints furthest from rest."""
    for t in range(len(task.terms)):
        term = task.terms[t]
        is_distance = term["kind"] == POSITION or term["kind"] == CENTER_OF_MASS
        errors[term["goal"], 0 if is_distance else 1] = task.errors[t]
    difference(task.joints, q, task.rest, task.away)
    for joint in task.joints:
        first = joint["column"]
        if first >= 0 and task.stiffness[first] > 0:
            square = 0.0
            for j in range(first, first + (3 if joint["kind"] == BALL else 1)):
                square += task.away[j] * task.away[j]
            unit = 0 if joint["kind"] == SLIDE else 1
            errors[-1, unit] = max(errors[-1, unit], math.sqrt(square))
