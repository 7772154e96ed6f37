"""Writes a file from a separate thread, so that a slow disk never holds up a control cycle."""

from __future__ import annotations

import threading
from collections.abc import Callable

from scarakit._errors import InputError

_EVERY = 0.01  # s between two writes; shorter loses less in a crash, and wakes the thread more


class Writer:
    """A thread that calls `write` repeatedly, until it returns true or fails, or until `close`."""

    def __init__(self, write: Callable[[], bool]):
        self._write, self._closing = write, threading.Event()
        self._error: InputError | None = None
        self._thread = threading.Thread(target=self._run, name="scarakit writer", daemon=True)
        self._thread.start()

    @property
    def writes(self) -> bool:
        """Whether no write has failed."""
        return self._error is None

    def close(self) -> None:
        """Write once more, and raise the InputError of a write that has failed."""
        self._closing.set()
        self._thread.join()
        if error := self._error:
            self._error = None
            raise error

    def _run(self) -> None:
        try:
            while not self._closing.wait(_EVERY):
                if self._write():
                    return
            self._write()
        except InputError as error:
            self._error = error
