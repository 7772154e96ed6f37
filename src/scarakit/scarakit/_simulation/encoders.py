"""Mock encoders: from where the joints are to what a drive reports."""

from __future__ import annotations

import math
import random

from scarakit._arm.arm import Arm
from scarakit._control.drive import DriveState
from scarakit._simulation.settings import MockSettings

_LONGEST_TRAVEL = 1.0  # m over which a slide's counts are spread at most, as it may have no ends


class Encoders:
    """All joints' encoders, with noise, finite counts and faults.

    The noise is seeded, so a run can be repeated.
    """

    def __init__(self, arm: Arm, settings: MockSettings):
        self._names, self._settings = arm.joint_names, settings
        self._turns = [math.tau * (unit == "rad") for unit in arm._units]
        travels = [min(travel, _LONGEST_TRAVEL) for travel in (arm.upper - arm.lower).tolist()]
        self._spans = [turn or travel for turn, travel in zip(self._turns, travels, strict=True)]
        self._random = random.Random(0)
        self._last: list[float] = []

    def read(self, positions: list[float], now: float) -> DriveState | None:
        """Return the reading of these positions; None in the gap that ends each `gap_every`."""
        s = self._settings
        if s.noise:
            positions = [q + self._random.gauss(0.0, s.noise) for q in positions]
        if s.encoder_bits:
            counts = [span / 2**s.encoder_bits for span in self._spans]
            positions = [
                count * round(q / count) for q, count in zip(positions, counts, strict=True)
            ]
        if s.frozen or s.wrapped or s.zeros:
            rows = zip(self._names, positions, self._last or positions, self._turns, strict=True)
            positions = [
                q if s.faulty_joint not in ("", name) else self._false(q, last, turn)
                for name, q, last, turn in rows
            ]
        self._last = positions
        if s.gap and now % s.gap_every >= s.gap_every - s.gap:
            return None
        return DriveState(positions, now + s.clock_offset)

    def _false(self, true: float, last: float, turn: float) -> float:
        """The reading of a faulty joint: frozen, zero, or wrapped by a turn."""
        return last if self._settings.frozen else 0.0 if self._settings.zeros else true + turn
