"""Plans and checks whole motions, and feeds them to the controller."""

from __future__ import annotations

import sys

from scarakit import Arm
from scarakit_nodes._generator import Generator
from scarakit_nodes._inbox import JointInbox
from scarakit_nodes._node import run
from scarakit_nodes._sender import TopicSender


class _PathGenerator(Generator):
    def __init__(self) -> None:
        super().__init__("path_generator", "~/")
        self._sender = TopicSender(self, self.step)
        self.serve(self._sender)

    def on_arm(self, arm: Arm) -> None:
        """Listen to the joint states, from which moves start."""
        super().on_arm(arm)
        self._sender.joints = self._joints = JointInbox(self, arm)

    def standing(self) -> list[float] | None:
        """Return the measured joint values, if all are known."""
        return self._joints.positions()

    def beat(self) -> None:
        """Have the next step send a reference, as the controller brakes if they stop coming."""
        self._sender.is_due = True


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_PathGenerator)


if __name__ == "__main__":
    sys.exit(main())
