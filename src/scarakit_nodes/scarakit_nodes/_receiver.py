"""The controller's end of the topics in `_references.py`."""

from __future__ import annotations

from scarakit_msgs.msg import Reference, Report

from scarakit import Controller
from scarakit._for_nodes import Receiver
from scarakit_nodes._hardware import Hardware
from scarakit_nodes._inbox import Inbox
from scarakit_nodes._node import BaseNode
from scarakit_nodes._references import QOS, REFERENCES, REPORTS, from_reference, to_report


class TopicReceiver:
    """Passes path_generator's references to the controller, and publishes its reports."""

    def __init__(self, node: BaseNode, controller: Controller, hardware: Hardware):
        self._hardware, self._inbox = hardware, Inbox(node, Reference, REFERENCES, QOS)
        reports = node.create_publisher(Report, REPORTS, QOS)
        self._receiver = Receiver(controller, lambda record: reports.publish(to_report(record)))

    def poll(self, now: float) -> None:
        """Take the references that have come. Call it in every cycle."""
        finding, records = self._hardware.finding, map(from_reference, self._inbox.take())
        self._receiver.poll(records, now, finding.text if finding else "")
