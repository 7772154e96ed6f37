"""Compiles inner loops with numba where it is installed; the same source also runs without it."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from scarakit._compile.turns import in_turn

_Function = TypeVar("_Function", bound=Callable[..., Any])

# What a kernel from `only_for` raises for an argument that it cannot take. numba raises the second
# for a list that it cannot give a type, and plain Python for the sine of infinity.
QUICK_CALL_FAILURES = (TypeError, ValueError)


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
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder for the cache can be written
        return cast(_Function, numba.njit(**options)(function))
    misses = compiled.stats.cache_misses
    compiled.compile = in_turn(function.__code__.co_filename, misses.__len__)(compiled.compile)
    return cast(_Function, compiled)


def part(function: _Function) -> _Function:
    """Compiled into the kernels that call it, and plain Python otherwise. It allocates nothing."""
    if _COMPILING:
        from numba.extending import register_jitable

        # Without reference counts, passing arrays about costs nothing.
        register_jitable(_nrt=False, error_model="numpy")(function)
    return function


def inlined(function: _Function) -> _Function:
    """A `part` that is copied into each caller, so that a loop over it can use vector registers."""
    if _COMPILING:
        from numba.extending import register_jitable

        register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)
    return function


def only_for(compiled: Callable[..., bool], *examples: object) -> Callable[..., bool]:
    """Compile a kernel for arguments like these. For any others it then raises TypeError.

    So a caller can hand over what a user gave, unchecked, and convert it only if that fails.
    """
    if not _COMPILING:
        return functools.partial(_with_same_types, compiled, examples)
    compiled(*examples)
    cast(Any, compiled).disable_compile()
    return compiled


def _with_same_types(
    function: Callable[..., bool], examples: tuple[object, ...], *arguments: object
) -> bool:
    """What `only_for` gives without numba."""

    def kind(value: object) -> tuple[object, ...]:
        return type(value), getattr(value, "dtype", None), getattr(value, "ndim", None)

    if [*map(kind, arguments)] != [*map(kind, examples)]:
        raise TypeError("the kernel does not take such arguments")
    with np.errstate(all="ignore"):
        return function(*arguments)


_COMPILING = kernel(part) is not part
