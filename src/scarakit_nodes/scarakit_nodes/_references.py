"""The private topics between the path generator and the controller: references, and reports.

The library's `Sender` and `Receiver` are the two ends. Here their records become messages. Both
topics are best effort, as the sender repeats whatever the controller lacks.
"""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from builtin_interfaces.msg import Time
from scarakit_msgs.msg import Reference, Report

from scarakit._for_nodes import ReferenceRecord, ReportRecord
from scarakit_nodes._conversions import from_load, seconds, set_stamp, to_load
from scarakit_nodes._inbox import best_effort

REFERENCES, REPORTS = "_motion/references", "_motion/reports"  # to the controller, and back
QOS = best_effort(64)  # messages that may wait for a busy node
_TIMES = "stamp", "requested"  # the fields that are seconds in a record, and a Time in a message


def to_reference(record: ReferenceRecord) -> Any:
    """Return the Reference message with the record's fields."""
    times = {name: set_stamp(Time(), getattr(record, name)) for name in _TIMES}
    return Reference(**vars(record) | times | {"load": to_load(record.load)})


def from_reference(message: Any) -> ReferenceRecord:
    """Return the record with a Reference message's fields."""
    times: dict[str, Any] = {name: seconds(getattr(message, name)) for name in _TIMES}
    return ReferenceRecord(**_fields_of(message, ReferenceRecord) | times)


def to_report(record: ReportRecord) -> Any:
    """Return the Report message with the record's fields."""
    return Report(**vars(record) | {"load": to_load(record.load)})


def from_report(message: Any) -> ReportRecord:
    """Return the record with a Report message's fields."""
    return ReportRecord(**_fields_of(message, ReportRecord))


def _fields_of(message: Any, kind: type[Any]) -> dict[str, Any]:
    values = {field.name: getattr(message, field.name) for field in fields(kind)}
    return values | {"load": from_load(message.load)}
