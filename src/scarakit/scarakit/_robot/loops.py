"""The two control loops of a robot: one in simulated time, and one by the wall clock."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from typing import Protocol

from scarakit._control.outcome import Code, RequestFailed
from scarakit._execution.work import SWITCH_INTERVAL

_THREAD_CHECK = 0.1  # s without a cycle, after which a waiting caller checks that the loop lives


class Cycled(Protocol):
    """The thing that a loop runs: a `Rig` for a drive, or a `BoardRig`."""

    def cycle(self, now: float) -> None:
        """Run one control cycle at the time `now`, in s."""

    def halt(self, now: float) -> None:
        """Leave the hardware stopped, as there will be no more cycles."""


class SimulatedLoop:
    """A loop in simulated time, whose cycles run only while a caller waits in `until`.

    The time starts at 0, and each cycle is exactly one period.
    """

    simulated = True

    def __init__(self, rig: Cycled, rate: float):
        self.lock = threading.RLock()
        self._cycle, self._rate, self._cycles = rig.cycle, rate, 0
        self._in_cycle = False
        self._cycle(0.0)

    def now(self) -> float:
        """Return the simulated time, in s."""
        return self._cycles / self._rate

    def until(self, done: Callable[[], bool]) -> None:
        """Run cycles until `done()` is true. It is called before each cycle."""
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

    def look(self) -> None:
        """Do nothing, as there is no waiting thread to wake."""

    def close(self) -> None:
        """Do nothing, as there is no thread to end."""


class WallClockLoop:
    """A loop whose cycles run in a thread, at `rate` per second of `time.monotonic`."""

    simulated = False
    now = staticmethod(time.monotonic)

    def __init__(self, rig: Cycled, rate: float):
        self.lock = threading.RLock()
        self._rig, self._period = rig, 1 / rate
        self._changed, self._changes = threading.Condition(self.lock), 0
        self._closing = False
        sys.setswitchinterval(min(sys.getswitchinterval(), SWITCH_INTERVAL))
        rig.cycle(self.now())
        self._thread = threading.Thread(target=self._run, name="scarakit", daemon=True)
        self._thread.start()

    def until(self, done: Callable[[], bool]) -> None:
        """Wait until `done()` is true. It is called after each cycle, in the caller's thread."""
        while True:
            with self.lock:
                seen = self._changes
            if done():
                return
            if threading.current_thread() is self._thread:
                raise RequestFailed(Code.BUSY, "a drive's own methods cannot wait for the robot")
            with self.lock:
                if (
                    self._changes == seen
                    and not self._changed.wait(_THREAD_CHECK)
                    and not self._thread.is_alive()
                ):
                    raise RequestFailed(Code.LOST, "the robot's control loop has ended")

    def look(self) -> None:
        """Wake the callers that wait, to test their conditions again. The lock must be held."""
        self._changes += 1
        self._changed.notify_all()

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
                self._rig.halt(self.now())

    def _run_cycles(self) -> None:
        due = self.now()
        while not self._closing:
            # A cycle that was missed altogether is left out, so that two never come back to back.
            due += self._period * max(1, 1 + (self.now() - due) // self._period)
            time.sleep(max(due - self.now(), 0.0))
            with self.lock:
                self._rig.cycle(self.now())
                self.look()
