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

TOLERANCE = 1e-6  # m and rad within which a goal counts as reached, by default
MAX_STEP = 0.5  # rad that a joint may turn in one tracking solve, so that the body does not jump
DEFAULT_RATE = 50.0  # frames per second of an animation

_MAX_RESTARTS = 1_000_000  # bounds the time that a goal out of reach can take
_KEPT_PROBLEMS = 64  # bounds the memory of a body's cache of problems


class KinematicBody(Model):
    """The part of `Body` that finds joint values for goals."""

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
        """Find the joint values, within their limits, that meet the goals or else come closest.

        The solver is the Levenberg-Marquardt method on the sum of (weight * error)^2. It starts at
        the seed, and then from other places until the goals are met. Those are always the same
        places, so the same call gives the same answer. A goal out of reach raises no error.

        Args:
            goals: One goal, or up to 200, such as a ``PositionGoal`` or a ``PoseGoal``.
            seed: Where to start, in rad and m: a whole q, or values by joint name. A joint that is
                not given starts at ``neutral``.
            joints: The names of the joints that may move. By default all may.
            last: If given, only this many joints above each goal's link may move. The links of
                a ``CenterOfMassGoal`` are those that it is ``over``.
            track: Whether to stay near the seed, as for a goal that moves. The solver then never
                restarts, and keeps to ``max_step``.
            max_step: With ``track``, the most that a joint turns from the seed, in rad.
            tolerance: The error within which a goal counts as reached, in m and rad.
            restarts: The most other places to start from. By default it is 400, or fewer on a very
                large body.

        Returns:
            The joint values, whether they meet the goals, and each goal's error.

        Raises:
            InputError: If a link or a joint is unknown, an argument is malformed, or there are
                too many goals or moving joints.
            ModelError: If a goal is about the centre of mass, and no link has a mass.

        Example:
            >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
            >>> result = body.solve(scarakit.PositionGoal("tool0", [0.3, 0.2, 0.0]), [0.1, 1.0])
            >>> result.reached, round(float(result.q[1]), 3)  # the elbow makes a right angle
            (True, 1.571)
        """
        goals = _listed(goals)
        problem = self._problem(goals, joints, last)
        start = joint_values(self, seed, "the seed")
        return problem.solve_one(goals, start, _effort(tolerance, max_step, restarts, track))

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
        """Do ``solve`` for each of n sets of goals. A large batch uses all cores.

        Args:
            goal_sets: The sets. Each has the same kinds of goal on the same links, in the same
                order.
            seed: One seed for all sets, as for ``solve``, or an array of shape (n, nq).
            joints: As for ``solve``.
            last: As for ``solve``.
            track: As for ``solve``. Each set stays near its seed, not near the set before it.
            max_step: As for ``solve``, in rad.
            tolerance: As for ``solve``, in m and rad.
            restarts: As for ``solve``.

        Returns:
            The results, with one row for each set.

        Raises:
            InputError: As for ``solve``, or if the sets differ in their kinds of goal or links,
                or the number of seeds is not n.

        Example:
            >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
            >>> goals = [scarakit.PositionGoal("tool0", [x, 0.1, 0.0]) for x in (0.3, 0.6)]
            >>> body.solve_many(goals).reached.tolist()
            [True, False]
        """
        sets = [_listed(goals) for goals in _listed(goal_sets)]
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
        """Move each goal smoothly between the keyframes that name it, and solve for every frame.

        The first frame is solved in full, and each later one tracks from the one before. A goal
        that two of its keyframes in a row give alike stands exactly still between them.

        Args:
            keyframes: At least one ``Keyframe``, in the order of their times.
            seed: Where the first frame's solve starts, as for ``solve``.
            rate: Frames per second. The last keyframe always has a frame too.
            joints: As for ``solve``.
            last: As for ``solve``.
            tolerance: As for ``solve``, in m and rad.

        Returns:
            The time, the joint values and the errors of each frame.

        Raises:
            InputError: As for ``solve``; or if the times do not rise, a keyframe has a goal twice,
                a direction reverses between two keyframes, or there are too many frames.

        Example:
            >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
            >>> start = scarakit.Keyframe(0.0, [scarakit.PositionGoal("tool0", [0.4, 0.0, 0.0])])
            >>> end = scarakit.Keyframe(1.0, [scarakit.PositionGoal("tool0", [0.3, 0.2, 0.0])])
            >>> frames = body.animate([start, end], rate=10)
            >>> frames.q.shape, bool(frames.reached.all())
            ((11, 2), True)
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
        """Compute the centre of mass of all links: the mean of their centres, weighted by mass.

        Args:
            q: A whole q, or values by joint name with the others neutral, in rad and m.

        Returns:
            The point, of shape (3,), in m in the root's frame.

        Raises:
            InputError: If ``q`` is malformed, or names an unknown joint.
            ModelError: If no link has a mass.
        """
        return center_of(self, self.forward_all(joint_values(self, q, "q")))

    def prepare_ik(self, link: str, *, tolerance: float = TOLERANCE) -> PreparedIK:
        """Make a solver that puts a link at one 4x4 pose after another, much faster than ``solve``.

        Args:
            link: The link's name. Only the joints between the root and this link move.
            tolerance: The error within which a pose counts as reached, in m and rad.

        Returns:
            The solver.

        Raises:
            InputError: If there is no such link, or the tolerance is not above 0.
            ModelError: If the body has a ball joint or a floating one; use ``solve`` for those.
        """
        from scarakit._ik.prepared import PreparedChain

        return PreparedChain(self, link, _positive(tolerance, "the tolerance"), self.neutral)

    @cached_property
    def _problems(self) -> dict[Any, Problem]:
        return {}

    def _problem(
        self, goals: Sequence[Goal], joints: Collection[str] | None, last: int | None
    ) -> Problem:
        """Return the tables for such goals, which are built once and serve for any targets."""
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
        """Return (count, nq) seeds, from one seed for all solves or a row for each."""
        if not isinstance(seed, np.ndarray | Sequence) or as_array(seed, "the seed").ndim != 2:
            return np.tile(joint_values(self, seed, "the seed"), (count, 1))
        if len(seed) != count:
            raise InputError(f"there are {count} sets of goals, but {len(seed)} seeds")
        return np.array([joint_values(self, row, "a seed") for row in seed])


def _listed(goals: Any) -> Sequence[Goal]:
    return goals if type(goals) is list else list(goals) if isinstance(goals, Iterable) else [goals]


def _shape(goals: Sequence[Goal]) -> tuple[Any, ...]:
    """Return the goals' kinds and links, without their numbers."""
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
    """Check the options of a solve, and return those that apply with or without `track`."""
    tolerance = _positive(tolerance, "the tolerance")
    if track:
        return tolerance, _positive(max_step, "max_step"), 0
    if restarts is None:
        return tolerance, math.inf, None
    if not isinstance(restarts, int | np.integer) or not 0 <= restarts <= _MAX_RESTARTS:
        raise InputError(f"restarts must be from 0 to {_MAX_RESTARTS:,}, got {restarts!r:.60}")
    return tolerance, math.inf, int(restarts)
