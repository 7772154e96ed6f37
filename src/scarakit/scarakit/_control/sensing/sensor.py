"""All joints' readings: how fresh they are, and what is wrong with them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._control.drive import DriveState
from scarakit._control.outcome import Code, Outcome
from scarakit._control.sensing.clock import DriveClock
from scarakit._control.sensing.history import History
from scarakit._control.sensing.latency import Latency
from scarakit._control.sensing.watch import EARLY_CYCLES, Finding, JointWatch
from scarakit._control.settings import Settings
from scarakit._motion.checks import LARGEST

_UNTIMED = 5  # readings after a stall, which may have waited in a queue all that time
_AT_COMMAND = 1e-4  # m at the tool; a joint that is this near its command has no way left to go


class Sensor:
    """The readings of all joints, each compared with its commands by a `JointWatch`.

    Call `update` in each cycle, and add each command to `history`.
    """

    def __init__(self, arm: Arm, settings: Settings):
        self._arm, self._settings = arm, settings
        coasting = settings.rate if settings.command_interface == "velocity" else 0.0
        self.history = History(len(arm.joint_names), coasting)
        self.latency = Latency(-EARLY_CYCLES / settings.rate, settings.max_lag)
        self.joints = [
            JointWatch(
                index, lever, float(arm.max_speed[index]), settings, self.history, self.latency
            )
            for index, lever in enumerate(arm._error_levers)
        ]
        self._everyone = range(len(self.joints))
        self.positions: list[float] = []  # the latest reading; empty before the first
        self.findings: dict[int, Finding] = {}  # of this cycle, by joint
        self._complaint = ""  # about the last reading, if it was malformed
        self.restart()

    def restart(self) -> None:
        """Forget all times, as the clock has jumped."""
        self.fresh = False  # whether every joint has a recent reading
        self.time = -math.inf  # of the oldest joint's reading
        self._clocks = [DriveClock(1 / self._settings.rate) for _ in self.joints]
        self._stamps = [-math.inf] * len(self.joints)
        self._offset = 0.0  # of the clock that is farthest behind
        self.history.restart()
        for joint in self.joints:
            joint.time = joint.changed_at = joint.moved_at = -math.inf
            joint.untimed = _UNTIMED if self.positions else 0

    def update(self, state: DriveState | None, now: float, *, learn: bool) -> None:
        """Take this cycle's reading, if there is one. `learn` the latency only from a motion."""
        if self.findings:
            self.findings = {}
        if state is not None and (positions := self._checked(state)):
            stamp = state.stamp
            if stamp is None or isinstance(stamp, float):
                self._take_all(positions, now if stamp is None else float(stamp), now, learn)
            else:
                self._take_each(positions, stamp, now, learn)
        timeout = self._settings.state_timeout
        self.fresh = now - self.time <= timeout and self._offset <= timeout

    @property
    def clock_offset(self) -> float:
        """Seconds by which the drive's clock is behind."""
        return self._offset

    @property
    def settled(self) -> bool:
        """Whether the readings are fresh, and show no joint that is still on its way."""
        lag = self._settings.max_lag
        return self.fresh and all(
            joint.time - joint.moved_at > lag or not abs(joint.error) * joint.lever > _AT_COMMAND
            for joint in self.joints
        )

    @property
    def silence(self) -> str:
        """The reason why the readings are not fresh, in words."""
        timeout = self._settings.state_timeout
        if self._offset > timeout:
            return (
                f"the drive's clock is {self._offset:.3g} s behind the controller's, or its "
                f"readings take that long to come; state_timeout allows {timeout:g} s"
            )
        times = [joint.time for joint in self.joints]
        name = self._arm.joint_names[times.index(min(times))]
        if self.time == -math.inf:
            return f"there is no recent state of every joint: none of {name}{self._complaint}"
        return f"no state of {name} for {timeout:g} s: its readings are silent{self._complaint}"

    def excuse(self, seconds: float) -> None:
        """Allow for commands that were this late: a moving drive cannot have stopped dead."""
        for joint in self.joints:
            joint.excuse(seconds)

    def stale(self, now: float) -> list[str]:
        """The joints that have no recent reading."""
        since, names = now - self._settings.state_timeout, self._arm.joint_names
        return [name for name, joint in zip(names, self.joints, strict=True) if joint.time < since]

    def fault(self) -> Outcome:
        """This cycle's gravest finding, in words."""
        kinds = list(Finding)
        index = min(self.findings, key=lambda index: kinds.index(self.findings[index]))
        joint, name, unit = (
            self.joints[index],
            self._arm.joint_names[index],
            self._arm._units[index],
        )
        settings = self._settings
        allowed = f"max_following_error is {settings.max_following_error:g} m"
        allowed += f", and max_lag {settings.max_lag:g} s"
        away = f"{abs(joint.error) * joint.lever * 1e3:.1f} mm"
        messages = {
            Finding.JUMP: f"the reading of {name} jumped by {joint.jump:.4g} {unit}, to "
            f"{joint.reading:.4g}; {allowed}",
            Finding.STALL: f"{name} does not follow its commands, which are {away} ahead: it is "
            f"jammed, or its reading is frozen; {allowed}",
            Finding.STRAY: f"{name} does not follow its commands, and is {away} from them; "
            f"{allowed}",
        }
        return Outcome(Code.FOLLOWING_ERROR, messages[self.findings[index]])

    def _checked(self, state: Any) -> list[float]:
        """The positions as plain numbers. A malformed reading counts as none."""
        try:
            positions, stamp = list(map(float, state.positions)), state.stamp
            if len(positions) == len(self.joints) and math.hypot(*positions) < LARGEST:
                if (type(stamp) is float and stamp - stamp == 0) or stamp is None:
                    self._complaint = ""
                    return positions
                stamps = stamp if hasattr(stamp, "__len__") else [stamp] * len(positions)
                if len(stamps) == len(positions) and math.isfinite(sum(stamps)):
                    self._complaint = ""
                    return positions
        except (AttributeError, TypeError, ValueError, OverflowError):
            pass
        self._complaint = (
            f"; the last was no DriveState of {len(self.joints)} finite numbers: {state!r:.100}"
        )
        return []

    def _take_all(self, positions: list[float], stamp: float, now: float, learn: bool) -> None:
        """Take a reading whose joints share one stamp, unless it has been taken before."""
        if stamp != self._stamps[0]:
            self._stamps = [stamp] * len(positions)
            self.time = self._take(self._everyone, positions, stamp, now, learn)
            self.positions, self._offset = positions, self._clocks[0].offset

    def _take_each(self, positions: list[float], stamp: Any, now: float, learn: bool) -> None:
        """Take a reading with a stamp for each joint. Different stamps mean different clocks."""
        stamps = list(map(float, stamp)) if hasattr(stamp, "__len__") else [float(stamp)]
        if min(stamps) == max(stamps):
            self._take_all(positions, stamps[0], now, learn)
            return
        news: dict[float, list[int]] = {}
        for index, joint_stamp in enumerate(stamps):
            if joint_stamp != self._stamps[index]:
                news.setdefault(joint_stamp, []).append(index)
        for joint_stamp, indices in news.items():
            self._take(indices, positions, joint_stamp, now, learn)
        self._stamps, self.positions = stamps, positions
        self.time = min(joint.time for joint in self.joints)
        self._offset = max(clock.offset for clock in self._clocks)

    def _take(
        self, indices: Sequence[int], positions: list[float], stamp: float, now: float, learn: bool
    ) -> float:
        """Give these joints their readings, and return the time of those."""
        joints, history = self.joints, self.history
        time = self._clocks[indices[0]].convert(stamp, now)
        elapsed = time - joints[indices[0]].time
        commanded, latency = history.at(time), self.latency.seconds
        late = history.at(time - latency) if latency else commanded
        product = square = 0.0
        for index in indices:
            joint = joints[index]
            if finding := joint.take(positions[index], time, commanded[index], late[index]):
                self.findings[index] = finding
            weighted = joint.speed * joint.lever * joint.lever
            product += weighted * joint.trail
            square += weighted * joint.speed
        if learn and 0 < elapsed <= self._settings.state_timeout and not self.findings:
            self.latency.add(product, square, elapsed)
        return time
