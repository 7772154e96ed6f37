"""SVG as figures. The zero is the page's top left corner, and y points up the page."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element

from scarakit._drawings.flat.colors import WHITE, parse_color
from scarakit._drawings.flat.lettering import Lettering
from scarakit._drawings.flat.strokes import Drawing, Figure, bounds, has_area
from scarakit._drawings.placement import UNITS, Placement
from scarakit._drawings.sketch import MAX_NUMBER, SAME_POINT, given_unit, too_many, unused_units
from scarakit._drawings.svg import shapes
from scarakit._drawings.svg.context import Context, Painted
from scarakit._drawings.svg.document import MAX_ELEMENTS, Document
from scarakit._drawings.svg.shapes import BadElement, Size, tag_of
from scarakit._drawings.svg.tree import Walk
from scarakit._errors import InputError
from scarakit._files.xml import parse_xml

_MEETING = 1e-5  # of the page; ends this close are apart only by the file's rounding
_MOST_COMPARED = 200  # of the first fills and of the latest, as the ground of a white shape
_MARGIN = 0.01  # of the page, by which a shape may pass its edge without a note
_LEAST_PAGE = 1e-9  # px; a smaller width or height is as good as 0, and is divided by


def read_svg(text: str, source: str, placement: Placement) -> Drawing:
    """Read what a browser would show of the file, as figures in metres. Raises InputError."""
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise too_many(source, "elements", MAX_ELEMENTS)
    root = parse_xml(text, source)
    if tag_of(root) != "svg":
        raise InputError(f"{source} is not SVG: its outermost element is {tag_of(root)[:60]!r}")
    try:
        page, stated = _page(root)
    except BadElement as error:
        raise InputError(f"{source}, svg: {error}") from None
    unit = UNITS["px" if stated else placement.units or "mm"]
    document = Document(root, source)
    document.spend(root, 0)
    lettering = Lettering(source) if placement.text else None
    walk = Walk(document, unit, lettering)
    painted = walk.visit(root, Context(shapes.library().Matrix(), page, {}), page)
    wants_white = any((parse_color(color) or "?")[0] == WHITE for color in placement.colors)
    figures = _seen(painted, walk, walk.dark_page or wants_white)
    width, height = page[0] * unit, page[1] * unit
    figures, straying = _on_page(figures, width, height, walk)
    notes = _notes(walk) + (lettering.notes() if lettering else [])
    if not figures:
        raise InputError("; ".join([f"{source} has no shape to draw", *notes]))
    lacks = "its width and height are not in mm, cm, in or pt"
    sized = bool(stated or given_unit(placement, source, lacks))
    notes += unused_units(placement, stated) if stated else []
    if straying:
        notes.append(f"{straying.place} lies outside the page, wholly or in part, and is drawn")
    gap = max(SAME_POINT, _MEETING * min(width, height))
    return Drawing(figures, sized, gap, list(walk.layers), notes)


def _on_page(
    figures: list[Figure], width: float, height: float, walk: Walk
) -> tuple[list[Figure], Figure | None]:
    """Leave out what lies beside the page, unless all does. Also the first that passes its edge.

    A shape that only crosses the edge is kept whole, as a contour that is cut must stay closed.
    """
    kept, straying = [], None
    for figure in figures:
        ends = (segment.end for stroke in figure.strokes for segment in stroke)
        shares = (max(abs(e.real / width - 0.5), abs(e.imag / height + 0.5)) for e in ends)
        if any(share > 0.5 + _MARGIN for share in shares):
            left, low, right, high = bounds(figure.strokes)
            if right < 0 or left > width or low > 0 or high < -height:
                continue
            straying = straying or figure
        kept.append(figure)
    if figures and not kept:
        return figures, figures[0]
    walk.skipped["off-page"] += len(figures) - len(kept)
    return kept, straying


def _seen(painted: list[Painted], walk: Walk, white_shows: bool) -> list[Figure]:
    """Leave out what paints no area, and what is white on white.

    A file that holds nothing else was written for a plotter or a dark page, and is kept whole.
    """
    figures, blank = [], []
    ground: list[tuple[float, float, float, float]] = []  # the bounds of the coloured fills so far
    has_white = any(WHITE in (each.figure.color, each.figure.fill) for each in painted)
    for figure, *_, states_stroke in painted:
        if figure.fill and figure.area is None and not has_area(figure.strokes):
            figure.fill, fill = "", figure.fill
            if not figure.color:
                figure.color = fill
                blank += [] if states_stroke else [figure]
                walk.skipped["hidden"] += 1
                continue
        white = {figure.color, figure.fill} <= {WHITE, ""} and not white_shows
        if white and not _overlaps(figure, ground):
            blank.append(figure)
            walk.skipped["white"] += 1
            continue
        if has_white and figure.fill not in ("", WHITE) and figure.strokes:
            ground.append(bounds(figure.strokes))
        figures.append(figure)
    if figures or not blank:
        return figures
    whites = walk.skipped.pop("white", 0)
    walk.skipped["hidden"] -= len(blank) - whites
    return blank


def _overlaps(figure: Figure, boxes: list[tuple[float, float, float, float]]) -> bool:
    if not boxes or not figure.strokes:
        return False
    left, low, right, high = bounds(figure.strokes)
    near = boxes[:-_MOST_COMPARED:-1] + boxes[:_MOST_COMPARED]
    return any(left < b[2] and b[0] < right and low < b[3] and b[1] < high for b in near)


def _notes(walk: Walk) -> list[str]:
    notes, skipped = [], +walk.skipped
    if skipped:
        counts = [f"{n} {what} element{'s' * (n > 1)}" for what, n in skipped.items()]
        hint = "; convert text to paths to draw it, or give --text" if "text" in skipped else ""
        notes.append(f"skipped: {', '.join(counts)}{hint}")
    if walk.not_applied:
        notes.append(f"not applied: {', '.join(sorted(walk.not_applied))}")
    return notes


def _page(root: Element) -> tuple[Size, set[float]]:
    """The page's size in px, NaN where it has none, and the physical units that it is given in."""
    size, stated = [math.nan, math.nan], set()
    for index, name in enumerate(("width", "height")):
        given = shapes.split_length(root.get(name, ""), name)
        if given and given[1] not in ("%", "em"):
            size[index] = shapes.length(root, name, math.nan)
            if not _LEAST_PAGE < size[index] < MAX_NUMBER:
                raise BadElement(f"its {name} must be above 0, and below {MAX_NUMBER:g} px")
            stated |= {shapes.PHYSICAL[given[1]]} if given[1] in shapes.PHYSICAL else set()
    width, height = size
    if box := shapes.view_box(root):
        if math.isnan(width):
            width = box[2] if math.isnan(height) else height * box[2] / box[3]
        if math.isnan(height):
            height = width * box[3] / box[2]
    return (width, height), stated
