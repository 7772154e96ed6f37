"""A plan that reuses the legs of earlier ones is the plan that is made afresh."""

import numpy as np
import pytest

from scarakit import Line, Program, SerialArm, plan
from scarakit._motion.memory import PlanMemory
from support import bodies


def assert_same_as_afresh(memory, arm, moves):
    with memory.in_use():
        reused = plan(arm, Program(moves, speed=0.3))
    fresh = plan(arm, Program(moves, speed=0.3))
    assert reused.duration == pytest.approx(fresh.duration, abs=1e-5)
    shares = np.linspace(0, 1, 200)
    positions = [each.sample(shares * each.duration).positions for each in (reused, fresh)]
    assert np.abs(np.subtract(*positions)).max() < 1e-5


def test_after_a_change_of_only_the_axis_that_the_tool_turns_about():
    arm, memory = SerialArm.from_urdf(bodies.ur5_urdf()), PlanMemory()
    for turn in ([0.2, 0, 0], [0, 0.2, 0]):
        assert_same_as_afresh(memory, arm, [Line([0.02, 0, 0, *turn], relative=True)])
