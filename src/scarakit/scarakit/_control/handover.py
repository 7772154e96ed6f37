"""Starting or replacing a trajectory from another planner, with the long work outside the cycle.

1. `Handover(...)` notes where the trajectory will take over: at the arm if it stands, else at a
   point of the running trajectory a little ahead.
2. `prepare()` checks and rounds it from there. It may run in another thread.
3. `complete()` hands it to the controller. If the arm has passed that point meanwhile, it returns
   None, and `again()` gives a handover that allows more time.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from scarakit._control.controller import Controller
from scarakit._control.courses import MoveCourse
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome
from scarakit._control.states import Event, State
from scarakit._geometry import Array
from scarakit._sources.foreign import Waypoints
from scarakit._sources.reference import Reference
from scarakit._sources.rounding import Rounded
from scarakit._sources.track import SPACING

# s ahead of the arm at which a replacement takes over. More responds later; less has to be tried
# again more often.
_LEAST_NOTICE = 0.03
_NOTICE_PER_POINT = 2e-5  # s, about what checking a point takes


def running_trajectory(controller: Controller) -> Motion | None:
    """Return the motion that a new trajectory would replace, if any. That is never a plan."""
    motion = controller._running
    if motion and controller._state is State.MOVING and motion._ending is None:
        course = motion._course
        return motion if isinstance(course, MoveCourse) and course.rounded else None
    return None


def check_can_follow(controller: Controller) -> None:
    """Raise RequestFailed if the controller would refuse any trajectory now."""
    if not running_trajectory(controller):
        controller._check(Event.MOVE)


class Handover:
    """One attempt to hand a trajectory to the controller.

    `stamped` is the time (s) from which the points count; None counts them from the handover.
    """

    def __init__(
        self,
        controller: Controller,
        given: Waypoints,
        stamped: float | None,
        earlier: Handover | None = None,
    ):
        self._controller, self._given, self._stamped = controller, given, stamped
        self._old = running_trajectory(controller)
        self._asked_at: float = earlier._asked_at if earlier else controller._cycles.now
        first_notice = _LEAST_NOTICE + _NOTICE_PER_POINT * len(given.times)
        self._notice: float = 2 * earlier._notice if earlier else first_notice
        self._late, starts_at = 0.0, controller._cycles.now
        if self._old:
            course = self._old._course
            assert isinstance(course, MoveCourse) and course.rounded
            ahead = course.playback.point.time + self._notice * controller.settings.speed_scale
            begins = round(self._old._begins / SPACING)
            # The next points already shape the spline where the clock stands, so they must stay.
            self._number = max(int(ahead / SPACING) + 3, begins)
            self._before: Callable[[], Array] = partial(
                course.rounded.points_up_to, self._number - begins
            )
            starts_at += self._notice
            self._late = starts_at - self._asked_at
        else:
            self._before = partial(np.array, [controller.start()] * 3)
        self._past = 0.0  # how much of its time has gone by at the handover
        if stamped is not None:
            self._past = starts_at - stamped
        elif len(given.times) > 1 and 0 <= given.times[0] < self._late:
            self._past = given.times[0]  # the arm will have passed its first point

    def prepare(self) -> None:
        """Check and round the trajectory. Raises Unreachable for one that passes a limit."""
        due = self._given._replace(times=self._given.times - self._past)
        self._rounded = Rounded(self._controller.arm, due, self._before(), self._late)

    def complete(self) -> Motion | None:
        """Hand the trajectory over, and return its motion; None if the moment has been missed.

        Raises RequestFailed if the controller refuses.
        """
        controller, old = self._controller, self._old
        if old is not running_trajectory(controller):
            return None
        if old is None:
            start = self._rounded.start
            reference = Reference(controller.arm, start.tolist(), SPACING)
            reference.supply_from(self._rounded.pieces(1))
            motion = controller._begin(
                reference, lead_in=not np.array_equal(start, self._before()[-1])
            )
        else:
            playback = old._course.playback
            if playback.braking or playback.point.time / SPACING + 2 >= self._number:
                return None
            playback.reference.splice(self._number, self._rounded.pieces(self._number + 1))
            playback.rewind()
            old.outcome = Outcome(Code.REPLACED, "replaced by a newer trajectory")
            motion = controller._motion = Motion(old._course, self._number * SPACING)
        assert isinstance(motion._course, MoveCourse)
        motion._course.rounded = self._rounded
        return motion

    def again(self) -> Handover:
        """Return a new attempt, from where the arm is now and with twice the notice."""
        return Handover(self._controller, self._given, self._stamped, self)
