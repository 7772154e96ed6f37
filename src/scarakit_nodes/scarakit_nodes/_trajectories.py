"""Anyone's joint trajectories: a topic, and FollowJointTrajectory where control_msgs exists.

Decoding and checking a long one takes seconds, so threads do it while the control loop goes on.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from scarakit import Code, Controller, InputError, Motion, ScarakitError
from scarakit._for_nodes import Follower, Waypoints, unknown_name
from scarakit_nodes._conversions import from_trajectory, in_order, seconds, set_stamp
from scarakit_nodes._inbox import Inbox, JointReader, best_effort
from scarakit_nodes._node import BaseNode
from scarakit_nodes._work import in_a_thread

_FEEDBACK_PERIOD = 0.05  # s between two feedbacks, and two checks of a goal's tolerances
_REMEMBERED = 16  # times of sending, by which a message that comes twice is recognised
_Decoded = tuple[Waypoints | None, float | None]  # None for no points, and for no stamp


class Trajectories:
    """Serves the topic and the action. Call `poll` in every cycle.

    `refusal` says why the topic's last trajectory was refused.
    """

    def __init__(self, node: BaseNode, controller: Controller, joints: JointReader):
        self._node, self._controller, self._joints = node, controller, joints
        self.refusal = ""
        self._goals: list[tuple[Any, Motion, Any]] = []
        self._last_feedback = 0.0
        # Only a reliable subscription gets all of a long message, and only the other kind hears a
        # best-effort publisher. A message that comes by both counts once.
        self._inboxes = [
            Inbox(node, JointTrajectory, "~/joint_trajectory", qos)
            for qos in (QoSProfile(depth=1), best_effort(1))
        ]
        self._sent_at: deque[int] = deque(maxlen=_REMEMBERED)
        self._taking = False  # one from the topic
        self._follower = Follower(controller, partial(in_a_thread, node))
        try:
            from control_msgs.action import FollowJointTrajectory
        except ImportError:
            return
        self._action = FollowJointTrajectory
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            "~/follow_joint_trajectory",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def poll(self, now: float) -> None:
        """Take up a new trajectory from the topic, and serve the action's goals."""
        for inbox in self._inboxes:
            for raw, info in () if self._taking else inbox.take_with_info():
                if info["source_timestamp"] not in self._sent_at:
                    self._sent_at.append(info["source_timestamp"])
                    self._taking = True
                    self._node.executor.create_task(self._from_topic, raw)
        for goal in list(self._goals):
            handle, motion, done = goal
            if motion.outcome:
                self._goals.remove(goal)
                done.set_result(None)
            elif handle.is_cancel_requested:
                self._controller.cancel()
            elif abs(now - self._last_feedback) >= _FEEDBACK_PERIOD:
                self._last_feedback = now
                self._watch(handle, motion, now)

    async def _from_topic(self, raw: bytes) -> None:
        def decode() -> _Decoded:
            message = deserialize_message(raw, JointTrajectory)
            return self._decode(message) if message.points else (None, None)

        try:
            if not await self._start(decode, lambda: False):
                self._follower.cancel("canceled by an empty trajectory")
        except ScarakitError as error:
            self.refusal = f"trajectory refused: {error}"
            self._node.complain("joint_trajectory", f"refused: {error}")
        finally:
            self._taking = False

    def _decode(self, message: Any) -> _Decoded:
        now = self._node.now()
        given = from_trajectory(self._controller.arm, message, now)
        return given, now if seconds(message.header.stamp) else None

    async def _start(
        self, decode: Callable[[], _Decoded], canceled: Callable[[], bool]
    ) -> Motion | None:
        """Begin a trajectory, and return its motion; None for one without points."""
        if motion := await self._follower.start(decode, canceled):
            self.refusal = ""
        return motion

    async def _execute(self, handle: Any) -> Any:
        kinds, trajectory = self._action.Result, handle.request.trajectory
        try:
            self._check_goal(handle.request)
            motion = await self._start(
                partial(self._decode, trajectory), lambda: handle.is_cancel_requested
            )
        except ScarakitError as error:
            _end(handle, succeeded=False)
            code = kinds.OLD_HEADER_TIMESTAMP if "stamp" in str(error) else kinds.INVALID_GOAL
            if sorted(trajectory.joint_names) != sorted(self._controller.arm.joint_names):
                code = kinds.INVALID_JOINTS
            return kinds(error_code=code, error_string=str(error))
        done = Future()
        assert motion
        self._goals.append((handle, motion, done))
        await done
        assert motion.outcome
        code, message = motion.outcome
        if code == Code.OK and (passed := self._passed(handle.request.goal_tolerance, motion)):
            code, message = Code.FOLLOWING_ERROR, passed
        _end(handle, succeeded=code == Code.OK)
        ended = self._follower.ended_at(motion) is not None
        strayed = kinds.GOAL_TOLERANCE_VIOLATED if ended else kinds.PATH_TOLERANCE_VIOLATED
        codes = {Code.OK: kinds.SUCCESSFUL, Code.FOLLOWING_ERROR: strayed}
        return kinds(error_code=codes.get(code, kinds.INVALID_GOAL), error_string=message)

    def _watch(self, handle: Any, motion: Motion, now: float) -> None:
        """Give feedback, and keep the goal's own tolerances, which can only tighten ours."""
        request, controller = handle.request, self._controller
        ended_at = self._follower.ended_at(motion)
        overtime = 0.0 if ended_at is None else now - ended_at
        passed = self._passed(request.path_tolerance, motion)
        if not passed and 0 < seconds(request.goal_time_tolerance) < overtime:
            passed = self._passed(request.goal_tolerance, motion)
        if passed:
            controller._fault(Code.FOLLOWING_ERROR, passed)
        names, ours = request.trajectory.joint_names, controller.arm.joint_names
        feedback = self._action.Feedback(joint_names=names)
        set_stamp(feedback.header.stamp, now)
        set_stamp(feedback.desired.time_from_start, motion.elapsed)
        desired, actual = self._follower.positions(motion)
        feedback.desired.positions = in_order(ours, desired, names)
        feedback.actual.positions = in_order(ours, actual, names)
        feedback.error.positions = in_order(ours, np.subtract(desired, actual).tolist(), names)
        handle.publish_feedback(feedback)

    def _check_goal(self, goal: Any) -> None:
        names, scale = self._controller.arm.joint_names, self._controller.settings.speed_scale
        for tolerance in (*goal.path_tolerance, *goal.goal_tolerance):
            if tolerance.name not in names:
                raise InputError(unknown_name("joint in a tolerance", tolerance.name, names))
            if tolerance.acceleration > 0:
                raise InputError("no acceleration is measured, so no tolerance for it can be kept")
        if scale < 1:
            slower = (
                f"speed_scale is {scale:g}, so this goal takes {1 / scale:.3g} times its own time"
            )
            self._node.complain(
                "follow_joint_trajectory", f"{slower}; MoveIt will not wait for that"
            )

    def _passed(self, tolerances: Any, motion: Motion) -> str:
        """Return the words for a tolerance that is exceeded now; empty if none is."""
        positions, velocities = self._follower.errors(motion, self._joints.states.velocities)
        for tolerance in tolerances:
            joint = self._controller.arm.joint_names.index(tolerance.name)
            for what, allowed, error in (
                ("position", tolerance.position, abs(positions[joint])),
                ("velocity", tolerance.velocity, abs(velocities[joint])),
            ):
                if 0 < allowed < error:
                    return (
                        f"{tolerance.name}'s {what} is {error:.3g} off; the goal allows {allowed:g}"
                    )
        return ""


def _end(handle: Any, *, succeeded: bool) -> None:
    if succeeded:
        handle.succeed()
    elif handle.is_cancel_requested:
        handle.canceled()
    else:
        handle.abort()
