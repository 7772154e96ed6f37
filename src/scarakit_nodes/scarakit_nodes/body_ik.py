"""A service for goals on any body. It shows the last pose, or plays a pose file, for RViz."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from scarakit_msgs.srv import SolveGoals
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from scarakit import (
    Animation,
    Body,
    Code,
    PoseFile,
    PostureGoal,
    RequestFailed,
    ScarakitError,
    load_poses,
)
from scarakit._for_nodes import Goal, worst_miss
from scarakit.geometry import Array
from scarakit_nodes._body_goals import from_goals
from scarakit_nodes._body_markers import Markers
from scarakit_nodes._conversions import answer, refuse
from scarakit_nodes._node import LATCHED, QUEUE_DEPTH, DescribedNode, run

_RATE = 30.0  # Hz, of the joint states and of an animation's pictures
_PAUSE = 0.5  # s between two plays of an animation


class _BodyIK(DescribedNode):
    def __init__(self) -> None:
        super().__init__("body_ik")
        p = self.parameters
        self._file = p.text("pose_file", "", "A pose file to show; it may name the robot.")
        self._floating = p.flag("floating", False, "Let the root move freely.")
        self._limits = p.text("limits", "", "The path of a joint_limits.yaml.") or None
        self._frame = p.text("frame", "", "The markers' frame. Default: the root link.")
        self._body: Body | None = None
        self._playing: Animation | None = None
        # Both stay under the node, so that they never pass for a real robot's state.
        self._states = self.create_publisher(JointState, "~/joint_states", QUEUE_DEPTH)
        self._pictures = self.create_publisher(MarkerArray, "~/markers", LATCHED)
        self.create_service(SolveGoals, "~/solve", self._solve)

    def start(self) -> None:
        """Show the pose file if there is one, and else take the robot's description."""
        if not self._file:
            super().start()
            return
        robot = {"floating": self._floating, "limits": self._limits, "text": self.description}
        poses = load_poses(self._file, None, **{key: v for key, v in robot.items() if v})
        self._take(poses.body, poses)

    def on_description(self, text: str) -> None:
        """Load the body, and show it at rest."""
        self._take(Body.from_urdf(text, floating=self._floating, limits=self._limits), None)

    def _take(self, body: Body, poses: PoseFile | None) -> None:
        for assumption in body.assumptions:
            self.get_logger().warning(assumption)
        self._markers = Markers(body, self._frame or body.root)
        self._simple = [
            name
            for name in body.joint_names
            if body.v_slice(name).stop - body.v_slice(name).start == 1
        ]
        self._places = [body.q_slice(name).start for name in self._simple]
        if poses is None:
            self._show(body.solve(PostureGoal()).q, [])  # compiles the solver
        else:
            frames = poses.solve()
            if not frames.reached.all():
                self.complain(self._file, worst_miss(poses.goals, frames))
            self._show(frames.q[0], [goal for key in poses.keyframes for goal in key.goals])
            self._playing, self._began = frames if poses.moves else None, self.now()
        self._body = body
        self.create_timer(1 / _RATE, self._tick)
        self.get_logger().info(f"ready: {body.name}, with {len(body.joint_names)} joints")

    def _solve(self, request: Any, reply: Any) -> Any:
        try:
            if self._body is None:
                raise RequestFailed(Code.NOT_READY, "the node is waiting for robot_description")
            reply.joint_names = self._body.joint_names
            goals = from_goals(self._body, request.goals)
            q, reached, errors = self._body.solve(
                goals,
                request.seed or self._q,
                joints=request.joints or None,
                last=request.last or None,
                track=request.track,
                **({"tolerance": request.tolerance} if request.tolerance else {}),
            )
        except ScarakitError as error:
            return refuse(reply, error)
        self._playing = None
        self._show(q, goals)
        reply.q, reply.distances, reply.angles = (array("d", v.tolist()) for v in (q, *errors.T))
        if reached:
            return answer(reply)
        still = Animation(np.zeros(1), q[None], np.zeros(1, bool), errors[None])
        return answer(reply, Code.UNREACHABLE, worst_miss(goals, still))

    def _show(self, q: Array, goals: Sequence[Goal] | None = None) -> None:
        self._q = q
        if goals is not None:
            self._markers.aim(goals)
        self._pictures.publish(self._markers.at(q))

    def _tick(self) -> None:
        if frames := self._playing:
            start, end = frames.times[[0, -1]]
            time = min(start + (self.now() - self._began) % (end - start + _PAUSE), end)
            self._show(frames.q[np.searchsorted(frames.times, time)])
        state = JointState(name=self._simple, position=self._q[self._places].tolist())
        state.header.stamp = self.get_clock().now().to_msg()
        self._states.publish(state)


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_BodyIK)


if __name__ == "__main__":
    sys.exit(main())
