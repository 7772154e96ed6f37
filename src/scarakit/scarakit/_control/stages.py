"""A job's motion comes in stages. Between two, the arm stands, and the controller keeps it.

A stage ends where an input decides what comes next, or where the next move came too late to be
joined on. To the controller's states it is all one move, so a pause, a stop and a jog mean the same
in a wait as anywhere else.

A gate is the condition on an input at which a stage ends. For a wait, the arm arrives and then the
input is watched. For a probe, it is watched during the move, which brakes once the condition holds.
"""

from __future__ import annotations

from typing import NamedTuple

from scarakit._control.courses import MoveCourse
from scarakit._control.outcome import Code, Outcome
from scarakit._control.signals import Signals
from scarakit._motion.listing import Gate
from scarakit._sources.track import point_of

ARRIVED = Outcome(Code.OK, "arrived")
FIRST_VALUE = 2.0  # s that an input has to give its first value, as its source may start late
_SHAPING = 3  # points after the clock's that shape the curve where it stands


class Passage(NamedTuple):
    """The record of how a stage has ended."""

    stands: list[float]  # the joint values of the reference
    met: bool = True  # whether its gate's condition came true
    contact: list[float] | None = None  # the measured joints when a probe's did


class Stage:
    """One stage of a job's motion, which may end at a gate.

    With `more`, the move goes on after it: its `passage` is set, and the next stage may begin.
    """

    def __init__(self, gate: Gate | None, *, more: bool):
        self.gate, self.more = gate, more
        self.passage: Passage | None = None
        self._since: float | None = None  # when it began to watch its input
        self._armed = False  # whether a probe has seen its condition to be false
        self._contact: list[float] | None = None

    def earliest(self, course: MoveCourse) -> int | None:
        """The first point after which the reference may still be changed; None during a brake."""
        playback = course.playback
        if playback.braking:
            return None
        if playback.point.time <= 0 and playback.point.still and not course.arrival:
            return 0
        return point_of(playback.point.time) + _SHAPING

    def judge(
        self, arrived: bool, course: MoveCourse, signals: Signals, now: float
    ) -> Outcome | None:
        """Return the whole move's outcome if it ends in this cycle, else None."""
        gate, here = self.gate, course.playback.point.position
        if self.passage is None and gate:
            return (self._probe if gate.probing else self._wait)(
                gate, arrived, course, signals, now
            )
        if self.passage is None and arrived and self.more:
            self.passage = Passage(here)
        return ARRIVED if (arrived or self.passage) and not self.more else None

    def pause(self, course: MoveCourse, signals: Signals) -> None:
        """Run one cycle of a pause. A wait starts anew afterwards, but a probe must not miss."""
        if self._armed:
            self._notice(course, signals)
        else:
            self._since = None

    def _wait(
        self, gate: Gate, arrived: bool, course: MoveCourse, signals: Signals, now: float
    ) -> Outcome | None:
        """Once the arm has arrived, wait for the gate's condition or its timeout."""
        if self._since is None:
            if not arrived:
                return None
            self._since = now
            signals.watch(gate.condition)
        waited, known = now - self._since, gate.condition.input in signals.inputs
        if not signals.seen and waited < (
            gate.timeout if known else max(gate.timeout, FIRST_VALUE)
        ):
            return None
        return self._pass(gate, course, met=signals.seen) if known else silent(gate.condition.input)

    def _probe(
        self, gate: Gate, arrived: bool, course: MoveCourse, signals: Signals, now: float
    ) -> Outcome | None:
        """Hold the arm until the input is known to be false, then move until it comes true."""
        known = gate.condition.input in signals.inputs
        if not self._armed:
            self._since = now if self._since is None else self._since
            course.halting, self._armed = not known, known
            signals.watch(gate.condition)
            if signals.seen:
                return Outcome(Code.NOT_READY, f"{gate.condition} before the probe has begun")
            return (
                None if known or now - self._since < FIRST_VALUE else silent(gate.condition.input)
            )
        self._notice(course, signals)
        if not (known or self._contact):
            return silent(gate.condition.input)
        return self._pass(gate, course, met=bool(self._contact)) if arrived else None

    def _notice(self, course: MoveCourse, signals: Signals) -> None:
        """At a probe's first contact, note the measured joints and have the course brake."""
        if signals.seen and not self._contact:
            self._contact, course.halting = list(course.sensor.positions), True

    def _pass(self, gate: Gate, course: MoveCourse, *, met: bool) -> Outcome | None:
        """End the stage, or fail the move if its gate had to be met and was not."""
        if gate.failure and not met:
            return Outcome(Code.TIMEOUT, gate.failure)
        self.passage = Passage(course.playback.point.position, met, self._contact)
        return None


def silent(name: str) -> Outcome:
    """The failure of a step whose input has no value."""
    return Outcome(Code.NOT_READY, f"nothing gives a value of the input {name}")
