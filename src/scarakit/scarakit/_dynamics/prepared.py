"""Inverse dynamics for one state after another, with next to no Python round the kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from scarakit._compile import QUICK_CALL_FAILURES, only_for
from scarakit._dynamics.kernels import newton_euler_once
from scarakit._geometry import Array, Vector

if TYPE_CHECKING:
    from scarakit._dynamics.body import DynamicBody


class PreparedDynamics:
    """Inverse dynamics for many calls on one body, from ``Body.prepare_dynamics``.

    It is for a control loop, which knows only one state at a time. It is fastest for numpy arrays
    of floats, may be shared by threads, and keeps the gravity that it was made with.

    Example:
        >>> import numpy as np
        >>> arm = scarakit.Body.load("urdf/scara.urdf.xacro")
        >>> dynamics, rest = arm.prepare_dynamics(), np.zeros(3)
        >>> holding = dynamics.inverse_dynamics(arm.neutral, rest, rest)
        >>> np.allclose(holding, arm.gravity_torques(arm.neutral))
        True
    """

    def __init__(self, body: DynamicBody, gravity: Array, friction: bool):
        self._body, self._gravity, self._friction, self._size = body, gravity, friction, body.nv
        resisted = body._losses if friction else []
        losses = [(rates.start, rates.stop, damping, dry) for rates, damping, dry in resisted]
        self._tables = *body._tree, np.reshape(np.array(losses, float), (-1, 4)), gravity, body.nq
        rest = np.zeros((3, body.nv))
        self._kernel = only_for(newton_euler_once, *self._tables, body.neutral.copy(), *rest)

    def inverse_dynamics(self, q: Vector, velocity: Vector, acceleration: Vector) -> Array:
        """Compute the torques that a motion needs, as ``Body.inverse_dynamics`` does.

        Args:
            q: The joint values, of shape (nq,), in rad and m.
            velocity: Of shape (nv,), in rad/s and m/s.
            acceleration: Of shape (nv,), in rad/s^2 and m/s^2.

        Returns:
            The torques, of shape (nv,), in N m and N.

        Raises:
            InputError: If an argument has the wrong length, or is not finite.
        """
        torques = np.zeros(self._size)
        try:
            if self._kernel(*self._tables, q, velocity, acceleration, torques):
                return torques
        except QUICK_CALL_FAILURES:
            pass  # the ordinary call converts such arguments, or says what is wrong with them
        return self._body.inverse_dynamics(
            q, velocity, acceleration, gravity=self._gravity, friction=self._friction
        )
