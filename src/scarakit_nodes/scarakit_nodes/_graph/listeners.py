"""Who takes our commands. A ros2_control controller tells its order of joints, and its state."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from rcl_interfaces.msg import ParameterType, ParameterValue
from rcl_interfaces.srv import GetParameters

from scarakit_nodes._distro import desired_state_parameter
from scarakit_nodes._graph import Finding, full_name
from scarakit_nodes._graph.manager import Manager, Question

_DISCOVERY = 2.0  # s after which a listener that has shown no sign of ros2_control is none
_UNKNOWN = "_NODE_NAME_UNKNOWN_"  # a node's name, until DDS has told it
# The newer and the older name of one parameter of joint_trajectory_controller.
_FROM_DESIRED = ("interpolate_from_desired_state", "open_loop_control")


class _Listener:
    """One subscriber. ros2_control names a controller's topic after the controller."""

    def __init__(self, node: Any, name: str, topic: str):
        self._node, self.name, self.since = node, name, time.monotonic()
        self.likely = name == topic.rpartition("/")[0]
        self._client: Any = None
        self._questions: dict[str, Question] = {}

    @property
    def new(self) -> bool:
        """Whether it has appeared so lately that DDS may not have told all about it."""
        return time.monotonic() - self.since < _DISCOVERY

    @property
    def hears_us(self) -> bool:
        """Whether the listener has discovered our publisher.

        Each end of a topic learns of the other by itself, and a listener may do so a second after
        we did. It learns of our ends in the order in which we made them, so an answer proves that
        it knows the publisher. One that never answers is given time instead.
        """
        return not self.new or self.parameter("joints") is not None

    def parameter(self, name: str) -> Any:
        """Ask for a parameter, and return its ParameterValue; None until the node has answered."""
        if self._client is None:
            self._client = self._node.create_client(GetParameters, f"{self.name}/get_parameters")
        # One at a time: for a list with a name that it lacks, rclcpp answers nothing at all.
        if name not in self._questions:
            self._questions[name] = Question(self._client, GetParameters.Request(names=[name]))
        reply = self._questions[name].answer()
        return reply and (reply.values[0] if reply.values else ParameterValue())

    def close(self) -> None:
        """Stop asking for its parameters."""
        if self._client is not None:
            self._node.destroy_client(self._client)


class Listeners:
    """The subscribers of the command topic.

    Call `poll` several times a second. While it finds nothing, commands go out in `order`.
    """

    def __init__(self, node: Any, topic: str, joints: Sequence[str], stated: Sequence[str]):
        self._node, self.topic = node, topic
        self._joints, self._stated = list(joints), list(stated)
        self._trajectory = not topic.endswith("/commands")
        self._listeners: dict[tuple[str, bytes], _Listener] = {}
        self.manager = Manager(node)
        self.order = self._stated or self._joints
        self._controller_seen = 0.0
        self.controller = ""  # the ros2_control controller that has given it, if any

    @property
    def names(self) -> list[str]:
        """The full names of the nodes that listen."""
        return [listener.name for listener in self._listeners.values()]

    def poll(self) -> Finding | None:
        """Return why commands would not move the arm as they should, if anything is found."""
        ends = self._node.get_subscriptions_info_by_topic(self.topic)
        keys = [(full_name(end), bytes(end.endpoint_gid)) for end in ends]
        for gone in self._listeners.keys() - keys:
            self._listeners.pop(gone).close()
        for key in keys:
            if key not in self._listeners:
                self._listeners[key] = _Listener(self._node, key[0], self.topic)
        listeners = list(self._listeners.values())
        if not listeners:
            return Finding(
                f"nothing listens to {self.topic}; start the hardware or its controller, or set "
                "command_interface to what it takes"
            )
        self.manager.poll(search=any(listener.new for listener in listeners))
        orders: dict[str, list[str]] = {}
        findings = [found for each in listeners if (found := self._judge(each, orders))]
        if findings:
            return max(findings, key=lambda finding: finding.certain)
        if not any(listener.hears_us for listener in listeners):
            return Finding(f"connecting to {listeners[0].name}", certain=False)
        if len(set(map(tuple, orders.values()))) > 1:
            return Finding(f"{' and '.join(orders)} both take {self.topic}, in different orders")
        newcomer = any(listener.since > self._controller_seen for listener in listeners)
        if self.controller and not orders and not newcomer:  # a recorder does not move the arm
            return Finding(
                f"{self.controller} no longer listens to {self.topic}; load and activate it"
            )
        self._controller_seen = time.monotonic()
        self.controller, self.order = next(iter(orders.items()), ("", self._stated or self._joints))
        return None

    def _judge(self, listener: _Listener, orders: dict[str, list[str]]) -> Finding | None:
        """Return what is wrong with one listener, and add its order of joints to `orders`."""
        name, state = listener.name, self.manager.state_of(listener.name)
        waiting = Finding(f"waiting for {name}, which listens to {self.topic}", certain=False)
        if not (listener.likely or state):
            unsure = name.endswith(_UNKNOWN) or self.manager.unanswered(name)
            return waiting if unsure and listener.new else None
        value = listener.parameter("joints")
        if value is None:
            return waiting if state or listener.new or self.manager.unanswered(name) else None
        if value.type != ParameterType.PARAMETER_STRING_ARRAY:
            return None
        order = orders[name] = list(value.string_array_value)
        theirs = f"{name} has the joints {', '.join(order)}"
        if sorted(order) != sorted(self._joints):
            return Finding(f"{theirs}, and the arm has {', '.join(self._joints)}; make them agree")
        if self._stated and order != self._stated and not self._trajectory:  # which has names
            return Finding(
                f"{theirs}, and our parameter joints says {', '.join(self._stated)}; leave ours out"
            )
        if state and state != "active":
            return Finding(f"{name} is {state}; activate it")
        if not state and self.manager.unanswered(name):
            return waiting
        return self._judge_interpolation(listener, waiting) if self._trajectory else None

    def _judge_interpolation(self, listener: _Listener, waiting: Finding) -> Finding | None:
        values = [listener.parameter(name) for name in (*_FROM_DESIRED, "interpolation_method")]
        if None in values:
            return waiting
        if not any(value.bool_value for value in values[:2]):
            return Finding(
                f"{listener.name} starts each trajectory from the measured state, which would jolt "
                f"the arm at every segment; set its {desired_state_parameter()} to true"
            )
        if values[2].string_value == "none":
            return Finding(
                f"{listener.name} does not interpolate; set its interpolation_method to splines"
            )
        return None
