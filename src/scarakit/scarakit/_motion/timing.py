"""Times a path, close to the fastest that the constraints allow.

A run whose pace the joints set is solved as a whole (`optimal`). The others, which hold a set
speed or are very short or long, go to a method whose cost is far lower for each piece (`averaged`).
Either result is audited.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, Mask, steps
from scarakit._limits.limits import Limits
from scarakit._motion.audit import audit
from scarakit._motion.averaged import Averager
from scarakit._motion.memory import remembered
from scarakit._motion.optimal import Run
from scarakit._motion.passes import BLOCK
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows
from scarakit._motion.shaping import ringing

_FEWEST_PIECES, _MOST_PIECES = 8, 2000  # of a run that is solved as a whole
_SHORTEST_RUN = 0.05  # s; a drawing has thousands of such runs, and next to nothing to gain on each
_ROUNDS = 4
# The factor on a run's time that is accepted in place of another round, and after the last.
_SLOWING, _SLOWING_WITHOUT_JERK, _MOST_SLOWING = 1.04, 1.002, 1.05
_QUIETER, _SILENT = 10.0, 2e-6  # a shaped run rings this many times less, or by no more m than this
_FOR_QUIET = 0.8  # the factor on its top speed in each round, until it does


@dataclass(frozen=True, eq=False)
class Timed:
    """The timing of some of a path's pieces, from rest to rest."""

    first: int
    last: int
    timing: Piecewise
    top: Array  # for each piece, the highest speed along the path that the joints allow


def time_path(spline: Piecewise, stop: Mask, ceiling: Array, limits: Limits) -> Iterator[Timed]:
    """`ceiling` bounds each piece's speed along the path. A long path is timed in parts."""
    stops = np.flatnonzero(stop)
    whole = _set_by_joints(spline, stops, ceiling, limits)
    cut = np.append(True, whole[1:] | whole[:-1] | (steps(stops[:-1] // BLOCK) > 0))
    parts = itertools.pairwise(stops[np.append(cut, True)].tolist())
    for (first, last), as_whole in zip(parts, whole[cut].tolist(), strict=True):
        part, begin = spline.part(first, last), spline.breaks[first]
        from_zero = Piecewise(part.breaks - begin, part.coefficients)
        timing, top = _time_part(
            from_zero, stop[first : last + 1], ceiling[first:last], limits, as_whole=as_whole
        )
        yield Timed(first, last, timing.raised(begin), top)


@remembered
def _time_part(
    path: Piecewise, stop: Mask, ceiling: Array, limits: Limits, *, as_whole: bool
) -> tuple[Piecewise, Array]:
    rows = PathRows(path, limits)
    with np.errstate(divide="ignore", over="ignore"):
        if as_whole and (found := (_quiet if limits.resonance else _optimal)(rows, ceiling)):
            return found
        averager = Averager(rows, stop, ceiling)
        return averager.run(), averager.top


def keeps_limits(path: Piecewise, timing: Piecewise, ceiling: Array, limits: Limits) -> bool:
    """Whether a run with this timing does."""
    stops, firsts = np.array([0, path.count]), np.zeros(1, np.intp)
    return not len(audit(PathRows(path, limits), stops, timing, firsts, ceiling).piece)


def _set_by_joints(spline: Piecewise, stops: Indices, ceiling: Array, limits: Limits) -> Mask:
    """For each run, whether it would take less time at its set speed than the joints need."""
    counts = steps(stops)
    chosen: Mask = (counts >= _FEWEST_PIECES) & (counts <= _MOST_PIECES)
    for run in np.flatnonzero(chosen).tolist():
        own = slice(stops[run], stops[run + 1])
        widths = steps(spline.breaks[own.start : own.stop + 1])
        travel = np.abs(limits.matrix @ spline.coefficients[1, :, own]) @ widths
        speed, push = (travel / limits.bounds[:2]).max(axis=1)
        needed = max(speed, 2 * np.sqrt(push))
        chosen[run] = needed > _SHORTEST_RUN and (widths / ceiling[own]).sum() < needed
    return chosen


def _quiet(rows: PathRows, ceiling: Array) -> tuple[Piecewise, Array]:
    """A shaped run, slowed until its bends too leave the arm quiet."""
    limits, stop = rows.limits, np.arange(rows.path.count + 1) % rows.path.count == 0
    assert limits.resonance
    averager = Averager(rows, stop, ceiling)
    timing, top = averager.run(), averager.top
    loud = ringing(rows.path, averager.unshaped, limits.resonance, limits.levers)
    allowed = np.maximum(np.maximum(loud, loud.max() / 2) / _QUIETER, _SILENT)
    for _ in range(_ROUNDS):
        if (ringing(rows.path, timing, limits.resonance, limits.levers) <= allowed).all():
            break
        ceiling = np.minimum(ceiling, _FOR_QUIET * timing.coefficients[1].max())
        timing = Averager(rows, stop, ceiling).run()
    return timing, top


def _optimal(rows: PathRows, ceiling: Array) -> tuple[Piecewise, Array] | None:
    """None if the solver fails, or its grid is too coarse for the path."""
    run, stops = Run(rows, ceiling), np.array([0, rows.path.count])
    enough = _SLOWING if run.limits_jerk else _SLOWING_WITHOUT_JERK
    for round_ in range(_ROUNDS):
        if (timing := run.fastest()) is None:
            return None
        excess = audit(rows, stops, timing, np.zeros(1, np.intp), ceiling)
        slowing = float(excess.slowing.max(initial=1.0))
        if slowing <= (enough if round_ < _ROUNDS - 1 else _MOST_SLOWING):
            return timing.slowed(slowing), run.top
        run.tighten(excess.place, 1 / excess.share)
    return None
