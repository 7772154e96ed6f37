"""Forward kinematics on a table of nodes, each with one twist."""

from __future__ import annotations

from typing import Any

import numpy as np

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    ZERO,
    Quat,
    Vec,
    about,
    compose,
    cross,
    dot,
    plus,
    put,
    quat,
    rotate,
    scaled,
    vec,
)
from scarakit._ik.kernels.jit import part

# A ball joint is a BALL node, which rotates, and two STILL ones for its other two twists.
TURN, SLIDE, BALL, STILL = range(4)

# Node 0 is the root. Parents come before their children, and fixed joints are folded in.
NODE = np.dtype(
    [
        ("kind", "i8"),
        ("parent", "i8"),
        ("index", "i8"),  # of its value in q
        ("column", "i8"),  # of the Jacobian; -1 where the solve may not move it
        ("joint", "i8"),  # the row of the joint table that drives it
        ("origin", "f8", 7),  # position and quaternion, in the parent's frame
        ("axis", "f8", 3),
        ("multiplier", "f8"),
        ("offset", "f8"),
        ("share", "f8"),  # of the body's mass, for a goal that needs it; see `_weighted_points`
        ("moment", "f8", 3),  # that share times its centre, in the node's frame
    ]
)

# The columns of `frames`. A twist is the angular velocity and the velocity at the root's origin.
POSITION, ROTATION, SPIN, DRIFT, FRAME_SIZE = 0, 3, 7, 10, 13


@part
def placed(frame: Array, offset: Any) -> tuple[Vec, Quat]:
    """The pose of what is fixed in a frame at `offset`: a position and a quaternion."""
    rotation = quat(frame, ROTATION)
    position = plus(vec(frame, POSITION), rotate(rotation, vec(offset, 0)), 1.0)
    return position, compose(rotation, quat(offset, 3))


@part
def forward(nodes: Any, q: Array, frames: Array) -> None:
    """Fill in every node's pose and twist, in the root's frame."""
    frames[0, ROTATION + 3] = 1.0
    for i in range(1, len(nodes)):
        node, frame = nodes[i], frames[i]
        position, rotation = placed(frames[node["parent"]], node["origin"])
        value = node["multiplier"] * q[node["index"]] + node["offset"]
        if node["kind"] == TURN:
            rotation = compose(rotation, about(vec(node["axis"], 0), value))
        elif node["kind"] == BALL:
            rotation = compose(rotation, quat(q, node["index"]))
        axis = rotate(rotation, vec(node["axis"], 0))
        spin = scaled(axis, node["multiplier"])
        drift = cross(position, spin)
        if node["kind"] == SLIDE:
            position, spin, drift = plus(position, axis, value), ZERO, spin
        put(frame, POSITION, position)
        put(frame, ROTATION, rotation)
        put(frame, SPIN, spin)
        put(frame, DRIFT, drift)


@part
def add_rates(
    nodes: Any, frames: Array, last: int, point: Vec, linear: Vec, angular: Vec, row: Array
) -> None:
    """Add to a Jacobian's row the rate of `linear` . v + `angular` . w, for a point on a node."""
    moment = plus(angular, cross(point, linear), 1.0)
    while last > 0:
        node, frame = nodes[last], frames[last]
        if node["column"] >= 0:
            row[node["column"]] += dot(linear, vec(frame, DRIFT)) + dot(moment, vec(frame, SPIN))
        last = node["parent"]
