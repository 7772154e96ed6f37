"""The private link between the path generator and the controller: references, and reports.

The generator sends a Reference at a steady rate during a move, and the controller answers each. The
first piece is repeated until it is answered, as DDS may not have connected the two yet.
"""

from __future__ import annotations

import math
import secrets
from collections import deque
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile
from scarakit_msgs.msg import Reference, Report

from scarakit._control.controller import Controller
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of
from scarakit._errors import ScarakitError
from scarakit._limits.constraints import Rates
from scarakit._motion.trajectory import Trajectory
from scarakit._sources import reference
from scarakit._sources.plans import SPACING, PieceCheck, braking_time, pieces
from scarakit._sources.reference import LOOK_AHEAD, Piece
from scarakit_nodes._conversions import from_reference, seconds, set_stamp, to_reference
from scarakit_nodes._inbox import Inbox
from scarakit_nodes._node import BaseNode

BEAT = 0.04  # s between two references
_REFERENCES, _REPORTS = "_motion/references", "_motion/reports"
_QOS = QoSProfile(depth=256)
_STALE = 1.0  # s; the age at which a move's first piece is refused
_SILENCE = 3.0  # s without a report before the controller counts as gone
_HEAD_START = 0.25  # s of a move that its first piece holds, beyond the time to brake


class Receiver:
    """The controller's end."""

    def __init__(self, node: BaseNode, controller: Controller):
        self._controller = controller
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
            if move is None and not controller._sensor.fresh:  # it may have only just started
                problem = controller._sensor.silence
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
        piece = from_reference(message, len(controller.arm.joint_names))
        try:
            if piece and piece.first != 1:  # the first is repeated until it is answered
                check(piece)
                motion._course.playback.reference.add(piece)
        except ScarakitError as error:
            controller._fault(Code.BAD_INPUT, str(error))
        if message.cancel:
            controller.cancel()

    def _report(self, number: int, move: Motion | Outcome) -> None:
        report = Report(move=number, state=self._controller.state)
        if isinstance(move, Motion):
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
        braking = braking_time(Rates.of(trajectory.arm))
        size = math.ceil((braking + _HEAD_START) / SPACING)
        self._pieces, self._trajectory = pieces(trajectory, size, size), trajectory
        self._ahead = LOOK_AHEAD + 2 * braking
        self._first = next(self._pieces)
        self._sent = len(self._first.points) * SPACING
        self._requested, self._heard = requested, self._node.now()
        self._answered = False
        self.report = Report(move=secrets.randbits(63), state="planning")

    def beat(self, *, cancel: bool) -> Outcome | None:
        """Send what is due; return how the move has ended, if it has."""
        now, problem = self._node.now(), "the controller has gone silent"
        for report in self._inbox.take():
            if report.move == self.report.move and not self.report.finished:
                if report.finished or report.state != "waiting":
                    self.report, self._heard, self._answered = report, now, True
                else:
                    problem = f"the controller has no recent state of every joint: {report.message}"
        if self.report.finished:
            return Outcome(Code(self.report.code), self.report.message)
        self._heard = min(self._heard, now)
        if now - self._heard > _SILENCE:
            self._send(None, now, cancel=True)
            return Outcome(Code.LOST, problem)
        self._send(None if self._answered else self._first, now, cancel=cancel)
        while self._answered and self._sent < self.report.elapsed + self._ahead:
            if (piece := next(self._pieces, None)) is None:
                break
            self._send(piece, now, cancel=cancel)
            self._sent += len(piece.points) * SPACING
        return None

    def _send(self, piece: Piece | None, now: float, *, cancel: bool) -> None:
        message = to_reference(piece)
        message.move, message.cancel = self.report.move, cancel
        message.model, message.start = (
            self._trajectory._fingerprint,
            self._trajectory._start.tolist(),
        )
        set_stamp(message.stamp, now)
        set_stamp(message.requested, self._requested)
        self._references.publish(message)
