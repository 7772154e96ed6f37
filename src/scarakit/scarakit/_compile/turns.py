"""Lets one process compile a kernel while the others wait, and tells the user why it takes long.

numba keeps what it has compiled on disk. But nodes that start together all find that cache empty,
and would each do the same work. So they take turns, and all but the first only load the result.
"""

from __future__ import annotations

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator

_PATIENCE = 2.0  # s of silence before the note
_POLL = 0.02  # s between two tries to get the lock
_LONGEST_WAIT = 300.0  # s; a process that has been suspended must not hold up the others for ever
_NOTE = "note: compiling a part of scarakit with numba, which takes up to a minute; it is then kept"

_thread = threading.local()  # `compiling` is set while this thread has its turn
_noted = threading.Event()


@contextlib.contextmanager
def in_turn(source: str, misses: Callable[[], int]) -> Iterator[None]:
    """Hold a lock on this source file. The kernels that a kernel calls share its turn.

    `misses` counts how often the kernel was not in the cache. On a busy machine even loading from
    there is slow, and that gets no note.
    """
    if getattr(_thread, "compiling", False):
        yield
        return
    before, has_turn, done = misses(), threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(_PATIENCE):
            if misses() > before or not has_turn.is_set():
                _say_why()
                return

    threading.Thread(target=watch, daemon=True).start()
    _thread.compiling = True
    try:
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):  # without a lock, each process compiles for itself
                _lock(held.enter_context(open(source, "rb")).fileno())
            has_turn.set()
            yield
    finally:
        _thread.compiling = False
        done.set()


def _lock(file: int) -> None:
    """Wait for the file's lock. It ends when the file is closed, or the process dies."""
    if sys.platform == "win32":
        return
    import fcntl

    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(_POLL)


def _say_why() -> None:
    if not _noted.is_set():
        _noted.set()
        logging.getLogger("scarakit").warning(_NOTE)
