"""One motion in the controller, from its acceptance to its outcome."""

from __future__ import annotations

from dataclasses import dataclass

from scarakit._control.settings import Outcome
from scarakit._control.tracking import Tracker
from scarakit._motion.checks import Bounds


@dataclass(eq=False)
class Motion:
    tracker: Tracker
    bounds: Bounds
    heard: float | None  # when its generator last spoke; None for a trajectory that came whole
    paused: bool = False
    starved: bool = False  # the reference is about to run out
    tool: bool = False  # as its program has switched it
    ending: Outcome | None = None  # set when the braking starts
    outcome: Outcome | None = None  # set when the arm stands still

    @property
    def standing(self) -> bool:
        return self.tracker.pace.rate == 0

    def switch_tool(self) -> None:
        switches = self.tracker.reference.switches
        while switches and switches[0][0] <= self.tracker.arm_time:
            self.tool = switches.popleft()[1]
