"""The watch on one joint: its readings, compared with its commands.

A healthy drive may be late by anything up to `max_lag`, so at speed a reading is far from the
latest command without any fault. The watch therefore keeps two distances:

- The error is the reading less the command of one measured latency ago. The feedback uses it.
- The slip is the part of the reading's distance from its commands that no lag up to `max_lag`
  explains. It is 0 for a drive that is only late.

With the tolerance being `max_following_error` in the joint's unit, there are three faults:

- A jump: the reading changes by a tolerance more than the joint's speed explains.
- A stall: the reading stands while the commands leave it by over half a tolerance.
- A stray: the slip exceeds the tolerance.

A velocity drive never goes exactly as far as it is told. So as it moves it earns a credit, a share
of its travel. Slip that comes gradually is paid for from that credit, and is taken as drift: the
joint's origin is shifted by it, and it is no fault.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum

from scarakit._control.sensing.history import History
from scarakit._control.sensing.latency import HIGH_PASS, Latency
from scarakit._control.settings import Settings

EARLY_CYCLES = 2  # by which an arm may seem to be ahead of its commands, as its stamps are rough
# The next two are shares of `max_following_error`.
_PROGRESS = 1 / 8  # a reading that has changed by this much shows that the joint moves
_STALL = 1 / 2  # commands that have left a standing reading by this much show that it does not
_LEAST_STALL_TIME = 0.2  # of `max_lag`; a command that is late once is no jam
_LEAST_STALL_READINGS = 2  # as a single reading may only be a repeated one
_RECENT = (0.0, 0.25, 0.5, 0.75, 1.0)  # shares of `max_lag` ago, at which commands are looked up
_DRIFT = 0.25  # of its travel, by which a velocity drive may gain or lose
_COARSEST_PROGRESS = 0.001  # m, for a `max_following_error` that is very large
_GRADUAL = 0.5  # of the tolerance; slip beyond this has come too fast to be drift
# Times its last pause for which a reading may stand again, so that a coarse or slow encoder is not
# taken for a jam.
_STAND_MARGIN = 1.5
# The lag allowed is at least the time that a reading has stood over this, as a joint that starts
# from rest may take longer than the latency.
_STAND_DIVISOR = 3


class Finding(Enum):
    """A fault of a joint that does give readings. The gravest comes first."""

    JUMP = "its reading has changed faster than the joint can have moved"
    STALL = "its reading stands while its commands go on"
    STRAY = "it is farther from its commands than a late drive would be"


@dataclass(slots=True, eq=False)
class JointWatch:
    """The comparison of one joint's readings with its commands.

    The joint should be at `origin` + its commanded travel, or on its way there. Distances are in
    the joint's unit, rad or m; times `lever`, they are metres at the tool.
    """

    index: int
    lever: float
    _max_speed: float
    _settings: Settings
    _history: History
    _latency: Latency
    tolerance: float = field(init=False)  # `max_following_error`
    _progress: float = field(init=False)
    _early: float = field(init=False)  # s
    reading: float = math.nan
    time: float = -math.inf
    origin: float = math.nan  # unknown until the first request
    resolution: float = math.inf  # the smallest change of the reading so far
    error: float = 0.0  # the reading, less the command that it should show by now
    residual: float = 0.0  # the same when the reading last changed; one that stands tells nothing
    offset: float = 0.0  # the same when the last motion ended
    slip: float = 0.0  # the part of its distance from the commands that no lag explains
    jump: float = 0.0  # the size of a jump, until the reading returns
    untimed: int = 0  # readings to come whose times mean nothing, as the clock was lost
    _jumped_from: float = math.nan
    _rate: float = 0.0  # of the reading, when it last changed; unknown after a gap
    stalled: bool = False  # from a stall until the reading moves again
    changed_at: float = -math.inf  # by anything at all
    moved_at: float = -math.inf  # by real progress
    trail: float = 0.0  # behind the commands; it and their speed are high-passed, for the latency
    speed: float = 0.0
    _last_trail: float = 0.0
    _last_speed: float = 0.0
    _commanded: float = 0.0
    _lag_up: float = 0.0  # how far a late joint may trail commands that go up
    _lag_down: float = 0.0
    _excused: float = 0.0  # slip that was accepted at a request, and may only shrink
    _credit: float = 0.0  # slip that may be written off as drift
    # Since the last progress: the reading and the commands then, the least error, the readings
    # that have come, and how long the joint had stood before.
    _anchor: float = math.nan
    _anchor_commanded: float = math.nan
    _least_gap: float = math.inf
    _readings: int = 0
    _last_stand: float = math.inf

    def __post_init__(self) -> None:
        self.tolerance = self._settings.max_following_error / self.lever
        self._progress = min(_PROGRESS * self.tolerance, _COARSEST_PROGRESS / self.lever)
        self._early = EARLY_CYCLES / self._settings.rate

    def take(self, reading: float, time: float, commanded: float, late: float) -> Finding | None:
        """Judge a new reading, and return its fault, if any.

        `commanded` is the commanded travel at the reading's time, and `late` that of one latency
        earlier.
        """
        change, elapsed = reading - self.reading, time - self.time
        ahead, before = reading - self.origin - commanded, self.error
        continuous = 0 < elapsed <= self._settings.state_timeout
        speed = (commanded - self._commanded) / elapsed if continuous else 0.0
        self.reading, self.time, self._commanded = reading, time, commanded
        self.error = error = ahead + commanded - late
        slip = self._unexplained(ahead, speed, elapsed)
        self.slip = slip = self._beyond_recent(slip) if abs(slip) > self._progress else slip
        if continuous:
            self._high_pass(-ahead, speed, commanded - late, elapsed)
        if change:
            step, unchanged_for = abs(change), time - self.changed_at
            self.changed_at, self.residual = time, error
            if step < self.resolution:
                self.resolution = step
            sudden = step > self.tolerance or abs(error - before) > self.tolerance
            if (
                sudden
                and not self.untimed
                and self._jumps(change, before, speed, unchanged_for, elapsed)
            ):
                return Finding.JUMP
            self._rate = change / unchanged_for if continuous and unchanged_for > 0 else math.nan
        elif math.isnan(self._rate):
            self._rate = 0.0
        if self.untimed:
            self.untimed -= 1
        if self.jump and self._has_returned():
            self.jump = 0.0
        if not abs(reading - self._anchor) < self._progress:
            self._advance()
        elif self._stalls():
            self.stalled = True
            return Finding.STALL
        return self._judge_slip() if slip else None

    def excuse(self, seconds: float) -> None:
        """Allow for the joint to have run on, at its recent speed for this long.

        One with no acceleration to spare cannot make that good before it stands, by when the
        allowance has faded by half.
        """
        way = max(self._lag_up, self._lag_down)
        more = 2 * way * seconds / self._settings.max_lag
        self._lag_up, self._lag_down = (
            min(self._lag_up + more, way),
            min(self._lag_down + more, way),
        )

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
        self.origin = self.reading - self._history.latest[self.index]
        self.error = self.residual = self.slip = self._least_gap = 0.0

    def begin(self) -> None:
        """Start a motion, with the joint as it is."""
        self.residual, self._excused = (0.0, abs(self.slip)) if self.stalled else (self.error, 0.0)
        self._last_stand, self._credit, self.jump, self.offset = math.inf, 0.0, 0.0, 0.0
        self.trail = self.speed = self._last_speed = 0.0
        self._last_trail = self.origin + self._commanded - self.reading
        if self.stalled:
            self._least_gap = abs(self.error)

    def _unexplained(self, ahead: float, speed: float, elapsed: float) -> float:
        """Return the slip: the part of `ahead`, the reading less its command, that no lag explains.

        A late joint may trail by the commands' speed x max_lag. That allowance fades with a time
        constant of 2 max_lag, as slowly as a lagging joint catches up.
        """
        max_lag = self._settings.max_lag
        fading = max_lag / (max_lag + abs(elapsed) / 2)
        up, down, lag = self._lag_up * fading, self._lag_down * fading, speed * max_lag
        self._lag_up = up = lag if lag > up else up
        self._lag_down = down = -lag if -lag > down else down
        if speed > 0:
            down += speed * self._early
        else:
            up -= speed * self._early
        return ahead + up if ahead < -up else ahead - down if ahead > down else 0.0

    def _has_returned(self) -> bool:
        """Whether it is back from a jump: at its commands, or before any, where it was."""
        way = self.reading - self._jumped_from if math.isnan(self.origin) else self.error
        return abs(way) < self.tolerance

    def _beyond_recent(self, slip: float) -> float:
        """Cap the slip at the way from the reading to the range of the recent commands."""
        times = [self.time - share * self._settings.max_lag for share in _RECENT]
        recent = [self.origin + self._history.at(time)[self.index] for time in times]
        beyond = self.reading - min(max(self.reading, min(recent)), max(recent))
        return min(slip, beyond, key=abs)

    def _jumps(
        self, change: float, error_before: float, speed: float, unchanged_for: float, elapsed: float
    ) -> bool:
        """Whether a change neither follows the commands nor keeps the joint's own speed.

        A change towards the commands is a joint that catches up. One from exactly zero, before
        any command, is a drive that has only now read its encoders.
        """
        before = self.reading - change
        if abs(self.error) <= abs(error_before) or (math.isnan(self.origin) and not before):
            return False
        if self.jump and self._has_returned():
            return False
        if 0 < elapsed <= self._settings.state_timeout and not math.isnan(self._rate):
            seconds = min(unchanged_for, self._settings.max_lag + elapsed)
            surprise = min(abs(change - self._rate * seconds), abs(self.error - error_before))
            possible = max(abs(self._rate), abs(speed)) * seconds  # if a stamp is one reading off
        else:  # unseen, it may have done anything that it can
            surprise, possible = abs(change), self._max_speed * abs(elapsed)
        if surprise <= self.tolerance + possible:
            return False
        self._jumped_from = self._jumped_from if self.jump else before
        self.jump, self._credit, self._rate = change, 0.0, 0.0
        return True

    def _high_pass(self, trail: float, speed: float, ahead_of_late: float, elapsed: float) -> None:
        """Filter the trail and the commands' speed, for the estimate of the latency.

        Each goes through the first-order high-pass y = T / (T + dt) (y + x - last x), where T is
        `HIGH_PASS` and dt is `elapsed`.
        """
        latency = self._latency.seconds
        if latency > elapsed:  # then the trail is the latency times the mean speed over it
            speed = ahead_of_late / latency
        kept = HIGH_PASS / (HIGH_PASS + elapsed)
        self.trail = kept * (self.trail + trail - self._last_trail)
        self.speed = kept * (self.speed + speed - self._last_speed)
        self._last_trail, self._last_speed = trail, speed

    def _advance(self) -> None:
        """Note that the reading shows progress, for which a velocity drive earns credit."""
        reading, commanded = self.reading, self._commanded
        hidden = self._lag_up + self._lag_down + self._progress  # drift that may yet show
        if self._credit < hidden and self._settings.command_interface == "velocity":
            travel = min(abs(reading - self._anchor), abs(commanded - self._anchor_commanded))
            self._credit = min(hidden, self._credit + _DRIFT * travel)
        self._anchor, self._anchor_commanded = reading, commanded
        self._last_stand, self.moved_at = self.time - self.moved_at, self.time
        self._least_gap, self._readings, self.stalled = abs(self.error), 0, False

    def _judge_slip(self) -> Finding | None:
        """Take gradual slip as drift, as far as the credit goes, and report too much as a stray."""
        slip = abs(self.slip)
        gradual = (
            slip < self.tolerance * _GRADUAL and abs(self.error) < self._least_gap + self._progress
        )
        if self._credit and gradual and not self.jump:
            distance = min(slip, self._credit)
            self._credit -= distance
            self.shift(math.copysign(distance, self.slip))
        if slip < self._excused:
            self._excused = slip
        return Finding.STRAY if slip > self.tolerance + self._excused else None

    def _stalls(self) -> bool:
        """Whether the commands have left a reading that stands, by more than a lag explains."""
        gap = abs(self.error)
        self._readings += 1
        if gap < self._least_gap:
            self._least_gap = gap
        allowed = self._least_gap + _STALL * self.tolerance
        if not gap > allowed:
            return False
        allowed += min(self.resolution, (1 - _STALL) * self.tolerance)
        stood, max_lag = self.time - self.moved_at, self._settings.max_lag
        if self._readings < _LEAST_STALL_READINGS or stood < _LEAST_STALL_TIME * max_lag:
            return False
        # A joint that starts from rest, or whose reading comes in steps, has all of the lag.
        lag = min(
            max(self._latency.bound, _STAND_MARGIN * self._last_stand, stood / _STAND_DIVISOR),
            max_lag,
        )
        late = self._history.at(self.time - lag)[self.index]
        waited = stood + self._latency.seconds > lag
        return waited and abs(self.origin + late - self.reading) > allowed
