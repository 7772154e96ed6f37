"""When a G-code file's tool is on, which depends on the kind of machine that it was written for."""

from __future__ import annotations

import numpy as np

from scarakit._drawings.sketch import CIRCLE, RAPID, SAME_POINT, WAIT, Sketch
from scarakit._errors import Unreachable
from scarakit._geometry import Mask, norms


def settle_tool(sketch: Sketch, source: str, switched: bool, can_lift: bool) -> None:
    """`switched` says whether the file has an M3 or M4."""
    steps, z = sketch.steps(), sketch.to[:, 2]
    rapid, wait = sketch.kind == RAPID, sketch.kind == WAIT
    level = np.abs(steps[:, 2]) < SAME_POINT
    sideways = (norms(steps[:, :2]) >= SAME_POINT) | (sketch.kind == CIRCLE)
    cuts = sideways & ~rapid
    heights = np.unique(z[cuts].round(9))
    # A plotter draws at one height, and may travel by G1 at its greatest.
    travels = len(heights) == 2 and heights[0] <= 0 < heights[1] > z.max() - SAME_POINT
    plotter = bool(level[cuts].all()) and (len(heights) == 1 or travels)
    down = plotter & level & (z < heights[:1].sum() + SAME_POINT)

    if not switched:
        sketch.tool = _through_waits(~rapid & (down if plotter and travels else True), wait)
        where = "at its lower height" if plotter and travels else "and off during G0"
        sketch.notes.append(f"the file has no M3, so the tool is on during G1, G2 and G3 {where}")
    else:
        highest = z[cuts & level].max(initial=-np.inf)
        low = sketch.tool & rapid & sideways & level & (z < highest + SAME_POINT)
        if low.any():
            sketch.tool &= ~low
            sketch.notes.append(
                f"{sketch.places[low.argmax()]}: the tool is off during a G0 at the height of the "
                "cuts, as a laser's is"
            )
    if not can_lift and not level.all():
        if not plotter:
            raise Unreachable(
                f"{source}, {sketch.places[level.argmin()]}: the file cuts at several heights, and "
                "this arm cannot change its height"
            )
        sketch.tool &= down
        z[:], sketch.has_heights = 0.0, False
        sketch.notes.append("this arm cannot lift, so the tool is switched off where Z would rise")


def _through_waits(tool: Mask, wait: Mask) -> Mask:
    """A wait keeps the state of the move before it."""
    return tool[np.maximum.accumulate(np.where(wait, 0, np.arange(len(tool))))]
