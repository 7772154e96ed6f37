"""The doctor's checks: it listens to a graph for a while, and then judges what it has heard."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from scarakit import ScarakitError
from scarakit._for_nodes import items, parse_urdf
from scarakit_nodes._conversions import NANOSECOND, seconds
from scarakit_nodes._distro import sequence_number
from scarakit_nodes._graph import Finding, full_name, listed
from scarakit_nodes._graph.listeners import Listeners
from scarakit_nodes._graph.manager import Question
from scarakit_nodes._graph.mismatches import mismatches
from scarakit_nodes._graph.presence import Presence
from scarakit_nodes._graph.rivals import Rivals
from scarakit_nodes._inbox import Inbox, best_effort
from scarakit_nodes._node import LATCHED

# The nodes that every stack needs, by their default names.
_ROLES = "velocity_controller", "path_generator", "forward_kinematics", "inverse_kinematics"
_DISCOVERY = 8.0  # s that the nodes and their answers are waited for
_LOOK_EVERY = 0.05  # s between two looks at the graph and the inboxes
_LEAST_RATE = 0.9  # the share of the controller's `rate` below which its loop is slow
_READINGS_PER_TIMEOUT = 2  # fewer, and one late reading would abort a move
_MOST_GAIN_TIMES_LATENCY = 0.8  # no unit; feedback that comes too late for its gain oscillates
# The controller's parameters that the checks depend on.
_ASKED = "rate", "gain", "max_lag", "state_timeout", "joints", "command_interface", "use_sim_time"
_MOST_LAG = 0.9  # the share of `max_lag` above which the true latency may be more than is measured
_SPINS_PER_LOOK = 5  # at least, so that a look is never much overdue
_STATES_KEPT, _REPORTS_KEPT = 2000, 200  # messages that may wait between two looks
_DECIMALS = 9  # to which two URDFs' joint origins must agree


class Check(NamedTuple):
    """One line of the report. Where it is not `well`, the text says what to change."""

    subject: str
    well: bool
    text: str


class Examination:
    """An examination. The constructor finds the controller, and then listens for `seconds`."""

    def __init__(self, node: Any, executor: Any, seconds: float):
        self._node, self._executor, self._seconds = node, executor, seconds
        self._presence = Presence(node)
        self._inbox = Inbox(node, JointState, "joint_states", best_effort(_STATES_KEPT))
        self._clock = Inbox(node, Clock, "/clock", best_effort(1))
        self._descriptions: list[Any] = []
        node.create_subscription(String, "robot_description", self._descriptions.append, LATCHED)
        self._reports = Inbox(node, DiagnosticArray, "/diagnostics", best_effort(_REPORTS_KEPT))
        self._status: dict[str, str] = {}  # the controller's diagnostics
        self._twins: Finding | None = None
        self._settings: dict[str, Any] = {}
        self._heard: dict[str, list[tuple[float, float]]] = defaultdict(list)  # arrival and age
        self._until(
            lambda: bool(self._status) and self._presence.names.keys() >= {*_ROLES}, _DISCOVERY
        )
        if self._status:
            self._listen()

    def checks(self) -> Iterator[Check]:
        """Yield all that has been found, the basics first."""
        running = self._presence.names
        if missing := [role for role in _ROLES if role not in running]:
            where = f"in {self._node.get_namespace()}; start it, or give --namespace"
            hint = ", and check ROS_DOMAIN_ID" if not running else ""
            yield Check("nodes", False, f"no {listed(missing)} {where}{hint}")
        else:
            yield Check("nodes", True, ", ".join(sorted(running)))
        yield _found("duplicates", self._twins, "each node runs once")
        yield self._description()
        if self._status:
            yield from self._joint_states()
            yield from self._loop()
            yield from self._commands()
        yield from self._connections()

    def _until(self, done: Callable[[], bool], seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and not done():
            pause = time.monotonic() + _LOOK_EVERY
            while time.monotonic() < pause:
                self._executor.spin_once(_LOOK_EVERY / _SPINS_PER_LOOK)
            twins = self._presence.poll()
            self._twins = twins if twins and twins.certain else self._twins
            controller = self._presence.names.get("velocity_controller")
            for report in self._reports.take():
                for status in report.status:
                    if status.name == controller:
                        self._status = {pair.key: pair.value for pair in status.values}

    def _parameters(self, role: str, names: tuple[str, ...]) -> dict[str, Any]:
        client = self._node.create_client(
            GetParameters, f"{self._presence.names[role]}/get_parameters"
        )
        question = Question(client, GetParameters.Request(names=list(names)))
        self._until(lambda: bool(question.answer()), _DISCOVERY)
        reply = question.answer()
        if not reply or len(reply.values) != len(names):
            raise ScarakitError(f"{role} does not answer a request for its parameters")
        return {
            name: Parameter.from_parameter_msg(ParameterMessage(name=name, value=value)).value
            for name, value in zip(names, reply.values, strict=True)
        }

    def _listen(self) -> None:
        self._settings = self._parameters("velocity_controller", (*_ASKED, "robot_description"))
        self._joints = self._status["joints"].split(", ")
        stated = [str(name) for name in items(self._settings["joints"], ",")]
        self._listeners = Listeners(self._node, self._status["command topic"], self._joints, stated)
        self._rivals = Rivals(self._node, self._inbox.topic, self._joints)
        self._simulated = math.nan  # the time on /clock
        list(self._inbox.take(raw=True))
        self._until(self._look, self._seconds)
        self._until(lambda: self._look() or not self._deaf or self._deaf.certain, _DISCOVERY)

    def _look(self) -> bool:
        self._deaf, self._shared = self._listeners.poll(), self._rivals.poll()
        for message in self._clock.take():
            self._simulated = seconds(message.clock)
        for raw, info in self._inbox.take_with_info():
            message = deserialize_message(raw, JointState)
            arrived = info["received_timestamp"] * NANOSECOND or time.time()
            now = self._simulated if self._settings["use_sim_time"] else arrived
            self._rivals.note(message.name, message.position, sequence_number(info))
            for name in message.name:
                self._heard[name].append((arrived, now - (seconds(message.header.stamp) or now)))
        return False

    def _description(self) -> Check:
        texts = {message.data for message in self._descriptions}
        controllers = self._settings.get("robot_description")
        if not self._status and not texts:
            return Check(
                "description",
                False,
                "none on robot_description; start robot_state_publisher, or give the nodes the "
                "parameter of that name",
            )
        try:
            models = [
                parse_urdf(text) for text in texts | ({controllers} if controllers else set())
            ]
        except ScarakitError as error:
            return Check("description", False, f"{error}; mend the URDF")
        shapes = {
            tuple(
                (name, model.joints[name].origin.round(_DECIMALS).tobytes())
                for name in model.joints
            )
            for model in models
        }
        if len(shapes) > 1:
            return Check(
                "description",
                False,
                "the graph has URDFs that differ; give robot_state_publisher and the nodes the "
                "same one, and restart them",
            )
        return Check("description", True, f"an arm with {self._status.get('joints', 'a URDF')}")

    def _joint_states(self) -> Iterator[Check]:
        heard, timeout, topic = (
            self._heard,
            float(self._settings["state_timeout"]),
            self._inbox.topic,
        )
        if missing := [name for name in self._joints if len(heard.get(name, ())) < 2]:
            given = (
                f"it gives {listed(list(heard))}; check the names"
                if heard
                else "start the hardware, or its joint_state_broadcaster"
            )
            yield Check("joints", False, f"{topic} has no {listed(missing)}: {given}")
            return
        yield _found("joints", self._shared, f"each has one publisher on {topic}")
        rows = [np.array(heard[name]) for name in self._joints]
        rate = min((len(row) - 1) / np.ptp(row[:, 0]) for row in rows)
        least = _READINGS_PER_TIMEOUT / timeout
        cure = f"; publish at {least:.0f} Hz or more, or raise state_timeout"
        yield Check(
            "rates", rate >= least, f"joint states come at {rate:.0f} Hz{cure * int(rate < least)}"
        )
        age = max((float(np.median(row[:, 1])) for row in rows), key=abs)
        if math.isnan(age):
            yield Check(
                "clocks",
                False,
                "use_sim_time is true, and nothing comes on /clock; set it to false, or start "
                "the simulator",
            )
        elif abs(age) > timeout:
            side = f"{abs(age):.3g} s {'behind' if age > 0 else 'ahead of'} the controller's clock"
            yield Check(
                "clocks",
                False,
                f"the joint states' stamps are {side}; synchronise the machines, and give all "
                "nodes the same use_sim_time",
            )
        else:
            yield Check("clocks", True, f"joint states are {age * 1e3:.1f} ms old when they come")

    def _loop(self) -> Iterator[Check]:
        wanted, gain, max_lag = (float(self._settings[key]) for key in ("rate", "gain", "max_lag"))
        rate, latency = (float(self._status[key]) for key in ("loop rate (Hz)", "latency (s)"))
        slow = rate < _LEAST_RATE * wanted
        cure = f", not {wanted:g}; lower rate, or free a core" if slow else ""
        yield Check("rates", not slow, f"the control loop runs at {rate:.0f} Hz{cure}")
        late = f"the arm follows {max(latency, 0.0) * 1e3:.1f} ms late"
        feedback = self._settings["command_interface"] != "trajectory"
        if latency > _MOST_LAG * max_lag:
            yield Check("latency", False, f"{late}, or more; raise max_lag")
        elif feedback and gain * latency > _MOST_GAIN_TIMES_LATENCY:
            yield Check("latency", False, f"{late}; lower gain to {0.5 / latency:.2g}")
        else:
            yield Check(
                "latency", True, late if latency else "none seen so far; it is measured in moves"
            )

    def _commands(self) -> Iterator[Check]:
        listeners, ours = self._listeners, self._presence.names.get("velocity_controller")
        who = listed(listeners.names or ["nobody"])
        yield _found(
            "commands",
            self._deaf,
            f"{listeners.topic} goes to {who}, in the order {', '.join(listeners.order)}",
        )
        senders = {
            full_name(end) for end in self._node.get_publishers_info_by_topic(listeners.topic)
        }
        if others := list(senders - {ours}):
            text = f"{listed(others)} publishes on {listeners.topic} too; end it, or remap it"
            yield Check("commands", False, text)

    def _connections(self) -> Iterator[Check]:
        ours = self._node.get_fully_qualified_name()
        prefix = self._node.get_namespace().rstrip("/") + "/"
        topics = [
            name for name, _ in self._node.get_topic_names_and_types() if name.startswith(prefix)
        ]
        found = [each.text for topic in topics for each in mismatches(self._node, topic)]
        for text in (wrong := [text for text in found if not text.startswith(ours)]):
            yield Check("connections", False, text)
        if not wrong:
            yield Check("connections", True, f"types and QoS agree on {len(topics)} topics")


def _found(subject: str, finding: Finding | None, well: str) -> Check:
    return Check(subject, finding is None, finding.text if finding else well)
