"""Checks of a move's numbers, and of where a path leads."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import InputError
from scarakit._geometry import Array, as_vector, show

LARGEST = 1e6  # of any coordinate; far beyond any arm, and far below overflow
OVERSHOOT = 2e-7  # m or rad by which an interpolated path may pass a limit; it is then clipped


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
    return checked_number(speed, "a speed", 1e-6, math.inf)


class Bounds:
    """The joints' limits and the tool's box. An arm that starts outside may go no farther out."""

    def __init__(self, arm: Arm, start: Array):
        self._arm = arm
        self.lower, self.upper = np.minimum(arm.lower, start), np.maximum(arm.upper, start)
        self.box = None
        if arm.box is not None:
            point = np.array(arm.forward(start)[:3])
            self.box = np.minimum(arm.box[0], point), np.maximum(arm.box[1], point)

    def check(self, qs: Array, poses: Array | None = None) -> None:
        """Raise OffPath at the first row that passes a bound, naming how far the path would go."""
        beyond = np.maximum(self.lower - qs, qs - self.upper)
        if self.box is not None:
            points = (self._arm.forward_many(qs) if poses is None else poses)[:, :3]
            beyond = np.hstack([beyond, np.maximum(self.box[0] - points, points - self.box[1])])
        if beyond.max() <= OVERSHOOT:
            return
        row, column = map(int, np.argwhere(beyond > OVERSHOOT)[0])
        worst = row + int(np.argmax(np.diff(beyond[row:, column], append=-np.inf) < 0))
        if column < qs.shape[1]:
            raise OffPath(row, self._arm._limit_passed(column, qs[worst, column]))
        axis = column - qs.shape[1]
        assert self._arm.box is not None
        lowest, highest = self._arm.box[:, axis]
        raise OffPath(
            row,
            f"the tool would leave its box: {'xyz'[axis]} would be {points[worst, axis]:.6g} m, "
            f"and the box goes from {lowest:g} to {highest:g}",
        )
