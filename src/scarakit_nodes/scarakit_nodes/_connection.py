"""A node of a client's own, with calls of services that have a deadline."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from scarakit import Code, InputError, RequestFailed

_ASK_AGAIN = 3.0  # s without a reply before a request is repeated
_COMPILING = 60.0  # s more for a reply, where the server may have to compile code
_SPIN = 0.02  # s that one spin may wait, and so hold the lock


class Connection:
    """A node with a private context, so that it needs no rclpy.init().

    `timeout` is the longest silence, in s.
    """

    def __init__(self, namespace: str, timeout: float):
        self.timeout, self.context = timeout, rclpy.Context()
        rclpy.init(context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"scarakit_client_{os.getpid()}_{id(self):x}"
        try:
            self.node = rclpy.create_node(
                name, namespace=namespace, context=self.context, start_parameter_services=False
            )
        except Exception as error:  # rclpy's errors for a name have no common base of their own
            self.context.shutdown()
            raise InputError(f"{namespace!r} is no valid namespace") from error
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.lock = threading.RLock()  # held while the executor spins
        self._interrupted = threading.Event()

    def close(self) -> None:
        """Destroy the node, and shut its context down."""
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()

    def call(self, service: Any, request: Any, server: str, *, slow: bool = False) -> Any:
        """Call a service, and return its reply. Raises RequestFailed if none comes.

        It asks again after a silence, as DDS may still take a killed server for the live one. So
        every request must be one that may be repeated. A `slow` one may compile code.
        """
        if not self.context.ok():
            raise RequestFailed(Code.STOPPED, "the client is closed")
        self.wait(
            lambda: service.service_is_ready() or self._interrupted.is_set(),
            f"{server} is not there",
            Code.NOT_READY,
        )
        if not service.service_is_ready() and self._interrupted.is_set():
            raise RequestFailed(Code.CANCELED, "canceled")
        replies: list[Any] = []
        due = 0.0

        def answered() -> bool:
            nonlocal due
            if not any(reply.done() for reply in replies) and time.monotonic() > due:
                with self.lock:
                    replies.append(service.call_async(request))
                due = time.monotonic() + _ASK_AGAIN
            return any(reply.done() for reply in replies)

        self.wait(answered, f"{server} does not answer", more=_COMPILING * slow)
        return next(reply for reply in replies if reply.done()).result()

    def wait(
        self, ready: Callable[[], bool], problem: str, code: Code = Code.LOST, more: float = 0.0
    ) -> None:
        """Spin until `ready()`. Raises RequestFailed after the timeout and `more` seconds."""
        deadline = time.monotonic() + self.timeout + more
        while not ready():
            if time.monotonic() > deadline:
                raise RequestFailed(code, self.late(problem))
            with self.lock:
                if not ready():
                    self.executor.spin_once(_SPIN)

    def late(self, problem: str) -> str:
        """Return the message for a problem that has lasted for the whole timeout."""
        return f"{problem} after {self.timeout:g} s, in {self.node.get_namespace()}"

    @contextmanager
    def signals_held(self) -> Iterator[Callable[[], bool]]:
        """Put off Ctrl-C, SIGTERM and SIGHUP until the block ends.

        It yields a function that says whether one of them has come.
        """
        caught: list[int] = []

        def note(number: int, _: object) -> None:
            caught.append(number)
            self._interrupted.set()

        in_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if in_main else ()
        # A handler that Python did not install, as rclpy's, cannot be put back.
        usual = {
            n: signal.signal(n, note)
            for n in numbers
            if signal.getsignal(n) not in (None, signal.SIG_IGN)
        }
        try:
            yield lambda: bool(caught)
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            if caught:
                self._interrupted.clear()
                signal.raise_signal(caught[0])
