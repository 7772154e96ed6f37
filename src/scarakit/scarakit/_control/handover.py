"""Starting anyone's trajectory, or replacing one, with the long work done outside the cycle.

1. `Handover(...)` notes where the trajectory will take over: at the arm if it stands, else at a
   point of the running trajectory a little ahead.
2. `prepare()` checks and rounds it from there. It may run in another thread.
3. `complete()` hands it to the controller. If the arm has passed that point meanwhile, it returns
   None, and `again()` gives a handover that allows more time.
"""

from __future__ import annotations

import numpy as np

from scarakit._control.controller import Controller
from scarakit._control.motion import Motion, MoveCourse
from scarakit._control.outcome import Code, Outcome
from scarakit._control.states import Event, State
from scarakit._sources.foreign import Waypoints
from scarakit._sources.plans import SPACING
from scarakit._sources.reference import Reference
from scarakit._sources.rounding import Rounded

_LEAST_NOTICE = 0.03  # s
_NOTICE_PER_POINT = 2e-5  # s, about what checking a point takes


def running_trajectory(controller: Controller) -> Motion | None:
    """The motion that a new trajectory would replace. A planned move is never replaced."""
    motion = controller._running
    if motion and controller._state is State.MOVING and motion._ending is None:
        course = motion._course
        return motion if isinstance(course, MoveCourse) and course.replaceable else None
    return None


def check_can_follow(controller: Controller) -> None:
    """Raise RequestFailed if the controller would refuse any trajectory now."""
    if not running_trajectory(controller):
        controller._check(Event.MOVE)


class Handover:
    """`stamped` is the time from which the points count; None counts them from the handover."""

    def __init__(
        self, controller: Controller, given: Waypoints, stamped: float | None, notice: float = 0.0
    ):
        self._controller, self._given, self._stamped = controller, given, stamped
        self._old = running_trajectory(controller)
        self._notice = notice or _LEAST_NOTICE + _NOTICE_PER_POINT * len(given.times)
        starts_at = controller._cycles.now
        if self._old:
            playback = self._old._course.playback
            ahead = self._notice * controller.settings.speed_scale
            self._number = int((playback.point.time + ahead) / SPACING) + 3
            self._before = np.array(playback.reference.points_up_to(self._number))
            starts_at += self._notice
        else:
            self._before = np.array([controller.start()] * 3)
        late = 0.0 if stamped is None else starts_at - stamped
        self._due = given._replace(times=given.times - late)

    def prepare(self) -> None:
        """Raises Unreachable for a trajectory that passes a limit."""
        self._rounded = Rounded(self._controller.arm, self._due, self._before)

    def complete(self) -> Motion | None:
        """Raises RequestFailed if the controller refuses."""
        controller, old = self._controller, self._old
        if old is not running_trajectory(controller):
            return None
        if old is None:
            reference = Reference(controller.arm, self._before[-1].tolist(), SPACING)
            reference.supply_from(self._rounded.pieces(1))
            motion = controller._begin(reference)
        else:
            playback = old._course.playback
            if playback.braking or playback.point.time / SPACING + 2 >= self._number:
                return None
            playback.reference.cut(self._number)
            playback.reference.supply_from(self._rounded.pieces(self._number + 1))
            old.outcome = Outcome(Code.REPLACED, "replaced by a newer trajectory")
            motion = controller._motion = Motion(old._course, self._number * SPACING)
        assert isinstance(motion._course, MoveCourse)
        motion._course.replaceable, motion._course.top_rate = True, self._rounded.top_rate
        return motion

    def again(self) -> Handover:
        """The same trajectory, from where the arm is now and with twice the notice."""
        return Handover(self._controller, self._given, self._stamped, 2 * self._notice)
