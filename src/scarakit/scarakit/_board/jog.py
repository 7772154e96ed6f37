"""A jog on a board, as a stream of short `$J=` moves.

Only time that has already passed is turned into moves. So the arm goes as far as it was asked and
no further, and it stops by itself if the program or the cable fails.
"""

from __future__ import annotations

import math
import time

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._board.dialogue import Dialogue, Exchange
from scarakit._board.motors import plain
from scarakit._board.wire import CANCEL_JOG
from scarakit._control.outcome import Outcome
from scarakit._control.settings import Settings
from scarakit._geometry import Array
from scarakit._limits.limits import limits_of
from scarakit._limits.validity import Validity
from scarakit._sources.jog_speed import Governor, JogCaps, JogRequest

_INCREMENT = 0.025  # s of motion in one move; shorter answers sooner, and needs more lines
_LEAD = 0.075  # s that gather before the first, as the board needs some to keep its speed
_RUN_OUT = 0.4  # s after the last, when a board that is slower than the cell says is told to stop
# The most for an arm that is not homed, and so cannot be kept from its joints' ends.
_UNHOMED_SPEED = {"rad": 0.2, "m": 0.01}
_UNHOMED_SHARE = 0.25  # of a joint's speed limit
_LEAST_FEED = 1.0  # units a minute; GRBL goes no slower
_MOST_OWED = 2 * _LEAD  # s of motion that may gather, so that a stall is not made up afterwards


class BoardJog:
    """One jog, from its first request until the board stands.

    `request` is what is asked now; None lets go. `heard` is when it was last renewed. `q` are the
    joint values after all that has been sent, or None for an arm that is not homed.
    """

    def __init__(self, arm: Arm, dialogue: Dialogue, settings: Settings, q: Array | None):
        self._arm, self._dialogue, self._settings, self.q = arm, dialogue, settings, q
        self.request: JogRequest | None = None
        self.heard = time.monotonic()
        self.outcome: Outcome | None = None
        self._safe = safe = limits_of(arm).safe
        self._governor = Governor(arm, safe, safe.acceleration.tolist(), _INCREMENT)
        self._validity = None if q is None else Validity(arm, q)
        self._last: JogRequest | None = None
        self._owed = 0.0  # s of the last request that have not been sent
        self._position = np.zeros(0)  # of the motors, after all that has been sent

    @property
    def message(self) -> str:
        """The reason why the jog is held back; empty if it is not."""
        return self._governor.message

    def take_obstacles(self, arm: Arm) -> None:
        """Keep clear of this arm's obstacles from now on."""
        self._governor.take_obstacles(arm)
        self._validity = None if self.q is None else Validity(arm, self.q)

    def run(self) -> Exchange[None]:
        """Send moves until the jog has been let go, and the board stands."""
        dialogue, wire, before = self._dialogue, self._dialogue.wire, time.monotonic()
        self._last, sent_at, answered_at = self.request, -math.inf, math.inf
        for _ in dialogue.prepare():
            before = self._count(before)
            yield
        assert dialogue.position is not None
        self._position = dialogue.position if self.q is None else dialogue.motors.matrix @ self.q
        while True:
            now = before = self._count(before)
            flowing = now - sent_at < _LEAD
            if self._owed >= (_INCREMENT if flowing else _LEAD) or (
                self._owed and not self.request
            ):
                self._send()
                sent_at = now
            if self.request or not wire.quiet:
                answered_at = math.inf
            elif wire.reports > answered_at and wire.status and wire.status.state != "Jog":
                return
            else:  # only a report from after the last answer can tell
                answered_at = min(answered_at, wire.reports)
            if not self.request and now - max(sent_at, self.heard) > _RUN_OUT:
                wire.press(CANCEL_JOG)
            yield

    def _count(self, before: float) -> float:
        """Add the time that has passed under the request. Returns the time."""
        now, lapse = time.monotonic(), self.heard + self._settings.jog_timeout
        if self.request:
            self._last = self.request
            self._owed = min(self._owed + max(min(now, lapse) - before, 0.0), _MOST_OWED)
            self.request = self.request if now < lapse else None
        return now

    def _send(self) -> None:
        """Turn the time that is owed into moves. It is dropped if lines still wait for room."""
        wire, motors = self._dialogue.wire, self._dialogue.motors
        count = max(int(self._owed / _INCREMENT), 1)
        seconds, self._owed = self._owed / count, 0.0
        for _ in range(count * (not wire.backlog)):
            step = motors.matrix @ self._step(seconds)
            if step.any():
                self._position = self._position + step
                feed = max(60 * float(np.linalg.norm(step)) / seconds, _LEAST_FEED)
                wire.send(" ".join(["$J=G90", *motors.words(self._position), f"F{plain(feed, 1)}"]))

    def _step(self, seconds: float) -> Array:
        """Advance `q` by so many seconds, and return the step; zeros if it is not allowed.

        With the joints' rates f(q), the midpoint rule gives the step dt f(q + dt / 2 f(q)).
        """
        if self.q is None or self._validity is None:
            return seconds * self._unhomed_rates()
        step = seconds * self._rates(self.q + seconds / 2 * self._rates(self.q))
        if not self._validity.allows_line(self.q.tolist(), (self.q + step).tolist()):
            return np.zeros(len(step))
        self.q = self.q + step
        return step

    def _rates(self, q: Array) -> Array:
        assert self._last
        settings = self._settings
        caps = JogCaps(settings.max_jog_speed, settings.max_jog_turn_speed, settings.speed_scale)
        return np.array(self._governor.rates(self._last, q.tolist(), caps))

    def _unhomed_rates(self) -> Array:
        """Return the joints' rates that were asked for, all slowed alike to the unhomed limits."""
        assert self._last
        slow = [_UNHOMED_SPEED[unit] for unit in self._arm._units]
        top = np.minimum(slow, _UNHOMED_SHARE * self._safe.speed)
        excess = max(float((np.abs(self._last.values) / top).max()), 1.0)
        return np.array([self._settings.speed_scale * rate / excess for rate in self._last.values])
