"""A gentle way from where the commands stand to where a reference starts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._geometry import Array
from scarakit._limits.limits import Rates

_SHARE = 0.3  # of the limits; a lead-in is a motion that nobody asked for, so it is gentle
_TOP_SPEED = 0.1  # m/s at the tool, for each joint, for the same reason
# The peaks of the first three derivatives of the quintic 10 s^3 - 15 s^4 + 6 s^5.
_PEAKS = 15 / 8, 10 / math.sqrt(3), 60.0


def lead_in(
    start: Sequence[float], end: Sequence[float], rates: Rates, levers: Array, spacing: float
) -> Array:
    """Return points `spacing` seconds apart on the straight line in joint space, as (n, joints).

    They go from rest to rest by the minimum-jerk quintic, with s = t / T:

        q = start + (end - start) (10 s^3 - 15 s^4 + 6 s^5)

    Its k-th derivative peaks at _PEAKS[k - 1] |end - start| / T^k. T is the least time for which
    all three keep their share of every joint's limit.
    """
    way = np.subtract(end, start)
    limits = np.minimum(_SHARE * rates.speed, _TOP_SPEED / levers), rates.acceleration, rates.jerk
    shares = 1.0, _SHARE, _SHARE
    seconds = max(
        float((peak * np.abs(way) / (share * limit)).max()) ** (1 / order)
        for order, (peak, share, limit) in enumerate(zip(_PEAKS, shares, limits, strict=True), 1)
    )
    s = np.linspace(0, 1, math.ceil(seconds / spacing) + 1)[:, None]
    points: Array = start + way * s**3 * (10 + s * (6 * s - 15))
    return points
