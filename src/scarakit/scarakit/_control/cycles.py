"""The count of cycles that have passed. Sources and limits count whole ones, despite jitter."""

from __future__ import annotations

import math

from scarakit._control.settings import Settings

_LATE = 1.25  # periods between two calls, above which the second is late, and no mere jitter
# periods by which a call may be off its beat and still count as one cycle. It is well over a half,
# so that jitter does not skip and repeat cycles in turn.
_ON_TIME = 0.9


class Cycles:
    """The beat of the control loop. `time` is when the present cycle's command takes effect."""

    def __init__(self, settings: Settings):
        self._period, self._longest = 1 / settings.rate, settings.state_timeout + 1 / settings.rate
        self.now = self.time = -math.inf
        self.late = 0.0  # s by which this call is late, where that is more than jitter
        self.jump = 0.0  # s since the last call, where that is too long or negative; else 0

    def tick(self, now: float, *, runs_on: bool) -> int:
        """Return the number of cycles to work out. Missed ones count where the drive `runs_on`."""
        elapsed, self.now = now - self.now, now
        self.jump = elapsed if elapsed < 0 or self._longest < elapsed < math.inf else 0.0
        self.late = (
            elapsed - self._period if _LATE * self._period < elapsed < self._longest else 0.0
        )
        if self.jump or not runs_on:
            self.time = now
            return 1
        late = (now - self.time) / self._period - 1
        count = 1 if -_ON_TIME < late < _ON_TIME else max(round(late) + 1, 0)
        self.time += count * self._period
        return count
