"""The gate move: up, across and down, overlapping as far as the clearance allows."""

from __future__ import annotations

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import Unreachable
from scarakit._geometry import Array, show
from scarakit._limits.constraints import Rates
from scarakit._motion.fitting import Impassable, fit
from scarakit._motion.legs import Leg, fastest_step, joint_leg, survey, timed_legs
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.speeds import Speeds

_LEAST_OVERLAP = 1e-4  # m; with less, or less of a crossing, the three parts follow one another


def jump_legs(
    arm: Arm, corners: list[Array], clear: float, speed: Speeds, rates: Rates
) -> list[Leg]:
    """`corners` are the joint values at the start, above it, above the goal, and at the goal.

    The path is that of the fastest jump, whatever the speed, so a slow trial shows the real one.
    """
    steps = np.diff(corners, axis=0)
    heights = arm.forward_many(np.array(corners))[:, :3] @ arm.plane[:, 2]
    rise, fall = heights[1] - heights[0], heights[2] - heights[3]
    crossing = np.abs(steps[1]) @ arm._levers
    # An end with no room to overlap is a stop, and so a leg of its own.
    first = 0 if min(rise - clear, crossing) >= _LEAST_OVERLAP else 1
    last = 3 if min(fall - clear, crossing) >= _LEAST_OVERLAP else 2
    legs = joint_leg(arm, corners[0], corners[first], speed, rates)
    if last - first == 1:
        legs += joint_leg(arm, corners[1], corners[2], speed, rates)
    else:
        up = (steps[0], clear / rise) if first == 0 else None
        down = (steps[2], clear / fall) if last == 3 else None
        path = _overlapped(corners[first], up, steps[1], down, rates)
        legs += _within_speed(arm, path, corners[first], speed, rates)
    return legs + joint_leg(arm, corners[last], corners[3], speed, rates)


def _overlapped(
    start: Array,
    up: tuple[Array, float] | None,
    across: Array,
    down: tuple[Array, float] | None,
    rates: Rates,
) -> Piecewise:
    """The joints against time. `up` and `down` are a step and its share that must be alone."""

    def timed(step: Array, share: float) -> tuple[Piecewise, float]:
        curve = fastest_step(step, rates)
        return curve, float(curve.place_of(np.array([share]))[0]) if share else 0.0

    rising, early = timed(*up) if up else (None, 0.0)
    falling, late = timed(*down) if down else (None, 0.0)
    overlaps = (rising.end - early if rising else 0.0), (falling.end - late if falling else 0.0)
    crossing = fastest_step(across, rates)
    # The slide cannot come down before it is up, so a short crossing takes its time.
    stretch = max(1.0, sum(overlaps) / crossing.end)
    scales = stretch ** -np.arange(4.0)[:, None]
    parts = [(across, Piecewise(early + crossing.breaks * stretch, crossing.coefficients * scales))]
    if up and rising:
        parts.append((up[0], rising))
    if down and falling:
        begin = parts[0][1].end - overlaps[1]
        parts.append((down[0], Piecewise(begin + falling.breaks, falling.coefficients)))
    return _added(start, parts)


def _added(start: Array, parts: list[tuple[Array, Piecewise]]) -> Piecewise:
    breaks = np.sort(np.concatenate([curve.breaks for _, curve in parts]))
    breaks = breaks[np.append(True, np.diff(breaks) > 1e-12)]
    middles = (breaks[:-1] + breaks[1:]) / 2
    coefficients = np.zeros((4, len(start), len(middles)))
    coefficients[0] = start[:, None]
    for step, curve in parts:
        terms = np.array(curve(breaks[:-1], 4, curve.piece_at(middles))) / [[1], [1], [2], [6]]
        terms *= (curve.breaks[0] < middles) & (middles < curve.end)
        terms[0] += middles > curve.end
        coefficients += terms[:, None] * step[:, None]
    return Piecewise(breaks, coefficients)


def _within_speed(
    arm: Arm, path: Piecewise, start: Array, speed: Speeds, rates: Rates
) -> list[Leg]:
    length, top_speed, top_turning = survey(arm, path, start)
    if top_speed <= speed.travel and top_turning <= speed.turning:
        clock = Piecewise(np.array([0.0, path.end]), np.array([[0.0], [1.0]]))
        return [Leg(path, clock, length)]

    def sampler(times: Array, _: Array) -> tuple[Array, Array]:
        qs = path(times)[0].T
        return arm.forward_many(qs), qs

    times = np.linspace(0, path.end, 129)
    try:
        fitted = fit(arm, sampler, start, times, (times == 0) | (times == path.end))
    except Impassable as refusal:
        point = arm.forward(path(np.array([refusal.place]))[0][:, 0])[:3]
        raise Unreachable(f"at {show(point)}, {refusal}") from refusal
    return [leg for leg, _, _ in timed_legs(fitted, fitted.ceiling(*speed), rates)]
