"""The two records that pass between the executor and a controller in another process.

The sender sends a reference at a steady rate during a move, and the receiver answers each with a
report. Either may be lost, as a reliable channel would hold up all that follows a lost message.
Instead, each report says which point the controller lacks, and the sender starts again from there.

The fields are those of Reference.msg and Report.msg in scarakit_msgs, which explain each of them.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scarakit._arm.equipment import Load
from scarakit._control.outcome import Code, Outcome
from scarakit._control.stages import Passage
from scarakit._execution.link import Report
from scarakit._motion.cues import Switch
from scarakit._sources.reference import Piece

STALE = 1.0  # s; the age at which a move's first piece is refused


@dataclass
class ReferenceRecord:
    """A piece of a stage's track, or without `positions` a mere sign of life. Times are in s."""

    stamp: float = 0.0
    requested: float = 0.0
    move: int = 0
    follows: int = 0
    model: str = ""
    cancel: bool = False
    answered: bool = False
    more: bool = False
    gate: str = ""
    revision: int = 0
    offered: bool = False
    start: Sequence[float] = ()
    first: int = 0
    positions: Sequence[float] = field(default_factory=lambda: array("d"))
    last: bool = False
    switch_names: Sequence[str] = ()
    switches: Sequence[float] = ()
    waits: Sequence[float] = ()
    load: Load = field(default_factory=Load)


@dataclass
class ReportRecord:
    """The controller's answer to a `ReferenceRecord`. Times are in s, and errors in m."""

    move: int = 0
    state: str = ""
    time: float = 0.0
    next: int = 0
    earliest: int = 0
    revision: int = 0
    last_offer: int = 0
    reached: float = 0.0
    error: float = 0.0
    peak_error: float = 0.0
    stands: Sequence[float] = ()
    met: bool = False
    contact: Sequence[float] = ()
    finished: bool = False
    code: int = 0
    message: str = ""
    load: Load = field(default_factory=Load)


def to_reference(piece: Piece | None) -> ReferenceRecord:
    """Return a record that holds this piece; for None, one without a piece."""
    if piece is None:
        return ReferenceRecord()
    return ReferenceRecord(
        first=piece.first,
        positions=array("d", piece.points.tobytes()),
        last=piece.last,
        switch_names=[switch.name for switch in piece.switches],
        switches=[x for each in piece.switches for x in (each.time, each.value, each.at_speed)],
        waits=[time for wait in piece.waits for time in wait],
        load=piece.load or Load(),
    )


def from_reference(message: ReferenceRecord, joints: int) -> Piece | None:
    """Return the piece that a record holds for an arm with so many joints, if it holds one."""
    if not message.positions:
        return None
    points, numbers = np.array(message.positions), message.switches
    if len(points) % joints == 0:  # else the check of the piece refuses it
        points = points.reshape(-1, joints)
    rows = zip(numbers[::3], message.switch_names, numbers[1::3], numbers[2::3], strict=False)
    waits = list(zip(message.waits[::2], message.waits[1::2], strict=False))
    switches = [*map(Switch._make, rows)]
    return Piece(message.first, points, message.last, switches, waits, message.load)


def to_report(report: Report) -> ReportRecord:
    """Return a record of the report. The receiver adds the fields that only the sender needs."""
    message = ReportRecord(state=report.state, time=report.time, reached=float(report.reached))
    message.error, message.peak_error = report.error, report.peak_error
    if passage := report.passage:
        message.stands, message.met = array("d", passage.stands), passage.met
        message.contact = array("d", passage.contact or ())
    if outcome := report.outcome:
        message.finished, message.code, message.message = True, int(outcome.code), outcome.message
    return message


def from_report(message: ReportRecord) -> Report:
    """Return the report that a record holds, in the executor's form."""
    stands, contact = list(message.stands), list(message.contact)
    return Report(
        *(bool(message.next), message.state, message.time, message.reached),
        *(message.error, message.peak_error),
        passage=Passage(stands, message.met, contact or None) if stands else None,
        outcome=Outcome(Code(message.code), message.message) if message.finished else None,
    )
