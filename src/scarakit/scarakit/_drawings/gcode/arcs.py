"""G2 and G3 as exact circular arcs. Points in the plane are complex numbers, in metres."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scarakit._drawings.gcode.words import BadLine
from scarakit._drawings.sketch import ARC, BEZIER, CIRCLE, LINE, NO_SHAPE, SAME_POINT, Step
from scarakit._geometry import TURN

_RELATIVE_SLACK = 1e-3  # the share by which the radii at an arc's two ends may differ, by rounding
_EXACT = 2e-7  # m; how near a line or a Bezier curve must be, to stand for an arc
# rad; from here on, an arc's chord is too short to fix its centre well
_NEARLY_CLOSED = 0.75 * TURN
_SAME_RADIUS = 1e-12  # m; radii that are closer differ only by the rounding of floats
_SPARE_PIECE = 1e-9  # of a piece; keeps rounding from adding one to a whole number of them


class Bend(NamedTuple):
    """An arc that ends exactly at `end`. Its angle is anticlockwise; 0 is a straight line."""

    end: complex
    center: complex
    angle: float


def center_by_radius(
    start: complex, end: complex, radius: float, clockwise: bool, slack: float
) -> complex:
    """The centre of an arc that is given by its ends and its radius R.

    It lies sqrt(R^2 - (chord / 2)^2) to one side of the chord's middle. A negative radius takes the
    longer way round. `slack` (m) is what rounding may have cost.
    """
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
            "I, J and K count from the start, or from zero after G90.1"
        )
    sense = -1 if clockwise else 1
    angle = sense * cmath.phase((end - center) / (start - center))
    if angle * radius < SAME_POINT:
        angle += TURN
    angle += TURN * (turns - 1)
    if angle < _NEARLY_CLOSED:
        return [_through(start, end, sense * angle)]
    if abs(end_radius - radius) < _SAME_RADIUS:
        return [Bend(end, center, sense * angle)]
    angle -= math.pi
    middle = center + (start - center) * cmath.rect(1.0, sense * angle)
    return [Bend(middle, center, sense * angle), _through(middle, end, sense * math.pi)]


def arc_steps(
    start: Sequence[float], end: Sequence[float], axes: Sequence[int], pieces: list[Bend]
) -> Iterator[Step]:
    """The bends in space. `axes` are the plane's two and its normal, along which a helix rises."""
    first, second, normal = axes
    order = [axes.index(axis) for axis in range(3)]

    def point(flat: complex, height: float) -> list[float]:
        """A point in the plane, at a height along its normal, as (x, y, z)."""
        return [(flat.real, flat.imag, height)[index] for index in order]

    here, height = complex(start[first], start[second]), start[normal]
    whole = sum(bend.angle for bend in pieces)
    for bend in pieces:
        rise = (end[normal] - start[normal]) * (bend.angle / whole if whole else 1.0)
        last = point(bend.end, end[normal] if bend is pieces[-1] else height + rise)
        spoke = here - bend.center
        if normal == 2 and bend.angle:
            yield Step(CIRCLE, last, (bend.center.real, bend.center.imag, bend.angle, 0, 0, 0))
        elif abs(spoke) * bend.angle**2 / 8 < _EXACT:  # its distance from its chord
            yield Step(LINE, last, NO_SHAPE)
        else:
            # A cubic with the ends and slopes of a helix misses it by under radius * angle^4 / 384.
            widest = (384 * _EXACT / abs(spoke)) ** 0.25 if abs(rise) > SAME_POINT else math.pi
            count = math.ceil(abs(bend.angle) / min(widest, math.pi / 2) - _SPARE_PIECE) or 1
            angle, step = bend.angle / count, rise / count
            for index in range(count):
                a, b = (spoke * cmath.rect(1, angle * (index + i)) for i in (0, 1))
                low = height + step * index
                to = last if index == count - 1 else point(bend.center + b, low + step)
                if abs(rise) > SAME_POINT:
                    leaving = point(bend.center + a * (1 + 1j * angle / 3), low + step / 3)
                    arriving = point(bend.center + b * (1 - 1j * angle / 3), low + 2 * step / 3)
                    yield Step(BEZIER, to, (*leaving, *arriving))
                else:
                    via = point(bend.center + a * cmath.rect(1, angle / 2), low)
                    yield Step(ARC, to, (*via, *point(bend.center, low)))
        here, height = bend.end, height + rise


def _through(start: complex, end: complex, angle: float) -> Bend:
    """The arc of this angle between two points.

    Its centre is (chord / 2) / tan(angle / 2) to the left of the chord's middle.
    """
    chord = end - start
    if abs(chord * angle) / 8 < SAME_POINT:  # its distance from the chord
        return Bend(end, start, 0.0)
    return Bend(end, (start + end) / 2 + 1j * chord / (2 * math.tan(angle / 2)), angle)


def _times(length: float, other: float) -> str:
    return f"{length / other:.5g} times" if other else "more than"
