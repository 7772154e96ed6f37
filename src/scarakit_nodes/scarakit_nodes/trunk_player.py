"""Plays a trunk's motion as joint states for display, and publishes its torques."""

from __future__ import annotations

import sys

from geometry_msgs.msg import Vector3
from scarakit_msgs.msg import TrunkTorques
from sensor_msgs.msg import JointState

from scarakit import Trunk
from scarakit_nodes._node import QUEUE_DEPTH, BaseNode, run

_PAUSE = 0.5  # s between two plays
_MOST_PAYLOAD = 1e6  # kg; the upper end of that parameter's range
_RATE, _MOST_RATE = 30.0, 1000  # Hz; that parameter's default and its greatest


class _TrunkPlayer(BaseNode):
    def __init__(self) -> None:
        super().__init__("trunk_player")
        p = self.parameters
        trunk = Trunk.load(p.text("trunk", "five_links", "A trunk file, or a shipped trunk."))
        self._trunk = trunk.with_payload(
            p.number("payload", 0.0, "In kg, at the tip.", 0, _MOST_PAYLOAD)
        )
        self._loop = p.flag("loop", True, "Start again at the end; else stay there.")
        rate = p.number("rate", _RATE, "Messages a second.", 1, _MOST_RATE)
        self._states = self.create_publisher(JointState, "joint_states", QUEUE_DEPTH)
        self._torques = self.create_publisher(TrunkTorques, "~/torques", QUEUE_DEPTH)
        self._trunk.torques(0.0)  # compiles, before the motion starts
        self._began: float | None = None  # a simulated clock may not run yet
        self.create_timer(1 / rate, self._tick)
        self.get_logger().info(f"playing {trunk.body.name}, {trunk.duration:g} s")

    def _tick(self) -> None:
        now, duration = self.now(), self._trunk.duration
        if self._began is None or now < self._began:
            self._began = now
        elapsed = now - self._began
        time = min(elapsed % (duration + _PAUSE) if self._loop else elapsed, duration)
        names, angles = self._trunk._display(time)
        state = JointState(name=names, position=angles)
        state.header.stamp = self.get_clock().now().to_msg()
        parts = {
            name: [Vector3(x=x, y=y, z=z) for x, y, z in part.tolist()]
            for name, part in self._trunk.torques(time)._asdict().items()
        }
        self._states.publish(state)
        self._torques.publish(TrunkTorques(header=state.header, time=time, **parts))


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_TrunkPlayer)


if __name__ == "__main__":
    sys.exit(main())
