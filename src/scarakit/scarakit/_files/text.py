"""Text files as people save them, and outputs that are written whole or not at all."""

from __future__ import annotations

import codecs
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from scarakit._errors import InputError

PathLike: TypeAlias = "str | os.PathLike[str]"

MAX_FILE_BYTES = 64 * 2**20  # a file is read whole, so this bounds the memory that it takes
MAX_NESTING = 100  # levels; readers recurse, and must stay within Python's limit on that
_LARGEST_NUMBER = 1e300  # a little below the largest float, 1.8e308, where arithmetic overflows
_NO_LIMIT = 1e15  # programs write 1e16, or the largest float, for a limit that does not exist

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def read_text(path: PathLike, most: int = MAX_FILE_BYTES) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252 text, with any line ends."""
    return clean_text(_decoded(read_bytes(path, most)), str(path), most)


def read_bytes(path: PathLike, most: int = MAX_FILE_BYTES) -> bytes:
    """Read a whole file. Raises InputError if that fails, or it has more than `most` bytes."""
    try:
        with open(path, "rb") as file:
            data = file.read(most + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error
    if len(data) > most:
        raise InputError(f"{path} is larger than the limit of {most >> 20} MiB")
    return data


def encoded_like(text: str, original: bytes) -> bytes:
    """Encode a text for saving over the `original` bytes of its file.

    These are returned as they are if they read as this text. Otherwise the result is UTF-8, with
    the original's line ends.
    """
    before = _decoded(original)
    if clean_text(before, "the file") == text:
        return original
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return mark + (text.replace("\n", "\r\n") if "\r\n" in before else text).encode(
        errors="replace"
    )


def _decoded(data: bytes) -> str:
    """Decode by the byte order mark, or as UTF-8 without one; failing that, as Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def clean_text(text: str, source: str, most: int = MAX_FILE_BYTES) -> str:
    """Drop byte order marks and unify line ends, also for text that came in a message."""
    if len(text) > most:
        raise InputError(f"{source} is larger than the limit of {most >> 20} MiB")
    text = text.rstrip("\0") or text  # some programs pad a file
    if "\0" in text:
        raise InputError(f"{source} is not a text file; save it as UTF-8")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def parse_number(text: str) -> float | None:
    """A finite decimal number, also with a typographic minus; None for anything else."""
    text = text.strip().replace("\u2212", "-")
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number if abs(number) < _LARGEST_NUMBER else None


def parse_limit(text: str) -> float | None:
    """Like `parse_number`, but "inf", YAML's ".inf" and any huge number are infinite."""
    word = text.strip().replace("\u2212", "-").lower()
    if word.lstrip("+-") in ("inf", ".inf", "infinity"):
        return -math.inf if word[0] == "-" else math.inf
    if not _NUMBER.fullmatch(word):
        return None
    return float(word) if abs(float(word)) < _NO_LIMIT else math.copysign(math.inf, float(word))


def spreadsheet_text(text: str) -> str:
    """Users' text for a CSV cell, so that no spreadsheet takes it for a formula."""
    return "'" + text if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix; it replaces `path` if the block succeeds."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file() and not target.is_dir():
            yield target  # a pipe or a device cannot be replaced
            return
        target = target.resolve()
        draft = target.with_name(f".{target.stem}.{os.getpid()}{target.suffix}")
        try:
            yield draft
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
