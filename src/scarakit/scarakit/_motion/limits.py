"""The rates that a motion may use."""

from __future__ import annotations

from dataclasses import dataclass

from scarakit._arm.arm import Arm
from scarakit._geometry import Array

# The share of every joint's speed, acceleration and jerk that a live move leaves unplanned, for
# the controller's feedback and for braking along the path.
LIVE_RESERVE = 0.15


@dataclass(frozen=True, eq=False)
class Rates:
    speed: Array
    acceleration: Array
    jerk: Array

    @classmethod
    def of(cls, arm: Arm, reserve: float) -> Rates:
        share = 1 - reserve
        return cls(share * arm.max_speed, share * arm.max_acceleration, share * arm.max_jerk)
