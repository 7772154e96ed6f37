"""The safety filter alone, fed with nonsense, and its formulas against plain stepping."""

import numpy as np
import pytest

from scarakit._control.safety import SafetyFilter
from scarakit._limits.stepping import StepLimits, approach, overrun


def random_limits(rng):
    acceleration = 10 ** rng.uniform(-5, -3)
    return StepLimits(
        acceleration * 10 ** rng.uniform(0, 2),
        acceleration,
        acceleration * 10 ** rng.uniform(-2, 0.6),
    )


def test_overrun_is_how_far_the_hardest_brake_goes():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        limits = random_limits(rng)
        v, a = rng.uniform(-0.3, 1) * limits.speed, rng.uniform(-1, 1) * limits.acceleration
        found, position, farthest = overrun(v, a, limits), 0.0, 0.0
        while v > 0 or a > 0:
            a = max(a - limits.jerk, -limits.acceleration)
            v += a
            position += v
            farthest = max(farthest, position)
        assert found == pytest.approx(farthest, abs=1e-12)


@pytest.mark.parametrize("gap", [0.3, 1.0, 2.5, 3.0, 1000.1])
def test_an_approach_adds_up_to_its_gap(gap):
    assert np.arange(approach(gap, 1.0), 0, -1.0).sum() == pytest.approx(gap)


@pytest.mark.parametrize("seed", range(30))
def test_nothing_that_is_asked_passes_a_limit(seed):
    rng = np.random.default_rng(seed)
    limits, start = random_limits(rng), rng.uniform(-1.2, 1.2)
    end = limits.speed * (limits.speed / limits.acceleration + limits.acceleration / limits.jerk)
    end = end * 10 ** rng.uniform(-1.5, 0.5) + limits.acceleration**3 / limits.jerk**2
    safety, track = SafetyFilter([limits], [-end], [end], [start * end]), [start * end] * 3
    for _ in range(30):
        step, correction = rng.normal(size=2) * limits.speed * 10 ** rng.uniform(-2, 1, 2)
        for _ in range(rng.choice([1, 5, 100])):
            safety.step([step], [correction])
            track += safety.position
    for order, limit in enumerate(limits, 1):
        assert np.abs(np.diff(track, order)).max() <= limit * (1 + 1e-6)
    outside = np.maximum(np.abs(track) - end, 0)
    assert np.diff(outside).max() <= 0
    assert np.ptp(track) > 0
