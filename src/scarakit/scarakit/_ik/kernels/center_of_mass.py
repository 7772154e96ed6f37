"""What a goal for the centre of mass adds to the residual and to its Jacobian."""

from __future__ import annotations

from typing import Any

from scarakit._geometry import Array
from scarakit._ik.kernels.algebra import (
    AXES,
    ZERO,
    Vec,
    cross,
    dot,
    length,
    plus,
    quat,
    rotate,
    scaled,
    vec,
)
from scarakit._ik.kernels.jit import part
from scarakit._ik.kernels.tree import POSITION, ROTATION, add_rates
from scarakit._ik.targets import AXIS, OFFSET, TARGET


@part
def add_center_of_mass(
    nodes: Any, frames: Array, target: Array, residual: Array, jacobian: Array
) -> float:
    """Fill in the term's three rows, which start as zeros, and return its error in m.

    With c the centre of mass as seen from the support, t the target, P the projection onto the
    level plane and r the radius::

        m = P (c - t),   d = |m|,   residual = (1 - r / d) m,   or 0 where d <= r
        d residual = ((1 - r / d) P + r m m^T / d^3) dc
    """
    up, radius = vec(target, AXIS), target[OFFSET]
    miss = scaled(vec(target, TARGET), -1.0)
    for n in range(len(nodes)):
        miss = plus(miss, _moment(nodes[n], frames[n]), 1.0)
    miss = _level(miss, up)
    distance = length(miss)
    if radius > 0 and distance <= radius:
        return 0.0
    inside = radius / distance if radius > 0 else 0.0
    for i in range(3):
        residual[i] = (1 - inside) * miss[i]
        along = scaled(_level(AXES[i], up), 1 - inside)
        if radius > 0:
            along = plus(along, miss, inside * miss[i] / (distance * distance))
        for n in range(1, len(nodes)):
            # A node with the twist (v, w) at the root's origin adds share v + w x moment to dc.
            linear = scaled(along, nodes[n]["share"])
            angular = cross(_moment(nodes[n], frames[n]), along)
            add_rates(nodes, frames, n, ZERO, linear, angular, jacobian[i])
    return float(distance - radius)


@part
def _moment(node: Any, frame: Array) -> Vec:
    """Return the node's share of the mass times its centre, in the root's frame."""
    turned = rotate(quat(frame, ROTATION), vec(node["moment"], 0))
    return plus(turned, vec(frame, POSITION), node["share"])


@part
def _level(vector: Vec, up: Vec) -> Vec:
    """Remove the vector's part along `up`. Nothing is removed where `up` is zero."""
    square = dot(up, up)
    return plus(vector, up, -dot(vector, up) / square) if square > 0 else vector
