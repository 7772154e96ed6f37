"""The constraints, as one path meets them."""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, Indices
from scarakit._limits.limits import Limits
from scarakit._motion.piecewise import Piecewise


class PathRows:
    """`spline` is the rows of `limits.matrix` against the distance: the joints, then the motors.

    `moving` lists those that move on this path, and `bounds`, (3, moving, 1), has their limits.
    """

    def __init__(self, path: Piecewise, limits: Limits):
        self.path, self.limits = path, limits
        self.spline = (
            Piecewise(path.breaks, limits.matrix @ path.coefficients) if limits.coupled else path
        )
        slopes = self.spline.coefficients[1]
        self.moving = np.flatnonzero(np.maximum(slopes.max(axis=1), -slopes.min(axis=1)) > 1e-9)
        self.bounds = limits.bounds[:, self.moving, None]

    def torques(self, places: Array, pieces: Indices) -> tuple[Array, ...]:
        """`Limits.torque_along` at places of any shape, with the joints along a new first axis."""
        pieces = pieces + np.zeros(places.shape, np.intp)
        states = (each.T for each in self.path(places.ravel(), 3, pieces.ravel()))
        return tuple(
            each.T.reshape(-1, *places.shape) for each in self.limits.torque_along(*states)
        )

    def torque_shares(self, places: Array, pieces: Indices) -> tuple[Array, Array]:
        """a and b as shares of the smaller room, so that |a s'' + b s'^2| <= 1 is safe."""
        a, b, up, down = self.torques(places, pieces)
        return a / (room := np.minimum(up, down)), b / room
