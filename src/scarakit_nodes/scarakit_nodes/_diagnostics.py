"""The controller's report on /diagnostics."""

from __future__ import annotations

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from scarakit import Controller
from scarakit_nodes._conversions import set_stamp
from scarakit_nodes._node import QUEUE_DEPTH, BaseNode

_PERIOD = 1.0  # s between two reports, over which the loop's rate is averaged
_LATE = 1.5  # control periods since the last cycle, beyond which a cycle counts as late
_LEAST_RATE = 0.9  # the share of the set rate below which the loop counts as slow


class Diagnostics:
    """Measures the control loop, and publishes that with the first thing that is wrong."""

    def __init__(self, node: BaseNode, controller: Controller, topic: str):
        self._facts = {"joints": ", ".join(controller.arm.joint_names), "command topic": topic}
        self._node, self._controller = node, controller
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", QUEUE_DEPTH)
        self._since = self._last = node.now()
        self._cycles = self._late = 0
        self._error = 0.0

    def count(self, now: float) -> None:
        """Count a control cycle, and publish the report if it is due."""
        self._late += (now - self._last) * self._controller.settings.rate > _LATE
        self._cycles, self._last = self._cycles + 1, now
        if motion := self._controller._running:
            self._error = max(self._error, motion.error)
        if not 0 <= now - self._since < _PERIOD:
            self._publish(now, self._cycles / abs(now - self._since))
            self._since, self._cycles, self._error = now, 0, 0.0

    def _publish(self, now: float, rate: float) -> None:
        controller, name = self._controller, self._node.get_fully_qualified_name()
        stale = ", ".join(controller._sensor.stale(now))
        level, message = DiagnosticStatus.OK, controller.state
        if stale:
            level, message = DiagnosticStatus.ERROR, f"no recent state of {stale}"
        elif controller._hindrance:
            level, message = DiagnosticStatus.ERROR, controller._hindrance
        elif not controller._sensor.fresh:
            level, message = DiagnosticStatus.ERROR, controller._sensor.silence
        elif controller.at_rest and (doubt := controller._takeover.doubt):
            level, message = DiagnosticStatus.ERROR, doubt
        elif rate < _LEAST_RATE * controller.settings.rate:
            level, message = DiagnosticStatus.WARN, f"the loop runs at only {rate:.0f} Hz"
        elif controller.state == "stopped":
            level = DiagnosticStatus.WARN
        values = {
            "loop rate (Hz)": f"{rate:.1f}",
            "late cycles": str(self._late),
            "following error (m)": f"{self._error:.6f}",
            "latency (s)": f"{controller.latency:.5f}",
            "stale inputs": stale,
            **self._facts,
        }
        status = DiagnosticStatus(
            level=level, name=name, message=message, hardware_id=controller.arm._chain.name
        )
        status.values = [KeyValue(key=key, value=value) for key, value in values.items()]
        report = DiagnosticArray(status=[status])
        set_stamp(report.header.stamp, now)
        self._publisher.publish(report)
