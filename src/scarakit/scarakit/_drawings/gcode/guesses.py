"""What a file leaves to be guessed from its path, where no command says when its tool is on."""

from __future__ import annotations

import numpy as np

from scarakit._drawings.gcode.detection import Reading
from scarakit._drawings.gcode.dialects import EXTRUDER
from scarakit._drawings.sketch import RAPID, SAME_POINT, WAIT, Sketch
from scarakit._errors import Unreachable
from scarakit._geometry import Mask

_HEIGHT_DIGITS = 9  # decimals of a metre; heights that differ in later ones are the same


def settle_tool(sketch: Sketch, source: str, reading: Reading, can_lift: bool) -> None:
    """Correct the sketch's tool, and its heights where the arm or the file calls for that."""
    rapid, wait, level = sketch.kind == RAPID, sketch.kind == WAIT, sketch.level()
    cuts, z = sketch.sideways() & ~rapid, sketch.to[:, 2]
    if not reading.switch and level[cuts].all() and not (reading.given and reading.surely_spindle):
        _turn_upright(sketch, cuts)
    heights = np.unique(z[cuts].round(_HEIGHT_DIGITS))
    # A plotter draws at one height, and may travel by G1 at its greatest.
    travels = len(heights) == 2 and heights[0] <= 0 < heights[1] > z.max() - SAME_POINT
    plotter = bool(level[cuts].all()) and (len(heights) == 1 or travels)
    down = plotter & level & (z < heights[:1].sum() + SAME_POINT)

    if not reading.switch:
        on = sketch.tool & ~rapid & (down if plotter and travels else True)
        sketch.tool = _through_waits(on, wait)
        where = "at its lower height" if plotter and travels else "and off during G0"
        sketch.notes.append(f"the file has no M3, so the tool is on during G1, G2 and G3 {where}")
    elif not reading.surely_spindle and reading.pen_down is None:
        highest = z[cuts & level].max(initial=-np.inf)
        low = sketch.tool & rapid & sketch.sideways() & level & (z < highest + SAME_POINT)
        if low.any() and reading.switch != EXTRUDER:
            sketch.tool &= ~low
            sketch.notes.append(
                f"{sketch.places[low.argmax()]}: the tool is off during a G0 at the height of the "
                "cuts, as a laser's is"
            )
    if reading.switch and not sketch.tool.any():
        sketch.notes.append("the file never has its tool on while it moves; is its S 0?")
    if not can_lift and not level.all():
        if not plotter:
            raise Unreachable(
                f"{source}, {sketch.places[level.argmin()]}: the file cuts at several heights, and "
                "this arm cannot change its height"
            )
        sketch.tool &= down
        z[:], sketch.has_heights = 0.0, False
        sketch.notes.append("this arm cannot lift, so the tool is switched off where Z would rise")


def _turn_upright(sketch: Sketch, cuts: Mask) -> None:
    """Turn Z over, if all the travel lies below the one height at which the file draws.

    Some plotters count Z downwards. Taken as written, their travel would be below the paper.
    """
    z, rows = sketch.to[:, 2], np.flatnonzero(cuts)
    travel = sketch.sideways() & ~cuts
    travel[: rows[0] if len(rows) else None] = False
    if travel.any() and np.ptp(z[cuts]) < SAME_POINT and z[travel].max() < z[rows[0]] - SAME_POINT:
        paper = z[rows[0]]
        z[:] = np.maximum(paper - z, 0.0)
        z[0] = z.max()
        sketch.notes.append(
            "the file travels below the height at which it draws, so its Z is taken to point down; "
            "it is drawn at Z0"
        )


def _through_waits(tool: Mask, wait: Mask) -> Mask:
    """The tool's states, with each wait given that of the move before it."""
    return tool[np.maximum.accumulate(np.where(wait, 0, np.arange(len(tool))))]
