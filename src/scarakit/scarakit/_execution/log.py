"""The log of a run: a CSV with a row for each control cycle."""

from __future__ import annotations

import csv
import os
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from scarakit._errors import InputError
from scarakit._execution.status import Status
from scarakit._execution.writer import Writer
from scarakit._files.text import PathLike, spreadsheet_text

COMMAND, POSITION, OUTPUT, INPUT = ".command", ".position", "output.", "input."
WORDS = ["state", "place", "event"]  # the last columns, by which a log is known
_HEAD = 8192  # bytes, within which the header is
_HELD_BACK = 0.5  # s of rows that wait for news of their place, which may come later than they do


class Log:
    """An open CSV file that gets a row for each control cycle. `Robot.log` makes one.

    Use it in a `with` block, or `close` it. Each row is in the file within a second. The columns,
    in s, m and rad, are:

    - `t`, the time from the first row;
    - `JOINT.command` and `JOINT.position`, the commanded and the measured value of each joint;
    - `x`, `y`, `z` and `yaw`, the tool's measured pose, and `error`, the following error;
    - `output.NAME` and `input.NAME`, for each output and input;
    - `state`, `place` and `event`, in words.

    Args:
        path: The file. An earlier log is replaced.
        columns: The names of the joints, of the outputs and of the inputs, as three lists.
        closed: A function that is called when the log is closed.

    Raises:
        InputError: The file cannot be written, or holds something other than a log.
    """

    def __init__(
        self, path: PathLike, columns: Sequence[Sequence[str]], closed: Callable[[], None]
    ):
        joints, outputs, inputs = columns
        self._signals, self._path, self._closed = [*outputs, *inputs], path, closed
        self._rows: deque[list[Any]] = deque()
        self._news: deque[tuple[float, str, str]] = deque()  # a time, the place, and an event
        self._last: list[Any] | None = None
        self._began: float | None = None
        self._place, self._closing = "", False
        if os.path.isfile(path) and os.path.getsize(path) and not is_log(path):
            raise InputError(f"{path} is no log, and is left as it is; name another file")
        try:
            self._file = open(path, "w", encoding="utf-8", newline="")  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from error
        self._table = csv.writer(self._file, lineterminator="\n")
        names = [joint + part for part in (COMMAND, POSITION) for joint in joints]
        names += ["x", "y", "z", "yaw", "error", *(OUTPUT + name for name in outputs)]
        self._table.writerow(
            ["t", *map(spreadsheet_text, names), *(INPUT + n for n in inputs), *WORDS]
        )
        self._writer = Writer(self._write)

    def __enter__(self) -> Log:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Write the remaining rows, and close the file.

        Raises:
            InputError: The file could not be written.
        """
        if self._closing:
            return
        try:
            self._closed()
        finally:
            self._closing = True
            try:
                self._writer.close()
            finally:
                self._file.close()

    def _add(self, row: list[Any] | None) -> None:
        if row and self._writer.writes:
            self._rows.append(row)

    def _hear(self, status: Status) -> None:
        """Note a task's new place or its outcome, for the row of that time."""
        outcome, place = status.outcome, status.progress.place
        if outcome or place:
            self._news.append(
                (status.time, "" if outcome else place, outcome.message if outcome else "")
            )

    def _write(self) -> bool:
        """Write the rows that are old enough, or all at the end. Returns whether it is the end."""
        rows, closing = self._rows, self._closing
        try:
            while rows and (closing or rows[0][0] < rows[-1][0] - _HELD_BACK):
                row = rows.popleft()
                self._table.writerow(self._cells(row, is_last=not rows))
            self._file.flush()
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from error
        return closing

    def _cells(self, row: list[Any], *, is_last: bool) -> list[str]:
        """Format a row, with the events since the last: switches, messages and outcomes."""
        time, *numbers, state, message = row
        self._began, last = time if self._began is None else self._began, self._last or row
        signals = slice(-2 - len(self._signals), -2)
        events = [
            f"{name} {'on' if new else 'off'}"
            for name, old, new in zip(self._signals, last[signals], row[signals], strict=True)
            if new is not None and bool(new) != bool(old)
        ]
        events += [message] * (bool(message) and message != last[-1])
        while self._news and (is_last or self._news[0][0] <= time):
            _, self._place, event = self._news.popleft()
            events += [event] * bool(event)
        self._last = row
        cells = ["" if x is None else f"{x + 0.0:.9g}" for x in numbers]
        words = state, self._place, "; ".join(events)
        return [f"{time - self._began:.6f}", *cells, *map(spreadsheet_text, words)]


def is_log(path: PathLike) -> bool:
    """Return whether a file's head has a log's words, even after a spreadsheet has saved it."""
    try:
        with open(path, "rb") as file:
            first = file.read(_HEAD).replace(b"\0", b"").decode("latin-1")
    except (OSError, ValueError):
        return False
    return all(word in first for word in (COMMAND, POSITION, *WORDS))
