"""Whether the tool is on: a spindle, a laser, a pen, or a printer's extruder."""

from __future__ import annotations

import math

from scarakit._drawings.gcode.detection import Reading
from scarakit._drawings.gcode.dialects import EXTRUDER, SERVO, SPINDLE
from scarakit._drawings.gcode.survey import OFF
from scarakit._drawings.gcode.switches import switch_of
from scarakit._drawings.gcode.words import BadLine, Block


class ToolState:
    """Follows the one command that switches this file's tool."""

    def __init__(self, reading: Reading, has_power: bool):
        self._switch, self._pen_down = reading.switch, reading.pen_down
        self._reprap, self._has_power = reading.dialect.reprap, has_power
        self.laser = reading.dialect.laser
        self.relative_extrusion = False  # after M83
        self.power_varies = False
        self._spindle, self._power = 5.0, math.nan
        self._on = False  # by a servo or an output; by the extruder, in this block
        self._extruded, self._dimmed = 0.0, False

    def take(self, block: Block, relative: bool) -> bool:
        """Obey what a block says of the tool, before its move is made.

        Returns whether its M code was one of the tool's.
        """
        m, words = block.m, block.words
        if self._switch == EXTRUDER:
            return self._extrude(block, relative)
        family, value = (switch_of(block) if m or block.command else None) or ("", 0.0)
        if family and family == self._switch:
            self._on = value in (self._pen_down or ()) if family == SERVO else bool(value)
            return True
        if self._switch == SPINDLE and (67 in m or 68 in m):  # LinuxCNC's lasers take power so
            self._dimmed = not value
        if block.printer_m:
            return False
        for code in m:
            if code in (3, 4, 5):
                self._spindle = code
                self.laser |= self._reprap and (code == 4 or "I" in block.flags)
                if self._reprap and "O" in words:  # Marlin's other word for the power
                    words["S"] = words.pop("O")
        if "S" in words and (power := block.power()) is not None:
            self._set_power(power)
        return False

    def in_feed(self) -> bool:
        """Whether the tool is on during G1, G2 and G3."""
        if self._switch == SPINDLE and self._pen_down is not None:
            power = 1.0 if math.isnan(self._power) else self._power
            return (OFF if self._spindle == 5 else power) in self._pen_down
        if self._switch == SPINDLE:
            return self._spindle != 5 and self._power != 0 and not self._dimmed
        return self._on if self._switch else not (self._has_power and self._power == 0)

    def in_rapid(self) -> bool:
        """Whether the tool is on during G0."""
        return bool(self._switch) and not self.laser and self.in_feed()

    def at_rest(self, after_rapid: bool) -> bool:
        """Whether the tool is on during a dwell.

        GRBL's laser is dark in G0's mode, and under M4 unless it moves.
        """
        dark = self.laser and (self._spindle == 4 or (after_rapid and not self._reprap))
        return self._switch != EXTRUDER and self.in_feed() and not (dark and not self._pen_down)

    def _set_power(self, power: float) -> None:
        if power < 0:
            raise BadLine("S must be 0 or more")
        varies = bool(power) and self._power > 0 and power != self._power
        self.power_varies |= varies and self._pen_down is None
        self._power = power

    def _extrude(self, block: Block, relative: bool) -> bool:
        """`take` for a printer, whose tool is on during a block in which E grows."""
        self._on = False
        if 82 in block.m or 83 in block.m:
            self.relative_extrusion = 83 in block.m
            return True
        if not block.printer_m and (value := block.words.pop("E", None)) is not None:
            if 92 not in block.g:
                value += self._extruded if relative or self.relative_extrusion else 0.0
                self._on = value > self._extruded
            self._extruded = value
        return False
