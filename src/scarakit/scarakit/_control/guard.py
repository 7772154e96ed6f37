"""The last word on every command: the joints' position, speed and acceleration limits."""

from __future__ import annotations

import math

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
        rates, settings = self.rates, self._settings
        self.commanded = [q + w * elapsed for q, w in zip(self.commanded, rates, strict=True)]
        self.seen = self.commanded
        if measured is None:
            return
        # The arm may be behind the sum of its commands by as much as a late drive would explain.
        lag = settings.max_lag
        fading = 1 - elapsed / (elapsed + 2 * lag)
        self._recent = [
            max(abs(w) * lag, r * fading) for w, r in zip(rates, self._recent, strict=True)
        ]
        seen = [q + w * age for q, w in zip(measured, rates, strict=True)]
        leashed = [
            at - leash if q < at - leash else at + leash if q > at + leash else q
            for q, at, leash in zip(self.commanded, seen, self._recent, strict=True)
        ]
        if settings.command_interface == "position":
            self.slip = [q - near for q, near in zip(self.commanded, leashed, strict=True)]
            return
        # A velocity drive drifts from that sum, so the rest is written off, and slowly forgotten.
        kept = _SLIP_MEMORY / (_SLIP_MEMORY + elapsed)
        self.slip = [
            kept * s + q - near
            for s, q, near in zip(self.slip, self.commanded, leashed, strict=True)
        ]
        self.commanded, self.seen = leashed, seen

    def forgive(self) -> None:
        """Forget by how much the arm has failed to follow."""
        self.slip = [0.0] * len(self.rates)

    def room(self, joint: int, rate: float) -> float:
        """How far this joint may still go in the direction of `rate`."""
        if rate > 0:
            return self.upper[joint] - max(self.commanded[joint], self.seen[joint])
        return min(self.commanded[joint], self.seen[joint]) - self.lower[joint]

    def limit(self, wanted: list[float], elapsed: float) -> list[float]:
        """Scale the command as a whole, which keeps its direction, and brake before each end."""
        period, last = 1 / self._settings.rate, self.rates
        excess = max([abs(w) / top for w, top in zip(wanted, self.speed, strict=True)])
        if not excess <= 1:
            wanted = [w / excess if math.isfinite(excess) else 0.0 for w in wanted]
        if not math.isfinite(sum(wanted)):
            wanted = [0.0] * len(wanted)
        jolt = max(
            [abs(w - v) / a for w, v, a in zip(wanted, last, self.acceleration, strict=True)]
        )
        if jolt > elapsed:
            wanted = [v + (w - v) * elapsed / jolt for w, v in zip(wanted, last, strict=True)]
        for joint, (rate, braking) in enumerate(zip(wanted, self.acceleration, strict=True)):
            room = self.room(joint, rate)
            if rate and rate * rate / braking + abs(rate) * period > room:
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
