"""Long work in a thread, so that a node's timers and services go on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from rclpy.task import Future

from scarakit._for_nodes import Work
from scarakit_nodes._node import BaseNode

_Result = TypeVar("_Result")


async def in_a_thread(node: BaseNode, work: Callable[[], _Result]) -> _Result:
    """Call `work` in a thread, and return its result or raise its error."""
    done, executor = Future(), node.executor

    def wake() -> None:
        done.set_result(None)
        executor.wake()

    Work.switch_often()
    running = Work(work, wake)
    await done
    return running.result()
