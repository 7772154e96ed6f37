"""Goals of one shape on one body, ready to be solved for any targets."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import Array, norms, transform
from scarakit._ik.goals import Goal, PostureGoal, WeightedGoal
from scarakit._ik.kernels.search import solve_rows
from scarakit._ik.kernels.terms import TERM
from scarakit._ik.limbs import elbow_tip
from scarakit._ik.results import IKResult, IKResults
from scarakit._ik.tables import Tables, drivers, flat_pose
from scarakit._ik.targets import ROW_SIZE, WEIGHT
from scarakit._ik.values import joint_values

# The most goals, and the most moving axes, of one solve. They bound the size of its dense matrices.
MAX_GOALS = 200
MAX_COLUMNS = 500
_CHUNK = 64  # solves that a thread takes at a time
_RESTARTS = 400  # the default number of random starts, after which a goal counts as out of reach
_MANY_COLUMNS = 50  # above this there are fewer restarts, as each costs the cube of the columns
# Where the searches for the largest and the least weight start, so that they work without terms.
_BELOW_ANY_WEIGHT, _ABOVE_ANY_WEIGHT = 1e-100, 1e100

# The tolerance, the furthest turn from the seed, and the restarts unless those are left open.
Effort: TypeAlias = tuple[float, float, int | None]


class Wishes(NamedTuple):
    """The numbers of the goals, one row for each solve."""

    targets: Array  # (solves, terms, ROW_SIZE)
    rests: Array  # (solves, nq)
    stiffnesses: Array  # (solves, columns)

    def rows(self, which: slice) -> Wishes:
        """Return the numbers of some of the solves."""
        return Wishes(self.targets[which], self.rests[which], self.stiffnesses[which])


class Problem:
    """The tables that the kernels need to solve such goals on a model.

    They depend only on the goals' kinds and links, and on which joints may move. So one problem
    serves for any targets and weights.
    """

    def __init__(
        self, model: Model, goals: Sequence[Goal], joints: Collection[str] | None, last: int | None
    ):
        postures = [i for i, goal in enumerate(goals) if isinstance(goal, PostureGoal)]
        if not 0 < len(goals) <= MAX_GOALS or len(postures) > 1:
            raise InputError(f"a solve takes 1 to {MAX_GOALS} goals, at most one of them a posture")
        self._model = model
        self._goal_count = len(goals)
        self._posture = postures[0] if postures else None
        weighted = {i: goal for i, goal in enumerate(goals) if isinstance(goal, WeightedGoal)}
        links = {i: goal._links(model) for i, goal in weighted.items()}
        sums = [points for goal in weighted.values() if (points := goal._weighted_points(model))]
        if len(sums) > 1:
            raise InputError("a solve takes at most one goal for the centre of mass")
        points = sums[0] if sums else []
        used = dict.fromkeys(link for three in links.values() for link in three)
        ends = [link for goal in weighted.values() for link in goal._ends(model)]
        if last is not None and points and not ends:
            raise InputError("`last` counts joints above a goal's link, and no goal names a link")
        free = _free_joints(model, ends, joints, last)
        if not postures:
            moved = [*used, *(link for link, _, _ in points)]
            free &= {name for link in moved for name in drivers(model, link)}
        tables = Tables(model, used, free, points)
        self._columns = tables.columns
        if len(self._columns) > MAX_COLUMNS:
            raise InputError(f"a solve moves at most {MAX_COLUMNS} axes; confine it to some joints")
        terms = [
            (kind, i, *_placements(model, tables, links[i]))
            for i, goal in weighted.items()
            for kind in goal._kinds
        ]
        self.terms = np.array(terms, dtype=TERM)
        self.tables = tables.nodes, tables.joints, self.terms
        self._size = float(norms(tables.nodes["origin"][:, :3]).max()) or 1.0
        self._restarts = math.ceil(_RESTARTS / max(len(self._columns) / _MANY_COLUMNS, 1) ** 3)
        self._without_posture = self._no_posture(1)

    def wishes(self, goal_sets: Sequence[Sequence[Goal]]) -> Wishes:
        """Gather the targets, weights and postures of these sets of goals into arrays."""
        count = len(goal_sets)
        numbers: list[float] = []
        for goals in goal_sets:
            for goal in goals:
                numbers += goal._rows
        targets = np.array(numbers).reshape(count, len(self.terms), ROW_SIZE)
        if self._posture is None:
            return Wishes(
                targets, *(self._without_posture if count == 1 else self._no_posture(count))
            )
        postures: list[Any] = [goals[self._posture] for goals in goal_sets]
        known = {posture: self.posture(posture) for posture in set(postures)}
        rests, stiffnesses = zip(*map(known.__getitem__, postures), strict=True)
        return Wishes(targets, np.array(rests), np.array(stiffnesses))

    def posture(self, goal: PostureGoal) -> tuple[Array, Array]:
        """Return the rest, (nq,), and each column's stiffness: (weight / largest weight)^2."""
        model = self._model
        for name in goal.weights:
            model.q_slice(name)
        weights = [goal.weights.get(n, model.joints[n].kind != "floating") for n in self._columns]
        stiffness = np.square(np.array(weights, dtype=float) / (max(weights, default=0) or 1))
        return joint_values(model, goal.rest, "the posture"), stiffness

    def solve(self, wishes: Wishes, seeds: Array, effort: Effort) -> IKResults:
        """Solve for each row of `wishes`, from the same row of `seeds`, (solves, nq)."""
        stated = effort[0], effort[1], self._restarts if effort[2] is None else effort[2]
        count = len(seeds)
        qs, reached = np.empty(seeds.shape), np.empty(count, bool)
        errors = np.zeros((count, self._goal_count + 1, 2))
        targets, rests, stiffnesses = wishes
        if self._posture is not None:
            stiffnesses = stiffnesses * self._posture_scale(targets)
        if count <= _CHUNK:
            solve_rows(
                self.tables, targets, seeds, rests, stiffnesses, *stated, qs, errors, reached
            )
        else:

            def solve_chunk(first: int) -> None:
                rows = slice(first, first + _CHUNK)
                given = targets[rows], seeds[rows], rests[rows], stiffnesses[rows]
                solve_rows(self.tables, *given, *stated, qs[rows], errors[rows], reached[rows])

            with ThreadPoolExecutor(_cores()) as threads:
                list(threads.map(solve_chunk, range(0, count, _CHUNK)))
        if self._posture is not None:
            errors[:, self._posture] = errors[:, -1]
        return IKResults(qs, reached, errors[:, :-1])

    def solve_one(self, goals: Sequence[Goal], seed: Array, effort: Effort) -> IKResult:
        """Do `wishes` and `solve` for one set of goals, with less work around the kernel."""
        if self._posture is not None:
            qs, reached, errors = self.solve(self.wishes((goals,)), seed[None], effort)
            return IKResult(qs[0], reached.item(), errors[0])
        numbers: tuple[float, ...] = ()
        for goal in goals:
            numbers += goal._rows
        targets = np.fromiter(numbers, float, len(numbers)).reshape(1, -1, ROW_SIZE)
        (tolerance, max_step, restarts), (rests, stiffnesses) = effort, self._without_posture
        qs, reached = np.empty(rests.shape), np.empty(1, bool)
        errors = np.zeros((1, self._goal_count + 1, 2))
        solve_rows(
            self.tables, targets, seed[None], rests, stiffnesses, tolerance, max_step,
            self._restarts if restarts is None else restarts, qs, errors, reached,
        )  # fmt: skip
        return IKResult(qs[0], reached.item(), errors[0, :-1])

    def _posture_scale(self, targets: Array) -> Array:
        """Return the factor on each solve's stiffnesses: size * largest weight * least weight.

        It keeps a posture as weak beside the goals, whatever their weights and the body's size.
        """
        weights = targets[:, :, WEIGHT]
        most = weights.max(axis=1, initial=_BELOW_ANY_WEIGHT, keepdims=True)
        least = np.where(weights > 0, weights, most).min(
            axis=1, initial=_ABOVE_ANY_WEIGHT, keepdims=True
        )
        scale: Array = self._size * np.where(most > _BELOW_ANY_WEIGHT, most * least, 1.0)
        return scale

    def _no_posture(self, count: int) -> tuple[Array, Array]:
        return np.zeros((count, self._model.nq)), np.zeros((count, len(self._columns)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _placements(model: Model, tables: Tables, links: tuple[str, str, str]) -> tuple[Any, ...]:
    """Return the nodes of a term's three links, then each link's pose on its node."""
    link, start, end = links
    nodes, (pose, *others) = zip(*map(tables.place, links), strict=True)
    if link != start:
        pose = pose @ transform(position=elbow_tip(model, start, link, end))
    return nodes, *map(flat_pose, (pose, *others))


def _free_joints(
    model: Model, links: Sequence[str], joints: Collection[str] | None, last: int | None
) -> set[str]:
    """Return the joints that may move: those of `joints` that are among the `last` above a link."""
    for name in joints or ():
        model.q_slice(name)
    free = set(model.joint_names if joints is None else joints)
    if last is not None:
        if not isinstance(last, int | np.integer) or last < 1:
            raise InputError(f"last must be a whole number of joints, from 1; got {last!r:.60}")
        free &= {name for link in links for name in drivers(model, link)[-last:]}
    return free
