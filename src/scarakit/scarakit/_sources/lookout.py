"""Looks ahead along a running motion, for obstacles that were not there when it was planned."""

from __future__ import annotations

from collections.abc import Callable

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import Load
from scarakit._arm.scene import Scene
from scarakit._geometry import Array, show
from scarakit._limits.validity import SECOND_LOOK, checker_in

# From a point's number: that point and some after it, (n, joints), and the load in them.
Points = Callable[[int], tuple[Array, Load]]


class Lookout:
    """The running check of one motion against obstacles.

    `checked` is the point up to which the motion is clear. Lower it where the motion changes.
    """

    def __init__(self) -> None:
        self.checked = 0
        self._scene: Scene | None = None

    def obstruction(self, arm: Arm, points: Points, now: int, needed: int) -> str:
        """Say what blocks the way from the point `now` up to `needed`; empty if nothing does."""
        if arm._scene is not self._scene:
            self._scene, self.checked = arm._scene, now
        self.checked = max(self.checked, now)
        while self.checked < needed:
            rows, load = points(self.checked)
            carrying = arm._carrying(load)
            if len(rows) < 2 or (checker := checker_in(carrying)) is None:
                break
            if hit := checker.first_hit(rows, SECOND_LOOK):
                return f"the way is blocked: at {show(carrying.forward(hit.q)[:3])}, {hit}"
            self.checked += len(rows) - 1
        return ""
