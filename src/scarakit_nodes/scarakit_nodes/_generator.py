"""What path_generator and board share: the Move action, goals, plans, and the executor."""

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
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from scarakit_msgs.action import Move
from scarakit_msgs.srv import PlanPath
from std_msgs.msg import String

from scarakit._arm.arm import Arm
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._errors import InputError, ScarakitError
from scarakit._execution.executor import Executor
from scarakit._execution.jobs import Order, Resumption
from scarakit._execution.link import Link
from scarakit._execution.tasks import Task
from scarakit._execution.work import SWITCH_INTERVAL
from scarakit._motion.moves import DEFAULT_SPEED, Go, Joints, Program
from scarakit._motion.planner import plan
from scarakit._sources.foreign import MAX_POINTS
from scarakit_nodes._conversions import answer, known, refuse, to_feedback, to_trajectory
from scarakit_nodes._frames import Frames
from scarakit_nodes._inbox import best_effort
from scarakit_nodes._node import LATCHED, PLACE_TOPIC, ArmNode
from scarakit_nodes._paths import PathDisplay
from scarakit_nodes._sender import BEAT
from scarakit_nodes._sessions import Sessions
from scarakit_nodes._tasks import program_of
from scarakit_nodes._work import in_a_thread

_POINT_RATE = 100.0  # of a JointTrajectory
_LINGER = 0.3  # s after the last move before the exit, for its result to get out


class Generator(ArmNode):
    """Its names start with `prefix`. A subclass calls `serve` once, with its way to the arm."""

    clicks_by_default = True

    def __init__(self, name: str, prefix: str):
        super().__init__(name)
        self._prefix = prefix

    def standing(self) -> list[float] | None:
        """The joint values now, if they are known."""
        raise NotImplementedError

    def beat(self) -> None:
        """Called in each beat, before the executor's step."""

    def serve(self, link: Link) -> None:
        """Open the action, the service and the topics."""
        self._link, prefix = link, self._prefix
        p = self.parameters
        self._goal_speed = p.number(
            "goal_speed", DEFAULT_SPEED, "The ceiling for goals by topic, in m/s.", 1e-4, 100
        )
        if p.flag(
            "goal_topics",
            self.clicks_by_default,
            "Move to goals on ~/goal_pose and ~/goal_xy, as RViz sends them.",
        ):
            for topic, program in (("goal_pose", self._to_pose), ("goal_xy", self._to_xy)):
                self.create_subscription(
                    PoseStamped, prefix + topic, partial(self._clicked, program), best_effort(1)
                )
        group = ReentrantCallbackGroup()
        self.create_service(PlanPath, f"{prefix}plan", self._plan, callback_group=group)
        self._server = ActionServer(
            self,
            Move,
            f"{prefix}move",
            self._move,
            callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self._paths = PathDisplay(self)
        self._places, self._place = self.create_publisher(String, PLACE_TOPIC, LATCHED), ""
        self._executor = Executor(
            link, self.create_guard_condition(self.step).trigger, self._changed
        )
        self._sessions = Sessions(self, self._add, self._cancel, self.step)
        self._owner: object = None  # of the tasks in the queue: a session, or a goal's handle
        self._goal: tuple[Task, Any, Any] | None = None  # with its handle and its result's future
        self._ended_at = -math.inf
        self._timer = self.create_timer(BEAT, partial(self.step, beat=True))
        self._timer.cancel()
        sys.setswitchinterval(SWITCH_INTERVAL)

    def on_arm(self, arm: Arm) -> None:
        self._frames = Frames(self, arm)

    def _add(self, owner: object, order: Order, requested: float, after: Task | None) -> Task:
        if self.leaving:
            raise RequestFailed(Code.STOPPED, "the path generator is shutting down")
        if self._executor.queue and owner is not self._owner:
            raise RequestFailed(Code.BUSY, "a move is running, and goes on")
        self._owner = owner
        return self._executor.add(order, requested, after)

    def _cancel(self, owner: object, outcome: Outcome) -> None:
        if owner is self._owner:
            self._executor.cancel(outcome)

    def step(self, *, beat: bool = False) -> None:
        """On any news, and in each beat while there is anything to do."""
        executor, (task, handle, _) = self._executor, self._goal or (None, None, None)
        if handle is not None and handle.is_cancel_requested:
            self._cancel(handle, Outcome(Code.CANCELED, "canceled"))
        self._sessions.admit()
        if beat:
            self.beat()
        executor.step(self.now())
        self._sessions.send(beat=beat)
        if beat and task and handle is not None and not task.status.outcome:
            handle.publish_feedback(to_feedback(task.status.progress))
        if beat or not executor.busy:
            self._say_place()
        if beat:
            self._paths.send(idle=not (executor.busy or self._sessions.active))
        if not (executor.busy or self._sessions.active or self._paths.pending):
            self._timer.cancel()
        elif self._timer.is_canceled():
            self._timer.reset()

    def _say_place(self) -> None:
        queue = self._executor.queue
        if (place := queue[0].status.progress.place if queue else "") != self._place:
            self._place = place
            self._places.publish(String(data=place))

    def _changed(self, task: Task) -> None:
        self._sessions.changed(task)
        if part := self._executor.part:
            self._paths.show(part.plan)
        if (outcome := task.status.outcome) is None:
            return
        self._ended_at = time.monotonic()
        if outcome.code != Code.OK:
            self.complain("move", outcome.message)
        if self._goal and self._goal[0] is task:
            done, self._goal = self._goal[2], None
            done.set_result(task.status)

    def _begin(self, order: Order, handle: Any) -> Any:
        """A task that is no Python client's. Returns the future of its status."""
        done = Future()
        self._goal = self._add(handle or done, order, self.now(), None), handle, done
        self.step()
        return done

    async def _move(self, handle: Any) -> Any:
        goal = handle.request
        where = Resumption(None, goal.line or None, goal.slot or None)
        order = Order(lambda arm, _: program_of(goal, arm), 0, where if any(where) else None)
        try:
            status = await self._begin(order, handle)
            result = Move.Result(duration=status.duration, max_error=status.max_error)
            result.contact = list(status.contact.pose) if status.contact else []
            answer(result, *status.outcome)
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
            self._begin(Order(partial(program, message)), None)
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
            return await in_a_thread(
                self, partial(_planned, arm, request, self.standing(), self._link.reserve, reply)
            )
        except ScarakitError as error:
            return refuse(reply, error)

    def begin_exit(self) -> None:
        self._executor.cancel(Outcome(Code.STOPPED, "the path generator is shutting down"))
        self.step()

    def may_exit(self) -> bool:
        return not self._executor.busy and time.monotonic() - self._ended_at > _LINGER

    def finish(self) -> None:
        self._paths.close()


def _planned(
    arm: Arm, request: Any, standing: list[float] | None, reserve: float, reply: Any
) -> Any:
    program = program_of(request, arm)
    start = list(request.start) or standing
    if start is None and program.start is None:
        raise RequestFailed(Code.NOT_READY, "there is no state of every joint yet; give a start")
    # A quintic through the points would overshoot at a step in the acceleration, so there is none.
    ramped = copy.copy(arm)
    ramped.max_jerk = np.where(
        np.isinf(arm.max_jerk), arm.max_acceleration * _POINT_RATE / 2, arm.max_jerk
    )
    trajectory = plan(ramped, program, start=start, reserve=reserve)
    if trajectory._assumed_from:
        raise InputError("a JointTrajectory cannot read inputs; give the program to ~/move")
    if trajectory.duration * _POINT_RATE > MAX_POINTS - 1:
        raise InputError(
            f"it lasts {trajectory.duration:.0f} s, and a JointTrajectory holds at most "
            f"{MAX_POINTS / _POINT_RATE:.0f} s; ~/move has no such limit"
        )
    reply.trajectory = to_trajectory(arm, trajectory.sample(trajectory.times(_POINT_RATE)))
    reply.duration, reply.length = trajectory.duration, float(trajectory.length)
    return answer(reply, message="; ".join(trajectory.notes))
