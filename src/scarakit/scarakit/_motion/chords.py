"""A curve in joint space as straight chords, which is how the collision check takes a way."""

from __future__ import annotations

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array, steps
from scarakit._limits.validity import PLANNED, Collision, Validity, checker_in
from scarakit._motion.piecewise import Piecewise, subdivide

SAG = 3e-5  # m by which any part of the arm may leave the chords; less would take more of them
_BLOCK = 8192  # pieces that are checked together, which bounds the memory of a long path


def chord_places(curve: Piecewise, levers: Array) -> Array:
    """The places at which to cut a curve, for its chords to stay within `SAG` of it.

    A chord of the width w is within w^2 max|q''| / 8 of its curve. `levers` turn each joint's units
    into m.
    """
    terms, widths = np.abs(curve.coefficients), steps(curve.breaks)
    if len(terms) < 3:
        return curve.breaks
    bend = sum(n * (n - 1) * (levers @ terms[n]) * widths**n for n in range(2, len(terms)))
    counts = np.ceil(np.sqrt(bend / (8 * SAG))).astype(np.intp)
    return subdivide(curve.breaks, np.maximum(counts, 1))[0] if counts.max() > 1 else curve.breaks


def first_collision(
    arm: Arm, curve: Piecewise, validity: Validity
) -> tuple[float, Collision] | None:
    """The place at which the curve first comes too near to anything, and the error for that."""
    if (checker := validity.checker) is None:
        return None
    for first in range(0, curve.count, _BLOCK):
        block = curve.part(first, first + _BLOCK)
        places = chord_places(block, checker.levers)
        if hit := checker.first_hit(block(places)[0].T, PLANNED):
            return float(np.interp(hit.place, np.arange(len(places)), places)), Collision(arm, hit)
    return None


def is_blocked(arm: Arm, start: Array, end: Array) -> bool:
    """Whether the straight line between these joint values comes too near to anything."""
    checker = checker_in(arm)
    return bool(checker and checker.first_hit(np.array([start, end]), PLANNED))
