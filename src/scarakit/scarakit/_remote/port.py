"""The `Port` of a robot whose executor and controller run in other processes."""

from __future__ import annotations

import json
import math
import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import fields
from typing import Any, Protocol

from scarakit._control.outcome import Code, Outcome, RequestFailed, failure
from scarakit._execution.log import Log
from scarakit._execution.status import Status
from scarakit._files.text import PathLike
from scarakit._remote.sessions import News
from scarakit._robot.encoding import decode, encode
from scarakit._robot.requests import Request

_BUSY_LOOK, _IDLE_LOOK = 0.001, 0.02  # s between the thread's looks for news
_ASK_EVERY = 0.005  # s, in a wait that asks the controller
_SESSION_BITS = 63  # a session's name is random, and fits a 64-bit field


class Reply(Protocol):
    """The answer to a call."""

    success: bool
    code: int  # a `Code`
    message: str
    answer: str  # encoded; only the controller's desk gives one


class RemotePort(ABC):
    """A `Port` whose subclass supplies the means to reach those processes.

    A thread takes the news and sends its receipts, so that a busy script costs no move. It starts
    in the constructor, so a subclass calls that last.
    """

    shared, cause = True, None

    def __init__(self) -> None:
        self._session, self._number = secrets.randbits(_SESSION_BITS), 0
        self._open: dict[int, Status] = {}
        self._heard, self._logged_to = 0.0, -math.inf
        self._logs: list[Log] = []
        self._changed = threading.Condition()  # its lock guards all that the thread touches
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="scarakit client", daemon=True)
        self._thread.start()

    @property
    @abstractmethod
    def patience(self) -> float:
        """The longest silence, in s."""

    @abstractmethod
    def trigger(self, name: str) -> None:
        """Call the controller's stop, reset, pause, resume or trust_readings."""

    @abstractmethod
    def signals_held(self) -> AbstractContextManager[Callable[[], bool]]:
        """Put off Ctrl-C until the block ends. It yields a function that says whether one came."""

    @abstractmethod
    def _ask_desk(self, request: str) -> Reply:
        """Send an encoded request to the controller's `Desk`, and wait for the reply."""

    @abstractmethod
    def _ask_sessions(self, request: str) -> Reply:
        """Send an encoded request to the executor's `Sessions`, and wait for the reply."""

    @abstractmethod
    def _ask_for_obstacle(self, name: str, text: str) -> Reply:
        """Ask the controller to change an obstacle, and wait for the reply."""

    @abstractmethod
    def _has_controller(self) -> bool:
        """Return whether a controller is there to be asked."""

    @abstractmethod
    def _take_news(self) -> Iterable[News]:
        """Return the news that has come, for any session."""

    @abstractmethod
    def _send_receipt(self, news: News) -> None:
        """Confirm this news."""

    @abstractmethod
    def _listen_to_rows(self, wanted: bool) -> None:
        """Begin or cease to receive the rows for logs."""

    @abstractmethod
    def _take_rows(self) -> Iterable[str]:
        """Return the batches of rows that have come, each as JSON."""

    @abstractmethod
    def _late(self, problem: str) -> str:
        """Return the message for a problem that has lasted for all of `patience`."""

    def now(self) -> float:
        """Return the time in s, on this process's steady clock."""
        return time.monotonic()

    def timer(self, seconds: float) -> Callable[[], bool]:
        """Return a function that says whether this many seconds have passed."""
        end = time.monotonic() + seconds
        return lambda: time.monotonic() >= end

    def until(self, done: Callable[[], bool], *, asks: bool = False, timed: bool = False) -> None:
        """Wait until `done()` is true. It is tried after each piece of news, and at intervals."""
        while True:
            heard = self._heard
            if done():
                return
            with self._changed:
                if heard == self._heard:
                    self._changed.wait(_ASK_EVERY if asks or timed else _IDLE_LOOK)

    def ask(self, request: str, arguments: dict[str, Any]) -> Any:
        """Call the controller's `Panel` method of this name, and return its answer."""
        return decode(_checked(self._ask_desk(encode([request, arguments]))).answer)

    def submit(self, request: Request, *, behind: bool) -> Status:
        """Send the executor a task, and return its status, which the thread keeps up to date."""
        status = Status()
        self._send(encode(request), status, behind=behind)
        return status

    def drop(self, outcome: Outcome) -> None:
        """End the tasks that were submitted here with this outcome."""
        if self._open:
            self._send(outcome, None, behind=True)

    def set_obstacle(self, name: str, text: str) -> None:
        """Set an obstacle from its YAML, or remove it if `text` is empty."""
        known = not text and name in self.ask("obstacles", {})
        reply = self._ask_for_obstacle(name, text)
        if not (reply.success or known):  # a removal that was asked twice fails the second time
            raise failure(Code(reply.code), reply.message)

    def open_log(self, file: PathLike) -> Log:
        """Open a log, and return it once the controller's rows have begun to arrive."""

        def closed() -> None:
            try:
                self._await_rows()
            finally:
                with self._changed:
                    self._logs.remove(log)
                    self._listen_to_rows(bool(self._logs))

        log = Log(file, self.ask("columns", {}), closed)
        with self._changed:
            self._logs.append(log)
            self._listen_to_rows(True)
        self._await_rows()
        return log

    def close(self) -> None:
        """End the logs, and the thread."""
        try:
            for log in self._logs.copy():
                log.close()
        finally:
            self._closing = True
            self._wake.set()
            self._thread.join()

    def _send(self, wish: str | Outcome, status: Status | None, *, behind: bool) -> None:
        with self._changed:
            self._number += 1
            message = [self._session, self._number, behind, wish]
            if status:
                self._open[self._number], self._heard = status, math.inf  # the call has a deadline
        self._wake.set()
        try:
            _checked(self._ask_sessions(encode(message)))
        except RequestFailed as error:
            with self._changed:
                self._give_up(Outcome(Code(error.code), str(error)))
            raise
        finally:
            self._heard = min(self._heard, time.monotonic())

    def _await_rows(self) -> None:
        """Wait until the logs reach the present. A controller that has gone leaves them short."""
        if self._has_controller():
            now, late = self.ask("look", {})["time"], self.timer(self.patience)
            self.until(lambda: self._logged_to >= now or late(), timed=True)

    def _give_up(self, outcome: Outcome) -> None:
        """End the open tasks, and begin a new session.

        The old session gets no more receipts, so nothing of it can still begin.
        """
        for status in self._open.values():
            status.outcome = outcome
        self._session, self._open = secrets.randbits(_SESSION_BITS), {}

    def _run(self) -> None:
        while not self._closing:
            self._wake.wait(_BUSY_LOOK if self._open else _IDLE_LOOK)
            self._wake.clear()
            with self._changed:
                for news in self._take_news():
                    if news.session == self._session:
                        self._take(news)
                if self._open and time.monotonic() - self._heard > self.patience:
                    self._give_up(Outcome(Code.LOST, self._late("path_generator is silent")))
                for batch in self._take_rows():
                    self._logged_to, rows = json.loads(batch)
                    for log in self._logs:
                        for row in rows:
                            log._add(row)

    def _take(self, news: News) -> None:
        self._send_receipt(news)
        for number, told in decode(news.statuses):
            if (status := self._open.get(number)) is None:
                continue
            for name in (field.name for field in fields(Status) if field.name != "outcome"):
                setattr(status, name, getattr(told, name))
            status.outcome = told.outcome  # last, as another thread may act on it at once
            for log in self._logs:
                log._hear(status)
            if status.outcome:
                del self._open[number]
        self._heard = time.monotonic()
        self._changed.notify_all()


def _checked(reply: Reply) -> Reply:
    if not reply.success:
        raise failure(Code(reply.code), reply.message)
    return reply
