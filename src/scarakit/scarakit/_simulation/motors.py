"""Mock motors: drives with limits, a watchdog, delay and lag, which can jam.

Each joint's drive works on a velocity. A command waits for the `delay`, and then sets the wanted
velocity; a stream of positions is first differentiated into one. The driven velocity follows it
within the limits of speed and acceleration, and is integrated. Last comes a first-order `lag`. The
watchdog stops a drive that has had no command for `command_timeout`.

Commands may come at any time, so acceleration is limited by a budget: the change of speed that a
joint may still make, which grows by its acceleration limit x the time.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError
from scarakit._motion.piecewise import Piecewise
from scarakit._simulation.settings import MockSettings

_STREAM_GAP = 0.1  # s between two positions, above which they are not of one stream
_ENDED = 3  # usual intervals without a position, after which a stream has ended and is not late
# the share of a position's lateness that shifts the stream's beat; small against jitter
_LOCKING = 0.1
# Intervals by which a position may be off the beat; any more shifts the beat at once. A drive aims
# ahead by its own speed x the jitter, so at `_CATCH_UP` intervals it would run away.
_MOST_JITTER = 1.0
_MISSED_CYCLES = 250  # unread cycles that are made up at most, which bounds the work after a pause
_AVERAGING = 0.02  # the weight of the newest gap in the stream's mean interval: a mean of about 50
_LARGEST = 1e100  # of a command's value; more is refused, as it could overflow
_SAME_TIME = 1e-12  # s; a command that is due within this is due now, but for rounding
_MISSED_AFTER = 1.9  # periods without a reading, from which a cycle is missed and not just late
_CATCH_UP = 4  # intervals over which a drive makes up what it is behind; fewer is jerkier


class Motors:
    """The drives of all joints. A command acts when it is due, not at the next reading."""

    def __init__(self, arm: Arm, settings: MockSettings, start: Sequence[float]):
        self._settings, self._names = settings, arm.joint_names
        limits = arm.lower, arm.upper, arm.max_speed, arm.max_acceleration
        self._joints = [
            _Drive(q, *row) for q, *row in zip(start, *(a.tolist() for a in limits), strict=True)
        ]
        self._pending: deque[tuple[float, Sequence[float], bool]] = deque()
        self._time = self._last_reading = self._earned_at = math.nan
        self._last_command = -math.inf
        self._curve: Piecewise | None = None  # a trajectory, against the time
        self._interval = 1 / settings.rate  # between position commands, on average
        self._jitter = 0.0  # s by which the last one came later than their steady beat

    def command(self, values: Sequence[float], now: float, *, positions: bool = False) -> None:
        """Queue velocities, or `positions`, to act after the delay. Raises InputError if bad."""
        if len(values) != len(self._joints) or not all(abs(value) < _LARGEST for value in values):
            raise InputError(
                f"a command needs {len(self._joints)} finite numbers, got {list(values)[:9]}"
            )
        self._curve = None
        self._pending.append((now + self._settings.delay, values, positions))
        self._advance(now)

    def follow(self, curve: Piecewise) -> None:
        """Take a trajectory in place of commands, as a trajectory controller does."""
        self._curve, self._last_command = curve, -math.inf
        self._pending.clear()

    def read(self, now: float) -> tuple[list[float], list[float]]:
        """Move on to `now`, and return positions and velocities. Call it once in every cycle."""
        settings = self._settings
        if self._curve and now > self._time:
            targets = self._curve(np.array([now - settings.delay]))[0][:, 0].tolist()
            for joint, target in zip(self._joints, targets, strict=True):
                joint.reach(target, now - self._time, settings.enforce_limits)
        self._advance(now)
        self._tick(now)
        return [joint.position for joint in self._joints], [
            joint.velocity for joint in self._joints
        ]

    def _tick(self, now: float) -> None:
        """Run the drive's cycle: its speed may change anew, and a stream that has ended is held."""
        limited, ended = (
            self._settings.enforce_limits,
            now - self._last_command > _ENDED * self._interval,
        )
        self._earn(now)
        for joint in self._joints:
            if joint.target is not None and ended:
                joint.aim(joint.target, self._interval, limited)
            joint.respond(limited)
        self._last_reading = now

    def _earn(self, now: float) -> None:
        """Add acceleration x time to each budget, up to that of one cycle or of the time passed."""
        elapsed, self._earned_at = max(now - self._earned_at, 0.0), now
        most = max(elapsed, 1 / self._settings.rate)
        for joint in self._joints:
            joint.budget = min(
                joint.budget + joint.acceleration * elapsed, joint.acceleration * most
            )

    def _advance(self, now: float) -> None:
        """Move on to `now`, applying each queued command at its time."""
        if math.isnan(self._time):
            self._time = self._last_reading = self._earned_at = now
        if now < self._time:  # the clock has jumped back: forget every command, and stand
            self._pending.clear()
            self._time, self._last_reading, self._last_command = now, now, -math.inf
            for joint in self._joints:
                joint.wanted, joint.target = 0.0, None
        while self._pending and self._pending[0][0] <= now + _SAME_TIME:
            due, values, positions = self._pending.popleft()
            self._run_until(min(due, now))
            self._apply(values, positions)
        self._run_until(now)

    def _run_until(self, time: float) -> None:
        """Move on to `time`, with the drive's cycles that nobody has read, unless too many."""
        period = 1 / self._settings.rate
        while _MISSED_AFTER * period < time - self._last_reading < _MISSED_CYCLES * period:
            self._integrate(tick := self._last_reading + period)
            self._tick(tick)
        self._integrate(time)

    def _apply(self, values: Sequence[float], positions: bool) -> None:
        """Act on a command. Positions also update the estimate of their stream's interval."""
        limited = self._settings.enforce_limits
        gap = self._time - self._last_command
        if positions and gap < _STREAM_GAP:
            jitter = (1 - _LOCKING) * (self._jitter + gap - self._interval)
            most = _MOST_JITTER * self._interval
            self._jitter = min(max(jitter, -most), most)
            self._interval += _AVERAGING * (gap - self._interval)
        else:
            self._jitter = 0.0
        # After a long gap the step may span many lost positions, so its speed goes by the gap.
        long = _ENDED * min(self._interval, 1 / self._settings.rate) < gap < _STREAM_GAP
        interval = max(gap, self._interval) if long else self._interval
        self._last_command = self._time
        self._earn(self._time)
        for joint, value in zip(self._joints, values, strict=True):
            if positions:
                joint.aim(value, interval, limited, self._jitter)
            else:
                joint.wanted, joint.target = value, None
            joint.respond(limited)

    def _integrate(self, time: float) -> None:
        """Move on to `time`. The watchdog acts when it is due, even if this process was asleep."""
        due = self._last_command + (self._settings.command_timeout or math.inf)
        if self._time <= due < time:
            self._move(due)
            for joint in self._joints:
                joint.wanted, joint.target = 0.0, None
                joint.budget += joint.acceleration * max(time - due - 1 / self._settings.rate, 0.0)
                joint.respond(self._settings.enforce_limits)
        self._move(time)

    def _move(self, time: float) -> None:
        step, settings = time - self._time, self._settings
        if step > 0:
            self._time = time
            kept = math.exp(-step / settings.lag) if settings.lag else 0.0
            for name, joint in zip(self._names, self._joints, strict=True):
                if settings.jam and settings.faulty_joint in ("", name):
                    joint.block()
                else:
                    joint.move(step, settings.lag, kept, settings.enforce_limits)


class _Drive:
    """One joint's drive: `wanted` is the velocity asked for, `_driven` that within the limits."""

    def __init__(
        self, position: float, lower: float, upper: float, speed: float, acceleration: float
    ):
        self._lower, self._upper, self._speed, self.acceleration = lower, upper, speed, acceleration
        self.position = self._ideal = position  # the second is without the lag
        self.velocity = self.wanted = self._driven = 0.0
        self.target: float | None = None
        self.budget = 0.0  # how much the speed may change now

    def aim(self, target: float, interval: float, limited: bool, jitter: float = 0.0) -> None:
        """Go on at the speed of the stream of positions, and make up for what is behind.

        To have run on while a position came late by `jitter` is no error.
        """
        before = self._ideal if self.target is None else self.target
        behind = before - self._ideal + self._driven * jitter * limited
        catching_up = abs(behind) / (_CATCH_UP * interval)
        if limited:
            catching_up = min(catching_up, math.sqrt(self.acceleration * abs(behind)))
        self.wanted = (target - before) / interval + math.copysign(catching_up, behind)
        self.target = target

    def respond(self, limited: bool) -> None:
        """Take the driven velocity towards the wanted one, as far as the budget allows."""
        if not limited:
            self._driven = self.wanted
            return
        wanted = min(max(self.wanted, -self._speed), self._speed)
        change = min(max(wanted - self._driven, -self.budget), self.budget)
        self._driven = wanted if change == wanted - self._driven else self._driven + change
        self.budget -= abs(change)

    def reach(self, target: float, seconds: float, limited: bool) -> None:
        """Take the velocity that reaches `target` in `seconds`. Only its speed is limited."""
        speed = (target - self._ideal) / seconds
        self.target, self.wanted = (
            None,
            min(max(speed, -self._speed), self._speed) if limited else speed,
        )
        self._driven = self.wanted

    def block(self) -> None:
        """Stand still, as a jammed joint does."""
        self._ideal, self.velocity, self._driven = self.position, 0.0, 0.0

    def move(self, step: float, lag: float, kept: float, limited: bool) -> None:
        """Move for `step` seconds. `kept` is exp(-step / lag), or 0 without a lag."""
        old, driven = self._ideal, self._driven
        self._ideal += driven * step
        if limited:  # the end stops; an arm that starts outside them can only come in
            self._ideal = min(max(self._ideal, min(self._lower, old)), max(self._upper, old))
        elif self.target is not None and (old - self.target) * (self._ideal - self.target) <= 0:
            self._ideal = self.target if (self.target - old) * driven >= 0 else self._ideal
        if self._ideal != old + driven * step:
            driven = (self._ideal - old) / step
            self._driven = 0.0 if limited else self._driven
        # A first-order lag, integrated exactly: the position trails by lag * velocity.
        self.velocity = driven + (self.velocity - driven) * kept
        self.position = self._ideal - lag * self.velocity
