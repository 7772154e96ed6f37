"""Says, with numbers, why a SCARA cannot reach a pose."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import TURN, wrap
from scarakit._scara import workspace
from scarakit._scara.formulas import SLACK, nearest_turn, wrist_point
from scarakit._scara.solver import Solver

SIDE_NAMES = {1.0: "right", -1.0: "left"}  # by the sign of the elbow's bend


def why_not(arm: Arm, solver: Solver, pose: Sequence[float], sides: Sequence[float]) -> str:
    """Say why a pose has no solution within the limits, for these sides of the elbow.

    `pose` is (x, y, z, yaw) in the plane's frame.
    """
    layout = solver.layout
    lowest, highest = workspace.height_range(layout, arm.lower, arm.upper)
    z = pose[2]
    if layout.slide is None and abs(z - lowest) > solver.height_tolerance:
        return (
            f"too {'high' if z > lowest else 'low'}: the height is {z:.6g} m, "
            f"and an arm without a slide stays at {lowest:.6g} m"
        )
    if layout.slide is not None and not lowest - SLACK <= z <= highest + SLACK:
        limit = arm._limit_passed(layout.slide, (z - layout.z0) / layout.slide_gain)
        return (
            f"too {'high' if z > highest else 'low'}: the height is {z:.6g} m, and the arm works "
            f"from {lowest:.6g} to {highest:.6g} m ({limit})"
        )
    radius = math.hypot(*wrist_point(layout, pose[0], pose[1], pose[3]))
    nearest, farthest = workspace.radial_reach(layout, arm.lower, arm.upper)
    limits = {side: _limit(arm, solver, pose, side) for side in sides}
    if nearest <= radius <= farthest and any(limits.values()):
        return "; ".join(
            f"with the {SIDE_NAMES[side]} elbow, {text}" for side, text in limits.items() if text
        )
    what = "the wrist would be" if layout.a3 else "it is"
    limit = next((f" ({text})" for text in limits.values() if text), "")
    return (
        f"too {'far' if radius > (nearest + farthest) / 2 else 'near'}: {what} {radius:.6g} m from "
        f"the shoulder's axis, and the reach is {nearest:.6g} to {farthest:.6g} m{limit}"
    )


def _limit(arm: Arm, solver: Solver, pose: Sequence[float], side: float) -> str:
    """The first limit that this elbow's solution passes; empty if it has no solution."""
    qs, exist = solver.unlimited(np.array([pose]), side, arm.home)
    layout = solver.layout
    for i in (layout.elbow, layout.shoulder, layout.wrist, layout.slide) if exist[0] else ():
        if i is None:
            continue
        lower, upper, value = solver.lower[i], solver.upper[i], float(qs[0, i])
        if i == layout.slide:
            if not lower <= value <= upper:
                return arm._limit_passed(i, value)
        elif upper - lower < TURN and math.isnan(nearest_turn(value, value, lower, upper)):
            middle = (lower + upper) / 2
            return arm._limit_passed(i, middle + float(wrap(np.array(value - middle))))
    return ""
