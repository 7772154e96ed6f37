"""The last stage: the filtered steps as positions or as velocities, and their record.

`streaming.py` has the third kind of output, for a trajectory controller.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import sub

from scarakit._control.safety import SafetyFilter
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.settings import Settings
from scarakit._sources.playback import Playback


class Output:
    """Positions. Such a drive takes one point for each call, however late the call is."""

    def __init__(self, settings: Settings, sensor: Sensor):
        self._rate, self._sensor = settings.rate, sensor
        self.safety = SafetyFilter([], [], [], [])
        self._steps = self._zeros = [0.0] * len(sensor.joints)  # of the last cycle

    @property
    def runs_on(self) -> bool:
        """Whether the drive goes on by itself while the loop is late."""
        return False

    @property
    def standing(self) -> bool:
        """Whether the drive has been brought to rest."""
        return self.safety.still

    def begin(self, safety: SafetyFilter, playback: Playback) -> None:
        """A motion starts from rest."""
        self.safety = safety

    def take(self, steps: list[float], corrections: list[float]) -> None:
        """One cycle of the source and the tracker, which goes through the safety filter."""
        self._steps = self.safety.step(steps, corrections)

    def before_reading(self, count: int, time: float) -> None:
        """Called ahead of `advance`, with its arguments, before the reading is judged."""

    def advance(self, cycle: Callable[[], None], count: int, time: float) -> None:
        """Work out `count` cycles, of which the last takes effect at `time`."""
        history = self._sensor.history
        if not any(self._steps):
            history.add(time, self._zeros)
        cycle()
        history.add(time + 1 / self._rate, self._steps)

    def halt(self) -> None:
        """The commands stop at once."""
        self._steps = self._zeros
        self._sensor.history.restart()

    def command(self, *, holding: bool) -> list[float] | None:
        """What is to be sent. `holding` is false where no position may be."""
        return self.safety.position.copy() if holding else None


class VelocityOutput(Output):
    """Velocities. The filter's position is their sum, and the drift that the sensor accepts."""

    @property
    def runs_on(self) -> bool:
        return any(self._steps)

    def begin(self, safety: SafetyFilter, playback: Playback) -> None:
        self.safety, self._origins = safety, [joint.origin for joint in self._sensor.joints]

    def advance(self, cycle: Callable[[], None], count: int, time: float) -> None:
        origins, kept = [joint.origin for joint in self._sensor.joints], self._steps
        if origins != self._origins:
            self.safety.shift(list(map(sub, origins, self._origins)))
            self._origins = origins
        for missed in range(count - 1, 0, -1):  # the drive went on with its last command
            cycle()
            self.safety.shift(list(map(sub, kept, self._steps)))
            self._sensor.history.add(time + (1 - missed) / self._rate, kept)
        super().advance(cycle, 1, time)

    def command(self, *, holding: bool) -> list[float] | None:
        rate = self._rate
        return [step * rate + 0.0 for step in self._steps] if self._sensor.positions else None
