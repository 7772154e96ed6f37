"""The controller's way to the motors: its commands, and the checks of the graph that guard them."""

from __future__ import annotations

import contextlib
import itertools
import math
import time
from array import array

from rclpy.duration import Duration

from scarakit import Code, Controller
from scarakit_nodes._commands import COMMAND_TOPICS, COMMAND_TYPES, SegmentMessages, command_order
from scarakit_nodes._graph import Finding
from scarakit_nodes._graph.listeners import Listeners
from scarakit_nodes._graph.mismatches import mismatches
from scarakit_nodes._graph.presence import Presence
from scarakit_nodes._graph.rivals import Rivals
from scarakit_nodes._inbox import JointInbox
from scarakit_nodes._node import BaseNode

_CHECK_EVERY = 0.1  # s between two looks at the graph
_START_UP = 15.0  # s in which a finding may be due to a node that is still starting
# The controller's subscriptions, which are checked in turn for a publisher that it cannot hear.
_INPUTS = "cmd_twist", "cmd_joint_velocity", "joint_jog", "~/joint_trajectory", "joint_states"
_ANOTHER_CLOCK = 0.02  # s; a smaller offset of the readings' stamps is their time on the way
_FLUSH = 0.2  # s that the exit waits at most for the last command to be acknowledged


class Hardware:
    """Publishes the commands. Call `check` in every cycle, and `send` with what each step gives.

    `finding` is what now keeps the arm from moving, if anything.
    """

    def __init__(
        self, node: BaseNode, controller: Controller, joints: JointInbox, stated: list[str]
    ):
        self._node, self._controller, arm = node, controller, controller.arm
        interface = controller.settings.command_interface
        self._order = command_order(stated, arm)
        self._publisher = node.create_publisher(
            COMMAND_TYPES[interface], COMMAND_TOPICS[interface], 1
        )
        self._message, self._segments = (
            COMMAND_TYPES["position"](),
            SegmentMessages(arm.joint_names),
        )
        self.topic: str = self._publisher.topic_name
        self._listeners = Listeners(node, self.topic, arm.joint_names, stated)
        self._rivals = Rivals(node, joints.topic, arm.joint_names)
        joints.rivals = self._rivals
        self._presence = Presence(node)
        self._inputs = itertools.cycle(map(node.resolve_topic_name, _INPUTS))
        self._warnings: dict[str, str] = {}  # by topic
        self._checked_at, self._matched, self._clock_offset = -math.inf, 0, 0.0
        self._had_rivals, self._patient_until = False, time.monotonic() + _START_UP
        self.finding: Finding | None = Finding("looking at the graph", certain=False)
        controller._hinder(self.finding.text)

    @property
    def starting(self) -> bool:
        """Whether what is found may be no more than the order in which the nodes start."""
        finding = self.finding
        return bool(finding and (not finding.certain or time.monotonic() < self._patient_until))

    @property
    def warning(self) -> str:
        """The words on a publisher that one of our inputs cannot hear; empty if there is none."""
        return next(filter(None, self._warnings.values()), "")

    def send(self, command: list[float] | None) -> None:
        """Publish a command in the hardware's order of joints, or else any segment that is due."""
        if command is not None:
            self._message.data = array("d", [command[joint] for joint in self._order])
            self._publisher.publish(self._message)
        elif segment := self._controller._output.segment():
            self._publisher.publish(self._segments.of(segment, self._clock_offset))

    def flush(self) -> None:
        """Before the exit: give the last command time to arrive."""
        with contextlib.suppress(RuntimeError):
            self._publisher.wait_for_all_acked(Duration(seconds=_FLUSH))

    def check(self) -> None:
        """Look at the graph, if that is due or the listeners have changed."""
        now, matched = time.monotonic(), self._publisher.get_subscription_count()
        news = matched != self._matched or self._listeners.manager.has_news
        if now - self._checked_at < _CHECK_EVERY and not news:
            return
        self._checked_at, self._matched = now, matched
        controller, deaf = self._controller, self._deaf()
        rivals = self._rivals.poll()
        findings = [found for found in (self._presence.poll(), rivals, deaf) if found]
        self.finding = finding = max(findings, key=lambda found: found.certain, default=None)
        if deaf and deaf.certain:  # the arm has stopped, so to brake would move it again
            if controller._takeover.commanded:
                moving = not controller.at_rest
                controller._lose_drive(deaf.text)
                if moving:  # whoever still listens must not keep the last velocity
                    self.send(controller._output.command(holding=False))
        elif finding and finding.certain and not controller.at_rest:
            controller._fault(Code.LOST, finding.text)
        if self._had_rivals and not rivals and controller.at_rest:
            controller._takeover.forget()
        self._had_rivals = bool(rivals) and (self._had_rivals or bool(rivals and rivals.certain))
        controller._hinder(finding.text if finding else "", silent=self._silences(finding, deaf))
        if controller.at_rest:
            self._adopt()
        self._look_at_an_input()

    def _deaf(self) -> Finding | None:
        """Why the commands would not move the arm as they should."""
        finding, topic = self._listeners.poll(), self._listeners.topic
        if finding or self._matched:
            return finding
        return next(mismatches(self._node, topic), Finding(f"connecting to {topic}", certain=False))

    def _silences(self, finding: Finding | None, deaf: Finding | None) -> bool:
        """Whether even the commands that hold the arm must stop. A mere doubt is not enough."""
        return bool(
            deaf or (finding and (finding.certain or not self._controller._takeover.commanded))
        )

    def _adopt(self) -> None:
        """Take over the listener's order of joints, and the offset of the hardware's clock."""
        controller, listeners = self._controller, self._listeners
        order = command_order(listeners.order, controller.arm)
        if order != self._order and listeners.controller:
            self._node.get_logger().info(
                f"{listeners.controller} takes {', '.join(listeners.order)}"
            )
        self._order, offset = order, controller._sensor.clock_offset
        self._clock_offset = offset if abs(offset) > _ANOTHER_CLOCK else 0.0

    def _look_at_an_input(self) -> None:
        topic, ours = next(self._inputs), self._node.get_fully_qualified_name()
        found = (each.text for each in mismatches(self._node, topic))
        self._warnings[topic] = warning = next((t for t in found if t.startswith(f"{ours} ")), "")
        if warning:
            self._node.complain(topic, warning)
