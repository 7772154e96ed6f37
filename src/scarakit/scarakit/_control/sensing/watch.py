"""One joint's readings, held against its commands."""

from __future__ import annotations

import math
from enum import Enum

from scarakit._control.sensing.history import History
from scarakit._control.sensing.latency import HIGH_PASS, Latency
from scarakit._control.settings import Settings

EARLY_CYCLES = 2  # by which an arm may seem to be ahead of its commands, as its stamps are rough
# The next two are shares of `max_following_error`.
_PROGRESS = 1 / 8  # a reading that has changed by this much shows that the joint moves
_STALL = 1 / 2  # commands that have left a standing reading by this much show that it does not
_LEAST_STALL_TIME = 0.3  # of `max_lag`; a command that is late once is no jam
_LEAST_STALL_READINGS = 3
_DRIFT = 0.25  # of its travel, by which a velocity drive may gain or lose
_COARSEST_PROGRESS = 0.001  # m, for a `max_following_error` that is very large


class Finding(Enum):
    """What can be wrong with a joint that does give readings."""

    JUMP = "its reading has changed faster than the joint can have moved"
    STALL = "its reading stands while its commands go on"
    STRAY = "it is farther from its commands than a late drive would be"


class JointWatch:
    """The joint should be at `origin` + its commanded travel, or on its way there.

    Distances are compared as metres at the tool: the joint's own units times its `lever`.
    """

    def __init__(
        self, index: int, lever: float, settings: Settings, history: History, latency: Latency
    ):
        self._index, self.lever, self._history, self._latency = index, lever, history, latency
        self._max_lag, self._early = settings.max_lag, EARLY_CYCLES / settings.rate
        self._longest_step = settings.state_timeout
        self._drifts = settings.command_interface == "velocity"
        self.tolerance = settings.max_following_error / lever
        self._progress = min(_PROGRESS * self.tolerance, _COARSEST_PROGRESS / lever)
        self.reading, self.time = math.nan, -math.inf
        self.origin = math.nan  # unknown until the first request
        self.resolution = math.inf  # the smallest change of the reading so far
        self.error = 0.0  # the reading, less the command that it should show by now
        self.residual = 0.0  # the same when the reading last changed; one that stands tells nothing
        self.slip = 0.0  # the part of its distance from the commands that no lag explains
        self.jump = 0.0  # the size of the last jump
        self.stalled = False  # from a stall until the reading moves again
        self.changed_at = self.moved_at = -math.inf  # by anything at all, and by real progress
        self.trail = self.speed = 0.0  # both high-passed, for the latency
        self._last_trail = self._last_speed = self._commanded = 0.0
        self._lag_up = self._lag_down = 0.0  # how far a late joint may trail, going up or down
        self._excused = 0.0  # slip that was accepted at a request, and may only shrink
        self._credit = 0.0  # slip that may be written off as drift
        self._anchor = self._anchor_commanded = math.nan  # at the last progress
        self._least_gap, self._last_stand, self._readings = math.inf, math.inf, 0

    def take(self, reading: float, time: float, commanded: float, late: float) -> Finding | None:
        """A new reading, with the commanded travel at its time and one latency earlier."""
        change, elapsed, max_lag = reading - self.reading, time - self.time, self._max_lag
        continuous = 0 < elapsed <= self._longest_step
        speed = (commanded - self._commanded) / elapsed if continuous else 0.0
        self.reading, self.time, self._commanded = reading, time, commanded

        # The allowance for a lag fades as slowly as a lagging joint catches up.
        fading = 2 * max_lag / (2 * max_lag + abs(elapsed))
        up, down, lag = self._lag_up * fading, self._lag_down * fading, speed * max_lag
        self._lag_up = up = lag if lag > up else up
        self._lag_down = down = -lag if -lag > down else down
        ahead, early = reading - self.origin - commanded, speed * self._early
        least, most = (-up, down + early) if speed > 0 else (early - up, down)
        self.slip = slip = ahead - least if ahead < least else ahead - most if ahead > most else 0.0
        before, self.error = self.error, ahead + commanded - late
        size = abs(self.error)

        if continuous:
            self._high_pass(-ahead, speed, commanded - late, elapsed)
        if change:
            step, unchanged_for = abs(change), min(time - self.changed_at, max_lag + elapsed)
            self.changed_at, self.residual = time, self.error
            if step < self.resolution:
                self.resolution = step
            possible = self.tolerance + 2 * (up + down) * unchanged_for / max_lag
            if step > possible and continuous and size > abs(before):
                self.jump = change
                return Finding.JUMP
        if not abs(reading - self._anchor) < self._progress:
            self._advance(commanded, size)
        elif self._stalls(size):
            self.stalled = True
            return Finding.STALL
        if not slip:
            return None
        if (
            self._credit
            and abs(slip) < self.tolerance / 2
            and size < self._least_gap + self._progress
        ):
            self._write_off()
        self._excused = min(self._excused, abs(slip))
        return Finding.STRAY if abs(self.slip) > self.tolerance + self._excused else None

    def shift(self, distance: float) -> None:
        """Take the joint to be this much farther on than its commands have said so far."""
        self._least_gap += abs(self.error - distance) - abs(self.error)
        self.origin += distance
        self.error -= distance
        self.residual -= distance
        self.slip -= distance
        self._last_trail += distance

    def take_reading(self) -> None:
        """Take the joint to be where it reads, at rest."""
        self.origin = self.reading - self._history.latest[self._index]
        self.error = self.residual = self.slip = self._least_gap = 0.0

    def begin(self) -> None:
        """A motion starts, with the joint as it is."""
        self.residual, self._excused = (0.0, abs(self.slip)) if self.stalled else (self.error, 0.0)
        self._last_stand, self._credit = math.inf, 0.0
        self.trail = self.speed = self._last_speed = 0.0
        self._last_trail = self.origin + self._commanded - self.reading
        if self.stalled:
            self._least_gap = abs(self.error)

    def _high_pass(self, trail: float, speed: float, ahead_of_late: float, elapsed: float) -> None:
        latency = self._latency.seconds
        if latency > elapsed:  # then the trail is the latency times the mean speed over it
            speed = ahead_of_late / latency
        kept = HIGH_PASS / (HIGH_PASS + elapsed)
        self.trail = kept * (self.trail + trail - self._last_trail)
        self.speed = kept * (self.speed + speed - self._last_speed)
        self._last_trail, self._last_speed = trail, speed

    def _advance(self, commanded: float, gap: float) -> None:
        """The reading shows progress. A velocity drive earns the right to some drift with it."""
        self._least_gap = gap
        if self._drifts and self.moved_at > -math.inf:
            travel = min(abs(self.reading - self._anchor), abs(commanded - self._anchor_commanded))
            hidden = self._lag_up + self._lag_down + self._progress  # drift that may yet show
            self._credit = max(self._credit, min(self._credit + _DRIFT * travel, hidden))
        self._anchor, self._anchor_commanded = self.reading, commanded
        self._last_stand, self.moved_at = self.time - self.moved_at, self.time
        self._readings, self.stalled = 0, False

    def _write_off(self) -> None:
        """Take slip that comes little by little for drift, as far as the joint has earned it."""
        distance = min(abs(self.slip), self._credit)
        self._credit -= distance
        self.shift(math.copysign(distance, self.slip))

    def _stalls(self, gap: float) -> bool:
        """Whether the commands have left a reading that stands, by more than a lag explains."""
        self._readings += 1
        if gap < self._least_gap:
            self._least_gap = gap
        allowed = self._least_gap + _STALL * self.tolerance
        if not gap > allowed:
            return False
        allowed += min(self.resolution, (1 - _STALL) * self.tolerance)
        stood = self.time - self.moved_at
        if self._readings < _LEAST_STALL_READINGS or stood < _LEAST_STALL_TIME * self._max_lag:
            return False
        # A joint that starts from rest, or whose reading comes in steps, has all of the lag.
        lag = min(max(self._latency.bound, 1.5 * self._last_stand, stood / 3), self._max_lag)
        late = self._history.at(self.time - lag)[self._index]
        return stood > lag and abs(self.origin + late - self.reading) > allowed
