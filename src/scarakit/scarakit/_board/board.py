"""The public name of a board on a serial port."""

from __future__ import annotations

import os

from scarakit._errors import InputError
from scarakit._files.text import PathLike


class Board:
    """A GRBL board on a serial port, which `Robot` takes in place of a drive.

    The cell describes the board's motors and pins. Nothing is opened until a robot connects, as by
    `Robot(cell, Board("/dev/ttyUSB0"))`. The arm must then be homed: see `Robot.home`.

    Args:
        port: The serial port's name.

    Attributes:
        port: That name, as a string.
        notes: Once a robot has connected, a sentence for each setting of the board that disagrees
            with the cell, and for each motor that may need more step pulses than it can make.

    Raises:
        InputError: The port is empty, or is neither a string nor a path.
    """

    def __init__(self, port: PathLike):
        if not (isinstance(port, str | os.PathLike) and os.fspath(port)):
            raise InputError(
                f"a board needs its serial port, such as /dev/ttyUSB0; got {port!r:.40}"
            )
        self.port = os.fspath(port)
        self.notes: tuple[str, ...] = ()
