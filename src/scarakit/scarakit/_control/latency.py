"""Measures how late the arm follows its commands, so that the feed-forward can lead by as much.

Feedback alone would make up the lag on a straight, and then overshoot the next corner by it. An arm
that is late by L trails the sum of its commands by L times its speed. Only changes of speed tell
that from a drive's drift, so L is the least-squares ratio of the two signals, each high-passed.
"""

from __future__ import annotations

from scarakit._arm.arm import Arm

_HIGH_PASS = 0.1  # s
_PRIOR = 1e-5  # m^2/s, in favour of no latency: about one start to 15 mm/s
_MEMORY = 0.2  # m^2/s: about sixty starts to 0.25 m/s


class Latency:
    def __init__(self, arm: Arm, most: float):
        self._weights: list[float] = (arm._levers**2).tolist()
        self._most = most
        self.forget()

    def forget(self) -> None:
        self.seconds = self._product = self._square = 0.0
        self.restart()

    def restart(self) -> None:
        """The arm is at rest; what was learnt is kept."""
        self._joints: list[tuple[float, float, float, float]] = []

    def update(self, measured: list[float], age: float, rates: list[float], elapsed: float) -> None:
        """`rates` have been in force for `elapsed`; the measurement is `age` old."""
        fading = _HIGH_PASS / (_HIGH_PASS + elapsed)
        before = self._joints or [(q, 0.0, 0.0, 0.0) for q in measured]
        self._joints = joints = []
        for q, rate, weight, (last, last_rate, trail, change) in zip(
            measured, rates, self._weights, before, strict=True
        ):
            q += rate * age
            trail = fading * (trail + rate * elapsed - (q - last))
            change = fading * (change + rate - last_rate)
            joints.append((q, rate, trail, change))
            self._product += weight * elapsed * trail * change
            self._square += weight * elapsed * change * change
        if self._square > _MEMORY:
            self._product, self._square = self._product * _MEMORY / self._square, _MEMORY
        self.seconds = min(max(self._product / (self._square + _PRIOR), 0.0), self._most)
