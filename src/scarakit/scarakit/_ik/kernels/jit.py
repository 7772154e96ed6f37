"""Two kinds of compiled function: entries, which Python calls, and the parts that they call."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from scarakit._compile import kernel, part

__all__ = ["entry", "part"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

# A checksum of every source file in this folder.
_SOURCES = zlib.crc32(b"".join(f.read_bytes() for f in sorted(Path(__file__).parent.glob("*.py"))))


def entry(function: _Function) -> _Function:
    """Make a kernel that is compiled again when any file of this folder changes.

    numba watches only the file that defines a function, but it names the cache after the function.
    """
    function.__qualname__ += f"_{_SOURCES:08x}"
    return kernel(function)
