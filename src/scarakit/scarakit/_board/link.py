"""The executor's connection to a board."""

from __future__ import annotations

from collections.abc import Sequence

from scarakit._arm.arm import Arm
from scarakit._board.controller import BoardController
from scarakit._board.lines import check_steps
from scarakit._board.motion import BoardMotion
from scarakit._control.outcome import Outcome, code_of
from scarakit._errors import ScarakitError
from scarakit._execution.link import Report
from scarakit._motion.moves import Move
from scarakit._sources.track import Track


class BoardLink:
    """A `Link` to a `BoardController`. There is no feedback, so the plans use the full limits."""

    patience, reserve = 0.0, 0.0

    def __init__(self, controller: BoardController):
        self._controller = controller
        self._motion: BoardMotion | None = None
        self._refusal: Outcome | None = None
        self._revised: bool | None = None

    @property
    def arm(self) -> Arm:
        """The controller's arm."""
        return self._controller.arm

    def check(self, steps: Sequence[Move]) -> None:
        """Raise InputError for a step that a board cannot make."""
        check_steps(self._controller.arm, steps)

    def standing(self) -> tuple[Arm, list[float]]:
        """Return the arm, and the joint values from which the next move starts."""
        return self._controller.arm, self._controller.start()

    def begin(self, track: Track, requested: float, *, follows: bool) -> None:
        """Begin a motion, or its next stage. A refusal is kept for `poll`."""
        if follows and self._motion:
            if self._is_running:
                self._motion.begin(track)
            return
        self._motion, self._refusal = None, None
        try:
            self._motion = self._controller.begin(track)
        except ScarakitError as error:
            self._refusal = Outcome(code_of(error), str(error))

    def earliest(self) -> int | None:
        """Return the point after which a revision can still come before the lines are sent."""
        motion = self._motion
        if motion is None or not self._is_running or motion.stream.done:
            return None
        return motion.stream.soonest

    def revise(self, track: Track, keep: int) -> None:
        """Go on with this track, unless lines beyond the point `keep` have been sent."""
        assert self._motion
        stream = self._motion.stream
        self._revised = self._is_running and not stream.done and stream.earliest <= keep
        if self._revised:
            stream.revise(track)

    def expect(self, *, more: bool) -> None:
        """Tell the motion whether another stage may follow."""
        if self._motion:
            self._motion.more = more

    def cancel(self, message: str) -> None:
        """Brake, if the running motion is this link's."""
        if self._is_running:
            self._controller.cancel(message)

    def poll(self) -> Report:
        """Return the stage's report, or its refusal. Without encoders, the errors are 0."""
        if (motion := self._motion) is None:
            return Report(outcome=self._refusal)
        controller = self._controller
        return Report(
            *(True, controller.state, controller.now, motion.stream.reached, 0.0, 0.0),
            *(self._revised, motion.passage, motion.outcome),
        )

    @property
    def _is_running(self) -> bool:
        controller = self._controller
        return self._motion is controller.running and controller.state in ("moving", "paused")
