"""The path generator's end of the topics in `_references.py`."""

from __future__ import annotations

from collections.abc import Callable

from scarakit_msgs.msg import Reference, Report

from scarakit import Arm
from scarakit._for_nodes import Load, ReferenceRecord, Sender
from scarakit_nodes._conversions import known, to_load
from scarakit_nodes._node import ArmNode
from scarakit_nodes._references import QOS, REFERENCES, REPORTS, from_report, to_reference


class TopicSender(Sender):
    """The executor's link to velocity_controller. `heard` is called after each report."""

    def __init__(self, node: ArmNode, heard: Callable[[], None]):
        super().__init__(node, heard)
        self._node = node
        self._references = node.create_publisher(Reference, REFERENCES, QOS)
        node.create_subscription(Report, REPORTS, lambda m: self.hear(from_report(m)), QOS)

    @property
    def arm(self) -> Arm:
        """The node's arm. Raises RequestFailed until its description has come."""
        return known(self._node.arm)

    def _is_connected(self) -> bool:
        return bool(self._references.get_subscription_count())

    def _publish(self, record: ReferenceRecord) -> None:
        self._references.publish(to_reference(record))

    def _carry(self, load: Load) -> None:
        self._node.take_load(to_load(load))
