"""The units that the panel shows. Everything behind the panel is in SI units."""

from __future__ import annotations

import math
from typing import NamedTuple

from scarakit._view.readout import digits

_READOUT_PLACES = 4  # so that a point fits in one line


class Unit(NamedTuple):
    """A unit as shown: how many of it make one SI unit, and how many decimals it gets."""

    name: str
    factor: float
    places: int

    def text(self, value: float) -> str:
        """An SI value in this unit, without trailing zeros. No limit is `max`, as in a program."""
        if value == math.inf:
            return "max"
        if math.isnan(value):  # it is still to be given
            return ""
        return digits(value * self.factor, self.places).rstrip("0").rstrip(".")

    def figures(self, *values: float) -> str:
        """SI values for a readout, each with the same number of decimals, and then the unit."""
        places = min(self.places, _READOUT_PLACES)
        return f"{', '.join(digits(value * self.factor, places) for value in values)} {self.name}"


# Lengths are shown to 0.01 mm and angles to about 0.01 degrees, finer than an arm repeats.
_SI = {"m": Unit("m", 1.0, 5), "m/s": Unit("m/s", 1.0, 5)}
_WORKSHOP = {
    "m": Unit("mm", 1000.0, 2),
    "m/s": Unit("mm/s", 1000.0, 2),
    "rad": Unit("°", math.degrees(1.0), 2),
    "rad/s": Unit("°/s", math.degrees(1.0), 2),
}


def shown_unit(si_name: str, *, workshop: bool) -> Unit:
    """The unit for a quantity; with `workshop`, millimetres and degrees."""
    return (_WORKSHOP if workshop else _SI).get(si_name, Unit(si_name, 1.0, 4))
