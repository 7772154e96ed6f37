"""A move in the path generator: wait for the stack, plan in a thread, and stream to the end."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scarakit_msgs.action import Move

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of
from scarakit._errors import ScarakitError
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._motion.moves import Program
from scarakit._motion.planner import plan
from scarakit._motion.trajectory import Trajectory
from scarakit_nodes._conversions import answer, to_path, tool_pose
from scarakit_nodes._link import Sender
from scarakit_nodes._node import BaseNode
from scarakit_nodes._work import Work

_PATIENCE = 5.0  # s that a move waits for the model, the controller and the joint states
_PATH_POINTS = 2000


class Job:
    """`standing` gives the arm and its joint values once the stack is ready, or raises.

    `wanted` says whether the move's client still waits for it, or None if that is not known yet.
    """

    def __init__(
        self,
        node: BaseNode,
        sender: Sender,
        standing: Callable[[], tuple[Arm, list[float]]],
        program: Callable[[Arm, list[float]], Program],
        show_path: Callable[[Any], None],
        wanted: Callable[[], bool | None],
    ):
        self._node, self._sender, self._standing = node, sender, standing
        self._program, self._show_path, self._wanted = program, show_path, wanted
        self.cancel: Outcome | None = None  # set it to end the move
        self._began = node.now()
        self._work: Work[tuple[Trajectory, Any]] | None = None
        self._planned = 0.0
        self._trajectory: Trajectory | None = None

    def step(self) -> Outcome | None:
        wanted = self._wanted()
        if wanted is False and not self.cancel:
            self.cancel = Outcome(Code.LOST, "the move's client has gone silent")
        if self._trajectory:
            outcome = self._sender.beat(cancel=self.cancel is not None)
            return (
                self.cancel
                if outcome and outcome.code == Code.CANCELED and self.cancel
                else outcome
            )
        if self.cancel:
            return self.cancel
        try:
            if self._work is None:
                arm, q = self._standing()
                self._work = Work(self._node, lambda: self._plan(arm, q))
            elif self._work.done.done() and wanted:
                self._trajectory, path = self._work.result()
                self._show_path(path)
                self._sender.begin(self._trajectory, self._began)
                return self.step()
        except ScarakitError as error:
            patient = self._work is None and abs(self._node.now() - self._began) < _PATIENCE
            if not (patient and code_of(error) == Code.NOT_READY):
                return Outcome(code_of(error), str(error))
        return None

    def feedback(self) -> Any:
        trajectory, report = self._trajectory, self._sender.report
        if trajectory is None:
            return Move.Feedback(state="planning", progress=self._planned)
        return Move.Feedback(
            state=report.state,
            progress=min(report.elapsed / max(trajectory.duration, 1e-9), 1.0),
            remaining=max(trajectory.duration - report.elapsed, 0.0),
            following_error=report.error,
            place=trajectory._place_at(report.elapsed),
        )

    def result(self, outcome: Outcome) -> Any:
        trajectory, report = self._trajectory, self._sender.report
        if trajectory is None:
            return answer(Move.Result(), *outcome)
        message = trajectory._report(outcome.message, outcome.code == Code.OK, report.elapsed)
        return answer(
            Move.Result(duration=trajectory.duration, max_error=report.max_error),
            outcome.code,
            message,
        )

    def _plan(self, arm: Arm, q: list[float]) -> tuple[Trajectory, Any]:
        def progress(share: float) -> None:
            self._planned = float(share)
            if self.cancel:
                raise RequestFailed(*self.cancel)

        trajectory = plan(
            arm, self._program(arm, q), start=q, reserve=LIVE_RESERVE, progress=progress
        )
        count = int(np.clip(trajectory.length * 500, 2, _PATH_POINTS))
        times = np.linspace(0, trajectory.duration, count)
        phases = np.searchsorted(trajectory._load_times, times, side="right").tolist()
        rows = zip(phases, trajectory.sample(times).positions.tolist(), strict=True)
        return trajectory, to_path(arm, [tool_pose(trajectory._arms[i], q) for i, q in rows])
