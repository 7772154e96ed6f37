"""The `Port` of a robot whose executor and controller are nodes of a running stack."""

from __future__ import annotations

import json
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import fields
from typing import Any

from rclpy.qos import QoSProfile
from scarakit_msgs.msg import News
from scarakit_msgs.srv import Ask, SetObstacle
from std_msgs.msg import String
from std_srvs.srv import Trigger

from scarakit._control.outcome import Code, Outcome, RequestFailed, failure
from scarakit._execution.log import Log
from scarakit._execution.status import Status
from scarakit._files.text import PathLike
from scarakit._robot.encoding import decode, encode
from scarakit._robot.requests import Request
from scarakit_nodes._connection import Connection
from scarakit_nodes._desk import PANEL, ROWS, ROWS_KEPT
from scarakit_nodes._inbox import Inbox
from scarakit_nodes._sessions import NEWS, QOS, QUEUE, RECEIPTS

_TRIGGERS = ("stop", "reset", "pause", "resume", "trust_readings")
_BUSY_LOOK, _IDLE_LOOK = 0.001, 0.02  # s between the thread's looks for news
_ASK_EVERY = 0.005  # s, in a wait that asks the controller


class StackPort:
    """A thread takes the news and sends its receipts, so that a busy script costs no move."""

    shared, cause = True, None

    def __init__(self, connection: Connection):
        self._connection, node = connection, connection.node
        self.panel, self._queue = node.create_client(Ask, PANEL), node.create_client(Ask, QUEUE)
        self._triggers = {
            name: node.create_client(Trigger, f"velocity_controller/{name}") for name in _TRIGGERS
        }
        self._obstacles = node.create_client(SetObstacle, "velocity_controller/set_obstacle")
        self._news = Inbox(node, News, NEWS, QOS)
        self._receipts = node.create_publisher(News, RECEIPTS, QOS)
        self._session, self._number = secrets.randbits(63), 0
        self._open: dict[int, Status] = {}
        self._heard, self._logged_to = 0.0, -math.inf
        self._rows: Inbox | None = None
        self._logs: list[Log] = []
        self._changed = threading.Condition()  # its lock guards all that the thread touches
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="scarakit client", daemon=True)
        self._thread.start()

    @property
    def patience(self) -> float:
        return self._connection.timeout

    def now(self) -> float:
        return time.monotonic()

    def timer(self, seconds: float) -> Callable[[], bool]:
        end = time.monotonic() + seconds
        return lambda: time.monotonic() >= end

    def until(self, done: Callable[[], bool], *, asks: bool = False, timed: bool = False) -> None:
        while True:
            heard = self._heard
            if done():
                return
            with self._changed:
                if heard == self._heard:
                    self._changed.wait(_ASK_EVERY if asks or timed else _IDLE_LOOK)

    def ask(self, request: str, arguments: dict[str, Any]) -> Any:
        return decode(self._call(self.panel, [request, arguments], "velocity_controller").answer)

    def trigger(self, name: str) -> None:
        service = self._triggers[name]
        reply = self._connection.call(service, Trigger.Request(), f"velocity_controller/{name}")
        if not reply.success:
            raise RequestFailed(Code.NOT_READY, reply.message)

    def submit(self, request: Request, *, behind: bool) -> Status:
        status = Status()
        self._send(encode(request), status, behind=behind)
        return status

    def drop(self, outcome: Outcome) -> None:
        if self._open:
            self._send(outcome, None, behind=True)

    def set_obstacle(self, name: str, text: str) -> None:
        request = SetObstacle.Request(name=name, description=text)
        known = not text and name in self.ask("obstacles", {})
        reply = self._connection.call(self._obstacles, request, "velocity_controller", slow=True)
        if not (reply.success or known):  # a removal that was asked twice fails the second time
            raise failure(Code(reply.code), reply.message)

    def open_log(self, file: PathLike) -> Log:
        def closed() -> None:
            try:
                self._await_rows()
            finally:
                with self._changed, self._connection.lock:
                    self._logs.remove(log)
                    if self._rows and not self._logs:
                        self._rows.close()
                        self._rows = None

        log = Log(file, self.ask("columns", {}), closed)
        with self._changed, self._connection.lock:
            self._logs.append(log)
            quality = QoSProfile(depth=ROWS_KEPT)
            self._rows = self._rows or Inbox(self._connection.node, String, ROWS, quality)
        self._await_rows()
        return log

    def signals_held(self) -> AbstractContextManager[Callable[[], bool]]:
        return self._connection.signals_held()

    def close(self) -> None:
        """End the logs, and the thread."""
        try:
            for log in self._logs.copy():
                log.close()
        finally:
            self._closing = True
            self._wake.set()
            self._thread.join()

    def _call(self, service: Any, request: list[Any], server: str) -> Any:
        reply = self._connection.call(service, Ask.Request(request=encode(request)), server)
        if not reply.success:
            raise failure(Code(reply.code), reply.message)
        return reply

    def _send(self, wish: str | Outcome, status: Status | None, *, behind: bool) -> None:
        with self._changed:
            self._number += 1
            message = [self._session, self._number, behind, wish]
            if status:
                self._open[self._number], self._heard = status, math.inf  # the call has a deadline
        self._wake.set()
        try:
            self._call(self._queue, message, "path_generator")
        except RequestFailed as error:
            with self._changed:
                self._give_up(Outcome(Code(error.code), str(error)))
            raise
        finally:
            self._heard = min(self._heard, time.monotonic())

    def _await_rows(self) -> None:
        """Until the logs have all up to now. A controller that has gone leaves them shorter."""
        if self.panel.service_is_ready():
            now, late = self.ask("look", {})["time"], self.timer(self.patience)
            self.until(lambda: self._logged_to >= now or late(), timed=True)

    def _give_up(self, outcome: Outcome) -> None:
        """The old session gets no more receipts, so nothing of it can still begin."""
        for status in self._open.values():
            status.outcome = outcome
        self._session, self._open = secrets.randbits(63), {}

    def _run(self) -> None:
        while not self._closing:
            self._wake.wait(_BUSY_LOOK if self._open else _IDLE_LOOK)
            self._wake.clear()
            with self._changed:
                for news in self._news.take():
                    if news.session == self._session:
                        self._take(news)
                if self._open and time.monotonic() - self._heard > self.patience:
                    self._give_up(
                        Outcome(Code.LOST, self._connection.late("path_generator is silent"))
                    )
                for message in self._rows.take() if self._rows else ():
                    self._logged_to, rows = json.loads(message.data)
                    for log in self._logs:
                        for row in rows:
                            log._add(row)

    def _take(self, news: Any) -> None:
        self._receipts.publish(News(session=news.session, time=news.time, serial=news.serial))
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
