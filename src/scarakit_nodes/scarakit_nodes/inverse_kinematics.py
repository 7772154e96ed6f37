"""A service that gives every solution for a pose, or the reason for none."""

from __future__ import annotations

import sys
from array import array
from typing import Any

from scarakit_msgs.msg import IKSolution
from scarakit_msgs.srv import SolveIK

from scarakit import Arm, ScarakitError
from scarakit._for_nodes import clear_of_obstacles, get_ready
from scarakit_nodes._conversions import answer, refuse
from scarakit_nodes._frames import Frames
from scarakit_nodes._inbox import JointInbox
from scarakit_nodes._node import ArmNode, run


class _InverseKinematics(ArmNode):
    def __init__(self) -> None:
        super().__init__("inverse_kinematics")
        self._messages: list[Any] = []  # used again, as making one takes as long as solving
        self.create_service(SolveIK, "~/solve", self._solve)

    def on_arm(self, arm: Arm) -> None:
        """Compile any collision checks, and listen to the joint states, which give the seed."""
        get_ready(arm)
        self._joints = JointInbox(self, arm)
        self._frames = Frames(self, arm)

    def _solve(self, request: Any, reply: Any) -> Any:
        try:
            arm = self.arm_with(request.tool)
            reply.joint_names = arm.joint_names
            pose = self._frames.pose(request.pose, position_only=request.position_only)
            solutions = arm._solve(
                pose, request.seed or self._joints.positions(), request.elbow or None
            )
            solutions = clear_of_obstacles(arm, solutions)
        except ScarakitError as error:
            return refuse(reply, error)
        self._messages += [IKSolution() for _ in solutions[len(self._messages) :]]
        for message, (q, side) in zip(self._messages, solutions, strict=False):
            message.positions, message.elbow = array("d", q.tobytes()), side
        reply.solutions = self._messages[: len(solutions)]
        return answer(reply)


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_InverseKinematics)


if __name__ == "__main__":
    sys.exit(main())
