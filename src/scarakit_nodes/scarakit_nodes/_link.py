"""The private link between the path generator and the controller: references, and reports.

The generator sends a Reference at a steady rate during a move, and the controller answers each. The
first piece is repeated until it is answered, as DDS may not have connected the two yet.
"""

from __future__ import annotations

import secrets
from collections import deque
from typing import Any

from rclpy.qos import QoSProfile
from scarakit_msgs.msg import Reference, Report

from scarakit._control.controller import Controller
from scarakit._control.motion import Motion
from scarakit._control.reference import Piece, braking_time, pieces
from scarakit._control.settings import Code, Outcome, Refused
from scarakit._errors import ScarakitError
from scarakit._motion.trajectory import Trajectory
from scarakit_nodes._conversions import code_of, from_reference, seconds, set_stamp, to_reference
from scarakit_nodes._inbox import Inbox
from scarakit_nodes._node import BaseNode

BEAT = 0.04  # s between two references
_REFERENCES, _REPORTS = "_motion/references", "_motion/reports"
_QOS = QoSProfile(depth=256)
_STALE = 1.0  # s; the age at which a move's first piece is refused
_SILENCE = 3.0  # s without a report before the controller counts as gone


class Receiver:
    """The controller's end."""

    def __init__(self, node: BaseNode, controller: Controller):
        self._controller = controller
        self._inbox = Inbox(node, Reference, _REFERENCES, _QOS)
        self._reports = node.create_publisher(Report, _REPORTS, _QOS)
        self._recent: deque[tuple[int, Motion | Outcome]] = deque(maxlen=8)
        self._unreported: tuple[int, Motion] | None = None

    def poll(self, now: float) -> None:
        for message in self._inbox.take():
            move = next((move for number, move in self._recent if number == message.move), None)
            if move is None and not self._controller.fresh:  # it may have only just started
                self._reports.publish(Report(move=message.move, state="waiting"))
                continue
            if move is None:
                move = self._begin(message, now)
                self._recent.append((message.move, move))
            elif move is self._controller.running:
                repeated = bool(message.times) and message.times[0] == 0
                self._controller.extend(None if repeated else from_reference(message), now)
                if message.cancel:
                    self._controller.abort(Code.CANCELED, "canceled")
            self._report(message.move, move)

    def report_end(self) -> None:
        """At once, not at the next reference."""
        if self._unreported and self._unreported[1].outcome:
            self._report(*self._unreported)
            self._unreported = None

    def _begin(self, message: Any, now: float) -> Motion | Outcome:
        piece, age = from_reference(message), now - seconds(message.stamp)
        try:
            if message.cancel:
                raise Refused(Code.CANCELED, "canceled")
            if seconds(message.requested) <= self._controller.stopped_at <= now:
                raise Refused(Code.STOPPED, "stopped by ~/stop before it began")
            if piece is None or piece.times[0] != 0:
                raise Refused(Code.LOST, "the controller was started again during the move")
            if message.model != self._controller.arm._fingerprint:
                raise Refused(
                    Code.BAD_INPUT,
                    "the move was planned for another model or other limits",
                )
            if abs(age) > _STALE:
                raise Refused(Code.LOST, f"the reference is stale: its stamp is {age:.3g} s old")
            motion = self._controller.begin(piece, now)
        except ScarakitError as error:
            return Outcome(code_of(error), str(error))
        self._unreported = message.move, motion
        return motion

    def _report(self, number: int, move: Motion | Outcome) -> None:
        report = Report(move=number, state=self._controller.state)
        if isinstance(move, Motion):
            tracker = move.tracker
            report.elapsed, report.error, report.max_error = (
                tracker.time,
                tracker.error,
                tracker.largest_error,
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
        self._pieces, self._model = pieces(trajectory), trajectory.arm._fingerprint
        self._ahead = 1.0 + 2 * braking_time(trajectory.arm)
        self._first = next(self._pieces)
        self._sent = self._first.times[-1]
        self._requested, self._heard = requested, self._node.now()
        self._answered = False
        self.report = Report(move=secrets.randbits(63), state="planning")

    def beat(self, *, cancel: bool) -> Outcome | None:
        """Send what is due; return how the move has ended, if it has."""
        now, ready = self._node.now(), True
        for report in self._inbox.take():
            if report.move == self.report.move and not self.report.finished:
                ready = report.finished or report.state != "waiting"
                if ready:
                    self.report, self._heard, self._answered = report, now, True
        if self.report.finished:
            return Outcome(Code(self.report.code), self.report.message)
        self._heard = min(self._heard, now)
        if now - self._heard > _SILENCE:
            self._send(None, now, cancel=True)
            problem = "has gone silent" if ready else "has no recent state of every joint"
            return Outcome(Code.LOST, f"the controller {problem}")
        self._send(None if self._answered else self._first, now, cancel=cancel)
        while self._answered and self._sent < self.report.elapsed + self._ahead:
            if (piece := next(self._pieces, None)) is None:
                break
            self._send(piece, now, cancel=cancel)
            self._sent = piece.times[-1]
        return None

    def _send(self, piece: Piece | None, now: float, *, cancel: bool) -> None:
        message = to_reference(piece)
        message.move, message.model, message.cancel = self.report.move, self._model, cancel
        set_stamp(message.stamp, now)
        set_stamp(message.requested, self._requested)
        self._references.publish(message)
