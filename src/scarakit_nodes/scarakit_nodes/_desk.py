"""The controller's private service for Python clients, and the rows of their logs."""

from __future__ import annotations

from typing import Any

from rclpy.parameter import Parameter
from scarakit_msgs.srv import Ask
from std_msgs.msg import String

from scarakit import Controller, ScarakitError
from scarakit._for_nodes import BoardController, Desk
from scarakit_nodes._conversions import answer, refuse
from scarakit_nodes._node import BaseNode
from scarakit_nodes._private_names import PANEL, ROWS, ROWS_KEPT


def open_desk(node: BaseNode, controller: Controller | BoardController) -> Desk:
    """Open the service and the topic. Call the desk's `note_cycle` after each control cycle."""

    def take_request(request: Any, reply: Any) -> Any:
        try:
            reply.answer = desk.answer(request.request)
        except ScarakitError as error:
            return refuse(reply, error)
        return answer(reply)

    node.create_service(Ask, PANEL, take_request)
    rows = node.create_publisher(String, ROWS, ROWS_KEPT)
    desk = Desk(
        controller,
        send_rows=lambda text: rows.publish(String(data=text)),
        has_listener=lambda: bool(rows.get_subscription_count()),
        scaled=lambda scale: node.set_parameters([Parameter("speed_scale", value=scale)]),
    )
    return desk
