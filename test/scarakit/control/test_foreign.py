"""Trajectories from anyone, with joint_trajectory_controller's meaning."""

import math

import numpy as np
import pytest

from scarakit import Circle, Code, InputError, RequestFailed, Unreachable
from scarakit._control.handover import Handover
from scarakit._sources.foreign import waypoints
from support.rig import Bench
from support.robots import random_joints

NAMES = ("theta1", "theta2", "d3")
HOME, GOAL, REST = [0, 1.2, 0.02], [0.5, 1.0, 0.1], [0, 0, 0]


@pytest.mark.parametrize(
    ("given", "quarter_way"), [((), 0.25), ((REST,), 5 / 32), ((REST, REST), 53 / 512)]
)
def test_interpolation_is_linear_cubic_or_quintic_by_what_is_given(given, quarter_way):
    bench = Bench()
    motion = bench.follow((2.0, GOAL, *given))
    bench.run(0.504)
    assert bench.positions[0] == pytest.approx(0.5 * quarter_way, abs=3e-3)
    assert bench.finish(motion).code == Code.OK
    assert bench.positions == pytest.approx(GOAL, abs=1e-5)


def test_joints_may_come_in_any_order():
    bench = Bench()
    bench.finish(bench.follow((1.0, GOAL[::-1]), names=NAMES[::-1]))
    assert bench.positions == pytest.approx(GOAL, abs=1e-5)


def test_fast_linear_segments_are_rounded_and_keep_the_limits():
    bench = Bench()
    motion = bench.follow((0.2, [1.0, 0.2, 0.15]), (0.4, [0, 1.2, 0.0]), (0.6, [0, 2, 0], REST))
    assert bench.finish(motion).code == Code.OK
    assert bench.within_range()


def test_a_stamp_ahead_delays_and_one_behind_skips():
    bench = Bench()
    bench.follow((0.0, HOME, REST), (1.0, GOAL, REST), delay=0.5)
    bench.run(0.5)
    assert bench.positions == pytest.approx(HOME)
    bench = Bench()
    bench.finish(bench.follow((0.0, HOME, REST), (1.0, HOME, REST), (2.0, GOAL, REST), delay=-0.9))
    assert bench.time == pytest.approx(1.1, abs=0.03)


@pytest.mark.parametrize("given", [(), (REST,)])
def test_a_new_trajectory_replaces_a_running_one_smoothly(given):
    bench = Bench()
    first = bench.follow((0.6, [1.5, 0.5, 0.1], *given))
    bench.run(0.3)
    second = bench.follow((0.8, HOME, *given))
    assert first.outcome.code == Code.REPLACED
    assert bench.finish(second).code == Code.OK
    assert second.max_error < 1e-6


def test_a_long_replacement_is_checked_while_the_arm_goes_on():
    bench = Bench()
    first = bench.follow((4.0, GOAL))
    bench.run(0.3)
    times = np.arange(1, 6001) / 500
    points = [
        (t, bench.positions + t / 12 * np.subtract(GOAL, bench.positions), [], []) for t in times
    ]
    handover = Handover(bench.controller, waypoints(bench.arm, NAMES, 0.0, points), None)
    handover.prepare()
    bench.run(0.2)
    assert handover.complete() is None, "the arm has passed the place that it was prepared for"
    assert first.outcome is None
    handover = handover.again()
    handover.prepare()
    bench.run(0.2)
    second = handover.complete()
    assert first.outcome.code == Code.REPLACED
    assert bench.finish(second).code == Code.OK
    assert bench.positions == pytest.approx(GOAL, abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_stream_of_replacements_keeps_the_limits_and_ends_at_the_last(seed):
    bench, rng = Bench(interface="position"), np.random.default_rng(seed)
    for _ in range(25):
        goal = GOAL + rng.uniform(-1, 1, 3) * (0.3, 0.3, 0.02)
        given = [(), (REST,), (REST, REST)][rng.integers(3)]
        motion = bench.follow((rng.uniform(0.5, 1), goal, *given))
        bench.controller.settings.speed_scale = rng.choice([1, 1, 0.5])
        bench.run(rng.choice([0, 0.004, 0.02, 0.3, 0.49]))
    assert bench.finish(motion).code == Code.OK
    assert bench.positions == pytest.approx(goal, abs=1e-6)
    assert motion.max_error < 1e-4


def test_a_trajectory_at_the_very_limits_is_followed():
    bench = Bench()
    a, t = bench.arm.max_acceleration[0], bench.arm.max_speed[0] / bench.arm.max_acceleration[0]
    states = [(t, a * t * t / 2, a * t), (2 * t, a * t * t * 1.5, a * t), (3 * t, 2 * a * t * t, 0)]
    motion = bench.follow(*[(time, [q, 1.2, 0.02], [v, 0, 0]) for time, q, v in states])
    assert bench.finish(motion).code == Code.OK
    assert motion.max_error < 1e-6
    assert bench.time < 3 * t + 0.08


def test_a_trajectory_never_interrupts_a_move():
    bench = Bench()
    move = bench.move(Circle((0.27, 0.14)))
    bench.run(0.1)
    with pytest.raises(RequestFailed, match="a move is running"):
        bench.follow((1.0, GOAL))
    assert bench.finish(move).code == Code.OK


@pytest.mark.parametrize(
    ("points", "options", "kind", "message"),
    [
        ([(1.0, [3, 1, 0.1])], {}, Unreachable, "theta1 would need 3 rad"),
        ([(0.05, GOAL)], {}, Unreachable, "would need"),
        ([(0.17, [0.5, 1.2, 0.02], REST)], {}, Unreachable, r"rad/s\^2"),
        ([(1.0, [0, 1.2, 0.15], [0, 0, 0.5]), (2.0, [0, 1.2, 0.15], REST)], {}, Unreachable, "d3"),
        ([(0.0, GOAL)], {}, Unreachable, "from where the arm is"),
        ([(1.0, GOAL, [0.1, 0, 0])], {}, InputError, "last point"),
        ([(1.0, GOAL), (1.0, HOME)], {}, InputError, "rise strictly"),
        ([(1.0, [math.nan, 1, 0])], {}, InputError, "finite"),
        ([(1.0, [1e308, 1, 0], REST)], {}, InputError, "finite"),
        ([(1.0, GOAL[:2])], {}, InputError, "3 finite"),
        ([(1.0, GOAL[:2])], {"names": NAMES[:2]}, InputError, "must name each"),
        ([(1.0, GOAL)], {"delay": -2.0}, InputError, "stale"),
        ([], {}, InputError, "points"),
    ],
)
def test_a_bad_trajectory_is_refused_before_anything_moves(points, options, kind, message):
    bench = Bench()
    with pytest.raises(kind, match=message):
        bench.follow(*points, **options)
    assert bench.holds()
    assert np.array_equal(bench.positions, HOME)


def as_moveit_times_it(arm, start, goal, scaling):
    """Bang-coast-bang along a straight line, with a point every 0.1 s and one at the end."""
    way = np.subtract(goal, start)
    top, push = (
        scaling * (limit / np.abs(way)).min() for limit in (arm.max_speed, arm.max_acceleration)
    )
    ramp = min(top / push, math.sqrt(1 / push))
    end = 1 / (push * ramp) + ramp
    points = []
    for t in [*np.arange(0, end, 0.1), end]:
        left = end - t
        if t < ramp:
            s = push * t * t / 2, push * t, push
        elif left > ramp:
            s = push * ramp * (t - ramp / 2), push * ramp, 0.0
        else:
            s = 1 - push * left * left / 2, push * left, -push
        points.append((t, start + s[0] * way, s[1] * way, s[2] * way))
    return points


@pytest.mark.parametrize("scaling", [1.0, 0.9, 0.8, 0.1])
def test_moveits_timing_is_followed_within_the_limits_and_in_the_time_that_it_allows(scaling):
    bench, rng = Bench(interface="position"), np.random.default_rng(0)
    for goal in random_joints(bench.arm, 40 if scaling > 0.5 else 5):
        off = rng.uniform(-0.01, 0.01, 3) * (1, 1, 0.1) * rng.integers(2)
        start = np.clip(bench.positions + off, bench.arm.lower, bench.arm.upper)
        points, began = as_moveit_times_it(bench.arm, start, goal, scaling), bench.time
        assert bench.finish(bench.follow(*points)).code == Code.OK
        assert bench.time - began < 1.1 * points[-1][0] + 0.5
        assert bench.positions == pytest.approx(goal, abs=1e-5)
