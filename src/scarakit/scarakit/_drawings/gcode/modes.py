"""The modes that carry over from line to line, and so give a word its meaning."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from scarakit._drawings.gcode import codes
from scarakit._drawings.gcode.survey import UNIT_OF

_SECONDS_IN_A_MINUTE = 60


@dataclass
class Modes:
    """The modal state of a machine. Lengths are in metres."""

    unit: float
    usual_tolerance: float  # of corners, which holds until the file sets its own
    tolerance: float
    motion: float | None = None
    straight: float | None = None  # the last G0 or G1, which holds again after a cycle's G80
    plane: tuple[int, int, int] = codes.PLANES[17]
    relative: bool = False
    absolute_centers: bool = False
    inverse_time: bool = False
    retract_to_level: bool = False
    feed: float = math.nan  # per minute: metres, or in inverse time, moves
    stated_units: set[float] = field(default_factory=set)

    def obey(self, code: float) -> None:
        """Obey a G code, if it is one that sets a mode."""
        if code in codes.MOTIONS:
            self.motion = code
            self.straight = code if code < 2 else self.straight
        elif code in UNIT_OF:
            self.unit = UNIT_OF[code]
            self.stated_units.add(self.unit)
        elif code in codes.PLANES:
            self.plane = codes.PLANES[code]
        elif code in (90, 91):
            self.relative = code == 91
        elif code in (90.1, 91.1):
            self.absolute_centers = code == 90.1
        elif code in (93, 94) and self.inverse_time != (code == 93):
            self.inverse_time, self.feed = code == 93, math.nan
        elif code in (98, 99):
            self.retract_to_level = code == 98
        elif code in (61, 61.1, 64):
            self.tolerance = self.usual_tolerance if code == 64 else 0.0
        elif code == 80 and self.motion in codes.CYCLES:
            self.motion = self.straight

    def speed(self, length: float = math.nan) -> float:
        """The feed in m/s, for a move of this length (m); NaN where the file does not say."""
        if self.inverse_time:
            return length * self.feed / _SECONDS_IN_A_MINUTE if length > 0 else math.nan
        return self.feed / _SECONDS_IN_A_MINUTE
