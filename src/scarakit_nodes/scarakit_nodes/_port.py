"""The `Port` of a robot whose executor and controller are nodes of a running stack."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from rclpy.qos import QoSProfile
from scarakit_msgs.msg import News
from scarakit_msgs.srv import Ask, SetObstacle
from std_msgs.msg import String
from std_srvs.srv import Trigger

from scarakit import Code, RequestFailed
from scarakit._for_nodes import RemotePort
from scarakit_nodes._connection import Connection
from scarakit_nodes._inbox import Inbox
from scarakit_nodes._private_names import NEWS, NEWS_QOS, PANEL, QUEUE, RECEIPTS, ROWS, ROWS_KEPT

# The controller's services that take no argument.
_TRIGGERS = ("stop", "reset", "pause", "resume", "trust_readings")


class StackPort(RemotePort):
    """Carries a client's requests by services, and brings it news and rows by topics."""

    def __init__(self, connection: Connection):
        self._connection, node = connection, connection.node
        self.panel, self._queue = node.create_client(Ask, PANEL), node.create_client(Ask, QUEUE)
        self._triggers = {
            name: node.create_client(Trigger, f"velocity_controller/{name}") for name in _TRIGGERS
        }
        self._obstacles = node.create_client(SetObstacle, "velocity_controller/set_obstacle")
        self._news = Inbox(node, News, NEWS, NEWS_QOS)
        self._receipts = node.create_publisher(News, RECEIPTS, NEWS_QOS)
        self._rows: Inbox | None = None
        super().__init__()

    @property
    def patience(self) -> float:
        """The longest silence, in s."""
        return self._connection.timeout

    def trigger(self, name: str) -> None:
        """Call the controller's service of this name. Raises RequestFailed if it refuses."""
        service = self._triggers[name]
        reply = self._connection.call(service, Trigger.Request(), f"velocity_controller/{name}")
        if not reply.success:
            raise RequestFailed(Code.NOT_READY, reply.message)

    def signals_held(self) -> AbstractContextManager[Callable[[], bool]]:
        """Put off Ctrl-C, SIGTERM and SIGHUP until the block ends."""
        return self._connection.signals_held()

    def _ask_desk(self, request: str) -> Any:
        return self._connection.call(
            self.panel, Ask.Request(request=request), "velocity_controller"
        )

    def _ask_sessions(self, request: str) -> Any:
        return self._connection.call(self._queue, Ask.Request(request=request), "path_generator")

    def _ask_for_obstacle(self, name: str, text: str) -> Any:
        request = SetObstacle.Request(name=name, description=text)
        return self._connection.call(self._obstacles, request, "velocity_controller", slow=True)

    def _has_controller(self) -> bool:
        return bool(self.panel.service_is_ready())

    def _take_news(self) -> Iterator[Any]:
        return self._news.take()

    def _send_receipt(self, news: Any) -> None:
        self._receipts.publish(News(session=news.session, time=news.time, serial=news.serial))

    def _listen_to_rows(self, wanted: bool) -> None:
        with self._connection.lock:
            if wanted and not self._rows:
                self._rows = Inbox(self._connection.node, String, ROWS, QoSProfile(depth=ROWS_KEPT))
            elif self._rows and not wanted:
                self._rows.close()
                self._rows = None

    def _take_rows(self) -> Iterator[str]:
        return (message.data for message in (self._rows.take() if self._rows else ()))

    def _late(self, problem: str) -> str:
        return self._connection.late(problem)
