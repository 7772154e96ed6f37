"""The executor's connection to a controller: the protocol, and its form within one process."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from scarakit._arm.arm import Arm
from scarakit._control.controller import Controller
from scarakit._control.courses import MoveCourse
from scarakit._control.motion import Motion
from scarakit._control.outcome import Outcome, code_of
from scarakit._control.stages import Passage, Stage
from scarakit._errors import ScarakitError
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._motion.moves import Move
from scarakit._sources.track import Track, point_of


class Report(NamedTuple):
    """What the controller says of the stage that was begun last."""

    begun: bool = False
    state: str = "planning"
    time: float = 0.0  # s, on the controller's clock
    reached: float = -1.0  # s of the track that the arm has passed; it stands once a stop is asked
    error: float = 0.0  # m
    peak_error: float = 0.0  # m, since the last report
    revised: bool | None = None  # whether it took the last revision; None until that is known
    passage: Passage | None = None
    outcome: Outcome | None = None


class Link(Protocol):
    """The calls by which an executor drives a controller. None of them waits."""

    patience: float  # s for which a task may wait for `standing` to succeed
    reserve: float  # the share of each limit that plans leave to the feedback

    @property
    def arm(self) -> Arm:
        """The arm, among the obstacles as they are now."""

    def check(self, steps: Sequence[Move]) -> None:
        """Raise for a step of a program that the cell allows, but this controller cannot make."""

    def standing(self) -> tuple[Arm, list[float]]:
        """Return the arm with its load, and its joint values. Raises if no move may start."""

    def begin(self, track: Track, requested: float, *, follows: bool) -> None:
        """Begin a stage: the first, or one that `follows` a passage. A refusal is its outcome."""

    def earliest(self) -> int | None:
        """Return the point after which a revision can still come in time; None if unknown."""

    def revise(self, track: Track, keep: int) -> None:
        """Go on with this track, which is the same as the last up to the point `keep`."""

    def expect(self, *, more: bool) -> None:
        """Tell the controller whether another stage may follow. Each step ends with this call."""

    def cancel(self, message: str) -> None:
        """Brake, and end the motion with this message."""

    def poll(self) -> Report:
        """Return the controller's latest news of the stage."""


def report_of(controller: Controller, motion: Motion, revised: bool | None) -> Report:
    """Return the report of a stage's motion, and reset that motion's peak error."""
    course, stage, peak = motion._course, motion._stage, motion.max_error
    assert stage and isinstance(course, MoveCourse)
    reached, motion.max_error = course.reached.time if course.reached else -1.0, 0.0
    facts = controller.state, controller._cycles.now, reached, motion.error, peak, revised
    return Report(True, *facts, stage.passage, motion.outcome)


def earliest_of(motion: Motion) -> int | None:
    """Return the point after which a stage's reference can be changed; None if it cannot now."""
    course, stage = motion._course, motion._stage
    assert stage and isinstance(course, MoveCourse)
    return None if motion._ending or stage.passage else stage.earliest(course)


class DirectLink:
    """A `Link` to a `Controller` in the same process.

    `notice` is the seconds that pass on the controller's clock while a revision is made.
    """

    patience, reserve = 0.0, LIVE_RESERVE

    def __init__(self, controller: Controller, notice: float):
        self._controller, self._notice = controller, point_of(notice)
        self._motion: Motion | None = None
        self._refusal: Outcome | None = None
        self._revised: bool | None = None

    @property
    def arm(self) -> Arm:
        """The controller's arm."""
        return self._controller.arm

    def check(self, steps: Sequence[Move]) -> None:
        """Accept every step, as this controller can make them all."""

    def standing(self) -> tuple[Arm, list[float]]:
        """Return the arm, and the joint values from which the next move starts."""
        return self._controller.arm, self._controller.start()

    def begin(self, track: Track, requested: float, *, follows: bool) -> None:
        """Begin a stage. A refusal is kept for `poll`, and ends the motion that it followed."""
        controller, self._refusal = self._controller, None
        before, self._motion = self._motion if follows else None, None
        try:
            reference, stage = track.reference(controller.arm), Stage(track.gate, more=True)
            self._motion = controller._begin_stage(reference, stage, before)
        except ScarakitError as error:
            self._refusal = Outcome(code_of(error), str(error))
            if before and before is controller._running:
                controller._fault(*self._refusal)

    def earliest(self) -> int | None:
        """Return the first point that may change, with room for the `notice`."""
        point = earliest_of(self._motion) if self._motion else None
        return None if point is None else point + self._notice

    def revise(self, track: Track, keep: int) -> None:
        """Splice the track into the reference after the point `keep`, unless it is too late."""
        assert self._motion and self._motion._stage
        earliest, playback = earliest_of(self._motion), self._motion._course.playback
        self._revised = earliest is not None and earliest <= keep
        if self._revised:
            keep = min(keep, playback.reference.count - 1)
            playback.reference.splice(keep, track.pieces(keep + 1))
            playback.rewind()
            self._motion._stage.gate = track.gate

    def expect(self, *, more: bool) -> None:
        """Tell the stage whether another may follow."""
        if self._motion and self._motion._stage:
            self._motion._stage.more = more

    def cancel(self, message: str) -> None:
        """Brake, if the running motion is this link's."""
        if self._motion and self._motion is self._controller._running:
            self._controller.cancel(message)

    def poll(self) -> Report:
        """Return the stage's report, or its refusal."""
        if not self._motion:  # a refusal is reported once the arm has been let go
            braking = self._controller.state == "braking"
            return Report(outcome=None if braking else self._refusal)
        return report_of(self._controller, self._motion, self._revised)
