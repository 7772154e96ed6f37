"""The program's panel: the list of its moves, and what records, reorders and saves them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from scarakit._errors import InputError
from scarakit._files.editing import Keys, one_line
from scarakit._geometry import Array
from scarakit._motion.moves import DEFAULT_SPEED, Tool
from scarakit._programs.draft import Draft, Step
from scarakit._programs.recording import TAUGHT_KINDS, recorded
from scarakit._programs.signals import lists_in
from scarakit._view.controls import Buttons, Listing, Message, Row, Setting
from scarakit._view.history import History
from scarakit._view.move_fields import MoveFields
from scarakit._view.saving import Saver
from scarakit._view.stage import Stage

_JUMP_HEIGHT = 0.02  # m, to begin with


class Teacher:
    """`pose` gives the model's q. `changed` gets each new draft, and `chose` a chosen move's index.

    A new move goes behind the chosen one, or at the end while none is chosen.
    """

    def __init__(
        self,
        stage: Stage,
        draft: Draft,
        folder: Path,
        opened: Path | None,
        pose: Callable[[], Array],
        changed: Callable[[Draft], None],
        chose: Callable[[int], None],
    ):
        self._pose, self._changed, self._chose = pose, changed, chose
        self.draft = draft
        self.chosen: int | None = None
        self._rows = _rows_of(draft)
        gui = stage.gui
        self._kind = stage.choice("move", TAUGHT_KINDS, hint="how the tool comes to the point")
        self._speed = Setting(stage, "speed", "m/s", DEFAULT_SPEED)
        self._height = Setting(
            stage, "height", "m", _JUMP_HEIGHT, lambda: self._kind.value == "jump"
        )
        self._tool = gui.add_checkbox("tool on", False, hint="from this point onward")
        Buttons(stage, {"Record point": self.record})
        Listing(stage, lambda: self._rows, lambda: self.chosen, self.choose)
        Message(stage, self._summary, lines=3)
        actions = {"Up": partial(self.shift, -1), "Down": partial(self.shift, 1)}
        Buttons(stage, {**actions, "Delete": self.delete}, self._can)
        self.history = History(
            stage, lambda: (self.draft, self.chosen), lambda was: self._show(*was)
        )
        self.saver = Saver(
            stage, folder, "program", ("moves",), self._contents, lambda: self.draft.text, opened
        )
        MoveFields(stage, lambda: self.draft, lambda: self.step, pose, self._edit_chosen)

    @property
    def step(self) -> Step | None:
        """The chosen one."""
        return None if self.chosen is None else self.draft.steps[self.chosen]

    def choose(self, index: int) -> None:
        """Choose a step, and put the model where it ends."""
        self.chosen = index
        self._chose(index)

    def record(self) -> None:
        """Add a move to the model's pose, and a switch of the tool if that changes there."""
        if self._kind.value not in TAUGHT_KINDS:
            return
        keys = self.draft.after(self.step)
        settings = self._kind.value, self._speed.value, self._height.value
        draft = recorded(self.draft, keys, self._pose(), *settings)
        move = draft.steps[draft.index_of(keys) or 0]
        so_far = draft.up_to(move)
        switches = [each.on for each in (so_far.moves if so_far else ()) if isinstance(each, Tool)]
        if self._tool.value != any(switches[-1:]):
            keys = draft.after(move)
            draft = draft.with_step(keys, f"tool: {str(self._tool.value).lower()}")
        self._edit(draft, draft.index_of(keys))

    def shift(self, by: int) -> None:
        """Move the chosen step one place up (-1) or down (1) in its list."""
        if step := self.step:
            draft = self.draft.swapped(_beside(step, min(by, 0)))
            self._edit(draft, draft.index_of(_beside(step, by)))

    def delete(self) -> None:
        """Remove the chosen step. The one before it is chosen next."""
        if step := self.step:
            draft = self.draft.without(step)
            self._edit(draft, draft.index_of(_beside(step, -1)))

    def _can(self, label: str) -> bool:
        by = {"Up": -1, "Down": 1}.get(label, 0)
        return self.step is not None and self.draft.index_of(_beside(self.step, by)) is not None

    def _edit_chosen(self, draft: Draft) -> None:
        self._edit(draft, self.chosen)
        if self.chosen is not None:
            self._chose(self.chosen)

    def _edit(self, draft: Draft, chosen: int | None) -> None:
        if draft.text != self.draft.text:
            self.history.keep((self.draft, self.chosen))
            self._show(draft, chosen)

    def _show(self, draft: Draft, chosen: int | None) -> None:
        self.draft, self.chosen, self._rows = draft, chosen, _rows_of(draft)
        self._changed(draft)

    def _summary(self) -> Row:
        trajectory, problem, _ = self.draft.outcome
        if problem or trajectory is None:
            return problem, True
        return f"cycle time {trajectory.duration:.3f} s", False

    def _contents(self, path: Path) -> dict[Path, str]:
        if not self.draft.steps:
            raise InputError("record a point first")
        return {path: self.draft.text}


def _beside(step: Step, by: int) -> Keys:
    return *step.keys[:-1], int(step.keys[-1]) + by


def _rows_of(draft: Draft) -> list[Row]:
    """Each step as it is written, under its line's number, by which messages name it."""
    rows = []
    for index, step in enumerate(draft.steps):
        routine = f"{step.keys[1]}: " if step.keys[0] == "routines" else ""
        nested = lists_in(step.kind, step.body)
        body = one_line(
            step.body, [k for k, v in step.body.mapping().items() if v in nested] if nested else ()
        )
        body = body[1:-1] if isinstance(step.body.value, dict) else body
        text = f"{step.body.line}  {'  ' * step.depth}{routine}{step.kind} {body}"
        rows.append((text, index == draft.outcome.failed))
    return rows
