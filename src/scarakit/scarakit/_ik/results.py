"""What the solver returns. An error is (distance in m, angle in rad); a goal leaves 0 in the one
that it does not ask about."""

from __future__ import annotations

from typing import NamedTuple

from scarakit._geometry import Array, Mask


class IKResult(NamedTuple):
    """The joint values that meet the goals, or else come closest."""

    q: Array
    reached: bool
    errors: Array  # (goals, 2)


class IKResults(NamedTuple):
    """The same for many solves, one row each."""

    q: Array
    reached: Mask
    errors: Array  # (solves, goals, 2)


class Animation(NamedTuple):
    """Keyframes as a joint trajectory, one row for each frame."""

    times: Array
    q: Array
    reached: Mask
    errors: Array  # (frames, goals, 2), the goals in the order of their first keyframes
