"""What the solver returns."""

from __future__ import annotations

from typing import NamedTuple

from scarakit._geometry import Array, Mask


class IKResult(NamedTuple):
    """The joint values that meet the goals, or else come closest, from ``Body.solve``.

    Attributes:
        q: The joint values, of shape (nq,), in rad and m.
        reached: Whether every goal is met within the tolerance. A posture, and a goal with a
            weight of 0, do not count.
        errors: For each goal, a distance in m and an angle in rad, of shape (goals, 2). A goal
            leaves 0 in the one that it does not ask about. A posture has those of the sliding
            joint and of the turning joint that are furthest from rest.
    """

    q: Array
    reached: bool
    errors: Array


class IKResults(NamedTuple):
    """The results of ``Body.solve_many``, with one row for each solve. See ``IKResult``.

    Attributes:
        q: The joint values, of shape (solves, nq), in rad and m.
        reached: Whether each solve met its goals, of shape (solves,).
        errors: Each goal's distance in m and angle in rad, of shape (solves, goals, 2).
    """

    q: Array
    reached: Mask
    errors: Array


class Animation(NamedTuple):
    """Keyframes as a joint trajectory, from ``Body.animate``, with one row for each frame.

    Attributes:
        times: The frames' times in s, of shape (frames,).
        q: The joint values, of shape (frames, nq), in rad and m.
        reached: Whether each frame meets its goals, of shape (frames,).
        errors: Each goal's distance in m and angle in rad, of shape (frames, goals, 2). The goals
            are in the order in which the keyframes first name them.
    """

    times: Array
    q: Array
    reached: Mask
    errors: Array
