"""Changes one value of a cell file, and keeps its comments and its order."""

from __future__ import annotations

from pathlib import Path

from scarakit._cell.cell import parse_cell
from scarakit._errors import InputError
from scarakit._files.editing import with_value
from scarakit._files.text import PathLike, read_text, whole_file
from scarakit._files.yaml import parse_yaml


def set_value(file: PathLike, keys: list[str], value: str | None) -> None:
    """Set the value at these keys in a cell file. `value` is YAML; None removes the key.

    Raises InputError, and leaves the file as it is, if the result would be no valid cell.
    """
    text = read_text(file)
    if len(keys) > 1 and value is not None:
        text = _in_long_form(text, str(file), keys[0])
    text = with_value(text, str(file), keys, value)
    try:
        parse_cell(text, f"{file} as it would be", Path(file).parent, {})
    except InputError as error:
        raise InputError(f"{error}; the file is unchanged") from error
    write_like(file, text, file)


def write_like(file: PathLike, text: str, original: PathLike | None) -> None:
    """Write the text whole, with the line ends of the file that it came from."""
    windows = original is not None and b"\r\n" in Path(original).read_bytes()
    with whole_file(file) as draft:
        draft.write_text(text, encoding="utf-8", newline="\r\n" if windows else "\n")


def _in_long_form(text: str, source: str, section: str) -> str:
    """Return the text with a section written as a mapping, so that a key can be set in it.

    `efforts: false` and `resonance: 12` are short for mappings.
    """
    sections = parse_yaml(text, source, may_be_empty=True).value
    short = sections[section].value if isinstance(sections, dict) and section in sections else None
    long = {"efforts": "{}", "resonance": f"{{frequency: {short}}}"}.get(section)
    return with_value(text, source, [section], long) if long and isinstance(short, str) else text
