"""A quick estimate of the time that a way takes, to compare many of them.

It is the textbook's timing along a path q(s) (Bobrow, 1985), on a coarse grid and without jerk or
torque. With x = (ds/dt)^2 and u = d2s/dt2, a joint's acceleration is q' u + q'' x. Each limit then
bounds u from both sides, and x is as high as a pass from each end allows.
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._compile import kernel, part
from scarakit._geometry import Array

_TINY = 1e-9  # keeps a divisor from 0 where a joint or the arm stands still
_MOST_FALL = 4  # the factor by which x may fall in a step, so that a coarse grid never stalls


@kernel
def estimated_times(ways: Array, speed: Array, acceleration: Array, least: Array) -> Array:
    """The time of each of k ways, in s, within each row's `speed` and `acceleration`.

    `ways` are (k, n, rows) values of what is limited, at evenly spaced s, from rest to rest.

    `least`, (k, n - 1), is the time that each step takes at the tool's set speed.
    """
    count, rows = ways.shape[1] - 1, ways.shape[2]
    times, x = np.zeros(len(ways)), np.empty(count + 1)
    room, drag = np.empty((count, rows)), np.empty((count, rows))
    for k in range(len(ways)):
        x[:] = np.inf
        for i in range(count):
            top = min(
                _bounds(ways[k], i, speed, acceleration, room[i], drag[i]), 1 / least[k, i] ** 2
            )
            x[i], x[i + 1] = min(x[i], top), min(x[i + 1], top)
        x[0] = x[count] = 0.0
        for i in range(count):
            x[i + 1] = min(x[i + 1], _after_a_step(x[i], room[i], drag[i], 1.0))
        for i in range(count - 1, -1, -1):
            x[i] = min(x[i], _after_a_step(x[i + 1], room[i], drag[i], -1.0))
            times[k] += 2 / (math.sqrt(x[i]) + math.sqrt(x[i + 1]) + _TINY)
    return times


@part
def _bounds(
    way: Array, i: int, speed: Array, acceleration: Array, room: Array, drag: Array
) -> float:
    """Fill in `room` and `drag` for step i, and return the highest x that leaves any u.

    For each row, |u + drag x| <= room, where drag is q'' / q' and room is the limit over |q'|.
    """
    before, after, top = max(i - 1, 0), min(i + 2, len(way) - 1), math.inf
    for j in range(len(speed)):
        slope = way[i + 1, j] - way[i, j]
        outer = way[after, j] - way[after - 1, j] - way[before + 1, j] + way[before, j]
        size = abs(slope) + _TINY
        room[j], drag[j] = (
            acceleration[j] / size,
            outer / (after - before - 1) / math.copysign(size, slope),
        )
        top = min(top, (speed[j] / size) ** 2)
        for other in range(j):
            top = min(top, (room[j] + room[other]) / (abs(drag[j] - drag[other]) + _TINY))
    return float(top)


@part
def _after_a_step(x: float, room: Array, drag: Array, sense: float) -> float:
    """The highest x after one step, forwards for a `sense` of 1 and backwards for -1.

    x changes by 2 u, where u is taken at the mean of the two x.
    """
    most = math.inf
    for j in range(len(room)):
        resisting = sense * drag[j]
        if resisting > -1:
            most = min(most, (x * (1 - resisting) + 2 * room[j]) / (1 + resisting))
    return max(most, x / _MOST_FALL)
