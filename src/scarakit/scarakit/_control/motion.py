"""One motion in the controller, from its request to its outcome."""

from __future__ import annotations

from scarakit._control.courses import Course
from scarakit._control.outcome import Outcome
from scarakit._control.stages import Stage


class Motion:
    """What `Controller.follow` returns. Its attributes are kept up to date in each cycle."""

    def __init__(self, course: Course, begins: float = 0.0):
        self.outcome: Outcome | None = None  # its code and message, once the commands are at rest
        self.error = 0.0  # m between the tool and the reference, allowing for the latency
        self.max_error = 0.0
        self._course, self._begins = course, begins
        self._ending: Outcome | None = None  # the outcome, from when it is decided
        self._stage: Stage | None = None  # of a job's motion

    @property
    def elapsed(self) -> float:
        """Seconds of the plan that have been commanded."""
        return max(self._course.playback.point.time - self._begins, 0.0)
