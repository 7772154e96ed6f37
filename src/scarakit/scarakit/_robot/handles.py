"""What a call that moves gives back."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from scarakit._control.outcome import Code
from scarakit._execution.status import Contact, Progress, Status


class _Arrival(NamedTuple):
    message: str
    duration: float  # s, as planned
    max_error: float  # m, the largest following error


class MoveResult(_Arrival):
    """A move that has arrived: its `message`, `duration` and `max_error`.

    It also has the rest of a `MoveHandle`, so that code need not know which of the two it holds.
    """

    done = True
    progress = Progress("holding", 1.0)
    contact: Contact | None = None

    def wait(self) -> MoveResult:
        """Itself."""
        return self


class MoveHandle:
    """A move that has been taken: queued, running or done."""

    def __init__(self, status: Status, wait: Callable[[MoveHandle], None]):
        self._status, self._wait = status, wait

    @property
    def done(self) -> bool:
        """Whether it has arrived, or has failed and the arm has braked."""
        return self._status.outcome is not None

    @property
    def message(self) -> str:
        """How it ended, with the plan's notes; empty until then."""
        return outcome.message if (outcome := self._status.outcome) else ""

    @property
    def duration(self) -> float:
        """In seconds, as it was planned by itself."""
        return self._status.duration

    @property
    def max_error(self) -> float:
        """The largest following error so far, in metres."""
        return self._status.max_error

    @property
    def progress(self) -> Progress:
        """How far it has got, with its line and its slot."""
        return self._status.progress

    @property
    def contact(self) -> Contact | None:
        """Where its last probe's input changed; None if it did not."""
        return self._status.contact

    def wait(self) -> MoveResult:
        """Until the measured arm has arrived. Else raises RequestFailed, once it has braked."""
        self._wait(self)
        result = MoveResult(self.message, self.duration, self.max_error)
        result.progress, result.contact = self.progress, self.contact
        return result

    @property
    def _failed(self) -> bool:
        return bool((outcome := self._status.outcome) and outcome.code != Code.OK)
