"""Saving under a name that a browser gives: only into one folder, and over nothing unasked."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from scarakit._errors import InputError
from scarakit._files.text import encoded_like, read_bytes, whole_file
from scarakit._files.yaml import read_yaml
from scarakit._view.controls import Buttons, Message, Row, Text
from scarakit._view.stage import Stage

_NAME = re.compile(r"\w[\w .+-]{0,59}")
_REPLACE = "Replace it"


def file_in(folder: Path, name: str) -> Path:
    """The YAML file of this name, directly in `folder`."""
    name = name.strip()
    if not _NAME.fullmatch(name):
        raise InputError(
            "a file's name is up to 60 letters, digits, spaces and . _ + -, with no folder; "
            f"got {name[:80]!r}"
        )
    return folder / (name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")


class Saver:
    """A name field, two buttons, and a message that says whether the work is saved.

    `contents` gives the text for a path, and for any file beside it. `work` gives something cheap
    that is equal as long as the work is unchanged. `opened` is the file that it was read from.

    Any web page could press "Replace it", so that is offered only for a file of the same kind: one
    that has a key of `keys`.
    """

    def __init__(
        self,
        stage: Stage,
        folder: Path,
        kind: str,
        keys: Collection[str],
        contents: Callable[[Path], dict[Path, str]],
        work: Callable[[], object],
        opened: Path | None = None,
    ):
        self._stage, self._folder, self._kind, self._keys = stage, folder, kind, keys
        self._contents, self._work = contents, work
        self._name = opened.with_suffix(".yaml").name if opened else f"{kind}.yaml"
        self._name = opened.name if opened and opened.suffix == ".yml" else self._name
        self._original = read_bytes(opened) if opened else b""
        # Each file's bytes when it was last read or written here.
        self._known = {opened.resolve(): self._original} if opened else {}
        self._saved_work, self._saved_name = work(), ""
        self._question: tuple[int, str] = (-1, "")  # it stands until the count of events moves on
        Text(stage, "file", lambda: self._name, self._rename)
        Buttons(
            stage,
            {f"Save {kind}": self.save, _REPLACE: lambda: self.save(replace=True)},
            lambda label: label != _REPLACE or self._is_asking(),
        )
        Message(stage, self._status)

    def save(self, *, replace: bool = False) -> None:
        """Write the files. Without `replace`, it first asks about any that would be lost."""
        path = file_in(self._folder, self._name)
        files = self._contents(path)
        taken = [file for file in files if os.path.lexists(file)]
        for file in taken:
            if file.is_symlink() or not file.is_file() or (file == path and self._other(file)):
                raise InputError(f"{file.name} exists, and is no {self._kind}; take another name")
        unseen = [file for file in taken if read_bytes(file) != self._known.get(file)]
        if unseen and not replace:
            why = "changed on disk meanwhile" if unseen[0] in self._known else "already there"
            self._question = self._stage.events + 1, f"{why}: {', '.join(f.name for f in unseen)}"
            return
        for file, text in files.items():
            data = encoded_like(text, self._original)
            with whole_file(file) as draft:
                draft.write_bytes(data)
            self._known[file] = data
        self._saved_work, self._saved_name = self._work(), path.name

    def _rename(self, name: str) -> None:
        if name.strip():
            self._name = file_in(self._folder, name).name

    def _is_asking(self) -> bool:
        return self._question[0] == self._stage.events

    def _status(self) -> Row:
        if self._is_asking():
            return self._question[1], True
        if self._work() != self._saved_work:
            return "there are unsaved changes", True
        return self._saved_name and f"saved {self._saved_name}", False

    def _other(self, path: Path) -> bool:
        try:
            document = read_yaml(path).value
        except InputError:
            return True
        return not (isinstance(document, dict) and document.keys() & set(self._keys))
