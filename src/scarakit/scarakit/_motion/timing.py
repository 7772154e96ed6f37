"""Times a path, close to the fastest that the constraints allow.

The geometry is already fixed: `fitting` has made a cubic spline q(s), the joint values against the
distance s along the path. To time it is to choose s(t). With v, a and j for the speed, acceleration
and jerk along the path, and ' for d/ds, the chain rule gives a joint's

    speed           q' v
    acceleration    q' a + q'' v^2
    jerk            q' j + 3 q'' v a + q''' v^3

So each limit of a joint, or of a motor or a torque (`rows`), is a bound on v, a and j at each s.

The words that the timing modules share:

    piece       one cubic of the spline, between two knots
    stop        a knot at which the arm is at rest, such as a sharp corner
    run         the pieces from one stop to the next; each run is timed independently
    timing      s(t), as a piecewise cubic
    ceiling     for each piece, the v at which the tool has the speed that the user set
    top         for each piece, the highest steady v that the joints allow
    slope, bend and twist       q', q'' and q'''

A straight joint move never comes here, as `scurve` has its closed form. For all other paths there
are two methods. A run whose pace the joints set is solved as one optimisation, with the jerk
limits built in (`optimal`). The others, which hold a set speed or are very short or long, go to a
method whose cost is far lower for each piece (`averaged`): it finds the fastest timing without jerk
limits (`passes`), and then averages that over time (`smoothing`). It is also used where the
optimisation fails, and for an arm with a stated resonance (`shaping`).

Both hold the limits only at points of a grid, so `audit` checks the result. Where a limit is
passed, the bounds there are tightened for another round. What is left is removed by slowing the
whole run: k times the time divides speeds by k, accelerations by k^2 and jerks by k^3.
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

# The size of a run for `optimal`: fewer leave it little to gain, and more make its dense solver
# slow.
_FEWEST_PIECES, _MOST_PIECES = 8, 2000
_SHORTEST_RUN = 0.05  # s; a drawing has thousands of such runs, and next to nothing to gain on each
_ROUNDS = 4  # tries at one run; each costs a whole timing and a check of it
# The factor on a run's time that is accepted in place of another round (with jerk limits, and
# without), and after the last. Nearer to 1 gives a quicker motion, and takes longer to plan.
_SLOWING, _SLOWING_WITHOUT_JERK, _MOST_SLOWING = 1.04, 1.002, 1.05
_QUIETER, _SILENT = 10.0, 2e-6  # a shaped run rings this many times less, or by no more m than this
_FOR_QUIET = 0.8  # the factor on its top speed in each round, until it does


@dataclass(frozen=True, eq=False)
class Timed:
    """The timing of the path's pieces from `first` up to but not including `last`, rest to rest."""

    first: int
    last: int
    timing: Piecewise
    top: Array  # for each piece, the highest speed along the path that the joints allow


def time_path(spline: Piecewise, stop: Mask, ceiling: Array, limits: Limits) -> Iterator[Timed]:
    """Time a path, and yield the timings of its parts in order.

    `stop` has an entry for each knot, and `ceiling` bounds each piece's speed along the path. A run
    for `optimal` is a part by itself. The others are gathered into parts of about `BLOCK` pieces,
    so a long path is timed in parts. Each part's time starts at 0.
    """
    stops = np.flatnonzero(stop)
    whole = _set_by_joints(spline, stops, ceiling, limits)
    cut = np.append(True, whole[1:] | whole[:-1] | (steps(stops[:-1] // BLOCK) > 0))
    parts = itertools.pairwise(stops[np.append(cut, True)].tolist())
    for (first, last), as_whole in zip(parts, whole[cut].tolist(), strict=True):
        part, begin = spline.part(first, last), spline.breaks[first]
        # Measured from 0, a part is recognised by `remembered` wherever it lies in the path.
        from_zero = Piecewise(part.breaks - begin, part.coefficients)
        timing, top = _time_part(
            from_zero, stop[first : last + 1], ceiling[first:last], limits, as_whole=as_whole
        )
        yield Timed(first, last, timing.raised(begin), top)


@remembered
def _time_part(
    path: Piecewise, stop: Mask, ceiling: Array, limits: Limits, *, as_whole: bool
) -> tuple[Piecewise, Array]:
    """The timing of one part, and each piece's top speed. `as_whole` marks a single run."""
    rows = PathRows(path, limits)
    with np.errstate(divide="ignore", over="ignore"):
        if as_whole and (found := (_quiet if limits.resonance else _optimal)(rows, ceiling)):
            return found
        averager = Averager(rows, stop, ceiling)
        return averager.run(), averager.top


def keeps_limits(path: Piecewise, timing: Piecewise, ceiling: Array, limits: Limits) -> bool:
    """Whether a single run with this timing keeps the limits and the ceiling."""
    stops, firsts = np.array([0, path.count]), np.zeros(1, np.intp)
    return not len(audit(PathRows(path, limits), stops, timing, firsts, ceiling).piece)


def _set_by_joints(spline: Piecewise, stops: Indices, ceiling: Array, limits: Limits) -> Mask:
    """For each run, whether it would take less time at its set speed than the joints need.

    Such a run goes to `optimal`, if it is of a suitable size. The joints' need is estimated from
    each one's whole travel d: at least d / max_speed, and 2 sqrt(d / max_acceleration).
    """
    counts = steps(stops)
    chosen: Mask = (counts >= _FEWEST_PIECES) & (counts <= _MOST_PIECES)
    for run in np.flatnonzero(chosen).tolist():
        pieces = slice(stops[run], stops[run + 1])
        widths = steps(spline.breaks[pieces.start : pieces.stop + 1])
        travel = np.abs(limits.matrix @ spline.coefficients[1, :, pieces]) @ widths
        by_speed, by_acceleration = (travel / limits.bounds[:2]).max(axis=1)
        needed = max(by_speed, 2 * np.sqrt(by_acceleration))
        chosen[run] = needed > _SHORTEST_RUN and (widths / ceiling[pieces]).sum() < needed
    return chosen


def _quiet(rows: PathRows, ceiling: Array) -> tuple[Piecewise, Array]:
    """A run with input shaping, slowed until its bends too leave the arm quiet."""
    limits, stop = rows.limits, np.arange(rows.path.count + 1) % rows.path.count == 0
    assert limits.resonance
    averager = Averager(rows, stop, ceiling)
    timing, top = averager.run(), averager.top
    loud = ringing(rows.path, averager.unshaped, limits.resonance, limits.levers)
    # A frequency at which the unshaped run happens to be quiet must not set an impossible aim.
    allowed = np.maximum(np.maximum(loud, loud.max() / 2) / _QUIETER, _SILENT)
    for _ in range(_ROUNDS):
        if (ringing(rows.path, timing, limits.resonance, limits.levers) <= allowed).all():
            break
        ceiling = np.minimum(ceiling, _FOR_QUIET * timing.coefficients[1].max())
        timing = Averager(rows, stop, ceiling).run()
    return timing, top


def _optimal(rows: PathRows, ceiling: Array) -> tuple[Piecewise, Array] | None:
    """Solve, audit and tighten one run, in rounds: its timing, and each piece's top speed.

    Returns None if the solver fails, or its grid is too coarse for the path.
    """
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
