"""Saving under a name that a browser gives: only into one folder, and over nothing unasked."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Set
from pathlib import Path
from typing import NamedTuple

from scarakit._errors import InputError
from scarakit._files.text import encoded_like, read_bytes, whole_file
from scarakit._files.yaml import read_yaml
from scarakit._view.controls import Buttons, Message, Row, Text
from scarakit._view.recovery import Part
from scarakit._view.stage import Stage

_NAME = re.compile(r"\w[\w .+-]{0,59}")
_REPLACE = "Replace it"
UNSAVED = "there are unsaved changes"


def file_in(folder: Path, name: str) -> Path:
    """The YAML file of this name, directly in `folder`."""
    name = name.strip()
    if not _NAME.fullmatch(name):
        raise InputError(
            "a file's name is up to 60 letters, digits, spaces and . _ + -, with no folder; "
            f"got {name[:80]!r}"
        )
    return folder / (name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")


class Document(NamedTuple):
    """What a Saver needs to know of the work."""

    kind: str  # "program", "cell" or "pose"
    is_kind: Callable[[Set[str]], bool]  # whether a file with these top keys is of that kind
    contents: Callable[[Path], dict[Path, str]]  # the text for a path, and for any file beside it
    work: Callable[[], object]  # something cheap that is equal as long as the work is unchanged
    text: Callable[[], str]  # all of the work, even where it is not fit to be saved
    origin: str  # tells this work from other work of its kind that was not read from a file
    opened: Path | None = None  # the file that it was read from


class Saver:
    """A name field, two buttons, and a message that says whether the work is saved.

    Any web page could press "Replace it", so that is offered only for a file of the same kind.
    """

    def __init__(self, stage: Stage, folder: Path, document: Document):
        self._stage, self._folder, self._document = stage, folder, document
        kind, opened = document.kind, document.opened
        self._name = opened.with_suffix(".yaml").name if opened else f"{kind}.yaml"
        self._name = opened.name if opened and opened.suffix == ".yml" else self._name
        self._original = read_bytes(opened) if opened else b""
        self.kind = kind
        # What it was opened from, and then the file that it was last saved as.
        self.origins = [str(opened.resolve()) if opened else document.origin]
        # Each file's digest when it was last read or written here.
        self._known = {self.origins[0]: _digest(self._original)} if opened else {}
        self.saved_work, self._saved_name = document.work(), ""
        self._question: tuple[int, str] = (-1, "")  # it stands until the count of events moves on
        self._remark: tuple[object, str] = (None, "")  # it stands while the work is that one
        Text(stage, f"{kind} file", lambda: self._name, self._rename)
        Buttons(
            stage,
            {f"Save {kind}": self.save, _REPLACE: lambda: self.save(replace=True)},
            lambda label: label != _REPLACE or self._is_asking(),
        )
        Message(stage, self._status)

    @property
    def is_saved(self) -> bool:
        """Whether the work is as it was last read or written."""
        return self._document.work() == self.saved_work

    def state(self) -> object:
        """Something cheap that is equal for as long as `part` would be."""
        return self._document.work(), self.saved_work, self._saved_name

    def part(self) -> Part:
        """All that a later view needs to go on with the work."""
        return Part(self._document.text(), self.is_saved, self._name, self._known)

    def text_from(self, part: Part) -> str:
        """The text to go on with. A file that had no unsaved changes counts as it is now."""
        is_in_its_file = part.is_saved and self._document.opened and part.name == self._name
        return self._document.text() if is_in_its_file else part.text

    def took_up(self, part: Part) -> None:
        """Take over the file's name and history from a part whose work has been brought back.

        Other files that the earlier view wrote stay unknown, so replacing them takes a question:
        after an Undo, the work would no longer be what they hold.
        """
        if self.is_saved:
            return
        with contextlib.suppress(InputError):
            self._rename(part.name)
        remark = "unsaved changes are back from last time; Undo drops them"
        if changed := [
            file for file, digest in self._known.items() if part.known.get(file) != digest
        ]:
            remark += ". The file has changed since"
            self._known = {file: part.known.get(file, "") for file in changed}
        self.origins[1:] = [file for file in part.known if Path(file).name == self._name]
        self.remark(remark)

    def remark(self, text: str) -> None:
        """Show this for as long as the work stays as it is."""
        self._remark = self._document.work(), text

    def save(self, *, replace: bool = False) -> None:
        """Write the files. Without `replace`, it first asks about any that would be lost."""
        path, kind = file_in(self._folder, self._name), self._document.kind
        files = self._document.contents(path)
        taken = [file for file in files if os.path.lexists(file)]
        for file in taken:
            if file.is_symlink() or not file.is_file() or (file == path and self._is_other(file)):
                raise InputError(f"{file.name} exists, and is no {kind}; take another name")
        unseen = [file for file in taken if not self._is_known(file)]
        if unseen and not replace:
            why = "changed on disk meanwhile" if str(unseen[0]) in self._known else "already there"
            self._question = self._stage.events + 1, f"{why}: {', '.join(f.name for f in unseen)}"
            return
        for file, text in files.items():
            data = encoded_like(text, self._original)
            with whole_file(file) as draft:
                draft.write_bytes(data)
            self._known[str(file)] = _digest(data)
        self.saved_work, self._saved_name = self._document.work(), path.name
        self.origins[1:], self._remark = [str(path)], (None, "")

    def _rename(self, name: str) -> None:
        if name.strip() and name != self._name:
            self._name = file_in(self._folder, name).name

    def _is_asking(self) -> bool:
        return self._question[0] == self._stage.events

    def _status(self) -> Row:
        if self._is_asking():
            return self._question[1], True
        if (work := self._document.work()) == self._remark[0]:
            return self._remark[1], True
        self._remark = None, ""
        if work != self.saved_work:
            return UNSAVED, True
        return self._saved_name and f"saved {self._saved_name}", False

    def _is_known(self, path: Path) -> bool:
        """Whether a file is as it was when it was last read or written here."""
        return _digest(read_bytes(path)) == self._known.get(str(path))

    def _is_other(self, path: Path) -> bool:
        """Whether a file holds something other than this kind of document."""
        try:
            if self._is_known(path):
                return False
            document = read_yaml(path).value
        except InputError:
            return True
        return not (isinstance(document, dict) and self._document.is_kind(document.keys()))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
