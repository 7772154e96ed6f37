"""Anyone's joint trajectories: a topic, and FollowJointTrajectory where control_msgs exists."""

from __future__ import annotations

from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from scarakit._control.controller import Controller
from scarakit._control.motion import Motion
from scarakit._control.settings import Code
from scarakit._errors import ScarakitError
from scarakit_nodes._conversions import from_trajectory, in_order, seconds, set_stamp
from scarakit_nodes._inbox import JointReader, best_effort
from scarakit_nodes._node import BaseNode

_FEEDBACK_PERIOD = 0.05


class Trajectories:
    def __init__(self, node: BaseNode, controller: Controller, joints: JointReader):
        self._node, self._controller, self._joints = node, controller, joints
        self.refusal = ""
        self._goals: list[tuple[Any, Motion, Any]] = []
        self._last_feedback = 0.0
        node.create_subscription(
            JointTrajectory, "~/joint_trajectory", self._from_topic, best_effort(1)
        )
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

    def _start(self, trajectory: Any) -> Motion:
        now = self._node.now()
        motion = self._controller.follow(
            from_trajectory(self._controller.arm, trajectory, now), now
        )
        self.refusal = ""
        return motion

    def _from_topic(self, message: Any) -> None:
        running = self._controller.running
        if not message.points and running and running.heard is None:
            self._controller.abort(Code.CANCELED, "canceled by an empty trajectory")
            return
        try:
            self._start(message)
        except ScarakitError as error:
            self.refusal = f"trajectory refused: {error}"
            self._node.complain("joint_trajectory", f"refused: {error}")

    async def _execute(self, handle: Any) -> Any:
        kinds, trajectory = self._action.Result, handle.request.trajectory
        try:
            motion = self._start(trajectory)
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
                return f"{tolerance.name} is {error:.3g} from its reference; the goal allows {tolerance.position:g}"
        return ""
