"""Looks ahead from a `go`, for an arm with a spare joint.

Such an arm reaches one pose in many postures, and a path may lead on from only some of them. The
nearest is tried first; these are the others.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import Unreachable
from scarakit._geometry import Array, rotation_from_vector
from scarakit._motion.moves import Go

# Postures, for each orientation; each costs a plan of the moves that follow.
_UPRIGHT_TRIES, _LEANING_TRIES = 12, 3
_LEANS = (5, -5, 10, -10, 20, -20)  # deg; a positive one takes the wrist away from the base


class Posture(NamedTuple):
    """Joint values for a `go`, and what a user should know of them."""

    q: Array
    note: str


def other_postures(arm: Arm, nearest: Array, move: Go) -> Iterator[Posture]:
    """Other ways to end a `go`: first with the same pose, and then with the tool leaning.

    It leans only if the move states no orientation.
    """
    postures = arm._postures(nearest)
    for q in postures[:_UPRIGHT_TRIES]:
        yield Posture(q, "it ends in another posture than the nearest, for the moves after it")
    if not postures or len(move.to) > 3:
        return
    held = arm.matrix(nearest)
    sideways = np.cross(arm.plane[:, 2], held[:3, 3])
    sideways /= np.linalg.norm(sideways) or 1.0
    for degrees in _LEANS:
        pose = held.copy()
        pose[:3, :3] = rotation_from_vector(sideways * math.radians(degrees)) @ held[:3, :3]
        note = (
            f"the tool leans by {abs(degrees)} deg from here on, as no posture was found for the "
            "moves after it without that; give it a yaw to forbid this"
        )
        with contextlib.suppress(Unreachable):
            for q in arm._postures(arm.inverse(pose, nearest))[:_LEANING_TRIES]:
                yield Posture(q, note)
