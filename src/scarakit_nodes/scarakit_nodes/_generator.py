"""What path_generator and board share: the Move action, goals, plans, and the executor."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from scarakit_msgs.action import Move
from scarakit_msgs.msg import News
from scarakit_msgs.srv import Ask, PlanPath
from std_msgs.msg import String

from scarakit import Arm, Code, Go, InputError, Joints, Program, RequestFailed, ScarakitError, plan
from scarakit._for_nodes import MAX_POINTS, Dispatcher, Task, Work
from scarakit_nodes._conversions import answer, known, refuse, to_feedback, to_trajectory
from scarakit_nodes._frames import Frames
from scarakit_nodes._inbox import best_effort
from scarakit_nodes._node import LATCHED, PLACE_TOPIC, ArmNode
from scarakit_nodes._paths import PathDisplay
from scarakit_nodes._private_names import NEWS, NEWS_QOS, QUEUE, RECEIPTS
from scarakit_nodes._tasks import program_of
from scarakit_nodes._work import in_a_thread

if TYPE_CHECKING:  # each subclass loads only the link that it uses
    from scarakit._for_nodes import BoardLink, Sender

_BEAT = 0.04  # s between two references
_POINT_RATE = 100.0  # Hz, of the points in the JointTrajectory that ~/plan returns
_LINGER = 0.3  # s after the last move before the exit, for its result to get out
_GOAL_SPEEDS = 1e-4, 100  # m/s; the range of the parameter goal_speed
_CLIENT_TIMEOUT, _CLIENT_TIMEOUTS = 0.7, (0.1, 60)  # s; that parameter's default and range


class Generator(ArmNode):
    """A node that plans moves and queues them. Its topics and services start with `prefix`.

    A subclass calls `serve` once, with its link to the arm. While there is anything to do, a timer
    gives a *beat*, in which feedback and news are sent.
    """

    clicks_by_default = True

    def __init__(self, name: str, prefix: str):
        super().__init__(name)
        self._prefix = prefix

    def standing(self) -> list[float] | None:
        """Return the joint values now, if they are known."""
        raise NotImplementedError

    def beat(self) -> None:
        """Called in each beat, before the executor's step."""

    def serve(self, link: Sender | BoardLink) -> None:
        """Open the action, the service and the topics."""
        self._link, prefix = link, self._prefix
        p = self.parameters
        self._goal_speed = p.number(
            "goal_speed", Program.speed, "The ceiling for goals by topic, in m/s.", *_GOAL_SPEEDS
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
        self._serve_clients()
        self._goal: tuple[Task, Any, Any] | None = None  # with its handle and its result's future
        self._ended_at = -math.inf
        self._timer = self.create_timer(_BEAT, partial(self.step, beat=True))
        self._timer.cancel()
        Work.switch_often()

    def on_arm(self, arm: Arm) -> None:
        """Get ready to convert goals from other frames."""
        self._frames = Frames(self, arm)

    def _serve_clients(self) -> None:
        """Make the dispatcher, and open the private service and topics of Python clients."""
        about = "Seconds without one of our clients before its move brakes."
        timeout = self.parameters.number(
            "client_timeout", _CLIENT_TIMEOUT, about, *_CLIENT_TIMEOUTS
        )
        publisher = self.create_publisher(News, NEWS, NEWS_QOS)
        self._dispatcher = Dispatcher(
            self,
            self._link,
            wake=self.create_guard_condition(self.step).trigger,
            changed=self._changed,
            step=self.step,
            send_news=lambda news: publisher.publish(News(**news._asdict())),
            client_timeout=timeout,
        )
        self._executor, self._sessions = self._dispatcher.executor, self._dispatcher.sessions
        self.create_subscription(News, RECEIPTS, self._take_receipt, NEWS_QOS)
        self.create_service(Ask, QUEUE, self._take_request)

    def _take_receipt(self, receipt: Any) -> None:
        self._sessions.take_receipt(receipt.session, receipt.time, receipt.serial)

    def _take_request(self, request: Any, reply: Any) -> Any:
        try:
            self._sessions.take_request(request.request)
        except ScarakitError as error:
            return refuse(reply, error)
        return answer(reply)

    def step(self, *, beat: bool = False) -> None:
        """Advance the executor, and publish what has changed. It runs on any news, and in beats."""
        executor, (task, handle, _) = self._executor, self._goal or (None, None, None)
        if handle is not None and handle.is_cancel_requested:
            self._dispatcher.cancel(handle)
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

    def _begin(
        self,
        program: Callable[[Arm, list[float]], Program],
        handle: Any,
        line: int | None = None,
        slot: int | None = None,
    ) -> Any:
        """Queue a task that is no Python client's, and return the future of its status."""
        done = Future()
        self._goal = self._dispatcher.start(handle or done, program, line, slot), handle, done
        self.step()
        return done

    async def _move(self, handle: Any) -> Any:
        goal = handle.request
        try:
            status = await self._begin(
                lambda arm, _: program_of(goal, arm), handle, goal.line or None, goal.slot or None
            )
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
            self._begin(partial(program, message), None)
        except ScarakitError as error:
            self.complain("goal", f"refused: {error}")

    def _to_pose(self, message: Any, arm: Arm, q: list[float]) -> Program:
        goal = arm.inverse(self._frames.pose(message), q, arm.elbow(q) or None)
        return Program([Joints(goal.tolist())], speed=self._goal_speed)

    def _to_xy(self, message: Any, arm: Arm, q: list[float]) -> Program:
        """Return the move to a click. RViz's goal tool has no height, so the height stays."""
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
        """End every task."""
        self._dispatcher.shut_down()
        self.step()

    def may_exit(self) -> bool:
        """Return whether the last task has ended, and its result has had time to get out."""
        return not self._executor.busy and time.monotonic() - self._ended_at > _LINGER

    def finish(self) -> None:
        """Wait for the thread that publishes the path."""
        self._paths.close()


def _planned(
    arm: Arm, request: Any, standing: list[float] | None, reserve: float, reply: Any
) -> Any:
    """Plan a PlanPath request, and fill in its reply. This is slow."""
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
