"""The path generator's end of its link with the controller: the executor's `Link` on the stack."""

from __future__ import annotations

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import Load
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._control.sensing.joint_states import JointStates
from scarakit._execution import link
from scarakit._limits.limits import LIVE_RESERVE, limits_of
from scarakit._remote.host import Host
from scarakit._remote.messages import (
    STALE,
    ReferenceRecord,
    ReportRecord,
    from_report,
    to_reference,
)
from scarakit._robot.encoding import encode
from scarakit._sources.plans import braking_time
from scarakit._sources.reference import LOOK_AHEAD, Piece
from scarakit._sources.track import PIECE, SPACING, Track, point_of

_SILENCE = 3.0  # s without a report before the controller counts as gone
_IN_FLIGHT = 4  # pieces that one beat sends at most
_NOTICE = 0.025  # s for a simple revision to be made, and to get to the controller
_SPARE = 0.5  # s of points in a revision, beyond those of a brake, until the next pieces come
_OLDEST_STATE = 1.0  # s, of the joint state that a move is planned from
_MOVE_BITS = 63  # a stage's name is random, and fits a 64-bit field; 0 means none


class Joints(Protocol):
    """A source of joint states that is read on demand."""

    states: JointStates

    def positions(self) -> list[float] | None:
        """Bring `states` up to date, and return the joint values; None until all are known."""


class Sender(ABC):
    """A `Link` to a controller in another process. A subclass supplies the means to reach it.

    Set `joints` once the arm is known, and pass each report to `hear`.
    """

    reserve = LIVE_RESERVE
    patience = 5.0  # s that a move waits for the model, the controller and the joint states
    joints: Joints

    def __init__(self, host: Host, heard: Callable[[], None]):
        self._host, self._tell = host, heard
        self._report, self._more = ReportRecord(), True
        self.is_due = False  # whether the next step is to send; the node sets it in each beat

    @property
    @abstractmethod
    def arm(self) -> Arm:
        """The arm. Raises RequestFailed while it is not known."""

    @abstractmethod
    def _is_connected(self) -> bool:
        """Return whether a controller listens."""

    @abstractmethod
    def _publish(self, record: ReferenceRecord) -> None:
        """Send a record to the controller."""

    @abstractmethod
    def _carry(self, load: Load) -> None:
        """Give `arm` the load with which the controller has ended a move."""

    def check(self, steps: object) -> None:  # noqa: B027
        """Accept every step, as the controller can make all that the cell allows."""

    def standing(self) -> tuple[Arm, list[float]]:
        """Return the arm and its measured joint values. Raises RequestFailed without them."""
        arm = self.arm
        if not self._is_connected():
            raise RequestFailed(Code.NOT_READY, "velocity_controller is not running")
        states = self.joints.states
        oldest, q = min(states.stamps), self.joints.positions()
        age = self._host.now() - min(states.stamps)
        if q is None or age > _OLDEST_STATE:
            problem = "there is no recent state of every joint"
            if q is not None and min(states.stamps) > oldest:  # yet they keep coming
                problem += f": the drive's clock is {age:.3g} s behind this node's"
            raise RequestFailed(Code.NOT_READY, problem)
        return arm, q

    def begin(self, track: Track, requested: float, *, follows: bool) -> None:
        """Begin a stage, which was asked for at the time `requested`. The next step sends it."""
        self._follows = self._report.move if follows else 0
        self._report = ReportRecord(move=secrets.randbits(_MOVE_BITS) + 1, state="planning")
        self._track, self._revision, self._braking = track, 0, 0.0
        self._model, self._start = track.spans[0].trajectory._fingerprint, track.start
        self._offer: tuple[Track, int] | None = None
        self._offers, self._peak_error = 0, 0.0
        self._revised: bool | None = None
        self._requested, self._heard, self._problem = requested, self._host.now(), ""
        self._given_up: tuple[Outcome, float] | None = None
        self._canceled, self.is_due = False, True
        self._allow_for(track)

    def earliest(self) -> int | None:
        """Return the point after which a revision can still come in time; None if unknown.

        It is the controller's last word on that, plus the age of that word and `_NOTICE`.
        """
        if not self._report.next or self._report.earliest < 0:
            return None
        return int(self._report.earliest) + point_of(abs(self._host.now() - self._heard) + _NOTICE)

    def revise(self, track: Track, keep: int) -> None:
        """Offer the controller this track, which is the same as the last up to the point `keep`."""
        self._offer, self._revised, self.is_due = (track, keep), None, True
        self._offers += 1
        self._allow_for(track)

    def cancel(self, message: str) -> None:
        """Ask the controller to brake. It words the outcome itself."""
        self._canceled = self.is_due = True

    def expect(self, *, more: bool) -> None:
        """Send what is due, and say whether another stage may follow."""
        now = self._host.now()
        if not (self.is_due or more != self._more):
            return
        self._more, self.is_due = more, False
        ending = self._canceled or bool(self._given_up)
        pieces = [] if self._given_up else self._due()
        for piece in pieces:
            self._send(piece, self._track, now, cancel=ending)
        if not pieces:
            self._send(None, self._track, now, cancel=ending)
        if self._offer and not ending:
            track, keep = self._offer
            # It replaces all that the controller has, so it must be enough to brake along.
            needed = self._report.earliest + point_of(self._braking + _SPARE) - keep
            self._send(track.piece(keep + 1, max(needed, PIECE)), track, now, cancel=False)

    def poll(self) -> link.Report:
        """Return the controller's latest report, or a failure if it has been silent too long."""
        now, report = self._host.now(), from_report(self._report)
        report = report._replace(revised=self._revised, peak_error=self._peak_error)
        self._heard, self._peak_error = min(self._heard, now), 0.0
        if report.outcome and not (self._given_up and report.outcome.code == Code.CANCELED):
            return report
        if not self._given_up and now - self._heard > _SILENCE:
            self._given_up = self._failure(), now
        # It is reported as failed only once the controller knows, or all that was sent is stale.
        if self._given_up and (report.outcome or abs(now - self._given_up[1]) > STALE):
            return report._replace(outcome=self._given_up[0])
        return report._replace(passage=None) if self._given_up else report

    def hear(self, report: ReportRecord) -> None:
        """Take a report from the controller, and call `heard` if it has news of this stage."""
        if report.move != self._report.move or self._report.finished:
            return
        if report.state == "waiting" and not report.finished:
            self._problem = report.message
            return
        self._report, self._heard, self._problem = report, self._host.now(), ""
        self._peak_error = max(self._peak_error, report.peak_error)
        if self._offer and report.last_offer == self._offers:
            self._revised = report.revision == self._offers
            if self._revised:
                self._track, self._revision = self._offer[0], self._offers
                self.is_due |= report.next <= self._track.last
            self._offer = None
        if report.finished and report.next:  # the topic may come later than the next goal does
            self._carry(report.load)
        self._tell()

    def _allow_for(self, track: Track) -> None:
        """Raise the time of a brake to the longest with any load of the track's last plan."""
        arms = {arm._setup.load: arm for arm in track.spans[-1].trajectory._arms}.values()
        self._braking = max(self._braking, *(braking_time(limits_of(arm).safe) for arm in arms))

    def _failure(self) -> Outcome:
        if not self._problem:
            return Outcome(Code.LOST, "the controller has gone silent")
        code = Code.LOST if "recent state" in self._problem else Code.NOT_READY
        return Outcome(code, self._problem)

    def _due(self) -> list[Piece]:
        """Return the pieces that the controller lacks, to the look-ahead and two brakes beyond."""
        first, pieces = max(self._report.next, 1), list[Piece]()
        wanted = self._report.reached + LOOK_AHEAD + 2 * self._braking
        while len(pieces) < _IN_FLIGHT and first * SPACING <= wanted:
            if (piece := self._track.piece(first, PIECE)) is None:
                break
            pieces.append(piece)
            first += len(piece.points)
        return pieces

    def _send(self, piece: Piece | None, track: Track, now: float, *, cancel: bool) -> None:
        message, offered = to_reference(piece), track is not self._track
        message.move, message.follows, message.model = self._report.move, self._follows, self._model
        message.cancel, message.more, message.answered = cancel, self._more, bool(self._report.next)
        message.revision, message.offered = self._offers if offered else self._revision, offered
        message.start, message.gate = self._start, encode(track.gate)
        message.stamp, message.requested = now, self._requested
        self._publish(message)
