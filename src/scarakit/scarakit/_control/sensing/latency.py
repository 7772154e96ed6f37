"""Measures how late the arm follows its commands, so that the feedback does not fight the delay.

Feedback alone would make up the lag on a straight, and then overshoot the next corner by it. An arm
that is late by L trails its commands by L times their speed. Only changes of speed tell that from
a drive's drift, so L is the least-squares ratio of the two signals, each high-passed.

With v a joint's commanded speed and d its trail (command less reading), both in metres at the tool,
and with the sums over joints and readings:

    L = sum(d v dt) / (sum(v^2 dt) + _PRIOR)

Both sums are scaled down whenever the second passes `_MEMORY`, so that old motion is forgotten.
"""

from __future__ import annotations

HIGH_PASS = 0.1  # s, the filter's time constant: a start or a stop passes, and slow drift does not
_PRIOR = 1e-5  # m^2/s, in favour of no latency: about one start to 15 mm/s
_NEGLIGIBLE = 1e-5  # s; less counts as no latency, which saves a look-up in each cycle
_MEMORY = 0.2  # m^2/s: about sixty starts to 0.25 m/s
_ENOUGH_SIGNAL = 20 * _PRIOR  # m^2/s, from which the prior lowers the estimate by under 5%
_ENOUGH_LAGS = 3  # the arm has been watched moving for this many of the longest allowed lag


class Latency:
    """The running estimate of the latency, between `least` and `most` seconds.

    `seconds` is negative where the stamps make the arm seem early.
    """

    def __init__(self, least: float, most: float):
        self._least, self._most = least, most
        self.seconds = 0.0
        self._sums = self._saved = (0.0, 0.0, 0.0)  # trail x speed, speed^2, and time

    @property
    def bound(self) -> float:
        """The most that the arm may be late by: the allowed lag, until the latency is known.

        A drive with a long latency smears its motion as well, so the margin grows with it.

        Once known, it is L (1 + 2 (L / most)^2), and never more than `most`.
        """
        _, square, time = self._sums
        if square < _ENOUGH_SIGNAL or time < _ENOUGH_LAGS * self._most:
            return self._most
        late = max(self.seconds, 0.0)
        return min(late * (1 + (late / self._most) ** 2 * 2), self._most)

    def add(self, product: float, square: float, elapsed: float) -> None:
        """Take the joints' sums of trail x speed and of speed^2, which held for `elapsed`."""
        products, squares, time = self._sums
        products += product * elapsed
        squares += square * elapsed
        if squares > _MEMORY:
            products, squares = products * _MEMORY / squares, _MEMORY
        self._sums = products, squares, time + elapsed
        late = products / (squares + _PRIOR)
        self.seconds = min(max(late, self._least), self._most) if abs(late) > _NEGLIGIBLE else 0.0

    def save(self) -> None:
        """Remember what is known before a motion."""
        self._saved = self._sums

    def restore(self) -> None:
        """Unlearn the present motion: a blocked arm looks like a late one."""
        self._sums = self._saved
        self.add(0.0, 0.0, 0.0)
