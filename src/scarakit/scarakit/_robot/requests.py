"""What a caller asks to be run, before any arm is known."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import Load
from scarakit._drawings.placement import Placement
from scarakit._errors import InputError
from scarakit._execution.jobs import Order, Resumption
from scarakit._geometry import Array
from scarakit._motion.checks import checked_speed
from scarakit._motion.cues import Switch
from scarakit._motion.moves import Program
from scarakit._motion.recorded import recorded
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.plans import check_points
from scarakit._sources.track import times_of


class Text(NamedTuple):
    """The text of a program or a drawing, and the options for reading it."""

    text: str
    format: str
    placement: Placement | None
    speed: float | None


class Points(NamedTuple):
    """A plan that has crossed the network: its joints in each millisecond."""

    positions: Array
    switches: list[Switch]
    loads: list[tuple[float, Load]]  # each from its time on

    def trajectory(self, arm: Arm) -> Trajectory:
        """Rebuild the trajectory for this arm. Raises unless it keeps the arm's limits."""
        positions = np.array(self.positions)
        if positions.shape[1:] != (len(arm.joint_names),):
            raise InputError("the trajectory was planned for an arm of another shape")
        first, *changes = [(time, arm._carrying(load)) for time, load in self.loads]
        times = times_of(0, len(positions))
        trajectory = recorded(first[1], times, positions, self.switches, changes)
        check_points(first[1], trajectory)
        return trajectory


@dataclass(frozen=True, eq=False)
class Request:
    """Something to be run: a program, a plan, or either in a form that is yet to be read.

    `source` names a text in messages. `run` and `resumption` are as in `Order`.
    """

    given: Program | Trajectory | Text | Points
    source: str = "the program"
    run: int = 0
    resumption: Resumption | None = None

    def order(self) -> Order:
        """Return the request in the executor's form, which reads it once the arm is known."""
        return Order(self._program, self.run, self.resumption)

    def _program(self, arm: Arm, _: list[float]) -> Program | Trajectory:
        given = self.given
        if isinstance(given, Points):
            return given.trajectory(arm)
        if isinstance(given, Text):
            from scarakit._programs.load import parse_program  # slow; the controller has no need

            options: dict[str, Any] = given._asdict()
            given = parse_program(arm=arm, source=self.source, **options)
        return given


def request_of(
    given: Any, speed: float | None, format: str | None, placement: Placement | None
) -> Request:
    """Make a request from the arguments of `run`. A file is read at once, but parsed later."""
    speed = None if speed is None else checked_speed(speed)
    if isinstance(given, str | os.PathLike):
        from scarakit._programs.load import format_of, is_text, program_text

        if is_text(given):
            return Request(Text(str(given), format or "yaml", placement, speed))
        text = program_text(given)
        return Request(Text(text, format or format_of(given), placement, speed), str(given))
    if format or placement or (speed and isinstance(given, Trajectory)):
        raise InputError("format and placement are for a file or text, and a plan has its speed")
    if isinstance(given, Trajectory):
        return Request(given._assumed_from or given)
    if not isinstance(given, Program | Iterable):
        raise InputError(f"run takes a program, moves, a file or text, got {given!r:.60}")
    program = given if isinstance(given, Program) else Program(list(given))
    return Request(replace(program, speed=speed) if speed else program)
