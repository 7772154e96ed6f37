"""A copy of unsaved work, in a hidden file from which the next view brings it back."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from scarakit._files.text import MAX_FILE_BYTES

_SUFFIX = ".unsaved"


class Part(NamedTuple):
    """One document of a copy."""

    text: str
    is_saved: bool
    name: str  # under which it would be saved
    known: dict[str, str]  # each file's digest, when it was last read or written


class Copy(NamedTuple):
    """Unsaved work. Its file is JSON."""

    parts: list[Part]
    origins: list[list[str]]  # a view takes it up if its documents' origins are one of these lists


class Recovery:
    """Keeps one copy of this `kind` of work in a folder.

    A running view holds a lock on its copy, so that no other view takes that one up.
    """

    def __init__(self, folder: Path, kind: str):
        self._folder, self._prefix = folder, f".{kind}."
        self._held: tuple[Path, BinaryIO] | None = None

    def find(self, origin: list[str]) -> tuple[Path, Copy] | None:
        """Return and lock the newest copy that an ended view has left for this origin, if any."""
        left = []
        for path in self._folder.glob(f"{self._prefix}*{_SUFFIX}"):
            with contextlib.suppress(OSError):
                if path.is_file() and not path.is_symlink():
                    left.append((path.stat().st_mtime_ns, path))
        for _, path in sorted(left, reverse=True):
            with contextlib.suppress(OSError), contextlib.ExitStack() as unless_taken:
                _lock(file := unless_taken.enter_context(path.open("rb")))
                copy = _decoded(file.read(MAX_FILE_BYTES))
                if copy and origin in copy.origins and len(copy.parts) == len(origin):
                    unless_taken.pop_all()
                    self._held = path, file
                    return path, copy
        return None

    def keep(self, copy: Copy) -> None:
        """Write a new copy, and remove the last only once this one is whole. Raises OSError."""
        number, name = tempfile.mkstemp(_SUFFIX, self._prefix, self._folder)
        file = os.fdopen(number, "wb", buffering=0)
        older, self._held = self._held, (Path(name), file)
        try:
            _lock(file)
            file.write(json.dumps(copy).encode())
        except OSError:
            self.drop()
            self._held = older
            raise
        _remove(older)

    def drop(self) -> None:
        """Remove the copy, as nothing is unsaved any more."""
        _remove(self._held)
        self._held = None

    def release(self) -> None:
        """Leave the copy to the next view."""
        if self._held:
            self._held[1].close()
        self._held = None


def _lock(file: BinaryIO) -> None:
    """Lock a file until it is closed or the process dies.

    Raises BlockingIOError if another has the lock.
    """
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # a file system without locks
            return


def _remove(held: tuple[Path, BinaryIO] | None) -> None:
    if held:
        held[1].close()
        with contextlib.suppress(OSError):
            held[0].unlink()


def _decoded(data: bytes) -> Copy | None:
    """Read a copy. The result is None for what is no copy, or was cut short by a crash."""
    try:
        parts, origins = json.loads(data)
        read = [Part(str(a), bool(b), str(c), dict(d)) for a, b, c, d in parts]
        return Copy(read, [*origins])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
