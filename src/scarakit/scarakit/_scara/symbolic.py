"""The closed form of `formulas.forward` in SymPy, with the links' lengths as symbols."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.symbolic import (
    SymbolicArm,
    angle,
    matrix,
    number,
    symbols,
    sympy,
)
from scarakit._geometry import Array
from scarakit._scara.recognition import Layout


def scara_formulas(
    arm: Layout, names: Sequence[str], rotation_at_zero: Array, rows: Array
) -> SymbolicArm:
    """The formulas of an arm whose axes are exactly parallel.

    `rotation_at_zero` is the tool's 3x3 orientation at q = 0, in the base frame. The matrix `rows`
    picks the task's rows from the Jacobian.
    """
    s, q, plane = sympy(), symbols(names), matrix(arm.plane)
    a1, a2 = s.symbols("a1 a2", positive=True)
    swing = angle(arm.swing0) + number(arm.shoulder_sign) * q[arm.shoulder]
    outer = swing + angle(arm.bend0) + number(arm.elbow_sign) * q[arm.elbow]
    gains = s.Matrix([[*map(number, arm.yaw_gains)]])
    turn = gains.dot(q)
    links = (a1, swing), (a2, outer), (number(arm.a3), turn + angle(arm.yaw0 + arm.offset0))
    x = number(arm.x0) + sum(length * s.cos(heading) for length, heading in links)
    y = number(arm.y0) + sum(length * s.sin(heading) for length, heading in links)
    z = number(arm.z0) + (0 if arm.slide is None else number(arm.slide_gain) * q[arm.slide])
    transform = s.eye(4)
    transform[:3, :3] = plane * s.rot_ccw_axis3(turn) * matrix(arm.plane.T @ rotation_at_zero)
    transform[:3, 3] = plane * s.Matrix([x, y, z])
    found = SymbolicArm(q, {a1: arm.a1, a2: arm.a2}, transform, plane[:, 2] * gains, matrix(rows))
    # det J = a1 a2 sin(bend), times the joints' signs and gains. Those are its value at a right
    # angle, for links of length 1.
    right_angle = dict.fromkeys(q, 0.0) | {a1: 1.0, a2: 1.0}
    right_angle[q[arm.elbow]] = arm.elbow_sign * (math.pi / 2 - arm.bend0)
    factor = np.linalg.det(np.array(found.task_jacobian.subs(right_angle), float))
    found.determinant = number(factor) * a1 * a2 * s.sin(outer - swing)
    return found
