"""The points that a jog's reference would still pass if it began to stop now. It is compiled."""

from __future__ import annotations

import math

import numpy as np

from scarakit._compile import kernel
from scarakit._geometry import Array


@kernel
def stopping_rows(given: Array, period: float, braking: float) -> Array:
    """Return the points of a jog's stop, (n, joints), from the reference's latest point on.

    The rows of `given` are the last lead points (see `jog.py`), the lead's next velocity, and an
    offset for all. That velocity falls evenly to 0 in `braking` steps of `period` seconds. Each
    point returned is the moving average of as many lead points as were given, plus the offset.
    """
    count, steps = len(given) - 2, math.ceil(braking)
    rows, leads = np.empty((steps + count + 1, given.shape[1])), np.empty(2 * count + steps)
    for j in range(given.shape[1]):
        last, total = given[count - 1, j], 0.0
        for n in range(count):  # as offsets, so that a joint that stands is exactly where it stands
            leads[n] = given[n, j] - last
            total += leads[n]
        for n in range(steps + count + 1):
            rows[n, j] = last + total / count + given[count + 1, j]
            if n < steps + count:
                speed = given[count, j] * max(1 - n / braking, 0.0)
                leads[count + n] = leads[count + n - 1] + speed * period
                total += leads[count + n] - leads[n]
    return rows
