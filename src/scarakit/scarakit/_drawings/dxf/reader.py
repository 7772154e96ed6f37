"""DXF, read by ezdxf: the model space as seen from above."""

from __future__ import annotations

import cmath
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from scarakit._drawings.dxf.shapes import Projection, strokes_of, text_strokes
from scarakit._drawings.flat.areas import Clip, area_of
from scarakit._drawings.flat.colors import BLACK
from scarakit._drawings.flat.lettering import Lettering
from scarakit._drawings.flat.strokes import Drawing, Figure, polyline
from scarakit._drawings.placement import UNITS, Placement
from scarakit._drawings.sketch import MAX_NUMBER, given_unit, lines_of, too_many, unused_units
from scarakit._errors import InputError, ScarakitError, require
from scarakit._files.text import MAX_NESTING, parse_number

BINARY_MARK = b"AutoCAD Binary DXF"
MAX_ENTITIES = 200_000  # with every insertion of a block counted; it bounds time and memory
MAX_SEGMENTS = 500_000  # lines and curves, likewise

# Metres in a unit, by the number in the header's $INSUNITS.
_UNITS = {1: 0.0254, 2: 0.3048, 4: 1e-3, 5: 1e-2, 6: 1.0, 8: 2.54e-8, 9: 2.54e-5, 10: 0.9144}
_UNITS |= {3: 1609.344, 7: 1e3, 12: 1e-9, 13: 1e-6, 14: 0.1}
_STATED_UNIT = re.compile(r"\$INSUNITS\s+70\s+([0-9]{1,4})")
_COORDINATES = range(10, 60)  # the group codes of points, lengths and angles
_BY_BLOCK, _FOREGROUND, _BY_LAYER = 0, 7, 256  # colour numbers
_TEXTS = ("TEXT", "MTEXT", "ATTRIB")
_ROUNDING = 1e-6  # m, by which the ends of two entities may miss each other
_LONGEST_CODE = 5  # characters: a group code has at most four digits and a sign


class _Context(NamedTuple):
    """What an entity takes from the insertions that it lies in."""

    matrix: Any
    layers: tuple[str, ...]
    color: str
    place: str


def text_of_binary(data: bytes, source: str) -> str:
    """A binary DXF file as the text of the same drawing."""
    loader = require("ezdxf.lldxf.tagger", f"reading {source}", "drawings").binary_tags_loader
    with _reading(source):
        tags = loader(data)
        return "".join(
            f"{code}\n{value.hex() if isinstance(value, bytes) else value}\n"
            for code, value in tags
        )


def read_dxf(text: str, source: str, placement: Placement) -> Drawing:
    """Read the model space as figures in metres, about the file's zero. Raises InputError."""
    ezdxf = require("ezdxf", f"reading {source}", "drawings")
    stated = _STATED_UNIT.search(text)  # ezdxf fills in a unit where the file has none
    unit = _UNITS.get(int(stated[1])) if stated else None
    _check_numbers(text, source)
    with _reading(source):
        document = ezdxf.read(io.StringIO("\n".join(map(str.rstrip, lines_of(text.strip())))))
        notes = unused_units(placement, {unit}) if unit else []
        unit = unit or given_unit(placement, source, "it has no $INSUNITS")
        walk = _Walk(document, source, unit or UNITS["mm"], placement.text)
        for entity in document.modelspace():
            walk.visit(entity, _Context(ezdxf.math.Matrix44(), (), BLACK, ""))
    layers = list(dict.fromkeys(name for figure in walk.figures for name in figure.layers))
    return Drawing(walk.figures, unit is not None, _ROUNDING, layers, notes + walk.notes())


def _check_numbers(text: str, source: str) -> None:
    """Raise InputError, with the line, for a group code or a coordinate that is no number.

    A file is pairs of lines: a group code, and a value. ezdxf names a bad one only roughly.
    """
    first = text.count("\n", 0, len(text) - len(text.lstrip())) + 1
    lines = enumerate(lines_of(text.strip()), first)
    for (number, code), (_, value) in zip(lines, lines, strict=False):
        if not (code := code.strip()).removeprefix("-").isdecimal() or len(code) > _LONGEST_CODE:
            raise InputError(f"{source}, line {number}: {code[:40]!r} is no group code of DXF")
        if int(code) in _COORDINATES and parse_number(value.strip()) is None:
            raise InputError(f"{source}, line {number + 1}: {value.strip()[:40]!r} is no number")
        if value.strip() == "EOF" and int(code) == 0:
            return


class _Walk:
    """Gathers the `figures` of a document's entities, and of the blocks that they insert."""

    def __init__(self, document: Any, source: str, unit: float, with_text: bool):
        self.figures: list[Figure] = []
        self._document, self._source, self._unit = document, source, unit
        self._lettering = Lettering(source) if with_text else None
        self._skipped: Counter[str] = Counter()
        self._sizes: dict[str, int] = {}
        self._heights: set[float] = set()
        self._segments = 0
        self._count(document.modelspace(), 0)

    def notes(self) -> list[str]:
        """The notes for the user: what was skipped or changed, and whether heights were lost."""
        notes = self._lettering.notes() if self._lettering else []
        if self._skipped:
            hint = "; --text writes text" * any(kind in self._skipped for kind in _TEXTS)
            notes.append(
                f"skipped: {', '.join(f'{n} {k}' for k, n in self._skipped.items())}{hint}"
            )
        if self._heights and (max(self._heights) - min(self._heights)) * self._unit > _ROUNDING:
            notes.append("the drawing is not flat, and is drawn as seen from above")
        return notes

    def visit(self, entity: Any, outer: _Context) -> None:
        """Add an entity's figures, unless it is hidden or of a kind that is not drawn."""
        kind, name = entity.dxftype(), entity.dxf.get("layer", "0") if _is_graphic(entity) else ""
        if not name:
            self._skipped[kind[:30]] += 1
            return
        name = outer.layers[-1] if name == "0" and outer.layers else name
        layer = self._document.layers.get(name) if name in self._document.layers else None
        off = layer is not None and (layer.is_off() or not layer.dxf.plot)
        # A block on a layer that is off still shows its parts on other layers; frozen, it does not.
        if (
            entity.dxf.invisible
            or (layer is not None and layer.is_frozen())
            or (off and kind != "INSERT")
        ):
            self._skipped["hidden"] += 1
            return
        place = outer.place or f"{kind} {entity.dxf.handle}"
        here = _Context(outer.matrix, (*outer.layers, name), _color(entity, layer, outer), place)
        with _reading(f"{self._source}, {place}"):
            if kind == "INSERT":
                self._insert(entity, here)
            else:
                self._add(entity, kind, here)

    def _insert(self, entity: Any, here: _Context) -> None:
        """Add each copy of an INSERT's block, cut to its clip, and then its attributes."""
        block = entity.block()
        if block is None or block.block_record.is_xref:
            name = f"{entity.dxf.name!r:.60}"
            raise InputError(f"{self._source}, {here.place}: the block {name} is not in the file")
        first = len(self.figures)
        for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
            inner = here._replace(matrix=copy.matrix44() * here.matrix)
            for part in block:
                if part.dxftype() != "ATTDEF":
                    self.visit(part, inner)
        boundary = require("ezdxf.xclip", "reading DXF", "drawings").XClip(entity)
        if boundary.has_clipping_path and boundary.is_clipping_enabled:
            view = Projection(here.matrix, self._unit, set())
            corners = [view.point(point) for point in boundary.get_wcs_clipping_path().vertices]
            clip = Clip(area_of(Figure([polyline(corners)], "")))
            self.figures[first:] = filter(clip.cut, self.figures[first:])
        for attribute in entity.attribs:
            if not attribute.is_invisible:
                self.visit(attribute, here)

    def _add(self, entity: Any, kind: str, here: _Context) -> None:
        view = Projection(here.matrix, self._unit, self._heights)
        if kind in _TEXTS:
            strokes = text_strokes(entity, view, self._lettering) if self._lettering else None
        else:
            strokes = strokes_of(entity, view)
        if strokes is None:
            self._skipped[kind[:30]] += 1
            return
        strokes = [stroke for stroke in strokes if stroke]
        self._segments += sum(map(len, strokes))
        if self._segments > MAX_SEGMENTS:
            raise too_many(self._source, "lines and curves, with every block counted", MAX_SEGMENTS)
        most = MAX_NUMBER * self._unit
        for start, end, a, b in (segment[1:] for stroke in strokes for segment in stroke):
            if not (
                max(abs(start), abs(end), abs(a)) < most and cmath.isfinite(start + end + a + b)
            ):
                raise ValueError(f"it reaches beyond the limit of {MAX_NUMBER:g}")
        figure = Figure(strokes, here.place, here.layers, here.color)
        if kind in ("HATCH", "SOLID", "TRACE"):  # a hatch's edge is drawn by other entities
            figure.fill, figure.even_odd, figure.outlined = here.color, True, kind != "HATCH"
        if strokes:
            self.figures.append(figure)

    def _count(self, entities: Any, depth: int) -> int:
        """The number of entities that these expand to, which is checked before they are."""
        if depth > MAX_NESTING:
            raise InputError(
                f"{self._source}: a block holds itself, or blocks nest deeper than {MAX_NESTING}"
            )
        total = 0
        for entity in entities:
            total += 1
            if entity.dxftype() == "INSERT" and (block := entity.block()) is not None:
                if block.name not in self._sizes:
                    self._sizes[block.name] = self._count(block, depth + 1)
                total += max(entity.mcount, 1) * (self._sizes[block.name] + 1) - 1
            if total > MAX_ENTITIES:
                raise too_many(self._source, "entities, with every block counted", MAX_ENTITIES)
        return total


def _is_graphic(entity: Any) -> bool:
    return bool(entity.dxf.is_supported("layer"))


def _color(entity: Any, layer: Any, outer: _Context) -> str:
    """An entity's colour as "#rrggbb", which it may take from its block or its layer."""
    number, rgb = entity.dxf.color, entity.rgb
    if rgb is None and number == _BY_BLOCK:
        return outer.color
    if rgb is None and number == _BY_LAYER and layer is not None:
        number, rgb = layer.color, layer.rgb
    if rgb is None and (number == _FOREGROUND or not 0 < number < _BY_LAYER):
        return BLACK
    return "#" + bytes(rgb or require("ezdxf.colors", "reading DXF").aci2rgb(number)).hex()


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """Silence ezdxf's log, and turn its errors into an InputError that names `what`.

    ezdxf raises whatever its arithmetic does on malformed values, and logs its doubts.
    """
    log = logging.getLogger("ezdxf")
    was, log.disabled = log.disabled, True
    try:
        yield
    except ScarakitError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or "it ends too soon, or a value is missing"
        raise InputError(f"{what} cannot be read as DXF: {cause}") from error
    finally:
        log.disabled = was
