"""The options that describe a robot. Each is declared here, once.

The cell file, the command line, the nodes' parameters, the launch files' arguments and the schema
all take theirs from this table.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scarakit._body.description import LENGTHS
from scarakit._errors import InputError
from scarakit._files.text import parse_number
from scarakit._files.yaml import Entry

PATH, TEXT, FLAG, NUMBER, NUMBERS, NAMED_TEXTS, NAMED_NUMBERS = range(7)


class Option(NamedTuple):
    """The declaration of one option: the kind of its value, and its help text `about`.

    `words` name its values in a usage line. `lengths` are those that a list may have.
    """

    kind: int
    words: str
    about: str
    lengths: tuple[int, ...] = ()

    @property
    def sentence(self) -> str:
        """`about` with a capital and a full stop."""
        return f"{self.about[0].upper()}{self.about[1:]}."

    def read(self, value: Any) -> Any:
        """Return this option's value from what was typed, as `from_text` does."""
        return from_text(self, value)


# The keys of a cell file's `robot`.
ROBOT = {
    "urdf": Option(PATH, "FILE", "a URDF or xacro file, instead of the shipped arm"),
    "dh": Option(PATH, "FILE", "a Denavit-Hartenberg table in YAML, instead of the shipped arm"),
    "xacro_args": Option(NAMED_TEXTS, "NAME=VALUE", "the arguments of a xacro file"),
    "base": Option(TEXT, "LINK", "poses are in this link's frame; needed only if it is not plain"),
    "tool": Option(TEXT, "LINK", "poses are of this link; needed only if it is not plain"),
    "limits": Option(PATH, "FILE", "a joint_limits.yaml, in MoveIt's keys"),
    "hold": Option(NAMED_NUMBERS, "JOINT=VALUE", "joints that stay still"),
    "tool_offset": Option(NUMBERS, "X Y Z", "the tool's point, in the tool link's frame", (3, 6)),
    "box": Option(NUMBERS, "X0 Y0 Z0 X1 Y1 Z1", "keep the tool between these corners", (6,)),
    "general": Option(FLAG, "", "any serial arm, by the general solver"),
    "wrist": Option(FLAG, "", "give the shipped arm its fourth joint"),
    "a1": Option(NUMBER, "M", "the shipped arm's inner link"),
    "a2": Option(NUMBER, "M", "the shipped arm's outer link"),
    "z0": Option(NUMBER, "M", "the shipped arm's tool's height at d3 = 0"),
    "stroke": Option(NUMBER, "M", "the travel of the shipped arm's slide"),
    "prefix": Option(TEXT, "TEXT", "before the shipped arm's link and joint names"),
}
# These stand for a cell file's `tool` and `payload`.
OPTIONS = {
    **ROBOT,
    "use_tool": Option(TEXT, "NAME", "the tool of the cell that the arm starts with, or none"),
    "payload": Option(NUMBER, "KG", "the mass at the tool that the arm starts with"),
}
CELL = Option(PATH, "FILE", "a cell file, which the other options of the robot override")
ALL_OPTIONS = {"cell": CELL, **OPTIONS}
SHAPING = ("wrist", "a1", "a2", "z0", "stroke", "prefix")  # these shape the shipped arm
SOURCES = ("urdf", "dh", "xacro_args", *SHAPING)  # and all these say which robot it is


def from_entry(option: Option, entry: Entry, folder: Path) -> Any:
    """Read an option's value from a file, whose paths start from `folder`."""
    if option.kind == PATH:
        if not (path := folder / Path(entry.text().replace("\\", "/")).expanduser()).exists():
            raise entry.error(f"there is no file {path}")
        return path
    if option.kind in (NAMED_TEXTS, NAMED_NUMBERS):
        read = Entry.text if option.kind == NAMED_TEXTS else Entry.number
        return {name: read(value) for name, value in entry.mapping().items()}
    if option.kind == NUMBERS:
        return entry.numbers(*option.lengths)
    if option.kind == NUMBER:
        return entry.number(*LENGTHS)
    return entry.flag() if option.kind == FLAG else entry.text()


def check_kind(name: str, value: Any) -> None:
    """Refuse a keyword's value that would be misread. Numbers are checked where they are used."""
    kind = OPTIONS[name].kind
    if kind in (NAMED_TEXTS, NAMED_NUMBERS) and not isinstance(value, Mapping):
        raise InputError(f"{name} must be a dictionary, got {value!r:.40}")
    if kind == FLAG and isinstance(value, str):
        raise InputError(f"{name} must be True or False, got {value!r:.40}")


def from_text(option: Option, value: Any) -> Any:
    """An option's value as people type it for a node or a launch file; None if it is empty."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if option.kind == FLAG:
        if (word := str(value).lower()) not in ("true", "false", "1", "0"):
            raise InputError(f"expected true or false, got {value!r}")
        return word in ("true", "1")
    if option.kind == NUMBERS:
        return [finite(each) for each in items(value, None)] or None
    if option.kind == NAMED_NUMBERS:
        return {name: finite(text) for name, text in pairs(items(value, ",")).items()}
    if option.kind == NAMED_TEXTS:
        try:
            return pairs(shlex.split(value) if isinstance(value, str) else value)
        except ValueError as error:
            raise InputError(str(error)) from None
    return finite(value) if option.kind == NUMBER else str(value)


def pairs(texts: Iterable[str]) -> dict[str, str]:
    """Read texts of the form NAME=VALUE or NAME:=VALUE into a dictionary."""
    found = {}
    for text in texts:
        name, equals, value = str(text).partition("=")
        if not (equals and name):
            raise InputError(f"expected NAME=VALUE, got {text!r}")
        found[name.removesuffix(":").strip()] = value
    return found


def finite(value: Any) -> float:
    """Return a finite float from a text or a number, or raise InputError."""
    number = parse_number(str(value))
    if number is None:
        raise InputError(f"expected a finite number, got {value!r}")
    return number


def items(value: Any, separator: str | None) -> list[Any]:
    """Return the items of a list, or of a text split at `separator` (None: commas and spaces)."""
    if not isinstance(value, str):
        return list(value) if hasattr(value, "__iter__") else [value]
    text = value.strip("[] ")
    parts = text.split(separator) if separator else text.replace(",", " ").split()
    return [part.strip() for part in parts if part.strip()]
