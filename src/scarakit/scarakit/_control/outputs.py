"""The last stage: the filtered steps as positions or as velocities, and their record.

`streaming.py` has the third kind of output, for a trajectory controller.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import sub
from typing import NamedTuple

from scarakit._control.safety import SafetyFilter
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.settings import Settings
from scarakit._geometry import Array
from scarakit._sources.playback import Playback


class Segment(NamedTuple):
    """Points for a cubic interpolation. The arrays are (n, joints)."""

    start: float  # s, the time of the first point, which is past
    spacing: float  # s
    positions: Array
    velocities: Array


class Output:
    """The output for a position drive, and the base of the other two kinds.

    Such a drive takes one point for each call, however late the call is. Every step is also added
    to the sensor's history, with which later readings are compared.
    """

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
        """Start a motion from rest, with this filter."""
        self.safety = safety

    def take(self, steps: list[float], corrections: list[float]) -> None:
        """Pass one cycle of the source and the tracker through the safety filter."""
        self._steps = self.safety.step(steps, corrections)

    def before_reading(self, count: int, time: float) -> None:
        """Record missed cycles before the reading is judged. The arguments are `advance`'s."""

    def advance(self, cycle: Callable[[], None], count: int, time: float) -> None:
        """Work out `count` cycles, of which the last takes effect at `time`."""
        history = self._sensor.history
        if not any(self._steps):
            history.add(time, self._zeros)
        cycle()
        history.add(time + 1 / self._rate, self._steps)

    def halt(self) -> None:
        """Stop the commands at once, without a brake."""
        self._steps = self._zeros
        self._sensor.history.restart()

    def command(self, *, holding: bool) -> list[float] | None:
        """Return what is to be sent, if anything. `holding` is false where no position may be."""
        return self.safety.position.copy() if holding else None

    def segment(self) -> Segment | None:
        """Return the segment that is to be sent now. Only a trajectory controller gets any."""
        return None


class VelocityOutput(Output):
    """The output for a velocity drive, which is sent step x rate.

    The filter's position is the sum of the steps, and of the drift that the sensor accepts.
    """

    @property
    def runs_on(self) -> bool:
        """Whether the last velocity was not zero, as the drive keeps it while the loop is late."""
        return any(self._steps)

    def begin(self, safety: SafetyFilter, playback: Playback) -> None:
        """Start a motion from rest, and note the joints' origins, whose changes are drift."""
        self.safety, self._origins = safety, [joint.origin for joint in self._sensor.joints]

    def advance(self, cycle: Callable[[], None], count: int, time: float) -> None:
        """Work out `count` cycles, allowing for drift and for the drive's travel in missed ones."""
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
        """Return the velocities in rad/s or m/s; None before the first reading."""
        rate = self._rate
        # Adding 0.0 turns -0.0 into 0.0.
        return [step * rate + 0.0 for step in self._steps] if self._sensor.positions else None
