"""Forward kinematics on a table of nodes, each with one twist.

A node is one degree of freedom of the tree. Its twist (w, v) is the motion that a unit rate of that
degree of freedom causes: the angular velocity w, and the velocity v at the root's origin. A point p
that the node carries then has the velocity v + w x p.
"""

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
        ("multiplier", "f8"),  # the node's value is multiplier * q[index] + offset
        ("offset", "f8"),
        ("share", "f8"),  # of the body's mass, for a goal that needs it; see `_weighted_points`
        ("moment", "f8", 3),  # that share times its centre, in the node's frame
    ]
)

# The first column of each part of a row of `frames`: position, quaternion, and the twist's w and v.
POSITION, ROTATION, ANGULAR, LINEAR, FRAME_SIZE = 0, 3, 7, 10, 13


@part
def placed(frame: Array, offset: Any) -> tuple[Vec, Quat]:
    """Return the position and the quaternion of what is fixed in a frame at `offset`, (7,).

    For a frame at (p, R) and an offset (p_o, R_o), the pose is (p + R p_o, R R_o).
    """
    rotation = quat(frame, ROTATION)
    position = plus(vec(frame, POSITION), rotate(rotation, vec(offset, 0)), 1.0)
    return position, compose(rotation, quat(offset, 3))


@part
def forward(nodes: Any, q: Array, frames: Array) -> None:
    """Fill in every node's pose and twist, in the root's frame.

    `frames` is (nodes, FRAME_SIZE). A node at p with the axis z has the twist (z, p x z) if it
    turns, and (0, z) if it slides, times its multiplier.
    """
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
        angular = scaled(axis, node["multiplier"])
        linear = cross(position, angular)
        if node["kind"] == SLIDE:
            position, angular, linear = plus(position, axis, value), ZERO, angular
        put(frame, POSITION, position)
        put(frame, ROTATION, rotation)
        put(frame, ANGULAR, angular)
        put(frame, LINEAR, linear)


@part
def add_rates(
    nodes: Any, frames: Array, last: int, point: Vec, linear: Vec, angular: Vec, row: Array
) -> None:
    """Add to a Jacobian's row the rate of `linear` . v + `angular` . w, for a point on a node.

    Here v is the velocity of `point`, and w is the angular velocity of the node `last`. Each node
    from there up to the root, with the twist (w_i, v_i), adds to its column of `row`::

        linear . v_i + (angular + point x linear) . w_i
    """
    moment = plus(angular, cross(point, linear), 1.0)
    while last > 0:
        node, frame = nodes[last], frames[last]
        if node["column"] >= 0:
            row[node["column"]] += dot(linear, vec(frame, LINEAR)) + dot(
                moment, vec(frame, ANGULAR)
            )
        last = node["parent"]
