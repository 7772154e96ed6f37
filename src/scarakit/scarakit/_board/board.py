"""The public name of a board on a serial port."""

from __future__ import annotations

import os

from scarakit._errors import InputError
from scarakit._files.text import PathLike


class Board:
    """A GRBL board, which `Robot` takes in place of a drive: `Robot(cell, Board("/dev/ttyUSB0"))`.

    The cell describes its motors and pins. Once a robot has connected to it, `notes` names each
    of its settings that disagrees with the cell.
    """

    def __init__(self, port: PathLike):
        if not (isinstance(port, str | os.PathLike) and os.fspath(port)):
            raise InputError(
                f"a board needs its serial port, such as /dev/ttyUSB0; got {port!r:.40}"
            )
        self.port = os.fspath(port)
        self.notes: tuple[str, ...] = ()
