"""The browser's page for a running arm. This module can be imported without viser."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scarakit._cell.cell import Cell
from scarakit._cell.draft import CellDraft
from scarakit._errors import InputError, require
from scarakit._files.text import read_text
from scarakit._programs.draft import EMPTY, Draft
from scarakit._view import DEFAULT_HOST, DEFAULT_PORT

if TYPE_CHECKING:
    from scarakit._view.live import LiveView


class LiveWindow:
    """Serves an empty `stage` at once, as the robot's description may come much later.

    The browser can save only in `folder`. `warn` is called with each note for the user.
    Raises MissingDependency without viser.
    """

    default_host, default_port = DEFAULT_HOST, DEFAULT_PORT

    def __init__(self, host: str, port: int, title: str, folder: str, warn: Callable[[str], None]):
        self._folder, self._warn = Path(folder).expanduser().resolve(), warn
        if not self._folder.is_dir():
            raise InputError(f"folder: {folder} is not a folder")
        require("viser", "the browser view", "view")
        from scarakit._view.stage import Stage

        self.stage = Stage(host, port, title)
        self.stage.status.say("waiting for the robot's description")
        for note in self.stage.server.notes:
            warn(note)

    def open(
        self, cell: Cell, file: str | None, options: Mapping[str, Any], urdf: str, program: str
    ) -> LiveView:
        """Show the cell that `load_cell(file, options, urdf)` has made, and return its view.

        `program` is the path of a YAML program to go on teaching, or empty.
        """
        from scarakit._view.live import LiveView
        from scarakit._view.meshes import Meshes
        from scarakit._view.work import Opened

        edited = CellDraft.open(file, options, urdf)
        draft = Draft(edited.cell.arm, read_text(program) if program else EMPTY)
        files = [Path(each) if each else None for each in (file, program)]
        self.stage.status.say("")
        urdf_file = cell._options.get("urdf")
        meshes = Meshes(Path(urdf_file).parent if urdf_file else None)
        view = LiveView(self.stage, Opened(edited, draft, *files), meshes, self._folder)
        for note in meshes.notes:
            self._warn(note)
        return view
