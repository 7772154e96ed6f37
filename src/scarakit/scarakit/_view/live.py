"""A running arm. It has no controls at all, as any web page can open a local websocket."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array
from scarakit._view.arm_scene import ArmScene
from scarakit._view.lines import INK, PENCIL, Lines, segments
from scarakit._view.meshes import Meshes
from scarakit._view.readout import Readout, digits
from scarakit._view.stage import Stage

_SILENCE = 1.0  # s without news, after which the page says so
_LONGEST_STEP = 0.5  # s between two states that the trace still joins
_PIECES, _STEPS_IN_PIECE = 50, 200
_TRAVEL = (120, 160, 215)


class LiveView:
    """Is told what the stack says, with its times, and draws the latest in `show`."""

    def __init__(self, stage: Stage, arm: Arm, meshes: Meshes):
        self._stage, self._arm = stage, arm
        self.scene = ArmScene(stage, arm, meshes)
        self.scene.frame()
        self._readout = Readout(stage.gui)
        self._plan = Lines(stage, self.scene.base, PENCIL, 1.0)
        self._tails = {
            True: _Tail(stage, self.scene.base, INK, 2.5),
            False: _Tail(stage, self.scene.base, _TRAVEL, 1.5),
        }
        self._q: Array | None = None
        self._seen_at = -math.inf
        self._point = (math.inf, math.inf, math.inf)
        self._switches = deque([(-math.inf, False)], maxlen=50)
        self._controller: list[tuple[str, str]] = []
        self._message, self._reported_at = "", math.inf

    def carrying(self, arm: Arm) -> None:
        """From now on the trace and the figures are those of this arm's tool."""
        self._arm, self._seen_at = arm, -math.inf
        self.scene.carrying(arm)

    def measured(self, q: Sequence[float], time: float) -> None:
        point = self._arm.forward(q)[:3]
        if not 0 <= time - self._seen_at <= _LONGEST_STEP:
            self._point = point
        elif math.dist(point, self._point) > self._arm.reach / 1000:
            on = next((on for since, on in reversed(self._switches) if since <= time), False)
            self._tails[on].add(self._point, point)
            self._point = point
        self._q, self._seen_at = np.array(q), time

    def reported(self, state: str, message: str, error: float, tool: bool, time: float) -> None:
        """The controller's status."""
        if tool != self._switches[-1][1]:
            self._switches.append((time, tool))
        self._message, self._reported_at = message, time
        self._controller = [
            ("controller", state),
            ("tool output", "on" if tool else "off"),
            ("following error", f"{digits(error * 1000, 3)} mm"),
        ]

    def planned(self, points: Array) -> None:
        self._plan.draw(segments(points[np.isfinite(points).all(axis=1)]))

    def show(self, now: float) -> None:
        rows = []
        if self._q is not None:
            self.scene.show(self._q)
            joints = zip(self._arm.joint_names, self._q, self._arm._units, strict=True)
            rows = [(name, f"{digits(value)} {unit}") for name, value, unit in joints]
        if now - self._reported_at > _SILENCE:
            self._controller, self._message = [("controller", "silent")], ""
        self._readout.table(rows + self._controller)
        for tail in self._tails.values():
            tail.draw()
        if self._q is None:
            self._stage.status.say("waiting for joint states; this is not the arm's pose", bad=True)
        elif (age := now - self._seen_at) > _SILENCE:
            self._stage.status.say(f"no joint state for {age:.0f} s; this pose is old", bad=True)
        else:
            self._stage.status.say(self._message, bad=True)


class _Tail:
    """The latest steps of a path, in a ring of pieces, so that a frame sends only the newest."""

    def __init__(self, stage: Stage, parent: str, color: tuple[int, int, int], width: float):
        self._pieces = deque(Lines(stage, parent, color, width) for _ in range(_PIECES))
        self._steps: list[tuple[Sequence[float], Sequence[float]]] = []
        self._drawn = 0

    def add(self, start: Sequence[float], end: Sequence[float]) -> None:
        if len(self._steps) == _STEPS_IN_PIECE:
            self.draw()
            self._pieces.rotate()
            self._steps, self._drawn = [], 0
        self._steps.append((start, end))

    def draw(self) -> None:
        if len(self._steps) != self._drawn:
            self._pieces[0].draw(np.array(self._steps))
            self._drawn = len(self._steps)
