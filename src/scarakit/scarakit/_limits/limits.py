"""All the constraints on one arm, gathered in the forms that their users need."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit._geometry import Array
from scarakit._limits.constraints import Constraint, joint_rates, motor_rates
from scarakit._limits.torque import Torque, efforts_of, torque_limits

# The share of every limit that a live move leaves unplanned. The feedback works within it, and a
# change of the speed scale takes its acceleration from it.
LIVE_RESERVE = 0.06
_TINY = 1e-200  # keeps a quotient finite where a row does not move

# Each entry gives the constraints of its kind that an arm has. The joints' rates come first.
KINDS: list[Callable[[Arm], list[Constraint]]] = [joint_rates, motor_rates, torque_limits]


def constraints_of(arm: Arm) -> list[Constraint]:
    """Every constraint on this arm, as its limits stand now."""
    return [constraint for kind in KINDS for constraint in kind(arm)]


@dataclass(frozen=True, eq=False)
class Rates:
    """A speed, an acceleration and a jerk for each joint."""

    speed: Array
    acceleration: Array
    jerk: Array


def limits_of(arm: Arm, reserve: float = 0.0) -> Limits:
    """The arm's `Limits`, which are cached for as long as its stated limits stay as they are."""
    stated = arm.max_speed, arm.max_acceleration, arm.max_jerk
    key, fingerprint = (
        ("limits", arm._setup.load, reserve),
        [np.asarray(each).tobytes() for each in stated],
    )
    known: tuple[list[bytes], Limits] | None = arm._derived.get(key)
    if known is None or known[0] != fingerprint:
        known = arm._derived[key] = fingerprint, Limits(arm, reserve)
    return known[1]


class Limits:
    """What an arm's constraints allow, less the share `reserve`.

    `bounds`, (3, rows), limit the first three derivatives of `matrix` times the joints; its first
    rows are the joints themselves, whose limits are also in `joints`. `usable` is 1 - reserve.

    `torque` is None where it could never bind within those. Otherwise it cannot bind below the
    *carefree* speeds, whatever the joints' accelerations within their limits, so it need not be
    computed there.
    """

    def __init__(self, arm: Arm, reserve: float = 0.0):
        self.constraints, self.usable = constraints_of(arm), 1 - reserve
        self.notes = efforts_of(arm).notes
        self.resonance, self.levers = arm._setup.equipment.resonance, arm._levers
        linear = [each for each in self.constraints if each.matrix is not None]
        blocks = {id(each.matrix): each.matrix for each in linear if each.matrix is not None}
        bounds = {key: np.full((3, len(matrix)), np.inf) for key, matrix in blocks.items()}
        for each in linear:
            bounds[id(each.matrix)][each.order - 1] = self.usable * each.limit
        self.matrix, self.bounds = np.vstack([*blocks.values()]), np.hstack([*bounds.values()])
        self._joint_limits = joint_limits = np.array([each.limit for each in linear[:3]])
        if not np.isfinite(joint_limits[:2]).all():
            raise InputError("each joint needs a finite limit of speed and of acceleration")
        self.joints = Rates(*self.usable * joint_limits)
        self.coupled = len(self.matrix) > len(
            joint_limits[0]
        )  # whether a row concerns several joints
        self.torque: Torque | None = None
        self.carefree = joint_limits[0]  # the joints' speeds below which the torque cannot bind
        self.carefree_share = 1.0  # the same, as a share of their limits
        for each in self.constraints:
            if isinstance(each, Torque) and (share := each.carefree_speed(joint_limits)) < 1:
                self.torque, self.carefree, self.carefree_share = (
                    each,
                    share * joint_limits[0],
                    share,
                )

    @cached_property
    def safe(self) -> Rates:
        """What each joint may do whatever the others do, and wherever the arm is."""
        shares = np.min([each.safe_shares(self._joint_limits) for each in self.constraints], axis=0)
        return Rates(*self.usable * self._joint_limits * shares)

    def along_line(self, step: Array) -> tuple[float, float, float]:
        """The most speed, acceleration and jerk of s on the line q + s step, by the `bounds`."""
        size = np.maximum(np.abs(self.matrix @ step), _TINY)
        speed, acceleration, jerk = (self.bounds / size).min(axis=1).tolist()
        return speed, acceleration, jerk

    def torque_along(self, q: Array, slope: Array, bend: Array) -> tuple[Array, ...]:
        """The torques on a path q(s), in the form a s'' + b s'^2 + g(q), where ' is d/dt.

        From q, dq/ds (`slope`) and d2q/ds2 (`bend`), each (n, joints), it returns a, b, and the
        room that gravity leaves upwards and downwards. With the terms of `torque`:

            a = M(q) slope        b = M(q) bend + C(q, slope) slope

        Each is the inverse dynamics of one made-up state, less that of the arm at rest.
        """
        assert self.torque
        rates = np.zeros((2, 3, *q.shape))
        rates[0, 2], rates[1, 1], rates[1, 2] = slope, slope, bend
        holding, a, b = self.torque.dynamics(q, *rates)
        up, down = self.torque.rooms(holding)
        return a - holding, b - holding, self.usable * up, self.usable * down
