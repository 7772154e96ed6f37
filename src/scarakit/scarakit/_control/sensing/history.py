"""The sum of all commands so far, against time. A reading is compared with that of its time."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from operator import add

_KEPT = 3.0  # s; longer than any allowed lag
_SAME_TIME = 1e-9  # s; times that are closer differ only by rounding
_LONG_AGO = -1e300  # s; before any reading, but finite, so that interpolation gives no NaN


class History:
    """Each joint's commanded travel since the controller was made.

    A velocity drive keeps on with its last command: `coasting` is then the cycles per second.
    """

    def __init__(self, joints: int, coasting: float):
        self.latest: Sequence[float] = (0.0,) * joints
        self._coasting = coasting
        self.restart()

    def restart(self) -> None:
        """Forget the times, as after a jump of the clock."""
        self._times, self._travels = [_LONG_AGO], [self.latest]
        self._steps = [0.0] * len(self.latest)

    def add(self, time: float, steps: list[float]) -> None:
        """Record that by `time` (s) the joints are to have made these further steps."""
        times, travels = self._times, self._travels
        self.latest, self._steps = tuple(map(add, self.latest, steps)), steps
        if time <= times[-1]:
            travels[-1] = self.latest
            return
        times.append(time)
        travels.append(self.latest)
        if time - times[1] > 2 * _KEPT:
            old = bisect(times, time - _KEPT) - 1
            del times[:old], travels[:old]

    def at(self, time: float) -> Sequence[float]:
        """Return the joints' travels (rad or m) at this time, by linear interpolation.

        After the last command, a velocity drive's are extrapolated.
        """
        times = self._times
        if (beyond := time - times[-1]) > -_SAME_TIME:
            if beyond < _SAME_TIME or not (self._coasting and any(self._steps)):
                return self.latest
            cycles = beyond * self._coasting
            return [q + step * cycles for q, step in zip(self.latest, self._steps, strict=False)]
        after = bisect(times, time)
        if after < 1:
            return self._travels[0]
        share = (times[after] - time) / (times[after] - times[after - 1])
        pairs = zip(self._travels[after - 1], self._travels[after], strict=False)
        return [b + share * (a - b) for a, b in pairs]
