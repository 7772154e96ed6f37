"""From the user's placement to a drawing's spot, saying what was chosen."""

from __future__ import annotations

import numpy as np

from scarakit._drawings.fit import fit_about, fit_anywhere, place_near_home
from scarakit._drawings.placement import Placement
from scarakit._drawings.reach import Fault, Reach, Spot, Trace
from scarakit._drawings.sketch import SAME_POINT, Sketch
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, norms

# The share of the reach within which G-code that passes the base is taken to be written for a
# workpiece's zero, and not the base's.
_NEAR_BASE = 0.15


def choose_spot(
    sketch: Sketch, format: str, source: str, reach: Reach, placement: Placement, lift: float
) -> Spot:
    """Decide where a sketch goes, at what scale, and with which elbow.

    The spot's elbow is None unless the drawing needs that side. Adds to the sketch's notes.
    """
    trace = Trace.of(sketch, lift)
    zero = None if placement.origin is None else np.array(placement.origin) @ reach.arm.plane
    if placement.fit:
        spot = _fitted(sketch, source, reach, trace, zero)
    elif zero is not None:
        spot = Spot(zero, placement.scale)
    elif format == "csv" or (format == "gcode" and _lies_in_reach(reach, trace, placement.scale)):
        spot = _as_written(sketch, source, reach, trace, placement.scale)
    else:
        spot = _near_home(sketch, source, reach, trace, placement.scale)

    # Where no side will do, the planner says why, knowing where the arm really starts.
    for margins in (True, False):
        sides = [e for e in reach.elbows if not reach.fault(trace, spot._replace(elbow=e), margins)]
        if sides:
            break
    elbow = sides[0] if len(sides) == 1 else None
    if elbow and elbow != reach.elbows[0]:
        sketch.notes.append(f"it is drawn with the {elbow} elbow, as the other has too little room")
    return spot._replace(elbow=elbow)


def _fitted(sketch: Sketch, source: str, reach: Reach, trace: Trace, zero: Array | None) -> Spot:
    """The spot for --fit, about `zero` if that is given. Raises Unreachable if there is none."""
    if trace.size.max() < SAME_POINT:
        raise InputError(f"{source} is a single point, so it has no size to fit")
    spot = fit_anywhere(reach, trace) if zero is None else fit_about(reach, trace, zero)
    if spot is None:
        where = "anywhere in the arm's reach" if zero is None else "about this --origin"
        speck = Spot(reach.home if zero is None else zero, 0.0, reach.elbows[0])
        fault = reach.fault(trace, speck, margins=True)
        why = f": {fault.reason}" if fault else ""
        raise Unreachable(f"{source} fits at no size {where}{why}")
    units = "" if sketch.sized else " --units mm"
    sketch.notes.append(
        f"fitted to {_size(trace, spot.scale)}, as by {_origin(reach, spot)}{units} "
        f"--scale {spot.scale:.5g}"
    )
    return spot


def _lies_in_reach(reach: Reach, trace: Trace, scale: float) -> bool:
    """Whether, as written and seen from above, it avoids the base and has its middle in reach.

    A file that was made for the workpiece's zero nearly always passes close to that zero.
    """
    if scale * norms(trace.points[:, :2]).min() < _NEAR_BASE * reach.arm.reach:
        return False
    middle = np.append(scale * trace.middle[:2], sum(reach.heights()) / 2)
    return bool(reach.arm.inverse_all(reach.arm.plane @ middle))


def _as_written(sketch: Sketch, source: str, reach: Reach, trace: Trace, scale: float) -> Spot:
    """The spot that takes the file's coordinates as the base's, or else Unreachable."""
    height = 0.0 if sketch.has_heights else float(np.clip(reach.home[2], *reach.heights()))
    spot = Spot(np.array([0.0, 0.0, height]), scale)
    faults = [reach.fault(trace, spot._replace(elbow=side), False) for side in reach.elbows]
    if all(faults):
        row, reason = max(fault for fault in faults if isinstance(fault, Fault))
        raise Unreachable(
            f"{source}, {sketch.places[row]}: {reason}. The file's coordinates were taken as the "
            "base's; --origin or --fit puts it elsewhere"
        )
    level = "" if sketch.has_heights else ", at the tool's home height"
    sketch.notes.append(
        f"the file's coordinates are taken as the base's{level}, as by {_origin(reach, spot)}"
    )
    return spot


def _near_home(sketch: Sketch, source: str, reach: Reach, trace: Trace, scale: float) -> Spot:
    """A spot near the tool's home, or else where a larger drawing would fit; or Unreachable."""
    spot = place_near_home(reach, trace, scale)
    if spot is None:
        largest = fit_anywhere(reach, trace) if trace.size.max() >= SAME_POINT else None
        spot = largest and largest._replace(
            zero=largest.zero + (largest.scale - scale) * trace.middle, scale=scale
        )
        if spot is None or reach.fault(trace, spot, margins=True):
            room = f"; --fit makes it {_size(trace, largest.scale)}" if largest else ""
            raise Unreachable(
                f"{source} is {_size(trace, scale)}, and fits nowhere in the arm's reach{room}"
            )
    sketch.notes.append(
        f"the drawing, {_size(trace, scale)}, is put near the tool's home, as by "
        f"{_origin(reach, spot)}"
    )
    return spot


def _size(trace: Trace, scale: float) -> str:
    sides = trace.size[: 3 if trace.size[2] else 2] * scale * 1000
    return " x ".join(f"{round(side, 1):g}" for side in sides) + " mm"


def _origin(reach: Reach, spot: Spot) -> str:
    values = (reach.arm.plane @ spot.zero).round(5) + 0.0
    return "--origin " + " ".join(np.format_float_positional(each, trim="-") for each in values)
