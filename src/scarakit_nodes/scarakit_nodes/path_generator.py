"""Plans and checks whole motions, and feeds them to the controller."""

from __future__ import annotations

import copy
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from scarakit_msgs.action import Move
from scarakit_msgs.srv import PlanPath

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._errors import InputError, ScarakitError
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._motion.moves import DEFAULT_SPEED, Go, Joints, Program
from scarakit._motion.planner import plan
from scarakit._sources.foreign import MAX_POINTS
from scarakit_nodes._conversions import answer, known, refuse, to_trajectory
from scarakit_nodes._frames import Frames
from scarakit_nodes._inbox import JointInbox, best_effort
from scarakit_nodes._jobs import Job
from scarakit_nodes._leases import Lessor
from scarakit_nodes._link import BEAT, Sender
from scarakit_nodes._node import LATCHED, ArmNode, run
from scarakit_nodes._tasks import program_of
from scarakit_nodes._work import Work

_POINT_RATE = 100.0  # of a JointTrajectory
_OLDEST_STATE = 1.0  # s, of the joint state that a move is planned from
_FIRST_ANSWER = 5.0  # s that a client has to answer, as DDS may still be connecting the two
_LINGER = 0.3  # s after the last move before the exit, for its result to get out


class _PathGenerator(ArmNode):
    def __init__(self) -> None:
        super().__init__("path_generator")
        p = self.parameters
        self._goal_speed = p.number(
            "goal_speed", DEFAULT_SPEED, "The ceiling for goals by topic, in m/s.", 1e-4, 100
        )
        if p.flag(
            "goal_topics", True, "Move to goals on ~/goal_pose and ~/goal_xy, as RViz sends them."
        ):
            for topic, program in (("~/goal_pose", self._to_pose), ("~/goal_xy", self._to_xy)):
                self.create_subscription(
                    PoseStamped, topic, partial(self._clicked, program), best_effort(1)
                )
        group = ReentrantCallbackGroup()
        self.create_service(PlanPath, "~/plan", self._plan, callback_group=group)
        self._server = ActionServer(
            self,
            Move,
            "~/move",
            self._move,
            callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self._paths = self.create_publisher(Path, "planned_path", LATCHED)
        self._sender, self._lessor = Sender(self), Lessor(self)
        self._client_timeout = p.number(
            "client_timeout",
            0.7,
            "Seconds without one of our clients before its move brakes.",
            0.1,
            60,
        )
        self._running: tuple[Job, Any, Any] | None = None  # with its goal handle and its future
        self._ended_at = -math.inf
        self._timer = self.create_timer(BEAT, self._step)
        self._timer.cancel()

    def on_arm(self, arm: Arm) -> None:
        self._joints = JointInbox(self, arm)
        self._frames = Frames(self, arm)

    def _standing(self) -> tuple[Arm, list[float]]:
        arm = known(self.arm)
        if not self._sender.connected:
            raise RequestFailed(Code.NOT_READY, "velocity_controller is not running")
        oldest = min(self._joints.states.stamps)
        q = self._joints.positions()
        age = self.now() - min(self._joints.states.stamps)
        if q is None or age > _OLDEST_STATE:
            problem = "there is no recent state of every joint"
            if q is not None and min(self._joints.states.stamps) > oldest:  # yet they keep coming
                problem += f": the drive's clock is {age:.3g} s behind this node's"
            raise RequestFailed(Code.NOT_READY, problem)
        return arm, q

    def _begin(self, program: Callable[[Arm, list[float]], Program], handle: Any) -> Any:
        if self.leaving:
            raise RequestFailed(Code.STOPPED, "the path generator is shutting down")
        if self._running:
            raise RequestFailed(Code.BUSY, "a move is running, and goes on")
        done = Future()
        self._running = (
            Job(
                self,
                self._sender,
                self._standing,
                program,
                self._paths.publish,
                partial(self._wanted, handle, time.monotonic()),
            ),
            handle,
            done,
        )
        self._timer.reset()
        self._step()
        return done

    def _wanted(self, handle: Any, since: float) -> bool | None:
        if handle is None or not handle.request.lease:
            return True
        age = self._lessor.age(handle.request.lease)
        if age == math.inf and time.monotonic() - since < _FIRST_ANSWER:
            return None
        return age < self._client_timeout

    def _step(self) -> None:
        if self._running is None:
            return
        job, handle, done = self._running
        if handle is not None and handle.is_cancel_requested and not job.cancel:
            job.cancel = Outcome(Code.CANCELED, "canceled")
        outcome = job.step()
        if outcome is None:
            if handle is not None:
                handle.publish_feedback(job.feedback())
            return
        self._running, self._ended_at = None, time.monotonic()
        self._timer.cancel()
        result = job.result(outcome)
        if self._sender.report.next:  # the topic may come later than the next goal does
            self.take_load(self._sender.report.load)
            self._sender.report.next = 0
        if not result.success:
            self.complain("move", result.message)
        done.set_result(result)

    async def _move(self, handle: Any) -> Any:
        try:
            result = await self._begin(lambda arm, _: program_of(handle.request, arm), handle)
        except ScarakitError as error:
            result = refuse(Move.Result(), error)
        if result.success:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    def _clicked(self, program: Callable[[Any, Arm, list[float]], Program], message: Any) -> None:
        try:
            self._begin(partial(program, message), None)
        except ScarakitError as error:
            self.complain("goal", f"refused: {error}")

    def _to_pose(self, message: Any, arm: Arm, q: list[float]) -> Program:
        goal = arm.inverse(self._frames.pose(message), q, arm.elbow(q) or None)
        return Program([Joints(goal.tolist())], speed=self._goal_speed)

    def _to_xy(self, message: Any, arm: Arm, q: list[float]) -> Program:
        """RViz's goal tool has no height, so the tool keeps its own."""
        clicked = arm.plane.T @ self._frames.pose(message)[:3]
        height = arm.forward(q)[:3] @ arm.plane[:, 2]
        point = arm.plane @ [clicked[0, 3], clicked[1, 3], height]
        return Program(
            [Go([*point, math.atan2(clicked[1, 0], clicked[0, 0])])], speed=self._goal_speed
        )

    async def _plan(self, request: Any, reply: Any) -> Any:
        try:
            arm = known(self.arm)
            work = Work(self, partial(_planned, arm, request, self._joints.positions(), reply))
            return await work.finished()
        except ScarakitError as error:
            return refuse(reply, error)

    def begin_exit(self) -> None:
        if self._running:
            self._running[0].cancel = Outcome(Code.STOPPED, "the path generator is shutting down")

    def may_exit(self) -> bool:
        return self._running is None and time.monotonic() - self._ended_at > _LINGER


def _planned(arm: Arm, request: Any, standing: list[float] | None, reply: Any) -> Any:
    program = program_of(request, arm)
    start = list(request.start) or standing
    if start is None and program.start is None:
        raise RequestFailed(Code.NOT_READY, "there is no state of every joint yet; give a start")
    # A quintic through the points would overshoot at a step in the acceleration, so there is none.
    ramped = copy.copy(arm)
    ramped.max_jerk = np.where(
        np.isinf(arm.max_jerk), arm.max_acceleration * _POINT_RATE / 2, arm.max_jerk
    )
    trajectory = plan(ramped, program, start=start, reserve=LIVE_RESERVE)
    if trajectory.duration * _POINT_RATE > MAX_POINTS - 1:
        raise InputError(
            f"it lasts {trajectory.duration:.0f} s, and a JointTrajectory holds at most "
            f"{MAX_POINTS / _POINT_RATE:.0f} s; ~/move has no such limit"
        )
    reply.trajectory = to_trajectory(arm, trajectory.sample(trajectory.times(_POINT_RATE)))
    reply.duration, reply.length = trajectory.duration, float(trajectory.length)
    return answer(reply, message="; ".join(trajectory.notes))


def main() -> int:
    return run(_PathGenerator)


if __name__ == "__main__":
    sys.exit(main())
