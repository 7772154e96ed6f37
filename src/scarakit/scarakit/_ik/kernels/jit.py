"""Two kinds of compiled function: entries, which Python calls, and the parts that they call."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from scarakit._compile import kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])

_SOURCES = zlib.crc32(b"".join(f.read_bytes() for f in sorted(Path(__file__).parent.glob("*.py"))))


def entry(function: _Function) -> _Function:
    """A kernel that is compiled again when any file of this folder changes.

    numba watches only the function's own file, but it names the cache after the function.
    """
    function.__qualname__ += f"_{_SOURCES:08x}"
    return kernel(function)


def part(function: _Function) -> _Function:
    """Compiled into the entries that call it, and plain Python otherwise. It allocates nothing."""
    if _COMPILING:
        from numba.extending import register_jitable

        # Without reference counts, passing arrays about costs nothing.
        register_jitable(_nrt=False, error_model="numpy")(function)
    return function


_COMPILING = kernel(part) is not part
