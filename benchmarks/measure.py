"""What every benchmark shares: a row of the report, and timing that is fair on a noisy machine."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target
    lost: bool = False  # whether a peer that does the same work is better

    def __str__(self) -> str:
        """As a row of a Markdown table."""
        verdict = [] if self.met is None else ["met" if self.met else "**missed**"]
        verdict += ["**a loss**"] * bool(self.lost)
        cells = self.work, self.ours, self.peer, self.ratio, self.target, ", ".join(verdict)
        return f"| {' | '.join(cells)} |"


def median_seconds(rivals: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each rival's median time. They take turns, so that a slow spell hits all of them."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for work in rivals.values():
        work()
    for _ in range(rounds):
        for name, work in rivals.items():
            began = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - began)
    return {name: statistics.median(taken) for name, taken in times.items()}


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:  # what rounds to 1000 has the larger unit
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs" if seconds >= 1e-6 else f"{seconds / 1e-9:.0f} ns"
