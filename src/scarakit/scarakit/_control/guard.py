"""The last word on every command: the joints' position, speed and acceleration limits."""

from __future__ import annotations

import math
from operator import sub, truediv

from scarakit._arm.arm import Arm
from scarakit._control.settings import Settings

_SLIP_MEMORY = 0.5  # s


def stopping_speed(room: float, braking: float, delay: float) -> float:
    """The highest speed that stops within `room`, when the braking starts after `delay`."""
    if room == math.inf:
        return math.inf
    return math.sqrt((braking * delay) ** 2 + 2 * braking * max(room, 0.0)) - braking * delay


class Guard:
    """Also knows where the commands so far will leave the arm, however late the drive follows."""

    def __init__(self, arm: Arm, settings: Settings):
        self._settings = settings
        self.lower: list[float] = arm.lower.tolist()
        self.upper: list[float] = arm.upper.tolist()
        self.speed: list[float] = arm.max_speed.tolist()
        self.acceleration: list[float] = arm.max_acceleration.tolist()
        self.anchor(arm.home.tolist())

    def anchor(self, q: list[float]) -> None:
        """The arm stands still, here."""
        self.commanded = list(q)  # the sum of all commands
        self.seen = list(q)
        self.rates = [0.0] * len(q)
        self._recent = [0.0] * len(q)
        self.forgive()

    def advance(self, elapsed: float, measured: list[float] | None, age: float) -> None:
        """The arm may be behind the sum of its commands by as much as a late drive would explain.

        The rest is `slip`. A velocity drive drifts, so its slip is written off, and fades.
        """
        commanded, seen, slip, recent = self.commanded, self.seen, self.slip, self._recent
        lag, by_position = self._settings.max_lag, self._settings.command_interface == "position"
        fading, kept = 2 * lag / (elapsed + 2 * lag), _SLIP_MEMORY / (elapsed + _SLIP_MEMORY)
        for joint, rate in enumerate(self.rates):
            commanded[joint] = seen[joint] = q = commanded[joint] + rate * elapsed
            if measured is None:
                continue
            leash, earlier = abs(rate) * lag, recent[joint] * fading
            recent[joint] = leash = leash if leash > earlier else earlier
            here = measured[joint] + rate * age
            near = here - leash if q < here - leash else here + leash if q > here + leash else q
            if by_position:
                slip[joint] = q - near
            else:
                slip[joint] = kept * slip[joint] + q - near
                commanded[joint], seen[joint] = near, here

    def forgive(self) -> None:
        """Forget by how much the arm has failed to follow."""
        self.slip = [0.0] * len(self.rates)

    def room(self, joint: int, rate: float) -> float:
        """How far this joint may still go in the direction of `rate`."""
        a, b = self.commanded[joint], self.seen[joint]
        if rate > 0:
            return self.upper[joint] - (a if a > b else b)
        return (a if a < b else b) - self.lower[joint]

    def limit(self, wanted: list[float], elapsed: float) -> list[float]:
        """Scale the command as a whole, which keeps its direction, and brake before each end."""
        period, last = 1 / self._settings.rate, self.rates
        if not math.isfinite(sum(wanted)):
            wanted = [0.0] * len(wanted)
        excess = max(map(abs, map(truediv, wanted, self.speed)))
        if excess > 1:
            wanted = [w / excess for w in wanted]
        jolt = max(map(abs, map(truediv, map(sub, wanted, last), self.acceleration)))
        if jolt > elapsed:
            wanted = [v + (w - v) * elapsed / jolt for w, v in zip(wanted, last, strict=True)]
        for joint, rate in enumerate(wanted):
            if not rate:
                continue
            room, braking = self.room(joint, rate), self.acceleration[joint]
            if rate * rate / braking + abs(rate) * period > room:
                allowed = min(
                    stopping_speed(room, 0.98 * braking, period / 2), max(room, 0) / period
                )
                slowest = math.copysign(1, rate) * last[joint] - braking * elapsed
                wanted[joint] = math.copysign(min(abs(rate), max(allowed, slowest)), rate) + 0.0
        self.rates = wanted
        return wanted

    def positions(self) -> list[float]:
        """Where the arm should be at the end of the coming period."""
        period = 1 / self._settings.rate
        ranges = zip(self.commanded, self.rates, self.lower, self.upper, strict=True)
        return [min(max(q + w * period, min(low, q)), max(high, q)) for q, w, low, high in ranges]
