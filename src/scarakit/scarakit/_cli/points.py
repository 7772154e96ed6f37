"""The points that are recorded while jogging, as a program or as a table."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path

from scarakit._errors import InputError
from scarakit._files.text import read_text, spreadsheet_text, whole_file
from scarakit._geometry import Pose, Vector, show

_PROGRAM = "# Points that were recorded by jogging.\nmoves:\n"


class Points:
    """The recorded points, each of which is written to `file` at once, if there is one.

    An earlier file of this arm's points is added to. Any other file raises InputError.
    """

    def __init__(self, file: str | None, joints: Sequence[str], units: Sequence[str]):
        self._file, self.count = file, 0
        if file is None:
            return
        suffix = Path(file).suffix.lower()
        if suffix not in (".yaml", ".yml", ".csv"):
            raise InputError(f"{file}: points go into a .yaml program or a .csv table")
        if not os.access(Path(file).parent, os.W_OK):
            raise InputError(f"cannot write {file}: its folder does not exist, or is not yours")
        self._is_table = suffix == ".csv"
        names = (f"{name} ({unit})" for name, unit in zip(joints, units, strict=True))
        columns = [*map(spreadsheet_text, names), "x (mm)", "y (mm)", "z (mm)"]
        self._head = _row(columns) if self._is_table else _PROGRAM
        self._present()

    def add(self, q: Vector, pose: Pose) -> str:
        """Record the joint values and the tool's pose, and return a message for the user."""
        self.count += 1
        where = f"joints {show(q, 6)}, tool {show(pose[:3], 6)}"
        if self._file is None:
            return f"point {self.count}: {where}"
        if self._is_table:
            line = _row([*(f"{x:.6f}" for x in q), *(f"{x * 1e3:.3f}" for x in pose[:3])])
        else:
            values = ", ".join(f"{x:.6f}" for x in q)
            line = f"  - joints: {{to: [{values}]}}   # {show(pose[:3], 6)}\n"
        text = self._present() + line
        with whole_file(self._file) as draft:
            draft.write_text(text, encoding="utf-8")
        return f"point {self.count}, added to {self._file}: {where}"

    def _present(self) -> str:
        """Return the text that the file has so far, or the heading for a new one."""
        assert self._file
        text = read_text(self._file) if os.path.lexists(self._file) else ""
        if text.strip() and not text.startswith(self._head):
            raise InputError(f"{self._file} holds something else than this arm's recorded points")
        return text.rstrip("\n") + "\n" if text.strip() else self._head


def _row(cells: Sequence[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()
