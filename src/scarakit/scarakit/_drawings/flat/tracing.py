"""From a flat drawing and the user's options to the steps of a pen."""

from __future__ import annotations

import math
import re

from scarakit._drawings.flat.colors import parse_color
from scarakit._drawings.flat.hatching import hatches
from scarakit._drawings.flat.ordering import chains, ends_of, short_route, travel
from scarakit._drawings.flat.strokes import Drawing, Figure, Segment, Stroke, backwards
from scarakit._drawings.placement import Placement
from scarakit._drawings.sketch import BEZIER, CIRCLE, LINE, RAISED, SAME_POINT, WAIT, Sketch, Steps
from scarakit._errors import InputError, unknown_name

_UNSEEN = 1e-5  # m; a gap this small is closed by the next line itself
_Placed = list[tuple[Stroke, str]]  # each stroke with its place in the file


def trace(
    drawing: Drawing, source: str, placement: Placement, tolerance: float, scale: float
) -> Sketch:
    """Choose, hatch, join and order a drawing's strokes, and return them as a sketch.

    `scale` is the one that it will be drawn at, which the hatch's spacing does not follow.
    """
    notes, gap = list(drawing.notes), drawing.gap
    figures = _chosen(drawing, source, placement)
    fills = {}
    if placement.hatch:
        spacing, angle = placement.hatch / scale, placement.hatch_angle
        fills = hatches(drawing.figures, set(figures), spacing, angle, source)
    elif any(figure.fill for figure in figures):
        notes.append("fills are not drawn, only outlines; --hatch draws them")
    strokes = [
        (stroke, figure.place)
        for figure in figures
        for stroke in (*(figure.strokes if figure.outlined else ()), *fills.get(figure, ()))
    ]
    if not strokes:
        raise InputError("; ".join([f"{source} has no shape to draw", *notes]))
    before = travel(ends_of([stroke for stroke, _ in strokes]))
    if placement.join is not None:
        gap = max(gap, placement.join / scale)
        groups = _joined(strokes, gap)
        notes.append(f"{len(strokes):,} strokes are joined into {len(groups):,}")
    else:
        groups = [[each] for each in strokes]
    if placement.reorder:
        groups = _reordered(groups)
    strokes = [each for group in groups for each in group]
    if placement.join is not None or placement.reorder:
        after = travel(ends_of([stroke for stroke, _ in strokes]))
        saving = 1 - after / before if before else 0
        notes.append(
            f"the travel between strokes is {after * scale * 1000:,.0f} mm instead of "
            f"{before * scale * 1000:,.0f} mm, which saves {saving:.0%}"
        )
    sketch = _sketch(strokes, source, tolerance, gap)
    sketch.sized, sketch.has_heights, sketch.notes = drawing.sized, False, notes
    return sketch


def _chosen(drawing: Drawing, source: str, placement: Placement) -> list[Figure]:
    """The figures on the layers, and of the colours, that the user asks for."""
    figures = drawing.figures
    if placement.layers:
        names = {name for figure in figures for name in figure.layers}
        wanted = set()
        for layer in placement.layers:
            if not (matching := _layers_called(layer, names, drawing.layers)):
                raise InputError(f"{source}: {unknown_name('layer', layer, drawing.layers)}")
            wanted |= matching
        figures = [figure for figure in figures if not wanted.isdisjoint(figure.layers)]
    if placement.colors:
        used = dict.fromkeys(figure.color or figure.fill for figure in figures)
        codes = [(parse_color(color) or ("",))[0] for color in placement.colors]
        for color, code in zip(placement.colors, codes, strict=True):
            if code not in used:
                raise InputError(f"{source}: {unknown_name('colour', color, used)}")
        figures = [figure for figure in figures if (figure.color or figure.fill) in codes]
    return figures


def _layers_called(given: str, names: set[str], layers: list[str]) -> set[str]:
    """The layers that `given` names: in any case, or by their first number, as in "2 red"."""
    numbered = {name for name in layers if re.findall(r"\d+", name)[:1] == [given]}
    return (names & {given}) or {n for n in names if n.lower() == given.lower()} or numbered


def _joined(strokes: _Placed, gap: float) -> list[_Placed]:
    routes = chains(ends_of([stroke for stroke, _ in strokes]), gap)
    return [[_from(end, *strokes[end // 2]) for end in route[::2]] for route in routes]


def _reordered(groups: list[_Placed]) -> list[_Placed]:
    """The groups of strokes in an order with little travel. Each stays whole."""
    spans = [[Segment(LINE, group[0][0][0].start, group[-1][0][-1].end)] for group in groups]
    return [
        [_from(end, *each) for each in groups[end // 2][:: -1 if end % 2 else 1]]
        for end in short_route(ends_of(spans))[::2]
    ]


def _from(end: int, stroke: Stroke, place: str) -> tuple[Stroke, str]:
    """The stroke as it is drawn from this end: backwards, if the end is odd."""
    return backwards(stroke) if end % 2 else stroke, place


def _sketch(strokes: _Placed, source: str, tolerance: float, gap: float) -> Sketch:
    """The strokes as steps. The pen lifts between those that lie further apart than `gap`."""
    steps, at, drew, last = Steps(source), None, False, ""

    def draw(kind: int, to: complex, *shape: float) -> None:
        """Add a step with the pen down."""
        nonlocal at, drew
        padded = (*shape, *[0.0] * (6 - len(shape)))
        steps.add(kind, (to.real, to.imag, 0.0), last, True, math.nan, tolerance, padded)
        at, drew = to, True

    def lift() -> None:
        """End the stroke, if one was begun, and raise the pen."""
        if at is not None:
            if not drew:
                steps.add(WAIT, (at.real, at.imag, 0.0), last, True)  # a dot
            steps.add(RAISED, (at.real, at.imag, 0.0), last)

    for stroke, place in strokes:
        if at is None or abs(stroke[0].start - at) > gap:
            lift()
            at, drew = stroke[0].start, False
            steps.add(RAISED, (at.real, at.imag, 0.0), place)
            steps.add(LINE, (at.real, at.imag, 0.0), place)
        last = place
        for kind, start, end, a, b in stroke:
            if abs(start - at) > (SAME_POINT if kind == CIRCLE else _UNSEEN):
                draw(LINE, start)  # a circle takes its radius from where the tool is
            if kind == CIRCLE and abs(b * (start - a)) > SAME_POINT:
                draw(CIRCLE, end, a.real, a.imag, b.real)
            elif kind == BEZIER and max(abs(point - end) for point in (at, a, b)) > SAME_POINT:
                draw(BEZIER, end, a.real, a.imag, 0.0, b.real, b.imag)
            elif abs(end - at) > SAME_POINT:
                draw(LINE, end)
    lift()
    sketch = steps.sketch()
    sketch.tolerance[:-1][sketch.kind[1:] == RAISED] = 0.0  # a stroke is drawn to its very end
    return sketch
