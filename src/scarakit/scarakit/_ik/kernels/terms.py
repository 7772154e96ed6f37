"""What each kind of goal adds to the residual and to its Jacobian."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    AXES,
    ZERO,
    Vec,
    angle_between,
    compose,
    cross,
    dot,
    inverse,
    length,
    log,
    plus,
    quat,
    rotate,
    scaled,
    vec,
)
from scarakit._ik.kernels.center_of_mass import add_center_of_mass
from scarakit._ik.kernels.jit import part
from scarakit._ik.kernels.tree import add_rates, placed
from scarakit._ik.targets import (
    AXIS,
    CENTER_OF_MASS,
    LOOK_AT,
    OFFSET,
    ORIENTATION,
    POLE,
    POSITION,
    TARGET,
)

_LEAST_LENGTH = 1e-9  # m; keeps a division by a distance finite
_SMALL_ANGLE = 1e-3  # rad; below this, `_log_coefficient` nears 0 / 0, so its limit is used
_ON_THE_LINE = 1e-7  # of a limb's span; a point this near the limb's line has no angle about it

# A term has three rows of the residual. Only a pole uses more than the first of its links.
TERM = np.dtype(
    [
        ("kind", "i8"),
        ("goal", "i8"),  # the index of the goal that it belongs to
        ("nodes", "i8", 3),  # those that carry the link, and its limb's start and end
        ("link", "f8", 7),  # the link's position and quaternion in its node's frame
        ("start", "f8", 7),
        ("end", "f8", 7),
    ]
)


@part
def add_term(
    nodes: Any, frames: Array, term: Any, target: Array, residual: Array, jacobian: Array
) -> float:
    """Fill in a term's three rows, unweighted, and return its error in metres or radians.

    `target` is the term's row of numbers (see `targets.py`), `residual` is (3,), and `jacobian` is
    (3, columns). Both start as zeros. With p the link's point, R its rotation, a its axis and t the
    target, the residual is::

        POSITION       p - t
        ORIENTATION    log(R t^-1)
        ALIGN          R a - t
        LOOK_AT        R a - (t - p) / |t - p|
        POLE           the angle from `_swivel`, in the first row
    """
    kind, node = term["kind"], term["nodes"][0]
    if kind == CENTER_OF_MASS:
        return add_center_of_mass(nodes, frames, target, residual, jacobian)
    point, rotation = placed(frames[node], term["link"])
    point = plus(point, rotate(rotation, vec(target, OFFSET)), 1.0)
    desired = vec(target, TARGET)
    if kind == POLE:
        residual[0] = _swivel(nodes, frames, term, point, desired, jacobian[0])
        return float(abs(residual[0]))
    axis, inverse_distance = ZERO, 0.0
    if kind == POSITION:
        miss = plus(point, desired, -1.0)
        error = length(miss)
    elif kind == ORIENTATION:
        miss = log(compose(rotation, inverse(quat(target, TARGET))))
        error = length(miss)
    else:
        if kind == LOOK_AT:
            sight = plus(desired, point, -1.0)
            inverse_distance = 1 / max(length(sight), _LEAST_LENGTH)
            desired = scaled(sight, inverse_distance)
        axis = rotate(rotation, vec(target, AXIS))
        miss = plus(axis, desired, -1.0)
        error = angle_between(axis, desired)
    coefficient = _log_coefficient(error) if kind == ORIENTATION else 0.0
    for i in range(3):
        unit = AXES[i]
        if kind == POSITION:
            linear, angular = unit, ZERO
        elif kind == ORIENTATION:
            across = cross(miss, unit)
            linear, angular = ZERO, plus(plus(unit, across, 0.5), cross(miss, across), coefficient)
        else:
            linear, angular = (
                scaled(plus(unit, desired, -desired[i]), inverse_distance),
                cross(axis, unit),
            )
        residual[i] = miss[i]
        add_rates(nodes, frames, node, point, linear, angular, jacobian[i])
    return error


@part
def _log_coefficient(angle: float) -> float:
    """Return k in the derivative of r = log(R): dr = w - r x w / 2 + k r x (r x w).

    This is the inverse of the left Jacobian of SO(3), with w the angular velocity. For the angle
    a = |r|, k = (1 - (a / 2) / tan(a / 2)) / a^2, which tends to 1 / 12 as a tends to 0.
    """
    if angle < _SMALL_ANGLE:
        return 1 / 12
    return (1 - angle / 2 / math.tan(angle / 2)) / (angle * angle)


@part
def _swivel(nodes: Any, frames: Array, term: Any, elbow: Vec, pole: Vec, row: Array) -> float:
    """Return the angle from the pole to the elbow, about the line from the limb's start to its end.

    With n the line's unit direction, e = n x (elbow - start) and p = n x (pole - start), the angle
    is atan2(n . (p x e), p . e). Its derivative by the joints is added to `row`, (columns,).
    """
    ends = term["nodes"]
    start = placed(frames[ends[1]], term["start"])[0]
    end = placed(frames[ends[2]], term["end"])[0]
    line = plus(end, start, -1.0)
    span = max(length(line), _LEAST_LENGTH)
    line = scaled(line, 1 / span)
    elbow_out, pole_out = plus(elbow, start, -1.0), plus(pole, start, -1.0)
    elbow_way, pole_way = cross(line, elbow_out), cross(line, pole_out)
    if min(length(elbow_way), length(pole_way)) < _ON_THE_LINE * span:
        return 0.0  # a straight limb points nowhere, and a pole on its line asks for nothing
    by_elbow = scaled(elbow_way, 1 / dot(elbow_way, elbow_way))
    by_pole = scaled(pole_way, -1 / dot(pole_way, pole_way))
    by_end = scaled(by_elbow, -dot(elbow_out, line) / span)
    by_end = plus(by_end, by_pole, -dot(pole_out, line) / span)
    by_start = scaled(plus(plus(by_elbow, by_pole, 1.0), by_end, 1.0), -1.0)
    add_rates(nodes, frames, ends[0], elbow, by_elbow, ZERO, row)
    add_rates(nodes, frames, ends[1], start, by_start, ZERO, row)
    add_rates(nodes, frames, ends[2], end, by_end, ZERO, row)
    return math.atan2(dot(line, cross(pole_way, elbow_way)), dot(pole_way, elbow_way))
