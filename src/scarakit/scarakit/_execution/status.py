"""What is known of a task: how far it has got, where it could go on, and how it has ended."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from scarakit._arm.equipment import Load
from scarakit._control.outcome import Outcome
from scarakit._geometry import Pose
from scarakit._motion.moves import line_of, slot_of

Settings = dict[str, tuple[float, float]]  # each output's value, and its `at_speed` or 0


class Progress(NamedTuple):
    """How far a move or a program has got."""

    state: str = "planning"  # or moving, paused or braking
    progress: float = 0.0  # 0 to 1
    remaining: float = 0.0  # s at full speed, if no input has to be waited for
    following_error: float = 0.0  # m
    place: str = ""  # the move that is running, in words

    @property
    def line(self) -> int | None:
        """That move's line in its file."""
        return line_of(self.place)

    @property
    def slot(self) -> int | None:
        """The pallet's slot that it is for, from 1; else the round of its repeat."""
        return slot_of(self.place)


class Contact(NamedTuple):
    """Where the measured arm was when a probe's input changed."""

    pose: Pose
    joint_values: tuple[float, ...]


class Bookmark(NamedTuple):
    """A place in a run: the block that starts at `step`, one of its moves, and a share of its time.

    `q`, `load` and `outputs` are those at the block's start, from which it can be planned again.
    """

    run: int  # tells one run of a program from another
    step: int
    q: list[float]
    load: Load
    outputs: Settings
    move: int = 0
    share: float = 0.0
    place: str = ""
    finished: bool = False


@dataclass(eq=False)
class Status:
    """The executor keeps it up to date. A client on the stack has a copy."""

    accepted: bool = False  # it has been checked, and is under way or queued
    outcome: Outcome | None = None
    duration: float = 0.0  # s, as planned
    max_error: float = 0.0  # m
    progress: Progress = field(default_factory=Progress)
    time: float = 0.0  # of that progress, on the controller's clock
    contact: Contact | None = None
    bookmark: Bookmark | None = None
