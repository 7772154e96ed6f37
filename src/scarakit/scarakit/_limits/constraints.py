"""Constraints on how fast the joints move, and the rates that they leave each joint.

A new kind of constraint is a subclass of `Constraint` and an entry in `KINDS`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, as_array

# The share of every limit that a live move leaves unplanned. The feedback works within it, and a
# change of the speed scale takes its acceleration from it.
LIVE_RESERVE = 0.06

_PER_TIME = {1: "/s", 2: "/s^2", 3: "/s^3"}


@dataclass(frozen=True, eq=False)
class Constraint:
    """Rows of the form |load| <= limit. Here each row's load is one joint's time derivative."""

    quantity: str  # such as "speed"
    order: int  # the highest derivative of the joints that the loads depend on: 1, 2 or 3
    names: Sequence[str]  # of the rows
    units: Sequence[str]
    limit: Array  # for each row; may be infinite

    def loads(self, derivatives: Sequence[Array]) -> Array:
        """(n, rows), from the joints' positions and derivatives up to `order`, each (n, joints)."""
        return derivatives[self.order]

    def per_joint(self) -> Array:
        """A bound on each joint's derivative of this order, under which every row holds."""
        return self.limit

    def shares(self, derivatives: Sequence[Array]) -> Array:
        """(n, rows): how much of each limit is used."""
        shares: Array = np.abs(self.loads(derivatives)) / self.limit
        return shares


def _joint_rate(quantity: str, order: int, arm: Arm) -> list[Constraint]:
    name = f"max_{quantity}"
    limit = as_array(getattr(arm, name), f"the arm's {name}").copy()
    if limit.shape != (len(arm.joint_names),) or not (limit > 0).all():
        raise InputError(f"the arm's {name} must be a number above 0 for each joint, got {limit}")
    units = [unit + _PER_TIME[order] for unit in arm._units]
    return [Constraint(quantity, order, arm.joint_names, units, limit)]


# Each entry gives the constraints of its kind that an arm has.
KINDS: list[Callable[[Arm], list[Constraint]]] = [
    partial(_joint_rate, "speed", 1),
    partial(_joint_rate, "acceleration", 2),
    partial(_joint_rate, "jerk", 3),
]


def constraints_of(arm: Arm) -> list[Constraint]:
    """Every constraint on this arm, as its limits stand now."""
    return [constraint for kind in KINDS for constraint in kind(arm)]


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
            limit = constraint.limit[row]
            raise Unreachable(
                f"at {times[sample]:.3f} s, {constraint.names[row]} would need "
                f"{shares[sample, row] * limit:.4g} {constraint.units[row]}; "
                f"its limit is {limit:.4g}"
            )


@dataclass(frozen=True, eq=False)
class Rates:
    """The speed, acceleration and jerk that each joint may use, whatever the others do."""

    speed: Array
    acceleration: Array
    jerk: Array

    @classmethod
    def of(cls, arm: Arm, reserve: float = 0.0) -> Rates:
        """What all constraints allow together, less the share `reserve`."""
        bounds = np.full((3, len(arm.joint_names)), np.inf)
        for constraint in constraints_of(arm):
            row = bounds[constraint.order - 1]
            np.minimum(row, constraint.per_joint(), out=row)
        if not np.isfinite(bounds[:2]).all():
            raise InputError("each joint needs a finite limit of speed and of acceleration")
        return cls(*(1 - reserve) * bounds)
