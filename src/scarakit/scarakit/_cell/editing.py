"""Changes one value of a cell file, and keeps its comments and its order."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

from scarakit._cell.cell import parse_cell
from scarakit._errors import InputError, require
from scarakit._files.text import PathLike, read_text, whole_file
from scarakit._files.yaml import parse_yaml

_NO_WRAPPING = 1_000_000  # characters in a line


def set_value(file: PathLike, keys: list[str], value: str | None) -> None:
    """`value` is YAML; None removes the key. Only a valid cell is written."""
    text = with_value(read_text(file), str(file), keys, value)
    try:
        parse_cell(text, f"{file} as it would be", Path(file).parent, {})
    except InputError as error:
        raise InputError(f"{error}; the file is unchanged") from error
    windows = b"\r\n" in Path(file).read_bytes()
    with whole_file(file) as draft:
        draft.write_text(text, encoding="utf-8", newline="\r\n" if windows else "\n")


def with_value(text: str, source: str, keys: list[str], value: str | None) -> str:
    """The same on a file's text."""
    empty = parse_yaml(text, source, may_be_empty=True).value is None
    parse_yaml(value or "", "the value", may_be_empty=True)
    library = require("ruamel.yaml", "changing a cell file", package="ruamel.yaml")
    yaml = library.YAML()
    yaml.preserve_quotes, yaml.width = True, _NO_WRAPPING
    yaml.indent(**_indentation(text))
    try:
        document, new = (
            yaml.load(text.replace("\xa0", " ")) or library.CommentedMap(),
            yaml.load(value or ""),
        )
    except library.YAMLError as error:
        raise InputError(f"{source} cannot be rewritten: {' '.join(str(error).split())}") from error
    here: Any = document
    for depth, key in enumerate(keys):
        if not isinstance(here, dict):
            raise InputError(f"{source}: {'.'.join(keys[:depth]) or 'it'} has no keys")
        key = next((known for known in here if str(known) == key), key)
        if value is None and key not in here:
            raise InputError(f"{source} has no {'.'.join(keys[: depth + 1])}")
        if depth < len(keys) - 1:
            if here.get(key) is None:
                here[key] = library.CommentedMap()
            here = here[key]
    if value is None:
        here.pop(key)
    else:
        here[key] = new
    yaml.dump(document, written := io.StringIO())
    return (text.rstrip("\n") + "\n" if empty and text.strip() else "") + written.getvalue()


def _indentation(text: str) -> dict[str, int]:
    """The file's own, of its first nested mapping and of its first list."""
    found, above = dict[str, int](), 0
    for line in text.split("\n"):
        if (content := line.lstrip(" ")) and not content.startswith("#"):
            step = len(line) - len(content) - above
            if content.startswith("- "):
                found.setdefault("offset", max(step, 0))
            elif step > 0:
                found.setdefault("mapping", step)
            above += step
    offset = found.get("offset", 2)
    return {"mapping": found.get("mapping", 2), "sequence": offset + 2, "offset": offset}
