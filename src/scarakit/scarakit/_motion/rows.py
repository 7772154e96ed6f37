"""The constraints, as one path meets them.

A *row* is one limited quantity that is linear in the joints: a joint itself, or a motor that
several joints share. The timing treats all rows alike.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, Indices
from scarakit._limits.limits import Limits
from scarakit._motion.piecewise import Piecewise

_STILL = 1e-9  # a row's units for one of the path; a smaller slope is rounding, and no motion


class PathRows:
    """A path's joints and motors against its distance, with their limits.

    `spline` is the rows of `limits.matrix` against the distance: the joints, then the motors.
    `moving` lists those that move on this path, and `bounds`, (3, moving, 1), has their limits of
    speed, acceleration and jerk.
    """

    def __init__(self, path: Piecewise, limits: Limits):
        self.path, self.limits = path, limits
        self.spline = (
            Piecewise(path.breaks, limits.matrix @ path.coefficients) if limits.coupled else path
        )
        slopes = self.spline.coefficients[1]
        self.moving = np.flatnonzero(np.maximum(slopes.max(axis=1), -slopes.min(axis=1)) > _STILL)
        self.bounds = limits.bounds[:, self.moving, None]

    def torques(self, places: Array, pieces: Indices) -> tuple[Array, ...]:
        """The terms of `Limits.torque_along` at places of any shape, the joints on a first axis."""
        pieces = pieces + np.zeros(places.shape, np.intp)
        states = (each.T for each in self.path(places.ravel(), 3, pieces.ravel()))
        return tuple(
            each.T.reshape(-1, *places.shape) for each in self.limits.torque_along(*states)
        )

    def torque_shares(self, places: Array, pieces: Indices) -> tuple[Array, Array]:
        """The torque's a and b over its smaller room, so that |a s'' + b s'^2| <= 1 is safe.

        Here ' is d/dt, and a *room* is what gravity leaves of the limit in one direction.
        """
        a, b, up, down = self.torques(places, pieces)
        return a / (room := np.minimum(up, down)), b / room
