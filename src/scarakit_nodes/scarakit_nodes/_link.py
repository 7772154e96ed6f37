"""The private link between the path generator and the controller: references, and reports.

The generator sends a Reference at a steady rate during a move, and the controller answers. Both are
best effort, as a reliable topic holds up all that follows a lost message. Instead, each report says
which point the controller lacks, and the generator sends again from there.
"""

from __future__ import annotations

import math
import secrets
from collections import deque
from typing import Any

import numpy as np
from scarakit_msgs.msg import Reference, Report

from scarakit._control.controller import Controller
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of
from scarakit._errors import ScarakitError
from scarakit._limits.limits import Limits
from scarakit._motion.trajectory import Trajectory
from scarakit._sources import reference
from scarakit._sources.plans import PIECE, SPACING, PieceCheck, braking_time, pieces
from scarakit._sources.reference import LOOK_AHEAD, Piece
from scarakit_nodes._conversions import from_reference, seconds, set_stamp, to_load, to_reference
from scarakit_nodes._hardware import Hardware
from scarakit_nodes._inbox import Inbox, best_effort
from scarakit_nodes._node import BaseNode

BEAT = 0.04  # s between two references
_REFERENCES, _REPORTS = "_motion/references", "_motion/reports"
_QOS = best_effort(64)
_STALE = 1.0  # s; the age at which a move's first piece is refused
_SILENCE = 3.0  # s without a report before the controller counts as gone
_IN_FLIGHT = 4  # pieces that one beat sends at most


class Receiver:
    """The controller's end."""

    def __init__(self, node: BaseNode, controller: Controller, hardware: Hardware):
        self._controller, self._hardware = controller, hardware
        self._inbox = Inbox(node, Reference, _REFERENCES, _QOS)
        self._reports = node.create_publisher(Report, _REPORTS, _QOS)
        self._recent: deque[tuple[int, Motion | Outcome]] = deque(maxlen=8)
        self._running: tuple[int, Motion, PieceCheck] | None = None
        self._heard = -math.inf

    def poll(self, now: float) -> None:
        """Call it in every cycle."""
        controller = self._controller
        for message in self._inbox.take():
            move = next((move for number, move in self._recent if number == message.move), None)
            if move is None and (problem := self._not_yet(message)):
                self._reports.publish(Report(move=message.move, state="waiting", message=problem))
                continue
            if move is None:
                move = self._begin(message, now)
                self._recent.append((message.move, move))
            elif self._running and move is self._running[1] is controller._running:
                self._heard = now
                self._extend(message, *self._running[1:])
            self._report(message.move, move)
        if self._running and self._running[1].outcome:  # at once, not at the next reference
            self._report(*self._running[:2])
            self._running = None
        elif self._running and now - self._heard > controller.settings.generator_timeout:
            controller._fault(Code.LOST, "the path generator has gone silent")

    def _not_yet(self, message: Any) -> str:
        """Why a move cannot begin, where that may pass: the stack may have only just started."""
        sensor, finding = self._controller._sensor, self._hardware.finding
        if message.cancel or message.answered:
            return ""
        if finding:
            return finding.text
        if not sensor.fresh:
            return f"the controller has no recent state of every joint: {sensor.silence}"
        return "" if message.first == 1 else "the move's first piece does not arrive"

    def _begin(self, message: Any, now: float) -> Motion | Outcome:
        controller, arm = self._controller, self._controller.arm
        piece, age = from_reference(message, len(arm.joint_names)), now - seconds(message.stamp)
        try:
            if message.cancel:
                raise RequestFailed(Code.CANCELED, "canceled")
            if seconds(message.requested) <= controller._stopped_at <= now:
                raise RequestFailed(Code.STOPPED, "stopped by ~/stop before it began")
            if piece is None or piece.first != 1:
                raise RequestFailed(Code.LOST, "the controller was started again during the move")
            if message.model != arm._fingerprint:
                problem = "the move was planned for another model or other limits"
                raise RequestFailed(Code.BAD_INPUT, problem)
            if abs(age) > _STALE:
                problem = f"the reference is stale: its stamp is {age:.3g} s old"
                raise RequestFailed(Code.LOST, problem)
            arm = arm._carrying(piece.load or arm._setup.load)
            check = PieceCheck(arm, np.array(message.start))
            check(piece)
            curve = reference.Reference(arm, list(message.start), SPACING)
            curve.add(piece)
            motion = controller._begin(curve)
        except ScarakitError as error:
            return Outcome(code_of(error), str(error))
        self._running, self._heard = (message.move, motion, check), now
        return motion

    def _extend(self, message: Any, motion: Motion, check: PieceCheck) -> None:
        controller = self._controller
        piece = from_reference(message, len(motion._course.playback.reference.start))
        try:
            if piece and piece.first == motion._course.playback.reference.count:
                check(piece)
                motion._course.playback.reference.add(piece)
        except ScarakitError as error:
            controller._fault(Code.BAD_INPUT, str(error))
        if message.cancel:
            controller.cancel()

    def _report(self, number: int, move: Motion | Outcome) -> None:
        report = Report(
            move=number, state=self._controller.state, load=to_load(self._controller._load)
        )
        if isinstance(move, Motion):
            report.next = move._course.playback.reference.count
            report.elapsed, report.error, report.max_error = (
                move.elapsed,
                move.error,
                move.max_error,
            )
        if outcome := move.outcome if isinstance(move, Motion) else move:
            report.finished, report.code, report.message = True, int(outcome.code), outcome.message
        self._reports.publish(report)


class Sender:
    """The generator's end, for one move at a time."""

    def __init__(self, node: BaseNode):
        self._node = node
        self._references = node.create_publisher(Reference, _REFERENCES, _QOS)
        self._inbox = Inbox(node, Report, _REPORTS, _QOS)
        self.report = Report()

    @property
    def connected(self) -> bool:
        return bool(self._references.get_subscription_count())

    def begin(self, trajectory: Trajectory, requested: float) -> None:
        self._pieces, self._trajectory = pieces(trajectory, PIECE, PIECE), trajectory
        self._ahead = LOOK_AHEAD + 2 * max(
            braking_time(Limits(arm).safe) for arm in set(trajectory._arms)
        )
        self._unconfirmed: deque[Piece] = deque()
        self._requested, self._heard, self._problem = requested, self._node.now(), ""
        self._given_up: tuple[Outcome, float] | None = None
        self.report = Report(move=secrets.randbits(63), state="planning")

    def beat(self, *, cancel: bool) -> Outcome | None:
        """Send what is due; return how the move has ended, if it has."""
        now = self._node.now()
        for report in self._inbox.take():
            if report.move == self.report.move and not self.report.finished:
                if report.finished or report.state != "waiting":
                    self.report, self._heard, self._problem = report, now, ""
                else:
                    self._problem = report.message
        self._heard = min(self._heard, now)
        ended = Outcome(Code(self.report.code), self.report.message)
        if self.report.finished and not (self._given_up and ended.code == Code.CANCELED):
            return ended
        if not self._given_up and now - self._heard > _SILENCE:
            self._given_up = self._failure(), now
        # It is reported as failed only once the controller knows, or all that was sent is stale.
        if self._given_up and (self.report.finished or abs(now - self._given_up[1]) > _STALE):
            return self._given_up[0]
        for piece in [*(() if self._given_up else self._due()), None]:
            self._send(piece, now, cancel=cancel or bool(self._given_up))
        return None

    def _failure(self) -> Outcome:
        if not self._problem:
            return Outcome(Code.LOST, "the controller has gone silent")
        return Outcome(
            Code.LOST if "recent state" in self._problem else Code.NOT_READY, self._problem
        )

    def _due(self) -> deque[Piece]:
        waiting, report = self._unconfirmed, self.report
        while waiting and waiting[0].first < report.next:
            waiting.popleft()
        while len(waiting) < _IN_FLIGHT:
            known = waiting[-1].first + len(waiting[-1].points) if waiting else report.next
            if known * SPACING > report.elapsed + self._ahead:
                break
            if (piece := next(self._pieces, None)) is None:
                break
            waiting.append(piece)
        return waiting

    def _send(self, piece: Piece | None, now: float, *, cancel: bool) -> None:
        message, trajectory = to_reference(piece), self._trajectory
        message.move, message.cancel, message.answered = (
            self.report.move,
            cancel,
            bool(self.report.next),
        )
        message.model, message.start = trajectory._fingerprint, trajectory._start.tolist()
        set_stamp(message.stamp, now)
        set_stamp(message.requested, self._requested)
        self._references.publish(message)
