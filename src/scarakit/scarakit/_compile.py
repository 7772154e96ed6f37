"""Compiles inner loops with numba where it is installed; the same source also runs without it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first call, cache on disk, and release the GIL so that threads share a batch."""
    if os.environ.get("SCARAKIT_NO_NUMBA"):
        return function
    try:
        import numba
    except ImportError:
        return function
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder for the cache can be written
        return cast(_Function, numba.njit(**options)(function))


def part(function: _Function) -> _Function:
    """Compiled into the kernels that call it, and plain Python otherwise. It allocates nothing."""
    if _COMPILING:
        from numba.extending import register_jitable

        # Without reference counts, passing arrays about costs nothing.
        register_jitable(_nrt=False, error_model="numpy")(function)
    return function


_COMPILING = kernel(part) is not part
