"""The test of whether the measured arm has arrived, once its reference has.

The arm has arrived as soon as successive readings are all but exactly at the goal. Otherwise the
largest error of each short window of time is compared with that of the window before. While it
shrinks, waiting still pays. Once it does not, or `settle_timeout` is over, an error within
`goal_tolerance` is an arrival. A larger one is a failure when that time is over.
"""

from __future__ import annotations

import math
from operator import mul, sub

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, Outcome
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.settings import Settings
from scarakit._control.tracker import tool_distance

_EXACT = 8e-6  # m; an arm this near its goal has nothing left to gain by waiting
_ON_ITS_WAY = 5e-5  # m; nor has one this near, whose last commands will take it there
_EXACT_READINGS = 2  # in a row, as one may catch the arm swinging through
_WINDOW = 0.1  # s over which the error must shrink for the wait to go on
_SHRINKING = 0.8  # of the last window's error; above this share the error counts as steady
# cycles by which a reading may precede the arm's expected arrival and still count, as stamps and
# the latency are rough
_EARLY_READING = 1.5


class Arrival:
    """The wait for one arrival.

    It judges the tool and every joint: with a wrist, the tool can be right and the elbow wrong.
    """

    def __init__(self, arm: Arm, settings: Settings, sensor: Sensor, goal: list[float], now: float):
        self._arm, self._settings, self._sensor, self._goal = arm, settings, sensor, goal
        self.began = now
        self._seen = now + max(sensor.latency.seconds, 0.0) - _EARLY_READING / settings.rate
        self._exact = 0
        self._window_end = now + _WINDOW
        self._largest, self._largest_before = -math.inf, math.inf  # in this window and the last

    def verdict(self, now: float, coming: float) -> Outcome | None:
        """Return the outcome, or None while it is too early to say.

        `coming` is the error in m that will be left once the commands so far have acted.
        """
        settings, sensor = self._settings, self._sensor
        if sensor.time <= self._seen:
            return None
        self._seen, error = sensor.time, max(self._errors())
        exact = min(error, coming) <= _EXACT and error <= min(_ON_ITS_WAY, settings.goal_tolerance)
        self._exact = self._exact + 1 if exact else 0
        if self._exact >= _EXACT_READINGS:
            return Outcome(Code.OK, "arrived")
        self._largest = max(self._largest, error)
        if now < self._window_end:
            return None
        largest, late = self._largest, now - self.began > settings.settle_timeout
        steady = largest > _SHRINKING * self._largest_before
        self._window_end, self._largest, self._largest_before = now + _WINDOW, -math.inf, largest
        if (steady or late) and largest <= settings.goal_tolerance:
            return Outcome(Code.OK, "arrived")
        return Outcome(Code.FOLLOWING_ERROR, self._failure(largest)) if late else None

    def _errors(self) -> list[float]:
        """The measured errors in metres: each joint's, and then the tool's."""
        arm, measured = self._arm, self._sensor.positions
        joints = map(abs, map(mul, map(sub, self._goal, measured), arm._error_levers))
        return [*joints, tool_distance(arm._task_error(self._goal, measured))]

    def _failure(self, error: float) -> str:
        errors = self._errors()[:-1]
        worst = errors.index(max(errors))
        joint, tolerance = self._sensor.joints[worst], self._settings.goal_tolerance
        message = (
            f"the arm stays {error * 1e3:.2f} mm from its goal, most of all at "
            f"{self._arm.joint_names[worst]}; goal_tolerance is {tolerance:g} m"
        )
        count = joint.resolution * joint.lever
        if tolerance < count < math.inf:
            message += f", and less than one step of that encoder: raise it to {count:.2g}"
        return message
