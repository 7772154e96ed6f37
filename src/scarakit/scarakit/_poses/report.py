"""Goals and their errors, in words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.goals import Goal, WeightedGoal
from scarakit._ik.results import Animation
from scarakit._poses.goals import KIND_NAMES

# Added to every weight, as a goal that starts with a weight of 0 may gain one in a later keyframe.
_LEAST_WEIGHT = 1e-12


def label(goal: Goal) -> tuple[str, str]:
    """Return a goal's kind, as a pose file spells it, and its link."""
    return KIND_NAMES[type(goal)], goal._subject if isinstance(goal, WeightedGoal) else ""


def show_error(error: Array) -> str:
    """Word an error (distance in m, angle in rad), and leave out a part that is zero."""
    parts = [f"{size:.3g} {unit}" for size, unit in zip(error, ("m", "rad"), strict=True) if size]
    return " and ".join(parts) or "0"


def worst_miss(goals: Sequence[Goal], frames: Animation) -> str:
    """Describe the largest weighted error among the frames that do not meet their goals."""
    weights = [
        goal.weight + _LEAST_WEIGHT if isinstance(goal, WeightedGoal) else 0.0 for goal in goals
    ]
    misses = frames.errors.max(axis=2) * weights * ~frames.reached[:, None]
    frame, index = np.unravel_index(np.argmax(misses), misses.shape)
    kind, link = label(goals[int(index)])
    text = f"the {kind} goal of {link} is missed by {show_error(frames.errors[frame, index])}"
    if len(frames.times) == 1:
        return f"{text}; this is the closest pose"
    missed = np.count_nonzero(~frames.reached)
    return f"{text} at {frames.times[frame]:g} s; {missed} frames hold the closest pose"
