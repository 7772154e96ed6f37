"""A running arm, whose pose can be taught. No control here can move it.

That must stay so, as any web page can open a local websocket.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.wiring import Input, Output
from scarakit._errors import Unreachable
from scarakit._geometry import Array
from scarakit._view.arm_scene import ArmScene
from scarakit._view.controls import Message
from scarakit._view.lines import INK, PENCIL, TAUGHT, Lines, segments
from scarakit._view.meshes import Meshes
from scarakit._view.motions import of_trajectory
from scarakit._view.pendant import Pendant
from scarakit._view.readout import Readout, digits
from scarakit._view.stage import Stage
from scarakit._view.work import Opened, Work

_SILENCE = 1.0  # s without news, after which the page says so
_LONGEST_STEP = 0.5  # s between two states that the trace still joins
# The trace keeps the latest 50 x 200 steps. Short pieces are quick to send again as they grow.
_PIECES, _STEPS_IN_PIECE = 50, 200
_STEPS_IN_REACH = 1000  # a step of the trace is at least reach / this, so noise at rest adds none
_SWITCHES_KEPT = 50  # of the tool; a joint state may arrive after switches that came later than it
_TRAVEL = (120, 160, 215)


class LiveView:
    """The page for a running arm.

    Its methods are told what the stack reports, with times in s, and `show` draws the latest.
    """

    def __init__(self, stage: Stage, opened: Opened, meshes: Meshes, folder: Path):
        self._stage, self._arm = stage, opened.draft.arm
        self._warning = ""
        self.scene = ArmScene(stage, self._arm, meshes)
        self.scene.frame()
        self._readout = Readout(stage.gui)
        Message(stage, lambda: (self._warning, True))
        self._place = ""
        Message(stage, lambda: (f"program: {self._place or 'none is running'}", False), lines=1)
        wiring = self._arm._wiring
        self._kinds: dict[str, Input | Output] = {
            **{f"output {name}": kind for name, kind in wiring.outputs.items()},
            **{f"input {name}": kind for name, kind in wiring.inputs.items()},
        }
        self._signals: dict[str, float | None] = dict.fromkeys(self._kinds)
        with stage.gui.add_folder("Outputs and inputs"):
            self._signal_readout = Readout(stage.gui)
        self._plan = Lines(stage, self.scene.base, PENCIL, 1.0)
        self._tails = {
            True: _Tail(stage, self.scene.base, INK, 2.5),
            False: _Tail(stage, self.scene.base, _TRAVEL, 1.5),
        }
        self._q: Array | None = None
        self._seen_at = -math.inf
        self._point: Sequence[float] | None = None  # where the trace ends
        self._switches = deque([(-math.inf, False)], maxlen=_SWITCHES_KEPT)
        self._state, self._error = "silent", ""
        self._message, self._reported_at, self._now = "", math.inf, 0.0
        stage.offer_units()
        self.work = Work(opened, self._taught_pose, lambda: self._arm)
        pendant = Pendant(
            stage, self.work, self.scene, meshes, folder, lambda _: None, expand=False
        )
        pendant.keeper.recover()
        self._taught = Lines(stage, self.scene.base, TAUGHT, 1.0)
        self.work.listeners.append(self._show_taught)
        self._show_taught()

    def carrying(self, arm: Arm) -> None:
        """Use this arm's tool for the trace and the readout from here on."""
        self._arm, self._point = arm, None
        self.scene.carrying(arm)

    def measured(self, q: Sequence[float], time: float) -> None:
        """Take the joint values that were measured at this time, and extend the trace."""
        point = self._arm.forward(q)[:3]
        if self._point is None or not 0 <= time - self._seen_at <= _LONGEST_STEP:
            self._point = point
        elif math.dist(point, self._point) > self._arm.reach / _STEPS_IN_REACH:
            on = next((on for since, on in reversed(self._switches) if since <= time), False)
            self._tails[on].add(self._point, point)
            self._point = point
        self._q, self._seen_at = np.array(q), time

    def reported(self, state: str, message: str, error: float, tool: bool, time: float) -> None:
        """Take the controller's status, with its following `error` in m."""
        if tool != self._switches[-1][1]:
            self._switches.append((time, tool))
        self._message, self._reported_at = message, time
        self._state, self._error = state, f"{digits(error * 1000, 3)} mm"

    def signalled(self, name: str, kind: Input | Output, value: float | None) -> None:
        """Take an output's or an input's value, which is None once it is unknown."""
        self._signals[f"{'input' if isinstance(kind, Input) else 'output'} {name}"] = value

    def running(self, place: str) -> None:
        """Take the place of the move that is running, in words; it is empty for none."""
        self._place = place

    def planned(self, points: Array) -> None:
        """Draw the planned path through these points (n, 3), in m in the base frame."""
        self._plan.draw(segments(points[np.isfinite(points).all(axis=1)]))

    def show(self, now: float) -> None:
        """Draw the latest, and act on what the browsers have sent."""
        self._now, arm = now, self._arm
        values = [""] * len(arm.joint_names)
        if self._q is not None:
            self.scene.show(self._q)
            values = [
                self._stage.unit(u).figures(v) for u, v in zip(arm._units, self._q, strict=True)
            ]
        if now - self._reported_at > _SILENCE:
            self._state, self._error, self._message = "silent", "", ""
        status = [("controller", self._state), ("following error", self._error)]
        self._readout.table([*zip(arm.joint_names, values, strict=True), *status])
        self._signal_readout.table((name, self._level(name)) for name in self._signals)
        for tail in self._tails.values():
            tail.draw()
        self._warning = self._doubt() or self._message
        self._stage.step()

    def _level(self, name: str) -> str:
        if (value := self._signals[name]) is None:
            return "unknown"
        return f"{value:.6g}" if self._kinds[name].analog else "on" if value else "off"

    def _doubt(self) -> str:
        """Why the pose that is shown may not be the arm's."""
        if self._q is None:
            return "waiting for joint states; this is not the arm's pose"
        age = self._now - self._seen_at
        return f"no joint state for {age:.0f} s; this pose is old" if age > _SILENCE else ""

    def _taught_pose(self) -> Array:
        if self._q is None or self._doubt():
            raise Unreachable(self._doubt())
        return self._q

    def _show_taught(self) -> None:
        trajectory = self.work.draft.outcome.trajectory
        self._taught.draw(
            segments(of_trajectory(trajectory).paths[0] if trajectory else np.zeros((0, 3)))
        )


class _Tail:
    """The latest steps of a path, in a ring of pieces, so that a frame sends only the newest."""

    def __init__(self, stage: Stage, parent: str, color: tuple[int, int, int], width: float):
        self._pieces = deque(Lines(stage, parent, color, width) for _ in range(_PIECES))
        self._steps: list[tuple[Sequence[float], Sequence[float]]] = []
        self._drawn = 0

    def add(self, start: Sequence[float], end: Sequence[float]) -> None:
        """Add a step. Once the newest piece is full, the oldest is used again."""
        if len(self._steps) == _STEPS_IN_PIECE:
            self.draw()
            self._pieces.rotate()
            self._steps, self._drawn = [], 0
        self._steps.append((start, end))

    def draw(self) -> None:
        """Send the newest piece, if it has grown."""
        if len(self._steps) != self._drawn:
            self._pieces[0].draw(np.array(self._steps))
            self._drawn = len(self._steps)
