"""The protocol through which the controller knows motors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from scarakit._control.settings import checked_interface
from scarakit._errors import InputError
from scarakit._geometry import Vector


class DriveState(NamedTuple):
    """One reading of the encoders.

    Attributes:
        positions: One value in rad or m for each of the arm's `joint_names`.
        stamp: The time in seconds when they were read, which differs for each reading. None means
            now. Joints that are read at different times may have one stamp each.
    """

    positions: Vector
    stamp: float | Sequence[float] | None = None


@runtime_checkable
class Drive(Protocol):
    """The protocol of a set of motors: any object with `interface`, `read` and `write`.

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
        """The kind of command that the drive takes, "position" or "velocity"."""

    def read(self, now: float) -> DriveState | None:
        """Return the newest reading, or None if there is no new one.

        It is called once in each cycle, with the time `now` in seconds.
        """

    def write(self, command: Sequence[float], now: float) -> None:
        """Take a command with one value for each joint, at the time `now` in seconds.

        It is called at most once in a cycle. A position (rad or m) is where the joint should be one
        cycle from now, and it holds until the next one comes, however long that takes. A velocity
        (rad/s or m/s) is for the coming cycle.
        """


def checked_drive(drive: object) -> Drive:
    """Return the object if it is a Drive, or raise an InputError that names what it lacks."""
    lacking = [name for name in ("interface", "read", "write") if not hasattr(drive, name)]
    if isinstance(drive, type) or not isinstance(drive, Drive):
        problem = f"has no {' and no '.join(lacking)}" if lacking else "is a class, not an instance"
        raise InputError(f"{drive!r:.60} is no Drive: it {problem}")
    checked_interface(drive.interface)
    return drive
