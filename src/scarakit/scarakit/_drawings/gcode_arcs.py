"""G2 and G3 as exact circular arcs. Points in the plane are complex numbers, in metres."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

from scarakit._drawings.gcode_words import BadLine
from scarakit._drawings.sketch import SAME_POINT
from scarakit._geometry import TURN

_RELATIVE_SLACK = 1e-3


class Bend(NamedTuple):
    """An arc that ends exactly at `end`. Its angle is anticlockwise; 0 is a straight line."""

    end: complex
    center: complex
    angle: float


def center_by_radius(
    start: complex, end: complex, radius: float, clockwise: bool, slack: float
) -> complex:
    """A negative radius takes the longer way round. `slack` is what rounding may have cost."""
    half = abs(end - start) / 2
    if half < SAME_POINT:
        raise BadLine("an arc by R cannot end where it starts; give a full circle by I and J")
    if half > abs(radius) + slack or radius == 0:
        raise BadLine(
            f"R is too short: the arc's ends need {_times(half, abs(radius))} that radius"
        )
    aside = math.sqrt(max(radius * radius - half * half, 0.0))
    left = (end - start) / (2 * half) * 1j
    return (start + end) / 2 + left * (aside if clockwise == (radius < 0) else -aside)


def bends(
    start: complex, end: complex, center: complex, clockwise: bool, turns: int, slack: float
) -> list[Bend]:
    """One arc, or two where one could not both keep its centre and meet a rounded end."""
    radius, end_radius = abs(start - center), abs(end - center)
    if min(radius, end_radius) < SAME_POINT:
        raise BadLine("the arc's centre is one of its ends")
    if abs(end_radius - radius) > max(slack, _RELATIVE_SLACK * radius):
        raise BadLine(
            f"the arc's end is {_times(end_radius, radius)} as far from the centre as its start; "
            "I and J count from the start, or from zero after G90.1"
        )
    sense = -1 if clockwise else 1
    angle = sense * cmath.phase((end - center) / (start - center))
    if angle * radius < SAME_POINT:
        angle += TURN
    angle += TURN * (turns - 1)
    if angle < 0.75 * TURN:
        return [_through(start, end, sense * angle)]
    if abs(end_radius - radius) < 1e-12:
        return [Bend(end, center, sense * angle)]
    angle -= math.pi
    middle = center + (start - center) * cmath.rect(1.0, sense * angle)
    return [Bend(middle, center, sense * angle), _through(middle, end, sense * math.pi)]


def _through(start: complex, end: complex, angle: float) -> Bend:
    chord = end - start
    if abs(chord * angle) / 8 < SAME_POINT:  # its distance from the chord
        return Bend(end, start, 0.0)
    return Bend(end, (start + end) / 2 + 1j * chord / (2 * math.tan(angle / 2)), angle)


def _times(length: float, other: float) -> str:
    return f"{length / other:.5g} times" if other else "more than"
