"""A model with inverse kinematics. The compiled code is imported by the first solve."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from scarakit._arm.prepared import PreparedIK
from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import Array, as_array
from scarakit._ik.center_of_mass import center_of
from scarakit._ik.goals import Goal, JointValues
from scarakit._ik.keyframes import Keyframe, Timeline
from scarakit._ik.results import Animation, IKResult, IKResults
from scarakit._ik.values import joint_values

if TYPE_CHECKING:
    from scarakit._ik.problem import Effort, Problem

TOLERANCE = 1e-6
MAX_STEP = 0.5
DEFAULT_RATE = 50.0

_MAX_RESTARTS = 1_000_000
_KEPT_PROBLEMS = 64


class KinematicBody(Model):
    def solve(
        self,
        goals: Goal | Iterable[Goal],
        seed: JointValues | None = None,
        *,
        joints: Collection[str] | None = None,
        last: int | None = None,
        track: bool = False,
        max_step: float = MAX_STEP,
        tolerance: float = TOLERANCE,
        restarts: int | None = None,
    ) -> IKResult:
        """The joint values, within their limits, that meet the goals or else come closest.

        It starts at `seed` (default: `neutral`), then from up to `restarts` other places, always
        the same ones (default: 400, fewer on a very large body). With `track` it never restarts,
        and no joint turns more than `max_step` radians from the seed. Only `joints` move, or the
        `last` so many above each goal's link. A goal is reached within `tolerance` m and rad.
        """
        goals = _listed(goals)
        problem = self._problem(goals, joints, last)
        seeds = joint_values(self, seed, "the seed")[None]
        effort = _effort(tolerance, max_step, restarts, track)
        q, reached, errors = problem.solve(problem.wishes((goals,)), seeds, effort)
        return IKResult(q[0], bool(reached[0]), errors[0])

    def solve_many(
        self,
        goal_sets: Iterable[Goal | Iterable[Goal]],
        seed: JointValues | None = None,
        *,
        joints: Collection[str] | None = None,
        last: int | None = None,
        track: bool = False,
        max_step: float = MAX_STEP,
        tolerance: float = TOLERANCE,
        restarts: int | None = None,
    ) -> IKResults:
        """`solve` for each set of goals, on all cores; `seed` may have a row for each.

        Every set has the same kinds of goal on the same links, in the same order.
        """
        sets = [_listed(goals) for goals in goal_sets]
        effort = _effort(tolerance, max_step, restarts, track)
        if not sets:
            return IKResults(np.zeros((0, self.nq)), np.zeros(0, bool), np.zeros((0, 0, 2)))
        shape = _shape(sets[0])
        for number, goals in enumerate(sets):
            if _shape(goals) != shape:
                raise InputError(f"set {number} differs from set 0 in its kinds of goal or links")
        problem = self._problem(sets[0], joints, last)
        return problem.solve(problem.wishes(sets), self._seeds(seed, len(sets)), effort)

    def animate(
        self,
        keyframes: Iterable[Keyframe],
        seed: JointValues | None = None,
        *,
        rate: float = DEFAULT_RATE,
        joints: Collection[str] | None = None,
        last: int | None = None,
        tolerance: float = TOLERANCE,
    ) -> Animation:
        """Ease each goal between the keyframes that name it, and track them, `rate` times a second.

        A goal that two of its keyframes in a row give alike stands exactly still between them.
        """
        timeline = Timeline(keyframes)
        times, shown = timeline.frames(_positive(rate, "the rate"))
        problem = self._problem(timeline.goals, joints, last)
        q = joint_values(self, seed, "the seed")[None]
        frames = []
        for number, wishes in enumerate(timeline.wishes(self, problem, times)):
            result = problem.solve(wishes, q, _effort(tolerance, MAX_STEP, None, number > 0))
            q = result.q
            if shown[number]:
                frames.append(result)
        return Animation(times[shown], *map(np.concatenate, zip(*frames, strict=True)))

    def center_of_mass(self, q: JointValues) -> Array:
        """The centre of mass of all links, in m in the root's frame.

        Raises:
            ModelError: No link has a mass.
        """
        return center_of(self, self.forward_all(joint_values(self, q, "q")))

    def prepare_ik(self, link: str, *, tolerance: float = TOLERANCE) -> PreparedIK:
        """A solver that puts `link` at one 4x4 pose after another, much faster than `solve`.

        Only the joints between the root and `link` move. A pose counts as reached within
        `tolerance` m and rad.

        Raises:
            InputError: There is no such link.
            ModelError: The body has a ball joint or a floating one; use `solve` for those.
        """
        from scarakit._ik.prepared import PreparedChain

        return PreparedChain(self, link, _positive(tolerance, "the tolerance"), self.neutral)

    @cached_property
    def _problems(self) -> dict[Any, Problem]:
        return {}

    def _problem(
        self, goals: Sequence[Goal], joints: Collection[str] | None, last: int | None
    ) -> Problem:
        names = None if joints is None else (joints,) if isinstance(joints, str) else tuple(joints)
        key = _shape(goals), names, last
        problem = self._problems.get(key)
        if problem is None:
            from scarakit._ik.problem import Problem

            if len(self._problems) >= _KEPT_PROBLEMS:
                self._problems.clear()
            problem = self._problems[key] = Problem(self, goals, names, last)
        return problem

    def _seeds(self, seed: Any, count: int) -> Array:
        if not isinstance(seed, np.ndarray | Sequence) or as_array(seed, "the seed").ndim != 2:
            return np.tile(joint_values(self, seed, "the seed"), (count, 1))
        if len(seed) != count:
            raise InputError(f"there are {count} sets of goals, but {len(seed)} seeds")
        return np.array([joint_values(self, row, "a seed") for row in seed])


def _listed(goals: Any) -> Sequence[Goal]:
    return goals if type(goals) is list else list(goals) if isinstance(goals, Iterable) else [goals]


def _shape(goals: Sequence[Goal]) -> tuple[Any, ...]:
    try:
        return tuple([goal._shape for goal in goals])
    except AttributeError:
        raise InputError(f"expected goals, such as a PoseGoal; got {goals!r:.60}") from None


def _positive(value: Any, what: str) -> float:
    try:
        if value > 0:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be a number above 0, got {value!r:.60}")


def _effort(tolerance: float, max_step: float, restarts: int | None, track: bool) -> Effort:
    tolerance = _positive(tolerance, "the tolerance")
    if track:
        return tolerance, _positive(max_step, "max_step"), 0
    if restarts is None:
        return tolerance, math.inf, None
    if not isinstance(restarts, int | np.integer) or not 0 <= restarts <= _MAX_RESTARTS:
        raise InputError(f"restarts must be from 0 to {_MAX_RESTARTS:,}, got {restarts!r:.60}")
    return tolerance, math.inf, int(restarts)
