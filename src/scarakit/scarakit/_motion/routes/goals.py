"""The joint values that a `go` may end at, where the nearest cannot be got to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import Unreachable
from scarakit._geometry import TURN, Array
from scarakit._limits.validity import PLANNED, checker_in
from scarakit._scara.scara import Scara

_SEEDS = 40  # from which a general arm's other solutions are looked for
_MOST = 3  # that are given, as each may cost seconds
_SAME = 1e-3  # rad or m within which two solutions count as one


def other_goals(arm: Arm, start: Array, goal: Array) -> list[Array]:
    """Other clear joint values with the goal's pose and elbow, the nearest to `start` first."""
    checker, found = checker_in(arm), [goal]
    for q in _whole_turns(arm, goal) if isinstance(arm, Scara) else _other_solutions(arm, goal):
        is_new = all(np.abs(q - other).max() > _SAME for other in found)
        if is_new and checker and checker.nearest(q)[0] >= checker.clearance - PLANNED:
            found.append(q)
    return sorted(found[1:], key=lambda q: float(np.abs(q - start) @ arm._levers))[:_MOST]


def _whole_turns(arm: Scara, goal: Array) -> Iterator[Array]:
    """Solutions a whole turn of the shoulder away. The elbow cannot make one and keep its side."""
    for turns in (-1, 1):
        q = goal.copy()
        q[arm._layout.shoulder] += turns * TURN
        with suppress(Unreachable):  # a wrist may have to follow
            yield arm.inverse(arm.forward(goal), q, arm.elbow(goal) or None)


def _other_solutions(arm: Arm, goal: Array) -> Iterator[Array]:
    """Solutions for the goal's pose from random seeds, which are the same in every call."""
    ranges = np.maximum(arm.lower, goal - np.pi), np.minimum(arm.upper, goal + np.pi)
    seeds = np.random.default_rng(0).uniform(*ranges, (_SEEDS, len(goal)))
    solutions = (arm.inverse_all(arm.matrix(goal), seed) for seed in seeds)
    return (solution.q for solution in itertools.chain.from_iterable(solutions))
