"""The choice between the two kinds of arm: the SCARA and the general serial arm."""

from __future__ import annotations

from scarakit._arm.arm import Arm


def arm_class(*, general: bool) -> type[Arm]:
    """Return `SerialArm` if `general`, and else `Scara`.

    The general arm is imported only when it is asked for, as it brings the compiler with it.
    """
    if general:
        from scarakit._ik.serial_arm import SerialArm

        return SerialArm
    from scarakit._scara.scara import Scara

    return Scara
