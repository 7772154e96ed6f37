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
    """A snapshot of how far a move or a program has got.

    Attributes:
        state: "planning", and then the controller's state, such as "moving", "paused" or "braking".
        progress: The share that is done, from 0 to 1: of the planning, and then of the motion's
            time.
        remaining: The seconds that are left at full speed, if no input has to be waited for.
        following_error: How far the measured tool is from where it should be, in m.
        place: The move that is running, in words.
    """

    state: str = "planning"
    progress: float = 0.0
    remaining: float = 0.0
    following_error: float = 0.0
    place: str = ""

    @property
    def line(self) -> int | None:
        """The running move's line in its file; None if it came from no file."""
        return line_of(self.place)

    @property
    def slot(self) -> int | None:
        """The running move's slot of a pallet, from 1; else the round of its repeat, or None."""
        return slot_of(self.place)


class Contact(NamedTuple):
    """The place at which the measured arm was when a probe's input changed.

    Attributes:
        pose: The tool's `Pose` in the base frame, in m and rad.
        joint_values: The joint values, in rad or m.
    """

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
    """The state of one task, which the executor keeps up to date. A ROS client has a copy."""

    accepted: bool = False  # it has been checked, and is under way or queued
    outcome: Outcome | None = None
    duration: float = 0.0  # s, as planned
    max_error: float = 0.0  # m
    progress: Progress = field(default_factory=Progress)
    time: float = 0.0  # of that progress, on the controller's clock
    contact: Contact | None = None
    bookmark: Bookmark | None = None
