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

# A term has three rows of the residual. Only a pole uses more than the first of its links.
TERM = np.dtype(
    [
        ("kind", "i8"),
        ("goal", "i8"),
        ("nodes", "i8", 3),
        ("link", "f8", 7),  # the link's position and quaternion in its node's frame
        ("start", "f8", 7),
        ("end", "f8", 7),
    ]
)


@part
def add_term(
    nodes: Any, frames: Array, term: Any, target: Array, residual: Array, jacobian: Array
) -> float:
    """Fill in a term's three rows, unweighted, and return its error in metres or radians."""
    kind, node = term["kind"], term["nodes"][0]
    if kind == CENTER_OF_MASS:
        return add_center_of_mass(nodes, frames, target, residual, jacobian)
    point, rotation = placed(frames[node], term["link"])
    point = plus(point, rotate(rotation, vec(target, OFFSET)), 1.0)
    wish = vec(target, TARGET)
    if kind == POLE:
        residual[0] = _swivel(nodes, frames, term, point, wish, jacobian[0])
        return float(abs(residual[0]))
    axis, nearness = ZERO, 0.0
    if kind == POSITION:
        miss = plus(point, wish, -1.0)
        error = length(miss)
    elif kind == ORIENTATION:
        miss = log(compose(rotation, inverse(quat(target, TARGET))))
        error = length(miss)
    else:
        if kind == LOOK_AT:
            sight = plus(wish, point, -1.0)
            nearness = 1 / max(length(sight), 1e-9)
            wish = scaled(sight, nearness)
        axis = rotate(rotation, vec(target, AXIS))
        miss = plus(axis, wish, -1.0)
        error = angle_between(axis, wish)
    bend = _log_bend(error) if kind == ORIENTATION else 0.0
    for i in range(3):
        unit = AXES[i]
        if kind == POSITION:
            linear, angular = unit, ZERO
        elif kind == ORIENTATION:
            across = cross(miss, unit)
            linear, angular = ZERO, plus(plus(unit, across, 0.5), cross(miss, across), bend)
        else:
            linear, angular = scaled(plus(unit, wish, -wish[i]), nearness), cross(axis, unit)
        residual[i] = miss[i]
        add_rates(nodes, frames, node, point, linear, angular, jacobian[i])
    return error


@part
def _log_bend(angle: float) -> float:
    """k in the derivative of r = log(R): dr = w - r x w / 2 + k r x (r x w)."""
    if angle < 1e-3:
        return 1 / 12
    return (1 - angle / 2 / math.tan(angle / 2)) / (angle * angle)


@part
def _swivel(nodes: Any, frames: Array, term: Any, elbow: Vec, pole: Vec, row: Array) -> float:
    """The angle from the pole to the elbow, about the line from the limb's start to its end."""
    ends = term["nodes"]
    start = placed(frames[ends[1]], term["start"])[0]
    end = placed(frames[ends[2]], term["end"])[0]
    line = plus(end, start, -1.0)
    span = max(length(line), 1e-9)
    line = scaled(line, 1 / span)
    elbow_out, pole_out = plus(elbow, start, -1.0), plus(pole, start, -1.0)
    elbow_way, pole_way = cross(line, elbow_out), cross(line, pole_out)
    if min(length(elbow_way), length(pole_way)) < 1e-7 * span:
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
