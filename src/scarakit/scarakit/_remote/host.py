"""What this package asks of the process that it runs in."""

from __future__ import annotations

from typing import Protocol


class Host(Protocol):
    """A clock and a log. A ROS node is one."""

    leaving: bool  # whether the process is shutting down

    def now(self) -> float:
        """Return the time in s, on the clock that the executor and the controller share."""

    def complain(self, subject: str, message: str) -> None:
        """Write a warning to the log."""
