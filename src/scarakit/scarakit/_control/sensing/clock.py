"""The conversion of a drive's stamps to the controller's clock."""

from __future__ import annotations

import math

_WINDOW = 0.25  # s; the youngest reading of the last one or two windows gives the offset
_HONEST_AGE = 1.5  # cycles: a reading may just miss one cycle, and take some time on its way


class DriveClock:
    """An estimate of the offset between a drive's clock and the controller's.

    Transport can only make a reading older. So if even the youngest reading looks old, or comes
    from the future, the two clocks differ by that much.
    """

    def __init__(self, period: float):
        self._honest = _HONEST_AGE * period
        self.offset = 0.0  # s by which the drive's clock is behind
        self._youngest = self._youngest_before = math.inf
        self._window_end = -math.inf

    def convert(self, stamp: float, now: float) -> float:
        """The controller's time of a reading that has this stamp and has arrived now."""
        age = now - stamp
        if now > self._window_end:
            self._youngest_before, self._youngest = self._youngest, age
            self._window_end = now + _WINDOW
        elif age < self._youngest:
            self._youngest = age
        least = self._youngest if self._youngest < self._youngest_before else self._youngest_before
        self.offset = 0.0 if 0 <= least <= self._honest else least
        return stamp + self.offset
