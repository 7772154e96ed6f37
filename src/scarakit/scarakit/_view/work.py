"""What the teach pendant edits: a cell and a program, with one history for both."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from scarakit._arm.arm import Arm
from scarakit._cell.draft import CellDraft
from scarakit._errors import InputError
from scarakit._files.editing import Keys
from scarakit._geometry import Array
from scarakit._programs.draft import Draft, Step
from scarakit._view.history import History


class Opened(NamedTuple):
    """A cell and a program for its arm, and the files that they were read from."""

    cell: CellDraft
    draft: Draft
    cell_file: Path | None = None
    program_file: Path | None = None


class _State(NamedTuple):
    cell: CellDraft
    draft: Draft
    chosen: int | None


class Work:
    """The cell and the program as they are being edited, and the chosen step.

    `pose` gives the joint values to teach from, or raises an error that says why there are none.

    `arm` gives the arm that stands there, with the tool that it has now. It is the model's, or a
    running one's. The `listeners` are called after each change.
    """

    def __init__(self, opened: Opened, pose: Callable[[], Array], arm: Callable[[], Arm]):
        self.opened, self.pose, self.arm = opened, pose, arm
        self.cell, self.draft = opened.cell, opened.draft
        self.chosen: int | None = None  # the index of a step
        self.listeners: list[Callable[[], None]] = []
        self.history = History(lambda: _State(self.cell, self.draft, self.chosen), self._show)

    @property
    def step(self) -> Step | None:
        """The chosen step, or None."""
        return None if self.chosen is None else self.draft.steps[self.chosen]

    def edit(self, draft: Draft, chosen: int | None) -> None:
        """Go on with this program, and this step of it."""
        self._change(_State(self.cell, draft, chosen))

    def insert(self, *lines: str) -> None:
        """Insert steps, as YAML, behind the chosen one or at the end, and choose the last."""
        draft, step = self.draft, self.step
        for line in lines:
            draft = draft.with_step(keys := draft.after(step), line)
            step = draft.step_at(keys)
        self.edit(draft, draft.index_of(keys))

    def check_tool(self, in_program: Arm) -> None:
        """Raise InputError unless the arm that is taught from has the tool of `in_program`."""
        ours, theirs = (arm._setup.load.tool or "no tool" for arm in (self.arm(), in_program))
        if ours != theirs:
            raise InputError(f"the arm has {ours}, but the program has {theirs} at this step")

    def edit_cell(self, changes: Mapping[Keys, str | None]) -> None:
        """Set values of the cell. Each is YAML, and None removes its key.

        Raises InputError if the cell would be invalid, or the program could no longer be read.
        """
        cell = self.cell.with_values(changes)
        try:
            draft = self.draft.for_arm(cell.cell.arm)
        except InputError as error:
            raise InputError(f"the program needs it: {error}") from error
        self._change(_State(cell, draft, self.chosen))

    def restore(self, cell_text: str, program_text: str) -> None:
        """Go on with both of these texts, as one change."""
        cell = self.cell if cell_text == self.cell.text else self.cell.with_text(cell_text)
        self._change(_State(cell, self.draft.for_arm(cell.cell.arm, program_text), None))

    def _change(self, state: _State) -> None:
        if (state.cell.text, state.draft.text) != (self.cell.text, self.draft.text):
            self.history.keep(_State(self.cell, self.draft, self.chosen))
            self._show(state)

    def _show(self, state: _State) -> None:
        self.cell, self.draft, self.chosen = state
        for changed in self.listeners:
            changed()
