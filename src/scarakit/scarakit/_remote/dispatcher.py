"""One executor that several callers share, of whom one at a time may move the arm."""

from __future__ import annotations

from collections.abc import Callable

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._execution.executor import Executor
from scarakit._execution.jobs import Order, Resumption
from scarakit._execution.link import Link
from scarakit._execution.tasks import Task
from scarakit._motion.moves import Program
from scarakit._remote.host import Host
from scarakit._remote.sessions import News, Sessions

_SHUTTING_DOWN = "the path generator is shutting down"  # the message of each task that it ends


class Dispatcher:
    """Holds the `executor` and the clients' `sessions`, and refuses a second caller as busy.

    A *caller* is any object that stands for whoever has asked: a session, or an action's goal.
    `wake` and `changed` are as for `Executor`; the other arguments are as for `Sessions`.
    """

    def __init__(
        self,
        host: Host,
        link: Link,
        *,
        wake: Callable[[], None],
        changed: Callable[[Task], None],
        step: Callable[[], None],
        send_news: Callable[[News], None],
        client_timeout: float,
    ):
        self._host, self._tell = host, changed
        self.executor = Executor(link, wake, self._changed)
        self.sessions = Sessions(host, self._add, self._cancel, step, send_news, client_timeout)
        self._caller: object = None  # whose tasks are in the queue

    def start(
        self,
        caller: object,
        program: Callable[[Arm, list[float]], Program],
        line: int | None = None,
        slot: int | None = None,
    ) -> Task:
        """Queue the program that a function makes from the arm and its joint values.

        It begins at `line` or `slot`, if one is given. Raises RequestFailed if it is refused.
        """
        where = Resumption(None, line, slot)
        order = Order(program, 0, where if any(where) else None)
        return self._add(caller, order, self._host.now(), None)

    def cancel(self, caller: object) -> None:
        """Brake, and end the tasks in the queue, if they are this caller's."""
        self._cancel(caller, Outcome(Code.CANCELED, "canceled"))

    def shut_down(self) -> None:
        """Brake, and end every task."""
        self.executor.cancel(Outcome(Code.STOPPED, _SHUTTING_DOWN))

    def _add(self, caller: object, order: Order, requested: float, after: Task | None) -> Task:
        if self._host.leaving:
            raise RequestFailed(Code.STOPPED, _SHUTTING_DOWN)
        if self.executor.queue and caller is not self._caller:
            raise RequestFailed(Code.BUSY, "a move is running, and goes on")
        self._caller = caller
        return self.executor.add(order, requested, after)

    def _cancel(self, caller: object, outcome: Outcome) -> None:
        if caller is self._caller:
            self.executor.cancel(outcome)

    def _changed(self, task: Task) -> None:
        self.sessions.changed(task)
        self._tell(task)
