"""Feeds a track to the board, and works out from its reports how far the arm has got."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import Load
from scarakit._board.dialogue import Dialogue
from scarakit._board.lines import Line, Translator
from scarakit._board.wire import REPORT, Ticket
from scarakit._control.signals import Signals
from scarakit._geometry import Array
from scarakit._motion.moves import place_of
from scarakit._sources.lookout import Lookout
from scarakit._sources.track import PIECE, Track, point_of, times_of

# s of motion that the board has beyond its braking time. What it has cannot be blended or slowed
# any more, and it runs on for that long if the cable is pulled.
_LEAD = 0.4
_LONGEST = 0.25  # s of one segment, so that the lead is not much more than that
_ON_THE_SEGMENT = 2.0  # steps; the board rounds both its ends, and then steps beside the line
_BACKLOG = 3  # lines that are kept ready for the moment when the board has room
_LEADS_CHECKED = 2  # obstacles are looked for so many leads ahead, well beyond what the board has
_SAME_TIME = 1e-9  # s, so that rounding does not give a move's first line to the move before


class _Sent(NamedTuple):
    line: Line
    ticket: Ticket | None  # None for a line without text
    origin: Array  # the motors' positions before it


class Stream:
    """One stage of a motion. `reached` is the track's time that the arm has surely passed.

    An `ok` means that a line is parsed. Only for one that is no segment does it mean done, as the
    board empties its buffer first. For segments, the reported position has to tell.
    """

    def __init__(self, dialogue: Dialogue, translator: Translator, signals: Signals, track: Track):
        self._dialogue, self._translator, self._signals = dialogue, translator, signals
        self.track, self.reached = track, -1.0
        self._sent: deque[_Sent] = deque()  # that are not known to be done
        self._sent_to, self._pace, self._lookout = 0.0, 1.0, Lookout()
        self._groups: Iterator[list[Line]] | None = None
        self._position = translator.position  # after all that has been sent
        self._all_sent, self._opened = False, False
        self._reports = self._emptied_at = dialogue.wire.reports
        motors = dialogue.motors
        self._lead = _LEAD + float((motors.speed / motors.acceleration).max())

    @property
    def done(self) -> bool:
        """Whether the arm is at the track's end, and the board has reported since."""
        return self._all_sent and not self._sent and self._reports > self._emptied_at

    @property
    def earliest(self) -> int:
        """The point of the track after which nothing has been sent."""
        return self.track.last if self._all_sent else min(point_of(self._sent_to), self.track.last)

    @property
    def soonest(self) -> int:
        """The point after which a revision can still come, as more is sent while it is made."""
        return min(self.earliest + point_of(_LONGEST * self._pace), self.track.last)

    def revise(self, track: Track) -> None:
        """Go on with this track, which is the same as the last up to `earliest`."""
        self._lookout.checked = min(self._lookout.checked, self.earliest)
        self.track, self._groups = track, None
        self._all_sent, self._opened = False, self._opened and not self._all_sent

    def feed(self, pace: float) -> None:
        """Send what the board has room for, but not far ahead of the arm."""
        wire, translator = self._dialogue.wire, self._translator
        if pace != self._pace:
            self._pace, self._groups = pace, None
        starved = wire.quiet and wire.status is not None and wire.status.state == "Idle"
        while not self._all_sent and wire.backlog < _BACKLOG:
            if self._sent_to - max(self.reached, 0.0) > self._lead * pace and not starved:
                return
            if not self._opened:
                self._opened = True
                self._send(self._at_the_end(translator.opening()))
            self._groups = self._groups or translator.groups(
                self.track, self._sent_to, pace=pace, longest=_LONGEST * pace
            )
            if (group := next(self._groups, None)) is None:
                # The board answers a dwell only when it has run all before it.
                group, self._all_sent = self._at_the_end([*translator.closing(), "G4 P0"]), True
            self._send(group)
            starved = False

    def follow(self) -> None:
        """Take in the board's latest answers and report."""
        wire, accepted, done = self._dialogue.wire, 0, 0
        for line, ticket, _ in self._sent:
            if ticket and not ticket.accepted:
                break
            accepted += 1
            if (ticket and _empties_the_buffer(line)) or (done == accepted - 1 and not ticket):
                done = accepted
        self._pass(done)
        if wire.reports != self._reports and (position := self._dialogue.position) is not None:
            self._reports = wire.reports
            self._locate(position, accepted - done)

    def obstruction(self, arm: Arm) -> str:
        """Return what is in the way, in words, up to well beyond all that the board has; or ""."""
        if arm._scene.is_empty:
            return ""
        now, track = point_of(max(self.reached, 0.0)), self.track

        def points(first: int) -> tuple[Array, Load]:
            piece = track.piece(first + 1, PIECE)
            assert piece and piece.load
            return np.vstack([track.positions(times_of(first, 1)), piece.points]), piece.load

        return self._lookout.obstruction(
            arm, points, now, min(now + point_of(_LEADS_CHECKED * self._lead), track.last)
        )

    def place_of(self, ticket: Ticket | None) -> str:
        """Return the name of the move to which a line belongs; empty if it is none of ours."""
        time = next((sent.line.start for sent in self._sent if sent.ticket is ticket), None)
        if ticket is None or time is None:
            return ""
        spans = self.track.spans
        plan, shift, _ = next((span for span in spans if point_of(time) < span.last), spans[-1])
        index = int(np.searchsorted(plan.start_times, time - shift + _SAME_TIME, side="right")) - 1
        moves = plan.program.moves
        return place_of(moves, index) if 0 <= index < len(moves) else ""

    def _at_the_end(self, texts: list[str]) -> list[Line]:
        return [Line(text, self._sent_to, self._sent_to) for text in texts]

    def _send(self, lines: list[Line]) -> None:
        for line in lines:
            dwell = line.seconds if line.target is None else 0.0
            ticket = self._dialogue.wire.send(line.text, dwell) if line.text else None
            self._sent.append(_Sent(line, ticket, self._position))
            self._position = self._position if line.target is None else line.target
            self._sent_to = line.end

    def _pass(self, count: int) -> None:
        """Record that the first so many lines are done, with their switches."""
        for _ in range(count):
            line = self._sent.popleft().line
            self.reached = max(self.reached, line.end)
            self._signals.run(line.switches)
        if count and not self._sent:
            self._emptied_at = self._dialogue.wire.reports
            self._dialogue.wire.press(REPORT)

    def _locate(self, position: Array, accepted: int) -> None:
        """Set `reached`, by finding the reported position on one of the accepted segments.

        It is projected onto each in turn, in steps. Where a path comes by one place twice, the
        earlier time is the one that is sure.
        """
        steps = self._dialogue.steps
        for index in range(accepted):
            line, _, origin = self._sent[index]
            if line.target is None:
                continue
            way, gone = (line.target - origin) * steps, (position - origin) * steps
            least = max((self.reached - line.start) / (line.end - line.start), 0.0)
            share = min(max(float(gone @ way / (way @ way)), least), 1.0)
            if np.abs(gone - share * way).max() <= _ON_THE_SEGMENT:
                self._pass(index)
                self.reached = line.start + share * (line.end - line.start)
                return


def _empties_the_buffer(line: Line) -> bool:
    """Return whether the board runs all earlier lines before it answers: a dwell, or a switch."""
    return line.text.startswith("G4") or bool(line.switches)
