"""Constraints on how fast the joints move.

A new kind is a subclass of `Constraint`, and a function that gives an arm's, listed in `KINDS` of
`limits.py`. Planning, braking, jogging and the check of other people's trajectories then obey it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import MOTOR_UNITS
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, as_array

_QUANTITIES = {1: ("speed", "/s"), 2: ("acceleration", "/s^2"), 3: ("jerk", "/s^3")}
_TINY = 1e-300  # keeps a quotient finite where a row has no load


@dataclass(frozen=True, eq=False)
class Constraint:
    """One kind of limit, as rows of the form |load| <= limit; a row is a joint or a motor.

    A *load* is the limited quantity, such as a speed. With a `matrix`, the loads are that matrix
    times one time derivative of the joints. Without one they depend on the pose too, as `Torque`'s
    do, and must be linear in the acceleration.
    """

    quantity: str  # such as "speed"
    order: int  # the highest derivative of the joints that the loads depend on: 1, 2 or 3
    names: Sequence[str]  # of the rows
    units: Sequence[str]
    limit: Array  # for each row; may be infinite
    matrix: Array | None  # (rows, joints)

    def loads(self, derivatives: Sequence[Array]) -> Array:
        """The limited quantities, (n, rows), at n samples of a motion.

        `derivatives` are the joints' positions and derivatives up to `order`, each (n, joints).
        """
        assert self.matrix is not None
        loads: Array = derivatives[self.order] @ self.matrix.T
        return loads

    def shares(self, derivatives: Sequence[Array]) -> Array:
        """The share of each limit that the motion uses, (n, rows).

        A motion that is k times as fast uses k^order times as much.
        """
        shares: Array = np.abs(self.loads(derivatives)) / self.limit
        return shares

    def safe_shares(self, rates: Array) -> Array:
        """The shares of the joints' `rates`, (3, joints), within which every row holds."""
        assert self.matrix is not None
        shares, sizes = np.ones_like(rates), np.abs(self.matrix)
        if np.isfinite(rates[self.order - 1]).all():
            room = self.limit / np.maximum(sizes @ rates[self.order - 1], _TINY)
            shares[self.order - 1] = np.where(sizes > 0, room[:, None], 1.0).min(axis=0).clip(0, 1)
        return shares


def joint_rates(arm: Arm) -> list[Constraint]:
    """The constraints on each joint's speed, acceleration and jerk, or an InputError."""
    found, each = [], np.eye(len(arm.joint_names))
    for order, (quantity, per_time) in _QUANTITIES.items():
        name = f"max_{quantity}"
        limit = as_array(getattr(arm, name), f"the arm's {name}").copy()
        if limit.shape != (len(arm.joint_names),) or not (limit > 0).all():
            raise InputError(
                f"the arm's {name} must be a number above 0 for each joint, got {limit}"
            )
        units = [unit + per_time for unit in arm._units]
        found.append(Constraint(quantity, order, arm.joint_names, units, limit, each))
    return found


def motor_rates(arm: Arm) -> list[Constraint]:
    """The speed and acceleration of the cell's motors, each of which may move several joints."""
    motors = arm._setup.equipment.motors
    if not motors:
        return []
    matrix = np.array(
        [
            [motor.joints.get(joint, 0.0) / MOTOR_UNITS[motor.unit] for joint in arm.joint_names]
            for motor in motors.values()
        ]
    )
    names, found = [f"motor {name}" for name in motors], []
    for order in (1, 2):
        quantity, per_time = _QUANTITIES[order]
        limit = np.array([getattr(motor, f"max_{quantity}") for motor in motors.values()])
        units = [motor.unit + per_time for motor in motors.values()]
        if limit.min() < math.inf:
            found.append(Constraint(quantity, order, names, units, limit, matrix))
    return found


def check_rates(
    constraints: Sequence[Constraint], times: Array, derivatives: Sequence[Array], allowed: float
) -> None:
    """Raise Unreachable, naming the time, where samples use more than `allowed` of a limit.

    Constraints of a higher order than `derivatives` reach are left out.
    """
    for constraint in constraints:
        if constraint.order >= len(derivatives):
            continue
        shares = constraint.shares(derivatives)
        if shares.max() > allowed:
            sample, row = divmod(int(np.argmax(shares)), shares.shape[1])
            raise Unreachable(
                f"at {times[sample]:.3f} s, {constraint.names[row]} would need "
                f"{abs(constraint.loads(derivatives)[sample, row]):.4g} {constraint.units[row]}; "
                f"its limit is {constraint.limit[row]:.4g}"
            )
