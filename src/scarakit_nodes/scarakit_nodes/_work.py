"""Long work in a thread, so that a node's timers and services go on."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.task import Future

from scarakit._control.outcome import Code, RequestFailed
from scarakit._errors import ScarakitError
from scarakit_nodes._node import BaseNode

_Result = TypeVar("_Result")


class Work(Generic[_Result]):
    def __init__(self, node: BaseNode, work: Callable[[], _Result]):
        self.done = Future()
        self._outcome: _Result | ScarakitError
        sys.setswitchinterval(0.0005)  # or each turn of the thread would outlast a control cycle
        threading.Thread(target=self._run, args=(node.executor, work), daemon=True).start()

    async def finished(self) -> _Result:
        """The result, or the work's error, once there is one."""
        await self.done
        return self.result()

    def result(self) -> _Result:
        if isinstance(self._outcome, ScarakitError):
            raise self._outcome
        return self._outcome

    def _run(self, executor: Any, work: Callable[[], _Result]) -> None:
        try:
            self._outcome = work()
        except ScarakitError as error:
            self._outcome = error
        except Exception as error:  # a fault of ours must not leave the client waiting
            traceback.print_exc()
            self._outcome = RequestFailed(Code.BAD_INPUT, f"the work failed: {error!r}")
        self.done.set_result(None)
        executor.wake()
