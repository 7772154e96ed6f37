"""The states of ros2_control's controllers, from each controller_manager in the graph."""

from __future__ import annotations

import math
import time
from functools import partial
from typing import Any

from scarakit_nodes._node import LATCHED

_SERVICE_TYPE = "controller_manager_msgs/srv/ListControllers"  # which marks a manager
_ASK_AGAIN = 1.0  # s without an answer
_SEARCH_EVERY = 0.3  # s; to list all services takes long in a large graph


class Question:
    """A request that is sent until it is answered, and never waited for."""

    def __init__(self, client: Any, request: Any):
        self._client, self._request = client, request
        self._reply: Any = None
        self._asked_at = -math.inf

    def answer(self) -> Any:
        """Return the reply, or None until there is one. It sends the request when that is due."""
        if self._reply is not None and self._reply.done():
            return self._reply.result()
        if time.monotonic() - self._asked_at > _ASK_AGAIN and self._client.service_is_ready():
            if self._reply is not None:
                self._client.remove_pending_request(self._reply)
            self._reply, self._asked_at = self._client.call_async(self._request), time.monotonic()
        return None


class Manager:
    """The controllers' states. Where controller_manager_msgs is not installed, it knows none."""

    def __init__(self, node: Any):
        self._node = node
        self._questions: dict[str, Question] = {}  # by the manager's name
        self._clients: dict[str, Any] = {}
        self._states: dict[str, dict[str, str]] = {}
        self._left_active: dict[str, str] = {}  # since it was last asked for
        self._searched_at, self._news = -math.inf, False

    def poll(self, *, search: bool) -> None:
        """Ask each manager again. With `search`, look for new ones."""
        if search and time.monotonic() - self._searched_at > _SEARCH_EVERY:
            self._searched_at = time.monotonic()
            for service, types in self._node.get_service_names_and_types():
                if _SERVICE_TYPE in types and service.rpartition("/")[0] not in self._clients:
                    self._add(service.rpartition("/")[0])
        for name, question in self._questions.items():
            if reply := question.answer():
                self._note(name, {each.name: each.state for each in reply.controller})
                self._ask(name)
        self._news = False

    @property
    def has_news(self) -> bool:
        """Whether a controller has left its active state since the last poll."""
        return self._news

    def state_of(self, controller: str) -> str:
        """Return a controller's state, such as "active"; empty if no manager lists it.

        A short lapse from the active state is reported once, even if it is over.
        """
        known = (states[controller] for states in self._states.values() if controller in states)
        return self._left_active.pop(controller, "") or next(known, "")

    def unanswered(self, controller: str) -> bool:
        """Whether a manager in this node's namespace has yet to answer."""
        namespace = controller.rpartition("/")[0]
        silent = self._clients.keys() - self._states.keys()
        return any(name.rpartition("/")[0] == namespace for name in silent)

    def _add(self, name: str) -> None:
        try:
            from controller_manager_msgs import msg, srv
        except ImportError:
            return
        self._clients[name] = self._node.create_client(
            srv.ListControllers, f"{name}/list_controllers"
        )
        self._ask(name)
        if kind := getattr(msg, "ControllerManagerActivity", None):  # it tells each change at once
            self._node.create_subscription(
                kind, f"{name}/activity", partial(self._hear, name), LATCHED
            )

    def _ask(self, name: str) -> None:
        client = self._clients[name]
        self._questions[name] = Question(client, client.srv_type.Request())
        self._questions[name].answer()

    def _hear(self, name: str, activity: Any) -> None:
        self._note(name, {each.name: each.state.label for each in activity.controllers})

    def _note(self, manager: str, states: dict[str, str]) -> None:
        namespace, before = manager.rpartition("/")[0], self._states.get(manager, {})
        self._states[manager] = now = {
            f"{namespace}/{name}": state for name, state in states.items()
        }
        for name, state in now.items():
            if state != "active" and before.get(name) == "active":
                self._left_active[name], self._news = state, True
