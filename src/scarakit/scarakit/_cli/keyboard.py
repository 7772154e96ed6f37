"""Single keys from a terminal, as they are pressed."""

from __future__ import annotations

import os
import re
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

END = "end"  # stands for the end of the input
_NAMES = {
    **{
        f"\x1b{lead}{letter}": name
        for lead in "[O"
        for letter, name in zip("ABCD", ("up", "down", "right", "left"), strict=True)
    },
    "\x1b[5~": "page up",
    "\x1b[6~": "page down",
    "\x1b": "escape",
    "\r": "enter",
    "\n": "enter",
    "\t": "tab",
    " ": "space",
    "\x04": END,
}
# An escape sequence is one key, so that an unknown one is not read as several letters.
_KEY = re.compile(r"\x1b\[\[?[0-9;]*[@-~]?|\x1bO?.|.", re.DOTALL)
_READ_AT_ONCE = 4096  # bytes; far more than are typed between two reads


def is_terminal() -> bool:
    """Whether keys can be read: the input is a terminal, and we are not in its background."""
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (AttributeError, ValueError, OSError):
        return bool(sys.stdin and os.name == "posix" and sys.stdin.isatty())


@contextmanager
def keyboard() -> Iterator[Callable[[float], list[str]]]:
    """Yields a function that waits up to so many seconds, and returns the keys that were pressed.

    Ctrl-C works as usual. What was typed beforehand is dropped, and so is what is left over.
    """
    import termios  # only POSIX has them
    import tty

    terminal = sys.stdin.fileno()

    def pressed(seconds: float) -> list[str]:
        if not select.select([terminal], [], [], seconds)[0]:
            return []
        text = os.read(terminal, _READ_AT_ONCE).decode(errors="replace")
        return [_NAMES.get(key, key.lower()) for key in _KEY.findall(text)] or [END]

    usual = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal)
        yield pressed
    finally:
        if os.isatty(terminal):  # it may have been closed
            termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
