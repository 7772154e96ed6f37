"""The program's panel: the list of its moves, and what records and reorders them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from scarakit._arm.equipment import NO_TOOL
from scarakit._files.editing import Keys, one_line
from scarakit._files.yaml import Entry
from scarakit._motion.moves import DEFAULT_SPEED, Tool
from scarakit._programs.draft import Draft, Step
from scarakit._programs.recording import TAUGHT_KINDS, recorded
from scarakit._programs.signals import lists_in
from scarakit._view.controls import Buttons, Listing, Message, Row, Setting
from scarakit._view.stage import Stage
from scarakit._view.work import Work

JUMP_HEIGHT = 0.02  # m, to begin with


class Teacher:
    """The list of a program's steps, and the buttons that record, reorder and delete them.

    `chose` gets the index of a step that is chosen.

    A new move goes behind the chosen one, or at the end while none is chosen.
    """

    def __init__(self, stage: Stage, work: Work, chose: Callable[[int], None]):
        self._stage, self._work, self._chose = stage, work, chose
        self._listed: tuple[Draft | None, list[Row]] = None, []
        self._kind = stage.choice("move", TAUGHT_KINDS, hint="how the tool comes to the point")
        self._speed = Setting(stage, "speed", "m/s", DEFAULT_SPEED)
        self._height = Setting(
            stage, "height", "m", JUMP_HEIGHT, lambda: self._kind.value == "jump"
        )
        self._tool = stage.gui.add_checkbox("tool on", False, hint="from this point onward")
        self._tool_shown: tuple[int | None, bool] = None, False
        work.listeners.append(self._show_tool)
        self._show_tool()
        Buttons(stage, {"Record point": self.record})
        Listing(stage, "steps", self._rows, lambda: work.chosen, self.choose)
        Message(stage, self._summary, lines=3)
        actions = {"Up": partial(self.shift, -1), "Down": partial(self.shift, 1)}
        Buttons(stage, {**actions, "Delete": self.delete}, self._can)

    def choose(self, index: int) -> None:
        """Choose a step, and put the model where it ends."""
        self._work.chosen = index
        self._show_tool()
        self._chose(index)

    def record(self) -> None:
        """Add a move to the arm's pose, and a switch of the tool if the box has been changed.

        At the program's end, a `use_tool` comes first if the arm has another tool than the program.
        """
        if self._kind.value not in TAUGHT_KINDS:
            return
        work = self._work
        draft, keys = work.draft, work.draft.after(work.step)
        in_program = draft.arm_at(step) if (step := self._step_before()) else draft.arm
        tool = work.arm()._setup.load.tool
        if keys == draft.after(None) and tool != in_program._setup.load.tool:
            draft = draft.with_step(keys, f"use_tool: {one_line(Entry(tool or NO_TOOL, 0, ''))}")
            keys = draft.after(None)
        else:
            work.check_tool(in_program)
        settings = self._kind.value, self._speed.value, self._height.value
        draft = recorded(draft, keys, work.pose(), *settings)
        if self._tool.value != self._tool_is_on():
            keys = draft.after(draft.step_at(keys))
            draft = draft.with_step(keys, f"tool: {str(self._tool.value).lower()}")
        work.edit(draft, draft.index_of(keys))

    def _step_before(self) -> Step | None:
        """Return the step behind which a new one goes, or None in an empty program."""
        return self._work.step or next(reversed(self._work.draft.top_steps), None)

    def _tool_is_on(self) -> bool:
        so_far = self._work.draft.up_to(step) if (step := self._step_before()) else None
        switches = [each.on for each in (so_far.moves if so_far else ()) if isinstance(each, Tool)]
        return any(switches[-1:])

    def _show_tool(self) -> None:
        """The box shows the tool's state behind the chosen step, until the user changes it."""
        if (shown := (self._work.chosen, self._tool_is_on())) != self._tool_shown:
            self._tool_shown = shown
            self._stage.update(self._tool, value=shown[1])

    def shift(self, by: int) -> None:
        """Move the chosen step one place up (-1) or down (1) in its list."""
        if step := self._work.step:
            draft = self._work.draft.swapped(_beside(step, min(by, 0)))
            self._work.edit(draft, draft.index_of(_beside(step, by)))

    def delete(self) -> None:
        """Remove the chosen step. The one before it is chosen next."""
        if step := self._work.step:
            draft = self._work.draft.without(step)
            self._work.edit(draft, draft.index_of(_beside(step, -1)))

    def _can(self, label: str) -> bool:
        by, step = {"Up": -1, "Down": 1}.get(label, 0), self._work.step
        return step is not None and self._work.draft.index_of(_beside(step, by)) is not None

    def _rows(self) -> list[Row]:
        if self._listed[0] is not (draft := self._work.draft):
            self._listed = draft, _rows_of(draft)
        return self._listed[1]

    def _summary(self) -> Row:
        trajectory, problem, _ = self._work.draft.outcome
        if problem or trajectory is None:
            return problem, True
        return f"cycle time {trajectory.duration:.3f} s", False


def _beside(step: Step, by: int) -> Keys:
    return *step.keys[:-1], int(step.keys[-1]) + by


def _rows_of(draft: Draft) -> list[Row]:
    """Return a row for each step as it is written, with the line by which messages name it."""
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
