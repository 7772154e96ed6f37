"""The results of a call that moves: `MoveResult` if it waited, and `MoveHandle` if it did not."""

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
    """The result of a move that has arrived.

    It has all the members of a `MoveHandle`, so that code need not know which of the two it holds.

    Attributes:
        message: How the move ended, with the plan's notes.
        duration: The planned duration, in s.
        max_error: The largest following error, in m: how far the measured tool was from where it
            should have been.
        done: Always true.
        progress: The move's last `Progress`.
        contact: The `Contact` of its last probe, or None.
    """

    done = True
    progress = Progress("holding", 1.0)
    contact: Contact | None = None

    def wait(self) -> MoveResult:
        """Return this result at once, as the move has already arrived."""
        return self


class MoveHandle:
    """A move that has been accepted, and is queued, running or done.

    A robot's calls return one when they are given `wait=False`.

    Example:
        >>> robot = scarakit.Robot(scarakit.Scara.load())
        >>> move = robot.go([0.3, -0.1, 0.12], wait=False)
        >>> move.done
        False
        >>> move.wait().done
        True
    """

    def __init__(self, status: Status, wait: Callable[[MoveHandle], None]):
        self._status, self._wait = status, wait

    @property
    def done(self) -> bool:
        """Whether the move has arrived, or has failed and the arm has braked."""
        return self._status.outcome is not None

    @property
    def message(self) -> str:
        """How the move ended, with the plan's notes; empty until it has ended."""
        return outcome.message if (outcome := self._status.outcome) else ""

    @property
    def duration(self) -> float:
        """The move's duration in seconds, as it was planned without its neighbours in the queue."""
        return self._status.duration

    @property
    def max_error(self) -> float:
        """The largest following error so far, in metres."""
        return self._status.max_error

    @property
    def progress(self) -> Progress:
        """How far the move has got, with its line and its slot."""
        return self._status.progress

    @property
    def contact(self) -> Contact | None:
        """Where the arm was when the input of the last probe changed; None if it did not."""
        return self._status.contact

    def wait(self) -> MoveResult:
        """Wait until the measured arm has arrived, and return the `MoveResult`.

        Raises:
            RequestFailed: The move has failed. This is raised once the arm has braked.
        """
        self._wait(self)
        result = MoveResult(self.message, self.duration, self.max_error)
        result.progress, result.contact = self.progress, self.contact
        return result

    @property
    def _failed(self) -> bool:
        return bool((outcome := self._status.outcome) and outcome.code != Code.OK)
