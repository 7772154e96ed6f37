"""A cell file that is being edited. It is the file's own text, so that nothing in it is lost."""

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
_OWN_KEYS = {"use_tool": ("tool",), "payload": ("payload",)}  # the other options are the robot's


class CellDraft:
    """It never changes: an edit gives a new one, or raises InputError if that is no valid cell.

    Its paths count from `folder`. `options` override the text, and a `urdf` stands for its robot.
    """

    def __init__(self, text: str, folder: Path, options: Mapping[str, Any], urdf: str = ""):
        self.text, self._folder, self._options, self._urdf = text, folder, options, urdf
        self.cell = parse_cell(text, _SOURCE, folder, options, urdf)
        document = parse_yaml(text, _SOURCE, may_be_empty=True)
        self._sections = {} if document.value is None else document.mapping()

    @classmethod
    def open(cls, file: PathLike | None, options: Mapping[str, Any], urdf: str = "") -> CellDraft:
        """Without a file, a new cell that states these options."""
        if file is not None:
            return cls(read_text(file), Path(file).resolve().parent, options, urdf)
        text = _EMPTY
        for name, value in options.items():
            if value is not None and value is not False:
                stated = os.path.realpath(value) if OPTIONS[name].kind == PATH else value
                keys = _OWN_KEYS.get(name, ("robot", name))
                text = with_value(text, _SOURCE, keys, json.dumps(stated, ensure_ascii=False))
        return cls(text, Path(), {}, urdf)

    @property
    def robot(self) -> str:
        """Equal for two drafts only if they describe the same robot."""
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
        """Each value is YAML, and None removes its key."""
        text, options = self.text, dict(self._options)
        for keys, value in changes.items():
            text = with_value(text, _SOURCE, keys, value)
        if ("tool",) in changes:  # or the option would hide the change
            options.pop("use_tool", None)
        return CellDraft(text, self._folder, options, self._urdf)

    def with_text(self, text: str) -> CellDraft:
        """Another text, for the same robot."""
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
        for name, entry in self.section("robot").items():
            if name in OPTIONS and OPTIONS[name].kind == PATH and entry.value is not None:
                yield ("robot", name), entry
        for name, entry in self.section("obstacles").items():
            if (mesh := entry.mapping().get("mesh")) and mesh.value is not None:
                yield ("obstacles", name, "mesh"), mesh
