"""An SVG element's lengths, transform and outline, read by svgelements.

That package passes over what it cannot read, which would draw a different picture, so each value
is checked here first.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

from scarakit._drawings.placement import UNITS
from scarakit._drawings.sketch import MAX_NUMBER
from scarakit._errors import InputError, require
from scarakit._files.text import parse_number

Matrix: TypeAlias = Any  # of svgelements
Size: TypeAlias = tuple[float, float]

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
PHYSICAL = {name: UNITS[name] for name in ("mm", "cm", "in", "pt")} | {"pc": UNITS["in"] / 6}

_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
TOKEN = re.compile(f"{_NUMBER}|[A-Za-z]")
_LENGTH = re.compile(rf"({_NUMBER})\s*([a-z%]*)")
_BARE_POINT = re.compile(r"(?<=[0-9])\.(?![0-9])")
# After these, a step by nothing changes no picture. Without one, svgelements searches the whole
# outline at each z, and lets S reflect a quadratic curve's control point, and T a cubic one's.
_NUMBERS = r"[-+.,\s0-9e]*"
_NEEDS_MOVE = re.compile(r"z(?=\s*[a-ln-z])", re.IGNORECASE)
_NEEDS_LINE = re.compile(rf"[qt]{_NUMBERS}(?=s)|[cs]{_NUMBERS}(?=t)", re.IGNORECASE)
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}
_NAMESPACE = "{http://www.w3.org/2000/svg}"
_FUNCTION = re.compile(r"[\s,]*([a-z]+)\s*\(([^()]*)\)")
_ARGUMENT = re.compile(rf"{_NUMBER}(?:px|deg|rad|turn)?")
_ARGUMENT_COUNTS = {
    "matrix": (6,),
    "translate": (1, 2),
    "scale": (1, 2),
    "rotate": (1, 3),
    **dict.fromkeys(("skewx", "skewy", "translatex", "translatey", "scalex", "scaley"), (1,)),
}
_LEAST_BOX = 1e-9  # user units; a smaller width or height is as good as 0, and is divided by


class BadElement(InputError):
    """A fault in an element, whose name the catcher adds."""


def library() -> Any:
    """Import svgelements, or raise MissingDependency, which says how to install it."""
    return require("svgelements", "reading SVG")


def tag_of(element: Element) -> str:
    """An element's tag, without SVG's namespace."""
    return element.tag.removeprefix(_NAMESPACE)


def split_length(text: str, name: str) -> tuple[float, str] | None:
    """A length's number and unit, or None where it is absent. `name` is for the error."""
    text = text.strip().lower()
    if text in ("", "auto"):
        return None
    match = _LENGTH.fullmatch(text)
    number = parse_number(match[1]) if match else None
    if not match or number is None or match[2] not in ("", "px", "%", "em", *PHYSICAL):
        raise BadElement(f"cannot read its {name}, {text[:40]!r}")
    return number, match[2]


def measure(
    text: str, name: str, whole: float, font: float = math.nan, default: float = 0.0
) -> float:
    """A length in user units; a percentage is of `whole`, and an em is `font`."""
    if (given := split_length(text, name)) is None:
        return default
    number, unit = given
    size = {"%": whole / 100, "em": font}.get(unit, PHYSICAL.get(unit, UNITS["px"]) / UNITS["px"])
    if math.isnan(size) and number:
        raise BadElement(f"its {name} is in {unit}, of a size that the file does not give")
    return number and number * size


def length(element: Element, name: str, whole: float, default: float = 0.0) -> float:
    """The length in an attribute, in user units, as `measure` reads it."""
    return measure(element.get(name, ""), name, whole, default=default)


def origin(text: str, box: Sequence[float]) -> Size:
    """The point that a transform-origin names in a box (x, y, width, height)."""
    words = [*text.split(), "center", "center"][:2]
    if words[0] in ("top", "bottom") or words[-1] in ("left", "right"):
        words.reverse()
    x, y = (
        box[i] + measure(_SIDES.get(words[i], words[i]), "transform-origin", box[i + 2])
        for i in (0, 1)
    )
    return x, y


def view_box(element: Element) -> list[float] | None:
    """An element's viewBox as (x, y, width, height), or None if it has none."""
    text = element.get("viewBox", "")
    if not text.strip():
        return None
    box = [parse_number(word) for word in text.replace(",", " ").split()]
    numbers = [number for number in box if number is not None]
    if not len(box) == len(numbers) == 4 or not all(
        _LEAST_BOX < n < MAX_NUMBER for n in numbers[2:]
    ):
        raise BadElement(f"its viewBox, {text[:60]!r}, is not x, y and a usable width and height")
    return numbers


def viewport(element: Element, size: Size) -> tuple[Matrix, Size]:
    """What maps an <svg> or <symbol>'s contents into a window of this size, and their own size."""
    if (box := view_box(element)) is None:
        return library().Matrix(), size
    aspect = " ".join(element.get("preserveAspectRatio", "").replace("defer", "").split()) or None
    # The result comes as text with 12 decimals, so it is asked for at the scale of the viewBox.
    zoom = size[0] / box[2]
    with _reading("viewBox"):
        text = library().Viewbox.viewbox_transform(0, 0, box[2], size[1] / zoom, *box, aspect)
        return library().Matrix(text) * library().Matrix.scale(zoom), (box[2], box[3])


def transform(text: str) -> Matrix:
    """The matrix of a transform such as "rotate(30) scale(2)". Raises BadElement."""
    text = _BARE_POINT.sub(".0", text.strip().lower())
    end = len(text) if text == "none" else 0
    while match := _FUNCTION.match(text, end):
        rest, count = _ARGUMENT.subn("", match[2])
        if rest.replace(",", "").strip() or count not in _ARGUMENT_COUNTS.get(match[1], ()):
            break
        end = match.end()
    if text[end:].strip(" ,"):
        raise BadElement(f"cannot read its transform at {text[end : end + 40].strip()!r}")
    with _reading("transform"):
        return library().Matrix(re.sub(r"\s+", " ", text).replace(" (", "("))


def path_data(element: Element, tag: str, size: Size) -> str:
    """A shape's outline, as the SVG standard defines it; empty for one without a size."""
    if tag == "path":
        return "" if element.get("d", "").strip() == "none" else element.get("d", "")
    if tag in ("polyline", "polygon"):
        points = element.get("points", "").strip()
        return points and f"M{points}{'z' if tag == 'polygon' else ''}"

    def pair(x: str, y: str, default: float = 0.0) -> Size:
        """Two attributes as lengths along x and y."""
        return length(element, x, size[0], default), length(element, y, size[1], default)

    if tag == "line":
        return "M{} {}L{} {}".format(*pair("x1", "y1"), *pair("x2", "y2"))
    rx, ry = pair("rx", "ry", -1.0)
    rx, ry = (rx if rx >= 0 else ry), (ry if ry >= 0 else rx)
    if tag == "rect":
        return _rectangle(*pair("x", "y"), *pair("width", "height"), rx, ry)
    if tag == "circle":
        rx = ry = length(element, "r", math.hypot(*size) / math.sqrt(2))
    x, y = pair("cx", "cy")
    ends = ((x, y + ry), (x - rx, y), (x, y - ry), (x + rx, y))
    quarters = "".join(f"A{rx} {ry} 0 0 1 {u} {v}" for u, v in ends)
    return f"M{x + rx} {y}{quarters}" if min(rx, ry) > 0 else ""


def _rectangle(x: float, y: float, width: float, height: float, rx: float, ry: float) -> str:
    right, bottom = x + width, y + height
    if min(width, height) <= 0:
        return ""
    if min(rx, ry) <= 0:
        return f"M{x} {y}H{right}V{bottom}H{x}z"
    rx, ry = min(rx, width / 2), min(ry, height / 2)
    arc = f"A{rx} {ry} 0 0 1 "
    return (
        f"M{x + rx} {y}H{right - rx}{arc}{right} {y + ry}V{bottom - ry}{arc}{right - rx} {bottom}"
        f"H{x + rx}{arc}{x} {bottom - ry}V{y + ry}{arc}{x + rx} {y}"
    )


def segments(data: str) -> list[Any]:
    """Path data as the segments of svgelements."""
    data = _BARE_POINT.sub(".0", data.strip().replace("\u2212", "-"))
    if not data.startswith(("M", "m")):
        raise BadElement(f"its outline starts with {data[:20]!r}, not with M")
    data = _NEEDS_LINE.sub(r"\g<0>l0 0", _NEEDS_MOVE.sub(r"\g<0>m0 0", data))
    path, parser = library().Path(), library().SVGLexicalParser()
    try:
        with _reading("outline"):
            parser.parse(path, data)
        if parser.pos == len(data):
            return list(path)
    except BadElement:
        pass
    raise BadElement(f"cannot read its outline near {data[max(parser.pos - 20, 0) :][:40]!r}")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """Turn whatever svgelements' arithmetic raises on malformed values into BadElement."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise BadElement(f"cannot read its {what}") from error
