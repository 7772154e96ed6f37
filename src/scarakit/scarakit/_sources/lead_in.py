"""A gentle way from where the commands stand to where a reference starts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._geometry import Array
from scarakit._limits.limits import Rates

_SHARE = 0.3  # of the limits
_TOP_SPEED = 0.1  # m/s at the tool
# The peaks of the first three derivatives of the quintic 10 s^3 - 15 s^4 + 6 s^5.
_PEAKS = 15 / 8, 10 / math.sqrt(3), 60.0


def lead_in(
    start: Sequence[float], end: Sequence[float], rates: Rates, levers: Array, spacing: float
) -> Array:
    """Points `spacing` seconds apart on the straight line in joint space, from rest to rest."""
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
