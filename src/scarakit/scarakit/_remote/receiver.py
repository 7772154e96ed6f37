"""The controller's end of its link with the path generator."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from scarakit._control.controller import Controller
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of
from scarakit._control.stages import Stage
from scarakit._errors import ScarakitError
from scarakit._execution import link
from scarakit._remote.messages import (
    STALE,
    ReferenceRecord,
    ReportRecord,
    from_reference,
    to_report,
)
from scarakit._robot.encoding import decode
from scarakit._sources import reference
from scarakit._sources.plans import PieceCheck
from scarakit._sources.reference import Piece
from scarakit._sources.track import SPACING

_REMEMBERED = 8  # stages, for messages that come late


@dataclass(eq=False)
class _Begun:
    """A stage that the controller has taken."""

    number: int
    motion: Motion
    stage: Stage
    check: PieceCheck
    revision: int = 0
    last_offer: int = 0
    passage_told: bool = False


class Receiver:
    """Gives the controller the pieces that arrive, and answers each through `send`.

    It checks every piece again: the model, the age, the start and the limits.
    """

    def __init__(self, controller: Controller, send: Callable[[ReportRecord], None]):
        self._controller, self._send = controller, send
        self._recent: deque[tuple[int, _Begun | Outcome]] = deque(maxlen=_REMEMBERED)
        self._running: _Begun | None = None
        self._heard = -math.inf

    def poll(self, messages: Iterable[ReferenceRecord], now: float, hindrance: str) -> None:
        """Take the records that have come. Call it in every cycle, even if there are none.

        `hindrance` says why the commands would not reach the motors, or is empty.
        """
        controller, to_tell = self._controller, dict[int, _Begun | Outcome]()
        for message in messages:
            known = self._known(message.move)
            if known is None and (problem := self._not_yet(message, hindrance)):
                self._send(ReportRecord(move=message.move, state="waiting", message=problem))
                continue
            if known is None:
                known = self._begin(message, now)
                self._recent.append((message.move, known))
            elif known is self._running and known.motion is controller._running:
                self._heard = now
                self._extend(message, known)
            to_tell[message.move] = known
        if running := self._running:
            if running.motion.outcome or (running.stage.passage and not running.passage_told):
                to_tell[running.number] = running  # at once, not at the next reference
                running.passage_told = True
            if running.motion.outcome:
                self._running = None
            elif now - self._heard > controller.settings.generator_timeout:
                controller._fault(Code.LOST, "the path generator has gone silent")
        for number, known in to_tell.items():
            self._report(number, known)

    def _known(self, move: int) -> _Begun | Outcome | None:
        return next((known for number, known in self._recent if number == move), None)

    def _not_yet(self, message: ReferenceRecord, hindrance: str) -> str:
        """Return why a move cannot begin yet, or "". The stack may have only just started."""
        sensor = self._controller._sensor
        if message.cancel or message.answered:
            return ""
        if hindrance and not message.follows:
            return hindrance
        if not (sensor.fresh or message.follows):
            return f"the controller has no recent state of every joint: {sensor.silence}"
        return "" if message.first == 1 else "the move's first piece does not arrive"

    def _begin(self, message: ReferenceRecord, now: float) -> _Begun | Outcome:
        """Begin the stage whose first piece this is, or return the outcome of its refusal."""
        controller, arm, before = (
            self._controller,
            self._controller.arm,
            self._known(message.follows),
        )
        after = before.motion if isinstance(before, _Begun) else None
        try:
            piece = self._first_piece(message, now, after)
            arm = arm._carrying(piece.load or arm._setup.load)
            check = PieceCheck(arm, np.array(message.start))
            check(piece)
            curve = reference.Reference(arm, list(message.start), SPACING)
            curve.add(piece)
            stage = Stage(decode(message.gate), more=message.more)
            motion = controller._begin_stage(curve, stage, after)
        except ScarakitError as error:
            if after and after is controller._running:
                controller._fault(code_of(error), str(error))
            return Outcome(code_of(error), str(error))
        self._running, self._heard = _Begun(message.move, motion, stage, check), now
        return self._running

    def _first_piece(self, message: ReferenceRecord, now: float, after: Motion | None) -> Piece:
        controller, arm = self._controller, self._controller.arm
        piece, age = from_reference(message, len(arm.joint_names)), now - message.stamp
        if message.cancel:
            raise RequestFailed(Code.CANCELED, "canceled")
        if message.requested <= controller._stopped_at <= now:
            raise RequestFailed(
                Code.STOPPED, "stopped by ~/stop" + " before it began" * (not after)
            )
        if piece is None or piece.first != 1 or message.answered or (message.follows and not after):
            raise RequestFailed(Code.LOST, "the controller was started again during the move")
        if message.model != arm._fingerprint:
            raise RequestFailed(
                Code.BAD_INPUT, "the move was planned for another model or other limits"
            )
        if abs(age) > STALE:
            raise RequestFailed(Code.LOST, f"the reference is stale: its stamp is {age:.3g} s old")
        return piece

    def _extend(self, message: ReferenceRecord, begun: _Begun) -> None:
        """Add the record's piece to the running stage, if it is the next one or a revision."""
        controller, curve = self._controller, begun.motion._course.playback.reference
        piece, begun.stage.more = from_reference(message, len(curve.start)), message.more
        try:
            if piece and message.offered and message.revision > begun.last_offer:
                self._revise(message, piece, begun)
            elif piece and message.revision == begun.revision and piece.first == curve.count:
                begun.check(piece)
                curve.add(piece)
        except ScarakitError as error:
            controller._fault(Code.BAD_INPUT, str(error))
        if message.cancel:
            controller.cancel()

    def _revise(self, message: ReferenceRecord, piece: Piece, begun: _Begun) -> None:
        """Replace the reference from this piece on, unless the arm is already too near it."""
        playback, keep = begun.motion._course.playback, piece.first - 1
        begun.last_offer, earliest = message.revision, link.earliest_of(begun.motion)
        if earliest is None or keep < earliest:
            return
        if keep < playback.reference.count:  # else all that has come so far still holds
            check = begun.check.after(keep, playback.reference.points_up_to(keep))
            check(piece)
            playback.reference.cut(keep)
            playback.reference.add(piece)
            playback.rewind()
            begun.check = check
        begun.revision, begun.stage.gate = message.revision, decode(message.gate)

    def _report(self, number: int, known: _Begun | Outcome) -> None:
        controller = self._controller
        if isinstance(known, _Begun):
            report, earliest = (
                to_report(link.report_of(controller, known.motion, None)),
                link.earliest_of(known.motion),
            )
            report.next = known.motion._course.playback.reference.count
            report.earliest = -1 if earliest is None else earliest
            report.revision, report.last_offer = known.revision, known.last_offer
        else:
            report = to_report(link.Report(state=controller.state, outcome=known))
        report.move, report.load = number, controller._load
        self._send(report)
