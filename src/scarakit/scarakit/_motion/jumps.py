"""The gate move: up, across and down, overlapping as far as the clearance allows.

Each of the three parts is a straight step in joint space with its fastest timing. The crossing
starts once the tool has risen by `clear`, and ends when it still has that far to fall. The joints'
motion is the sum of the three, which rounds the gate's corners.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import TURN, Array
from scarakit._limits.limits import Limits
from scarakit._motion.fitting import fit_joint_curve
from scarakit._motion.legs import Leg, fastest_step, joint_leg, survey, timed_legs
from scarakit._motion.memory import remembered
from scarakit._motion.moves import PathMove
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.shapes.line import Line
from scarakit._motion.shapes.spline import Spline
from scarakit._motion.speeds import Speeds
from scarakit._motion.timing import keeps_limits

LEVEL = 1e-5  # m by which a crossing may leave its height and still count as level
_LEAST_OVERLAP = 1e-4  # m; with less, or less of a crossing, the three parts follow one another
_ROUND_POINTS = 9  # of a spline round the first joint, with its ends; enough to follow an arc
_SAME_TIME = 1e-12  # s; breaks that are nearer differ only by rounding, and are merged
_FIRST_KNOTS = 129  # with which the fit of a jump starts; it adds more where it needs them


@remembered
def jump_legs(
    arm: Arm, corners: list[Array], clear: float, speed: Speeds, limits: Limits
) -> list[Leg]:
    """The legs of a jump, on an arm with a slide. `clear` is the straight rise and fall, in m.

    `corners` are the joint values at the start, above it, above the goal, and at the goal.

    The path is that of the fastest jump, whatever the speed, so a slow trial shows the real one.
    """
    steps = np.diff(corners, axis=0)
    heights = arm.forward_many(np.array(corners))[:, :3] @ arm.plane[:, 2]
    rise, fall = heights[1] - heights[0], heights[2] - heights[3]
    crossing = np.abs(steps[1]) @ arm._levers
    # An end with no room to overlap is a stop, and so a separate leg.
    first = 0 if min(rise - clear, crossing) >= _LEAST_OVERLAP else 1
    last = 3 if min(fall - clear, crossing) >= _LEAST_OVERLAP else 2
    legs = [*joint_leg(arm, corners[0], corners[first], speed, limits)]
    if last - first == 1:
        legs += joint_leg(arm, corners[1], corners[2], speed, limits)
    else:
        up = (steps[0], clear / rise) if first == 0 else None
        down = (steps[2], clear / fall) if last == 3 else None
        path = _overlapped(corners[first], up, steps[1], down, limits)
        legs += _within_speed(arm, path, corners[first], speed, limits)
    return legs + joint_leg(arm, corners[last], corners[3], speed, limits)


def level_ways(arm: Arm, q: Array, to: Sequence[float]) -> Iterator[PathMove]:
    """Crossings at one height: straight, then round the first turning joint in either sense."""
    yield Line(to)
    link = next((joint.child for joint in arm._chain.joints.values() if joint.turns), arm.base)
    points = np.array([arm._chain.forward(q, link)[:3, 3], arm.forward(q)[:3], to[:3]]) @ arm.plane
    pivot, a, b = points[:, :2] @ [1, 1j]
    a, b, shares = a - pivot, b - pivot, np.linspace(0, 1, _ROUND_POINTS)[1:-1]
    short = cmath.phase(b * a.conjugate())
    for angle in (short, short - math.copysign(TURN, short)):
        radii = abs(a) + (abs(b) - abs(a)) * shares
        flat = pivot + radii * np.exp(1j * (cmath.phase(a) + angle * shares))
        between = np.column_stack([flat.real, flat.imag, np.full(len(flat), points[1, 2])])
        yield Spline([*(between @ arm.plane.T).tolist(), to])


def _overlapped(
    start: Array,
    up: tuple[Array, float] | None,
    across: Array,
    down: tuple[Array, float] | None,
    limits: Limits,
) -> Piecewise:
    """The joints against time. `up` and `down` are a step and its share that must be alone."""

    def timed(step: Array, share: float) -> tuple[Piecewise, float]:
        curve = fastest_step(start, step, limits)  # a slide's load is the same in every pose
        return curve, float(curve.place_of(np.array([share]))[0]) if share else 0.0

    rising, early = timed(*up) if up else (None, 0.0)
    falling, late = timed(*down) if down else (None, 0.0)
    overlaps = (rising.end - early if rising else 0.0), (falling.end - late if falling else 0.0)
    crossing = fastest_step(start, across, limits)
    # The slide cannot come down before it is up, so a short crossing takes its time.
    stretch = max(1.0, sum(overlaps) / crossing.end)
    crossing = crossing.slowed(stretch)
    parts = [(across, Piecewise(early + crossing.breaks, crossing.coefficients))]
    if up and rising:
        parts.append((up[0], rising))
    if down and falling:
        begin = parts[0][1].end - overlaps[1]
        parts.append((down[0], Piecewise(begin + falling.breaks, falling.coefficients)))
    return _added(start, parts)


def _added(start: Array, parts: list[tuple[Array, Piecewise]]) -> Piecewise:
    """The joints against time: `start` plus each part's step times its timing from 0 to 1."""
    breaks = np.sort(np.concatenate([curve.breaks for _, curve in parts]))
    breaks = breaks[np.append(True, np.diff(breaks) > _SAME_TIME)]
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
    arm: Arm, path: Piecewise, start: Array, speed: Speeds, limits: Limits
) -> list[Leg]:
    """The jump as it is, if it keeps the set speeds and the limits; else its path timed anew."""
    length, top_speed, top_turning = survey(arm, path, start)
    clock = Piecewise(np.array([0.0, path.end]), np.array([[0.0], [1.0], [0.0], [0.0]]))
    # Each part keeps the limits alone, but a motor may have to drive two of them at once.
    apart = not limits.coupled or keeps_limits(path, clock, np.full(path.count, np.inf), limits)
    if top_speed <= speed.travel and top_turning <= speed.turning and apart:
        return [Leg(path, clock, length)]

    times = np.linspace(0, path.end, _FIRST_KNOTS)
    fitted = fit_joint_curve(arm, path, times, (times == 0) | (times == path.end))
    return [leg for leg, _, _ in timed_legs(fitted, fitted.ceiling(*speed), limits)]
