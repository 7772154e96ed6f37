"""Resolved-rate tracking of a reference: W = J^-1 (V + K e)."""

from __future__ import annotations

import math
from collections import deque
from operator import add, sub

from scarakit._arm.arm import Arm
from scarakit._control.pace import Pace
from scarakit._control.reference import Reference
from scarakit._control.settings import Code, Outcome, Settings

_EXACT = 2e-6  # m; an arm this near its goal has nothing left to gain by waiting
_SETTLING_WINDOW = 0.1  # s over which the error must shrink for the wait to go on
_TURN_LEVER = 0.05  # m; an error of orientation counts like that of a point this far out


def tool_distance(error: list[float]) -> float:
    """The size of an error, or of a velocity, in the arm's task coordinates."""
    return math.hypot(*error[:3], _TURN_LEVER * math.hypot(*error[3:]))


class Tracker:
    def __init__(self, arm: Arm, settings: Settings, reference: Reference, now: float):
        self._arm, self._settings = arm, settings
        self.reference = reference
        self.pace = Pace(arm, reference, settings.speed_scale)
        self.time = 0.0  # where on the reference the commands are
        self.arm_time = 0.0  # and where the arm is due, which is later by its latency
        self.error = self.largest_error = 0.0
        self._recent_speed = 0.0
        self._history = deque([(now, 0.0)], maxlen=1024)  # the reference's time at each step
        self._settling: list[float] = []
        self._before: Tracker | None = None
        self._begun = False
        self._latency = 0.0
        self._compared = reference.at(0.0), reference.at(0.0)

    def take_over(self, other: Tracker) -> None:
        """Go on from another reference, which stood where this one starts, at its pace."""
        self.pace.rate, self._recent_speed = other.pace.rate, other._recent_speed
        self._before = other
        other._before = None

    def advance(self, now: float, elapsed: float, wanted_rate: float) -> None:
        if self._begun or self._before:  # from rest, the clock starts with the first command
            self.time = min(self.time + self.pace.rate * elapsed, self.reference.available)
        self._begun = True
        self.arm_time = self.time
        self._history.append((now, self.time))
        self.reference.forget_before(self.time - 1.0)
        self.pace.step(self.time, wanted_rate, 1 / self._settings.rate)

    def feed_forward(self) -> tuple[list[float], list[float]]:
        """The reference at the middle of the coming period, and its mean rates over that period."""
        rate = self._settings.rate
        here = self.reference.at(self.time)
        then = self.reference.at(self.time + self.pace.rate / rate)
        return [q / 2 for q in map(add, here, then)], [q * rate for q in map(sub, then, here)]

    def command(self, measured: list[float], stamp: float, latency: float) -> list[float]:
        """The joint rates for the coming period. The feed-forward leads the arm by `latency`."""
        self._latency = latency
        self.arm_time = self._time_at(self._history[-1][0] - latency)
        stamp -= latency
        arm, gain = self._arm, self._settings.gain
        middle, planned = self.feed_forward()
        # The measurement is of the past, so it is compared with the reference of that moment.
        tracker = self._before if self._before and stamp < self._history[0][0] else self
        target = tracker.reference.at(tracker._time_at(stamp))
        error = arm._task_error(target, measured)
        velocity = arm._task_velocity(middle, planned)
        self._watch(error, velocity)
        self._compared = target, measured
        if gain:
            velocity = [v + gain * e for v, e in zip(velocity, error, strict=True)]
            ahead = list(map(add, measured, map(sub, middle, target)))
            rates = arm._joint_rates(ahead, velocity)
        else:  # the textbook law, with J at the measured angles
            rates = arm._joint_rates(measured, velocity)
        if rates is None:  # the same law in joint space, where J has no useful inverse
            return [w + gain * (t - q) for w, t, q in zip(planned, target, measured, strict=True)]
        return rates

    def joint_errors(self) -> list[float]:
        return [target - measured for target, measured in zip(*self._compared, strict=True)]

    @property
    def overtime(self) -> float:
        """Seconds since the reference reached its end."""
        return len(self._settling) / self._settings.rate

    def verdict(self) -> Outcome | None:
        """Whether the measured arm has left the reference, or has arrived."""
        settings = self._settings
        lag = max(settings.max_lag - self._latency, settings.max_lag / 4)
        allowed = settings.max_following_error + lag * self._recent_speed
        if self.error > allowed:
            message = f"the arm is {self.error * 1e3:.1f} mm from its reference"
            message += f"; {allowed * 1e3:.1f} mm is allowed"
            return Outcome(Code.FOLLOWING_ERROR, message)
        if self.arm_time < self.reference.duration:
            return None
        errors = self._settling
        errors.append(self.error)
        window = max(2, round(_SETTLING_WINDOW * settings.rate))
        latest = max(errors[-window:])
        steady = len(errors) >= 2 * window and latest > 0.8 * max(errors[-2 * window : -window])
        late = self.overtime > settings.settle_timeout
        exact = len(errors) >= 3 and max(errors[-3:]) < _EXACT
        if exact or ((steady or late) and latest <= settings.goal_tolerance):
            return Outcome(Code.OK, "arrived")
        if late:
            return Outcome(
                Code.FOLLOWING_ERROR, f"the arm stays {latest * 1e3:.2f} mm from its goal"
            )
        return None

    def _watch(self, error: list[float], velocity: list[float]) -> None:
        settings = self._settings
        self.error = tool_distance(error)
        self.largest_error = max(self.largest_error, self.error)
        fading = 1 - 1 / (1 + 2 * settings.max_lag * settings.rate)
        self._recent_speed = max(tool_distance(velocity), self._recent_speed * fading)

    def _time_at(self, stamp: float) -> float:
        later, later_time = self._history[-1]
        for when, time in reversed(self._history):
            if when <= stamp:
                share = (stamp - when) / (later - when) if later > when else 0.0
                return time + share * (later_time - time)
            later, later_time = when, time
        return later_time
