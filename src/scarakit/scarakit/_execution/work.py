"""Slow work, done at once or in a thread, for an executor that never waits."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

from scarakit._control.outcome import Code, RequestFailed
from scarakit._errors import ScarakitError

# s. By default a thread that plans would keep the interpreter for longer than a control cycle.
SWITCH_INTERVAL = 0.0005

_Result = TypeVar("_Result")


class Work(Generic[_Result]):
    """One call of a slow function, whose result or error is kept.

    With `wake`, a thread makes the call, and calls `wake` afterwards. Without, it is made at once.
    """

    def __init__(self, work: Callable[[], _Result], wake: Callable[[], None] | None = None):
        self.done = False
        self._outcome: _Result | ScarakitError
        if wake:
            threading.Thread(target=self._run_apart, args=(work, wake), daemon=True).start()
        else:
            self._run(work)

    @staticmethod
    def switch_often() -> None:
        """Make this process's threads take turns within a control cycle."""
        sys.setswitchinterval(SWITCH_INTERVAL)

    def result(self) -> _Result:
        """Return the function's result, or raise its error. The work must be `done`."""
        if isinstance(self._outcome, ScarakitError):
            raise self._outcome
        return self._outcome

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            self._outcome = work()
        except ScarakitError as error:
            self._outcome = error
        except Exception as error:  # a fault of ours must not leave anyone waiting
            traceback.print_exc()
            self._outcome = RequestFailed(Code.BAD_INPUT, f"the work failed: {error!r}")
        self.done = True

    def _run_apart(self, work: Callable[[], _Result], wake: Callable[[], None]) -> None:
        self._run(work)
        wake()
