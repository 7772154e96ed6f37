"""Turns of the tool about any axis, for arms that take full poses.

Each such move turns the tool about one fixed axis, at a steady rate along its path. The angle so
far is one more coordinate of the path, so that blends and timing need know nothing of it. Even and
odd moves have a coordinate each, since in a blend two of them turn at once.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, rotation_from_vector


class Tilts:
    """The turns of one stroke's moves, and the two coordinates that stand for them.

    `rotation` is that of all the moves so far, in the axes of the base.
    """

    def __init__(self) -> None:
        self.rotation: Array = np.eye(3)
        self._steps: list[Array] = []  # rotation vectors
        self._before: list[Array] = []  # the rotation before each
        self._rows: list[int] = []  # the curves that they belong to

    def __bool__(self) -> bool:
        return bool(self._steps)

    def add(self, row: int, step: Array) -> None:
        """Record that the curve of the number `row` turns the tool by a rotation vector."""
        self._steps.append(step)
        self._before.append(self.rotation)
        self._rows.append(row)
        self.rotation = rotation_from_vector(step) @ self.rotation

    def numbers(self) -> Array:
        """Each turn as its curve's number and its rotation vector, (turns, 4)."""
        return np.array([[row, *step] for row, step in zip(self._rows, self._steps, strict=True)])

    def columns(self, powers: int, count: int) -> Array:
        """The two coordinates as polynomials for `count` curves, (powers, count, 2)."""
        terms = np.zeros((powers, count, 2))
        terms[1, self._rows, np.arange(len(self._rows)) % 2] = np.linalg.norm(self._steps, axis=1)
        terms[0] = np.cumsum(terms[1], axis=0) - terms[1]
        return terms

    def rotations(self, coordinates: Array) -> Array:
        """The tool's rotations since the stroke's start, (n, 3, 3), from (n, 2) coordinates.

        A turn by an angle about an axis with the cross-product matrix K is, by Rodrigues' formula,
        I + sin(angle) K + (1 - cos(angle)) K^2.
        """
        angles = np.linalg.norm(self._steps, axis=1)
        starts = np.zeros(len(angles))  # of each move, in its coordinate
        for parity in (0, 1):
            starts[parity::2] = np.cumsum(angles[parity::2]) - angles[parity::2]
        first = (np.searchsorted(np.cumsum(angles), coordinates.sum(axis=1)) - 1).clip(0)
        rotations: Array = np.array(self._before)[first]
        for move in (first, first + 1, first + 2):
            index = move.clip(max=len(angles) - 1)
            done = coordinates[np.arange(len(index)), index % 2] - starts[index]
            angle = (done.clip(0, angles[index]) * (move == index))[:, None, None]
            cross = np.cross(np.eye(3), (np.array(self._steps) / angles[:, None])[index, None])
            turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
            rotations = turn @ rotations  # by Rodrigues' formula
        return rotations
