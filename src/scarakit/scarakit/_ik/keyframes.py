"""Goals at times, interpolated ("eased") into goals for every frame."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import Array, Mask, as_vector, norms
from scarakit._ik.center_of_mass import CenterOfMassGoal
from scarakit._ik.goals import Goal, PostureGoal, WeightedGoal
from scarakit._ik.targets import ALIGN, AXIS, LOOK_AT, ORIENTATION, ROW_SIZE, STRICT, TARGET
from scarakit._ik.values import quaternion_slices

if TYPE_CHECKING:
    from scarakit._ik.problem import Problem, Wishes

MAX_FRAMES = 200_000  # bounds the time and the memory that an animation takes
# Hz; below this rate, frames in between are solved too, so that the result is the same
_LEAST_RATE = 50.0
_RATE_FLOOR = 1e-9  # Hz; keeps a division by the rate finite
_ROUNDING = 1e-6  # of a frame, so that rounding does not add one to a whole number of them
_OPPOSITE = 0.01  # two unit vectors whose sum is shorter than this point opposite ways


@dataclass(frozen=True, eq=False)
class Keyframe:
    """Goals at a time, for ``Body.animate``. It need name only the goals that it changes or holds.

    Attributes:
        time: The time, in s.
        goals: The goals, with at most one of each kind for each link.

    Raises:
        InputError: If the time is not a finite number, or ``goals`` holds anything but goals.
    """

    time: float
    goals: Sequence[Goal]

    def __post_init__(self) -> None:
        as_vector([self.time], "a keyframe's time", 1)
        goals = tuple(self.goals) if isinstance(self.goals, Iterable) else (self.goals,)
        if not all(isinstance(goal, WeightedGoal | PostureGoal) for goal in goals):
            raise InputError(f"a keyframe holds goals, such as a PoseGoal; got {goals!r:.60}")
        object.__setattr__(self, "goals", goals)


class Timeline:
    """Keyframes as tracks: one for each kind of goal on each link.

    `goals` holds the first goal of each track.
    """

    def __init__(self, keyframes: Iterable[Keyframe]):
        keys = list(keyframes)
        if not keys or not all(isinstance(key, Keyframe) for key in keys):
            raise InputError("an animation needs a list of at least one Keyframe")
        self._start, self._end = float(keys[0].time), float(keys[-1].time)
        self._tracks: dict[Any, dict[float, Any]] = {}
        for before, key in zip([None, *keys], keys, strict=False):
            if before and key.time <= before.time:
                raise InputError(
                    f"keyframes' times must rise; {key.time:g} follows {before.time:g}"
                )
            for goal in key.goals:
                track = self._tracks.setdefault(goal._shape, {})
                if key.time in track:
                    raise InputError(f"the keyframe at {key.time:g} s has {_name(goal)} twice")
                track[key.time] = goal
        _check_support(goal for key in keys for goal in key.goals)
        self.goals: list[Goal] = [next(iter(track.values())) for track in self._tracks.values()]

    def frames(self, rate: float) -> tuple[Array, Mask]:
        """Return the times to solve at, in s, and which of them are frames. The last always is."""
        duration = self._end - self._start
        if not duration * max(rate, 2 * _LEAST_RATE) <= MAX_FRAMES:
            raise InputError(
                f"{duration:g} s at {rate:g} Hz is over the limit of {MAX_FRAMES:,} frames "
                f"or {MAX_FRAMES / 2 / _LEAST_RATE:g} s"
            )
        between = math.ceil(_LEAST_RATE / max(rate, _RATE_FLOOR))
        counts = np.arange(math.ceil(duration * max(rate, _RATE_FLOOR) * between - _ROUNDING) + 1)
        times = self._start + counts / (max(rate, _RATE_FLOOR) * between)
        shown = counts % between == 0
        times[-1], shown[-1] = self._end, True
        return times, shown

    def wishes(self, model: Model, problem: Problem, times: Array) -> Iterator[Wishes]:
        """Return what the goals ask for at each of these times."""
        first = problem.wishes([self.goals])
        targets = [np.zeros((len(times), 0, ROW_SIZE))]
        rests, stiffnesses = (np.repeat(part, len(times), axis=0) for part in first[1:])
        for goal, track in zip(self.goals, self._tracks.values(), strict=True):
            keys = np.array(list(track), dtype=float)
            if isinstance(goal, PostureGoal):
                poses, weights = map(
                    np.array, zip(*map(problem.posture, track.values()), strict=True)
                )
                rests = _ease_rotations(keys, poses, times, quaternion_slices(model))
                stiffnesses = np.maximum(_ease(keys, weights, times), 0.0)
                continue
            rows = np.array([key._rows for key in track.values()]).reshape(len(keys), -1, ROW_SIZE)
            for term, kind in enumerate(goal._kinds):
                targets.append(_ease_term(goal, kind, keys, rows[:, term], times)[:, None])
        every = type(first)(np.concatenate(targets, axis=1), rests, stiffnesses)
        return (every.rows(slice(i, i + 1)) for i in range(len(times)))


def _check_support(goals: Iterable[Goal]) -> None:
    """Raise InputError if what the centre of mass is kept above changes, as that is not eased."""
    balances = [goal for goal in goals if isinstance(goal, CenterOfMassGoal)]
    if len({(goal._shape, goal._rows[AXIS : AXIS + 3]) for goal in balances}) > 1:
        raise InputError(
            "the goal for the centre of mass needs the same `over` and `up` in all keyframes; "
            "shift the weight by its `target`"
        )


def _name(goal: Goal) -> str:
    return f"a {type(goal).__name__}" + (
        f" for {goal._subject!r}" if isinstance(goal, WeightedGoal) else ""
    )


def _ease_term(goal: Goal, kind: int, keys: Array, rows: Array, times: Array) -> Array:
    """Interpolate one term's rows, (keys, ROW_SIZE). It is strict throughout if it ever is."""
    rows[:, STRICT] = rows[:, STRICT].max()
    if kind == ORIENTATION:
        return _ease_rotations(keys, rows, times, [slice(TARGET, TARGET + 4)])
    eased = _ease(keys, rows, times)
    for first in {ALIGN: (TARGET, AXIS), LOOK_AT: (AXIS,)}.get(kind, ()):
        where = slice(first, first + 3)
        if (norms(rows[1:, where] + rows[:-1, where]) < _OPPOSITE).any():
            raise InputError(f"{_name(goal)} turns half round; add a keyframe to say which way")
        eased[:, where] /= norms(eased[:, where])[:, None]
    return eased


def _ease_rotations(keys: Array, values: Array, times: Array, quaternions: list[slice]) -> Array:
    """Do `_ease`, and make these quaternions turn the short way and keep a length of 1."""
    for where in quaternions:
        flips = np.einsum("ij,ij->i", values[1:, where], values[:-1, where]) < 0
        values[1:, where] *= np.cumprod(np.where(flips, -1.0, 1.0))[:, None]
    eased = _ease(keys, values, times)
    for where in quaternions:
        eased[:, where] /= norms(eased[:, where])[:, None]
    return eased


def _ease(keys: Array, values: Array, times: Array) -> Array:
    """Interpolate `values`, (keys, columns), with monotone cubics that start and end at rest.

    The result is (times, columns). No column overshoots its keys, so a foot never dips into the
    floor, nor drifts between equals. Between two keys that are h apart, with u from 0 to 1, it is
    the cubic Hermite polynomial for the values y0, y1 and the slopes m0, m1::

        y = y0 + (y1 - y0) u^2 (3 - 2 u) + h u (1 - u) ((1 - u) m0 - u m1)

    A key's slope is a weighted harmonic mean (Fritsch and Butland) of the mean slopes d0 and d1
    over the spans h0 before it and h1 after it. It is 0 unless they have the same sign::

        m = d0 d1 / (s d1 + (1 - s) d0),    s = (h0 + 2 h1) / (3 (h0 + h1))
    """
    if len(keys) == 1:
        return np.repeat(values, len(times), axis=0)
    spans = np.diff(keys)[:, None]
    rises = np.diff(values, axis=0)
    before, after = (rises / spans)[:-1], (rises / spans)[1:]
    share = (spans[:-1] + 2 * spans[1:]) / (3 * (spans[:-1] + spans[1:]))
    slopes = np.zeros_like(values)
    mean = share * after + (1 - share) * before
    np.divide(before * after, mean, out=slopes[1:-1], where=before * after > 0)
    i = np.clip(np.searchsorted(keys, times, side="right") - 1, 0, len(keys) - 2)
    u = np.clip((times - keys[i])[:, None] / spans[i], 0.0, 1.0)
    bends = spans[i] * u * (1 - u) * ((1 - u) * slopes[i] - u * slopes[i + 1])
    eased: Array = values[i] + rises[i] * u * u * (3 - 2 * u) + bends
    return eased
