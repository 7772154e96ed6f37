"""The controller's private service for Python clients, and the rows of their logs."""

from __future__ import annotations

import json
import math
from typing import Any

from rclpy.parameter import Parameter
from scarakit_msgs.srv import Ask
from std_msgs.msg import String

from scarakit._errors import InputError, ScarakitError
from scarakit._execution.panel import Panel
from scarakit._robot.encoding import decode, encode
from scarakit_nodes._conversions import answer, refuse
from scarakit_nodes._node import BaseNode

PANEL, ROWS = "_motion/panel", "_motion/rows"
ROWS_KEPT = 200  # messages that may wait for a slow client
_ROWS_EVERY = 0.05  # s


class Desk:
    """Rows are gathered only while someone listens."""

    def __init__(self, node: BaseNode, panel: Panel):
        self._node, self._panel = node, panel
        node.create_service(Ask, PANEL, self._asked)
        self._publisher = node.create_publisher(String, ROWS, ROWS_KEPT)
        self._rows: list[Any] | None = None
        self._sent_at = -math.inf

    def note_cycle(self, now: float) -> None:
        """Call it after each."""
        if self._rows is not None:
            self._rows.append(self._panel.row())
        if not 0 <= now - self._sent_at < _ROWS_EVERY:
            if self._rows:
                self._publisher.publish(String(data=json.dumps([now, self._rows])))
            self._rows, self._sent_at = (
                [] if self._publisher.get_subscription_count() else None,
                now,
            )

    def _asked(self, request: Any, reply: Any) -> Any:
        try:
            name, arguments = decode(request.request)
            reply.answer = encode(self._panel._answer(name, arguments))
        except (ValueError, TypeError, ScarakitError) as error:
            return refuse(
                reply, error if isinstance(error, ScarakitError) else InputError(str(error))
            )
        if name == "scale":
            scale = self._panel.look()["speed_scale"]
            self._node.set_parameters([Parameter("speed_scale", value=scale)])
        return answer(reply)
