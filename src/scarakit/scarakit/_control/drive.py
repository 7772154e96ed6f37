"""The protocol through which the controller knows motors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from scarakit._control.settings import checked_interface
from scarakit._errors import InputError
from scarakit._geometry import Vector


class DriveState(NamedTuple):
    """One reading of the encoders."""

    positions: Vector  # rad or m, one for each of the arm's `joint_names`
    # s: when they were read, which differs for each reading. None is now. Joints that are read at
    # different times may each have their own.
    stamp: float | Sequence[float] | None = None


@runtime_checkable
class Drive(Protocol):
    """Motors. Any object with these three members is one.

    The other members are optional:

    - `simulated`: if true, time passes only while a call of the `Robot` waits. Otherwise the
      robot runs the drive from a thread, and `now` is `time.monotonic()`.
    - `set_tool(on, now)`: called when the tool output changes.
    - `set_output(name, value, now)`: the same for the cell's other outputs.
    - `read_inputs(now)`: called once in each cycle. Returns the inputs' values by their names; one
      that is left out keeps its last value.
    """

    @property
    def interface(self) -> str:
        """What a command is: "position" or "velocity"."""

    def read(self, now: float) -> DriveState | None:
        """Called once in each cycle. Returns the newest reading, or None if there is no new one."""

    def write(self, command: Sequence[float], now: float) -> None:
        """Called at most once in a cycle, with one value for each joint.

        A position is where the joint should be one cycle from now, and it holds until the next
        one comes, however long that takes. A velocity is for the coming cycle.
        """


def checked_drive(drive: object) -> Drive:
    """The drive, or an InputError that names what it lacks."""
    lacking = [name for name in ("interface", "read", "write") if not hasattr(drive, name)]
    if isinstance(drive, type) or not isinstance(drive, Drive):
        problem = f"has no {' and no '.join(lacking)}" if lacking else "is a class, not an instance"
        raise InputError(f"{drive!r:.60} is no Drive: it {problem}")
    checked_interface(drive.interface)
    return drive
