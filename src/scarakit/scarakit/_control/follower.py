"""Follows other planners' trajectories, which may arrive while an earlier one is being checked."""

from __future__ import annotations

import itertools
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import numpy as np

from scarakit._control.controller import Controller
from scarakit._control.courses import MoveCourse
from scarakit._control.handover import Handover, check_can_follow, running_trajectory
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, RequestFailed
from scarakit._geometry import Array
from scarakit._sources.foreign import Waypoints


class Follower:
    """Hands trajectories to the controller, so that the newest one wins.

    `in_a_thread` calls a slow function beside the control loop, and is awaited for its result.
    """

    def __init__(
        self, controller: Controller, in_a_thread: Callable[[Callable[[], Any]], Awaitable[Any]]
    ):
        self._controller, self._in_a_thread = controller, in_a_thread
        self._numbers, self._newest_begun = itertools.count(), -1

    async def start(
        self,
        decode: Callable[[], tuple[Waypoints | None, float | None]],
        canceled: Callable[[], bool],
    ) -> Motion | None:
        """Check a trajectory, begin it, and return its motion; None if it has no points.

        `decode` returns its waypoints, and the time (s) from which they count, as `Handover` takes
        them. Raises a ScarakitError if it is refused, or if `canceled()` comes true first.
        """
        controller, number = self._controller, next(self._numbers)
        stopped_at = controller._stopped_at
        check_can_follow(controller)
        given, stamped = await self._in_a_thread(decode)
        if given is None:
            return None
        handover = Handover(controller, given, stamped)
        while True:
            await self._in_a_thread(handover.prepare)
            if controller._stopped_at != stopped_at:
                raise RequestFailed(Code.STOPPED, "stopped by ~/stop before it began")
            if canceled():
                raise RequestFailed(Code.CANCELED, "canceled")
            if number < self._newest_begun:
                raise RequestFailed(Code.REPLACED, "replaced by a newer trajectory")
            if motion := handover.complete():
                self._newest_begun = number
                return motion
            handover = handover.again()

    def cancel(self, message: str) -> None:
        """Brake, if the running motion is such a trajectory. A plan or a jog goes on."""
        if running_trajectory(self._controller):
            self._controller.cancel(message)

    def ended_at(self, motion: Motion) -> float | None:
        """Return the time (s) at which the motion's reference ended; None while it runs."""
        arrival = _course(motion).arrival
        return None if arrival is None else arrival.began

    def positions(self, motion: Motion) -> tuple[Sequence[float], Sequence[float]]:
        """Return the desired and the measured joint values, in rad or m."""
        return _course(motion).playback.point.position, self._controller._sensor.positions

    def errors(self, motion: Motion, velocities: Sequence[float]) -> tuple[list[float], Array]:
        """Return each joint's error of position, and that of the measured `velocities`."""
        course = _course(motion)
        positions = course.joint_errors(self._controller._output.safety.position)
        return positions, np.subtract(course.joint_velocities(), velocities)


def _course(motion: Motion) -> MoveCourse:
    assert isinstance(motion._course, MoveCourse)
    return motion._course
