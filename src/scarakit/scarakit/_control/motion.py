"""One motion in the controller, from its request to its outcome."""

from __future__ import annotations

from scarakit._control.courses import Course
from scarakit._control.outcome import Outcome
from scarakit._control.stages import Stage


class Motion:
    """The progress and the outcome of one move, as `Controller.follow` returns it.

    The controller keeps its attributes up to date in each cycle.

    Attributes:
        outcome: None while the motion runs. Once the commands are at rest, a named tuple of its
            `code` (a `Code`) and its `message`.
        error: The distance in m between the tool and the reference, allowing for the latency.
        max_error: The largest `error` so far, in m.
    """

    def __init__(self, course: Course, begins: float = 0.0):
        self.outcome: Outcome | None = None  # its code and message, once the commands are at rest
        self.error = 0.0  # m between the tool and the reference, allowing for the latency
        self.max_error = 0.0
        self._course, self._begins = course, begins
        self._ending: Outcome | None = None  # the outcome, from when it is decided
        self._stage: Stage | None = None  # of a job's motion

    @property
    def elapsed(self) -> float:
        """The seconds of the plan that have been commanded so far."""
        return max(self._course.playback.point.time - self._begins, 0.0)
