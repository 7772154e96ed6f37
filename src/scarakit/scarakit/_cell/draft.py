"""A cell file that is being edited. It is kept as text, so that no comment or layout is lost."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scarakit._cell.cell import parse_cell
from scarakit._cell.options import OPTIONS, PATH
from scarakit._errors import InputError
from scarakit._files.editing import Keys, one_line, with_value
from scarakit._files.text import PathLike, read_text
from scarakit._files.yaml import Entry, parse_yaml

_EMPTY = "version: 1\n"
_SOURCE = "the cell"
# The options that stand at the top of a cell file. The others are under `robot`.
_TOP_KEYS = {"use_tool": ("tool",), "payload": ("payload",)}


class CellDraft:
    """The text of a cell file, together with the `cell` that it describes.

    A draft never changes: an edit gives a new one, or raises InputError if that is no valid cell.
    Its paths start from `folder`. `options` override the text, and a `urdf` stands for its robot.
    """

    def __init__(self, text: str, folder: Path, options: Mapping[str, Any], urdf: str = ""):
        self.text, self._folder, self._options, self._urdf = text, folder, options, urdf
        self.cell = parse_cell(text, _SOURCE, folder, options, urdf)
        document = parse_yaml(text, _SOURCE, may_be_empty=True)
        self._sections = {} if document.value is None else document.mapping()

    @classmethod
    def open(cls, file: PathLike | None, options: Mapping[str, Any], urdf: str = "") -> CellDraft:
        """Open a cell file or, without one, start a new cell that states these options."""
        if file is not None:
            return cls(read_text(file), Path(file).resolve().parent, options, urdf)
        text = _EMPTY
        for name, value in options.items():
            if value is not None and value is not False:
                stated = os.path.realpath(value) if OPTIONS[name].kind == PATH else value
                keys = _TOP_KEYS.get(name, ("robot", name))
                text = with_value(text, _SOURCE, keys, json.dumps(stated, ensure_ascii=False))
        return cls(text, Path(), {}, urdf)

    @property
    def robot(self) -> str:
        """A text that is equal for two drafts only if they describe the same robot."""
        stated = {name: one_line(entry) for name, entry in self.section("robot").items()}
        return repr((self.cell.arm.joint_names, stated))

    def section(self, name: str) -> dict[str, Entry]:
        """The entries under one of the file's top keys."""
        entry = self._sections.get(name)
        return {} if entry is None or entry.value is None else entry.mapping()

    def states(self, key: str, text: str) -> bool:
        """Whether one of the file's top keys has this value."""
        return key in self._sections and self._sections[key].value == text

    def with_values(self, changes: Mapping[Keys, str | None]) -> CellDraft:
        """Return a draft with the values at these keys set. Each is YAML; None removes its key."""
        text, options = self.text, dict(self._options)
        for keys, value in changes.items():
            text = with_value(text, _SOURCE, keys, value)
        if ("tool",) in changes:  # or the option would hide the change
            options.pop("use_tool", None)
        return CellDraft(text, self._folder, options, self._urdf)

    def with_text(self, text: str) -> CellDraft:
        """Return a draft of another text. Raises InputError if that is for another robot."""
        other = CellDraft(text, self._folder, self._options, self._urdf)
        if other.robot != self.robot:
            raise InputError("it is for another robot")
        return other

    def text_in(self, folder: Path) -> str:
        """The text for a file in this folder, from which its paths then lead to the same files."""
        text = self.text
        for keys, entry in self._paths() if folder != self._folder else ():
            whole = self._folder / Path(entry.text().replace("\\", "/")).expanduser()
            path = os.path.relpath(whole.resolve(), folder)
            text = with_value(text, _SOURCE, keys, json.dumps(path, ensure_ascii=False))
        return text

    def _paths(self) -> Iterator[tuple[Keys, Entry]]:
        """Yield the keys and the entry of each file path in the text."""
        for name, entry in self.section("robot").items():
            if name in OPTIONS and OPTIONS[name].kind == PATH and entry.value is not None:
                yield ("robot", name), entry
        for name, entry in self.section("obstacles").items():
            if (mesh := entry.mapping().get("mesh")) and mesh.value is not None:
                yield ("obstacles", name, "mesh"), mesh
