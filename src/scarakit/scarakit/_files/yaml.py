"""YAML whose every value knows its line.

Scalars stay text until the reader asks for a type, so YAML 1.1's surprises never arise: `1e-6` is
a number, `010` is ten, and a joint may be called `no`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import Any

import yaml

from scarakit._errors import InputError, unknown_name
from scarakit._files.text import MAX_NESTING, PathLike, parse_limit, parse_number, read_text
from scarakit._files.unit_tags import in_si_units

# The most values in a document, with every alias counted at its full size. Aliases of aliases let a
# few lines stand for billions.
MAX_VALUES = 10_000_000

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULLS = ("", "~", "null", "Null", "NULL")
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Entry:
    """One value of a document, with its line: a mapping, a list, text, or nothing.

    Each method that reads it as a type raises InputError, with the file and the line, if it is not
    of that type.
    """

    __slots__ = ("line", "source", "value")

    def __init__(self, value: dict[str, Entry] | list[Entry] | str | None, line: int, source: str):
        self.value = value
        self.line = line
        self.source = source

    @property
    def place(self) -> str:
        """The file and the line, as a message names them."""
        return f"{self.source}, line {self.line}"

    def error(self, message: str) -> InputError:
        """Return an InputError, for the caller to raise, that starts with this entry's place."""
        return InputError(f"{self.place}: {message}")

    def mapping(
        self, keys: Collection[str] | None = None, required: Collection[str] = ()
    ) -> dict[str, Entry]:
        """The entries by key; where `keys` is given, any other key is an error."""
        if not isinstance(self.value, dict):
            raise self._expected("keys with values" + (f" ({', '.join(keys)})" if keys else ""))
        if keys is not None:
            for key, entry in self.value.items():
                if key not in keys:
                    raise entry.error(unknown_name("key", key, keys))
        for key in required:
            if key not in self.value:
                raise self.error(f"{key!r} is missing")
        return self.value

    def items(self) -> list[Entry]:
        """Return the entries of a list."""
        if not isinstance(self.value, list):
            raise self._expected("a list")
        return self.value

    def text(self) -> str:
        """Return a scalar as text."""
        if not isinstance(self.value, str):
            raise self._expected("text")
        return self.value

    def choice(self, what: str, valid: Collection[str]) -> str:
        """Return one of the `valid` words, which may be written in capitals. `what` names it."""
        word = self.text().strip()
        if word not in valid and word.lower() not in valid:
            raise self.error(unknown_name(what, word, valid))
        return word if word in valid else word.lower()

    def flag(self) -> bool:
        """Return true, yes or on as True, and false, no or off as False."""
        if not isinstance(self.value, str) or self.value.lower() not in _FLAGS:
            raise self._expected("true or false")
        return _FLAGS[self.value.lower()]

    def number(self, lowest: float = -math.inf, highest: float = math.inf) -> float:
        """Return a finite number from `lowest` to `highest`, both included."""
        number = parse_number(self.value) if isinstance(self.value, str) else None
        if number is None:
            comma = isinstance(self.value, str) and "," in self.value
            raise self._expected("a number with a decimal point" if comma else "a finite number")
        if number < lowest:
            raise self._expected(f"at least {lowest:g}")
        if number > highest:
            raise self._expected(f"at most {highest:g}")
        return number

    def limit(self, lowest: float = -math.inf, unset: float = math.inf) -> float:
        """A number that may be infinite. ros2_control writes .nan for one that is `unset`."""
        word = self.value.lower() if isinstance(self.value, str) else ""
        if word in (".nan", "nan"):
            return unset
        number = parse_limit(word)
        return number if number and math.isinf(number) and number >= lowest else self.number(lowest)

    def positive(self) -> float:
        """Return a finite number above 0."""
        number = self.number()
        if number <= 0:
            raise self._expected("a number above 0")
        return number

    def integer(self, lowest: float = -math.inf, highest: float = math.inf) -> int:
        """Return a whole number from `lowest` to `highest`, both included."""
        number = self.number(lowest, highest)
        if not number.is_integer():
            raise self._expected("a whole number")
        return int(number)

    def numbers(self, *counts: int) -> tuple[float, ...]:
        """A list of numbers, of one of these lengths if any are given."""
        items = self.items()
        if counts and len(items) not in counts:
            raise self.error(f"expected {' or '.join(map(str, counts))} numbers, got {len(items)}")
        return tuple([item.number() for item in items])

    def _expected(self, what: str) -> InputError:
        kinds = {dict: "keys with values", list: "a list", type(None): "nothing"}
        got = kinds.get(type(self.value)) or f"{self.value!r:.60}"
        return self.error(f"expected {what}, got {got}")


def read_yaml(path: PathLike) -> Entry:
    """Read the one document of a YAML file. Raises InputError if it is empty or malformed."""
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, source: str, *, may_be_empty: bool = False) -> Entry:
    """Parse one document, within the limits on nesting and size."""
    # Text pasted from a web page is indented with no-break spaces.
    events = yaml.parse(text.replace("\xa0", " "), LOADER)
    builder = _Builder(events, source)
    try:
        documents = [
            builder.build(next(events), 0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except (yaml.YAMLError, UnicodeError) as error:
        raise _syntax_error(error, text, source) from error
    documents = [document for document in documents if document.value is not None]
    if may_be_empty and not documents:
        return Entry(None, 1, source)
    if not documents:
        raise InputError(f"{source} is empty")
    if len(documents) > 1:
        raise documents[1].error("a second YAML document starts here; a file holds one")
    return documents[0]


def _syntax_error(error: Exception, text: str, source: str) -> InputError:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return InputError(f"{source} is not valid YAML: {str(error).splitlines()[0]}")
    line = "".join(text.split("\n")[mark.line : mark.line + 1])
    hint = "; indent with spaces, not tabs" if "\t" in line else ""
    problem = getattr(error, "problem", "")
    return InputError(f"{source}, line {mark.line + 1}: not valid YAML: {problem}{hint}")


class _Builder:
    """Builds entries from the parser's events, so that limits apply before memory is spent."""

    def __init__(self, events: Iterator[Any], source: str):
        self._events = events
        self._source = source
        self._anchors: dict[str, tuple[Entry, int]] = {}
        self._size = 0

    def build(self, event: Any, depth: int) -> Entry:
        """Return the value that starts with this event, with all that is nested in it."""
        entry = Entry(None, event.start_mark.line + 1, self._source)
        before = self._size
        self._size += 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "", entry)
        if depth > MAX_NESTING or self._size > MAX_VALUES:
            raise entry.error(f"over the limit of {MAX_NESTING} levels or {MAX_VALUES:,} values")
        if isinstance(event, yaml.ScalarEvent):
            entry.value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            entry.value = list(self._children(depth))
        else:
            entry.value = self._mapping(depth)
        if event.tag and event.tag.startswith("!") and event.tag != "!":
            try:
                entry.value = in_si_units(event.tag, entry.value)
            except InputError as error:
                raise entry.error(str(error)) from None
        if event.anchor:
            self._anchors[event.anchor] = entry, self._size - before
        return entry

    def _alias(self, name: str, here: Entry) -> Entry:
        if name not in self._anchors:
            raise here.error(f"the alias *{name} has no finished anchor before it")
        entry, size = self._anchors[name]
        self._size += size
        if self._size > MAX_VALUES:
            raise here.error(f"the aliases expand to more than the limit of {MAX_VALUES:,} values")
        return Entry(entry.value, here.line, here.source)

    def _children(self, depth: int) -> Iterator[Entry]:
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield self.build(event, depth + 1)

    def _mapping(self, depth: int) -> dict[str, Entry]:
        """Read a mapping. The keys that it states override those that `<<` merges in."""
        merged: dict[str, Entry] = {}
        stated: dict[str, Entry] = {}
        children = self._children(depth)
        for key in children:
            name, value = key.text(), next(children)
            value.line = key.line
            if name == "<<":
                for other in value.value if isinstance(value.value, list) else [value]:
                    merged = other.mapping() | merged
            elif name in stated:
                raise key.error(f"{name!r} is given twice, first on line {stated[name].line}")
            else:
                stated[name] = value
        return merged | stated if merged else stated
