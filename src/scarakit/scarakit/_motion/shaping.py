"""Input shaping: a timing that leaves the arm's resonance at rest.

The timing is added to itself, delayed by a half and by a whole period of the ringing. What the
three copies excite then cancels, and so does its derivative by the frequency (Singer and Seering's
ZVD shaper), so a frequency that is 10% off leaves about 3%. Only the distance along the path is
shaped, so the tool stays on the path. Each run takes one period longer.

That is exact where the joints move in proportion. A fast run round a bend rings by the bend itself,
which `ringing` measures, so that such a run can be slowed.
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._arm.equipment import Resonance
from scarakit._geometry import Array, Indices
from scarakit._motion.piecewise import Piecewise

_DETUNED = np.array([0.9, 1.0, 1.1])  # the true frequency may be this share of the stated one
_SAMPLES_PER_PERIOD = 40  # of the ringing, for its integral; more are slower and more exact
_SAME_TIME = 1e-9  # s; breaks that are nearer differ only by rounding, and are merged
_BEFORE_MERGED = 2e-9  # s before a run's start, from which its merged break is looked for


def ringing(path: Piecewise, timing: Piecewise, resonance: Resonance, levers: Array) -> Array:
    """How far the tool swings after a run, in m, at each of the frequencies that may be true.

    A joint on a spring is left with the amplitude |integral of q' exp(p (t - T)) dt|, where p is
    (damping + i) times the angular frequency, and T the run's end.
    """
    count = math.ceil(timing.end * resonance.frequency * _SAMPLES_PER_PERIOD) + 2
    times = np.linspace(0, timing.end, count)
    travel = np.diff(path(timing(times)[0])[0]) * levers[:, None]
    poles = (resonance.damping + 1j) * math.tau * resonance.frequency * _DETUNED
    swings: Array = np.abs(travel @ np.exp(np.outer(times[1:] - timing.end, poles))).sum(axis=0)
    return swings


def impulses(resonance: Resonance) -> tuple[Array, Array]:
    """The delays of the three copies, in s, and their shares, which add up to 1.

    With the damping ratio z and the frequency f, the period is P = 1 / (f sqrt(1 - z^2)), and K =
    exp(-pi z / sqrt(1 - z^2)). The delays are 0, P / 2 and P, and the shares are as 1 : 2K : K^2.
    """
    root = math.sqrt(1 - resonance.damping**2)
    decay = math.exp(-math.pi * resonance.damping / root)  # over half a period
    delays = np.array([0.0, 0.5, 1.0]) / (resonance.frequency * root)
    return delays, np.array([1, 2 * decay, decay**2]) / (1 + decay) ** 2


def shaped(timing: Piecewise, firsts: Indices, resonance: Resonance) -> tuple[Piecewise, Indices]:
    """Shape each run, which starts at one of the pieces `firsts`: the sum of share s(t - delay).

    Returns the new timing, and each run's first piece in it.
    """
    delays, shares = impulses(resonance)
    edges = timing.breaks[np.append(firsts, timing.count)]
    runs = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=timing.count))
    late = delays[-1] * np.arange(len(firsts))  # by which each run now starts later
    undelayed = np.concatenate([timing.breaks[:-1] + late[runs], edges[1:] + late])
    breaks = np.sort(np.add.outer(delays, undelayed).ravel())
    breaks = breaks[np.append(True, np.diff(breaks) > _SAME_TIME)]
    firsts = np.searchsorted(breaks, edges[:-1] + late - _BEFORE_MERGED)
    run = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(breaks) - 1))
    half, coefficients = np.diff(breaks) / 2, np.zeros((4, len(run)))
    for delay, share in zip(delays, shares, strict=True):
        middle = breaks[:-1] + half - late[run] - delay
        inside = np.minimum(np.maximum(middle, edges[run]), edges[run + 1])
        place, *rates = timing(inside, 4)
        v, a, j = (rate * (inside == middle) for rate in rates)
        start = place - half * (v - half * (a / 2 - half * j / 6))
        coefficients += share * np.array(
            [start, v - half * (a - half * j / 2), (a - half * j) / 2, j / 6]
        )
    return Piecewise(breaks, coefficients), firsts
