"""Work systems, G92 and the machine's own coordinates, as far as the file itself says.

All is in metres, from the zero of the work system that the file first moves in. What only the
file's machine knows is NaN, which spreads through every sum that depends on it.
"""

from __future__ import annotations

import math

from scarakit._drawings.gcode.codes import WORK_SYSTEMS


def _unknown() -> list[float]:
    return [math.nan] * 3


class Offsets:
    """Where the zeros of the work systems and of the machine lie. An `axis` is 0, 1 or 2."""

    def __init__(self) -> None:
        self.system: float = WORK_SYSTEMS[0]
        self.shift = [0.0, 0.0, 0.0]  # by G92 or G52
        self.stored_shift = _unknown()  # which G92.2 leaves for G92.3
        self.homes = {28.0: _unknown(), 30.0: _unknown()}
        self._stated = {system: _unknown() for system in WORK_SYSTEMS}  # on the machine, by G10 L2
        self._zeros = {system: _unknown() for system in WORK_SYSTEMS}
        self._machine = _unknown()
        self._anchored = [False] * 3

    def zero(self, axis: int) -> float:
        """Where a coordinate of 0 lies. The first use of an axis makes this system its origin."""
        if not self._anchored[axis]:
            self._anchored[axis] = True
            self._machine[axis] = -self._stated[self.system][axis]
            for system, zeros in self._zeros.items():
                zeros[axis] = self._machine[axis] + self._stated[system][axis]
            self._zeros[self.system][axis] = 0.0
        return self._zeros[self.system][axis] + self.shift[axis]

    def machine_zero(self, axis: int) -> float:
        """Where the machine's coordinate of 0 lies, from which G53 counts; NaN if unknown."""
        if not math.isnan(self._stated[self.system][axis]):
            self.zero(axis)
        return self._machine[axis]

    def is_known(self) -> bool:
        """Whether the work system in force has a known place, on each axis that was used."""
        zeros = self._zeros[self.system]
        return not any(u and math.isnan(z) for u, z in zip(self._anchored, zeros, strict=True))

    def place_on_machine(self, system: float, axis: int, value: float) -> None:
        """Put a work system's zero at this coordinate of the machine's (G10 L2)."""
        self._stated[system][axis] = value
        self._zeros[system][axis] = self._machine[axis] + value

    def place(self, system: float, axis: int, zero: float) -> None:
        """Place a work system so that its coordinate of 0, with the shift, is `zero` (G10 L20)."""
        self._stated[system][axis] = zero - self.shift[axis] - self._machine[axis]
        self._zeros[system][axis] = zero - self.shift[axis]

    def forget(self) -> None:
        """Count from the zero of the system that is next moved in."""
        self._zeros = {system: _unknown() for system in WORK_SYSTEMS}
        self.homes = {code: _unknown() for code in self.homes}
        self._machine, self._anchored = _unknown(), [False] * 3
