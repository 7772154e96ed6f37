"""The SCARA's closed forms for one pose, on plain floats, in the plane's frame.

`swing` is the heading of the inner link, and `bend` the angle from it to the outer link. They are
the textbook's theta1 and theta2, for an arm whose joints may have any zero and either sense.
`Layout` defines the other symbols. Units are m, rad and s.
"""

from __future__ import annotations

from cmath import rect
from collections.abc import Sequence
from math import atan2, ceil, cos, hypot, nan, pi, remainder, sin, sqrt, tau
from operator import mul

from scarakit._scara.recognition import Layout

SLACK = 1e-9  # m or rad by which rounding may pass a limit
ROUNDING = 1e-15  # m; a point this near full stretch or full fold is on it
HEIGHT_TOLERANCE = 1e-6  # m by which a target may be off the plane of an arm without a slide
TIE = 1e-12  # the right elbow comes first where both are as near the seed, to within this


def forward(arm: Layout, q: Sequence[float]) -> tuple[float, float, float, float]:
    """The forward kinematics: the tool's x, y, z and yaw::

        yaw = yaw0 + yaw_gains . q
        x = x0 + a1 cos(swing) + a2 cos(swing + bend) + a3 cos(yaw + offset0)
        y = y0 + a1 sin(swing) + a2 sin(swing + bend) + a3 sin(yaw + offset0)
        z = z0 + slide_gain q[slide]

    Points are complex numbers here: rect(a, angle) is (a cos(angle), a sin(angle)).
    """
    q1, q2 = q[arm.shoulder], q[arm.elbow]
    swing = arm.swing0 + arm.shoulder_sign * q1
    point = rect(arm.a1, swing) + rect(arm.a2, swing + arm.bend0 + arm.elbow_sign * q2)
    z = arm.z0 if arm.slide is None else arm.z0 + arm.slide_gain * q[arm.slide]
    yaw = arm.yaw0 + arm.yaw_by_shoulder * q1 + arm.yaw_by_elbow * q2
    if arm.wrist is not None:
        yaw += arm.yaw_by_wrist * q[arm.wrist]
        if arm.a3:
            point += rect(arm.a3, yaw + arm.offset0)
    return arm.x0 + point.real, arm.y0 + point.imag, z, yaw


def wrist_point(arm: Layout, x: float, y: float, yaw: float) -> tuple[float, float]:
    """The x and y of the outer link's end, from the shoulder's axis, for this pose of the tool."""
    if arm.a3:
        x -= arm.a3 * cos(yaw + arm.offset0)
        y -= arm.a3 * sin(yaw + arm.offset0)
    return x - arm.x0, y - arm.y0


def triangle(a1: float, a2: float, x: float, y: float) -> tuple[float, float] | None:
    """Solve the triangle of the two links and the line to (x, y); None if that is out of reach.

    It returns the elbow's `bend`, from 0 to pi, and the `lead`, which is the angle between the
    inner link and that line. With r the line's length::

        outer = sqrt((a1 + a2)^2 - r^2),   inner = sqrt(r^2 - (a1 - a2)^2)
        bend = 2 atan2(outer, inner)
        lead = atan2(outer inner, r^2 + a1^2 - a2^2)

    This half-angle form of the law of cosines keeps all its digits at full stretch and full fold,
    where acos loses half of them.
    """
    r = hypot(x, y)
    to_stretch, to_fold = a1 + a2 - r, r - abs(a1 - a2)
    if to_stretch < -SLACK or to_fold < -SLACK:
        return None
    outer = sqrt(to_stretch * (a1 + a2 + r)) if to_stretch > ROUNDING else 0.0
    inner = sqrt(to_fold * (r + abs(a1 - a2))) if to_fold > ROUNDING else 0.0
    return 2.0 * atan2(outer, inner), atan2(outer * inner, r * r + (a1 - a2) * (a1 + a2))


def nearest_turn(angle: float, seed: float, lower: float, upper: float) -> float:
    """The whole-turn equivalent of `angle` within the limits that is nearest `seed`, or NaN."""
    if abs(seed - angle) > pi:
        angle = seed + remainder(angle - seed, tau)
    if lower <= angle <= upper:
        return angle
    if upper + SLACK < angle < lower - SLACK + tau or upper + SLACK - tau < angle < lower - SLACK:
        return nan  # in the gap that the joint's range leaves of a turn
    if angle > upper:
        angle -= tau * ceil((angle - upper - SLACK) / tau)
    else:
        angle += tau * ceil((lower - angle - SLACK) / tau)
    return min(max(angle, lower), upper) if lower - SLACK <= angle <= upper + SLACK else nan


def bend_of(arm: Layout, q: Sequence[float]) -> float:
    """The angle from the inner link to the outer one: 0 at full stretch, and pi at full fold."""
    return arm.bend0 + arm.elbow_sign * q[arm.elbow]


def velocity(arm: Layout, q: Sequence[float], rates: Sequence[float]) -> list[float]:
    """The tool's velocity V = J W, as the rates of x, y, z and yaw, for the joint rates W.

    It is the derivative of `forward` by time. With outer = swing + bend, and ' for a rate::

        x' = -a1 sin(swing) swing' - a2 sin(outer) outer' - a3 sin(yaw + offset0) yaw'
        y' =  a1 cos(swing) swing' + a2 cos(outer) outer' + a3 cos(yaw + offset0) yaw'
    """
    swing = arm.swing0 + arm.shoulder_sign * q[arm.shoulder]
    outer = swing + arm.bend0 + arm.elbow_sign * q[arm.elbow]
    swing_rate = arm.shoulder_sign * rates[arm.shoulder]
    first = arm.a1 * swing_rate
    second = arm.a2 * (swing_rate + arm.elbow_sign * rates[arm.elbow])
    vx = -first * sin(swing) - second * sin(outer)
    vy = first * cos(swing) + second * cos(outer)
    yaw_rate = sum(map(mul, arm.yaw_gains, rates))
    if arm.a3:
        heading = sum(map(mul, arm.yaw_gains, q), arm.yaw0 + arm.offset0)
        vx -= arm.a3 * yaw_rate * sin(heading)
        vy += arm.a3 * yaw_rate * cos(heading)
    return [vx, vy, 0.0 if arm.slide is None else arm.slide_gain * rates[arm.slide], yaw_rate]


def joint_rates(arm: Layout, q: Sequence[float], bend: float, v: Sequence[float]) -> list[float]:
    """The joint rates W = J^-1 V for the rates `v` of x, y, z and yaw.

    J is taken at this `bend` of the elbow, whose sine must not be zero: det J = a1 a2 sin(bend).
    With (vx, vy) the velocity of the outer link's end, and outer = swing + bend, Cramer's rule
    gives the links' rates::

        swing' =  (vx cos(outer) + vy sin(outer)) / (a1 sin(bend))
        outer' = -(vx cos(swing) + vy sin(swing)) / (a2 sin(bend))
    """
    vx, vy = v[0], v[1]
    if arm.a3:
        heading = sum(map(mul, arm.yaw_gains, q), arm.yaw0 + arm.offset0)
        vx += arm.a3 * v[3] * sin(heading)
        vy -= arm.a3 * v[3] * cos(heading)
    swing = arm.swing0 + arm.shoulder_sign * q[arm.shoulder]
    sine = sin(bend)
    swing_rate = (vx * cos(swing + bend) + vy * sin(swing + bend)) / (arm.a1 * sine)
    outer_rate = -(vx * cos(swing) + vy * sin(swing)) / (arm.a2 * sine)
    rates = [0.0] * len(q)
    rates[arm.shoulder] = arm.shoulder_sign * swing_rate
    rates[arm.elbow] = arm.elbow_sign * (outer_rate - swing_rate)
    if arm.slide is not None:
        rates[arm.slide] = v[2] / arm.slide_gain
    if arm.wrist is not None:
        rates[arm.wrist] = arm.yaw_gains[arm.wrist] * (v[3] - sum(map(mul, arm.yaw_gains, rates)))
    return rates
