"""When positions are sent at all, and from where they start.

A position from long ago would pull a restarted or hand-moved arm back with a jump. But to follow
the measurement instead would walk a sagging arm to the floor. So an arm that is not where it is
held is sent nothing, until it is next asked to move.
"""

from __future__ import annotations

from scarakit._arm.arm import Arm
from scarakit._control.guard import Guard
from scarakit._control.settings import Settings
from scarakit._control.tracking import tool_distance

_LAST_HOLD = 0.2  # s for which a position is still sent to an arm that has gone silent
_DISPLACED_FOR = 0.5  # s after which a resting arm that is elsewhere counts as moved


class Hold:
    def __init__(self, arm: Arm, settings: Settings, guard: Guard):
        self._arm, self._settings, self._guard = arm, settings, guard
        self.anchored = False  # whether the guard knows where the arm is
        self.released = False
        self.strayed = False  # the arm did not follow, so the last command must not stand
        self._last_sound = 0.0  # when the arm last moved, or was seen where it is held

    def anchor(self, measured: list[float], now: float) -> None:
        self._guard.anchor(measured)
        self.anchored, self.released, self.strayed, self._last_sound = True, False, False, now

    def position(
        self, measured: list[float] | None, now: float, *, moving: bool
    ) -> list[float] | None:
        """The position command, if one is to be sent. `measured` is None where it is stale."""
        guard, settings = self._guard, self._settings
        if moving:
            self._last_sound, self.released = now, False
        elif measured is None:
            self.anchored = abs(now - self._last_sound) <= _LAST_HOLD + settings.state_timeout
        elif self.released:
            guard.anchor(measured)
        elif not self.strayed and self._distance(measured) <= settings.max_following_error:
            self._last_sound = now
        elif abs(now - self._last_sound) > _DISPLACED_FOR:
            displaced = not self.strayed
            self.anchor(measured, now)
            self.released = displaced
        return guard.positions() if self.anchored and not self.released else None

    def _distance(self, measured: list[float]) -> float:
        return tool_distance(self._arm._task_error(self._guard.commanded, measured))
