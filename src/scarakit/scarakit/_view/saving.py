"""Saving under a name that a browser gives: only into one folder, and over nothing unasked."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from scarakit._errors import InputError, ScarakitError
from scarakit._files.text import whole_file
from scarakit._files.yaml import read_yaml
from scarakit._view.readout import Readout
from scarakit._view.stage import Stage

_NAME = re.compile(r"\w[\w .+-]{0,59}")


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
    """A name field and a button. `contents` gives the text for a path, and for any file beside it.

    Any web page could press "Replace", so it is offered only for a file of the same kind: one that
    has a key of `keys`.
    """

    def __init__(
        self,
        stage: Stage,
        folder: Path,
        kind: str,
        keys: Collection[str],
        contents: Callable[[Path], dict[Path, str]],
    ):
        self._folder, self._kind, self._keys, self._contents = folder, kind, keys, contents
        self._asked: Path | None = None
        gui = stage.gui
        self._name = gui.add_text("file", f"{kind}.yaml")
        stage.on_click(gui.add_button(f"Save {kind}"), lambda: self._save(None))
        self._result = Readout(gui)
        self._replace = gui.add_button("Replace it", color="red", visible=False)
        stage.on_click(self._replace, lambda: self._save(self._asked))
        stage.on_change(self._name, lambda _: self._ask(None, ""))

    def _ask(self, path: Path | None, text: str, *, bad: bool = False) -> None:
        self._asked, self._replace.visible = path, path is not None
        self._result.say(text, bad=bad)

    def _save(self, agreed: Path | None) -> None:
        try:
            path = file_in(self._folder, self._name.value)
            files = self._contents(path)
            taken = [file for file in files if os.path.lexists(file)]
            for file in taken:
                if file.is_symlink() or not file.is_file() or (file == path and self._other(file)):
                    raise InputError(
                        f"{file.name} exists, and is no {self._kind}; take another name"
                    )
            if taken and path != agreed:
                self._ask(path, f"already there: {', '.join(f.name for f in taken)}", bad=True)
                return
            for file, text in files.items():
                with whole_file(file) as draft:
                    draft.write_text(text, encoding="utf-8")
        except ScarakitError as error:
            self._ask(None, f"not saved: {error}", bad=True)
        else:
            self._ask(None, f"saved {path.name}")

    def _other(self, path: Path) -> bool:
        try:
            document = read_yaml(path).value
        except InputError:
            return True
        return not (isinstance(document, dict) and document.keys() & set(self._keys))
