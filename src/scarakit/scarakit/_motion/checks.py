"""Checks of a move's numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scarakit._errors import InputError
from scarakit._geometry import as_vector, show

LARGEST = 1e6  # of any coordinate; far beyond any arm, and far below overflow


def checked_number(
    value: float, what: str, lowest: float = -LARGEST, highest: float = LARGEST
) -> float:
    try:
        if lowest <= value <= highest:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be a number from {lowest:g} to {highest:g}, got {value!r:.40}")


def checked_point(values: Sequence[float], what: str, *lengths: int) -> Sequence[float]:
    try:
        if len(values) in lengths and math.hypot(*values) <= LARGEST:
            return values
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{what} {show(as_vector(values, what, *lengths))} is beyond {LARGEST:g}")


def checked_speed(speed: float) -> float:
    if isinstance(speed, str):
        raise InputError(
            f"a speed must be a number, or math.inf for the fastest, got {speed!r:.40}"
        )
    return checked_number(speed, "a speed", 1e-6, math.inf)
