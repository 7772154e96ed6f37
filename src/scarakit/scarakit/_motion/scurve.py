"""The fastest motion from rest to rest along one axis, in closed form."""

from __future__ import annotations

import math

import numpy as np

from scarakit._motion.piecewise import Piecewise


def s_curve(speed: float, acceleration: float, jerk: float) -> Piecewise:
    """From 0 to 1 in up to seven phases of constant jerk. The jerk limit may be infinite."""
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
        if time > 1e-12:
            a, j = start * acceleration, sign * jerk if sign else 0.0
            rows.append((place, velocity, a / 2, j / 6))
            breaks.append(breaks[-1] + time)
            place += time * (velocity + time * (a / 2 + time * j / 6))
            velocity += time * (a + time * j / 2)
    return Piecewise(np.array(breaks), np.array(rows).T.copy())
