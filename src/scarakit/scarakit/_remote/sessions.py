"""The path generator's side of a Python client's queue.

A client's moves run only while it shows that it is still there. The generator sends its own time
with each piece of news, and the client sends that back. So a receipt that was held up, in a stalled
process or behind a cut link, is seen to be old, and no two clocks need agree. News is best effort,
and is repeated until its receipt comes.
"""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of
from scarakit._errors import InputError, ScarakitError
from scarakit._execution.jobs import Order
from scarakit._execution.status import Status
from scarakit._execution.tasks import Task
from scarakit._remote.host import Host
from scarakit._robot.encoding import decode, encode

_FIRST_RECEIPT = 5.0  # s that a client has for it, as DDS may still be connecting the two
_WARM = 1.0  # s for which news goes on after the last move, so that the next need not wait
_ABANDONED = 60.0  # s without a receipt, after which no more is sent
_REMEMBERED = 64  # sessions, so that a request that is repeated does not run twice
_MOST_TOLD = 16  # statuses in one message


class News(NamedTuple):
    """What a client is told. Its receipt repeats all but the `statuses`."""

    session: int
    time: float  # s, on the generator's steady clock
    serial: int  # of the last change that it tells of
    statuses: str  # encoded: the number and the status of each task that has changed


class Session:
    """One client's tasks, under the numbers that the client gave them."""

    def __init__(self, name: int):
        self.name, self.number = name, 0  # of its last request
        self.waiting: deque[tuple[int, bool, Any, float]] = deque()  # for proof that it is there
        self.numbers: dict[Task, int] = {}  # of those that have not ended
        self.last: Task | None = None  # that was not refused
        self.proven_at, self.active_at = -math.inf, time.monotonic()
        self.untold: dict[int, tuple[int, Status]] = {}  # with the serial of its change, in order
        self.serial, self.has_news = 0, False

    def tell(self, number: int, status: Status) -> None:
        """Note that a task's status has changed, for the next news."""
        self.serial, self.has_news = self.serial + 1, True
        self.untold.pop(number, None)
        self.untold[number] = self.serial, status


class Sessions:
    """The sessions of all clients.

    `add` queues a task for a session, or raises, and `cancel` ends a session's tasks. `step` runs
    the executor after a request. A client that is silent for `timeout` seconds loses its move.
    """

    def __init__(
        self,
        host: Host,
        add: Callable[[object, Order, float, Task | None], Task],
        cancel: Callable[[object, Outcome], None],
        step: Callable[[], None],
        send_news: Callable[[News], None],
        timeout: float,
    ):
        self._host, self._add, self._cancel, self._step = host, add, cancel, step
        self._send_news, self._timeout = send_news, timeout
        self._sessions: dict[int, Session] = {}
        self._active: set[Session] = set()

    @property
    def active(self) -> bool:
        """Whether any session still has news to be sent."""
        return bool(self._active)

    def admit(self) -> None:
        """Queue the requests of clients that are there, and brake for those that have gone."""
        now = time.monotonic()
        for session in self._active:
            there = now - session.proven_at < self._timeout
            gone = Outcome(Code.LOST, "the move's client has gone silent")
            if session.numbers and not there:
                self._cancel(session, gone)
            if session.waiting and not there and now - session.active_at > _FIRST_RECEIPT:
                self._drop_waiting(session, gone)
                self._host.complain("move", gone.message)
            while session.waiting and there:
                self._queue(session, *session.waiting.popleft())

    def changed(self, task: Task) -> None:
        """Take the executor's word that a task has changed. The task may be no client's."""
        for session in self._active:
            if number := session.numbers.get(task):
                session.tell(number, task.status)
                session.last = (
                    task if task.status.accepted and session.number == number else session.last
                )
                if task.status.outcome:
                    del session.numbers[task]
                    session.active_at = time.monotonic()

    def send(self, *, beat: bool) -> None:
        """Send what is new. In a `beat`, send again all that has no receipt."""
        now = time.monotonic()
        for session in list(self._active):
            if (
                beat
                and session.numbers
                and not (first := next(iter(session.numbers))).status.accepted
            ):
                session.tell(session.numbers[first], first.status)  # how far its planning has got
            if beat or session.has_news:
                told = list(session.untold.items())[:_MOST_TOLD]
                statuses = encode([[number, status] for number, (_, status) in told])
                serial, session.has_news = told[-1][1][0] if told else 0, False
                self._send_news(
                    News(session=session.name, time=now, serial=serial, statuses=statuses)
                )
            lingers = _ABANDONED if session.untold else _WARM
            if not (session.numbers or session.waiting) and now - session.active_at > lingers:
                self._active.remove(session)

    def take_request(self, request: str) -> None:
        """Take an encoded move or cancellation, or raise a ScarakitError. A repeat is ignored."""
        try:
            name, number, behind, wish = decode(request)
            if name not in self._sessions and behind:
                raise RequestFailed(Code.LOST, "the path generator was started again")
            session = self._sessions.pop(name, None) or Session(name)
            self._sessions[name] = session  # now the newest
            for old in list(self._sessions)[:-_REMEMBERED]:
                if self._sessions[old] not in self._active:
                    del self._sessions[old]
            if number > session.number:
                self._take(session, number, behind, wish)
        except ScarakitError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from error
        self._step()

    def take_receipt(self, name: int, sent_at: float, serial: int) -> None:
        """Note that a session has had the news with this time and this serial."""
        if session := self._sessions.get(name):
            session.proven_at = max(session.proven_at, sent_at)
            more = len(session.untold) > _MOST_TOLD
            session.untold = {n: each for n, each in session.untold.items() if each[0] > serial}
            session.has_news |= more
            if session.waiting or more:
                self._step()

    def _take(self, session: Session, number: int, behind: bool, wish: Any) -> None:
        session.number, session.active_at, session.has_news = number, time.monotonic(), True
        self._active.add(session)
        if isinstance(wish, Outcome):
            self._drop_waiting(session, wish)
            self._cancel(session, wish)
        else:
            session.waiting.append((number, behind, wish, self._host.now()))

    def _queue(
        self, session: Session, number: int, behind: bool, wish: str, requested: float
    ) -> None:
        try:
            task = self._add(
                session, decode(wish).order(), requested, session.last if behind else None
            )
        except ScarakitError as error:
            session.tell(number, Status(outcome=Outcome(code_of(error), str(error))))
            return
        session.numbers[task] = number
        if task.status.outcome:
            self.changed(task)

    def _drop_waiting(self, session: Session, outcome: Outcome) -> None:
        while session.waiting:
            session.tell(session.waiting.popleft()[0], Status(outcome=outcome))
