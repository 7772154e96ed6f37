"""Checks of a move's numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scarakit._errors import InputError
from scarakit._geometry import as_vector, show

LARGEST = 1e6  # of any coordinate; far beyond any arm, and far below overflow
_SLOWEST = 1e-6  # m/s; a speed must be above 0, as times are divided by it


def checked_number(
    value: float, what: str, lowest: float = -LARGEST, highest: float = LARGEST
) -> float:
    """The value as a float, or an InputError that names `what` unless it is in the range."""
    try:
        if lowest <= value <= highest:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be a number from {lowest:g} to {highest:g}, got {value!r:.40}")


def checked_point(values: Sequence[float], what: str, *lengths: int) -> Sequence[float]:
    """The same values, or an InputError unless they are within `LARGEST` and of a right length."""
    try:
        if len(values) in lengths and math.hypot(*values) <= LARGEST:
            return values
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{what} {show(as_vector(values, what, *lengths))} is beyond {LARGEST:g}")


def checked_speed(speed: float) -> float:
    """A speed in m/s as a float, or an InputError. Infinity means the fastest."""
    if isinstance(speed, str):
        raise InputError(
            f"a speed must be a number, or math.inf for the fastest, got {speed!r:.40}"
        )
    return checked_number(speed, "a speed", _SLOWEST, math.inf)
