"""What the prepared solvers for inverse kinematics have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from scarakit._geometry import Array, Vector


class PreparedIK(ABC):
    """Inverse kinematics for many calls on one arm, from an arm's or a body's ``prepare_ik``.

    Most of an ordinary call's time goes to checks and tables, which are made here once. The rest
    is compiled, which takes some seconds the first time on a machine. It is fastest for numpy
    arrays of floats, may be shared by threads, and keeps the joints' limits as they were when it
    was made. It knows nothing of obstacles.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> solver = arm.prepare_ik()
        >>> q = solver.solve([0.3, 0.1, 0.15])
        >>> [round(value, 6) for value in arm.forward(q)[:3]]
        [0.3, 0.1, 0.15]
    """

    @abstractmethod
    def solve(self, pose: Vector | Array, seed: Vector | None = None) -> Array:
        """Find joint values that put the tool at a pose.

        Args:
            pose: A 4x4 matrix. A SCARA also takes (x, y, z[, yaw]), in m and rad.
            seed: The joint values to start from; by default an arm's home, or a body's neutral.
                A SCARA gives the solution nearest to them, or either of two that are as near. Any
                other chain gives the one that a descent from them finds, or else one from a
                restart, and always the same one.

        Returns:
            Joint values within the limits, in rad and m.

        Raises:
            Unreachable: There is no solution.
            InputError: The pose or the seed has the wrong shape, or is not finite.
        """

    @abstractmethod
    def solve_many(self, poses: Array | Sequence[Vector], seed: Vector | None = None) -> Array:
        """Do ``solve`` for n poses, on one core.

        Args:
            poses: The shape is (n, 4, 4). A SCARA also takes (n, 3) or (n, 4).
            seed: The joint values to start from, the same for every pose.

        Returns:
            The joint values, with the shape (n, joints). An unreachable pose gets a row of NaN.

        Raises:
            InputError: The poses or the seed have the wrong shape.
        """
