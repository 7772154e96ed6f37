"""XML with limits on nesting and entities."""

from __future__ import annotations

from xml.etree import ElementTree
from xml.parsers import expat

from scarakit._errors import InputError
from scarakit._files.loose_xml import mended_xml
from scarakit._files.text import MAX_FILE_BYTES, MAX_NESTING


def parse_xml(text: str, source: str) -> ElementTree.Element:
    """Parse a document. Entities may stand for plain text only, as drawing programs use them."""
    text = text.lstrip() if text.lstrip().startswith("<?xml") else text
    try:
        _check_limits(text, source)
        return ElementTree.fromstring(text)
    except (expat.ExpatError, ElementTree.ParseError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{source} is not well-formed XML: {error}") from error


def robot_xml(text: str, source: str) -> tuple[str, ElementTree.Element]:
    """A robot's text, mended if it is only as well-formed as ROS needs, and its root element."""
    try:
        return text, parse_xml(text, source)
    except InputError as error:
        if error.__cause__ is None:  # one of our limits, which no mending changes
            raise
    text = mended_xml(text)
    return text, parse_xml(text, source)


def _check_limits(text: str, source: str) -> None:
    """Raise InputError for nesting or entities that could exhaust the memory or read a file."""
    depth = 0
    expanded = 0

    def enter(*_: object) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_NESTING:
            raise InputError(f"{source} nests deeper than the limit of {MAX_NESTING} levels")

    def leave(*_: object) -> None:
        nonlocal depth
        depth -= 1

    def declare(name: str, _parameter: object, value: str | None, *_: object) -> None:
        nonlocal expanded
        if value is None or "&" in value:
            raise InputError(f"{source}: the XML entity {name!r} names a file or another entity")
        expanded += len(value) * text.count(f"&{name};")
        if expanded > MAX_FILE_BYTES:
            raise InputError(f"{source}: its XML entities expand beyond the limit on file size")

    parser = expat.ParserCreate()
    parser.StartElementHandler = enter
    parser.EndElementHandler = leave
    parser.EntityDeclHandler = declare
    parser.Parse(text, True)
