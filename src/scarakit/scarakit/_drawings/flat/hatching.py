"""Fills as parallel lines."""

from __future__ import annotations

import cmath
from collections.abc import Iterator

import numpy as np

from scarakit._drawings.flat.areas import area_of, polygons_of, shapely
from scarakit._drawings.flat.colors import WHITE
from scarakit._drawings.flat.strokes import Area, Figure, Segment, Stroke
from scarakit._drawings.sketch import LINE, SAME_POINT, too_many

MAX_HATCH_LINES = 200_000  # in one drawing; it bounds the time and memory that a fine spacing takes


def hatches(
    figures: list[Figure], chosen: set[Figure], spacing: float, angle: float, source: str
) -> dict[Figure, list[Stroke]]:
    """The lines for each chosen figure. Later fills cover earlier ones, and white is left blank."""
    lib = shapely()
    filled = [figure for figure in figures if figure.fill]
    areas = np.array([area_of(figure) for figure in filled], object)
    tree, room = lib.STRtree(areas), MAX_HATCH_LINES
    found: dict[Figure, list[Stroke]] = {}
    for index, figure in enumerate(filled):
        if figure in chosen and figure.fill != WHITE:
            above = tree.query(areas[index])
            seen = polygons_of(areas[index].difference(lib.union_all(areas[above[above > index]])))
            found[figure] = []
            for polygon in seen.geoms:
                lines = list(_lines(polygon, spacing, cmath.rect(1, angle), room, source))
                found[figure] += lines
                room -= len(lines)
    return found


def _lines(
    polygon: Area, spacing: float, direction: complex, room: int, source: str
) -> Iterator[Stroke]:
    """Hatch one polygon by scan lines, to and fro, with at most `room` lines.

    The polygon is turned so that the lines are level, at y = (row + 1/2) spacing. All fills share
    this grid, so that neighbours line up. Each edge gives a point on every row that it crosses.
    Sorted along their row, the points enter and leave the polygon in turn, so each pair is a line.
    """
    lib = shapely()
    rings = [lib.get_coordinates(ring) @ [1, 1j] / direction for ring in lib.get_rings(polygon)]
    start, end = (np.concatenate([ring[part] for ring in rings]) for part in np.s_[:-1, 1:])
    first, last = np.ceil(np.sort([start.imag, end.imag], axis=0) / spacing - 0.5)
    if not (last - first).sum() <= 2 * room:
        raise too_many(source, "hatch lines; widen --hatch", MAX_HATCH_LINES)
    counts = (last - first).astype(int)
    edge = np.repeat(np.arange(len(counts)), counts)
    row = first[edge] + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    step = (end - start)[edge]
    points = start[edge] + step * ((row + 0.5) * spacing - start[edge].imag) / step.imag
    order = np.lexsort([points.real * (1 - 2 * (row % 2)), row])
    for a, b in (points[order] * direction).reshape(-1, 2).tolist():
        if abs(b - a) > SAME_POINT:
            yield [Segment(LINE, a, b)]
