"""Lets a plan of an edited program reuse the legs that the edit has left alone.

The costly steps of planning are functions of their arguments alone. Each is marked `@remembered`,
which changes nothing until a plan is made inside `with memory.in_use():`.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._limits.limits import Limits
from scarakit._motion.piecewise import Piecewise

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Decimals, of a m or a rad, to which two arguments agree if they count as the same. An edit changes
# the rounding errors of all the moves after it, and those lie far below this.
_DECIMALS = 9
_MOST_RESULTS = 5000  # enough for a program of 1000 moves, at a few kB each

_in_use: ContextVar[PlanMemory | None] = ContextVar("memory", default=None)


class PlanMemory:
    """The results of earlier plans for one arm, whose limits and obstacles must not change."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}  # the most recently used is the last

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Meanwhile, this thread's plans take from it and add to it."""
        token = _in_use.set(self)
        try:
            yield
        finally:
            _in_use.reset(token)

    def result(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """What `compute` gave for this key before, or else gives now."""
        results = self._results
        found: _Result = results.pop(key) if key in results else compute()
        results[key] = found
        if len(results) > _MOST_RESULTS:
            del results[next(iter(results))]
        return found


def remembered(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Marks a function whose result depends on its arguments alone, and is never changed."""

    @functools.wraps(function)
    def recalling(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if (memory := _in_use.get()) is None:
            return function(*args, **kwargs)
        key = function, _key(args), _key(tuple(kwargs.items()))
        return memory.result(key, lambda: function(*args, **kwargs))

    return recalling


def recaller(*given: object) -> Callable[[Callable[[], _Result]], _Result]:
    """Like `remembered`, for work that depends on `given` alone but takes other arguments.

    The result calls the work, unless the memory in use has its outcome. It keeps no reference to
    what was given.
    """
    if (memory := _in_use.get()) is None:
        return lambda work: work()
    return functools.partial(memory.result, (recaller, _key(given)))


def _key(value: object) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, (np.round(value * 1.0, _DECIMALS) + 0.0).tobytes()  # -0 + 0 is 0
    if isinstance(value, tuple | list):
        return tuple(map(_key, value))
    if isinstance(value, Piecewise):  # a cubic is known by its values and slopes at the breaks
        return _key((value.breaks, value.coefficients[:2], value.last))
    if isinstance(value, Arm):
        return value._setup.load, value._scene
    assert isinstance(value, float | int | str | Limits | None), type(value)
    return value
