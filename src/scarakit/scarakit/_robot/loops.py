"""The two ways in which time passes for a robot: simulated while a call waits, or by the wall."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable

from scarakit._control.outcome import Code, RequestFailed
from scarakit._robot.executor import Executor

# s. By default a thread that plans would keep the interpreter for longer than a cycle.
_SWITCH_INTERVAL = 0.0005


class SimulatedLoop:
    """The time starts at 0, and each cycle is exactly one period."""

    simulated = True

    def __init__(self, executor: Executor, rate: float):
        self.lock = threading.RLock()
        self._cycle, self._rate, self._cycles = executor.cycle, rate, 0
        self._in_cycle = False
        self._cycle(0.0)

    def now(self) -> float:
        """In seconds."""
        return self._cycles / self._rate

    def until(self, done: Callable[[], bool]) -> None:
        """Run cycles until `done`, which is asked before each."""
        while True:
            with self.lock:
                if done():
                    return
                if self._in_cycle:
                    raise RequestFailed(
                        Code.BUSY, "a drive's own methods cannot wait for the robot"
                    )
                self._cycles, self._in_cycle = self._cycles + 1, True
                try:
                    self._cycle(self.now())
                finally:
                    self._in_cycle = False

    def close(self) -> None:
        """There is nothing to end."""


class WallClockLoop:
    """A thread runs the cycles, on the clock `time.monotonic`."""

    simulated = False
    now = staticmethod(time.monotonic)

    def __init__(self, executor: Executor, rate: float):
        self.lock = threading.RLock()
        self._executor, self._period = executor, 1 / rate
        self._conditions: dict[threading.Event, Callable[[], bool]] = {}
        self._closing = False
        sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_INTERVAL))
        executor.cycle(self.now())
        self._thread = threading.Thread(target=self._run, name="scarakit", daemon=True)
        self._thread.start()

    def until(self, done: Callable[[], bool]) -> None:
        """Wait until `done`, which the thread asks after each cycle."""
        met = threading.Event()
        with self.lock:
            if done():
                return
            if threading.current_thread() is self._thread:
                raise RequestFailed(Code.BUSY, "a drive's own methods cannot wait for the robot")
            self._conditions[met] = done
        try:
            while not met.wait(0.1):
                if not self._thread.is_alive():
                    raise RequestFailed(Code.LOST, "the robot's control loop has ended")
        finally:
            with self.lock:
                self._conditions.pop(met, None)

    def close(self) -> None:
        """End the thread."""
        self._closing = True
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        try:
            self._run_cycles()
        finally:
            with self.lock:
                self._executor.halt(self.now())

    def _run_cycles(self) -> None:
        due = self.now()
        while not self._closing:
            # A cycle that was missed altogether is left out, so that two never come back to back.
            due += self._period * max(1, 1 + (self.now() - due) // self._period)
            time.sleep(max(due - self.now(), 0.0))
            with self.lock:
                self._executor.cycle(self.now())
                for met, done in list(self._conditions.items()):
                    if done():
                        del self._conditions[met]
                        met.set()
