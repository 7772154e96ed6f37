"""What differs between the machines that G-code is written for."""

from __future__ import annotations

from dataclasses import dataclass, replace

# The commands that can switch a tool.
SPINDLE, EXTRUDER, SERVO, FAN = "M3, M4 and M5", "E", "a servo", "M106 and M107"
OUTPUT = "an output or a macro"  # such as M42, M62 and M63, M67, SET_PIN, or PEN_DOWN and PEN_UP


@dataclass(frozen=True)
class Dialect:
    """How one kind of machine reads G-code. The defaults are RS274's, which LinuxCNC follows."""

    name: str
    switches: tuple[str, ...] = (SPINDLE, OUTPUT)  # the first that a file uses is its tool's
    dwell_unit: float = 1.0  # s for each unit of G4's P
    laser: bool = False  # whether the tool is off in G0, and after M4 whenever it stands
    ends_at_percent: bool = False
    # The family of 3D printers' firmware. G0 takes F; an arc's P adds turns; the letters after G28
    # only name axes; an M code owns the rest of its line; and there are macros.
    reprap: bool = False


_MARLIN = Dialect("marlin", (EXTRUDER, SERVO, SPINDLE, FAN, OUTPUT), dwell_unit=0.001, reprap=True)
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("linuxcnc", ends_at_percent=True),
        Dialect("grbl"),
        Dialect("grbl-laser", laser=True),
        _MARLIN,
        replace(_MARLIN, name="klipper"),
        replace(_MARLIN, name="plotter", switches=(SERVO, SPINDLE, FAN, OUTPUT)),
    )
}
