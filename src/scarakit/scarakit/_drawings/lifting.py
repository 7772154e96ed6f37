"""Raises the tool between the strokes of a file that only switches it off."""

from __future__ import annotations

import numpy as np

from scarakit._drawings.sketch import LINE, RAISED, WAIT, Sketch, Steps


def lifted(sketch: Sketch, source: str) -> Sketch:
    """The same flat sketch, but raised wherever it travels with the tool off."""
    steps, raised, travels = Steps(source), True, sketch.sideways() & ~sketch.tool
    steps.add(RAISED, sketch.to[0], sketch.places[0], yaw=sketch.yaw[0])
    for row in range(1, len(sketch.kind)):
        before, to, place = sketch.to[row - 1], sketch.to[row], sketch.places[row]
        tool, yaws = bool(sketch.tool[row]), sketch.yaw[row - 1 : row + 1]
        if (tool and raised) or (travels[row] and not raised):
            steps.add(LINE if raised else RAISED, before, place, yaw=yaws[0])
            raised = not raised
        if not raised:
            manner = sketch.speed[row], sketch.tolerance[row], sketch.shape[row], yaws[1]
            steps.add(sketch.kind[row], to, place, tool, *manner)
        elif sketch.kind[row] != WAIT:  # a wait in the air was for a servo that the arm replaces
            steps.add(RAISED, to, place, speed=sketch.speed[row], yaw=yaws[1])
    if not raised:
        steps.add(RAISED, sketch.to[-1], sketch.places[-1], yaw=sketch.yaw[-1])
    found = steps.sketch()
    found.tolerance[np.flatnonzero(found.kind[1:] == RAISED)] = 0.0  # a stroke is drawn to its end
    found.notes, found.sized, found.has_heights = sketch.notes, sketch.sized, False
    return found
