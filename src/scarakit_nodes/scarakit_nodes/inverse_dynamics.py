"""A service that gives the torques for a state of motion, on any body or trunk."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from scarakit_msgs.srv import InverseDynamics

from scarakit._articulated import Body
from scarakit._body.description import shipped_description
from scarakit._body.tools import choose_tool
from scarakit._control.outcome import Code, RequestFailed
from scarakit._dynamics.duty import split_torques
from scarakit._errors import InputError, ModelError, ScarakitError
from scarakit._geometry import Array, as_vector
from scarakit._trunk.trunk import Trunk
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
        if self._trunk:
            self._tool = self._tool or Trunk.tip
            self._take(Trunk.load(self._trunk).body)
        elif self._shipped and not self.description:
            self.on_description(shipped_description(wrist=self._wrist))
        else:
            super().start()

    def on_description(self, text: str) -> None:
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
            body = self._loaded(self._body, request)
            reply.joint_names = names = request.joint_names or body.joint_names
            if len(set(names)) < len(names):
                raise InputError("joint_names has a name twice")
            in_q = np.r_[tuple(map(body.q_slice, names))]
            in_v = np.r_[tuple(map(body.v_slice, names))]
            q = _filled(body.neutral, in_q, request.position, "position")
            v, a = (
                _filled(np.zeros(body.nv), in_v, getattr(request, what) or [0.0] * len(in_v), what)
                for what in ("velocity", "acceleration")
            )
            torques = split_torques(body, q, v, a, gravity=request.gravity or None)
        except ScarakitError as error:
            return refuse(reply, error)
        reply.potential, reply.kinetic, reply.total = (array("d", part[in_v]) for part in torques)
        return answer(reply)

    def _loaded(self, body: Body, request: Any) -> Body:
        if not request.payload:
            return body
        try:
            link = request.payload_link or self._tool or choose_tool(body, None)[0]
        except ModelError as error:
            raise InputError("it is not plain which link is the tool; give payload_link") from error
        center = request.payload_center
        return body.with_payload(link, request.payload, (center.x, center.y, center.z))


def _filled(default: Array, entries: Any, values: Sequence[float], what: str) -> Array:
    whole = default.copy()
    whole[entries] = as_vector(values, what, len(entries))
    return whole


def main() -> int:
    return run(_InverseDynamics)


if __name__ == "__main__":
    sys.exit(main())
