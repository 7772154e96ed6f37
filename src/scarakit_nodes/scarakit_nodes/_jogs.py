"""The controller's jog topics."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState

from scarakit import Controller, InputError, ScarakitError
from scarakit._for_nodes import BoardController, unknown_name
from scarakit_nodes._conversions import seconds
from scarakit_nodes._frames import Frames
from scarakit_nodes._inbox import Inbox, best_effort
from scarakit_nodes._node import BaseNode

_REFUSAL_SHOWN = 1.0  # s for which the status tells of a refused jog


class Jogs:
    """Passes jogs to the controller. Only the newest message of each topic counts."""

    def __init__(self, node: BaseNode, controller: Controller | BoardController):
        self._node, self._controller = node, controller
        self._frames = Frames(node, controller.arm, in_control_loop=True)
        topics = [
            ("cmd_twist", TwistStamped, lambda m: self._frames.twist(m, controller.arm)),
            ("cmd_joint_velocity", JointState, lambda m: self._rates(m.name, m.velocity)),
        ]
        try:
            from control_msgs.msg import JointJog

            topics.append(("joint_jog", JointJog, self._joint_jog))
        except ImportError:
            pass
        self._sources: list[tuple[str, Inbox, Any]] = [
            (topic, Inbox(node, kind, topic, best_effort(1)), read) for topic, kind, read in topics
        ]
        self._refusal, self._refused_at = "", -math.inf

    def refusal(self, now: float) -> str:
        """Why the latest jog was refused, if that was just now."""
        return self._refusal if 0 <= now - self._refused_at < _REFUSAL_SHOWN else ""

    def poll(self, now: float) -> None:
        """Take the jogs that have come. A stale or malformed one is refused with a warning."""
        for topic, inbox, read in self._sources:
            for message in inbox.take():
                try:
                    values, kind = read(message)
                    age = now - (seconds(message.header.stamp) or now)
                    if abs(age) > self._controller.settings.jog_timeout:
                        raise InputError(f"a jog's stamp is stale: {age:.3g} s from the clock")
                    self._controller.jog(values, kind)
                    self._refusal = ""
                except ScarakitError as error:
                    self._refusal, self._refused_at = f"jog refused: {error}", now
                    self._node.complain(topic, f"refused: {error}")

    def _joint_jog(self, message: Any) -> tuple[list[float], str]:
        if any(message.displacements):
            raise InputError("displacements are not followed; give velocities, or send a move")
        return self._rates(message.joint_names, message.velocities)

    def _rates(self, names: Sequence[str], values: Sequence[float]) -> tuple[list[float], str]:
        """Joints that are not named stand still. Without any names, all are given in order."""
        ours = self._controller.arm.joint_names
        if not names:
            return list(values), "joints"
        if len(names) != len(values):
            raise InputError(f"there are {len(names)} joint names and {len(values)} velocities")
        for name in names:
            if name not in ours:
                raise InputError(unknown_name("joint", name, ours))
        given = dict(zip(names, values, strict=True))
        return [given.get(name, 0.0) for name in ours], "joints"
