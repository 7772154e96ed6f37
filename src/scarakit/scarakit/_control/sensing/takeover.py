"""The takeover: where the commands start at a request. Only here can a reading become one.

A joint that reads where it was sent goes on from its last command, so that a sagging arm is never
walked along. Any other starts where it reads, if that can be believed.
"""

from __future__ import annotations

import math

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, RequestFailed
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.sensing.watch import Finding, JointWatch
from scarakit._control.settings import Settings

_NEAR_A_TURN = 0.3  # rad from a whole turn, within which a difference counts as a wrapped angle
_FAR_OUT = 0.5  # rad beyond a joint's end, where no real arm stands
# m at the tool; a joint that has shifted by more at rest has been moved, and has not just sagged
_UNMOVED = 0.005
_RESET = "if the arm really stands there, call reset"
_TRUST = "if the arm really stands there, call trust_readings"
# of a joint's tolerance: the gap at which a stall is found, so that a stalled joint that is nearer
# counts as at its command
_STALLED_OFF = 0.5


class Takeover:
    """The judge of whether a motion may start from the readings, and from where.

    It remembers the reasons to doubt a reading, until that returns or the user vouches for it.
    """

    def __init__(self, arm: Arm, settings: Settings, sensor: Sensor):
        self._arm, self._sensor = arm, sensor
        self._by_position = settings.command_interface != "velocity"
        self._jumped: dict[int, bool] = {}  # for each such joint, whether the arm was moving
        self._retried: dict[int, float] = {}  # stalled joints that were taken over: their last move
        self._trusted = self._arrived = False
        self.commanded = False  # whether there has been a takeover
        self._since = -math.inf  # the time of the readings at the last one

    def note(self, *, moving: bool) -> None:
        """Take note of this cycle's findings."""
        for index, finding in self._sensor.findings.items():
            if finding is Finding.JUMP:
                self._jumped[index] = moving or self._jumped.get(index, False)
                self._trusted = False

    def note_rest(self, *, arrived: bool) -> None:
        """Note the errors at a motion's end. If the arm `arrived`, no joint is still on its way."""
        self._arrived = arrived
        for joint in self._sensor.joints:
            joint.offset = joint.error

    def reset(self) -> None:
        """Drop the doubts that a look at the arm can settle."""
        self._jumped = {index: True for index, moving in self._jumped.items() if moving}

    def forget(self) -> None:
        """Forget the commands: they have not reached the drive, so say nothing of where it is."""
        self.commanded = False
        self._retried.clear()
        for joint in self._sensor.joints:
            joint.origin, joint.stalled, joint.jump = math.nan, False, 0.0

    def trust(self) -> None:
        """Take every joint that is not at its commands as it reads, at the next request."""
        self._trusted = True

    @property
    def doubt(self) -> str:
        """The reason why the readings cannot be taken over; empty if they can."""
        if self._trusted or not self._sensor.positions:
            return ""
        for index, joint in enumerate(self._sensor.joints):
            if not joint.jump:
                self._jumped.pop(index, None)
            if not self._agrees(joint) and (reason := self._doubt(index, joint)):
                name, unit = self._arm.joint_names[index], self._arm._units[index]
                return f"the reading of {name}, {joint.reading:.4g} {unit}, {reason}"
        return ""

    def check(self) -> None:
        """Raise RequestFailed unless the readings are fresh and plausible."""
        if problem := self.doubt if self._sensor.fresh else self._sensor.silence:
            raise RequestFailed(Code.NOT_READY, problem)

    def proposal(self, last: list[float]) -> tuple[list[float], list[float]]:
        """Return where the commands would start, and where the arm is taken to stand.

        They differ for a stalled joint of a position drive. If its encoder is frozen, it stands at
        its last command; if it is jammed, where it reads. Its commands glide from the one to the
        other, which is safe in both cases.
        """
        starts, stands = [], []
        for index, joint in enumerate(self._sensor.joints):
            if self._glides(joint):
                start, stand = last[index], joint.reading
            elif not self._agrees(joint):
                start = stand = joint.reading
            elif self._by_position:
                start = stand = last[index]
            else:
                start = stand = (
                    joint.origin + self._sensor.history.latest[index] + self._drift(joint)
                )
            starts.append(start)
            stands.append(stand)
        return starts, stands

    def commit(self) -> None:
        """Accept the proposal, and set each joint's watch to start from it."""
        for index, joint in enumerate(self._sensor.joints):
            if self._agrees(joint):
                if drift := self._drift(joint):
                    joint.shift(drift)
            else:
                if joint.stalled:
                    self._retried[index] = joint.moved_at
                if not self._glides(joint):
                    joint.take_reading()
            joint.begin()
        self._jumped.clear()
        self._trusted, self._arrived, self.commanded = False, False, True
        self._since = self._sensor.time

    def _agrees(self, joint: JointWatch) -> bool:
        """Whether it reads where it was sent, or is off by no more than it was while driven."""
        if (
            not self.commanded
            or joint.jump
            or abs(joint.slip) > joint.tolerance
            or self._is_off(joint)
        ):
            return False
        return self._unmoved(joint, 0.0) or self._unmoved(joint, joint.offset)

    def _unmoved(self, joint: JointWatch, offset: float) -> bool:
        return abs(joint.slip - offset) * joint.lever <= _UNMOVED

    def _is_off(self, joint: JointWatch) -> bool:
        """Whether a stalled joint is off its command. As it is not catching up, no lag counts."""
        return joint.stalled and abs(joint.error) > joint.tolerance * _STALLED_OFF

    def _glides(self, joint: JointWatch) -> bool:
        """Whether the joint's commands must first move gently to its reading; see `proposal`."""
        return self._by_position and self._is_off(joint) and not (self._trusted or joint.jump)

    def _drift(self, joint: JointWatch) -> float:
        """A velocity drive's drift. It is 0 for a reading that never changed, and may be frozen."""
        if self._by_position or joint.changed_at <= self._since:
            return 0.0
        return joint.error if self._arrived else joint.slip

    def _doubt(self, index: int, joint: JointWatch) -> str:
        """The reason to doubt a joint that does not read where it was sent; empty if none."""
        arm, turning = self._arm, self._arm._units[index] == "rad"
        lower, upper = arm.lower[index], arm.upper[index]
        outside = max(lower - joint.reading, joint.reading - upper)
        if turning and outside > _FAR_OUT and (joint.reading - lower) % math.tau <= upper - lower:
            return f"is outside its range by whole turns, as a wrapped angle would be; {_TRUST}"
        if outside > (math.tau if turning else arm.reach):
            return f"is far outside its range, {lower:.4g} to {upper:.4g}; {_TRUST}"
        if not (self.commanded or joint.jump):
            return ""
        away = joint.error if self.commanded else joint.jump
        turns = round(away / math.tau)
        if turning and turns and abs(away - turns * math.tau) < _NEAR_A_TURN:
            return f"has jumped by a whole turn, as a wrapped angle does; {_TRUST}"
        if not any(self._sensor.positions) and not joint.stalled:
            return f"has jumped to zero with all others, as a restarted drive's do; {_TRUST}"
        if index in self._jumped:
            return f"has jumped there; {_TRUST if self._jumped[index] else _RESET}"
        if joint.stalled and self._retried.get(index) == joint.moved_at:
            return f"has stood through two motions, and may be frozen; {_TRUST}"
        hangs = abs(joint.offset) > joint.tolerance and self._unmoved(joint, joint.offset)
        if self._by_position and hangs and not joint.stalled:
            return (
                f"is {abs(joint.error) * joint.lever * 1e3:.1f} mm from its last command, as it "
                f"was while driven: if the joint sags so far, raise max_following_error; {_TRUST}"
            )
        return ""
