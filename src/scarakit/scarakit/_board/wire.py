"""The serial line to a board: its lines, counted by characters, and its real-time commands.

The board has a buffer of 128 bytes and no flow control. It answers each line once it has parsed it,
which is long before it has run it. So we keep count of the bytes that have no answer yet.
"""

from __future__ import annotations

import contextlib
import errno
import math
import os
import re
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from scarakit._board.reports import Status, in_words, parse_status
from scarakit._errors import InputError, require

# Real-time commands. The board takes them out of the stream, so they need no room in its buffer.
REPORT, HOLD, RESUME, RESET = b"?", b"!", b"~", b"\x18"
CANCEL_JOG = b"\x85"
TOGGLES = {"spindle": b"\x9e", "flood": b"\xa0", "mist": b"\xa1"}

REPORT_PERIOD = 0.05  # s between two requests for the status
_BUFFER = 127  # bytes; GRBL's streaming script leaves one of the 128 free
_SILENCE = 2.0  # s of requests without an answer, after which the board counts as gone
_WRITE_TIMEOUT = 1.0  # s that a write may block, after which the connection counts as lost
_READ_AT_ONCE = 4096  # bytes; also the longest line that is kept
_GREETING = re.compile(r"Grbl(HAL)? \d")  # after a power cut, noise may come before it
_OPEN_ERRORS = {
    errno.ENOENT: "there is no such port; is the board plugged in?",
    errno.EACCES: "you may not use it; on Debian and Ubuntu, join the group dialout",
    errno.EAGAIN: "another program is using it",
    errno.EBUSY: "another program is using it",
}


class Trouble(Enum):
    """The kinds of fault, from the mildest to the worst."""

    REFUSAL = auto()  # of a line; the board runs on
    ALARM = auto()  # it has stopped dead, and locked itself
    RESTART = auto()  # it has forgotten its buffers, and perhaps its position
    SILENCE = auto()  # it cannot be reached


@dataclass(eq=False)
class Ticket:
    """A line on its way, and what the board has said before its `ok`."""

    text: str
    seconds: float  # for which the board may rightly sit on it, as on a dwell
    accepted: bool = False
    replies: list[str] = field(default_factory=list)


class Fault(NamedTuple):
    """A fault of the board or of its connection. `ticket` is the line that was refused, if any."""

    trouble: Trouble
    message: str
    ticket: Ticket | None = None


class Wire:
    """An open serial port to a board. Call `poll` often; no call waits.

    The constructor raises InputError for a port that cannot be opened.
    """

    def __init__(self, port: str, baud: int):
        serial = require("serial", "a board", "board", "pyserial")
        try:
            self._serial: Any = serial.Serial(
                port, baud, timeout=0, write_timeout=_WRITE_TIMEOUT, exclusive=True
            )
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None) if os.path.exists(port) else errno.ENOENT
            cause = _OPEN_ERRORS.get(number or 0, "it is no serial port")
            raise InputError(f"cannot open {port}: {cause}") from error
        self.status: Status | None = None
        self.reports = 0  # how many have come
        self.heard = ""  # the last line of any kind
        self.restarting = True  # while it is, the board's greeting is no surprise
        self.patience = math.inf  # s of silence that are allowed beyond the usual
        self._waiting: deque[Ticket] = deque()  # not sent, for want of room
        self._sent: deque[Ticket] = deque()  # not answered
        self._received = b""
        self._asked_at, self._unanswered, self._idle_reports = -math.inf, 0, 0
        self._faults: list[Fault] = []

    @property
    def backlog(self) -> int:
        """The number of lines that wait for room."""
        return len(self._waiting)

    @property
    def quiet(self) -> bool:
        """Whether every line has been answered."""
        return not (self._waiting or self._sent)

    def send(self, text: str, seconds: float = 0.0) -> Ticket:
        """Queue a line. Its spaces are left out, as they would only fill the buffer."""
        self._waiting.append(ticket := Ticket(text.replace(" ", ""), seconds))
        self._transmit()
        return ticket

    def press(self, command: bytes) -> None:
        """Send a real-time command at once."""
        self._write(command)

    def drop_backlog(self) -> None:
        """Send none of the lines that wait."""
        self._waiting.clear()

    def reset(self) -> None:
        """Reset the board, which forgets its buffers, switches its outputs off, and greets."""
        self._forget()
        self.restarting = True
        self._write(RESET)

    def poll(self, now: float) -> Fault | None:
        """Read, and send what there is room for. Returns the worst fault since the last poll."""
        try:
            self._received += self._serial.read(_READ_AT_ONCE)
        except OSError:
            self._lose("the connection to the board is lost, as by a pulled cable")
        *lines, rest = self._received.replace(b"\r", b"\n").split(b"\n")
        self._received = rest[-_READ_AT_ONCE:]
        for line in filter(None, lines):
            self._hear(line.decode("ascii", "replace").strip())
        if not 0 <= now - self._asked_at < REPORT_PERIOD:
            self._asked_at, self._unanswered = now, self._unanswered + 1
            self._write(REPORT)
            # Requests are counted, and not seconds, so that a stall on our side is no silence.
            if self._unanswered * REPORT_PERIOD > _SILENCE + self.patience:
                self._lose("the board has stopped answering")
        self._transmit()
        faults, self._faults = self._faults, []
        worst = max(faults, key=lambda fault: fault.trouble.value, default=None)
        return worst and faults[0]._replace(trouble=worst.trouble)  # with the first cause

    def close(self) -> None:
        """Let go of the port."""
        with contextlib.suppress(OSError):
            self._serial.close()

    def _hear(self, line: str) -> None:
        """Take in one line from the board: a report, a greeting, an alarm, an answer or a reply."""
        self.heard, self._unanswered = line, 0
        if line.startswith("<"):
            self._take_report(line)
        elif _GREETING.search(line):
            if not self.restarting:
                self._faults.append(
                    Fault(Trouble.RESTART, "the board was reset, or lost its power")
                )
            self._forget()
            self.restarting, self.status = False, None
        elif line.startswith("ALARM:"):
            self._forget()
            self._faults.append(Fault(Trouble.ALARM, f"the board reports {in_words(line)}"))
        elif self._sent and (line == "ok" or line.startswith("error:")):
            ticket, self._idle_reports = self._sent.popleft(), 0
            ticket.accepted = line == "ok"
            if not ticket.accepted:
                self._refuse(ticket, f"the board answered {ticket.text} with {in_words(line)}")
        elif self._sent and not line.startswith(">"):  # those are the board's startup lines
            self._sent[0].replies.append(line)

    def _take_report(self, line: str) -> None:
        """Keep a report, and notice a board that stays idle while a line has no answer."""
        if (status := parse_status(line, self.status)) is None:
            return
        self.status, self.reports = status, self.reports + 1
        stuck = self._sent and status.state in ("Idle", "Alarm")
        self._idle_reports = self._idle_reports + 1 if stuck else 0
        if stuck and self._idle_reports * REPORT_PERIOD > _SILENCE + self._sent[0].seconds:
            self._idle_reports = 0
            self._refuse(
                self._sent[0], "the board never answered a line, as with noise on the cable"
            )

    def _refuse(self, ticket: Ticket, message: str) -> None:
        self._waiting.clear()
        self._faults.append(Fault(Trouble.REFUSAL, message, ticket))

    def _forget(self) -> None:
        self._waiting.clear()
        self._sent.clear()

    def _transmit(self) -> None:
        """Send the waiting lines that fit in the board's buffer, each with its newline."""
        used = sum(len(ticket.text) + 1 for ticket in self._sent)
        while self._waiting and (used := used + len(self._waiting[0].text) + 1) <= _BUFFER:
            self._sent.append(self._waiting.popleft())
            self._write(self._sent[-1].text.encode("ascii") + b"\n")

    def _write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except OSError:
            self._lose("the connection to the board is lost, as by a pulled cable")

    def _lose(self, message: str) -> None:
        self._faults.append(Fault(Trouble.SILENCE, message))
