"""Anyone's joint trajectories: a topic, and FollowJointTrajectory where control_msgs exists."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from scarakit._control.controller import Controller
from scarakit._control.foreign import Waypoints
from scarakit._control.motion import Motion
from scarakit._control.settings import Code, Refused
from scarakit._errors import ScarakitError
from scarakit_nodes._conversions import from_trajectory, in_order, seconds, set_stamp
from scarakit_nodes._inbox import Inbox, JointReader
from scarakit_nodes._node import BaseNode
from scarakit_nodes._work import Work

_FEEDBACK_PERIOD = 0.05


class Trajectories:
    def __init__(self, node: BaseNode, controller: Controller, joints: JointReader):
        self._node, self._controller, self._joints = node, controller, joints
        self.refusal = ""
        self._goals: list[tuple[Any, Motion, Any]] = []
        self._last_feedback = 0.0
        self._inbox = Inbox(node, JointTrajectory, "~/joint_trajectory", QoSProfile(depth=1))
        self._decoding: Work[tuple[Waypoints | None, float | None]] | None = None
        self._stops = controller.stopped_at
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
        try:
            self._poll_topic()
        except ScarakitError as error:
            self.refusal = f"trajectory refused: {error}"
            self._node.complain("joint_trajectory", f"refused: {error}")
        for goal in list(self._goals):
            handle, motion, done = goal
            if motion.outcome:
                self._goals.remove(goal)
                done.set_result(None)
            elif handle.is_cancel_requested:
                self._controller.abort(Code.CANCELED, "canceled")
            elif abs(now - self._last_feedback) >= _FEEDBACK_PERIOD:
                self._last_feedback = now
                self._watch(handle, motion, now)

    def _start(self, given: Waypoints, stamped: float | None) -> Motion:
        """`stamped` is when the times were counted from, unless they count from the start."""
        now = self._node.now()
        if stamped is not None:
            given = given._replace(times=given.times - (now - stamped))
        motion = self._controller.follow(given, now)
        self.refusal = ""
        return motion

    def _decode(self, raw: bytes) -> tuple[Waypoints | None, float | None]:
        message, now = deserialize_message(raw, JointTrajectory), self._node.now()
        given = from_trajectory(self._controller.arm, message, now) if message.points else None
        return given, now if seconds(message.header.stamp) else None

    def _poll_topic(self) -> None:
        """A long trajectory takes seconds to decode, so a thread does it, one at a time."""
        controller = self._controller
        if self._decoding is None:
            for raw in self._inbox.take(raw=True):
                self._stops = controller.stopped_at
                if not (controller.running and controller.running.heard is None):
                    controller.check_can_follow()
                self._decoding = Work(self._node, partial(self._decode, raw))
        elif self._decoding.done.done():
            work, self._decoding = self._decoding, None
            given, stamped = work.result()
            if controller.stopped_at != self._stops:
                raise Refused(Code.STOPPED, "stopped by ~/stop before it began")
            if given:
                self._start(given, stamped)
            elif controller.running and controller.running.heard is None:
                controller.abort(Code.CANCELED, "canceled by an empty trajectory")

    async def _execute(self, handle: Any) -> Any:
        kinds, trajectory = self._action.Result, handle.request.trajectory
        try:
            self._controller.check_can_follow()
            given = from_trajectory(self._controller.arm, trajectory, self._node.now())
            motion = self._start(given, None)
        except ScarakitError as error:
            handle.abort()
            code = kinds.OLD_HEADER_TIMESTAMP if "stamp" in str(error) else kinds.INVALID_GOAL
            if sorted(trajectory.joint_names) != sorted(self._controller.arm.joint_names):
                code = kinds.INVALID_JOINTS
            return kinds(error_code=code, error_string=str(error))
        done = Future()
        self._goals.append((handle, motion, done))
        await done
        assert motion.outcome
        code, message = motion.outcome
        if code == Code.OK and (passed := self._passed(handle.request.goal_tolerance, motion)):
            code, message = Code.FOLLOWING_ERROR, passed
        if code == Code.OK:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        ended = motion.tracker.time >= motion.tracker.reference.duration
        strayed = kinds.GOAL_TOLERANCE_VIOLATED if ended else kinds.PATH_TOLERANCE_VIOLATED
        codes = {Code.OK: kinds.SUCCESSFUL, Code.FOLLOWING_ERROR: strayed}
        return kinds(error_code=codes.get(code, kinds.INVALID_GOAL), error_string=message)

    def _watch(self, handle: Any, motion: Motion, now: float) -> None:
        """Give feedback, and keep the goal's own tolerances, which can only tighten ours."""
        request, tracker = handle.request, motion.tracker
        if passed := self._passed(request.path_tolerance, motion):
            self._controller.abort(Code.FOLLOWING_ERROR, passed)
        allowed = seconds(request.goal_time_tolerance)
        if 0 < allowed < tracker.overtime and (
            passed := self._passed(request.goal_tolerance, motion)
        ):
            self._controller.abort(Code.FOLLOWING_ERROR, passed)
        names, ours = request.trajectory.joint_names, self._controller.arm.joint_names
        feedback = self._action.Feedback(joint_names=names)
        set_stamp(feedback.header.stamp, now)
        set_stamp(feedback.desired.time_from_start, tracker.time)
        desired, actual = tracker.reference.at(tracker.time), self._joints.states.positions
        feedback.desired.positions = in_order(ours, desired, names)
        feedback.actual.positions = in_order(ours, actual, names)
        feedback.error.positions = in_order(ours, np.subtract(desired, actual).tolist(), names)
        handle.publish_feedback(feedback)

    def _passed(self, tolerances: Any, motion: Motion) -> str:
        errors = dict(
            zip(self._controller.arm.joint_names, motion.tracker.joint_errors(), strict=True)
        )
        for tolerance in tolerances:
            if 0 < tolerance.position < (error := abs(errors.get(tolerance.name, 0.0))):
                return (
                    f"{tolerance.name} is {error:.3g} off; the goal allows {tolerance.position:g}"
                )
        return ""
