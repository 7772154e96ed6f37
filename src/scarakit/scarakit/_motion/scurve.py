"""The fastest motion from rest to rest along one axis, in closed form.

This is the S-curve, or double-S profile (Biagiotti and Melchiorri, Trajectory Planning for
Automatic Machines and Robots). It times a straight move in joint space, where q'' is 0 and so the
limits along the path are the same everywhere. With the limits v, a and j, its phases are:

    jerk        +j      0        -j      0        -j      0        +j
    duration    ramp    steady   ramp    cruise   ramp    steady   ramp

    ramp   = a / j                      the acceleration rises to a, or falls from it
    steady = v / a - ramp               it stays at a until the speed will reach v
    cruise = 1 / v - 2 ramp - steady    the speed stays at v, for a whole distance of 1

A short move has no cruise, and v is lowered to the peak that solves v (v / a + ramp) = 1. If v is
below a * ramp, the acceleration never reaches a either: then steady is 0, ramp is sqrt(v / j), and
the peak without a cruise is (j / 4)^(1/3).
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._motion.piecewise import Piecewise

_SHORTEST_PHASE = 1e-12  # s; a shorter phase is absent but for rounding


def s_curve(speed: float, acceleration: float, jerk: float) -> Piecewise:
    """The distance from 0 to 1 against the time, in up to seven phases of constant jerk.

    The limits are in whole distances per s, s^2 and s^3. The jerk limit may be infinite.
    """
    ramp = acceleration / jerk
    # The peak speed of a motion without a cruise, with or without time at full acceleration.
    peak = acceleration * (math.sqrt(ramp * ramp + 4 / acceleration) - ramp) / 2
    if peak < acceleration * ramp:
        peak = (jerk / 4) ** (1 / 3)
    speed = min(speed, peak)
    if speed < acceleration * ramp:
        ramp = math.sqrt(speed / jerk)
        acceleration = speed / ramp
    steady = speed / acceleration - ramp
    cruise = 1 / speed - 2 * ramp - steady
    durations = (ramp, steady, ramp, cruise, ramp, steady, ramp)
    starts, jerks = (0, 1, 1, 0, 0, -1, -1), (1, 0, -1, 0, -1, 0, 1)
    breaks, rows = [0.0], []
    place = velocity = 0.0
    for time, start, sign in zip(durations, starts, jerks, strict=True):
        if time > _SHORTEST_PHASE:
            a, j = start * acceleration, sign * jerk if sign else 0.0
            rows.append((place, velocity, a / 2, j / 6))
            breaks.append(breaks[-1] + time)
            place += time * (velocity + time * (a / 2 + time * j / 6))
            velocity += time * (a + time * j / 2)
    return Piecewise(np.array(breaks), np.array(rows).T.copy())
