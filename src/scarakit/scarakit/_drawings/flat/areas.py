"""Areas, by shapely: what a figure fills, and the parts of strokes that lie in an area."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from scarakit._drawings.flat.strokes import (
    Area,
    Figure,
    Points,
    Stroke,
    flattened,
    part_of,
    polyline,
)
from scarakit._errors import require
from scarakit._geometry import Array

# A stroke that runs along a clip's edge is shown. This share of the clip's size covers the chords.
_ON_EDGE = 2e-4
_SAME_PARAMETER = 1e-9  # the share of a segment within which two cuts are one, but for rounding


def shapely() -> Any:
    """Import shapely, or raise MissingDependency, which says how to install it."""
    return require("shapely", "clipping, masking or hatching a drawing", "drawings")


def area_of(figure: Figure) -> Area:
    """What a figure fills, under its rule. An open stroke counts as closed by a straight line.

    The strokes cut the plane into faces. A face's winding number is how often they go round a point
    in it: the sum of the angles that their chords span from there, over 2 pi. The even-odd rule
    fills the faces where that is odd, and the other rule those where it is not 0.
    """
    if figure.area is not None:
        return figure.area
    lib = shapely()
    rings = [np.append(p, p[0]) for p, _ in map(flattened, figure.strokes) if len(p) > 2]
    if len(rings) == 1 and (simple := lib.Polygon(_pairs(rings[0]))).is_valid:
        return simple
    lines = [lib.LineString(_pairs(ring)) for ring in rings]
    faces = lib.get_parts(lib.polygonize([lib.union_all(lines)]))
    if not len(faces):
        return lib.Polygon()
    probes = lib.point_on_surface(faces)
    places, tree = lib.get_coordinates(probes) @ [1, 1j], lib.STRtree(probes)
    winding = np.zeros(len(faces), int)
    for ring, line in zip(rings, lines, strict=True):
        for face in tree.query(line):
            spokes = ring - places[face]
            winding[face] += round(np.angle(spokes[1:] * spokes[:-1].conj()).sum() / (2 * np.pi))
    return lib.union_all(faces[winding % 2 == 1 if figure.even_odd else winding != 0])


def band_along(strokes: list[Stroke], width: float) -> Area:
    """What a pen of this width would cover."""
    lib = shapely()
    lines = [lib.LineString(_pairs(flattened(stroke)[0])) for stroke in strokes]
    return lib.union_all(lib.buffer(lines, width / 2, cap_style="flat"))


def polygons_of(area: Area) -> Area:
    """An area without the lines and points that an intersection may leave."""
    lib = shapely()
    parts = lib.get_parts(lib.get_parts(area))
    return lib.MultiPolygon([part for part in parts if part.geom_type == "Polygon" and part.area])


def outlines_of(area: Area) -> list[Stroke]:
    """The edges of an area, holes included."""
    lib = shapely()
    rings = lib.get_rings(lib.get_parts(area))
    return [polyline((lib.get_coordinates(ring) @ [1, 1j]).tolist()) for ring in rings]


class Clip:
    """Cuts figures to an area. Curves stay the exact curves that they were."""

    def __init__(self, area: Area):
        lib = self._lib = shapely()
        self._area = area = polygons_of(area)
        size = np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max() if area.area else 0.0
        self._lenient = area.buffer(_ON_EDGE * size, join_style="mitre")
        lib.prepare([area, self._lenient])
        rings = [lib.get_coordinates(ring) @ [1, 1j] for ring in lib.get_rings(lib.get_parts(area))]
        self._edges = np.concatenate([np.empty((0, 2), np.complex128), *map(_chords, rings)])
        self._tree = lib.STRtree(lib.linestrings(_pairs(self._edges)))

    def cut(self, figure: Figure) -> bool:
        """Change the figure to what is left of it, and return whether anything is."""
        strokes = [part for stroke in figure.strokes for part in self._parts(stroke)]
        if figure.fill and strokes != figure.strokes:
            figure.area = polygons_of(area_of(figure).intersection(self._area))
            if not figure.color:  # its outline is the edge of what is seen
                strokes = outlines_of(figure.area)
        figure.strokes = strokes
        return bool(strokes) or bool(figure.area)

    def _parts(self, stroke: Stroke) -> Iterator[Stroke]:
        """Cut a stroke where it crosses the area's edge, and yield the runs that lie inside."""
        points, parameters = flattened(stroke)
        if self._area.covers(self._lib.LineString(_pairs(points))):
            yield stroke
            return
        cuts = np.union1d(self._crossings(points, parameters), np.arange(len(stroke) + 1.0))
        cuts = cuts[np.append(True, np.diff(cuts) > _SAME_PARAMETER)]
        fine = np.union1d(cuts, parameters)
        middles = (fine[1:] + fine[:-1]) / 2
        probes = np.interp(middles, parameters, points)
        outside = ~self._lib.intersects_xy(self._lenient, probes.real, probes.imag)
        shown = np.ones(len(cuts) - 1, bool)
        shown[np.searchsorted(cuts[1:-1], middles[outside])] = False
        if shown.all():
            yield stroke
            return
        edges = np.flatnonzero(np.diff(shown, prepend=False, append=False))
        for low, high in cuts[edges].reshape(-1, 2).tolist():
            yield part_of(stroke, low, high)

    def _crossings(self, points: Points, parameters: Array) -> Array:
        """The parameters at which the chords meet the area's edges.

        A chord from s to e meets an edge from f to l at the share ((f - s) x (l - f)) / ((e - s) x
        (l - f)) of its length, where x is the plane's cross product.
        """
        chords = _chords(points)
        chord, edge = self._tree.query(self._lib.linestrings(_pairs(chords)), "intersects")
        (start, end), (first, last) = chords[chord].T, self._edges[edge].T
        across = (last - first).conj()
        with np.errstate(divide="ignore", invalid="ignore"):
            share = (((first - start) * across).imag / ((end - start) * across).imag).clip(0, 1)
        found: Array = parameters[chord] + share * np.diff(parameters)[chord]
        return found[np.isfinite(found)]


def _chords(points: Points) -> Points:
    return np.column_stack([points[:-1], points[1:]])


def _pairs(points: Points) -> Array:
    return np.stack([points.real, points.imag], axis=-1)
