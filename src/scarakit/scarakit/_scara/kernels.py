"""The closed-form inverse of `formulas` and `solver`, compiled for the prepared solver.

It is all in this file, because numba's cache does not notice a change in another. A test holds
the two against each other.
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._compile import kernel, part
from scarakit._geometry import TURN, Array
from scarakit._scara.formulas import ROUNDING, SLACK

# The entries of the array `arm`: these fields of the Layout, then the joints' lower limits, and
# then their upper ones. A joint that the arm lacks has the index -1.
FIELDS = (
    *("a1", "a2", "a3", "x0", "y0", "z0", "yaw0", "swing0", "bend0", "offset0"),
    *("shoulder_sign", "elbow_sign", "slide_gain", "yaw_by_shoulder", "yaw_by_elbow"),
    *("yaw_by_wrist", "shoulder", "elbow", "slide", "wrist"),
)
A1, A2, A3, X0, Y0, Z0, YAW0, SWING0, BEND0, OFFSET0 = range(10)
SHOULDER_SIGN, ELBOW_SIGN, SLIDE_GAIN, YAW_BY_SHOULDER, YAW_BY_ELBOW, YAW_BY_WRIST = range(10, 16)
SHOULDER, ELBOW, SLIDE, WRIST, LIMITS = range(16, 21)

HEIGHT_TOLERANCE = 1e-6  # m by which a target may be off the plane of an arm without a slide
_TIE = 1e-12  # rad^2; the right elbow comes first where both are as near
_LARGEST = 1e100  # a value beyond this is as good as infinite


@kernel
def solve_one(arm: Array, pose: Array, seed: Array, q: Array) -> bool:
    """Write the solution nearest `seed` for (x, y, z, yaw) into `q`. False if there is none."""
    if len(pose) != 4 or len(seed) != len(q):
        return False
    for j in range(len(seed)):
        if not abs(seed[j]) < _LARGEST:
            return False
    x, y, outer, inner, along = _triangle(arm, pose[0], pose[1], pose[3])
    angles = math.atan2(y, x), math.atan2(outer, inner), math.atan2(outer * inner, along)
    on_axis = abs(x) <= ROUNDING and abs(y) <= ROUNDING
    return _nearest(arm, angles, on_axis, pose[2], pose[3], seed, q)


@kernel
def triangles(arm: Array, poses: Array, sines: Array, cosines: Array) -> None:
    """For n poses, the arguments of the three arc tangents of `solve_one`, each (3, n)."""
    for i in range(len(poses)):
        x, y, outer, inner, along = _triangle(arm, poses[i, 0], poses[i, 1], poses[i, 3])
        sines[0, i], sines[1, i], sines[2, i] = y, outer, outer * inner
        cosines[0, i], cosines[1, i], cosines[2, i] = x, inner, along


@kernel
def choose_rows(
    arm: Array, poses: Array, sines: Array, cosines: Array, angles: Array, seed: Array, qs: Array
) -> None:
    """From the arc tangents of `triangles`, each pose's solution, or a row of NaN."""
    for i in range(len(poses)):
        three = angles[0, i], angles[1, i], angles[2, i]
        on_axis = abs(sines[0, i]) <= ROUNDING and abs(cosines[0, i]) <= ROUNDING
        if not _nearest(arm, three, on_axis, poses[i, 2], poses[i, 3], seed, qs[i]):
            for j in range(len(seed)):
                qs[i, j] = math.nan


@part
def _triangle(
    arm: Array, x: float, y: float, yaw: float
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


@part
def _nearest(
    arm: Array,
    angles: tuple[float, float, float],
    on_axis: bool,
    z: float,
    yaw: float,
    seed: Array,
    q: Array,
) -> bool:
    """Of both elbows, the one nearest the seed. `angles` are the bearing, half the bend and the
    angle between the bearing and the inner link."""
    bearing, bend, lead = angles[0] - arm[SWING0], 2 * angles[1], angles[2]
    i, j, k, m = int(arm[SHOULDER]), int(arm[ELBOW]), int(arm[SLIDE]), int(arm[WRIST])
    lower, upper = LIMITS, LIMITS + len(q)
    if k >= 0:
        height = (z - arm[Z0]) / arm[SLIDE_GAIN]
        q[k] = min(max(height, arm[lower + k]), arm[upper + k])
        if not abs(q[k] - height) <= SLACK:
            return False
    elif not abs(z - arm[Z0]) <= HEIGHT_TOLERANCE:
        return False
    if on_axis:  # any angle of the shoulder will do
        bearing, lead = arm[SHOULDER_SIGN] * min(max(seed[i], arm[lower + i]), arm[upper + i]), 0.0
    least = math.inf
    for side in (1.0, -1.0):
        q1 = arm[SHOULDER_SIGN] * (bearing - side * lead)
        q2 = arm[ELBOW_SIGN] * (side * bend - arm[BEND0])
        q1 = _nearest_turn(q1, seed[i], arm[lower + i], arm[upper + i])
        q2 = _nearest_turn(q2, seed[j], arm[lower + j], arm[upper + j])
        distance, q4 = (q1 - seed[i]) ** 2 + (q2 - seed[j]) ** 2 - _TIE * side, 0.0
        if m >= 0:
            rest = yaw - arm[YAW0] - arm[YAW_BY_SHOULDER] * q1 - arm[YAW_BY_ELBOW] * q2
            q4 = _nearest_turn(arm[YAW_BY_WRIST] * rest, seed[m], arm[lower + m], arm[upper + m])
            distance += (q4 - seed[m]) ** 2
        if distance < least:  # not so where an angle is NaN
            least, q[i], q[j] = distance, q1, q2
            if m >= 0:
                q[m] = q4
    return least < math.inf


@part
def _nearest_turn(angle: float, seed: float, lower: float, upper: float) -> float:
    """The whole-turn equivalent of `angle` within the limits that is nearest `seed`, or NaN."""
    wish = min(max(seed, lower + math.pi - SLACK), upper - math.pi + SLACK)
    angle += TURN * np.rint((wish - angle) * (1 / TURN))
    return min(max(angle, lower), upper) if lower - SLACK <= angle <= upper + SLACK else math.nan
