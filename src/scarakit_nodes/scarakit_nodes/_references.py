"""The private topics between the path generator and the controller: references, and reports.

The generator sends a Reference at a steady rate during a move, and the controller answers. Both are
best effort, as a reliable topic holds up all that follows a lost message. Instead, each report says
which point the controller lacks, and the generator sends again from there.
"""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np
from scarakit_msgs.msg import Reference, Report

from scarakit._arm.equipment import Load
from scarakit._control.outcome import Code, Outcome
from scarakit._control.stages import Passage
from scarakit._execution import link
from scarakit._motion.cues import Switch
from scarakit._sources.reference import Piece
from scarakit_nodes._conversions import to_load
from scarakit_nodes._inbox import best_effort

REFERENCES, REPORTS = "_motion/references", "_motion/reports"
QOS = best_effort(64)
STALE = 1.0  # s; the age at which a move's first piece is refused


def to_reference(piece: Piece | None) -> Any:
    """With None, a mere sign of life."""
    if piece is None:
        return Reference()
    return Reference(
        first=piece.first,
        positions=array("d", piece.points.tobytes()),
        last=piece.last,
        switch_names=[switch.name for switch in piece.switches],
        switches=[x for each in piece.switches for x in (each.time, each.value, each.at_speed)],
        waits=[time for wait in piece.waits for time in wait],
        load=to_load(piece.load or Load()),
    )


def from_reference(message: Any, joints: int) -> Piece | None:
    """Its piece, if it has one."""
    if not message.positions:
        return None
    points, numbers = np.array(message.positions), message.switches
    if len(points) % joints == 0:  # else the check of the piece refuses it
        points = points.reshape(-1, joints)
    rows = zip(numbers[::3], message.switch_names, numbers[1::3], numbers[2::3], strict=False)
    waits = list(zip(message.waits[::2], message.waits[1::2], strict=False))
    load = Load(message.load.tool, message.load.payload, message.load.part)
    return Piece(message.first, points, message.last, [*map(Switch._make, rows)], waits, load)


def to_report(report: link.Report) -> Any:
    """But for what only the two ends need."""
    message = Report(state=report.state, time=report.time, reached=float(report.reached))
    message.error, message.peak_error = report.error, report.peak_error
    if passage := report.passage:
        message.stands, message.met = array("d", passage.stands), passage.met
        message.contact = array("d", passage.contact or ())
    if outcome := report.outcome:
        message.finished, message.code, message.message = True, int(outcome.code), outcome.message
    return message


def from_report(message: Any) -> link.Report:
    """The reverse."""
    stands, contact = list(message.stands), list(message.contact)
    return link.Report(
        *(bool(message.next), message.state, message.time, message.reached),
        *(message.error, message.peak_error),
        passage=Passage(stands, message.met, contact or None) if stands else None,
        outcome=Outcome(Code(message.code), message.message) if message.finished else None,
    )
