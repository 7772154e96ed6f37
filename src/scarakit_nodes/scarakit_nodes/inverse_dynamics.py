"""A service that gives the torques for a state of motion, on any body or trunk."""

from __future__ import annotations

import sys
from array import array
from typing import Any

from scarakit_msgs.srv import InverseDynamics

from scarakit import Body, Code, RequestFailed, ScarakitError, Trunk
from scarakit._for_nodes import NamedDynamics, described
from scarakit_nodes._conversions import answer, refuse
from scarakit_nodes._node import DescribedNode, run


class _InverseDynamics(DescribedNode):
    def __init__(self) -> None:
        super().__init__("inverse_dynamics")
        p = self.parameters
        self._trunk = p.text("trunk", "", "A trunk file or a shipped trunk, in place of a URDF.")
        self._shipped = p.flag("use_shipped_arm", False, "Use the shipped arm if no URDF is given.")
        self._wrist = p.flag("wrist", False, "With use_shipped_arm: give it its fourth joint.")
        self._floating = p.flag("floating", False, "Let the URDF's root move freely.")
        self._tool = p.text("tool", "", "The link that carries a payload, where it is not plain.")
        self._body: Body | None = None
        self.create_service(InverseDynamics, "~/compute", self._compute)

    def start(self) -> None:
        """Load the trunk or the shipped arm if one is asked for, and else the description."""
        if self._trunk:
            self._tool = self._tool or Trunk.tip
            self._take(Trunk.load(self._trunk).body)
        elif self._shipped and not self.description:
            self.on_description(described({"wrist": self._wrist}))
        else:
            super().start()

    def on_description(self, text: str) -> None:
        """Load the body from its URDF."""
        self._take(Body.from_urdf(text, floating=self._floating))

    def _take(self, body: Body) -> None:
        body.chain(self._tool or body.root)
        for assumption in body.assumptions:
            self.get_logger().warning(assumption)
        body.gravity_torques(body.neutral)  # checks the masses, and compiles
        self._body = body
        self.get_logger().info(f"ready: {body.name}, with {len(body.joint_names)} joints")

    def _compute(self, request: Any, reply: Any) -> Any:
        try:
            if self._body is None:
                raise RequestFailed(Code.NOT_READY, "the node is waiting for robot_description")
            link, at = request.payload_link or self._tool, request.payload_center
            dynamics = NamedDynamics(self._body, request.payload, link, (at.x, at.y, at.z))
            reply.joint_names = names = request.joint_names or self._body.joint_names
            state = request.position, request.velocity, request.acceleration
            torques = dynamics.torques(names, *state, gravity=request.gravity or None)
        except ScarakitError as error:
            return refuse(reply, error)
        reply.potential, reply.kinetic, reply.total = (array("d", part) for part in torques)
        return answer(reply)


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_InverseDynamics)


if __name__ == "__main__":
    sys.exit(main())
