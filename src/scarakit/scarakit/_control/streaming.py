"""The output for a trajectory controller: overlapping segments, each of which ends at rest.

Such a controller interpolates on the hardware's clock, so our loop's jitter never reaches the
motors. A new segment agrees with the old one up to `trajectory_lead` from now, and may differ after
that. If no new one comes, the arm goes on along its checked path for a moment, and brakes.
"""

from __future__ import annotations

import copy
import math
from collections import deque
from collections.abc import Callable

import numpy as np

from scarakit._control.outputs import Output, Segment
from scarakit._control.safety import SafetyFilter
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.settings import Settings
from scarakit._sources.forecast import Forecast
from scarakit._sources.playback import Playback

# s that the arm must be able to go on unheard, at most, whatever `state_timeout` is
_LONGEST_RUN_ON = 0.25
# A segment runs on for this many times the least that must be in hand, so that a new one is not
# needed in every cycle.
_OVERLAP = 1.25
_POINT_SPACING = 0.004  # s; a cubic between such points is within a micrometre of the path
_SENT_TIMES = 3  # in successive cycles, for a segment that changes the plan, as one may be lost


class Stream(Output):
    """The output for a trajectory controller.

    It has no `command`. Call `segment` once after each step of the controller.
    """

    def __init__(self, settings: Settings, sensor: Sensor):
        super().__init__(settings, sensor)
        self._period = period = 1 / settings.rate
        self._lead = settings.trajectory_lead
        self._stride = max(round(_POINT_SPACING / period), 1)
        self._least_ahead = math.ceil(min(settings.state_timeout, _LONGEST_RUN_ON) / period) + 1
        self._kept = math.ceil(self._lead / period) + 2 * self._stride + 2
        self._recent: deque[list[float]] = deque()  # the commands that the hardware has yet to pass
        self._count = 0  # of the cycles so far, by which every segment has its points in one place
        self._last: Segment | None = None
        self._repeats = 0
        self.ends_at = -math.inf  # when the hardware comes to rest, if it hears no more

    @property
    def runs_on(self) -> bool:
        """Always true: the hardware goes on along its segment while the loop is late."""
        return True

    @property
    def standing(self) -> bool:
        """Whether the hardware has caught up with commands at rest, and has been told to stay."""
        caught_up = self._recent[2 * self._stride] == self._recent[-1]
        return self.safety.still and caught_up and not self._forecast.changed

    def begin(self, safety: SafetyFilter, playback: Playback) -> None:
        """Start a motion from rest, whose playback must be a `Forecast`."""
        assert isinstance(playback, Forecast)
        self.safety, self._forecast = safety, playback
        self._recent = deque([safety.position] * self._kept, maxlen=self._kept)

    def before_reading(self, count: int, time: float) -> None:
        """Record the cycles that were missed, in which the hardware went on with its segment."""
        for missed in range(count - 1, 0, -1):
            self._commit(self._replay, time - missed * self._period)

    def advance(self, cycle: Callable[[], None], count: int, time: float) -> None:
        """Work out one cycle, and a new segment if the last is outdated or is running out."""
        self._commit(cycle, time)
        forecast = self._forecast
        if forecast.changed or forecast.cycles_ahead < self._least_ahead:
            self._repeats = _SENT_TIMES if forecast.changed else max(self._repeats, 1)
            self._last = self._built(
                forecast, copy.copy(self.safety), time + self._period + self._lead
            )

    def halt(self) -> None:
        """Send no more segments, which leaves the hardware to the one that it has."""
        super().halt()
        self._repeats = 0

    def command(self, *, holding: bool) -> None:
        """Return None, as this output sends segments instead."""
        return None

    def segment(self) -> Segment | None:
        """Return the segment that is to be sent now, if any."""
        if not self._repeats:
            return None
        self._repeats -= 1
        return self._last

    def _replay(self) -> None:
        self.take(self._forecast.replay().velocity, self._zeros)

    def _commit(self, cycle: Callable[[], None], time: float) -> None:
        super().advance(cycle, 1, time + self._lead)
        self._recent.append(self.safety.position)
        self._count += 1

    def _built(self, forecast: Forecast, safety: SafetyFilter, due: float) -> Segment:
        """Make a segment of the recent commands and the forecast, filtered by a copy of the filter.

        `due` is the time of the latest command. Velocities are central differences of positions.
        """
        rows, nothing, stride = list(self._recent), [0.0] * len(safety.position), self._stride
        for point in forecast.future(math.ceil(_OVERLAP * self._least_ahead)):
            safety.step(point.velocity, nothing)
            rows.append(safety.position)
        while not safety.still:
            safety.step(nothing, nothing)
            rows.append(safety.position)
        positions = np.array(rows + rows[-1:] * (stride + 1))
        velocities = (positions[2:] - positions[:-2]) / (2 * self._period)
        first = (len(self._recent) - 2 - self._count) % stride
        start = due - (len(self._recent) - 2 - first) * self._period
        self.ends_at = due + (len(rows) - len(self._recent)) * self._period
        chosen = slice(first, None, stride)
        return Segment(start, stride * self._period, positions[1:-1][chosen], velocities[chosen])
