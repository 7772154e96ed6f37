"""The record that lets a run go on later: its bookmark, in memory and in a progress file.

A *digest*, a hash of the program and its options, is kept beside the bookmark, so that a run is
never resumed in a different program. A bookmark at step -1 stands for a run that never began.
"""

from __future__ import annotations

import hashlib
import json
import os
import secrets
from collections import deque
from dataclasses import replace
from typing import Any

from scarakit._arm.equipment import Load
from scarakit._control.outcome import Code
from scarakit._errors import InputError
from scarakit._execution.jobs import Resumption
from scarakit._execution.status import Bookmark, Status
from scarakit._execution.writer import Writer
from scarakit._files.text import PathLike, whole_file
from scarakit._files.yaml import Entry, read_yaml
from scarakit._motion.checks import checked_number
from scarakit._motion.moves import MAX_MOVES, line_of, slot_of
from scarakit._robot.encoding import encode
from scarakit._robot.requests import Request

_FORMAT, _VERSION = "scarakit progress", 1
_RUN_BITS = 48  # of a run's random number, so that it is exact as a float
_HIGHEST_PLACE = 100 * MAX_MOVES  # of a line or a slot; it only keeps out absurd numbers
_DIGEST_DIGITS = 16  # hexadecimal; 64 bits tell programs apart, and keep the file readable


class Run:
    """One call of `run`, with its progress file if it has one.

    The constructor checks where the run is to start, and completes `request` with that place.
    """

    def __init__(
        self,
        request: Request,
        last: Run | None,
        *,
        resume: bool | None,
        where: Resumption,
        file: PathLike | None,
    ):
        self.request, self._file = request, file
        self.status: Status | None = None  # once it has been submitted
        self._written: Bookmark | None = None
        self._writer: Writer | None = None
        stated = _checked(where)
        if resume and stated:
            raise InputError("give either resume, or a line or a slot")
        stored = _read(file) if file is not None and os.path.lexists(file) else None
        if resume:
            where = where._replace(bookmark=self._bookmark_from(stored, last))
        elif (
            stored
            and stored[1].step >= 0
            and not stored[1].finished
            and resume is None
            and not stated
        ):
            raise InputError(
                f"{file} holds a run that stopped at {stored[1].place or 'its start'}; "
                "resume it, or start afresh by resume=False or by deleting the file"
            )
        if where.height is not None and not (resume or stated):
            raise InputError("an approach's height is for a run that is resumed")
        number = where.bookmark.run if where.bookmark else secrets.randbits(_RUN_BITS) + 1
        self.request = replace(
            request, run=number, resumption=where if where.bookmark or stated else None
        )
        if file is not None:  # before anything moves, find out whether it can be written
            self._digest = _digest(request)
            fresh = Bookmark(number, -1, [], Load(), {})
            self._store(*(stored or (self._digest, fresh)))

    def keep(self, status: Status) -> None:
        """Follow this status, and from now on write its bookmark to the progress file."""
        self.status = status
        self._writer = None if self._file is None else Writer(self._write)

    def close(self) -> None:
        """Wait for the last write of a run that has ended. Raises InputError if a write failed."""
        if self._writer:
            self._writer.close()

    def _bookmark_from(
        self, stored: tuple[str, Bookmark] | None, last: Run | None
    ) -> Bookmark | None:
        """Return the bookmark of the file, or else of the last run; None if that never began."""
        if self._file is not None and stored is None:
            raise InputError(f"there is no file {self._file}, and so no run to resume")
        if stored:
            digest, mark = stored[0], stored[1] if stored[1].step >= 0 else None
        elif last and last.status:
            before = last.request.resumption
            digest, mark = (
                _digest(last.request),
                last.status.bookmark or (before and before.bookmark),
            )
        else:
            raise InputError("there is no run to resume; give its progress file, or a line or slot")
        if digest != _digest(self.request):
            place = f", which stopped at {mark.place}" if mark and mark.place else ""
            raise InputError(
                f"the program or its options are not those of the last run{place}; "
                "resume at a line or a slot instead"
            )
        return mark

    def _write(self) -> bool:
        """Store the bookmark if it has changed, and return whether the run is over."""
        assert self.status
        over, mark = self.status.outcome is not None, self.status.bookmark
        if mark and mark is not self._written:
            self._store(self._digest, mark)
            self._written = mark
        return over

    def _store(self, digest: str, mark: Bookmark) -> None:
        assert self._file is not None
        head = {"format": _FORMAT, "version": _VERSION, "program": digest}
        fields = head | {"line": line_of(mark.place), "slot": slot_of(mark.place)} | mark._asdict()
        lines = (
            f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
            for key, value in fields.items()
        )
        with whole_file(self._file) as draft, draft.open("w", encoding="utf-8") as file:
            file.write("{\n" + ",\n".join(lines) + "\n}\n")
            file.flush()
            os.fsync(file.fileno())


def _checked(where: Resumption) -> bool:
    """Check where a run is to start, and return whether that is a stated line or slot."""
    for name, number in (("line", where.line), ("slot", where.slot)):
        if number is not None and checked_number(number, f"a {name}", 1, _HIGHEST_PLACE) % 1:
            raise InputError(f"a {name} must be a whole number, got {number}")
    if where.height is not None:
        checked_number(where.height, "an approach's height", 0)
    return bool(where.line or where.slot)


def _digest(request: Request) -> str:
    return hashlib.sha256(encode(request.given).encode()).hexdigest()[:_DIGEST_DIGITS]


def _read(file: PathLike) -> tuple[str, Bookmark]:
    """Read a progress file, and return the program's digest and the bookmark.

    Any other file is refused, and so is never overwritten.
    """
    keys: Any = read_yaml(file).value
    if not (isinstance(keys, dict) and "format" in keys and keys["format"].value == _FORMAT):
        raise InputError(f"{file} is no progress file; name a new one")
    keys = Entry(keys, 1, str(file)).mapping(required=("version", "program", *Bookmark._fields))
    if keys["version"].integer(1) > _VERSION:
        raise keys["version"].error("this progress file needs a newer scarakit")
    if len(load := keys["load"].items()) not in (2, 3):  # the part may be left out
        raise keys["load"].error("expected a tool and a payload")
    outputs = {name: each.numbers(2) for name, each in keys["outputs"].mapping().items()}
    return keys["program"].text(), Bookmark(
        keys["run"].integer(1),
        keys["step"].integer(-1),
        [*keys["q"].numbers()],
        Load(load[0].text(), load[1].number(0), "".join(part.text() for part in load[2:])),
        {name: (value, at_speed) for name, (value, at_speed) in outputs.items()},
        keys["move"].integer(0),
        keys["share"].number(0, 1),
        keys["place"].text(),
        keys["finished"].flag(),
    )


class Runs:
    """The runs that were queued together. `current` is the first that has not arrived."""

    def __init__(self) -> None:
        self._runs: deque[Run] = deque()

    @property
    def current(self) -> Run | None:
        """The run that is under way or has failed; else the last, if there is one."""
        runs = self._runs
        while (
            len(runs) > 1
            and (status := runs[0].status)
            and (status.outcome or (None,))[0] == Code.OK
        ):
            runs.popleft()
        return runs[0] if runs else None

    def add(self, run: Run) -> None:
        """Record a run that has been accepted, and forget the earlier ones if they have ended."""
        if (current := self.current) and current.status and current.status.outcome:
            self._runs.clear()
        self._runs.append(run)
