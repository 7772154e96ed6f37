"""The exchanges with a board that take several turns: connecting, halting, homing.

Each is a generator that yields while it waits, and is driven once in each cycle. A fault of the
wire ends it from outside, so none of them checks for one.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

import numpy as np

from scarakit._board.lines import MODES
from scarakit._board.motors import Motors
from scarakit._board.reports import Status
from scarakit._board.settings import STEPS, parse_settings
from scarakit._board.wire import HOLD, REPORT, REPORT_PERIOD, Ticket, Trouble, Wire
from scarakit._control.outcome import Code, RequestFailed
from scarakit._geometry import Array

_Result = TypeVar("_Result")
Exchange: TypeAlias = Generator[None, None, _Result]

_BOOT = 6.0  # s that a board may take to start; to open its port restarts an Arduino
# s. For half a second after an alarm GRBL ignores a reset, and then it may restart by itself.
_SELF_RESTART = 0.8
_RESET_AGAIN = 1.5  # s without a greeting, after which the reset is taken as lost and sent again
_HOMING = 600.0  # s for which it may home, during which it answers nothing
_OFFSET_REPORTS = 40  # within which a board tells its work offset
_SAME_PLACE = 0.002  # deg or mm; a report has three decimals, and so has its offset
_STANDING = ("Alarm", "Sleep", "Check")  # besides a hold; nothing moves in these
_CYCLE = 0.002  # s between two polls in `finish`; short beside a report's period


class Dialogue:
    """The exchanges with the board on one wire.

    Once it is connected, `settings` are the board's by their numbers, and `steps` are each motor's
    steps per degree or millimetre.
    """

    def __init__(self, wire: Wire, motors: Motors):
        self.wire, self.motors = wire, motors
        self.settings: dict[int, float] = {}
        self.steps = motors.steps
        self._prepared = False  # whether the board has our modes

    @property
    def position(self) -> Array | None:
        """The motors' positions by the latest report, in deg or mm; None if it has none."""
        status = self.wire.status
        return (
            None if status is None or status.position is None else status.position[self.motors.axes]
        )

    def is_at(self, target: Array) -> bool:
        """Whether the latest report has every motor at the step that is nearest these positions."""
        position = self.position
        return position is not None and bool(
            (np.abs(position - target) <= 1 / self.steps + _SAME_PLACE).all()
        )

    def connect(self) -> Exchange[None]:
        """Bring a board that may be starting, or still running, to rest, and read its settings."""
        wire, late = self.wire, _timer(_BOOT)
        while wire.status is None:
            wire.restarting = True
            if late():
                said = f"it said {wire.heard[:60]!r}" if wire.heard else "it said nothing"
                raise RequestFailed(
                    Code.NOT_READY,
                    f"no GRBL 1.1 answers on that port at {self.motors.board.baud} baud: {said}",
                )
            yield
        wire.patience = 0.0
        yield from self.halt()
        yield from self.read_settings()

    def read_settings(self) -> Exchange[None]:
        """Read the board's settings, and wait for a report with the position."""
        self._prepared = False
        self.settings = parse_settings((yield from self.command("$$")).replies)
        told = [self.settings.get(STEPS + axis, 0.0) for axis in self.motors.axes]
        if absent := [name for name, n in zip(self.motors.names, told, strict=True) if n <= 0]:
            raise RequestFailed(Code.NOT_READY, f"the board has no axis {', '.join(absent)}")
        self.steps = np.array(told)
        yield from self._located()

    def command(self, text: str, seconds: float = 0.0) -> Exchange[Ticket]:
        """Send one line by itself, as any must be that writes to the board's EEPROM."""
        while not self.wire.quiet:
            yield
        ticket = self.wire.send(text, seconds)
        while not ticket.accepted:
            yield
        return ticket

    def report(self) -> Exchange[Status]:
        """Ask for a status report, and return the next one that comes."""
        wire, seen = self.wire, self.wire.reports
        wire.press(REPORT)
        while wire.reports == seen or wire.status is None:
            yield
        return wire.status

    def halt(self) -> Exchange[None]:
        """Hold the board, wait until it stands, and reset it.

        A reset in motion would lose the position.
        """
        self.wire.drop_backlog()
        self.wire.press(HOLD)
        status = yield from self.report()  # which may be from before the hold
        while not ((status := (yield from self.report())).held or status.state in _STANDING):
            self.wire.press(HOLD)
            yield from _pause(REPORT_PERIOD / 2)
        yield from self.reset()

    def reset(self) -> Exchange[None]:
        """Reset the board, and wait for its greeting and its position."""
        wire, late, again = self.wire, _timer(_BOOT), _timer(_RESET_AGAIN)
        self._prepared, wire.patience = False, _BOOT
        wire.reset()
        while wire.restarting:
            if late():
                raise RequestFailed(Code.LOST, "the board does not come back from its reset")
            if again():
                again = _timer(_RESET_AGAIN)
                wire.reset()
            yield
        wire.patience = 0.0
        yield from self._located()

    def recover(self) -> Exchange[None]:
        """Reset the board after an alarm. It is left locked."""
        self.wire.restarting, self.wire.patience = True, _BOOT
        yield from _pause(_SELF_RESTART)
        yield from self.reset()

    def prepare(self) -> Exchange[None]:
        """Unlock the board, and undo whatever modes its startup lines have set."""
        if self.wire.status and self.wire.status.state == "Alarm":
            yield from self.command("$X")
            self._prepared = False
        if not self._prepared:
            yield from self.command(MODES)
            yield from self.report()
            self._prepared = True

    def seek_switches(self) -> Exchange[None]:
        """Run the board's homing cycle."""
        self.wire.patience, self._prepared = _HOMING, False
        yield from self.command("$H", _HOMING)
        self.wire.patience = 0.0
        yield from self.report()

    def declare(self, positions: Array) -> Exchange[None]:
        """Set the work offset so that the motors read these positions where they stand.

        The board stores that, so other senders gain too.
        """
        yield from self.prepare()
        if self.position is None or (np.abs(self.position - positions) > 0.5 / self.steps).any():
            yield from self.command(" ".join(["G10 L20 P1", *self.motors.words(positions)]))
        for _ in range(_OFFSET_REPORTS):
            if self.is_at(positions):
                return
            yield from self.report()
        raise RequestFailed(Code.NOT_READY, "the board does not take the new position")

    def finish(self, exchange: Exchange[object]) -> None:
        """Drive an exchange to its end, for a caller who may wait. Raises for any fault."""
        for _ in exchange:
            fault = self.wire.poll(time.monotonic())
            if fault and (self.settings or fault.trouble is Trouble.SILENCE):
                raise RequestFailed(Code.LOST, fault.message)
            time.sleep(_CYCLE)

    def _located(self) -> Exchange[None]:
        """Wait for a report that has every motor's position."""
        for _ in range(_OFFSET_REPORTS):
            status = yield from self.report()
            if status.position is not None and len(status.position) > max(self.motors.axes):
                return
        axes = ", ".join(self.motors.names)
        raise RequestFailed(Code.NOT_READY, f"the board does not report the position of {axes}")


def _timer(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def _pause(seconds: float) -> Exchange[None]:
    over = _timer(seconds)
    while not over():
        yield
