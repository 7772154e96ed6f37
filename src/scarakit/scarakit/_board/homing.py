"""The two ways to learn where an arm without encoders is: its switches, or the user's word."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._board.motors import Motors
from scarakit._board.settings import HOMING, homed_positions
from scarakit._control.outcome import Code, RequestFailed
from scarakit._errors import InputError
from scarakit._geometry import Array, Vector

# A hard stop makes a good known pose, and may lie this far beyond a joint's range.
_BEYOND = {"rad": 0.35, "m": 0.02}


def home_by_switches(motors: Motors, settings: Mapping[int, float]) -> Array:
    """Return where the motors will stand after the board's homing cycle. Raises if it has none."""
    lacking = [name for name, m in zip(motors.names, motors.stated, strict=True) if m.home is None]
    if lacking:
        problem = f"the cell does not say where the switch of {', '.join(lacking)} is ('home')"
    elif not int(settings.get(HOMING, 1)) & 1:
        problem = f"the board's homing is off (${HOMING})"
    else:
        return homed_positions(motors, settings)
    raise RequestFailed(
        Code.NOT_READY,
        f"the arm is not homed, and cannot home by switches, as {problem}; put it at a known "
        "pose, and give the joints' values there by --at, or by home(at=...)",
    )


def check_declared(arm: Arm, at: Vector) -> Array:
    """Return the declared joint values, or raise InputError if the arm could not stand there."""
    q = arm._joint_values(at, "the pose")
    beyond = np.maximum(arm.lower - q, q - arm.upper) > [_BEYOND[unit] for unit in arm._units]
    for joint in np.flatnonzero(beyond).tolist():
        raise InputError(f"the arm cannot stand there: {arm._limit_passed(joint, q[joint])}")
    return q
