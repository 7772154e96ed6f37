"""The closed-form inverse of `formulas` and `solver`, compiled for the prepared solver.

It is all in this file, because numba's cache does not notice a change in another. A test holds
the two against each other.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from scarakit._compile import inlined, kernel
from scarakit._geometry import TURN, Array
from scarakit._scara.formulas import HEIGHT_TOLERANCE, ROUNDING, SLACK, TIE

# The entries of `arm`: these fields of the Layout, then the lower limits of the shoulder, the
# elbow, the slide and the wrist, and then their upper ones. A joint that the arm lacks has the
# index -1. `arm` is an array for one pose, which is quicker to pass. For a batch it is a tuple,
# which the compiler can keep in registers.
JOINTS = ("shoulder", "elbow", "slide", "wrist")
FIELDS = (
    *("a1", "a2", "a3", "x0", "y0", "z0", "yaw0", "swing0", "bend0", "offset0"),
    *("shoulder_sign", "elbow_sign", "slide_gain", "yaw_by_shoulder", "yaw_by_elbow"),
    *("yaw_by_wrist", *JOINTS),
)
A1, A2, A3, X0, Y0, Z0, YAW0, SWING0, BEND0, OFFSET0 = range(10)
SHOULDER_SIGN, ELBOW_SIGN, SLIDE_GAIN, YAW_BY_SHOULDER, YAW_BY_ELBOW, YAW_BY_WRIST = range(10, 16)
SHOULDER, ELBOW, SLIDE, WRIST = range(16, 20)
LOWER, UPPER = 4, 8  # how far a joint's limits stand behind its index

Numbers: TypeAlias = "Array | tuple[float, ...]"
Four: TypeAlias = tuple[float, float, float, float]  # of the shoulder, elbow, slide and wrist

_LARGEST = 1e100  # a value beyond this is as good as infinite
_TINY = 1e-300  # keeps a quotient finite at the origin
# tan(k pi / 16). `_atan2` turns an angle back by 0, pi / 8 or pi / 4: the first and the third are
# the borders between those cases, and the second is the tangent of the middle one.
_TAN_1, _TAN_2, _TAN_3 = (math.tan(k * math.pi / 16) for k in (1, 2, 3))
# Of atan(t) / t in powers of t^2, highest first. Up to t = tan(pi / 16), the rest is below 1e-16.
_ATAN_SERIES = tuple((-1) ** k / (2 * k + 1) for k in reversed(range(11)))


@kernel
def solve_one(arm: Array, pose: Array, seed: Array, q: Array) -> bool:
    """Write the solution nearest `seed` for (x, y, z, yaw) into `q`. False if there is none."""
    if len(pose) != 4 or len(seed) != len(q):
        return False
    for j in range(len(seed)):
        if not abs(seed[j]) < _LARGEST:
            return False
    x, y, outer, inner, along = _triangle(arm, pose[0], pose[1], pose[3])
    angles = _atan2(y, x), _atan2(outer, inner), _atan2(outer * inner, along)
    solution = _nearest(arm, angles, x, y, pose[2], pose[3], _seeds(arm, seed))
    for j in range(len(JOINTS)):
        if arm[SHOULDER + j] >= 0:
            q[int(arm[SHOULDER + j])] = solution[j]
    return not math.isnan(solution[0])


@kernel
def solve_rows(arm: tuple[float, ...], poses: Array, seed: Array, qs: Array) -> None:
    """`solve_one` for n poses, (n, 4), into `qs`, (n, joints). A row without a solution is NaN.

    Each step is a loop of its own that has no branches, so that the processor can work on several
    poses with each instruction.
    """
    count, seeds = len(poses), _seeds(arm, seed)
    sines, cosines, rest = np.empty((3, count)), np.empty((3, count)), np.empty((2, count))
    for i in range(count):
        x, y, outer, inner, along = _triangle(arm, poses[i, 0], poses[i, 1], poses[i, 3])
        sines[0, i], sines[1, i], sines[2, i] = y, outer, outer * inner
        cosines[0, i], cosines[1, i], cosines[2, i] = x, inner, along
        rest[0, i], rest[1, i] = poses[i, 2], poses[i, 3]
    angles, found = np.empty((3, count)), np.empty((len(JOINTS), count))
    for k in range(3):
        for i in range(count):
            angles[k, i] = _atan2(sines[k, i], cosines[k, i])
    for i in range(count):
        three = angles[0, i], angles[1, i], angles[2, i]
        four = _nearest(arm, three, cosines[0, i], sines[0, i], rest[0, i], rest[1, i], seeds)
        found[0, i], found[1, i], found[2, i], found[3, i] = four
    for j in range(len(JOINTS)):
        column = int(arm[SHOULDER + j])
        if column >= 0:
            for i in range(count):
                qs[i, column] = found[j, i]


@inlined
def _seeds(arm: Numbers, seed: Array) -> Four:
    """The seed by joint. What it gives for a joint that the arm lacks is not used."""
    i, j, k, m = int(arm[SHOULDER]), int(arm[ELBOW]), int(arm[SLIDE]), int(arm[WRIST])
    return seed[i], seed[j], seed[k], seed[m]


@inlined
def _atan2(y: float, x: float) -> float:
    """`math.atan2` to within rounding, in plain arithmetic, which a compiler can run in parallel.

    By symmetry the angle is brought below pi / 4, and then turned back by the nearest multiple c of
    pi / 8, as tan(a - c) = (tan a - tan c) / (1 + tan a tan c). What is left is so small that the
    Taylor series of the arc tangent soon converges.
    """
    steep = abs(y) > abs(x)
    low, high = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    some, most = low > _TAN_1 * high, low > _TAN_3 * high
    tangent = 1.0 if most else _TAN_2 if some else 0.0
    turned = math.pi / 4 if most else math.pi / 8 if some else 0.0
    t, series = (low - tangent * high) / (high + tangent * low + _TINY), 0.0
    for coefficient in _ATAN_SERIES:
        series = series * (t * t) + coefficient
    angle = turned + t * series
    angle = math.pi / 2 - angle if steep else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@inlined
def _triangle(
    arm: Numbers, x: float, y: float, yaw: float
) -> tuple[float, float, float, float, float]:
    """The wrist's point and the terms of `formulas.triangle`; `outer` is NaN if out of reach."""
    a1, a2 = arm[A1], arm[A2]
    x, y = x - arm[X0], y - arm[Y0]
    if arm[A3] and abs(yaw) < _LARGEST:
        x -= arm[A3] * math.cos(yaw + arm[OFFSET0])
        y -= arm[A3] * math.sin(yaw + arm[OFFSET0])
    r = math.sqrt(x * x + y * y)
    to_stretch, to_fold = a1 + a2 - r, r - abs(a1 - a2)
    outer = math.sqrt(to_stretch * (a1 + a2 + r)) if to_stretch > ROUNDING else 0.0
    inner = math.sqrt(to_fold * (r + abs(a1 - a2))) if to_fold > ROUNDING else 0.0
    within = to_stretch >= -SLACK and to_fold >= -SLACK and abs(yaw) < _LARGEST
    return x, y, outer if within else math.nan, inner, r * r + (a1 - a2) * (a1 + a2)


@inlined
def _nearest(
    arm: Numbers,
    angles: tuple[float, float, float],
    x: float,
    y: float,
    z: float,
    yaw: float,
    seeds: Four,
) -> Four:
    """Of both elbows, the one nearest the seed, for the wrist's point (x, y); or four NaN.

    `angles` are that point's bearing, half the bend, and the angle between the bearing and the
    inner link.
    """
    height = (z - arm[Z0]) / arm[SLIDE_GAIN]
    slide = _clamped(height, arm[SLIDE + LOWER], arm[SLIDE + UPPER])
    on_plane = abs(z - arm[Z0]) <= HEIGHT_TOLERANCE
    at_height = abs(slide - height) <= SLACK if arm[SLIDE] >= 0 else on_plane
    on_axis = (abs(x) <= ROUNDING) & (abs(y) <= ROUNDING)  # then any shoulder angle will do
    kept = arm[SHOULDER_SIGN] * _clamped(seeds[0], arm[SHOULDER + LOWER], arm[SHOULDER + UPPER])
    bearing, lead = (kept, 0.0) if on_axis else (angles[0] - arm[SWING0], angles[2])
    right = _elbow(arm, bearing - lead, 2 * angles[1], yaw, seeds)
    left = _elbow(arm, bearing + lead, -2 * angles[1], yaw, seeds)
    distance, q1, q2, q4 = left if left[0] + 2 * TIE < right[0] else right
    spoiled = 0.0 if at_height & (distance < math.inf) else math.nan
    return q1 + spoiled, q2 + spoiled, slide + spoiled, q4 + spoiled


@inlined
def _elbow(arm: Numbers, swing: float, bend: float, yaw: float, seeds: Four) -> Four:
    """One elbow's squared distance from the seed, and its shoulder, elbow and wrist values.

    The distance is infinite where a joint would be beyond its limits.
    """
    q1, q2 = arm[SHOULDER_SIGN] * swing, arm[ELBOW_SIGN] * (bend - arm[BEND0])
    q1 = _nearest_turn(q1, seeds[0], arm[SHOULDER + LOWER], arm[SHOULDER + UPPER])
    q2 = _nearest_turn(q2, seeds[1], arm[ELBOW + LOWER], arm[ELBOW + UPPER])
    rest = yaw - arm[YAW0] - arm[YAW_BY_SHOULDER] * q1 - arm[YAW_BY_ELBOW] * q2
    q4 = _nearest_turn(arm[YAW_BY_WRIST] * rest, seeds[3], arm[WRIST + LOWER], arm[WRIST + UPPER])
    d1, d2, d4 = q1 - seeds[0], q2 - seeds[1], q4 - seeds[3] if arm[WRIST] >= 0 else 0.0
    distance = d1 * d1 + d2 * d2 + d4 * d4
    return math.inf if math.isnan(distance) else distance, q1, q2, q4


@inlined
def _nearest_turn(angle: float, seed: float, lower: float, upper: float) -> float:
    """The whole-turn equivalent of `angle` within the limits that is nearest `seed`, or NaN."""
    wish = _clamped(seed, lower + math.pi - SLACK, upper - math.pi + SLACK)
    angle += TURN * np.rint((wish - angle) * (1 / TURN))
    within = (lower - SLACK <= angle) & (angle <= upper + SLACK)
    return _clamped(angle, lower, upper) if within else math.nan


@inlined
def _clamped(value: float, lower: float, upper: float) -> float:
    """min(max(value, lower), upper), without a branch."""
    value = lower if value < lower else value
    return upper if value > upper else value
